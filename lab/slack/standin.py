"""The stand-in as tests and the demo use it: act as people, read what the bot did, break things."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Self

from aiohttp import web

from lab.loopback import serve
from lab.slack.delivery import SIGNING_SECRET, Delivery
from lab.slack.gateway import APP_TOKEN, BOT_TOKEN, Call, Fault, Gateway
from lab.slack.message import File, Json, Message, as_typed
from lab.slack.methods import Methods
from lab.slack.workspace import APP, APPROVER, BOT, BOT_ID, CHANNEL, RESPONDER, TEAM, Workspace


class Slack:
    """One workspace on a loopback port.

        async with Slack() as slack:
            ...  # start the bot with slack.env
            await slack.connected()
            question = slack.mention("why is checkout failing?")
            card = await slack.wait_for("Approve", thread=question)
            slack.click(card, "Approve")

    The parts are open to tests: `workspace` (people, channels, groups, files), `delivery`
    (envelopes and their acks, duplicates, retries), `methods` (scopes, page size) and `gateway`
    (rate limits, revoked tokens). As in Slack, what is sent while nobody is connected is lost.
    """

    def __init__(self, *, rate_limits: bool = True) -> None:
        self.url = ""
        self.workspace = Workspace()
        self.delivery = Delivery()
        self.methods = Methods(self.workspace, self.delivery)
        self.gateway = Gateway(self.methods, rate_limits=rate_limits)
        self._stack = AsyncExitStack()

    async def __aenter__(self) -> Self:
        app = web.Application(client_max_size=64 * 2**20)
        app.router.add_route("*", "/api/{method}", self.gateway.handle)
        app.router.add_get("/socket", self.delivery.accept)
        app.router.add_post("/upload/{file}", self._receive_upload)
        app.router.add_get("/files-pri/{file}", self._send_file)
        app.router.add_post("/respond/{channel}/{ts}/{user}", self._receive_response)
        self.url = self.methods.url = await self._stack.enter_async_context(serve(app))
        self._stack.push_async_callback(self.delivery.aclose)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    @property
    def env(self) -> dict[str, str]:
        """The settings that connect a bot over Socket Mode."""
        return {**self._web_api_env, "SLACK_APP_TOKEN": APP_TOKEN}

    def use_http(self, port: int) -> dict[str, str]:
        """Sends signed requests to a bot on this port from now on, and returns its settings."""
        self.delivery.request_url = f"http://127.0.0.1:{port}/slack/events"
        return {**self._web_api_env, "SLACK_SIGNING_SECRET": SIGNING_SECRET, "PORT": str(port)}

    async def connected(self, count: int = 1, *, within: float = 60) -> None:
        await asyncio.wait_for(self.delivery.connected(count), within)

    def say(
        self,
        text: str,
        *,
        thread: Message | None = None,
        user: str = RESPONDER,
        channel: str = CHANNEL,
    ) -> Message:
        """Posts `text` as a person typed it."""
        message = self._draft(thread, channel)
        message.text, message.user = as_typed(text), user
        return self._publish(message)

    def mention(
        self,
        text: str,
        *,
        thread: Message | None = None,
        user: str = RESPONDER,
        channel: str = CHANNEL,
    ) -> Message:
        return self.say(f"<@{BOT}> {text}", thread=thread, user=user, channel=channel)

    def share(
        self, text: str, name: str, content: bytes, *, mimetype: str = "text/plain"
    ) -> Message:
        """Posts `text` with a file attached, as the responder."""
        file_id = f"F{len(self.workspace.files):08}"
        file = File(file_id, name, "", content, mimetype, f"{self.url}/files-pri/{file_id}")
        self.workspace.files[file_id] = file
        message = self._draft(None, CHANNEL)
        message.text, message.user = as_typed(text), RESPONDER
        message.subtype, message.files = "file_share", [file]
        return self._publish(message)

    def edit(self, message: Message, text: str) -> None:
        """Replaces a person's whole text, any mention included."""
        self.methods.edit(message, text=as_typed(text))

    def alert(
        self, title: str, text: str = "", *, channel: str = CHANNEL, **attachment: object
    ) -> Message:
        """Posts as Alertmanager does: another bot, no text, and everything in an attachment."""
        message = self._draft(None, channel)
        message.bot_id, message.username, message.subtype = "B0ALERTS", "Alerts", "bot_message"
        message.attachments = [
            {"color": "danger", "fallback": title, "title": title, "text": text, **attachment}
        ]
        return self._publish(message)

    def click(
        self, message: Message, button: str, *, user: str = APPROVER, value: str | None = None
    ) -> None:
        """Clicks the button with this label or action id. `value` forges the one it carries.

        To click a button that has since been edited away, pass a `copy.copy` taken earlier.
        """
        for each in message.buttons:
            if button in (each.get("action_id"), each["text"]["text"]):
                self.press(message, each if value is None else {**each, "value": value}, user)
                return
        raise LookupError(f"No button {button!r} in:\n{message.visible}")

    def press(self, message: Message, button: Json, user: str) -> None:
        """Sends the click on one of `message.buttons`."""
        now = self.workspace.next_ts()
        person = self.workspace.users[user]
        payload: Json = {
            "type": "block_actions",
            "api_app_id": APP,
            "team": {"id": TEAM},
            "user": {"id": user, "username": person.name, "team_id": person.team},
            "channel": {"id": message.channel},
            "container": {
                "type": "message",
                "message_ts": message.ts,
                "channel_id": message.channel,
                "is_ephemeral": bool(message.only_for),
            },
            "trigger_id": f"trigger-{now}",
            "response_url": f"{self.url}/respond/{message.channel}/{message.ts}/{user}",
            "actions": [{**button, "action_ts": now}],
        }
        if not message.only_for:
            payload["message"] = message.payload(with_metadata=True)
        self.delivery.send(payload)

    def thread(self, message: Message) -> list[Message]:
        """The thread that holds `message`, root first, ephemeral messages included."""
        return self.workspace.thread(message.channel, message.root)

    def replies(self, message: Message) -> list[Message]:
        """What the bot posted in the thread after `message`."""
        return [each for each in self.thread(message) if each.user == BOT and each.ts > message.ts]

    def transcript(self, thread: Message | None = None) -> str:
        """A thread, or the whole workspace, as text."""
        text = "\n\n".join(f"{self.author(each)}:\n{each.visible}" for each in self._all(thread))
        for user in self.workspace.users.values():
            text = text.replace(f"@{user.id}", f"@{user.name}")
        return text

    def author(self, message: Message) -> str:
        return self.workspace.users[message.user].name if message.user else str(message.username)

    def calls(self, method: str | None = None) -> list[Call]:
        return [call for call in self.gateway.calls if method in (None, call.method)]

    async def wait_for(
        self,
        wanted: str | Callable[[Message], object],
        *,
        thread: Message | None = None,
        within: float = 90,
    ) -> Message:
        """Returns the first message that is, or becomes, as wanted.

        A string is looked for in the visible text of the bot's messages; a function is given
        everyone's. `thread` narrows the search to that message and the later ones in its thread.
        """
        found: asyncio.Queue[Message] = asyncio.Queue()

        def consider(message: Message) -> None:
            if not message.deleted and _follows(message, thread) and _matches(message, wanted):
                found.put_nowait(message)

        for message in self._all(thread):
            consider(message)
        with self.workspace.watch(consider):
            try:
                return await asyncio.wait_for(found.get(), within)
            except TimeoutError:
                refused = {f"{call.method}: {call.error}" for call in self.calls() if call.error}
                raise TimeoutError(
                    f"No message matched {wanted!r} in {within} s. "
                    f"Refused calls: {sorted(refused)}\n\n{self.transcript(thread)}"
                ) from None

    def fail(
        self, method: str, error: str = "internal_error", *, status: int = 200, times: int = 1
    ) -> None:
        """Refuses the next calls of a method ("*" for any). Status 429 adds `Retry-After: 1`."""
        self.gateway.faults.append(Fault(method, times, error=error, status=status))

    def drop_response(self, method: str, *, times: int = 1) -> None:
        """Lets the next calls take effect, then cuts the connection instead of answering."""
        self.gateway.faults.append(Fault(method, times, drop_response=True))

    def delay_response(self, method: str, seconds: float, *, times: int = 1) -> None:
        """Lets the next calls take effect, and answers late."""
        self.gateway.faults.append(Fault(method, times, delay=seconds))

    async def disconnect(self, reason: str = "refresh_requested") -> None:
        await self.delivery.disconnect(reason)

    @asynccontextmanager
    async def outage(self) -> AsyncIterator[None]:
        """Drops every socket, answers every call with 503, and loses the events meanwhile."""
        fault = Fault("*", times=2**63, error="service_unavailable", status=503)
        self.gateway.faults.insert(0, fault)
        self.delivery.down = True
        try:
            await self.delivery.disconnect(None)
            yield
        finally:
            self.gateway.faults.remove(fault)
            self.delivery.down = False

    @property
    def _web_api_env(self) -> dict[str, str]:
        return {"SLACK_API_URL": f"{self.url}/api/", "SLACK_BOT_TOKEN": BOT_TOKEN}

    def _all(self, thread: Message | None) -> list[Message]:
        return self.thread(thread) if thread else list(self.workspace.messages.values())

    def _draft(self, thread: Message | None, channel: str) -> Message:
        if thread:
            return Message(thread.channel, self.workspace.next_ts(), thread_ts=thread.root)
        return Message(channel, self.workspace.next_ts())

    def _publish(self, message: Message) -> Message:
        self.methods.announce(self.workspace.post(message))
        return message

    async def _receive_upload(self, request: web.Request) -> web.Response:
        content = self.workspace.files[request.match_info["file"]].content = await request.read()
        return web.Response(text=f"OK - {len(content)}")

    async def _send_file(self, request: web.Request) -> web.Response:
        """Without the right to the file, Slack answers 200 with its sign-in page."""
        file = self.workspace.files[request.match_info["file"]]
        has_token = request.headers.get("Authorization") == f"Bearer {BOT_TOKEN}"
        if not has_token or "files:read" not in self.methods.scopes or file.content is None:
            return web.Response(
                text="<!DOCTYPE html><title>Slack</title>", content_type="text/html"
            )
        return web.Response(body=file.content, content_type=file.mimetype)

    async def _receive_response(self, request: web.Request) -> web.Response:
        """A click's `response_url`, which replaces the message or answers the clicker alone."""
        args = {**await request.json(), **request.match_info}
        self.gateway.calls.append(Call("response_url", args))
        method = "chat.update" if args.get("replace_original") else "chat.postEphemeral"
        return web.json_response(self.methods.call(method, args))


def _follows(message: Message, start: Message | None) -> bool:
    return start is None or (message.root == start.root and message.ts >= start.ts)


def _matches(message: Message, wanted: str | Callable[[Message], object]) -> bool:
    if isinstance(wanted, str):
        return message.bot_id == BOT_ID and wanted in message.visible
    return bool(wanted(message))
