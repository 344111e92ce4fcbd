"""The signals that any service may have."""

from dataclasses import replace

from agent.signals.metric_names import is_counter, names_failures
from agent.signals.signal import Signal
from stores.types.evidence import Unit

GAUGE_FLOOR = 1.0
# The prefix of the signal names of services' own metrics.
OWN = "gauge:"

ERRORS = Signal("error_ratio", "errors", "error rate", "ratio", floor=0.001)
# Clients always make some bad requests, so it takes more of these to matter.
REJECTIONS = Signal("rejection_ratio", "rejections", "4xx rate", "ratio", floor=0.02)
# Neither a success, a failure nor a 4xx: a redirect, a dropped connection, or a custom outcome such
# as "declined". Successes can fall while errors and 4xx stay as they were.
OTHER_OUTCOMES = Signal(
    "other_outcome_ratio", "rejections", "share of other outcomes", "ratio", floor=0.05
)
REQUESTS = Signal("requests", "traffic", "traffic", "per_second", floor=None)
LATENCY = Signal("latency", "latency", "latency", "seconds", floor=0.005)
MEAN = replace(LATENCY, name="latency_mean", label="mean latency")
CPU = Signal("cpu", "cpu", "CPU", "cores", floor=None)
THROTTLING = Signal("cpu_throttled", "cpu", "CPU throttling", "ratio", floor=0.05)
MEMORY = Signal("memory", "memory", "memory", "bytes", floor=None)
# In a large fleet, some container is always being restarted once.
RESTARTS = Signal("restarts", "failures", "restarts", "count", floor=3.0)
DOWN = Signal("scrape_failure_count", "failures", "share of targets down", "ratio", floor=0.1)
STUCK = Signal(
    "container_failure_count", "failures", "containers failing to start", "count", floor=0.1
)
ERROR_LOGS = Signal(
    "error_logs", "failures", "error lines", "per_second", floor=0.1, counts_lines=True
)


def percentile(percent: float) -> Signal:
    return replace(LATENCY, name=f"latency_p{percent:g}", label=f"p{percent:g} latency")


def own_metric(name: str) -> Signal:
    """The signal for a service's own gauge, or for the rate of its own counter."""
    unit: Unit = "per_second" if is_counter(name) else "count"
    if is_counter(name) and names_failures(name):
        return Signal(f"{OWN}{name}", "failures", name, unit, floor=ERROR_LOGS.floor)
    return Signal(f"{OWN}{name}", "gauge", name, unit, floor=GAUGE_FLOOR)


def is_own(signal: Signal) -> bool:
    """Whether the signal is a service-specific gauge or counter, and not a standard one."""
    return signal.name.startswith(OWN)


def errors_of_part(part: str) -> Signal:
    """The error rate of one route, instance or other part of a service."""
    return replace(ERRORS, name=f"{ERRORS.name}:{part}", label=f"error rate on {part}", part=part)


P95 = percentile(95)
# The shares of requests that did not succeed.
SHARES = (ERRORS, REJECTIONS, OTHER_OUTCOMES)
# The signals that describe a service's responses: outcomes and latency.
OF_ANSWERS = (*SHARES, MEAN, P95, LATENCY)
