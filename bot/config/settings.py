"""The settings that come from the environment and `.env`. A group's name is its prefix."""

import os
import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from importlib.util import find_spec
from io import StringIO
from operator import attrgetter
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from dotenv.parser import parse_stream
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FilePath,
    SecretStr,
    ValidationError,
    model_validator,
)
from pydantic.fields import FieldInfo

from agent.sweep.reads import DEADLINES
from agent.sweep.series_cache import LIFETIME_SECONDS
from bot.config.errors import ConfigError, read_settings_file, reasons
from guards.budget import Limits
from stores.types.telemetry import Source


def _http_url(text: str) -> str:
    if text and not re.fullmatch(r"https?://[^\s/?#]\S*", text):
        raise ValueError("must be an address that starts with http:// or https://")
    _check_host(text)
    return text


def _check_host(url: str) -> None:
    try:
        _ = urlsplit(url).port
    except ValueError:
        # The original error quotes the address, which may contain a password.
        raise ValueError(
            "has a host or port that is not valid. In a password, percent-encode @ : / # and ?"
        ) from None


def _base_url(text: str) -> str:
    if re.search(r"[?#]", text):
        raise ValueError("must be the server's base address, without the ? or # part of a page")
    return text.rstrip("/")


def _azure_v1(text: str) -> str:
    """Converts an address from Azure's portal to that of its v1 API. Others are unchanged."""
    azure = re.match(r"https://[\w-]+\.(openai|cognitiveservices)\.azure\.com(?=/|$)", text)
    return f"{azure[0]}/openai/v1" if azure else text


def _public_url(text: str) -> str:
    if "@" in text or re.search(r"[<>|]", text):
        raise ValueError("is shown to people, so it cannot hold a password, <, > or |")
    return text


def _database_url(text: str) -> str:
    if not re.fullmatch(r"sqlite:///[^:].*|postgres(ql)?(\+psycopg)?://.+", text):
        raise ValueError("must be sqlite:///FILE or postgresql://USER@HOST/NAME")
    _check_host(text)
    if text.count("@") > 1 and not text.startswith("sqlite"):
        raise ValueError("has more than one @. In a user name or a password, write it as %40")
    return text


def _token(secret: SecretStr) -> SecretStr:
    if re.search(r"[^!-~]|['\"<>]", secret.get_secret_value()):
        raise ValueError(
            "contains a space, a quote or another stray character. Give only the token"
        )
    return secret


def _channel_id(text: str) -> str:
    if not re.fullmatch(r"[CG][A-Z0-9]+", text):
        raise ValueError(f"{text!r} is not a channel ID such as C012AB3CD (see Channel details)")
    return text


def _commas(text: object) -> object:
    return set(re.findall(r"[^\s,;]+", text)) if isinstance(text, str) else text


ExactUrl = Annotated[str, AfterValidator(_http_url)]
Url = Annotated[ExactUrl, AfterValidator(_base_url)]
PublicUrl = Annotated[Url, AfterValidator(_public_url)]
ChannelId = Annotated[str, AfterValidator(_channel_id)]
Token = Annotated[SecretStr, AfterValidator(_token)]
File = Annotated[FilePath, BeforeValidator(os.path.expanduser)]
Names = Annotated[frozenset[str], BeforeValidator(_commas)]
Allowance = Literal["guests", "other_organisations", "direct_messages"]

_NO_SECRET = SecretStr("")
_DEFAULT = Limits()
# A variable that each of these platforms sets. Their disks are emptied at every restart.
_DISKLESS = {"DYNO": "Heroku", "K_SERVICE": "Cloud Run"}


class _Group(BaseModel):
    model_config = ConfigDict(frozen=True)


class Slack(_Group):
    bot_token: Token = _NO_SECRET
    """The bot token, `xoxb-…`."""
    app_token: Token = _NO_SECRET
    """The app-level token, `xapp-…`, for Socket Mode."""
    signing_secret: Token = _NO_SECRET
    """With `PORT` and no app token, events come over HTTP at `/slack/events`."""
    api_url: Url = "https://slack.com/api"
    """Another API base, such as GovSlack's."""


class OpenAI(_Group):
    api_key: Token = _NO_SECRET
    """The model provider's key."""
    base_url: Annotated[Url, BeforeValidator(_azure_v1)] = "https://api.openai.com/v1"
    """Any OpenAI-compatible server."""


class GrafanaSettings(_Group):
    url: PublicUrl = ""
    """Grafana's address, for links. With a token, the bot also finds its data sources there."""
    public_url: PublicUrl = ""
    """The address for links, if browsers reach Grafana at another address than the bot does."""
    token: Token = _NO_SECRET
    """A service account's token. The Viewer role is enough."""
    org_id: int | None = Field(None, ge=1)
    """The organisation, if there are several."""
    ca_file: File | None = None
    """A private certificate authority, as PEM."""


class DirectAccess(_Group):
    url: Url = ""
    """Its address. For a store, it is used in place of Grafana's proxy."""
    token: Token = _NO_SECRET
    """A bearer token."""
    username: str = ""
    """For basic authentication."""
    password: SecretStr = _NO_SECRET
    """For basic authentication."""
    tenant: str = ""
    """Sent as `X-Scope-OrgID`."""
    ca_file: File | None = None
    """A private certificate authority, as PEM."""

    @model_validator(mode="after")
    def _check_credentials(self) -> Self:
        if self.url and self.token and self.username:
            raise ValueError("set either its _TOKEN, or its _USERNAME and _PASSWORD, not both")
        if self.url and self.password and not self.username:
            raise ValueError("its _PASSWORD is set, but its _USERNAME is not")
        return self


class Store(DirectAccess):
    uid: str = ""
    """The only Grafana data sources to use, comma-separated. Without a token, the one for links."""


class SearchStore(Store):
    index: str = ""
    """The log indices, such as `logs-*,app-*`. By default, Grafana's or the usual ones."""


class StoreWithPages(Store):
    public_url: PublicUrl = ""
    """Without Grafana, links lead to the store's own pages at this address."""


class Oncall(_Group):
    model: str = ""
    """The model's name. Without it, no model is used."""
    responses_api: bool = False
    """Use OpenAI's Responses API from the start, and not only when a model asks for it."""
    approvers: str = ""
    """The user and user group IDs that may approve actions, comma-separated."""
    namespaces: str = ""
    """Where actions may run, comma-separated. Unset means no actions."""
    read_namespaces: Names = frozenset()
    """The only namespaces that may be read, comma-separated. Unset means all."""
    cluster: str = ""
    """The first cluster's name as telemetry spells it, or its environment, such as `prod`."""
    channels: Annotated[frozenset[ChannelId], BeforeValidator(_commas)] = frozenset()
    """The only channel IDs that the bot works in, comma-separated. Unset means all."""
    allow: Annotated[frozenset[Allowance], BeforeValidator(_commas)] = frozenset()
    """Any of `guests`, `other_organisations` and `direct_messages`. All are refused by default."""
    alert_secret: SecretStr = _NO_SECRET
    """The bearer token for `POST /alerts`, which is off without one."""
    alert_channel: ChannelId | None = None
    """The channel ID for alerts that match no route."""
    timezone: ZoneInfo = ZoneInfo("UTC")
    """For alerts and the terminal. In Slack, the asker's own zone is used."""
    tool_budget: int = Field(_DEFAULT.tool_calls, ge=1, le=100)
    """The most tool calls in a turn."""
    turn_seconds: float = Field(_DEFAULT.turn_seconds, gt=0)
    """The seconds into a turn after which no tool call runs."""
    model_seconds: float = Field(_DEFAULT.model_seconds, gt=0)
    """The longest wait for one model request, and for the answer after the deadline."""
    metrics_seconds: float = Field(DEADLINES["prometheus"], gt=0)
    """The longest that one sweep waits for metrics."""
    logs_seconds: float = Field(DEADLINES["loki"], gt=0)
    """The longest that one sweep waits for logs."""
    traces_seconds: float = Field(DEADLINES["tempo"], gt=0)
    """The longest that one sweep waits for traces."""
    kubernetes_seconds: float = Field(DEADLINES["kubernetes"], gt=0)
    """The longest that one sweep waits for Kubernetes."""
    series_cache_seconds: float = Field(LIFETIME_SECONDS, ge=0)
    """How long series are cached, so that a sweep fetches only new points. 0 turns it off."""
    context_size: int = Field(_DEFAULT.context_size, ge=8000)
    """The most characters of messages in one model request."""
    tokens_per_day: int = Field(_DEFAULT.tokens_per_day, ge=1)
    """The model's daily token limit. Past it, code answers until midnight UTC."""
    turns_per_hour: int = Field(60, ge=1)
    """The most turns that one person gets in a clock hour."""
    question_size: int = Field(8000, ge=100)
    """The most characters in a question."""
    threads_at_once: int = Field(16, ge=1)
    """The most turns that one process runs side by side."""
    retention_days: float = Field(90, gt=0)
    """A thread is deleted after this long without a message. The audit trail stays."""
    host: str = "0.0.0.0"
    """The address that `PORT` is served on."""
    config: File | None = None
    """Another file in place of `oncall.toml`."""
    langsmith: bool = False
    """Send traces to LangSmith. Otherwise its variables are ignored."""
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    """The lowest level that `oncall serve` logs."""

    @property
    def deadlines(self) -> dict[Source, float]:
        return {
            "prometheus": self.metrics_seconds,
            "loki": self.logs_seconds,
            "opensearch": self.logs_seconds,
            "tempo": self.traces_seconds,
            "jaeger": self.traces_seconds,
            "kubernetes": self.kubernetes_seconds,
        }

    @property
    def limits(self) -> Limits:
        return Limits(
            tool_calls=self.tool_budget,
            turn_seconds=self.turn_seconds,
            model_seconds=self.model_seconds,
            context_size=self.context_size,
            tokens_per_day=self.tokens_per_day,
        )


class Settings(_Group):
    slack: Slack = Slack()
    openai: OpenAI = OpenAI()
    grafana: GrafanaSettings = GrafanaSettings()
    prometheus: StoreWithPages = StoreWithPages()
    loki: Store = Store()
    opensearch: SearchStore = SearchStore()
    tempo: Store = Store()
    jaeger: StoreWithPages = StoreWithPages()
    alertmanager: DirectAccess = DirectAccess()
    oncall: Oncall = Oncall()
    database_url: Annotated[str, AfterValidator(_database_url), Field(repr=False)] = (
        "sqlite:///oncall.db"
    )
    """A SQLite file, or PostgreSQL for several replicas."""
    kubeconfig: Path | None = None
    """The cluster. In a pod, its service account is used. `~/.kube/config` is never assumed."""
    port: int | None = Field(None, ge=1, le=65535)
    """Serves `/healthz`, `/metrics`, `/alerts` and HTTP events."""


def variables() -> dict[str, tuple[tuple[str, ...], FieldInfo]]:
    """Each variable's name, with its place in `Settings` and its field."""
    found: dict[str, tuple[tuple[str, ...], FieldInfo]] = {}
    for name, field in Settings.model_fields.items():
        if isinstance(field.default, _Group):
            for inner, each in type(field.default).model_fields.items():
                found[f"{name}_{inner}".upper()] = ((name, inner), each)
        else:
            found[name.upper()] = ((name,), field)
    return found


def environment() -> dict[str, str]:
    """Returns the variables of `.env`, overridden by the process's. Empty ones count as unset."""
    merged = _dotenv(Path(".env")) | dict(os.environ)
    return {name: value.strip() for name, value in merged.items() if value.strip()}


def read_settings() -> Settings:
    given = environment()
    settings = load_settings(given)
    _set_langsmith(given, enabled=settings.oncall.langsmith)
    return settings


def load_settings(given: Mapping[str, str]) -> Settings:
    known = variables()
    values: dict[str, Any] = {}
    for name, value in given.items():
        if name in known:
            *groups, last = known[name][0]
            (values.setdefault(groups[0], {}) if groups else values)[last] = value
        elif name.upper().startswith("ONCALL_") and (closest := _closest_setting(name, known)):
            # Refuse to start: a misspelt restriction would silently not apply.
            raise ConfigError(f"{name} is not a setting. Did you mean {closest}?")
    try:
        settings = Settings.model_validate(values)
    except ValidationError as error:
        raise ConfigError(reasons(error, lambda place: "_".join(place[:2]).upper())) from error
    if not settings.database_url.startswith("sqlite") and find_spec("psycopg") is None:
        raise ConfigError("DATABASE_URL is PostgreSQL, which needs oncall-bot's `postgres` extra.")
    return settings


def misspelt(given: Mapping[str, str]) -> dict[str, str]:
    """Maps each unknown variable to the unset setting that it looks like a misspelling of."""
    known = variables()
    unset = known.keys() - given.keys()
    return {
        name: closest
        for name in given.keys() - known.keys()
        if (closest := _closest_setting(name, unset))
    }


def secrets_in(settings: Settings) -> set[str]:
    values = (attrgetter(".".join(place))(settings) for place, _ in variables().values())
    return {each.get_secret_value() for each in values if isinstance(each, SecretStr) and each}


def check_disk(settings: Settings) -> None:
    for variable, platform in _DISKLESS.items():
        if variable in os.environ and settings.database_url.startswith("sqlite"):
            raise ConfigError(
                f"{platform} empties its disk at every restart, so SQLite would lose every thread. "
                "Set DATABASE_URL to a PostgreSQL database."
            )


def _set_langsmith(given: Mapping[str, str], *, enabled: bool) -> None:
    """Sets or removes LangSmith's environment variables.

    LangChain reads them by itself, and a stray one would send every log line to LangSmith.
    """
    theirs = {
        name: value
        for name, value in given.items()
        if name.startswith(("LANGSMITH_", "LANGCHAIN_"))
    }
    if enabled:
        os.environ.update(theirs, LANGSMITH_TRACING="true")
    else:
        for name in theirs:
            os.environ.pop(name, None)


def _closest_setting(name: str, known: Iterable[str]) -> str:
    return next(iter(get_close_matches(name.upper(), known, 1, 0.9)), "")


def _dotenv(path: Path) -> dict[str, str]:
    if not path.is_file():
        return {}
    lines = list(parse_stream(StringIO(read_settings_file(path))))
    for line in lines:
        if line.error or (line.key and line.value is None):
            # The parser counts from the blank lines before it.
            text, number = line.original
            number += text[: -len(text.lstrip())].count("\n")
            raise ConfigError(f"{path}, line {number}: expected NAME=value.")
    return {line.key: line.value for line in lines if line.key and line.value}
