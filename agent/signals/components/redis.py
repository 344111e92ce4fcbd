"""Redis and Valkey, as oliver006/redis_exporter reports them."""

from agent.signals.components import common
from agent.signals.components.schema import Check, Component, gauge
from agent.topology.components import by_label, server

# Leaves out commands that block by design, and those that the exporter itself sends.
_WORK = '{cmd!~"b[lrz].*|xread.*|wait.*|p?sync|(info|config|latency|slowlog|client).*"}'

REDIS = Component(
    "Redis",
    "cache",
    "$redis_up",
    server("redis"),
    prefixes=("redis_",),
    words=("redis", "valkey", "ioredis", "jedis", "lettuce", "redisson", "predis"),
    port=6379,
    address_labels=("addr", "target"),
    checks=(
        common.down("$redis_up"),
        Check(
            gauge("full", "memory", "bytes", limit=0.98),
            "outage",
            "is out of memory ({value} of {capacity} used, with eviction turned off)",
            "max<by>($redis_memory_used_bytes)"
            ' and max<by>($redis_instance_info{maxmemory_policy="noeviction"})',
            "max<by>($redis_memory_max_bytes) > 0",
            unlimited=(
                "max<by>($redis_memory_max_bytes) == 0",
                '0 * max<by>($redis_instance_info{maxmemory_policy=~"(allkeys|volatile)-.+"})',
            ),
        ),
        common.refusals(
            "out_of_memory",
            "writes for lack of memory",
            '$redis_errors_total{err="OOM"}',
            zero_while="$redis_up",
        ),
        common.refusals(
            "refused_writes",
            "writes",
            '$redis_errors_total{err=~"MISCONF|READONLY|NOREPLICAS"}',
            zero_while="$redis_up",
        ),
        common.connections(
            "max<by>($redis_connected_clients)",
            ("max<by>($redis_max_clients)", "max<by>($redis_config_maxclients)"),
        ),
        common.refusals("refused_connections", "connections", "$redis_rejected_connections_total"),
        common.slow(
            "commands",
            f"sum<by>(irate($redis_commands_duration_seconds_total{_WORK}[<rate>]))"
            f" / (sum<by>(irate($redis_commands_total{_WORK}[<rate>])) > 0)",
            floor=0.01,
        ),
        common.cache_memory("$redis_memory_used_bytes", "$redis_memory_max_bytes"),
        common.evictions("$redis_evicted_keys_total"),
        common.misses("$redis_keyspace_misses_total", "$redis_keyspace_hits_total"),
        common.flag(
            "replication_broken",
            "warning",
            "has lost the link to its primary",
            "1 - min<by>($redis_master_link_up)",
            lasting=True,
        ),
        common.hangs("$redis_up"),
    ),
)

# The exporter reports only the keys that it was told to watch, which are mostly lists of jobs.
REDIS_QUEUE = Component(
    "Redis queue",
    "queue",
    "$redis_key_size",
    by_label("key"),
    prefixes=("redis_key_size",),
    phrase="Redis key {name}",
    checks=(common.backlog("$redis_key_size", "entries"),),
)
