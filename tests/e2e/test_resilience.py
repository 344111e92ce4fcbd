"""Short, seeded forms of the chaos and load benchmarks, and an orderly stop."""

import asyncio

import pytest

from benchmarks.chaos import chaos
from benchmarks.load import load
from lab.bot import Bot
from lab.model import Reply
from tests.forked import ForkedBot


@pytest.fixture(autouse=True)
def _quick_starts(monkeypatch):
    for module in ("chaos", "stage"):
        monkeypatch.setattr(f"benchmarks.{module}.Bot", ForkedBot)


@pytest.mark.parametrize("replicas", [1, 2], ids=["SQLite", "PostgreSQL"])
async def test_no_question_is_lost_repeated_or_reordered_by_kills(replicas, postgres_url):
    url = postgres_url if replicas > 1 else "sqlite:///oncall.db"
    tally = await chaos(questions=16, threads=4, kills=2, replicas=replicas, database_url=url)

    assert tally.clean, tally
    assert (tally.asked, tally.faults["kill -9"]) == (20, 2)


async def test_many_threads_at_once_are_all_answered():
    result = await load(threads=20, turns=60, model_seconds=0.05)
    assert len(result.turns) == 60


async def test_sigterm_lets_a_running_turn_finish(slack, model, tmp_path):
    thinking = asyncio.Event()

    def slow(_):
        thinking.set()
        return Reply("Finished after all.", delay=1)

    model.script = slow
    async with Bot(slack.env | model.env, tmp_path) as bot:
        question = slack.mention("why?")
        await thinking.wait()
        await bot.terminate()

    assert slack.replies(question)[-1].text == "Finished after all."
    assert "Traceback" not in bot.log
