"""Keeps queries inside the namespaces that may be read.

Every selector gains matchers that leave out data labelled with another namespace. Data with no
namespace label, such as a node's metrics, belongs to none and stays readable.
"""

import re
from collections.abc import Iterator

import promql_parser

from stores.errors import BadQuery
from stores.selectors import any_of

NAMESPACE_LABELS = (
    "namespace",
    "k8s_namespace_name",
    "kubernetes_namespace",
    "exported_namespace",
    "destination_workload_namespace",
    "destination_service_namespace",
    "service_namespace",
)

_STRING = r'"(?:[^"\\\n]|\\.)*"|`[^`]*`'
_PROMQL_STRING = rf"{_STRING}|'(?:[^'\\\n]|\\.)*'"
_PROMQL_COMMENT = re.compile(rf"({_PROMQL_STRING})|#[^\r\n]*")
_PROMQL_TOKEN = re.compile(
    rf"""{_PROMQL_STRING} | \[[^\]]*\]
    | (?i:by|without|on|ignoring|group_left|group_right) \s* \( (?:{_PROMQL_STRING}|[^)"'`])* \)
    | (?P<braces> \{{ (?:{_PROMQL_STRING}|[^}}"'`])* \}} )
    | (?P<name> [\w:.]++ ) (?P<opens> (?=\s*[({{]) )?""",
    re.VERBOSE,
)
_LOGQL_TOKEN = re.compile(
    rf"""{_STRING} | (?P<comment> \#[^\n]* | //[^\n]* | /\*[\s\S]*?\*/ )
    | (?P<brace> \{{ ) | (?P<stray> ["'`\\] )""",
    re.VERBOSE,
)


def confine_promql(query: str, allowed: frozenset[str]) -> str:
    """The text is edited in place, because the parser's printer does not escape strings.

    The parser then vouches for the result, so a slip in the edit refuses the query.
    """
    if not allowed:
        return query
    fence = _fence(allowed)
    query = _PROMQL_COMMENT.sub(lambda match: match[1] or " ", query)
    metrics = {found.name for found in vector_selectors(_parse(query))}

    def edit(token: re.Match[str]) -> str:
        if token["braces"]:
            return f"{{{fence},{token[0][1:]}"
        if token["name"] and token["name"] in metrics and token["opens"] is None:
            return f"{token[0]}{{{fence}}}"
        return token[0]

    confined = _PROMQL_TOKEN.sub(edit, query)
    required = _matchers(next(vector_selectors(_parse(f"fence{{{fence}}}"))))
    for found in vector_selectors(_parse(confined)):
        if found.matchers.or_matchers or not required <= _matchers(found):
            reason = "this query cannot be kept to the namespaces that may be read"
            raise BadQuery("prometheus", reason, 'Write each selector as name{label="value"}.')
    return confined


def confine_logql(query: str, allowed: frozenset[str]) -> str:
    """Outside strings and comments, a brace always opens a stream selector."""
    if not allowed:
        return query

    def edit(token: re.Match[str]) -> str:
        if token["stray"]:
            mend = "Put each string in double quotes or backticks."
            raise BadQuery("loki", "parse error: a quote or backslash is out of place", mend)
        if token["brace"]:
            return f"{{{_fence(allowed)},"
        return " " if token["comment"] else token[0]

    return _LOGQL_TOKEN.sub(edit, query)


def vector_selectors(expression: promql_parser.Expr) -> Iterator[promql_parser.VectorSelector]:
    nodes: list[promql_parser.Expr] = []
    promql_parser.walk(expression, nodes.append)
    for node in nodes:
        if isinstance(node, promql_parser.MatrixSelector):
            yield node.vector_selector
        elif isinstance(node, promql_parser.VectorSelector):
            yield node


def _fence(allowed: frozenset[str]) -> str:
    return ",".join(f"{label}=~{any_of({*allowed, ''})}" for label in NAMESPACE_LABELS)


def _matchers(found: promql_parser.VectorSelector) -> set[tuple[str, str, str]]:
    return {(each.name, str(each.op), each.value) for each in found.matchers.matchers}


def _parse(query: str) -> promql_parser.Expr:
    try:
        return promql_parser.parse(query)
    except ValueError as error:
        raise BadQuery("prometheus", f"parse error: {error}") from error
