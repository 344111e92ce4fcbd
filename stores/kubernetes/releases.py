"""Judges each release in a workload's history: was it rolled back, and did it ever run?"""

from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Literal

from stores.kubernetes.revisions import Revision
from stores.kubernetes.templates import template_difference
from stores.types.telemetry import HOUR

Flaw = Literal["rolled_back", "unfinished", "short_lived", "blamed"]


class Releases:
    """A workload's revisions, grouped into releases.

    A release is a pod template. A restart makes a new revision of the same release.
    """

    def __init__(self, history: Sequence[Revision]) -> None:
        self._history = history

    def is_older(self, revision: Revision, *, than: Revision) -> bool:
        """Whether its release first ran before the other's did."""
        return self._order[revision.name] < self._order[than.name]

    def revisions_of(self, revision: Revision) -> list[Revision]:
        """Returns all of the same release, oldest first."""
        release = self._order[revision.name]
        return [each for each in self._history if self._order[each.name] == release]

    def flaw(self, revision: Revision, blamed: Collection[int] = ()) -> Flaw | None:
        """Returns the reason not to roll back to it, or None. `blamed` are revision numbers."""
        own = self.revisions_of(revision)
        uses = sorted(((n, each) for each in self._history for n in each.numbers), key=_number)
        if any(a in own and self.is_older(b, than=a) for (_, a), (_, b) in pairwise(uses)):
            return "rolled_back"
        numbers = [number for each in own for number in each.numbers]
        # An older revision is still serving, so this one's rollout never finished.
        serving = next((each for each in self._history if each.is_serving), None)
        if serving and serving.number < min(numbers):
            return "unfinished"
        if any(number in blamed for number in numbers):
            return "blamed"
        # If no pods show which revision ran, the only sign of a bad release is that it was replaced
        # within an hour.
        later = next((each for each in self._history if each.number > max(numbers)), None)
        hurried = later and later.time - own[0].created < HOUR and self._order[revision.name]
        return "short_lived" if hurried and not serving else None

    def others(self) -> list[Revision]:
        """Returns the revisions of other releases than the newest revision's, oldest first."""
        running = self.revisions_of(self._history[-1])
        return [each for each in self._history if each not in running]

    def last_good(self, blamed: Collection[int] = ()) -> Revision | None:
        return next((each for each in self.others()[::-1] if not self.flaw(each, blamed)), None)

    @cached_property
    def _order(self) -> dict[str, int]:
        """Maps each revision's name to its release's position, in order of first use."""
        firsts: list[Revision] = []
        order = {}
        for revision in sorted(self._history, key=lambda each: (each.created, each.numbers[0])):
            differs = (template_difference(f.template, revision.template).changes for f in firsts)
            place = next((i for i, changes in enumerate(differs) if not changes), len(firsts))
            order[revision.name] = place
            firsts += [revision] * (place == len(firsts))
        return order


def _number(use: tuple[int, Revision]) -> int:
    return use[0]
