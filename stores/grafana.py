"""Grafana's API: lists its data sources, and reaches them through its proxy."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlsplit

from stores.endpoint import Endpoint
from stores.errors import BadQuery, Denied
from stores.grafana_rules import GrafanaRuler
from stores.http import Reader
from stores.types.telemetry import Source

_UID = re.compile(r"[\w-]{1,64}", re.ASCII)
# Grafana Cloud adds these to every stack. They hold its own figures or demo data.
_CLOUD_BUILT_IN = re.compile(
    r"grafanacloud-.*(usage|usage-insights|alert-state-history|ml-metrics|demoinfra-.*)$"
)
_AZURE = "grafana-azureprometheus-datasource"
# The plugins that are not named after the API of the store behind them.
_STORES = {
    "grafana-amazonprometheus-datasource": "prometheus",
    _AZURE: "prometheus",
    "victoriametrics-metrics-datasource": "prometheus",
    "elasticsearch": "opensearch",
    "grafana-opensearch-datasource": "opensearch",
}
_DEFAULT_PORT = 3000


@dataclass(frozen=True, slots=True)
class DataSource:
    uid: str
    name: str
    # The plugin, such as prometheus, loki, tempo or jaeger.
    type: str
    signs_in_to_azure: bool = False
    is_default: bool = False
    # The URL at which Grafana reaches it, without any password. Some tokens cannot see it.
    url: str = ""
    # The indices of an Elasticsearch or OpenSearch data source.
    index: str = ""

    @property
    def store(self) -> str:
        """The kind of store whose API it speaks."""
        return _STORES.get(self.type, self.type)


class Grafana:
    source = "grafana"

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._reader = Reader(self.source, endpoint)

    async def aclose(self) -> None:
        await self._reader.aclose()

    async def data_sources(self) -> list[DataSource]:
        try:
            return await self._reader.get("api/datasources", lambda body, _: _data_sources(body))
        except Denied:
            # Listing needs a permission that most tokens lack; any signed-in role may read this.
            return await self._reader.get(
                "api/frontend/settings", lambda body, _: _data_sources(body["datasources"].values())
            )

    async def public_url(self) -> str:
        """The address that browsers use, without a trailing slash."""
        url = await self._reader.get("api/frontend/settings", lambda body, _: str(body["appUrl"]))
        return _for_browsers(url, self._endpoint.url).rstrip("/")

    def ruler(self, sources: Mapping[str, Source]) -> GrafanaRuler:
        """Returns a reader of Grafana's rules. `sources` maps data source uids to store kinds."""
        return GrafanaRuler(self._reader, sources)

    def proxied(self, source: DataSource) -> Endpoint:
        if not _UID.fullmatch(uid := source.uid):
            raise BadQuery(self.source, "a data source's uid has only letters, digits, - and _")
        base = self._endpoint.url.rstrip("/")
        # Only the plugin's own route adds Azure's credentials. Other data sources need the proxy
        # route.
        route = f"uid/{uid}/resources" if source.signs_in_to_azure else f"proxy/uid/{uid}"
        return replace(self._endpoint, url=f"{base}/api/datasources/{route}", index=source.index)


def of_store(found: Sequence[DataSource], store: str) -> list[DataSource]:
    """The data sources of this kind of store, without Grafana Cloud's own."""
    return [each for each in found if each.store == store and not _CLOUD_BUILT_IN.match(each.uid)]


def named(found: Sequence[DataSource], store: str, uids: str) -> list[DataSource]:
    """The data sources with these uids or names, comma-separated. They may be of any plugin."""
    candidates = [each for each in found if each.store == store]
    known = {key: each for each in (*found, *candidates[::-1]) for key in (each.name, each.uid)}
    wanted = [uids] if uids in known else [each.strip() for each in uids.strip(" ,").split(",")]
    for uid in wanted:
        if uid not in known:
            listed = ", ".join(f"{each.name} (uid {each.uid})" for each in candidates) or "none"
            raise BadQuery("grafana", f"it has no {store} data source {uid}", f"It has: {listed}.")
    return list(dict.fromkeys(known[uid] for uid in wanted))


def showing(found: Sequence[DataSource], store: str, url: str) -> DataSource | None:
    """Returns the data source for links to `url`: the same URL, the only one, or the default."""
    candidates = of_store(found, store)
    same = [each for each in candidates if each.url.rstrip("/") == url]
    usual = [each for each in candidates if each.is_default or len(candidates) == 1]
    return next(iter(same or usual), None)


def _for_browsers(reported: str, given: str) -> str:
    """Chooses between the address that Grafana reports and the one that the bot was given.

    Until someone sets its root_url, Grafana reports http://DOMAIN:3000. DOMAIN is localhost, or
    with the Helm chart the ingress's host, where that port is closed.
    """
    theirs, ours = urlsplit(reported), urlsplit(given)
    if theirs.hostname in (None, "localhost"):
        return given
    if (theirs.scheme, theirs.port) != ("http", _DEFAULT_PORT) or ours.port == _DEFAULT_PORT:
        return reported
    if ours.hostname == theirs.hostname or ours.scheme == "https":
        return given
    return reported.replace(f":{_DEFAULT_PORT}", "", 1)


def _index(row: Any) -> str:
    """Returns a data source's index pattern. [logs-]YYYY.MM.DD becomes logs-*."""
    given = row.get("jsonData") or {}
    names = (given.get("index"), given.get("database"), row.get("index"), row.get("database"))
    name = str(next(filter(None, names), ""))
    if not given.get("interval"):
        return name
    return re.sub(r"\[([^\]]*)\]|[^\[]+", lambda part: "*" if part[1] is None else part[1], name)


def _data_sources(rows: Any) -> list[DataSource]:
    return [
        DataSource(
            row["uid"],
            row["name"],
            row["type"],
            row["type"] == _AZURE or bool((row.get("jsonData") or {}).get("azureCredentials")),
            bool(row.get("isDefault")),
            re.sub("//[^/]*@", "//", row.get("url") or ""),
            _index(row) if _STORES.get(row["type"]) == "opensearch" else "",
        )
        for row in rows
        if "uid" in row
    ]
