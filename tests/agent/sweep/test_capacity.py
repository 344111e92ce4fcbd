"""Recovery from a full component is measured against the limit that it has now."""

import pytest

from agent.health.recovery import measure
from agent.parsing.inquiry import Inquiry
from agent.sweeper import Sweeper
from lab.sweeping import PATIENT, QUESTION, scope_at
from stores.sources import Sources
from tests.agent.signals.exporters import GONE, NOW, PerSecond, holding, scraped

MIB = 2**20
FIXED = -150
# Each case's memory limit after the fix, and the verdict. It is 100 MiB at first, then 1 MiB.
CASES = {
    "removed": (0, "recovered"),
    "raised": (15 * MIB, "recovered"),
    "kept": (MIB, "not_recovered"),
    "unreported": (GONE, "unknown"),
}


def redis(case, *, full_of_clients):
    healthy = {
        "redis_up": 1,
        'redis_instance_info{maxmemory_policy="noeviction"}': 1,
        "redis_memory_used_bytes": 10 * MIB,
        "redis_memory_max_bytes": lambda at: 100 * MIB if at < -420 else MIB,
        "redis_connected_clients": lambda at: 100 if full_of_clients and at >= -480 else 10,
        "redis_max_clients": 100,
        "redis_commands_processed_total": PerSecond(5),
    }
    fix = {"redis_memory_max_bytes": CASES[case][0], "redis_max_clients": 150}
    return scraped({"job": "redis", "instance": "cache:9121"}, healthy, fix, seconds=-FIXED)


@pytest.mark.parametrize(
    ("case", "full_of_clients"),
    [*((case, False) for case in CASES), ("removed", True), ("kept", True)],
)
async def test_a_new_limit_decides_the_recovery_though_the_use_is_unchanged(case, full_of_clients):
    async with holding(redis(case, full_of_clients=full_of_clients)) as store:
        sweeper = Sweeper(Sources(metrics=store), {}, PATIENT)
        sweep = await sweeper.sweep(Inquiry(QUESTION, scope_at(NOW - 240)))
        found = await measure(store, sweep.symptom, since=NOW + FIXED, now=NOW, before_at=NOW - 240)

    assert found.verdict == CASES[case][1], found.text
