"""Which namespace and cluster a question means, also when it says only "prod" or "staging"."""

import re
from collections import defaultdict
from collections.abc import Iterable

from agent.sweep.names import Directory
from stores.telemetry import Service

WORD = re.compile(r"\w+(?:[-.]\w+)*")
PRODUCTION = "production"
ENVIRONMENTS = {
    **dict.fromkeys(("prod", "prd", "production"), PRODUCTION),
    **dict.fromkeys(("staging", "stage", "stg"), "staging"),
    **dict.fromkeys(("dev", "development"), "development"),
    **{name: name for name in ("qa", "uat", "test", "preprod", "sandbox")},
}
# The others are also ordinary words, as in "at this stage".
_ASKED = ("prod", "production", "staging")


def place_in(text: str, directory: Directory, default: str) -> Service:
    """A nameless service. Its namespace is `default` unless the text points to one other."""
    words = _words(text)
    wanted = environment_in(text)

    def one(places: set[str], unless: str = "") -> str:
        named = {place for place in places if place.casefold() in words}
        marked = {place for place in places if wanted and environment_of(place) == wanted}
        suffixed = {place for place in places if place.rpartition("-")[2] in words - named}
        # "the shop in staging" is about staging, and "shop-staging" is too.
        within = {place for place in marked if named & set(_parts(place))}
        found = within or (named - {unless}) or marked or suffixed
        return found.pop() if len(found) == 1 else ""

    namespace = one({service.namespace for service in directory.services}, default)
    cluster = one({service.cluster for service in directory.services})
    if wanted == PRODUCTION and not (namespace or cluster):
        namespace = _original(directory.services)
    return Service("", namespace or default, cluster)


def environment_in(text: str) -> str:
    """Production or staging, if the text speaks of just one of them."""
    found = {ENVIRONMENTS[word] for word in _words(text).intersection(_ASKED)}
    return found.pop() if len(found) == 1 else ""


def environment_of(place: str) -> str:
    """What a namespace's or a cluster's name says that it is. `prod-staging` is staging."""
    found = [ENVIRONMENTS[part] for part in _parts(place) if part in ENVIRONMENTS]
    return min(found, key=lambda each: each == PRODUCTION, default="")


def exists(environment: str, directory: Directory) -> bool:
    places = {place for s in directory.services for place in (s.namespace, s.cluster)}
    return environment in map(environment_of, places) or (
        environment == PRODUCTION and bool(_original(directory.services))
    )


def copies_of(namespace: str, services: Iterable[Service]) -> set[str]:
    """The namespaces that share most of their service names with it."""
    names = defaultdict(set)
    for service in services:
        names[service.namespace].add(service.name)
    here = names.pop(namespace, set()) if namespace else set()
    return {
        other
        for other, there in names.items()
        if other and here and 2 * len(there & here) > min(len(there), len(here))
    }


def _original(services: tuple[Service, ...]) -> str:
    """Beside `shop-staging`, `shop` is production."""
    rehearsals = {
        namespace
        for namespace in {service.namespace for service in services}
        if environment_of(namespace) not in ("", PRODUCTION)
    }
    found = {copy for each in rehearsals for copy in copies_of(each, services)} - rehearsals
    return found.pop() if len(found) == 1 else ""


def _words(text: str) -> set[str]:
    return {part for word in WORD.findall(text.casefold()) for part in (word, *word.split("."))}


def _parts(place: str) -> list[str]:
    return re.split(r"[-_.]", place.casefold())
