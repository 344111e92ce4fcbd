"""Names what the cluster itself reports as broken."""

from agent.sweep.cluster_faults.container import Container, containers
from agent.sweep.cluster_faults.diagnosis import FaultKind
from agent.sweep.cluster_faults.report import ClusterFault, find_faults

__all__ = ["ClusterFault", "Container", "FaultKind", "containers", "find_faults"]
