"""The sweep and the tools for a caller that has no thread, such as another program's agent."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from agent.events import Commits, Findings, Prose
from agent.parsing.inquiry import Inquiry
from agent.parsing.links import links_in, with_links
from agent.scope import Scope
from agent.sweeper import Sweeper
from agent.tools.calls import HistoryArguments, check_place, readings_of
from agent.tools.releases import ReleaseFinder
from agent.tools.tool import AnyTool, Arguments
from agent.turn.commits import QUICK_SECONDS
from agent.turn.evidence_log import EvidenceList
from agent.turn.findings import checked_findings
from agent.turn.overview import history
from agent.turn.pasted import holds_a_paste
from agent.wording import sanitised
from guards.answers.review import CheckContext
from stores.sources import Sources
from stores.types.evidence import Evidence

_COMMITS_LATE = "The commits of this release were not ready in time. Call `commits` for them."
_PASTE_NOT_READ = (
    "**This says nothing about the trace, query or log lines in the question:** a sweep does not "
    "read them. Look them up with another tool."
)


class ReadOnlyAgent:
    """Runs sweeps and tools for `oncall mcp`. All that it returns is redacted.

    It asks no model, proposes no action and stores nothing.
    """

    def __init__(self, sources: Sources, sweeper: Sweeper, tools: Sequence[AnyTool]) -> None:
        self.sources = sources
        self.tools = tools
        self._sweeper = sweeper

    async def sweep(self, inquiry: Inquiry) -> tuple[Findings, Commits | None, list[Evidence]]:
        """Returns the findings and commits that a turn would end with, and their evidence."""
        await check_place(inquiry.place, self.sources, self._sweeper)
        question, cited = sanitised(inquiry.question), EvidenceList()
        inquiry = with_links(replace(inquiry, question=question), links_in(question))
        report = await self._sweeper.sweep(inquiry)
        if report.is_hasty and not (again := await self._sweeper.with_more_time(inquiry)).is_hasty:
            report = again
        if report.verdict == "nothing_unusual" and holds_a_paste(question, self.sources):
            text = f"{_PASTE_NOT_READ} {report.conclusion.text}"
            conclusion = replace(report.conclusion, text=text)
            report = replace(report, verdict="no_data", conclusion=conclusion)

        async def context_for(_: str) -> CheckContext:
            return CheckContext(evidence=cited.evidence, turn="", trace_store=self.sources.traces)

        findings, commits = await checked_findings(report, cited, context_for), None
        if report.release and self.sources.code_hosts:
            finder = ReleaseFinder(self.sources, self._sweeper)
            try:
                async with asyncio.timeout(QUICK_SECONDS):
                    commits = await finder.message(report.release, inquiry.scope, cited.cite)
            except TimeoutError:
                commits = Commits(text=_COMMITS_LATE)
        return findings, commits, cited.evidence

    async def history(
        self, arguments: HistoryArguments, scope: Scope
    ) -> tuple[Prose, list[Evidence]]:
        """Returns a list of a window's episodes and changes, and the evidence that it cites."""
        overview, about = await arguments.read(self._sweeper, scope)
        cited = EvidenceList()
        text = history(overview, scope, cited, about)
        queries = {each.id: each.reading.query for each in cited.evidence}
        return Prose(text=text, evidence=queries), cited.evidence

    async def inventory(self, scope: Scope) -> str:
        """Returns the services, metrics and log labels that exist."""
        return sanitised(await self._sweeper.inventory(scope))

    async def read(self, tool: AnyTool, arguments: Arguments, scope: Scope) -> list[Evidence]:
        """Runs one read-only tool, and returns its redacted results as evidence."""
        cited = EvidenceList()
        for reading in await readings_of(tool, arguments, scope):
            cited.cite(reading)
        return cited.evidence
