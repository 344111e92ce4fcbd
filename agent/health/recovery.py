"""Measures whether a symptom has recovered. Missing data never counts as recovery.

The service's other signals must be normal too, since failing fast lowers latency and losing all
traffic lowers errors.
"""

import asyncio
import math
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from agent.health.alerts import active_alerts, alert_vital, reports_problem
from agent.health.bad_periods import healthy_below, nearly_normal, without_gaps
from agent.health.proof import State, Vital, doubts
from agent.health.wording import doubt_phrase
from agent.signals.promql import outline, selector_text
from agent.signals.signal import Signal
from agent.topology.labels import service_of, stem
from agent.wording import code, excerpt, plain, quantity
from stores.errors import StoreError
from stores.prometheus.store import MetricStore
from stores.types.evidence import Bound, RuleCheck, Symptom
from stores.types.telemetry import Entity, Query, Window, fits

NO_ALL_CLEAR = "**That symptom is gone, but this is no all-clear.**"

_POINTS = 4
# Samples may be this many seconds old and still count as fresh, if the query's range allows.
_LATE_SECONDS = 120
_SHOWN_SECONDS = 900
# How many times slower or quieter than usual a short window may be by chance.
_LEEWAY = 4
# What one stray request can add over a short window: to an error rate, or in seconds to a mean.
_STRAY = 0.05
# A signal was affected by an incident if it rose `_RISEN`-fold, and by at least `_LEAST_RISE`.
_RISEN = 1.5
_LEAST_RISE = 0.01


@dataclass(frozen=True, slots=True)
class Recovery:
    """The result of measuring a symptom again."""

    verdict: Literal["recovered", "not_recovered", "unknown"]
    # Markdown, with the figures or with why there are none.
    text: str
    query: Query | None = None
    # For "recovered": a text saying that it was normal before too. Empty unless that was measured.
    unchanged: str = ""
    # For "recovered": whether `text` also reports a problem outside the incident.
    has_other_trouble: bool = False

    def lead(self, good_news: str) -> str:
        """For "recovered": returns the opening sentence, which is `good_news` if all is well."""
        return NO_ALL_CLEAR if self.has_other_trouble else good_news


# Checks a symptom's recovery against all other data at that moment. See `with_doubts`.
Confirm = Callable[[Recovery, Symptom, float], Awaitable[Recovery]]


def has_risen(signal: Signal, usual: float, during: float) -> bool:
    """Whether an error rate or latency was clearly worse during an incident than before it."""
    least = max(signal.floor or 0.0, _LEAST_RISE)
    return signal.kind != "traffic" and during >= max(_RISEN * usual, usual + least)


def usual_bound(entity: Entity, signal: Signal, query: str, usual: float, during: float) -> Bound:
    """Returns the limit that a request signal must stay within for the service to be healthy.

    It allows for the noise of a short window, unless the signal rose in the incident: then it must
    come back down.
    """
    if signal.kind == "traffic":
        return Bound(entity, signal.label, query, signal.unit, usual / _LEEWAY, "low")
    limit = _LEEWAY * usual + _STRAY if signal.kind == "latency" else usual + max(usual, 2 * _STRAY)
    if has_risen(signal, usual, during):
        limit = min(limit, nearly_normal(usual, during))
    return Bound(entity, signal.label, query, signal.unit, limit)


async def read_vitals(metrics: MetricStore, symptom: Symptom, now: float) -> list[Vital]:
    """Returns the current state of a symptom's related signals and alerts. Raises StoreError.

    The symptom itself is included as normal: the caller has to check that.
    """
    levels = await asyncio.gather(*(_level(metrics, b.query, symptom, now) for b in symptom.bounds))
    vitals = [Vital(symptom.service, symptom.label, "normal", shows_failure=True)]
    for bound, level in zip(symptom.bounds, levels, strict=True):
        query = Query("prometheus", bound.query, Window(now - _SHOWN_SECONDS, now))
        state = _state(bound, level)
        vitals.append(
            Vital(bound.entity, bound.label, state, value=level, unit=bound.unit, query=query)
        )
    about = {stem(vital.entity.name): vital.entity for vital in vitals if vital.entity}
    alerts, missing = await active_alerts(metrics, now)
    vitals += (Vital(None, what, "unread") for what in missing)
    for alert in filter(reports_problem, alerts):
        entity = service_of(alert.labels)
        if entity and (own := about.get(stem(entity.name))) and fits(entity, own):
            vitals.append(alert_vital(alert, entity, now))
    if symptom.rule and await _holds(metrics, symptom.rule, now):
        query = Query("prometheus", symptom.rule.query, Window(now - _SHOWN_SECONDS, now))
        vitals.append(Vital(None, symptom.rule.name, "firing", query=query))
    return vitals


async def _holds(metrics: MetricStore, rule: RuleCheck, moment: float) -> bool:
    """Whether the rule holds. True for a partial answer, which may lack the series that does."""
    answer = await metrics.instant(rule.query, moment)
    return bool(answer.series) or not answer.whole


def _state(bound: Bound, level: float | None) -> State:
    if level is None:
        return "stale"
    beyond = level < bound.limit if bound.bad == "low" else level > bound.limit
    return "abnormal" if beyond else "normal"


async def measure(
    metrics: MetricStore, symptom: Symptom, *, since: float, now: float, before_at: float
) -> Recovery:
    """Measures whether the symptom has recovered, using only data from after `since`.

    The text compares its level now with that at `before_at`. It reads only the symptom's own
    signals, so pass a recovery through `Confirm` before anyone is told.
    """
    name = f"{plain(symptom.service.name)} {plain(symptom.label)}"
    # Until then the query still looks at the time before `since`.
    clear = since + symptom.lookback
    if now < clear:
        return Recovery("unknown", f"It is too early to measure {name}.")
    step = max(symptom.lookback / 8, 1)
    moments = [moment for n in range(_POINTS) if (moment := now - n * step) >= clear]
    try:
        if symptom.rule and symptom.rule.is_symptom:
            return await _measure_rule(metrics, symptom, symptom.rule, moments, before_at)
        before, latest, *recent = [
            await _level(metrics, symptom.query, symptom, moment)
            for moment in (before_at, *moments)
        ]
        reporting = await _is_reporting(metrics, symptom, now)
        query = await _shown(metrics, symptom, before_at, now)
        vitals = await read_vitals(metrics, symptom, now) if latest is not None else []
    except StoreError as error:
        return Recovery("unknown", f"Measuring {name} failed: {plain(str(error))}")
    if latest is None or not reporting:
        return Recovery("unknown", f"There is no fresh data for {name}.", query)
    limit = healthy_below(symptom)
    was_normal = before is not None and before <= limit
    before = symptom.during if before is None else before
    # One short reading is noisy, so keep the figure from the findings unless it has really changed.
    if max(limit, symptom.during / 2) < before < symptom.during * 2:
        before = symptom.during
    was, is_, normal = (_figure(value, symptom) for value in (before, latest, symptom.normal))
    figures = f"{name}: {was} before, {is_} now (normal is {normal})."
    if latest > limit:
        if 0.6 * before < latest < 2 * before:
            # Show one figure: two noisy readings of an unchanged fault would look like a trend.
            figures = f"{name}: still {is_} (normal is {normal})."
        return Recovery("not_recovered", figures, query)
    own = doubts(vitals, [symptom.service])
    if any(level is None or level > limit for level in recent):
        # Other signals may only be lagging, so they are reported but decide nothing yet.
        dip = with_doubts(Recovery("unknown", figures), own)
        return Recovery("unknown", f"{dip.text} It is too early to call this a recovery.", query)
    unchanged = f"{name} was normal, and still is: {is_}." if was_normal else ""
    return with_doubts(Recovery("recovered", figures, query, unchanged), own)


def with_doubts(
    recovery: Recovery, own: Sequence[Vital], elsewhere: Sequence[Vital] = ()
) -> Recovery:
    """Returns the recovery, withdrawn if there are doubts about the incident itself (`own`).

    A doubt about anything else is only added to its text.
    """
    if own:
        is_bad = any(doubt.state == "abnormal" for doubt in own)
        doubt = next(each for each in own if each.state == "abnormal" or not is_bad)
        text = f"{recovery.text} But {_phrase(doubt)}."
        return Recovery("not_recovered" if is_bad else "unknown", text, recovery.query)
    if elsewhere:
        note = f" Elsewhere, {_phrase(elsewhere[0])}."
        text, unchanged = recovery.text + note, recovery.unchanged and recovery.unchanged + note
        return replace(recovery, text=text, unchanged=unchanged, has_other_trouble=True)
    return recovery


def _phrase(doubt: Vital) -> str:
    return doubt_phrase(doubt, doubt.entity.name if doubt.entity else "")


async def _shown(metrics: MetricStore, symptom: Symptom, before_at: float, now: float) -> Query:
    """Returns a query to link to, whose window shows the normal level, the incident and `now`."""
    onset = min(symptom.onset or before_at, before_at)
    start = onset - max(_SHOWN_SECONDS, (now - onset) / 4)
    query = without_gaps(symptom)
    if query != symptom.query and await _level(metrics, symptom.query, symptom, start) is None:
        return Query("prometheus", query, Window(start, now))
    # A graph's last point can fall a step short of its end, and so before the recovery.
    return Query("prometheus", symptom.query, Window(start, now + (now - start) / 20))


async def _measure_rule(
    metrics: MetricStore, symptom: Symptom, rule: RuleCheck, moments: list[float], before_at: float
) -> Recovery:
    """Measures recovery by whether an alert rule has stopped holding, at each of `moments`.

    They are newest first. A rule that stops holding for lack of data has not recovered.
    """
    now, name = moments[0], code(excerpt(rule.name, 100))
    query = await _shown(metrics, symptom, before_at, now)
    holds, *lately = await asyncio.gather(*(_holds(metrics, rule, moment) for moment in moments))
    levels = [await _level(metrics, symptom.query, symptom, at) for at in (before_at, now)]
    figures = [
        f"{quantity(level, symptom.unit)} {when}"
        for level, when in zip(levels, ("before", "now"), strict=True)
        if level is not None
    ]
    values = f": {', '.join(figures)}." if figures else "."
    if holds:
        return Recovery("not_recovered", f"The condition of {name} is still met{values}", query)
    if not await _is_reporting(metrics, symptom, now):
        return Recovery("unknown", f"There is no fresh data for the rule of {name}.", query)
    text = f"The condition of {name} is no longer met{values}"
    if any(lately):
        return Recovery("unknown", f"{text} It has only just stopped.", query)
    was_normal = levels[0] is not None and not await _holds(metrics, rule, before_at)
    unchanged = f"The condition of {name} was not met before, and is not met now."
    found = Recovery("recovered", text, query, unchanged if was_normal else "")
    return with_doubts(found, doubts(await read_vitals(metrics, symptom, now), [symptom.service]))


def _figure(value: float, symptom: Symptom) -> str:
    """Formats a value, rounding error rates and latencies to the two digits that are meaningful."""
    sampled = symptom.unit in ("ratio", "seconds")
    return quantity(float(f"{value:.2g}") if sampled else value, symptom.unit)


async def _level(metrics: MetricStore, query: str, symptom: Symptom, moment: float) -> float | None:
    """Returns the query's value at `moment`, or None if there is none or the answer is partial."""
    samples = await metrics.instant(query, moment, fresh=symptom.lookback)
    if not samples.whole:
        return None
    values = [float(value) for one in samples.series for value in one.values if not np.isnan(value)]
    return max(values, default=None)


async def _is_reporting(metrics: MetricStore, symptom: Symptom, now: float) -> bool:
    """Whether the symptom's metrics have new samples. `or vector(0)` would hide their absence."""
    selectors = {selector_text(one) for one in outline(symptom.query).selectors}
    # A long window still gives a rate from samples that ended in its first moments.
    seconds = math.ceil(min(symptom.lookback, max(symptom.lookback / 2, _LATE_SECONDS)))
    counts = (f"count(count_over_time({selector}[{seconds}s]))" for selector in sorted(selectors))
    return bool((await metrics.instant(" or ".join(counts), now)).series)
