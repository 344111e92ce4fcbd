"""Questions about routes, when the suspect itself counts no requests. Prometheus is real."""

import time
from types import SimpleNamespace

import pytest

from agent.shortcuts.lookups import look_up
from agent.sweeper import Sweeper
from agent.tools.breakdown import tools
from lab.sweeping import PATIENT, scope_at
from stores.sources import Sources
from stores.types.telemetry import Entity
from tests.agent.shortcuts.test_outdated_findings import ONGOING
from tests.agent.sweep.counters import LATELY, gauge, holding, requests


@pytest.mark.parametrize("suspect", ["payment", "ledger"])
async def test_the_affected_routes_of_a_dead_suspect_are_its_callers(suspect):
    now = int(time.time())
    series = [
        *requests("payment", route="/charge", scraped=~LATELY),
        gauge("up", {"app": "ledger"}, 1.0 * ~LATELY),
        *requests("checkout", route="/buy", good=50 * ~LATELY, bad=50 * LATELY),
    ]
    incident = ONGOING.model_copy(update={"entity": Entity(suspect), "onset": now - 500})
    async with holding(*series, now=now) as metrics:
        sweeper = Sweeper(sources := Sources(metrics=metrics), {}, PATIENT)

        async def answer(text):
            turn = SimpleNamespace(
                deps=SimpleNamespace(tools=tools(sources, sweeper), sweeper=sweeper),
                question=SimpleNamespace(text=text),
                scope=scope_at(now),
                progress=lambda _: None,
                evidence_log=SimpleNamespace(cite=lambda _: "e1"),
            )
            return await look_up(incident, turn)

        assert "/buy: 26,500 requests" in await answer("which routes are affected?")
        assert "checkout" not in await answer(f"which routes of {suspect} are affected?")
