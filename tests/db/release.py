"""Writes this version's database for `released/`, from a real incident in the lab."""

import asyncio
import sqlite3
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from lab.bot import Bot
from lab.model import Model, call
from lab.scenarios import SCENARIOS
from lab.slack import APPROVER, Slack
from lab.world import world

SCRIPT = [
    call("search_traces", service="payment", errors=True),
    "payment is rejecting charges since its rollout [e1].\nCause: payment",
]


async def incident(home):
    async with world(SCENARIOS["bad-rollout"]) as shop, Slack() as slack, Model(SCRIPT) as model:
        env = shop.env | slack.env | model.env | {"ONCALL_APPROVERS": APPROVER}
        async with Bot(env, home) as bot:
            alert = slack.alert("[FIRING:1] HighErrorRate checkout")
            slack.mention("why?", thread=alert)
            slack.click(await slack.wait_for("[Right]", thread=alert), "Right")
            slack.click(await slack.wait_for("[Approve]", thread=alert), "Approve")
            await slack.wait_for("Recovered", thread=alert, within=120)
            await asyncio.sleep(2)
            await bot.terminate()


if __name__ == "__main__":
    target = Path(__file__).with_name("released") / f"{version('oncall-bot')}.db"
    with tempfile.TemporaryDirectory() as home:
        asyncio.run(incident(Path(home)))
        with closing(sqlite3.connect(Path(home, "oncall.db"))) as database:
            database.execute("VACUUM INTO ?", [str(target)])
