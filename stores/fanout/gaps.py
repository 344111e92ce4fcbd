"""Reports which members of a fan-out did not answer.

It uses a context variable, so that the code in between can treat the fan-out as one store.
"""

from collections.abc import Awaitable, Callable, Iterable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeVar

from stores.errors import StoreError
from stores.types.gaps import Gap

T = TypeVar("T")

DEFAULT_PATIENCE = 4.0


class PartDown(StoreError):
    """The members that hold what was asked for are down. The others can still be asked."""


@dataclass(frozen=True, slots=True)
class Call:
    # Seconds to wait for a member when the result could do without it.
    patience: float = DEFAULT_PATIENCE
    # Members that have failed this caller already, and are not waited for again.
    earlier: frozenset[Gap] = frozenset()
    # Collects the gaps. None if the caller is not inside `with_gaps`.
    gaps: set[Gap] | None = None


_call: ContextVar[Call | None] = ContextVar("call", default=None)


def current_call() -> Call:
    return _call.get() or Call()


def note(gaps: Iterable[Gap]) -> None:
    if (noted := current_call().gaps) is not None:
        noted.update(gaps)


async def with_gaps(
    read: Callable[[], Awaitable[T]], patience: float, earlier: Iterable[Gap] = ()
) -> tuple[T | PartDown, set[Gap]]:
    """Returns the result of `read`, and the members that are missing from it."""
    gaps: set[Gap] = set()
    token = _call.set(Call(patience, frozenset(earlier), gaps))
    try:
        return await read(), gaps
    except PartDown as error:
        return error, gaps
    finally:
        _call.reset(token)
