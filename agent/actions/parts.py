"""Builds the proposer, the decisions and the chain on one ledger."""

from collections.abc import Sequence

from agent.actions.alertmanager_backend import AlertmanagerBackend
from agent.actions.backend import Backends
from agent.actions.chain import Chain
from agent.actions.clusters_backend import ClustersBackend
from agent.actions.decisions import Decisions
from agent.actions.proposal import Ledger
from agent.actions.proposer import Proposer
from agent.health.recovery import Confirm
from agent.topology.names import GetTopology
from guards.policy import Policy
from stores.alertmanager import Alertmanager
from stores.kubernetes import Cluster
from stores.prometheus.store import MetricStore
from stores.types.confinement import EVERYWHERE, Confinement


class Actions:
    def __init__(
        self,
        ledger: Ledger,
        policy: Policy,
        clusters: Sequence[Cluster],
        metrics: MetricStore | None,
        confirm: Confirm,
        topology: GetTopology,
        alertmanager: Alertmanager | None = None,
        confinement: Confinement = EVERYWHERE,
    ) -> None:
        backends = Backends(
            ClustersBackend(clusters, policy, topology) if clusters else None,
            AlertmanagerBackend(alertmanager, clusters, policy) if alertmanager else None,
        )
        self.ledger = ledger
        self.proposer = Proposer(ledger, policy, backends, confinement)
        self.decisions = Decisions(ledger, policy, self.proposer)
        self.chain = Chain(ledger, policy, self.proposer, backends, metrics, confirm)
