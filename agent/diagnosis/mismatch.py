"""Works out what may be said of the trouble asked about, when the sweep examined another.

"I found no incident" is good news about a whole window. It needs every episode of that window to be
about something else, and holds only for the time that has data.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from agent.health.proof import Vital
from agent.signals.measurement import covered
from agent.sweep.case import Case
from agent.sweep.episode_lists import episodes_in, is_examined_in, refined
from agent.sweep.fit import by_fit
from agent.sweep.outcome import FoundEpisode, Outcome
from stores.types.telemetry import Window


@dataclass(frozen=True, slots=True)
class Mismatch:
    """What the searched time holds of the trouble that was asked about."""

    # The searched time, as far as it has data without a break.
    window: Window
    # The episodes of that trouble, the largest first. A service that was asked about leads each.
    episodes: Sequence[FoundEpisode]
    # Why one could have been missed.
    doubts: Sequence[Vital]


def mismatch_of(outcome: Outcome, doubts: Sequence[Vital]) -> Mismatch:
    """`doubts` are the sweep's reasons against an all-clear."""
    case, history = outcome.case, outcome.history
    found = refined(history.episodes if history else (), episodes_in(case), case)
    fits = by_fit([each for each in found if not is_examined_in(each, case)], case.subject)
    own = filter(None, (_as_asked(fit.candidate, case) for fit in fits if not fit.is_mismatch))
    searched = history.case if history else case
    return Mismatch(
        _with_data(case.subject.asked or searched.scope.window, searched),
        sorted(own, key=lambda each: -each.episode.weight),
        [each for each in doubts if _could_hide(each, case)],
    )


def _as_asked(found: FoundEpisode, case: Case) -> FoundEpisode | None:
    """Returns the episode, led by the services asked about, or None if it spared them."""
    if not (noticed := case.subject.noticed):
        return found
    episode = found.episode.led_by(noticed)
    return replace(found, episode=episode) if episode.lead.entity in noticed else None


def _could_hide(doubt: Vital, case: Case) -> bool:
    if doubt.entity is None:
        return doubt.state in ("unread", "stale", "unseen")
    return doubt.entity in case.subject.noticed


def _with_data(window: Window, case: Case) -> Window:
    """Returns the window from the last break in the metrics of the services asked about."""
    grid, noticed = case.collected.grid, case.subject.noticed
    metrics = {key: m for key, m in case.measures.items() if m.source == "prometheus"}
    own = [m for (entity, _), m in metrics.items() if entity in noticed]
    known = covered(own or metrics.values() or case.measures.values(), grid)
    inside = (grid.times >= window.start) & (grid.times <= window.end)
    resumed = np.flatnonzero(inside[1:] & known[1:] & ~known[:-1]) + 1
    start = float(grid.times[resumed[-1]]) if len(resumed) else grid.window.start
    return Window(min(max(start, window.start), window.end), window.end)
