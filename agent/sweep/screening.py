"""Restricts a costly query in a large fleet to the services that a cheap query selects."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import compress

import numpy as np

from agent.detect.statistics import medians
from agent.signals import standard
from agent.signals.queries import SignalQuery
from agent.signals.signal import Signal
from agent.sweep.series_cache import Rows
from agent.topology.labels import service_label

# The cheap query for resources has this many times fewer points than the grid.
COARSENESS = 10
SCREENED = (standard.CPU, standard.THROTTLING, standard.MEMORY, standard.RESTARTS)
# The rise that selects a service. It is safely below the threefold that makes a resource an
# incident.
_RISE = 1.5
# But memory that has climbed this much may be a leak that is near its limit.
_MEMORY_RISE = 1.15
# With more names than this, a selector saves the server little.
_MOST_NAMES = 100


def risen(screen: Rows, signal: Signal) -> list[Mapping[str, str]]:
    """Returns the labels of the series that were much higher at one point than at another."""
    if not screen.labels:
        return []
    values = screen.values
    least, most = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
    if signal == standard.MEMORY:
        has_risen = most > _MEMORY_RISE * least
    else:
        floor = medians(medians(values)[None])[0] if signal.floor is None else signal.floor
        has_risen = most - least > (_RISE - 1) * np.maximum(least, floor)
    return list(compress(screen.labels, has_risen))


def queries_for(
    query: SignalQuery, services: Iterable[Mapping[str, str]], rate: float
) -> list[str]:
    """Returns PromQL that gives the series of the services with these labels, and maybe others."""
    names = defaultdict(set)
    backends = query.proxy.backend if query.proxy else ()
    for labels in services:
        if not (label := next(filter(labels.get, backends), None) or service_label(labels)):
            return [query.fleet(rate)]
        names[label].add(labels[label])
    if sum(map(len, names.values())) > _MOST_NAMES:
        return [query.fleet(rate)]
    return [query.among(label, sorted(values), rate) for label, values in names.items()]
