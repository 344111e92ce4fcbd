"""The shortcuts `summary`, `postmortem` and `alerts`."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from agent.events import Answer
from agent.incidents.names import People
from agent.incidents.postmortem import postmortem
from agent.incidents.record import Anonymise, IncidentRecord
from agent.parsing.inquiry import Inquiry
from agent.shortcuts.shortcut import Shortcut, say, words
from agent.turn.commits import commits_of
from agent.turn.context import Turn
from agent.turn.record import read_record
from agent.turn.state import State, drafted
from agent.turn.sweeping import run_sweep
from agent.wording import clock, code, counted, excerpt
from stores.db.journal import Entry
from stores.types.telemetry import source_title

# These limits keep the summary to ten lines.
MOST_TRIED = 3
MOST_OPEN = 3
MOST_POSTS = 5
LONGEST_POST = 1000

_NOTHING_YET = "Nothing has been looked into in this thread yet. Ask `what is wrong?` to begin."
_LEFT_OUT = "(see the thread; left out as I could not get the names to remove from Slack)"


async def _summary(state: State, turn: Turn) -> State:
    record, update = await _current_record(state, turn)
    if record is None:
        return say(_NOTHING_YET)
    tried = [f"**Tried:** {text}" for _, text in record.tried]
    if len(tried) > MOST_TRIED:
        earlier = counted(len(tried) - MOST_TRIED, "earlier action")
        tried[:-MOST_TRIED] = [f"**Tried:** {earlier}, which `postmortem` lists."]
    still_open = record.open or ["nothing."]
    if len(still_open) > MOST_OPEN:
        more = len(still_open) - MOST_OPEN + 1
        still_open[MOST_OPEN - 1 :] = [f"{more} more things, which `postmortem` lists."]
    lines = [
        f"**Impact:** {record.impact}",
        f"**Cause:** {record.cause()}",
        *(tried or ["**Tried:** I have run no action yet."]),
        f"**Now:** {await record.measured_now()}",
        *(f"**Open:** {text}" for text in still_open),
    ]
    return update | say(*(f"- {line}" for line in lines))


async def _postmortem(state: State, turn: Turn) -> State:
    record, _ = await _current_record(state, turn)
    if record is None:
        return say(_NOTHING_YET)
    day = datetime.fromtimestamp(record.began_at, turn.scope.zone)
    blamed = {each.release.key: each for each in record.timeline.incidents if each.release}
    found = await asyncio.gather(*(commits_of(each, turn) for each in blamed.values()))
    releases = list(filter(None, found))
    text = await postmortem(record, await _anonymiser(record, turn), releases)
    pages = {name: page for each in releases for name, page in each.pages.items()}
    return drafted(Answer(text=text, pages=pages, filename=f"postmortem-{day:%Y-%m-%d}.md"))


async def _current_record(state: State, turn: Turn) -> tuple[IncidentRecord | None, State]:
    """Returns the up-to-date record, and a state update if this was the thread's first sweep."""
    record = await read_record(turn, measured=True)
    is_first = record.is_empty
    # With `about`, the thread has a topic that has not been swept yet, so sweep it now.
    if is_first and not turn.question.about:
        return None, State()
    if (inquiry := _inquiry(record, turn)) is None:
        return record, State()
    findings, update = await run_sweep(inquiry, state, turn)
    readings = (each.reading for each in turn.evidence_log.of_this_turn)
    unread = dict.fromkeys(source_title(r.query.source) for r in readings if r.status == "failed")
    record = replace(await read_record(turn, measured=True), present=findings, unread=list(unread))
    return record, update if is_first else State()


def _inquiry(record: IncidentRecord, turn: Turn) -> Inquiry | None:
    """Returns what to sweep, or None if the measured symptoms are enough.

    A problem that came back is swept again, since it may have a new cause.
    """
    if not (histories := record.timeline.histories):
        return turn.inquiry
    for history in reversed(histories):
        latest = history.episodes[-1]
        if not (history.symptom and record.metrics) or not (latest.end or latest.was_swept):
            suspect = latest.incident.entity
            return Inquiry("", turn.scope, name=suspect.name, place=suspect.namespace)
    return None


async def _anonymiser(record: IncidentRecord, turn: Turn) -> Anonymise:
    if (listed := await turn.question.people()) is None:
        return lambda _: _LEFT_OUT
    timeline = record.timeline
    handles = [person.name for each in timeline.proposals for person in each.approvers]
    handles += [*(each.author for each in timeline.verdicts), *(each[0] for each in listed)]
    terms = [each.name for each in await turn.deps.sweeper.services()]
    terms += [each.entity.name for each in timeline.incidents]
    return People(handles, [name for each in listed for name in each[1:]], terms).removed_from


async def _alerts(_: State, turn: Turn) -> State:
    record = await read_record(turn)
    if not (alerts := record.alerts):
        return _posted_alerts([each for each in record.entries if each.kind == "alert"], turn)
    lines = [f"# {counted(len(alerts), 'alert')}", ""]
    for each in alerts:
        end = f"to {clock(each.ended_at, turn.scope)}" if each.ended_at else "and still firing"
        labels = " ".join(f"{name}={value}" for name, value in each.labels.items())
        shown = labels if "alertname" in each.labels else f"{each.name} {labels}"
        note = f" (not evaluated: {each.unevaluated})" if each.unevaluated else ""
        lines.append(f"- From {clock(each.started_at, turn.scope)} {end}: {code(shown)}{note}")
    return drafted(Answer(text="\n".join(lines), filename="alerts.md"))


def _posted_alerts(posts: Sequence[Entry], turn: Turn) -> State:
    """Lists the alerts that other bots posted in a thread whose alerts are not tracked."""
    if not posts:
        return say("No alert has been gathered in this thread.")
    lines = [
        f"- {clock(each.at, turn.scope)}: {code(excerpt(each.text, LONGEST_POST))}"
        for each in posts[:MOST_POSTS]
    ]
    if rest := len(posts) - len(lines):
        lines.append(f"- and {rest:,} more.")
    return say("Another bot posted this here. I do not know whether it still holds.", *lines)


SHORTCUTS = (
    Shortcut(
        "`summary` catches you up, `postmortem` drafts one, and `alerts` lists this thread's.",
        words(
            r"((give|get) (me|us) )?(an? |the )?(summary|recap)( so far)?|tl;?dr|catch (me|us) up"
            r"|summari[sz]e( it| this( thread| incident)?)?"
        ),
        _summary,
    ),
    Shortcut(
        "",
        words(r"((write|draft|make|create|generate)( up)? )?(an? |the )?post[ -]?mortem( draft)?"),
        _postmortem,
    ),
    Shortcut("", words(r"((list|show) )?(all )?(the )?alerts"), _alerts),
)
