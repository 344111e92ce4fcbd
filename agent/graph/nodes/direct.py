"""The node that answers without the model: a shortcut, or any question if there is no model."""

import re
from collections.abc import Sequence

from agent.events import Answer, Chart
from agent.incidents.incident import may_be_same
from agent.parsing.inquiry import Inquiry
from agent.parsing.links import PastedLink, links_in, with_links
from agent.parsing.times import find_window
from agent.parsing.trace_ids import trace_id_in
from agent.shortcuts import abilities, shortcut_for
from agent.shortcuts.figures import asked_figures
from agent.shortcuts.follow_ups import follow_up, is_follow_up, what_changed
from agent.shortcuts.lookups import ASKS_TO_SEE, look_up, quoted
from agent.shortcuts.recovery import ABOUT_RECOVERY, asks_if_over, recovery_answer
from agent.shortcuts.shortcut import say
from agent.shortcuts.unmet import unmet_order
from agent.shortcuts.verdicts import noted
from agent.tools.traces import show_trace
from agent.turn.context import Turn
from agent.turn.pasted import answer_links
from agent.turn.pasted_logs import answer_log, quotes_a_log
from agent.turn.state import NO_MODEL, State, drafted, incident_of
from agent.turn.sweeping import post_findings, run_sweep
from agent.wording import plain
from stores.errors import StoreError

_ABOUT_NOW = re.compile(
    r"(?i)\b(still|now|again|currently|at (?:the moment|present)|any ?more|ongoing)\b"
)
_ASKS_WHAT_IS_WRONG = re.compile(
    r"(?i)\bwhat(?:['’]?s| is) (?:wrong|broken|going on|happening)\b(?! in the log)"
)
_ABOUT_STATUS = re.compile(r"(?i)\b(status|work(ed)?|wrong|firing|pending)\b")
_ABOUT_HEALTH = re.compile(
    r"(?i)^\W*(?:\S+\s+){0,2}\S+$|\b(why|about|how(?:['’]s| is| are| was| were)|check|look|sweep"
    r"|investigat|ok\b|okay|fine|alright|health|well|up\b|down|alive|dead|normal|slow|laten|p\d\d"
    r"|tim(?:ing|es?) ?out|fail|err|[45](?:xx|\d\d)|brok|crash|degrad|affect|problem|issue|trouble"
    r"|happen|going on|caus|stuck|lag|full|spik|high|drop|complain|report|see)"
)
# Thanks with no question after them.
_THANKS = re.compile(r"(?i)\W*(?:\w+\W+)?(?:thanks?|thx|ty|cheers|nice one|well done)\b[^?]{0,60}")


async def direct(state: State, turn: Turn) -> State:
    question = turn.question
    if shortcut := shortcut_for(question.text, turn.deps):
        return await shortcut.reply(state, turn)
    if state["correction"]:
        return await _corrected(state, turn)
    # With no model set up, the findings are the whole answer. A failed model is mentioned.
    failure = "" if state["no_model"] == NO_MODEL else state["no_model"]
    if (trace_id := trace_id_in(question.text)) and turn.deps.sources.traces:
        return _reply(failure, await _trace(trace_id, turn))
    if quotes_a_log(question.text) and not question.alert:
        return _reply(failure, answer_log(question.text))
    if links := links_in(question.text):
        return await _linked(links, failure, state, turn)
    if unmet := await unmet_order(incident_of(state), turn):
        return _reply(failure, unmet)
    if figures := await asked_figures(incident_of(state), turn):
        return _reply(failure, figures)
    if state["brief_turn"] == state["turn"]:
        asked = await look_up(incident_of(state), turn) if ASKS_TO_SEE.match(question.text) else ""
        return _reply(failure, asked or state["brief_conclusion"]) if asked or failure else State()
    return await _followed_up(failure, state, turn)


async def _followed_up(failure: str, state: State, turn: Turn) -> State:
    """Answers a follow-up without the model. Only a question about health gets a new sweep."""
    question = turn.question
    if recovery := await recovery_answer(state, turn):
        return recovery.update | _reply(failure, recovery.text)
    if shown := await _looked_up(state, turn):
        return _reply(failure, shown)
    if not _is_about_now(question.text) and (
        answered := await _from_findings(failure, state, turn)
    ):
        return answered
    if not is_follow_up(question.text) and (changed := await what_changed(turn)):
        return _reply(failure, changed)
    if not await _calls_for_sweep(turn):
        if _THANKS.fullmatch(question.text):
            return _reply("", "You are welcome.")
        if unknown := await turn.deps.sweeper.unknown(question.text, turn.scope):
            return _reply(failure, unknown)
        refusal = f"{state['no_model']}, so I cannot answer that. I can do this:"
        return say(refusal, *abilities(turn.deps))
    # The words of "has it recovered?" describe no incident, so they must not choose one.
    asked = "" if await asks_if_over(incident_of(state), turn) else question.text
    findings, update = await run_sweep(Inquiry(asked, turn.scope), state, turn)
    await post_findings(findings, update, turn)
    if update and (answered := await _from_findings(failure, state | update, turn)):
        return update | answered
    return update | _reply(failure, findings.lead().text) if failure else update


def _is_about_now(text: str) -> bool:
    """Whether it asks about the present, which earlier findings cannot answer."""
    return bool(_ABOUT_NOW.search(text) or _ASKS_WHAT_IS_WRONG.search(text))


async def _looked_up(state: State, turn: Turn) -> str:
    """Returns the logs, pods or traces that were asked for, or "" if a sweep is needed."""
    text, incident = turn.question.text, incident_of(state)
    if not _is_about_now(text):
        return await look_up(incident, turn)
    is_specific = ASKS_TO_SEE.match(text) or (
        not _ASKS_WHAT_IS_WRONG.search(text) and await turn.deps.sweeper.named(text, turn.scope)
    )
    return await look_up(incident, turn, is_about_now=True) if is_specific else ""


async def _from_findings(failure: str, state: State, turn: Turn) -> State | None:
    if (answered := await follow_up(state, turn)) is None:
        return None
    lines, proposals = answered
    return _reply(failure, "\n".join(lines)) | State(proposals=list(proposals))


async def _linked(links: Sequence[PastedLink], failure: str, state: State, turn: Turn) -> State:
    """Sweeps the links' services and time, unless this turn already has, and runs their queries."""
    update = State()
    inquiry = with_links(Inquiry(turn.question.text, turn.scope), links)
    if state["brief_turn"] != state["turn"] and (
        inquiry.window or await turn.deps.sweeper.subjects(inquiry)
    ):
        findings, update = await run_sweep(inquiry, state, turn)
        await post_findings(findings, update, turn)
    answer = await answer_links(links, turn)
    return update | _reply(failure, answer.text, answer.chart)


async def _corrected(state: State, turn: Turn) -> State:
    """Sweeps again after a person gave the cause.

    Posts the findings only if the suspect changed.
    """
    said, before = await noted(turn), incident_of(state)
    if await turn.deps.sweeper.named(turn.question.text, turn.scope):
        findings, update = await run_sweep(Inquiry(turn.question.text, turn.scope), state, turn)
        found = incident_of(update)
        if found and not (before and may_be_same(found.entity, before.entity)):
            await post_findings(findings, update, turn)
            return update | _reply("", said)
        said += " I swept again with that in mind, and found nothing new."
    return _reply("", said)


def _reply(failure: str, text: str, chart: Chart | None = None) -> State:
    note = f"\n\n_{failure}, so code wrote this answer._" if failure else ""
    return drafted(Answer(text=text + note, chart=chart))


async def _calls_for_sweep(turn: Turn) -> bool:
    text, scope = turn.question.text, turn.scope
    return bool(
        _is_about_now(text)
        or is_follow_up(text)
        or _ABOUT_STATUS.search(text)
        or ABOUT_RECOVERY.search(text)
        or find_window(text, scope.now, scope.zone)
        or (_ABOUT_HEALTH.search(text) and await turn.deps.sweeper.named(text, scope))
        or await turn.deps.sweeper.names_alert(Inquiry(text, scope))
    )


async def _trace(trace_id: str, turn: Turn) -> str:
    assert turn.deps.sources.traces is not None
    try:
        reading = await show_trace(turn.deps.sources.traces, trace_id, turn.scope)
    except StoreError as error:
        return f"I could not look that trace up. {plain(str(error))}"
    return quoted(f"Trace {trace_id}", reading, turn)
