"""Finds addresses in a pod's environment that match no Service, or none of a Service's ports.

Many are harmless leftovers, so they are reported only for a workload that has a problem.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches

from agent.detect.cluster.container import containers
from agent.scope import Scope
from agent.topology.cluster_snapshot import Snapshot
from stores.kubernetes import Kind, Object
from stores.kubernetes.commands import in_context
from stores.types.evidence import Reading
from stores.types.telemetry import Entity, Query

# A value with no URL scheme counts as an address only if its variable is named like one, since
# `user:1234` looks the same as `host:1234`.
_ADDRESS_VARIABLE = re.compile(
    r"(?i)(?:^|[_.])(?:host(?:name)?|addr(?:ess)?|ur[il]|endpoint|server|broker)(?:e?s)?$"
)
_HOST_VARIABLE = re.compile(r"(?i)(.+[_.])host")
_URL = re.compile(r"(?:jdbc:)?(?P<scheme>[a-z][a-z0-9+]*)://(?:.*@)?(?P<hosts>[^/?#;]+)")
# In these, what follows the scheme is a bucket or a path.
_NO_HOST = frozenset(("s3", "s3a", "gs", "az", "abfs", "file", "unix", "sqlite", "vault"))
_HOST = re.compile(r"(?P<host>[a-z][a-z0-9.-]{0,252})(?::(?P<port>[0-9]{1,5}))?")


@dataclass(frozen=True, slots=True)
class Address:
    variable: str
    host: str
    port: int | None


def wrong_addresses(snapshot: Snapshot, entity: Entity, scope: Scope) -> list[Reading]:
    """Returns one reading, of one sentence, for each wrong address of the entity's newest pod."""
    pod = max(snapshot.pods.get(entity, ()), key=lambda each: each.created, default=None)
    if pod is None or Kind.SERVICE in snapshot.partial:
        return []
    services = {(each.namespace, each.name): each for each in snapshot.all(Kind.SERVICE)}
    aliases = {name for each in pod.spec.get("hostAliases", ()) for name in each["hostnames"]}
    own = {"localhost", pod.name, pod.spec.get("hostname"), *aliases}
    variables = {
        variable["name"]: variable.get("value", "")
        for container in containers(pod)
        for variable in container.spec.get("env", ())
    }
    found = (_mismatch(a, pod, services) for a in addresses_in(variables) if a.host not in own)
    command = in_context("kubectl get services --all-namespaces", snapshot.context)
    query = Query("kubernetes", command, scope.window)
    return [Reading(query, "observed", "cluster", text) for text in dict.fromkeys(found) if text]


def addresses_in(variables: Mapping[str, str]) -> Iterator[Address]:
    """Yields the hosts and ports in environment variables, and never a URL's user or password."""
    for name, value in variables.items():
        url = _URL.match(value)
        if url["scheme"] in _NO_HOST if url else not _ADDRESS_VARIABLE.search(name):
            continue
        prefix = _HOST_VARIABLE.fullmatch(name)
        beside = variables.get(f"{prefix[1]}PORT", "") if prefix else ""
        for part in (url["hosts"] if url else value).split(","):
            found = _HOST.fullmatch(part.strip())
            # A lone word may be a setting, as in `APP_SERVER=gunicorn`.
            if found and (url or prefix or found["port"] or "." in found["host"]):
                port = found["port"] or beside
                is_number = port.isascii() and port.isdecimal() and len(port) <= 5
                yield Address(name, found["host"].rstrip("."), int(port) if is_number else None)


def _mismatch(address: Address, pod: Object, services: Mapping[tuple[str, str], Object]) -> str:
    labels = address.host.split(".")
    if "svc" in labels[2:]:
        name, namespace = labels[labels.index("svc", 2) - 2 :][:2]
    elif len(labels) <= 2:
        name, namespace = [*labels, pod.namespace][:2]
    else:
        return ""
    # Any other namespace was not read, or is really a top-level domain, as in `example.com`.
    if namespace != pod.namespace and all(namespace != each for each, _ in services):
        return ""
    port = f":{address.port}" if address.port else ""
    said = f"{address.variable} points to {address.host}{port}, but"
    service = services.get((namespace, name))
    if service is None:
        near = get_close_matches(name, [n for each, n in services if each == namespace], 1)
        hint = f" (there is {near[0]})" if near else ""
        return f"{said} namespace {namespace} has no Service {name}{hint}"
    ports = [each["port"] for each in service.spec.get("ports", ())]
    # A headless or external name leads straight to a host, which may listen on any port.
    is_direct = service.spec.get("clusterIP", "None") == "None"
    if address.port is None or address.port in ports or is_direct:
        return ""
    return f"{said} Service {name} has only port {', '.join(map(str, ports))}"
