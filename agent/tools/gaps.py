"""Wraps a tool so that its results name the stores that did not answer."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from agent.scope import Scope
from agent.tools.tool import AnyTool, Arguments
from stores.fanout.gaps import PartDown, with_gaps
from stores.types.evidence import Reading, Status

_PATIENCE = 8.0


def naming_gaps(tool: AnyTool) -> AnyTool:
    async def run(arguments: Arguments, scope: Scope) -> Sequence[Reading]:
        readings, gaps = await with_gaps(partial(tool.run, arguments, scope), _PATIENCE)
        if isinstance(readings, PartDown):
            raise readings
        if not (missing := {gap.title: gap.reason for gap in gaps if not gap.is_covered}):
            return readings
        names = "; ".join(f"{title} ({reason})" for title, reason in sorted(missing.items()))
        return [_incomplete(reading, f"Not read: {names}.") for reading in readings]

    return replace(tool, run=run)


def _incomplete(reading: Reading, why: str) -> Reading:
    """Marks a reading as partial. An empty one becomes failed, as the data may be in that store."""
    status: Status = "failed" if reading.status in ("empty", "failed") else "truncated"
    return replace(reading, status=status, text=f"{why}\n{reading.text}")
