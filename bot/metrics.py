"""What `/metrics` serves."""

from collections.abc import Mapping

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)

from agent.events import Work

_SECONDS = (0.05, 0.25, 1, 2, 5, 10, 30, 60, 120)


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._turns = Counter(
            "oncall_turns",
            "Finished turns, by the rubric's outcome.",
            ["rubric"],
            registry=registry,
        )
        self._stages = Histogram(
            "oncall_stage_seconds",
            "Time in each node of the graph.",
            ["stage"],
            buckets=_SECONDS,
            registry=registry,
        )
        self._tokens = Counter("oncall_model_tokens", "Tokens read and written.", registry=registry)
        self._actions = Gauge(
            "oncall_action_events",
            "Entries of the audit trail, which all replicas share.",
            ["event"],
            registry=registry,
        )
        self._backlog = Gauge(
            "oncall_inbox_backlog", "Items that are due or under way.", registry=registry
        )
        self.set_aside = Counter(
            "oncall_turns_set_aside", "Turns given up after repeated failures.", registry=registry
        )

    def observe(self, work: Work) -> None:
        self._turns.labels(work.rubric).inc()
        self._tokens.inc(work.tokens)
        for step in work.steps:
            self._stages.labels(step.node).observe(step.seconds)

    def observe_database(self, backlog: int, action_events: Mapping[str, int]) -> None:
        self._backlog.set(backlog)
        for event, count in action_events.items():
            self._actions.labels(event).set(count)

    def render(self) -> bytes:
        return generate_latest(self._registry)
