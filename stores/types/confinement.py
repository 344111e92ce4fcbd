"""The clusters and namespaces that a channel may read and act in."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Confinement:
    """The allowed clusters and namespaces. An empty set means all."""

    clusters: frozenset[str] = frozenset()
    namespaces: frozenset[str] = frozenset()

    def __bool__(self) -> bool:
        return bool(self.clusters or self.namespaces)

    def admits(self, cluster: str, namespace: str) -> bool:
        """Whether the place is known to be inside. A node is in no namespace."""
        pairs = ((cluster, self.clusters), (namespace, self.namespaces))
        return all(not allowed or name in allowed for name, allowed in pairs)

    def excludes(self, cluster: str, namespace: str) -> bool:
        """Whether the place is known to be outside."""
        pairs = ((cluster, self.clusters), (namespace, self.namespaces))
        return any(name and allowed and name not in allowed for name, allowed in pairs)

    def contains(self, other: "Confinement") -> bool:
        pairs = ((other.clusters, self.clusters), (other.namespaces, self.namespaces))
        return all(not ours or (theirs and theirs <= ours) for theirs, ours in pairs)


EVERYWHERE = Confinement()
