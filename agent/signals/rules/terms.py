"""Analyses one side of a rule's comparison: its short name, its unit and any constant value."""

import operator
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from itertools import takewhile

import promql_parser as ast

from agent.signals.promql import matcher_text, outline
from agent.signals.rules.narrowing import printed
from agent.topology.labels import TARGET_LABELS
from stores.prometheus.promql import metric_of, nodes_of, vector_selectors
from stores.selectors import series_of
from stores.types.evidence import Unit

_ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "%": operator.mod,
    "^": operator.pow,
}
# Functions and aggregates that do not change the meaning or unit of a value.
_TRANSPARENT = re.compile(
    r"sum|avg|m(in|ax)|topk|bottomk|(min|max|last)_over_time|label_(replace|join)|sort(_desc)?"
    r"|round|clamp(_min|_max)?|scalar|vector"
)
_FILTERS = ("and", "unless", "or")
_TIMESTAMP = re.compile(r"timestamp|_time(_seconds)?$")
_LONGEST_NAME = 70


def unparenthesised(node: ast.Expr) -> ast.Expr:
    """Returns the expression without its outer parentheses."""
    return unparenthesised(node.expr) if isinstance(node, ast.ParenExpr) else node


def constant(node: ast.Expr) -> float | None:
    """Returns the value of arithmetic on numbers, such as `14.4 * 0.01`."""
    match node := unparenthesised(node):
        case ast.NumberLiteral():
            return float(node.val)
        case ast.UnaryExpr():
            return None if (value := constant(node.expr)) is None else -value
        case ast.BinaryExpr() if str(node.op) in _ARITHMETIC:
            left = constant(node.lhs)
            if left is not None and (right := constant(node.rhs)) is not None:
                with suppress(ArithmeticError, TypeError):
                    return float(_ARITHMETIC[str(node.op)](left, right))
    return None


def is_time(node: ast.Expr) -> bool:
    return isinstance(node := unparenthesised(node), ast.Call) and node.func.name == "time"


def metrics_in(node: ast.Expr) -> list[str]:
    return [name for name in map(metric_of, vector_selectors(node)) if name]


def passed_on(node: ast.Expr) -> ast.Expr | None:
    """Returns the operand whose value `node` only filters, relabels or aggregates, if any."""
    match node:
        case ast.ParenExpr() | ast.SubqueryExpr():
            return node.expr
        case ast.AggregateExpr() if _TRANSPARENT.fullmatch(str(node.op)):
            return node.expr
        case ast.Call() if _TRANSPARENT.fullmatch(node.func.name):
            first: ast.Expr = node.args[0]
            return first
        case ast.BinaryExpr() if str(node.op) in _FILTERS or _adds_labels(node):
            return node.lhs
    return None


def _adds_labels(node: ast.BinaryExpr) -> bool:
    """Whether it is a join with an info metric, whose value is 1."""
    joined = str(node.op) == "*" and node.modifier and node.modifier.matching
    copies = joined and node.modifier and node.modifier.card == ast.VectorMatchCardinality.ManyToOne
    is_info = any(name.endswith(("_info", "_labels")) for name in metrics_in(node.rhs))
    return bool(joined and (is_info or (copies and node.modifier and node.modifier.group_labels)))


def short_name(node: ast.Expr, told: Collection[str] = ()) -> str:
    """Returns a short, readable form of an expression, without grouping, joins and scrape labels.

    `told` are the labels whose values are shown elsewhere. Regex matchers on them are dropped.
    """
    name, metrics = _formula(_core(node), told), set(metrics_in(_core(node)))
    shared = "_".join(shared_words(metrics))
    if len(name) > _LONGEST_NAME and len(metrics) > 1 and shared:
        first, prefix, rest = name.partition(shared)
        return first + prefix + re.sub(rf"\b{re.escape(shared)}_", "…_", rest)
    return name


def shared_words(metrics: Collection[str]) -> list[str]:
    """Returns the words that all these names begin with."""
    columns = zip(*(name.split("_") for name in metrics), strict=False)
    return [words[0] for words in takewhile(lambda words: len(set(words)) == 1, columns)]


def _selector_name(node: ast.VectorSelector, told: Collection[str]) -> str:
    """Keeps the matchers that say what is counted, such as `status=~"5.."`."""
    telling = (
        each
        for each in node.matchers.matchers
        if each.op == ast.MatchOp.Equal or (each.op == ast.MatchOp.Re and each.name not in told)
        if each.name not in TARGET_LABELS and 0 < len(each.value.strip(".*+")) < _LONGEST_NAME
    )
    return series_of(node.name or "", *map(matcher_text, telling))


def _formula(node: ast.Expr, told: Collection[str]) -> str:
    def part(inner: ast.Expr) -> str:
        return _formula(_core(inner), told)

    def operand(inner: ast.Expr) -> str:
        core = _unguarded(_core(inner))
        is_bracketed = isinstance(core, ast.BinaryExpr) and core is not inner
        return f"({part(core)})" if is_bracketed else part(core)

    match node:
        case ast.VectorSelector():
            return _selector_name(node, told) + (" offset …" if node.offset else "")
        case ast.MatrixSelector():
            return _selector_name(node.vector_selector, told)
        case ast.UnaryExpr():
            return f"-{operand(node.expr)}"
        case ast.Call():
            return f"{node.func.name}({', '.join(map(part, node.args))})"
        case ast.AggregateExpr():
            return f"{node.op}({part(node.expr)})"
        case ast.BinaryExpr():
            return f"{operand(node.lhs)} {node.op} {operand(node.rhs)}"
    return printed(node)


def _unguarded(node: ast.Expr) -> ast.Expr:
    """Returns the `b` of the `b > 0` that keeps a rule from dividing by zero."""
    if isinstance(node, ast.BinaryExpr) and (str(node.op), constant(node.rhs)) == (">", 0):
        return _core(node.lhs)
    return node


def _core(node: ast.Expr) -> ast.Expr:
    inner = passed_on(node)
    return node if inner is None else _core(inner)


def unit_of(node: ast.Expr, threshold: float | None = None) -> tuple[Unit, float]:
    """Returns the expression's unit, and the factor that converts its values to that unit.

    A quotient that is compared with a `threshold` of at most 1 is assumed to be a share.
    """
    node = _core(node)
    if isinstance(node, ast.Call) and node.func.name in ("predict_linear", "abs"):
        return unit_of(node.args[0])
    if isinstance(node, ast.BinaryExpr) and (found := _unit_of_operation(node, threshold)):
        return found
    names = metrics_in(node)
    if isinstance(node, ast.VectorSelector | ast.MatrixSelector) and names:
        if names[0].endswith("_ratio"):
            return "ratio", 1
        if re.search(r"_(percent|percentage|pct)$", names[0]):
            return "ratio", 0.01
        if _is_timestamp(node):
            return "count", 1
    unit: Unit = outline(printed(node)).unit or "count"  # type: ignore[assignment]
    return unit, 1


def _unit_of_operation(node: ast.BinaryExpr, threshold: float | None) -> tuple[Unit, float] | None:
    sign, left, right = str(node.op), constant(node.lhs), constant(node.rhs)
    if sign == "-" and (is_time(node.lhs) or is_time(node.rhs) or _is_timestamp(node.lhs)):
        return "seconds", 1
    if sign == "-" and left in (1, 100):
        return "ratio", 1 / left
    if sign in "*/" and (factor := right or (left if sign == "*" else None)):
        other = node.lhs if right else node.rhs
        unit, scale = unit_of(other, 1 if (sign, factor) == ("*", 100) else None)
        if (sign, factor) == ("*", 100) and (unit, scale) != ("seconds", 1):
            return ("ratio", 0.01) if unit != "bytes" else ("count", 1)
        converts = unit in ("seconds", "bytes") and sign == "/"
        return (unit, scale * factor) if converts else ("count", 1)
    if sign == "/" and left is None:
        if _is_percent(node.lhs):
            return "ratio", 0.01
        above, below = (" ".join(metrics_in(side)) for side in (node.lhs, node.rhs))
        is_count = below.endswith(("_total", "_count")) and "seconds_total" not in below
        if above.endswith(("_seconds_total", "_seconds_sum")) and is_count:
            return "seconds", 1
        is_mean = any(name.endswith("_sum") for name in metrics_in(node.lhs))
        if threshold is not None and 0 < threshold <= 1 and not is_mean:
            return "ratio", 1
    return None


def _is_timestamp(node: ast.Expr) -> bool:
    is_series = isinstance(_core(node), ast.VectorSelector | ast.MatrixSelector)
    return is_series and any(map(_TIMESTAMP.search, metrics_in(node)[:1]))


def _is_percent(node: ast.Expr) -> bool:
    """Whether it is the `100 * a` of `100 * a / b`."""
    node = unparenthesised(node)
    is_product = isinstance(node, ast.BinaryExpr) and str(node.op) == "*"
    return is_product and 100 in (constant(node.lhs), constant(node.rhs))  # type: ignore[attr-defined]


def is_level(node: ast.Expr) -> bool:
    """Whether the expression is made only of gauges, like disk usage and unlike an error rate."""
    calls = (each.func.name for each in nodes_of(node) if isinstance(each, ast.Call))
    return all(_TRANSPARENT.fullmatch(name) or name.endswith("_over_time") for name in calls)
