"""Recognises alerts that always fire by design, such as Prometheus's Watchdog."""

import promql_parser as ast

from stores.prometheus.promql import nodes_of, parse_promql

# kube-prometheus's, with the older name of its Watchdog.
_NAMES = ("watchdog", "deadmansswitch", "infoinhibitor")


def is_heartbeat(name: str, severity: str, expression: str = "") -> bool:
    """Whether its severity is `none` or its expression is a constant, such as `vector(1)`.

    The name counts only without an expression, since a real rule may be called Watchdog too.
    """
    if severity.casefold() == "none":
        return True
    return _is_constant(expression) if expression else name.casefold() in _NAMES


def _is_constant(expression: str) -> bool:
    """Whether it reads neither a series nor the clock."""
    if "vector" not in expression:
        return False
    try:
        nodes = nodes_of(parse_promql(expression))
    except ValueError:
        return False
    return not any(
        isinstance(node, ast.VectorSelector | ast.MatrixSelector)
        or (isinstance(node, ast.Call) and node.func.name != "vector")
        for node in nodes
    )
