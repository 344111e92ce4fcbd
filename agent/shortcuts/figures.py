"""Answers a question for one figure, such as "what is checkout's p99?", without the model."""

import re
from collections.abc import Sequence

from agent.incidents.incident import Incident
from agent.parsing.clauses import tidy
from agent.report.lookup import Drawn
from agent.turn.context import Turn
from agent.wording import plain

_QUESTION = re.compile(
    r"\bwhat(?:'?s| is| was) (?:the |our )?(?:current )?(?:(?P<owner>[\w./-]+?)(?:'s?)? )??"
    r"(?:current )?(?:p\d\d|\d\dth|median|(?:mean |average )?(?:latency|response time)"
    r"|(?:error|request) rate|traffic|throughput|cpu|memory)\b"
    r"(?! (?:problem|issue|spike|leak|alert|caused|from|about))"
)


async def asked_figures(incident: Incident | None, turn: Turn) -> str:
    """Measures what the question asks for. Returns "" if it asks for no figure of a service."""
    text, scope, sweeper = turn.question.text, turn.scope, turn.deps.sweeper
    if (found := _QUESTION.search(tidy(text[:300]))) is None:
        return ""
    # In "what is causing latency?", the word before the signal is no service.
    if found["owner"] and not await sweeper.named(found["owner"], scope):
        return ""
    suspect = [incident.entity] if incident and not await sweeper.unknown(text, scope) else []
    onset = incident.onset if incident else None
    return cited_figures(await sweeper.charts(text, scope, default=suspect, onset=onset), turn)


def cited_figures(drawn: Sequence[Drawn], turn: Turn) -> str:
    """Returns the charts' figures as Markdown, each with its citation."""
    return " ".join(f"{plain(each.text)} [{turn.evidence_log.cite(each)}]" for _, each in drawn)
