"""Decides which request metrics to read, since libraries often count a request in several."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from agent.signals import standard
from agent.signals.metric_names import is_about_requests, subject_of
from agent.signals.queries import SignalQuery
from agent.signals.request_queries import FamilyQueries
from agent.signals.signal import Signal
from agent.sweep.metric_catalog import Metric, Selection, ServiceSeries

MAX_REQUEST_QUERIES = 50

_Key = tuple[str, Signal]
_Source = tuple[FamilyQueries, ServiceSeries]


@dataclass(frozen=True, slots=True)
class RequestPlan:
    """The request queries to run.

    `read` becomes `MetricCatalog.fleet_queries`; the rest keep their names.
    """

    read: Sequence[SignalQuery]
    spare: Sequence[SignalQuery]
    repeated: Mapping[_Key, frozenset[Selection]]
    lacking: Mapping[_Key, frozenset[Selection]]


def plan_requests(
    families: Mapping[str, FamilyQueries], metrics: Mapping[str, Metric]
) -> RequestPlan:
    """Chooses the queries that give some service a signal which no better metric gives it."""
    sources: dict[Selection, list[_Source]] = defaultdict(list)
    for name, each in families.items():
        for target in metrics[name].targets:
            sources[target.selection].append((each, target))
    best = {(key, selection) for selection, own in sources.items() for key in _best(own)}
    needed, repeated, lacking = defaultdict(list), {}, {}
    for name, each in families.items():
        targets = metrics[name].targets
        for signal_query in each.signals() if each.by else ():
            key = name, signal_query.signal
            able = {t.selection for t in targets if _gives(each, t, signal_query.signal)}
            lacking[key] = frozenset(target.selection for target in targets) - able
            repeated[key] = frozenset(one for one in able if (key, one) not in best)
            # A metric with no recent series may belong to a service that stopped reporting long
            # ago.
            if able - repeated[key] or (not targets and is_about_requests(each.family.name)):
                needed[name].append(signal_query)
    read: list[SignalQuery] = []
    spare: list[SignalQuery] = []
    for name in _widest_first(list(needed), families, metrics):
        fits = len(read) + len(needed[name]) <= MAX_REQUEST_QUERIES
        (read if fits else spare).extend(needed[name])
    order = {name: (bool(families[name].family.proxy), at) for at, name in enumerate(families)}
    return RequestPlan(sorted(read, key=lambda q: order[q.family]), spare, repeated, lacking)


def _gives(queries: FamilyQueries, target: ServiceSeries, signal: Signal) -> bool:
    if signal in (standard.ERRORS, standard.OTHER_OUTCOMES):
        return target.has_outcomes
    if signal == standard.REJECTIONS:
        return target.has_codes
    return signal != standard.MEAN or queries.family.times


def _best(sources: Sequence[_Source]) -> Iterator[_Key]:
    """Yields the best family for each signal of one service and each distinct set of requests."""
    judged = _distinct([s for s in sources if s[1].has_outcomes], exactly=True)
    counted = [s for s in sources if s[0].family.counts and not _among(s[0], judged)]
    for each in judged:
        for signal in (standard.REQUESTS, *standard.SHARES):
            yield each.family.key, signal
    for each in _distinct(counted):
        yield each.family.key, standard.REQUESTS
    for each in _distinct([s for s in sources if s[0].family.times]):
        yield each.family.key, standard.MEAN
    for each, _ in sources:
        if not (each.family.counts or each.family.times):
            yield from ((each.family.key, query.signal) for query in each.signals())


def _distinct(sources: Sequence[_Source], *, exactly: bool = False) -> list[FamilyQueries]:
    """Returns one metric from each group of metrics that count the same requests.

    A metric with a route label is preferred, because only then can health checks be left out. With
    `exactly`, metrics with merely related names are kept apart.
    """

    def preference(source: _Source) -> tuple[bool, ...]:
        family, target = source[0].family, source[1]
        good = (target.live, target.has_codes or not exactly, target.has_routes)
        return (*good, family.form == "counter", "summary" not in family.name)

    kept: list[FamilyQueries] = []
    for each, _ in sorted(sources, key=preference, reverse=True):
        if not _among(each, kept, exactly=exactly):
            kept.append(each)
    return kept


def _among(one: FamilyQueries, others: Sequence[FamilyQueries], *, exactly: bool = False) -> bool:
    """Whether one of `others` is about the same requests or, unless `exactly`, a related set."""

    def is_alike(other: FamilyQueries) -> bool:
        if one.family.proxy or other.family.proxy:
            return one.family.proxy == other.family.proxy
        a, b = sorted((subject_of(one.family.name), subject_of(other.family.name)), key=len)
        # `shop_jobs_total` begins like `shop_requests_total`, but cannot stand in for it.
        same_work = is_about_requests(one.family.name) == is_about_requests(other.family.name)
        is_related = bool(a) and same_work and a == b[: len(a)]
        return one.origin == other.origin and (a == b or (is_related and not exactly))

    return any(map(is_alike, others))


def _widest_first(
    names: Sequence[str], families: Mapping[str, FamilyQueries], metrics: Mapping[str, Metric]
) -> list[str]:
    """Sorts the families that are some service's only or first source before all others."""
    seen: set[tuple[Selection, bool]] = set()
    firsts = set()
    for name in names:
        own = {(t.selection, families[name].family.counts) for t in metrics[name].targets}
        if own - seen:
            firsts.add(name)
        seen |= own
    return sorted(names, key=lambda name: name not in firsts)
