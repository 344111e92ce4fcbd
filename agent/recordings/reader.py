"""Loads a recording from a folder of files. docs/recordings.md describes the format."""

import json
import math
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, get_args

import numpy as np

from agent.detect.observations import Change, Fault, SymptomKind
from agent.detect.recording import Column, Hint, Log, Recording, Telemetry
from agent.recordings.metric_names import signals_of
from agent.recordings.tables import (
    BadRecording,
    Parsed,
    Row,
    find_table,
    moment,
    number,
    read_table,
    read_text,
)
from agent.signals.measurement import Floats
from agent.signals.signal import Severity, Signal, SignalKind
from agent.topology.graph import Edge
from stores.types.evidence import Unit
from stores.types.telemetry import Entity, EntityKind, Span, Trace

BASELINE = "baseline"
RECENT = "recent"
SPAN_COLUMNS = ("time", "service", "trace_id", "span_id", "parent_id", "operation", "duration_us")

_SYMPTOMS: dict[str, SymptomKind] = {
    "latency": "latency",
    "errors": "errors",
    "availability": "errors",
}
# The format's name for the system-wide totals that users experience.
_ENTRY = Entity("_entry")
# Columns with this prefix are skipped, since nothing says which services run on that machine.
_MACHINE = "node/"

_Choice = TypeVar("_Choice", bound=str)
_MetricRow = tuple[float, dict[str, float]]


class _Entities(dict[str, Entity]):
    """What each name in the files stands for. One that entities.csv does not list is a service."""

    def __missing__(self, key: str) -> Entity:
        """Returns the entity whose name differs only in case or Unicode form, or a new one."""
        same = (entity for name, entity in self.items() if _folded(name) == _folded(key))
        return self.setdefault(key, next(same, Entity(key)))


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def load(folder: Path) -> Recording:
    """Loads the recording in `folder`. Raises BadRecording if it is missing or malformed."""
    if not folder.is_dir():
        raise BadRecording(f"{folder} is not a folder. Give the one that holds incident.json.")
    if not (folder / "incident.json").is_file() or not find_table(folder, "metrics"):
        raise BadRecording(f"{folder} is no recording: it needs incident.json and metrics.csv.gz.")
    named = _Entities(_read(folder, "entities", ["service", "name", "kind"], _entity))
    signals = {s.name: s for s in _read(folder, "signals", ["name", "kind", "unit"], _signal)}
    samples = _by_window(folder, "metrics", ["time"], _sample)
    # The columns come first, because their spelling of a service's name wins.
    columns = dict(_columns([*samples[RECENT], *samples[BASELINE]], named, signals))
    started_at, alert = _read_incident(folder / "incident.json", named)
    spans = _by_window(folder, "spans", SPAN_COLUMNS, partial(_span, named))
    logs = _by_window(folder, "logs", ["time", "service", "message"], partial(_log, named))
    recent, baseline = (
        _telemetry(samples[window], columns, spans[window], logs[window])
        for window in (RECENT, BASELINE)
    )
    faults = _read(folder, "faults", ["service", "kind"], partial(_fault, named))
    return Recording(
        telemetry=recent,
        baseline=baseline,
        edges=_read(folder, "edges", Edge._fields, partial(_edge, named)),
        faults=[fault for fault in faults if not fault.entity.name.startswith(_MACHINE)],
        changes=_read(folder, "changes", ["service", "time", "kind"], partial(_change, named)),
        started_at=started_at,
        alert=alert,
        totals=frozenset({_ENTRY}.intersection(named.values())),
    )


def _read_incident(path: Path, named: _Entities) -> tuple[float | None, Hint]:
    try:
        incident = _object(json.loads(read_text(path)), "the file")
        alert = _object(incident.get("alert") or {}, "alert")
        start, service = incident.get("started_at"), str(alert.get("service") or "").strip()
        return None if start is None else moment(str(start).strip()), Hint(
            named[service] if service else None,
            _SYMPTOMS.get(str(alert.get("symptom")).strip().lower()),
        )
    except ValueError as error:
        raise BadRecording(f"{path}: {error}.") from error


def _object(value: object, name: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"{name} must be a JSON object")
    return value


def _read(
    folder: Path, name: str, required: Sequence[str], parse: Callable[[Row], Parsed]
) -> list[Parsed]:
    path = find_table(folder, name)
    return read_table(path, required, parse) if path else []


def _by_window(
    folder: Path, name: str, required: Sequence[str], parse: Callable[[Row], Parsed]
) -> dict[str, list[Parsed]]:
    """Reads a table, and splits its rows into baseline and recent by the `window` column.

    All other marks, such as `pre` and `fault`, count as recent, or they would reveal the onset to
    the ranker.
    """
    windows: dict[str, list[Parsed]] = {BASELINE: [], RECENT: []}
    for mark, parsed in _read(folder, name, required, lambda r: (r.pop("window", ""), parse(r))):
        windows[BASELINE if mark.lower() == BASELINE else RECENT].append(parsed)
    return windows


def _sample(row: Row) -> _MetricRow:
    time = moment(row.pop("time"))
    if odd := next((name for name in row if "|" not in name), None):
        raise ValueError(f"the column {odd[:40]!r} is not named like service|metric")
    return time, {name: number(cell) for name, cell in row.items() if cell}


def _choice(row: Row, column: str, choices: Sequence[_Choice]) -> _Choice:
    """Returns the cell's value among `choices`, or the first of them if the cell is empty."""
    cell = row.get(column, "").lower() or choices[0]
    for choice in choices:
        if choice == cell:
            return choice
    raise ValueError(f"{column} must be one of {', '.join(choices)}")


def _entity(row: Row) -> tuple[str, Entity]:
    return row["service"], Entity(row["name"], kind=_choice(row, "kind", get_args(EntityKind)))


def _signal(row: Row) -> Signal:
    floor, limit = (number(row[name]) if row.get(name) else None for name in ("floor", "limit"))
    return Signal(
        row["name"],
        _choice(row, "kind", get_args(SignalKind)),
        row.get("label") or row["name"],
        _choice(row, "unit", get_args(Unit)),
        "low" if _choice(row, "bad", ("high", "low")) == "low" else "high",
        floor,
        limit,
        _choice(row, "counts_lines", ("false", "true")) == "true",
    )


def _span(named: _Entities, row: Row) -> tuple[str, Span]:
    microseconds = number(row["duration_us"])
    if not 0 <= microseconds < math.inf:
        raise ValueError(f"{row['duration_us'][:40]!r} is not a duration in microseconds")
    return row["trace_id"], Span(
        span_id=row["span_id"],
        parent_id=row["parent_id"],
        service=row["service"],
        operation=row["operation"],
        start=moment(row["time"]),
        duration=microseconds / 1e6,
        failed=row.get("status", "").lower() == "error",
        owner=named[row["service"]],
    )


def _log(named: _Entities, row: Row) -> Log:
    ids = row.get("trace_id", ""), row.get("span_id", "")
    return Log(moment(row["time"]), named[row["service"]], row["message"], *ids)


def _edge(named: _Entities, row: Row) -> Edge:
    return Edge(named[row["caller"]], named[row["callee"]])


def _fault(named: _Entities, row: Row) -> Fault:
    since, until = (moment(row[name]) if row.get(name) else None for name in ("since", "until"))
    fault = Fault(named[row["service"]], row["kind"], row.get("detail", ""), since, until)
    severity = _choice(row, "severity", get_args(Severity))
    return replace(fault, severity=severity, part=row.get("part", ""))


def _change(named: _Entities, row: Row) -> Change:
    return Change(named[row["service"]], moment(row["time"]), row["kind"], row.get("detail", ""))


def _columns(
    samples: Sequence[_MetricRow], named: _Entities, declared: Mapping[str, Signal]
) -> Iterator[tuple[str, Column]]:
    """Yields each `service|metric` heading with its column, typed by signals.csv or by its name."""
    by_metric = defaultdict(list)
    for heading in sorted({heading for _, values in samples for heading in values}):
        service, _, metric = map(str.strip, heading.partition("|"))
        if not service.startswith(_MACHINE):
            by_metric[metric].append((heading, named.setdefault(service, Entity(service))))
    for metric, owners in by_metric.items():
        if metric in declared:
            signals = [declared[metric]] * len(owners)
        else:
            rows = [values for _, values in samples]
            signals = signals_of(metric, [_series(rows, heading) for heading, _ in owners])
        for (heading, entity), signal in zip(owners, signals, strict=False):
            yield heading, Column(entity, signal)


def _series(rows: Sequence[Mapping[str, float]], heading: str) -> Floats:
    return np.array([row.get(heading, math.nan) for row in rows])


def _telemetry(
    samples: Sequence[_MetricRow],
    columns: Mapping[str, Column],
    spans: Sequence[tuple[str, Span]],
    logs: Sequence[Log],
) -> Telemetry:
    by_time: dict[float, dict[str, float]] = defaultdict(dict)
    for time, values in samples:
        by_time[time].update(values)
    times = sorted(by_time)
    rows = [by_time[time] for time in times]
    present = {heading for row in rows for heading in row}
    metrics = {columns[name]: _series(rows, name) for name in columns if name in present}
    traces = defaultdict(list)
    for trace_id, span in spans:
        traces[trace_id].append(span)
    whole = [Trace(trace_id, tuple(members)) for trace_id, members in traces.items()]
    return Telemetry(np.array(times, dtype=float), metrics, whole, logs)
