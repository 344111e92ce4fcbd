"""Defines `Period`: the time range under examination, and the normal time to compare it with."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from stores.types.telemetry import Window

# A problem begins up to this long before it shows in a rate, or before anyone notes the time.
UNSURE_SECONDS = 60.0
# A change or a fault this long before the first sign may still be its cause.
LEAD_SECONDS = 900.0


@dataclass(frozen=True, slots=True)
class Period:
    """The time range of one episode. `end` is infinite while the episode is ongoing."""

    start: float
    end: float = math.inf
    # Earlier episodes, which must not be counted as normal time.
    earlier: tuple[Window, ...] = ()

    @property
    def calm_until(self) -> float:
        """The end of the normal time: a minute before `start`, since onsets are found late."""
        return self.start - UNSURE_SECONDS

    def is_calm(self, time: float) -> bool:
        """Whether `time` is safely before the period and outside all earlier episodes."""
        return time < self.calm_until and not any(
            each.start - UNSURE_SECONDS <= time <= each.end for each in self.earlier
        )

    def is_timely(self, since: float | None) -> bool:
        """Whether something that began at `since` is recent enough to be the cause.

        True if unknown.
        """
        return since is None or self.start == math.inf or since >= self.start - LEAD_SECONDS

    def holds(self, time: float) -> bool:
        return self.start <= time <= self.end


def longest_calm(window: Window, episodes: Sequence[Window]) -> Window:
    """Returns the longest part of `window` with no episode, or all of it if none lasts a minute."""
    gaps, start = [], window.start
    for episode in sorted(episodes, key=lambda each: each.start):
        gaps.append(Window(start, min(episode.start - UNSURE_SECONDS, window.end)))
        start = max(start, episode.end)
    longest = max([*gaps, Window(start, window.end)], key=lambda gap: gap.seconds)
    return longest if longest.seconds >= UNSURE_SECONDS else window


def latest_calm(end: float, seconds: float, episodes: Sequence[Window]) -> Window:
    """Returns the latest window of `seconds` that ends by `end` and is outside all episodes."""
    for episode in sorted(episodes, key=lambda each: -each.end):
        if episode.start - UNSURE_SECONDS <= end and end - seconds <= episode.end:
            end = episode.start - UNSURE_SECONDS
    return Window(end - seconds, end)
