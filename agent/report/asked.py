"""Writes the lines that relate the findings to the services and time in the question."""

from collections.abc import Sequence
from dataclasses import replace

from agent.diagnosis.result import Attribution, Diagnosis
from agent.ranking.result import Cause
from agent.report.facts import joined, metric_facts, title
from agent.report.gaps import doubt_clause
from agent.report.headline import cause_phrase
from agent.report.history import episode_fact
from agent.report.no_incident import figures
from agent.report.result import Fact
from agent.report.summaries import summary_of
from agent.sweep.case import Case
from agent.sweep.outcome import FoundEpisode
from agent.wording import clock, code, excerpt, period
from stores.types.telemetry import Entity

_MOST_FIGURES = 2
_OFF_TIME = "**The incident that fits best is not at the time that you gave.**"


def unread_time(case: Case) -> Fact | None:
    """Returns a line saying that the question's time was not understood, if so."""
    if not (typed := case.subject.unread_time):
        return None
    return Fact(
        f"**I cannot read {code(excerpt(typed, 40))} as a past time.** Write one like "
        "`Dec 30 14:05` or `2 hours ago`. What follows is not about that time."
    )


def mismatch(diagnosis: Diagnosis) -> Fact | None:
    """Returns a line saying that the examined incident is not the one asked about, if so."""
    case, found = diagnosis.case, diagnosis.mismatch
    if found is None:
        return Fact(_OFF_TIME) if diagnosis.outcome.is_off_time else None
    if found.episodes:
        return _incident_asked_about(diagnosis, found.episodes)
    names = " or ".join(title(case, each) for each in case.subject.noticed)
    when = period(found.window, case.scope)
    what = f"incident {f'in {names}' if names else 'like that'} in {when}"
    then = " I did find a different problem." if diagnosis.attribution else ""
    if found.doubts:
        why = doubt_clause(diagnosis, found.doubts[0])
        return Fact(f"**I cannot rule out an {what}:** {why}.{then}")
    return Fact(f"**I found no {what}.**{then}")


def _incident_asked_about(diagnosis: Diagnosis, episodes: Sequence[FoundEpisode]) -> Fact:
    """Returns a line about the largest of the episodes that the question may mean."""
    case, largest = diagnosis.case, episodes[0]
    entity, shown = largest.episode.lead.entity, episode_fact(largest)
    state = "is in trouble" if largest.is_ongoing else "was in trouble"
    if entity in diagnosis.healthy and case.is_present and not largest.is_ongoing:
        state = f"is as usual now, but {state}"
    more = f" That is the largest of {len(episodes)} such incidents." if episodes[1:] else ""
    then = " The rest is about a different problem." if diagnosis.attribution else ""
    return Fact(f"**{title(case, entity)} {state}** {shown.text}.{more}{then}", shown.readings)


def runner_up(diagnosis: Diagnosis) -> Fact | None:
    """Returns a line about a second incident that matches the question about as well.

    Each cause stands beside its own time, so that neither is taken for the other's.
    """
    other, found = diagnosis.outcome.runner_up, diagnosis.attribution
    if other is None or found is None:
        return None
    shown, case = episode_fact(other.found), diagnosis.case
    its_cause = _cause(other.case, diagnosis.runner_up)
    if found.status == "ongoing":
        return Fact(f"You may mean an earlier incident ({its_cause}), {shown.text}", shown.readings)
    began = other.case.trouble.start if other.case.suspects else other.found.episode.window.start
    ours, theirs = (clock(time, case.scope) for time in (case.trouble.start, began))
    both = sorted([(case.trouble.start, ours, _cause(case, found)), (began, theirs, its_cause)])
    listed = " and ".join(f"one at {time} ({cause})" for _, time, cause in both)
    text = (
        f"**Two incidents fit: {listed}.** For the details of the one at {theirs}, ask about that "
        f"time. The rest is about the one at {ours}."
    )
    return Fact(text, shown.readings)


def _cause(case: Case, found: Attribution | None) -> str:
    if found is None or not found.origins:
        return "cause unknown"
    return f"likeliest cause: {cause_phrase(case, found)}"


def asked_facts(diagnosis: Diagnosis, found: Attribution) -> list[Fact]:
    """Returns a line on the state of each service that was asked about, other than the cause.

    Under an alert, affected services are left out, since the opening sentences cover them.
    """
    case = diagnosis.case
    others = [each for each in case.named if each != found.cause.entity]
    if _is_alerted(diagnosis):
        calm = (figures(diagnosis, each) for each in others if each not in case.unhealthy)
        return [fact for fact in calm if fact]
    return [_answer(diagnosis, found, each) for each in others]


def without_asked(diagnosis: Diagnosis, cause: Cause) -> Cause:
    """Returns the cause without the affected callers that already have a line of their own."""
    answered = (
        () if _is_alerted(diagnosis) else diagnosis.case.unhealthy.keys() & diagnosis.case.named
    )
    return replace(cause, affected=tuple(each for each in cause.affected if each not in answered))


def _is_alerted(diagnosis: Diagnosis) -> bool:
    return bool(diagnosis.case.subject.alert or diagnosis.alert)


def _answer(diagnosis: Diagnosis, found: Attribution, entity: Entity) -> Fact:
    case = diagnosis.case
    name, verb = title(case, entity), "is" if found.status == "ongoing" else "was"
    if own := case.unhealthy.get(entity):
        state = "affected" if entity in found.cause.affected else "in trouble too"
        shown = [] if own.faults else metric_facts(case, own)[:_MOST_FIGURES]
        return joined(f"{name} {verb} {state}: ", shown or [summary_of(case, own)])
    unproven = Fact(f"{name} is not a suspect, but I cannot confirm that it is healthy")
    return figures(diagnosis, entity) or unproven
