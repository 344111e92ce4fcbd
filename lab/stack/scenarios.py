"""The recordings that come with the lab, and the faults in them that the demo offers."""

from dataclasses import dataclass
from pathlib import Path

from lab.stack.layout import layout_for
from lab.stack.recording import RecordedFault, read_truth

RECORDINGS = Path(__file__).parent / "recordings"


@dataclass(frozen=True)
class PagingRule:
    """A Prometheus alerting rule that a recorded fault sets off."""

    name: str
    expression: str
    summary: str


@dataclass(frozen=True)
class RecordedScenario:
    name: str
    description: str
    recording: str
    kind: str
    # The role of a service that suffers, and is not the cause.
    alerting: str
    # Without a rule, the alert says that this service's requests are failing.
    rule: PagingRule | None = None

    @property
    def folder(self) -> Path:
        return RECORDINGS / self.recording

    @property
    def fault(self) -> RecordedFault:
        return next(fault for fault in read_truth(self.folder).faults if fault.kind == self.kind)

    @property
    def service(self) -> str:
        return layout_for(read_truth(self.folder).seed).job(self.alerting)


RECORDED_SCENARIOS = {
    scenario.name: scenario
    for scenario in (
        RecordedScenario(
            "database-lock",
            "A batch job holds a lock on a PostgreSQL table, and queries time out behind it.",
            recording="seed-1",
            kind="lock",
            alerting="gateway",
        ),
        RecordedScenario(
            "cache-full",
            "Redis has reached its memory limit, and refuses writes.",
            recording="seed-1",
            kind="cache-full",
            alerting="gateway",
        ),
        RecordedScenario(
            "full-disk",
            "The data volume is full, and uploads fail.",
            recording="seed-2",
            kind="full-disk",
            alerting="accounts",
            rule=PagingRule(
                "DiskAlmostFull",
                "node_filesystem_avail_bytes / node_filesystem_size_bytes < 0.05",
                "A filesystem has less than 5% of its space left",
            ),
        ),
    )
}
