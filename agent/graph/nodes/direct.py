"""The node that answers without the model: a shortcut, or any question if there is no model."""

import re
from collections.abc import Sequence

from agent.events import Answer, Chart
from agent.health.recovery import NO_ALL_CLEAR, Recovery
from agent.incidents.alerts import Alert
from agent.incidents.incident import Incident, may_be_same
from agent.parsing.inquiry import Inquiry
from agent.parsing.links import PastedLink, links_in, with_links
from agent.parsing.times import find_window
from agent.parsing.trace_ids import trace_id_in
from agent.shortcuts import abilities, shortcut_for
from agent.shortcuts.figures import asked_figures, cited_figures
from agent.shortcuts.follow_ups import follow_up, is_follow_up, what_changed
from agent.shortcuts.lookups import ASKS_TO_SEE, look_up, quoted
from agent.shortcuts.shortcut import say
from agent.shortcuts.unmet import unmet_order
from agent.shortcuts.verdicts import noted
from agent.tools.traces import show_trace
from agent.turn.context import Turn
from agent.turn.pasted import answer_links
from agent.turn.pasted_logs import answer_log, quotes_a_log
from agent.turn.record import read_record
from agent.turn.state import NO_MODEL, State, drafted, incident_of
from agent.turn.sweeping import post_findings, run_sweep
from agent.wording import code, excerpt, plain
from stores.errors import StoreError

_ABOUT_NOW = re.compile(
    r"(?i)\b(still|now|again|currently|at (?:the moment|present)|any ?more|ongoing)\b"
)
_ASKS_WHAT_IS_WRONG = re.compile(
    r"(?i)\bwhat(?:['’]?s| is) (?:wrong|broken|going on|happening)\b(?! in the log)"
)
_ABOUT_STATUS = re.compile(
    r"(?i)\b(status|work(ed)?|recover\w*|better|fixed|wrong|firing|pending)\b"
)
_ABOUT_RECOVERY = re.compile(r"(?i)\b(still|recover\w*|better|fixed)\b")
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
    if recovery := await _recovery_answer(state, turn):
        return _reply(failure, recovery)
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
    findings, update = await run_sweep(Inquiry(question.text, turn.scope), state, turn)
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


async def _recovery_answer(state: State, turn: Turn) -> str:
    """Answers "is it still failing?" by measuring the symptom. Returns "" if it cannot."""
    incident, text, scope = incident_of(state), turn.question.text, turn.scope
    if not (incident and _ABOUT_RECOVERY.search(text)) or find_window(text, scope.now, scope.zone):
        return ""
    # An incident that had ended before the sweep is not what the person is seeing now.
    if incident.end is not None:
        return ""
    named = await turn.deps.sweeper.named(text, scope)
    # A name that exists in several places means the incident's, unless the question gives a place.
    if {each.name for each in named} - {each.name for each in named if incident.involves(each)}:
        return ""
    record = await read_record(turn, measured=True)
    recovery = await record.recovery(record.timeline.history_of(incident.symptom))
    if recovery is None or recovery.verdict == "unknown":
        return ""
    rule = incident.symptom and incident.symptom.rule
    alerts = record.alerts or filter(None, [turn.question.alert])
    verdict = _standing(recovery, [each for each in alerts if not rule or each.name != rule.name])
    measured = incident.symptom.service if incident.symptom else incident.entity
    if all(each.name == measured.name for each in named):
        return verdict
    own = await _own_figures(incident, turn)
    return f"{own}\n\nAs for its cause: {verdict}" if own else ""


def _standing(recovery: Recovery, alerts: Sequence[Alert]) -> str:
    """Returns the answer to "is it still failing?" for this measurement.

    `alerts` are those whose rule was not evaluated, so that only their sender can end them.
    """
    if recovery.verdict == "not_recovered":
        return f"**It is still going on.** {recovery.text}"
    firing = [each.name for each in alerts if each.firing and not each.is_heartbeat]
    if not firing:
        return f"{recovery.lead('**It has recovered.**')} {recovery.text}"
    note = f"I have not seen the alert {code(excerpt(firing[0], 80))} end."
    return f"{NO_ALL_CLEAR} {recovery.text} {note}"


async def _own_figures(incident: Incident, turn: Turn) -> str:
    """Measures the service that the question names, which is not the one with the symptom."""
    sweeper, text, scope = turn.deps.sweeper, turn.question.text, turn.scope
    label = incident.symptom.label if incident.symptom else "errors"
    for words in (text, f"{text} {label}"):
        if drawn := await sweeper.charts(words, scope, onset=incident.onset):
            return cited_figures(drawn, turn)
    return ""


def _reply(failure: str, text: str, chart: Chart | None = None) -> State:
    note = f"\n\n_{failure}, so code wrote this answer._" if failure else ""
    return drafted(Answer(text=text + note, chart=chart))


async def _calls_for_sweep(turn: Turn) -> bool:
    text, scope = turn.question.text, turn.scope
    return bool(
        _is_about_now(text)
        or is_follow_up(text)
        or _ABOUT_STATUS.search(text)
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
