"""Writes the first line of the findings when there is a suspect. It may be all that is read."""

from collections.abc import Sequence

from agent.detect.log_patterns import gist
from agent.detect.observations import Fault
from agent.diagnosis.result import Attribution, Diagnosis
from agent.diagnosis.supporting_evidence import has_log_news
from agent.report import parts
from agent.report.change_facts import noun_of
from agent.report.facts import fault_state, is_from_cluster, joined, title
from agent.report.gaps import doubt_clause, unread_part
from agent.report.result import Fact
from agent.signals import standard
from agent.sweep.case import Case, notable_anomalies
from agent.sweep.symptoms import calm_logs_since
from agent.wording import clock, code, excerpt, lapse, plain, rough
from guards.answers.sufficiency import ORIGINS, single_source_note, what_is_unknown
from stores.types.evidence import Reading

_TROUBLES = {
    "errors": "Failing",
    "span_errors": "Failing",
    "failures": "Failing",
    "rejections": "Rejecting requests",
    "latency": "Slow",
    "self_time": "Slow",
    "call_gap": "Slow to reach",
    "traffic": "Busier than usual",
    "cpu": "High CPU usage",
    "memory": "High memory usage",
    "new_log": "Logging errors",
    "surging_log": "Logging errors",
}
_EFFECTS = {"errors": "fails", "span_errors": "fails", "rejections": "rejects requests"}


def headline(diagnosis: Diagnosis, found: Attribution, readings: Sequence[Reading]) -> Fact:
    """Returns the first line: the cause, when it began and the confidence.

    `readings` are those of the lines about the cause. One from each kind of source is cited.
    """
    case = diagnosis.case
    when = _when(diagnosis, found, _where(diagnosis, found)) + _effect_on_caller(case, found)
    is_one_of_two = diagnosis.outcome.runner_up and found.status != "ongoing"
    lead = f"Likeliest cause at {clock(case.trouble.start, case.scope)}"
    lead = lead if is_one_of_two else "Likeliest cause"
    if not found.origins:
        name = title(case, found.cause.entity)
        said = f"**Something is off, but nothing points to a cause.** It shows in {name} {when}."
    elif stated_fault(found):
        said = f"**{lead}: {cause_phrase(case, found)}** {when}."
    else:
        trouble = f"{_trouble(found)} {when}"
        said = f"**{lead}: {cause_phrase(case, found)}.** {trouble}."
    by_origin = {reading.origin: reading for reading in reversed(readings) if reading.faults}
    blame = Fact(
        f"{said} {_confidence_sentence(diagnosis, found)}", tuple(reversed(by_origin.values()))
    )
    return joined("", [*_recovery_sentence(diagnosis, found), blame], " ")


def cause_phrase(case: Case, found: Attribution) -> str:
    """Returns the cause in short, such as "the 14:05 rollout of payment" or "Redis is down"."""
    name = title(case, found.cause.entity)
    if found.blamed:
        change = found.blamed.change
        return f"the {clock(change.time, case.scope)} {noun_of(change)} of {name}"
    fault = stated_fault(found)
    return f"{name} {fault_state(case, fault)}" if fault else name


def stated_fault(found: Attribution) -> Fault | None:
    """Returns the fault that the first line states in full, as in "Redis is down"."""
    for fault in found.cause.faults[:1]:
        is_whole_story = fault.until is None or found.status in ("over", "eased")
        if is_whole_story and not (found.blamed or is_from_cluster(fault)):
            return fault
    return None


def _trouble(found: Attribution) -> str:
    first = found.cause
    if any(fault.until is None for fault in first.faults) or not notable_anomalies(first):
        leaking = all(is_from_cluster(f) and f.severity == "warning" for f in first.faults)
        return "Running out of memory" if leaking else "Broken"
    if found.is_surge:
        return "Traffic surge"
    anomaly = first.anomalies[0]
    if anomaly.signal == standard.OTHER_OUTCOMES:
        return "Succeeding less often"
    match anomaly.kind:
        case "gauge":
            return f"High {plain(anomaly.signal.label if anomaly.signal else anomaly.name)}"
        case "missing_span":
            return f"Skipping {code(excerpt(anomaly.name, 80))}"
        case "missing_log":
            return f"Skipping the step that logs {code(excerpt(gist(anomaly.name), 80))}"
    return _TROUBLES.get(anomaly.kind, "Behaving differently")


def _when(diagnosis: Diagnosis, found: Attribution, where: str) -> str:
    """Returns a phrase with the incident's times, then `where`, then whether it is over."""
    case = diagnosis.case
    scope, trouble = case.scope, case.trouble
    start, lasted = clock(trouble.start, scope), lapse(scope.now - trouble.start)
    # Traces are sampled at a few moments, and say nothing of the time between.
    if not (case.measures or found.cause.faults) or case.ranking.onset is None:
        start, lasted = f"{start} or earlier", f"at least {lasted}"
    end = clock(found.end or case.metrics_end or trouble.end, scope)
    match found.status:
        case "over" | "eased":
            span = f"at {end}" if end == start else f"from {start} to {end}"
            if diagnosis.doubts:
                return f"{span}{where}. I can't confirm that it is over: {_first_doubt(diagnosis)}"
            return f"{span}{where}, now over"
        case "recovered":
            return f"from {start} until about {end}{where}"
        case "unknown":
            return f"from {start} until at least {end}{where}"
    if (fault := stated_fault(found)) and fault.severity == "warning":
        return f"(first seen at {start}){where}"
    if not found.cause.faults and (calm := calm_logs_since(case)):
        return (
            f"from {start} until at least {clock(calm, scope)}{where}. "
            "The extra error lines have stopped, but too recently to call it over"
        )
    brief = stated_fault(found) or (found.blamed and found.blamed.undo)
    return f"since {start}{where}" if brief else f"since {start}, for {lasted} now{where}"


def _where(diagnosis: Diagnosis, found: Attribution) -> str:
    breakdown = diagnosis.outcome.breakdown
    place = parts.in_short(breakdown) if breakdown else ""
    is_said = (fault := stated_fault(found)) and fault.part and fault.part in place
    return f", {place}" if place and not is_said else ""


def _effect_on_caller(case: Case, found: Attribution) -> str:
    """Returns a clause on the effect on a caller, such as "; orders fails because of it", or "".

    It is given only for a cause that has a stated fault or is not a service.
    """
    first = found.cause
    if first.entity.kind == "service" and not stated_fault(found):
        return ""
    if found.caller_effect is None or found.status != "ongoing":
        return ""
    entity, kind = found.caller_effect.entity, found.caller_effect.kind
    verb = (
        "is slow" if found.caller_effect.symptom == "latency" else _EFFECTS.get(kind, "logs errors")
    )
    link = "at the same time" if entity in first.presumed else "because of it"
    return f"; {title(case, entity)} {verb} {link}"


def _confidence_sentence(diagnosis: Diagnosis, found: Attribution) -> str:
    origins = ["the cluster" if origin == "cluster" else origin for origin in found.origins]
    if found.confidence == "confirmed":
        return f"Confirmed: {', '.join(origins[:-1])} and {origins[-1]} agree."
    unknown = what_is_unknown(found.origins)
    if len(origins) == 1:
        unknown = f"{single_source_note(found.origins[0])}; {_why_no_second(diagnosis, found)}."
    elif found.close_rival and origins:
        unknown = f"The data fits {title(diagnosis.case, found.close_rival.entity)} nearly as well."
    return f"{found.confidence.title()}, not confirmed. {unknown}"


def _why_no_second(diagnosis: Diagnosis, found: Attribution) -> str:
    """Returns a clause on why no second kind of source confirms the cause."""
    others = [each for each in diagnosis.failures if ORIGINS[each] not in found.origins]
    if others:
        return f"I could not read {' or '.join(unread_part(diagnosis, each) for each in others)}"
    if "logs" not in found.origins and has_log_news(diagnosis.outcome, found.cause):
        return "the log lines below are not enough to confirm it"
    if all(ORIGINS[each] in found.origins for each in diagnosis.case.collected.sources):
        return "I have no second source to check"
    return "no second source does"


def _first_doubt(diagnosis: Diagnosis) -> str:
    return doubt_clause(diagnosis, diagnosis.doubts[0])


def _recovery_sentence(diagnosis: Diagnosis, found: Attribution) -> list[Fact]:
    """Returns the opening sentence for an incident that has recovered or been rolled back."""
    case, latest, symptom = diagnosis.case, diagnosis.outcome.latest, found.symptom
    undo = found.blamed.undo if found.blamed and case.is_present else None
    undone = f"Rolled back at {clock(undo.time, case.scope)}" if undo else ""
    cited: tuple[Reading, ...] = (undo.reading,) if undo else ()
    if not (latest and symptom):
        return [Fact(f"**{undone}.**", cited)] if undo else []
    name, span = title(case, symptom.service), lapse(symptom.lookback)
    value, usual = (rough(each, symptom.unit) for each in (latest.value, symptom.normal))
    figure = f"{plain(symptom.label)} {value} over the last {span} (usually {usual})"
    said = f"{name} at {clock(case.scope.window.end, case.scope, seconds=True)}: {figure}."
    cited += (Reading(latest.query, "observed", latest.origin, said),)
    if latest.normal_since and found.status in ("recovered", "over"):
        text = f"**{name} is back to normal:** {figure}. {undone}{'.' if undo else ''}"
        return [Fact(text.strip(), cited)]
    if undo is None:
        return []
    if latest.normal_since and diagnosis.doubts:
        state = f"but {_first_doubt(diagnosis)}"
    elif case.scope.now - undo.time < symptom.lookback:
        state = "too soon to tell whether that helped"
    else:
        state = "but not back to normal yet"
    return [Fact(f"**{undone}, {state}.** {name}: {figure}.", cited)]
