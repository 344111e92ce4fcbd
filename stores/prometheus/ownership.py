"""Finds the matcher that keeps a metric to the series that are known to be a team's own.

A series may name its namespace in any of several labels, or in its job, and a selector has no `or`.
So the server is asked which of them the team's series of each metric use.
"""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from stores.errors import BadQuery
from stores.namespaces import JOB_LABELS, NAMESPACE_LABELS
from stores.prometheus.promql import metric_of, parse_promql, vector_selectors
from stores.selectors import any_of, escape, quote, series_of, written

# Returns a label's values among the series that a selector finds, other teams' left out.
LookUp = Callable[[str, str], Awaitable[list[str]]]


@dataclass(frozen=True, slots=True, eq=False)
class Ownership:
    # Each matcher that proves a series to be the team's, with the metrics that need it. The most
    # used comes first, and there is at least one.
    proofs: Mapping[str, Collection[str]]
    # The jobs that have series of the team's, and their metrics that have series of nobody's.
    jobs: Collection[str] = ()
    unowned: Collection[str] = ()

    def matcher(self, metric: str) -> str:
        """Returns the matcher that keeps this metric to the team's series.

        `metric` is "" for a selector that names none. An unknown metric gets the most used matcher.
        """
        needed = self._needed(metric)
        if len(needed) > 1 and not self._is_partial(metric):
            return f"job=~{any_of(self.jobs)}"
        return next(iter(needed or self.proofs))

    def _is_partial(self, metric: str) -> bool:
        """Whether no one matcher finds all of the team's series and no others."""
        return len(self._needed(metric)) > 1 and (not metric or metric in self.unowned)

    def warnings(self, query: str) -> tuple[str, ...]:
        """Returns a warning for each metric of which the query misses some of the team's series."""
        metrics = {metric_of(each) for each in vector_selectors(parse_promql(query))}
        return tuple(
            f"only some of this channel's series of {metric} can be told from other teams'"
            for metric in sorted(metrics)
            if metric and self._is_partial(metric)
        )

    def _needed(self, metric: str) -> list[str]:
        return [proof for proof, names in self.proofs.items() if metric in names or not metric]


async def read_ownership(
    look_up: LookUp, allowed: frozenset[str], more_labels: Sequence[str]
) -> Ownership:
    jobs = quote("|".join(f"{escape(name)}/.*" for name in sorted(allowed)))
    tests = [(written(label), any_of(allowed)) for label in (*NAMESPACE_LABELS, *more_labels)]
    tests += [(label, jobs) for label in JOB_LABELS]
    proofs = [f"{label}=~{values}" for label, values in tests]
    lacking = [f"{label}!~{values}" for label, values in tests]
    # A series that has several proofs counts for the first alone.
    selectors = [series_of("", proof, *lacking[:at]) for at, proof in enumerate(proofs)]
    used: dict[str, Collection[str]] = {}
    # Google's managed Prometheus refuses these, and gives every series the label `namespace`.
    with suppress(BadQuery):
        found = await asyncio.gather(*(look_up("__name__", each) for each in selectors))
        by_use = sorted(zip(proofs, found, strict=True), key=lambda pair: -len(pair[1]))
        used = {proof: frozenset(names) for proof, names in by_use if names}
    if len(used) < 2:
        return Ownership(used or {proofs[0]: ()})
    own = set().union(*await asyncio.gather(*(look_up("job", series_of("", p)) for p in used)))
    nobodys = series_of("", '__name__=~".+"', f"job=~{any_of(own)}", *lacking)
    return Ownership(used, own, frozenset(await look_up("__name__", nobodys)))
