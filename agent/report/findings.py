"""Renders a `Report` as the message that is posted."""

from collections.abc import Callable

from agent.events import Findings
from agent.report.result import Fact, Report
from stores.types.evidence import Reading


def describe(sweep: Report, cite: Callable[[Reading], str]) -> Findings:
    """Returns the report as Markdown with citations. `cite` gives a reading's id, such as "e3"."""

    def cited(fact: Fact) -> str:
        return " ".join([fact.text, *(f"[{cite(reading)}]" for reading in fact.readings)])

    conclusion, *facts = map(cited, (sweep.conclusion, *sweep.facts))
    lines = [conclusion, "", *(f"- {fact}" for fact in facts)]
    if sweep.footnote:
        lines += ["", f"_{sweep.footnote}_"]
    return Findings(
        text="\n".join(lines).strip(),
        verdict=sweep.verdict,
        confidence=sweep.confidence,
        suspects=list(sweep.suspects),
        cause=cited(sweep.cause) if sweep.cause else "",
        facts=facts,
        chart=sweep.chart,
        is_hasty=sweep.is_hasty,
    )
