"""Adds checks for a server's own failure counters, which are recognised by their names."""

from collections.abc import Collection
from dataclasses import replace

from agent.signals.components.schema import Check, Component, alternatives, gauge, metrics_of
from agent.signals.metric_names import names_failures
from stores.types.telemetry import SERVER_KINDS

_MOST = 4
# Metrics with these words describe the exporter, a setting or a state, and are not failure counts.
_NOT_COUNTS = {
    "exporter",
    "scrape",
    "last",
    "settings",
    "variables",
    "config",
    "created",
    "seconds",
}


def with_failure_counts(component: Component, names: Collection[str]) -> Component:
    """Returns the component with checks for up to four failure counters, such as deadlocks."""
    if component.kind not in SERVER_KINDS:
        return component
    checked = {m for c in component.checks for t in alternatives(c.value) for m in metrics_of(t)}
    counters = sorted(
        name
        for name in names
        if name.startswith(component.prefixes)
        and name not in checked
        and names_failures(name)
        and _NOT_COUNTS.isdisjoint(name.split("_"))
        and name.isidentifier()
    )
    checks = [_check(name) for name in sorted(counters, key=len)[:_MOST]]
    return replace(component, checks=(*component.checks, *checks)) if checks else component


def _check(name: str) -> Check:
    sentence = f"counts {name} at {{value}} (usually {{usual}})"
    signal = gauge(name, name, "per_second", floor=0.2)
    return Check(signal, "warning", sentence, f"sum<by>(rate(${name}[<rate>]))", rise=5)
