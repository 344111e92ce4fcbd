"""`python -m lab`, without its servers: the other tests start those."""

import asyncio
from pathlib import Path

import pytest

from bot.config.settings import environment
from lab import __main__ as lab
from lab.slack import APPROVER


async def test_the_settings_last_as_long_as_the_lab():
    env = {"KUBECONFIG": "/a folder/#1/kubeconfig"}
    running = asyncio.create_task(lab._stay(Path(), {".env": lab._dotenv(env)}))
    await asyncio.sleep(0)
    assert environment().items() >= (env | {"ONCALL_APPROVERS": APPROVER}).items()

    running.cancel()
    await asyncio.wait([running])
    assert "KUBECONFIG" not in environment()


def test_a_folder_with_settings_of_its_own_is_refused(monkeypatch, capsys):
    Path(".env").write_text("GRAFANA_TOKEN=mine")
    monkeypatch.setattr("sys.argv", ["lab", "."])

    with pytest.raises(SystemExit):
        lab.main()

    assert ".env exists" in capsys.readouterr().err
    assert Path(".env").read_text() == "GRAFANA_TOKEN=mine"
