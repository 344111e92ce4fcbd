"""Finds host names in an error line, and decides whether two names may be the same host."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from agent.topology.components import is_anonymous

_HOST = r"(?P<host>[a-z][\w.-]*)"
# The forms in which clients write the address that they tried.
_ADDRESSES = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        # `db:5432`, and Java's `db/10.0.0.7:5432`.
        rf"(?<![\w.-])(?!port:){_HOST}(?:/[\d.]+)?:(?P<port>\d{{2,5}})\b",
        # `host='db', port=5432`. With no port, `host` is often the host that wrote the line.
        rf"\bhost\W{{1,5}}{_HOST}[^\w.-]{{1,5}}port\W{{1,4}}(?P<port>\d{{2,5}})\b",
        rf"(?<![\w+])(?P<scheme>[a-z][a-z0-9+]*)://(?:[^\s/@]*@)?{_HOST}(?![\w.@-]|:[^\s/]*@)",
        # `server at "db"`, and a name that could not be looked up.
        rf"""\b(?P<server>server (?:at|on)|host name|resolve host) \\?["']{_HOST}""",
    )
)
_IN_CLUSTER = re.compile(r"(?:^|\.)([^.]+)\.([^.]+)\.svc(?:\.|$)")
_REST = r"""[^\s"'\\]*"""
_QUERY = re.compile(rf"\?[\w%.\[\]-]+={_REST}")
# A path stands alone or follows a host. `shop/cart` is a name, and `/10.0.0.7:5432` an address.
_PATH = re.compile(
    rf"""(?:(?P<host>://[^\s"'/]*|\w\.[a-z]+|:\d+)|(?<![\w/.]))/(?!/|[\d.]+:\d){_REST}"""
)


class WrittenAddress(NamedTuple):
    """An address as a log line gives it. `port` and `scheme` may be empty."""

    host: str
    port: str
    scheme: str
    # Whether the line explicitly says that this is the server it tried to reach.
    is_server: bool


def addresses_written(text: str) -> list[WrittenAddress]:
    """Returns the addresses in a line that have a host name."""
    found = (match.groupdict() for pattern in _ADDRESSES for match in pattern.finditer(text))
    return [
        WrittenAddress(each["host"], each.get("port", ""), each.get("scheme", ""), "server" in each)
        for each in found
        if is_named(each["host"])
    ]


def without_paths(text: str) -> str:
    """Removes URL paths and query strings, whose words could be mistaken for service names."""
    return _PATH.sub(r"\g<host>", _QUERY.sub("", text))


def is_named(host: str) -> bool:
    """Whether the host is a name, and not an IP address or `localhost`.

    Only names can show that two servers differ, since one server may have many addresses.
    """
    return bool(host) and not is_anonymous(host)


def cluster_service(host: str) -> tuple[str, str] | None:
    """Returns the Service and the namespace in `[pod.]name.namespace.svc[.domain]`."""
    found = _IN_CLUSTER.search(host)
    return (found[1], found[2]) if found else None


def may_be_same(a: str, b: str) -> bool:
    """Whether the two names are equal, or a DNS search domain may complete one to the other."""
    return all(ours == theirs for ours, theirs in zip(_labels(a), _labels(b), strict=False))


def _labels(host: str) -> Sequence[str]:
    host = host.casefold().rstrip(".")
    return cluster_service(host) or host.split(".")
