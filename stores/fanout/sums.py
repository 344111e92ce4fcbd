"""Tells which queries can be run on each shard and have their results added up."""

import re

from promql_parser import AggregateExpr, BinaryExpr, Expr, NumberLiteral, ParenExpr

from stores.prometheus.promql import STRING, nodes_of, parse_promql

_LOGQL_SUM = re.compile(
    r"\s*sum\s*(?:by\s*\([^()]*\)\s*)?\(\s*(?:rate|(?:count|bytes)_over_time|bytes_rate)"
    r"\s*\([^()]*\)\s*\)\s*(?:by\s*\([^()]*\)\s*)?"
)


def is_promql_sum(query: str) -> bool:
    try:
        return _is_sum(parse_promql(query))
    except ValueError:
        return False


def is_logql_sum(query: str) -> bool:
    return bool(_LOGQL_SUM.fullmatch(re.sub(STRING, "", query)))


def _is_sum(node: Expr) -> bool:
    if isinstance(node, ParenExpr):
        return _is_sum(node.expr)
    if isinstance(node, AggregateExpr):
        # What `count` counts must be raw series, since a group may be in every shard.
        is_raw = not any(isinstance(each, AggregateExpr) for each in nodes_of(node.expr))
        return str(node.op) == "sum" or (str(node.op) == "count" and is_raw)
    if not isinstance(node, BinaryExpr):
        return False
    if isinstance(node.rhs, NumberLiteral):
        drops_zeros = (str(node.op), node.rhs.val) == (">", 0) and not node.modifier
        return (drops_zeros or str(node.op) in ("*", "/")) and _is_sum(node.lhs)
    return str(node.op) in ("or", "+") and _is_sum(node.lhs) and _is_sum(node.rhs)
