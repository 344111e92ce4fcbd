"""Splits the spikes and faults of a window into episodes, one for each incident.

A new episode begins after a gap, or where one problem recovered or fell to half its peak as another
began. A problem that pauses for up to five minutes stays one episode.
"""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from agent.detect.cluster import FaultKind
from agent.detect.detector import Detector
from agent.detect.levels import RATE_SECONDS
from agent.detect.observations import AnomalyKind, Fault
from agent.detect.recording import Column
from agent.detect.spikes import INCIDENT_WEIGHT
from agent.signals.signal import Signal
from stores.types.telemetry import MINUTE, Entity, Window

# Spikes of less weight are too common to count as part of an episode.
LEAST_SIGN_WEIGHT = 1.0
# As strong as a spike of several hundred times the noise.
_FAULT_STRENGTH = 6.0
_NEARLY_AS_STRONG = 0.8
# With few requests, an ongoing problem can be invisible for this long.
_LULL_SECONDS = 5 * MINUTE
# A problem that begins this long after another began, and ends this long before it ends, is a
# separate episode.
_APART_SECONDS = 10 * MINUTE


@dataclass(frozen=True, slots=True)
class Sign:
    """One sign of an incident: a spike, anomaly or fault in a common form, with its time range."""

    entity: Entity
    # None for a fault.
    kind: AnomalyKind | None
    window: Window
    ongoing: bool
    # About ln(how many times worse than usual).
    strength: float
    # A sign with at least `INCIDENT_WEIGHT` is an episode by itself.
    weight: float
    # Whether it affects callers, as errors, latency and outages do.
    affects_callers: bool
    signal: Signal | None = None
    fault: Fault | None = None

    @property
    def key(self) -> tuple[Entity, str | None]:
        return self.entity, self.fault.kind if self.fault else self.kind


@dataclass(frozen=True, slots=True)
class Episode:
    """One incident: its time range, and the signs that belong to it."""

    # From its first bad sample to its last.
    window: Window
    ongoing: bool
    # The strongest first.
    signs: tuple[Sign, ...]

    @classmethod
    def of(cls, signs: Iterable[Sign]) -> "Episode":
        own = sorted(signs, key=_strongest_first)
        window = Window(min(s.window.start for s in own), max(s.window.end for s in own))
        return cls(window, any(sign.ongoing for sign in own), tuple(own))

    @property
    def lead(self) -> Sign:
        """The main sign, which is normally the strongest."""
        return self.signs[0]

    @property
    def weight(self) -> float:
        return max(sign.weight for sign in self.signs)

    @property
    def has_onset(self) -> bool:
        """Whether its start is in the data.

        False if all its signs are faults older than the data.
        """
        return any(sign.fault is None or sign.fault.since is not None for sign in self.signs)

    @property
    def entities(self) -> list[Entity]:
        return list(dict.fromkeys(sign.entity for sign in self.signs))

    @property
    def keys(self) -> set[tuple[Entity, str | None]]:
        return {sign.key for sign in self.signs}

    def led_by(self, entities: Collection[Entity]) -> "Episode":
        """Returns a copy with the signs of these entities first."""
        signs = sorted(self.signs, key=lambda sign: sign.entity not in entities)
        return replace(self, signs=tuple(signs))

    def including(self, signs: Iterable[Sign]) -> "Episode":
        """Returns a copy with more signs, and the same time range and lead sign."""
        others = sorted(
            dict.fromkeys(s for s in (*self.signs, *signs) if s != self.lead), key=_strongest_first
        )
        return replace(self, signs=(self.lead, *others))


def episodes(detector: Detector) -> list[Episode]:
    """Returns the episodes, oldest first.

    Signs that affect callers set each episode's time range. Other signs are attached to an episode
    of the same time, or else form their own.
    """
    signs = sorted(_signs(detector), key=lambda sign: sign.window.start)
    felt = [sign for sign in signs if sign.affects_callers]
    found = _bridged(_consecutive(felt, detector), detector)
    # A caller that is affected throughout two episodes belongs to both.
    found = [
        each.including(sign for sign in felt if _lasts_through(sign, each, detector))
        for at, each in enumerate(found)
        if each.weight >= INCIDENT_WEIGHT or (at and _follows(each, found[at - 1], detector))
    ]
    alone = []
    for sign in (sign for sign in signs if not sign.affects_callers):
        own = [at for at, each in enumerate(found) if _comes_with(sign, each, detector)]
        for at in own:
            found[at] = found[at].including([sign])
        alone += [] if own else [sign]
    quiet = _bridged(list(map(Episode.of, _onsets(alone, detector))), detector)
    found += (each for each in quiet if each.weight >= INCIDENT_WEIGHT)
    return sorted(found, key=lambda episode: episode.window.start)


def tail_of(detector: Detector) -> float:
    """Returns how many seconds a rate query keeps showing a problem after it has ended."""
    return RATE_SECONDS + min(detector.table.step, RATE_SECONDS)


def sign_of(fault: Fault, seen: Window) -> Sign:
    """Converts a fault to a sign.

    `seen`, the window that was read, supplies a missing start or end.
    """
    end = fault.until or seen.end
    window = Window(min(fault.since or seen.start, end), end)
    # Brief Kubernetes faults are common, so they count for little. A component check that holds for
    # a minute is rare.
    is_blip = fault.transient and (
        isinstance(fault.kind, FaultKind) or window.seconds < RATE_SECONDS
    )
    is_minor = is_blip or fault.severity == "pressure"
    return Sign(
        fault.entity,
        None,
        window,
        fault.until is None,
        # Lost traffic is more often the effect of another problem than its cause.
        _FAULT_STRENGTH / (4 if fault.severity == "symptom" or is_blip else 1),
        LEAST_SIGN_WEIGHT if is_minor else INCIDENT_WEIGHT,
        fault.severity in ("outage", "symptom") and fault.since is not None,
        fault=fault,
    )


def _strongest_first(sign: Sign) -> tuple[float, Entity, str, float]:
    return -sign.strength, sign.entity, str(sign.key[1]), sign.window.start


def _signs(detector: Detector) -> Iterator[Sign]:
    for s in detector.spikes:
        if s.weight >= LEAST_SIGN_WEIGHT:
            strength = s.peak if s.is_harmful else s.peak / 2
            figures = s.window, s.ongoing, strength, s.weight, s.is_harmful
            yield Sign(s.entity, s.signal.kind, *figures, s.signal)
    if len(times := detector.table.times):
        seen = Window(float(times[0]), float(times[-1]))
        yield from (sign_of(f, seen) for f in detector.recording.faults if not f.background)


def _onsets(signs: Sequence[Sign], detector: Detector) -> list[list[Sign]]:
    """Groups the signs that began at about the same time. `signs` must be sorted by start."""
    groups: list[list[Sign]] = []
    for sign in signs:
        if groups and sign.window.start - groups[-1][0].window.start <= _slack(detector):
            groups[-1].append(sign)
        else:
            groups.append([sign])
    return groups


def _consecutive(signs: Sequence[Sign], detector: Detector) -> list[Episode]:
    """Builds episodes, starting a new one after a gap or where a new problem replaced the last."""
    chain: list[Episode] = []
    inner = []
    for group in map(Episode.of, _onsets(signs, detector)):
        start = group.window.start
        if not chain or start > chain[-1].window.end:
            chain.append(group)
            continue
        last = chain[-1]
        # An ongoing sign counts at any weight, since it has had less time to build up.
        telling = (s for s in group.signs if s.weight >= INCIDENT_WEIGHT or s.ongoing)
        is_new = any(sign.key not in last.keys for sign in telling)
        if is_new and _gives_way(last, group, detector):
            until = max(last.window.start, start - detector.table.step)
            chain[-1:] = [Episode(Window(last.window.start, until), False, last.signs), group]
        elif is_new and _lies_well_within(group, last, detector):
            inner.append(group)
        else:
            chain[-1] = Episode.of((*last.signs, *group.signs))
    return sorted((*chain, *inner), key=lambda episode: episode.window.start)


def _gives_way(last: Episode, new: Episode, detector: Detector) -> bool:
    """Whether `last` ended or eased as `new` began, even if a caller of both never recovered."""
    start, tail = new.window.start, tail_of(detector)
    if _has_ended(last.lead, start, detector) or _has_dipped(last.lead, start, detector):
        return True
    heavy = (sign for sign in last.signs if sign.weight >= INCIDENT_WEIGHT)
    is_outlasted = last.lead.window.end > new.window.end + tail
    return not is_outlasted and any(_has_ended(sign, start, detector) for sign in heavy)


def _has_ended(sign: Sign, time: float, detector: Detector) -> bool:
    lag = tail_of(detector) if sign.signal else detector.table.step
    return not sign.ongoing and sign.window.end <= time + lag


def _has_dipped(sign: Sign, time: float, detector: Detector) -> bool:
    """Whether its series had fallen to half its peak at about `time`."""
    if not (sign.signal and detector.has_fine_step):
        return False
    times, tail = detector.table.times, tail_of(detector)
    values = detector.table.values[detector.table.columns.index(Column(sign.entity, sign.signal))]
    peaks = np.fmax.accumulate(np.where(times >= sign.window.start, values, np.nan))
    return bool((2 * values < peaks)[abs(times - time) <= tail].any())


def _lies_well_within(inner: Episode, outer: Episode, detector: Detector) -> bool:
    margin = max(_APART_SECONDS, 3 * detector.table.step)
    gaps = inner.window.start - outer.window.start, outer.window.end - inner.window.end
    return min(gaps) > margin and 2 * inner.lead.strength >= outer.lead.strength


def _bridged(found: Sequence[Episode], detector: Detector) -> list[Episode]:
    """Joins similar episodes with a short gap, so that an intermittent problem is one incident."""
    joined: list[Episode] = []
    for each in found:
        lull = each.window.start - joined[-1].window.end if joined else math.inf
        if 0 < lull <= max(_LULL_SECONDS, 3 * detector.table.step) and _are_alike(joined[-1], each):
            window = Window(joined[-1].window.start, each.window.end)
            joined[-1] = Episode(
                window, each.ongoing, Episode.of((*joined[-1].signs, *each.signs)).signs
            )
        else:
            joined.append(each)
    return joined


def _are_alike(first: Episode, second: Episode) -> bool:
    lesser, greater = sorted((first, second), key=lambda episode: episode.weight)
    is_part = lesser.weight < INCIDENT_WEIGHT and lesser.keys <= greater.keys
    strong = {
        sign.key
        for each in (first, second)
        for sign in each.signs
        if sign.strength >= _NEARLY_AS_STRONG * each.lead.strength
    }
    return is_part or strong <= first.keys & second.keys


def _follows(young: Episode, last: Episode, detector: Detector) -> bool:
    """Whether `young` is ongoing and began right as the incident `last` ended."""
    is_next = young.window.start - last.window.end <= detector.table.step
    return young.ongoing and is_next and last.weight >= INCIDENT_WEIGHT


def _lasts_through(sign: Sign, episode: Episode, detector: Detector) -> bool:
    start = episode.window.start
    return sign.window.start <= start and sign.window.end > start + tail_of(detector)


def _comes_with(sign: Sign, episode: Episode, detector: Detector) -> bool:
    """Whether a sign that does not affect callers belongs to the episode, judging by its start."""
    window, start = episode.window, sign.window.start
    if sign.entity == episode.lead.entity and sign.window.overlaps(window):
        return sign.fault is None or sign.fault.since is not None
    is_warning = sign.fault is not None and sign.fault.severity == "warning"
    latest = window.start + (_slack(detector) if is_warning else _APART_SECONDS)
    latest = min(latest, window.end - tail_of(detector))
    return window.start - _slack(detector) <= start <= max(latest, window.start)


def _slack(detector: Detector) -> float:
    """Returns how far apart the first signs of one incident may be."""
    return max(RATE_SECONDS, detector.table.step)
