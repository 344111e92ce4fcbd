"""Sets and ends a watch: "tell me when it recovers"."""

from dataclasses import replace

from agent.incidents.incident import Incident
from agent.incidents.record import entity_title
from agent.incidents.watches import WATCH_SECONDS, Watch, ending_note
from agent.shortcuts.shortcut import Shortcut, say, words
from agent.turn.context import Turn
from agent.turn.state import State, incident_of
from agent.turn.sweeping import run_sweep
from agent.wording import clock
from stores.db.threads import TERMINAL

_request = words(
    r"(tell|ping|notify|let|alert) (me|us)( know)? (when|once|if) (?P<what>[\w.' -]{1,60}?)"
    r"( has| have| is|'s)? ?(recovers?|recovered|fixed|over|back( to normal)?|better|clears?"
    r"|resolve[sd]|healthy( again)?)|watch (it|this)"
)


async def _watch(state: State, turn: Turn) -> State:
    incident, update = incident_of(state), State()
    named = await turn.deps.sweeper.named(turn.question.text, turn.scope)
    if incident is None or (named and not any(map(incident.involves, named))):
        _, update = await run_sweep(turn.inquiry, state, turn)
        incident = incident_of(update)
    return update | say(await _begin(incident, turn))


async def _begin(incident: Incident | None, turn: Turn) -> str:
    deps, question, scope = turn.deps, turn.question, turn.scope
    if incident is None:
        return "I see nothing wrong at the moment, so there is nothing to watch."
    if incident.symptom is None or deps.sources.metrics is None:
        return (
            f"No metric shows {entity_title(incident.entity)}'s trouble, so I have none to watch."
        )
    timeline = await deps.timelines.measured(question.thread, deps.sources.metrics, scope.now)
    history, active = timeline.history_of(incident.symptom), timeline.active_watch(scope.now)
    assert history is not None
    assert history.symptom is not None
    onset = history.episodes[-1].onset
    watch = (
        active.watch
        if active
        else Watch(
            id=f"{question.thread}:{question.turn}",
            thread=question.thread,
            symptom=replace(history.symptom, onset=onset),
            bad_at=history.bad_moment(scope.now),
            since=onset - history.symptom.lookback,
            until=scope.now + WATCH_SECONDS,
        )
    )
    recovery = await watch.measure(deps.sources.metrics, deps.sweeper.confirm, scope.now)
    if recovery.verdict == "recovered":
        return f"{recovery.lead('It has recovered already.')} {recovery.text}"
    if question.thread.startswith(TERMINAL):
        return f"Not yet. {recovery.text} I can keep watch only in Slack."
    await deps.timelines.add(question.thread, watch.note(question.turn, question.user))
    await deps.inbox.add(watch.check(0), watch.interval)
    until = clock(watch.until, scope)
    return f"{recovery.text} I will post here once it is back to normal, or at {until} if not."


async def _unwatch(_: State, turn: Turn) -> State:
    timelines, thread, now = turn.deps.timelines, turn.question.thread, turn.scope.now
    if not (active := (await timelines.of(thread)).active_watch(now)):
        return say("I am not watching anything in this thread.")
    watch = active.watch
    text = f"The watch on {watch.name} was called off."
    await timelines.add(thread, ending_note(watch, text, now))
    return say(f"I have stopped watching {watch.name}.")


SHORTCUTS = (
    Shortcut(
        "`tell me when it recovers` watches the symptom, until `stop watching`.",
        _request,
        _watch,
        lambda deps: deps.sources.metrics,
    ),
    Shortcut("", words(r"stop watching( it| this)?|unwatch"), _unwatch, is_free=True),
)
