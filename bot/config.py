"""The settings that have structure, from `oncall.toml`. The file is optional."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from agent.knowledge import ServiceEntry
from bot.mistakes import Mistake, read_settings_file, reasons
from bot.settings import ChannelId, Settings
from guards.policy import Policy


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


class ChannelEntry(_Table):
    namespace: str = ""
    """The namespace meant when a question names none."""


class Config(_Table):
    actions: Policy = Policy()
    channels: dict[ChannelId, ChannelEntry] = {}
    services: dict[str, ServiceEntry] = {}


def load_config(settings: Settings) -> Config:
    path = settings.oncall.config or Path("oncall.toml")
    given = _read(path) if path.is_file() else {}
    overrides = {"approvers": settings.oncall.approvers, "namespaces": settings.oncall.namespaces}
    overrides = {key: value for key, value in overrides.items() if value}
    if isinstance(given.setdefault("actions", {}), dict):
        given["actions"] |= overrides

    def name(place: Sequence[str]) -> str:
        if place[0] == "actions" and place[-1] in overrides and len(place) == 2:
            return f"ONCALL_{place[1].upper()}"
        return f"{path}: {'.'.join(place)}" if path.is_file() else "ONCALL_NAMESPACES"

    try:
        return Config.model_validate(given)
    except ValidationError as error:
        raise Mistake(reasons(error, name)) from error


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_settings_file(path))
    except tomllib.TOMLDecodeError as error:
        raise Mistake(f"{path}: {error}") from error
