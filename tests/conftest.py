"""The guard around every test, and the lab's servers as fixtures."""

import os
import secrets
from contextlib import AsyncExitStack, chdir
from dataclasses import replace
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings

from agent.sweep.reads import DEADLINES
from lab.cluster.control_plane import control_plane
from lab.environment import isolated
from lab.programs import user_cache
from lab.servers.postgres import postgres
from lab.sweeping import PATIENT
from lab.world import world
from stores.http import Reader
from tests.scenarios import lightly_traced

pytest_plugins = [
    "tests.lab.fixtures",
    "tests.running",
    "tests.db.fixtures",
    "tests.bot.alerts.fixtures",
    "tests.bot.doctor.fixtures",
    "tests.stores.kubernetes.fixtures",
]

settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=60,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def _no_real_systems(tmp_path_factory):
    """No setting of the shell's, and no ~/.kube/config, reaches a test or a process it starts."""
    environ = isolated(os.environ) | {
        "HOME": str(tmp_path_factory.mktemp("home")),
        # Downloads are still shared with the developer's own runs.
        "XDG_CACHE_HOME": str(user_cache()),
    }
    with mock.patch.dict(os.environ, environ, clear=True), chdir(environ["HOME"]):
        yield


@pytest.fixture(scope="session", autouse=True)
def _patient_sweeps():
    """A test of a deadline gives its own. No other may fail because the machine is busy."""
    with (
        mock.patch.dict(DEADLINES, PATIENT),
        mock.patch.dict(Reader.__init__.__kwdefaults__, seconds=60),
    ):
        yield


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    """Each test runs in an empty folder, away from a developer's .env and oncall.toml."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
async def kubernetes():
    """One control plane for all tests. Write only in a namespace of your own."""
    async with control_plane() as plane:
        yield plane


@pytest.fixture
async def namespace(kubernetes):
    return await kubernetes.new_namespace()


@pytest.fixture(scope="session")
async def shop(kubernetes, shared_sweepers):
    """The bad rollout of payment, in the namespace "shop". Shared, so change nothing in it."""
    # It runs for the whole session, and a sample every second would keep a core 4% busy.
    scenario = replace(lightly_traced("bad-rollout"), live_step=5)
    async with (
        world(scenario, kubernetes=kubernetes) as shared,
        shared_sweepers.offering(shared.env),
    ):
        yield shared


@pytest.fixture
async def new_world(kubernetes):
    """`await new_world("crash-loop")`: a world in a namespace of its own, for a test to change."""
    async with AsyncExitStack() as stack:

        async def start(scenario="bad-rollout", **options):
            namespace = f"shop-{secrets.token_hex(3)}"
            options = {"kubernetes": kubernetes, "namespace": namespace, **options}
            return await stack.enter_async_context(world(lightly_traced(scenario), **options))

        yield start


@pytest.fixture(scope="session")
async def postgres_server():
    async with postgres() as server:
        yield server


@pytest.fixture
async def postgres_url(postgres_server):
    """The URL of an empty database."""
    return await postgres_server.new_database()
