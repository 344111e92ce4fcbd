"""Handles a pasted link or trace ID: decodes it for the model, or answers it with code."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from agent.events import Answer, Chart
from agent.parsing.links import LinkedQuery, PastedLink, links_in
from agent.parsing.trace_ids import trace_id_in
from agent.scope import Scope
from agent.tools import logs, metrics
from agent.tools.bounds import MAX_QUERY_CHARACTERS, Timed, checked_query
from agent.turn.context import Turn
from agent.turn.pasted_logs import quotes_a_log
from agent.wording import code, excerpt, period, plain, sanitised
from stores.errors import StoreError
from stores.sources import Sources
from stores.types.evidence import Reading

MOST_QUERIES = 9
_ROWS = 5


def notes_on(text: str, scope: Scope) -> Iterator[str]:
    """Yields notes on what the text's links and headers contain, as models decode them badly."""
    for link in links_in(text):
        held = [f"{q.language}: {excerpt(q.text, MAX_QUERY_CHARACTERS)}" for q in link.queries]
        if link.variables:
            held.append(f"variables: {excerpt(', '.join(link.variables), 300)}")
        if times := _times(link, scope):
            held.append(f"start {times['start']}, end {times['end']}")
        yield f"A pasted link cannot be opened. Its address holds {'; '.join(held) or 'no query'}"
    if (trace_id := trace_id_in(text)) and trace_id not in text.lower().split():
        yield f"The pasted trace ID is {trace_id}"


def holds_a_paste(text: str, sources: Sources) -> bool:
    """Whether the text holds a trace ID, a linked query or log lines. A sweep reads none."""
    traced = trace_id_in(text) and sources.traces
    return bool(traced or any(link.queries for link in links_in(text)) or quotes_a_log(text))


def is_about_a_paste(turn: Turn) -> bool:
    """Whether a person, and not an alert, asks about something that they pasted."""
    return holds_a_paste(turn.question.text, turn.deps.sources) and not turn.question.alert


async def answer_links(links: Sequence[PastedLink], turn: Turn) -> Answer:
    """Runs each link's queries for its time, on the configured stores."""
    parts = list(dict.fromkeys(_unread(link, turn.scope) for link in links if not link.queries))
    queries, charts = [(query, link) for link in links for query in link.queries], []
    for query, link in queries[:MOST_QUERIES]:
        text, chart = await _answer(query, link, turn)
        parts.append(text)
        charts += [chart] if chart else []
    if len(queries) > MOST_QUERIES:
        parts.append(f"I ran only the first {MOST_QUERIES} of {len(queries)} queries.")
    return Answer(text="\n\n".join(parts), chart=next(iter(charts), None))


async def _answer(query: LinkedQuery, link: PastedLink, turn: Turn) -> tuple[str, Chart | None]:
    said = f"The link's {query.language}, {code(excerpt(query.text, 200))}"
    try:
        chart, readings = await _run(query, link, turn)
    except StoreError as error:
        return f"{said}, could not be run. {plain(excerpt(str(error), 400))}", None
    if not readings:
        return f"{said}, was not run: I cannot run that kind of query here.", None
    rows = [plain(excerpt(row, 600)) for row in readings[0].text.splitlines()[:_ROWS]]
    return "\n".join([f"{said} [{turn.evidence_log.cite(readings[0])}]:", *rows]), chart


async def _run(
    query: LinkedQuery, link: PastedLink, turn: Turn
) -> tuple[Chart | None, Sequence[Reading]]:
    store, scope, text = turn.deps.sources.metrics, turn.scope, sanitised(query.text)
    times = _times(link, scope)
    if query.language == "PromQL" and store:
        window = Timed(**times).window(scope, store.source, metrics.LONGEST)
        checked = checked_query(store.source, text)
        chart, reading = await metrics.chart_metrics(store, checked, window, scope)
        return chart, [reading]
    search = next((tool for tool in turn.deps.tools if tool.arguments is logs.SearchLogs), None)
    if query.language == "LogQL" and search:
        return None, await search.run(logs.SearchLogs(query=text, **times), scope)
    return None, []


def _times(link: PastedLink, scope: Scope) -> dict[str, str]:
    """Returns the link's time as a tool's arguments."""
    if not (window := link.window(scope)):
        return {}
    start, end = (datetime.fromtimestamp(int(t), scope.zone) for t in (window.start, window.end))
    return {"start": start.isoformat(), "end": end.isoformat()}


def _unread(link: PastedLink, scope: Scope) -> str:
    said = "I never open a link, and this one's address holds no query that I can run."
    if window := link.window(scope):
        return f"{said} I took its time, {period(window, scope)}, and the names in it."
    return f"{said} Paste the query, or the full link from Explore."
