"""Saves a recording as a folder of files. docs/recordings.md describes the format."""

import json
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, fields
from pathlib import Path

import numpy as np

from agent.detect.recording import Column, Recording, Telemetry
from agent.detect.span_tree import service_of
from agent.recordings.reader import BASELINE, RECENT, SPAN_COLUMNS
from agent.recordings.tables import write_table
from agent.signals.signal import Signal
from agent.topology.graph import Edge
from stores.types.telemetry import Entity

# What the files call each entity.
Keys = Mapping[Entity, str]

_FAULT_COLUMNS = ("service", "kind", "detail", "since", "until", "severity", "part")


def save(recording: Recording, folder: Path) -> None:
    """Writes every file, even an empty one, so that nothing of an older recording is left."""
    folder.mkdir(parents=True, exist_ok=True)
    keys = _keys(recording)
    windows = {BASELINE: recording.baseline, RECENT: recording.telemetry}
    columns = list(dict.fromkeys(column for part in windows.values() for column in part.metrics))
    tables: dict[str, tuple[Sequence[str], Sequence[Sequence[object]]]] = {
        "metrics.csv.gz": (
            ["time", *(f"{keys[entity]}|{signal.name}" for entity, signal in columns), "window"],
            _metric_rows(windows, columns),
        ),
        "signals.csv": (
            [field.name for field in fields(Signal)],
            [astuple(signal) for signal in dict.fromkeys(signal for _, signal in columns)],
        ),
        "entities.csv": (
            ["service", "name", "kind"],
            [(key, each.name, each.kind) for each, key in keys.items() if each.kind != "service"],
        ),
        "spans.csv.gz": ([*SPAN_COLUMNS, "status", "window"], list(_span_rows(windows, keys))),
        "logs.csv.gz": (
            ["time", "service", "message", "trace_id", "span_id", "window"],
            [
                (log.time, keys[log.entity], log.message, log.trace_id, log.span_id, window)
                for window, part in windows.items()
                for log in part.logs
            ],
        ),
        "edges.csv": (Edge._fields, [(keys[a], keys[b]) for a, b in recording.edges]),
        "faults.csv": (
            _FAULT_COLUMNS,
            [
                (keys[f.entity], f.kind, f.detail, f.since, f.until, f.severity, f.part)
                for f in recording.faults
                if not f.background
            ],
        ),
        "changes.csv": (
            ["service", "time", "kind", "detail"],
            [(keys[c.entity], c.time, c.kind, c.detail) for c in recording.changes],
        ),
    }
    (folder / "incident.json").write_text(_incident(recording, keys), encoding="utf-8")
    for name, (header, rows) in tables.items():
        write_table(folder / name, header, rows)


def _keys(recording: Recording) -> Keys:
    """Gives each entity its own name, with its place and kind added where names are shared."""
    entities = sorted(set(_entities(recording)))
    uses = Counter(entity.name for entity in entities)

    def key(entity: Entity) -> str:
        extra = (*entity.place, "" if entity.kind == "service" else entity.kind)
        name = (
            ".".join(filter(None, (entity.name, *extra))) if uses[entity.name] > 1 else entity.name
        )
        return name.replace("|", "_")

    return {entity: key(entity) for entity in entities}


def _entities(recording: Recording) -> Iterator[Entity]:
    for part in (recording.baseline, recording.telemetry):
        yield from (column.entity for column in part.metrics)
        yield from (service_of(span) for trace in part.traces for span in trace.spans)
        yield from (log.entity for log in part.logs)
    yield from (end for edge in recording.edges for end in edge)
    yield from (fault.entity for fault in recording.faults)
    yield from (change.entity for change in recording.changes)
    yield from filter(None, [recording.alert.entity])


def _incident(recording: Recording, keys: Keys) -> str:
    incident: dict[str, object] = {}
    if recording.started_at is not None:
        incident["started_at"] = recording.started_at
    entity, symptom = recording.alert.entity, recording.alert.symptom
    if entity or symptom:
        incident["alert"] = {"service": keys[entity] if entity else "", "symptom": symptom}
    return json.dumps(incident) + "\n"


def _metric_rows(windows: Mapping[str, Telemetry], columns: Sequence[Column]) -> list[list[object]]:
    rows = []
    for window, part in windows.items():
        absent = np.full(len(part.times), np.nan)
        table = np.column_stack([part.times, *(part.metrics.get(c, absent) for c in columns)])
        rows += [[*("" if math.isnan(v) else v for v in row), window] for row in table.tolist()]
    return rows


def _span_rows(windows: Mapping[str, Telemetry], keys: Keys) -> Iterator[Sequence[object]]:
    for window, part in windows.items():
        for trace in part.traces:
            for span in trace.spans:
                ids = trace.trace_id, span.span_id, span.parent_id
                outcome = round(span.duration * 1e6), "error" if span.failed else ""
                yield span.start, keys[service_of(span)], *ids, span.operation, *outcome, window
