"""Runs every check side by side."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from dataclasses import replace

from bot.alerts import webhook
from bot.config.code_hosts import CodeHostEntry
from bot.config.errors import ConfigError
from bot.config.file import Config, load_config
from bot.config.settings import Settings, environment, misspelt, secrets_in
from bot.config.sources import SourceEntry
from bot.doctor import alertmanager, code_hosts, database, mcp, model, runbooks, slack
from bot.doctor.lines import Check, CheckResult, run
from bot.doctor.sources import SourceChecks
from bot.mcp.servers import ServerEntry
from guards.redaction import redact_known


async def checkup(settings: Settings) -> AsyncIterator[CheckResult]:
    """Yields the result of every check, in a fixed order and with secrets redacted."""
    try:
        config, errors = load_config(settings), []
    except ConfigError as error:
        config, errors = Config(), str(error).splitlines()
    entries: list[ServerEntry | SourceEntry | CodeHostEntry] = [
        *config.mcp.values(),
        *config.sources.values(),
        *config.code_hosts.values(),
    ]
    secrets = secrets_in(settings).union(*(entry.secrets() for entry in entries))
    async with AsyncExitStack() as stack, asyncio.TaskGroup() as group:
        checks = [
            run("Settings", _settings(settings, config, errors)),
            run("Database", database.check(settings)),
            run("Runbooks", runbooks.check(config)),
            slack.check(settings, config),
            run("Model", model.check(settings, stack), if_late=model.IF_LATE),
            SourceChecks(settings, config, stack).run(),
            run("Commits", code_hosts.check(config, stack)),
            run("Silences", alertmanager.check(settings, config.actions, stack)),
            *(
                run(f"MCP {name}", mcp.check(name, entry, settings, stack))
                for name, entry in config.mcp.items()
            ),
        ]
        for task in [group.create_task(check) for check in checks]:
            for line in await task:
                yield replace(line, text=redact_known(line.text, secrets))


async def _settings(settings: Settings, config: Config, errors: list[str]) -> Check:
    for name, closest in sorted(misspelt(environment()).items()):
        yield "warning", f"{name} is not a setting. Did you mean {closest}?"
    for message in errors:
        yield "failed", message
    if errors:
        unchecked = "Alerts, approvers, write rights and MCP servers"
        yield "warning", f"{unchecked} are checked once that is fixed."
        return
    if settings.oncall.alert_secret:
        webhook.check_settings(settings, config.alerts)
    yield "ok", "They are valid."
