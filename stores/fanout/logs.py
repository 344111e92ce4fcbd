"""Several stores of logs, read as one."""

import asyncio
import time
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import TypeVar, cast

from stores.errors import BadQuery, TooLarge
from stores.fanout.base import Answers
from stores.fanout.gaps import note
from stores.fanout.labels import Labels
from stores.fanout.naming import ServiceLabel, service_label
from stores.fanout.pods import POD_LABELS, generated
from stores.fanout.queried import Merge, QueriedFanOut, fullest, overlaid
from stores.fanout.roster import Member, Survey, shards
from stores.fanout.sums import is_logql_sum
from stores.http import NotFound
from stores.logs.logql import stream_selector
from stores.logs.store import (
    MAX_LOG_BYTES,
    Counts,
    LabelMatch,
    Lines,
    LogQLStore,
    LogSearch,
    LogStore,
    Spread,
)
from stores.namespaces import PLAIN_CLUSTER_LABELS, cluster_in, restrict_logql
from stores.samples import Samples
from stores.types.gaps import Gap
from stores.types.telemetry import DAY, HOUR, MINUTE, LogLine, Query, Window

T = TypeVar("T")

_SURVEYED_SECONDS = 10.0
# Counting lines costs far more than listing a label's values, so it looks back less far.
_COUNTED_SECONDS = 15 * MINUTE
_OTHER_LANGUAGE = "it cannot run LogQL, so search by service and text instead"


class LogFanOut(QueriedFanOut[LogStore]):
    """A `LogStore` over several. A native query goes only to stores of the first one's kind."""

    def query(self, search: LogSearch, window: Window) -> Query:
        """Returns the query to link to, written for the first member that has the service."""
        able = [each for each in self._clients if not search.native or each.source == self.source]
        holding = self._roster.holding(_selection(search), able) or able or list(self._clients)
        member = max(holding, key=lambda each: each.survey.service_label.holds(search))
        query = self._query_of(member, search, window)
        if not self._roster.remembers(query.text):
            self._roster.remember(query.text, member)
        return query

    def streams_of(self, search: LogSearch) -> LogSearch:
        return next(iter(self._clients.values())).streams_of(search)

    async def search(
        self,
        search: LogSearch,
        window: Window,
        *,
        limit: int,
        oldest: bool = False,
        max_bytes: int = MAX_LOG_BYTES,
    ) -> Lines:
        answers = await self._search(
            search,
            lambda c, s, _: c.search(s, window, limit=limit, oldest=oldest, max_bytes=max_bytes),
        )
        kept: list[LogLine] = []
        for member, found in answers.by_member.items():
            # Repeats within one store are kept. A line that another store already returned is a
            # copy.
            earlier, stamp = set(map(_identity, kept)), member.labels
            stamped = (replace(line, labels={**stamp, **line.labels}) for line in found.lines)
            kept += (line for line in stamped if _identity(line) not in earlier)
            for stream in {line.stream for line in found.lines}:
                self._roster.remember(stream, member)
            if found.lines:
                self._roster.remember(self._query_of(member, search, window).text, member)
        kept.sort(key=lambda line: line.time)
        is_cut = any(each.truncated for each in answers.by_member.values()) or len(kept) > limit
        return Lines(kept[:limit] if oldest else kept[-limit:], is_cut or bool(answers.missing))

    async def count(self, search: LogSearch, window: Window, by: tuple[str, ...] = ()) -> Counts:
        async def read(client: LogStore, own: LogSearch, label: ServiceLabel) -> Counts:
            counts = await client.count(own, window, tuple(dict.fromkeys(map(label.own, by))))
            return replace(counts, groups=[(label.group(g, by), n) for g, n in counts.groups])

        return _added(await self._search(search, read), by)

    async def count_by_field(self, search: LogSearch, window: Window, field: str) -> Counts:
        answers = await self._search(search, lambda c, s, _: c.count_by_field(s, window, field))
        return _added(answers, (field,))

    async def spread(
        self,
        search: LogSearch,
        window: Window,
        field: str,
        *,
        percents: tuple[float, ...] = (),
        by: str = "",
    ) -> list[Spread]:
        """Returns a numeric field's range and percentiles, separately for each store.

        Percentiles from different stores cannot be combined.
        """
        answers = await self._search(
            search, lambda c, s, _: c.spread(s, window, field, percents=percents, by=by)
        )
        filled = {member: spreads for member, spreads in answers.by_member.items() if spreads}
        return [
            replace(each, group={**each.group, "store": member.name}) if len(filled) > 1 else each
            for member, spreads in filled.items()
            for each in spreads
        ]

    async def rates(
        self, search: LogSearch, window: Window, step: float, over: float, by: tuple[str, ...] = ()
    ) -> Samples:
        async def read(client: LogStore, own: LogSearch, label: ServiceLabel) -> Samples:
            names = tuple(dict.fromkeys(map(label.own, by)))
            found = await client.rates(own, window, step, over, names)
            series = [replace(each, labels=label.group(each.labels, by)) for each in found.series]
            return replace(found, series=series)

        return self._merged(await self._search(search, read), overlaid, is_sum=True)

    async def instant(self, query: str, time: float) -> Samples:
        answers = await self._put(query, lambda c, text: cast(LogQLStore, c).instant(text, time))
        return self._joined(query, answers, fullest)

    async def range(self, query: str, window: Window, step: float) -> Samples:
        answers = await self._put(query, lambda c, q: cast(LogQLStore, c).range(q, window, step))
        return self._joined(query, answers, overlaid)

    async def label_names(self, window: Window) -> list[str]:
        return self._names(await self._ask(lambda client, _: client.label_names(window)))

    async def label_values(self, name: str, window: Window) -> list[str]:
        async def own_values(client: LogStore, member: Member, own: str) -> list[str]:
            if not self._clusters or member.cluster in self._clusters:
                return await client.label_values(own, window)
            search = self._for_member(LogSearch((LabelMatch(own),)), member)
            lately = Window(max(window.start, window.end - _COUNTED_SECONDS), window.end)
            counts = await client.count(search, lately, (own,))
            return [group[own] for group, _ in counts.groups if own in group]

        async def read(client: LogStore, member: Member) -> list[str]:
            label = member.survey.service_label
            return [label.value(name, v) for v in await own_values(client, member, label.own(name))]

        return self._values(name, await self._ask(read))

    async def fields(self, search: LogSearch, window: Window) -> dict[str, str]:
        async def read(client: LogStore, own: LogSearch, _: ServiceLabel) -> dict[str, str]:
            # Loki 2 cannot list fields, and must not be taken to be down for that.
            with suppress(NotFound):
                return await client.fields(own, window)
            return {}

        answers = await self._search(search, read)
        return dict(chain(*(each.items() for each in answers.by_member.values())))

    def _joined(self, query: str, answers: Answers[Samples], merge: Merge) -> Samples:
        self._remember(query, answers)
        self._note_other_kinds(query)
        return self._merged(answers, merge, is_sum=is_logql_sum(query))

    def _query_of(self, member: Member, search: LogSearch, window: Window) -> Query:
        """Returns the query to link to for this member.

        Links apply a source's labels only to LogQL, so for Lucene they are applied here.
        """
        own = member.survey.service_label.search(search)
        if member.source != "loki":
            own = replace(own, streams=tuple(_given(each, member.labels) for each in own.streams))
        return self._clients[member].query(own, window)

    def _restricted(self, query: str, matchers: str) -> str:
        return restrict_logql(query, matchers)

    async def _search(
        self, search: LogSearch, read: Callable[[LogStore, LogSearch, ServiceLabel], Awaitable[T]]
    ) -> Answers[T]:
        answers = await self._ask(
            lambda c, m: read(c, self._for_member(search, m), m.survey.service_label),
            _selection(search),
            one_kind=bool(search.native),
        )
        if search.native:
            self._note_other_kinds(search.native)
        return answers

    def _note_other_kinds(self, query: str) -> None:
        note(
            Gap(each.source, each.name, each.cluster, _OTHER_LANGUAGE, is_down=False)
            for each in self._roster.holding(query, self._readable())
            if each.source != self.source
        )

    def _for_member(self, search: LogSearch, member: Member) -> LogSearch:
        named = member.survey.service_label.search(search).streams
        streams = [_given(match, member.labels) for match in named]
        if search.native and member.source == "loki":
            # A query's stages could rewrite a label, so restrict the clusters in its selectors.
            return replace(search, streams=tuple(streams), native=self._text(search.native, member))
        if self._clusters:
            unlabelled = [""] if cluster_in(member.declared) in self._clusters else []
            label = member.survey.cluster_label or "cluster"
            streams.append(LabelMatch(label, (*sorted(self._clusters), *unlabelled)))
        return replace(search, streams=tuple(streams))


async def survey_logs(client: LogStore, service_labels: Sequence[str]) -> Survey:
    """Surveys a log store. `service_labels` may name a service, the preferred one first."""
    now = time.time()
    day = Window(now - DAY, now)
    labels = await client.label_names(day)
    cluster_label = next((name for name in PLAIN_CLUSTER_LABELS if name in labels), "")
    pod = next((name for name in POD_LABELS if name in labels), "")
    label, origins, pods = await asyncio.gather(
        service_label(client, day, labels, service_labels),
        _pods_that_logged(client, pod, Window(now - HOUR, now)),
        _pods_logging(client, "" if cluster_label else pod, Window(now - _SURVEYED_SECONDS, now)),
    )
    return Survey({}, cluster_label, pods, pods, origins, label)


async def _pods_that_logged(client: LogStore, label: str, window: Window) -> frozenset[str]:
    with suppress(BadQuery, TooLarge):
        return frozenset(await client.label_values(label, window) if label else ())
    return frozenset()


async def _pods_logging(client: LogStore, label: str, window: Window) -> frozenset[str]:
    with suppress(BadQuery, TooLarge):
        if label:
            counts = await client.count(LogSearch((LabelMatch(label),)), window, (label,))
            return generated(group.get(label, "") for group, _ in counts.groups)
    return frozenset()


def _selection(search: LogSearch) -> str:
    return search.native or stream_selector(m for m in search.streams if m.name.isidentifier())


def _given(match: LabelMatch, labels: Labels) -> LabelMatch:
    """Returns the match rewritten for a store whose missing labels default to `labels`."""
    if match.name not in labels:
        return match
    own = labels[match.name]
    values = [each for each in match.values or [own] if each]
    return replace(match, values=(*values, "") if own in values else tuple(values) or match.values)


def _added(answers: Answers[Counts], by: tuple[str, ...]) -> Counts:
    """Adds up the members' counts.

    Stores with the same labels may hold the same lines, so unless they are shards the highest count
    is used.
    """
    apart: dict[object, Counter[frozenset[tuple[str, str]]]] = defaultdict(Counter)
    for at, shard in enumerate(shards(answers.by_member)):
        for member in shard:
            stamp = {name: value for name, value in member.labels.items() if name in by}
            own = Counter[frozenset[tuple[str, str]]]()
            for group, count in answers.by_member[member].groups:
                own[frozenset({**stamp, **group}.items())] += count
            apart[at, frozenset(member.labels.items())] |= own
    total = sum(apart.values(), Counter[frozenset[tuple[str, str]]]())
    every = answers.by_member.values()
    return Counts(
        [(dict(group), count) for group, count in total.most_common()],
        any(each.estimated for each in every),
        any(each.truncated for each in every) or bool(answers.missing),
    )


def _identity(line: LogLine) -> object:
    return line.time, line.text, frozenset(line.labels.items())
