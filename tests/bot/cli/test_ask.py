"""`oncall ask`, as a process."""

import json
import subprocess
import sys

import pytest

from lab.bot import ONCALL
from lab.process import free_address
from tests.running import oncall, run_program


async def test_json_carries_the_verdict_and_a_name_resumes(shop, model):
    env = shop.env | model.env | {"GRAFANA_URL": "https://grafana.example"}
    model.script = ["The rollout of payment [e1].\nCause: payment", "As I said."]
    code, out, _ = await oncall("ask", "--json", "--thread", "night", "why?", env=env)
    _, again, _ = await oncall("ask", "--thread", "night", "are", "you", "sure?", env=env)

    first = json.loads(out)
    assert (code, first["verdict"], first["suspects"][0]["service"]) == (0, "suspect", "payment")
    assert first["answer"].startswith("The rollout of payment [e1].")
    assert first["links"]["[e1]"].startswith("https://grafana.example/explore?")
    assert "rollout undo" in first["proposals"][0]
    said, _, measured = again.partition("\n")
    assert said.strip() == "As I said."
    assert "No all-clear" in measured
    assert "The rollout of payment" in model.requests[1].text
    assert "are you sure?" in model.requests[1].question


async def test_with_nothing_to_read_it_says_so_and_fails():
    env = {"PROMETHEUS_URL": f"http://{free_address()}"}
    code, out, errors = await oncall("ask", "why?", env=env)

    assert (code, "Prometheus" in out, "Traceback" in errors) == (3, True, False)


async def test_the_findings_are_printed_in_the_c_locale(shop):
    env = shop.env | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    code, out, errors = await run_program(
        ONCALL, "ask", "why is checkout failing — still?", env=env
    )

    assert (code, "Traceback" in errors) == (0, False)
    assert "rollout of payment" in out
    assert "→" in out


def imported_by(module):
    loaded = f"import sys, {module}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", loaded], text=True).split())


def test_help_imports_nothing_heavy():
    assert not {"langgraph", "pydantic", "numpy", "sqlalchemy", "rich"} & imported_by("bot.cli.app")


@pytest.mark.parametrize("command", ["init", "record", "move"])
def test_a_command_that_runs_no_turn_imports_neither_graph_nor_model(command):
    assert not {"langgraph.graph", "openai"} & imported_by(f"bot.cli.commands.{command}")


async def test_the_wait_for_a_source_is_a_setting(shop):
    env = shop.stores.env | {"ONCALL_TRACES_SECONDS": "0.0001"}
    _, out, _ = await oncall("ask", "what is wrong?", env=env)
    assert "Jaeger (no answer within 0.0001 s)" in " ".join(out.split())
