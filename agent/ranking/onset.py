"""Whether there is an incident, and when. This is where the verdict is made."""

import math
from collections.abc import Iterator
from itertools import chain, islice

from agent.ranking.blame import SYMPTOMS
from agent.ranking.flares import INCIDENT_WEIGHT, Episode
from agent.ranking.levels import RATE_SECONDS
from agent.ranking.period import Period
from agent.ranking.result import Signal
from agent.ranking.survey import Survey

# Traces and logs make an incident by themselves when something is over three times worse.
_INCIDENT_STRENGTH = 1.2
# The less time there is to search, the fewer coincidences it holds. So less is asked of what goes
# on now than of the whole past, and less again of a stated start.
_CURRENT_WEIGHT = 2.0
_STATED_WEIGHT = 1.0
_STATED_STRENGTH = 0.5
# A stated start may miss an incident by this much and still mean it.
_SLACK_SECONDS = 300.0
# A flare that ended this recently may only have dipped.
_JUST_NOW_SECONDS = 60.0
# Where in the traces and logs an onset is tried. The first is of use beside a baseline.
_TRIALS = (0, 0.25, 0.5, 0.75)
_MOST_TRIED = 3


def periods(survey: Survey) -> Iterator[Period]:
    """Those in which something seems wrong, in the order in which they should be examined."""
    stated = survey.recording.started_at
    yield from _current(survey) if stated is None else _near(survey, stated)
    if lasting := survey.lasting_faults:
        yield Period(max((f.since for f in lasting if f.since is not None), default=math.inf))
    if stated is None:
        past = (flare for flare in survey.flares if flare.weight >= INCIDENT_WEIGHT)
        yield from (Period(flare.start, _end(survey, flare)) for flare in islice(past, _MOST_TRIED))
    if healed := [(f.until, f.since or f.until) for f in survey.faults if f.until is not None]:
        end, start = max(healed)
        yield Period(start, end)


def _near(survey: Survey, stated: float) -> Iterator[Period]:
    """A stated start is a hint: alerts fire late, and people guess early."""
    over = [flare for flare in survey.flares if _is_over(survey, flare, stated)]
    lead = _lead(survey, [f for f in survey.flares if not _is_over(survey, f, stated)])
    if lead and lead.weight >= INCIDENT_WEIGHT:
        start = stated if stated <= lead.start <= stated + _SLACK_SECONDS else lead.start
        yield Period(start, _end(survey, lead))
    if lead and lead.weight >= _STATED_WEIGHT:
        # An alert that has only just fired has no samples after it.
        yield Period(stated if lead.end >= stated else lead.start)
    elif _hurts_since(survey, stated):
        yield Period(stated)
    # A short fault can be over by the time that its alert fires.
    lead = _lead(survey, [flare for flare in over if stated - flare.end <= _SLACK_SECONDS])
    if lead and lead.weight >= INCIDENT_WEIGHT:
        yield Period(lead.start, lead.end)


def _is_over(survey: Survey, flare: Episode, time: float) -> bool:
    """A rate goes on showing trouble for as long as its window, so that much does not count."""
    return flare.start < time and _end(survey, flare) < time + RATE_SECONDS


def _hurts_since(survey: Survey, stated: float) -> bool:
    # The largest stray rise grows with the logarithm of the number of services.
    services = {column.service for column in survey.table.columns}
    by_chance = math.log(len(services) + 1) / 10
    return any(
        signal.strength >= (by_chance if signal.since is None else _STATED_STRENGTH)
        for signal in survey.signals(Period(stated))
        if signal.kind in SYMPTOMS and signal.noticeable
    )


def _current(survey: Survey) -> list[Period]:
    """By the metrics and by the traces and logs. The one further past its threshold is first."""
    found = []
    lead = _lead(survey, [flare for flare in survey.flares if _end(survey, flare) == math.inf])
    if lead:
        # After an incident, a lesser sign is enough to look at the present before the past.
        troubled = survey.flares[0].weight >= INCIDENT_WEIGHT
        enough = _STATED_WEIGHT if troubled else _CURRENT_WEIGHT
        found.append((lead.weight / enough, Period(lead.start)))
    if (signal := _strongest_sampled(survey)) and signal.since is not None:
        found.append((signal.strength / _INCIDENT_STRENGTH, Period(signal.since)))
    return [period for margin, period in sorted(found, key=lambda f: -f[0]) if margin >= 1]


def _lead(survey: Survey, flares: list[Episode]) -> Episode | None:
    """The heaviest, unless the alerted service has an incident of its own to be timed by."""
    alerted = survey.recording.alert.service
    own = (f for f in flares if f.service == alerted and f.weight >= INCIDENT_WEIGHT)
    return next(chain(own, flares), None)


def _end(survey: Survey, flare: Episode) -> float:
    quiet = survey.table.times[-1] - flare.end
    just_now = quiet <= max(_JUST_NOW_SECONDS, 2 * survey.table.step)
    return math.inf if flare.ongoing or just_now else flare.end


def _strongest_sampled(survey: Survey) -> Signal | None:
    times = survey.sample_times
    starts = {times[int(share * len(times))] for share in _TRIALS} if times else set()
    found = (s for start in sorted(starts) for s in survey.sampled_signals(Period(start)))
    return max(found, key=lambda signal: signal.strength, default=None)
