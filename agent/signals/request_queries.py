"""PromQL for the traffic, errors, 4xx and latency in one family of request metrics."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from agent.signals import outcomes, standard
from agent.signals.dimensions import Dimension, dimensions_in
from agent.signals.families import Family
from agent.signals.outcomes import OutcomeLabel
from agent.signals.queries import SAMPLES, SignalQuery, rate_of, select
from agent.signals.signal import Signal
from agent.topology.labels import IDENTITY_LABELS, NAMESPACE_NAMES, SERVICE_LABELS, TARGET_LABELS
from stores.selectors import escape, matcher, quote, written
from stores.types.evidence import Origin

# The labels that `FamilyQueries.census` adds to its result.
OUTCOME_MARK, ROUTE_MARK = "census_outcome", "census_route"

# Returns PromQL for some series, restricted by the given matchers.
_Series = Callable[..., str]


@dataclass(frozen=True)
class FamilyQueries:
    """Builds the queries for one request metric, given the labels that it has on this server.

    All PromQL that it returns is a template, as in `SignalQuery`.
    """

    family: Family
    labels: Sequence[str]
    # For each label, the values that mean a scrape or a health check. They would hide lost
    # traffic, and dilute the errors of a quiet service.
    health_checks: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @property
    def outcomes(self) -> list[OutcomeLabel]:
        return outcomes.outcome_labels(self.family.name, self.labels) if self.family.counts else []

    @property
    def origin(self) -> Origin:
        from_spans = "span" in self.family.name or "spankind" in map(outcomes.bare, self.labels)
        return "traces" if from_spans else "metrics"

    @property
    def by(self) -> tuple[str, ...]:
        """The labels that tell its services apart."""
        proxy = self.family.proxy
        if not (proxy and proxy.backend):
            return self.target_labels
        # Other service labels name the proxy itself, and so may other namespace labels.
        others = (*SERVICE_LABELS, *(NAMESPACE_NAMES if proxy.namespace else ()))
        places = (label for label in IDENTITY_LABELS if label not in others)
        wanted = (*places, *proxy.namespace, *proxy.backend)
        return tuple(label for label in wanted if label in self.labels)

    @property
    def target_labels(self) -> tuple[str, ...]:
        """The labels that name the program which exports the metric."""
        backends = self.family.backend_labels(self.labels)
        return tuple(n for n in IDENTITY_LABELS if n in self.labels and n not in backends)

    @property
    def dimensions(self) -> Mapping[Dimension, Sequence[str]]:
        """The labels that split a service by instance, route, version and so on."""
        proxy = self.family.proxy
        if not (proxy and proxy.backend):
            return dimensions_in(self.labels)
        # Other labels describe the proxy and not the backend, unless the proxy is the backend's
        # sidecar.
        found: dict[Dimension, list[str]] = defaultdict(list)
        if ("instance", "pod") in proxy.parts:
            places = dimensions_in(self.labels).items()
            found |= {key: labels for key, labels in places if key in ("version", "node", "zone")}
        for dimension, label in proxy.parts:
            if label in self.labels:
                found[dimension].insert(0, label)
        return dict(found)

    @property
    def other_labels(self) -> list[str]:
        """The labels of no known meaning that split a service's requests, such as `tenant`."""
        known = {
            *("__name__", "le", "quantile", *TARGET_LABELS),
            *(label for labels in self.dimensions.values() for label in labels),
            *outcomes.varying_with_outcome(self.family.name, self.labels),
            *outcomes.outgoing_patterns(self.labels),
        }
        return [] if self.family.proxy else [label for label in self.labels if label not in known]

    def signals(self) -> list[SignalQuery]:
        """Returns a query for each signal of the metric. Latency is the mean, which is cheap."""
        family, found = self.family, []
        if family.counts:
            total, own_total = self._summed(self.rates)
            found.append(self.query(standard.REQUESTS, total, own_total))
            for signal in standard.SHARES:
                if kinds := self.matchers_of(signal):
                    found.append(self._share(signal, kinds))
        if family.times:
            found.append(self.query(standard.MEAN, self._mean()))
        if family.form == "servers":
            found.append(self.query(standard.DOWN, self.servers_down("<by>")))
        if family.form == "gauge":
            level = f"max<by>({self._select(family.name)})"
            found.append(self.query(standard.own_metric(family.name), level))
        return found

    def quantile(self, percent: float, names: Collection[str]) -> SignalQuery | None:
        """Returns the query for one service's latency quantile, or None if there is none.

        It is never run for all services, since buckets are most of the series on a server.
        """
        name, share, only = self.family.name, f"{percent / 100:g}", self._incoming()
        if self.family.form == "native":
            way = f"histogram_quantile({share}, sum({rate_of(name, *only)}))"
        elif self.family.form != "histogram":
            return None
        elif f"{name}_bucket" in names:
            way = f"histogram_quantile({share}, sum by (le) ({rate_of(f'{name}_bucket', *only)}))"
        elif name in names:
            way = f"max({select(name, *only, matcher('quantile', share))})"
        else:
            return None
        return self.query(standard.percentile(percent), way + self.scale)

    def census(self) -> SignalQuery:
        """Returns a query that lists the metric's services, with their samples per rate window.

        Labels on its result say whether each service has outcomes and routes.
        """

        def samples(*matchers: str) -> str:
            return f"count_over_time({self._select(self.family.metric, *matchers)}[<rate>])"

        each = samples(*self.at_the_callee())
        if stand_ins := self._stand_ins():
            # Use callers' reports only for services that have no sidecar of their own.
            each += f" or (({self._by_callee(samples)}) unless on ({_listed(stand_ins)}) {each})"
        routes = outcomes.route_labels(self.labels)
        marks = [
            *((OUTCOME_MARK, "worded", o.name, o.worded) for o in self.outcomes if o.worded),
            *((OUTCOME_MARK, "coded", o.name, o.coded) for o in self.outcomes if o.coded),
            *((ROUTE_MARK, "yes", label, outcomes.route_values(label)) for label in routes),
        ]
        each = f"max by ({_listed([*self.by, *(mark[2] for mark in marks)])}) ({each})"
        for mark in marks:
            each = f"label_replace({each}, {', '.join(map(quote, mark))})"
        by = _listed([*self.by, OUTCOME_MARK, ROUTE_MARK])
        return self.query(SAMPLES, f"max by ({by}) ({each})")

    def calls(self) -> SignalQuery | None:
        """Returns a query for a proxy's requests by caller and callee, if it reports both."""
        proxy = self.family.proxy
        if not (proxy and proxy.backend and self.family.form == "counter"):
            return None
        callers = proxy.caller if proxy.mesh else self.target_labels
        each = self._by_callee(self.rates) if self._stand_ins() else self.rates()
        template = f"sum by ({_listed([*callers, *self.by])}) ({each}) > 0"
        return self.query(standard.REQUESTS, template) if callers else None

    def query(self, signal: Signal, template: str, single: str = "", part: str = "") -> SignalQuery:
        family = self.family
        return SignalQuery(
            signal,
            template,
            family.key,
            self.by,
            self.origin,
            single,
            part,
            family.metric,
            family.proxy,
        )

    def matchers_of(self, signal: Signal) -> list[str]:
        """Returns alternative matchers that select the requests counted by one of `SHARES`."""
        proxy, primary = self.family.proxy, [o for o in self.outcomes if not o.fallback]
        if signal == standard.REJECTIONS:
            passed_on = [proxy.passed_on] if proxy and proxy.passed_on else []
            found = (matcher(o.name, o.rejected, "=~") for o in primary if o.rejected)
            return [",".join([each, *passed_on]) for each in found]
        if signal == standard.OTHER_OUTCOMES:
            unknown = [matcher(o.name, o.known, "!~") for o in primary]
            told = (matcher(o.name, "", "!=") for o in primary if o.succeeded)
            return [",".join([each, *unknown]) for each in told]
        absent = [matcher(o.name, "") for o in primary]
        return [
            ",".join([matcher(o.name, o.failed, "=~"), *(absent if o.fallback else ())])
            for o in self.outcomes
        ]

    def rates(self, *matchers: str, part: str = "count") -> str:
        """Returns the request rate of each series or, with `part="sum"`, its rate of time spent."""
        name, only = self.family.name, (*self._only(), *matchers)
        if self.family.form == "native":
            return f"histogram_{part}({rate_of(name, *only)})"
        return rate_of(name if self.family.form == "counter" else f"{name}_{part}", *only)

    def rates_of(self, kinds: Sequence[str], *matchers: str) -> str:
        """The rates of the series that match any of `kinds`. With `or`, each counts once."""
        return " or ".join(self.rates(*matchers, kind) for kind in kinds)

    def rates_from_birth(self, kinds: Sequence[str], *matchers: str) -> str:
        """Like `rates_of`, but a new series counts from zero.

        Most libraries create the series for failures at the first failure, so `rate` misses
        everything before its first sample. A series counts as new only if the matching series for
        another outcome already existed. Otherwise it may be an old counter of a newly discovered
        target.
        """
        rates = self.rates_of(kinds, *matchers)
        select_all = partial(self._select, self.family.metric)
        if self.family.form == "native":
            return rates
        now = " or ".join(select_all(*matchers, kind) for kind in kinds)
        before = " or ".join(f"{select_all(*matchers, kind)} offset <rate>" for kind in kinds)
        varying = _listed(outcomes.varying_with_outcome(self.family.name, self.labels))
        beside = f"and ignoring ({varying}) {select_all(*matchers)} offset <rate>"
        return f"(({now}) unless ({before}) {beside}) / <seconds> or {rates}"

    def new_failure_series(self) -> SignalQuery:
        """Returns a query for the services whose failure series began or reset in the rate window.

        Only for these does `rates_from_birth` differ from `rates_of`.
        """
        found = (self._select(self.family.metric, k) for k in self.matchers_of(standard.ERRORS))
        new = (
            f"(resets({each}[<rate>]) > 0 or (resets({each}[<rate>]) unless {each} offset <rate>))"
            for each in found
        )
        return self.query(SAMPLES, f"count<by>({' or '.join(new)})")

    def servers_down(self, by: str) -> str:
        """The share of a backend's servers that are down. `by` is the grouping clause."""
        servers = self.family.servers
        if servers is None:
            return ""
        gauge = partial(self._select, servers.metric)
        if servers.total:
            return f"1 - sum{by}({gauge()}) / sum{by}({self._select(servers.total)})"
        if servers.down and "state" in self.labels:
            down, in_use = (matcher("state", s, "=~") for s in (servers.down, servers.in_use))
            return f"sum{by}({gauge(down)}) / sum{by}({gauge(in_use)})"
        return f"avg{by}({gauge()} == bool 0)"

    @property
    def scale(self) -> str:
        """The PromQL suffix that converts the metric's durations to seconds."""
        units = self.family.units_per_second
        return f" / {units}" if units > 1 else ""

    def _share(self, signal: Signal, kinds: Sequence[str]) -> SignalQuery:
        total, own_total = self._summed(self.rates)
        some, own_some = self._summed(partial(self.rates_of, kinds))
        single = f"({own_some} or vector(0)) / {own_total}"
        share = self.query(signal, f"{some} / {total}", single, some)
        # Only errors are worth the costlier query that also counts new series.
        if signal != standard.ERRORS or self.family.form == "native":
            return share
        from_birth = self._summed(partial(self.rates_from_birth, kinds))[0]
        return replace(share, part=f"{from_birth} > 0", quick_part=f"{some} > 0")

    def _mean(self) -> str:
        if self.family.form == "average":
            # It reads 0 until a request has been timed.
            return f"avg<by>({self._select(self.family.name)} > 0)"
        parts = (self.rates(*self.at_the_callee(), part=part) for part in ("sum", "count"))
        return " / ".join(f"sum<by>({part})" for part in parts) + self.scale

    def _summed(self, series: _Series) -> tuple[str, str]:
        """Returns two templates for the sum of `series`: by service, and for one service."""
        proxy = self.family.proxy
        if not (proxy and proxy.reporter and self._stand_ins()):
            summed = f"sum<by>({series(*self.at_the_callee())})"
            return summed, summed
        # Both ends report most calls, but only the caller reports those that reached no sidecar. So
        # take the larger of the two counts, and never their sum.
        reporter = proxy.reporter[0]
        unrouted = series(self._unrouted()).replace("<match>", "<stand-ins>")
        return (
            f"max<by>(sum by ({_listed([reporter, *self.by])}) ({self._by_callee(series)}))",
            f"max(sum by ({reporter}) ({series()} or {unrouted}))",
        )

    def _by_callee(self, series: _Series) -> str:
        """Returns a mesh's `series`, named after the Service where the workload is "unknown"."""
        # `> 0` drops idle counters, which would look like a healthy history for a name that only
        # failed calls use.
        unrouted = f"({series(self._unrouted())}) > 0"
        for label, stand_in in self._stand_ins().items():
            unrouted = f'label_replace({unrouted}, "{label}", "$1", "{stand_in}", "(.+)")'
        *_, name = self._stand_ins()
        return f"{series(matcher(name, 'unknown', '!='))} or {unrouted}"

    def _unrouted(self) -> str:
        """Matchers for the calls that reached no pod, but were meant for one in the cluster."""
        (_, namespace), (name, _) = self._stand_ins().items()
        return f"{matcher(name, 'unknown')},{matcher(namespace, 'unknown|', '!~')}"

    def _stand_ins(self) -> dict[str, str]:
        stand_ins = dict(self.family.proxy.stand_ins) if self.family.proxy else {}
        return stand_ins if all(label in self.labels for label in stand_ins) else {}

    def at_the_callee(self) -> list[str]:
        """Matchers that leave out the caller's report of a call that both ends report."""
        proxy = self.family.proxy
        return [matcher(*proxy.reporter, "!=")] if proxy and proxy.reporter else []

    def _incoming(self) -> list[str]:
        return [*self._only(), *self.at_the_callee()]

    def _only(self) -> list[str]:
        """The matchers of every query: no outgoing calls, scrapes or health checks."""
        proxy = self.family.proxy
        left_out = {} if proxy else outcomes.outgoing_patterns(self.labels)
        for label, values in self.health_checks.items():
            if label in self.labels and values:
                left_out[label] = "|".join(map(escape, values))
        others = (matcher(label, pattern, "!~") for label, pattern in left_out.items())
        return [*(proxy.only if proxy else ()), *others]

    def _select(self, metric: str, *matchers: str) -> str:
        return select(metric, *self._only(), *matchers)


def _listed(labels: Collection[str]) -> str:
    return ", ".join(map(written, dict.fromkeys(labels)))
