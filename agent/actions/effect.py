"""Measures the thread's symptom after an action, to tell whether the action helped."""

from dataclasses import dataclass, replace

from agent.actions.credit import credit, was_in_time
from agent.actions.proposal import Proposal, Status
from agent.health.bad_periods import BadPeriod, bad_periods
from agent.health.recovery import Recovery, measure
from stores.errors import StoreError
from stores.prometheus.store import MetricStore
from stores.types.telemetry import MINUTE, Window

# Seconds, beyond its query's window, that a symptom may stay bad before the thread is told. Old
# pods take a moment to drain, and a rollout takes longer.
_PATIENCE = {Status.MEASURING: 15, Status.APPLIED: MINUTE}
# How far before an action to look for the problem's start, and for other actions during it.
_LOOKED_BACK = 15 * MINUTE


@dataclass(frozen=True, slots=True)
class Ending:
    status: Status
    # Markdown.
    detail: str
    # The other fields of the proposal that change with it.
    changes: dict[str, object]


async def ending(
    proposal: Proposal, thread: list[Proposal], result: Recovery, metrics: MetricStore, now: float
) -> Ending:
    """Returns the proposal's final status and text for this measurement. Raises `StoreError`."""
    changes: dict[str, object] = {"measured": result.query}
    if result.verdict != "recovered":
        return Ending(Status(result.verdict), result.text, changes)
    if (trouble := await _trouble_as_written(proposal, thread, metrics, now)) is None:
        if result.unchanged:
            return Ending(Status.DONE, result.unchanged, changes | {"already_clear": True})
        why = "The trouble may have ended before this was applied."
        return Ending(Status.UNKNOWN, f"{result.text} {why}", changes)
    found = credit(proposal, thread, trouble)
    changes |= {"cleared_at": trouble.end, "announces_recovery": found.announces}
    changes["has_other_trouble"] = result.has_other_trouble
    figures = result.text if found.announces else ""
    return Ending(found.status, f"{figures} {found.remark}".strip(), changes)


async def bad_news(
    proposal: Proposal, thread: list[Proposal], metrics: MetricStore, now: float
) -> Recovery | None:
    """Returns a measurement if the symptom has returned, or has not cleared in time."""
    symptom, approved = proposal.symptom, proposal.claimed_at or now
    assert symptom is not None
    try:
        periods = await _periods_around(proposal, thread, metrics, now)
    except StoreError:
        # If the store stays down, the final outcome reports it.
        return None
    if not periods or periods[-1].end:
        return None
    is_back = periods[-1].onset > approved
    waited = now - (proposal.rolled_out_at or proposal.written_at or now)
    if not is_back and waited < symptom.lookback + _PATIENCE[proposal.status]:
        return None
    since = now - symptom.lookback
    result = await measure(metrics, symptom, since=since, now=now, before_at=approved)
    lead = "and the trouble is back" if is_back else "but not recovered so far"
    text = f"**Applied, {lead}.** {result.text}"
    return replace(result, text=text) if result.verdict == "not_recovered" else None


async def _trouble_as_written(
    proposal: Proposal, thread: list[Proposal], metrics: MetricStore, now: float
) -> BadPeriod | None:
    """Returns the bad period during which the proposal was written, or None if there was none."""
    assert proposal.symptom is not None
    for period in await _periods_around(proposal, thread, metrics, now):
        if was_in_time(proposal, period, proposal.symptom):
            return replace(period, end=period.end or now)
    return None


async def _periods_around(
    proposal: Proposal, thread: list[Proposal], metrics: MetricStore, now: float
) -> list[BadPeriod]:
    assert proposal.symptom is not None
    window = Window((proposal.written_at or now) - _LOOKED_BACK, now)
    ends = [each.cleared_at for each in thread if each.cleared_at]
    return await bad_periods(metrics, proposal.symptom, window, ends)
