"""The Kubernetes API: bounded reads, the few writes that actions need, and rollout history.

Start at `cluster.py`. It returns `Object`s, which are thin views of the server's JSON. Secrets and
the contents of ConfigMaps are never read.
"""

from stores.kubernetes.cluster import Cluster, Listing, PodLog, checked_name
from stores.kubernetes.connection import Forbidden, Refused
from stores.kubernetes.events import Event
from stores.kubernetes.objects import WORKLOADS, Json, Kind, Object, timestamp
from stores.kubernetes.quantities import amount
from stores.kubernetes.releases import Releases
from stores.kubernetes.revisions import (
    ARGO_HASH_LABEL,
    Revision,
    each_rollout,
    predecessor,
    revision_kind,
    revisions,
)
from stores.kubernetes.templates import Difference, FieldChange, template_difference

__all__ = [
    "ARGO_HASH_LABEL",
    "WORKLOADS",
    "Cluster",
    "Difference",
    "Event",
    "FieldChange",
    "Forbidden",
    "Json",
    "Kind",
    "Listing",
    "Object",
    "PodLog",
    "Refused",
    "Releases",
    "Revision",
    "amount",
    "checked_name",
    "each_rollout",
    "predecessor",
    "revision_kind",
    "revisions",
    "template_difference",
    "timestamp",
]
