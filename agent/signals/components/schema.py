"""Defines `Component` and `Check`, with which each product's checks are written.

Their queries are PromQL templates with three placeholders:
- `$name` is a metric that the query needs. It gets the label matchers of one instance.
- `<by>` becomes the clause that groups by instance.
- `<rate>` becomes the shortest range that gives a rate.
"""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Literal

from agent.signals.measurement import Floats
from agent.signals.signal import Severity, Signal
from agent.topology.components import Naming
from agent.topology.labels import stem
from stores.selectors import matcher
from stores.types.evidence import Unit
from stores.types.telemetry import Entity, EntityKind

# One query, or one for each version of an exporter. The first that has a series gives its value.
Templates = str | tuple[str, ...]

# When a check's bad values count as a fault:
# - state: in any single sample.
# - lasting: when they last for two scrapes, since one sample is often noise.
# - growing: when the value has also climbed, unlike a batch that arrives at once and drains.
# - filling: when the trend will soon reach the capacity.
# - overdue: when a job's last success is too old. The value is its age, and the capacity is the
#   job's period.
Rule = Literal["state", "lasting", "growing", "filling", "overdue"]

_HOLE = re.compile(r"\$(?P<metric>\w+)(?:\{(?P<matchers>[^}]*)\})?|<by>|<rate>")


@dataclass(frozen=True, slots=True)
class Check:
    """One kind of fault that a component can have, and the query that detects it.

    It triggers when `value` reaches the signal's `limit`. With `rise`, it also triggers when
    `value` is at least the signal's `floor` and `rise` times its usual level. With a `capacity`,
    the limit and floor are shares of that.
    """

    signal: Signal
    # "outage" if callers are affected now, "warning" if they will be, or "pressure" if it is a
    # cause only when something is slow at the same time.
    severity: Severity
    # The text that follows the entity's title, such as "is down". It may use {value}, {capacity},
    # {share}, {usual} and {left}.
    sentence: str
    value: Templates
    capacity: Templates = ()
    rise: float | None = None
    rule: Rule = "lasting"
    # Gives 0 for an instance to which no capacity applies, such as one whose limit was removed.
    unlimited: Templates = ()

    @property
    def name(self) -> str:
        return self.signal.name


@dataclass(frozen=True, slots=True)
class Component:
    """A product such as PostgreSQL: how to find its instances, name them and check them."""

    # The product's name in findings.
    title: str
    # For a server: "database", "cache", "broker" or "proxy".
    kind: EntityKind
    # Selects a series that every instance has, even an unhealthy one. It shows that the component
    # exists.
    marker: Templates
    # `server("redis")` names an instance after its scrape job, or "redis" if that says nothing.
    naming: Naming
    checks: tuple[Check, ...]
    # How the names of its exporter's metrics begin.
    prefixes: tuple[str, ...] = ()
    # The names for it in error lines, spans and questions, in lower case.
    words: tuple[str, ...] = ()
    # Its usual port, by which an address in an error line or a span is matched to it.
    port: int | None = None
    # What is scraped: the component `itself`, an `exporter` that does nothing else, or some
    # `other` program. Only for the first does a failed scrape mean that the component is down.
    reporter: Literal["itself", "exporter", "other"] = "exporter"
    # Selects series with more labels for each target, for use by `naming` or `address_labels`.
    info: str = ""
    # The labels that may hold the server's own address.
    address_labels: tuple[str, ...] = ()
    # A format for an entity's title, such as "queue {name}". Servers need none.
    phrase: str = ""

    def title_of(self, entity: Entity) -> str:
        """Returns "PostgreSQL", "PostgreSQL (orders-db)" or "queue emails", as plain text."""
        if self.phrase:
            return self.phrase.format(name=entity.name)
        is_generic = stem(entity.name) in map(stem, (self.title, *self.words))
        return self.title if is_generic else f"{self.title} ({entity.name})"


@dataclass(frozen=True, slots=True)
class CheckSeries:
    """One check's values for one instance, on a time grid."""

    entity: Entity
    # The instance, where the entity has several.
    part: str
    component: Component
    check: Check
    values: Floats
    capacity: Floats | None
    # The PromQL for `values` alone.
    query: str
    # Seconds between scrapes.
    interval: float
    # The PromQL for `values` as a share of the capacity, if the check has one.
    share_query: str = ""


def gauge(
    name: str,
    label: str,
    unit: Unit = "count",
    *,
    limit: float | None = None,
    floor: float = 0.0,
    bad: Literal["high", "low"] = "high",
) -> Signal:
    """Builds the signal of a check. `Check` explains `limit` and `floor`."""
    return Signal(name, "gauge", label, unit, bad, floor, limit)


def alternatives(templates: Templates) -> tuple[str, ...]:
    return (templates,) if isinstance(templates, str) else templates


def metrics_of(template: str) -> list[str]:
    """Returns the names of the metrics that a template marks with `$`."""
    return [hole["metric"] for hole in _HOLE.finditer(template) if hole["metric"]]


def usable(templates: Templates, names: Collection[str]) -> list[str]:
    """Returns the templates whose metrics are all among `names`.

    A `_total` counter need not be, since many appear only with their first event.
    """
    return [
        template
        for template in alternatives(templates)
        if all(name in names or name.endswith("_total") for name in metrics_of(template))
    ]


def filled(
    template: str, by: Collection[str] = (), rate: int = 0, labels: Mapping[str, str] | None = None
) -> str:
    """Fills in a template, for the instance that has `labels`, or else for all instances."""
    own = [matcher(name, value) for name, value in (labels or {}).items()]

    def fill(hole: re.Match[str]) -> str:
        if not hole["metric"]:
            return f" by ({', '.join(by)}) " if hole[0] == "<by>" else f"{rate}s"
        matchers = ",".join(filter(None, (hole["matchers"], *own)))
        return f"{hole['metric']}{{{matchers}}}" if matchers else hole["metric"]

    return _HOLE.sub(fill, template)
