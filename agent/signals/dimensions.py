"""The labels by which a service's series can be split into its parts."""

from collections.abc import Collection

from agent.signals.outcomes import bare, route_labels

# "route", a key of the table below, or else the name of some other label.
Dimension = str

# Label names in lower case and without separators, in order of preference.
_LABELS: dict[Dimension, tuple[str, ...]] = {
    "instance": (
        *("exportedpod", "pod", "k8spodname", "kubernetespodname", "podname", "replica"),
        *("exportedinstance", "instance", "serviceinstanceid"),
    ),
    "version": (
        *("serviceversion", "appkubernetesioversion", "appversion", "version", "revision"),
        *("rolloutspodtemplatehash", "podtemplatehash"),
    ),
    "node": ("k8snodename", "kubernetesnode", "nodename", "node"),
    "zone": ("topologykubernetesiozone", "cloudavailabilityzone", "availabilityzone", "zone", "az"),
    "queue": ("queue", "queuename", "topic", "messagingdestinationname"),
}


def dimensions_in(labels: Collection[str]) -> dict[Dimension, list[str]]:
    """Returns, for each dimension, those of `labels` that may hold it, in order of preference."""
    found = {
        dimension: [label for name in names for label in labels if bare(label) == name]
        for dimension, names in _LABELS.items()
    }
    found["route"] = route_labels(labels)
    return {dimension: names for dimension, names in found.items() if names}


def is_pod_label(label: str) -> bool:
    return "pod" in label
