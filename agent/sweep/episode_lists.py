"""Lists a case's episodes, and merges the lists found at coarse and fine steps."""

from collections.abc import Sequence

from agent.detect.spikes import INCIDENT_WEIGHT
from agent.ranking.episodes import Episode, Sign, episodes, sign_of, tail_of
from agent.sweep.case import Case, notable_anomalies
from agent.sweep.outcome import FoundEpisode
from stores.types.telemetry import HOUR, MINUTE, Window

# An episode that begins sooner than this into a window has too little normal time before it.
_LEAD_IN = 10 * MINUTE
_REQUESTS_A_POINT = 10
# A rise in error lines this strong at a coarse step also shows at a fine one.
_PLAIN_STRENGTH = 3.0


def episodes_in(case: Case) -> list[FoundEpisode]:
    """Returns the case's episodes, oldest first. An ongoing one is taken from its ranking."""
    found = [FoundEpisode(case, each) for each in episodes(case.detector)]
    if not case.is_ongoing:
        return found
    return [*(each for each in found if not _is_ranked(each.episode, case)), examined(case)]


def _is_ranked(episode: Episode, case: Case) -> bool:
    """Whether the episode is the case's ongoing incident.

    Its series may have just fallen, since the ranker waits longer before it sees an end.
    """
    settled = case.trouble.start + tail_of(case.detector)
    spans_onset = episode.window.start <= settled < episode.window.end
    is_own = episode.ongoing or (spans_onset and case.suspects[0] in episode.entities)
    return is_own and episode.lead.entity in case.unhealthy


def is_examined_in(found: FoundEpisode, case: Case) -> bool:
    """Whether the episode is the case's incident, or a part of it seen at another resolution."""
    if not case.suspects:
        return False
    window, lead, step = found.episode.window, found.episode.lead, found.case.collected.grid.step
    middle = window.start + (window.seconds - step) / 2
    is_within = case.trouble.start - step <= middle <= case.trouble.end + step
    is_same = lead.entity == case.suspects[0] and window.overlaps(case.trouble)
    return is_same or (is_within and lead.entity in case.unhealthy)


def examined(case: Case) -> FoundEpisode:
    """Returns the ranked incident of a case as an episode, with the first suspect as its lead."""
    trouble, ongoing = case.trouble, case.ranking.end is None
    signs = []
    for cause in case.unhealthy.values():
        signs += [sign_of(fault, trouble) for fault in cause.faults]
        signs += [
            Sign(
                a.entity,
                a.kind,
                trouble,
                ongoing,
                a.strength,
                INCIDENT_WEIGHT,
                a.affects_callers,
                a.signal,
            )
            for a in notable_anomalies(cause)
        ]
    signs.sort(key=lambda s: (s.entity != case.suspects[0], not (s.signal or s.fault), -s.strength))
    return FoundEpisode(case, Episode(trouble, ongoing, tuple(signs)))


def refined(
    coarse: Sequence[FoundEpisode], fine: Sequence[FoundEpisode], finer: Case
) -> list[FoundEpisode]:
    """Merges episodes from a coarse step with those from a fine one, oldest first.

    A coarse episode is replaced only if the fine ones cover most of it: with few requests, a fine
    step may show only fragments. `finer` is the case in which `fine` were found.
    """
    seen, kept, found = finer.scope.window, [], list(fine)
    for each in coarse:
        window = each.episode.window
        parts = [p for p in fine if p.episode.window.overlaps(window)]
        blur = 2 * each.case.collected.grid.step
        is_inside = seen.start + _LEAD_IN <= window.start and window.end <= seen.end + blur
        is_shown = 2 * sum(part.episode.window.seconds for part in parts) >= window.seconds - blur
        if not (parts and is_inside and is_shown):
            kept.append(each)
            bits = [p for p in parts if p.episode.lead.entity in each.episode.entities]
            found = [other for other in found if other not in bits]
    return sorted((*kept, *found), key=lambda each: each.episode.window.start)


def least_step(candidate: FoundEpisode) -> float:
    """Returns the smallest step, in seconds, at which a low-traffic episode is still visible."""
    episode, table = candidate.episode, candidate.case.detector.table
    lead, seconds = episode.lead, 0.0
    if lead.kind == "latency" and (traffic := table.traffic.get(lead.entity)):
        seconds = min(_REQUESTS_A_POINT / traffic, episode.window.seconds / 6)
    elif lead.signal and lead.signal.counts_lines and lead.strength < _PLAIN_STRENGTH:
        seconds = min(table.step, episode.window.seconds)
    return MINUTE * round(seconds / MINUTE) if seconds > MINUTE else 1


def with_data(case: Case) -> Window | None:
    """Returns the part of the case's window that has data if that is under half, or else None."""
    if case.data_start is None:
        return None
    window = case.scope.window
    start = min(case.data_start - 2 * case.collected.grid.step, window.end - HOUR)
    return Window(start, window.end) if window.end - start < window.seconds / 2 else None
