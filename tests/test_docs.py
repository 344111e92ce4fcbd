"""The manual's commands, examples and links work, and its generated parts are current."""

import asyncio
import re
import shlex
import tomllib
from pathlib import Path

import pytest
from typer.testing import CliRunner

from agent.actions import parse_request
from agent.detect.stack_traces import parse_stack_trace
from agent.shortcuts.catalogue import SHORTCUTS
from agent.shortcuts.follow_ups import is_follow_up
from agent.signals.families import candidates
from agent.signals.outcomes import outcome_labels
from bot.cli.app import app
from bot.config.file import load_config
from bot.config.settings import load_settings, variables
from docs import examples
from docs.generate import pages
from stores.logs.error_lines import is_error

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
PRODUCT = ("agent", "bot", "guards", "stores")
FOLDERS = (*PRODUCT, "benchmarks", "deploy", "docs", "lab", "tests")
# These run until they are stopped, so only their arguments are tried here. The main job's test
# runs the first, and .ci/run the second.
ENDLESS = ("serve", "demo")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def commands(page):
    lines = re.findall(r"^(?:uv run )?oncall (.*)", "".join(blocks(page, "sh")), re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines]


async def test_the_commands_run_in_order(shop, slack, postgres_url, new_core):
    await new_core()
    for arguments in dict.fromkeys(tuple(each) for page in PAGES for each in commands(page)):
        env = shop.env | slack.env | {"ONCALL_NAMESPACES": ""}
        if arguments[0] == "move":
            env["DATABASE_URL"] = postgres_url
        tried = [*arguments, "--help"] if arguments[0] in ENDLESS else arguments
        result = await asyncio.to_thread(CliRunner().invoke, app, tried, env=env)
        assert result.exit_code == 0, (arguments, result.output, result.exception)


def assert_exists(target, anchor):
    assert target.exists(), target
    if anchor:
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
        slugs = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
        assert anchor in slugs, f"{target}#{anchor}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_paths_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        assert_exists(page.parent / path if path else page, anchor)
    for path in re.findall(rf"`((?:{'|'.join(FOLDERS)})/[a-z_0-9./-]*)`", page.read_text()):
        assert (ROOT / path).exists(), path


def test_the_code_names_only_pages_that_exist():
    files = [ROOT / name for name in (".env.example", "oncall.example.toml", "Dockerfile")]
    files += (each for name in PRODUCT for each in (ROOT / name).rglob("*.py"))
    files += ROOT.glob("deploy/*")
    text = "\n".join(each.read_text() for each in files)
    named = set(re.findall(r"(?<![\w/])(docs/\w+\.md)(?:#([\w-]+))?", text))

    assert named
    for path, anchor in named:
        assert_exists(ROOT / path, anchor)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_settings_exist(page):
    named = re.findall(r"\bONCALL_[A-Z_]*[A-Z]\b", page.read_text())
    assert set(named) <= variables().keys()


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "toml")], ids=lambda p: p.name)
def test_a_pages_toml_is_valid(page, monkeypatch):
    text = "\n".join(blocks(page, "toml"))
    for name in re.findall(r"\$\{(\w+)\}", text):
        monkeypatch.setenv(name, "some-value")
    Path("runbooks").mkdir()
    Path("us.kubeconfig").touch()
    Path("oncall.toml").write_text(text)

    config = load_config(load_settings({"GRAFANA_URL": "http://grafana", "GRAFANA_TOKEN": "x"}))

    assert config.model_fields_set >= tomllib.loads(text).keys()


def test_the_generated_parts_are_current():
    for page, text in pages().items():
        assert page.read_text() == text, "Run `python -m docs.generate`."


@pytest.mark.parametrize(("metric", "label", "value"), examples.REQUEST_METRICS.values())
def test_an_example_of_a_failed_request_is_one(metric, label, value):
    names = {metric, metric.removesuffix("_count") + "_sum"}
    [outcome] = outcome_labels(metric, [label])

    assert [family.metric for family in candidates(names, [metric])] == [metric]
    assert re.fullmatch(outcome.failed, value)


def test_the_examples_of_logs_are_read():
    for lines in examples.ERROR_LINES.values():
        assert [line for line in lines if not is_error(line)] == []
    for text in examples.STACK_TRACES.values():
        assert ":37 in " in parse_stack_trace(text).frame


def test_the_examples_of_orders_and_phrases_are_understood():
    for verb, orders in examples.ORDERS.items():
        assert {parse_request(order).action for order in orders} == {verb}
    phrases = [phrase for each in examples.SHORTCUTS.values() for phrase in each]
    for phrase in phrases:
        assert any(shortcut.matches(phrase) for shortcut in SHORTCUTS), phrase
    phrases += (order for each in examples.ORDERS.values() for order in each)
    for shortcut in SHORTCUTS:
        assert not shortcut.usage or any(map(shortcut.matches, phrases)), shortcut.usage
    assert all(map(is_follow_up, examples.FOLLOW_UPS))
