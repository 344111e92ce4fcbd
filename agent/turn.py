"""What the nodes work with. None of it is saved in a checkpoint: it holds clients and tokens."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from agent.actions import Proposer
from agent.events import Answer, Event, Findings, Progress, Proposed, Work
from agent.notebook import Notebook
from agent.scope import Scope
from agent.sweep import Sweeper
from agent.tools.tool import AnyTool
from guards.budget import Limits
from stores.db.counters import Counter
from stores.db.journal import Entry, Journal
from stores.sources import Sources

if TYPE_CHECKING:
    from agent.model import Model


@dataclass(frozen=True, slots=True, kw_only=True)
class Kit:
    """The same for every turn."""

    sources: Sources
    sweeper: Sweeper
    tools: Sequence[AnyTool]
    model: "Model | None"
    # None without a cluster.
    proposer: Proposer | None
    journal: Journal
    tokens_today: Counter
    limits: Limits


@dataclass(frozen=True, slots=True)
class Alert:
    labels: Mapping[str, str] = field(default_factory=dict)
    expression: str = ""
    started_at: float | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Question:
    """Its text, and all that was said before it, is already redacted and in the journal."""

    thread: str
    # Asking again with the same id resumes that turn, or replays it if it had ended.
    turn: str
    text: str
    asker: str
    zone: ZoneInfo
    # The alert that it was asked under, which says what "why?" is about.
    about: str = ""
    namespace: str = ""
    alert: Alert = field(default_factory=Alert)

    @property
    def subject(self) -> str:
        return f"{self.text}\n{self.about}".strip()


@dataclass(frozen=True, slots=True, kw_only=True)
class Turn:
    kit: Kit
    question: Question
    scope: Scope
    notebook: Notebook
    # On the monotonic clock.
    deadline: float
    send: Callable[[Event], None]

    def progress(self, text: str) -> None:
        self.send(Progress(text=text))

    async def publish(self, event: Findings | Answer | Proposed | Work) -> None:
        """Journals the event first, so that it can be sent again after a crash."""
        await self.notebook.save()
        turn = self.question.turn
        key = event.proposal_id if isinstance(event, Proposed) else f"{turn}:{event.kind}"
        entry = Entry(key, event.kind, turn=turn, data=event.model_dump(mode="json"))
        await self.kit.journal.write(self.question.thread, entry)
        self.send(event)
