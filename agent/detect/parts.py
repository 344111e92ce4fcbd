"""Decides whether a rise in errors or latency is confined to some values of a label.

Such a set of values, for example one pod or one route, is called a part of the service.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from agent.signals.dimensions import Dimension
from agent.signals.measurement import Tally

# What a tally's amount counts: failed requests, the seconds that requests took, or downtime.
Measure = Literal["events", "seconds", "downtime"]

# A part must account for `_MOST` of the change, and rise `_CONTRAST` times more than the rest.
_MOST = 0.8
_CONTRAST = 5.0
# The accepted probability of naming a part by chance.
_CHANCE = 0.01
# With fewer requests, a label value's error rate or latency is mostly noise.
_FEWEST = 10
_FEWEST_EVENTS = 5
_LEAST_SLOWING = 1.25
_DOMINANT = 0.7
# Dimensions that say where code runs. On a tie, as for a canary alone on its node, the first is
# named.
PLACES: tuple[Dimension, ...] = ("version", "instance", "node", "zone")


@dataclass(frozen=True, slots=True)
class Tallies:
    """The tallies of one label's values in one period.

    `by_value` may be cut to a limit. `whole` is the total over all values, and `values` is their
    number.
    """

    by_value: Mapping[str, Tally]
    whole: Tally
    values: int


@dataclass(frozen=True, slots=True)
class Subset:
    """The values of one dimension that explain a change."""

    dimension: Dimension
    values: tuple[str, ...]
    # How many values there are in all.
    among: int
    # The error rate or latency during the incident: in these values, and in all others.
    level: float
    elsewhere: float
    # How much of the change is in these values, from 0 to 1.
    share: float


@dataclass(frozen=True, slots=True)
class _Change:
    """The actual and the expected amount of some label values during the incident."""

    amount: float
    expected: float
    trials: float

    @property
    def excess(self) -> float:
        return self.amount - self.expected

    @property
    def rise(self) -> float:
        return self.excess / self.trials if self.trials > 0 else 0.0

    @property
    def growth(self) -> float:
        return self.excess / self.expected if self.expected > 0 else math.inf

    @property
    def events(self) -> float:
        """The excess as a number of events, discounted for the noise of the usual ones."""
        return self.excess**2 / (self.amount + self.expected) if self.excess > 0 else 0.0


class Comparison:
    """Compares one label's values during the incident with the time before."""

    def __init__(self, measure: Measure, before: Tallies, during: Tallies) -> None:
        self._measure = measure
        self._values = during.values
        fewest = 0 if measure == "downtime" else _FEWEST

        def change(value: str, now: Tally) -> _Change:
            earlier = before.by_value.get(value, Tally())
            # A new pod or version has no history, so compare it with the whole service's.
            usual = earlier.level if earlier.trials > fewest else before.whole.level
            return _Change(now.amount, usual * now.trials, now.trials)

        self._changes = {v: change(v, t) for v, t in during.by_value.items() if t.trials > 0}
        listed = _sum(self._changes.values())
        unlisted = max(during.whole.trials - listed.trials, 0)
        self._whole = _Change(
            max(during.whole.amount, listed.amount),
            listed.expected + before.whole.level * unlisted,
            listed.trials + unlisted,
        )

    @property
    def rise(self) -> float:
        """By how much the whole service's level rose, or 0 if that may be chance."""
        whole = self._whole
        if self._measure == "seconds":
            slowed = whole.amount >= _LEAST_SLOWING * whole.expected > 0
            return whole.rise if slowed and whole.trials >= _FEWEST else 0.0
        sure = self._measure == "downtime" or whole.events >= _FEWEST_EVENTS
        return max(whole.rise, 0.0) if sure else 0.0

    def confined(self, dimension: Dimension) -> Subset | None:
        """Returns the values that account for the rise, or None if it is widespread or small."""
        if not self.rise:
            return None
        fewest = _FEWEST if self._measure == "seconds" else 0
        able = [v for v, change in self._changes.items() if v and change.trials >= fewest]
        ranked = sorted(able, key=lambda value: -self._changes[value].rise)
        splits = (ranked[:size] for size in range(1, min(len(ranked) + 1, self._values)))
        best = max(splits, key=self._evidence, default=[])
        if not best or not self._evidence(best):
            return None
        inside, rest = self._split(best)
        share = min(inside.excess / self._whole.excess, 1.0)
        # The rest is a difference of sums, so round away the floating-point error.
        levels = inside.amount / inside.trials, round(max(0.0, rest.amount) / rest.trials, 9)
        return Subset(dimension, tuple(best), self._values, *levels, share)

    def alike(self) -> int:
        """Returns the number of values if there are several and all rose alike, or else 0."""
        whole, changes = self._whole, self._changes.values()
        if not self.rise or not 1 < len(changes) == self._values:
            return 0
        return self._values if all(0.5 <= c.rise / whole.rise <= 2 for c in changes) else 0

    def _split(self, values: Sequence[str]) -> tuple[_Change, _Change]:
        inside, whole = _sum(self._changes[value] for value in values), self._whole
        return inside, _Change(
            whole.amount - inside.amount,
            whole.expected - inside.expected,
            whole.trials - inside.trials,
        )

    def _evidence(self, values: Sequence[str]) -> float:
        """Scores the evidence that the rise is in these values alone.

        Returns 0 if it is too weak.
        """
        (inside, rest), whole = self._split(values), self._whole
        share, traffic = min(inside.excess / whole.excess, 1), inside.trials / whole.trials
        if share < _MOST or not 0 < traffic < 1 - 1e-9 or inside.rise < _CONTRAST * rest.rise:
            return 0.0
        surprise = _divergence(share, traffic)
        if self._measure == "downtime":
            return surprise
        if self._measure == "seconds":
            # Compare relative growth too: if all routes slow tenfold, the slowest gains the most
            # seconds.
            apart = rest.trials >= _FEWEST and inside.growth >= _CONTRAST * rest.growth
            return surprise if apart else 0.0
        # Chernoff's bound on so many events falling there by chance, for any choice of values.
        choices = math.log(math.comb(self._values, len(values)))
        return max(whole.events * surprise - choices + math.log(_CHANCE), 0.0)


def compared(measure: Measure, before: Tallies, during: Tallies) -> Comparison:
    """Compares each label value with its own history, or with the whole service's.

    The latter is used if the former hides most of the rise. That happens when a route that always
    fails often gets more traffic, as a login route does in an attack.
    """
    own = Comparison(measure, before, during)
    pooled = Comparison(measure, replace(before, by_value={}), during)
    return pooled if measure == "events" and own.rise < pooled.rise / 2 else own


def best_parts(parts: Sequence[Subset]) -> list[Subset]:
    """Returns the parts worth reporting: at most one of `PLACES`, one route and one other label.

    One bad pod also shows in its node and its version, but less strongly. One bad node shows as
    strongly in its pods, but as several values. So the strongest part with the fewest values wins.
    """
    places = [part for part in parts if part.dimension in PLACES]
    sharpest = max((part.level for part in places), default=0)
    close = [part for part in places if part.level >= _MOST * sharpest]
    close.sort(key=lambda part: (len(part.values), PLACES.index(part.dimension)))
    best = [*close[:1], *[part for part in parts if part.dimension == "route"][:1]]
    others = (p for p in parts if p.dimension not in (*PLACES, "route") and is_sharper(p, best))
    return [*best, *sorted(others, key=lambda part: (len(part.values), -part.level))[:1]]


def is_sharper(part: Subset, others: Sequence[Subset]) -> bool:
    """Whether the part's error rate or latency is clearly higher than that of all `others`."""
    return all(other.level < _MOST * part.level for other in others)


def dominant(before: Tallies, during: Tallies) -> str:
    """The status that most of the new failures have, or ""."""
    scale = during.whole.trials / before.whole.trials if before.whole.trials > 0 else 0
    new = {
        status: max(tally.amount - scale * before.by_value.get(status, Tally()).amount, 0)
        for status, tally in during.by_value.items()
    }
    total = sum(new.values())
    found = (status for status, count in new.items() if count >= _DOMINANT * total)
    return next(found, "") if total >= _FEWEST_EVENTS else ""


def _sum(changes: Iterable[_Change]) -> _Change:
    listed = list(changes)
    return _Change(
        sum(c.amount for c in listed),
        sum(c.expected for c in listed),
        sum(c.trials for c in listed),
    )


def _divergence(seen: float, expected: float) -> float:
    """The Kullback-Leibler divergence of one share from another."""
    pairs = ((seen, expected), (1 - seen, 1 - expected))
    return sum(p * math.log(p / q) for p, q in pairs if p > 0)
