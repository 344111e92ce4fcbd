"""`oncall demo`, as a newcomer runs it."""

import asyncio
import os
import re
import signal

import aiohttp
import psutil
import pytest
from typer.testing import CliRunner

from bot.cli.app import app
from lab.bot import ONCALL
from lab.demo import OFFERED, Demo, demo
from lab.errors import LabError
from lab.slack import CHANNEL
from lab.tasks import until


async def page_once_it_shows(address, text):
    async with aiohttp.request("GET", f"{address}/channel") as response, asyncio.timeout(90):
        states = (line.decode() async for line in response.content)
        return await anext(state async for state in states if text in state)


async def test_the_demo_uses_only_the_models_settings_and_leaves_nothing_behind(
    slack, model, tmp_path
):
    """`slack` plays the real systems that the shell and `.env` point at."""
    real = {**slack.env, "LOKI_URL": f"{slack.url}/api", "DATABASE_URL": "sqlite:///real.db"}
    (tmp_path / ".env").write_text("".join(f"{k}={v}\n" for k, v in (real | model.env).items()))
    model.script = lambda _: "This is the scripted answer."
    process = await asyncio.create_subprocess_exec(
        ONCALL,
        "demo",
        env=os.environ | real,
        stdout=asyncio.subprocess.PIPE,
    )
    try:
        printed = await process.stdout.readuntil(b"http://") + await process.stdout.readline()
        address = re.search(r"http://127\.0\.0\.1:\d+", printed.decode())[0]
        await page_once_it_shows(address, "Look first at this commit")
        page = await page_once_it_shows(address, "scripted answer")
        servers = psutil.Process(process.pid).children(recursive=True)
    finally:
        process.send_signal(signal.SIGINT)
        status = await process.wait()

    async def servers_are_gone():
        return not any(server.is_running() for server in servers)

    assert status == 0
    assert all(part in page for part in ("HighErrorRate", "payment", f"{address}/graph?"))
    assert all(f"oncall demo {name}" in page for name in ("database-lock", "full-disk"))
    assert slack.calls() == []
    assert [path.name for path in tmp_path.iterdir()] == [".env"]
    await until(servers_are_gone, "the servers to stop", seconds=10)


@pytest.mark.parametrize("ending", ["*Applied, but not recovered.*", "*Applied.*", "*Not run.*"])
async def test_a_play_fails_unless_the_card_ends_in_recovery(slack, slack_client, ending):
    alert = slack.alert("HighErrorRate")
    button = {"type": "button", "text": {"type": "plain_text", "text": "Approve"}}
    card = [{"type": "actions", "elements": [button]}]
    await slack_client.chat_postMessage(channel=CHANNEL, text="card", blocks=card)
    await slack_client.chat_postMessage(channel=CHANNEL, text=ending)
    with pytest.raises(LabError, match="did not end in recovery"):
        await Demo(slack, alert, "").play(lambda _: None)


def test_the_help_and_a_mistake_both_list_every_scenario():
    for arguments in (["demo", "--help"], ["demo", "nonsense"]):
        output = re.sub(r"\s", "", CliRunner().invoke(app, arguments).output)
        assert all(name in output for name in OFFERED)


async def test_a_recorded_scenario_shows_the_bots_findings():
    async with demo(OFFERED["database-lock"], {}, lambda _: None) as running:
        page = await page_once_it_shows(running.address, f"{running.address}/graph?")
    assert "HighErrorRate web" in page
    assert "Likeliest cause: PostgreSQL" in page


async def test_the_disk_alert_is_explained_from_its_rule():
    async with demo(OFFERED["full-disk"], {}, lambda _: None) as running:
        findings = await running.slack.wait_for("[Show work]", within=90)
    assert findings.visible.startswith("*volume /var/lib/data")
    assert "is 0%, below the threshold of 5%" in findings.visible


@pytest.mark.parametrize("scenario", ["slow-dependency", "database-lock"])
def test_headless_refuses_a_scenario_that_no_action_fixes(scenario):
    result = CliRunner().invoke(app, ["demo", "--headless", scenario])
    assert (result.exit_code, "without --headless" in result.output) == (2, True)


def test_without_the_extra_it_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr("bot.cli.commands.demo.find_spec", lambda _: None)
    result = CliRunner().invoke(app, ["demo"])
    assert (result.exit_code, ".[demo]" in result.output) == (2, True)
