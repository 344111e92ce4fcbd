"""Examines one window: ranks what was read of it, and decides what more to read."""

import asyncio
from dataclasses import replace

from agent.parsing.alerts import AskedAlert
from agent.parsing.subject import Subject
from agent.scope import Scope
from agent.signals import standard
from agent.signals.rules.reading import AlertReading
from agent.sweep.alert_cause import focused_on_alert, with_rule
from agent.sweep.assembly import assembled, ranked
from agent.sweep.case import Case, Collected
from agent.sweep.collector import Collector
from agent.sweep.cuts import Cut
from agent.sweep.discovery import Catalog
from agent.sweep.episode_lists import episodes_in, with_data
from agent.sweep.failed_runs import with_failed_runs
from agent.sweep.memory_limits import with_leaks
from agent.sweep.outcome import Deploys, FoundEpisode, History, Outcome
from agent.sweep.reads import Reads
from agent.sweep.rules import RuleReader
from stores.sources import Sources
from stores.types.telemetry import DAY, Window

# The past day is an extra that was not asked for, so the sweep waits only briefly for it.
_PAST_DAY_SECONDS = 3.0
# With no known onset, the last 5%, 20% and 50% of the window are each tried as the incident.
_TRIALS = (0.05, 0.2, 0.5)
# The longest wait for a slot in the second stage, which other sweeps may hold while a store hangs.
_TURN_SECONDS = 2.0


class Examiner:
    """Alternates reading and ranking for one sweep, until there is enough to conclude."""

    def __init__(
        self,
        sources: Sources,
        catalog: Catalog,
        reads: Reads,
        subject: Subject,
        scope: Scope,
        deep_slots: asyncio.Semaphore,
        rules: RuleReader,
        alert: AlertReading | None,
    ) -> None:
        self._collector = Collector(sources, catalog, reads, subject, scope, rules)
        self._rules = rules
        self._alert = alert
        self._deep_slots = deep_slots
        self._catalog = catalog
        self._reads = reads
        self._subject = subject
        self._scope = scope

    async def examine(self, window: Window, subject: Subject) -> Case:
        """Reads a window and ranks its suspects, running the second stage if that is needed."""
        return await self.examine_further(await self._collector.read_aggregates(window), subject)

    async def examine_further(self, collected: Collected, subject: Subject) -> Case:
        """Like `examine`, for a window whose first stage has already been read."""
        case = await self._first_ranking(collected, subject)
        if subject.episode:
            return await self._second_stage(case) if case.suspects else case
        case, subject = await self._with_failing_parts(case), case.subject
        if not (case.suspects or subject.started_at) and _metrics_suffice(case):
            return case
        case = await self._second_stage(case)
        if case.suspects or subject.started_at or not (case.traces or case.collected.lines):
            return case
        return await self._sample_again(case)

    async def _with_failing_parts(self, case: Case) -> Case:
        """Looks for a failing route or instance, unless the totals already show what is wrong."""
        is_answered = case.is_ongoing and set(case.named) <= set(case.unhealthy)
        if is_answered or not case.is_present:
            return case
        collected = await self._collector.with_failing_parts(case)
        return await self._rank(collected, case.subject) if collected else case

    async def _first_ranking(self, collected: Collected, subject: Subject) -> Case:
        """Ranks the first stage. For an alert that is still firing, an ongoing incident wins."""
        if self._alert and self._alert.holds and subject.started_at:
            case = await self._rank(collected, replace(subject, started_at=None))
            if case.is_ongoing:
                return case
        return await self._rank(collected, subject)

    async def conclude(self, case: Case, history: History | None = None) -> Outcome:
        """Adds last-resort suspects and the alert, and reads the evidence for the first suspect."""
        # Leaks come last, so that a problem with no effect yet cannot hide a real incident.
        case = case if case.suspects else await asyncio.to_thread(with_leaks, case)
        case = with_failed_runs(case)
        alert, unrelated = self._alert or await self._most_urgent_alert(case), None
        if alert:
            case, unrelated = focused_on_alert(case, alert, self._catalog.metrics)
        outcome = await self._collector.read_evidence(case, history)
        symptom = with_rule(outcome.symptom, alert)
        return replace(outcome, alert=alert, unrelated=unrelated, symptom=symptom)

    async def _most_urgent_alert(self, case: Case) -> AlertReading | None:
        """Evaluates the most urgent firing alert, if the sweep found no ongoing incident.

        An alert is not ranked against other problems, because it is usually an effect of one.
        """
        if case.is_ongoing or not case.is_present:
            return None
        for each in case.collected.alerts:
            entity, alert = each.about.entity, each.alert
            is_meant = entity in case.named or not (case.named or case.subject.unknown_names)
            is_news = not case.suspects or (alert.since or 0) > case.trouble.end
            if (
                is_meant
                and is_news
                and not alert.is_pending
                and (not entity or case.view.shows(entity))
            ):
                asked = AskedAlert(alert.name, tuple(alert.labels.items()))
                reading = await self._rules.read(asked, case.scope.window)
                return reading if reading.holds else None
        return None

    async def with_symptom(self, outcome: Outcome) -> Outcome:
        return await self._collector.with_symptom(outcome)

    async def past_day(self, end: float) -> History | None:
        """Returns the episodes of the day before `end`, or None if they cannot be read in time."""
        try:
            async with asyncio.timeout(_PAST_DAY_SECONDS):
                return await self.history(Window(end - DAY, end))
        except TimeoutError:
            self._reads.skips.add("the rest of the day (too slow; ask about a time)")
            return None

    async def history(self, window: Window, read: Window | None = None) -> History | None:
        """Finds the episodes of a long window, at a coarse step.

        If most of the window has no data, it reads the rest again at a finer step, unless that lies
        within `read`, which the caller has already read.
        """
        if (collected := await self._collector.read_long_window(window)) is None:
            return None
        history = await self._with_episodes(collected)
        is_read = read and read.start <= (history.case.data_start or 0) - collected.grid.step
        # A few error lines a minute show only in long steps.
        narrower = None if is_read or not self._catalog.metrics else with_data(history.case)
        return (narrower and await self.history(narrower)) or history

    async def short_history(self, window: Window, least_step: float = 1) -> History:
        """Finds the episodes of a short window, without the second stage."""
        return await self._with_episodes(await self._collector.read_aggregates(window, least_step))

    async def deploys(self, history: History) -> Deploys:
        return await self._collector.deploys(history.case.collected.grid)

    async def with_keywords(self, candidate: FoundEpisode) -> FoundEpisode:
        return await self._collector.with_keywords(candidate)

    async def _with_episodes(self, collected: Collected) -> History:
        def found() -> History:
            case = assembled(collected, self._catalog, self._subject, self._scope)
            return History(case, episodes_in(case))

        return await asyncio.to_thread(found)

    async def _sample_again(self, case: Case) -> Case:
        """Samples again around the likeliest suspect of an evenly spread sample of traces and logs.

        That first sample is too thin to prove much by itself.
        """
        window = case.scope.window
        trials = [
            await self._rank(case.collected, case.subject, window.end - window.seconds * share)
            for share in _TRIALS
        ]
        leads = [trial for trial in trials if trial.suspects]
        if not leads:
            return case
        best = max(leads, key=lambda trial: trial.ranking.suspects[0].score)
        starts = (anomaly.since for anomaly in best.ranking.suspects[0].anomalies[:1])
        onset = next(starts, None) or best.ranking.onset
        closer = await self._second_stage(
            replace(best, ranking=replace(best.ranking, onset=onset)), onset
        )
        return closer if closer.suspects[:1] == best.suspects[:1] else case

    async def _second_stage(self, case: Case, start: float | None = None) -> Case:
        try:
            await asyncio.wait_for(self._deep_slots.acquire(), _TURN_SECONDS)
        except TimeoutError:
            self._reads.cuts.add(Cut("a sample of traces and logs (too many questions at once)"))
            return case
        try:
            return await self._rank(await self._collector.read_suspects(case), case.subject, start)
        finally:
            self._deep_slots.release()

    async def _rank(
        self, collected: Collected, subject: Subject, start: float | None = None
    ) -> Case:
        subject = replace(subject, started_at=start or subject.started_at)
        return await asyncio.to_thread(ranked, collected, self._catalog, subject, self._scope)


def _metrics_suffice(case: Case) -> bool:
    """Whether the metrics cover what was asked about well enough to skip traces and logs."""
    watched = {entity for entity, signal in case.measures if signal == standard.ERRORS}
    return bool(watched) and (watched | case.checked).issuperset(case.named)
