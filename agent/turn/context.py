"""What the nodes work with. None of it is saved in a checkpoint: it holds clients and tokens."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Generic, TypeVar
from zoneinfo import ZoneInfo

from agent.actions import Ledger, Proposer
from agent.events import Answer, Commits, Event, Findings, Progress, Proposed, Work, key_of
from agent.incidents.alerts import Alert
from agent.incidents.memory import Memory
from agent.incidents.runbooks import Runbooks
from agent.incidents.timeline import Timelines
from agent.parsing.inquiry import Inquiry
from agent.parsing.links import links_in, with_links
from agent.report.result import Report
from agent.scope import Scope
from agent.sweeper import Sweeper
from agent.tools.tool import AnyTool
from agent.turn.evidence_log import EvidenceLog
from guards.budget import Limits
from stores.db.alert_threads import AlertThreads
from stores.db.counters import Counter
from stores.db.inbox import Inbox
from stores.db.journal import Entry, Journal
from stores.db.threads import TERMINAL
from stores.sources import Sources

if TYPE_CHECKING:
    from agent.llm.client import Model

T = TypeVar("T")


@dataclass(frozen=True, slots=True, kw_only=True)
class Dependencies:
    """The clients, stores and limits that all turns share."""

    sources: Sources
    sweeper: Sweeper
    tools: Sequence[AnyTool]
    model: "Model | None"
    # None with neither a cluster nor an Alertmanager.
    proposer: Proposer | None
    ledger: Ledger
    journal: Journal
    timelines: Timelines
    inbox: Inbox
    episodes: AlertThreads
    memory: Memory
    # None unless a runbook folder is configured.
    runbooks: Runbooks | None
    tokens_today: Counter
    limits: Limits


async def _is_terminal(thread: str) -> bool:
    return thread.startswith(TERMINAL)


async def _nobody() -> Sequence[Sequence[str]]:
    return []


@dataclass(frozen=True, slots=True, kw_only=True)
class Question:
    """One message for the agent to answer, with who asked it and where."""

    thread: str
    # Asking again with the same id resumes that turn, or replays it if it had ended.
    turn: str
    text: str
    asker: str
    # The asker's id, to notify them by.
    user: str = ""
    zone: ZoneInfo
    # The text of the alert that the question was asked under. It gives "why?" its topic.
    about: str = ""
    namespace: str = ""
    alert: Alert | None = None
    # If a button sent this question: the key of the conclusion or incident that it was on.
    refers_to: str = ""
    # The moment to answer for, if that is not now.
    at: float | None = None
    # Why the model must not be asked, if it must not.
    no_model: str = ""
    # Returns whether this thread's readers may see incidents from the given other thread.
    may_recall: Callable[[str], Awaitable[bool]] = _is_terminal
    # The handle and the names of everyone in the workspace. None if they cannot be listed.
    people: Callable[[], Awaitable[Sequence[Sequence[str]] | None]] = _nobody

    @property
    def subject(self) -> str:
        return f"{self.text}\n{self.about}".strip()


@dataclass(slots=True)
class BackgroundWork(Generic[T]):
    """Work that runs beside a turn's nodes, and is cancelled when the turn ends."""

    task: asyncio.Task[T] | None = None

    def close(self) -> None:
        if self.task:
            self.task.cancel()


@dataclass(frozen=True, slots=True, kw_only=True)
class Turn:
    """What a node needs besides the state: the clients, the question and the deadline."""

    deps: Dependencies
    question: Question
    scope: Scope
    evidence_log: EvidenceLog
    # On the monotonic clock.
    deadline: float
    send: Callable[[Event], None]
    # The sweeps that this turn has recorded, oldest first.
    sweeps: list[Report] = field(default_factory=list)
    present: BackgroundWork[Report] = field(default_factory=BackgroundWork)
    commits: BackgroundWork[Commits | None] = field(default_factory=BackgroundWork)

    @property
    def inquiry(self) -> Inquiry:
        question, alert = self.question, self.question.alert
        if alert is None:
            return with_links(Inquiry(question.subject, self.scope), links_in(question.subject))
        # Ignore the alert's own links: they add nothing to its labels and start time.
        return with_links(alert.inquiry(question.subject, self.scope), links_in(question.text))

    def progress(self, text: str) -> None:
        self.send(Progress(text=text))

    async def publish(self, event: Findings | Commits | Answer | Proposed | Work) -> None:
        """Writes the event to the journal and then sends it, so that a crash cannot lose it."""
        await self.evidence_log.save()
        turn = self.question.turn
        entry = Entry(
            key_of(event, turn), event.kind, turn=turn, data=event.model_dump(mode="json")
        )
        await self.deps.journal.write(self.question.thread, entry)
        self.send(event)
