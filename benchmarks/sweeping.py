"""What the sweep's benchmarks and tests share: the bot's clients, pointed at the lab."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from zoneinfo import ZoneInfo

from agent.scope import Scope
from agent.sweep import Sweep, describe
from lab.world import World
from stores.endpoint import Endpoint
from stores.jaeger import Jaeger
from stores.kubernetes import Cluster
from stores.prometheus import Prometheus
from stores.sources import Sources
from stores.telemetry import Window

QUESTION = "what is wrong?"


@asynccontextmanager
async def sources_of(world: World) -> AsyncIterator[Sources]:
    """Only Kubernetes is held to the world's namespaces, since worlds may share a cluster."""
    async with AsyncExitStack() as stack:
        metrics = await stack.enter_async_context(
            aclosing(Prometheus(Endpoint(world.prometheus.url)))
        )
        traces = await stack.enter_async_context(aclosing(Jaeger(Endpoint(world.jaeger.url))))
        cluster = None
        if world.kubernetes:
            namespaces = frozenset(world.namespaces)
            cluster = await Cluster.connect(
                world.kubernetes.kubeconfig, name="", namespaces=namespaces
            )
            stack.push_async_callback(cluster.aclose)
        yield Sources(metrics=metrics, traces=traces, cluster=cluster)


def scope_at(now: float, namespace: str = "", zone: str = "UTC") -> Scope:
    return Scope(now, ZoneInfo(zone), Window(now - 1800, now), namespace)


def findings_text(sweep: Sweep) -> str:
    readings = sweep.readings
    return describe(sweep, lambda reading: f"e{readings.index(reading) + 1}").text
