"""Runs one turn of a thread on the graph, or resumes it after a crash."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from typing import cast

from langchain_core.messages import AnyMessage, RemoveMessage
from langchain_core.runnables import RunnableConfig
from langgraph.graph.message import REMOVE_ALL_MESSAGES
from pydantic import TypeAdapter

from agent.events import Event
from agent.graph.builder import build_graph
from agent.incidents.timeline import Timeline
from agent.llm import history, prompts
from agent.scope import DEFAULT_WINDOW, Scope, SeenRollout
from agent.shortcuts import shortcut_for
from agent.shortcuts.verdicts import is_unsure, take_correction
from agent.turn.context import Dependencies, Question, Turn
from agent.turn.evidence_log import EvidenceLog
from agent.turn.pasted import notes_on
from agent.turn.state import NO_MODEL, State, fresh_turn, incident_of
from agent.turn.upgrade import upgrades
from agent.wording import excerpt
from stores.db.checkpoints import Checkpoints
from stores.db.database import Database
from stores.db.evidence import EvidenceStore
from stores.db.journal import HEARD, Entry, Kind
from stores.types.telemetry import HOUR, Window

# An incident older than this no longer sets what tools read by default.
LONGEST_WINDOW = 6 * HOUR
MOST_OVERHEARD = 20
LONGEST_OVERHEARD = {"talk": 500, "note": 1000, "alert": 2000}


class TurnRunner:
    """Runs turns on the graph.

    The caller must run only one turn at a time in a thread. LangGraph allows two, and then loses
    one of them.
    """

    def __init__(self, deps: Dependencies, database: Database, checkpoints: Checkpoints) -> None:
        self._deps = deps
        self._database = database
        self._checkpoints = checkpoints
        self._evidence = EvidenceStore(database)
        self._graph = build_graph(checkpoints.saver)
        self._events: TypeAdapter[Event] = TypeAdapter(Event)

    async def answer(self, question: Question, send: Callable[[Event], None]) -> None:
        """Runs the turn and sends its events. A resumed turn first sends its earlier ones again."""
        config = RunnableConfig(
            configurable={"thread_id": question.thread},
            # A backstop only: the budget ends a turn well before this.
            recursion_limit=2 * self._deps.limits.tool_calls + 12,
        )
        with self._database.outages():
            saved = cast(State, (await self._graph.aget_state(config)).values)
            saved |= upgrades(saved)
            resuming = saved.get("turn") == question.turn
            if await self._send_again(question, send) and not resuming:
                return
            rollouts = (await self._timeline(question.thread, saved)).rollouts
            start = None if resuming else await self._start(question, saved)
            turn = await self._turn(question, saved | (start or State()), rollouts, send)
            with closing(turn.present), closing(turn.commits):
                await self._graph.ainvoke(start, config, context=turn, durability="sync")
            await self._checkpoints.prune(question.thread)

    async def progress_of(self, thread: str) -> tuple[str, str]:
        """Returns the thread's latest turn, and the node at which it stopped, or "" if it ended."""
        with self._database.outages():
            saved = await self._graph.aget_state({"configurable": {"thread_id": thread}})
        return saved.values.get("turn", ""), next(iter(saved.next), "")

    async def _send_again(self, question: Question, send: Callable[[Event], None]) -> bool:
        """Sends the events that the journal has for this turn. Returns True if it had ended."""
        kinds: tuple[Kind, ...] = ("findings", "commits", "answer", "proposal", "work")
        entries = await self._deps.journal.read(question.thread, kinds, turn=question.turn)
        for entry in entries:
            send(self._events.validate_python(entry.data))
        return any(entry.kind == "work" for entry in entries)

    async def _timeline(self, thread: str, saved: State) -> Timeline:
        """Returns the timeline, first saving an incident that 0.1.0 kept in the checkpoint."""
        timelines = self._deps.timelines
        timeline = await timelines.of(thread)
        if not timeline.incidents and (incident := incident_of(saved)):
            await timelines.add(thread, incident.entry())
        return timeline

    async def _start(self, question: Question, saved: State) -> State:
        deps = self._deps
        shortcut = await self._is_shortcut(question, saved)
        is_answerable = not shortcut or is_unsure(question.text)
        correction = bool(is_answerable) and await take_correction(question, deps)
        heard, no_model = await asyncio.gather(
            deps.journal.read(question.thread, HEARD, after=saved.get("heard", 0)),
            self._no_model(question),
        )
        kept, earlier = history.carry_over(
            saved.get("messages", []), saved.get("earlier", []), deps.limits.context_size // 4
        )
        asked = history.question_message(question.turn, _question_text(question, heard, correction))
        everything = cast(AnyMessage, RemoveMessage(REMOVE_ALL_MESSAGES))
        fresh = fresh_turn(question.turn, deps.limits, shortcut=shortcut, no_model=no_model)
        return fresh | State(
            correction=correction,
            messages=[everything, *kept, asked],
            earlier=earlier,
            heard=heard[-1].id if heard else saved.get("heard", 0),
            previous_turn=saved.get("turn", ""),
        )

    async def _is_shortcut(self, question: Question, saved: State) -> bool:
        deps, shortcut = self._deps, shortcut_for(question.text, self._deps)
        if shortcut and shortcut.needs_model and deps.model:
            return not await shortcut.needs_model(question.text, deps, _scope(question, saved))
        return shortcut is not None

    async def _no_model(self, question: Question) -> str:
        if self._deps.model is None:
            return NO_MODEL
        if await self._deps.tokens_today.total() >= self._deps.limits.tokens_per_day:
            return "Today's model budget is spent (`ONCALL_TOKENS_PER_DAY`, from midnight UTC)"
        return question.no_model

    async def _turn(
        self,
        question: Question,
        state: State,
        rollouts: tuple[SeenRollout, ...],
        send: Callable[[Event], None],
    ) -> Turn:
        evidence_log = EvidenceLog(self._evidence, question.thread, question.turn)
        await evidence_log.open({state["previous_turn"], state.get("brief_turn", "")})
        return Turn(
            deps=self._deps,
            question=question,
            scope=replace(_scope(question, state), rollouts=rollouts),
            evidence_log=evidence_log,
            deadline=time.monotonic() + self._deps.limits.turn_seconds,
            send=send,
        )


def _scope(question: Question, state: State) -> Scope:
    now, incident = question.at or time.time(), incident_of(state)
    recent = incident and now - incident.since < LONGEST_WINDOW
    window = Window(incident.since if incident and recent else now - DEFAULT_WINDOW, now)
    return Scope(now, question.zone, window, question.namespace)


def _question_text(question: Question, heard: Sequence[Entry], correction: bool) -> str:
    """Returns the time, what was said since the last turn, and then the question."""
    scope = _scope(question, State())
    lines = [f"Now: {datetime.fromtimestamp(scope.now, scope.zone):%a %d %b %Y %H:%M %Z}"]
    if question.namespace:
        lines.append(f"This channel's namespace: {question.namespace}")
    overheard = [entry for entry in heard if entry.kind != "question"]
    # The first message of a thread says what it is about.
    if unheard := len(overheard[1:-MOST_OVERHEARD]):
        overheard[1:-MOST_OVERHEARD] = [Entry("", "note", f"{unheard} messages are left out here.")]
    for entry in overheard:
        speaker = f"{entry.author} said" if entry.kind == "talk" else entry.kind.title()
        lines.append(f"{speaker}: {excerpt(entry.text, LONGEST_OVERHEARD[entry.kind])}")
    lines += notes_on(question.text, scope)
    if correction:
        lines.append(prompts.CORRECTED)
    return "\n".join([*lines, f"Question: {question.text}"])
