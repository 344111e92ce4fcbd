"""The settings that have structure, from `oncall.toml`. The file is optional."""

import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictBool,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from agent.topology.config import ServiceEntry
from agent.topology.labels import place_of
from bot.config.code_hosts import CodeHostEntry
from bot.config.errors import ConfigError, read_settings_file, reasons
from bot.config.settings import ChannelId, Settings
from bot.config.sources import ClusterEntry, PlaceName, SourceEntry
from bot.mcp.servers import ServerEntry, ServerName
from guards.policy import Policy, Rights
from stores.code.host import CodeSource
from stores.types.confinement import Confinement


def _listed(value: object) -> object:
    return value if isinstance(value, list) else [value]


def _folder(path: Path, info: ValidationInfo) -> Path:
    folder = Path((info.context or {}).get("beside", ""), path.expanduser())
    if not folder.is_dir():
        raise ValueError(f"there is no folder {folder}")
    return folder


# An empty list is refused: people would mean "none", and the code would read "all".
_Places = Annotated[frozenset[PlaceName], BeforeValidator(_listed), Field(min_length=1)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class ChannelEntry(_Table):
    namespace: str = ""
    """The namespace meant when a question names none."""
    alerts: StrictBool = False
    """Investigate the messages that other bots post here, as alerts."""
    only_clusters: _Places = frozenset()
    """The only clusters that may be read or acted in from here. Unset means all."""
    only_namespaces: _Places = frozenset()
    """The only namespaces that may be read or acted in from here. Unset means all."""

    @property
    def confinement(self) -> Confinement:
        return Confinement(self.only_clusters, self.only_namespaces)

    def may_show(self, alert_labels: Mapping[str, str]) -> bool:
        place = place_of(alert_labels)
        return not self.confinement.excludes(place.cluster, place.namespace)

    @model_validator(mode="after")
    def _check_default(self) -> Self:
        if self.confinement.excludes("", self.namespace):
            raise ValueError(f"its namespace, {self.namespace}, is not among its only_namespaces")
        return self


class Route(_Table):
    match: dict[str, Annotated[list[str], BeforeValidator(_listed)]] = Field(min_length=1)
    """Labels that an alert must have, each with a value or a list of values."""
    channel: ChannelId
    """The channel ID for such alerts."""


class Alerts(_Table):
    routes: list[Route] = []
    """The first that matches wins. Other alerts go to `ONCALL_ALERT_CHANNEL`."""

    def channels(self, labels: Mapping[str, str]) -> list[str]:
        return [
            route.channel
            for route in self.routes
            if all(labels.get(name, "") in values for name, values in route.match.items())
        ]


class RunbooksEntry(_Table):
    folder: Annotated[Path, AfterValidator(_folder)] | None = None
    """A folder of Markdown files, relative to this file."""


class Config(_Table):
    actions: Policy = Policy()
    alerts: Alerts = Alerts()
    channels: dict[ChannelId, ChannelEntry] = {}
    clusters: dict[PlaceName, ClusterEntry] = {}
    github: CodeHostEntry | None = None
    gitlab: CodeHostEntry | None = None
    mcp: dict[ServerName, ServerEntry] = {}
    runbooks: RunbooksEntry = RunbooksEntry()
    services: dict[str, ServiceEntry] = {}
    sources: dict[PlaceName, SourceEntry] = {}

    @property
    def code_hosts(self) -> dict[CodeSource, CodeHostEntry]:
        given: dict[CodeSource, CodeHostEntry | None] = {
            "github": self.github,
            "gitlab": self.gitlab,
        }
        return {source: entry for source, entry in given.items() if entry}

    def channel(self, channel_id: str) -> ChannelEntry:
        return self.channels.get(channel_id, ChannelEntry())

    def alert_channel(self, labels: Mapping[str, str], default: str | None) -> str | None:
        """Returns the first routed channel that may see the alert, or else the last routed one."""
        routed = [*self.alerts.channels(labels), *filter(None, [default])]
        allowed = (each for each in routed if self.channel(each).may_show(labels))
        return next(allowed, routed[-1] if routed else None)


def load_config(settings: Settings) -> Config:
    path = settings.oncall.config or Path("oncall.toml")
    given = _read(path) if path.is_file() else {}
    overrides = {"approvers": settings.oncall.approvers, "namespaces": settings.oncall.namespaces}
    overrides = {key: value for key, value in overrides.items() if value}
    if isinstance(given.setdefault("actions", {}), dict):
        given["actions"] |= overrides

    def name(place: Sequence[str]) -> str:
        if place[0] == "actions" and place[-1] in overrides and len(place) == 2:
            return f"ONCALL_{place[1].upper()}"
        return f"{path}: {'.'.join(place)}" if path.is_file() else "ONCALL_NAMESPACES"

    try:
        config = Config.model_validate(given, context={"beside": path.parent})
    except ValidationError as error:
        raise ConfigError(reasons(error, name)) from error
    _check_channels(config, settings.oncall.read_namespaces, path)
    _check_repositories(config, path)
    return _with_cluster_rights(config, settings.oncall.cluster, path)


def _check_channels(config: Config, readable: frozenset[str], path: Path) -> None:
    for channel, entry in config.channels.items():
        if readable and (stray := entry.only_namespaces - readable):
            where = f"{path}: channels.{channel}.only_namespaces"
            raise ConfigError(f"{where}: {min(stray)!r} is not in ONCALL_READ_NAMESPACES")


def _check_repositories(config: Config, path: Path) -> None:
    sites = [entry.site for entry in config.code_hosts.values()]
    for name, entry in config.services.items():
        if entry.repository and not any(site.repository_in(entry.repository) for site in sites):
            where = f"{path}: services.{name}.repository"
            raise ConfigError(f"{where}: it is not among the repositories of [github] or [gitlab]")


def _with_cluster_rights(config: Config, first: str, path: Path) -> Config:
    """Returns the config with rights for each further cluster: none, unless they are configured."""
    further, given = config.clusters.keys() - {first}, config.actions.cluster
    for name in sorted(given.keys() - further):
        why = (
            "the first cluster uses [actions]"
            if name == first
            else f"there is no [clusters.{name}]"
        )
        raise ConfigError(f"{path}: actions.cluster.{name}: {why}")
    rights = {name: given.get(name, Rights()) for name in further}
    actions = config.actions.model_copy(update={"cluster": rights})
    return config.model_copy(update={"actions": actions})


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_settings_file(path))
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(f"{path}: {error}") from error
