"""Answers requests for logs, traces, pods or counts by calling the model's tools directly."""

import asyncio
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from agent.incidents.incident import Incident
from agent.parsing.clauses import tidy
from agent.parsing.times import find_window
from agent.tools.tool import AnyTool
from agent.turn.context import Turn
from agent.wording import excerpt, plain
from stores.errors import BadQuery, StoreError
from stores.types.evidence import Reading
from stores.types.telemetry import MINUTE, Entity, Window

ASKS_TO_SEE = re.compile(
    r"(?i)\W*(?:(?:can|could) you |please )*(?:show|get|list|fetch|how many)\b"
)

_MOST_READINGS = 2
_MOST_CALLERS = 3
# How far back a question about now reads.
_PRESENT = 5 * MINUTE
# The first failures come up to a scrape or two before the onset that a rate shows.
_ONSET_LAG = 30
_ERRORS = re.compile(r"\b(err|fail|exception|5xx|500)")


@dataclass(frozen=True, slots=True)
class _Lookup:
    pattern: str
    # What is asked for, as in "I cannot read logs".
    what: str
    # The first of these tools that exists is used.
    tools: Sequence[str]
    arguments: Mapping[str, str] = field(default_factory=dict)

    @property
    def shows_impact(self) -> bool:
        """Whether it is about the requests that suffer, and not about where the cause runs."""
        return self.tools == ("break_down",) and self.arguments.get("by") in (
            None,
            "route",
            "status",
        )


_WHICH = r"\b(?:which|what|by|per|every|all|one|other) (?:\w+ )?"
# As in "cannot log in" and "it logs me out". The noun in "logs in prod" is not that.
_SIGNING_IN = (
    r"(?<!the )log(?:ged|ging)?[ -](?:back )?(?:in|into|out|on|off)\b(?! the (?:last|past))"
    r"|log(?:s|ged|ging)? (?:me|us|them|you|people|everyone|users|customers) (?:in|out|off)\b"
    r"|logs (?:out|off)\b"
)
# The first that matches wins.
_LOOKUPS = (
    _Lookup(
        rf"\b(?!{_SIGNING_IN})"
        r"(logs?|logg(?:ed|ing)|printing|error (?:line|message)s?|stack ?traces?|exceptions?)\b",
        "logs",
        ("search_logs", "pod_logs"),
    ),
    _Lookup(r"\b(traces?|spans?)\b", "traces", ("search_traces",)),
    *(
        _Lookup(rf"{_WHICH}(?:{words})s?\b", "request metrics", ("break_down",), {"by": label})
        for label, words in (
            ("route", "route|endpoint|path|url|handler"),
            ("instance", "pod|instance|replica"),
            ("status", "status code|statuse|code"),
            ("node", "node"),
            ("zone", "zone"),
        )
    ),
    _Lookup(r"\bevents?\b", "the cluster", ("kubernetes",), {"show": "events"}),
    _Lookup(r"\b(pods|replicas|restarts)\b", "the cluster", ("kubernetes",), {"show": "pods"}),
    _Lookup(
        r"\b(version|image|revision)s?\b", "the cluster", ("kubernetes",), {"show": "rollouts"}
    ),
    _Lookup(
        r"\b(?:how many|what (?:share|percent\w*|fraction))\b.*\b(request|call|error|fail|[45]xx)",
        "request metrics",
        ("break_down",),
    ),
)


def is_lookup(text: str) -> bool:
    """Whether it plainly asks to see something that `look_up` fetches, as in "show the logs"."""
    return bool(ASKS_TO_SEE.match(text) and _lookup_in(text))


def _lookup_in(text: str) -> _Lookup | None:
    said = tidy(text[:300])
    return next((each for each in _LOOKUPS if re.search(each.pattern, said)), None)


async def look_up(incident: Incident | None, turn: Turn, *, is_about_now: bool = False) -> str:
    """Returns what was asked for, or why it cannot be shown. "" if no such thing was asked for."""
    text, scope = turn.question.text, turn.scope
    if (lookup := _lookup_in(text)) is None:
        return ""
    tools = {tool.name: tool for tool in turn.deps.tools}
    tool = next((tools[name] for name in lookup.tools if name in tools), None)
    if tool is None:
        return f"I cannot read {lookup.what}: no source for that is set up."
    named = await turn.deps.sweeper.named(text, scope)
    if not named and (unknown := await turn.deps.sweeper.unknown(text, scope)):
        return unknown
    own = [each for each in named if incident and incident.involves(each)]
    entity = next(iter(own or named), incident.entity if incident else None)
    if entity is None:
        return "Say which service, as in `show the logs of checkout`."
    usual = (
        Window(scope.now - _PRESENT, scope.now)
        if is_about_now
        else _trouble(incident, entity, scope.now)
    )
    window = find_window(text, scope.now, scope.zone) or usual
    text, is_empty = await _read(lookup, tool, entity, window, turn)
    if not (is_empty and lookup.shows_impact and incident and not named):
        return text
    # A suspect that is dead, or is a database, counts no requests. Its callers do.
    callers = incident.affected[:_MOST_CALLERS]
    found = await asyncio.gather(*(_read(lookup, tool, each, window, turn) for each in callers))
    if not (shown := [each for each, is_empty in found if not is_empty]):
        return text
    lead = f"I see no requests of {plain(entity.name)} in that time. It affects these services:"
    return "\n\n".join([lead, *shown])


async def _read(
    lookup: _Lookup, tool: AnyTool, entity: Entity, window: Window | None, turn: Turn
) -> tuple[str, bool]:
    """Returns the answer for one entity, and whether the entity has no such data."""
    text, scope = turn.question.text, turn.scope
    given = {"service": entity.name, "name": entity.name, "namespace": entity.namespace}
    given |= {**lookup.arguments, **_times(window)}
    arguments = tool.arguments.model_validate(
        given | {"errors": bool(_ERRORS.search(tidy(text[:300])))}
    )
    turn.progress(tool.progress)
    try:
        readings = await tool.run(arguments, scope)
    except StoreError as error:
        text = f"I could not read that. {plain(excerpt(str(error), 400))}"
        return text, isinstance(error, BadQuery)
    title = f"{lookup.what.capitalize()}, for {plain(entity.name)}"
    text = "\n".join(quoted(title, each, turn) for each in readings[:_MOST_READINGS])
    return text, all(each.status == "empty" for each in readings)


def quoted(title: str, reading: Reading, turn: Turn) -> str:
    """Returns the reading as a code block under a title that cites it."""
    shown = reading.text.replace("`", "'")
    return f"{title} [{turn.evidence_log.cite(reading)}]\n```\n{shown}\n```"


def _trouble(incident: Incident | None, entity: Entity, now: float) -> Window | None:
    """Returns the time of the incident, if the entity has a part in it."""
    if incident is None or not incident.involves(entity):
        return None
    end = max(incident.end or now, min(incident.onset + MINUTE, now))
    return Window(incident.onset - _ONSET_LAG, end)


def _times(window: Window | None) -> dict[str, str]:
    moments = {"start": window.start, "end": window.end} if window else {}
    return {name: datetime.fromtimestamp(int(at), UTC).isoformat() for name, at in moments.items()}
