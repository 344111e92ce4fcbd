"""Keeps a sweep from giving an all-clear while the thread's alert rule cannot be evaluated."""

from dataclasses import replace

from agent.incidents.alerts import Alert
from agent.parsing.inquiry import Inquiry
from agent.report.result import Fact, Report
from agent.turn.context import Turn
from agent.turn.record import read_alerts
from agent.wording import code, excerpt, period


async def with_unevaluated_rule(report: Report, inquiry: Inquiry, turn: Turn) -> Report:
    """Returns the report, starting with a notice if an alert rule could not be evaluated."""
    notice = await _open_notice(turn)
    if notice is None:
        return report
    rule = code(excerpt(notice.name, 80))
    lead = f"**The rule {rule} could not be evaluated: {notice.unevaluated}.**"
    report = replace(report, doubt=f"the rule {rule} could not be evaluated")
    if report.verdict != "nothing_unusual":
        conclusion = replace(report.conclusion, text=f"{lead} {report.conclusion.text}")
        return replace(report, conclusion=conclusion)
    text = (
        f"{lead} So I can't tell whether what it watches is healthy. Check its data source and "
        f"its query. In what I could read, I found no cause in {period(report.window, turn.scope)}."
    )
    # A later question may be about something else, and then its figures are the answer.
    facts = () if inquiry == turn.inquiry else report.facts
    conclusion = Fact(text, report.conclusion.readings)
    return replace(report, verdict="no_data", conclusion=conclusion, facts=facts)


async def _open_notice(turn: Turn) -> Alert | None:
    first = turn.question.alert
    if first is None:
        return None
    alerts = await read_alerts(turn) or [first]
    return next((each for each in alerts if each.unevaluated and each.firing), None)
