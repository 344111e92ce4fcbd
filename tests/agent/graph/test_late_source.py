"""A source that misses its deadline may not change the cause in silence."""

import asyncio

import httpx
from aiohttp import web

from agent.events import Findings
from lab.loopback import serve
from stores.kubernetes import Cluster
from tests.running import question


async def test_a_correction_is_posted_when_a_late_source_moves_the_conclusion(
    new_core, shop, monkeypatch
):
    # The second sweep must not be late too on a busy machine.
    monkeypatch.setattr("agent.sweeper._PATIENCE", 120)
    released = asyncio.Event()

    async def forward(request):
        await released.wait()
        answer = await http.get(request.path_qs)
        return web.Response(body=answer.content, content_type="application/json")

    def hear(event):
        events.append(event)
        if isinstance(event, Findings):
            released.set()

    app, events = web.Application(), []
    app.router.add_get("/{path:.*}", forward)
    async with httpx.AsyncClient(base_url=shop.jaeger.url) as http, serve(app) as url:
        core = await new_core(JAEGER_URL=url, ONCALL_TRACES_SECONDS="0.5")
        await core.agent.answer(question("what is wrong?"), hear)
    first, second = (event for event in events if isinstance(event, Findings))

    assert (first.verdict, first.is_correction) == ("no_data", False)
    assert second.text.startswith("**Correction:**")
    assert second.suspects[0].service == "payment"
    assert len(await core.deps.journal.read("terminal:test", ["findings"])) == 2


async def test_a_correction_is_posted_when_a_late_cluster_shows_the_rollout(
    new_core, shop, monkeypatch
):
    read, events = Cluster.list, []

    async def late_at_first(*arguments, **options):
        if not any(isinstance(event, Findings) for event in events):
            await asyncio.Event().wait()
        return await read(*arguments, **options)

    core = await new_core(**shop.env, ONCALL_KUBERNETES_SECONDS="3")
    await core.deps.sweeper.services()
    monkeypatch.setattr(Cluster, "list", late_at_first)
    await core.agent.answer(question("what is wrong?"), events.append)
    first, second = (event for event in events if isinstance(event, Findings))

    assert "Likeliest cause: payment." in first.text
    assert "rollout of payment" in second.lead().text
