"""Alerts explained from their rules, on a real Prometheus where catalog fails all the while."""

import time
from contextlib import aclosing
from urllib.parse import quote_plus

import pytest

from agent.health.recovery import measure
from agent.parsing.inquiry import Inquiry
from agent.sweeper import Sweeper
from benchmarks.alert_rules.faults import StagedFault, write_series
from benchmarks.alert_rules.rule_sets import PublicRule, write_rules
from bot.render.charts import png
from lab.programs import on_path
from lab.servers.loki import loki
from lab.servers.prometheus import prometheus
from lab.sweeping import findings_text, scope_at
from lab.tasks import until
from stores.endpoint import Endpoint
from stores.grafana import Grafana as GrafanaClient
from stores.logs.loki import Loki
from stores.prometheus.client import Prometheus
from stores.sources import Sources
from tests.agent.sweep.counters import LATELY, gauge, holding
from tests.bot.fronts import TOKEN, Grafana

KUBELET = {"job": "kubelet", "service": "kps-kubelet", "namespace": "shop"}
CLAIM = {
    "alertname": "ClaimFull",
    **KUBELET,
    "persistentvolumeclaim": "data-0",
    "prometheus": "k8s",
}
FREE = "kubelet_volume_stats_available_bytes / kubelet_volume_stats_capacity_bytes"
ERRORS = 'sum(rate(http_requests_total{status="500"}[2m])) / sum(rate(http_requests_total[2m]))'
RULES = {
    "ClaimFull": f"{FREE} < 0.1",
    "TooManyErrors": f"{ERRORS} > 0.05",
    "AlwaysStale": "backup_age_seconds > 3600",
    "WasHot": "temperature > 80",
    "NeverHot": "temperature > 200",
    "Broken": "temperature * on () kubelet_volume_stats_capacity_bytes > 0",
    "Blind": "missing_metric > 1",
    "Pulse": "vector(1)",
}
SERIES = [
    "kubelet_volume_stats_available_bytes{persistentvolumeclaim=data-0} 15e9~8e9",
    "kubelet_volume_stats_available_bytes{persistentvolumeclaim=data-1} 5e9",
    "kubelet_volume_stats_capacity_bytes{persistentvolumeclaim=data-0} 100e9",
    "kubelet_volume_stats_capacity_bytes{persistentvolumeclaim=data-1} 100e9",
]
OTHERS = ["temperature{job=oven} 95>40", "backup_age_seconds{job=archiver} 90000"]


@pytest.fixture(scope="module")
async def server(tmp_path_factory):
    rules = [PublicRule(name, query, {"severity": "page"}) for name, query in RULES.items()]
    file = write_rules(tmp_path_factory.mktemp("rules") / "rules.json", rules)
    async with prometheus(rule_files=[file]) as started:
        faults = [StagedFault("", "", "", *each) for each in ((KUBELET, SERIES), ({}, OTHERS))]
        await write_series(started, faults, time.time())

        async def firing():
            # A sweep's time is rounded down to a whole second.
            return await started.value("count(ALERTS offset 1s)") == 5

        await until(firing, "the rules to fire")
        yield started


@pytest.fixture
async def sources(server):
    async with aclosing(Prometheus(Endpoint(server.url))) as store:
        yield Sources(store)


async def sweep(sources, question="", labels=None, expression=""):
    started_at = time.time() - 60 if labels else None
    inquiry = Inquiry(question, scope_at(time.time()), labels or {}, expression, started_at)
    return await Sweeper(sources, {}).sweep(inquiry)


async def test_it_leads_with_the_claim_and_gives_unrelated_trouble_one_line(sources):
    report = await sweep(sources, labels=CLAIM)
    lead, *facts = findings_text(report).splitlines()
    assert lead.startswith("**volume data-0 in shop: ")
    assert "below the threshold of 10%" in lead
    assert "runs out in about 6" in lead
    assert "catalog" not in lead
    assert "kps-kubelet" not in findings_text(report)
    assert [each.service for each in report.suspects] == ["data-0"]
    assert "capacity_bytes` stayed at" in facts[1]
    [beside] = [fact for fact in facts if "catalog" in fact]
    assert "no known link" in beside
    assert report.chart.threshold == pytest.approx(0.1)
    without = report.chart.model_copy(update={"threshold": None})
    assert png(report.chart, scope_at(0).zone) != png(without, scope_at(0).zone)


async def test_an_alert_on_requests_has_the_cause_that_the_bare_question_has(sources):
    alerted = await sweep(sources, labels={"alertname": "TooManyErrors"})
    bare = await sweep(sources, "which alerts are firing?")
    assert alerted.suspects[0].service == bare.suspects[0].service == "catalog"
    assert "above the threshold of 5%" in alerted.conclusion.text
    [listed] = [fact.text for fact in bare.facts if fact.text.startswith("Alerts firing")]
    assert "`ClaimFull` (volume data-" in listed
    assert "Pulse" not in listed


@pytest.mark.parametrize("claim", ["data-0", "data-1"])
async def test_a_named_alert_is_found_with_the_instance_that_the_text_names(sources, claim):
    report = await sweep(sources, f"why is claimfull firing for {claim}?")
    assert report.conclusion.text.startswith(f"**volume {claim} in shop")


async def test_a_pasted_link_is_enough(sources):
    link = f"http://prometheus/graph?g0.expr={quote_plus('temperature > 30')}&g0.tab=1"
    assert "oven: `temperature` is 40" in (await sweep(sources, link)).conclusion.text


async def test_a_condition_that_has_always_held_is_still_firing(sources):
    report = await sweep(sources, "is archiver ok? AlwaysStale")
    assert report.verdict == "suspect"
    assert "is 25 h, above the threshold of 60 min" in report.conclusion.text
    assert "or earlier" in report.conclusion.text


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("WasHot", "The condition of `WasHot` is no longer met for oven."),
        ("NeverHot", "The condition of `NeverHot` has not been met in my data"),
        ("Blind", "I can't tell whether the condition of `Blind` is met"),
        ("Broken", "I could not evaluate the rule of `Broken`: found duplicate series"),
        ("Unknown", "I found no rule for `Unknown`"),
    ],
)
async def test_a_rule_that_does_not_hold_says_why_and_the_sweep_follows(sources, name, said):
    report = await sweep(sources, labels={"alertname": name})
    assert report.conclusion.text.lstrip("*").startswith(said)
    assert "Likeliest cause: catalog" in report.conclusion.text


async def test_a_missing_rule_does_not_push_down_the_cause_of_what_the_alert_names(sources):
    report = await sweep(sources, labels={"alertname": "Unknown", "service": "catalog"})
    assert report.conclusion.text.startswith("**Likeliest cause: catalog")
    assert "I found no rule for `Unknown` to check" in [fact.text for fact in report.facts]


async def test_a_rule_is_kept_to_the_namespaces_that_may_be_read(server):
    allowed = frozenset({"other"})
    async with aclosing(Prometheus(Endpoint(server.url), allowed)) as store:
        sources = Sources(store, namespaces=allowed)
        delivered = await sweep(sources, labels=CLAIM)
        named = await sweep(sources, "ClaimFull")
    assert "I may not read its namespace" in delivered.conclusion.text
    assert "data-0" not in findings_text(named)
    assert "nothing_unusual" not in (delivered.verdict, named.verdict)


async def test_recovery_is_measured_on_the_rule(sources):
    now = time.time()
    before = Inquiry("WasHot", scope_at(now - 900))
    hot = (await Sweeper(sources, {}).sweep(before)).symptom
    times = {"since": now - 900, "before_at": now - 900}
    still = await measure(sources.metrics, hot, now=now - 700, **times)
    over = await measure(sources.metrics, hot, now=now, **times)
    blind = await measure(sources.metrics, hot, now=now + 3600, **times)
    assert [each.verdict for each in (still, over, blind)] == [
        "not_recovered",
        "recovered",
        "unknown",
    ]
    assert "95 before, 40 now" in over.text


async def test_an_alert_is_the_answer_when_nothing_else_is_wrong(sources):
    async with prometheus() as quiet, aclosing(Prometheus(Endpoint(quiet.url))) as store:
        await write_series(
            quiet, [StagedFault("", "", "", {}, OTHERS)], time.time(), bystander=False
        )
        grafana = Grafana(
            {1: {}}, [grafana_rule("Warm oven", "prom")], [grafana_alert("Warm oven")]
        )
        async with grafana.serving(), grafana_client(grafana) as client:
            report = await sweep(Sources(store, grafana=client.ruler({"prom": "prometheus"})), "hi")
    assert report.conclusion.text.startswith("**oven: `avg_over_time(temperature)` is 40, above")
    assert report.suspects[0].service == "oven"


async def test_a_grafana_rule_on_another_data_source_says_so(sources):
    grafana = Grafana({1: {}}, [grafana_rule("Warm oven", "influx")])
    async with grafana.serving(), grafana_client(grafana) as client:
        both = Sources(sources.metrics, grafana=client.ruler({"prom": "prometheus"}))
        report = await sweep(both, labels={"alertname": "Warm oven"})
    assert "a data source that I am not connected to" in report.conclusion.text


@pytest.mark.skipif(not on_path("loki"), reason="Loki is not on PATH")
async def test_a_rule_of_lokis_ruler_is_evaluated_in_loki(tmp_path):
    query = 'sum by (app) (count_over_time({app="mailer"} |= "bounced" [5m])) > 10'
    file = write_rules(tmp_path / "rules.yml", [PublicRule("MailBounces", query)])
    async with loki(rules=file) as logs, aclosing(Loki(Endpoint(logs.url))) as store:
        lines = [[str(time.time_ns() - (90 - n) * 10**9), f"mail {n} bounced"] for n in range(25)]
        await logs.write([{"stream": {"app": "mailer"}, "values": lines}])
        await until(store.alerts, "the rule to fire")
        report = await sweep(Sources(logs=store), "what is wrong?")
    assert report.conclusion.text.startswith("**mailer: ")
    assert "is 25, above the threshold of 10.** `MailBounces` is still" in report.conclusion.text


def grafana_client(grafana):
    return aclosing(GrafanaClient(Endpoint(grafana.env["GRAFANA_URL"], TOKEN)))


def grafana_alert(title):
    labels = {"alertname": title, "grafana_folder": "Shop", "job": "oven"}
    return {"labels": labels, "state": "Alerting", "activeAt": "0001-01-01T00:00:00Z"}


def grafana_rule(title, uid):
    above = [{"evaluator": {"type": "gt", "params": [30]}}]
    models = {
        "A": {"expr": "temperature"},
        "B": {"type": "reduce", "expression": "A", "reducer": "mean"},
        "C": {"type": "threshold", "expression": "B", "conditions": above},
    }
    data = [
        {
            "refId": ref,
            "datasourceUid": "__expr__" if "type" in model else uid,
            "relativeTimeRange": {"from": 120, "to": 0},
            "model": model,
        }
        for ref, model in models.items()
    ]
    return {"expr": "", "grafana_alert": {"title": title, "condition": "C", "data": data}}


async def test_a_dead_exporter_is_not_taken_for_a_dead_database():
    labels = {"job": "orders-db", "instance": "db:9104"}
    series = gauge("up", labels, 1.0 * ~LATELY), gauge("mysql_up", labels, 1, scraped=~LATELY)
    alert = {"alertname": "TargetDown", **labels}
    async with holding(*series) as store:
        report = await sweep(Sources(store), labels=alert, expression="up == 0")
    assert "If just its exporter is down" in findings_text(report)
