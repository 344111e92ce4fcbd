"""Opens the clients of GitHub and GitLab."""

from contextlib import AsyncExitStack
from dataclasses import replace

from bot.config.file import Config
from stores.code.github import GitHub
from stores.code.gitlab import GitLab
from stores.code.host import CodeHost
from stores.endpoint import Endpoint
from stores.types.confinement import EVERYWHERE, Confinement


def open_code_hosts(
    config: Config, stack: AsyncExitStack, within: Confinement = EVERYWHERE
) -> list[CodeHost]:
    """A confined channel's clients can read only the repositories of its own `[services]`."""
    own = [
        entry.repository
        for entry in config.services.values()
        if not within.namespaces or entry.namespace in within.namespaces
    ]
    hosts: list[CodeHost] = []
    for source, entry in config.code_hosts.items():
        site = entry.site
        if within:
            site = replace(site, repositories=[*filter(None, map(site.repository_in, own))])
        endpoint = Endpoint(entry.url, entry.token.get_secret_value(), ca_file=entry.ca_file)
        hosts.append((GitHub if source == "github" else GitLab)(endpoint, site))
        stack.push_async_callback(hosts[-1].aclose)
    return hosts
