"""Explains why a selector matched nothing, so that the model's next query is right."""

import difflib
import re
from collections.abc import Awaitable, Callable, Sequence
from datetime import datetime

from promql_parser import Matcher, MatchOp

from agent.scope import Scope
from agent.topology.labels import SERVICE_LABELS
from agent.wording import clock, excerpt, listing
from stores.prometheus.store import MetricStore
from stores.types.telemetry import DAY, Window

_SHOWN = 12
# difflib is slow, and a large store has tens of thousands of names.
_COMPARED = 500
_POINTS = 300
# A query sees the samples of the last five minutes, so a step of four misses none.
_FINEST_STEP = 240


def closest(wanted: str, known: Sequence[str]) -> list[str]:
    """Returns all of `known`, those most like `wanted` first."""
    wanted = wanted.lower()[:100]
    words = set(re.findall(r"[^\W_]+", wanted))
    ranked = sorted(known, key=lambda name: -sum(word in name.lower() for word in words))
    alike = sorted(
        ranked[:_COMPARED],
        key=lambda name: -difflib.SequenceMatcher(None, wanted, name.lower()[:100]).ratio(),
    )
    return alike + ranked[_COMPARED:]


def no_such(kind: str, wanted: str, known: Sequence[str]) -> str:
    others = listing(closest(wanted, known), _SHOWN)
    there = f"there {'is' if len(known) == 1 else 'are'}: {others}" if known else "there are none"
    return excerpt(f"No {kind} `{wanted}`; {there}.", 800)


async def wrong_matcher(
    matchers: Sequence[Matcher],
    labels: Sequence[str],
    values_of: Callable[[str], Awaitable[list[str]]],
) -> str:
    """Describes the first label matcher that matches nothing, or returns ""."""
    demanding = [each for each in matchers if each.name != "__name__" and _needs_a_value(each)]
    for matcher in demanding[:4]:
        if matcher.name not in labels:
            meant = [name for name in SERVICE_LABELS if name in labels][:1]
            hint = meant and matcher.name in SERVICE_LABELS
            services = f" `{meant[0]}` names the service." if hint else ""
            return no_such("label", matcher.name, labels) + services
        values = await values_of(matcher.name)
        if matcher.op == MatchOp.Equal and matcher.value not in values:
            return no_such(matcher.name, matcher.value, values)
        if matcher.op == MatchOp.Re and not _may_match(matcher.value, values):
            anchored = " A regex must match the whole value."
            return no_such(f"{matcher.name} matching", matcher.value, values) + anchored
    return ""


async def nearest_data(store: MetricStore, selector: str, window: Window, scope: Scope) -> str:
    """Says when a selector's data starts after an empty window, or ended before it, or ""."""
    around = Window(window.start - DAY, scope.now)
    times, step = await _sample_times(store, selector, around)
    if not times:
        return ""
    has_ended = times[-1] < window.start
    edge = times[-1] if has_ended else next((t for t in times if t > window.end), times[-1])
    while step > _FINEST_STEP:
        gap = Window(edge, edge + step) if has_ended else Window(max(edge - step, window.end), edge)
        times, step = await _sample_times(store, selector, gap)
        edge = max([edge, *times]) if has_ended else min([edge, *times])
    moment, asked = (datetime.fromtimestamp(each, scope.zone) for each in (edge, window.end))
    when = clock(edge, scope) if moment.year == asked.year else f"{moment:%Y-%m-%d %H:%M}"
    return f"Data {'ends' if has_ended else 'starts'} at about {when}."


async def _sample_times(
    store: MetricStore, selector: str, window: Window
) -> tuple[list[float], float]:
    """Returns the sample times found at even steps through the window, and the step."""
    step = max(window.seconds // _POINTS, _FINEST_STEP)
    grid = Window(window.end - max(window.seconds // step, 1) * step, window.end)
    seen = await store.range(f"max(timestamp({selector}))", grid, step)
    if seen.series or step == _FINEST_STEP:
        return [float(time) for series in seen.series for time in series.values], step
    # Over years, all that a store has kept can lie between two points.
    between = await store.range(f"count(last_over_time({selector}[{step:.0f}s]))", grid, step)
    for series in between.series:
        end = float(series.times[0])
        return await _sample_times(store, selector, Window(end - step, end))
    return [], step


def _needs_a_value(matcher: Matcher) -> bool:
    if matcher.op == MatchOp.Re:
        return not _may_match(matcher.value, [""]) or matcher.value == ".+"
    return matcher.op == MatchOp.Equal and bool(matcher.value)


def _may_match(pattern: str, values: Sequence[str]) -> bool:
    """Whether the regex may match one of the values.

    Only simple patterns are tried, because Python's engine can take very long where RE2 does not.
    """
    if not re.fullmatch(r"[\w|./*+:-]{0,200}", pattern) or len(re.findall("[*+]", pattern)) > 2:
        return any(values)
    try:
        return any(re.fullmatch(pattern, value[:200]) for value in values)
    except re.error:
        return any(values)
