"""Works out which object an alert is about: a volume or a database, say, and not its exporter."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from agent.signals.components import COMPONENTS, is_component_metric
from agent.signals.components.jobs import reporting_job
from agent.signals.components.schema import Component, alternatives, metrics_of
from agent.signals.rules.terms import shared_words
from agent.topology.components import Labels, host_and_port, without_exporter, without_secrets
from agent.topology.labels import TARGET_LABELS, place_of, service_of
from agent.topology.names import Topology
from agent.topology.pods import workload_among, workload_of
from stores.types.telemetry import SERVER_KINDS, Entity, fits

# Gives a component's entity for a set of labels, as the sweep names it.
EntityOf = Callable[[Component, Labels], Entity | None]

# kube-state-metrics, the kubelet and cAdvisor report on the cluster's objects, never on themselves.
_OF_THE_CLUSTER = ("kube_", "kubelet_", "container_")
_ABOUT_THE_ALERT = ("alertname", "alertstate", "severity", "grafana_folder", "__name__")
# Labels whose values mean nothing to a reader.
_OPAQUE = ("uid", "id", "image", "image_id", "container_id", "fstype")


@dataclass(frozen=True, slots=True)
class AlertObject:
    """The thing that an alert is about."""

    # None if the alert is about a total, such as the whole cluster's CPU.
    entity: Entity | None = None
    # Plain text, such as "volume data-0 in shop".
    title: str = ""
    # The labels that say which part of it is meant, such as a device or a table.
    details: tuple[tuple[str, str], ...] = ()
    # The scraped instance, in the same form as `Fault.part`.
    part: str = ""


def object_of(
    labels: Labels,
    metrics: Sequence[str],
    topology: Topology,
    entity_of: EntityOf,
    addresses: Mapping[str, Entity],
    backend: Entity | None = None,
) -> AlertObject:
    """Returns the object that an alert with these labels is about.

    It tries a proxy's `backend`, a known component, a Kubernetes object and the scraped program, in
    that order. `metrics` are those that the rule measures. `addresses` gives an instance's entity.
    """
    # On a name clash Prometheus renames the series' own label to `exported_…`, so prefer that.
    labels = {**labels, **{k[9:]: v for k, v in labels.items() if k.startswith("exported_")}}
    metric, part = next(iter(metrics), ""), without_secrets(labels.get("instance", ""))
    entity, title = (
        ((backend, topology.title(topology.resolve(backend))) if backend else None)
        or _component(labels, metric, topology, entity_of)
        or _cluster_object(labels, metric)
        or _program(labels, metric, topology, addresses.get(part))
    )
    if entity and entity.kind in SERVER_KINDS and not metric.startswith(_OF_THE_CLUSTER):
        where = labels.get("pod") or part
        is_said = where == title or host_and_port(where)[0] in _words(title)
        is_telling = where and without_exporter(where) == where and not is_said
        title = f"{title} on {where}" if is_telling else title
    title = title or _place_title(place_of(labels))
    details = tuple(_details(labels, metric, title))
    if entity and metric.startswith(_OF_THE_CLUSTER):
        entity = _as_job(entity, topology) or entity
    return AlertObject(topology.resolve(entity) if entity else None, title, details, part)


def _as_job(entity: Entity, topology: Topology) -> Entity | None:
    """Returns the known job that a Job or a pod is a run of."""
    if entity.kind not in ("job", "service") or topology.resolve(entity) in topology.services:
        return None
    jobs = {e.name: e for e in topology.entities if e.kind == "job" and fits(e, entity)}
    name = workload_among(entity.name, jobs) if entity.kind == "job" else entity.name
    return jobs.get(name)


def _place_title(place: Entity) -> str:
    if place.namespace:
        return f"namespace {place.namespace}"
    return f"cluster {place.cluster}" if place.cluster else ""


def _component(
    labels: Labels, metric: str, topology: Topology, entity_of: EntityOf
) -> tuple[Entity, str] | None:
    known = [*COMPONENTS, *filter(None, [reporting_job(metric)])]
    for component in sorted(known, key=lambda each: -_match_score(each, metric)):
        if _match_score(component, metric) and (entity := entity_of(component, labels)):
            entity = topology.resolve(entity)
            is_named_twice = topology.has_namesakes(entity) and entity in topology.entities
            title = topology.title(entity) if is_named_twice else component.title_of(entity)
            is_placed = entity.namespace and entity.kind not in SERVER_KINDS and not is_named_twice
            return entity, f"{title} in {entity.namespace}" if is_placed else title
    return None


def _match_score(component: Component, metric: str) -> int:
    """Scores how well a metric belongs to a component, by the leading words that they share."""
    markers = (name for each in alternatives(component.marker) for name in metrics_of(each))
    shared = max(len(shared_words([m, metric])) for m in markers)
    if metric.startswith(component.prefixes) and is_component_metric(metric):
        return max(shared, 1)
    return shared if shared > 1 else 0


def _cluster_object(labels: Labels, metric: str) -> tuple[Entity | None, str] | None:
    """Returns the Kubernetes object of a metric, or None if it is not a Kubernetes metric.

    For example, `kube_deployment_…` names its object in the label `deployment`.
    """
    if not metric.startswith(_OF_THE_CLUSTER):
        return None
    place = place_of(labels)
    reporter, kind = metric.split("_")[:2]
    kind = {"container": "pod", "kubelet": "node"}.get(reporter, kind)
    kind = next((each for each in (kind, "name", "node") if labels.get(each)), "")
    if not kind:
        return None, _place_title(place) or "the cluster"
    name = labels[kind]
    if kind == "node":
        return replace(place, name=name, namespace="", kind="node"), f"node {name}"
    title = f"{'container' if kind == 'name' else kind} {name}"
    entity = replace(place, name=workload_of(name) if kind == "pod" else name)
    return entity, f"{title} in {place.namespace}" if place.namespace else title


def _program(
    labels: Labels, metric: str, topology: Topology, addressed: Entity | None
) -> tuple[Entity | None, str]:
    """Returns the scraped program, or else the known service that it reports on."""
    scraped = service_of(labels) or addressed
    known = topology.resolve(scraped) if scraped else None
    if known not in topology.services or (known and known.kind == "proxy"):
        for _, value in _details(labels, metric, ""):
            if len(behind := topology.alike(replace(place_of(labels), name=value))) == 1:
                return behind[0], topology.title(behind[0])
    if known:
        # A failed scrape is about the exporter itself.
        title = topology.title(known)
        return known, title if metric == "up" else without_exporter(title) or title
    name = labels.get("pod") or without_secrets(labels.get("instance", ""))
    return (replace(place_of(labels), name=name) if name else None), name


def _words(title: str) -> list[str]:
    return title.replace("(", " ").replace(")", " ").split()


def _details(labels: Mapping[str, str], metric: str, title: str) -> Iterator[tuple[str, str]]:
    """Yields the labels that the title does not already show: names first, and IDs last."""
    hidden = {*TARGET_LABELS, *_ABOUT_THE_ALERT, *_OPAQUE}
    if metric.startswith(_OF_THE_CLUSTER):
        hidden -= {"container"} if "container" in metric else set()
        hidden |= {"name"} if "pod" in labels else set()
    words, said = (*metric.split("_"), "name"), _words(title)
    for name in sorted(labels, key=lambda name: (name not in words, name.endswith("id"), name)):
        value = labels[name]
        if value and name not in hidden and value not in said and not name.startswith("exported_"):
            yield name, value
