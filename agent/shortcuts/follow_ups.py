"""Answers common follow-ups from the thread's findings, when there is no model."""

import re
from collections.abc import Awaitable, Callable, Sequence

from agent.actions import outcome
from agent.health.bad_periods import BadPeriod
from agent.incidents.incident import Incident
from agent.parsing.clauses import tidy
from agent.parsing.times import find_window
from agent.report.result import Topic
from agent.shortcuts.unmet import config_advice
from agent.turn.context import Turn
from agent.turn.overview import changes
from agent.turn.proposing import propose, suggestion, waiting_cards
from agent.turn.state import State, incident_of
from agent.wording import clock, lapse, listing, plain

# Lines of Markdown, and the proposals that go with them.
Reply = tuple[Sequence[str], Sequence[str]]
# Returns None if only a new sweep can answer.
_Answerer = Callable[[Incident, State, Turn], Awaitable[Reply | None]]

_MOST_NAMES = 12
_ABOUT_CHANGES = re.compile(
    r"\b(?:what|which|who|when|any\w*|did|was|were|has|list|show|recent|latest|last)\b.{0,40}"
    r"\b(?:chang(?:e[ds]?)|deploy\w*|releas\w+|rollouts?|rolled out"
    r"|ship(?:ped)?|pushed|went out|diff)\b"
)
_PAST_TENSE = re.compile(r"(?i)\b(?:was|were|did|had|got)\b")
_NO_INCIDENT = "I have named no cause in this thread. Ask `what is wrong?`, or name a time."


async def what_changed(turn: Turn) -> str:
    """Lists the changes that a question asks about. Returns "" if it asks about none."""
    text, scope, sweeper = turn.question.text, turn.scope, turn.deps.sweeper
    said = tidy(text[:300])
    if not _ABOUT_CHANGES.search(said) or re.match(r"\W*(?:why|how|should|will|would)\b", said):
        return ""
    overview = await sweeper.overview(scope, find_window(text, scope.now, scope.zone))
    listed = changes(overview, scope, turn.evidence_log, await sweeper.named(text, scope))
    is_who = re.search(r"\bwho(?:se|m)?\b", said)
    return (
        f"**I cannot tell who made a change**, only what changed.\n{listed}" if is_who else listed
    )


def is_follow_up(text: str) -> bool:
    """Whether it asks for an incident's fix, impact, duration or evidence."""
    return _answerer(text) is not None


def _answerer(text: str) -> _Answerer | None:
    return next(
        (answer for pattern, answer in _KINDS if re.search(pattern, tidy(text[:300]))), None
    )


async def follow_up(state: State, turn: Turn) -> Reply | None:
    """Answers a follow-up from the thread's findings, or returns None if they cannot.

    They cannot answer for another time, service or episode, and never show that all is well now.
    """
    text, scope, incident = turn.question.text, turn.scope, incident_of(state)
    answer = _answerer(text)
    if answer is None or find_window(text, scope.now, scope.zone):
        return None
    named = await turn.deps.sweeper.named(text, scope)
    if incident is None:
        return None if named else ([_NO_INCIDENT], ())
    if {each.name for each in named} - {each.name for each in named if incident.involves(each)}:
        return None
    if incident.superseded_by:
        cause = plain(incident.superseded_by)
        return [f"My findings were superseded by an answer above, which blames {cause}."], ()
    current = await _as_of_now(incident, turn)
    return await answer(current, state, turn) if current else None


async def _as_of_now(incident: Incident, turn: Turn) -> Incident | None:
    """Returns the incident with freshly measured times, or None if the problem has come back."""
    deps, now = turn.deps, turn.scope.now
    timeline = await deps.timelines.measured(turn.question.thread, deps.sources.metrics, now)
    if (history := timeline.history_of(incident.symptom)) is None:
        return incident
    latest, seen = history.episodes[-1], BadPeriod(incident.onset, incident.end or incident.seen_at)
    if not (latest.was_swept and latest.overlaps(seen)):
        return None
    return incident.model_copy(update={"onset": latest.onset, "end": latest.end})


async def _affected(incident: Incident, _: State, turn: Turn) -> Reply | None:
    is_past = incident.end is not None and _PAST_TENSE.search(turn.question.text)
    if not is_past and (incident.end is not None or not incident.affected):
        return None
    name, others = plain(incident.entity.name), [plain(each.name) for each in incident.affected]
    lead = (
        f"**{name}, and through it {listing(others, _MOST_NAMES)}.**" if others else f"**{name}.**"
    )
    lines = _bullets(incident, "figures", "part", "affected")
    return [lead, *lines, "", "_I count requests, and cannot tell which users sent them._"], ()


async def _since(incident: Incident, _: State, turn: Turn) -> Reply:
    scope = turn.scope
    start, seen = clock(incident.onset, scope), clock(incident.seen_at, scope)
    if incident.end is not None:
        span = lapse(incident.end - incident.onset)
        lead = f"**From {start} to {clock(incident.end, scope)}**, which is {span}."
    else:
        lead = (
            f"**Since {start}**, which is {lapse(scope.now - incident.onset)} ago. "
            f"I had not seen it end when I looked at {seen}."
        )
    return [lead, *_bullets(incident, "figures", "change")], ()


async def _why(incident: Incident, _: State, __: Turn) -> Reply:
    lead = f"**I blame {plain(incident.entity.name)} for these reasons:**"
    reasons = _bullets(incident, "figures", "part", "change", "evidence", "affected", "rivals")
    return [lead, *reasons] if reasons else [incident.conclusion.text], ()


async def _fix(incident: Incident, state: State, turn: Turn) -> Reply | None:
    name = plain(incident.entity.name)
    if incident.end is not None:
        return None
    if request := suggestion(incident):
        if cards := await waiting_cards(request, turn):
            return [f"**Its card is in this thread.** {outcome(cards[-1])}"], ()
        offer = await propose(request, state, turn, reason=incident.conclusion)
        return ["**I suggest this.**" if offer.ids else offer.text], offer.ids
    if incident.signature.change == "config" and (
        advice := await config_advice(incident.entity, turn)
    ):
        return [advice, *_bullets(incident, "change")], ()
    lead = f"**I know of no action that is sure to fix {name}.** This is what is wrong with it:"
    runbook = ["`runbook` shows the team's own steps."] if state.get("runbook") else []
    last = " ".join([*runbook, "`help` lists the actions that you can order."])
    return [lead, *_bullets(incident, "figures", "part", "evidence"), "", last], ()


def _bullets(incident: Incident, *topics: Topic) -> list[str]:
    return [f"- {line}" for topic in topics for line in incident.lines.get(topic, ())]


# The first that matches wins.
_KINDS: tuple[tuple[str, _Answerer], ...] = (
    (
        r"\b(?:how|way|what)\b.{0,30}\b(fix|mitigate|resolve|solve|stop|repair|remediate|restore)\b"
        r"|\b(?:how|way)\b.{0,20}\bget\b.{0,30}\b(working|back|up)\b"
        r"|\b(remedy|mitigation|workaround|next steps?|suggestions?|recommend\w*|options)\b"
        r"|\bwhat (?:\w+ ){0,3}(do|try|suggest)\W*(?:now|next|here|about \w+)?\W*$"
        r"|^(?:what now|now what)\W*$"
        r"|\b(?:should|would|will|shall) (?:i |we |a )?(roll|revert|restart|scal)",
        _fix,
    ),
    (
        r"\b(?:who|what|which|any\w*)\b.{0,30}\b(affect\w*|impact\w*|hit|hurt|suffer\w*)\b"
        r"|\b(impact|blast radius|how bad|how widespread)\b"
        r"|\b(?:every|all|which|only|many) (?:\w+ )?(?:customer|user|people)",
        _affected,
    ),
    (
        r"\b(since when|how long|onset|duration|how many (?:min|hour)\w*|already)\b"
        r"|\b(?:when|what time)\b.{0,30}\b(start|beg[aiu]n|end|stop|first|kick)",
        _since,
    ),
    (
        r"^(?:but |ok,? )?(?:why|how so|how come)\W*$|\bwhy (?:do|did|would) you\b|\bwhy not\b"
        r"|\bwhy\b.{0,40}\b(?:rather than|instead of|and not)\b|\bwhat makes you\b"
        r"|\bhow (?:sure|confident|certain|do you know)\b|\bare you (?:sure|certain)"
        r"|\b(evidence|proof|prove|reasoning|explain|convinced|justify|based on|your work\w*)\b"
        r"|\bwhat(?:'s| is| was) the (?:root )?cause\b",
        _why,
    ),
)
