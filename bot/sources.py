"""Works out from the settings which stores to read, and where their links lead."""

import asyncio
import os
from collections.abc import Mapping
from contextlib import AsyncExitStack
from dataclasses import asdict

import structlog

from bot.links import Links
from bot.mistakes import Mistake
from bot.settings import Settings, Store
from stores.db.memos import Memo
from stores.endpoint import Endpoint
from stores.errors import BadQuery, Unreachable
from stores.grafana import DataSource, Grafana, choose
from stores.jaeger import Jaeger
from stores.kubernetes import Cluster
from stores.loki import Loki
from stores.prometheus import Prometheus
from stores.sources import Sources
from stores.telemetry import Source
from stores.tempo import Tempo
from stores.traces import TraceStore

log = structlog.get_logger()


async def connect(settings: Settings, memo: Memo, stack: AsyncExitStack) -> tuple[Sources, Links]:
    """No store is called here, so one that is down does not keep the bot from starting."""
    stores = _stores(settings)
    endpoints = {name: _direct(store) for name, store in stores.items() if store.url}
    uids = {name: stores[name].uid or name for name in endpoints}
    public_url = settings.grafana.url
    if settings.grafana.token.get_secret_value():
        grafana = _grafana(settings)
        stack.push_async_callback(grafana.aclose)
        found, public_url = await _data_sources(grafana, memo)
        uids = _uids(found, stores)
        endpoints = {name: grafana.proxied(uid) for name, uid in uids.items()} | endpoints

    namespaces = settings.oncall.read_namespaces
    sources = Sources(
        Prometheus(endpoints["prometheus"], namespaces) if "prometheus" in endpoints else None,
        Loki(endpoints["loki"], namespaces) if "loki" in endpoints else None,
        _trace_store(endpoints, namespaces),
        await _cluster(settings),
        namespaces,
    )
    for client in filter(None, (sources.metrics, sources.logs, sources.traces, sources.cluster)):
        stack.push_async_callback(client.aclose)
    pages: dict[Source, str] = {
        "prometheus": settings.prometheus.public_url,
        "jaeger": settings.jaeger.public_url,
    }
    return sources, Links(
        grafana=settings.grafana.public_url or public_url,
        org=settings.grafana.org_id,
        uids=uids,
        pages={name: url for name, url in pages.items() if url},
    )


def _stores(settings: Settings) -> dict[Source, Store]:
    """With one of Tempo and Jaeger chosen, the other is left out."""
    traces: dict[Source, Store] = {"tempo": settings.tempo, "jaeger": settings.jaeger}
    chosen = {name: store for name, store in traces.items() if store.url or store.uid}
    return {"prometheus": settings.prometheus, "loki": settings.loki, **(chosen or traces)}


def _direct(store: Store) -> Endpoint:
    return Endpoint(
        store.url,
        token=store.token.get_secret_value(),
        username=store.username,
        password=store.password.get_secret_value(),
        tenant=store.tenant,
        ca_file=store.ca_file,
    )


def _grafana(settings: Settings) -> Grafana:
    given = settings.grafana
    if not given.url:
        raise Mistake("GRAFANA_TOKEN is set, but GRAFANA_URL is not.")
    token = given.token.get_secret_value()
    return Grafana(Endpoint(given.url, token, grafana_org=given.org_id, ca_file=given.ca_file))


async def _data_sources(grafana: Grafana, memo: Memo) -> tuple[list[DataSource], str]:
    """A restart while Grafana is down carries on with what it said last time."""
    try:
        found, public_url = await asyncio.gather(grafana.data_sources(), grafana.public_url())
    except Unreachable as error:
        if (last := await memo.get()) is None:
            raise
        log.warning("using the data sources that Grafana listed before", error=str(error))
        return [DataSource(**each) for each in last["found"]], last["public_url"]
    await memo.set({"found": [asdict(each) for each in found], "public_url": public_url})
    return found, public_url


def _uids(found: list[DataSource], stores: Mapping[Source, Store]) -> dict[Source, str]:
    uids: dict[Source, str] = {}
    for name, store in stores.items():
        try:
            if chosen := choose(found, [name], store.uid):
                uids[name] = chosen.uid
        except BadQuery as error:
            raise Mistake(f"{name.upper()}_UID: {error}") from error
    return uids


def _trace_store(
    endpoints: Mapping[Source, Endpoint], namespaces: frozenset[str]
) -> TraceStore | None:
    if "tempo" in endpoints and "jaeger" in endpoints:
        raise Mistake(
            "Traces could come from both Tempo and Jaeger. "
            "Set the URL or the UID of only one, such as TEMPO_UID."
        )
    if "tempo" in endpoints:
        return Tempo(endpoints["tempo"], namespaces)
    return Jaeger(endpoints["jaeger"], namespaces) if "jaeger" in endpoints else None


async def _cluster(settings: Settings) -> Cluster | None:
    if not settings.kubeconfig and "KUBERNETES_SERVICE_HOST" not in os.environ:
        return None
    return await Cluster.connect(
        settings.kubeconfig,
        name=settings.oncall.cluster,
        namespaces=settings.oncall.read_namespaces,
    )
