"""The questions that code answers by itself, whether or not there is a model."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from agent.actions import parse_request
from agent.events import Answer, Prose
from agent.proposing import propose
from agent.state import State, drafted
from agent.turn import Kit, Turn
from agent.wording import code


@dataclass(frozen=True, slots=True)
class Shortcut:
    # Its line in "help".
    usage: str
    matches: Callable[[str], object]
    reply: Callable[[State, Turn], Awaitable[State]]
    available: Callable[[Kit], object] = lambda _: True


def words(pattern: str) -> Callable[[str], object]:
    """Matches a whole message, whatever its case, courtesies and closing punctuation."""
    whole = re.compile(rf"(?is)\W*(?:please\W+)?(?:{pattern})(?:\W+(?:please|pls))?\W*")
    return lambda text: len(text) < 300 and whole.fullmatch(text)


def shortcut_for(text: str, kit: Kit) -> Shortcut | None:
    return next((each for each in SHORTCUTS if each.available(kit) and each.matches(text)), None)


def abilities(kit: Kit) -> list[str]:
    asking = (
        "Ask anything, such as `why is checkout failing?`, then follow up in the thread."
        if kit.model
        else "Name a service or a time (`checkout since 14:05`), or paste a trace ID."
    )
    usages = [each.usage for each in SHORTCUTS if each.available(kit) and each.usage]
    return [f"- {line}" for line in (asking, *usages)]


async def _help(_: State, turn: Turn) -> State:
    kit = turn.kit
    traces = kit.sources.traces
    stores = {
        "Prometheus": kit.sources.metrics,
        "Loki": kit.sources.logs,
        traces.source.title() if traces else "": traces,
        "Kubernetes": kit.sources.cluster,
    }
    reading = ", ".join(name for name, store in stores.items() if store) or "no source yet"
    lines = [
        f"I find the cause of incidents in {reading}{'' if kit.model else ', with no model'}.",
        *abilities(kit),
        "- In Slack, `stop` ends a turn, and `mute` makes a thread mention-only until `unmute`.",
    ]
    return drafted(Answer(text="\n".join(lines)))


async def _order(state: State, turn: Turn) -> State:
    question = turn.question
    request = parse_request(question.text)
    assert request is not None
    reason = Prose(text=f"Asked for by {code(question.asker)}.")
    offer = await propose(request, state, turn, asked_by=question.asker, reason=reason)
    return State(proposals=offer.ids) if offer.ids else drafted(Answer(text=offer.text))


SHORTCUTS = (
    Shortcut("", words(r"help|what can you do"), _help),
    Shortcut(
        "`roll payment back`, `restart cart` or `scale cart to 5` gets a card to approve.",
        parse_request,
        _order,
        lambda kit: kit.proposer,
    ),
)
