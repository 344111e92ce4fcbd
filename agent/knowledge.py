"""What a team knows about its services: the optional `[services.NAME]` entries of oncall.toml."""

from collections.abc import Mapping
from typing import Annotated

import promql_parser
from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints

# Grafana's placeholder, so that a panel's query can be pasted as it is.
RATE_INTERVAL = "$__rate_interval"

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


def _promql(text: str) -> str:
    # The sweep wraps the query in others, and a trailing comment would swallow what follows.
    query = text.strip() + ("\n" if "#" in text else "")
    sample = query.replace(RATE_INTERVAL, "1m")
    try:
        promql_parser.parse(sample)
    except ValueError as error:
        raise ValueError(f"not valid PromQL: {error}") from error
    try:
        promql_parser.parse(f"max({sample})")
    except ValueError as error:
        raise ValueError("this PromQL must give series, not a range or a bare number") from error
    return query


PromQL = Annotated[str, AfterValidator(_promql)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Queries(_Section):
    """Each takes the place of what the sweep would work out for the service."""

    # The share of requests that fail, from 0 to 1.
    errors: PromQL | None = None
    # In seconds.
    latency: PromQL | None = None
    # Requests a second.
    traffic: PromQL | None = None
    # In cores.
    cpu: PromQL | None = None
    # In bytes.
    memory: PromQL | None = None


class ServiceEntry(_Section):
    # Needed only when the name is used in several namespaces.
    namespace: str = ""
    owner: str = ""
    aliases: tuple[Name, ...] = ()
    dependencies: tuple[Name, ...] = ()
    dashboard: str = ""
    queries: Queries = Queries()


Knowledge = Mapping[str, ServiceEntry]
