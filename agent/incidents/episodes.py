"""Works out a thread's episodes: the periods during which a problem lasted.

An episode is measured from the symptom's metric if there is one. Otherwise its times are those that
the sweeps found.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from pydantic import BaseModel

from agent.health.bad_periods import BadPeriod, bad_periods
from agent.health.recovery import Confirm, Recovery, measure
from agent.incidents.incident import Incident
from stores.db.journal import Entry
from stores.errors import StoreError
from stores.prometheus.store import MetricStore
from stores.types.evidence import Symptom
from stores.types.telemetry import MINUTE, Entity, Window

# How far a sweep's times may be off. It uses a coarser step and longer rate windows than the
# symptom's query.
_SWEEP_SLACK = 2 * MINUTE


class Crossing(BaseModel):
    """A measured time at which a symptom turned bad, or returned to normal."""

    service: Entity
    label: str
    at: float
    bad: bool

    def entry(self) -> Entry:
        key = f"crossing:{self.service}:{self.label}:{self.at:.0f}:{self.bad}"
        return Entry(key, "crossing", data=self.model_dump(mode="json"), at=self.at)


@dataclass(frozen=True, slots=True)
class ThreadEpisode:
    onset: float
    # None unless it was seen to end.
    end: float | None
    # The first sweep that saw this episode, or else the last earlier one that saw the same symptom.
    incident: Incident
    was_swept: bool = True

    def overlaps(self, other: "ThreadEpisode | BadPeriod") -> bool:
        return self.onset < (other.end or float("inf")) and other.onset < (self.end or float("inf"))


@dataclass(frozen=True, slots=True)
class SymptomHistory:
    """The history of one symptom in a thread, or of one suspect that has no symptom."""

    # Oldest first.
    incidents: Sequence[Incident]
    crossings: Sequence[Crossing]
    # The times at which actions measured its recovery.
    ends: Sequence[float]

    @property
    def symptom(self) -> Symptom | None:
        """The symptom as first seen, so that every message quotes the same levels.

        Its `involved` entities are those of all sweeps.
        """
        first = self.incidents[0].symptom
        involved = (e for each in self.incidents if each.symptom for e in each.symptom.involved)
        return first and replace(first, involved=tuple(dict.fromkeys(involved)))

    @property
    def episodes(self) -> list[ThreadEpisode]:
        """The episodes of this symptom, oldest first."""
        measured = [self._episode(period) for period in _periods(self.crossings)]
        swept: list[ThreadEpisode] = []
        for incident in self.incidents:
            if any(_saw(incident, each) for each in measured):
                continue
            known = next((each for each in swept if _saw(incident, each)), None)
            episode = known or ThreadEpisode(incident.onset, None, incident)
            end = incident.end or min((e for e in self.ends if e > incident.seen_at), default=None)
            swept = [*(each for each in swept if each is not known), replace(episode, end=end)]
        return sorted([*measured, *swept], key=lambda episode: episode.onset)

    def bad_moment(self, now: float) -> float:
        """Returns a time at which the symptom's query window lies within the latest episode."""
        episode, lookback = self.episodes[-1], self.symptom.lookback if self.symptom else 0
        end = episode.end or now
        return min(max((episode.onset + end) / 2, episode.onset + lookback), end)

    async def measure(self, metrics: MetricStore, confirm: Confirm, now: float) -> Recovery:
        """Compares the symptom at `now` with its latest episode."""
        assert self.symptom is not None
        episodes = self.episodes
        symptom = replace(self.symptom, onset=episodes[-1].onset)
        since, before_at = episodes[0].onset - symptom.lookback, self.bad_moment(now)
        found = await measure(metrics, symptom, since=since, now=now, before_at=before_at)
        return await confirm(found, symptom, now)

    async def new_crossings(self, metrics: MetricStore, now: float) -> list[Crossing]:
        """Returns the crossings since the last stored one, or none if the store cannot be read."""
        if (symptom := self.symptom) is None:
            return []
        last = max(self.crossings, key=lambda each: each.at, default=None)
        start = last.at if last else self.incidents[0].onset - _SWEEP_SLACK
        try:
            periods = await bad_periods(metrics, symptom, Window(start, now), self.ends)
        except StoreError:
            return []
        found = [(at, bad) for p in periods for at, bad in ((p.onset, True), (p.end, False)) if at]
        if periods and periods[-1].end and not await self._is_proven(metrics, periods[-1], now):
            found.pop()
        if last and last.bad:
            del found[:1]
        return [
            Crossing(service=symptom.service, label=symptom.label, at=at, bad=bad)
            for at, bad in found
        ]

    async def _is_proven(self, metrics: MetricStore, period: BadPeriod, now: float) -> bool:
        """Whether a measurement since the period's end has proven a recovery."""
        if any(each > period.onset for each in self.ends):
            return True
        symptom, end = self.symptom, period.end or now
        assert symptom is not None
        since = end - symptom.lookback
        for moment in {now, *(min(end + n * symptom.lookback, now) for n in (1, 3))}:
            found = await measure(metrics, symptom, since=since, now=moment, before_at=since)
            if found.verdict == "recovered":
                return True
        return False

    def _episode(self, period: BadPeriod) -> ThreadEpisode:
        if first := next((each for each in self.incidents if _saw(each, period)), None):
            # Keep the onset that the findings reported, since a rate shows it late.
            is_same = 0 <= period.onset - first.onset <= _SWEEP_SLACK
            is_first = period.onset == min(each.at for each in self.crossings)
            return ThreadEpisode(
                first.onset if is_same and is_first else period.onset, period.end, first
            )
        earlier = [each for each in self.incidents if each.onset <= period.onset]
        return ThreadEpisode(
            period.onset, period.end, (earlier or self.incidents)[-1], was_swept=False
        )


def with_symptom(incident: Incident, others: Iterable[Incident]) -> Incident:
    """Returns the incident, with another sweep's symptom for the same problem if it has none.

    A sweep finds no symptom if the metrics store is too slow.
    """
    own = BadPeriod(incident.onset, incident.end or incident.seen_at)
    same = (each for each in others if each.entity == incident.entity and _saw(each, own))
    symptom = incident.symptom or next((each.symptom for each in same if each.symptom), None)
    return incident.model_copy(update={"symptom": symptom})


def histories(
    incidents: Iterable[Incident],
    crossings: Sequence[Crossing],
    ends: Sequence[tuple[Symptom, float]],
) -> list[SymptomHistory]:
    """Groups the incidents by symptom, and returns the groups with the most recently swept last."""
    grouped: dict[tuple[Entity, str], list[Incident]] = {}
    for each in incidents:
        key = (each.symptom.service, each.symptom.label) if each.symptom else (each.entity, "")
        grouped[key] = [*grouped.pop(key, []), each]
    return [
        SymptomHistory(
            own,
            [each for each in crossings if (each.service, each.label) == key],
            [end for symptom, end in ends if (symptom.service, symptom.label) == key],
        )
        for key, own in grouped.items()
    ]


def episodes_of(all_histories: Iterable[SymptomHistory]) -> list[ThreadEpisode]:
    """Returns all episodes, oldest first. Overlapping ones of the same suspect count once."""
    kept: list[ThreadEpisode] = []
    found = (episode for history in all_histories for episode in history.episodes)
    for episode in sorted(found, key=lambda each: (not each.incident.symptom, each.onset)):
        suspect = episode.incident.entity
        if not any(each.incident.entity == suspect and each.overlaps(episode) for each in kept):
            kept.append(episode)
    return sorted(kept, key=lambda episode: episode.onset)


def _periods(crossings: Iterable[Crossing]) -> Iterator[BadPeriod]:
    """Yields the bad periods.

    A repeated state is skipped, as two workers may store one crossing.
    """
    onset = None
    for crossing in sorted(crossings, key=lambda each: each.at):
        if crossing.bad:
            onset = onset or crossing.at
        elif onset:
            yield BadPeriod(onset, crossing.at)
            onset = None
    if onset:
        yield BadPeriod(onset, None)


def _saw(incident: Incident, period: ThreadEpisode | BadPeriod) -> bool:
    last = incident.end or incident.seen_at
    return period.onset <= last and incident.onset < (period.end or float("inf"))
