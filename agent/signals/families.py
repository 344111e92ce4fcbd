"""Finds the metrics that count or time requests, by name and labels or as a known proxy's."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from agent.signals.metric_names import (
    is_about_requests,
    is_counted_name,
    is_duration,
    may_describe_requests,
    subject_of,
    units_per_second,
)
from agent.signals.proxies import PROXY_VIEWS, ProxyView, Servers

# `histogram` covers summaries too: both have `_sum` and `_count`. `native` is a native histogram.
# The last three are proxies' gauges.
Form = Literal["counter", "histogram", "native", "average", "servers", "gauge"]


@dataclass(frozen=True, slots=True)
class Family:
    """One metric that counts or times the requests that services receive."""

    # For a histogram, the name without `_sum`, `_count` or `_bucket`.
    name: str
    form: Form
    proxy: ProxyView | None = None
    servers: Servers | None = None

    @property
    def metric(self) -> str:
        """The series name by which it is looked up: for a histogram, that of its `_count`."""
        return f"{self.name}_count" if self.form == "histogram" else self.name

    @property
    def key(self) -> str:
        """Its key in the metric catalog, which is unique even if a metric is read in two ways."""
        view = self.proxy.name if self.proxy else ""
        return f"{self.metric} ({view})" if view else self.metric

    @property
    def counts(self) -> bool:
        """Whether it gives the number of requests."""
        return self.form in ("counter", "histogram", "native")

    @property
    def times(self) -> bool:
        """Whether it gives the duration of requests."""
        return self.form in ("histogram", "native", "average")

    @property
    def units_per_second(self) -> int:
        return 1000 if self.proxy and self.proxy.in_milliseconds else units_per_second(self.name)

    @property
    def is_doubtful(self) -> bool:
        """Whether it may really be a gauge, which only its samples can show."""
        counter = self.form == "counter" and not (self.proxy or self.name.endswith("_total"))
        return counter or self.form == "native"

    def fitted(self, labels: Collection[str]) -> "Family":
        """Returns the family, without its `proxy` if the labels show that only the name matched."""
        view = self.proxy
        if view is None or not view.backend:
            return self
        fits = any(n in labels for n in view.backend) and view.marker in ("", *labels)
        return self if fits else replace(self, proxy=None)

    def backend_labels(self, labels: Collection[str]) -> set[str]:
        """Those of its `labels` that describe a proxy's backend, and not the proxy."""
        views = (v for v in PROXY_VIEWS if self.name in (*v.counters, *v.histograms))
        named = {label for view in views for label in (*view.backend, *view.namespace)}
        # If `exported_service` exists, then `service` was added by the scraper and names the proxy.
        return {n for n in named if self.proxy and n in labels and f"exported_{n}" not in labels}


def candidates(names: Collection[str], with_outcomes: Collection[str]) -> list[Family]:
    """Returns the request metrics among `names`, the likeliest first.

    `with_outcomes` are the names of the metrics that have an outcome label.
    """
    of_proxies = [family for view in PROXY_VIEWS for family in _of_proxy(view, names)]
    taken = {family.metric for family in of_proxies}
    shaped = [
        family
        for name in sorted(names)
        if name not in taken and may_describe_requests(name) and (family := _shaped(name, names))
    ]
    # A duration with no outcome label is kept if a similarly named counter has one.
    counted = {subject_of(family.name)[:2] for family in shaped if family.metric in with_outcomes}

    def is_wanted(family: Family) -> bool:
        if family.metric in with_outcomes:
            return True
        if family.form == "counter":
            return is_counted_name(family.name)
        return is_about_requests(family.name) or subject_of(family.name)[:2] in counted

    def order(family: Family) -> tuple[bool, ...]:
        judged = family.metric in with_outcomes
        # A doubtful counter is accepted only while it is busy, so it must not displace a sure one.
        unsure = family.form == "counter" and family.is_doubtful
        return not is_about_requests(family.name), not judged, not family.times, unsure

    return [*of_proxies, *sorted(filter(is_wanted, shaped), key=order)]


def _of_proxy(view: ProxyView, names: Collection[str]) -> Iterator[Family]:
    families = (
        *(Family(name, "counter", view) for name in view.counters),
        *(Family(name, "histogram", view) for name in view.histograms),
        *(Family(name, "native", view) for name in view.histograms),
        *(Family(name, "average", view) for name in view.averages),
        *(Family(each.metric, "servers", view, each) for each in view.servers),
        *(Family(name, "gauge", view) for name in view.gauges),
    )
    return (family for family in families if family.metric in names)


def _shaped(name: str, names: Collection[str]) -> Family | None:
    stem, _, suffix = name.rpartition("_")
    if suffix == "count" and f"{stem}_sum" in names:
        return Family(stem, "histogram") if is_duration(stem) else None
    if suffix in ("sum", "bucket"):
        return None
    if suffix == "count":
        return Family(name, "counter")
    if is_duration(name):
        # A counter of seconds does not count requests.
        return None if suffix == "total" else Family(name, "native")
    return Family(name, "counter")
