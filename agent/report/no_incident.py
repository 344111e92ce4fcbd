"""Writes the findings when there is no suspect: an all-clear, or why none can be given."""

from collections.abc import Iterator, Sequence

import numpy as np

from agent.detect.bursts import is_quiet
from agent.detect.cluster import FaultKind
from agent.diagnosis.result import Diagnosis
from agent.diagnosis.vitals import METRICS, REQUEST_METRICS
from agent.health.proof import Vital
from agent.parsing.subject import MAX_WINDOW
from agent.report.facts import course, fault_phrase, first, is_from_cluster, joined, title
from agent.report.gaps import doubt_clause
from agent.report.result import Fact
from agent.signals import standard
from agent.signals.measurement import Measurement
from agent.sweep.case import Case
from agent.sweep.traces import ARRIVAL_SECONDS
from agent.wording import clock, counted, listing, period, plain, rough
from stores.types.evidence import Origin, Reading
from stores.types.telemetry import Entity, Query, Window

_NO_SOURCES = (
    "I have nothing to read. Set `GRAFANA_URL` and `GRAFANA_TOKEN`, or any of `PROMETHEUS_URL`, "
    "`LOKI_URL`, `OPENSEARCH_URL`, `TEMPO_URL`, `JAEGER_URL` and `KUBECONFIG`"
)
_SHOWN = 3
_VITALS = (
    standard.ERRORS,
    standard.LATENCY,
    standard.MEAN,
    standard.REQUESTS,
    standard.CPU,
    standard.MEMORY,
)


def first_line(diagnosis: Diagnosis) -> Fact:
    """Returns "Nothing unusual" with what was checked, or why that cannot be said."""
    case, checked = diagnosis.case, list(_checked(diagnosis.case))
    if len(checked) > 1:
        checked[-2:] = [joined("", checked[-2:], " and ")]
    when = period(_seen(case), case.scope)
    if diagnosis.verdict == "nothing_unusual":
        return joined(f"**Nothing unusual in {when}.** Checked ", checked)
    if diagnosis.outcome.is_mismatch and not diagnosis.doubts:
        return joined("Checked ", checked)
    if not diagnosis.doubts:
        return joined(f"I found no cause in the data that I have for {when}. Checked ", checked)
    lead = _bad_node(case) or _doubt(diagnosis, when, bool(checked))
    rest = joined(f"I found no cause in {when}. Checked ", checked)
    return joined("", [lead, rest] if checked else [lead], " ")


def figures(diagnosis: Diagnosis, entity: Entity) -> Fact | None:
    """Returns a line with the current figures of an entity that was asked about."""
    case, phrases = diagnosis.case, []
    measures = (case.measures.get((entity, signal)) for signal in _VITALS)
    for measure in [each for each in measures if each and case.is_fresh(each)][:_SHOWN]:
        label, unit = measure.signal.label, measure.signal.unit
        lately, usual = _levels(case, entity, measure)
        value = rough(lately, unit)
        said = (
            f"{case.topology.title(entity)} {label}: {value} recently, usually "
            f"{rough(usual, unit)}; {course(measure, case)}."
        )
        phrases.append(Fact(f"{label} {value}", (measure.reading(case.scope.window, said),)))
    if not phrases and entity in case.checked and entity in diagnosis.healthy:
        return _checks(case, [entity], f"{title(case, entity)} passes its checks")
    state = f"{_is(case)} as usual" if entity in diagnosis.healthy else "recently"
    return joined(f"{title(case, entity)} {state}: ", phrases) if phrases else None


def _levels(case: Case, entity: Entity, measure: Measurement) -> tuple[float, float]:
    """Returns a signal's recent level and its usual one.

    For a quiet service both are the mean of the whole window, since its recent samples are too
    noisy.
    """
    traffic = case.measures.get((entity, standard.REQUESTS))
    if traffic and is_quiet(traffic) and measure.signal in (standard.REQUESTS, *standard.SHARES):
        known = np.isfinite(measure.values * traffic.values)
        if traffic.values[known].any():
            weights = None if measure is traffic else traffic.values[known]
            mean = float(np.average(measure.values[known], weights=weights))
            return mean, mean
    return float(np.nanmedian(measure.values[case.collected.grid.recent])), measure.typical


def standing_faults(case: Case) -> Fact | None:
    """Returns a line that lists the ongoing faults which are too old or minor to be suspects."""
    old = (
        f
        for f in reversed(case.faults)
        if f.background and f.severity != "pressure" and not f.until
    )
    faults = {fault.entity: fault for fault in old}
    phrases = [
        Fact(
            f"{title(case, entity)} ({fault.kind.replace('_', ' ')})"
            if is_from_cluster(fault)
            else f"{title(case, entity)} {fault_phrase(case, fault)}",
            fault.readings,
        )
        for entity, fault in reversed(faults.items())
    ]
    is_old = all((fault.since or 0) < case.scope.window.start for fault in faults.values())
    lead = "Already broken before this period: " if is_old else "Broken, but not blamed: "
    return joined(lead, first(phrases, _SHOWN)) if phrases else None


def _bad_node(case: Case) -> Fact | None:
    """Returns the opening for a node under pressure that has not affected a service yet."""
    fresh = [f for f in case.faults if f.kind == FaultKind.BAD_NODE and not f.background]
    if not (fresh and case.is_present):
        return None
    since = clock(fresh[0].since or case.scope.window.start, case.scope)
    others = f", and so are {len(fresh) - 1} more" if fresh[1:] else ""
    text = f"**A node is in trouble since {since}{others}.** {plain(fresh[0].detail)}"
    return Fact(text, fresh[0].readings)


def _doubt(diagnosis: Diagnosis, when: str, has_data: bool) -> Fact:
    case, doubt = diagnosis.case, diagnosis.doubts[0]
    alike = [each.entity for each in diagnosis.doubts if each.entity and each.state == doubt.state]
    names = listing([title(case, entity) for entity in dict.fromkeys(alike)], _SHOWN)
    phrase = doubt_clause(diagnosis, doubt)
    match doubt.state:
        case "firing" | "abnormal" | "pending":
            return _cited(f"**I can't say that it is healthy: {phrase}.**", doubt)
        case "silent":
            return Fact(f"**No requests are reaching {names}, and I can't tell why.**")
        case "new":
            return Fact(f"**I have no earlier data on {names}, so I can't tell what is normal.**")
        case "unseen" if names:
            return Fact(
                f"**I cannot see errors for {names}, so I can't tell if requests are failing.**"
            )
        case "unseen" if has_data:
            lead = (
                "**I cannot see errors or latency, so I can't tell whether requests are failing.**"
            )
            return Fact(f"{lead} No source gives me the outcome of requests.")
    why = _why_unread(case, doubt, when, has_data) or phrase[0].upper() + phrase[1:]
    return Fact(f"**I can't tell whether anything {_is(case)} wrong.** {why}.")


def _why_unread(case: Case, doubt: Vital, when: str, has_data: bool) -> str:
    """Explains a doubt about a whole source. Returns "" for any other."""
    end = clock(doubt.last_seen, case.scope) if doubt.last_seen else ""
    if doubt.state == "unseen" and (logs := case.collected.counted_logs):
        return f"I looked at {when}, but log lines end at {clock(logs.window.end, case.scope)}"
    if doubt.state == "unseen":
        return f"There is no data for {when}" if case.collected.sources else _NO_SOURCES
    if doubt.entity or doubt.label not in (METRICS, REQUEST_METRICS):
        return ""
    if doubt.state == "unread":
        return f"{'Some metrics' if case.measures and has_data else 'Metrics'} could not be read"
    if doubt.label == REQUEST_METRICS:
        return f"Request metrics end at {end}"
    if end:
        return f"I looked at {when}, but metrics end at {end}"
    return f"Prometheus has no metrics of services for {when}"


def _cited(text: str, vital: Vital) -> Fact:
    return Fact(text, (Reading(vital.query, "observed", "metrics", text),) if vital.query else ())


def _checks(case: Case, entities: Sequence[Entity], text: str) -> Fact:
    series = next(s for s in case.collected.checks if case.view.entity(s.entity) in entities)
    query = Query("prometheus", series.query, case.scope.window)
    names = listing([case.topology.title(entity) for entity in entities], _SHOWN)
    return Fact(text, (Reading(query, "observed", "metrics", f"Checked {names}."),))


def _checked(case: Case) -> Iterator[Fact]:
    collected, window = case.collected, case.scope.window

    def fact(text: str, query: Query, origin: Origin) -> Fact:
        said = f"Found no cause in {text}, {period(window, case.scope)}."
        return Fact(text, (Reading(query, "observed", origin, said),))

    fresh = {
        k: m for k, m in case.measures.items() if m.source == "prometheus" and case.is_fresh(m)
    }
    if fresh:
        shown = min(fresh.values(), key=lambda measure: measure.signal != standard.MEAN)
        services = counted(len({service for service, _ in fresh}), "service")
        query = Query("prometheus", shown.signal_query.fleet(shown.rate), window)
        yield fact(f"the metrics of {services}", query, shown.signal_query.origin)
    if components := sorted(
        case.checked, key=lambda each: (each not in case.topology.services, each)
    ):
        names = listing([title(case, each) for each in components], _SHOWN)
        several = f"{counted(len(components), 'component')} ({names})"
        yield _checks(case, components, several if components[1:] else names)
    if collected.fresh_logs:
        yield fact("error logs", collected.fresh_logs, "logs")
    lately = window.end - ARRIVAL_SECONDS
    last = [f for f in collected.searches if f.traces and f.query.window.end >= lately]
    if last and case.traces:
        reached = {span.service for trace in case.traces.values() for span in trace.spans}
        sample = f"{counted(len(case.traces), 'trace')} through {counted(len(reached), 'service')}"
        yield fact(sample, last[0].query, "traces")
    read = sum(sum(map(each.has_all_pods, each.services)) for each in collected.snapshots)
    if read and case.is_present:
        workloads = counted(read, "workload")
        query = Query("kubernetes", "kubectl get pods --all-namespaces", window)
        yield fact(f"the pods of {workloads}", query, "cluster")


def _seen(case: Case) -> Window:
    """Returns the part of the time asked about that was read and had data."""
    asked = case.subject.asked or case.scope.window
    start = max(asked.start, case.data_start or 0, asked.end - MAX_WINDOW)
    return Window(min(start, asked.end), asked.end)


def _is(case: Case) -> str:
    return "is" if case.is_present else "was"
