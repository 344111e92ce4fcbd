"""Records in a report what may be called healthy, so that the model's answers can be checked."""

from dataclasses import replace

from agent.diagnosis.result import Diagnosis
from agent.report.facts import title
from agent.report.gaps import doubt_clause
from agent.report.result import Report


def with_good_news(report: Report, diagnosis: Diagnosis) -> Report:
    """Returns the report with `doubt` and `is_named_well` set."""
    doubt = _doubt(diagnosis)
    named = set(diagnosis.case.named)
    is_well = not doubt or named <= diagnosis.healthy or _has_recovered(diagnosis)
    return replace(report, doubt=doubt, is_named_well=bool(named) and is_well)


def _has_recovered(diagnosis: Diagnosis) -> bool:
    """Whether the cause's signal is normal again, and all doubts left are about other entities."""
    found = diagnosis.attribution
    if not (found and found.has_fallen_back):
        return False
    concerned = {None, found.cause.entity, *diagnosis.case.named}
    return concerned.isdisjoint(each.entity for each in diagnosis.doubts)


def _doubt(diagnosis: Diagnosis) -> str:
    found = diagnosis.attribution
    is_over = found.status in ("recovered", "over") if found else diagnosis.verdict != "no_data"
    if found and not is_over and found.status != "eased":
        own = [each for each in diagnosis.doubts if each.entity == found.cause.entity]
        name = title(diagnosis.case, found.cause.entity)
        return (
            doubt_clause(diagnosis, own[0])
            if own
            else f"the trouble in {name} is not known to be over"
        )
    if diagnosis.doubts:
        return doubt_clause(diagnosis, diagnosis.doubts[0])
    if live := diagnosis.live:
        return f"the trouble in {title(live, live.suspects[0])} is not known to be over"
    return "" if is_over else "what was asked about could not be found"
