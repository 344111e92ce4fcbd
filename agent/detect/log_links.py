"""Extracts references from log lines: span IDs, service names, and calls between services."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace

from agent.detect.log_patterns import template
from agent.parsing.subject import named_in
from agent.topology.callees import Callees
from agent.topology.graph import DependencyGraph, Edge
from agent.topology.hosts import addresses_written, without_paths
from agent.topology.labels import service_of
from agent.topology.names import Topology
from stores.types.telemetry import Entity, LogLine, fits

_SPAN_ID = re.compile(r"""span[_.-]?id["']?\s?[=:]\s?["']?([0-9a-f]{16})\b""", re.IGNORECASE)
_REQUESTER = re.compile(r"""(?i)\b(request from|called by|caller|client)["=: ]+[\w.-]+""")
_NAMING_CHARACTERS = 500
_READ_CHARACTERS = 2000


def span_id_of(line: LogLine) -> str:
    found = _SPAN_ID.search(f"span_id={line.fields.get('span_id', '')} {line.text[:4000]}")
    return found[1].lower() if found else ""


def mentions(line: LogLine, topology: Topology) -> set[Entity]:
    """Returns the services that a log line names, or else the service that wrote it."""
    writer = service_of(line.labels)
    if writer is None:
        return set()
    if topology.environments.leaves_open(writer):
        return {topology.resolve(writer)}
    named = named_in(line.text[:_NAMING_CHARACTERS], topology, writer.namespace)
    named = [s for s in named if fits(s, Entity("", environment=writer.environment))]
    sure = {s for s in named if s.namespace == writer.namespace or not topology.has_namesakes(s)}
    return sure or {topology.resolve(writer)}


def calls_in(
    errors: Iterable[LogLine],
    topology: Topology,
    callees: Callees,
    failing: Collection[Entity],
    known: DependencyGraph,
) -> dict[Edge, LogLine]:
    """Returns the dependencies that error lines reveal, each with its newest line.

    An address or a product name is enough evidence. A service name, as in "call to payment failed",
    counts only if that service is in `failing`. Two services that name each other are left out,
    since the direction is unknown.
    """
    kinds = {
        (topology.resolve(writer), template(line.text)): line
        for line in sorted(errors, key=lambda line: line.time)
        if (writer := service_of(line.labels))
    }
    calls = {}
    for (writer, _), line in kinds.items():
        named = mentions(replace(line, text=_about_callees(line.text, topology)), topology)
        for callee in callees.in_error(line.text, writer) | named.intersection(failing):
            calls[Edge(writer, callee)] = line
    return {
        edge: line
        for edge, line in calls.items()
        # A database's own log names its clients, and not what it depends on.
        if edge.caller.kind in ("service", "proxy")
        and Edge(edge.callee, edge.caller) not in calls
        and edge.caller not in known.below(edge.callee)
    }


def _about_callees(text: str, topology: Topology) -> str:
    """Removes text that could be mistaken for a callee: the requester, paths and unknown hosts."""
    text = without_paths(_REQUESTER.sub("", text[:_READ_CHARACTERS]))
    for host in sorted({each.host for each in addresses_written(text)}, key=len, reverse=True):
        if "." in host and not topology.alike(Entity(host)):
            text = text.replace(host, "")
    return text
