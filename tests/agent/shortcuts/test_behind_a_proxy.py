"""Half of a service's requests fail at its proxy, and its own metrics show none of that."""

import re
import time

import pytest

from benchmarks.alert_rules.rule_sets import PublicRule, write_rules
from lab.servers.prometheus import prometheus
from tests.agent.sweep.counters import LATELY, counter, requests, write_series
from tests.running import ask

COUNTER = "traefik_service_requests_total"
RATE = f"sum by (service) (rate({COUNTER}%s[1m]))"
SHARE = " / ".join(RATE % matchers for matchers in ('{code=~"5.."}', ""))
BACKEND = {"job": "traefik", "service": "orders@file"}
SERIES = [
    counter(COUNTER, {**BACKEND, "code": "200"}, 50 - 25 * LATELY),
    counter(COUNTER, {**BACKEND, "code": "502"}, 25 * LATELY),
    *requests("orders", good=50 - 25 * LATELY),
]


@pytest.fixture(scope="module")
async def url(tmp_path_factory):
    rule = PublicRule("High5xx", f"{SHARE} > 0.05", {"severity": "page"})
    file = write_rules(tmp_path_factory.mktemp("rules") / "rules.json", [rule])
    async with prometheus(rule_files=[file]) as server:
        now = int(time.time())
        await write_series(server, SERIES, now)
        yield server.url


async def test_an_alert_on_a_backend_is_about_the_service_behind_it(new_core, url):
    core = await new_core(PROMETHEUS_URL=url)

    findings = (await ask(core, '[FIRING:1] High5xx service="orders@file"')).findings

    assert findings.suspects[0].service == "orders"
    assert "no known link" not in findings.text


async def test_figures_include_the_failures_that_only_the_proxy_counts(new_core, url):
    core = await new_core(PROMETHEUS_URL=url)
    await ask(core, "what is wrong?")

    rate = (await ask(core, "what is orders' error rate?")).answer.text
    count = (await ask(core, "how many orders requests failed in the last 5 min?")).answer.text

    assert re.match(r"orders error rate, .*: last 50%", rate)
    assert re.search(r"(?s)as its proxy counted.* 7,500 failed \(50%\).* 0 failed", count)
