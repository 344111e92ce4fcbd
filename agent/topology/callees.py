"""Works out which entity a client span calls, or an error line refers to."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from agent.topology.components import host_and_port
from agent.topology.hosts import addresses_written, is_named, may_be_same, without_paths
from agent.topology.names import Topology
from stores.types.telemetry import Entity, Span, fits

_SYSTEMS = ("db.system.name", "db.system", "messaging.system")
_HOSTS = ("server.address", "net.peer.name", "network.peer.address", "net.peer.ip")
_PORTS = ("server.port", "net.peer.port", "network.peer.port")
_URLS = ("url.full", "http.url")
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
# As in `db:5432`, `port=5432` and `port 5432`.
_PORT = re.compile(r"(?:[\w\]]:|\bport\W{1,3})(\d{2,5})\b", re.IGNORECASE)
_WORD = re.compile(r"[a-z][a-z0-9]*")
_READ_CHARACTERS = 2000


class Callees:
    """Finds the entity behind an address, a host name or a product name such as `psycopg`."""

    def __init__(self, topology: Topology, addresses: Mapping[str, Entity]) -> None:
        """`addresses` has the entity that listens at each `host:port`."""
        self._topology = topology
        self._by_port: dict[str, list[tuple[str, Entity]]] = defaultdict(list)
        self._hosts: dict[Entity, set[str]] = defaultdict(set)
        for address, entity in addresses.items():
            host, port = host_and_port(address)
            self._by_port[port].append((host.strip("[]"), topology.resolve(entity)))
            self._hosts[topology.resolve(entity)].add(host)

    def of_span(self, span: Span, caller: Entity) -> Entity | None:
        """Returns the entity that a client span calls, even if no data source knows it."""
        host, port = _address(span.attributes)
        hosts = [host] if is_named(host) else []
        peer = span.attributes.get("peer.service", "")
        # Many clients put only a product name in `peer.service`. The host is then more specific.
        of_peer = self._topology.products(peer.casefold())
        name = host if hosts and (of_peer or not peer) else peer
        system = _first(span.attributes, _SYSTEMS).casefold()
        named = self._topology.alike(Entity(name)) if name else []
        products = self._topology.products(system) or of_peer
        possible = [server for server in products if self._may_be_at(server, hosts)]
        for found in (self._at(host, port), named, possible):
            if callee := _nearest(found, caller):
                return callee
        if not (name or system or port):
            return None
        unknown = replace(caller, name=name or system or f"{host}:{port}", kind="service")
        if "messaging.system" in span.attributes:
            return replace(unknown, kind="broker")
        return replace(unknown, kind="database") if system else unknown

    def in_error(self, text: str, caller: Entity) -> set[Entity]:
        """Returns what an error line names by its address, or by the name of its product."""
        text = without_paths(text[:_READ_CHARACTERS].casefold())
        hosts = set(re.findall(r"[\w.-]+|::1\b", text))
        addressed = (self._at(host, port) for port in _PORT.findall(text) for host in hosts)
        products = (self._servers_in(text, word) for word in set(_WORD.findall(text)))
        found = (_nearest(each, caller) for each in (*addressed, *products))
        return {callee for callee in found if callee and callee != caller}

    def _servers_in(self, text: str, word: str) -> list[Entity]:
        """Returns the servers of the product `word` that the line's addresses do not rule out."""
        servers = self._topology.products(word)
        if not servers:
            return []
        # A line may also give addresses of other things, such as the request's own.
        hosts = [
            address.host
            for address in addresses_written(text)
            if address.is_server
            or self._topology.products(address.scheme.partition("+")[0]) == servers
            or any(entity in servers for _, entity in self._by_port.get(address.port, ()))
        ]
        return [server for server in servers if self._may_be_at(server, hosts)]

    def _may_be_at(self, server: Entity, hosts: Sequence[str]) -> bool:
        """Whether `server` may be at one of `hosts`.

        False only if the host names clearly differ.
        """
        own = self._hosts.get(server, ())
        if not (hosts and own and all(map(is_named, own))):
            return True
        return any(
            server in self._topology.alike(Entity(host)) or any(may_be_same(host, o) for o in own)
            for host in hosts
        )

    def _at(self, host: str, port: str) -> list[Entity]:
        same = _LOOPBACK if host in _LOOPBACK else (host,)
        return [entity for known, entity in self._by_port.get(port, ()) if known in same]


def _nearest(found: Iterable[Entity], caller: Entity) -> Entity | None:
    """Returns the one candidate in the caller's cluster and environment, or else its namespace.

    Returns None if there is none, or if that still leaves several.
    """
    reachable = {each for each in found if fits(each, replace(caller, namespace=""))}
    near = reachable if len(reachable) == 1 else {each for each in reachable if fits(each, caller)}
    return near.pop() if len(near) == 1 else None


def _address(attributes: Mapping[str, str]) -> tuple[str, str]:
    host, port = host_and_port(_first(attributes, _URLS))
    return (_first(attributes, _HOSTS) or host).strip("[]"), _first(attributes, _PORTS) or port


def _first(attributes: Mapping[str, str], names: Iterable[str]) -> str:
    return next(filter(None, map(attributes.get, names)), "")
