"""A thread's timeline: its sweeps, episodes, changes, actions, verdicts and watches.

Actions are stored in the ledger, and everything else in the journal. The summary, postmortem,
memory, watches and cards all read this, and keep no record of their own. Episodes and causes are
worked out on each read. The current state is always measured, never stored.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from agent.actions import Ledger, Proposal
from agent.actions.definitions.rollback import Rollback
from agent.incidents.episodes import (
    Crossing,
    SymptomHistory,
    ThreadEpisode,
    episodes_of,
    histories,
    with_symptom,
)
from agent.incidents.incident import Incident
from agent.incidents.verdicts import PersonVerdict
from agent.incidents.watches import Watch, WatchState, watch_states
from agent.scope import SeenRollout
from stores.db.journal import Entry, Journal
from stores.prometheus.store import MetricStore
from stores.types.evidence import Symptom
from stores.types.telemetry import Entity

# Seconds, beyond its query's window, that a watch waits for an action to announce a recovery.
_CARD_SECONDS = 30


@dataclass(frozen=True)
class Timeline:
    thread: str
    # Both oldest first.
    entries: Sequence[Entry]
    proposals: Sequence[Proposal]

    @cached_property
    def incidents(self) -> list[Incident]:
        """What each sweep found that named a suspect, oldest first."""
        found = [Incident.model_validate(e.data) for e in self.entries if e.kind == "incident"]
        return sorted((with_symptom(each, found) for each in found), key=lambda i: i.seen_at)

    @cached_property
    def histories(self) -> list[SymptomHistory]:
        crossings = [Crossing.model_validate(e.data) for e in self.entries if e.kind == "crossing"]
        # Version 0.1.0 kept only when the card was last changed.
        ends = [
            (each.symptom, each.cleared_at or each.changed_at)
            for each in self.proposals
            if each.symptom and (each.cleared_at or each.is_fix)
        ]
        return histories(self.incidents, crossings, ends)

    @cached_property
    def episodes(self) -> list[ThreadEpisode]:
        return episodes_of(self.histories)

    @property
    def verdicts(self) -> list[PersonVerdict]:
        return [PersonVerdict.of(each) for each in self.entries if "ruling" in each.data]

    @property
    def watches(self) -> list[WatchState]:
        return watch_states(self.entries)

    @property
    def rollouts(self) -> tuple[SeenRollout, ...]:
        """The rollouts that the thread made or saw, oldest first.

        Each keeps the time first known for it, because Kubernetes renumbers a revision that it
        reuses.
        """
        seen = (rollout for incident in self.incidents for rollout in incident.rollouts)
        known: dict[tuple[Entity, int], SeenRollout] = {}
        for each in (*filter(None, map(_rollout_of, self.proposals)), *seen):
            same = (r for r in known.values() if r.revision == each.revision)
            first = next((r for r in same if r.is_of(each.workload)), each)
            is_blamed = first.is_blamed or each.is_blamed
            known[first.workload, first.revision] = replace(first, is_blamed=is_blamed)
        return tuple(sorted(known.values(), key=lambda rollout: rollout.time))

    def history_of(self, symptom: Symptom | None) -> SymptomHistory | None:
        return next((each for each in self.histories if _is_same(each.symptom, symptom)), None)

    def active_watch(self, now: float) -> WatchState | None:
        """Returns the running watch, if any. A thread has at most one."""
        return next((w for w in self.watches if not w.ended_at and w.watch.until > now), None)

    def watch_on(self, proposal: Proposal) -> WatchState | None:
        """Returns the watch that waits, or waited, for the recovery that the proposal saw."""
        for each in reversed(self.watches):
            is_timely = each.ended_at is None or (
                each.saw_recovery and each.ended_at >= (proposal.cleared_at or proposal.changed_at)
            )
            if is_timely and _is_same(each.watch.symptom, proposal.symptom):
                return each
        return None

    def watchers(self, watch: Watch) -> list[str]:
        """Returns the users who asked for the watch, or none if it has ended."""
        own = (each for each in self.watches if each.watch.id == watch.id and not each.ended_at)
        return next((each.users for each in own), [])

    def is_measured_by_card(self, watch: Watch, now: float) -> bool:
        """Whether an action is about to report on the watch's symptom, or is doing so now."""
        return any(
            now - each.changed_at < watch.symptom.lookback + _CARD_SECONDS
            for each in self.proposals
            if _is_same(each.symptom, watch.symptom)
            and (each.is_under_way or each.announces_recovery)
        )

    def was_done_by_another(self, proposal: Proposal) -> bool:
        """Whether another card has made the same change since this one was proposed."""
        plan = proposal.plan
        return any(
            (each.plan.command, each.plan.cluster) == (plan.command, plan.cluster)
            for each in self.proposals
            if (each.written_at or 0) > plan.made_at
        )

    def was_undone(self, proposal: Proposal) -> bool:
        return any(each.undoes == proposal.id and each.written_at for each in self.proposals)


class Timelines:
    def __init__(self, journal: Journal, ledger: Ledger) -> None:
        self._journal = journal
        self._ledger = ledger

    async def of(self, thread: str) -> Timeline:
        entries = await self._journal.read(thread, ["incident", "crossing", "note"])
        return Timeline(thread, entries, await self._ledger.in_thread(thread))

    async def add(self, thread: str, *entries: Entry) -> None:
        await self._journal.write(thread, *entries)

    async def measured(self, thread: str, metrics: MetricStore | None, now: float) -> Timeline:
        """Returns the timeline after adding how each symptom has gone since it was last read."""
        timeline = await self.of(thread)
        if metrics is None:
            return timeline
        crossings = [
            c for history in timeline.histories for c in await history.new_crossings(metrics, now)
        ]
        entries = [crossing.entry() for crossing in crossings]
        await self.add(thread, *entries)
        return replace(timeline, entries=[*timeline.entries, *entries])


def _is_same(a: Symptom | None, b: Symptom | None) -> bool:
    return bool(a and b and (a.service, a.label) == (b.service, b.label))


def _rollout_of(proposal: Proposal) -> SeenRollout | None:
    """Returns the rollout that an applied rollback made, or None.

    Its revision is one above the revision that its undo would return to.
    """
    target, undo = proposal.plan.target, proposal.plan.undo
    if not (proposal.written_at and isinstance(undo, Rollback) and undo.revision):
        return None
    workload = Entity(target.name, target.namespace, proposal.plan.cluster)
    return SeenRollout(workload, undo.revision + 1, proposal.written_at, is_return=True)
