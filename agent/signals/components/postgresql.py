"""PostgreSQL, as prometheus-community/postgres_exporter reports it."""

from agent.signals.components import common
from agent.signals.components.schema import Check, Component, gauge
from agent.topology.components import server

_QUERYING = '{state="active",backend_type!~"walsender|autovacuum worker"}'
_ACTIVE = f"sum<by>($pg_stat_activity_count{_QUERYING})"
_OLDEST_QUERY = f"max<by>($pg_stat_activity_max_tx_duration{_QUERYING})"
_WAITING = '{wait_event_type="Lock",wait_event!="advisory"}'
_STRONG_LOCKS = '$pg_locks_count{mode=~"(access|sharerow)?exclusivelock|sharelock"}'
_TRANSACTIONS = (
    "(sum<by>(irate($pg_stat_database_xact_commit[<rate>]))"
    " + sum<by>(irate($pg_stat_database_xact_rollback[<rate>])) > 0)"
)
_MOST = "max<by>($pg_settings_max_connections)"

_BLOCKED = (
    f"sum<by>($pg_stat_activity_count{_WAITING})"
    f" * (max<by>($pg_stat_activity_max_tx_duration{_WAITING}) >= bool 1)",
    # Older exporters have no `wait_event_type` label, and count their own session as active. There,
    # running queries count as blocked if one is slow, a transaction is old, and a strong lock is
    # new.
    f'(sum<by>($pg_stat_activity_count{{state="active",wait_event_type="",usename=""}}) - 1 >= 0)'
    f" * ({_OLDEST_QUERY} >= bool 0.5)"
    " * (max<by>($pg_stat_activity_max_tx_duration) >= bool 5)"
    f" * (sum<by>({_STRONG_LOCKS} - min_over_time({_STRONG_LOCKS}[1h])) > bool 0)",
    f"0 * {_ACTIVE}",
)

_MEAN_TIME = (
    f"sum<by>(irate($pg_stat_database_active_time_seconds_total[<rate>])) / {_TRANSACTIONS}",
    f"sum<by>(irate($pg_stat_database_active_time[<rate>])) / 1000 / {_TRANSACTIONS}",
)

POSTGRESQL = Component(
    "PostgreSQL",
    "database",
    "$pg_up",
    server("postgres"),
    prefixes=("pg_", "postgres_exporter_"),
    words=(
        *("postgres", "postgresql", "pg", "pgsql", "psql", "sqlstate"),
        *("psycopg", "psycopg2", "asyncpg", "pgx", "pq", "npgsql", "psqlexception"),
    ),
    port=5432,
    info="$pg_settings_max_connections",
    address_labels=("server",),
    checks=(
        # An exporter that is not a superuser is also refused when the connections run out.
        common.down("$pg_up", "is down or refuses connections"),
        common.connections(
            ("sum<by>($pg_stat_database_numbackends)", "sum<by>($pg_stat_activity_count)"),
            (f"{_MOST} - max<by>($pg_settings_superuser_reserved_connections)", _MOST),
        ),
        Check(
            gauge("locks", "sessions blocked by locks", floor=2),
            "outage",
            # With an older exporter, the number is an estimate.
            "has about {value} sessions blocked by a lock",
            _BLOCKED,
            rise=3,
        ),
        common.slow(
            "transactions",
            _MEAN_TIME,
            floor=0.05,
        ),
        Check(
            gauge("active_sessions", "running queries", floor=5),
            "outage",
            "is running {value} queries at once (usually {usual})",
            # A burst of fast queries is only traffic.
            f"{_ACTIVE} and {_OLDEST_QUERY} >= 1 or clamp_max({_ACTIVE}, 4)",
            rise=3,
        ),
        Check(
            gauge("long_query", "age of the oldest running transaction", "seconds", floor=1),
            "pressure",
            "has a transaction that has been running for {value}",
            _OLDEST_QUERY,
            rise=5,
        ),
        Check(
            gauge("slower", "mean time of transactions", "seconds", floor=0.005),
            "pressure",
            "is slower than usual: transactions take {value} on average (usually {usual})",
            _MEAN_TIME,
            rise=8,
        ),
        Check(
            # A dropped index or a bad plan shows here long before it shows in the mean.
            gauge("rows_read", "rows read", "per_second", floor=100_000),
            "pressure",
            "reads rows at {value} (usually {usual})",
            "sum<by>(rate($pg_stat_database_tup_returned[<rate>]))",
            rise=50,
        ),
        common.replication_lag(
            ("max<by>($pg_replication_lag_seconds)", "max<by>($pg_replication_lag)")
        ),
        common.hangs("$pg_up"),
    ),
)
