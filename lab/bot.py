"""The real `oncall` command as a process of its own, to be killed and started again."""

import os
import signal
import sysconfig
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from pathlib import Path
from typing import Self

from lab import process
from lab.errors import LabError
from lab.tasks import until

ONCALL = Path(sysconfig.get_path("scripts"), "oncall")

# The folder that `process.serve` is given goes with the process, so the bot lives in another.
_IN_HOME = 'cd "$1" && echo $$ >pid && exec "$2" serve >>log 2>&1'


class Bot:
    """`oncall serve`, told nothing but `env`. Its database and its log are kept in `home`."""

    def __init__(self, env: Mapping[str, str], home: Path, program: Path = ONCALL) -> None:
        self._program = program
        self._stack = AsyncExitStack()
        self.home = home
        self.env = {"ONCALL_HOST": process.LOOPBACK, **env}

    async def __aenter__(self) -> Self:
        await self.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.kill()

    @property
    def pid(self) -> int:
        return int((self.home / "pid").read_text())

    @property
    def log(self) -> str:
        file = self.home / "log"
        return file.read_text() if file.exists() else ""

    async def start(self) -> None:
        """Returns once it is listening to Slack."""
        self.home.mkdir(exist_ok=True)
        earlier = self.log.count('"ready"')

        async def ready() -> bool:
            return self.log.count('"ready"') > earlier

        try:
            await self._stack.enter_async_context(self._running(ready))
        except LabError as error:
            raise LabError(f"The bot did not start. Its log ends:\n{self.log[-3000:]}") from error

    async def kill(self) -> None:
        """As `kill -9` does."""
        await self._stack.aclose()

    async def terminate(self) -> None:
        """Sends SIGTERM, and waits until the process has ended by itself."""

        async def ended() -> bool:
            try:
                os.kill(self.pid, 0)
            except ProcessLookupError:
                return True
            return False

        os.kill(self.pid, signal.SIGTERM)
        await until(ended, "the bot to drain")
        await self.kill()

    def _running(self, ready: process.Probe) -> AbstractAsyncContextManager[None]:
        command = ("/bin/sh", "-c", _IN_HOME, "oncall", self.home, self._program)
        return process.serve(command, process.new_folder("bot"), ready=ready, env=self.env)
