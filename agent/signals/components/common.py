"""Builders for the checks that several components share. Each takes that component's metrics."""

from agent.signals.components.schema import Check, Templates, alternatives, gauge
from agent.signals.signal import Severity


def down(up: str, sentence: str = "is down") -> Check:
    """Checks an exporter's metric for whether its server is up, such as `pg_up`."""
    return flag("down", "outage", sentence, f"1 - max<by>({up})")


def not_scraped(marker: str) -> Check:
    """Checks that a server which exposes its own metrics can be scraped."""
    return flag("down", "outage", "is down", f"1 - max<by>($up and {_had(marker)})", lasting=True)


def hangs(marker: str) -> Check:
    """Checks for a hung server, which makes the scrape of its exporter time out.

    The scrape of a dead exporter fails at once instead.
    """
    return Check(
        gauge("hangs", "time until its scrape failed", "seconds", limit=0.9),
        "pressure",
        "does not answer its exporter within {value}",
        f"max<by>($scrape_duration_seconds * (1 - $up) and {_had(marker)})",
    )


def flag(
    name: str, severity: Severity, sentence: str, value: Templates, *, lasting: bool = False
) -> Check:
    """Checks a value that is 0 while all is well, and at least 1 otherwise."""
    signal = gauge(name, name.replace("_", " "), limit=1)
    return Check(signal, severity, sentence, value, rule="lasting" if lasting else "state")


def connections(used: Templates, most: Templates) -> Check:
    return Check(
        gauge("connections", "connections", limit=0.95),
        "outage",
        "has used {value} of {capacity} connections",
        used,
        most,
    )


def refusals(name: str, what: str, counter: str, *, zero_while: str = "") -> Check:
    """Checks a counter of work that the server refused.

    Some counters appear only with their first event. Those count as 0 while the metric `zero_while`
    exists.
    """
    rate = f"sum<by>(rate({counter}[<rate>]))"
    return Check(
        gauge(name, name.replace("_", " "), "per_second", floor=0.15),
        "outage",
        f"refuses {what} ({{value}})",
        (rate, f"0 * max<by>({zero_while})") if zero_while else rate,
        rise=5,
        rule="state",
    )


def slow(what: str, seconds: Templates, floor: float) -> Check:
    """Checks a mean duration. Use `irate`, so that a single slow query affects only one sample."""
    return Check(
        gauge("slow", f"mean time of {what}", "seconds", floor=floor),
        "outage",
        f"is slow: {what} take {{value}} on average (usually {{usual}})",
        seconds,
        rise=5,
    )


def replication_lag(seconds: Templates) -> Check:
    """Checks replication lag against its usual level, since some replicas lag on purpose."""
    return Check(
        gauge("replication_lag", "replication lag", "seconds", floor=60),
        "pressure",
        "is {value} behind its primary",
        seconds,
        rise=3,
    )


def evictions(counter: str) -> Check:
    return Check(
        gauge("evictions", "evictions", "per_second", floor=1),
        "pressure",
        "evicts keys at {value} (usually {usual})",
        f"sum<by>(rate({counter}[<rate>]))",
        rise=5,
    )


def cache_memory(used: str, most: str) -> Check:
    """Checks memory against its usual level, since a cache is often full by design."""
    return Check(
        gauge("memory", "memory", "bytes", floor=0.95),
        "pressure",
        "has reached its memory limit of {capacity}",
        f"max<by>({used})",
        f"max<by>({most}) > 0",
        rise=1.25,
        unlimited=f"max<by>({most}) == 0",
    )


def misses(missed: str, hit: str) -> Check:
    """Checks a cache's miss ratio, except below one read a second, where it is mostly noise."""
    bad, good = (f"sum<by>(rate({counter}[<rate>]))" for counter in (missed, hit))
    return Check(
        gauge("misses", "share of reads that miss", "ratio", floor=0.6),
        "pressure",
        "misses {value} of reads (usually {usual})",
        f"{bad} / ({bad} + {good} >= 1)",
        rise=3,
        rule="state",
    )


def backlog(messages: Templates, what: str = "messages") -> Check:
    return Check(
        gauge("backlog", f"waiting {what}", floor=15),
        "outage",
        f"has a backlog of {{value}} {what} (usually {{usual}})",
        tuple(f"sum<by>({each})" for each in alternatives(messages)),
        rise=3,
        rule="growing",
    )


def no_consumer(*metrics: tuple[str, str], what: str = "messages") -> Check:
    """Checks for messages in a queue that has lost its consumers.

    Each of `metrics` is a pair: waiting messages and consumers. A queue with no consumer in the
    last six hours, such as a dead-letter queue, is ignored.
    """
    values = tuple(
        f"sum<by>({waiting}) * (sum<by>({consumers}) == bool 0)"
        f" * (sum<by>(max_over_time({consumers}[6h])) > bool 0)"
        for waiting, consumers in metrics
    )
    signal = gauge("no_consumer", f"{what} without a consumer", limit=2)
    return Check(signal, "outage", f"has no consumer, and {{value}} {what} wait", values)


def _had(marker: str) -> str:
    """Returns a PromQL `on` clause that keeps the targets which recently exposed `marker`.

    It is needed because a failed scrape yields no metric of the component, only `up`.
    """
    return f"on (job, instance) last_over_time({marker}[6h])"
