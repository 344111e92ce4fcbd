"""Trouble in one environment, cluster or namespace is never held against a namesake in another."""

import secrets
import time
from contextlib import aclosing, asynccontextmanager

import pytest

from agent.actions import Actions, Ledger, Request, Status
from agent.parsing.inquiry import Inquiry
from agent.parsing.subject import named_in, subject_of
from agent.sweeper import Sweeper
from agent.topology import environments
from agent.topology.config import ServiceEntry
from agent.topology.labels import service_of
from agent.topology.names import Topology
from bot.doctor import discovery
from guards.answers.sufficiency import assess
from guards.policy import Policy
from lab.programs import on_path
from lab.servers.jaeger import jaeger
from lab.servers.loki import loki
from lab.sweeping import PATIENT, QUESTION, findings_text, scope_at
from lab.topology import fixed_topology
from stores.db.database import open_database
from stores.endpoint import Endpoint
from stores.kubernetes import Cluster
from stores.logs.loki import Loki
from stores.sources import Sources
from stores.traces.jaeger import Jaeger
from stores.types.environments import ENVIRONMENT_LABELS
from stores.types.evidence import Reading, Trouble
from stores.types.telemetry import DAY, MINUTE, Entity, Query, Window, fits
from tests.agent.sweep.counters import LATELY, holding, requests
from tests.stores.kubernetes.manifests import Room, workload

IN_PROD = "is payment failing in prod?"


def failing(service, **labels):
    return requests(service, good=50 - 25 * LATELY, bad=25 * LATELY, **labels)


async def ask(question, *, default="", alert=None, service_config=None, **sources):
    now = time.time()
    inquiry = Inquiry(
        question, scope_at(now, default), alert or {}, "", now - 600 if alert else None
    )
    return await Sweeper(Sources(**sources), service_config or {}).sweep(inquiry)


@asynccontextmanager
async def tracing(**copies):
    """Calls from web to db. Each copy has its spans' tags, and db fails lately in `broken`."""
    now, spans = time.time(), []
    for age in range(3000, 0, -10):
        for copy, tags in copies.items():
            error = {"error": "true"} if copy == "broken" and age < 600 else {}
            trace = f"{len(spans) + 1:016x}"
            for name, own in (
                ("web", {"id": trace}),
                ("db", {"id": f"{len(spans) + 2:016x}", "parentId": trace}),
            ):
                times = {"timestamp": int((now - age) * 1e6), "duration": 9000}
                named = {"name": "GET /", "localEndpoint": {"serviceName": name}}
                spans.append({"traceId": trace, "tags": tags | error} | own | times | named)
    async with jaeger() as server, aclosing(Jaeger(Endpoint(server.url))) as traces:
        await server.write(spans)
        yield traces


@pytest.fixture(scope="module")
async def rolled_out(kubernetes):
    """A namespace in which payment was rolled out just before the counters change."""
    # The usual name begins with "test", which marks an environment.
    name = await kubernetes.new_namespace(f"shop-{secrets.token_hex(3)}")
    room = Room(kubernetes, name, await Cluster.connect(kubernetes.kubeconfig, namespaces=[name]))
    async with aclosing(room.cluster):
        for tag, age in (("1", 3 * DAY), ("2", 11 * MINUTE)):
            await room.roll_out(workload("payment", tag))
            await room.backdate(age)
    return room


@asynccontextmanager
async def connected(room, name):
    cluster = await Cluster.connect(room.plane.kubeconfig, name=name, namespaces=[room.name])
    async with aclosing(cluster):
        yield cluster


async def card_for(sweep, cluster, room):
    """What comes of proposing to roll payment back, in the thread of this sweep."""
    async with open_database("sqlite:///oncall.db") as database:
        policy = Policy(approvers=["U1"], namespaces=[room.name])
        proposer = Actions(
            Ledger(database, time.time), policy, [cluster], None, None, fixed_topology()
        ).proposer
        request = Request(action="rollback", target="payment", namespace=room.name)
        scope = scope_at(time.time())
        return await proposer.propose("T:C:1", "key", request, scope, symptom=sweep.symptom)


@pytest.mark.parametrize("label", ENVIRONMENT_LABELS)
def test_each_usual_label_names_an_environment(label):
    assert service_of({"app": "cart", label: "Prod"}) == Entity("cart", environment="production")


@pytest.mark.parametrize("production", [{"env": "prod"}, {}], ids=["labelled", "unlabelled"])
async def test_environments_are_not_summed(production):
    counters = (*requests("payment", **production), *failing("payment", env="staging"))
    async with holding(*counters) as metrics:
        prod, anywhere = await ask(IN_PROD, metrics=metrics), await ask(QUESTION, metrics=metrics)
        alerted = await ask("", alert={"app": "payment", "env": "prod"}, metrics=metrics)
        sweeper = Sweeper(Sources(metrics=metrics), {})
        [(chart, _)] = await sweeper.charts("graph payment errors in prod", scope_at(time.time()))
    assert (prod.verdict, alerted.verdict) == ("nothing_unusual", "nothing_unusual")
    assert "Outside production: payment in staging (error rate 0% → 50%)" in findings_text(prod)
    assert [(s.service, s.environment) for s in anywhere.suspects] == [("payment", "staging")]
    assert 'env="staging"' in anywhere.symptom.query
    assert [line.values[-1] for line in chart.lines] == [0]


@pytest.mark.parametrize(
    ("name", "broken", "blamed"),
    [
        ("", "staging", False),
        ("", "prod", False),
        ("prod", "staging", False),
        ("prod", "prod", True),
        ("eu-staging", "staging", True),
    ],
)
async def test_a_rollout_is_blamed_only_in_the_environment_of_the_cluster(
    rolled_out, name, broken, blamed
):
    counters = [
        counter
        for env in ("prod", "staging")
        for counter in (failing if env == broken else requests)(
            "payment", env=env, namespace=rolled_out.name
        )
    ]
    async with holding(*counters) as metrics, connected(rolled_out, name) as cluster:
        sweep = await ask(QUESTION, metrics=metrics, clusters=[cluster])
        prod = await ask(IN_PROD, metrics=metrics, clusters=[cluster])
        card = await card_for(sweep, cluster, rolled_out)
        advice = [
            line
            async for _, line in discovery.check(Sources(metrics, clusters=[cluster]), {}, PATIENT)
        ]
    assert sweep.suspects[0].environment.startswith(broken)
    assert (bool(sweep.change), bool(sweep.rollback)) == (blamed, blamed)
    assert bool(prod.rollback) == (blamed and broken == "prod")
    assert card.status is Status.PENDING if blamed else "set `ONCALL_CLUSTER`" in card
    assert ("Set `ONCALL_CLUSTER`" in findings_text(sweep)) == (not name)
    assert ("ONCALL_CLUSTER" in " ".join(advice)) == (not name)


@pytest.mark.parametrize(
    ("label", "ours"), [("env", "prod"), ("env", "staging"), ("cluster", "staging")]
)
async def test_pod_names_prove_which_one_the_cluster_is(rolled_out, label, ours):
    pods = {"prod": "payment-7d9f8b6c5-x2x4z", "staging": "payment-7d9f8b6c5-x2x4z"}
    path = f"/api/v1/namespaces/{rolled_out.name}/pods"
    listed = (await rolled_out.plane.api.get(path))["items"]
    pods[ours] = max(listed, key=lambda pod: pod["spec"]["containers"][0]["image"])["metadata"][
        "name"
    ]
    counters = [
        counter
        for place, made in (("prod", requests), ("staging", failing))
        for counter in made("payment", namespace=rolled_out.name, pod=pods[place], **{label: place})
    ]
    async with holding(*counters) as metrics, connected(rolled_out, "") as cluster:
        sweep = await ask(QUESTION, metrics=metrics, clusters=[cluster])
        card = await card_for(sweep, cluster, rolled_out)
    assert (bool(sweep.rollback), not isinstance(card, str)) == (ours == "staging",) * 2


@pytest.mark.parametrize("others", [{"env": "canary"}, {"env": "staging"}])
async def test_an_unnamed_cluster_is_not_taken_for_production(rolled_out, others):
    production = {"env": "prod"} if others["env"] == "canary" else {}
    counters = failing("payment", namespace=rolled_out.name, **production)
    counters += requests("payment", namespace=rolled_out.name, **others)
    async with holding(*counters) as metrics, connected(rolled_out, "") as cluster:
        sweep = await ask(QUESTION, metrics=metrics, clusters=[cluster])
        card = await card_for(sweep, cluster, rolled_out)
    assert (sweep.suspects[0].service, sweep.rollback) == ("payment", None)
    assert "set `ONCALL_CLUSTER`" in card


@pytest.mark.parametrize("name", ["", "eu-1"])
@pytest.mark.parametrize("staging_apart", [False, True])
async def test_an_environment_with_a_namespace_to_itself_keeps_its_rollbacks(
    rolled_out, name, staging_apart
):
    counters = failing("payment", env="prod", namespace=rolled_out.name)
    counters += requests("payment", env="staging", namespace="other") * staging_apart
    async with holding(*counters) as metrics, connected(rolled_out, name) as cluster:
        sweep = await ask(IN_PROD, metrics=metrics, clusters=[cluster])
        card = await card_for(sweep, cluster, rolled_out)
    assert (sweep.rollback.revision, card.status) == (1, Status.PENDING)
    assert "ONCALL_CLUSTER" not in findings_text(sweep)


@pytest.mark.parametrize("tags", [{}, {"deployment.environment": "live"}])
async def test_one_environment_joins_stores_whatever_each_calls_it(tags):
    counters = (*failing("web", env="prod"), *failing("db", env="prod"))
    async with holding(*counters) as metrics, tracing(broken=tags) as traces:
        sweep = await ask("what is wrong in prod?", metrics=metrics, traces=traces)
    assert (sweep.suspects[0].service, sweep.confidence) == ("db", "confirmed")
    assert (sweep.suspects[0].environment, sweep.affected) == ("", (Entity("web"),))


async def test_of_two_productions_neither_is_taken_for_the_cluster(rolled_out):
    here = {"namespace": rolled_out.name}
    counters = (
        *failing("payment", env="prod-eu", **here),
        *requests("payment", env="prod-us", **here),
    )
    async with holding(*counters) as metrics, connected(rolled_out, "") as cluster:
        sweep = await ask(QUESTION, metrics=metrics, clusters=[cluster])
    assert (sweep.suspects[0].environment, sweep.rollback) == ("prod-eu", None)
    assert "I cannot tell which environment" in findings_text(sweep)


async def test_two_words_for_production_are_one_environment_beside_staging():
    counters = [c for name in ("web", "db") for c in failing(name, env="prod", namespace="shop")]
    counters += requests("db", env="staging", namespace="other")
    tags = {"deployment.environment": "production-eu", "k8s.namespace.name": "shop"}
    async with holding(*counters) as metrics, tracing(broken=tags) as traces:
        sweep = await ask(QUESTION, metrics=metrics, traces=traces)
    assert (sweep.suspects[0].service, sweep.confidence) == ("db", "confirmed")


@pytest.mark.parametrize("key", ["deployment.environment", "k8s.cluster.name"])
async def test_a_trace_store_shared_with_staging_does_not_hide_the_clusters_own_metrics(key):
    here = {"k8s.namespace.name": "shop"}
    async with (
        holding(*failing("db", namespace="shop")) as metrics,
        tracing(one={key: "prod", **here}, other={key: "staging", **here}) as traces,
    ):
        sweep = await ask("is db failing in prod?", metrics=metrics, traces=traces)
    assert [suspect.service for suspect in sweep.suspects] == ["db"]


async def test_spans_that_name_no_environment_do_not_accuse_production():
    counters = [c for name in ("web", "db") for c in requests(name, env="prod")]
    counters += [c for name in ("web", "db") for c in failing(name, env="staging")]
    async with holding(*counters) as metrics, tracing(broken={}) as traces:
        sweep = await ask("", alert={"app": "db", "env": "prod"}, metrics=metrics, traces=traces)
    assert sweep.verdict == "nothing_unusual"
    assert "Not used: the spans of db, web, which do not say their environment" in findings_text(
        sweep
    )


async def test_a_canary_sets_no_spans_aside():
    counters = [c for n in ("web", "db") for env in ("prod", "canary") for c in failing(n, env=env)]
    async with holding(*counters) as metrics, tracing(broken={}) as traces:
        text = findings_text(await ask(QUESTION, metrics=metrics, traces=traces))
    assert "Traces, such as" in text


async def test_a_word_in_a_namespace_does_not_hide_the_only_service_of_its_name():
    counters = (*failing("payment", namespace="dev-portal"), *requests("web", namespace="shop"))
    async with holding(*counters) as metrics:
        assert (await ask(IN_PROD, metrics=metrics)).verdict == "suspect"


async def test_spans_keep_to_their_environment():
    key = "deployment.environment.name"
    counters = [c for name in ("web", "db") for c in requests(name, env="prod")]
    counters += [c for name in ("web", "db") for c in failing(name, env="stg")]
    async with (
        holding(*counters) as metrics,
        tracing(well={key: "production"}, broken={key: "staging"}) as traces,
    ):
        prod = await ask("", alert={"app": "db", "env": "prod"}, metrics=metrics, traces=traces)
        staging = await ask("what is wrong in staging?", metrics=metrics, traces=traces)
    assert prod.verdict == "nothing_unusual"
    assert (staging.suspects[0].service, staging.confidence) == ("db", "confirmed")


@pytest.mark.skipif(not on_path("loki"), reason="Loki is not on PATH")
async def test_logs_keep_to_their_environment():
    now = time.time()

    def stream(env, error):
        lines = [(age, error if age < 600 else "INFO charged") for age in range(3000, 0, -5)]
        values = [[str(int((now - age) * 1e9)), line] for age, line in lines]
        return {"stream": {"service_name": "payment", "environment": env}, "values": values}

    counters = (*failing("payment", env="production"), *failing("payment", env="staging"))
    async with holding(*counters) as metrics, loki() as server:
        await server.write([stream("prod", "ERROR card refused"), stream("stg", "ERROR no seed")])
        async with aclosing(Loki(Endpoint(server.url))) as logs:
            text = findings_text(await ask(IN_PROD, metrics=metrics, logs=logs))
    assert "card refused" in text
    assert "no seed" not in text


async def test_a_teams_query_belongs_to_the_environment_that_it_selects():
    query = 'sum(rate(http_requests_total{env="prod",code="500"}[$__rate_interval])) / 51'
    service_config = {"payment": ServiceEntry(queries={"errors": query})}
    async with holding(*failing("payment", env="prod"), *requests("payment", env="qa")) as metrics:
        sweep = await ask(IN_PROD, service_config=service_config, metrics=metrics)
    assert "/ 51" in sweep.symptom.query


@pytest.mark.parametrize(
    ("well", "broken"),
    [
        ([{"cluster": "eu-prod"}, {"cluster": "us-prod"}], {"cluster": "staging"}),
        ([{"cluster": "a", "env": "prod"}], {"cluster": "b", "env": "staging"}),
        ([{"cluster": "prod-1", "env": "prod"}], {"cluster": "prod-1", "env": "staging"}),
    ],
)
async def test_prod_hides_every_place_marked_as_another_environment(well, broken):
    counters = [counter for labels in well for counter in requests("payment", **labels)]
    async with holding(*counters, *failing("payment", **broken)) as metrics:
        prod = await ask(IN_PROD, metrics=metrics)
        staging = await ask("is payment failing in staging?", metrics=metrics)
        alerted = await ask("", alert={"app": "payment", "env": "prod"}, metrics=metrics)
    assert alerted.verdict == "nothing_unusual"
    assert (prod.verdict, staging.verdict) == ("nothing_unusual", "suspect")
    assert "Outside production: payment in" in findings_text(prod)


async def test_trouble_out_of_view_gets_a_line_and_a_number_hides_nothing():
    counters = (*requests("payment", cluster="prod-1"), *failing("payment", cluster="prod-2"))
    async with holding(*counters) as metrics:
        hour = await ask("any errors in the last 1 hour?", metrics=metrics)
        first = await ask("any errors on prod-1?", metrics=metrics)
    assert hour.suspects[0].cluster == "prod-2"
    assert first.verdict == "nothing_unusual"
    assert "Outside prod-1: payment in prod-2" in findings_text(first)


@pytest.mark.parametrize(
    ("text", "namespace", "cluster"),
    [
        ("is the system down?", "shop", ""),
        ("errors in the system in 2 minutes", "shop", ""),
        ("monitoring says that data is missing by default", "shop", ""),
        ("can you tell us what is wrong?", "shop", ""),
        ("what is wrong in monitoring?", "monitoring", ""),
        ("the data namespace", "data", ""),
        ("namespace=default", "default", ""),
        ("is cart.data up?", "data", ""),
        ("is kube-system ok?", "kube-system", ""),
        ("is acme slow?", "acme", ""),
        ("errors in us", "shop", "prod-us"),
        ("errors on cluster 2", "shop", "prod-2"),
    ],
)
def test_an_everyday_word_is_a_place_only_where_it_is_used_as_one(text, namespace, cluster):
    namespaces = ("shop", "kube-system", "monitoring", "data", "default", "acme")
    services = [Entity("cart", n, c) for n in namespaces for c in ("prod-2", "prod-us")]
    subject = subject_of(Inquiry(text, scope_at(time.time(), "shop")), Topology([services], {}))
    assert subject.place == Entity("", namespace, cluster)


def test_prod_overrules_a_channel_whose_namespace_is_labelled_as_staging():
    prod, staging = Entity("cart", "a", "", "production"), Entity("cart", "b", "", "staging")
    topology = Topology([[prod, staging]], {})
    subject = subject_of(Inquiry("cart in prod?", scope_at(time.time(), "b")), topology)
    assert (subject.named, subject.elsewhere(topology.services)) == ((prod,), {staging})
    assert named_in("cart in staging", topology, "a") == [staging]


async def test_spans_that_name_no_namespace_do_not_accuse_the_namesake_in_view():
    counters = [c for name in ("web", "db") for c in requests(name, namespace="shop")]
    counters += [c for name in ("web", "db") for c in failing(name, namespace="shop-staging")]
    async with holding(*counters) as metrics, tracing(broken={}) as traces:
        alert = {"app": "db", "namespace": "shop"}
        sweep = await ask("", alert=alert, metrics=metrics, traces=traces)
    assert sweep.verdict == "nothing_unusual"
    assert (
        "Not used: the spans of db, web, which do not say their namespace (add `k8s.namespace.name`"
        in findings_text(sweep)
    )


@pytest.mark.parametrize(("other", "confidence"), [("live", "confirmed"), ("staging", "likely")])
def test_a_fault_in_another_environment_confirms_nothing(other, confidence):
    window, service = Window(0, 60), Entity("cart", environment="production")
    readings = [
        Reading(Query("loki", "", window), "observed", origin, "", (Trouble(each, window),))
        for origin, each in (("metrics", service), ("logs", Entity("cart", environment=other)))
    ]
    assert assess(service, readings).confidence == confidence


def test_a_service_is_not_compared_with_its_namesakes_in_other_places(monkeypatch):
    compared = []
    monkeypatch.setattr(environments, "fits", lambda a, b: compared.append(a) or fits(a, b))
    services = [Entity(f"app-{name}", f"tenant-{at}") for at in range(100) for name in "abc"]
    assert len(Topology([services] * 2, {}).services) == len(services)
    assert len(compared) <= len(services)
