"""A code host's address, and the repositories on it that may be read."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from fnmatch import fnmatchcase
from urllib.parse import urlsplit

_NAME = re.compile(r"(?!.*(?:^|/)\.+(?:/|$))[\w.-]+(?:/[\w.-]+)+", re.ASCII)
# `https://host/…`, `ssh://git@host:22/…` or `git@host:…`. Backstage writes `url:` before one.
_ADDRESS = re.compile(
    r"(?:url:)?(?:[a-z+]+://(?:[^/@]*@)?(?P<host>[^/:]+)(?::\d+)?/|[^/@]+@(?P<ssh>[^/:]+):)"
    r"(?P<path>[^?#]*).*"
)
_PAGE = re.compile(r"/-/.*|/(?:tree|blob)/.*")


@dataclass(frozen=True, slots=True)
class Site:
    # As browsers reach it.
    url: str
    # Names such as `acme/payment`, or patterns such as `acme/*`.
    repositories: Collection[str]

    def allows(self, repository: str) -> bool:
        patterns = (each.lower() for each in self.repositories)
        is_listed = any(fnmatchcase(repository.lower(), each) for each in patterns)
        return is_listed and bool(_NAME.fullmatch(repository))

    def repository_in(self, text: str) -> str | None:
        """Returns the allowed repository that a name or an address stands for.

        An address is only compared with this site's. Nothing is ever sent to it.
        """
        own, path = urlsplit(self.url), text.strip()
        if address := _ADDRESS.fullmatch(path):
            if (address["host"] or address["ssh"]).lower() != own.hostname:
                return None
            path = _PAGE.sub("", f"/{address['path']}".removeprefix(f"{own.path}/"))
        name = path.removeprefix(f"{own.hostname}/").strip("/").removesuffix(".git")
        return name if self.allows(name) else None
