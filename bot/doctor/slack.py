"""Slack's tokens and scopes, and the channels and approvers that the settings name."""

import asyncio
from collections.abc import Awaitable, Callable
from itertools import chain
from urllib.parse import urlsplit

from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from agent.wording import counted
from bot.config.errors import ConfigError
from bot.config.file import Config
from bot.config.settings import Settings
from bot.doctor.lines import Check, CheckResult, run
from bot.slack import connection
from bot.slack.access import Access
from bot.slack.api import FAILURES, error_code, is_rate_limit
from bot.slack.directory import Directory, Identity
from bot.slack.scopes import OPTIONAL_SCOPES, needed_scopes

_FIXES = {
    "channel_not_found": "Check the ID. If the channel is private, /invite the bot there.",
    "missing_scope": "Add the scope that is named above.",
    "no_such_subteam": "Check the ID, which is in the group's profile under Copy group ID.",
    "plan_upgrade_required": "User groups need a paid plan. List member IDs instead.",
    "user_not_found": "Check the ID, which is in their profile under Copy member ID.",
}


async def check(settings: Settings, config: Config) -> list[CheckResult]:
    if not (settings.slack.bot_token or settings.slack.app_token):
        text = "`oncall ask` works, but `oncall serve` needs SLACK_BOT_TOKEN and SLACK_APP_TOKEN."
        return [CheckResult("Slack", "warning", text)]
    async with connection.open_session() as session:
        client = connection.web_client(settings, session)
        us: asyncio.Future[Identity] = asyncio.Future()
        bot, events = await asyncio.gather(
            run("Slack", _bot(client, settings, us)), run("Slack", _events(client, settings))
        )
        # Both checks may report the same error.
        lines = list(dict.fromkeys(bot + events))
        if not us.done():
            return lines
        directory = Directory(client, us.result())
        access, channels = Access(settings.oncall, directory), _channels(settings, config)
        named = await asyncio.gather(
            *(run("Channels", _channel(client, access, each)) for each in channels),
            *(run("Approvers", _approver(client, directory, each)) for each in _approvers(config)),
        )
    return [*lines, *chain.from_iterable(named)]


async def _bot(client: AsyncWebClient, settings: Settings, us: asyncio.Future[Identity]) -> Check:
    connection.check_bot_token(settings)
    found = await _ask(client.auth_test(), lambda code: connection.refused("SLACK_BOT_TOKEN", code))
    us.set_result(connection.identity(found))
    yield "ok", f"Signed in to {found['team']} as @{found['user']}."
    headers = {name.lower(): value for name, value in found.headers.items()}
    if "x-oauth-scopes" not in headers:
        yield "warning", "Slack did not list the token's scopes. Compare them with the manifest."
        return
    granted = {scope.strip() for scope in headers["x-oauth-scopes"].split(",")}
    missing = {s: use for s, use in needed_scopes(settings.oncall).items() if s not in granted}
    fix = "Add it under OAuth & Permissions, and reinstall the app."
    for scope in OPTIONAL_SCOPES.keys() - granted:
        use = OPTIONAL_SCOPES[scope]
        yield "warning", f"Without the scope {scope}, the bot cannot {use}. {fix}"
    for scope, use in missing.items():
        yield "failed", f"The scope {scope} is missing, so the bot cannot {use}. {fix}"
    if not missing:
        yield "ok", "The token has every scope that the bot needs."


async def _events(client: AsyncWebClient, settings: Settings) -> Check:
    connection.check_tokens(settings)
    if token := settings.slack.app_token.get_secret_value():
        # The socket is not opened: it would take events away from a bot that is running.
        opening = client.apps_connections_open(app_token=token)
        opened = await _ask(opening, lambda code: connection.refused("SLACK_APP_TOKEN", code))
        await _reach(client, opened["url"])
        yield "ok", "SLACK_APP_TOKEN may open Socket Mode."
    else:
        yield "warning", "Events come over HTTP. The URL and signing secret cannot be tested here."


async def _reach(client: AsyncWebClient, socket_url: str) -> None:
    """Checks that the socket's host is reachable. A firewall may allow only Slack's API host."""
    url = urlsplit(socket_url)
    assert client.session is not None
    try:
        origin = f"{url.scheme.replace('ws', 'http')}://{url.netloc}"
        (await client.session.head(origin, proxy=client.proxy)).close()
    except FAILURES as error:
        raise ConfigError(
            f"Socket Mode's host, {url.hostname}, could not be reached ({error_code(error)}). "
            "Allow it in any firewall or proxy."
        ) from error


async def _channel(client: AsyncWebClient, access: Access, channel: str) -> Check:
    found = (await _ask(client.conversations_info(channel=channel), _about(channel)))["channel"]
    name = f"#{found['name']} ({channel})"
    if found.get("is_archived"):
        yield "failed", f"{name} is archived. Name another channel."
    elif not found.get("is_member"):
        yield "failed", f"The bot is not in {name}. /invite it there."
    elif refusal := await access.channel_refusal(channel):
        yield "failed", f"In {name}, the bot would refuse: {refusal}"
    else:
        yield "ok", f"The bot is in {name}."


async def _approver(client: AsyncWebClient, directory: Directory, slack_id: str) -> Check:
    if slack_id.startswith("S"):
        listing = client.usergroups_users_list(usergroup=slack_id)
        if members := (await _ask(listing, _about(slack_id)))["users"]:
            yield "ok", f"The group {slack_id} has {counted(len(members), 'member')}."
        else:
            yield "failed", f"The group {slack_id} is empty. Add members to it in Slack."
        return
    user = (await _ask(client.users_info(user=slack_id), _about(slack_id)))["user"]
    if user.get("deleted") or user.get("is_bot"):
        yield "failed", f"{slack_id} is a bot or a deactivated account. Name a person."
    elif (await directory.person(slack_id)).outsider:
        yield "failed", f"{slack_id} is in another organisation, so cannot approve. Name a member."
    else:
        yield "ok", f"{slack_id} is @{user['name']}."


def _channels(settings: Settings, config: Config) -> list[str]:
    routed = (route.channel for route in config.alerts.routes)
    named = {*settings.oncall.channels, settings.oncall.alert_channel, *config.channels, *routed}
    return sorted(filter(None, named))


def _approvers(config: Config) -> list[str]:
    clusters = (config.actions, *config.actions.cluster.values())
    lists = (each.approvers_in(name) for each in clusters for name in ("", *each.namespace))
    return sorted(frozenset().union(*lists))


def _about(slack_id: str) -> Callable[[str], ConfigError]:
    return lambda code: ConfigError(
        f"{slack_id}: Slack said {code}. {_FIXES.get(code, '')}".strip()
    )


async def _ask(
    call: Awaitable[AsyncSlackResponse], refused: Callable[[str], ConfigError]
) -> AsyncSlackResponse:
    """Makes the call once, and raises `ConfigError` if it fails. The bot itself would retry."""
    try:
        return await call
    except FAILURES as error:
        code = error_code(error)
        if not isinstance(error, SlackApiError):
            fix = "Check the network, any proxy, and SLACK_API_URL if it is set."
            raise ConfigError(f"Slack could not be reached ({code}). {fix}") from error
        if is_rate_limit(error) or error.response.status_code >= 500:
            raise ConfigError("Slack is busy or failing. Try again in a minute.") from error
        if not code:
            raise ConfigError(
                "The response is not from Slack's API. Check SLACK_API_URL."
            ) from error
        raise refused(code) from error
