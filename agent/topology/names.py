"""Defines `Topology`, which maps each source's name for a service to one entity."""

from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from agent.topology.config import ServiceConfig
from agent.topology.environments import Environments, Index
from agent.topology.hosts import cluster_service, is_named, may_be_same
from agent.topology.labels import stem
from agent.topology.pods import workload_of
from stores.types.telemetry import SERVER_KINDS, Entity, fits


class KnownComponent(NamedTuple):
    """An entity that is not a plain service, such as a database or a volume."""

    entity: Entity
    title: str
    # What people and error lines call its product, in lower case.
    words: tuple[str, ...] = ()
    # Where a server listens, if its metrics say so.
    hosts: tuple[str, ...] = ()


class Topology:
    """All known entities, and the different names that sources and people use for them.

    Two spellings are the same entity only within one place. A name with no namespace resolves to a
    known service only if exactly one has that name.
    """

    def __init__(
        self,
        by_source: Sequence[Collection[Entity]],
        service_config: ServiceConfig,
        components: Sequence[KnownComponent] = (),
    ) -> None:
        """`by_source` has each source's services. The first is Kubernetes, whose names win."""
        self._aliases = _product_aliases(components, by_source[0] if by_source else ()) | {
            stem(alias): stem(name)
            for name, entry in service_config.items()
            for alias in entry.aliases
        }
        self._index = Index(self._stem)
        self._resolved: dict[Entity, Entity] = {}
        servers = [each.entity for each in components if each.entity.kind in SERVER_KINDS]
        # A server's name from its exporter takes precedence over all sources but Kubernetes.
        ordered = (*by_source[:1], servers, *by_source[1:])
        self._namespaces = {each.namespace for source in ordered for each in source} - {""}
        kinds = Index(self._stem, servers)
        spelled = [{_typed(each, kinds) for each in source} for source in ordered]
        self._jobs = Index(self._stem, {e for source in spelled for e in source if e.kind == "job"})
        self.environments = Environments(spelled, self._stem)
        sources = [set(map(self.environments.placed, services)) for services in spelled]
        seen = [(s, rank) for rank, services in enumerate(sources) for s in sorted(services)]
        known = []
        for service, rank in sorted(seen, key=lambda each: (-_precision(each[0]), each[1])):
            # If one source lists both spellings, they are two different services.
            if all(s.name != service.name and s in sources[rank] for s in self.alike(service)):
                self._index.add(service)
                known.append(service)
        self._known = frozenset(known)
        self._names = Counter(service.name for service in known)
        # Services and servers, without volumes, queues and the like.
        self.services = tuple(sorted(known))
        self._components = {self.resolve(each.entity): each for each in components}
        others = (each for each in self._components if each.kind not in SERVER_KINDS)
        self._others = Index(self._stem, others)
        self._products: dict[str, list[Entity]] = defaultdict(list)
        for entity, component in self._components.items():
            for word in component.words if entity.kind in SERVER_KINDS else ():
                self._products[word].append(entity)
        self.entities = tuple(dict.fromkeys((*self.services, *self._components)))

    def resolve(self, service: Entity) -> Entity:
        """Returns the known entity that a source's name stands for, or else that name as it is."""
        if service in self._known:
            return service
        if not self._is_program(service):
            return service if self.environments.several else replace(service, environment="")
        if service not in self._resolved:
            placed = self.environments.placed(service)
            alike = self.alike(placed)
            self._resolved[service] = alike[0] if len(alike) == 1 else placed
        return self._resolved[service]

    def spellings(self, service: Entity, names: Iterable[str]) -> list[str]:
        """Returns those of a source's `names` that may stand for the service."""
        return [name for name in names if service in self.alike(Entity(name))]

    def has_namesakes(self, service: Entity) -> bool:
        """Whether another known service has the same name."""
        return self._names[service.name] > (service in self._known)

    def title(self, service: Entity) -> str:
        """Returns the entity's display name, with its place if that is needed to tell it apart."""
        others = [s for s in self.called(service.name) if s.name == service.name and s != service]
        telling = [
            at
            for at, part in enumerate((service.namespace, service.cluster))
            if part and any(other.place[at] != part for other in others)
        ]
        parts = [service.place[at] for at in telling]
        if any([other.place[at] for at in telling] == parts for other in others):
            parts.append(service.environment)
        place = " on ".join(filter(None, parts))
        name = service.name if service.kind in SERVER_KINDS else f"{service.kind} {service.name}"
        name = self._components[service].title if service in self._components else name
        return f"{name} in {place}" if place else name

    def products(self, word: str) -> list[Entity]:
        """Returns the servers of the product that a word such as `psycopg` stands for."""
        return self._products.get(word, [])

    def called(self, name: str) -> list[Entity]:
        """The services that a person may mean by `name`, in any namespace."""
        alike = self._index.fitting(Entity(name)) or self._others.fitting(Entity(name))
        alike = alike or self.products(name.casefold())
        return [s for s in alike if s.name.casefold() == name.casefold()] or alike

    def meant(self, written: str) -> list[Entity]:
        """Returns the entities that one written name may stand for.

        It takes a name or an alias, `namespace/name`, `kind/name`, `name.namespace`, a pod,
        or the title that findings give the entity.
        """
        if found := self.called(written) or self._titled(written):
            return found
        *prefix, name = written.split("/")
        if "" in prefix:
            # It is a path or a URL, whose last part is no name.
            return []
        pod = workload_of(name.lower())
        found = self.called(name) or self.alike(Entity(name)) or self.called(pod)
        if not found and pod != name.lower():
            # A Job whose name ends in a date looks like a CronJob's run.
            found = self.called(name.rpartition("-")[0])
        return [each for each in found if each.namespace in prefix] or found

    def _titled(self, written: str) -> list[Entity]:
        if " " not in written:
            return []
        return [each for each in self.entities if self.title(each).casefold() == written.casefold()]

    def same_name(self, a: str, b: str) -> bool:
        """Whether the two are spellings or configured aliases of one name."""
        return self._stem(a) == self._stem(b)

    def spelled_in(self, name: str, names: Collection[str]) -> list[str]:
        """Returns those of a store's `names` that stand for `name`, or only the exact match."""
        if name in names:
            return [name]
        if meant := set(self.called(name)):
            return [each for each in names if meant.intersection(self.alike(Entity(each)))]
        return [each for each in names if self.same_name(each, name)]

    def _is_program(self, entity: Entity) -> bool:
        """Whether the entity is a running program, whose name may appear in logs and metrics."""
        return entity.kind in SERVER_KINDS or (
            entity.kind == "job" and bool(self._jobs.fitting(entity))
        )

    def _stem(self, name: str) -> str:
        short = stem(name)
        return self._aliases.get(short, short)

    def alike(self, service: Entity) -> list[Entity]:
        """Returns the known services that a name from a data source may refer to."""
        if not self._is_program(service):
            return [service]
        spellings = [service]
        # A mesh reports spans as name.namespace. Any other dotted name may be a foreign host.
        in_cluster = cluster_service(service.name)
        name, namespace = in_cluster or service.name.partition(".")[::2]
        if in_cluster or namespace in self._namespaces:
            spellings.append(replace(service, name=name, namespace=namespace))
        for spelling in spellings:
            if alike := self._index.fitting(spelling):
                alike = [each for each in alike if each.name == spelling.name] or alike
                return [each for each in alike if each.place == spelling.place] or alike
        return []


# Returns the latest topology. The first call reads the stores.
GetTopology = Callable[[], Awaitable[Topology]]


def _product_aliases(
    components: Sequence[KnownComponent], workloads: Collection[Entity]
) -> dict[str, str]:
    """Returns aliases from product names such as `postgresql` to that product's only server.

    If a workload has the product's name, it may be a different server, so the alias then needs
    evidence.
    """
    servers, listed = defaultdict(list), defaultdict(list)
    for component in components:
        for word in component.words if component.entity.kind in SERVER_KINDS else ():
            servers[stem(word)].append(component)
    for workload in workloads:
        listed[stem(workload.name)].append(workload)
    aliases = {}
    for word, found in servers.items():
        name, *others = {stem(each.entity.name) for each in found}
        namesakes = listed[word]
        own = {w for w in namesakes for each in found if _runs_as(each, w, listed[name])}
        near = {w for w in namesakes for each in found if fits(each.entity, w)}
        if not others and (not namesakes or (own and own == near)):
            aliases[word] = name
    return aliases


def _runs_as(server: KnownComponent, workload: Entity, same_name: Sequence[Entity]) -> bool:
    """Whether there is evidence that a workload named after the product is this server.

    `same_name` are the workloads that have the server's own name.
    """
    entity = server.entity
    if not fits(entity, workload) or any(fits(entity, each) for each in same_name):
        return False
    if stem(entity.name) in map(stem, server.words):
        return True
    if hosts := list(filter(is_named, server.hosts)):
        return any(may_be_same(host, f"{workload.name}.{workload.namespace}") for host in hosts)
    return bool(entity.namespace) and entity.namespace == workload.namespace


def _typed(service: Entity, servers: Index) -> Entity:
    """Gives a workload or a log stream the kind of the server that has its name."""
    alike = servers.fitting(service)
    return replace(service, kind=alike[0].kind) if alike else service


def _precision(service: Entity) -> int:
    """Scores how much of the service's environment, namespace and cluster is known.

    `Topology` adds the highest scores first. Otherwise a service with no environment would be
    merged with the services of that name in all environments.
    """
    return 4 * bool(service.environment) + 2 * bool(service.namespace) + bool(service.cluster)
