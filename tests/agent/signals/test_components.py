"""Every entry of the table, against a real Prometheus. Each case runs in a cluster of its own."""

import numpy as np
import pytest

from agent.signals.components import COMPONENTS, is_component_metric
from agent.signals.components.jobs import reporting_job
from agent.signals.metric_names import own_metrics
from agent.sweep import components
from tests.agent.signals.component_cases import EXPORTERS
from tests.agent.signals.exporters import NOW, Findings, holding, scraped

CASES = {
    f"{number}-{exporter.component.title}-{check}": (exporter, check)
    for number, exporter in enumerate(EXPORTERS)
    for check in ("healthy", *exporter.troubles)
}


@pytest.fixture(scope="module")
async def store():
    targets = []
    for number, (cluster, (exporter, check)) in enumerate(CASES.items()):
        target = {"job": "exporter", "instance": f"10.0.0.{number}:9100", "cluster": cluster}
        changes, _ = exporter.troubles.get(check, ({}, ""))
        targets.append(scraped(target | exporter.target, exporter.healthy, changes))
    async with holding(*targets) as store:
        yield store


@pytest.fixture(scope="module", params=[15, 30])
async def findings(store, request):
    found = await Findings.of(store, request.param)
    assert not found.reads.failures
    assert not found.reads.cuts
    return found


def test_every_check_of_every_entry_has_a_case():
    untested = [
        (component.title, check.name)
        for component in COMPONENTS
        for check in component.checks
        if not any(
            each.component is component and check.name in each.troubles for each in EXPORTERS
        )
    ]
    assert untested == []


@pytest.mark.parametrize("cluster", [name for name in CASES if name.endswith("-healthy")])
def test_a_healthy_component_is_seen_and_has_no_fault(findings, cluster):
    exporter, _ = CASES[cluster]
    entities = {e: c for e, c in findings.catalog.entities.items() if e.cluster == cluster}

    assert exporter.title in [component.title_of(entity) for entity, component in entities.items()]
    assert [fault for fault in findings.faults if fault.entity.cluster == cluster] == []
    assert not entities.keys() & findings.unseen.keys()


@pytest.mark.parametrize("cluster", [name for name in CASES if not name.endswith("-healthy")])
def test_trouble_is_found_when_it_is_45_seconds_old(findings, cluster):
    exporter, check = CASES[cluster]

    [fault] = [f for f in findings.faults if f.entity.cluster == cluster and f.kind == check]

    assert findings.catalog.entities[fault.entity].title_of(fault.entity) == exporter.title
    assert fault.detail == exporter.troubles[check][1]
    assert NOW - 45 <= fault.since <= NOW
    assert fault.until is None


async def test_a_large_estates_filter_drops_no_fault(store, monkeypatch):
    everything = await Findings.of(store)
    monkeypatch.setattr(components, "MAX_INSTANCES", 0)

    filtered = await Findings.of(store)

    assert not filtered.reads.failures
    assert set(filtered.faults) == set(everything.faults)
    assert len(filtered.series) < len(everything.series) / 3


@pytest.mark.parametrize("most", [0, 1000])
async def test_a_store_limited_to_namespaces_takes_every_query(most, monkeypatch):
    monkeypatch.setattr(components, "MAX_INSTANCES", most)
    targets = [
        scraped({"job": "a", "instance": str(number), "namespace": "shop"}, exporter.healthy)
        for number, exporter in enumerate(EXPORTERS)
    ]
    async with holding(*targets, namespaces={"shop"}) as store:
        findings = await Findings.of(store)

    assert not findings.reads.failures
    assert not findings.reads.cuts
    assert len(findings.catalog.installed) == len(COMPONENTS) + 1


async def test_the_query_of_a_series_gives_that_series_alone(store):
    findings = await Findings.of(store, 30)
    one_of_each = {(each.component.title, each.check): each for each in findings.series}

    for series in one_of_each.values():
        [alone] = (await store.range(series.query, findings.grid.window, 30)).series
        np.testing.assert_allclose(findings.grid.place(alone), series.values, err_msg=series.query)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("pg_locks_count", True),
        ("redis_blocked_clients", True),
        ("pgbouncer_pools_client_waiting_connections", True),
        ("backup_last_success_timestamp_seconds", True),
        ("kafka_consumergroup_lag", False),
        ("kafka_producer_record_error_total", False),
        ("pg_pool_waiting", False),
        ("mongodb_driver_pool_waitqueuesize", False),
        ("orders_queue_depth", False),
    ],
)
def test_a_services_own_metrics_are_not_a_components(name, expected):
    assert is_component_metric(name) is expected


@pytest.mark.parametrize(
    ("metric", "name"),
    [
        ("pg_backup_last_success_timestamp_seconds", "pg_backup"),
        ("velero_backup_last_successful_timestamp", "velero_backup"),
        ("restic_last_successful_run_timestamp_seconds", "restic"),
        ("etl_last_run_success_time", "etl"),
        ("job_last_success_unixtime", "reports"),
        ("last_success", "reports"),
        ("prometheus_config_last_reload_success_timestamp_seconds", None),
        ("kube_cronjob_status_last_successful_time", None),
        ("backup_last_success_duration_seconds", None),
    ],
)
def test_a_job_is_found_and_named_by_its_metric(metric, name):
    component = reporting_job(metric)

    assert (component and component.naming.name({"job": "reports"})) == name


def test_a_count_of_connections_that_were_ever_made_is_no_gauge_of_load():
    names = [f"nginx_connections_{state}" for state in ("accepted", "active", "handled")]
    assert own_metrics(names) == ["nginx_connections_active"]
