"""Which series a PromQL expression is about, even if it was cut short or does not parse."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

import promql_parser as ast

from stores.prometheus.promql import PROMQL_STRING, parse_promql, vector_selectors

_MATCHERS = rf"(?:{PROMQL_STRING}|[^{{}}\"'`])"
# Only finds where a selector starts and ends. The parser reads what is in it.
_TOKEN = re.compile(
    rf"{PROMQL_STRING}|#[^\r\n]*|(?P<unless>\bunless\b)"
    rf"|(?P<name>[a-zA-Z_:][\w:]*+)?(?:\s*+(?P<whole>\{{{_MATCHERS}*+\}})|(?P<cut>\{{{_MATCHERS}*,))"
    r"|[\w:]+",
    re.IGNORECASE | re.ASCII,
)
# A regex that matches just one value, as dashboards write them. Its dots are taken literally.
_LITERAL = re.compile(r"[\w/-]+(?:\\?\.[\w/-]+)*")


def pinned_labels(expression: str) -> dict[str, str]:
    """Returns the labels that `expression` fixes to one value, even if an aggregate drops them."""
    try:
        return _pinned(parse_promql(expression)) or {}
    except ValueError:
        return _undisputed(_pinned(each) for each in _salvaged(expression)) or {}


def measured_selectors(expression: str) -> list[ast.VectorSelector]:
    """Returns the selectors whose values the expression gives, without those that only filter."""
    try:
        return list(_measured(parse_promql(expression)))
    except ValueError:
        return list(_salvaged(expression))


def _pinned(node: ast.Expr) -> dict[str, str] | None:
    """Returns the labels that the node fixes, or None if it selects no series, as `vector(0)`."""
    if isinstance(node, ast.VectorSelector):
        return _undisputed(_fixed_by(matcher) for matcher in node.matchers.matchers) or {}
    if not isinstance(node, ast.BinaryExpr):
        return _undisputed(_pinned(operand) for operand in _operands(node))
    left, right = _pinned(node.lhs), _pinned(node.rhs)
    operator = str(node.op)
    if operator == "unless":
        return left
    if left is None or right is None:
        return right if left is None else left
    if operator == "or":
        return dict(left.items() & right.items())
    if operator == "and":
        return {name: value for name, value in right.items() if _is_matched(node, name)} | left
    return _undisputed([left, right])


def _measured(node: ast.Expr) -> Iterator[ast.VectorSelector]:
    if isinstance(node, ast.VectorSelector):
        yield node
    elif isinstance(node, ast.BinaryExpr) and str(node.op) in ("and", "unless"):
        yield from _measured(node.lhs)
    else:
        for operand in _operands(node):
            yield from _measured(operand)


def _operands(node: ast.Expr) -> list[ast.Expr]:
    match node:
        case ast.BinaryExpr():
            return [node.lhs, node.rhs]
        case ast.MatrixSelector():
            return [node.vector_selector]
        case ast.Call():
            return list(node.args)
        case ast.AggregateExpr() | ast.ParenExpr() | ast.SubqueryExpr() | ast.UnaryExpr():
            return [node.expr]
    return []


def _is_matched(node: ast.BinaryExpr, label: str) -> bool:
    """Whether the two sides must agree on `label`, given `on` or `ignoring`."""
    matching = node.modifier.matching if node.modifier else None
    if matching is None:
        return True
    is_on = bool(matching.type == ast.LabelModifierType.Include)
    return (label in matching.labels) == is_on


def _fixed_by(matcher: ast.Matcher) -> dict[str, str]:
    if matcher.op == ast.MatchOp.Equal and matcher.value:
        return {matcher.name: matcher.value}
    if matcher.op == ast.MatchOp.Re and _LITERAL.fullmatch(matcher.value):
        return {matcher.name: matcher.value.replace("\\", "")}
    return {}


def _undisputed(parts: Iterable[dict[str, str] | None]) -> dict[str, str] | None:
    """Merges label sets, dropping labels whose values conflict. Returns None if all are None."""
    given = [part for part in parts if part is not None]
    pairs = {pair for part in given for pair in part.items()}
    names = [name for name, _ in pairs]
    return {name: value for name, value in pairs if names.count(name) == 1} if given else None


def _salvaged(expression: str) -> Iterator[ast.VectorSelector]:
    """Yields the selectors of a text that does not parse, such as LogQL or a cut expression.

    It stops at `unless`, because what follows may be the series that are left out.
    """
    for token in _TOKEN.finditer(expression):
        if token["unless"]:
            return
        if token["whole"] or token["cut"]:
            # The word before the braces may be a keyword such as `or`, so also try without it.
            braces = token["whole"] or token["cut"] + "}"
            for text in ((token["name"] or "") + braces, braces):
                with suppress(ValueError):
                    yield from vector_selectors(parse_promql(text))
                    break
