"""Works out a PromQL query's unit, ranges and selectors from its text alone."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import promql_parser as ast

from agent.topology.expressions import pinned_labels
from stores.prometheus.promql import metric_of, nodes_of, parse_promql, vector_selectors
from stores.selectors import matcher, series_of

_RANKINGS = ("topk", "bottomk")
_KEEPS_UNIT = re.compile(
    r"sum|avg|m(in|ax)|quantile|topk|bottomk|(avg|min|max|last|quantile)_over_time"
    r"|clamp(_min|_max)?|abs|sort(_desc)?|label_(replace|join)|delta|increase"
)
# The word that distinguishes a counter from its total, as `_failed` does in `jobs_failed_total`.
_PART = re.compile(r"_(throttled|failed|failures?|errors?|dropped|rejected)(?=_)")
_NATIVE_PARTS = {"histogram_sum": "_sum", "histogram_count": "_count"}
_FILTERS = ("or", "and", "unless", ">", "<", ">=", "<=", "==", "!=")


@dataclass(frozen=True, slots=True)
class Outline:
    """Facts about a query that follow from its syntax. The defaults apply if it does not parse."""

    selectors: list[ast.VectorSelector] = field(default_factory=list)
    # One of a Symptom's units, or "" unless it is certain.
    unit: str = ""
    # The longest range in square brackets, and the shortest that is in no subquery.
    longest: float = 0
    shortest: float = 0
    # Whether it must run as an instant query: `topk` changes its members at each step, and a range
    # vector cannot be a range query.
    instant_only: bool = False
    raw_counter: bool = False
    # The labels that the query fixes to one value.
    pinned: dict[str, str] = field(default_factory=dict)


def outline(query: str) -> Outline:
    """Returns what the query's syntax shows: its unit, ranges, selectors and fixed labels."""
    try:
        shape = _outline(parse_promql(query))
    except ValueError:
        shape = Outline()
    return replace(shape, pinned=pinned_labels(query))


def _outline(root: ast.Expr) -> Outline:
    """Raises ValueError for a range that is too long to be a `timedelta`."""
    nodes = nodes_of(root)
    ranges = _ranges(nodes)
    subqueries = [node for node in nodes if isinstance(node, ast.SubqueryExpr)]
    nested = Counter(each for node in subqueries for each in _ranges(nodes_of(node.expr)))
    selectors = list(vector_selectors(root))
    ranking = isinstance(root, ast.AggregateExpr) and str(root.op) in _RANKINGS
    counters = any(metric_of(each).endswith(("_total", "_bucket")) for each in selectors)
    return Outline(
        selectors,
        unit=_unit(root) if len(nodes) < 200 else "",
        longest=max(ranges, default=0),
        shortest=min(Counter(ranges) - nested, default=0),
        instant_only=ranking or isinstance(root, ast.MatrixSelector | ast.SubqueryExpr),
        raw_counter=counters and not ranges,
    )


def _ranges(nodes: Iterable[ast.Expr]) -> list[float]:
    ranged = (node for node in nodes if isinstance(node, ast.MatrixSelector | ast.SubqueryExpr))
    return [node.range.total_seconds() for node in ranged if node.range]


def selector_text(selector: ast.VectorSelector) -> str:
    """Returns the selector as PromQL. The parser's own printer does not escape strings."""
    return series_of(selector.name or "", *map(matcher_text, selector.matchers.matchers))


def matcher_text(each: ast.Matcher) -> str:
    signs = {"Equal": "=", "NotEqual": "!=", "Re": "=~", "NotRe": "!~"}
    return matcher(each.name, each.value, signs[str(each.op).removeprefix("MatchOp.")])


def _unit(node: ast.Expr) -> str:
    match node:
        case ast.VectorSelector():
            name = metric_of(node)
            found = re.search(r"(?<!_time)(?<!_timestamp)_(seconds|bytes)(_total|_sum)?$", name)
            return found[1] if found else ""
        case ast.MatrixSelector():
            return _unit(node.vector_selector)
        case ast.ParenExpr() | ast.SubqueryExpr():
            return _unit(node.expr)
        case ast.AggregateExpr() if _KEEPS_UNIT.fullmatch(str(node.op)):
            return _unit(node.expr)
        case ast.Call():
            return _unit_of_call(node)
        case ast.BinaryExpr():
            return _unit_of_operation(node)
    return ""


def _unit_of_call(call: ast.Call) -> str:
    name = call.func.name
    metric = "".join(sorted(_metrics(call))[:1])
    if name in _NATIVE_PARTS:
        return "per_second" if _unit(call.args[0]) == "per_second" else ""
    if name in ("histogram_quantile", "histogram_avg"):
        found = re.search(r"_(seconds|bytes)(_bucket)?$", metric)
        return found[1] if found else ""
    if name in ("rate", "irate"):
        return "cores" if re.search("cpu.*seconds_total$", metric) else "per_second"
    if _KEEPS_UNIT.fullmatch(name):
        return next(filter(None, map(_unit, call.args)), "")
    return ""


def _unit_of_operation(node: ast.BinaryExpr) -> str:
    left, right = _unit(node.lhs), _unit(node.rhs)
    if str(node.op) in _FILTERS:
        return "" if node.modifier and node.modifier.return_bool else left
    if str(node.op) != "/":
        return left if left == right and str(node.op) in "+-" else ""
    above, below = _metrics(node.lhs), _metrics(node.rhs)
    if {name.replace("_seconds_sum", "_seconds_count") for name in above} == below != above:
        return "seconds" if (left, right) in (("per_second",) * 2, ("seconds", "")) else ""
    # The quotient is a share for errors among requests, throttled periods among all, or memory of
    # its limit.
    share = below in (above, {_PART.sub("", name) for name in above}) or left == "bytes"
    return "ratio" if left and left == right and share else ""


def _metrics(node: ast.Expr) -> set[str]:
    """Returns the metric names in `node`, with a native histogram's parts named as classic ones."""
    calls = (each.func.name for each in nodes_of(node) if isinstance(each, ast.Call))
    parts = {_NATIVE_PARTS[name] for name in calls if name in _NATIVE_PARTS} or {""}
    return {metric_of(selector) + part for selector in vector_selectors(node) for part in parts}
