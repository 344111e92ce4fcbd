"""Finds faults in a snapshot of Kubernetes objects: in nodes, pods, workloads, Jobs and Services.

Each `diagnose_*` function finds the `Problem`s of single objects. `find_faults` groups them into
one `Fault` for each service and kind.
"""

from agent.detect.cluster.addresses import wrong_addresses
from agent.detect.cluster.container import Container, containers
from agent.detect.cluster.faults import find_faults, is_of_a_run
from agent.detect.cluster.problem import FaultKind
from agent.detect.cluster.runs import failed_container, job_state

__all__ = [
    "Container",
    "FaultKind",
    "containers",
    "failed_container",
    "find_faults",
    "is_of_a_run",
    "job_state",
    "wrong_addresses",
]
