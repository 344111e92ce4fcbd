"""Finds which parts of the top suspects are affected, from metrics or else from spans."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from agent.detect.parts import Subset, is_sharper
from agent.detect.span_parts import span_parts
from agent.ranking.result import DECISIVE_LEAD, Cause
from agent.signals import standard
from agent.signals.dimensions import is_pod_label
from agent.signals.signal import Signal
from agent.sweep.breakdown import Breakdown, breakdown, measure_of
from agent.sweep.case import Case, notable_anomalies
from agent.sweep.metrics import MetricReader
from stores.kubernetes import Object
from stores.types.telemetry import Entity

_MOST_PLACED = 3
_OF_SPANS = {"span_errors": standard.ERRORS, "self_time": standard.MEAN}


async def read_breakdowns(reader: MetricReader, case: Case) -> dict[Entity, Breakdown]:
    """Returns the breakdowns of the first suspect, those asked about, and its nearest rivals."""
    first, *others = case.unhealthy.values()
    own = [each for each in others if not each.inherited]
    asked = [each for each in own if each.entity in case.named]
    rivals = [each for each in own if DECISIVE_LEAD * each.score > first.score]
    causes = list(dict.fromkeys([first, *asked, *rivals]))[:_MOST_PLACED]
    found = await asyncio.gather(*(_breakdown_of(reader, case, cause) for cause in causes))
    return {cause.entity: each for cause, each in zip(causes, found, strict=True) if each}


async def _breakdown_of(reader: MetricReader, case: Case, cause: Cause) -> Breakdown | None:
    """Returns the instance, route or other part to which a suspect's own problem is confined."""
    signal = _own_signal(cause)
    measure = case.measures.get((cause.entity, signal)) if signal else None
    found = (
        await breakdown(reader, measure, case.trouble, case.ranking.earlier) if measure else None
    )
    traced = _in_spans(case, cause, signal) if signal else None
    known = found.parts if found else ()
    if traced and any(is_sharper(each, known) for each in traced.parts):
        found = traced
    workload = case.workload(cause.entity)
    snapshot = case.snapshot_of(workload)
    pods = snapshot.pods.get(workload, ()) if snapshot and workload else ()
    return found and replace(found, parts=[_by_node(part, pods) for part in found.parts])


def pods_in(part: Subset, pods: Sequence[Object]) -> list[Object]:
    """Returns the pods of a part, matched by node, pod name, IP address or host name."""
    if part.dimension == "node":
        return [pod for pod in pods if pod.spec.get("nodeName") in part.values]
    hosts = {(value.rpartition(":")[0] or value).strip("[]") for value in part.values}
    names = hosts | {host.partition(".")[0] for host in hosts}
    return [pod for pod in pods if pod.status.get("podIP") in hosts or pod.name in names]


def _by_node(part: Subset, pods: Sequence[Object]) -> Subset:
    """Replaces a set of pods with their node, if they are all of the service's pods on it.

    Metrics often have no node label, so the breakdown could not find this itself.
    """
    if part.dimension != "instance":
        return part
    nodes = {pod.spec.get("nodeName", "") for pod in pods_in(part, pods)}
    there = [pod for pod in pods if pod.spec.get("nodeName") in nodes]
    if len(nodes) == 1 and 1 < len(part.values) == len(there):
        among = len({pod.spec.get("nodeName") for pod in pods})
        return replace(part, dimension="node", values=tuple(nodes), among=among)
    return part


def _own_signal(cause: Cause) -> Signal | None:
    own = [anomaly for anomaly in notable_anomalies(cause) if not anomaly.inherited]
    signals = [*(each.signal for each in own), *(_OF_SPANS.get(each.kind) for each in own)]
    return next((each for each in signals if each in (*standard.OF_ANSWERS, standard.DOWN)), None)


def _in_spans(case: Case, cause: Cause, signal: Signal) -> Breakdown | None:
    if signal.kind not in ("errors", "latency") or not case.collected.searches:
        return None
    trouble = case.trouble
    spans = [s for trace in case.traces.values() for s in trace.spans if s.owner == cause.entity]
    before = [span for span in spans if span.start < trouble.start]
    during = [span for span in spans if trouble.start <= span.start <= trouble.end]
    parts = span_parts(before, during, measure_of(signal))
    pods = any(is_pod_label(name) for span in during for name in span.attributes)
    query = case.collected.searches[0].query
    return Breakdown(signal=signal, parts=parts, pods=pods, query=query, origin="traces")
