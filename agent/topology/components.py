"""Derives the name of a database, queue, node or other component from a series' labels."""

import ipaddress
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from agent.topology.labels import place_of, service_of
from stores.types.telemetry import Entity, EntityKind

Labels = Mapping[str, str]

_EXPORTER_WORDS = re.compile(r"[-_.]?(?<![^\W_])(?:exporters?|prometheus|metrics)(?![^\W_])", re.I)
# A URL or a bare `host:port`. Whatever stands before the last `@` is a user and a password.
_TARGET = re.compile(
    r"(?P<scheme>[a-z][a-z0-9+]*://)?(?:[^/?#]*@)?"
    r"(?P<host>\[[^\]]*\]|[^:/?#]*)(?::(?P<port>\d+))?(?P<path>/[^?#]*)?",
    re.I,
)
_NODE_LABELS = ("node", "kubernetes_node", "k8s_node_name", "hostname", "host")
_JOB_LABELS = ("job_name", "cronjob", "task", "name")
_WORDS_FOR_ANY_JOB = {"", "job", "batch", "batch_job", "cron", "cronjob", "cron_job", "task"}


@dataclass(frozen=True, slots=True)
class Naming:
    """How a component's entities get their names."""

    # The labels that `name` reads, besides those that identify the scrape target.
    labels: tuple[str, ...]
    name: Callable[[Labels], str]
    # False where the namespace is only that of the exporter.
    namespaced: bool = True

    def entity(self, labels: Labels, kind: EntityKind) -> Entity | None:
        """Returns the entity that the labels name, or None if they give no name."""
        place = service_of(labels) or place_of(labels)
        namespace = place.namespace if self.namespaced else ""
        name = self.name(labels)
        return replace(place, name=name, namespace=namespace, kind=kind) if name else None


def server(default: str) -> Naming:
    """Names a server after its scrape target's service, without words such as "exporter"."""

    def name(labels: Labels) -> str:
        service = service_of(labels)
        return without_exporter(service.name if service else "") or default

    return Naming((), name)


def without_exporter(name: str) -> str:
    return _EXPORTER_WORDS.sub("", name).strip("-_.")


def by_label(*names: str) -> Naming:
    """Names an entity by the first of these labels that it has."""
    return Naming(names, lambda labels: _first(labels, names))


def scheduled_job(stem: str) -> Naming:
    """Names a job by a label, or else by `stem`, the start of its metric's name."""

    def name(labels: Labels) -> str:
        own = "" if stem in _WORDS_FOR_ANY_JOB else stem
        service = service_of(labels)
        return _first(labels, _JOB_LABELS) or own or (service.name if service else stem)

    return Naming(_JOB_LABELS, name)


def host_and_port(target: str) -> tuple[str, str]:
    """Splits a URL or an address. The port is empty where it gives none."""
    found = _parsed(target)
    return found["host"], found["port"] or ""


def without_secrets(target: str) -> str:
    """A URL or an address without its user, password, query and final slash."""
    found = _parsed(target)
    port = f":{found['port']}" if found["port"] else ""
    return f"{found['scheme'] or ''}{found['host']}{port}{found['path'] or ''}".rstrip("/")


def _parsed(target: str) -> re.Match[str]:
    found = _TARGET.match(target)
    assert found, "every part of the pattern is optional"
    return found


def _node(labels: Labels) -> str:
    """Returns a node's name: from a label or `instance`, else its kernel's, else its IP address."""
    host, _ = host_and_port(labels.get("instance", ""))
    given = "" if is_anonymous(host) else host
    return _first(labels, _NODE_LABELS) or given or labels.get("nodename") or host


def _mount(labels: Labels) -> str:
    return " on ".join(filter(None, (labels.get("mountpoint"), _node(labels))))


def _probed(labels: Labels) -> str:
    return without_secrets(_first(labels, ("target", "instance")))


def _probed_host(labels: Labels) -> str:
    host, port = host_and_port(_probed(labels))
    return host if port in ("", "443") else f"{host}:{port}"


def is_anonymous(host: str) -> bool:
    """Whether the host is an IP address or `localhost`, and so has no identifying name."""
    try:
        ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        return host == "localhost"
    return True


def _first(labels: Labels, names: tuple[str, ...]) -> str:
    return next(filter(None, map(labels.get, names)), "")


NODE = Naming((*_NODE_LABELS, "nodename"), _node, namespaced=False)
MOUNT = Naming((*NODE.labels, "mountpoint"), _mount, namespaced=False)
PROBED = Naming(("target",), _probed, namespaced=False)
PROBED_HOST = Naming(("target",), _probed_host, namespaced=False)
