"""The members of a fan-out, and what is known about each: its labels and its replicas."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

from stores.errors import StoreError
from stores.fanout.labels import Labels, for_source, is_for_others
from stores.fanout.naming import ServiceLabel
from stores.fanout.pods import PodNames
from stores.namespaces import CLUSTER_LABELS, cluster_in
from stores.types.telemetry import Query, Source

_SURVEY_KEPT_SECONDS = 300.0
_QUERIES_REMEMBERED = 5000


@dataclass(frozen=True, slots=True)
class Survey:
    """What a few queries reveal about a store: its cluster, pods and scrape targets."""

    # Prometheus's external labels that name a place.
    labels: Labels = field(default_factory=dict)
    # The label in which its own data names clusters, if it does.
    cluster_label: str = ""
    # The generated names of the pods that it has data of just now.
    pods: frozenset[str] = frozenset()
    # Identifies replicas, which share most of these: its pods, or else the processes that it
    # scrapes.
    fingerprints: frozenset[str] = frozenset()
    # The targets that it scrapes, or the pods that log to it.
    origins: frozenset[str] = frozenset()
    service_label: ServiceLabel = field(default_factory=ServiceLabel)


@dataclass(eq=False, slots=True)
class Member:
    """One store in a fan-out."""

    name: str
    source: Source
    # From oncall.toml.
    given: Labels = field(default_factory=dict)
    read_survey: Callable[[], Awaitable[Survey]] | None = None
    survey: Survey = Survey()
    # The cluster that its pod names show it belongs to.
    cluster_by_pods: str = ""
    # The members that hold the same data.
    replicas: Sequence["Member"] = ()
    # A made-up cluster name, used when nothing else separates its data from another member's.
    fallback_cluster: str = ""

    @property
    def declared(self) -> Labels:
        """The labels that an operator gave it. Only these decide what a channel may read."""
        own = self.survey.labels.items()
        replaced = CLUSTER_LABELS if cluster_in(self.given) else ()
        return {name: value for name, value in own if name not in replaced} | dict(self.given)

    @property
    def labels(self) -> Labels:
        declared, inferred = self.declared, self.cluster_by_pods or self.fallback_cluster
        is_placed = cluster_in(declared) or self.survey.cluster_label
        return {**declared, "cluster": inferred} if inferred and not is_placed else declared

    @property
    def cluster(self) -> str:
        """The one cluster whose data it is known to hold, or ""."""
        return (
            "" if self.survey.cluster_label else cluster_in(self.declared) or self.cluster_by_pods
        )

    def is_apart_from(self, other: "Member") -> bool:
        """Whether they are known to share no data, as two shards do."""
        ours, theirs = self.survey.origins, other.survey.origins
        return bool(ours and theirs) and ours.isdisjoint(theirs)


class Roster:
    """The stores of one kind. It is shared by every channel's fan-out, and by the links."""

    def __init__(self, members: Sequence[Member], pods: PodNames) -> None:
        self.members = members
        self.pods = pods
        self._surveys: dict[Member, asyncio.Task[StoreError | None]] = {}
        self._surveyed: dict[Member, float] = {}
        self._answered: dict[str, Member] = {}

    async def aclose(self) -> None:
        for task in self._surveys.values():
            task.cancel()
        await asyncio.gather(*self._surveys.values(), return_exceptions=True)

    def unsurveyed(self, members: Sequence[Member]) -> list[Member]:
        """Returns those never surveyed. An old survey serves while it is being renewed."""
        for member, moment in self._surveyed.items():
            if time.monotonic() - moment > _SURVEY_KEPT_SECONDS:
                self._survey_task(member)
        return [each for each in members if each.read_survey and each not in self._surveyed]

    async def survey(self, member: Member) -> None:
        # Shielded, so that it continues if this caller gives up, and the next one can use it.
        if error := await asyncio.shield(self._survey_task(member)):
            raise error

    def holding(self, query: str, among: Sequence[Member]) -> list[Member]:
        """Returns the members that may have data for the query."""
        every = [member.labels for member in self.members]
        return [each for each in among if not is_for_others(query, each.labels, every)]

    def remember(self, text: str, member: Member) -> None:
        """Notes which member had data for a query or a trace ID, for the link to it."""
        self._answered.pop(text, None)
        self._answered[text] = member
        if len(self._answered) > _QUERIES_REMEMBERED:
            del self._answered[next(iter(self._answered))]

    def remembers(self, text: str) -> bool:
        return text in self._answered

    def origin(self, query: Query) -> tuple[Member, Query]:
        """Returns the member to link to, and the query as that member takes it."""
        alike = [each for each in self.members if each.source == query.source] or self.members
        member = self._answered.get(query.text) or (self.holding(query.text, alike) or alike)[0]
        text = for_source(query.text, member.labels)
        return member, replace(query, source=member.source, text=text)

    def _survey_task(self, member: Member) -> asyncio.Task[StoreError | None]:
        if member not in self._surveys or self._surveys[member].done():
            self._surveys[member] = asyncio.create_task(self._read_survey(member))
        return self._surveys[member]

    async def _read_survey(self, member: Member) -> StoreError | None:
        assert member.read_survey
        try:
            survey = await member.read_survey()
        except StoreError as error:
            return error
        if survey.pods and not (
            survey.cluster_label or cluster_in({**survey.labels, **member.given})
        ):
            await self.pods.refresh()
            member.cluster_by_pods = self.pods.cluster_of(survey.pods) or member.cluster_by_pods
        member.survey, self._surveyed[member] = survey, time.monotonic()
        self._compare()
        return None

    def _compare(self) -> None:
        """Finds the replicas, and gives a `fallback_cluster` to metrics stores that need one.

        Log and trace stores get none, as it would separate them from their services' metrics.
        """
        for member in self.members:
            alike = [each for each in self.members if each is member or _is_replica(each, member)]
            member.replicas = [each for each in alike if each is not member]
            others = [each.declared for each in self.members if each not in alike]
            has_rivals = member.declared in others or (others and not member.declared)
            member.fallback_cluster = (
                alike[0].name if has_rivals and member.source == "prometheus" else ""
            )


def _is_replica(a: Member, b: Member) -> bool:
    ours, theirs = a.survey.fingerprints, b.survey.fingerprints
    is_alike = a.declared == b.declared and 2 * len(ours & theirs) > len(ours | theirs)
    return is_alike and not a.is_apart_from(b)


def shards(members: Iterable[Member]) -> list[list[Member]]:
    """Groups the members so that no two groups hold the same data."""
    groups: list[list[Member]] = []
    for member in members:
        joined = [each for each in groups if not all(map(member.is_apart_from, each))]
        groups = [*(each for each in groups if each not in joined), [*chain(*joined), member]]
    return groups
