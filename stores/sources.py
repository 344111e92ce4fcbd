"""The stores that this installation can read. Each is optional."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from stores.code.host import CodeHost
from stores.kubernetes import Cluster
from stores.logs.store import LogStore
from stores.namespaces import cluster_in, is_readable
from stores.prometheus.rules import Ruler
from stores.prometheus.store import MetricStore
from stores.traces.store import TraceStore
from stores.types.confinement import EVERYWHERE, Confinement
from stores.types.telemetry import Source


@dataclass(frozen=True, slots=True)
class Sources:
    metrics: MetricStore | None = None
    logs: LogStore | None = None
    traces: TraceStore | None = None
    clusters: Sequence[Cluster] = ()
    # The namespaces that may be read. Empty means all of them.
    namespaces: frozenset[str] = frozenset()
    # Grafana's managed rules.
    grafana: Ruler | None = None
    # The limits of the channel that these clients serve.
    confinement: Confinement = EVERYWHERE
    # Every configured cluster, including those that the channel may not read.
    cluster_names: frozenset[str] = frozenset()
    code_hosts: Sequence[CodeHost] = ()

    def may_read(self, labels: Mapping[str, str]) -> bool:
        """Whether something that no client has filtered, such as an alert, may be shown."""
        only = self.confinement.clusters
        is_ours = not only or cluster_in(labels) in only
        return is_ours and is_readable(
            labels, self.namespaces, strict=bool(self.confinement.namespaces)
        )

    @property
    def configured(self) -> list[Source]:
        stores = (self.metrics, self.logs, self.traces)
        names: list[Source] = [store.source for store in stores if store]
        return [*names, "kubernetes"] if self.clusters else names
