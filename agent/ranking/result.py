"""What the ranker answers."""

from dataclasses import dataclass
from typing import Literal

from agent.ranking.recording import Change, Fault

Verdict = Literal["suspect", "nothing_unusual"]

MetricKind = Literal["errors", "latency", "traffic", "cpu", "memory", "gauge"]
SpanKind = Literal["span_errors", "self_time", "call_gap", "missing_span"]
LogKind = Literal["new_log", "surging_log", "missing_log"]
Kind = MetricKind | SpanKind | LogKind

# A lead this large was right in nearly every labelled incident.
DECISIVE_LEAD = 2.0


@dataclass(frozen=True, slots=True)
class Signal:
    """One thing that got worse. `strength` is about ln(how many times worse than before).

    `name` is a metric, an operation or a log template. `before` and `after` are in the metric's own
    unit; seconds for `self_time` and `call_gap`; lines a minute for `new_log` and `surging_log`;
    and shares from 0 to 1 for `span_errors`, `missing_span` and `missing_log`.
    `peer` is the caller of a `call_gap`.
    """

    service: str
    kind: Kind
    name: str
    before: float
    after: float
    strength: float
    trace_id: str = ""
    peer: str = ""


@dataclass(frozen=True, slots=True)
class Suspect:
    """`signals` holds the strongest of each kind, strongest first.

    `affected` are the callers, near or far, that got slower or began to fail with it. `change` is
    its last change before the onset, if that came close enough to be the cause.
    """

    service: str
    score: float
    signals: tuple[Signal, ...] = ()
    affected: tuple[str, ...] = ()
    faults: tuple[Fault, ...] = ()
    change: Change | None = None


@dataclass(frozen=True, slots=True)
class Ranking:
    """`suspects` is empty when nothing is unusual. `end` is None while the trouble goes on."""

    suspects: tuple[Suspect, ...] = ()
    onset: float | None = None
    end: float | None = None

    @property
    def verdict(self) -> Verdict:
        return "suspect" if self.suspects else "nothing_unusual"

    @property
    def decisive(self) -> bool:
        """Whether the first suspect leads by enough to be named with confidence."""
        if len(self.suspects) < 2:
            return bool(self.suspects)
        return self.suspects[0].score >= DECISIVE_LEAD * self.suspects[1].score
