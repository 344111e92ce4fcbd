"""What the sweep makes of logs. The tests that need Loki run where it is on PATH."""

import re
import time
from contextlib import aclosing
from dataclasses import replace

import pytest

from agent.detect.log_links import mentions
from agent.parsing.inquiry import Inquiry
from agent.sweep.logs import DEPLOY_WORDS, DEPLOYED
from agent.sweeper import Sweeper
from agent.topology.names import Topology
from lab.programs import on_path
from lab.scenarios import SCENARIOS
from lab.servers.loki import loki
from lab.sweeping import PATIENT, findings_text, scope_at, sources_of
from lab.world import world
from stores.endpoint import Endpoint
from stores.logs.loki import Loki
from stores.sources import Sources
from stores.types.telemetry import Entity, LogLine
from tests.agent.sweep.counters import LATELY, asking, requests


@pytest.mark.parametrize(
    ("line", "is_deploy"),
    [
        ("deployed shipping 1.5.0", True),
        ("upgraded cart to 2.1.0", True),
        ('Started GET "/api/v1/charges" for 10.0.0.1', False),
        ("Starting PaymentApplication v2.3.1 using Java 17", False),
        ("released lock on /api/v1/orders", False),
    ],
)
def test_a_request_or_a_restart_is_no_deploy(line, is_deploy):
    assert (
        all(re.search(each, line) for each in (f"(?i){'|'.join(DEPLOY_WORDS)}", DEPLOYED))
        == is_deploy
    )


def test_a_deploy_line_belongs_to_the_service_that_it_names_in_its_own_namespace():
    prod, staging, cart = Entity("api", "prod"), Entity("api", "staging"), Entity("cart", "prod")
    topology = Topology([[prod, staging, cart]], {})

    def about(text, **labels):
        return mentions(LogLine(0, text, labels), topology)

    assert about("deployed api v2", app="deployer", namespace="staging") == {staging}
    assert about("starting version 2", app="cart", namespace="prod") == {cart}
    assert not about("deployed api v2", app="deployer", namespace="ci") & {prod, staging}


def stream(app, namespace, now, *parts):
    """Each part is a line, and the range of seconds ago at which it is written."""
    lines = sorted((now - ago, text) for text, agos in parts for ago in agos)
    values = [[f"{moment}000000000", text] for moment, text in lines]
    return {"stream": {"app": app, "namespace": namespace}, "values": values}


@pytest.mark.skipif(not on_path("loki"), reason="needs Loki")
async def test_loki_alone_finds_the_service_its_new_error_and_its_deploy_line():
    now = int(time.time())
    usual = ("level=info msg=served", range(1, 4000, 5))
    chronic = ('level=error msg="cache miss failed"', range(2, 4000, 20))
    new = ('level=error msg="no column zone_id" password=hunter2hunter2', range(1, 601, 2))
    echo = ('level=error msg="call to shipping failed: 500"', range(1, 601))
    streams = [
        stream("cart", "staging", now, usual, echo),
        stream("shipping", "prod", now, usual, chronic),
        stream("cart", "prod", now, usual, chronic),
        stream("shipping", "staging", now, usual, chronic, new),
        stream("deployer", "staging", now, ("deployed shipping 1.5.0", [640])),
    ]
    async with loki() as server, aclosing(Loki(Endpoint(server.url))) as logs:
        await server.write(streams)
        sweeper = Sweeper(Sources(logs=logs), {})
        sweep = await sweeper.sweep(Inquiry("what is wrong?", scope_at(now)))
        in_prod = await sweeper.sweep(Inquiry("what is wrong in prod?", scope_at(now)))
    text = findings_text(sweep)
    assert [(s.service, s.namespace) for s in sweep.suspects] == [
        ("shipping", "staging"),
        ("cart", "staging"),
    ]
    assert "Also affected: cart in staging" in text
    assert "New in its logs" in text
    assert "no column zone_id" in text
    assert "earlier: `deployed shipping 1.5.0`" in text
    assert "cache miss" not in text
    assert "hunter2" not in repr(sweep)
    assert sweep.rollback is None
    assert in_prod.verdict == "nothing_unusual"


LIMITED = (
    "2027/01/05 17:41:40 [error] 7043#7043: *17771 limiting requests, excess: 5.184 by zone "
    '"perip", client: 127.0.0.1, server: , request: "%s HTTP/1.1", host: "127.0.0.1:8080"'
)


@pytest.mark.skipif(not on_path("loki"), reason="needs Loki")
async def test_a_new_error_is_counted_from_its_first_line_and_for_every_path():
    now, usual = int(time.time()), ("served", range(1, 4000, 5))
    asked = ("GET /", "GET /products/183", "POST /checkout")
    errors = [(LIMITED % each, range(1, 89)) for each in asked]
    async with loki() as server, aclosing(Loki(Endpoint(server.url))) as logs:
        await server.write([stream("nginx", "shop", now, usual, *errors)])
        sweep = await Sweeper(Sources(logs=logs), {}, PATIENT).sweep(Inquiry("", scope_at(now)))
    assert re.findall(r"New in its logs \((.*?)\)", findings_text(sweep)) == ["264 lines"]


@pytest.mark.skipif(not on_path("loki"), reason="needs Loki")
@pytest.mark.parametrize(("ended", "said"), [(1, "min now"), (110, "too recently to call it over")])
async def test_error_lines_that_have_just_stopped_are_neither_going_on_nor_over(ended, said):
    now = int(time.time())
    usual, errors = ("served", range(1, 4000, 5)), ("ERROR login refused", range(ended, 400))
    async with loki() as server, aclosing(Loki(Endpoint(server.url))) as logs:
        await server.write([stream("mailer", "shop", now, usual, errors)])
        sweep = await Sweeper(Sources(logs=logs), {}).sweep(Inquiry("", scope_at(now)))
    assert said in sweep.conclusion.text
    assert sweep.doubt


@pytest.mark.skipif(not on_path("loki"), reason="needs Loki")
async def test_a_service_that_has_stopped_logging_gets_no_all_clear():
    now = int(time.time())
    always, until_then = ("served", range(1, 4000, 5)), ("served", range(600, 4000, 5))
    errors = ("ERROR login refused", range(600, 900))
    cases = {
        "recovered": ((always, errors), "what is wrong", False),
        "crashed": ((until_then, errors), "what is wrong", True),
        "running": ((always,), "is mailer ok", False),
        "vanished": ((until_then,), "is mailer ok", True),
    }
    async with loki(auth_enabled=True) as server:
        for tenant, (lines, question, is_silent) in cases.items():
            streams = [stream("mailer", "shop", now, *lines), stream("cart", "shop", now, always)]
            await server.write(streams, tenant=tenant)
            async with aclosing(Loki(Endpoint(server.url, tenant=tenant))) as logs:
                sweeper = Sweeper(Sources(logs=logs), {}, PATIENT)
                text = (await sweeper.sweep(Inquiry(question, scope_at(now)))).conclusion.text
            assert ("no fresh data for mailer (log lines)" in text) == is_silent, (tenant, text)
            assert bool(re.search("now over|Nothing unusual", text)) != is_silent, (tenant, text)


@pytest.mark.skipif(not on_path("loki"), reason="needs Loki")
@pytest.mark.parametrize(("errors", "confidence"), [(2, "likely"), (40, "confirmed")])
async def test_a_stray_error_line_does_not_confirm_that_a_service_is_slow(errors, confidence):
    async with (
        world(SCENARIOS["slow-dependency"], kubernetes=False, live=False) as lab,
        sources_of(lab) as sources,
        loki() as server,
        aclosing(Loki(Endpoint(server.url))) as logs,
    ):
        usual = ("level=info msg=served", range(1, 4000, 5))
        stray = ('level=error msg="broken pipe"', range(10, 10 + errors))
        await server.write([stream("inventory", "shop", int(lab.start), usual, stray)])
        sweeper = Sweeper(replace(sources, logs=logs, traces=None), {})
        sweep = await sweeper.sweep(Inquiry("what is wrong?", scope_at(lab.start)))
    assert "broken pipe" in findings_text(sweep)
    assert sweep.confidence == confidence


@pytest.mark.skipif(not on_path("loki"), reason="needs Loki")
async def test_sources_that_agree_do_not_confirm_one_of_two_equal_suspects():
    counters = [c for name in ("api", "payment") for c in requests(name, bad=20 * LATELY)]
    usual, new = ("served", range(1, 4000, 5)), ("ERROR upstream returned 503", range(1, 600, 5))
    async with loki() as server, aclosing(Loki(Endpoint(server.url))) as logs:
        await server.write(
            [stream(n, "shop", int(time.time()), usual, new) for n in ("api", "payment")]
        )
        async with asking(*counters, logs=logs) as ask:
            sweep = await ask("what is wrong?")
    assert sweep.confidence == "likely"
    assert "nearly as well" in sweep.conclusion.text
    assert f"{sweep.suspects[1].service} logs: `ERROR upstream returned 503`" in findings_text(
        sweep
    )


@pytest.mark.skipif(not on_path("loki"), reason="needs Loki")
@pytest.mark.parametrize(("lasted", "count"), [(600, "120 lines"), (2400, "360 lines in 30 min")])
async def test_a_count_says_when_it_covers_only_part_of_the_incident(lasted, count):
    now = int(time.time())
    usual, errors = ("served", range(1, 9000, 5)), ("ERROR login refused", range(3, lasted, 5))
    async with loki() as server, aclosing(Loki(Endpoint(server.url))) as logs:
        await server.write([stream("mailer", "shop", now, usual, errors)])
        sweep = await Sweeper(Sources(logs=logs), {}, PATIENT).sweep(Inquiry("", scope_at(now)))
    assert f"New in its logs ({count})" in findings_text(sweep)


@pytest.mark.skipif(not on_path("loki"), reason="needs Loki")
async def test_loki_alone_answers_for_a_past_time_though_nothing_logs_now():
    now = int(time.time())
    usual = ("level=info msg=served", range(3600, 30_000, 10))
    sparse = ('level=error msg="tax rate missing"', range(14_400, 17_000, 45))
    questions = ("what happened 2 hours ago?", "and 1 hour ago?", "why did billing fail earlier?")
    async with loki() as server, aclosing(Loki(Endpoint(server.url))) as logs:
        await server.write([stream("billing", "prod", now, usual, sparse)])
        sweeper = Sweeper(Sources(logs=logs), {}, PATIENT)
        calm, cut, failing = [await sweeper.sweep(Inquiry(q, scope_at(now))) for q in questions]
    assert calm.verdict == "nothing_unusual"
    assert "but log lines end at" in cut.conclusion.text
    assert failing.suspects[0].service == "billing"
