"""Alerts as they are stored in a thread. Their text is already redacted."""

from typing import Literal

from pydantic import BaseModel

from agent.health.heartbeat import is_heartbeat
from agent.health.severity import severity_rank
from agent.parsing.inquiry import Inquiry
from agent.scope import Scope

AlertState = Literal["firing", "flapping", "resolved"]


class Alert(BaseModel):
    """One alert, as it stood when it was sent."""

    fingerprint: str = ""
    name: str
    started_at: float
    ended_at: float | None = None
    summary: str = ""
    labels: dict[str, str] = {}
    expression: str = ""
    # The name of the page that its `runbook_url` leads to.
    runbook: str = ""
    runbook_anchor: str = ""
    severity: str = ""
    # Plain text: the object that it is about, and that object's pod, instance or node.
    about: str = ""
    part: str = ""
    # Why its sender could not evaluate the rule, as a clause. Empty if the sender could.
    unevaluated: str = ""

    @property
    def firing(self) -> bool:
        return self.ended_at is None

    @property
    def rank(self) -> int:
        return severity_rank(self.severity)

    @property
    def is_heartbeat(self) -> bool:
        return is_heartbeat(self.name, self.severity, self.expression)

    def inquiry(self, question: str, scope: Scope) -> Inquiry:
        return Inquiry(
            question, scope, self.labels, self.expression, self.started_at, alert=self.name
        )

    @property
    def text(self) -> str:
        """The alert as plain lines, for the model to read and the sweep to find names in."""
        labels = (f"{name}={value}" for name, value in self.labels.items() if name != "alertname")
        name = "" if self.name in self.summary else self.name
        notice = self.unevaluated and f"The rule could not be evaluated: {self.unevaluated}."
        lines = name, notice, self.summary, " ".join(labels), self.expression
        return "\n".join(filter(None, lines))


class GroupedAlert(BaseModel):
    alert: Alert
    seen_at: float
    changed_at: float
    # How often it has recently fired again after resolving.
    returns: int = 0
    told: AlertState | None = None


class AlertGroup(BaseModel):
    # By group, and then by fingerprint.
    groups: dict[str, dict[str, GroupedAlert]] = {}

    @property
    def members(self) -> list[GroupedAlert]:
        return [member for group in self.groups.values() for member in group.values()]
