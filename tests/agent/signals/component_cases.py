"""What each exporter gives while all is well, and what changes in each kind of trouble.

A key is a series, as an exporter writes it. A value is a gauge's level, or a `PerSecond`.
"""

from dataclasses import dataclass, field

from agent.signals.components.celery import CELERY_QUEUE
from agent.signals.components.certificates import CERTIFICATES
from agent.signals.components.elasticsearch import ELASTICSEARCH
from agent.signals.components.jobs import CRON_JOBS, JOBS, reporting_job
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
from agent.signals.components.schema import Component
from agent.signals.components.volumes import CLAIMS, FILE_SYSTEMS
from stores.types.telemetry import DAY, HOUR
from tests.agent.signals.exporters import GONE, NOW, PerSecond

GIB = 2**30


@dataclass(frozen=True)
class Exporter:
    component: Component
    # The title that its entity should get.
    title: str
    healthy: dict
    # For a check's name: the series that change, and the sentence that should be said.
    troubles: dict[str, tuple[dict, str]]
    target: dict = field(default_factory=dict)


def silent(healthy, **more):
    """A scrape that gives none of the exporter's series."""
    return dict.fromkeys(healthy, GONE) | more


def hanging(healthy):
    changes = silent(healthy, up=0, scrape_duration_seconds=10)
    return changes, "does not answer its exporter within 10 s"


_OLD_POSTGRES = {
    "pg_up": 1,
    'pg_settings_max_connections{server="db1:5432"}': 40,
    'pg_settings_superuser_reserved_connections{server="db1:5432"}': 3,
    'pg_stat_database_numbackends{datname="shop"}': 11,
    'pg_stat_database_xact_commit{datname="shop"}': PerSecond(5),
    'pg_stat_database_xact_rollback{datname="shop"}': PerSecond(0),
    'pg_stat_database_active_time{datname="shop"}': PerSecond(10),
    'pg_stat_database_tup_returned{datname="shop"}': PerSecond(200),
    'pg_stat_activity_count{state="active"}': 1,
    'pg_stat_activity_max_tx_duration{state="active"}': 0,
    'pg_stat_activity_max_tx_duration{state="idle in transaction"}': 0,
    # An advisory lock, held for good.
    'pg_locks_count{mode="exclusivelock"}': 1,
    'pg_locks_count{mode="accessexclusivelock"}': 0,
    "pg_replication_lag": 0,
}
_NEW_POSTGRES = {
    "pg_up": 1,
    'pg_stat_database_xact_commit{datname="shop"}': PerSecond(500),
    'pg_stat_database_xact_rollback{datname="shop"}': PerSecond(0),
    'pg_stat_database_active_time_seconds_total{datname="shop"}': PerSecond(2),
    'pg_stat_activity_count{state="active",usename="shop"}': 2,
    'pg_stat_activity_max_tx_duration{state="active",usename="shop"}': 0.01,
    'pg_stat_activity_max_tx_duration{state="active",backend_type="autovacuum worker"}': 900,
    "pg_replication_lag_seconds": 0,
}
_BLOCKED = '{state="active",usename="shop",wait_event_type="Lock",wait_event="relation"}'
_REDIS = {
    "redis_up": 1,
    'redis_instance_info{maxmemory_policy="noeviction"}': 1,
    "redis_memory_used_bytes": GIB / 2,
    "redis_memory_max_bytes": GIB,
    "redis_connected_clients": 20,
    "redis_config_maxclients": 100,
    "redis_rejected_connections_total": PerSecond(0),
    'redis_commands_total{cmd="get"}': PerSecond(10),
    'redis_commands_duration_seconds_total{cmd="get"}': PerSecond(1e-4),
    "redis_keyspace_hits_total": PerSecond(9),
    "redis_keyspace_misses_total": PerSecond(1),
    "redis_evicted_keys_total": PerSecond(0),
    "redis_master_link_up": 1,
}
_FULL_CACHE = {
    "redis_up": 1,
    'redis_instance_info{maxmemory_policy="allkeys-lru"}': 1,
    "redis_memory_used_bytes": GIB,
    "redis_memory_max_bytes": GIB,
    "redis_evicted_keys_total": PerSecond(50),
}
_RABBITMQ = {
    "rabbitmq_identity_info": 1,
    "rabbitmq_alarms_memory_used_watermark": 0,
    "rabbitmq_alarms_free_disk_space_watermark": 0,
    "rabbitmq_queue_messages": 0,
    "rabbitmq_queue_consumers": 2,
}
_MYSQL = {
    "mysql_up": 1,
    "mysql_global_status_threads_connected": 30,
    "mysql_global_variables_max_connections": 151,
    'mysql_global_status_connection_errors_total{error="max_connections"}': PerSecond(0),
    "mysql_global_status_innodb_row_lock_current_waits": 0,
    "mysql_global_status_threads_running": 2,
    "mysql_global_status_questions": PerSecond(200),
    "mysql_global_status_slow_queries": PerSecond(0),
    "mysql_slave_status_slave_io_running": 1,
    "mysql_slave_status_slave_sql_running": 1,
    "mysql_slave_status_seconds_behind_master": 0,
}
_MEMCACHED = {
    "memcached_up": 1,
    "memcached_current_connections": 10,
    "memcached_max_connections": 1024,
    "memcached_connections_rejected_total": PerSecond(0),
    "memcached_item_no_memory_total": PerSecond(0),
    "memcached_items_evicted_total": PerSecond(2),
    'memcached_commands_total{command="get",status="hit"}': PerSecond(90),
    'memcached_commands_total{command="get",status="miss"}': PerSecond(10),
}
_MONGODB = {
    "mongodb_up": 1,
    'mongodb_ss_connections{conn_type="current"}': 20,
    'mongodb_ss_connections{conn_type="available"}': 780,
    'mongodb_ss_globalLock_currentQueue{count_type="writers"}': 0,
    'mongodb_ss_opLatencies_latency{op_type="reads"}': PerSecond(10_000),
    'mongodb_ss_opLatencies_ops{op_type="reads"}': PerSecond(10),
    "mongodb_mongod_replset_member_replication_lag": 1,
}
_KAFKA = {
    "kafka_brokers": 3,
    'kafka_topic_partitions{topic="orders"}': 2,
    'kafka_topic_partition_leader{topic="orders",partition="0"}': 0,
    'kafka_topic_partition_leader{topic="orders",partition="1"}': 1,
    'kafka_topic_partition_under_replicated_partition{partition="0"}': 0,
}
_ELASTICSEARCH = {
    'elasticsearch_cluster_health_status{color="red"}': 0,
    'elasticsearch_cluster_health_status{color="yellow"}': 0,
    'elasticsearch_thread_pool_rejected_count{type="write"}': PerSecond(0),
    "elasticsearch_filesystem_data_available_bytes": 40 * GIB,
    "elasticsearch_filesystem_data_size_bytes": 100 * GIB,
    'elasticsearch_jvm_memory_used_bytes{area="heap"}': 3 * GIB,
    'elasticsearch_jvm_memory_max_bytes{area="heap"}': 4 * GIB,
}
_DATA = '{mountpoint="/var/lib/data",fstype="ext4"}'
_CLAIM = '{persistentvolumeclaim="data-db-0"}'
_NIGHTLY = '{cronjob="nightly"}'


def _free(gib):
    return {f"node_filesystem_{name}_bytes{_DATA}": gib for name in ("free", "avail")}


def _claim(used):
    return {
        f"kubelet_volume_stats_used_bytes{_CLAIM}": used,
        f"kubelet_volume_stats_available_bytes{_CLAIM}": lambda t: 100 * GIB - used(t),
    }


def _certificate(component, name, expiry, *, more=None, target=None):
    """`more` are further series that the exporter gives."""
    return Exporter(
        component,
        f"the certificate of {name}",
        {expiry: NOW + 60 * DAY, **(more or {})},
        {
            "expiring": ({expiry: NOW + 3 * DAY}, "expires in 3 d"),
            "expired": ({expiry: NOW - 2 * HOUR}, "expired 2 h ago"),
        },
        target or {},
    )


EXPORTERS = [
    Exporter(
        POSTGRESQL,
        "PostgreSQL",
        _OLD_POSTGRES,
        {
            "down": (silent(_OLD_POSTGRES, pg_up=0), "is down or refuses connections"),
            "connections": (
                {'pg_stat_database_numbackends{datname="shop"}': 38},
                "has used 38 of 37 connections",
            ),
            "locks": (
                {
                    'pg_stat_activity_count{state="active"}': 6,
                    'pg_stat_activity_max_tx_duration{state="active"}': 2,
                    'pg_stat_activity_max_tx_duration{state="idle in transaction"}': 30,
                    'pg_locks_count{mode="accessexclusivelock"}': 1,
                },
                "has about 5 sessions blocked by a lock",
            ),
            "slow": (
                {'pg_stat_database_active_time{datname="shop"}': PerSecond(1500)},
                "is slow: transactions take 300 ms on average (usually 2 ms)",
            ),
            "slower": (
                {'pg_stat_database_active_time{datname="shop"}': PerSecond(100)},
                "is slower than usual: transactions take 20 ms on average (usually 2 ms)",
            ),
            "rows_read": (
                {'pg_stat_database_tup_returned{datname="shop"}': PerSecond(1_000_000)},
                "reads rows at 1,000,000/s (usually 200/s)",
            ),
            "active_sessions": (
                {
                    'pg_stat_activity_count{state="active"}': 9,
                    'pg_stat_activity_max_tx_duration{state="active"}': 2,
                },
                "is running 9 queries at once (usually 1)",
            ),
            "long_query": (
                {'pg_stat_activity_max_tx_duration{state="active"}': 40},
                "has a transaction that has been running for 40 s",
            ),
            "replication_lag": ({"pg_replication_lag": 300}, "is 5 min behind its primary"),
            "hangs": hanging(_OLD_POSTGRES),
        },
        {"job": "prometheus-postgres-exporter"},
    ),
    Exporter(
        POSTGRESQL,
        "PostgreSQL (orders-db)",
        _NEW_POSTGRES,
        {
            "locks": (
                {
                    f"pg_stat_activity_count{_BLOCKED}": 4,
                    f"pg_stat_activity_max_tx_duration{_BLOCKED}": 20,
                },
                "has about 4 sessions blocked by a lock",
            ),
            "slow": (
                {'pg_stat_database_active_time_seconds_total{datname="shop"}': PerSecond(50)},
                "is slow: transactions take 100 ms on average (usually 4 ms)",
            ),
            "replication_lag": ({"pg_replication_lag_seconds": 300}, "is 5 min behind its primary"),
        },
        {"job": "orders-db-metrics"},
    ),
    Exporter(
        REDIS,
        "Redis",
        _REDIS,
        {
            "down": (silent(_REDIS, redis_up=0), "is down"),
            "full": (
                {"redis_memory_used_bytes": 2 * GIB},
                "is out of memory (2 GiB of 1 GiB used, with eviction turned off)",
            ),
            "out_of_memory": (
                {'redis_errors_total{err="OOM"}': PerSecond(2)},
                "refuses writes for lack of memory (2/s)",
            ),
            "refused_writes": (
                {'redis_errors_total{err="MISCONF"}': PerSecond(2)},
                "refuses writes (2/s)",
            ),
            "connections": ({"redis_connected_clients": 100}, "has used 100 of 100 connections"),
            "refused_connections": (
                {"redis_rejected_connections_total": PerSecond(3)},
                "refuses connections (3/s)",
            ),
            "slow": (
                {'redis_commands_duration_seconds_total{cmd="get"}': PerSecond(0.5)},
                "is slow: commands take 50 ms on average (usually 10 µs)",
            ),
            "memory": ({"redis_memory_used_bytes": GIB}, "has reached its memory limit of 1 GiB"),
            "misses": (
                {"redis_keyspace_hits_total": PerSecond(0)},
                "misses 100% of reads (usually 10%)",
            ),
            "replication_broken": ({"redis_master_link_up": 0}, "has lost the link to its primary"),
            "hangs": hanging(_REDIS),
        },
        {"job": "redis_exporter"},
    ),
    Exporter(
        REDIS,
        "Redis (sessions)",
        _FULL_CACHE,
        {
            "evictions": (
                {"redis_evicted_keys_total": PerSecond(900)},
                "evicts keys at 900/s (usually 50/s)",
            )
        },
        {"job": "sessions"},
    ),
    Exporter(
        RABBITMQ,
        "RabbitMQ",
        _RABBITMQ,
        {
            "down": (silent(_RABBITMQ, up=0), "is down"),
            "memory_alarm": (
                {"rabbitmq_alarms_memory_used_watermark": 1},
                "blocks publishers for lack of memory",
            ),
            "disk_alarm": (
                {"rabbitmq_alarms_free_disk_space_watermark": 1},
                "blocks publishers for lack of disk space",
            ),
            "no_consumer": (
                {"rabbitmq_queue_consumers": 0, "rabbitmq_queue_messages": 9},
                "has no consumer, and 9 messages wait",
            ),
            "backlog": (
                {"rabbitmq_queue_messages": lambda t: 45 + t},
                "has a backlog of 45 messages (usually 0)",
            ),
        },
        {"job": "rabbitmq"},
    ),
    Exporter(
        RABBITMQ_BY_EXPORTER,
        "RabbitMQ",
        {
            "rabbitmq_up": 1,
            "rabbitmq_node_mem_alarm": 0,
            "rabbitmq_node_disk_free_alarm": 0,
            "rabbitmq_partitions": 0,
        },
        {
            "down": ({"rabbitmq_up": 0}, "is down"),
            "memory_alarm": (
                {"rabbitmq_node_mem_alarm": 1},
                "blocks publishers for lack of memory",
            ),
            "disk_alarm": (
                {"rabbitmq_node_disk_free_alarm": 1},
                "blocks publishers for lack of disk space",
            ),
            "partitioned": ({"rabbitmq_partitions": 1}, "is split by a network partition"),
        },
    ),
    *(
        Exporter(
            RABBITMQ_QUEUE,
            "queue emails",
            {
                f'{prefix}_messages{{queue="emails"}}': 1,
                f'{prefix}_consumers{{queue="emails"}}': 1,
                f'{prefix}_messages{{queue="dead-letters"}}': 300,
                f'{prefix}_consumers{{queue="dead-letters"}}': 0,
            },
            {
                "no_consumer": (
                    {
                        f'{prefix}_consumers{{queue="emails"}}': 0,
                        f'{prefix}_messages{{queue="emails"}}': 5,
                    },
                    "has no consumer, and 5 messages wait",
                ),
                "backlog": (
                    {f'{prefix}_messages{{queue="emails"}}': lambda t: 45 + t},
                    "has a backlog of 45 messages (usually 1)",
                ),
            },
        )
        for prefix in ("rabbitmq_queue", "rabbitmq_detailed_queue")
    ),
    Exporter(
        CELERY_QUEUE,
        "queue default",
        {
            'celery_queue_length{queue_name="default"}': 0,
            'celery_active_worker_count{queue_name="default"}': 2,
            'celery_task_failed_total{queue_name="default"}': PerSecond(0),
            'celery_task_succeeded_total{queue_name="default"}': PerSecond(1),
        },
        {
            "no_consumer": (
                {
                    'celery_active_worker_count{queue_name="default"}': 0,
                    'celery_queue_length{queue_name="default"}': 7,
                },
                "has no consumer, and 7 tasks wait",
            ),
            "backlog": (
                {'celery_queue_length{queue_name="default"}': lambda t: 45 + t},
                "has a backlog of 45 tasks (usually 0)",
            ),
            "failing": (
                {'celery_task_failed_total{queue_name="default"}': PerSecond(3)},
                "has 75% of its tasks failing (usually 0%)",
            ),
        },
    ),
    Exporter(
        REDIS_QUEUE,
        "Redis key celery",
        {'redis_key_size{db="db0",key="celery"}': 0},
        {
            "backlog": (
                {'redis_key_size{db="db0",key="celery"}': lambda t: 45 + t},
                "has a backlog of 45 entries (usually 0)",
            ),
        },
    ),
    Exporter(
        MYSQL,
        "MySQL",
        _MYSQL,
        {
            "down": (silent(_MYSQL, mysql_up=0), "is down or refuses connections"),
            "connections": (
                {"mysql_global_status_threads_connected": 150},
                "has used 150 of 151 connections",
            ),
            "refused_connections": (
                {
                    'mysql_global_status_connection_errors_total{error="max_connections"}': (
                        PerSecond(4)
                    )
                },
                "refuses connections (4/s)",
            ),
            "locks": (
                {"mysql_global_status_innodb_row_lock_current_waits": 5},
                "has 5 sessions blocked by a lock",
            ),
            "stuck": (
                {
                    "mysql_global_status_threads_running": 12,
                    "mysql_global_status_questions": PerSecond(5),
                },
                "has 12 queries stuck, as behind a table lock",
            ),
            "active_sessions": (
                {"mysql_global_status_threads_running": 12},
                "is running 12 queries at once (usually 2)",
            ),
            "slow": (
                {"mysql_global_status_slow_queries": PerSecond(1)},
                "has slow queries at 1/s (usually 0/s)",
            ),
            "replication_broken": (
                {"mysql_slave_status_slave_sql_running": 0},
                "has stopped replicating",
            ),
            "replication_lag": (
                {"mysql_slave_status_seconds_behind_master": 600},
                "is 10 min behind its primary",
            ),
            "hangs": hanging(_MYSQL),
        },
        {"job": "mysqld-exporter"},
    ),
    Exporter(
        PGBOUNCER,
        "PgBouncer",
        {
            "pgbouncer_up": 1,
            "pgbouncer_config_max_client_connections": 100,
            'pgbouncer_pools_client_active_connections{database="shop"}': 30,
            'pgbouncer_pools_client_waiting_connections{database="shop"}': 0,
            'pgbouncer_pools_client_maxwait_seconds{database="shop"}': 0,
            'pgbouncer_databases_paused{name="shop"}': 0,
            'pgbouncer_databases_disabled{name="shop"}': 0,
        },
        {
            "down": ({"pgbouncer_up": 0}, "is down"),
            "connections": (
                {'pgbouncer_pools_client_waiting_connections{database="shop"}': 70},
                "has used 100 of 100 connections",
            ),
            "waiting": (
                {'pgbouncer_pools_client_maxwait_seconds{database="shop"}': 8},
                "has clients that wait 8 s for a server connection",
            ),
            "paused": (
                {'pgbouncer_databases_paused{name="shop"}': 1},
                "has a database paused or disabled",
            ),
        },
    ),
    Exporter(
        MEMCACHED,
        "Memcached",
        _MEMCACHED,
        {
            "down": (silent(_MEMCACHED, memcached_up=0), "is down"),
            "connections": (
                {"memcached_current_connections": 1000},
                "has used 1,000 of 1,024 connections",
            ),
            "refused_connections": (
                {"memcached_connections_rejected_total": PerSecond(1)},
                "refuses connections (1/s)",
            ),
            "out_of_memory": (
                {"memcached_item_no_memory_total": PerSecond(1)},
                "refuses writes for lack of memory (1/s)",
            ),
            "evictions": (
                {"memcached_items_evicted_total": PerSecond(80)},
                "evicts keys at 80/s (usually 2/s)",
            ),
            "misses": (
                {'memcached_commands_total{command="get",status="hit"}': PerSecond(0)},
                "misses 100% of reads (usually 10%)",
            ),
            "hangs": hanging(_MEMCACHED),
        },
    ),
    Exporter(
        MONGODB,
        "MongoDB",
        _MONGODB,
        {
            "down": (silent(_MONGODB, mongodb_up=0), "is down"),
            "connections": (
                {
                    'mongodb_ss_connections{conn_type="current"}': 800,
                    'mongodb_ss_connections{conn_type="available"}': 0,
                },
                "has used 800 of 800 connections",
            ),
            "locks": (
                {'mongodb_ss_globalLock_currentQueue{count_type="writers"}': 8},
                "has 8 operations waiting for a lock",
            ),
            "slow": (
                {'mongodb_ss_opLatencies_latency{op_type="reads"}': PerSecond(4e6)},
                "is slow: operations take 400 ms on average (usually 1 ms)",
            ),
            "replication_lag": (
                {"mongodb_mongod_replset_member_replication_lag": 180},
                "is 3 min behind its primary",
            ),
            "hangs": hanging(_MONGODB),
        },
    ),
    Exporter(
        MONGODB,
        "MongoDB",
        {
            "mongodb_up": 1,
            'mongodb_connections{state="current"}': 20,
            'mongodb_connections{state="available"}': 780,
            'mongodb_mongod_global_lock_current_queue{type="reader"}': 0,
            'mongodb_mongod_op_latencies_latency_total{type="read"}': PerSecond(10_000),
            'mongodb_mongod_op_latencies_ops_total{type="read"}': PerSecond(10),
        },
        {
            "connections": (
                {'mongodb_connections{state="available"}': 0},
                "has used 20 of 20 connections",
            ),
            "locks": (
                {'mongodb_mongod_global_lock_current_queue{type="reader"}': 8},
                "has 8 operations waiting for a lock",
            ),
            "slow": (
                {'mongodb_mongod_op_latencies_latency_total{type="read"}': PerSecond(4e6)},
                "is slow: operations take 400 ms on average (usually 1 ms)",
            ),
        },
    ),
    Exporter(
        KAFKA,
        "Kafka",
        _KAFKA,
        {
            "down": ({"kafka_brokers": 0}, "has no broker"),
            "leaderless": (
                {'kafka_topic_partition_leader{topic="orders",partition="1"}': GONE},
                "has no leader for 1 of its partitions",
            ),
            "brokers_lost": ({"kafka_brokers": 2}, "has lost 1 of its brokers"),
            "under_replicated": (
                {'kafka_topic_partition_under_replicated_partition{partition="0"}': 1},
                "has too few replicas in sync for 1 of its partitions",
            ),
            "hangs": hanging(_KAFKA),
        },
    ),
    Exporter(
        ELASTICSEARCH,
        "Elasticsearch",
        _ELASTICSEARCH,
        {
            "down": (silent(_ELASTICSEARCH), "is down"),
            "red": (
                {'elasticsearch_cluster_health_status{color="red"}': 1},
                "is red: some primary shards are unassigned",
            ),
            "yellow": (
                {'elasticsearch_cluster_health_status{color="yellow"}': 1},
                "has turned yellow: some replica shards are unassigned",
            ),
            "refused_requests": (
                {'elasticsearch_thread_pool_rejected_count{type="write"}': PerSecond(6)},
                "refuses searches or writes (6/s)",
            ),
            "full": (
                {"elasticsearch_filesystem_data_available_bytes": 4 * GIB},
                "has a data disk that is 96% full",
            ),
            "heap": (
                {'elasticsearch_jvm_memory_used_bytes{area="heap"}': 3.8 * GIB},
                "has a node with 95% of its heap in use",
            ),
            "hangs": hanging(_ELASTICSEARCH),
        },
    ),
    Exporter(
        NODES,
        "node db1",
        {
            "node_load1": 1,
            "node_procs_running": 1,
            'node_cpu_seconds_total{cpu="0",mode="idle"}': PerSecond(0.6),
            'node_cpu_seconds_total{cpu="0",mode="iowait"}': PerSecond(0),
            "node_memory_MemTotal_bytes": 8 * GIB,
            "node_memory_MemAvailable_bytes": GIB,
            'node_disk_io_time_seconds_total{device="sda"}': PerSecond(0.1),
            "node_nf_conntrack_entries": 100,
            "node_nf_conntrack_entries_limit": 65536,
        },
        {
            "cpu": (
                {'node_cpu_seconds_total{cpu="0",mode="idle"}': PerSecond(0)},
                "is at 100% CPU usage (usually 40%)",
            ),
            "run_queue": (
                {"node_procs_running": 9},
                "has 9 runnable tasks for each core (usually 1)",
            ),
            "memory": ({"node_memory_MemAvailable_bytes": 0}, "has used 8 GiB of 8 GiB of memory"),
            "disk_io": (
                {'node_disk_io_time_seconds_total{device="sda"}': PerSecond(1)},
                "has a disk that is busy 100% of the time (usually 10%)",
            ),
            "conntrack": (
                {"node_nf_conntrack_entries": 65536},
                "has used 65,536 of 65,536 connection tracking (conntrack) entries",
            ),
        },
        {"node": "db1"},
    ),
    Exporter(
        FILE_SYSTEMS,
        "volume /var/lib/data on db1",
        {
            'node_uname_info{nodename="db1"}': 1,
            f"node_filesystem_size_bytes{_DATA}": 100 * GIB,
            **_free(12 * GIB),
            f"node_filesystem_files{_DATA}": 1000,
            f"node_filesystem_files_free{_DATA}": 400,
            f"node_filesystem_readonly{_DATA}": 0,
            **{
                f"node_filesystem_{name}{labels}": value
                for labels, read_only in (
                    ('{mountpoint="/snap/core/1",fstype="squashfs"}', 0),
                    ('{mountpoint="/usr",fstype="ext4"}', 1),
                )
                for name, value in (
                    ("size_bytes", GIB),
                    ("free_bytes", 0),
                    ("avail_bytes", 0),
                    ("readonly", read_only),
                )
            },
        },
        {
            "full": (
                # What is free is reserved for root.
                {
                    f"node_filesystem_free_bytes{_DATA}": 5 * GIB,
                    f"node_filesystem_avail_bytes{_DATA}": 0,
                },
                "is full: 95 GiB of 95 GiB used",
            ),
            "nearly_full": (_free(3 * GIB), "is 97% full"),
            "filling": (
                _free(lambda t: (7.5 - t / 10) * GIB),
                "is 92% full, and will be full in about 75 s",
            ),
            "no_inodes": (
                {f"node_filesystem_files_free{_DATA}": 0},
                "has used 1,000 of 1,000 inodes",
            ),
            "inodes_filling": (
                {f"node_filesystem_files_free{_DATA}": lambda t: 355 - t},
                "has used 64% of its inodes, and will have none in about 6 min",
            ),
            "read_only": ({f"node_filesystem_readonly{_DATA}": 1}, "has become read-only"),
        },
    ),
    Exporter(
        CLAIMS,
        "volume data-db-0",
        {
            f"kubelet_volume_stats_capacity_bytes{_CLAIM}": 100 * GIB,
            **_claim(lambda t: 88 * GIB + 1000 * t),
            f"kubelet_volume_stats_inodes{_CLAIM}": 1000,
            f"kubelet_volume_stats_inodes_used{_CLAIM}": 600,
        },
        {
            "full": (_claim(lambda t: 100 * GIB), "is full: 100 GiB of 100 GiB used"),
            "nearly_full": (_claim(lambda t: 97 * GIB), "is 97% full"),
            "filling": (
                _claim(lambda t: (92.5 + t / 10) * GIB),
                "is 92% full, and will be full in about 75 s",
            ),
            "no_inodes": (
                {f"kubelet_volume_stats_inodes_used{_CLAIM}": 1000},
                "has used 1,000 of 1,000 inodes",
            ),
            "inodes_filling": (
                {f"kubelet_volume_stats_inodes_used{_CLAIM}": lambda t: 645 + t},
                "has used 64% of its inodes, and will have none in about 6 min",
            ),
        },
    ),
    _certificate(
        CERTIFICATES[0],
        "shop.example",
        "probe_ssl_earliest_cert_expiry",
        target={"target": "https://shop.example/health"},
    ),
    _certificate(
        CERTIFICATES[1],
        "shop-tls",
        'certmanager_certificate_expiration_timestamp_seconds{name="shop-tls"}',
        more={
            'certmanager_certificate_expiration_timestamp_seconds{name="daily"}': NOW + DAY,
            'certmanager_certificate_renewal_timestamp_seconds{name="daily"}': NOW + 16 * HOUR,
        },
    ),
    _certificate(
        CERTIFICATES[2],
        "shop-tls",
        'x509_cert_not_after{secret_name="shop-tls"}',
        more={
            'x509_cert_not_before{secret_name="shop-tls"}': NOW - 87 * DAY,
            'x509_cert_not_after{secret_name="daily"}': NOW + 20 * HOUR,
            'x509_cert_not_before{secret_name="daily"}': NOW - 4 * HOUR,
            'x509_cert_not_after{secret_name="forgotten"}': NOW - 400 * DAY,
        },
    ),
    _certificate(
        CERTIFICATES[3], "shop.example", "ssl_cert_not_after", target={"target": "shop.example:443"}
    ),
    _certificate(CERTIFICATES[4], "/etc/site.pem", 'ssl_file_cert_not_after{file="/etc/site.pem"}'),
    _certificate(CERTIFICATES[5], "shop-tls", 'ssl_kubernetes_cert_not_after{secret="shop-tls"}'),
    Exporter(
        PROBES,
        "the probe of https://shop.example/health",
        {"probe_success": 1, "probe_duration_seconds": 0.1},
        {
            "failing": ({"probe_success": 0}, "fails"),
            "slow": ({"probe_duration_seconds": 4}, "takes 4 s (usually 100 ms)"),
        },
        {"target": "https://monitor:hunter2@shop.example/health?token=abc"},
    ),
    Exporter(
        CRON_JOBS,
        "job nightly",
        {
            f"kube_cronjob_info{_NIGHTLY}": 1,
            f"kube_cronjob_status_active{_NIGHTLY}": 0,
            f"kube_cronjob_status_last_schedule_time{_NIGHTLY}": NOW - 20 * HOUR,
            f"kube_cronjob_status_last_successful_time{_NIGHTLY}": NOW - 19 * HOUR,
            f"kube_cronjob_next_schedule_time{_NIGHTLY}": NOW + 4 * HOUR,
            'kube_cronjob_info{cronjob="suspended"}': 1,
            'kube_cronjob_spec_suspend{cronjob="suspended"}': 1,
            'kube_cronjob_status_last_schedule_time{cronjob="suspended"}': NOW - 9 * DAY,
            'kube_cronjob_next_schedule_time{cronjob="suspended"}': NOW - 8 * DAY,
        },
        {
            "failed": (
                {f"kube_cronjob_status_last_schedule_time{_NIGHTLY}": NOW - 60},
                "failed its last run",
            ),
            "late": (
                {f"kube_cronjob_next_schedule_time{_NIGHTLY}": NOW - 3 * HOUR},
                "should have started 3 h ago",
            ),
        },
    ),
    Exporter(
        JOBS,
        "job migrate",
        {
            'kube_job_owner{job_name="migrate"}': 1,
            'kube_job_status_start_time{job_name="migrate"}': NOW - HOUR,
            'kube_job_owner{job_name="old"}': 1,
            'kube_job_status_start_time{job_name="old"}': NOW - 30 * DAY,
            'kube_job_failed{job_name="old",condition="true"}': 1,
        },
        {"failed": ({'kube_job_failed{job_name="migrate",condition="true"}': 1}, "has failed")},
    ),
    Exporter(
        reporting_job("backup_last_success_timestamp_seconds"),
        "job backup",
        {"backup_last_success_timestamp_seconds": NOW - 20 * HOUR},
        {
            "stale": (
                {"backup_last_success_timestamp_seconds": NOW - 22 * HOUR},
                "last succeeded 22 h ago",
            )
        },
    ),
]
