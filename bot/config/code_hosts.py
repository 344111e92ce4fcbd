"""GitHub and GitLab: the `[github]` and `[gitlab]` tables of oncall.toml."""

from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, SecretStr

from bot.config.settings import PublicUrl
from bot.config.sources import NearbyFile, VariableSecret
from stores.code.site import Site


def _site_url(url: str) -> str:
    """People often give the API's address, from which the site's follows."""
    host = urlsplit(url).hostname or ""
    if host == "api.github.com" or (host.startswith("api.") and host.endswith(".ghe.com")):
        return url.replace("api.", "", 1)
    return url.removesuffix("/api/v3").removesuffix("/api/v4")


def _pattern(text: str) -> str:
    if not Site("", ["*"]).allows(text.replace("*", "x")):
        raise ValueError(
            f"{text!r} is not a name such as acme/payment, or a pattern such as acme/*"
        )
    return text


class CodeHostEntry(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    url: Annotated[PublicUrl, AfterValidator(_site_url)] = Field(min_length=1)
    """Its address as you open it in a browser."""
    token: VariableSecret = SecretStr("")
    """A token that can only read, as `"${VARIABLE}"`."""
    repositories: list[Annotated[str, AfterValidator(_pattern)]] = Field(min_length=1)
    """The only repositories that may be read, such as `["acme/payment", "shop/*"]`."""
    ca_file: NearbyFile | None = None
    """A private certificate authority, as PEM, relative to this file."""

    @property
    def site(self) -> Site:
        return Site(self.url, self.repositories)

    def secrets(self) -> set[str]:
        return {self.token.get_secret_value()} - {""}
