"""Finds services by name and place, and works out which environment each is in."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from itertools import chain, product

from stores.types.environments import PRODUCTION, environment_of, usual_name
from stores.types.telemetry import Entity, fits


class Index:
    """Services by name, namespace and cluster.

    A look-up's cost depends on what it finds, not on how many other places have that name.
    """

    def __init__(self, stem: Callable[[str], str], services: Iterable[Entity] = ()) -> None:
        self._stem = stem
        # None stands for any namespace or cluster.
        self._by_place: dict[tuple[str, str | None, str | None], list[Entity]] = defaultdict(list)
        for service in services:
            self.add(service)

    def add(self, service: Entity) -> None:
        for namespace, cluster in product((service.namespace, None), (service.cluster, None)):
            self._by_place[self._stem(service.name), namespace, cluster].append(service)

    def fitting(self, service: Entity) -> list[Entity]:
        """Returns the services of this name whose place is the same as this one's, or unknown."""
        name = self._stem(service.name)
        parts = ((part, "") if part else (None,) for part in (service.namespace, service.cluster))
        return [
            each
            for namespace, cluster in product(*parts)
            for each in self._by_place.get((name, namespace, cluster), ())
            if fits(service, each)
        ]


class Environments:
    """Assigns services to environments. Labels such as `env` count only if there are several."""

    def __init__(self, sources: Sequence[Collection[Entity]], stem: Callable[[str], str]) -> None:
        """`sources` has each source's services. The first source to label a service decides."""
        originals = [_originals(source) for source in sources]
        labelled = [
            own.union(service for service in source if service.environment)
            for own, source in zip(originals, sources, strict=True)
        ]
        self._originals = Index(stem, chain(*originals))
        self.names = frozenset(service.environment for source in labelled for service in source)
        # Count kinds, not names: two stores may call the same environment `prod` and `production`.
        kinds = {environment_of(name) for name in self.names} - {""}
        shared = {place for source in labelled for place in _shared_places(source)}
        self.several = len(kinds) > 1 or bool(shared)
        self._labelled = [Index(stem, source) for source in labelled if source]
        self._shared = Index(stem, shared)

    def placed(self, service: Entity) -> Entity:
        """Returns the service with its environment, which is empty if unknown or the only one."""
        found = (self._stated(service) or self._implied(service)) if self.several else ""
        return service if found == service.environment else replace(service, environment=found)

    def is_shared(self, service: Entity) -> bool:
        """Whether several environments use the service's namespace and cluster names."""
        return bool(self._shared.fitting(Entity("", service.namespace, service.cluster)))

    def leaves_open(self, service: Entity) -> bool:
        """Whether the service's place has several environments, and nothing says which it is in."""
        return self.is_shared(service) and not self._stated(service)

    def _stated(self, service: Entity) -> str:
        """The environment that its own label or its cluster gives, or ""."""
        if service.environment:
            return self._as_first_spelled(service)
        if not service.cluster:
            return ""
        alike = self._labelled_alike(service)
        if found := _only(s.environment for s in alike if s.cluster == service.cluster):
            return found
        # A cluster called prod may well hold a namespace for staging.
        found = _only(each.environment for each in alike)
        if found and found == environment_of(service.namespace):
            return found
        names = usual_name(service.cluster), environment_of(service.cluster)
        return next((name for name in names if name in self.names), "")

    def _as_first_spelled(self, service: Entity) -> str:
        """Returns the service's environment under the name that the first source uses for it.

        One store's `production-eu` may be another's `prod`, but never its `staging`.
        """
        own = service.environment
        first = _only(s.environment for s in self._labelled_alike(replace(service, environment="")))
        kinds = {environment_of(first), environment_of(own)} - {""}
        return first if first and len(kinds) < 2 and not self.is_shared(service) else own

    def _implied(self, service: Entity) -> str:
        """Infers an unlabelled service's environment from labelled services of the same name.

        It is production if only non-production copies are labelled, or if the other labels name no
        known kind of environment, as `canary` does not.
        """
        alike = self._labelled_alike(service)
        names = {each.environment for each in alike}
        if len({(each.namespace, each.cluster) for each in alike}) > 1:
            return _only(names)
        if self._originals.fitting(service):
            return PRODUCTION
        marked = _only(filter(environment_of, names))
        return _only(names) or (marked if environment_of(marked) == PRODUCTION else "")

    def _labelled_alike(self, service: Entity) -> list[Entity]:
        return next(filter(None, (index.fitting(service) for index in self._labelled)), [])


def _originals(source: Collection[Entity]) -> set[Entity]:
    """Returns the unlabelled services whose labelled copies are all non-production.

    Their environment is set to production.
    """
    return {
        replace(service, environment=PRODUCTION)
        for service, environments in _by_service(source).items()
        if "" in environments
        and (labels := environments - {""})
        and all(environment_of(label) not in ("", PRODUCTION) for label in labels)
    }


def _shared_places(services: Collection[Entity]) -> set[Entity]:
    """The namespaces and clusters that hold one service in several environments."""
    return {
        replace(service, name="")
        for service, environments in _by_service(services).items()
        if len(environments - {""}) > 1
    }


def _by_service(services: Collection[Entity]) -> dict[Entity, set[str]]:
    found = defaultdict(set)
    for service in services:
        found[Entity(service.name, service.namespace, service.cluster)].add(service.environment)
    return found


def _only(environments: Iterable[str]) -> str:
    found = set(environments)
    return found.pop() if len(found) == 1 else ""
