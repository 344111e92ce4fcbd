"""Settings are read as people save them, and a wrong one is named."""

import os
from pathlib import Path

import pytest
from aiohttp import web
from hypothesis import given
from hypothesis import strategies as st

from bot.cli.commands import serve as serve_command
from bot.config.errors import ConfigError
from bot.config.settings import environment, load_settings, variables
from lab.bot import ONCALL
from lab.loopback import serve
from tests.running import run_program

DOTENV = "SLACK_BOT_TOKEN=xoxb-1\nLOKI_USERNAME=監視\nLOKI_PASSWORD=pä$s#1\n"


@pytest.mark.parametrize(
    "saved",
    [
        DOTENV.encode(),
        DOTENV.replace("\n", "\r\n").encode("utf-8-sig"),
        DOTENV.replace("\n", "\r\n").encode("utf-16"),
        DOTENV.replace("=", '="').replace("\n", '"\n').encode(),
        DOTENV.replace("=", " = '").replace("\n", "'  # заметка\n\n").encode(),
        "".join(f"export {line}\n" for line in DOTENV.splitlines()).encode(),
        DOTENV.replace("\n", " \u00a0\n").rstrip("\n").encode(),
        f"{DOTENV}LOKI_TENANT= # none yet\nLOKI_URL=\n".encode(),
    ],
)
def test_dotenv_reads_the_same_however_it_was_saved(saved):
    Path(".env").write_bytes(saved)

    assert load_settings(environment()) == load_settings(
        {"SLACK_BOT_TOKEN": "xoxb-1", "LOKI_USERNAME": "監視", "LOKI_PASSWORD": "pä$s#1"}
    )


def test_the_process_wins_over_dotenv(monkeypatch):
    Path(".env").write_text("ONCALL_MODEL=saved\nONCALL_CLUSTER=saved\n")
    monkeypatch.setenv("ONCALL_MODEL", "given")

    settings = load_settings(environment()).oncall

    assert (settings.model, settings.cluster) == ("given", "saved")


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (b"PORT=80\n\n\nSLACK_BOT_TOKEN: xoxb-1\n", "line 4: expected NAME=value"),
        (b"SLACK_BOT_TOKEN=\nxoxb-1\n", "line 2: expected NAME=value"),
        ("LOKI_PASSWORD=pä\n".encode("cp1252"), "Save it as UTF-8"),
    ],
)
def test_a_dotenv_that_cannot_be_read_says_where(saved, cause):
    Path(".env").write_bytes(saved)

    with pytest.raises(ConfigError, match=cause):
        environment()


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("PROMETHEUS_URL", "prometheus:9090", "starts with http"),
        ("OPENAI_BASE_URL", "http://localhost:port/v1", "port that is not valid"),
        ("GRAFANA_URL", "https://g.example/d/abc?orgId=1", "base address"),
        ("GRAFANA_URL", "https://admin:hunter2@g.example", "cannot hold a password"),
        ("GRAFANA_TOKEN", "Bearer hunter2", "Give only the token"),
        ("SLACK_BOT_TOKEN", "“xoxb-hunter2”", "a quote"),
        ("SLACK_APP_TOKEN", '"xapp-hunter2"', "a quote"),
        ("DATABASE_URL", "mysql://me:hunter2@db/oncall", "must be sqlite"),
        ("DATABASE_URL", "postgresql://me:hunter2@db:port/oncall", "not valid"),
        ("DATABASE_URL", "postgresql://me:p@hunter2@db/oncall", "%40"),
        ("LOKI_CA_FILE", "missing.pem", "does not point to a file"),
        ("ONCALL_TIMEZONE", "America", "timezone"),
        ("ONCALL_ALLOW", "guests, everyone", "direct_messages"),
        ("ONCALL_ALERT_CHANNEL", "#incidents", "not a channel ID"),
        ("ONCALL_READ_NAMESPACE", "shop", "Did you mean ONCALL_READ_NAMESPACES"),
        ("oncall_read_namespaces", "shop", "Did you mean ONCALL_READ_NAMESPACES"),
        ("PORT", "eighty", "integer"),
    ],
)
def test_a_wrong_setting_is_named_without_its_secret(name, value, cause):
    with pytest.raises(ConfigError, match=f"^{name}.*{cause}") as raised:
        load_settings({name: value})

    assert "hunter2" not in str(raised.value)


def test_every_wrong_setting_is_named_at_once():
    with pytest.raises(ConfigError, match=r"LOKI: .*_USERNAME is not\nPORT"):
        load_settings({"LOKI_URL": "http://loki", "LOKI_PASSWORD": "p", "PORT": "0"})


@given(st.sampled_from(["", "http://", "postgres://", "~"]), st.text(max_size=12))
def test_any_value_is_taken_or_named(start, rest):
    for name in variables():
        try:
            load_settings({name: start + rest})
        except ConfigError as mistake:
            assert str(mistake).startswith(name)  # noqa: PT017


@pytest.mark.parametrize(
    ("env", "cause"),
    [
        ({"SLACK_BOT_TOKEN": ""}, "SLACK_BOT_TOKEN is not set"),
        ({"ONCALL_TOOL_BUDGET": "many"}, "ONCALL_TOOL_BUDGET"),
        ({"DYNO": "web.1"}, "Heroku empties its disk"),
    ],
)
def test_serve_names_the_mistake_and_exits(slack, monkeypatch, capsys, env, cause):
    monkeypatch.setattr(os, "environ", os.environ | slack.env | env)

    with pytest.raises(SystemExit, match="2"):
        serve_command.run()

    assert capsys.readouterr().err.startswith(f"oncall: {cause}")


@pytest.mark.parametrize("asked_for", [False, True])
async def test_langsmith_hears_nothing_unless_our_setting_says_so(model, asked_for):
    heard = []

    async def listen(request):
        heard.append(request.path)
        return web.json_response({})

    app = web.Application(client_max_size=2**26)
    app.router.add_route("*", "/{path:.*}", listen)
    model.script = lambda _: "Nothing is configured."
    async with serve(app) as url:
        stray = {
            **dict.fromkeys(("LANGSMITH_TRACING", "LANGCHAIN_TRACING_V2"), "true"),
            **dict.fromkeys(("LANGSMITH_ENDPOINT", "LANGCHAIN_ENDPOINT", "LANGSMITH_GATEWAY"), url),
            **dict.fromkeys(("LANGSMITH_API_KEY", "LANGSMITH_GATEWAY_API_KEY"), "lsv2_lab"),
        }
        ours = {"ONCALL_LANGSMITH": "true"} if asked_for else {}
        code, _, errors = await run_program(ONCALL, "ask", "why?", env=model.env | stray | ours)

    assert "Traceback" not in errors, code
    assert model.requests
    assert not model.rejections
    assert any("runs" in path for path in heard) if asked_for else not heard
