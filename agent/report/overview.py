"""Lists the episodes and changes of a long window, for the model and for follow-up questions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from agent.detect.log_links import mentions
from agent.detect.log_patterns import gist
from agent.report.change_facts import logged_reading, noun_of
from agent.report.facts import title
from agent.report.history import episode_fact
from agent.report.result import Fact, ListedChange
from agent.sweep.case import Case
from agent.sweep.outcome import Deploys, History
from agent.topology.labels import service_of
from agent.wording import clock, code, excerpt, plain
from stores.types.evidence import Reading
from stores.types.telemetry import MINUTE, Entity, Window

# Records of a change to one entity that are this close in time are taken to be the same change.
_SAME_SECONDS = 5 * MINUTE


@dataclass(frozen=True, slots=True)
class ListedEpisode:
    window: Window
    ongoing: bool
    # The affected entities, the most affected first. The first need not be the cause.
    entities: tuple[Entity, ...]
    fact: Fact


@dataclass(frozen=True, slots=True)
class Overview:
    """The episodes and changes of a window, oldest first.

    An empty list proves nothing if anything is `unread`.
    """

    window: Window
    episodes: tuple[ListedEpisode, ...]
    changes: tuple[ListedChange, ...]
    unread: tuple[str, ...]


def overview(history: History, deploys: Deploys, unread: Sequence[str]) -> Overview:
    case = history.case
    episodes = (
        ListedEpisode(e.episode.window, e.is_ongoing, tuple(e.episode.entities), episode_fact(e))
        for e in history.episodes
    )
    return Overview(case.scope.window, tuple(episodes), listed_changes(case, deploys), (*unread,))


def listed_changes(case: Case, deploys: Deploys) -> tuple[ListedChange, ...]:
    """Returns each change once, oldest first, from the best source: cluster, metrics, then logs."""
    kept: list[ListedChange] = []
    for records in (_in_cluster(case), _in_metrics(case, deploys), _in_logs(case, deploys)):
        known = list(kept)
        blur = max(_SAME_SECONDS, 2 * case.collected.grid.step)
        for change in records:
            same = (e for e in known if e.entity == change.entity)
            if not any(abs(each.time - change.time) <= blur for each in same):
                kept.append(change)
    return tuple(sorted(dict.fromkeys(kept), key=lambda change: change.time))


def _in_cluster(case: Case) -> Iterator[ListedChange]:
    for change in case.changes:
        entity = case.topology.resolve(change.service)
        what = plain(change.difference or change.summary.removesuffix("."))
        text = (
            f"{clock(change.time, case.scope)} {noun_of(change)} of {title(case, entity)} ({what})"
        )
        yield ListedChange(change.time, entity, change.kind, Fact(text, (change.reading,)))


def _in_metrics(case: Case, deploys: Deploys) -> Iterator[ListedChange]:
    last: dict[Entity, float] = {}
    for change in deploys.versions:
        entity = case.view.entity(change.service)
        # Several metrics may carry the version.
        if entity is None or change.time - last.get(entity, 0) <= case.collected.grid.step + MINUTE:
            continue
        last[entity] = change.time
        when, step = (
            clock(change.time, case.scope),
            excerpt(f"{change.before} → {change.after}", 120),
        )
        said = f"{case.topology.title(entity)} changed its version by {when}: {step}."
        fact = Fact(
            f"{when} deploy of {title(case, entity)} ({plain(step)})",
            (Reading(change.query, "observed", "metrics", said),),
        )
        yield ListedChange(change.time, entity, "version", fact)


def _in_logs(case: Case, deploys: Deploys) -> Iterator[ListedChange]:
    for line in deploys.lines:
        if writer := case.view.sampled_entity(service_of(line.labels)):
            entity = min(mentions(line, case.topology) - {writer}, default=writer)
            when = clock(line.time, case.scope)
            text = f"{when} logged by {title(case, writer)}: {code(gist(line.text))}"
            yield ListedChange(
                line.time, entity, "logged", Fact(text, (logged_reading(case, line),))
            )
