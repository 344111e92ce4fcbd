"""Writes the lines about a suspect's faults and metrics, and has helpers for all lines.

Every figure in a line must also be in one of its readings, so that a citation of it can be checked.
"""

from collections.abc import Sequence

import numpy as np

from agent.detect.bursts import is_quiet
from agent.detect.cluster import FaultKind, job_state, wrong_addresses
from agent.detect.observations import Anomaly, Fault
from agent.diagnosis.supporting_evidence import shown_series
from agent.ranking.result import Cause
from agent.report.result import Fact
from agent.signals import standard
from agent.signals.components.tense import past_tense
from agent.signals.measurement import Measurement
from agent.sweep.case import Case
from agent.sweep.memory_limits import memory_warning
from agent.wording import clock, excerpt, plain, quantity, rough
from stores.kubernetes.commands import in_context
from stores.types.evidence import Reading, Trouble
from stores.types.telemetry import Entity, Query

_FAULTS_SHOWN = 2
_FALLEN = 0.8


def title(case: Case, entity: Entity) -> str:
    """Returns the entity's display name, escaped for Markdown."""
    return plain(excerpt(case.topology.title(entity), 120))


def joined(lead: str, facts: Sequence[Fact], between: str = ", ") -> Fact:
    """Joins facts into one that begins with `lead` and has all their readings."""
    readings = dict.fromkeys(reading for fact in facts for reading in fact.readings)
    return Fact(f"{lead}{between.join(fact.text for fact in facts)}", tuple(readings))


def first(facts: Sequence[Fact], most: int) -> list[Fact]:
    """Returns the first `most` facts, followed by "and N more" if there are others."""
    rest = [Fact(f"and {len(facts) - most:,} more")] if len(facts) > most else []
    return [*facts[:most], *rest]


def metric_facts(case: Case, cause: Cause) -> list[Fact]:
    """Returns phrases such as "error rate 0.2% → 38%", strongest first."""
    return [_metric_fact(case, *each) for each in shown_series(case, cause)]


def course(measure: Measurement, case: Case) -> str:
    """Returns text such as "peak 40% at 14:07, last 2% at 14:20"."""
    unit, times = measure.signal.unit, case.collected.grid.times
    last = np.flatnonzero(np.isfinite(measure.values))[-1]
    peak, end = (
        f"{quantity(measure.values[at], unit)} at {clock(times[at], case.scope)}"
        for at in (np.nanargmax(measure.values), last)
    )
    return f"peak {peak}, last {end}"


def is_from_cluster(fault: Fault) -> bool:
    """Whether Kubernetes reported the fault.

    Its `detail` is then a whole sentence. Any other fault's is a phrase that follows the entity's
    title.
    """
    return isinstance(fault.kind, FaultKind)


def fault_phrase(case: Case, fault: Fault) -> str:
    """Returns words that follow the entity's title: "is down on db-2", "was down until 14:05"."""
    return fault_state(case, fault) + until(case, fault)


def fault_state(case: Case, fault: Fault) -> str:
    """Returns a fault's description with its instance, in the past tense if it has ended."""
    lasts = fault.until is None and case.is_present
    detail = fault.detail if lasts else past_tense(fault.detail)
    return plain(f"{detail} on {fault.part}" if fault.part else detail)


def until(case: Case, fault: Fault) -> str:
    """Returns " until 14:05" for a fault that has ended, and "" for an ongoing one."""
    return f" until {clock(fault.until, case.scope)}" if fault.until else ""


def fault_facts(case: Case, faults: Sequence[Fault]) -> list[Fact]:
    return first([_fault_fact(case, fault) for fault in faults], _FAULTS_SHOWN)


def address_fact(case: Case, entity: Entity) -> Fact | None:
    """Returns a line about addresses in a suspect's environment variables that match no Service."""
    snapshot = case.snapshot_of(workload := case.workload(entity))
    wrong = wrong_addresses(snapshot, workload, case.scope) if snapshot and workload else []
    phrases = [Fact(plain(reading.text), (reading,)) for reading in wrong]
    return joined("In its environment: ", first(phrases, _FAULTS_SHOWN), "; ") if phrases else None


def last_run_fact(case: Case, entity: Entity) -> Fact | None:
    """Returns a line on the state of a job's newest run.

    Success there is not an all-clear, since a later run may be overdue.
    """
    snapshot = case.snapshot_of(workload := case.workload(entity))
    jobs = snapshot.jobs.get(workload, ()) if snapshot and workload else ()
    if not (snapshot and jobs):
        return None
    job = max(jobs, key=lambda each: each.created)
    said = (
        f"Job {job.name}, created at {clock(job.created, case.scope)}: {job_state(job, case.scope)}"
    )
    command = in_context(f"kubectl get job {job.name} -n {job.namespace}", snapshot.context)
    query = Query("kubernetes", command, case.scope.window)
    return Fact(f"Last run: {plain(said)}", (Reading(query, "observed", "cluster", said),))


def headroom_fact(case: Case, entity: Entity) -> Fact | None:
    """Returns a line on how close the entity's memory is to its limit, if it is close."""
    warning = memory_warning(case, entity)
    return Fact(warning.detail, warning.readings) if warning else None


def _fault_fact(case: Case, fault: Fault) -> Fact:
    if is_from_cluster(fault):
        detail = plain(fault.detail.removesuffix("."))
        return Fact(f"Cluster{until(case, fault)}: {detail}", fault.readings)
    return Fact(f"{title(case, fault.entity)} {fault_phrase(case, fault)}", fault.readings)


def _metric_fact(case: Case, anomaly: Anomaly, measure: Measurement) -> Fact:
    label, unit = measure.signal.label, measure.signal.unit
    before, after = rough(anomaly.before, unit), rough(anomaly.after, unit)
    after += _in_requests(case, anomaly.entity, measure)
    said = (
        f"{case.topology.title(anomaly.entity)} {label}: {before} before "
        f"{clock(case.trouble.start, case.scope)}, {after} after; {course(measure, case)}."
    )
    shown = () if anomaly.inherited else (Trouble(anomaly.entity, case.trouble),)
    reading = measure.reading(case.scope.window, said, shown)
    return Fact(f"{plain(label)} {before} → {after}", (reading,))


def _in_requests(case: Case, entity: Entity, share: Measurement) -> str:
    """Returns a note that puts an error or 4xx rate in context, or "".

    For a quiet service it gives the request counts. For a busy one it gives the fall in successes.
    """
    traffic = case.measures.get((entity, standard.REQUESTS))
    if not traffic or share.signal not in standard.SHARES or share.source_key != traffic.source_key:
        return ""
    grid, trouble = case.collected.grid, case.trouble
    rates, times = np.nan_to_num(traffic.values), grid.times
    during = (times >= trouble.start) & (times <= trouble.end)
    if is_quiet(traffic):
        counts = rates[during] * grid.step
        some = float(np.nan_to_num(share.values[during]) @ counts)
        return f" (about {some:,.0f} of {counts.sum():,.0f} requests)" if some >= 1 else ""
    # A rate takes a while to show the whole of a change.
    before, settled = times < trouble.start, during & (times >= trouble.start + traffic.rate)
    before &= np.isfinite(traffic.values)
    if share.signal.kind != "rejections" or not (before.any() and settled.any()):
        return ""
    shares = (case.measures.get((entity, signal)) for signal in standard.SHARES)
    good = rates * np.fmax(1 - np.nansum([each.values for each in shares if each], axis=0), 0)
    was, now = float(np.median(good[before])), float(np.median(good[settled]))
    fall = f" (successes {rough(was, 'per_second')} → {rough(now, 'per_second')})"
    return fall if now < _FALLEN * was else ""
