"""Analyses a recording once, so that the ranker can examine several periods of it cheaply."""

import math
from dataclasses import dataclass, field

from agent.detect.levels import RATE_SECONDS, Levels, levels_of
from agent.detect.logs import log_anomalies
from agent.detect.observations import Anomaly, Fault
from agent.detect.period import Period
from agent.detect.recording import Recording
from agent.detect.series import metric_anomalies
from agent.detect.span_samples import compare
from agent.detect.spans import Traced, read_traces
from agent.detect.spikes import INCIDENT_WEIGHT, Spike, find_spikes
from stores.types.telemetry import DAY


@dataclass(frozen=True, slots=True)
class Detector:
    """A recording with its spikes, faults and span samples. Build one with `Detector.of`."""

    recording: Recording
    table: Levels
    # Sorted by weight, highest first.
    spikes: list[Spike]
    # Long-standing faults are left out.
    faults: list[Fault]
    traced: Traced
    # The times of the traces and log lines, ascending.
    sample_times: list[float]
    # Anomalies by period, because a recording is ranked with and without the asker's hint.
    _in_metrics: dict[Period, list[Anomaly]] = field(default_factory=dict)
    _sampled: dict[Period, list[Anomaly]] = field(default_factory=dict)

    @classmethod
    def of(cls, recording: Recording) -> "Detector":
        table, recent = levels_of(recording), recording.telemetry
        times = [trace.spans[0].start for trace in recent.traces if trace.spans]
        times = sorted([*times, *(log.time for log in recent.logs)])
        oldest = max([*table.times[-1:], *times[-1:]], default=-math.inf) - DAY
        faults = [
            fault
            for fault in recording.faults
            if not fault.background and (fault.since is None or fault.since >= oldest)
        ]
        return cls(recording, table, find_spikes(table), faults, read_traces(recording), times)

    @property
    def lasting_faults(self) -> list[Fault]:
        """The faults that are still ongoing, except those of severity `pressure`."""
        return [f for f in self.faults if f.until is None and f.severity != "pressure"]

    @property
    def has_fine_step(self) -> bool:
        """Whether samples are at most a minute apart, so that incidents can be told apart."""
        return self.table.step <= RATE_SECONDS

    def spikes_in(self, period: Period) -> list[Spike]:
        """Returns the spikes that overlap the period, except those of an earlier episode."""
        return [
            spike
            for spike in self.spikes
            if spike.end >= period.start
            and spike.start <= period.end
            and spike.window not in period.earlier
        ]

    def anomalies(self, period: Period) -> list[Anomaly]:
        """Returns the period's anomalies in metrics, traces and logs."""
        if period not in self._in_metrics:
            self._in_metrics[period] = self._metric_anomalies(period)
        return self._in_metrics[period] + self.sampled_anomalies(period)

    def _metric_anomalies(self, period: Period) -> list[Anomaly]:
        starts = {
            s.column: s.end + 1
            for s in self.spikes
            if s.window in period.earlier and s.end >= period.start
        }
        if self.has_fine_step and period.end == math.inf:
            # Judge a series that turned bad late from its own onset, or its normal samples would
            # hide it.
            starts |= {
                s.column: s.start for s in self.spikes if s.ongoing and s.weight >= INCIDENT_WEIGHT
            }
        routine = {spike.column for spike in self.spikes_in(period) if spike.repeats > 1}
        return metric_anomalies(self.table, period, routine, starts)

    def sampled_anomalies(self, period: Period) -> list[Anomaly]:
        """Returns the period's anomalies in traces and logs."""
        if period not in self._sampled:
            traced = compare(self.traced.samples, period)
            self._sampled[period] = traced + log_anomalies(self.recording, period)
        return self._sampled[period]
