"""Writes the lines about which namespaces, clusters and environments the findings cover."""

from agent.detect.span_tree import service_of as service_of_span
from agent.diagnosis.result import Diagnosis
from agent.parsing.places import exists
from agent.report.facts import joined
from agent.report.result import Fact
from agent.report.summaries import named_summaries
from agent.sweep.case import Case
from agent.topology.names import Topology
from agent.wording import code, listing, plain
from stores.types.environments import PRODUCTION
from stores.types.telemetry import LOG_SOURCES, Entity

_SHOWN = 3
_PARTS = (
    ("namespace", "k8s.namespace.name"),
    ("cluster", "k8s.cluster.name"),
    ("environment", "deployment.environment.name"),
)


def missing_environment(case: Case) -> Fact | None:
    """Returns a line saying that the environment in the question is unknown, if it is."""
    subject = case.subject
    # Check the final topology too: production may have been identified only from sampled spans.
    if subject.environment_exists or (
        not subject.wrong_environment and exists(PRODUCTION, case.topology)
    ):
        return None
    services = set(case.topology.services) - case.view.hidden
    seen = listing(sorted({plain(s.namespace) for s in services} - {""}), _SHOWN)
    covered = seen or "everything that I can see"
    text = f"I found no namespace for {subject.environment}, so these findings cover {covered}."
    return Fact(f"**{text}**" if subject.wrong_environment else text)


def other_environment(diagnosis: Diagnosis) -> Fact | None:
    """Returns a line about a suspect in a place that the question excluded, if there is one."""
    if diagnosis.elsewhere is None:
        return None
    (case, cause), subject = diagnosis.elsewhere, diagnosis.case.subject
    here = subject.environment or " on ".join(filter(None, subject.place.place))
    return joined(f"Outside {plain(here)}: ", named_summaries(case, [cause]))


def unused_data(case: Case) -> Fact | None:
    """Returns a line naming the data that was ignored because its environment is unclear."""
    topology, collected, view = case.topology, case.collected, case.view
    if not (view.hidden or topology.environments.several):
        return None
    spans = (span for found in collected.searches for trace in found.traces for span in trace.spans)
    seen = {
        "spans": {service_of_span(span) for span in spans},
        "metrics": {m.service for m in collected.measures if m.source == "prometheus"},
        "logs": {m.service for m in collected.measures if m.source in LOG_SOURCES},
    }
    sentences = []
    for kind, services in seen.items():
        shows = view.shows if kind == "metrics" else view.shows_sample
        if unplaced := sorted(s for s in services if not shows(s) and view.may_be_meant(s)):
            names = plain(listing(sorted({service.name for service in unplaced}), _SHOWN))
            part, attribute = _missing(unplaced[0], topology)
            label = attribute if kind == "spans" else attribute.replace(".", "_")
            sentences.append(
                f"the {kind} of {names}, which do not say their {part} (add {code(label)} to them)"
            )
    return Fact(f"Not used: {'; '.join(sentences)}") if sentences else None


def unplaced_cluster(case: Case) -> Fact | None:
    """Returns a line if it is unclear which environment the cluster is, with how to set that."""
    topology, workloads, view = case.topology, case.collected.workloads, case.view
    if any(map(topology.environments.leaves_open, workloads)):
        names = listing(sorted(map(code, topology.environments.names)), _SHOWN)
        return Fact(
            "I cannot tell which environment the connected cluster is, so I do not blame its "
            f"rollouts. The telemetry has {names}. Set `ONCALL_CLUSTER` to the right one."
        )
    if any(not view.shows(each) and view.may_be_meant(each) for each in workloads):
        return Fact(
            "Not used: the connected cluster, which may not be the one you asked about. "
            "Set `ONCALL_CLUSTER` to its name."
        )
    return None


def _missing(service: Entity, topology: Topology) -> tuple[str, str]:
    """Returns the part of a place that tells the service's namesakes apart, and its attribute."""
    parts = zip(*(each.place for each in topology.alike(service)), strict=True)
    telling = (
        kind for kind, values in zip(_PARTS, parts, strict=True) if len({*values} - {""}) > 1
    )
    return next(telling, _PARTS[0])
