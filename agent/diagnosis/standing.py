"""Decides whether an earlier incident goes on, from a sweep that reaches from its onset to now.

This serves the incidents that have no symptom to measure again, such as lost traffic or error
lines. A recovery needs the sweep to show the incident, its end, and no doubt about it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from agent.diagnosis.result import Attribution, Diagnosis
from agent.diagnosis.vitals import trouble_beside
from agent.health.proof import Vital
from agent.ranking.episodes import episodes, tail_of
from agent.sweep.case import Case
from agent.sweep.outcome import FoundEpisode
from agent.sweep.reads import Reads
from agent.sweep.symptoms import calm_logs_since, is_falling
from stores.types.telemetry import Entity, Window

# - ongoing: the newest data shows trouble in one of its entities.
# - ended: the data shows its end.
# - easing: its signal has fallen, but too recently to call it over.
# - open: the data shows neither its end nor its present state.
# - unseen: the data no longer shows it at all.
Course = Literal["ongoing", "ended", "easing", "open", "unseen"]


@dataclass(frozen=True, slots=True)
class Standing:
    """The present state of an earlier incident."""

    suspect: Entity
    course: Course
    # The incident as the sweep ranked it. None if it ranked another, or nothing.
    ranked: Attribution | None
    # The suspect's episodes since the onset, oldest first.
    episodes: Sequence[FoundEpisode]
    # The reasons against a recovery, and the trouble outside the incident.
    doubts: Sequence[Vital]
    elsewhere: Sequence[Vital]

    @property
    def verdict(self) -> Literal["recovered", "not_recovered", "unknown"]:
        if self.course == "ongoing":
            return "not_recovered"
        return "recovered" if self.course == "ended" and not self.doubts else "unknown"

    @property
    def end(self) -> float | None:
        """When the incident ended, if its recovery is proven."""
        ends = [each.episode.window.end for each in self.episodes]
        ends += [self.ranked.end] if self.ranked and self.ranked.end else []
        return min(ends) if self.verdict == "recovered" else None


def standing_of(
    diagnosis: Diagnosis, reads: Reads, entities: Sequence[Entity], onset: float
) -> Standing:
    """`entities` are the incident's first suspect, and then those that it affected."""
    case, suspect = diagnosis.case, entities[0]
    is_same = suspect in case.unhealthy and case.suspects[0] in entities
    ranked = diagnosis.attribution if is_same and _is_since(case.trouble, onset, case) else None
    own = _episodes_of(case, suspect, onset)
    course = _course(diagnosis, ranked) if ranked else _course_of_episodes(own)
    doubts, elsewhere = _doubts(diagnosis, reads, entities)
    if not ranked and case.is_ongoing and not elsewhere:
        # A ranked incident need not show in any vital.
        elsewhere = [Vital(case.suspects[0], "another incident", "abnormal")]
    bad = [each for each in doubts if each.state == "abnormal" and each.entity in entities]
    if ranked and (bad or course == "ongoing") and is_falling(case):
        # Every rate lags behind a fix, so what still looks bad decides nothing yet.
        course = "easing"
    elif bad:
        course, doubts = "ongoing", bad
    return Standing(suspect, course, ranked, own, doubts, elsewhere)


def _doubts(
    diagnosis: Diagnosis, reads: Reads, entities: Sequence[Entity]
) -> tuple[list[Vital], list[Vital]]:
    """Returns the reasons against the incident's recovery, and the trouble outside it."""
    latest = diagnosis.outcome.latest
    own, others = trouble_beside(entities, diagnosis.case, reads, latest.fallen if latest else ())
    outside = {each.entity for each in others} - {None}
    return [*own, *(each for each in diagnosis.doubts if each.entity not in outside)], others


def _is_since(trouble: Window, onset: float, case: Case) -> bool:
    """Whether it began with the onset or lasted past it, and so is not an earlier incident."""
    tail = tail_of(case.detector)
    return trouble.start >= onset - tail or trouble.end > onset + tail


def _course(diagnosis: Diagnosis, found: Attribution) -> Course:
    case, latest = diagnosis.case, diagnosis.outcome.latest
    if found.status in ("over", "eased", "recovered"):
        return "ended"
    if calm_logs_since(case) or (latest and latest.normal_since):
        return "easing"
    spikes = (each for each in case.detector.spikes if each.entity == found.cause.entity)
    goes_on = any(s.ongoing for s in spikes) or any(f.until is None for f in found.cause.faults)
    return "ongoing" if goes_on and found.status == "ongoing" else "open"


def _episodes_of(case: Case, suspect: Entity, onset: float) -> list[FoundEpisode]:
    own = (each for each in episodes(case.detector) if suspect in each.entities)
    since = (each for each in own if _is_since(each.window, onset, case))
    return [FoundEpisode(case, each.led_by([suspect])) for each in since]


def _course_of_episodes(found: Sequence[FoundEpisode]) -> Course:
    if not found:
        return "unseen"
    if any(each.episode.ongoing for each in found):
        return "open"
    case, end = found[0].case, max(each.episode.window.end for each in found)
    return "ended" if case.scope.window.end - end >= tail_of(case.detector) else "easing"
