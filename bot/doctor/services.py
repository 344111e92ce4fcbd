"""Says, for each service, which signals the sweep reads and which it lacks."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from agent.signals import queries, standard
from agent.signals.signal import Signal
from agent.sweep.discovery import Catalog
from agent.sweep.logs import streams_of
from agent.wording import counted, listing
from bot.doctor.lines import Status
from stores.types.telemetry import Entity

MAX_LINES = 15

_OF_REQUESTS = (standard.REQUESTS, standard.ERRORS, standard.REJECTIONS, standard.MEAN)
_NAMES_SHOWN = 6


def service_lines(catalog: Catalog) -> Iterator[tuple[Status, str]]:
    """Yields lines on what is read for each service, with warnings first.

    Services that are read in the same way share a line.
    """
    read, known = _signals_read(catalog), catalog.known
    components = {
        known.resolve(each)
        for each in catalog.metrics.components.entities
        if each.kind != "service"
    }
    stores = {
        "logs": {each for each in known.services if streams_of(each, catalog.logs, known)},
        "traces": {each for name in catalog.traced for each in known.alike(Entity(name))},
    }
    groups = defaultdict(list)
    for service in known.services:
        others = {name: service in members for name, members in stores.items() if members}
        verdict = _verdict(read[service], others, is_component=service in components)
        groups[verdict].append(known.title(service))
    ordered = sorted(groups, key=lambda each: (each[0] == "ok", -len(groups[each])))
    for status, text in ordered[:MAX_LINES]:
        yield status, f"{listing(groups[status, text], _NAMES_SHOWN)}: {text}"
    if left := ordered[MAX_LINES:]:
        count = counted(sum(len(groups[each]) for each in left), "more service")
        yield left[0][0], f"Not listed: {count}."


def _signals_read(catalog: Catalog) -> Mapping[Entity, Mapping[Signal, str]]:
    """Each service's signals, with the best source of each."""
    known, metrics = catalog.known, catalog.metrics
    read: dict[Entity, dict[Signal, str]] = defaultdict(dict)
    for name, entry in catalog.service_config.items():
        for query in queries.team_queries(entry.queries):
            signal = standard.MEAN if query.signal == standard.LATENCY else query.signal
            for service in known.alike(Entity(name, entry.namespace)):
                read[service][signal] = "oncall.toml"
    for query in (*metrics.fleet_queries, *metrics.spare):
        source = f"{query.metric} (only when asked)" if query in metrics.spare else query.metric
        for spelled, _ in metrics.services_of(query):
            read[known.resolve(spelled)].setdefault(query.signal, source)
    return read


def _verdict(
    read: Mapping[Signal, str], stores: Mapping[str, bool], *, is_component: bool
) -> tuple[Status, str]:
    """Returns the status and text that say which of a service's signals are read or missing.

    `stores` tells, for logs and for traces, whether the service is in them. A component, such as a
    database, has its own health metrics and needs no request metrics.
    """
    by_source = defaultdict(list)
    for signal in _OF_REQUESTS:
        if signal in read:
            by_source[read[signal]].append("latency" if signal == standard.MEAN else signal.label)
    clauses = [f"{', '.join(labels)} from {source}" for source, labels in by_source.items()]
    others = ["health metrics"] if is_component else []
    told = (*_OF_REQUESTS, *standard.SHARES)
    others += [s.label for s in read if s not in told and not standard.is_own(s)]
    if own := sum(map(standard.is_own, read)):
        others.append(counted(own, "other metric"))
    others += [name for name, present in stores.items() if present]
    text = f"reads {'; '.join(filter(None, (*clauses, ', '.join(others)))) or 'nothing'}."
    missing = [name for name, present in stores.items() if not present]
    if is_component and not by_source:
        return "ok", f"{text} Missing: {', '.join(missing)}." if missing else text
    if not by_source:
        # That is normal for a background worker.
        return "ok", f"{text} Missing: {', '.join(['request metrics', *missing])}."
    needed = {
        standard.ERRORS: "error rate (add a status label, or queries.errors in oncall.toml)",
        standard.MEAN: "latency",
    }
    missing = [*(words for signal, words in needed.items() if signal not in read), *missing]
    status: Status = "ok" if standard.ERRORS in read else "warning"
    return status, f"{text} Missing: {', '.join(missing)}." if missing else text
