"""Queries a fan-out's members in parallel, and continues without those that fail."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from stores.errors import Denied, StoreError, Unreachable
from stores.fanout.gaps import PartDown, current_call, note
from stores.fanout.roster import Member, Roster
from stores.namespaces import cluster_in
from stores.types.gaps import Gap
from stores.types.telemetry import Source

# How long to wait for a member whose replica has answered. It may fill a hole in that data.
_REPLICA_SECONDS = 1.0


class Client(Protocol):
    async def aclose(self) -> None: ...


C = TypeVar("C", bound=Client)
T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Answers(Generic[T]):
    by_member: Mapping[Member, T]
    # The members that failed, and that no replica stood in for.
    missing: Sequence[Gap]


class FanOut(Generic[C]):
    """The base class of fan-outs: chooses the members for a query, and handles failures."""

    def __init__(
        self, roster: Roster, clients: Mapping[Member, C], clusters: frozenset[str] = frozenset()
    ) -> None:
        """If `clusters` are given, only data that is labelled as theirs is read."""
        self.source: Source = next(iter(clients)).source
        self._roster = roster
        self._clients = clients
        self._clusters = clusters

    async def aclose(self) -> None:
        await asyncio.gather(*(client.aclose() for client in self._clients.values()))

    async def _ask(
        self, read: Callable[[C, Member], Awaitable[T]], query: str = "", *, one_kind: bool = False
    ) -> Answers[T]:
        """Asks the members that may have data for `query`. Raises if none of them answers.

        `one_kind` leaves out those of another kind than the first, whose language differs.
        """
        roster = self._roster
        surveyed = await self._gather(roster.unsurveyed(self._readable()), roster.survey)
        unknown = {m: error for m, error in surveyed.items() if isinstance(error, StoreError)}
        able = [each for each in self._readable() if not one_kind or each.source == self.source]
        asked = roster.holding(query, able)
        results: dict[Member, T | StoreError] = {m: unknown[m] for m in asked if m in unknown}
        results |= await self._gather(
            [each for each in asked if each not in unknown],
            lambda member: read(self._clients[member], member),
        )
        answers = {m: each for m, each in results.items() if not isinstance(each, StoreError)}
        errors = {m: each for m, each in results.items() if isinstance(each, StoreError)}
        gaps = [_gap(member, error, answers) for member, error in errors.items()]
        if errors and not answers:
            raise self._failure(errors, gaps)
        note(gaps)
        return Answers(answers, [gap for gap in gaps if not gap.is_covered])

    def _readable(self) -> list[Member]:
        def may_read(member: Member) -> bool:
            only = "" if member.survey.cluster_label else cluster_in(member.declared)
            return not (self._clusters and only) or only in self._clusters

        return list(filter(may_read, self._clients))

    def _failure(self, errors: Mapping[Member, StoreError], gaps: Sequence[Gap]) -> StoreError:
        """Returns the error to raise when no member answered.

        A rejected query is preferred to an outage, since it shows that not every member is down.
        """
        member, error = min(errors.items(), key=lambda each: _is_down(each[1]))
        if len(self._clients) == 1:
            return error
        if not _is_down(error):
            note(gap for gap in gaps if gap.is_down)
            return error
        if len(errors) == len(self._readable()):
            return type(error)(error.source, f"{member.name}: {error.reason}", error.fix)
        note(gaps)
        return PartDown(error.source, f"{member.name}: {error.reason}", error.fix)

    async def _gather(
        self, members: Sequence[Member], read: Callable[[Member], Awaitable[T]]
    ) -> dict[Member, T | StoreError]:
        async def attempt(member: Member) -> None:
            try:
                results[member] = await read(member)
            except StoreError as error:
                results[member] = error

        call, start = current_call(), time.monotonic()
        failed = call.earlier.union(call.gaps or ())
        down = {(gap.source, gap.name): gap.reason for gap in failed if gap.is_down}
        results: dict[Member, T | StoreError] = {
            each: Unreachable(each.source, down[each.source, each.name])
            for each in members
            if (each.source, each.name) in down
        }
        limit = call.patience
        async with asyncio.TaskGroup() as group:
            tasks = {group.create_task(attempt(each)) for each in members if each not in results}
            while tasks:
                answered = [m for m, each in results.items() if not isinstance(each, StoreError)]
                waiting = [each for each in members if each not in results]
                if all(_is_covered(each, answered) for each in waiting):
                    limit = min(limit, time.monotonic() - start + _REPLICA_SECONDS)
                # Time out only if there are other stores to answer from. Otherwise keep waiting.
                has_others = bool(answered) or len(members) < len(self._readable())
                seconds = start + limit - time.monotonic() if has_others else None
                done, tasks = await asyncio.wait(
                    tasks, timeout=seconds, return_when=asyncio.FIRST_COMPLETED
                )
                if not done:
                    break
            for task in tasks:
                task.cancel()
        late = f"no answer within {limit:.2g} s"
        return {m: results[m] if m in results else Unreachable(m.source, late) for m in members}


def _is_down(error: StoreError) -> bool:
    return isinstance(error, Unreachable | Denied)


def _is_covered(member: Member, answered: Sequence[Member] | Mapping[Member, object]) -> bool:
    return any(replica in answered for replica in member.replicas)


def _gap(member: Member, error: StoreError, answered: Mapping[Member, object]) -> Gap:
    covered = _is_covered(member, answered)
    return Gap(member.source, member.name, member.cluster, error.reason, covered, _is_down(error))
