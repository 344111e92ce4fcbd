"""`POST /alerts`: Alertmanager's webhook, and Grafana's, which extends it."""

import asyncio
import hmac
import json
import re
import time
from collections import defaultdict
from collections.abc import Mapping
from typing import Literal

import structlog
from aiohttp import web
from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from agent.health.severity import severity_in, severity_rank
from agent.incidents.alerts import Alert
from agent.wording import excerpt
from bot.alerts.fields import LONGEST_TEXT, digest, read_alert
from bot.alerts.notification import Notification
from bot.config.errors import ConfigError, reasons
from bot.config.file import Alerts
from bot.config.settings import Settings
from bot.wiring import Core
from stores.errors import DatabaseDown
from stores.types.telemetry import HOUR

log = structlog.get_logger()

LARGEST_BODY = 32 * 2**20
# The most alerts kept of one webhook for one channel. The thread says how many were left out.
MOST_ALERTS = 1500
# The sender retries a refused webhook. The channel is told only once in this time.
OVERSIZED_PAUSE = HOUR

_ALERTS_START = re.compile(r'"alerts"\s*:\s*\[\s*')


class _Wire(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)


class _SentAlert(_Wire):
    status: Literal["firing", "resolved"]
    labels: dict[str, str] = Field(min_length=1)
    annotations: dict[str, str] | None = None
    starts_at: AwareDatetime
    ends_at: AwareDatetime | None = None
    generator_url: str = Field("", alias="generatorURL")


class _Payload(_Wire):
    group_key: str
    alerts: list[_SentAlert] = Field(min_length=1)
    truncated_alerts: int = Field(0, ge=0, lt=10**9)


def alerts_route(core: Core) -> web.RouteDef:
    check_settings(core.settings, core.config.alerts)
    return web.post("/alerts", _Webhook(core).receive)


class _Webhook:
    def __init__(self, core: Core) -> None:
        self._core = core

    async def receive(self, request: web.Request) -> web.Response:
        _authenticate(request, self._core.settings.oncall.alert_secret.get_secret_value())
        body, now = await _body(request), time.time()
        try:
            if len(body) > LARGEST_BODY:
                await self._report_oversized(body, now)
                text = "The body is over 32 MiB. Set max_alerts on this webhook."
                raise web.HTTPRequestEntityTooLarge(LARGEST_BODY, len(body), text=text)
            by_channel = await asyncio.to_thread(self._routed, body, now)
            for channel, notification in by_channel.items():
                if channel:
                    await self._core.inbox.add(notification.item(channel))
        except DatabaseDown as error:
            raise web.HTTPServiceUnavailable(text="The database is down. Send it again.") from error
        if None in by_channel:
            text = "Some of these alerts match no route, and ONCALL_ALERT_CHANNEL is not set."
            raise web.HTTPUnprocessableEntity(text=text)
        return web.Response(status=202)

    def _routed(self, body: bytes, now: float) -> dict[str | None, Notification]:
        payload = _parse(body)
        by_channel = defaultdict(list)
        for alert in payload.alerts:
            by_channel[self._channel_for(alert.labels)].append(alert)
        return {channel: _notification(payload, each, now) for channel, each in by_channel.items()}

    async def _report_oversized(self, head: bytes, now: float) -> None:
        first = _first_alert(head)
        found = [_alert(first, now)] if first else []
        name = found[0].name if found else ""
        log.error("a webhook was too large, and its alerts were dropped", first_alert=name)
        if channel := self._channel_for(first.labels if first else {}):
            notification = Notification(group="", received_at=now, alerts=found, oversized=True)
            key = f"oversized:{digest(name)}:{now // OVERSIZED_PAUSE:.0f}"
            await self._core.inbox.add(notification.item(channel, key))

    def _channel_for(self, labels: Mapping[str, str]) -> str | None:
        return self._core.config.alert_channel(labels, self._core.settings.oncall.alert_channel)


def check_settings(given: Settings, alerts: Alerts) -> None:
    settings = given.oncall
    if not (settings.alert_channel or alerts.routes):
        raise ConfigError(
            "ONCALL_ALERT_SECRET is set, but alerts need ONCALL_ALERT_CHANNEL as well."
        )
    if settings.channels and settings.alert_channel not in (None, *settings.channels):
        raise ConfigError("ONCALL_ALERT_CHANNEL is not among ONCALL_CHANNELS.")
    if not given.port:
        raise ConfigError("ONCALL_ALERT_SECRET is set, but there is no PORT to serve /alerts on.")


def _authenticate(request: web.Request, secret: str) -> None:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if not (
        hmac.compare_digest(digest(token.strip()), digest(secret)) and scheme.lower() == "bearer"
    ):
        text = "Send ONCALL_ALERT_SECRET as a bearer token."
        raise web.HTTPUnauthorized(text=text, headers={"WWW-Authenticate": "Bearer"})


async def _body(request: web.Request) -> bytes:
    """Returns the body, or its first `LARGEST_BODY` + 1 bytes if it is longer."""
    try:
        return await request.content.readexactly(LARGEST_BODY + 1)
    except asyncio.IncompleteReadError as ended:
        return ended.partial
    except web.RequestPayloadError as error:
        raise web.HTTPBadRequest(text="The body cannot be decoded.") from error


def _parse(body: bytes) -> _Payload:
    try:
        return _Payload.model_validate_json(body.decode(json.detect_encoding(body)))
    except UnicodeDecodeError as error:
        raise web.HTTPBadRequest(text="The body is not UTF-8.") from error
    except ValidationError as error:
        why = reasons(error, lambda place: ".".join(place) or "body")
        text = f"This is not an Alertmanager or Grafana webhook. {excerpt(why, LONGEST_TEXT)}"
        raise web.HTTPBadRequest(text=text) from error


def _notification(payload: _Payload, alerts: list[_SentAlert], now: float) -> Notification:
    kept = alerts
    if len(alerts) > MOST_ALERTS:
        kept = sorted(alerts, key=_urgency)[:MOST_ALERTS]
        log.warning("alerts were left out of a webhook", count=len(alerts) - len(kept))
    return Notification(
        group=digest(payload.group_key),
        received_at=now,
        alerts=[_alert(alert, now) for alert in kept],
        unsent=payload.truncated_alerts + len(alerts) - len(kept),
    )


def _urgency(alert: _SentAlert) -> tuple[bool, int]:
    return alert.status != "firing", severity_rank(severity_in(alert.labels))


def _alert(alert: _SentAlert, now: float) -> Alert:
    def moment(given: AwareDatetime | None) -> float:
        """The time in seconds, or now if it is implausible. Year 1 means "not set"."""
        return given.timestamp() if given and 0 < given.timestamp() < now + HOUR else now

    return read_alert(
        alert.labels,
        alert.annotations or {},
        alert.generator_url,
        started_at=moment(alert.starts_at),
        ended_at=None if alert.status == "firing" else moment(alert.ends_at),
    )


def _first_alert(head: bytes) -> _SentAlert | None:
    """Returns the first alert in the start of a body, if it is there whole."""
    text = head.decode(errors="replace")
    start = _ALERTS_START.search(text)
    try:
        first = json.JSONDecoder().raw_decode(text, start.end())[0] if start else None
        return _SentAlert.model_validate(first)
    except (ValueError, RecursionError):
        return None
