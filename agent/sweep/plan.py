"""Chooses what one sweep examines: the present, or the episode that fits the question best."""

import asyncio
import math
from collections.abc import Sequence
from dataclasses import replace

from agent.parsing.subject import MAX_WINDOW, Subject, with_lead_in
from agent.parsing.time_phrases import TimePhrase
from agent.ranking.result import Ranking
from agent.signals.rules.objects import AlertObject
from agent.signals.rules.reading import AlertReading
from agent.sweep.case import Case
from agent.sweep.episode_lists import episodes_in, examined, least_step, refined, with_data
from agent.sweep.examiner import Examiner
from agent.sweep.fit import AS_WELL, Fit, by_fit, worth_examining
from agent.sweep.outcome import FoundEpisode, History, Outcome, RunnerUp
from agent.topology.names import Topology
from stores.types.telemetry import DAY, HOUR, MINUTE, Window

# A longer window is only searched at a coarse step, to find the episode to examine.
_LONGEST_EXAMINED = 3 * HOUR
_AFTER_AN_EPISODE = HOUR / 4
# How far back a question in the past tense may reach, if it names no time.
_WEEK = 7 * DAY
# Routes and error lines can add this much to a score, so they are read for episodes this close to
# the best.
_WITHIN_REACH = 5.0
_MOST_CONTENDERS = 6
_MOST_EXAMINED = 2


class SweepPlan:
    """Decides which windows to read for one question, and which incident to report.

    The present is always examined, so that an answer about the past cannot hide an ongoing
    incident.
    """

    def __init__(self, examiner: Examiner, subject: Subject, now: float) -> None:
        self._examiner = examiner
        self._subject = subject
        self._now = now

    async def run(self) -> Outcome:
        subject = self._subject
        if subject.started_at and not subject.times:
            if subject.window(self._now).seconds <= _LONGEST_EXAMINED:
                return await self._examiner.conclude(*await self._examine_recent(subject))
            began = TimePhrase.since(subject.started_at, self._now, 5 * MINUTE)
            self._subject = subject = replace(subject, times=(began,), is_about_now=True)
        if not subject.times and (subject.unread_time or not subject.is_typed):
            return await self._examiner.conclude(*await self._examine_recent(subject))
        if not subject.looks_back:
            return await self._without_a_time()
        present, history = await asyncio.gather(
            self._examiner.examine(self._last_hour, self._timeless),
            self._examiner.history(self._reach(), self._last_hour),
        )
        return await self._choose(present, history)

    async def _without_a_time(self) -> Outcome:
        """Examines the present, or an earlier episode that matches the question better."""
        subject = self._subject
        present, history = await self._examine_recent(subject)
        if not (subject.asks_if_well or subject.is_about_now or present.metrics_end):
            if present.suspects and self._may_mean_another(present):
                history = await self._examiner.past_day(self._now)
            if history and any(fit.has_words for fit in by_fit(history.episodes, subject)):
                return await self._choose(present, history)
        outcome = await self._examiner.conclude(present, history)
        return replace(outcome, is_mismatch=not outcome.alert and self._is_mismatch(present))

    def _may_mean_another(self, present: Case) -> bool:
        """Whether the question describes a problem that may not be the last hour's incident."""
        subject = self._subject
        if not present.is_ongoing:
            return len(subject.terms) > 1 or bool(subject.symptom or subject.noticed)
        [fit] = by_fit([examined(present)], subject)
        return not (subject.tense or fit.has_words) and (fit.is_mismatch or len(subject.terms) > 1)

    async def _choose(self, present: Case, history: History | None) -> Outcome:
        history = await self._completed(history, present)
        fits = await self._best_first(history.episodes)
        has_older = not (self._subject.times or history.case.data_start)
        if has_older and all(fit.is_mismatch for fit in fits) and (older := await self._older()):
            fits = await self._best_first([*older, *history.episodes])
        fitting = worth_examining(fits)
        for at, fit in enumerate(fitting[:_MOST_EXAMINED]):
            if (case := await self._examine(fit.candidate, present)).suspects:
                others = (each for each in fitting[at + 1 :] if not each.candidate.is_ongoing)
                close = (each.candidate for each in others if each.score > fit.score - AS_WELL)
                outcome = await self._examiner.conclude(case, history)
                second = next(close, None)
                runner_up = (
                    RunnerUp(second, await self._examine(second, present)) if second else None
                )
                outcome = replace(
                    outcome,
                    runner_up=runner_up,
                    is_mismatch=fit.is_mismatch,
                    is_off_time=fit.is_off_time,
                )
                return await self._beside(present, outcome)
        return await self._beside(present, await self._without_a_fit(present, history, fits))

    async def _older(self) -> list[FoundEpisode]:
        """Returns the episodes of the week before the last day."""
        week = await self._examiner.history(Window(self._now - _WEEK, self._now))
        found = week.episodes if week else ()
        return [each for each in found if each.episode.window.end < self._now - DAY]

    async def _completed(self, history: History | None, present: Case) -> History:
        """Adds the episodes found at a finer step: in the last hour, and around the time asked."""
        found = refined(history.episodes if history else (), episodes_in(present), present)
        asked, subject = self._subject.window(self._now), self._subject
        is_short = asked.seconds <= _LONGEST_EXAMINED and asked.start < self._last_hour.start
        if subject.asked and is_short and not any(f.is_on_time for f in by_fit(found, subject)):
            closer = await self._examiner.short_history(asked)
            found = refined(found, closer.episodes, closer.case)
        return History(history.case if history else present, found)

    async def _best_first(self, candidates: Sequence[FoundEpisode]) -> list[Fit]:
        fits = by_fit(candidates, self._subject)
        best = max((fit.score for fit in fits), default=0)
        near = [fit.candidate for fit in fits if fit.score > best - _WITHIN_REACH][
            :_MOST_CONTENDERS
        ]
        if len(near) < 2 and not any(fit.is_mismatch for fit in fits[:1]):
            return fits
        known = await asyncio.gather(*map(self._examiner.with_keywords, near))
        return by_fit([*known, *(each for each in candidates if each not in near)], self._subject)

    async def _examine(self, candidate: FoundEpisode, present: Case) -> Case:
        """Examines one episode, in a window that does not depend on the question's wording."""
        if candidate.case is present and candidate.is_ongoing and present.is_ongoing:
            return present
        window = candidate.episode.window
        around = self._around(window.start, window.end)
        closer = await self._examiner.short_history(around, least_step(candidate))
        # What looked like one episode at a coarse step may be several.
        parts = [each for each in closer.episodes if each.episode.window.overlaps(window)]
        fits = await self._best_first(refined([candidate], parts, closer.case))
        episode = (fits[0].candidate if fits else candidate).episode
        end = closer.case.scope.window.end if episode.ongoing else episode.window.end
        subject = replace(self._subject, started_at=None, episode=Window(episode.window.start, end))
        return await self._examiner.examine_further(closer.case.collected, subject)

    async def _without_a_fit(self, present: Case, history: History, fits: Sequence[Fit]) -> Outcome:
        """Examines the whole time asked about, when no episode fits.

        Traces or logs may show one.
        """
        subject, examine = self._subject, self._examiner.examine
        window = subject.window(self._now)
        if subject.asked is None or (present.metrics_end and window.end >= self._now - MINUTE):
            case = present
        else:
            case = await examine(window, subject)
            if window.seconds > _LONGEST_EXAMINED and (narrower := with_data(case)):
                case = await examine(narrower, subject)
        if present.is_ongoing and case.is_present and not case.suspects:
            case = present
        is_mismatch = (
            self._is_mismatch(case) if case.suspects else bool(fits and fits[0].is_mismatch)
        )
        if is_mismatch and not case.is_ongoing:
            case = replace(case, ranking=Ranking())
        shown = history if history.episodes or not subject.times else None
        return replace(await self._examiner.conclude(case, shown), is_mismatch=is_mismatch)

    def _is_mismatch(self, case: Case) -> bool:
        if not (case.suspects and self._subject.is_typed):
            return False
        return all(fit.is_mismatch for fit in by_fit([examined(case)], self._subject))

    async def _beside(self, present: Case, outcome: Outcome) -> Outcome:
        """Adds any ongoing incident, so that an answer about the past is not an all-clear."""
        if outcome.case.is_ongoing or not present.is_ongoing:
            return outcome
        return replace(outcome, present=await self._examiner.with_symptom(Outcome(present)))

    async def _examine_recent(self, subject: Subject) -> tuple[Case, History | None]:
        window = subject.window(self._now)
        case = await self._examiner.examine(window, subject)
        if case.suspects:
            return case, None
        history = await self._examiner.past_day(window.end)
        # A problem that began before the window looks normal within it, so widen the window.
        found = (each.episode for each in history.episodes) if history else ()
        starts = [each.window.start for each in found if each.ongoing and each.has_onset]
        starts += [fault.since for fault in case.detector.lasting_faults if fault.since]
        if starts and min(starts) < window.start + HOUR / 2:
            longer = await self._examiner.examine(self._around(min(starts), self._now), subject)
            if longer.suspects and longer.ranking.end is None:
                return longer, None
        return case, history

    @property
    def _timeless(self) -> Subject:
        return replace(self._subject, asked=None, started_at=None)

    @property
    def _last_hour(self) -> Window:
        return self._timeless.window(self._now)

    def _reach(self) -> Window:
        """Returns the window to search for episodes: the last day, or around the named times."""
        named = [phrase.window for phrase in self._subject.times]
        start = min((each.start for each in named), default=self._now) - 2 * HOUR
        if start >= self._now - DAY:
            return Window(math.floor(self._now) - DAY, math.floor(self._now))
        end = math.floor(min(max(each.end for each in named) + DAY / 2, self._now))
        return Window(max(min(math.floor(start), end - DAY), end - MAX_WINDOW), end)

    def _around(self, start: float, end: float) -> Window:
        if start >= self._last_hour.start + HOUR / 2:
            return self._last_hour
        return with_lead_in(Window(start, end + _AFTER_AN_EPISODE), self._now)


def for_object(subject: Subject, about: AlertObject, topology: Topology) -> Subject:
    """Returns the subject with the alert's object as its named entity, instead of the exporter."""
    if not about.title:
        return subject
    return replace(subject, named=tuple(e for e in topology.entities if e == about.entity))


def for_reading(subject: Subject, alert: AlertReading, topology: Topology, now: float) -> Subject:
    """Adapts the subject to an evaluated alert.

    One that has fired for hours is about the present.
    """
    subject = replace(subject, unknown_names=())
    if alert.evaluation is None:
        return subject
    if alert.holds and not subject.asked and subject.window(now).seconds > _LONGEST_EXAMINED:
        subject = replace(subject, started_at=None)
    return for_object(subject, alert.about, topology)
