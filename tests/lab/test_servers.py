import asyncio
import sys
import time
from pathlib import Path

import psutil
import psycopg
import pytest

from lab.environment import isolated
from lab.errors import LabError
from lab.process import free_port, new_folder, serve
from lab.servers.jaeger import jaeger
from lab.servers.prometheus import prometheus
from lab.servers.remote_write import STALE, Samples
from lab.tasks import until
from tests.running import run_program

HOLD_A_SERVER = """
import asyncio
from lab.servers.prometheus import prometheus

async def main():
    async with prometheus():
        print("up", flush=True)
        await asyncio.Event().wait()

asyncio.run(main())
"""


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


async def test_kill_9_leaves_no_server_and_no_files():
    parent = await asyncio.create_subprocess_exec(
        sys.executable, "-c", HOLD_A_SERVER, stdout=asyncio.subprocess.PIPE
    )
    assert await parent.stdout.readline() == b"up\n"
    started = psutil.Process(parent.pid).children(recursive=True)
    [folder] = {Path(process.cwd()) for process in started}
    assert "prometheus" in [process.name() for process in started]

    parent.kill()
    await parent.wait()

    async def gone():
        return not any(map(is_alive, started))

    await until(gone, "the server to end")
    assert not folder.exists()


async def test_a_port_is_not_given_to_two_processes_before_either_binds_it():
    port = free_port()
    # It draws this port first, and then any other.
    other = (
        f"import secrets; draws = [{port}]; draw = secrets.choice\n"
        "secrets.choice = lambda ports: draws.pop() if draws else draw(ports)\n"
        "from lab.process import free_port; print(free_port())"
    )
    _, out, _ = await run_program(sys.executable, "-c", other)
    assert int(out) != port


async def test_a_server_that_cannot_start_is_reported_with_its_log():
    async def never():
        return False

    with pytest.raises(LabError, match=r"(?s)sh stopped while starting.*no such flag"):
        async with serve(["sh", "-c", "echo no such flag"], new_folder("test"), ready=never):
            pass


async def test_prometheus_reads_back_what_was_written():
    now = time.time()
    labels = [{"__name__": "depth", "queue": name} for name in ("ordérs" * 40, "ended")]
    async with prometheus() as server:
        await server.write([Samples(labels, [now - 20, now - 10], [[1, 2.5], [7, STALE]])])
        assert await server.value("sum(depth)", at=now - 15) == 8
        assert await server.value("sum(depth)") == 2.5


async def test_jaeger_listens_on_loopback_only():
    before = set(psutil.Process().children(recursive=True))
    async with jaeger():
        started = set(psutil.Process().children(recursive=True)) - before
        hosts = {link.laddr.ip for process in started for link in process.net_connections()}
    assert hosts == {"127.0.0.1"}


async def test_postgres_gives_an_empty_database(postgres_url):
    async with await psycopg.AsyncConnection.connect(postgres_url) as connection:
        tables = await connection.execute("SELECT count(*) FROM pg_stat_user_tables")
        assert await tables.fetchone() == (0,)


def test_the_demo_keeps_only_the_models_settings():
    model = {"ONCALL_MODEL": "m", "OPENAI_API_KEY": "k"}
    shell = {"PATH": "/bin", "slack_bot_token": "x", "KUBECONFIG": "c", "ONCALL_APPROVERS": "U1"}
    assert isolated(shell | model) == {"PATH": "/bin"}
    assert isolated(shell | model, keep_model=True) == {"PATH": "/bin"} | model
