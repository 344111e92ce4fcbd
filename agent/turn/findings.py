"""Turns a sweep's report into findings that may be shown: redacted, with checked citations."""

from collections.abc import Awaitable, Callable

from agent.events import Findings, Suspect
from agent.report.findings import describe
from agent.report.result import Report
from agent.turn.evidence_log import EvidenceList
from agent.turn.redaction import redacted_chart, redacted_entity
from agent.wording import sanitised
from guards.answers.review import CheckContext
from guards.answers.rubric import review_findings


async def checked_findings(
    report: Report,
    evidence_log: EvidenceList,
    context_for: Callable[[str], Awaitable[CheckContext]],
) -> Findings:
    """Adds the report's readings to `evidence_log`. `context_for` is given the text to check."""
    findings = describe(report, evidence_log.cite)
    text = sanitised(findings.text)
    review = await review_findings(text, await context_for(text))
    return findings.model_copy(
        update={
            "text": review.text,
            "evidence": review.evidence,
            "traces": review.traces,
            "cause": sanitised(findings.cause),
            "facts": [sanitised(fact) for fact in findings.facts],
            "suspects": [_redacted_suspect(suspect) for suspect in findings.suspects],
            "chart": redacted_chart(findings.chart),
        }
    )


def _redacted_suspect(suspect: Suspect) -> Suspect:
    name = redacted_entity(suspect.identity).name
    return suspect.model_copy(update={"service": name, "reason": sanitised(suspect.reason)})
