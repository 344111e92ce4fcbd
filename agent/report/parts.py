"""Writes which part of a service is affected, and which of its other series changed."""

from collections.abc import Iterator, Mapping, Sequence

from agent.detect.parts import Subset
from agent.report.facts import joined, title
from agent.report.result import Fact
from agent.signals import standard
from agent.sweep.breakdown import MAX_VALUES, Breakdown
from agent.sweep.case import Case
from agent.sweep.moved_series import MovedSeries
from agent.wording import code, excerpt, listing, plain, rough, value_of
from stores.selectors import selector
from stores.types.evidence import Reading
from stores.types.telemetry import Entity

_SHOWN = 3
# "Only on" is said, instead of "mostly on", if the part has this share of the rise and this many
# times the level of the rest.
_NEARLY_ALL = 0.95
_APART = 10


def describe(breakdown: Breakdown) -> str:
    """Markdown such as "only on a: 82% of requests there, 0% elsewhere; all with status 503"."""
    clauses = [_part(part, breakdown) for part in breakdown.parts]
    if breakdown.alike:
        every = "both" if breakdown.alike == 2 else f"all {breakdown.alike:,}"
        clauses.append(f"about the same on {every} {_noun('instance', breakdown)}s")
    if breakdown.status:
        clauses.append(f"{_how_many(breakdown)} with status {plain(breakdown.status)}")
    for dimension, count in breakdown.capped.items():
        values = f"{count:,} {_noun(dimension, breakdown)}s"
        clauses.append(f"of {values}, the {MAX_VALUES} busiest and worst were compared")
    return "; ".join(clauses)


def in_short(breakdown: Breakdown) -> str:
    """Like `describe`, but without figures, and empty unless it narrows the problem down."""
    clauses = [_where(part, breakdown) for part in breakdown.parts]
    if breakdown.status and breakdown.signal.kind == "rejections":
        clauses.append(f"{_how_many(breakdown)} with {plain(breakdown.status)}")
    return " and ".join(clauses)


def reading(breakdown: Breakdown, name: str) -> Reading:
    """Returns the evidence for `describe`. `name` is the service's."""
    text = f"{name} {breakdown.signal.label}: {describe(breakdown)}."
    return Reading(breakdown.query, "observed", breakdown.origin, text)


def part_facts(case: Case, breakdowns: Mapping[Entity, Breakdown]) -> Iterator[Fact]:
    """Yields the first suspect's breakdown, and any other that names a part."""
    for entity, each in breakdowns.items():
        name, is_first = case.topology.title(entity), entity == case.suspects[0]
        if is_first or each.parts:
            whose = "Its" if is_first else f"{title(case, entity)}'s"
            yield Fact(f"{whose} {each.signal.label}: {describe(each)}", (reading(each, name),))


def moved_fact(moved: Sequence[MovedSeries]) -> Fact | None:
    phrases = []
    for each in moved:
        series = excerpt(each.metric + (selector(each.labels) if each.labels else ""), 120)
        levels = " → ".join(rough(at, each.unit) for at in (each.shift.before, each.shift.after))
        shown = Reading(each.query, "observed", "metrics", f"{series}: {levels} at the onset.")
        phrases.append(Fact(f"{code(series)} {levels}", (shown,)))
    return joined("Moved at the same time: ", phrases, "; ") if phrases else None


def _part(part: Subset, breakdown: Breakdown) -> str:
    level, elsewhere = (rough(each, breakdown.signal.unit) for each in (part.level, part.elsewhere))
    if breakdown.signal.kind == "latency":
        # Quantiles cannot be added up across parts, so the mean is used.
        figure = f"mean {level}"
    elif breakdown.signal == standard.DOWN:
        figure = f"down {level} of the time"
    else:
        figure = f"{level} of requests"
    return f"{_where(part, breakdown)}: {figure} there, {elsewhere} elsewhere"


def _how_many(breakdown: Breakdown) -> str:
    return "all" if breakdown.is_only_status else "mostly"


def _where(part: Subset, breakdown: Breakdown) -> str:
    written = code if part.dimension == "route" else plain
    names = listing([written(value_of(part.dimension, value, 80)) for value in part.values], _SHOWN)
    noun = _noun(part.dimension, breakdown)
    if len(part.values) > 1:
        names = f"{len(part.values):,} of {part.among:,} {noun}s ({names})"
    elif part.dimension not in ("instance", "route"):
        names = f"{noun} {names}"
    alone = part.share >= _NEARLY_ALL and part.level >= _APART * part.elsewhere
    return f"{'only' if alone else 'mostly'} on {names}"


def _noun(dimension: str, breakdown: Breakdown) -> str:
    return "pod" if dimension == "instance" and breakdown.pods else plain(dimension)
