"""Prints a PromQL expression, restricted to the series behind one of its results.

A rule may cover thousands of pods, and an alert is about one. A label of the result becomes a
matcher only in the selectors that it comes from, so that totals and joins keep their values.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from datetime import timedelta

import promql_parser as ast

from agent.signals.promql import matcher_text
from guards.redaction import ANY_MASK
from stores.selectors import escape, matcher, quote, series_of, written

# Their results do not have the labels of their argument.
_DROP_LABELS = ("absent", "absent_over_time", "scalar", "info")
_WRITE_A_LABEL = ("label_replace", "label_join")


@dataclass(frozen=True, slots=True)
class Narrowing:
    """The labels that a result must have."""

    labels: Mapping[str, str] = field(default_factory=dict)
    # If False, series that lack a label match too. They lack an alert's external labels, for
    # example.
    exact: bool = True

    def only(self, names: Collection[str]) -> "Narrowing":
        return replace(self, labels={k: v for k, v in self.labels.items() if k in names})

    def without(self, names: Collection[str]) -> "Narrowing":
        return self.only(self.labels.keys() - names)

    def inside(self, node: ast.AggregateExpr | ast.Call) -> "Narrowing":
        """Returns the labels that may be required of an aggregate's or function's argument."""
        if isinstance(node, ast.Call):
            if node.func.name in _WRITE_A_LABEL:
                return self.without([node.args[1].val])
            return self.only(()) if node.func.name in _DROP_LABELS else self
        if node.modifier is None or str(node.op) == "count_values":
            return self.only(())
        is_by = node.modifier.type == ast.AggModifierType.By
        return (self.only if is_by else self.without)(node.modifier.labels)

    def sides(self, node: ast.BinaryExpr) -> tuple["Narrowing", "Narrowing"]:
        """Returns the labels that may be required of the left operand, and of the right."""
        if not (node.modifier and (matching := node.modifier.matching)) or str(node.op) == "or":
            return self, self
        is_on = matching.type == ast.LabelModifierType.Include
        own = self.without(node.modifier.group_labels or ())
        matched = (own.only if is_on else own.without)(matching.labels)
        is_right = node.modifier.card == ast.VectorMatchCardinality.OneToMany
        return (matched, own) if is_right else (own, matched)


WHOLE = Narrowing()


def printed(node: ast.Expr, to: Narrowing = WHOLE) -> str:
    """Returns the expression as PromQL, restricted by `to`. Raises ValueError if it cannot.

    The parser's own printer is not used, because it does not escape strings.
    """
    match node:
        case ast.VectorSelector():
            return _selector(node, to) + _shift(node)
        case ast.MatrixSelector():
            inner = node.vector_selector
            return f"{_selector(inner, to)}[{_duration(node.range)}]{_shift(inner)}"
        case ast.SubqueryExpr():
            steps = f"{_duration(node.range)}:{_duration(node.step)}"
            return f"{printed(node.expr, to)}[{steps}]{_shift(node)}"
        case ast.ParenExpr():
            return f"({printed(node.expr, to)})"
        case ast.UnaryExpr():
            return f"-{printed(node.expr, to)}"
        case ast.StringLiteral() | ast.NumberLiteral():
            value = node.val
            return quote(value) if isinstance(value, str) else repr(value).removesuffix(".0")
        case ast.Call():
            arguments = ", ".join(printed(each, to.inside(node)) for each in node.args)
            return f"{node.func.name}({arguments})"
        case ast.AggregateExpr():
            parameter = "" if node.param is None else f"{printed(node.param)}, "
            return f"{node.op}{_grouping(node)}({parameter}{printed(node.expr, to.inside(node))})"
        case ast.BinaryExpr():
            left, right = to.sides(node)
            return f"{printed(node.lhs, left)} {_operator(node)} {printed(node.rhs, right)}"
    raise ValueError(f"it holds a {type(node).__name__}")


def _selector(node: ast.VectorSelector, to: Narrowing) -> str:
    if node.matchers.or_matchers:
        raise ValueError("it has `or` between matchers")
    # Drop matchers with a redacted value, which would match nothing.
    own = [each for each in node.matchers.matchers if not ANY_MASK.search(each.value)]
    fixed = [each.name for each in own if each.op == ast.MatchOp.Equal]
    added = (
        matcher(name, value) if to.exact else matcher(name, f"{escape(value)}|", "=~")
        for name, value in to.without([*fixed, "__name__"]).labels.items()
    )
    return series_of(node.name or "", *map(matcher_text, own), *added)


def _shift(node: ast.VectorSelector | ast.SubqueryExpr) -> str:
    offset = f" offset {_duration(node.offset)}" if node.offset else ""
    if node.at is None:
        return offset
    edge = "start()" if node.at.type == ast.AtModifierType.Start else "end()"
    return f"{offset} @ {node.at.at.timestamp() if node.at.at else edge}"


def _duration(span: timedelta | None) -> str:
    if not span:
        return ""
    count = round(span.total_seconds() * 1000)
    units = (("d", 86_400_000), ("h", 3_600_000), ("m", 60_000), ("s", 1000), ("ms", 1))
    return next(f"{count // size}{unit}" for unit, size in units if count % size == 0)


def _grouping(node: ast.AggregateExpr) -> str:
    if node.modifier is None:
        return ""
    word = "by" if node.modifier.type == ast.AggModifierType.By else "without"
    return f" {word} {_names(node.modifier.labels)} "


def _operator(node: ast.BinaryExpr) -> str:
    words, modifier = [str(node.op)], node.modifier
    if modifier and modifier.return_bool:
        words.append("bool")
    if modifier and (matching := modifier.matching):
        is_on = matching.type == ast.LabelModifierType.Include
        words += ["on" if is_on else "ignoring", _names(matching.labels)]
        if modifier.card == ast.VectorMatchCardinality.ManyToOne:
            words += ["group_left", _names(modifier.group_labels or ())]
        elif modifier.card == ast.VectorMatchCardinality.OneToMany:
            words += ["group_right", _names(modifier.group_labels or ())]
    return " ".join(words)


def _names(labels: Collection[str]) -> str:
    return f"({', '.join(map(written, labels))})"
