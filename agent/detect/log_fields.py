"""The fields of a JSON, logfmt or access line, and which of them hold its message."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from stores.logs.error_lines import METHOD, status_of

Fields = Mapping[str, str]

_MAX_CHARACTERS = 100_000
_MAX_DEPTH = 3
_MESSAGE_KEYS = ("msg", "message", "short_message", "@mt", "@m", "event", "log")
_ERROR_KEYS = ("err", "error", "exception", "err.message", "error.message")
_LEVEL_KEY = re.compile(r"(?i)(log[._]?)?level(_?name)?|lvl|severity(_?text)?|@l")
# Times, and the IDs that differ on every line.
_CLUTTER_KEY = re.compile(r"(?i)@?(t|ts|(asc|date)?time(stamp)?|time_\w+)|.*(trace|span)[_.-]?id")
_PAIR = re.compile(r'(?<!\S)([\w.@-]+)=(?:"((?:[^"\\]|\\.)*)"|(\S*))')
_REQUEST = re.compile(rf'"(?:\x1b\[\d+m)*({METHOD}) ([^\s?]+)\S* HTTP/')
# HAProxy's backend and server, which come before its five timers.
_BACKEND = re.compile(r" ([^\s/]+/[^\s/]+) -?\d+(?:/[-+]?\d+){4} ")


@lru_cache(maxsize=1024)
def _cached_fields(text: str) -> Fields:
    if text.startswith("{"):
        return _json_fields(text)
    if _PAIR.match(text):
        pairs = {key: _unescaped(quoted) or bare for key, quoted, bare in _PAIR.findall(text)}
        return pairs if message_keys(pairs) else {}
    if (request := _REQUEST.search(text)) and (status := status_of(text)):
        backend = {"backend": found[1]} if (found := _BACKEND.search(text)) else {}
        return {"method": request[1], "path": request[2], "status": status, **backend}
    return {}


def fields_of(text: str) -> Fields:
    """Parses a log line into fields, with nested keys joined by dots. Empty for plain text.

    The values are not redacted.
    """
    return _cached_fields(text.strip()) if len(text) <= _MAX_CHARACTERS else {}


def message_keys(fields: Fields) -> list[str]:
    """Returns the key of the line's message and the key of its error, leaving out any it lacks."""
    filled = {key.lower(): key for key, value in fields.items() if value.strip()}
    firsts = ([filled[k] for k in keys if k in filled][:1] for keys in (_MESSAGE_KEYS, _ERROR_KEYS))
    return [key for first in firsts for key in first]


def level_key(fields: Fields) -> str:
    return next(filter(_LEVEL_KEY.fullmatch, fields), "")


def other_fields(fields: Fields) -> dict[str, str]:
    """The fields that are not the message, the error, the level, a time or a trace's ID."""
    known = {*message_keys(fields), level_key(fields)}
    return {k: v for k, v in fields.items() if k not in known and not _CLUTTER_KEY.fullmatch(k)}


def _json_fields(text: str) -> Fields:
    try:
        return dict(_flattened(json.loads(text, parse_int=str, parse_float=str), "", _MAX_DEPTH))
    except (ValueError, RecursionError):
        return {}


def _flattened(document: Mapping[str, Any], prefix: str, depth: int) -> Iterator[tuple[str, str]]:
    for key, value in document.items():
        if isinstance(value, dict) and depth:
            yield from _flattened(value, f"{prefix}{key}.", depth - 1)
        elif value is not None:
            yield prefix + key, value if isinstance(value, str) else json.dumps(value)


def _unescaped(quoted: str) -> str:
    return re.sub(r'\\(["\\nt])', lambda m: {"n": "\n", "t": "\t"}.get(m[1], m[1]), quoted)
