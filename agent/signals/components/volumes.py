"""File systems, as node_exporter reports them, and volume claims, as the kubelet does."""

from agent.signals.components.schema import Check, Component, gauge
from agent.topology.components import MOUNT, by_label

# Leaves out read-only images, which are always full, and pods' mounts, which the kubelet reports.
# Any other tmpfs counts.
_REAL = (
    '{fstype!~"squashfs|iso9660|erofs|udf|ramfs|rootfs|nsfs|devtmpfs|efivarfs|fuse.(lxcfs|snapfuse)",'
    'mountpoint!~"/(proc|sys|dev|run|snap)(/.*)?|/var/lib/(kubelet|docker|containerd)/.+"}'
)
_SIZE, _FREE, _AVAILABLE, _FILES, _FILES_FREE, _READ_ONLY = (
    f"$node_filesystem_{name}{_REAL}"
    for name in ("size_bytes", "free_bytes", "avail_bytes", "files", "files_free", "readonly")
)
_IF_WRITABLE = "unless node_filesystem_readonly == 1"


def _space(used: str, size: str, used_inodes: str, inodes: str) -> tuple[Check, ...]:
    return (
        Check(
            gauge("full", "space in use", "bytes", limit=0.99),
            "outage",
            "is full: {value} of {capacity} used",
            used,
            size,
            rule="state",
        ),
        Check(
            gauge("no_inodes", "inodes in use", limit=0.99),
            "outage",
            "has used {value} of {capacity} inodes",
            used_inodes,
            inodes,
            rule="state",
        ),
        Check(
            gauge("filling", "space in use", "bytes", floor=0.5),
            "warning",
            "is {share} full, and will be full in about {left}",
            used,
            size,
            rule="filling",
        ),
        Check(
            gauge("nearly_full", "space in use", "bytes", limit=0.95),
            "warning",
            "is {share} full",
            used,
            size,
            rule="state",
        ),
        Check(
            gauge("inodes_filling", "inodes in use", floor=0.5),
            "warning",
            "has used {share} of its inodes, and will have none in about {left}",
            used_inodes,
            inodes,
            rule="filling",
        ),
    )


FILE_SYSTEMS = Component(
    "file system",
    "volume",
    _SIZE,
    MOUNT,
    words=("disk", "volume", "filesystem", "enospc", "no space left on device"),
    info="$node_uname_info",
    phrase="volume {name}",
    checks=(
        *_space(
            f"max<by>({_SIZE} - {_FREE} {_IF_WRITABLE})",
            # As in `df`, the blocks that are reserved for root do not count.
            f"max<by>({_SIZE} - {_FREE} + {_AVAILABLE}) > 0",
            f"max<by>({_FILES} - {_FILES_FREE} {_IF_WRITABLE})",
            f"max<by>({_FILES}) > 0",
        ),
        Check(
            gauge("read_only", "read-only", limit=1),
            "outage",
            "has become read-only",
            f"max<by>({_READ_ONLY} - min_over_time({_READ_ONLY}[6h]))",
            rule="state",
        ),
    ),
)

CLAIMS = Component(
    "persistent volume claim",
    "volume",
    "$kubelet_volume_stats_capacity_bytes",
    by_label("persistentvolumeclaim"),
    prefixes=("kubelet_volume_stats_",),
    words=(*FILE_SYSTEMS.words, "pvc"),
    reporter="other",
    phrase="volume {name}",
    checks=_space(
        "max<by>($kubelet_volume_stats_used_bytes)",
        "max<by>($kubelet_volume_stats_used_bytes + $kubelet_volume_stats_available_bytes) > 0",
        "max<by>($kubelet_volume_stats_inodes_used)",
        "max<by>($kubelet_volume_stats_inodes) > 0",
    ),
)
