"""What the fork server of `tests.forked` imports, once for all its processes."""

import gc
from importlib import import_module

_MODULES = (
    *(f"bot.cli.commands.{name}" for name in ("ask", "doctor", "init", "move", "record", "serve")),
    "agent.llm.client",
    "alembic.command",
    "tests.forked",
)

gc.disable()
for name in _MODULES:
    import_module(name)
gc.freeze()
gc.enable()
