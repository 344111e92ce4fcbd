"""Chooses one measurement for each service and signal, where several metrics give it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from agent.signals import standard
from agent.signals.measurement import Floats, Measurement, Measurements
from agent.signals.metric_names import is_about_requests, subject_of
from agent.signals.signal import Signal
from agent.topology.names import Topology
from stores.types.telemetry import Entity

_OF_REQUESTS = (standard.REQUESTS, *standard.SHARES, standard.MEAN)
# Another metric is preferred to the usual one if it shows this many times the rise.
_MORE = 2.0
# The points that a rise must last, in signals where one chance event could cause it.
_LASTING = 5

# One service's measurements from one request metric.
_Source = Mapping[Signal, Measurement]


def choose(measures: Iterable[Measurement], topology: Topology) -> Measurements:
    """Returns the best measurement for each service and signal.

    A query from oncall.toml wins, then the best request metric, then the catalog's order. A metric
    that shows a far larger rise overrides the usual choice: a service cannot count requests that
    never reached it, and its HTTP metrics say nothing of its gRPC.
    """
    by_service = defaultdict(list)
    for measure in measures:
        if np.isfinite(measure.values).any():
            by_service[topology.resolve(measure.service)].append(measure)
    chosen: dict[tuple[Entity, Signal], Measurement] = {}
    for service, own in by_service.items():
        team = [m for m in own if not m.signal_query.family]
        others = [m for m in own if m.signal not in (*_OF_REQUESTS, standard.P95)]
        down = [m for m in others if m.signal == standard.DOWN]
        worst = [max(down, key=lambda m: _excess(m.values, 1).sum())] if len(down) > 1 else []
        timed = any(m.signal == standard.LATENCY for m in team)
        for measure in (*team, *_of_requests(own), *worst, *others):
            if not (timed and measure.signal in (standard.MEAN, standard.P95)):
                chosen.setdefault((service, measure.signal), measure)
    return chosen


def _of_requests(own: Sequence[Measurement]) -> list[Measurement]:
    by_source: dict[object, dict[Signal, Measurement]] = defaultdict(dict)
    for measure in own:
        if measure.signal_query.family and measure.signal in (*_OF_REQUESTS, standard.P95):
            by_source[measure.source_key][measure.signal] = measure
    counted = [source for source in by_source.values() if standard.REQUESTS in source]
    if len(counted) > 1:
        counted.sort(key=_standing, reverse=True)
    shares = {signal: _for_share(signal, counted) for signal in standard.SHARES}
    failing = shares[standard.ERRORS]
    # Take the traffic from the same metric as the errors, since together they give the count.
    overruled = failing is not next((s for s in counted if standard.ERRORS in s), None)
    busy = failing if failing and overruled else next(iter(counted), None)
    timing = _for_latency([s for s in by_source.values() if standard.MEAN in s], counted[:1])
    sources = {
        standard.REQUESTS: busy,
        **shares,
        standard.MEAN: timing,
        standard.P95: timing,
    }
    return [source[signal] for signal, source in sources.items() if source and signal in source]


def _is_major(source: _Source) -> bool:
    """Whether the metric is about the service's requests, rather than other work such as jobs."""
    query = next(iter(source.values())).signal_query
    return bool(query.proxy) or standard.REJECTIONS in source or is_about_requests(query.metric)


def _standing(source: _Source) -> tuple[bool, float]:
    traffic = source[standard.REQUESTS]
    # Prefer the service's own counters: span metrics repeat the traces, and a proxy has no routes.
    query = traffic.signal_query
    discount = 4 if query.origin != "metrics" else 2 if query.proxy else 1
    return _is_major(source), float(np.nansum(traffic.values)) / discount


def _for_share(signal: Signal, counted: Sequence[_Source]) -> _Source | None:
    """Returns the metric to use for an error or 4xx rate. `counted` is in order of preference."""

    def events(source: _Source) -> Floats:
        return source[signal].values * source[standard.REQUESTS].values

    def rise(source: _Source) -> float:
        excess = _excess(events(source), _MORE)
        return float(excess.sum()) if _is_major(source) or _lasts(excess) else 0.0

    able = [source for source in counted if signal in source]
    if not able:
        return None
    usual = able[0]
    if (worst := _worst(able, rise)) is not usual:
        return worst
    # Also prefer a proxy with far more failures in total, which may have begun before the window.
    for source in able[1:]:
        more = np.nansum(events(source)) > _MORE * np.nansum(events(usual))
        if more and source[signal].signal_query.proxy and _MORE * rise(source) >= rise(usual):
            return source
    # That a background job never fails says nothing about the requests.
    return usual if _is_major(usual) or not _is_major(counted[0]) or rise(usual) else None


def _for_latency(timed: Sequence[_Source], busiest: Sequence[_Source]) -> _Source | None:
    """Returns the metric that times the most requests, unless another has slowed far more."""
    counter = "".join(source[standard.REQUESTS].signal_query.metric for source in busiest)

    def nearness(source: _Source) -> tuple[bool, bool, int]:
        query = source[standard.MEAN].signal_query
        shared = len({*subject_of(query.metric)} & {*subject_of(counter)})
        return any(source is each for each in busiest), _is_major(source), shared

    def rise(source: _Source) -> float:
        values = source[standard.MEAN].values
        excess, level = _excess(values, _MORE), _early_level(values)
        return float(excess.sum()) / level if level and _is_major(source) and _lasts(excess) else 0

    if len(timed) < 2:
        return next(iter(timed), None)
    return _worst(sorted(timed, key=nearness, reverse=True), rise)


def _worst(sources: Sequence[_Source], rise: Callable[[_Source], float]) -> _Source:
    """Returns the first source, unless another has risen over twice as much."""
    if len(sources) == 1:
        return sources[0]
    worst = max(sources, key=rise)
    return worst if rise(worst) > _MORE * rise(sources[0]) else sources[0]


def _early_level(values: Floats) -> float:
    """Returns the 90th percentile of the window's first third, or 0 if that has no values."""
    early = values[: len(values) // 3]
    known = np.sort(early[np.isfinite(early)])
    return float(known[int(0.9 * len(known))]) if len(known) else 0.0


def _excess(values: Floats, times: float) -> Floats:
    """How far each point is above that many times its early level."""
    return np.fmax(values - times * _early_level(values), 0)


def _lasts(excess: Floats) -> bool:
    return bool(np.count_nonzero(excess) >= _LASTING)
