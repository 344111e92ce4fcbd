"""Finds the place that a question means: its namespace, cluster or environment."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace

from agent.topology.names import Topology
from stores.types.environments import (
    ENVIRONMENTS,
    PRODUCTION,
    environment_of,
    marked_environment,
    name_parts,
    usual_name,
)
from stores.types.telemetry import Entity

WORD = re.compile(r"\w+(?:[-.]\w+)*")
# The environment words that are recognised in prose. Others are ambiguous, as in "at this stage".
_ASKED = ("prod", "production", "staging")
# Common names of namespaces that are also ordinary words. They count only if the text marks them as
# a place.
_EVERYDAY = re.compile(
    r"\d+|.|default|system|monitoring|logging|tracing|observability|data|database|db|storage|cache"
    r"|(?:app|service|job|tool|metric|log|alert|user|test|event|worker)s?|platform|infra|network"
    r"|security|public|internal|main|core|web|api|live|new|old|stage|us|it|all|one|up|down"
)
_KIND = r"(?:namespace|ns|cluster|environment|env)"
_CALLED_A_PLACE = (
    re.compile(rf"\b{_KIND}[\s=:`\"]+({WORD.pattern})"),
    re.compile(rf"({WORD.pattern})`? {_KIND}\b(?!=)"),
    # As in "in monitoring", `data/kafka` and `kafka.data`, but not "in 5 minutes" or "on it".
    re.compile(rf"\b(?:in|on) `?(?!\d|it\b|all\b|one\b|a\b)({WORD.pattern})"),
    re.compile(r"(?<![\w/.-])([a-z][\w-]*)/[a-z]"),
    re.compile(r"[a-z]\.([a-z][\w-]*)"),
)


def place_in(text: str, topology: Topology, default: str) -> Entity:
    """Returns the place that `text` means, as an entity with no name.

    Its namespace is `default`, unless the text points to exactly one other.
    """
    pointed = {word for pattern in _CALLED_A_PLACE for word in pattern.findall(text.casefold())}
    words = pointed | {word for word in _words(text) if not _EVERYDAY.fullmatch(word)}
    return _place(words, pointed, environment_in(text), topology, default)


def place_named(name: str, topology: Topology, default: str) -> Entity:
    """Returns the place with this name: a namespace, a cluster or an environment.

    The result is an entity with no name. Its namespace is `default` unless `name` selects one.
    """
    words = {name.casefold()}
    return _place(words, words, environment_named(name), topology, default)


def environment_named(name: str) -> str:
    """Returns production or staging if `name` is a word for one of them, or else ""."""
    return ENVIRONMENTS[name.casefold()] if name.casefold() in _ASKED else ""


def _place(
    words: set[str], pointed: set[str], wanted: str, topology: Topology, default: str
) -> Entity:
    """Returns the place that the words select.

    `words` may name a place, `pointed` certainly do, and `wanted` is an environment or "".
    """
    services = topology.services

    def one(places: set[str], marked: set[str], unless: str = "") -> str:
        named = {place for place in places if place.casefold() in words}
        suffixed = {place for place in places if place.rpartition("-")[2] in pointed - named}
        # "the shop in staging" is about staging, and "shop-staging" is too.
        within = {place for place in marked if named & set(name_parts(place))}
        found = within or (named - {unless}) or marked or suffixed
        return found.pop() if len(found) == 1 else ""

    def marked(places: set[str]) -> set[str]:
        return {place for place in places if wanted and environment_of(place) == wanted}

    namespaces, clusters = {s.namespace for s in services}, {s.cluster for s in services}
    labelled = {service.environment for service in services}
    namespace = one(namespaces, marked(namespaces), default)
    # An environment label wins over a cluster's name.
    cluster = one(clusters, set() if marked(labelled) else marked(clusters))
    if wanted == PRODUCTION and not (namespace or cluster):
        namespace = _production_namespace(services)
    at_home = [service for service in services if service.namespace == default]
    if at_home and wanted and all(is_other(service, wanted) for service in at_home):
        default = ""
    said = labelled & {usual_name(word) for word in pointed.difference(_ASKED)}
    return Entity("", namespace or default, cluster, said.pop() if len(said) == 1 else "")


def environment_in(text: str) -> str:
    """Returns production or staging if the text speaks of just one of them, or else ""."""
    found = {ENVIRONMENTS[word] for word in _words(text).intersection(_ASKED)}
    return found.pop() if len(found) == 1 else ""


def is_other(service: Entity, environment: str) -> bool:
    """Whether the service is known to be in an environment other than `environment`."""
    return bool(environment) and marked_environment(service) not in ("", environment)


def outside(environment: str, services: Collection[Entity]) -> set[Entity]:
    """Returns the services in other environments.

    An unmarked place may be production. It is not staging if the service has a copy that is marked
    as staging.
    """
    copied = {
        s.name
        for s in services
        if environment != PRODUCTION and marked_environment(s) == environment
    }
    names = Counter(service.name for service in services)

    def is_outside(service: Entity) -> bool:
        unmarked = not marked_environment(service)
        # In `dev-portal` or `ab-test` the word is not an environment, unless the service also runs
        # elsewhere.
        if names[service.name] == 1 and service.namespace not in ENVIRONMENTS:
            service = replace(service, namespace="")
        return is_other(service, environment) or (service.name in copied and unmarked)

    return set(filter(is_outside, services)) if environment else set()


def exists(environment: str, topology: Topology) -> bool:
    places = {place for service in topology.services for place in service.place}
    return environment in map(environment_of, places | topology.environments.names) or (
        environment == PRODUCTION and bool(_production_namespace(topology.services))
    )


def copies_of(namespace: str, services: Iterable[Entity]) -> set[str]:
    """Returns the namespaces that share most of their service names with `namespace`."""
    names = defaultdict(set)
    for service in services:
        names[service.namespace].add(service.name)
    here = names.pop(namespace, set()) if namespace else set()
    return {
        other
        for other, there in names.items()
        if other and here and 2 * len(there & here) > min(len(there), len(here))
    }


def _production_namespace(services: tuple[Entity, ...]) -> str:
    """Returns the namespace that non-production ones are copies of: `shop` for `shop-staging`."""
    non_production = {
        namespace
        for namespace in {service.namespace for service in services}
        if environment_of(namespace) not in ("", PRODUCTION)
    }
    found = {copy for each in non_production for copy in copies_of(each, services)} - non_production
    return found.pop() if len(found) == 1 else ""


def _words(text: str) -> set[str]:
    return {part for word in WORD.findall(text.casefold()) for part in (word, *word.split("."))}
