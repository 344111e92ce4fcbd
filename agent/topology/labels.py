"""Derives a service and its place from the labels of a series or log stream."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

from agent.topology.expressions import pinned_labels
from stores.namespaces import CLUSTER_LABELS, DOTTED_NAMESPACE_LABELS, NAMESPACE_LABELS
from stores.types.environments import ENVIRONMENT_LABELS, labelled_environment
from stores.types.telemetry import NAMELESS, Entity

# A series' service is named by the first of these that it has. `job` often names the scrape job, so
# it comes late.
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
# In order of preference: a scraper may write its own namespace into `namespace`, and
# OpenTelemetry's `service.namespace` is only a logical group.
NAMESPACE_NAMES = tuple(
    sorted(
        (*NAMESPACE_LABELS, *DOTTED_NAMESPACE_LABELS),
        key=lambda name: (name.startswith("service"), name == "namespace"),
    )
)
_PLACE_LABELS = (CLUSTER_LABELS, NAMESPACE_NAMES, ENVIRONMENT_LABELS)
IDENTITY_LABELS = (*CLUSTER_LABELS, *NAMESPACE_NAMES, *ENVIRONMENT_LABELS, *SERVICE_LABELS)
# The labels that say where a series was scraped, and not what it measures.
TARGET_LABELS = (
    *(name for name in IDENTITY_LABELS if name != "consumergroup"),
    *("instance", "pod", "endpoint", "metrics_path", "prometheus", "prometheus_replica"),
)

_SUFFIX = re.compile(r"(?<=.)(service|svc|deployment)$")


def service_label(labels: Mapping[str, str]) -> str | None:
    """Returns the name of the label that names the service, or None if there is none."""
    for name in filter(labels.__contains__, SERVICE_LABELS):
        if labels[name] not in NAMELESS:
            return name
    return None


def identity(labels: Mapping[str, str]) -> dict[str, str]:
    """Returns only the labels that identify the service and its place. Empty if it has no name."""
    label = service_label(labels)
    if label is None:
        return {}
    places = (_first(labels, names) for names in _PLACE_LABELS)
    return {name: labels[name] for name in (*places, label) if name}


def service_of(labels: Mapping[str, str]) -> Entity | None:
    """Returns the service that the labels name, with its place, or None if they name none."""
    label = service_label(labels)
    if label is None:
        return None
    # OpenTelemetry and Promtail write a job as namespace/name.
    prefix, _, name = labels[label].rpartition("/") if "job" in label else ("", "", labels[label])
    place = place_of(labels)
    return Entity(name, place.namespace or prefix, place.cluster, place.environment)


def backend_identity(
    labels: Mapping[str, str], names: Sequence[str], namespaces: Sequence[str]
) -> dict[str, str]:
    """Like `identity`, for a proxy's series. `names` and `namespaces` are its backend's labels."""
    label = _first(labels, names)
    if labels.get(label, "") in (*NAMELESS, "-"):
        return {}
    kinds = (CLUSTER_LABELS, namespaces or NAMESPACE_NAMES, ENVIRONMENT_LABELS)
    return {name: labels[name] for name in (*(_first(labels, k) for k in kinds), label) if name}


def backend_of(
    labels: Mapping[str, str], names: Sequence[str], namespaces: Sequence[str]
) -> Entity | None:
    """Returns the backend that a proxy's series is about, under the proxy's name for it.

    Without `namespaces`, it is assumed to be in the proxy's namespace.
    """
    if not backend_identity(labels, names, namespaces):
        return None
    place = place_of(labels)
    namespace = labels.get(_first(labels, namespaces), "") if namespaces else place.namespace
    return Entity(labels[_first(labels, names)], namespace, place.cluster, place.environment)


def place_of(labels: Mapping[str, str]) -> Entity:
    """Returns the labels' namespace, cluster and environment, as an entity with no name."""
    namespace, cluster = _first(labels, NAMESPACE_NAMES), _first(labels, CLUSTER_LABELS)
    environment = labelled_environment(labels)
    return Entity("", labels.get(namespace, ""), labels.get(cluster, ""), environment)


def selected(expression: str) -> dict[str, str]:
    """Returns the labels that name an entity or its place, of those that `expression` fixes."""
    pinned = pinned_labels(expression)
    return {name: value for name, value in pinned.items() if name in IDENTITY_LABELS}


def environment_selected(expression: str) -> str:
    return labelled_environment(selected(expression))


@lru_cache(maxsize=20_000)
def stem(name: str) -> str:
    """Normalises a name, so that `checkout`, `checkout-svc` and `CheckoutService` are equal."""
    return _SUFFIX.sub("", re.sub(r"[\W_]+", "", name.casefold()))


def _first(labels: Mapping[str, str], names: Sequence[str]) -> str:
    return next(filter(labels.get, names), "")
