"""What a team knows about its services: the optional `[services.NAME]` entries of oncall.toml."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, StringConstraints

from stores.prometheus.promql import parse_promql

# Grafana's placeholder, so that a panel's query can be pasted as it is.
RATE_INTERVAL = "$__rate_interval"

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


def _promql(text: str) -> str:
    # The sweep wraps the query in others, and a trailing comment would swallow what follows.
    query = text.strip() + ("\n" if "#" in text else "")
    sample = query.replace(RATE_INTERVAL, "1m")
    try:
        parse_promql(sample)
    except ValueError as error:
        raise ValueError(f"not valid PromQL: {error}") from error
    try:
        parse_promql(f"max({sample})")
    except ValueError as error:
        raise ValueError("this PromQL must give series, not a range or a bare number") from error
    return query


PromQL = Annotated[str, AfterValidator(_promql)]


def _folder(text: str) -> str:
    folder = text.strip().removeprefix("./").strip("/")
    if not folder or {".", ".."} & set(folder.split("/")) or "*" in folder:
        raise ValueError("must be a folder inside the repository, such as services/payment")
    return folder


def _folders(given: object) -> object:
    return [given] if isinstance(given, str) else given


def _tag_form(text: str) -> str:
    if text and "{version}" not in text:
        raise ValueError("must have {version} in it, as in release/{version}")
    return text


Folder = Annotated[str, AfterValidator(_folder)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Queries(_Section):
    """A service's configured queries. Each replaces the query that the sweep would build."""

    errors: PromQL | None = None
    """PromQL for the share of its requests that fail, from 0 to 1."""
    latency: PromQL | None = None
    """PromQL for its latency, in seconds."""
    traffic: PromQL | None = None
    """PromQL for its requests a second."""
    cpu: PromQL | None = None
    """PromQL for its CPU use, in cores."""
    memory: PromQL | None = None
    """PromQL for its memory use, in bytes."""


class ServiceEntry(_Section):
    namespace: str = ""
    """Which service is meant, when several have the name."""
    owner: str = ""
    """Shown when the service is the first suspect."""
    aliases: tuple[Name, ...] = ()
    """Other names for it, in questions and in the stores."""
    dependencies: tuple[Name, ...] = ()
    """The services that it calls, so that blame can pass to them without traces."""
    dashboard: str = ""
    """Shown when the service is the first suspect."""
    repository: str = ""
    """Its repository on GitHub or GitLab, such as `acme/payment`."""
    path: Annotated[tuple[Folder, ...], BeforeValidator(_folders)] = ()
    """Its folder in a monorepo, or a list of folders."""
    tag: Annotated[str, AfterValidator(_tag_form)] = ""
    """How its version is written as a git tag, such as `release/{version}`, if that is unusual."""
    queries: Queries = Queries()


ServiceConfig = Mapping[str, ServiceEntry]
