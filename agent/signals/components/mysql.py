"""MySQL and MariaDB, as prometheus/mysqld_exporter reports them."""

from agent.signals.components import common
from agent.signals.components.schema import Check, Component, gauge
from agent.topology.components import server

_RUNNING = "max<by>($mysql_global_status_threads_running)"
_STARTED = "sum<by>(irate($mysql_global_status_questions[<rate>]))"

MYSQL = Component(
    "MySQL",
    "database",
    "$mysql_up",
    server("mysql"),
    prefixes=("mysql_", "mysqld_exporter_"),
    words=("mysql", "mysqld", "mariadb", "pymysql", "mysqldb", "mysql2", "aiomysql", "innodb"),
    port=3306,
    address_labels=("target",),
    checks=(
        common.down("$mysql_up", "is down or refuses connections"),
        common.connections(
            "max<by>($mysql_global_status_threads_connected)",
            "max<by>($mysql_global_variables_max_connections)",
        ),
        common.refusals(
            "refused_connections",
            "connections",
            '$mysql_global_status_connection_errors_total{error="max_connections"}',
        ),
        Check(
            gauge("locks", "sessions blocked by locks", floor=3),
            "outage",
            "has {value} sessions blocked by a lock",
            "max<by>($mysql_global_status_innodb_row_lock_current_waits)",
            rise=3,
        ),
        # Table and metadata locks have no gauge by default. With more queries running than start
        # in a second, the average one takes over a second, so they are stuck and not just many.
        Check(
            gauge("stuck", "stuck queries", floor=6),
            "outage",
            "has {value} queries stuck, as behind a table lock",
            f"{_RUNNING} * ({_RUNNING} > bool {_STARTED})",
            rise=3,
        ),
        Check(
            gauge("active_sessions", "running queries", floor=6),
            "pressure",
            "is running {value} queries at once (usually {usual})",
            _RUNNING,
            rise=3,
        ),
        Check(
            gauge("slow", "slow queries", "per_second", floor=0.2),
            "outage",
            "has slow queries at {value} (usually {usual})",
            "sum<by>(rate($mysql_global_status_slow_queries[<rate>]))",
            rise=5,
        ),
        common.flag(
            "replication_broken",
            "warning",
            "has stopped replicating",
            tuple(
                f"1 - min<by>($mysql_slave_status_{role}_io_running"
                f" * $mysql_slave_status_{role}_sql_running)"
                for role in ("replica", "slave")
            ),
            lasting=True,
        ),
        common.replication_lag(
            tuple(
                f"max<by>($mysql_slave_status_seconds_behind_{role})"
                for role in ("source", "master")
            )
        ),
        common.hangs("$mysql_up"),
    ),
)
