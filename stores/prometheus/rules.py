"""The rules API, which Prometheus, Mimir, Thanos, vmalert and Loki's ruler share."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Protocol

from stores.errors import BadQuery, Denied, NoSuchApi
from stores.types.telemetry import Source

_REFUSALS = (NoSuchApi, Denied, BadQuery)

# Maps each active state to whether it is pending. Grafana says "Alerting", and may add a reason in
# brackets.
_ACTIVE = {"firing": False, "alerting": False, "pending": True}


@dataclass(frozen=True, slots=True)
class RuleDefinition:
    name: str
    # In the language of `source`. Empty if the rule cannot be written as one query.
    query: str
    source: Source = "prometheus"
    # The labels that the rule adds. Their values may be templates.
    labels: Mapping[str, str] = field(default_factory=dict)
    is_recording: bool = False
    # Why `query` is empty.
    obstacle: str = ""


@dataclass(frozen=True, slots=True)
class ActiveAlert:
    """One instance of a rule whose condition holds."""

    labels: Mapping[str, str]
    is_pending: bool
    # When its condition began to hold, if the ruler says.
    since: float | None

    @property
    def name(self) -> str:
        return self.labels.get("alertname", "")


class Ruler(Protocol):
    """A server that evaluates rules. Its results are not restricted to the readable namespaces."""

    async def rules(self) -> list[RuleDefinition]: ...

    async def alerts(self) -> list[ActiveAlert]: ...


async def rules_of(ruler: Ruler) -> list[RuleDefinition]:
    """Returns a ruler's rules, or none if it lacks that API or does not permit its use.

    Many stores have no ruler, so only an outage or an answer that cannot be used is an error.
    """
    try:
        return await ruler.rules()
    except _REFUSALS:
        return []


async def alerts_of(ruler: Ruler) -> list[ActiveAlert]:
    """Returns a ruler's alerts. A refusal is an error only if the ruler has alerting rules."""
    try:
        return await ruler.alerts()
    except _REFUSALS:
        if all(rule.is_recording for rule in await rules_of(ruler)):
            return []
        raise


def parse_rules(source: Source, document: Any, cut: bool) -> list[RuleDefinition]:
    rows = [row for group in document["data"]["groups"] or () for row in group.get("rules") or ()]
    return [
        RuleDefinition(
            row["name"], row["query"], source, row.get("labels") or {}, row["type"] == "recording"
        )
        for row in (rows[:-1] if cut else rows)
    ]


def parse_alerts(document: Any, cut: bool) -> list[ActiveAlert]:
    """Refuses an answer that was cut, since the alert that matters may be in the rest."""
    if cut:
        raise ValueError("some alerts are missing")
    return [
        ActiveAlert(row["labels"], _ACTIVE[state], _time(row.get("activeAt")))
        for row in document["data"]["alerts"] or ()
        if (state := row["state"].lower().partition(" ")[0]) in _ACTIVE
    ]


def _time(text: str | None) -> float | None:
    """Parses a time to Unix seconds, or None. Year 1 means "not set"."""
    return max(datetime.fromisoformat(text).timestamp(), 0) or None if text else None
