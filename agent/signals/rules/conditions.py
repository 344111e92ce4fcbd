"""Takes an alert rule apart: the measured side, the threshold, and which direction is bad.

- `a / b > 0.9` measures `a / b`, with the operands `a` and `b`.
- `a != b` measures `a`, with `b` as its threshold.
- `a > 1 and b > 2` measures `a`, and `b > 2` must also hold.
- `a < 200 or a >= 400` gives two conditions.
- `absent(a)` and `b unless a` are about the absence of `a`.
- A recorded metric takes its unit and operands from its recording rule.
- A query that is not PromQL, such as LogQL, is split only at a final comparison with a number.
- Any other rule is measured as a whole.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import promql_parser as ast

from agent.signals.rules.narrowing import WHOLE, Narrowing, printed
from agent.signals.rules.terms import (
    constant,
    is_level,
    is_time,
    metrics_in,
    passed_on,
    short_name,
    unit_of,
    unparenthesised,
)
from stores.prometheus.promql import metric_of, parse_promql
from stores.prometheus.rules import RuleDefinition
from stores.types.evidence import Unit

# The recording rules, by the metric that they write.
Recorded = Mapping[str, Sequence[RuleDefinition]]

_MIRRORED = {">": "<", "<": ">", ">=": "<=", "<=": ">=", "==": "==", "!=": "!="}
_ABSENCES = ("absent", "absent_over_time")
_DEEPEST_EXPANSION = 3
# For a query that the parser does not know, such as LogQL or MetricsQL.
_FINAL_COMPARISON = re.compile(r"(?P<sign>[<>]=?|[=!]=)\s*(?P<number>-?\d+\.?\d*(e[-+]?\d+)?)$")
_SET_OPERATOR = re.compile(r"\)\s*(and|or|unless)\b|\d\s+(and|or|unless)\b")


@dataclass(frozen=True, slots=True)
class Term:
    """A part of a rule that can be evaluated by itself."""

    query: str
    # A short form of it, for people.
    name: str
    unit: Unit = "count"
    # The factor that converts its values to `unit`.
    scale: float = 1.0


@dataclass(frozen=True, slots=True)
class Condition:
    """One condition that makes a rule fire.

    A `comparison` holds while `measured sign threshold` is true. An `absence` holds while
    `measured` returns no series. `whole` is a rule that could not be split, and holds while it
    returns any.
    """

    kind: Literal["comparison", "absence", "whole"]
    measured: Term
    sign: str = ""
    # A number is in the rule's own unit, like the measured side before it is scaled.
    threshold: float | Term | None = None
    # The metrics behind the measured side, with recording rules expanded.
    metrics: tuple[str, ...] = ()
    # The two sides of a measured ratio or difference.
    operands: tuple[Term, ...] = ()
    # For `predict_linear`: the series that it projects, and how many seconds ahead.
    forecast: tuple[Term, float] | None = None
    # Whether the measured side is a share of a capacity, such as disk usage.
    can_fill: bool = False
    # The comparisons that must hold too, such as a burn rate's short window.
    also: tuple["Condition", ...] = ()


def conditions_of(query: str, recorded: Recorded, to: Narrowing = WHOLE) -> list[Condition]:
    """Returns a rule's alternative conditions. There is always at least one."""
    try:
        root = parse_promql(query)
        splitter = _Splitter(recorded)
        return splitter.split(root, to) or [splitter.undivided("whole", root, to)]
    except (ValueError, OverflowError):
        return [_from_text(query)]


def narrowed(query: str, to: Narrowing) -> str:
    """Restricts a query to the series with the given labels. Unchanged if it does not parse."""
    try:
        return printed(parse_promql(query), to)
    except (ValueError, OverflowError):
        return query


def _from_text(query: str) -> Condition:
    text = query.strip()
    while text.startswith("(") and text.endswith(")") and not _FINAL_COMPARISON.search(text):
        text = text[1:-1].strip()
    found = _FINAL_COMPARISON.search(text)
    measured = text[: found.start()].strip() if found else ""
    if not found or _SET_OPERATOR.search(measured) or measured.count("(") != measured.count(")"):
        return Condition("whole", Term(query, query))
    return Condition("comparison", Term(measured, measured), found["sign"], float(found["number"]))


@dataclass(frozen=True, slots=True)
class _Splitter:
    recorded: Recorded
    # How many recording rules have been expanded on the way here.
    depth: int = 0

    def split(self, node: ast.Expr, to: Narrowing) -> list[Condition]:
        """Returns the conditions in `node`, or none if it has no comparison or absence."""
        match node:
            case ast.BinaryExpr():
                return self._split_operation(node, to)
            case ast.Call() if node.func.name in _ABSENCES:
                return [self._absence(node.args[0], WHOLE)]
            case ast.Call():
                return next(filter(None, (self.split(a, to.inside(node)) for a in node.args)), [])
            case ast.AggregateExpr():
                return self.split(node.expr, to.inside(node))
            case ast.ParenExpr() | ast.UnaryExpr() | ast.SubqueryExpr():
                return self.split(node.expr, to)
        expanded = self._expanded(node, to)
        return expanded[0].split(*expanded[1:]) if expanded else []

    def undivided(
        self, kind: Literal["absence", "whole"], node: ast.Expr, to: Narrowing
    ) -> Condition:
        return Condition(kind, self._term(node, to), metrics=tuple(self._metrics(node)))

    def _absence(self, node: ast.Expr, to: Narrowing) -> Condition:
        node = node.vector_selector if isinstance(node, ast.MatrixSelector) else node
        found = self.undivided(
            "absence", node.expr if isinstance(node, ast.SubqueryExpr) else node, to
        )
        # Keep the matchers in the name, since they say which target is missing.
        return replace(found, measured=replace(found.measured, name=printed(unparenthesised(node))))

    def _split_operation(self, node: ast.BinaryExpr, to: Narrowing) -> list[Condition]:
        sign, (left_to, right_to) = str(node.op), to.sides(node)
        if sign in _MIRRORED:
            return self._compared(node, to) if _is_filter(node) else []
        left, right = self.split(node.lhs, left_to), self.split(node.rhs, right_to)
        if sign == "or":
            parts = ((left, node.lhs), (right, node.rhs)) if left or right else ()
            return [c for own, side in parts for c in own or [self.undivided("whole", side, to)]]
        if sign == "unless":
            return left or [self._absence(node.rhs, right_to)]
        if sign == "and" and left:
            more = (each for first in right[:1] for each in (first, *first.also))
            also = tuple(each for each in more if _is_telling(each))
            return [replace(each, also=each.also + also) for each in left]
        # In a join, prefer a comparison to an absence.
        return right if right and all(each.kind == "absence" for each in left) else left or right

    def _compared(self, node: ast.BinaryExpr, to: Narrowing) -> list[Condition]:
        sign, sides = str(node.op), list(zip((node.lhs, node.rhs), to.sides(node), strict=True))
        if not metrics_in(node.lhs) and metrics_in(node.rhs):
            sign, sides = _MIRRORED[sign], sides[::-1]
        (measured, measured_to), (limit, limit_to) = sides
        number, inner = constant(limit), unparenthesised(measured)
        if isinstance(inner, ast.Call) and inner.func.name in _ABSENCES:
            return self.split(inner, to)
        if isinstance(inner, ast.BinaryExpr) and _is_filter(inner):
            # In `x > 0 < 5` and `0 < x < 5`, the first comparison only filters out unset values.
            if constant(inner.rhs):
                return self.split(inner, measured_to)
            if constant(inner.rhs) == 0 or constant(inner.lhs) is not None:
                measured = inner.lhs if constant(inner.lhs) is None else inner.rhs
        term = self._term(measured, measured_to, number)
        threshold = self._term(limit, limit_to) if number is None else number
        operands = self._operands(measured, measured_to)
        return [
            Condition(
                "comparison",
                term,
                sign,
                threshold,
                tuple(self._metrics(measured)),
                operands,
                self._forecast(measured, measured_to),
                can_fill=term.unit == "ratio" and bool(operands) and self._is_level(measured),
            )
        ]

    def _term(self, node: ast.Expr, to: Narrowing, threshold: float | None = None) -> Term:
        unit = unit_of(node, threshold)
        if unit == ("count", 1) and (expanded := self._expanded(*_within(node, to))):
            defined = expanded[0]._term(*expanded[1:], threshold)
            unit = defined.unit, defined.scale
        return Term(printed(unparenthesised(node), to), short_name(node, to.labels), *unit)

    def _operands(self, node: ast.Expr, to: Narrowing) -> tuple[Term, ...]:
        node, to = _within(node, to)
        if expanded := self._expanded(node, to):
            return expanded[0]._operands(*expanded[1:])
        if not isinstance(node, ast.BinaryExpr) or is_time(node.lhs) or is_time(node.rhs):
            return ()
        sides = zip((node.lhs, node.rhs), to.sides(node), strict=True)
        varying = [(side, own) for side, own in sides if constant(side) is None]
        if len(varying) == 1:
            return self._operands(*varying[0])
        if str(node.op) not in "/-":
            return ()
        return tuple(self._term(_unscaled(side), own) for side, own in varying)

    def _forecast(self, node: ast.Expr, to: Narrowing) -> tuple[Term, float] | None:
        node, to = _within(node, to)
        if not (isinstance(node, ast.Call) and node.func.name == "predict_linear"):
            return None
        series, ahead = node.args[0], constant(node.args[1])
        series = series.vector_selector if isinstance(series, ast.MatrixSelector) else series.expr
        return (self._term(series, to), ahead) if ahead else None

    def _metrics(self, node: ast.Expr) -> Iterator[str]:
        expanded = self._expanded(*_within(node, WHOLE))
        return expanded[0]._metrics(expanded[1]) if expanded else iter(metrics_in(node))

    def _is_level(self, node: ast.Expr) -> bool:
        expanded = self._expanded(*_within(node, WHOLE))
        return expanded[0]._is_level(expanded[1]) if expanded else is_level(node)

    def _expanded(
        self, node: ast.Expr, to: Narrowing
    ) -> tuple["_Splitter", ast.Expr, Narrowing] | None:
        """Returns the definition of a recorded metric, if exactly one rule writes these series."""
        if not isinstance(node, ast.VectorSelector) or self.depth >= _DEEPEST_EXPANSION:
            return None
        fixed = {m.name: m.value for m in node.matchers.matchers if m.op == ast.MatchOp.Equal}
        labels = {**to.labels, **fixed}
        rules = [
            rule
            for rule in self.recorded.get(metric_of(node), ())
            if all(labels.get(name, value) == value for name, value in rule.labels.items())
        ]
        if len({rule.query for rule in rules}) != 1:
            return None
        try:
            definition = parse_promql(rules[0].query)
        except ValueError:
            return None
        inside = Narrowing(labels, to.exact).without(rules[0].labels.keys())
        return replace(self, depth=self.depth + 1), definition, inside


def _within(node: ast.Expr, to: Narrowing) -> tuple[ast.Expr, Narrowing]:
    """Returns the expression that gives `node` its value, inside any aggregates and joins."""
    if (inner := passed_on(node)) is None:
        return node, to
    if isinstance(node, ast.AggregateExpr | ast.Call):
        return _within(inner, to.inside(node))
    return _within(inner, to.sides(node)[0] if isinstance(node, ast.BinaryExpr) else to)


def _unscaled(node: ast.Expr) -> ast.Expr:
    """Returns the `a` of `100 * a`."""
    inner = unparenthesised(node)
    if isinstance(inner, ast.BinaryExpr) and str(inner.op) == "*":
        for factor, other in ((inner.lhs, inner.rhs), (inner.rhs, inner.lhs)):
            if constant(factor) == 100:
                return other
    return node


def _is_filter(node: ast.BinaryExpr) -> bool:
    return str(node.op) in _MIRRORED and not (node.modifier and node.modifier.return_bool)


def _is_telling(condition: Condition) -> bool:
    """Whether a secondary condition is worth showing. Flag tests and `> 0` are only filters."""
    is_guard = condition.sign in ("", "==", "!=") or condition.threshold == 0
    return condition.forecast is not None or not is_guard
