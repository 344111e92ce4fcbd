"""Finds the services of one name that may be in a place, and tells their environments apart."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from itertools import product

from stores.environments import PRODUCTION, environment_of, usual_name
from stores.telemetry import Service, fits


class Index:
    """A look-up costs what it finds, however many other places have a service of that name."""

    def __init__(self, stem: Callable[[str], str], services: Iterable[Service] = ()) -> None:
        self._stem = stem
        # None stands for any namespace or cluster.
        self._filed: dict[tuple[str, str | None, str | None], list[Service]] = defaultdict(list)
        for service in services:
            self.add(service)

    def add(self, service: Service) -> None:
        for namespace, cluster in product((service.namespace, None), (service.cluster, None)):
            self._filed[self._stem(service.name), namespace, cluster].append(service)

    def fitting(self, service: Service) -> list[Service]:
        name = self._stem(service.name)
        parts = ((part, "") if part else (None,) for part in (service.namespace, service.cluster))
        return [
            each
            for namespace, cluster in product(*parts)
            for each in self._filed.get((name, namespace, cluster), ())
            if fits(service, each)
        ]


class Environments:
    """Labels such as `env` count only where there is more than one environment to tell apart."""

    def __init__(self, sources: Sequence[Collection[Service]], stem: Callable[[str], str]) -> None:
        labelled = {service for source in sources for service in source if service.environment}
        self._originals = {service for source in sources for service in _originals(source)}
        labelled |= {replace(service, environment=PRODUCTION) for service in self._originals}
        self.names = frozenset(service.environment for service in labelled)
        # Two stores may each have their own word for the only environment.
        kinds = {environment_of(name) for name in self.names} - {""}
        self.several = len(kinds) > 1 or any(map(_shared_places, sources))
        self._labelled = Index(stem, labelled)
        self._shared = Index(stem, _shared_places(labelled) if self.several else ())

    def placed(self, service: Service) -> Service:
        """With the environment that it must be in, or with none if that is open or all one."""
        found = (self._stated(service) or self._implied(service)) if self.several else ""
        return service if found == service.environment else replace(service, environment=found)

    def is_shared(self, service: Service) -> bool:
        """Whether its namespace and cluster look the same in several environments."""
        return bool(self._shared.fitting(Service("", service.namespace, service.cluster)))

    def leaves_open(self, service: Service) -> bool:
        return self.is_shared(service) and not self._stated(service)

    def _stated(self, service: Service) -> str:
        if service.environment or not service.cluster:
            return service.environment
        namesakes = self._labelled.fitting(service)
        if found := _only(s.environment for s in namesakes if s.cluster == service.cluster):
            return found
        # A cluster called prod may well hold a namespace for staging.
        if (found := self._implied(service)) and found == environment_of(service.namespace):
            return found
        names = usual_name(service.cluster), environment_of(service.cluster)
        return next((name for name in names if name in self.names), "")

    def _implied(self, service: Service) -> str:
        if service in self._originals:
            return PRODUCTION
        return _only(each.environment for each in self._labelled.fitting(service))


def _originals(source: Collection[Service]) -> list[Service]:
    """Beside a copy that is labelled as staging, a service with no label is production."""
    return [
        service
        for service, environments in _by_service(source).items()
        if "" in environments
        and (labels := environments - {""})
        and all(environment_of(label) not in ("", PRODUCTION) for label in labels)
    ]


def _shared_places(services: Collection[Service]) -> set[Service]:
    return {
        replace(service, name="")
        for service, environments in _by_service(services).items()
        if len(environments - {""}) > 1
    }


def _by_service(services: Collection[Service]) -> dict[Service, set[str]]:
    found = defaultdict(set)
    for service in services:
        found[Service(service.name, service.namespace, service.cluster)].add(service.environment)
    return found


def _only(environments: Iterable[str]) -> str:
    found = set(environments)
    return found.pop() if len(found) == 1 else ""
