"""The findings say what the evidence shows, in the right tense, on a real Prometheus."""

import re
import socket
import time
from contextlib import aclosing, asynccontextmanager
from types import SimpleNamespace

import pytest

from agent.detect.log_events import events_of
from agent.detect.log_patterns import gist
from agent.diagnosis.supporting_evidence import reportable_patterns, supports_cause
from agent.health.proof import Vital
from agent.parsing.inquiry import Inquiry
from agent.report.gaps import doubt_clause
from agent.report.log_facts import log_facts
from agent.report.result import Fact, Report, with_each_query_once
from agent.signals.components import COMPONENTS, components_in
from agent.signals.components.schema import gauge as check_gauge
from agent.signals.components.tense import past_tense
from agent.sweep.logs import LogChanges, PatternCounts
from agent.sweeper import Sweeper
from agent.topology.names import Topology
from agent.wording import clock
from lab.sweeping import QUESTION, findings_text, scope_at
from stores.endpoint import Endpoint
from stores.logs.loki import Loki
from stores.sources import Sources
from stores.types.evidence import Reading, Trouble
from stores.types.telemetry import Entity, LogLine, Query, Window
from tests.agent.health.test_proof import redis
from tests.agent.sweep.counters import AGES, LATELY, asking, gauge, holding, requests, timed

QUERY = Query("loki", '{app="web"}', Window(0, 60))


def test_every_sentence_of_a_check_has_a_past():
    with_counters = components_in({"pg_up", "pg_stat_database_deadlocks"})
    sentences = {check.sentence for each in (*COMPONENTS, *with_counters) for check in each.checks}
    unchanged = {
        each.split()[0] for each in sentences if past_tense(each).split()[0] == each.split()[0]
    }
    assert unchanged == {"expired", "failed", "should"}
    assert past_tense("is down or refuses connections") == "was down or refused connections"
    assert past_tense("misses 40% of reads") == "missed 40% of reads"


async def test_a_healed_fault_is_in_the_past_in_the_findings_and_the_evidence():
    dead = (AGES < 900) & (AGES > 400)
    async with asking(*requests("web", bad=30 * dead), *redis(1.0 * ~dead)) as ask:
        sweep = await ask(QUESTION)

    said = [findings_text(sweep), *(r.text for r in sweep.readings)]
    assert "Redis was down** from" in said[0]
    assert re.fullmatch(r"was down until .*\d", sweep.suspects[0].reason)
    assert not any("is down" in each for each in said)


async def test_the_entity_that_was_asked_about_comes_right_after_the_cause():
    async with asking(*requests("web", bad=30 * LATELY), *redis(1)) as ask:
        by_name, by_kind = await ask("is redis ok?"), await ask("is the cache ok?")
        absent = await ask("is the database ok?")

    assert by_name.suspects[0].service == "web"
    assert by_name.facts[0].text == by_kind.facts[0].text == "Redis passes its checks"
    assert "I know no service" not in findings_text(by_kind)
    assert "I know no service called `database`" in findings_text(absent)


async def test_a_victim_that_was_asked_about_is_named_once():
    async with asking(*requests("web", bad=30 * LATELY), *redis(1.0 * ~LATELY)) as ask:
        sweep = await ask("is web ok?")

    [line] = [fact for fact in sweep.facts if "web" in fact.text]
    assert line == sweep.facts[0]
    assert line.text.startswith("web is affected: error rate 0% →")


async def test_a_victim_that_is_slow_and_fails_gets_both_figures():
    slow = timed("http_request_duration_seconds", {"app": "web"}, 50, 0.01 + 3 * LATELY)
    async with asking(*requests("web", bad=10 * LATELY), *slow, *redis(1.0 * ~LATELY)) as ask:
        line = (await ask("is web ok?")).facts[0].text

    assert "error rate 0% →" in line
    assert "latency 10 ms →" in line


async def test_a_source_that_is_not_there_is_not_said_to_show_nothing():
    async with asking(*requests("web", bad=30 * LATELY)) as ask:
        assert (await ask(QUESTION)).conclusion.text.endswith("I have no second source to check.")


async def test_a_source_that_failed_is_not_said_to_show_nothing():
    now = int(time.time())
    async with (
        holding(*requests("web", bad=30 * LATELY), now=now) as metrics,
        refusing_loki() as logs,
    ):
        sweeper = Sweeper(Sources(metrics=metrics, logs=logs), {})
        sweep = await sweeper.sweep(Inquiry(QUESTION, scope_at(now)))

    assert sweep.conclusion.text.endswith("Only metrics show a fault in it; I could not read Loki.")
    assert "Could not check: Loki (" in findings_text(sweep)


@asynccontextmanager
async def refusing_loki():
    """A client of a port that is held, but not listened on."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        async with aclosing(Loki(Endpoint(f"http://127.0.0.1:{held.getsockname()[1]}"))) as logs:
            yield logs


def test_a_figure_that_stands_in_the_way_comes_with_its_baseline():
    web, signal = Entity("web"), check_gauge("running", "running queries")
    case = SimpleNamespace(
        measures={(web, signal): SimpleNamespace(typical=1)}, topology=Topology([[web]], {})
    )
    doubt = Vital(web, signal.label, "abnormal", value=4)
    said = doubt_clause(SimpleNamespace(case=case, failures={}), doubt)
    assert said == "web's running queries are at 4 (usually 1)"


async def test_only_the_time_that_has_data_is_said_to_be_looked_at():
    now, labels = int(time.time()), {"job": "redis", "instance": "cache:9121"}
    young = AGES <= 600
    series = [
        *redis(1.0 * (AGES > 120), scraped=young),
        gauge("up", {**labels, "job": "web"}, 1, scraped=young),
    ]
    async with holding(*series, now=now) as metrics:
        sweep = await Sweeper(Sources(metrics=metrics), {}).sweep(Inquiry(QUESTION, scope_at(now)))

    assert sweep.footnote.endswith("; the metrics go back no further")
    assert clock(sweep.window.start, scope_at(now)) not in sweep.footnote


@pytest.mark.parametrize(
    ("kind", "status", "counts"),
    [("rejections", 401, True), ("rejections", 200, False), ("latency", 401, False)],
)
def test_new_lines_about_rejected_requests_bear_out_rejections(kind, status, counts):
    line = LogLine(time=1, text=f'"GET /orders HTTP/1.1" {status} 11', labels={})
    cause = SimpleNamespace(anomalies=[SimpleNamespace(kind=kind, noticeable=True)], faults=())
    assert supports_cause(PatternCounts(line, False, 0, 128, QUERY), cause) == counts


def test_a_message_that_was_written_twice_is_quoted_once():
    texts = ["ReplyError: OOM.", "ReplyError: OOM.", "    at set (/app/store.js:9:1)"]
    events = events_of(LogLine(time=1, text=text, labels={}) for text in texts)
    assert gist(events[-1].text).count("OOM") == 1


def test_an_error_that_has_stopped_is_not_quoted():
    line = LogLine(time=1, text="x", labels={})
    error, step = (PatternCounts(line, is_error, 50, 0, QUERY) for is_error in (True, False))
    assert reportable_patterns(LogChanges(QUERY, True, True, [error, step])) == [step]


def test_a_query_is_listed_once_with_all_that_it_showed():
    trouble = Trouble(Entity("web"), QUERY.window)
    first = Reading(QUERY, "observed", "logs", "One.")
    second = Reading(QUERY, "observed", "logs", "Two.", (trouble,))
    report = Report("suspect", QUERY.window, Fact("a", (first, second)), (Fact("b", (second,)),))

    once = with_each_query_once(report)

    assert once.readings == (Reading(QUERY, "observed", "logs", "One.\nTwo.", (trouble,)),)
    assert once.conclusion.readings == once.facts[0].readings == once.readings


@pytest.mark.parametrize(
    ("patterns", "expected"),
    [(0, "No log lines from pricing since then"), (1, "New in pricing's logs (9 lines)")],
)
def test_a_line_about_logs_names_the_service_after_a_line_about_another(patterns, expected):
    pricing, line = Entity("pricing"), LogLine(time=1, text="ERROR no rates", labels={})
    case = SimpleNamespace(
        topology=Topology([[pricing]], {}), scope=scope_at(60), trouble=QUERY.window
    )
    shifts = [PatternCounts(line, True, 0, 9, QUERY)] * patterns
    changes = LogChanges(QUERY, has_lines=bool(patterns), has_past=True, shifts=shifts)
    outcome = SimpleNamespace(case=case, log_changes=changes, last_lines=None, pod_error=None)
    cause = SimpleNamespace(entity=pricing, anomalies=(), faults=())

    [fact] = log_facts(outcome, cause, follows_another=True).values()

    assert fact.text.startswith(expected)
