"""Puts the core and Slack together, and runs them until asked to stop."""

import asyncio
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from typing import Any

import structlog
from aiohttp.web import RouteDef
from slack_bolt.async_app import AsyncApp
from slack_sdk.socket_mode.aiohttp import SocketModeClient
from slack_sdk.web.async_client import AsyncWebClient

from bot import web
from bot.alerts.dispatcher import Dispatcher
from bot.alerts.webhook import alerts_route
from bot.background import Background, run_together
from bot.metrics import Metrics
from bot.slack import connection
from bot.slack.access import Access
from bot.slack.approvals import Approvals
from bot.slack.approvers import Approvers
from bot.slack.cards import Cards
from bot.slack.catch_up import CatchUp
from bot.slack.conversation import Conversation
from bot.slack.directory import Directory
from bot.slack.listeners import Listeners
from bot.slack.poster import Poster
from bot.slack.watches import Watches
from bot.slack.workspace import Workspace
from bot.wiring import Core
from bot.worker import Handler, Worker
from stores.db.posts import Posts
from stores.db.retention import expire
from stores.errors import DatabaseDown
from stores.types.telemetry import DAY, HOUR

log = structlog.get_logger()

# Kubernetes and Heroku kill a process 30 seconds after SIGTERM.
DRAIN_SECONDS = 25
EXPIRY_INTERVAL = HOUR


async def serve(core: Core) -> None:
    """Serves Slack until it is cancelled, and then lets running work finish."""
    async with AsyncExitStack() as stack:
        session = await stack.enter_async_context(connection.open_session())
        slack = await _workspace(core, connection.web_client(core.settings, session))
        stack.push_async_callback(slack.background.aclose)
        slack.background.start(core.deps.sweeper.services())

        app = connection.bolt_app(core.settings, slack.client, slack.us)
        metrics, listeners = Metrics(), Listeners(core, slack)
        listeners.register(app)
        catch_up = CatchUp(core, slack, listeners)
        handlers = _handlers(core, slack, metrics, app)
        if not core.database.is_sqlite:
            handlers["thread"] = replace(handlers["thread"], prepare=catch_up.thread)
        worker = Worker(core.inbox, handlers, catch_up.holds_work)
        stack.push_async_callback(worker.drain, DRAIN_SECONDS)

        socket = await _socket(core, app, catch_up, stack)
        connected = socket.is_connected if socket else _always
        routes = [web.metrics_route(core, metrics), web.health_route(core, connected, worker)]
        await _open_port(core, routes if socket else [*routes, web.events_route(app)], stack)

        async def listen() -> None:
            if socket:
                await socket.connect()  # type: ignore[no-untyped-call]
            log.info("ready", team=slack.us.team, model=core.settings.oncall.model or None)
            await catch_up.run(connected)

        # Alerts are taken and posted even while the socket cannot be opened.
        await run_together(listen(), _expire_old_threads(core), worker.run())


async def _workspace(core: Core, client: AsyncWebClient) -> Workspace:
    us = await connection.identify(client)
    directory, posts = Directory(client, us), Posts(core.database)
    poster = Poster(client, posts, us.bot_id)
    return Workspace(
        client=client,
        us=us,
        directory=directory,
        access=Access(core.settings.oncall, directory),
        posts=posts,
        poster=poster,
        cards=Cards(core.ledger, core.deps.timelines, core.inbox, poster, posts, core.links),
        background=Background(),
    )


def _handlers(core: Core, slack: Workspace, metrics: Metrics, app: AsyncApp) -> dict[str, Handler]:
    """The handler of each kind of lane."""
    handlers = {
        "thread": Conversation(core, slack, metrics).handler,
        "alerts": Dispatcher(core, slack).handler,
        "watch": Watches(core, slack).handler,
    }
    if core.actions:
        approvers = Approvers(core.config.actions, slack.client, slack.directory)
        confined = {limits: each.actions for limits, each in core.confined.items() if each.actions}
        approvals = Approvals(
            core.actions, confined, core.inbox, slack.cards, slack.poster, approvers, core.config
        )
        approvals.register(app)
        handlers["action"] = approvals.handler
    return handlers


async def _open_port(core: Core, routes: list[RouteDef], stack: AsyncExitStack) -> None:
    settings = core.settings
    if settings.oncall.alert_secret:
        routes = [*routes, alerts_route(core)]
    if settings.port:
        await stack.enter_async_context(web.serving(routes, settings.oncall.host, settings.port))


async def _socket(
    core: Core, app: AsyncApp, catch_up: CatchUp, stack: AsyncExitStack
) -> SocketModeClient | None:
    """Socket Mode's client, not yet connected. None if events come over HTTP."""

    async def on_frame(_: object, frame: dict[str, Any], __: object) -> None:
        if frame.get("type") == "hello":
            catch_up.reconnected()

    if not (token := core.settings.slack.app_token.get_secret_value()):
        return None
    client = (await connection.socket_mode(app, token)).client
    stack.push_async_callback(client.close)
    client.message_listeners.append(on_frame)
    return client


async def _always() -> bool:
    """Reports that Slack is connected. HTTP events have no connection to lose."""
    return True


async def _expire_old_threads(core: Core) -> None:
    while True:
        with suppress(DatabaseDown):
            await expire(core.database, core.checkpoints, core.settings.oncall.retention_days * DAY)
        await asyncio.sleep(EXPIRY_INTERVAL)
