"""Decides which of a thread's actions gets the credit for a recovery.

Only an action on the first suspect can get it. That includes the suspect's pods, node, claim or
autoscaler. However many actions see one recovery, only one announces it.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from agent.actions.proposal import Proposal, Status
from agent.actions.report import title
from agent.actions.targets import ALERT
from agent.health.bad_periods import BadPeriod
from agent.signals.promql import outline
from agent.topology.labels import stem
from agent.wording import plain
from stores.types.evidence import Symptom
from stores.types.telemetry import Entity


@dataclass(frozen=True, slots=True)
class Credit:
    status: Status
    # Markdown: why the action does not get the credit.
    remark: str = ""
    # Whether this action's message announces the recovery.
    announces: bool = False


def credit(proposal: Proposal, thread: Sequence[Proposal], trouble: BadPeriod) -> Credit:
    """Returns the final status of a proposal that was written during `trouble`, now ended.

    Every action in `thread` reaches the same conclusion, whichever is measured first.
    """
    assert proposal.symptom is not None
    suspects = proposal.symptom.suspects or (proposal.symptom.service,)
    timely = _written_during(trouble, thread, proposal.symptom)
    aimed = [each for each in timely if acts_on(each, suspects)]
    causes = [each for each in aimed if not _was_seen_to_fail(each, before=aimed[-1])]
    reporting = [each for each in timely if _reports_on(each, proposal.symptom)]
    measured = [each for each in causes if each in reporting]
    announcer = (measured or reporting or [proposal])[-1]
    others = "; ".join(title(each) for each in causes if each.id != proposal.id)
    announces = announcer.id == proposal.id
    if any(each.id == proposal.id for each in causes):
        if not others:
            return Credit(Status.RECOVERED, announces=announces)
        return Credit(Status.UNKNOWN, f"Another action may have fixed it: {others}.", announces)
    if measured:
        return Credit(Status.DONE, f"The trouble ended after another action: {others}.", announces)
    why = f"The trouble was in {plain(suspects[0].name)}, and this did not act on it."
    return Credit(
        Status.UNKNOWN, f"Another action may have fixed it: {others}." if others else why, announces
    )


def was_in_time(proposal: Proposal, trouble: BadPeriod, symptom: Symptom) -> bool:
    """Whether the proposal was written before the problem ended.

    A rate lags behind the real end, usually by over half of its window, so that lag is subtracted.
    The lag is shorter if the window holds few samples, or if a rule was only just met. So a write
    is also in time if the level had not yet fallen.
    """
    lag = min(outline(symptom.query).shortest, symptom.lookback) / 2
    latest = max((trouble.end or math.inf) - lag, trouble.fell_at or 0)
    return proposal.written_at is not None and trouble.onset <= proposal.written_at <= latest


def acts_on(proposal: Proposal, entities: Sequence[Entity]) -> bool:
    """Whether its target is one of the entities, or is named after one, as `data-db-0` is."""
    plan = proposal.plan
    return any(
        (not (target.namespace and entity.namespace) or target.namespace == entity.namespace)
        and (stem(entity.name) in _parts(target.name) or stem(target.name) in _parts(entity.name))
        for target in (plan.target, plan.workload)
        if target and target.kind != ALERT
        for entity in entities
    )


def _parts(name: str) -> set[str]:
    words = re.split(r"[\W_]+", name)
    return {stem("-".join(words[i:j])) for i, j in combinations(range(len(words) + 1), 2)}


def _written_during(
    trouble: BadPeriod, thread: Sequence[Proposal], symptom: Symptom
) -> list[Proposal]:
    """Returns the actions written during the problem and not undone, oldest first."""
    written = [each for each in thread if was_in_time(each, trouble, symptom)]
    undone = {each.undoes for each in written}
    in_place = (each for each in written if each.id not in undone)
    return sorted(in_place, key=lambda each: each.written_at or 0)


def _was_seen_to_fail(proposal: Proposal, *, before: Proposal) -> bool:
    """Whether the proposal had already had time to work when `before` was written."""
    settled = proposal.rolled_out_at or (None if proposal.is_under_way else proposal.changed_at)
    lookback = before.symptom.lookback if before.symptom else 0
    return settled is not None and settled + lookback < (before.written_at or 0)


def _reports_on(proposal: Proposal, symptom: Symptom) -> bool:
    """Whether the proposal is measuring this symptom, or has already seen it recover."""
    own = proposal.symptom
    is_same = own is not None and own.service == symptom.service
    return is_same and (proposal.is_under_way or proposal.cleared_at is not None)
