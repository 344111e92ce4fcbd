"""Draws the conclusions from what a sweep read."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from agent.diagnosis.changes import (
    BlamedChange,
    blamed_change,
    changes_not_blamed,
    is_surge,
    rollback_of,
)
from agent.diagnosis.mismatch import mismatch_of
from agent.diagnosis.remedies import remedy_of
from agent.diagnosis.result import Attribution, Diagnosis, Status
from agent.diagnosis.signature import signature_of
from agent.diagnosis.supporting_evidence import clearest_caller_effect, origins_of, trace_example
from agent.diagnosis.vitals import ALERT_CONDITION, doubts_about_all, is_healthy
from agent.events import Verdict
from agent.health.proof import Vital, doubts
from agent.ranking.episodes import episodes
from agent.ranking.result import DECISIVE_LEAD, RIVAL_SHARE, Cause
from agent.sweep.assembly import ranked
from agent.sweep.case import Case
from agent.sweep.discovery import Catalog
from agent.sweep.episode_lists import is_examined_in
from agent.sweep.outcome import FoundEpisode, Outcome
from agent.sweep.reads import Reads
from guards.answers.sufficiency import Confidence
from stores.types.environments import environment_of
from stores.types.evidence import Symptom
from stores.types.telemetry import Entity


def diagnose(outcome: Outcome, catalog: Catalog, reads: Reads) -> Diagnosis:
    """Returns the verdict, the likeliest cause and the gaps in coverage of one sweep."""
    case = outcome.case
    if outcome.runner_up and is_examined_in(outcome.runner_up.found, case):
        outcome = replace(outcome, runner_up=None)
    blamed = blamed_change(case) if case.suspects else None
    found = [*_of_alert(outcome), *_doubts(outcome, reads)]
    attribution = _attribute(outcome, blamed, found) if case.suspects else None
    return Diagnosis(
        outcome=outcome,
        verdict=_verdict(outcome, found),
        attribution=attribution,
        doubts=found,
        healthy=frozenset(
            each for each in case.named if is_healthy(case, reads, each) and not _of_alert(outcome)
        ),
        mismatch=mismatch_of(outcome, found) if outcome.is_mismatch else None,
        other_episodes=_other_episodes(outcome),
        runner_up=_cause_of(outcome.runner_up.case) if outcome.runner_up else None,
        live=_live(outcome.present, reads) if outcome.present else None,
        elsewhere=_elsewhere(case, catalog),
        failures=dict(reads.failures),
        unread=[*sorted(reads.left_out | reads.skips), *_unchecked(case, reads)],
    )


def _unchecked(case: Case, reads: Reads) -> Iterator[str]:
    """Yields the stores and clusters that did not answer, and what each snapshot lacks."""
    for gap in reads.gaps:
        yield f"{gap.title} ({gap.reason}{'; its replica answered' if gap.is_covered else ''})"
    several = len(snapshots := case.collected.snapshots) > 1
    for snapshot in snapshots:
        yield from (f"in {snapshot.cluster}, {x}" if several else x for x in snapshot.unchecked)


def _verdict(outcome: Outcome, found: Sequence[Vital]) -> Verdict:
    case = outcome.case
    if case.suspects:
        return "suspect"
    # Give no all-clear if the question's service, environment, time or incident was not found.
    astray = case.subject.unknown_names or case.subject.wrong_environment
    is_unanswered = astray or case.subject.unread_time or outcome.is_mismatch
    return "no_data" if found or is_unanswered else "nothing_unusual"


def _of_alert(outcome: Outcome) -> list[Vital]:
    """Returns the doubt that the alert raises, if any.

    If its rule could not be evaluated but there is a suspect, that suspect's state decides instead.
    """
    alert = outcome.alert
    if alert is None or alert.is_clear or (outcome.case.suspects and not alert.holds):
        return []
    if alert.holds:
        return [Vital(None, alert.name, "pending" if alert.is_pending else "firing")]
    return [Vital(None, ALERT_CONDITION, "unread")]


def _doubts(outcome: Outcome, reads: Reads) -> list[Vital]:
    case, latest, symptom = outcome.case, outcome.latest, outcome.symptom
    if not (latest and symptom and latest.normal_since):
        return _without_later_trouble(case, doubts_about_all(case, reads))
    first = case.ranking.suspects[0]
    lasting = [
        Vital(fault.entity, fault.kind.replace("_", " "), "abnormal")
        for fault in first.faults
        if fault.until is None
    ]
    own = doubts([*latest.vitals, *lasting], [symptom.service])
    return own + doubts_about_all(case, reads, latest.fallen)


def _without_later_trouble(case: Case, found: Sequence[Vital]) -> list[Vital]:
    """Drops the doubts that come from a later incident, when a past one was asked about."""
    if not (case.subject.episode and (end := case.ranking.end)):
        return list(found)
    later = (each for each in episodes(case.detector) if each.window.start > end)
    others = {entity for each in later for entity in each.entities} - {case.suspects[0]}
    return [vital for vital in found if vital.entity not in others]


def _attribute(
    outcome: Outcome, blamed: BlamedChange | None, found: Sequence[Vital]
) -> Attribution:
    case = outcome.case
    first, *others = case.unhealthy.values()
    example = trace_example(case, first, outcome.failing)
    origins = origins_of(outcome, example)
    unexplained = (
        each for each in others if each.entity not in first.affected and not each.inherited
    )
    rivals = [each for each in unexplained if each.score >= RIVAL_SHARE * first.score]
    close = next((each for each in rivals if DECISIVE_LEAD * each.score > first.score), None)
    status, end = _status(outcome, blamed, found)
    is_ongoing = status == "ongoing"
    remedy, rollback = remedy_of(outcome, rollback_of(case, blamed)) if is_ongoing else (None, None)
    return Attribution(
        cause=first,
        status=status,
        end=end,
        has_fallen_back=_fallen_back_at(outcome, blamed) is not None,
        confidence=_confidence(len(origins), close),
        origins=origins,
        rivals=rivals,
        close_rival=close,
        is_surge=is_surge(first),
        blamed=blamed,
        not_blamed=list(changes_not_blamed(case, blamed)),
        rollback=rollback,
        remedy=remedy,
        example=example,
        caller_effect=clearest_caller_effect(case, first),
        symptom=_placed(case, outcome.symptom),
        signature=signature_of(outcome, blamed.change if blamed else None),
    )


def _confidence(origins: int, close_rival: Cause | None) -> Confidence:
    """Returns "confirmed" if two kinds of source agree and no other suspect is close."""
    if origins > 1 and not close_rival:
        return "confirmed"
    return "likely" if origins else "possible"


def _status(
    outcome: Outcome, blamed: BlamedChange | None, found: Sequence[Vital]
) -> tuple[Status, float | None]:
    """Returns the incident's status, and the time at which its signal fell back, if it has.

    It also uses the newest samples, because the ranker needs minutes to see an end and people ask
    right after a fix.
    """
    case = outcome.case
    if case.ranking.end is not None:
        return "eased" if found else "over", case.ranking.end
    if not found and (since := _fallen_back_at(outcome, blamed)):
        return "recovered", since
    return "ongoing" if case.is_ongoing else "unknown", None


def _fallen_back_at(outcome: Outcome, blamed: BlamedChange | None) -> float | None:
    """Returns the time since which the newest samples of the cause's signal are normal, if any.

    A signal that has dipped before may only be dipping again, unless a rollback explains it.
    """
    latest = outcome.latest
    if latest and (latest.was_steady or (blamed and blamed.undo)):
        return latest.normal_since
    return None


def _cause_of(case: Case) -> Attribution | None:
    found = _attribute(Outcome(case), blamed_change(case), ()) if case.suspects else None
    return found if found and found.origins else None


def _live(present: Outcome, reads: Reads) -> Case | None:
    status, _ = _status(present, blamed_change(present.case), _doubts(present, reads))
    return present.case if status == "ongoing" else None


def _other_episodes(outcome: Outcome) -> list[FoundEpisode]:
    """Returns the episodes other than the examined one.

    They were found at a coarser step, so the examined one may appear among them in several pieces.
    """
    case, found = outcome.case, outcome.history.episodes if outcome.history else ()
    if not case.suspects:
        return list(found)

    def is_shown(each: FoundEpisode) -> bool:
        return (each.is_ongoing and outcome.present is not None) or is_examined_in(each, case)

    second = outcome.runner_up and outcome.runner_up.found
    return [each for each in found if each is not second and not is_shown(each)]


def _elsewhere(case: Case, catalog: Catalog) -> tuple[Case, Cause] | None:
    """Returns the top suspect in the namespaces or environments that the question excluded.

    It ranks the same data again without that filter, and also returns the resulting case.
    """
    if not case.view.hidden:
        return None
    everywhere = replace(case.subject, place=Entity(""), environment="", named=())
    whole = ranked(case.collected, catalog, everywhere, case.scope)
    there = (cause for entity, cause in whole.unhealthy.items() if entity in case.view.hidden)
    return next(((whole, cause) for cause in there), None)


def _placed(case: Case, symptom: Symptom | None) -> Symptom | None:
    """Sets `maybe_elsewhere` if the symptom may be in an environment other than the cluster's."""
    # An environment such as `canary` or `blue` is seldom a separate cluster.
    marked = symptom and environment_of(symptom.service.environment)
    if not (symptom and marked and case.topology.environments.is_shared(symptom.service)):
        return symptom
    workload, environments = case.workload(symptom.service), case.topology.environments
    return replace(symptom, maybe_elsewhere=not workload or environments.leaves_open(workload))
