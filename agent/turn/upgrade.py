"""Upgrades the checkpoints of version 0.1.0 on read. A schema migration cannot change them."""

from dataclasses import asdict
from typing import Any

from agent.turn.state import State
from stores.types.telemetry import Entity

# Version 0.1.0 kept the hints at the end of the brief, under this heading.
_HINTS_HEADING = "\n\n# Earlier incidents: hints to check, never evidence to cite\n"


def upgrades(state: State) -> State:
    """Returns the keys of `state` that are in the old form, rewritten in the current one."""
    changes = State()
    if (brief := state.get("brief")) and "brief_conclusion" not in state:
        text, _, hints = brief.partition(_HINTS_HEADING)
        changes |= State(
            brief=text, brief_conclusion=text.splitlines()[1], hints=hints.splitlines()
        )
    if (incident := state.get("incident")) and "entity" not in incident:
        changes["incident"] = incident | {
            "entity": _first_suspect(incident),
            "affected": [{"name": name} for name in incident["affected"]],
        }
    return changes


def _first_suspect(incident: dict[str, Any]) -> dict[str, str]:
    return asdict(Entity(incident["service"], incident.get("namespace", "")))
