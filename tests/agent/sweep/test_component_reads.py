"""Discovering and reading components in a real Prometheus."""

import numpy as np

from agent.sweep.components import MAX_SERIES
from lab.servers.remote_write import Samples
from stores.types.telemetry import DAY, HOUR, Entity
from tests.agent.signals.exporters import GONE, NOW, Findings, holding, scraped

POSTGRES = Entity("postgres", kind="database")


async def found_in(*targets):
    async with holding(*targets) as store:
        findings = await Findings.of(store)
    assert not findings.reads.failures
    return findings


def target(job, instance, **labels):
    return {"job": job, "instance": instance, **labels}


async def test_an_exporter_is_not_the_server_that_it_exports():
    settings = {"pg_up": 1, 'pg_settings_max_connections{server="db1:5433"}': 100}
    findings = await found_in(
        scraped(target("postgres-exporter", "mon:9187", namespace="shop", env="prod"), settings),
        scraped(target("rabbitmq", "mq1:15692"), {"rabbitmq_identity_info": 1}),
        scraped(target("orders", "app1:80"), {"sync_last_success_timestamp_seconds": NOW}),
        # This job scrapes a real service too.
        scraped(target("caches", "redis://:hunter2@cache1"), {"redis_up": 1}),
        scraped(target("caches", "warmer:80"), {}),
    )

    assert findings.catalog.exporters == {Entity("postgres-exporter", "shop", "", "production")}
    assert findings.catalog.addresses == {
        "db1:5433": Entity("postgres", "shop", "", "production", "database"),
        "mq1:5672": Entity("rabbitmq", kind="broker"),
        "cache1:6379": Entity("caches", kind="cache"),
    }


async def test_the_instances_of_one_server_are_its_parts():
    findings = await found_in(
        scraped(target("postgres", "db1:9187"), {"pg_up": 1}),
        scraped(target("postgres", "db2:9187"), {"pg_up": 1}, {"pg_up": 0}),
    )

    assert [(f.entity, f.kind, f.part) for f in findings.faults] == [(POSTGRES, "down", "db2:9187")]


async def test_a_servers_own_cluster_name_is_no_place():
    status = 'elasticsearch_cluster_health_status{cluster="docker-cluster",color="red"}'
    findings = await found_in(scraped(target("search", "es:9114"), {status: 0}, {status: GONE}))

    assert list(findings.catalog.entities) == [Entity("search", kind="database")]
    assert [(f.entity, f.kind) for f in findings.faults] == [(*findings.catalog.entities, "down")]


async def test_what_cannot_be_seen_is_neither_down_nor_well():
    stopped = scraped(target("node", "silent:9100"), {"node_load1": 1})
    findings = await found_in(
        scraped(target("postgres", "db1:9187"), {"pg_up": 1}, {"pg_up": GONE, "up": 0}),
        scraped(target("redis", "r1:9121"), {"redis_up": 1}, {"redis_up": GONE, "up": GONE}),
        Samples(stopped.labels, stopped.times[:-10], np.array(stopped.values)[:, :-10]),
        scraped(
            target("node", "retired:9100"), {"node_load1": 1}, {"node_load1": GONE, "up": GONE}
        ),
        scraped(target("mysql", "old:9104"), {"mysql_up": 1}, {"mysql_up": GONE, "up": GONE}),
        scraped(target("mysql", "new:9104"), {"mysql_up": GONE}, {"mysql_up": 1}),
    )

    assert findings.faults == []
    assert findings.unseen == {
        POSTGRES: "its exporter does not answer",
        Entity("redis", kind="cache"): "its metrics have stopped",
        Entity("silent", kind="node"): "its metrics have stopped",
    }


async def test_a_certificate_is_known_to_have_expired_though_its_probe_no_longer_tells():
    expiry = "probe_ssl_earliest_cert_expiry"
    findings = await found_in(
        scraped(
            target("blackbox", "https://shop.example"),
            {expiry: NOW - 120, "probe_success": 1},
            {expiry: GONE, "probe_success": 0},
            seconds=120,
        )
    )

    assert {f.detail for f in findings.faults if f.until is None} == {"expired 2 min ago", "fails"}


def nodes(count, short_of_memory):
    memory = {
        "node_load1": 1,
        "node_memory_MemTotal_bytes": 100,
        "node_memory_MemAvailable_bytes": 50,
    }
    return [
        scraped(
            target("node", f"n{number}:9100"),
            memory,
            {"node_memory_MemAvailable_bytes": 1} if number < short_of_memory else {},
        )
        for number in range(count)
    ]


async def test_of_a_large_estate_only_what_is_near_a_limit_is_read():
    findings = await found_in(*nodes(MAX_SERIES + 50, short_of_memory=1))

    assert [series.entity.name for series in findings.series] == ["n0"]
    assert [fault.detail for fault in findings.faults] == ["has used 99 B of 100 B of memory"]
    assert not findings.reads.cuts


async def test_a_limit_says_what_it_cut():
    findings = await found_in(*nodes(MAX_SERIES + 50, short_of_memory=MAX_SERIES + 20))

    assert len(findings.faults) == MAX_SERIES + 1
    assert findings.reads.left_out == {"some of the node metrics (too many to read)"}
    assert all(cut.hides([Entity("n1", kind="node")], "") for cut in findings.reads.cuts)
    assert not any(cut.hides([Entity("web")], "") for cut in findings.reads.cuts)


async def test_a_jobs_age_is_judged_by_its_past_runs():
    times = NOW - np.arange(14 * DAY, -1, -300)

    def job(name, period, age):
        runs = NOW - age - period * np.maximum(np.ceil((NOW - age - times) / period), 0)
        return {"__name__": "job_last_success_unixtime", "job": name}, runs

    labels, rows = zip(
        job("twice-weekly", 3.5 * DAY, 3 * DAY),
        job("nightly", DAY, 20 * HOUR),
        job("nightly-stale", DAY, 30 * HOUR),
        job("hourly-stale", HOUR, 5 * HOUR),
        strict=True,
    )
    findings = await found_in(Samples(labels, times, rows))

    assert {f.entity.name: f.detail for f in findings.faults} == {
        "nightly-stale": "last succeeded 30 h ago",
        "hourly-stale": "last succeeded 5 h ago",
    }


async def test_a_weekly_rest_and_a_short_lifetime_are_learnt_from_the_past():
    times = NOW - np.arange(14 * DAY, -1, -300)

    def job(name, days_ago):
        runs = NOW - 2 * HOUR - DAY * np.array(sorted(days_ago, reverse=True))
        last = runs[np.searchsorted(runs, times, "right") - 1]
        return {"__name__": "job_last_success_unixtime", "job": name}, last

    def certificate(host, lifetime, renewed_every, age):
        issued = NOW - age - renewed_every * np.ceil((NOW - age - times) / renewed_every).clip(0)
        labels = {"job": "blackbox", "instance": f"https://{host}"}
        return {"__name__": "probe_ssl_earliest_cert_expiry", **labels}, issued + lifetime

    labels, rows = zip(
        job("weekdays", [day for day in range(20) if day % 7 > 1]),
        job("missed-two", range(2, 20)),
        certificate("short.example", 6 * DAY, 4 * DAY, 3 * DAY),
        certificate("short-and-late.example", 6 * DAY, 4 * DAY, 5 * DAY),
        certificate("long.example", 90 * DAY, 60 * DAY, 80 * DAY),
        strict=True,
    )
    findings = await found_in(Samples(labels, times, rows))

    assert {fault.entity.name for fault in findings.faults} == {
        "missed-two",
        "short-and-late.example",
        "long.example",
    }
