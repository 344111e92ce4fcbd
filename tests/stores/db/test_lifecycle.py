"""Migrations, growth, expiry and moving, on both databases."""

import asyncio
import shutil
import sqlite3
import stat
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from langgraph.checkpoint.base import empty_checkpoint
from sqlalchemy import text

from agent.diagnosis.signature import Signature
from stores.db.audit import AuditEntry
from stores.db.checkpoints import open_checkpoints
from stores.db.database import open_database
from stores.db.retention import expire
from stores.db.schema import metadata
from stores.db.sole_server import sole_server
from stores.db.threads import Thread
from stores.errors import StoreError
from stores.types.telemetry import Entity
from tests.running import ask, oncall

RELEASED = sorted((Path(__file__).parents[2] / "db" / "released").glob("*.db"))
ROLLED_OUT_AT = {"0.1.0": "11:26", "0.2.0": "20:15"}


async def anywhere(_):
    return True


async def rows(database, table):
    return (await database.execute(text(f"SELECT count(*) AS n FROM {table}")))[0]["n"]


async def test_the_migrations_build_the_tables_that_the_code_declares(database):
    with database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


async def test_processes_that_start_together_share_one_set_up(url):
    starts = await asyncio.gather(*(oncall("ask", "help", env={"DATABASE_URL": url}) for _ in "ab"))
    assert [(code, errors.count("Traceback")) for code, _, errors in starts] == [(0, 0)] * 2


async def test_a_checkpoint_that_is_cancelled_midway_leaves_sqlite_unlocked(new_core):
    """Stop cancels a turn wherever it is, which may be between an INSERT and its COMMIT."""
    core = await new_core()
    saver, where = core.checkpoints.saver, {"thread_id": "t", "checkpoint_ns": ""}
    saving = asyncio.create_task(saver.aput({"configurable": where}, empty_checkpoint(), {}, {}))
    await asyncio.sleep(0)
    saving.cancel()
    await asyncio.wait([saving])
    await saver.aget_tuple({"configurable": where})

    assert not saver.conn.in_transaction


async def test_a_newer_database_is_refused(url, database):
    await database.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(StoreError, match=r"newer than this program.*Upgrade"):
        async with open_database(url):
            pass


async def test_the_files_are_their_owners_alone_and_have_one_server(tmp_path):
    async with open_database("sqlite:///a.db") as database, open_checkpoints(database):
        with sole_server(database.path):
            with (
                pytest.raises(StoreError, match="another `oncall serve`"),
                sole_server(database.path),
            ):
                pass
            modes = {file.name: stat.S_IMODE(file.stat().st_mode) for file in tmp_path.iterdir()}

    assert modes == dict.fromkeys(["a.db", "a.db-wal", "a.db-shm", "a.db.lock"], 0o600)


async def test_a_thread_keeps_one_checkpoint_and_expires_but_the_audit_trail_stays(
    new_core, url, model
):
    core = await new_core(**model.env, DATABASE_URL=url)
    model.script = lambda _: "Noted."
    for thread in ("old", "old", "old", "new"):
        await ask(core, "why?", thread)
        await core.threads.save(Thread(thread))
    await core.ledger.audit.record(AuditEntry("key", "someone", "refused", thread="old"))
    assert await rows(core.database, "checkpoints") == 2

    await core.database.execute(text("UPDATE threads SET active_at = 0 WHERE id = 'old'"))
    await expire(core.database, core.checkpoints, 3600)

    assert list(await core.threads.activity()) == ["new"]
    assert await core.deps.journal.read("old", ["answer"]) == []
    assert await rows(core.database, "checkpoints") == await rows(core.database, "audit") == 1


@pytest.mark.parametrize("released", RELEASED, ids=lambda file: file.stem)
@pytest.mark.parametrize("moved", [False, True], ids=["in place", "moved to PostgreSQL"])
async def test_a_released_database_opens_whole(released, moved, new_core, model, postgres_url):
    """Each file was written by `oncall serve` of that release: an alert, an answer, a rollback."""
    shutil.copyfile(released, "oncall.db")
    with closing(sqlite3.connect("oncall.db")) as old:
        names = {name for (name,) in old.execute("SELECT name FROM sqlite_master")}
        counts = {
            name: old.execute(f"SELECT count(*) FROM {name}").fetchone()[0]
            for name in metadata.tables.keys() & names - {"leases"}
        }
    env = {"DATABASE_URL": postgres_url} if moved else {}
    if moved:
        assert (await oncall("move", env=env))[0] == 0
    core = await new_core(**model.env, **env)

    rolled_out = f"the {ROLLED_OUT_AT[released.stem]} rollout of payment"
    # Version 0.1.0 had no key for the tokens of personal data.
    counts["memos"] += released.stem == "0.1.0"
    assert {name: await rows(core.database, name) for name in counts} == counts
    thread = max(await core.threads.activity())
    (proposal,) = await core.ledger.in_thread(thread)
    assert (proposal.status, proposal.plan.target.cluster) == ("recovered", "")
    model.script = ["It was payment [e1]."]
    answer = (await ask(core, "what was it?", thread)).answer
    assert answer.evidence["e1"].source == "prometheus"
    assert "payment is rejecting charges" in model.requests[0].text
    assert "card gateway timed out" in model.requests[0].text
    postmortem = (await ask(core, "postmortem", thread)).answer.text
    assert postmortem.startswith("# Postmortem: payment,")
    assert f"Findings: {rolled_out}. [e1]" in postmortem
    assert "## Evidence\n\n- payment: error rate" in postmortem
    signature = Signature("rollout", frozenset(), frozenset({"errors"}), frozenset())
    (recalled,) = await core.deps.memory.recall(Entity("payment", "shop"), signature, anywhere)
    assert f"confirmed: {rolled_out}. This fixed it: Roll back" in recalled.text


async def test_a_move_into_a_database_in_use_is_refused(new_core, postgres_url):
    await ask(await new_core(), "help")
    await ask(await new_core(DATABASE_URL=postgres_url), "help")
    code, _, errors = await oncall("move", env={"DATABASE_URL": postgres_url})

    assert (code, "not empty" in errors) == (2, True)
