"""Defines `Diagnosis`, the conclusions of a sweep as data. Reports only put it into words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from agent.detect.changes import ClusterChange
from agent.detect.observations import Anomaly
from agent.diagnosis.changes import BlamedChange, NotBlamedReason, RollbackTarget
from agent.diagnosis.mismatch import Mismatch
from agent.diagnosis.remedies import Remedy
from agent.diagnosis.signature import Signature
from agent.diagnosis.supporting_evidence import TraceExample
from agent.events import Verdict
from agent.health.proof import Vital
from agent.ranking.result import Cause
from agent.signals.rules.reading import AlertReading
from agent.sweep.alert_cause import ALERT_FAULT
from agent.sweep.case import Case
from agent.sweep.outcome import FoundEpisode, Outcome
from guards.answers.sufficiency import Confidence
from stores.errors import StoreError
from stores.types.evidence import Origin, Symptom
from stores.types.telemetry import Entity, Source

# The status of an incident:
# - ongoing: it continues up to now.
# - recovered: the newest samples are normal, though the ranker has not yet seen an end.
# - over: it ended, and the data shows that all is well.
# - eased: its signal has fallen, but something rules out an all-clear.
# - unknown: the data ends while it is still ongoing.
Status = Literal["ongoing", "recovered", "over", "eased", "unknown"]


@dataclass(frozen=True, slots=True)
class Attribution:
    """The likeliest cause of one episode, and how sure that is."""

    cause: Cause
    status: Status
    # When its signal fell back, if it has.
    end: float | None
    # Whether the newest samples of its signal are normal, whatever else is in doubt.
    has_fallen_back: bool
    confidence: Confidence
    # The kinds of source that show a problem in the cause itself.
    origins: tuple[Origin, ...]
    # Other suspects whose problems the cause does not explain. `close_rival` scores nearly as high.
    rivals: Sequence[Cause]
    close_rival: Cause | None
    is_surge: bool
    blamed: BlamedChange | None
    not_blamed: Sequence[tuple[ClusterChange, NotBlamedReason]]
    rollback: RollbackTarget | None
    remedy: Remedy | None
    example: TraceExample | None
    # The anomaly that most clearly shows the effect on a caller.
    caller_effect: Anomaly | None
    symptom: Symptom | None
    signature: Signature


@dataclass(frozen=True, slots=True)
class Diagnosis:
    """Everything that one sweep concludes."""

    # The subject that was asked about, and all that was read.
    outcome: Outcome
    verdict: Verdict
    # None if there is no suspect.
    attribution: Attribution | None
    # The reasons why no all-clear can be given, the most serious first.
    doubts: Sequence[Vital]
    # The entities asked about that are proven to be healthy.
    healthy: frozenset[Entity]
    # What is known of the trouble that was asked about, if the examined incident is not it.
    mismatch: Mismatch | None
    # The episodes in the searched time range, other than the one that was examined.
    other_episodes: Sequence[FoundEpisode]
    # The cause of the outcome's runner-up, if anything points to one.
    runner_up: Attribution | None
    # An incident that is ongoing now, if the question was about another time.
    live: Case | None
    # A suspect in a namespace or environment that the question excluded, with its case.
    elsewhere: tuple[Case, Cause] | None
    # The sources that failed, and descriptions of anything else that was not checked.
    failures: Mapping[Source, StoreError]
    unread: Sequence[str]

    @property
    def case(self) -> Case:
        return self.outcome.case

    @property
    def alert(self) -> AlertReading | None:
        """The evaluated alert rule that the report begins with, if any."""
        return self.outcome.alert

    def has_data_from(self, source: Source) -> bool:
        """Whether the source returned any data, which it may have done before it failed."""
        case, read = self.case, self.case.collected
        if any(measure.source == source for measure in read.measures):
            return True
        match source:
            case "prometheus":
                return bool(read.checks)
            case "loki" | "opensearch":
                lines = read.lines or read.errors or read.traced_lines or read.deploy_lines
                return bool(lines or read.fresh_logs or self.outcome.log_changes)
            case "tempo" | "jaeger":
                return bool(case.traces or self.outcome.failing)
        return source == "kubernetes" and bool(read.snapshots)

    @property
    def is_alert_alone(self) -> bool:
        """Whether the alert's rule holds and is the only evidence, with no other cause found."""
        found = self.attribution
        faults = found.cause.faults if found and not found.blamed else ()
        return any(fault.kind.startswith(ALERT_FAULT) for fault in faults)
