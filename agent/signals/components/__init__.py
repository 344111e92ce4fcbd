"""The checks for databases, caches, brokers, nodes and other causes that are not services.

Each file describes one product as a `Component`, which is found by one metric of its usual
exporter. To add one, write a new file and list it in `COMPONENTS`. `schema.py` describes the
fields, and `common.py` has the checks that many share.

An exporter is not the thing that it exports: its own CPU, memory and `up` are not used for the
component. If it cannot be scraped, the component's state is unknown, and neither down nor healthy.
"""

import re
from collections.abc import Collection, Sequence

from agent.signals.components.celery import CELERY_QUEUE
from agent.signals.components.certificates import CERTIFICATES
from agent.signals.components.elasticsearch import ELASTICSEARCH
from agent.signals.components.failures import with_failure_counts
from agent.signals.components.jobs import CRON_JOBS, JOBS, LAST_SUCCESS, reporting_job
from agent.signals.components.kafka import KAFKA
from agent.signals.components.memcached import MEMCACHED
from agent.signals.components.mongodb import MONGODB
from agent.signals.components.mysql import MYSQL
from agent.signals.components.nodes import NODES
from agent.signals.components.pgbouncer import PGBOUNCER
from agent.signals.components.postgresql import POSTGRESQL
from agent.signals.components.probes import PROBES
from agent.signals.components.rabbitmq import RABBITMQ, RABBITMQ_BY_EXPORTER, RABBITMQ_QUEUE
from agent.signals.components.redis import REDIS, REDIS_QUEUE
from agent.signals.components.schema import Component, metrics_of, usable
from agent.signals.components.volumes import CLAIMS, FILE_SYSTEMS

COMPONENTS = (
    POSTGRESQL,
    MYSQL,
    PGBOUNCER,
    MONGODB,
    ELASTICSEARCH,
    REDIS,
    REDIS_QUEUE,
    MEMCACHED,
    KAFKA,
    RABBITMQ,
    RABBITMQ_BY_EXPORTER,
    RABBITMQ_QUEUE,
    CELERY_QUEUE,
    NODES,
    FILE_SYSTEMS,
    CLAIMS,
    *CERTIFICATES,
    PROBES,
    CRON_JOBS,
    JOBS,
)

_PREFIXES = tuple(prefix for component in COMPONENTS for prefix in component.prefixes)
# A service's own client library, as in `pg_pool_waiting` or `mongodb_driver_pool_size`.
_OF_A_CLIENT = re.compile(r"[a-z]+_(?:pool|driver)_")


def components_in(names: Collection[str]) -> list[Component]:
    """Returns the components whose marker metric is among `names`."""
    listed = [with_failure_counts(c, names) for c in COMPONENTS if usable(c.marker, names)]
    return [*listed, *filter(None, map(reporting_job, sorted(names)))]


def is_component_metric(name: str) -> bool:
    """Whether a metric describes a component, rather than the service that exposes it."""
    is_exported = name.startswith(_PREFIXES) and not _OF_A_CLIENT.match(name)
    return is_exported or bool(LAST_SUCCESS.fullmatch(name))


def of_services(names: Sequence[str]) -> list[str]:
    """Returns the metric names that do not belong to a recognised component.

    If an exporter's marker metric was dropped, it is not recognised, so its other metrics are kept.
    """
    known = frozenset(names)
    markers = (each for c in components_in(known) for each in usable(c.marker, known))
    exporters = {name.partition("_")[0] for marker in markers for name in metrics_of(marker)}
    return [n for n in names if not (is_component_metric(n) and n.partition("_")[0] in exporters)]
