from contextlib import aclosing

import pytest

from lab.servers.prometheus import prometheus
from lab.tasks import until
from stores.db.database import open_database
from stores.endpoint import Endpoint
from stores.kubernetes import Cluster, Kind
from stores.prometheus.client import Prometheus
from tests.agent.actions.gate import open_gate
from tests.agent.actions.site import Site, grant


@pytest.fixture(scope="session")
async def bot_kubeconfig(kubernetes):
    await grant(kubernetes, "read")
    return await kubernetes.kubeconfig_for("oncall", "oncall-bot")


@pytest.fixture
async def read_only_site(kubernetes, namespace, bot_kubeconfig, tmp_path):
    async with (
        open_gate(kubernetes, bot_kubeconfig, tmp_path) as gate,
        aclosing(await Cluster.connect(gate.kubeconfig)) as cluster,
        open_database(f"sqlite:///{tmp_path}/oncall.db") as database,
    ):
        yield Site(kubernetes, namespace, gate, cluster, database)


@pytest.fixture
async def site(read_only_site):
    site = read_only_site
    await grant(site.kubernetes, "write", site.namespace)
    await until(lambda: site.cluster.can("patch", Kind.DEPLOYMENT, site.namespace), "the role")
    return site


@pytest.fixture
async def metrics():
    """A Prometheus for one test, since another's series would count as trouble at a recovery."""
    async with prometheus() as server, aclosing(Prometheus(Endpoint(server.url))) as client:
        yield server, client
