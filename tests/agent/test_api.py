"""Nothing that a front end gets from the agent, or leaves in it, holds a secret."""

import time
from dataclasses import replace

from agent.api import Inquiry
from agent.report.result import Fact
from agent.sweeper import Sweeper
from bot.config.file import load_config
from bot.config.settings import load_settings
from bot.wiring import open_read_only
from lab.sweeping import PATIENT_ENV, scope_at
from tests.running import question

SECRET = "s3cr3t-Tr0ub4dor"
URL = f"https://probe:{SECRET}@shop.example/health"


async def test_a_sweep_is_checked_redacted_and_not_stored(shop, monkeypatch, tmp_path):
    settings, sweep = load_settings(shop.env | PATIENT_ENV), Sweeper.sweep

    async def leaking(sweeper, inquiry):
        report = await sweep(sweeper, inquiry)
        suspect = report.suspects[0].model_copy(update={"service": URL, "reason": URL})
        reading = report.readings[0]
        reading = replace(reading, query=replace(reading.query, text=URL))
        line = report.chart.lines[0].model_copy(update={"label": URL})
        chart = {"title": URL, "query": reading.query, "lines": [line]}
        return replace(
            report,
            suspects=(suspect,),
            facts=(*report.facts, Fact(URL, (reading,))),
            chart=report.chart.model_copy(update=chart),
        )

    monkeypatch.setattr(Sweeper, "sweep", leaking)
    async with open_read_only(settings, load_config(settings)) as (agent, _):
        findings, _, evidence = await agent.sweep(
            Inquiry("why is checkout failing?", scope_at(time.time()))
        )

    assert "rollout of payment" in findings.text
    assert findings.evidence["e1"].source == "prometheus"
    assert findings.traces
    assert "shop.example/health" in findings.suspects[0].service
    assert SECRET not in findings.model_dump_json() + repr(evidence)
    assert not list(tmp_path.iterdir())


async def test_a_question_is_redacted_before_it_is_stored_or_sent_on(new_core, model):
    core = await new_core(**model.env)
    model.script = ["I cannot tell."]
    asked = question(f"why does {URL} fail?")
    await core.agent.ask(asked, lambda _: None)
    (entry,) = await core.deps.journal.read(asked.thread, ["question"])

    for text in (entry.text, model.requests[0].text):
        assert "shop.example/health" in text
        assert SECRET not in text
