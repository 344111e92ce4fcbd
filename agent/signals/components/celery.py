"""Celery's queues, as danihodovic/celery-exporter reports them."""

from agent.signals.components import common
from agent.signals.components.schema import Check, Component, gauge
from agent.topology.components import by_label

_FAILED = "sum<by>(rate($celery_task_failed_total[<rate>]))"
_SUCCEEDED = "sum<by>(rate($celery_task_succeeded_total[<rate>]))"

CELERY_QUEUE = Component(
    "Celery queue",
    "queue",
    "$celery_queue_length",
    by_label("queue_name"),
    prefixes=("celery_queue_", "celery_active_", "celery_worker_", "celery_task_"),
    words=("celery", "kombu"),
    phrase="queue {name}",
    checks=(
        # Workers are counted, because the exporter's consumer count is always 0 with a Redis
        # broker.
        common.no_consumer(("$celery_queue_length", "$celery_active_worker_count"), what="tasks"),
        common.backlog("$celery_queue_length", "tasks"),
        Check(
            gauge("failing", "share of tasks that fail", "ratio", floor=0.25),
            "outage",
            "has {value} of its tasks failing (usually {usual})",
            f"{_FAILED} / ({_FAILED} + {_SUCCEEDED} >= 0.2)",
            rise=3,
        ),
    ),
)
