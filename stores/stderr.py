"""Collects a program's standard error whole, since a secret in it may span lines."""

import asyncio
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

MAX_BYTES = 32_000


class Stderr:
    def __init__(self) -> None:
        self._kept = b""

    @property
    def text(self) -> str:
        text = self._kept[:MAX_BYTES].decode(errors="replace")
        if len(self._kept) > MAX_BYTES:
            # Cut at a line's end, because half a secret would not be redacted.
            text = text.rpartition("\n")[0] + "\n(the rest is left out)"
        return text.strip()

    @contextmanager
    def pipe(self) -> Iterator[TextIO]:
        """Gives the pipe's end for the program to write to.

        The other end is read even past the limit, since a full pipe would stall the program.
        """
        loop = asyncio.get_running_loop()
        ours, theirs = os.pipe()
        os.set_blocking(ours, False)
        with os.fdopen(theirs, "w") as writer:
            loop.add_reader(ours, self._read, ours)
            try:
                yield writer
            finally:
                loop.remove_reader(ours)
                self._read(ours)
                os.close(ours)

    def _read(self, descriptor: int) -> None:
        with suppress(BlockingIOError):
            self._kept = (self._kept + os.read(descriptor, 2 * MAX_BYTES))[: MAX_BYTES + 1]
