"""The inputs and results of the checks on an answer."""

import re
from collections.abc import Awaitable, Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from guards.answers.sufficiency import Confidence
from stores.traces.store import TraceStore
from stores.types.evidence import Evidence, Origin, Reading
from stores.types.telemetry import Entity, Query

# Stands for the name in a claim of health that names no service.
EVERYTHING = "the system as a whole"
NAME = re.compile(r"[a-z0-9]+(?:[_-][a-z0-9]+)*")
# Numbers in a query that are not measurements: quantiles, row limits, scale factors and patterns.
_QUERY_CONSTANTS = re.compile(
    r'(?<=\()[\d.]+,|\* ?100\b|\b100 ?\*|[=!]~"[^"]*"|(?:~|regexp) ?`[^`]{60,}`|`{{if [^`]*`'
    r"|vector\(\d\)"
)
_QUOTED = re.compile(r'"[^"\n]*"|`[^`\n]*`')
_WORD = re.compile(r"\w+(?:[.-]\w+)*")


async def _none_of(_: Collection[str]) -> Collection[str]:
    return ()


@dataclass(frozen=True, kw_only=True)
class CheckContext:
    """Everything that can support an answer. The model's own earlier words cannot."""

    # The whole thread's, oldest first.
    evidence: Sequence[Evidence]
    turn: str
    # What people and alerts said in the thread, oldest first.
    said: Sequence[str] = ()
    # What code told the model besides the evidence: findings, inventory, action outcomes.
    brief: str = ""
    # The services known to exist. Those that a reading blames are known without this.
    services: Collection[Entity] = ()
    # Returns the known entities that a written name may mean, also by alias, pod name or namespace.
    meant: Callable[[str], Sequence[Entity]] = lambda _: ()
    trace_store: TraceStore | None = None
    # The origins that the model has tools for, and whether it may still call one.
    origins: Collection[Origin] = ()
    budget_remains: bool = False
    # The verb and the target's name of each action that the bot has carried out in this thread.
    actions_run: Collection[tuple[str, str]] = ()
    # Measures now, and returns those of the given names that are proven healthy.
    proven_healthy: Callable[[Collection[str]], Awaitable[Collection[str]]] = _none_of

    @cached_property
    def by_id(self) -> dict[str, Evidence]:
        return {item.id: item for item in self.evidence}

    @cached_property
    def recent(self) -> list[Evidence]:
        """This turn's evidence or, in a turn that read nothing, the last that was read."""
        turns = {item.turn for item in self.evidence}
        turn = self.turn if self.turn in turns or not turns else self.evidence[-1].turn
        return [item for item in self.evidence if item.turn == turn]

    @cached_property
    def service_names(self) -> set[str]:
        blamed = (fault.service for item in self.evidence for fault in item.reading.faults)
        return {service.name.lower() for service in (*self.services, *blamed)}

    def services_in(self, text: str) -> set[str]:
        return self.service_names.intersection(NAME.findall(text.lower()))

    def names_meant(self, word: str) -> set[str]:
        """Returns the known names that a word means: itself, or by alias, pod name or namespace."""
        return self.services_in(word) or {each.name.lower() for each in self.meant(word)}


@dataclass(frozen=True, slots=True)
class Review:
    """The result of checking an answer."""

    # With code's corrections: safe to show whether or not there are problems.
    text: str
    # Sentences for the model's one rewrite. Empty when the draft passed.
    problems: tuple[str, ...] = ()
    # The verified trace IDs, at their full width, as they are written in `text`.
    traces: dict[str, Query] = field(default_factory=dict)
    # The evidence that `text` cites.
    evidence: dict[str, Query] = field(default_factory=dict)
    cause: str | None = None
    confidence: Confidence | None = None


@dataclass(frozen=True, slots=True)
class Edit:
    """A replacement of `text[start:end]` in a draft.

    `problem` is what the model is told. An edit without one is applied, and causes no rewrite.
    """

    start: int
    end: int
    text: str
    problem: str = ""


def edited(text: str, edits: Iterable[Edit]) -> str:
    """The text with the edits applied."""
    pieces: list[str] = []
    done = 0
    # Two problems in one piece of code get one remark.
    changes = dict.fromkeys((edit.start, edit.end, edit.text) for edit in edits)
    for start, end, replacement in sorted(changes, key=lambda change: change[:2]):
        pieces += text[done:start], replacement
        done = max(done, end)
    return "".join([*pieces, text[done:]])


def supporting_text(reading: Reading) -> str:
    """Returns the text of a reading that an answer may rely on.

    The query counts only if it found something. Otherwise the model could support any figure by
    putting it in a query.
    """
    if reading.status in ("observed", "truncated"):
        # In a range, `m` is minutes and never millicores.
        query = _QUERY_CONSTANTS.sub("", reading.query.text).replace("m]", "min]")
        return f"{reading.text}\n{query}"
    asked = set(_WORD.findall(reading.query.text))
    # A server's error quotes the part of the request that it did not like.
    text = _QUOTED.sub("", reading.text) if reading.status == "failed" else reading.text
    return _WORD.sub(lambda word: "" if word[0] in asked else word[0], text)
