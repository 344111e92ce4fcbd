"""What fan-outs of PromQL and of LogQL stores share: queries, series, label names and rules."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import TypeVar, cast

import numpy as np

from stores.fanout.base import Answers, C, FanOut
from stores.fanout.gaps import current_call
from stores.fanout.labels import for_source
from stores.fanout.roster import Member, shards
from stores.namespaces import PLAIN_CLUSTER_LABELS, cluster_in
from stores.prometheus.rules import ActiveAlert, RuleDefinition, Ruler, alerts_of, rules_of
from stores.samples import Samples
from stores.selectors import any_of, written
from stores.types.telemetry import Series

T = TypeVar("T")
Merge = Callable[[Sequence[Series]], Series]


class QueriedFanOut(FanOut[C]):
    async def rules(self) -> list[RuleDefinition]:
        """A rule that several members have is given once."""
        answers = await self._ask(lambda client, _: rules_of(cast(Ruler, client)), one_kind=True)
        found = chain(*answers.by_member.values())
        return list({repr(rule): rule for rule in found}.values())

    async def alerts(self) -> list[ActiveAlert]:
        answers = await self._ask(lambda client, _: alerts_of(cast(Ruler, client)), one_kind=True)
        found = (
            replace(alert, labels={**member.labels, **alert.labels})
            for member, alerts in answers.by_member.items()
            for alert in alerts
            if not self._clusters
            or (cluster_in(alert.labels) or cluster_in(member.declared)) in self._clusters
        )
        return list({frozenset(alert.labels.items()): alert for alert in found}.values())

    def _restricted(self, query: str, matchers: str) -> str:
        """Returns the query with these matchers in every selector."""
        raise NotImplementedError

    def _text(self, query: str, member: Member) -> str:
        """Returns the query as this member is asked it."""
        query = for_source(query, member.labels)
        if not (self._clusters and query):
            return query
        is_ours = cluster_in(member.declared) in self._clusters
        required = "" if is_ours else member.survey.cluster_label or "cluster"
        matchers = (
            f"{written(label)}=~{any_of(self._clusters | (set() if label == required else {''}))}"
            for label in PLAIN_CLUSTER_LABELS
        )
        return self._restricted(query, ",".join(matchers))

    async def _put(self, query: str, read: Callable[[C, str], Awaitable[T]]) -> Answers[T]:
        return await self._ask(
            lambda client, member: read(client, self._text(query, member)), query, one_kind=True
        )

    def _remember(self, query: str, answers: Answers[Samples]) -> None:
        for member, samples in reversed(list(answers.by_member.items())):
            if samples.series:
                self._roster.remember(query, member)

    def _merged(self, answers: Answers[Samples], merge: Merge, *, is_sum: bool) -> Samples:
        """Combines the members' series into one result.

        `merge` joins the copies of a series. For a sum, the shards' parts are then added.
        """
        members = list(answers.by_member)
        groups = shards(members) if is_sum else [members]
        group_of = {member: at for at, group in enumerate(groups) for member in group}
        found: dict[object, dict[int, list[Series]]] = defaultdict(lambda: defaultdict(list))
        for member, samples in answers.by_member.items():
            stamp = member.labels
            for series in samples.series:
                labels = {**stamp, **series.labels}
                copies = found[frozenset(labels.items())][group_of[member]]
                copies.append(replace(series, labels=labels))
        parts = ([_one(c, merge) for c in each.values()] for each in found.values())
        every = answers.by_member.values()
        return Samples(
            [_one(each, _summed) for each in parts],
            any(each.truncated for each in every),
            tuple(dict.fromkeys(chain(*(each.warnings for each in every), _warnings(answers)))),
            any(each.histograms for each in every),
            any(each.estimated for each in every),
        )

    def _names(self, answers: Answers[list[str]]) -> list[str]:
        filled = ((member, names) for member, names in answers.by_member.items() if names)
        return sorted({name for member, names in filled for name in (*names, *member.labels)})

    def _values(self, label: str, answers: Answers[list[str]]) -> list[str]:
        stamped = {member.labels[label] for member in answers.by_member if label in member.labels}
        return sorted(stamped.union(*answers.by_member.values()))


def fullest(copies: Sequence[Series]) -> Series:
    """Returns the copy of a series with the most points, and then the highest last value."""
    return max(copies, key=lambda s: (len(s.times), float(np.nan_to_num(s.values[-1:]).sum())))


def overlaid(copies: Sequence[Series]) -> Series:
    """Merges copies of a series by taking the highest value at each step, never the sum.

    A replica that was down has no value, or too low a sum or rate.
    """
    return _by_step(copies, np.fmax)


def _summed(parts: Sequence[Series]) -> Series:
    known = [replace(each, values=np.nan_to_num(each.values)) for each in parts]
    total, highest = _by_step(known, np.add, start=0), overlaid(parts)
    return replace(
        total, values=np.where(np.isfinite(highest.values), total.values, highest.values)
    )


def _by_step(found: Sequence[Series], join: np.ufunc, start: float = np.nan) -> Series:
    times, at = np.unique(np.concatenate([each.times for each in found]), return_inverse=True)
    values = np.full(len(times), start, dtype=float)
    join.at(values, at, np.concatenate([each.values for each in found]))
    return Series(found[0].labels, times, values)


def _one(found: Sequence[Series], merge: Merge) -> Series:
    return merge(found) if found[1:] else found[0]


def _warnings(answers: Answers[Samples]) -> Iterable[str]:
    """Yields a warning for each missing member, if the caller is not collecting gaps."""
    if current_call().gaps is None:
        yield from (f"{gap.title} did not answer ({gap.reason})" for gap in answers.missing)
