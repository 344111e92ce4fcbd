"""Grafana, each store and each cluster, and then the sweep on those that answered."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from itertools import chain

from agent.wording import counted
from bot import sources
from bot.config.errors import ConfigError
from bot.config.file import Config
from bot.config.settings import Settings
from bot.doctor import cluster, discovery, placement
from bot.doctor.lines import Check, CheckResult, error_text, run
from bot.doctor.queries import try_query
from bot.locations import (
    KINDS,
    DataSourceList,
    Location,
    is_left_out,
    listing_of,
    locate,
    open_grafana,
)
from bot.sources import Connections
from stores.errors import Denied, StoreError
from stores.kubernetes import Cluster
from stores.logs.opensearch.index import USUAL_INDICES
from stores.types.telemetry import HOUR, Query, Source, Window, source_title


class SourceChecks:
    """Checks each source. Those that answer are kept for the later checks."""

    def __init__(self, settings: Settings, config: Config, stack: AsyncExitStack) -> None:
        self._settings = settings
        self._config = config
        self._stack = stack
        self._listing: DataSourceList | None = None
        self._working: list[Location] = []
        self._clusters: list[Cluster] = []

    async def run(self) -> list[CheckResult]:
        lines = list(chain(*await asyncio.gather(self._stores(), self._kubernetes())))
        if self._working or self._clusters:
            return lines + await run("Sweep", self._sweep())
        fix = "Set GRAFANA_URL and GRAFANA_TOKEN, a store's URL, or KUBECONFIG."
        unset = all(line.status != "failed" for line in lines)
        return (
            [*lines, CheckResult("Sweep", "failed", f"It has no source. {fix}")] if unset else lines
        )

    async def _stores(self) -> list[CheckResult]:
        grafana = await run("Grafana", self._grafana())
        return list(chain(grafana, *await asyncio.gather(*map(self._of_kind, KINDS))))

    async def _of_kind(self, kind: Source) -> list[CheckResult]:
        try:
            found = locate(kind, self._settings, self._config, self._listing)
        except (ConfigError, StoreError) as error:
            return [CheckResult(source_title(kind), "failed", str(error))]
        if not (found or is_left_out(kind, self._settings)):
            grafana = "has no such data source" if self._listing else "is not connected"
            why = f"{kind.upper()}_URL is not set, and Grafana {grafana}."
            return [CheckResult(source_title(kind), "off", why)]
        each = await asyncio.gather(*(run(source_title(kind), self._store(at)) for at in found))
        return _named([at.name for at in found], each)

    async def _kubernetes(self) -> list[CheckResult]:
        try:
            names = sources.cluster_names(self._settings, self._config)
        except ConfigError as error:
            return [CheckResult("Kubernetes", "failed", str(error))]
        if not names:
            off = CheckResult("Kubernetes", "off", "Set KUBECONFIG, or run in a pod.")
            return [off, *await run("Actions", cluster.writes(None, self._config.actions))]
        return _named(names, await asyncio.gather(*map(self._of_cluster, names)))

    async def _of_cluster(self, name: str) -> list[CheckResult]:
        reads = await run("Kubernetes", self._connect(name))
        opened = next((each for each in self._clusters if each.name == name), None)
        policy = self._config.actions.in_cluster(name)
        return reads + await run("Actions", cluster.writes(opened, policy))

    async def _grafana(self) -> Check:
        if (grafana := open_grafana(self._settings, self._stack)) is None:
            if self._settings.grafana.url:
                yield "off", "It is used for links only. With GRAFANA_TOKEN, it finds the stores."
            else:
                yield "off", "Set GRAFANA_URL and GRAFANA_TOKEN for links, and to find the stores."
            return
        try:
            self._listing = await listing_of(grafana)
        except StoreError as error:
            raise _with_setting(error, "GRAFANA", "GRAFANA_TOKEN and GRAFANA_ORG_ID") from error
        links = sources.links_to(self._settings, [], self._listing)
        found = counted(len(self._listing.data_sources), "data source")
        yield "ok", f"It has {found}. Links lead to {links.grafana}."

    async def _store(self, location: Location) -> Check:
        alone = Connections(self._settings, [replace(location, labels={})], [], None, self._stack)
        window = Window(time.time() - HOUR, time.time())
        way = f" Reached through Grafana, as uid {location.uid}." if location.is_proxied else ""
        prefix = self._prefix(location)
        try:
            found = await try_query(alone.sources(), window)
        except StoreError as error:
            if way:
                fix = "Test the data source in Grafana, and check that the token may query it."
                only = f"{location.source.upper()}_UID can list the only ones to use."
                raise ConfigError(f"{error_text(error)}{way} {fix} {only}") from error
            credentials = f"{prefix}_TOKEN, or _USERNAME and _PASSWORD, and {prefix}_TENANT"
            raise _with_setting(error, prefix, credentials) from error
        if not found:
            advice = self._advice_if_empty(location)
            raise ConfigError(f"It answers, but is empty for the last hour.{way} {advice}")
        self._working.append(location)
        yield "ok", found + way
        links = sources.links_to(self._settings, [location], self._listing)
        if not links.url(Query(location.source, "0", window)):
            yield "warning", f"Answers cannot link to it. {self._advice_on_links(location)}"

    def _advice_on_links(self, location: Location) -> str:
        advice = "It needs a data source at GRAFANA_URL"
        if location.source not in ("prometheus", "jaeger"):
            return f"{advice}."
        prefix = self._prefix(location)
        is_table = location.name in self._config.sources
        setting = f"`public_url` under {prefix}" if is_table else f"{prefix}_PUBLIC_URL"
        return f"{advice}, or {setting} for links to its own pages."

    def _prefix(self, location: Location) -> str:
        """Returns the prefix of the store's variables, or its table in oncall.toml."""
        is_table = location.name in self._config.sources
        return f"[sources.{location.name}]" if is_table else location.source.upper()

    def _advice_if_empty(self, location: Location) -> str:
        """What to check if the store is empty. An unknown tenant gets no data, not an error."""
        choice = prefix = self._prefix(location)
        if not prefix.startswith("["):
            choice = f"{prefix}_UID" if location.is_proxied else f"the tenant in {prefix}_TENANT"
        if location.source == "opensearch":
            index = location.endpoint.index or USUAL_INDICES
            choice = prefix if prefix.startswith("[") else f"{prefix}_INDEX"
            choice += f" (its documents in {index} need a time, a message and a service's name)"
        restricted = " and ONCALL_READ_NAMESPACES" if self._settings.oncall.read_namespaces else ""
        return f"Check {choice}{restricted}, and that data is being sent to it."

    async def _connect(self, name: str) -> Check:
        opened = await sources.open_cluster(name, self._settings, self._config, self._stack)
        yield "ok", f"{opened.title} runs {await opened.version()}."
        self._clusters.append(opened)
        async for line in cluster.reads(opened):
            yield line

    async def _sweep(self) -> Check:
        locations = sorted(self._working, key=lambda each: each.name)
        working = Connections(self._settings, locations, self._clusters, None, self._stack)
        async for line in discovery.check(
            working.sources(), self._config.services, self._settings.oncall.deadlines
        ):
            yield line
        async for line in placement.check(working, self._config):
            yield line


def _named(names: Sequence[str], results: Sequence[list[CheckResult]]) -> list[CheckResult]:
    """Joins the results, prefixing each line with its store's name if there are several."""
    return [
        replace(line, text=f"{name}: {line.text}") if names[1:] else line
        for name, lines in zip(names, results, strict=True)
        for line in lines
    ]


def _with_setting(error: StoreError, prefix: str, credentials: str) -> ConfigError:
    """The store's error, with the setting to check.

    The stores' messages are written for responders, and so name no setting.
    """
    if prefix.startswith("["):
        settings = f"{prefix} in oncall.toml"
    elif isinstance(error, Denied):
        settings = credentials
    else:
        settings = f"{prefix}_CA_FILE" if "CA file" in str(error) else f"{prefix}_URL"
    return ConfigError(f"{error_text(error)} See {settings}.")
