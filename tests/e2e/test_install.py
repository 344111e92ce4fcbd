"""Installed with no extras, away from the checkout, the bot answers."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.running import run_program

ROOT = Path(__file__).parents[2]
UV = os.environ.get("UV") or shutil.which("uv")


async def run(command, *arguments):
    code, _, errors = await run_program(command, *arguments)
    assert code == 0, errors


def image_context(folder):
    """The files that .dockerignore lets into an image."""
    folder.mkdir()
    for line in (ROOT / ".dockerignore").read_text().splitlines():
        if line.startswith("!") and (ROOT / line[1:]).exists():
            copy = shutil.copytree if (ROOT / line[1:]).is_dir() else shutil.copy
            copy(ROOT / line[1:], folder / line[1:])
    return folder


@pytest.mark.skipif(not UV, reason="needs uv")
async def test_ask_answers_from_a_wheel_and_from_a_git_url(shop, tmp_path):
    source = image_context(tmp_path / "source")
    git = ("git", "-C", source, "-c", "user.name=lab", "-c", "user.email=lab@example.com")
    await run(*git, "init")
    await run(*git, "add", ".")
    await run(*git, "commit", "--message", "Release")
    await run(UV, "build", "--wheel", "--python", sys.executable, source)
    (wheel,) = (source / "dist").glob("*.whl")
    await run(UV, "venv", "--python", sys.executable, "clean")
    # The libraries that both need stay, so that they are compiled only once.
    install = ("pip", "install", "--python", "clean", "--exact", "--reinstall-package=oncall-bot")

    for package in (wheel, f"git+{source.as_uri()}"):
        await run(UV, *install, package)
        code, out, errors = await run_program("clean/bin/oncall", "ask", "why?", env=shop.env)

        assert code == 0, errors
        assert "payment" in out
