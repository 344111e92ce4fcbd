"""Checks that GitHub or GitLab answers, and that the token can read the repositories."""

import asyncio
from contextlib import AsyncExitStack

from agent.wording import listing
from bot.code_hosts import open_code_hosts
from bot.config.file import Config
from bot.doctor.lines import Check, error_text
from stores.code.host import CodeHost
from stores.errors import StoreError
from stores.types.telemetry import source_title

_MOST_CHECKED = 50


async def check(config: Config, stack: AsyncExitStack) -> Check:
    hosts = open_code_hosts(config, stack)
    if not hosts:
        yield "off", "Add [github] or [gitlab] to oncall.toml, to see a release's commits."
    for host in hosts:
        async for line in _check_host(host, config):
            yield line


async def _check_host(host: CodeHost, config: Config) -> Check:
    title, site = source_title(host.source), host.site
    try:
        await host.check_token()
    except StoreError as error:
        yield "failed", f"{title}: {error_text(error)} See [{host.source}] in oncall.toml."
        return
    given = [*site.repositories, *(entry.repository for entry in config.services.values())]
    names = [*dict.fromkeys(filter(None, map(site.repository_in, given)))][:_MOST_CHECKED]
    errors = await asyncio.gather(*(_error_of(host, name) for name in names))
    for name, error_line in zip(names, errors, strict=True):
        if error_line:
            yield "failed", f"{title} refuses {name}: {error_line}"
    if readable := [name for name, error in zip(names, errors, strict=True) if not error]:
        yield "ok", f"{title} lets me read {listing(readable, 5)}."
    elif not names:
        yield "ok", f"{title} answers. Only patterns are given, so no repository was tried."
    if not config.code_hosts[host.source].token:
        yield "warning", f"{title} has no token, so only public repositories can be read."


async def _error_of(host: CodeHost, repository: str) -> str:
    try:
        await host.check(repository)
    except StoreError as error:
        return error_text(error)
    return ""
