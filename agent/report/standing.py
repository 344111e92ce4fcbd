"""Writes the evidence for whether an earlier incident goes on."""

from dataclasses import dataclass, replace

from agent.diagnosis.result import Attribution, Diagnosis
from agent.diagnosis.standing import Standing
from agent.health.proof import Vital
from agent.health.recovery import Recovery
from agent.report.facts import joined, title
from agent.report.gaps import doubt_clause
from agent.report.headline import stated_fault
from agent.report.history import episode_fact
from agent.report.no_incident import figures
from agent.report.result import Fact
from agent.report.summaries import summary_of
from agent.wording import clock, period
from guards.answers.sufficiency import ORIGINS
from stores.types.evidence import Reading

_REMARKS = {
    "easing": "It has improved, but too recently to call it over.",
    "open": "I have not seen it end, and the newest data does not show whether it goes on.",
}


@dataclass(frozen=True, slots=True)
class Recheck:
    """A new look at an earlier incident."""

    recovery: Recovery
    # The evidence for the recovery's text.
    readings: tuple[Reading, ...]
    # When the incident ended, if it has recovered.
    end: float | None


def recheck_of(diagnosis: Diagnosis, standing: Standing) -> Recheck:
    """Puts the standing into words, without an opening yes or no."""
    course, sentences = standing.course, [_incident(diagnosis, standing)]
    if course in _REMARKS:
        sentences.append(Fact(_REMARKS[course]))
    is_calm = course in ("ended", "unseen") and not standing.doubts
    if is_calm and (now := figures(diagnosis, standing.suspect)):
        sentences.append(replace(now, text=f"{now.text}."))
    if standing.doubts and not _is_shown_ongoing(standing):
        lead = "But" if course in ("ended", "ongoing") else "Also,"
        sentences.append(_doubt(diagnosis, lead, standing.doubts[0]))
    sentences += (_doubt(diagnosis, "Elsewhere,", each) for each in standing.elsewhere[:1])
    said = joined("", sentences, " ")
    recovery = Recovery(standing.verdict, said.text, has_other_trouble=bool(standing.elsewhere))
    return Recheck(recovery, said.readings, standing.end)


def _is_shown_ongoing(standing: Standing) -> bool:
    """Whether the sentence about the incident already says what is wrong now."""
    if standing.course != "ongoing":
        return False
    if standing.ranked:
        return standing.ranked.status == "ongoing"
    return any(each.is_ongoing for each in standing.episodes[-1:])


def _incident(diagnosis: Diagnosis, standing: Standing) -> Fact:
    case = diagnosis.case
    if standing.ranked:
        return _ranked(diagnosis, standing.ranked)
    if standing.episodes:
        first, *later = map(episode_fact, standing.episodes)
        again = [replace(each, text=f"Again {each.text}.") for each in later[-1:]]
        first = replace(first, text=f"{first.text[0].upper()}{first.text[1:]}.")
        return joined("", [first, *again], " ")
    name, when = title(case, standing.suspect), period(case.scope.window, case.scope)
    return Fact(f"What I could read of {when} does not show the trouble in {name}, or its end.")


def _ranked(diagnosis: Diagnosis, found: Attribution) -> Fact:
    case, shown = diagnosis.case, summary_of(diagnosis.case, found.cause)
    name, when = title(case, found.cause.entity), clock(case.trouble.start, case.scope)
    if found.end and not any(fault.until for fault in found.cause.faults[:1]):
        when += f" to about {clock(found.end, case.scope)}"
    between = " " if stated_fault(found) else ": "
    return replace(shown, text=f"From {when}, {name}{between}{shown.text}.")


def _doubt(diagnosis: Diagnosis, lead: str, doubt: Vital) -> Fact:
    text = f"{lead} {doubt_clause(diagnosis, doubt)}."
    if doubt.query is None:
        return Fact(text)
    return Fact(text, (Reading(doubt.query, "observed", ORIGINS[doubt.query.source], text),))
