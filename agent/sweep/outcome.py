"""Defines `Outcome`: everything that one sweep read, ready to be diagnosed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from agent.ranking.episodes import Episode
from agent.ranking.result import Cause
from agent.signals.rules.reading import AlertReading
from agent.sweep.breakdown import Breakdown
from agent.sweep.case import Case
from agent.sweep.logs import LogChanges
from agent.sweep.moved_series import MovedSeries
from agent.sweep.pod_logs import LastLines, PodError
from agent.sweep.symptoms import Latest
from agent.sweep.versions import VersionChange
from stores.types.evidence import Symptom
from stores.types.telemetry import Entity, LogLine, Trace


@dataclass(frozen=True, slots=True, eq=False)
class FoundEpisode:
    """An episode, with the case in which it was found."""

    case: Case
    episode: Episode
    # Words from its routes, error lines and deploys, each with its weight for matching a question.
    keywords: tuple[tuple[str, float], ...] = ()

    @property
    def is_ongoing(self) -> bool:
        return self.episode.ongoing and self.case.is_present and self.case.metrics_end is None


@dataclass(frozen=True, slots=True)
class History:
    """The episodes in a long window, oldest first. `case` covers that window at a coarse step."""

    case: Case
    episodes: Sequence[FoundEpisode]


@dataclass(frozen=True, slots=True)
class Deploys:
    """The deploys that metrics and logs show, which the cluster may not know of."""

    versions: Sequence[VersionChange] = ()
    lines: Sequence[LogLine] = ()


@dataclass(frozen=True, slots=True)
class RunnerUp:
    """Another episode that fits the question about as well as the one reported, and its ranking."""

    found: FoundEpisode
    case: Case


@dataclass(frozen=True, slots=True)
class Outcome:
    """The examined case, with the further evidence that was read about its first suspect."""

    case: Case
    history: History | None = None
    runner_up: RunnerUp | None = None
    # Whether there was an incident in the time asked about, but not of the kind asked about.
    is_mismatch: bool = False
    # Whether the incident was clearly before or after the moment that was named.
    is_off_time: bool = False
    deploys: Deploys = Deploys()
    # The first suspect's log changes, failed traces, pod logs and other changed series.
    log_changes: LogChanges | None = None
    failing: Sequence[Trace] = ()
    pod_error: PodError | None = None
    last_lines: LastLines | None = None
    moved: Sequence[MovedSeries] = ()
    # For the first suspect, and for a few others that have a problem of their own.
    breakdowns: Mapping[Entity, Breakdown] = field(default_factory=dict)
    symptom: Symptom | None = None
    latest: Latest | None = None
    # The rule of the alert that was asked about, or of a firing alert if nothing else was found.
    alert: AlertReading | None = None
    # An ongoing suspect that is unrelated to that alert, with its case.
    unrelated: tuple[Case, Cause] | None = None
    # The last hour, if `case` is about another time and something seems wrong now.
    present: "Outcome | None" = None

    @property
    def breakdown(self) -> Breakdown | None:
        """The first suspect's breakdown."""
        return self.breakdowns.get(self.case.suspects[0]) if self.case.suspects else None
