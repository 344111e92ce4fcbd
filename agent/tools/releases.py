"""Finds a service's release in the cluster, and the repository that it is built from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from agent.commits.clues import FaultClues, SuspectRelease
from agent.commits.lookup import ReleaseCommits, ServiceRelease, look_up
from agent.commits.origins import Build, Repository, build_of, is_same_code, repository_of
from agent.events import Commits
from agent.parsing.places import environment_named
from agent.report.commits import commits_event, failure_line
from agent.scope import Scope
from agent.sweeper import Sweeper
from agent.tools.cluster.subject import UnknownWorkload, find_subject
from agent.topology.config import ServiceEntry
from agent.wording import sanitised
from stores.errors import BadQuery, StoreError
from stores.kubernetes import Object, Revision, predecessor, template_difference
from stores.sources import Sources
from stores.types.environments import PRODUCTION, marked_environment
from stores.types.evidence import Reading
from stores.types.telemetry import Entity


def running_in(services: Sequence[Entity], place: str) -> list[Entity]:
    """Returns those in a namespace, cluster or environment. Raises `BadQuery` if none is there."""
    environment = environment_named(place)

    def is_there(service: Entity) -> bool:
        # A place that is not marked as another environment may be production.
        is_marked = environment == (marked_environment(service) or PRODUCTION)
        return not place or is_marked or place.lower() in map(str.lower, service.place)

    found = list(filter(is_there, services))
    if services and not found:
        raise BadQuery("kubernetes", f"I know of no {services[0].name} in {place}")
    return found


@dataclass(frozen=True, slots=True)
class RolloutStep:
    """A revision of a workload, and the one that ran before it."""

    service: Entity
    workload: Object
    before: Revision
    after: Revision

    @property
    def builds(self) -> tuple[Build, Build]:
        return build_of(self.before, self.service.name), build_of(self.after, self.service.name)

    @property
    def notes(self) -> Mapping[str, str]:
        return {**self.workload.annotations, **self.builds[1].notes}

    @property
    def settings(self) -> tuple[str, ...]:
        """The environment variables that it changed."""
        changes = template_difference(self.before.template, self.after.template).changes
        fields = (f" {change.field}".partition(" env ")[2] for change in changes)
        return tuple(dict.fromkeys(sanitised(f.partition(".valueFrom")[0]) for f in fields if f))


@dataclass(frozen=True, slots=True)
class ReleaseFinder:
    """Finds a service's release and its commits.

    Each method but `message` raises a `StoreError` that says what could not be found.
    """

    sources: Sources
    sweeper: Sweeper

    async def message(
        self, suspect: SuspectRelease, scope: Scope, cite: Callable[[Reading], str]
    ) -> Commits | None:
        """Returns the release's commits in words, or one line on why they could not be read."""
        try:
            found = await self.suspected(suspect, scope)
        except StoreError as error:
            return Commits(text=failure_line(suspect.service.name, error), release=suspect.key)
        event = commits_event(found, scope.window, cite) if found else None
        return event and event.model_copy(update={"release": suspect.key})

    async def suspected(self, suspect: SuspectRelease, scope: Scope) -> ReleaseCommits | None:
        """Returns the release's ranked commits, or None if it changed only settings."""
        if suspect.versions:
            before, after = map(Build, suspect.versions)
            release = await self._release(suspect.service, before, after, {}, scope)
            return await look_up(release, suspect.clues)
        step = await self.rollout(suspect.service, scope, suspect.revision)
        return await self.commits(step, scope, replace(suspect.clues, settings=step.settings))

    async def commits(
        self, step: RolloutStep, scope: Scope, clues: FaultClues | None = None
    ) -> ReleaseCommits | None:
        """Returns None if the rollout changed only settings."""
        if is_same_code(*step.builds):
            return None
        release = await self._release(step.service, *step.builds, step.notes, scope)
        return await look_up(release, clues or FaultClues())

    async def rollout(
        self, service: Entity, scope: Scope, number: int | None = None
    ) -> RolloutStep:
        """Returns the revision with this number, or else the newest that was no restart."""
        found, workload, history = await self._history(service, scope)
        numbers = sorted((n for each in history for n in each.numbers), reverse=True)
        for wanted in [number] if number else numbers:
            own = (replace(each, number=wanted) for each in history if wanted in each.numbers)
            after = next(own, None)
            before = predecessor(after, history) if after else None
            if after and before and template_difference(before.template, after.template).changes:
                return RolloutStep(found, workload, before, after)
        raise BadQuery("kubernetes", f"it keeps no earlier release of {service.name}")

    async def repository(self, service: Entity, scope: Scope) -> Repository:
        entry = await self._entry(service, scope)
        if entry.repository or not self.sources.clusters:
            return self._repository(service, entry, {})
        _, workload, history = await self._history(service, scope)
        pods = build_of(history[-1], service.name).notes if history else {}
        return self._repository(service, entry, {**workload.annotations, **pods})

    async def _release(
        self, service: Entity, before: Build, after: Build, notes: Mapping[str, str], scope: Scope
    ) -> ServiceRelease:
        entry = await self._entry(service, scope)
        repository = self._repository(service, entry, notes)
        return ServiceRelease(service.name, repository, before, after, entry.tag)

    def _repository(
        self, service: Entity, entry: ServiceEntry, notes: Mapping[str, str]
    ) -> Repository:
        if found := repository_of(service.name, entry, notes, self.sources):
            return found
        keys = "repository and namespace" if self.sources.confinement.namespaces else "repository"
        raise BadQuery(
            self.sources.code_hosts[0].source,
            "I know of no repository for it that I may read",
            f"Set its {keys} under [services.{service.name}] in oncall.toml.",
        )

    async def _entry(self, service: Entity, scope: Scope) -> ServiceEntry:
        catalog = await self.sweeper.catalog(scope.now)
        return catalog.entry(catalog.known.resolve(service), catalog.known)

    async def _history(
        self, service: Entity, scope: Scope
    ) -> tuple[Entity, Object, Sequence[Revision]]:
        clusters, name = self.sources.clusters, service.name
        found = []
        is_named = service.cluster in self.sources.cluster_names
        own = [each for each in clusters if each.is_called(service.cluster)]
        for cluster in own if own or is_named else clusters:
            try:
                subject = await find_subject(
                    cluster, self.sweeper.topology, name, service.namespace, scope, since=scope.now
                )
            except UnknownWorkload:
                continue
            if subject.service and subject.workload:
                found.append((subject.service, subject.workload, cluster))
        if len(found) > 1:
            raise BadQuery("kubernetes", f"several clusters have a {name}", "Say which cluster.")
        if not found:
            raise BadQuery("kubernetes", f"I know of no workload named {name}")
        entity, workload, cluster = found[0]
        return entity, workload, await cluster.history(workload)
