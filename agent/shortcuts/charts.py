"""Charts on request: "graph checkout's p99"."""

import re

from agent.events import Answer, Chart
from agent.scope import Scope
from agent.shortcuts.shortcut import Shortcut, say
from agent.state import State, drafted
from agent.tools.metrics import chart_metrics
from agent.turn import Kit, Turn
from agent.wording import excerpt, plain
from stores.errors import StoreError
from stores.evidence import Reading
from stores.promql import parse_promql

_REQUEST = re.compile(
    r"(?is)\W*(?:(?:can|could) you\s+)?(?:please\s+)?(?:show me an? )?(?:graph|plot|chart|draw)\s+"
    # "graph shows a spike" and "chart looks odd" are remarks.
    r"(?!(?:shows?|looks?|says?|is|was|seems?)\b)(?:of\s+)?(.+)"
)


def asks_for_chart(text: str) -> re.Match[str] | None:
    return _REQUEST.fullmatch(text)


async def _chart(_: State, turn: Turn) -> State:
    turn.progress("Drawing")
    try:
        drawn = await _draw(turn.question.text, turn.kit, turn.scope)
    except StoreError as error:
        return say(f"I could not draw that. {plain(excerpt(str(error), 400))}")
    if drawn is None:
        return say(
            "I cannot tell what to draw. Name a service and one of errors, latency, p99, traffic, "
            "CPU, memory or restarts, as in `graph checkout's p99 since 14:00`, or paste PromQL."
        )
    chart, reading = drawn
    lines = [plain(excerpt(line, 600)) for line in reading.text.splitlines()[:4]]
    lines[0] += f" [{turn.notebook.cite(reading)}]"
    return drafted(Answer(text="\n".join(lines), chart=chart))


async def _is_unclear(text: str, kit: Kit, scope: Scope) -> bool:
    return not _promql(text) and await kit.sweeper.chart(text, scope) is None


async def _draw(text: str, kit: Kit, scope: Scope) -> tuple[Chart | None, Reading] | None:
    if kit.sources.metrics and (query := _promql(text)):
        return await chart_metrics(kit.sources.metrics, query, scope.window, scope)
    return await kit.sweeper.chart(text, scope)


def _promql(text: str) -> str:
    """A bare word is valid PromQL too, but far more likely a service."""
    request = asks_for_chart(text)
    query = request[1].strip("` \n") if request else ""
    try:
        parse_promql(query)
    except ValueError:
        return ""
    return query if re.search(r"[({_]", query) else ""


SHORTCUTS = (
    Shortcut(
        "`graph checkout's p99`, or `graph` and some PromQL, posts a chart.",
        asks_for_chart,
        _chart,
        lambda kit: kit.sources.metrics,
        _is_unclear,
    ),
)
