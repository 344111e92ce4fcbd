"""Restricts queries to the namespaces that may be read.

Every selector gets matchers that exclude data labelled with another namespace. Data with no
namespace label, such as a node's metrics, stays readable, except for a confined channel. Metrics
sent by OTLP have their namespace only in `job`, as namespace/name, so that label is restricted too.
A query that cannot be parsed, such as MetricsQL, is refused.
"""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache

import promql_parser

from stores.errors import BadQuery
from stores.prometheus.promql import (
    PROMQL_STRING,
    STRING,
    metric_of,
    parse_promql,
    vector_selectors,
)
from stores.selectors import any_of, escape, quote, written

NAMESPACE_LABELS = (
    "namespace",
    "k8s_namespace_name",
    "kubernetes_namespace",
    "exported_namespace",
    "destination_workload_namespace",
    "destination_service_namespace",
    "service_namespace",
)
# OpenTelemetry's own spelling, which Prometheus 3 can keep.
DOTTED_NAMESPACE_LABELS = ("k8s.namespace.name", "service.namespace")

CLUSTER_LABELS = ("k8s_cluster_name", "k8s.cluster.name", "cluster")
# Those without a dot, which an old Prometheus can also parse.
PLAIN_CLUSTER_LABELS = tuple(name for name in CLUSTER_LABELS if "." not in name)

JOB_LABELS = ("job", "exported_job")
# Jobs that name no namespace: those without a slash, and Grafana Alloy's own.
_PLAIN_JOBS = ("[^/]*", "integrations/.*")

_PROMQL_COMMENT = re.compile(rf"({PROMQL_STRING})|#[^\r\n]*")
_PROMQL_TOKEN = re.compile(
    rf"""{PROMQL_STRING} | \[[^\]]*\]
    | (?i:by|without|on|ignoring|group_left|group_right) \s* \( (?:{PROMQL_STRING}|[^)"'`])* \)
    | (?P<braces> \{{ (?:{PROMQL_STRING}|[^}}"'`])* \}} )
    | (?P<name> [\w:.]++ ) (?P<opens> (?=\s*[({{]) )?""",
    re.VERBOSE,
)
_LOGQL_TOKEN = re.compile(
    rf"""{STRING} | (?P<comment> \#[^\n]* | //[^\n]* | /\*[\s\S]*?\*/ )
    | (?P<brace> \{{ ) | (?P<end> \}} ) | (?P<stray> ["'`\\] )""",
    re.VERBOSE,
)


@dataclass(frozen=True, slots=True)
class Layout:
    """What has to be known about a Prometheus to restrict its queries."""

    # The jobs that `scraper_selector` finds.
    scrapers: Collection[str]
    # Label names that it can be asked about. An old server cannot parse a dotted one.
    labels: Collection[str]


def confine_promql(query: str, allowed: frozenset[str], layout: Layout) -> str:
    """The query with matchers that keep each selector within the allowed namespaces."""
    own = (f"{escape(name)}/.*" for name in allowed)
    readable = quote("|".join(sorted((*_PLAIN_JOBS, *own, *map(escape, layout.scrapers)))))
    dotted = (label for label in DOTTED_NAMESPACE_LABELS if label in layout.labels)
    restriction = ",".join(
        [_namespace_matchers(allowed, dotted), *(f"{job}=~{readable}" for job in JOB_LABELS)]
    )
    return restrict_promql(query, restriction)


# Each sweep asks most of the same queries, and checking them takes a fifth of its CPU.
@lru_cache(maxsize=512)
def restrict_promql(query: str, restriction: str | Callable[[str], str]) -> str:
    """The query with these matchers in each selector, or with those for the selector's metric.

    The text is edited in place, because the parser's printer does not escape strings. The result is
    then parsed and checked, so a mistake in the edit refuses the query.
    """
    query = _PROMQL_COMMENT.sub(lambda match: match[1] or " ", query)
    metrics = {found.name for found in vector_selectors(_parse(query))}
    # The metric whose braces come next.
    opened = ""

    def matchers(metric: str) -> str:
        return restriction if isinstance(restriction, str) else restriction(metric)

    def edit(token: re.Match[str]) -> str:
        nonlocal opened
        metric, name = opened, token["name"] if token["name"] in metrics else ""
        opened = name if name and token["opens"] is not None else ""
        if token["braces"]:
            return f"{{{matchers(metric or metric_of(_selector(token[0])))},{token[0][1:]}"
        return f"{name}{{{matchers(name)}}}" if name and not opened else token[0]

    confined = _PROMQL_TOKEN.sub(edit, query)
    for found in vector_selectors(_parse(confined)):
        required = _matchers(_selector(f"fence{{{matchers(metric_of(found))}}}"))
        if found.matchers.or_matchers or not required <= _matchers(found):
            reason = "this query cannot be kept to the namespaces that may be read"
            raise BadQuery("prometheus", reason, 'Write each selector as name{label="value"}.')
    return confined


def cluster_in(labels: Mapping[str, str]) -> str:
    return next(filter(None, map(labels.get, CLUSTER_LABELS)), "")


def is_readable(
    labels: Mapping[str, str], allowed: frozenset[str], *, strict: bool = False
) -> bool:
    """Whether something with these labels, such as an alert, names no other namespace.

    With `strict`, it must also name one.
    """
    named = {labels.get(name) for name in (*NAMESPACE_LABELS, *DOTTED_NAMESPACE_LABELS)} - {
        None,
        "",
    }
    jobs = [] if named else [labels.get(name, "") for name in JOB_LABELS]
    named |= {job.partition("/")[0] for job in jobs if not re.fullmatch("|".join(_PLAIN_JOBS), job)}
    return not allowed or (named <= allowed and bool(named or not strict))


def scraper_selector(allowed: frozenset[str]) -> str:
    """Returns a selector for jobs with a slash that scrape an allowed namespace.

    A PodMonitor's job is named after its own namespace, not its targets', and must stay readable.
    """
    return f'{{job=~".+/.+",namespace=~{any_of(allowed)}}}'


def confine_logql(query: str, allowed: frozenset[str], *, strict: bool = False) -> str:
    """The query with matchers that keep each selector within the allowed namespaces.

    `strict` also leaves out lines that name none. That takes a stage, since a selector has no `or`.
    """
    tests = " or ".join(f"{label}=~{any_of(allowed)}" for label in NAMESPACE_LABELS)
    stage = f" | {tests} " if strict else ""
    return restrict_logql(query, _namespace_matchers(allowed), stage) if allowed else query


def restrict_logql(query: str, restriction: str, stage: str = "") -> str:
    """The query with these matchers in each selector, and this stage after each.

    Outside strings and comments, a brace always opens a stream selector.
    """

    def edit(token: re.Match[str]) -> str:
        if token["stray"]:
            fix = "Put each string in double quotes or backticks."
            raise BadQuery("loki", "parse error: a quote or backslash is out of place", fix)
        if token["brace"]:
            return f"{{{restriction},"
        if token["end"]:
            return f"}}{stage}"
        return " " if token["comment"] else token[0]

    return _LOGQL_TOKEN.sub(edit, query)


def _namespace_matchers(allowed: frozenset[str], more_labels: Iterable[str] = ()) -> str:
    labels = (*NAMESPACE_LABELS, *more_labels)
    return ",".join(f"{written(label)}=~{any_of({*allowed, ''})}" for label in labels)


def _matchers(found: promql_parser.VectorSelector) -> set[tuple[str, str, str]]:
    return {(each.name, str(each.op), each.value) for each in found.matchers.matchers}


@lru_cache(maxsize=64)
def _selector(text: str) -> promql_parser.VectorSelector:
    return next(vector_selectors(_parse(text)))


def _parse(query: str) -> promql_parser.Expr:
    try:
        return parse_promql(query)
    except ValueError as error:
        raise BadQuery("prometheus", f"parse error: {error}") from error
