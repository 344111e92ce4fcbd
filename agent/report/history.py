"""Writes the lines about earlier episodes, and about how far back the data goes."""

from collections.abc import Sequence

import numpy as np

from agent.parsing.subject import MAX_WINDOW
from agent.ranking.episodes import Episode
from agent.ranking.result import Cause
from agent.report.facts import joined, title
from agent.report.result import Fact
from agent.report.summaries import summary_of
from agent.sweep.case import Case
from agent.sweep.outcome import FoundEpisode, History
from agent.wording import clock, duration, listing, period, plain, rough
from stores.types.evidence import Reading
from stores.types.telemetry import HOUR, Query, Window

_SHOWN = 3


def reach(case: Case) -> Fact | None:
    """Returns a line on how far back the sweep could look, if that is less than was asked."""
    asked = case.subject.asked
    if asked and case.data_start and case.data_start > asked.start:
        return Fact(f"The data goes back only to about {clock(case.data_start, case.scope)}")
    if asked and asked.seconds > MAX_WINDOW:
        return Fact(f"I can look at no more than {duration(MAX_WINDOW)} at a time")
    return None


def looked_at(case: Case) -> str:
    """Returns the footnote that gives the part of the window that had data."""
    window = case.scope.window
    if case.data_start is None:
        return f"Looked at {period(window, case.scope)}"
    seen = period(Window(case.data_start, window.end), case.scope)
    return f"Looked at {seen}; the metrics go back no further"


def episode_facts(candidates: Sequence[FoundEpisode], lead: str) -> list[Fact]:
    """Returns a line for each of the three largest episodes, the newest first."""
    heaviest = sorted(candidates, key=lambda each: -each.episode.weight)[:_SHOWN]
    newest = sorted(heaviest, key=lambda each: -each.episode.window.start)
    facts = [joined(f"{lead}, ", [episode_fact(each)]) for each in newest]
    rest = len(candidates) - len(heaviest)
    return facts + [Fact(f"{lead}: {rest:,} more, each smaller")] * bool(rest)


def episode_fact(candidate: FoundEpisode) -> Fact:
    """Returns a phrase with an episode's time and strongest sign, which may not be its cause."""
    case, episode = candidate.case, candidate.episode
    start = episode.window.start - case.collected.grid.step
    when = f"about {period(Window(start, episode.window.end), case.scope)}"
    if candidate.is_ongoing:
        when = f"since {'about' if episode.has_onset else 'before'} {clock(start, case.scope)}"
    shown = _sign_fact(case, episode, when)
    others = listing([title(case, entity) for entity in episode.entities[1:]], _SHOWN)
    return Fact(f"{when}: {shown.text}{f'; also {others}' if others else ''}", shown.readings)


def _sign_fact(case: Case, episode: Episode, when: str) -> Fact:
    sign = episode.lead
    name = title(case, sign.entity)
    if sign.fault:
        summary = summary_of(case, Cause(sign.entity, 0, faults=(sign.fault,)))
        return Fact(f"{name} {summary.text}", summary.readings)
    if sign.signal is None:
        return Fact(f"{name}, in its traces or logs")
    measure, times = case.measures[sign.entity, sign.signal], case.collected.grid.times
    label, unit = sign.signal.label, sign.signal.unit
    # A caller's spike may last through later episodes, whose peaks are not this one's.
    during = measure.values[(times >= episode.window.start) & (times <= episode.window.end)]
    worst = np.nan_to_num(during).max(initial=0)
    figures = f"{rough(measure.typical, unit)} → {rough(float(worst), unit)}"
    said = f"{case.topology.title(sign.entity)} {label}, {when}: {figures}."
    return Fact(f"{name} {plain(label)} {figures}", (measure.reading(case.scope.window, said),))


def past_day(history: History) -> list[Fact]:
    """Returns lines that list the earlier incidents, or say that there were none."""
    case = history.case
    if history.episodes:
        return episode_facts(
            history.episodes, "Another incident" if case.subject.times else "Earlier"
        )
    grid = case.collected.grid
    measure = max(case.measures.values(), key=lambda m: np.isfinite(m.values).sum(), default=None)
    if measure is None:
        return []
    # Only as far back as there is data.
    covered = Window(float(grid.times[np.isfinite(measure.values)][0]), grid.window.end)
    if covered.start >= grid.window.end - HOUR:
        # The findings have covered that much already.
        return []
    text = f"No earlier incident since {clock(covered.start, case.scope)} either"
    query = Query(measure.source, measure.signal_query.fleet(measure.rate), covered)
    return [Fact(text, (Reading(query, "observed", measure.signal_query.origin, f"{text}."),))]
