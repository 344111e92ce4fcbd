"""The Web API's front door: encodings, tokens, rate limits, injected faults and the call log."""

import asyncio
import time
from dataclasses import dataclass, field

from aiohttp import web

from lab.slack.limits import RateLimiter, Refusal
from lab.slack.message import Json
from lab.slack.methods import Methods

BOT_TOKEN = "xoxb-lab"
APP_TOKEN = "xapp-lab"


@dataclass
class Call:
    method: str
    args: Json
    at: float = field(default_factory=time.monotonic)
    error: str | None = None


@dataclass
class Fault:
    """Spoils the next `times` calls of a method, or of any method for "*"."""

    method: str
    times: int = 1
    error: str | None = None
    status: int = 200
    retry_after: int = 1
    delay: float = 0
    drop_response: bool = False


class Gateway:
    def __init__(self, methods: Methods, *, rate_limits: bool) -> None:
        self.calls: list[Call] = []
        self.faults: list[Fault] = []
        self.revoked: set[str] = set()
        self.rate_limits = rate_limits
        self._methods = methods
        self._limiter = RateLimiter()

    async def handle(self, request: web.Request) -> web.Response:
        call = Call(request.match_info["method"], await _arguments(request))
        self.calls.append(call)
        fault = self._take_fault(call.method)
        if fault.error:
            call.error = fault.error
            return _failure(fault.error, fault.status, fault.retry_after)
        channel = call.args.get("channel", "")
        if self.rate_limits and (wait := self._limiter.retry_after(call.method, channel)):
            call.error = "ratelimited"
            return _failure(call.error, 429, wait)
        try:
            self._authenticate(request, call)
            body = self._methods.call(call.method, call.args)
        except Refusal as refusal:
            body = refusal.payload
            call.error = body["error"]
        if fault.delay:
            await asyncio.sleep(fault.delay)
        if fault.drop_response and request.transport:
            request.transport.abort()
        scopes = ",".join(sorted(self._methods.scopes))
        return web.json_response(body, headers={"x-oauth-scopes": scopes})

    def _take_fault(self, method: str) -> Fault:
        for fault in self.faults:
            if fault.method in (method, "*"):
                fault.times -= 1
                self.faults = [each for each in self.faults if each.times > 0]
                return fault
        return Fault(method)

    def _authenticate(self, request: web.Request, call: Call) -> None:
        bearer = request.headers.get("Authorization", "").removeprefix("Bearer ")
        token = call.args.pop("token", bearer)
        if not token:
            raise Refusal("not_authed")
        if token in self.revoked:
            raise Refusal("token_revoked")
        if token not in (BOT_TOKEN, APP_TOKEN):
            raise Refusal("invalid_auth")
        if (token == APP_TOKEN) != (call.method == "apps.connections.open"):
            raise Refusal("not_allowed_token_type")


async def _arguments(request: web.Request) -> Json:
    if request.content_type == "application/json" and request.can_read_body:
        body = await request.json()
    else:
        body = await request.post()
    return {key: value for key, value in {**request.query, **body}.items() if value is not None}


def _failure(error: str, status: int, retry_after: int) -> web.Response:
    headers = {"Retry-After": str(retry_after)} if status == 429 else {}
    return web.json_response(Refusal(error).payload, status=status, headers=headers)
