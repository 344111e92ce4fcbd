import httpx
import pytest

from bot.alerts import alert_thread
from lab.alerting import Sender
from lab.tasks import until


@pytest.fixture
async def sender():
    async with httpx.AsyncClient(trust_env=False) as http:
        yield Sender(http)


@pytest.fixture
async def start_alerting(start_bot, sender, slack, monkeypatch):
    """`await start_alerting(**env)`: the bot with `/alerts` on, and with short pauses."""
    monkeypatch.setattr(alert_thread, "FIRST_PAUSE", 0)

    async def listening():
        try:
            return await sender.post(b"")
        except httpx.ConnectError:
            return None

    async def start(**env):
        core = await start_bot(**sender.env | env)
        await until(listening, "the port")
        return core

    return start
