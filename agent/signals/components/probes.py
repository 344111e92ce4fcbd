"""Probes of an address from outside, as the blackbox exporter reports them."""

from agent.signals.components import common
from agent.signals.components.schema import Check, Component, gauge
from agent.topology.components import PROBED

PROBES = Component(
    "probe",
    "probe",
    "$probe_success",
    PROBED,
    prefixes=("probe_", "blackbox_"),
    words=("probe", "blackbox"),
    phrase="the probe of {name}",
    checks=(
        common.flag("failing", "outage", "fails", "1 - min<by>($probe_success)", lasting=True),
        Check(
            gauge("slow", "probe time", "seconds", floor=1),
            "pressure",
            "takes {value} (usually {usual})",
            "max<by>($probe_duration_seconds and probe_success == 1)",
            rise=5,
        ),
    ),
)
