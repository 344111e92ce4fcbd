"""Machines, as node_exporter reports them."""

from agent.signals.components.schema import Check, Component, gauge
from agent.topology.components import NODE

_IDLE = '$node_cpu_seconds_total{mode="idle"}'

NODES = Component(
    "node",
    "node",
    ("$node_load1", "$node_memory_MemTotal_bytes"),
    NODE,
    prefixes=("node_",),
    words=("node", "host", "machine"),
    info="$node_uname_info",
    phrase="node {name}",
    checks=(
        Check(
            gauge("cpu", "CPU in use", "ratio", floor=0.9),
            "pressure",
            "is at {value} CPU usage (usually {usual})",
            f"1 - avg<by>(irate({_IDLE}[<rate>]))"
            ' - avg<by>(irate($node_cpu_seconds_total{mode="iowait"}[<rate>]))',
            rise=1.25,
        ),
        Check(
            gauge("run_queue", "runnable tasks for each core", floor=3),
            "pressure",
            "has {value} runnable tasks for each core (usually {usual})",
            # The load average takes minutes to follow, so it comes second.
            (
                f"max<by>($node_procs_running) / count<by>({_IDLE})",
                f"max<by>($node_load1) / count<by>({_IDLE})",
            ),
            rise=3,
        ),
        Check(
            gauge("memory", "memory in use", "bytes", limit=0.97),
            "pressure",
            "has used {value} of {capacity} of memory",
            "max<by>($node_memory_MemTotal_bytes - $node_memory_MemAvailable_bytes)",
            "max<by>($node_memory_MemTotal_bytes)",
        ),
        Check(
            gauge("disk_io", "time that its busiest disk works", "ratio", floor=0.9),
            "pressure",
            "has a disk that is busy {value} of the time (usually {usual})",
            "max<by>(irate($node_disk_io_time_seconds_total[<rate>]))",
            rise=2,
        ),
        Check(
            gauge("conntrack", "tracked connections", limit=0.98),
            "outage",
            "has used {value} of {capacity} connection tracking (conntrack) entries",
            "max<by>($node_nf_conntrack_entries)",
            "max<by>($node_nf_conntrack_entries_limit) > 0",
        ),
    ),
)
