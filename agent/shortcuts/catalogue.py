"""Every shortcut, and "help", which lists those that this installation has."""

from agent.shortcuts import catching_up, charts, commits, orders, runbook, verdicts, watching
from agent.shortcuts.shortcut import Shortcut, say, words
from agent.turn.context import Dependencies, Turn
from agent.turn.state import State
from stores.types.telemetry import source_title

_FOLLOW_UPS = (
    "Ask what changed, who is affected, since when, why, which pods or routes, or how to fix it. "
    "Or ask for a service's logs or traces."
)


def shortcut_for(text: str, deps: Dependencies) -> Shortcut | None:
    return next((each for each in SHORTCUTS if each.available(deps) and each.matches(text)), None)


def abilities(deps: Dependencies) -> list[str]:
    asking = (
        "Ask anything, such as `why is checkout failing?`, then follow up in the thread."
        if deps.model
        else "Name a service or a time (`checkout since 14:05`), or paste a trace ID or a link."
    )
    following = [] if deps.model else [_FOLLOW_UPS]
    usages = [each.usage for each in SHORTCUTS if each.available(deps) and each.usage]
    return [f"- {line}" for line in (asking, *following, *usages)]


async def _help(_: State, turn: Turn) -> State:
    deps = turn.deps
    logs, traces = deps.sources.logs, deps.sources.traces
    stores = {
        "Prometheus": deps.sources.metrics,
        source_title(logs.source) if logs else "": logs,
        source_title(traces.source) if traces else "": traces,
        "Kubernetes": deps.sources.clusters,
    }
    reading = ", ".join(name for name, store in stores.items() if store) or "no source yet"
    return say(
        f"I find the cause of incidents in {reading}{'' if deps.model else ', with no model'}.",
        *abilities(deps),
        "- In Slack, `stop` ends a turn, and `mute` makes a thread mention-only until `unmute`.",
    )


# The first that matches wins.
SHORTCUTS = (
    Shortcut("", words(r"help|what can you do"), _help, is_free=True),
    *charts.SHORTCUTS,
    *watching.SHORTCUTS,
    *catching_up.SHORTCUTS,
    *runbook.SHORTCUTS,
    *commits.SHORTCUTS,
    *verdicts.SHORTCUTS,
    *orders.SHORTCUTS,
)
