"""Runs `oncall` in a process of its own, forked from one that has already imported it.

Imports are most of what a start costs. A test of how the command starts or exits, or of what it
imports, uses the installed command instead: `lab.bot.Bot` or `tests.running.run_program`.
"""

import asyncio
import multiprocessing
import os
import threading
from contextlib import asynccontextmanager

from bot.cli.app import app
from lab.bot import Bot
from lab.errors import LabError
from lab.sweeping import PATIENT_ENV
from lab.tasks import until

_SERVER = multiprocessing.get_context("forkserver")
_SERVER.set_forkserver_preload(["tests.preloaded"])


@asynccontextmanager
async def forked(arguments, env, folder, *, out, errors):
    """Yields the process, which appends to the two files. Leaving the block kills it."""
    process = _SERVER.Process(target=_main, args=(arguments, env, folder, out, errors))
    await asyncio.to_thread(process.start)
    try:
        yield process
    finally:
        process.kill()
        await asyncio.to_thread(process.join)


def _main(arguments, env, folder, out, errors):
    os.environ.clear()
    os.environ.update(env)
    os.chdir(folder)
    for descriptor, file in ((1, out), (2, errors)):
        os.dup2(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_APPEND), descriptor)
    threading.Thread(target=_end_with_the_tests, daemon=True).start()
    app(arguments, prog_name="oncall")


def _end_with_the_tests():
    multiprocessing.parent_process().join()
    os._exit(1)


class ForkedBot(Bot):
    @asynccontextmanager
    async def _running(self, ready):
        env = {"PATH": os.defpath, "HOME": str(self.home), **PATIENT_ENV, **self.env}
        log = self.home / "log"
        async with forked(["serve"], env, self.home, out=log, errors=log) as process:
            (self.home / "pid").write_text(str(process.pid))

            async def started():
                if not process.is_alive():
                    raise LabError("oncall stopped while starting.")
                return await ready()

            await until(started, "oncall to start", seconds=120)
            yield
