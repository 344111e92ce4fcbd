"""What `oncall mcp` answers: Markdown with links, and the same as structured content."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime

from mcp.types import CallToolResult, TextContent
from pydantic import BaseModel, ConfigDict

from agent.events import Commits, Findings, Prose, Suspect, Verdict
from agent.wording import sanitised
from bot.render.document import document
from bot.render.links import Links
from guards.answers.sufficiency import Confidence
from stores.types.evidence import Evidence, Status
from stores.types.telemetry import source_title


class _Content(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class EvidenceItem(_Content):
    id: str
    """Cited as [e1]. Each call counts from e1 again."""
    source: str
    query: str
    start: datetime
    end: datetime
    status: Status
    """With "failed" or "truncated", something was not read, so finding nothing proves nothing."""
    text: str


class ToolContent(_Content):
    evidence: list[EvidenceItem]
    links: dict[str, str]
    """The address of each marker, such as "[e1]", and of each trace ID that has one."""


class ListContent(ToolContent):
    text: str


class SweepContent(ToolContent):
    verdict: Verdict
    """Only "nothing_unusual" is good news. "no_data" means that the sweep could not tell."""
    confidence: Confidence | None
    suspects: list[Suspect]
    """The likeliest cause first."""
    findings: str
    commits: str | None
    """The commits of the release that is suspected, if GitHub or GitLab is set up."""


def sweep_result(
    findings: Findings, commits: Commits | None, evidence: Sequence[Evidence], links: Links
) -> CallToolResult:
    said: list[Prose] = [findings, *filter(None, [commits])]
    content = SweepContent(
        verdict=findings.verdict,
        confidence=findings.confidence,
        suspects=findings.suspects,
        findings=findings.text,
        commits=commits.text if commits else None,
        evidence=list(map(_item, evidence)),
        links={name: url for each in said for name, url in links.of(each).items()},
    )
    return _result("\n".join(document(each, links) for each in said), content)


def list_result(prose: Prose, evidence: Sequence[Evidence], links: Links) -> CallToolResult:
    items = list(map(_item, evidence))
    content = ListContent(text=prose.text, evidence=items, links=links.of(prose))
    return _result(document(prose, links), content)


def text_result(text: str) -> CallToolResult:
    return _result(_fenced(text), ListContent(text=text, evidence=[], links={}))


def tool_result(evidence: Sequence[Evidence], links: Links) -> CallToolResult:
    """Returns a tool's readings as an MCP result. It is an error only if all of them failed."""
    urls = links.of(Prose(text="", evidence={each.id: each.reading.query for each in evidence}))
    parts = []
    for each in evidence:
        title, url = source_title(each.reading.query.source), urls.get(f"[{each.id}]")
        heading = f"[{title}](<{url}>)" if url else title
        parts.append(f"{heading}: {each.reading.status}\n{_fenced(each.reading.text)}")
    content = ToolContent(evidence=list(map(_item, evidence)), links=urls)
    failed = all(each.reading.status == "failed" for each in evidence)
    return _result("\n\n".join(parts), content, failed=failed)


def error_result(text: str) -> CallToolResult:
    return CallToolResult(content=[TextContent(type="text", text=sanitised(text))], isError=True)


def _result(text: str, content: BaseModel, *, failed: bool = False) -> CallToolResult:
    return CallToolResult(
        content=[TextContent(type="text", text=text)],
        structuredContent=content.model_dump(mode="json"),
        isError=failed,
    )


def _item(evidence: Evidence) -> EvidenceItem:
    reading, window = evidence.reading, evidence.reading.query.window
    return EvidenceItem(
        id=evidence.id,
        source=reading.query.source,
        query=reading.query.text,
        start=datetime.fromtimestamp(int(window.start), UTC),
        end=datetime.fromtimestamp(int(window.end), UTC),
        status=reading.status,
        text=reading.text,
    )


def _fenced(text: str) -> str:
    """Returns a Markdown code block that nothing in `text` can end."""
    fence = max(re.findall("`{2,}", text), key=len, default="``") + "`"
    return f"{fence}\n{text}\n{fence}"
