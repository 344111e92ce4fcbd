"""Works out where each store is, from the settings, oncall.toml and Grafana's data sources."""

import asyncio
from collections.abc import Mapping
from contextlib import AsyncExitStack
from dataclasses import asdict, dataclass, field, replace

import structlog

from bot.config.errors import ConfigError
from bot.config.file import Config
from bot.config.settings import DirectAccess, Settings, Store, StoreWithPages
from bot.config.sources import SourceEntry
from stores.db.memos import Memo
from stores.endpoint import Endpoint
from stores.errors import BadQuery, Unreachable
from stores.grafana import DataSource, Grafana, named, of_store, showing
from stores.types.telemetry import Source

log = structlog.get_logger()

KINDS: tuple[Source, ...] = ("prometheus", "loki", "opensearch", "tempo", "jaeger")
# The name of the store that a variable such as PROMETHEUS_URL gives.
DEFAULT = "default"


@dataclass(frozen=True, slots=True)
class DataSourceList:
    """Grafana's data sources and its public address."""

    grafana: Grafana
    data_sources: list[DataSource]
    public_url: str


@dataclass(frozen=True, slots=True)
class Location:
    source: Source
    name: str
    endpoint: Endpoint
    # Its data source in Grafana, for links. Empty if Grafana has none.
    uid: str
    is_proxied: bool = False
    # The address of its own pages, for links without Grafana.
    page: str = ""
    labels: Mapping[str, str] = field(default_factory=dict)


def open_grafana(settings: Settings, stack: AsyncExitStack) -> Grafana | None:
    given = settings.grafana
    if not (token := given.token.get_secret_value()):
        return None
    if not given.url:
        raise ConfigError("GRAFANA_TOKEN is set, but GRAFANA_URL is not.")
    grafana = Grafana(Endpoint(given.url, token, grafana_org=given.org_id, ca_file=given.ca_file))
    stack.push_async_callback(grafana.aclose)
    return grafana


async def listing_of(grafana: Grafana) -> DataSourceList:
    return DataSourceList(
        grafana, *await asyncio.gather(grafana.data_sources(), grafana.public_url())
    )


async def listing_or_last(grafana: Grafana, settings: Settings, memo: Memo) -> DataSourceList:
    """Grafana's data sources. While it is down, those that the same Grafana listed last time."""
    asked = [settings.grafana.url, settings.grafana.org_id]
    try:
        listing = await listing_of(grafana)
    except Unreachable as error:
        last = await memo.get()
        if last is None or last["asked"] != asked:
            raise
        log.warning("using the data sources that Grafana listed before", error=str(error))
        return DataSourceList(
            grafana, [DataSource(**each) for each in last["found"]], last["public_url"]
        )
    found = [asdict(each) for each in listing.data_sources]
    await memo.set({"asked": asked, "found": found, "public_url": listing.public_url})
    return listing


def locate(
    kind: Source, settings: Settings, config: Config, listing: DataSourceList | None
) -> list[Location]:
    """Returns the location of each store of this kind.

    A `[sources]` table replaces the Grafana data source that it names.
    """
    tables = [
        _from_table(name, entry, listing)
        for name, entry in config.sources.items()
        if entry.type == kind
    ]
    taken = {each.uid for each in tables}
    index = settings.opensearch.index if kind == "opensearch" else ""
    found = [_at_index(each, index) for each in _from_variables(kind, settings, listing)]
    return [*(each for each in found if not (each.is_proxied and each.uid in taken)), *tables]


def is_left_out(kind: Source, settings: Settings) -> bool:
    """Whether the variables select only the other trace store: Tempo or Jaeger."""
    traces = {"tempo": settings.tempo, "jaeger": settings.jaeger}
    chosen = [name for name, store in traces.items() if store.url or store.uid]
    return kind in traces and bool(chosen) and kind not in chosen


def direct(store: DirectAccess | SourceEntry) -> Endpoint:
    return Endpoint(
        store.url,
        token=store.token.get_secret_value(),
        username=store.username,
        password=store.password.get_secret_value(),
        tenant=store.tenant,
        ca_file=store.ca_file,
    )


def _from_variables(
    kind: Source, settings: Settings, listing: DataSourceList | None
) -> list[Location]:
    """Returns the store at its own URL, or else the named Grafana data sources, or else all."""
    store: Store = getattr(settings, kind)
    page = store.public_url if isinstance(store, StoreWithPages) else ""
    if listing is None or is_left_out(kind, settings):
        own = Location(kind, DEFAULT, direct(store), store.uid or kind, page=page)
        return [own] if store.url else []
    chosen = _named(listing, kind, store.uid, f"{kind.upper()}_UID")
    if store.url:
        shown = chosen[0] if chosen else showing(listing.data_sources, kind, store.url)
        return [Location(kind, DEFAULT, direct(store), shown.uid if shown else "", page=page)]
    every = chosen or of_store(listing.data_sources, kind)
    return [replace(_proxied(listing, kind, each), page=page) for each in every]


def _from_table(name: str, entry: SourceEntry, listing: DataSourceList | None) -> Location:
    if listing is None and not entry.url:
        raise ConfigError(f"sources.{name} has no url, so it needs GRAFANA_URL and GRAFANA_TOKEN.")
    found = Location(entry.type, name, direct(entry), entry.uid)
    if listing and entry.uid:
        shown = _named(listing, entry.type, entry.uid, f"sources.{name}.uid")[0]
        found = replace(found, uid=shown.uid) if entry.url else _proxied(listing, entry.type, shown)
    elif listing:
        same = (each for each in listing.data_sources if each.url.rstrip("/") == entry.url)
        found = replace(found, uid=next((each.uid for each in same), ""))
    return replace(
        _at_index(found, entry.index), name=name, page=entry.public_url, labels=entry.labels
    )


def _at_index(location: Location, index: str) -> Location:
    """An index that the settings name takes the place of the data source's."""
    return (
        replace(location, endpoint=replace(location.endpoint, index=index)) if index else location
    )


def _proxied(listing: DataSourceList, kind: Source, source: DataSource) -> Location:
    return Location(kind, source.name, listing.grafana.proxied(source), source.uid, is_proxied=True)


def _named(listing: DataSourceList, kind: Source, uids: str, setting: str) -> list[DataSource]:
    try:
        return named(listing.data_sources, kind, uids) if uids else []
    except BadQuery as error:
        raise ConfigError(f"{setting}: {error}") from error
