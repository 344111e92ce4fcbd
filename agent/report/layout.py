"""Assembles a report: the conclusion, then the evidence, then what could not be checked."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from agent.detect.period import LEAD_SECONDS
from agent.diagnosis.changes import seen_rollouts
from agent.diagnosis.release import suspect_release
from agent.diagnosis.result import Attribution, Diagnosis
from agent.events import Suspect
from agent.parsing.subject import MAX_NAMED
from agent.parsing.unknown_names import describe_unknown
from agent.ranking.result import Cause
from agent.report import change_facts, facts, no_incident, parts
from agent.report.alert import alert_facts, alert_lead, other_alerts
from agent.report.asked import asked_facts, mismatch, runner_up, unread_time, without_asked
from agent.report.blind_spots import arrivals, silences
from agent.report.charts import chart_of, rule_chart
from agent.report.environments import (
    missing_environment,
    other_environment,
    unplaced_cluster,
    unused_data,
)
from agent.report.facts import joined, title
from agent.report.gaps import unread_part
from agent.report.good_news import with_good_news
from agent.report.headline import cause_phrase, headline, stated_fault
from agent.report.history import episode_facts, looked_at, past_day, reach
from agent.report.log_facts import log_facts, pod_fact, rival_fact
from agent.report.overview import listed_changes
from agent.report.result import Fact, Report, about, with_each_query_once
from agent.report.summaries import named_summaries, summary_of
from agent.report.trace_facts import trace_fact
from agent.signals.rules.reading import AlertReading
from agent.sweep.case import Case
from agent.sweep.discovery import Catalog
from agent.wording import clock, code, excerpt, listing, plain
from guards.answers.sufficiency import ORIGINS
from stores.types.evidence import Reading
from stores.types.telemetry import Query

MAX_SUSPECTS = 5

_SHOWN = 3


def report(diagnosis: Diagnosis, catalog: Catalog) -> Report:
    """Returns the findings for a diagnosis."""
    case, found, history = diagnosis.case, diagnosis.attribution, diagnosis.outcome.history
    written = _incident(diagnosis, found, catalog) if found else _no_incident(diagnosis)
    if diagnosis.alert:
        written = _led_by_alert(diagnosis, diagnosis.alert, written)
    # An unknown name comes first only if there is no cause. With a cause it may be an ordinary
    # word, as in "orders are failing", and must not push the cause down.
    names = case.subject.unknown_names
    meant = tuple(each for each in names if not (found and each.is_loose))
    text = describe_unknown(meant, case.topology)
    unknown = Fact(text) if text else None
    goes_on = bool(found and found.status == "ongoing")
    first = [
        unread_time(case),
        None if found else _live(diagnosis),
        None if found else unknown,
        mismatch(diagnosis),
        None if goes_on else runner_up(diagnosis),
        missing_environment(case),
        written.conclusion,
    ]
    in_view = (
        a for a in case.collected.alerts if not a.about.entity or case.view.shows(a.about.entity)
    )
    notes = [
        *other_alerts(list(in_view), diagnosis.alert, case.scope.window),
        _gaps(diagnosis),
        unknown if found else None,
        Fact(plain(case.subject.guess)) if case.subject.guess else None,
        reach(history.case if history else case),
        other_environment(diagnosis),
        unused_data(case),
        unplaced_cluster(case),
    ]
    conclusion = joined("", _present(first), " ")
    urgent = _present(
        [_live(diagnosis) if found else None, runner_up(diagnosis) if goes_on else None]
    )
    lines = (*urgent, *written.facts, *_present(notes))
    whole = with_each_query_once(replace(written, conclusion=conclusion, facts=lines))
    return with_good_news(whole, diagnosis)


def _led_by_alert(diagnosis: Diagnosis, alert: AlertReading, written: Report) -> Report:
    """Puts what the alert's rule shows first, and gives an unrelated incident one line.

    That the rule was not found comes last, if the cause explains what the alert names.
    """
    scope, other = diagnosis.case.scope, diagnosis.outcome.unrelated
    lead, beside = alert_lead(alert, scope), None
    if alert.state == "not_found" and _explains_named(diagnosis):
        return replace(written, facts=(*written.facts, Fact(lead.text.removesuffix("."))))
    if other:
        [summary] = named_summaries(other[0], other[1:])
        beside = joined("Also in trouble, with no known link to this alert: ", [summary])
    # A headline that blames the alert's own object would only repeat the lead.
    rest = Fact("", written.conclusion.readings) if diagnosis.is_alert_alone else written.conclusion
    return replace(
        written,
        conclusion=joined("", [lead, rest], " " if rest.text else ""),
        facts=(*alert_facts(alert, scope), *written.facts, *_present([beside])),
        chart=(rule_chart(alert) if alert.holds or not written.chart else None) or written.chart,
    )


def _explains_named(diagnosis: Diagnosis) -> bool:
    """Returns whether an ongoing cause is, or affects, all that the question or alert names."""
    found, named = diagnosis.attribution, set(diagnosis.case.named)
    if not (found and found.status == "ongoing" and named):
        return False
    return named <= {found.cause.entity, *found.cause.affected}


def _no_incident(diagnosis: Diagnosis) -> Report:
    case, outcome = diagnosis.case, diagnosis.outcome
    lines = [
        *(no_incident.figures(diagnosis, entity) for entity in case.named),
        *(facts.headroom_fact(case, entity) for entity in case.named),
        *(facts.last_run_fact(case, entity) for entity in case.named),
        pod_fact(case, outcome.pod_error) if outcome.pod_error else None,
        None if case.sees_requests else change_facts.rollouts_fact(case),
        silences(case),
        arrivals(case),
        *(past_day(outcome.history) if outcome.history else ()),
        no_incident.standing_faults(case),
    ]
    return Report(
        diagnosis.verdict, case.scope.window, no_incident.first_line(diagnosis), _present(lines)
    )


def _incident(diagnosis: Diagnosis, found: Attribution, catalog: Catalog) -> Report:
    case = diagnosis.case
    own = _about_the_cause(diagnosis, found)
    stated = stated_fault(found)
    readings = [*(stated.readings if stated else ()), *(r for fact in own for r in fact.readings)]
    conclusion = headline(diagnosis, found, readings)
    since, until = case.trouble.start - LEAD_SECONDS, case.trouble.end + LEAD_SECONDS
    listed = listed_changes(case, diagnosis.outcome.deploys)
    changes = tuple(each for each in listed if since <= each.time <= until)
    around = [
        *about("change", change_facts.deploys_fact(case, found, changes)),
        *about("affected", _affected(case, without_asked(diagnosis, found.cause))),
        *about(
            "rivals",
            _rivals(case, found),
            rival_fact(case, found.close_rival),
            change_facts.not_blamed_fact(case, found),
        ),
        silences(case),
        arrivals(case),
        *episode_facts(diagnosis.other_episodes, "Another incident"),
        _team_notes(case, catalog),
    ]
    change = found.blamed.change if found.blamed else None
    marks = {
        "onset": case.trouble.start,
        **({change_facts.noun_of(change): change.time} if change else {}),
    }
    return Report(
        diagnosis.verdict,
        case.scope.window,
        conclusion,
        (*about("affected", *asked_facts(diagnosis, found)), *own, *_present(around)),
        cause=Fact(f"{cause_phrase(case, found)}.", conclusion.readings),
        footnote=looked_at(case),
        confidence=found.confidence,
        suspects=tuple(
            _suspect(case, each) for each in islice(case.unhealthy.values(), MAX_SUSPECTS)
        ),
        onset=case.trouble.start,
        end=found.end if found.status == "over" else None,
        symptom=found.symptom,
        rollback=found.rollback,
        remedy=found.remedy,
        chart=chart_of(case, marks),
        affected=found.cause.affected,
        change=change,
        changes=changes,
        signature=found.signature,
        workload=case.workload(found.cause.entity),
        rollouts=seen_rollouts(case, found.blamed),
        release=suspect_release(diagnosis.outcome, found),
    )


def _about_the_cause(diagnosis: Diagnosis, found: Attribution) -> tuple[Fact, ...]:
    case, cause = diagnosis.case, found.cause
    figures = facts.metric_facts(case, cause)
    faults = [each for each in cause.faults if each != stated_fault(found)]
    follows_another = not (figures or faults) and bool(asked_facts(diagnosis, found))
    logged = log_facts(diagnosis.outcome, cause, follows_another=follows_another)
    example = trace_fact(case, cause.entity, found.example, logged) if found.example else None
    return (
        *about("evidence", *facts.fault_facts(case, faults)),
        *about("figures", joined(f"{title(case, cause.entity)}: ", figures) if figures else None),
        *about("part", *parts.part_facts(case, diagnosis.outcome.breakdowns)),
        *about("evidence", parts.moved_fact(diagnosis.outcome.moved)),
        *about("evidence", facts.headroom_fact(case, cause.entity)),
        *about("evidence", facts.address_fact(case, cause.entity)),
        *about("change", change_facts.change_fact(case, found)),
        *about("change", change_facts.successor_fact(case, found)),
        *about("evidence", *logged.values(), example),
    )


def _live(diagnosis: Diagnosis) -> Fact | None:
    if (case := diagnosis.live) is None:
        return None
    [summary] = named_summaries(case, case.ranking.suspects[:1])
    text = (
        f"**Something is wrong right now:** {summary.text}, since "
        f"{clock(case.trouble.start, case.scope)}. Ask “what is wrong now?” for details"
    )
    then = "" if diagnosis.attribution else ". As for what you asked:"
    return Fact(text + then, summary.readings)


def _affected(case: Case, cause: Cause) -> Fact | None:
    worst = [each for each in case.ranking.suspects if each.entity in cause.affected][: _SHOWN - 1]
    phrases = named_summaries(case, worst)
    described = {each.entity for each in worst}
    names = [title(case, entity) for entity in cause.affected if entity not in described]
    if len(names) > _SHOWN:
        names[_SHOWN - 1 :] = [f"{len(names) - _SHOWN + 1} more"]
    phrases += map(Fact, names)
    if len(phrases) > 1:
        phrases[-2:] = [joined("", phrases[-2:], " and ")]
    return joined("Also affected: ", phrases) if phrases else None


def _rivals(case: Case, found: Attribution) -> Fact | None:
    phrases = named_summaries(case, found.rivals[: _SHOWN - 1])
    lead = "Nearly as likely: " if found.close_rival else "Less likely: "
    return joined(lead, phrases) if phrases else None


def _team_notes(case: Case, catalog: Catalog) -> Fact | None:
    entry = catalog.entry(case.suspects[0], case.topology)
    notes = [
        f"{label}: {code(value)}"
        for label, value in (("Owner", entry.owner), ("Dashboard", entry.dashboard))
        if value
    ]
    return Fact(". ".join(notes)) if notes else None


def _gaps(diagnosis: Diagnosis) -> Fact | None:
    case, phrases, unread = diagnosis.case, [], list(diagnosis.unread)
    for source, error in diagnosis.failures.items():
        query = Query(source, "", case.scope.window)
        reading = Reading(query, "failed", ORIGINS[source], str(error))
        why = plain(excerpt(error.reason, 120))
        phrases.append(Fact(f"{unread_part(diagnosis, source)} ({why})", (reading,)))
    if names := [case.topology.title(each) for each in case.subject.unread_names]:
        unread.append(f"{listing(names, _SHOWN)} in detail (the limit is {MAX_NAMED} names)")
    if case.suspects and case.metrics_end:
        end = clock(case.metrics_end, case.scope)
        unread.insert(0, f"anything after {end}, where the metrics end")
    if len(unread) > _SHOWN + 1:
        unread[_SHOWN:] = [f"{len(unread) - _SHOWN} more things"]
    phrases += [Fact(plain(text)) for text in unread]
    return joined("Could not check: ", phrases, "; ") if phrases else None


def _suspect(case: Case, cause: Cause) -> Suspect:
    entity = cause.entity
    return Suspect(
        service=entity.name,
        namespace=entity.namespace,
        cluster=entity.cluster,
        environment=entity.environment,
        kind=entity.kind,
        score=round(cause.score, 2),
        reason=summary_of(case, cause).text,
    )


def _present(lines: Sequence[Fact | None]) -> tuple[Fact, ...]:
    return tuple(line for line in lines if line)
