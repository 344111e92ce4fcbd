"""Nothing that the bot started is left running once its clients are closed."""

import asyncio
from contextlib import suppress

from bot.config.file import Config
from bot.config.settings import load_settings
from bot.wiring import open_read_only
from stores.prometheus.client import Prometheus


async def test_a_slow_listing_is_stopped_before_its_client_is_closed(monkeypatch):
    started, events = asyncio.Event(), []

    async def never_answers(*_, **__):
        started.set()
        try:
            await asyncio.Future()
        finally:
            events.append("stopped")

    async def close(_):
        events.append("closed")

    monkeypatch.setattr("agent.sweep.discovery._metrics", never_answers)
    monkeypatch.setattr(Prometheus, "aclose", close)
    settings = load_settings({"PROMETHEUS_URL": "http://prometheus.invalid"})
    async with open_read_only(settings, Config()) as (agent, _):
        asking = asyncio.create_task(agent._sweeper.services())
        await started.wait()
        asking.cancel()
        with suppress(asyncio.CancelledError):
            await asking

    assert events[:2] == ["stopped", "closed"]
