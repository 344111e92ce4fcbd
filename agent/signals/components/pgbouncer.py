"""PgBouncer, as prometheus-community/pgbouncer_exporter reports it."""

from agent.signals.components import common
from agent.signals.components.schema import Check, Component, gauge
from agent.topology.components import server

PGBOUNCER = Component(
    "PgBouncer",
    "proxy",
    "$pgbouncer_up",
    server("pgbouncer"),
    prefixes=("pgbouncer_",),
    words=("pgbouncer", "query_wait_timeout", "max_client_conn"),
    port=6432,
    checks=(
        common.down("$pgbouncer_up"),
        common.connections(
            "sum<by>($pgbouncer_pools_client_active_connections"
            " + $pgbouncer_pools_client_waiting_connections)",
            "max<by>($pgbouncer_config_max_client_connections)",
        ),
        Check(
            gauge("waiting", "longest wait for a connection", "seconds", limit=1),
            "outage",
            "has clients that wait {value} for a server connection",
            "max<by>($pgbouncer_pools_client_maxwait_seconds)",
        ),
        common.flag(
            "paused",
            "outage",
            "has a database paused or disabled",
            "max<by>($pgbouncer_databases_paused + $pgbouncer_databases_disabled)",
            lasting=True,
        ),
    ),
)
