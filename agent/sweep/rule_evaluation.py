"""Evaluates an alert rule, and each of its terms, for the labels of one alert."""

import asyncio
import operator
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from agent.detect import time_left
from agent.detect.onset import stretches
from agent.signals.measurement import Floats, Grid
from agent.signals.promql import outline, selector_text
from agent.signals.rules.conditions import Condition, Recorded, Term, conditions_of, narrowed
from agent.signals.rules.narrowing import Narrowing
from agent.signals.rules.reading import ConditionValues, Evaluation, RuleState, TermValues
from stores.errors import TooLarge
from stores.logs.store import LogQLStore
from stores.prometheus.store import MetricStore
from stores.types.telemetry import Series, Window

Labels = Mapping[str, str]

_MOST_ALTERNATIVES = 4
_MOST_ALSO = 2
_IS_MET = {
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
}


@dataclass(frozen=True, slots=True)
class RuleEvaluator:
    """Runs a rule's queries over a grid. Every method raises StoreError."""

    store: MetricStore | LogQLStore
    recorded: Recorded
    grid: Grid

    async def evaluate(
        self, query: str, labels: Labels, words: Collection[str]
    ) -> tuple[RuleState, Evaluation, Labels]:
        """Returns the rule's state for the series with `labels`, its values, and all its labels.

        If several series match, it takes the one with the most label values among `words`, and then
        the one that held last.
        """
        to = self._narrowing(labels, exact=False)
        results = [each for each in await self._range(narrowed(query, to)) if _fits(each, labels)]
        instance = max(
            results, key=lambda s: (values_among(s.labels, words), s.times[-1]), default=None
        )
        if instance:
            labels = {k: v for k, v in instance.labels.items() if k != "__name__"}
            to = self._narrowing(labels, exact=True)
        holding = np.isfinite(self._placed(instance, any_value=True))
        start, end = (stretches(holding) or [(0, 0)])[-1]

        alternatives = conditions_of(query, self.recorded, to)[:_MOST_ALTERNATIVES]
        read = await asyncio.gather(*(self._condition(c, labels, end - 1) for c in alternatives))
        main = max(read, key=lambda each: (_is_met(each, end - 1), each.measured.has_data))
        times, is_absence = self.grid.times, main.condition.kind == "absence"
        evaluation = Evaluation(
            self.grid,
            self.store.source,
            narrowed(query, to),
            main,
            held=Window(float(times[start]), float(times[end - 1])) if instance else None,
            is_open_ended=not (start and (is_absence or _has_past(main, start))),
        )
        state: RuleState = "holds"
        if holding[-1]:
            evaluation = await self._with_parts(evaluation, labels)
        elif await self._is_reporting(main):
            state = "ended" if instance else "quiet"
        else:
            state = "no_data"
        return state, evaluation, labels

    def _narrowing(self, labels: Labels, *, exact: bool) -> Narrowing:
        """Returns the restriction to `labels`.

        Empty for Loki, where they may not be stream labels.
        """
        return Narrowing(labels if self.store.source == "prometheus" else {}, exact)

    async def _with_parts(self, evaluation: Evaluation, labels: Labels) -> Evaluation:
        main = evaluation.main
        also, operands = await asyncio.gather(
            asyncio.gather(*(self._condition(c, labels) for c in main.condition.also[:_MOST_ALSO])),
            asyncio.gather(*(self._term(term, labels) for term in main.condition.operands)),
        )
        # `count(up == 0) / count(up)` has no value while all is well, but its divisor has.
        before = self.grid.times < (evaluation.held or self.grid.window).start
        is_open_ended = evaluation.is_open_ended and not any(
            np.isfinite(each.values[before]).any() for each in operands
        )
        evaluation = replace(evaluation, also=also, operands=operands, is_open_ended=is_open_ended)
        forecast = next((each for each in (main, *also) if each.condition.forecast), None)
        if forecast and forecast.condition.forecast:
            projected = await self._term(forecast.condition.forecast[0], labels)
            evaluation = replace(evaluation, projected=projected)
        left = filter(None, _times_left(evaluation, forecast))
        return replace(evaluation, seconds_left=min(left, default=None))

    async def _condition(
        self, condition: Condition, labels: Labels, at: int = -1
    ) -> ConditionValues:
        """Reads a condition's values.

        Of several matching series, it takes the worst at point `at`.
        """
        term, limit = condition.measured, condition.threshold
        found, limits = await asyncio.gather(
            self._range(term.query), self._range(limit.query if isinstance(limit, Term) else "")
        )

        def values_of(series: Series | None) -> ConditionValues:
            threshold = None
            if isinstance(limit, Term):
                threshold = self._placed(_closest(limits, series.labels if series else labels))
            elif limit is not None:
                threshold = np.full(len(self.grid.times), limit)
            return ConditionValues(
                condition,
                TermValues(term, self._placed(series) * term.scale),
                None if threshold is None else threshold * term.scale,
            )

        def badness(each: ConditionValues) -> tuple[bool, float]:
            value = each.measured.values[at] * (-1 if "<" in condition.sign else 1)
            return _is_met(each, at), float(np.nan_to_num(value, nan=-np.inf))

        best = max((_agreement(each, labels) for each in found), default=0)
        fitting = [values_of(each) for each in found if _agreement(each, labels) == best]
        return max(fitting, key=badness) if fitting else values_of(None)

    async def _term(self, term: Term, labels: Labels) -> TermValues:
        """Reads a term's values. They are NaN if several series match, as the rule sums them."""
        found = await self._range(term.query)
        return TermValues(term, self._placed(found[0] if len(found) == 1 else None) * term.scale)

    async def _is_reporting(self, main: ConditionValues) -> bool:
        """Whether the rule's metrics still have samples, even if its expression has no value.

        For example, `count(up == 0)` has none while all is well.
        """
        if np.isfinite(main.measured.values[-1]):
            return True
        selectors = outline(main.measured.term.query).selectors
        if not selectors or self.store.source != "prometheus":
            return False
        query = f"count({selector_text(selectors[0])})"
        return bool((await self.store.instant(query, self.grid.window.end)).series)

    async def _range(self, query: str) -> list[Series]:
        if not query:
            return []
        answer = await self.store.range(query, self.grid.window, self.grid.step)
        if not answer.whole:
            raise TooLarge(self.store.source, "only a part of its answer could be read")
        return answer.series

    def _placed(self, series: Series | None, *, any_value: bool = False) -> Floats:
        """Aligns a series to the grid. With `any_value`, infinity and NaN count as samples too."""
        if series is None:
            return np.full(len(self.grid.times), np.nan)
        return self.grid.place(replace(series, values=series.times) if any_value else series)


def values_among(labels: Labels, words: Collection[str]) -> int:
    """Returns how many of the labels' values are among `words`."""
    return sum(value in words for value in labels.values())


def _fits(series: Series, labels: Labels) -> bool:
    return all(series.labels.get(name, value) == value for name, value in labels.items())


def _agreement(series: Series, labels: Labels) -> int:
    return sum(series.labels.get(name) == value for name, value in labels.items())


def _closest(found: Sequence[Series], labels: Labels) -> Series | None:
    return max(found, key=lambda series: _agreement(series, labels), default=None)


def _is_met(read: ConditionValues, at: int) -> bool:
    value = read.measured.values[at]
    if read.threshold is None:
        return bool(np.isnan(value)) == (read.condition.kind == "absence")
    return bool(np.isfinite(value) and _IS_MET[read.condition.sign](value, read.threshold[at]))


def _has_past(read: ConditionValues, start: int) -> bool:
    return bool(np.isfinite(read.measured.values[:start]).any())


def _times_left(evaluation: Evaluation, forecast: ConditionValues | None) -> Iterator[float | None]:
    """Yields estimates of the time left, from the recent trend and from the rule's own forecast.

    The latter looks back hours, so alone it would miss a recent speed-up.
    """
    main, times, projected = evaluation.main, evaluation.grid.times, evaluation.projected
    if main.condition.can_fill and main.condition.sign[0] in "<>":
        yield time_left.by_trend(
            times, main.measured.values, 0 if "<" in main.condition.sign else 1
        )
    if projected and forecast and forecast.condition.forecast and forecast.threshold is not None:
        end, ahead = float(forecast.threshold[-1]), forecast.condition.forecast[1]
        predicted = float(forecast.measured.values[-1])
        yield time_left.by_trend(times, projected.values, end)
        yield time_left.by_forecast(projected.values, predicted, ahead, end)
