"""Reads which alerts are firing or pending, from Prometheus's `ALERTS` series."""

from collections import Counter
from collections.abc import Iterator, Sequence

from agent.health.heartbeat import is_heartbeat
from agent.health.proof import Vital
from agent.health.severity import severity_in, severity_rank
from stores.prometheus.rules import ActiveAlert
from stores.prometheus.store import MetricStore
from stores.types.telemetry import HOUR, Entity, Query, Window

ALERTS = "ALERTS"

_MOST = 500
# So that one rule in a storm cannot crowd out the others.
_MOST_OF_A_RULE = 50
# Each series has the time at which its condition began to hold, or 0 if the ruler wrote none.
_ACTIVE = (
    f"topk({_MOST}, topk by (alertname) ({_MOST_OF_A_RULE}, "
    f"{ALERTS} * ignoring (alertstate) group_left () {ALERTS}_FOR_STATE or 0 * {ALERTS}))"
)


async def active_alerts(store: MetricStore, time: float) -> tuple[list[ActiveAlert], list[str]]:
    """Returns the alerts that are firing or pending at `time`, and what may be missing from them.

    Raises StoreError.
    """
    answer = await store.instant(_ACTIVE, time)
    alerts = [
        ActiveAlert(each.labels, each.labels.get("alertstate") == "pending", each.values[0] or None)
        for each in answer.series
    ]
    return alerts, [*_cut_off(alerts), *([] if answer.whole else ["all of the alerts"])]


def _cut_off(alerts: Sequence[ActiveAlert]) -> Iterator[str]:
    """Yields a description of each group of alerts that the query's limits may have cut off."""
    counts = Counter(alert.name for alert in alerts if reports_problem(alert))
    for name in (name for name, count in counts.items() if count >= _MOST_OF_A_RULE):
        yield f"the {name} alerts beyond the newest {_MOST_OF_A_RULE}"
    if len(alerts) >= _MOST:
        yield f"the alerts beyond the newest {_MOST}"


def reports_problem(alert: ActiveAlert, expression: str = "") -> bool:
    """Whether the alert reports a problem, unlike a heartbeat or an alert of severity `info`."""
    severity = severity_in(alert.labels)
    is_notice = severity_rank(severity) >= severity_rank("info")
    return not (is_notice or is_heartbeat(alert.name, severity, expression))


def urgency(alert: ActiveAlert) -> tuple[bool, int, float]:
    """Sorts firing alerts before pending ones, then the most severe first, then the newest."""
    return alert.is_pending, severity_rank(severity_in(alert.labels)), -(alert.since or 0)


def alert_vital(alert: ActiveAlert, entity: Entity | None, time: float) -> Vital:
    query = Query("prometheus", ALERTS, Window(time - HOUR, time))
    return Vital(entity, alert.name, "pending" if alert.is_pending else "firing", query=query)
