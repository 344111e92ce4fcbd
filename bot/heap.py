"""Keeps a long-running process's memory close to what it is using."""

import ctypes
import gc
import platform

_M_ARENA_MAX = -8


def share_one_arena() -> None:
    """glibc gives each thread a heap of its own, and each keeps its peak. Call it before any."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def set_aside_what_lasts() -> None:
    """Without the modules in them, full collections are quick and come soon enough."""
    gc.collect()
    gc.freeze()
