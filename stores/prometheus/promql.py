"""Calls the PromQL parser, and guards it against the inputs that it is not safe on."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate

import promql_parser

# LogQL has these two forms, and PromQL adds single quotes.
STRING = r'"(?:[^"\\\n]|\\.)*"|`[^`]*`'
PROMQL_STRING = rf"{STRING}|'(?:[^'\\\n]|\\.)*'"

# The parser's time grows with the cube of a query's depth, and it holds up every thread meanwhile.
_DEEPEST = 100
_NOT_AN_OPERATOR = re.compile(rf"{PROMQL_STRING}|#[^\r\n]*|\{{(?:{PROMQL_STRING}|[^{{}}\"'`])*\}}")
_OPERATOR = re.compile(r"[-+*/%^<>]|[=!]=|(?<![A-Za-z_])(?:and|or|unless|atan2)\b", re.IGNORECASE)


def parse_promql(query: str) -> promql_parser.Expr:
    """The query's syntax tree. Raises ValueError if it is invalid or too deeply nested."""
    if _depth(query) > _DEEPEST:
        raise ValueError(f"it has over {_DEEPEST} operators and levels of brackets")
    try:
        return promql_parser.parse(query)
    except BaseException as error:
        # It panics on `x[1e30]`. That class cannot be imported, and is no `Exception`.
        if type(error).__name__ == "PanicException":
            raise ValueError("a number in it is out of range") from error
        raise


def nodes_of(expression: promql_parser.Expr) -> list[promql_parser.Expr]:
    """Returns each node before its children, as the parser's `walk` does.

    That function copies the whole subtree at every node, which is slow for a long query.
    """
    return [expression, *(node for child in _children(expression) for node in nodes_of(child))]


def _children(node: promql_parser.Expr) -> Sequence[promql_parser.Expr]:
    match node:
        case promql_parser.AggregateExpr():
            return [node.expr] if node.param is None else [node.param, node.expr]
        case promql_parser.BinaryExpr():
            return [node.lhs, node.rhs]
        case promql_parser.Call():
            return node.args
        case promql_parser.UnaryExpr() | promql_parser.ParenExpr() | promql_parser.SubqueryExpr():
            return [node.expr]
        case promql_parser.MatrixSelector():
            return [node.vector_selector]
        case promql_parser.VectorSelector():
            return []
        case promql_parser.NumberLiteral() | promql_parser.StringLiteral():
            return []
    # A selector inside it would escape the limits on namespaces.
    raise TypeError(f"The parser gave an unknown kind of node, {type(node).__name__}.")


def vector_selectors(expression: promql_parser.Expr) -> Iterator[promql_parser.VectorSelector]:
    for node in nodes_of(expression):
        if isinstance(node, promql_parser.MatrixSelector):
            yield node.vector_selector
        elif isinstance(node, promql_parser.VectorSelector):
            yield node


def metric_of(selector: promql_parser.VectorSelector) -> str:
    """The one metric that the selector names, or "".

    The parser gives a quoted name as a matcher.
    """
    exact = (each for each in selector.matchers.matchers if each.op == promql_parser.MatchOp.Equal)
    return selector.name or next((each.value for each in exact if each.name == "__name__"), "")


def _depth(query: str) -> int:
    """An upper bound on the depth of the query's tree. Each operator may add a level."""
    bare = _NOT_AN_OPERATOR.sub(" ", query)
    brackets = accumulate((letter == "(") - (letter == ")") for letter in bare)
    return max(brackets, default=0) + len(_OPERATOR.findall(bare))
