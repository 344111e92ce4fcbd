"""Reads alert rules and active alerts, and evaluates the rule of one alert.

A ruler is any server that evaluates rules: Prometheus, Loki's ruler or Grafana.
"""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from agent.health.alerts import ALERTS, active_alerts, reports_problem, urgency
from agent.parsing.alerts import AskedAlert
from agent.signals.components.schema import Component
from agent.signals.measurement import Grid
from agent.signals.rules.book import RuleBook, series_labels
from agent.signals.rules.conditions import conditions_of
from agent.signals.rules.objects import AlertObject, object_of
from agent.signals.rules.reading import AlertReading, Evaluation, KnownAlert
from agent.sweep.cuts import Cut
from agent.sweep.discovery import Catalog
from agent.sweep.reads import Cached, Reads
from agent.sweep.rule_evaluation import Labels, RuleEvaluator, values_among
from agent.topology.expressions import pinned_labels
from stores.errors import StoreError
from stores.fanout.gaps import PartDown, current_call, with_gaps
from stores.logs.store import LogQLStore, speaks_logql
from stores.namespaces import is_readable
from stores.prometheus.rules import ActiveAlert, RuleDefinition, Ruler, alerts_of, rules_of
from stores.prometheus.store import MetricStore
from stores.sources import Sources
from stores.types.telemetry import MINUTE, Entity, Window, source_title

# The first sweep, and one for an alert, wait longer for a slow ruler than others do.
_LONG_WAIT_SECONDS = 3.0
_SHORT_WAIT_SECONDS = 0.5
_EVALUATION_SECONDS = 5.0
_POINTS = 120
_MOST_TRIED = 3


@dataclass(frozen=True, slots=True)
class KnownRules:
    book: RuleBook
    # The rulers that have alerting rules, or may have some that could not be listed.
    rulers: Sequence[Ruler] = ()
    # Whether every ruler answered.
    whole: bool = True


@dataclass(frozen=True, slots=True)
class _Listed:
    """A ruler's rules. Unlike a list it is truthy when empty, so that `Cached` keeps it."""

    rules: Sequence[RuleDefinition]
    # False if one of several stores did not answer.
    whole: bool = True

    @property
    def may_alert(self) -> bool:
        return not (self.whole and all(each.is_recording for each in self.rules))


class RuleDiscovery:
    """Reads and caches every ruler's rules.

    A ruler that fails is not counted as a failed source, but it is still asked for its alerts.
    """

    def __init__(self, sources: Sources, patience: float) -> None:
        self._patience = patience
        rulers: list[Ruler | None] = [sources.metrics, _loki(sources), sources.grafana]
        self._cached = {ruler: Cached(partial(_list, ruler)) for ruler in rulers if ruler}
        self._last: tuple[list[_Listed | None], KnownRules] | None = None

    async def aclose(self) -> None:
        for cached in self._cached.values():
            await cached.aclose()

    async def known(self, now: float, *, for_an_alert: bool) -> KnownRules:
        async def get(cached: Cached[_Listed]) -> _Listed | None:
            with suppress(StoreError, TimeoutError):
                async with asyncio.timeout(seconds):
                    return await cached.get(now)
            return None

        is_worth_it = for_an_alert or self._last is None
        seconds = min(_LONG_WAIT_SECONDS if is_worth_it else _SHORT_WAIT_SECONDS, self._patience)
        found = await asyncio.gather(*map(get, self._cached.values()))
        if self._last is None or self._last[0] != found:
            listed = zip(self._cached, found, strict=True)
            rulers = [ruler for ruler, each in listed if not each or each.may_alert]
            book = RuleBook(rule for each in found if each for rule in each.rules)
            whole = all(each and each.whole for each in found)
            self._last = found, KnownRules(book, rulers, whole)
        return self._last[1]


async def _list(ruler: Ruler, _now: float) -> _Listed:
    rules = await rules_of(ruler)
    return _Listed(rules, all(gap.is_covered or gap.part for gap in current_call().gaps or ()))


@dataclass(frozen=True, slots=True)
class RuleReader:
    """One sweep's reads of rules and alerts. Nothing here raises a `StoreError`."""

    sources: Sources
    catalog: Catalog
    rules: KnownRules
    reads: Reads
    now: float

    async def problem_alerts(self, time: float) -> list[KnownAlert]:
        """Returns the alerts at `time`, without heartbeats and notices, most urgent first."""
        alerts, book = sorted(await self._active(time), key=urgency), self.rules.book
        rules = {a.name: rule for a in alerts for rule in book.alerting.get(a.name, [])[:1]}
        metrics = {name: self._metrics(rule) for name, rule in rules.items()}
        return [
            KnownAlert(each, self._object(each.labels, metrics.get(each.name, ())))
            for each in alerts
            if reports_problem(each, rules[each.name].query if each.name in rules else "")
        ]

    def about(self, asked: AskedAlert) -> AlertObject | None:
        """Returns the alert's object without any query, or None if its rule is unknown."""
        labels = dict(asked.labels)
        for rule in self.rules.book.rules_for(asked.name, labels, asked.expression)[:1]:
            return self._object({**pinned_labels(rule.query), **labels}, self._metrics(rule), rule)
        return None

    async def read(self, asked: AskedAlert, window: Window) -> AlertReading:
        """Finds the alert's rule, and evaluates it over `window`."""
        instance = await self._instance(asked, window.end)
        labels = dict(asked.labels) or (instance.labels if instance else {})
        unread = AlertReading(
            asked.name,
            self._object(labels, ()),
            "not_found",
            reason="" if self.rules.whole else "not all rules could be read",
            is_reported=bool(asked.labels or asked.started_at or instance),
            is_pending=bool(instance and instance.is_pending and not asked.labels),
        )
        # A sweep's time is whole seconds, and may be a moment before the alert began.
        started = asked.started_at or 0
        if window.end <= started < window.end + MINUTE:
            window = Window(window.start, started + 0.001)
        readings = []
        for rule in self.rules.book.rules_for(asked.name, labels, asked.expression)[:_MOST_TRIED]:
            reading = await self._read_rule(rule, labels, asked, window, unread)
            if reading.holds and reading.evaluation:
                since = instance.since if instance else None
                return replace(reading, evaluation=_begun(reading.evaluation, since or started))
            readings.append(reading)
        return min(readings, key=lambda each: each.state != "ended", default=unread)

    async def _read_rule(
        self,
        rule: RuleDefinition,
        labels: Labels,
        asked: AskedAlert,
        window: Window,
        unread: AlertReading,
    ) -> AlertReading:
        pinned = pinned_labels(rule.query)
        about = self._object({**pinned, **labels}, self._metrics(rule), rule)
        failed = replace(unread, about=about, state="failed")
        store = _loki(self.sources) if rule.source == "loki" else self.sources.metrics
        if not all(is_readable(each, self.sources.namespaces) for each in (labels, pinned)):
            return replace(unread, state="failed", reason="I may not read its namespace")
        if store is None or not rule.query:
            return replace(failed, reason=rule.obstacle or "I am not connected to its data source")
        if self.reads.is_down(rule.source):
            return replace(failed, reason=self.reads.failures[rule.source].reason)
        evaluator = RuleEvaluator(store, self.rules.book.recorded, Grid.over(window, _POINTS))
        evaluate = partial(evaluator.evaluate, rule.query, series_labels(labels, rule), asked.words)
        seconds = min(_EVALUATION_SECONDS, self.reads.deadlines[rule.source])
        try:
            async with asyncio.timeout(seconds):
                result, gaps = await with_gaps(evaluate, seconds / 2, self.reads.gaps)
        except TimeoutError:
            return replace(failed, reason="its query took too long")
        except StoreError as error:
            return replace(failed, reason=error.reason)
        if isinstance(result, PartDown):
            return replace(failed, reason=result.reason)
        state, evaluation, own = result
        # The rule may hold in the very store that did not answer.
        missing = [gap for gap in gaps if gap.source == rule.source and not gap.is_covered]
        if state != "holds" and missing:
            return replace(failed, reason=f"{min(missing).title} did not answer")
        about = self._object({**pinned, **labels, **own}, evaluation.main.condition.metrics, rule)
        return replace(unread, about=about, state=state, evaluation=evaluation, reason="")

    async def _instance(self, asked: AskedAlert, time: float) -> ActiveAlert | None:
        """Returns the active alert that `asked` means, ignoring labels that only `asked` has."""
        given = dict(asked.labels)
        alike = (
            each
            for each in await self._active(time)
            if each.name == asked.name and all(each.labels.get(k, v) == v for k, v in given.items())
        )
        return min(
            alike, key=lambda a: (-values_among(a.labels, asked.words), urgency(a)), default=None
        )

    async def _active(self, time: float) -> list[ActiveAlert]:
        """Returns the alerts at `time`, from the `ALERTS` series where there is one.

        A ruler's alerts API is the fallback, since it shows only the present.
        """
        store, asking = self.sources.metrics, []
        has_series = store and ALERTS in self.catalog.metrics.names
        if store and has_series:
            asking.append(self._written_alerts(store, time))
        if time >= self.now - MINUTE:
            rulers = (each for each in self.rules.rulers if not (has_series and each is store))
            asking += map(self._listed_alerts, rulers)
        return [alert for found in await asyncio.gather(*asking) for alert in found]

    async def _written_alerts(self, store: MetricStore, time: float) -> list[ActiveAlert]:
        found = await self.reads.ask("prometheus", active_alerts, store, time)
        alerts, missing = found or ([], [])
        self.reads.cuts.update(map(Cut, missing))
        return alerts

    async def _listed_alerts(self, ruler: Ruler) -> list[ActiveAlert]:
        """Returns a ruler's alerts, and records a cut for each of its stores that gave none."""
        source = self._source_of(ruler)
        what = "which alerts are firing in"
        failed = Cut(f"{what} {source_title(source)}", store=(source, ""))
        # Wait for a ruler that is down only once in a sweep.
        if failed in self.reads.cuts:
            return []
        seconds = min(_LONG_WAIT_SECONDS, *self.reads.deadlines.values())
        try:
            async with asyncio.timeout(seconds):
                found, gaps = await with_gaps(
                    lambda: alerts_of(ruler), seconds / 2, self.reads.gaps
                )
        except (StoreError, TimeoutError):
            self.reads.cuts.add(failed)
            return []
        self.reads.cuts.update(
            Cut(f"{what} {gap.title}", cluster=gap.cluster, store=(gap.source, gap.name))
            for gap in gaps
            if not (gap.is_covered or gap.part)
        )
        alerts = [] if isinstance(found, PartDown) else found
        return [each for each in alerts if self.sources.may_read(each.labels)]

    def _source_of(self, ruler: Ruler) -> str:
        if ruler is self.sources.grafana:
            return "grafana"
        return "prometheus" if ruler is self.sources.metrics else "loki"

    def _metrics(self, rule: RuleDefinition) -> Sequence[str]:
        return conditions_of(rule.query, self.rules.book.recorded)[0].metrics

    def _object(
        self, labels: Mapping[str, str], metrics: Sequence[str], rule: RuleDefinition | None = None
    ) -> AlertObject:
        catalog = self.catalog
        backend = catalog.metrics.backend(labels, next(iter(metrics), ""))
        about = object_of(
            labels, metrics, catalog.known, self._entity_of, catalog.addresses, backend
        )
        # Leave out the rule's routing labels, and those already shown in the name of what it
        # measures.
        said = {*rule.labels, *pinned_labels(rule.query)} if rule else ()
        return replace(about, details=tuple(each for each in about.details if each[0] not in said))

    def _entity_of(self, component: Component, labels: Labels) -> Entity | None:
        for installed in self.catalog.metrics.components.installed:
            if installed.component is component:
                return installed.entity(labels)
        return component.naming.entity(labels, component.kind)


def _begun(evaluation: Evaluation, since: float) -> Evaluation:
    """Uses the ruler's exact start time, if it agrees with the data or is older than the data."""
    held, step = evaluation.held, evaluation.grid.step
    if held and since and held.start - step <= since <= held.start:
        return replace(evaluation, held=Window(since, held.end))
    if held and evaluation.is_open_ended and 0 < since < held.start:
        return replace(evaluation, held=Window(since, held.end), is_open_ended=False)
    return evaluation


def _loki(sources: Sources) -> LogQLStore | None:
    """Returns the log store if it is Loki, the only one that has rules."""
    return sources.logs if speaks_logql(sources.logs) else None
