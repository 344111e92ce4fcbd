"""Further stores and clusters: the `[sources.NAME]` and `[clusters.NAME]` tables of oncall.toml."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    SecretStr,
    ValidationInfo,
    model_validator,
)

from bot.config.settings import PublicUrl, Url, environment


def _name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][\w.:/@-]{0,127}", text, re.ASCII):
        raise ValueError(f"{text!r} is not a name. Use letters, digits and . _ - : / @")
    return text


def _label(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):
        raise ValueError("a label's name has only letters, digits and underscores")
    return name


def _from_variable(reference: SecretStr) -> SecretStr:
    if not (found := re.fullmatch(r"\$\{(\w+)\}", reference.get_secret_value().strip())):
        raise ValueError('is a secret. Write "${VARIABLE}" here, and set that variable')
    if not (value := environment().get(found[1])):
        raise ValueError(f"{found[1]} is not set")
    return SecretStr(value)


def _file(path: Path, info: ValidationInfo) -> Path:
    file = Path((info.context or {}).get("beside", ""), path.expanduser())
    if not file.is_file():
        raise ValueError(f"there is no file {file}")
    return file


PlaceName = Annotated[str, AfterValidator(_name)]
VariableSecret = Annotated[SecretStr, AfterValidator(_from_variable)]
NearbyFile = Annotated[Path, AfterValidator(_file)]


class _Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class SourceEntry(_Entry):
    type: Literal["prometheus", "loki", "opensearch", "tempo", "jaeger"]
    """`prometheus`, `loki`, `opensearch` (for Elasticsearch too), `tempo` or `jaeger`."""
    url: Url = ""
    """Its address. Without one, it is reached through Grafana."""
    uid: str = ""
    """Its data source in Grafana."""
    index: str = ""
    """For `opensearch`, the indices that hold logs."""
    labels: dict[Annotated[str, AfterValidator(_label)], PlaceName] = {}
    """Labels to add to its data where they are missing, as in `{ cluster = "eu" }`."""
    token: VariableSecret = SecretStr("")
    """A bearer token, as `"${VARIABLE}"`."""
    username: str = ""
    """For basic authentication."""
    password: VariableSecret = SecretStr("")
    """For basic authentication, as `"${VARIABLE}"`."""
    tenant: str = ""
    """Sent as `X-Scope-OrgID`."""
    ca_file: NearbyFile | None = None
    """A private certificate authority, as PEM, relative to this file."""
    public_url: PublicUrl = ""
    """Without Grafana, links lead to the pages of Prometheus or Jaeger at this address."""

    @model_validator(mode="after")
    def _check_access(self) -> Self:
        if not (self.url or self.uid):
            raise ValueError("give its url, or the uid of its data source in Grafana")
        if not self.url and (self.token or self.username or self.tenant or self.ca_file):
            raise ValueError("credentials go with a url. Through Grafana, Grafana's own are used")
        if (self.token and self.username) or (self.password and not self.username):
            raise ValueError("give either a token, or a username and a password")
        if self.index and self.type != "opensearch":
            raise ValueError(f"{self.type} has no indices, so it has no index")
        if self.public_url and self.type not in ("prometheus", "jaeger"):
            raise ValueError(f"{self.type} has no pages of its own, so it has no public_url")
        return self

    def secrets(self) -> set[str]:
        return {each.get_secret_value() for each in (self.token, self.password) if each}


class ClusterEntry(_Entry):
    kubeconfig: NearbyFile | None = None
    """Its kubeconfig, relative to this file. By default, `KUBECONFIG`."""
    context: str = ""
    """Its context. By default, the current one of its own `kubeconfig`, or else `NAME`."""
