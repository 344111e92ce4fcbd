"""The events that a turn yields. Slack, the terminal and `--json` each render them.

Every `text` is Markdown that has been checked. `[e3]` in it cites an entry of `evidence`. A trace
ID becomes a link only if it is in `traces`, and a URL only if it is in `urls`.
"""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from guards.answers.sufficiency import Confidence
from stores.types.evidence import Status
from stores.types.telemetry import Entity, EntityKind, Query

Verdict = Literal["suspect", "nothing_unusual", "no_data"]

LONGEST_LEAD = 1000


class Prose(BaseModel):
    """Markdown text, with the queries, traces and URLs that it may link to."""

    text: str
    evidence: dict[str, Query] = {}
    traces: dict[str, Query] = {}
    # The URLs in the text that come from the team's own runbook.
    urls: list[str] = []
    # The page on a code host for each commit ID and pull request in the text.
    pages: dict[str, Query] = {}

    def lead(self) -> "Prose":
        """Returns the first line, which holds the conclusion, cut to fit on a card."""
        line = self.text.partition("\n")[0]
        if len(line) > LONGEST_LEAD:
            line = line[:LONGEST_LEAD].rpartition(" ")[0] + " …"
        return Prose(text=line, evidence=self.evidence, traces=self.traces)


class Line(BaseModel):
    label: str
    times: list[float]
    values: list[float | None]


class Chart(BaseModel):
    title: str
    unit: str
    lines: list[Line]
    # Moments to draw as vertical rules, such as the onset and a rollout.
    marks: dict[str, float] = {}
    # The level at which an alert fires, drawn as a horizontal rule.
    threshold: float | None = None
    query: Query


class Suspect(BaseModel):
    service: str
    namespace: str = ""
    cluster: str = ""
    environment: str = ""
    kind: EntityKind = "service"
    score: float
    reason: str

    @property
    def identity(self) -> Entity:
        return Entity(self.service, self.namespace, self.cluster, self.environment, self.kind)


class Progress(BaseModel):
    """A progress line. Code writes it, since no text from the model is shown unchecked."""

    kind: Literal["progress"] = "progress"
    text: str


class Findings(Prose):
    """The result of a sweep, as it is shown."""

    kind: Literal["findings"] = "findings"
    verdict: Verdict
    confidence: Confidence | None = None
    suspects: list[Suspect] = []
    # The likeliest cause as a phrase with its citations, without details that go out of date.
    cause: str = ""
    # The items that `text` lists under its first line.
    facts: list[str] = []
    chart: Chart | None = None
    # `is_hasty`: a source missed its deadline. `is_correction`: these replace such findings.
    is_hasty: bool = False
    is_correction: bool = False


class ListedCommit(BaseModel):
    sha: str
    title: str
    author: str
    pull_request: str = ""
    # The release took it out, as a rollback does.
    is_removed: bool = False
    # A sentence of Markdown on what ties it to the fault. Empty if nothing does.
    reason: str = ""

    @property
    def short(self) -> str:
        return self.sha[:7]


class Commits(Prose):
    """The commits of the release that the findings suspect, or why they could not be read."""

    kind: Literal["commits"] = "commits"
    # The key of the `SuspectRelease`.
    release: str = ""
    # Empty if the look-up failed.
    repository: str = ""
    # The sentence of `text` that gives the two versions and the number of commits.
    summary: str = ""
    # The first few: those tied to the fault, and then the newest.
    commits: list[ListedCommit] = []


class Superseded(BaseModel):
    """The turn whose findings an answer replaces, and the proposals withdrawn with them."""

    turn: str
    cards: list[str] = []


class Answer(Prose):
    kind: Literal["answer"] = "answer"
    # Set when the answer names a cause.
    cause: str | None = None
    confidence: Confidence | None = None
    chart: Chart | None = None
    more_charts: list[Chart] = []
    supersedes: Superseded | None = None
    # A line written by code after the model's answer: what is still wrong, and which actions ran.
    measured: str = ""
    # When set, the text is a document to be handed over as a file of this name.
    filename: str | None = None


class Proposed(BaseModel):
    kind: Literal["proposal"] = "proposal"
    proposal_id: str


class Step(BaseModel):
    node: str
    seconds: float


class Read(BaseModel):
    query: Query
    status: Status


class Work(BaseModel):
    """The last event of a turn: how the answer was reached."""

    kind: Literal["work"] = "work"
    steps: list[Step]
    # By evidence id.
    reads: dict[str, Read]
    tokens: int
    rubric: Literal["passed", "rewritten", "mended"]


Event = Annotated[
    Progress | Findings | Commits | Answer | Proposed | Work, Field(discriminator="kind")
]


def key_of(event: Findings | Commits | Answer | Proposed | Work, turn: str) -> str:
    """Returns the event's unique key, which de-duplicates it in the journal and in Slack."""
    if isinstance(event, Proposed):
        return event.proposal_id
    if isinstance(event, Commits):
        return f"{turn}:commits:{event.release}"
    is_correction = isinstance(event, Findings) and event.is_correction
    return f"{turn}:{'correction' if is_correction else event.kind}"
