"""Guesses what a query written by the model measures, from its metric names and matchers."""

import re
from collections.abc import Mapping
from typing import Literal

import promql_parser as ast

from stores.prometheus.promql import metric_of, nodes_of, parse_promql, vector_selectors

# `failures` and `load` are worse when high, and `availability` when it is zero. A rise in a
# `neutral` query may be good news. An `unclear` query may invert the meaning of its metrics.
Meaning = Literal["failures", "load", "availability", "neutral", "unclear"]

_FAILURE = re.compile(r"error|fail|exception|fatal", re.IGNORECASE)
_LOAD = re.compile(
    r"latency|duration|_seconds|restart|throttl|memory|oom|queue|lag|pending|backlog|timeout"
    r"|dropped|reject|unavailable|waiting",
    re.IGNORECASE,
)
_OUTCOME = re.compile(r"status|code|level|outcome|result")
# These operators may invert the meaning, as in `1 - errors`.
_REVERSING = ("-", "==", "<", "<=")


def meaning_of(query: str) -> Meaning:
    try:
        root = parse_promql(query)
    except ValueError:
        return "unclear"
    nodes, selectors = nodes_of(root), list(vector_selectors(root))
    if not selectors or any(
        isinstance(n, ast.BinaryExpr) and str(n.op) in _REVERSING for n in nodes
    ):
        return "unclear"
    names = [metric_of(selector) for selector in selectors]
    if all(name == "up" or name.endswith("_available") for name in names):
        return "availability"
    if any(selects_failures(_matched(each)) for each in selectors) or any(
        map(_FAILURE.search, names)
    ):
        return "failures"
    # A histogram's count is traffic, whatever its name.
    calls = {node.func.name for node in nodes if isinstance(node, ast.Call)}
    counted = "histogram_count" in calls and "histogram_sum" not in calls
    timed = (name for name in names if not (counted or name.endswith("_count")))
    return "load" if any(map(_LOAD.search, timed)) else "neutral"


def kind_of(query: str, unit: str) -> str:
    """Returns the kind of signal that the query gives, or "" if that cannot be told."""
    meaning = meaning_of(query)
    if meaning == "failures" and unit in ("ratio", "percent", "per_second"):
        return "errors"
    kinds = {
        ("load", "seconds"): "latency",
        ("load", "bytes"): "memory",
        ("load", "cores"): "cpu",
        ("neutral", "per_second"): "traffic",
    }
    return kinds.get((meaning, unit), "")


def selects_failures(labels: Mapping[str, str]) -> bool:
    """Whether these labels select failed requests or error lines."""
    outcomes = (value for name, value in labels.items() if _OUTCOME.search(name))
    return any(value.startswith("5") or _FAILURE.search(value) for value in outcomes)


def _matched(selector: ast.VectorSelector) -> dict[str, str]:
    wanted = (ast.MatchOp.Equal, ast.MatchOp.Re)
    return {each.name: each.value for each in selector.matchers.matchers if each.op in wanted}
