"""Which service a set of labels means, however each store spells it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from agent.knowledge import Knowledge
from stores.namespaces import DOTTED_NAMESPACE_LABELS, NAMESPACE_LABELS
from stores.telemetry import Service

# The first that a series carries names its service. `job` often names the scraper, so it is late.
SERVICE_LABELS = (
    "destination_workload",
    "consumergroup",
    "workload",
    "service_name",
    "service.name",
    "app_kubernetes_io_name",
    "app",
    "application",
    "exported_service",
    "service",
    "k8s_deployment_name",
    "k8s.deployment.name",
    "deployment",
    "exported_job",
    "job",
    "container",
)
# A scraper writes its own namespace into `namespace`, and OpenTelemetry's is only a grouping.
_NAMESPACE_LABELS = tuple(
    sorted(
        (*NAMESPACE_LABELS, *DOTTED_NAMESPACE_LABELS),
        key=lambda name: (name.startswith("service"), name == "namespace"),
    )
)
_CLUSTER_LABELS = ("k8s_cluster_name", "k8s.cluster.name", "cluster")
IDENTITY_LABELS = (*_CLUSTER_LABELS, *_NAMESPACE_LABELS, *SERVICE_LABELS)

# What a Deployment, a Job, a DaemonSet or a StatefulSet adds to the names of its pods. The
# random parts lack vowels, which tells them from words.
POD_SUFFIX = "(-[^-iou]{7,10}-[^-]{5}|-[^-aeiou]{5}|-[0-9]+)?"

_NAMELESS = {"", "unknown", "unknown_service"}
_SUFFIX = re.compile(r"(?<=.)(service|svc|deployment)$")


def service_label(labels: Mapping[str, str]) -> str | None:
    return next((name for name in SERVICE_LABELS if labels.get(name, "") not in _NAMELESS), None)


def identity(labels: Mapping[str, str]) -> dict[str, str]:
    """The fewest of `labels` that select their service, or none if they name no service."""
    label = service_label(labels)
    if label is None:
        return {}
    places = (_first(labels, _CLUSTER_LABELS), _first(labels, _NAMESPACE_LABELS))
    return {name: labels[name] for name in (*places, label) if name}


def service_of(labels: Mapping[str, str]) -> Service | None:
    label = service_label(labels)
    if label is None:
        return None
    # OpenTelemetry and Promtail write a job as namespace/name.
    prefix, _, name = labels[label].rpartition("/") if "job" in label else ("", "", labels[label])
    place = place_of(labels)
    return Service(name, place.namespace or prefix, place.cluster)


def place_of(labels: Mapping[str, str]) -> Service:
    """A nameless service that stands for a namespace and a cluster."""
    namespace, cluster = _first(labels, _NAMESPACE_LABELS), _first(labels, _CLUSTER_LABELS)
    return Service("", labels.get(namespace, ""), labels.get(cluster, ""))


def workload_of(pod: str) -> str:
    found = re.fullmatch(f"(.+?){POD_SUFFIX}", pod)
    return found[1] if found else pod


@lru_cache(maxsize=20_000)
def stem(name: str) -> str:
    """What `checkout`, `checkout-svc` and `CheckoutService` have in common."""
    return _SUFFIX.sub("", re.sub(r"[\W_]+", "", name.casefold()))


class Directory:
    """The known services. Two spellings are one service only within a cluster and a namespace.

    A store that gives no namespace speaks of a known service only if just one has that name.
    """

    def __init__(self, sightings: Sequence[Iterable[Service]], knowledge: Knowledge) -> None:
        """`sightings` has the services of each source, and the first source's spelling wins."""
        self._aliases = {
            stem(alias): stem(name) for name, entry in knowledge.items() for alias in entry.aliases
        }
        self._by_stem: dict[str, list[Service]] = defaultdict(list)
        self._resolved: dict[Service, Service] = {}
        self._by_key: dict[str, Service] = {}
        sources = [set(services) for services in sightings]
        seen = [(s, rank) for rank, services in enumerate(sources) for s in sorted(services)]
        for service, rank in sorted(seen, key=lambda each: (-_precision(each[0]), each[1])):
            alike = [
                known
                for known in self.alike(service)
                # A source that lists both spellings knows them as two services.
                if known.name == service.name or known not in sources[rank]
            ]
            if not alike:
                self._by_stem[self._stem(service.name)].append(service)
                self._resolved[service] = service
        self._known = frozenset(self._resolved)
        self.services = tuple(sorted(self._known))

    def resolve(self, service: Service) -> Service:
        if service not in self._resolved:
            alike = self.alike(service)
            self._resolved[service] = alike[0] if len(alike) == 1 else service
        return self._resolved[service]

    def spellings(self, service: Service, names: Iterable[str]) -> list[str]:
        return [name for name in names if service in self.alike(Service(name))]

    def has_namesakes(self, service: Service) -> bool:
        return any(s.name == service.name and s != service for s in self.called(service.name))

    def title(self, service: Service) -> str:
        """Its name for people, with as much of its place as it takes to tell it apart."""
        others = [s for s in self.called(service.name) if s.name == service.name and s != service]
        parts = (
            part
            for at, part in enumerate(_place(service))
            if part and any(_place(other)[at] != part for other in others)
        )
        place = " on ".join(parts)
        return f"{service.name} in {place}" if place else service.name

    def called(self, name: str) -> list[Service]:
        """The services that a person may mean by `name`, in any namespace."""
        alike = self._by_stem.get(self._stem(name), [])
        return [s for s in alike if s.name.casefold() == name.casefold()] or alike

    def key(self, service: Service) -> str:
        """The name that the ranker knows it by: its own, unless another service shares that."""
        service = self.resolve(service)
        parts = (service.name, service.namespace, service.cluster)
        alone = service in self._known and not self.has_namesakes(service)
        key = service.name if alone else ".".join(filter(None, parts))
        self._by_key[key] = service
        return key

    def service(self, key: str) -> Service:
        return self._by_key.get(key) or Service(key)

    def _stem(self, name: str) -> str:
        short = stem(name)
        return self._aliases.get(short, short)

    def alike(self, service: Service) -> list[Service]:
        """The known services that a store's spelling may stand for."""
        # A mesh reports spans as name.namespace.
        name, _, namespace = service.name.partition(".")
        meshed = Service(name, namespace.partition(".")[0], service.cluster)
        for spelling in (service, meshed) if namespace else (service,):
            known = self._by_stem.get(self._stem(spelling.name), [])
            if alike := [each for each in known if fits(spelling, each)]:
                alike = [each for each in alike if each.name == spelling.name] or alike
                return [each for each in alike if _place(each) == _place(spelling)] or alike
        return []


def fits(a: Service, b: Service) -> bool:
    """Whether they may be in the same place, given that either may not say where it is."""
    return all(x == y or not (x and y) for x, y in zip(_place(a), _place(b), strict=True))


def _place(service: Service) -> tuple[str, str]:
    return service.namespace, service.cluster


def _precision(service: Service) -> int:
    return 2 * bool(service.namespace) + bool(service.cluster)


def _first(labels: Mapping[str, str], names: Sequence[str]) -> str:
    return next((name for name in names if labels.get(name)), "")
