"""The commits of the shop's bad release, through the real graph, Slack and cluster."""

import asyncio
import json
import time
import tomllib
from contextlib import AsyncExitStack
from pathlib import Path

import pytest

from agent.events import Commits, Findings, Proposed
from agent.parsing.inquiry import Inquiry
from bot.config.errors import ConfigError
from bot.config.file import Config, load_config
from bot.config.settings import load_settings
from bot.doctor.code_hosts import check
from bot.render.document import document
from bot.render.terminal import as_json
from bot.wiring import open_read_only
from lab.code.git import GitRepository, NewCommit
from lab.code.github import GitHubStandIn
from lab.code.gitlab import GitLabStandIn
from lab.code.shop import PAYMENT, shop_code
from lab.model import call
from lab.programs import program
from lab.slack import CHANNEL
from lab.sweeping import PATIENT_ENV, scope_at
from stores.errors import BadQuery
from tests.bot.mcp.test_serving import client
from tests.running import Outcome, ask, idle, question

WHY = "why is checkout failing?"


@pytest.fixture
async def host(shop):
    async with shop_code(shop.truth.onset) as serving:
        yield serving


@pytest.fixture
def configured(shop, host, monkeypatch):
    """`configured(more_toml)` writes oncall.toml, and returns the bot's settings."""

    def write(more="", host=host):
        monkeypatch.setenv("CODE_HOST_TOKEN", host.env["CODE_HOST_TOKEN"])
        Path("oncall.toml").write_text(host.toml() + more)
        return shop.env

    return write


def guilty(host):
    return host.repositories[PAYMENT].shas[3]


async def test_slack_gets_the_findings_and_the_card_while_the_host_hangs(
    start_bot, slack, host, configured
):
    core = await start_bot(**configured())
    host.answering.clear()

    root = slack.mention(WHY)
    await slack.wait_for(lambda message: "rollout undo" in message.visible, within=60)
    assert "Look first" not in slack.transcript(root)
    host.answering.set()
    posted = await slack.wait_for(lambda message: "Look first" in message.visible)

    blocks, sha = json.dumps(posted.blocks), guilty(host)
    assert f"<{host.url}/shop/payment/commit/{sha}|{sha[:7]}>" in blocks
    assert f"<{host.url}/shop/payment/pull/214|#214>" in blocks
    assert f"{host.url}/shop/payment/compare/" in blocks
    assert "with `GATEWAY_TIMEOUT_MS`, a setting that this rollout changed" in blocks
    assert "2.3.1 → 2.4.0 adds 4 commits" in posted.visible

    slack.mention("who deployed payment?", thread=root)
    who = await slack.wait_for(lambda message: "deployed it" in message.visible)
    await idle(core, slack)
    assert "GitHub says that `dev-b` deployed it" in who.visible
    assert "<@" not in json.dumps(who.blocks)


async def test_a_turn_that_died_before_its_commits_posts_them_when_resumed(
    new_core, host, configured
):
    core, asked, first = await new_core(**configured()), question(WHY), []
    proposed = asyncio.Event()

    def send(event):
        first.append(event)
        if isinstance(event, Proposed):
            proposed.set()

    host.answering.clear()
    turn = asyncio.create_task(core.agent.answer(asked, send))
    await proposed.wait()
    turn.cancel()
    await asyncio.wait([turn])
    host.answering.set()
    resumed, replayed = Outcome([]), Outcome([])
    await core.agent.answer(asked, resumed.events.append)
    requests = len(host.requests)
    await core.agent.answer(asked, replayed.events.append)
    again = await ask(core, "what is wrong now?")
    postmortem = document((await ask(core, "postmortem")).answer, core.links)

    assert not Outcome(first).only(Commits)
    [commits] = resumed.only(Commits)
    assert replayed.only(Commits) == [commits]
    assert again.only(Findings)
    assert not again.only(Commits)
    assert len(host.requests) == requests
    as_data = json.loads(as_json("t", resumed.events, [], core.links))
    assert as_data["commits"]["commits"][0]["sha"] == guilty(host)
    assert as_data["links"]["#214"] == f"{host.url}/shop/payment/pull/214"
    assert f"[#214](<{host.url}/shop/payment/pull/214>)" in postmortem
    assert "dev-" not in postmortem


async def test_a_failure_costs_one_line(new_core, shop, configured):
    async with shop_code(shop.truth.onset, GitLabStandIn) as gitlab:
        gitlab.remaining, asked = 0, "which commit broke checkout?"
        outcome = await ask(await new_core(**configured(host=gitlab)), asked)

    assert outcome.findings.suspects[0].service == "payment"
    assert outcome.only(Proposed)
    assert [each.text for each in outcome.only(Commits)] == [
        "_Could not look up the commits of payment. GitLab: its rate limit is used up for 30 min._"
    ]


async def test_the_model_may_cite_the_diff_but_not_invent_a_commit(
    new_core, model, host, configured
):
    sha = guilty(host)[:7]

    def script(request):
        if not request.results:
            return call("commits", service="payment", commit=sha)
        marker = request.results[0].split()[0]
        return (
            f"Commit {sha} (#214) replaced `timeout=5` and divides the setting by 1000 {marker}. "
            f"It follows 9fe31b7 (#999) {marker}."
        )

    model.script = script
    outcome = await ask(await new_core(**configured(), **model.env), WHY)

    right, wrong = outcome.answer.text.split("It follows")
    assert "unverified" not in right
    assert wrong.count("unverified") == 2


async def test_a_confined_channel_reads_only_the_repositories_given_for_its_namespace(
    new_core, host, configured
):
    channel = f'[channels.{CHANNEL}]\nonly_namespaces = ["shop"]\n'
    entry = f'[services.payment]\nrepository = "{PAYMENT}"\n'

    async def answer(more):
        core = (await new_core(**configured(channel + more))).within(CHANNEL)
        return (await ask(core, "commits of payment")).answer.text

    assert "no repository for it that I may read" in await answer(entry)
    assert host.requests == []
    assert "adds 4 commits" in await answer(f'{entry}namespace = "shop"')


async def test_with_no_cluster_and_no_thread_the_versions_come_from_metrics(
    host, configured, monkeypatch
):
    monkeypatch.setattr("agent.turn.read_only.QUICK_SECONDS", 60)
    env = {name: value for name, value in configured().items() if name != "KUBECONFIG"}
    settings = load_settings(PATIENT_ENV | env)

    async with open_read_only(settings, load_config(settings)) as (agent, _):
        _, commits, _ = await agent.sweep(Inquiry(WHY, scope_at(time.time())))
        monkeypatch.setattr("agent.turn.read_only.QUICK_SECONDS", 0.1)
        host.answering.clear()
        _, late, _ = await agent.sweep(Inquiry(WHY, scope_at(time.time())))

    assert "Call `commits`" in late.text
    assert "payment 2.3.1 → 2.4.0 adds 4 commits" in commits.text
    assert [each for each in commits.commits if each.reason] == []


async def test_a_place_where_the_service_does_not_run_is_refused(new_core, configured):
    core = await new_core(**configured())
    [tool] = [each for each in core.deps.tools if each.name == "commits"]

    for place in ("staging", "eu-west"):
        said = (await ask(core, f"who deployed payment in {place}?")).answer.text
        assert said == f"I know of no payment in {place}."
        with pytest.raises(BadQuery, match="no payment in"):
            await tool.run(tool.arguments(service="payment", place=place), scope_at(time.time()))
    for asked in ("commits of payment in shop", "commits of payment in prod", "commits in payment"):
        assert "adds 4 commits" in (await ask(core, asked)).answer.text


async def test_an_mcp_client_gets_a_diff_without_its_secrets(configured, tmp_path):
    secrets = ["bXlzcWw6Ly9vbGQ", "bXlzcWw6Ly9uZXc", "plum-orchard", "pear-orchard"]
    manifest = "kind: Secret\nmetadata:\n  name: pay\ntype: Opaque\ndata:\n  A: x\n  URL: {}\n"
    git = GitRepository(await program("git"), tmp_path / "code")
    versions = (
        {"deploy/pay.yaml": manifest.format(value), "secrets/db": word, "app.yaml": f"pool: {n}\n"}
        for n, value, word in zip((5, 50), secrets[:2], secrets[2:], strict=True)
    )
    git.write([NewCommit("Rotate", files) for files in versions], end=time.time())

    async with (
        GitHubStandIn({PAYMENT: git}).serving() as host,
        client(configured(host=host)) as session,
    ):
        result = await session.call_tool("commits", {"service": "payment", "commit": git.shas[1]})

    assert "+pool: 50" in result.model_dump_json()
    assert [each for each in secrets if each in result.model_dump_json()] == []


async def test_doctor_names_the_repository_that_the_token_cannot_read(host, monkeypatch):
    monkeypatch.setenv("CODE_HOST_TOKEN", host.env["CODE_HOST_TOKEN"])
    given = tomllib.loads(host.toml(PAYMENT, "shop/gone", "bank/*"))

    async with AsyncExitStack() as stack:
        failed, ok = [line async for line in check(Config.model_validate(given), stack)]

    assert (failed[0], failed[1].startswith("GitHub refuses shop/gone: Not Found")) == (
        "failed",
        True,
    )
    assert ok == ("ok", "GitHub lets me read shop/payment.")


def test_a_service_cannot_name_a_repository_that_is_not_listed():
    hosts = '[gitlab]\nurl = "https://git.example.com/api/v4/"\nrepositories = ["shop/*"]\n'

    def load(repository):
        Path("oncall.toml").write_text(f'{hosts}[services.pay]\nrepository = "{repository}"')
        return load_config(load_settings({}))

    assert load("https://git.example.com/shop/pay.git").gitlab.url == "https://git.example.com"
    with pytest.raises(ConfigError, match=r"services\.pay\.repository: it is not among"):
        load("bank/vault")
