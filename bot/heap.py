"""Tunes memory allocation and garbage collection, for a quick start and a small process."""

import ctypes
import gc
import platform
from collections.abc import Iterator
from contextlib import contextmanager

_M_ARENA_MAX = -8
# Parsing a store's response makes many short-lived objects with no cycles. At Python's default
# threshold of 700, collecting them takes a fifth of a sweep's time.
_YOUNG_OBJECTS = 50_000


def share_one_arena() -> None:
    """Makes all threads share one malloc heap. Call it before any thread starts.

    glibc otherwise gives each thread a heap of its own, and each keeps its peak size.
    """
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


@contextmanager
def loading(young_objects: int = _YOUNG_OBJECTS) -> Iterator[None]:
    """Pauses garbage collection, and then excludes all objects that exist from it.

    Modules are never garbage. Searching them for cycles would take a third of the start-up time,
    and make every later full collection slow. Afterwards, a collection starts whenever
    `young_objects` more objects exist.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.set_threshold(young_objects, 1, 1)
        gc.enable()
