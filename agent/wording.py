"""Formats times, quantities and untrusted text, for people and for the model."""

import math
import re
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial

from agent.scope import Scope
from guards.redaction import redact
from stores.types.telemetry import DAY, HOUR, Window

_MARKUP = re.compile(r"[\\`*\[\]<>~&|]|(?<![^\W_])_|_(?![^\W_])")
# Control characters, lone surrogates, and the marks that hide text or reverse its direction.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\u200b\u202a-\u202e\u2066-\u2069]")
# NUL, which PostgreSQL refuses, and lone surrogates, which UTF-8 cannot encode. Truncated text can
# have them.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
# Longer than any secret that starts inside an excerpt, so that redaction sees it whole.
_REDACTION_MARGIN = 4000
# A date further from today than this is written with its year.
_WITHOUT_YEAR = 180 * DAY
_BYTES = ("B", "KiB", "MiB", "GiB", "TiB")


def clock(time: float, scope: Scope, *, seconds: bool = False) -> str:
    """Formats a time as `14:05`, or as `1 Jan 14:05` if it is not the asker's today."""
    moment = datetime.fromtimestamp(time, scope.zone)
    today = datetime.fromtimestamp(scope.now, scope.zone).date()
    form = "%H:%M:%S" if seconds else "%H:%M"
    return moment.strftime(form) if moment.date() == today else _dated(moment, form, scope)


def period(window: Window, scope: Scope) -> str:
    """Formats a window as its start and end times, with the name of their zone."""
    start, end = (datetime.fromtimestamp(each, scope.zone) for each in (window.start, window.end))
    # After a start with a date, a bare time would read as one of that same day.
    last = clock(window.end, scope) if start.date() == end.date() else _dated(end, "%H:%M", scope)
    return f"{clock(window.start, scope)}–{last} {end.tzname()}"


def _dated(moment: datetime, form: str, scope: Scope) -> str:
    if abs(scope.now - moment.timestamp()) > _WITHOUT_YEAR:
        return f"{moment:%Y-%m-%d {form}}"
    return f"{moment.day} {moment:%b {form}}"


def number(value: float) -> str:
    """Formats a number with three significant digits, or all whole ones: `0.0123`, `12,345`."""
    if not math.isfinite(value):
        return "NaN" if math.isnan(value) else f"{'+' if value > 0 else '-'}Inf"
    if 100 <= abs(value) < 1e15:
        return f"{value:,.0f}"
    return f"{value + 0.0:.3g}"


def duration(seconds: float) -> str:
    """Formats a duration, as in `320 ms`, `2.5 s`, `12 min` or `1.5 h`."""
    units = (("d", DAY, 2), ("h", HOUR, 1.5), ("min", 60, 2), ("s", 1, 0.9995), ("ms", 1e-3, 1))
    for name, size, least in units:
        if abs(seconds) >= size * least:
            return f"{number(seconds / size)} {name}"
    return f"{number(seconds * 1e6)} µs" if seconds else "0 ms"


def quantity(value: float, unit: str) -> str:
    """Formats a value with its unit. An unknown unit gives the bare number."""
    if not math.isfinite(value):
        return number(value)
    match unit:
        case "ratio":
            return f"{number(value * 100)}%"
        case "seconds":
            return duration(value)
        case "bytes":
            power = sum(abs(value) >= 1024**step for step in range(1, 5))
            return f"{number(value / 1024**power)} {_BYTES[power]}"
        case "cores":
            return f"{number(value)} cores"
        case "per_second":
            return f"{number(value)}/s"
    return number(value)


def in_one_unit(values: Sequence[float], unit: str) -> Callable[[float], str]:
    """Returns a formatter that writes all of `values` in one unit, so that they compare easily."""
    largest = max((abs(value) for value in values if math.isfinite(value)), default=0)
    if unit == "seconds" and largest:
        size, name = (1.0, "s") if largest >= 10 else (1e-3, "ms")
    elif unit == "bytes" and largest:
        power = sum(largest >= 1024**step for step in range(1, 5))
        size, name = 1024**power, _BYTES[power]
    else:
        return partial(quantity, unit=unit)
    return lambda value: f"{number(value / size)} {name}"


def rough(value: float, unit: str) -> str:
    """Like `quantity`, with two significant digits, for a figure from a sample."""
    return quantity(value if unit in ("bytes", "count") else float(f"{value:.2g}"), unit)


def lapse(seconds: float) -> str:
    """Formats a duration in whole seconds, or from two minutes on in whole minutes."""
    return duration(max(round(seconds), 1) if seconds < 120 else 60 * round(seconds / 60))


def counted(count: int, noun: str) -> str:
    """Formats a count with its noun: `1 line`, `1,200 lines`."""
    return f"{count:,} {noun}" if count == 1 or noun.endswith("s") else f"{count:,} {noun}s"


def listing(names: Sequence[str], limit: int) -> str:
    """Lists the first `limit` names: `a, b, c and 12 more`."""
    shown = ", ".join(names[:limit])
    return f"{shown} and {len(names) - limit:,} more" if len(names) > limit else shown


def one_line(text: str) -> str:
    return _UNPRINTABLE.sub("", " ".join(_COLOUR.sub("", text).split()))


def sanitised(text: str) -> str:
    """Returns untrusted text redacted, and without characters that a database cannot store."""
    return redact(_UNSTORABLE.sub("", text))


def excerpt(text: str, limit: int) -> str:
    """Returns the text as one line of at most `limit` characters.

    It is redacted before it is cut, because half a secret would no longer be recognised.
    """
    head = text[: limit + _REDACTION_MARGIN]
    if len(head) < len(text):
        # The word that this cut split may be the start of a secret.
        head = head.rpartition(" ")[0] or head
    line = one_line(redact(_COLOUR.sub("", head)))
    return line if len(line) <= limit and len(head) == len(text) else line[: limit - 1] + "…"


def urls_in(text: str) -> list[str]:
    """The web addresses in `text`, without the punctuation that follows them."""
    found = re.findall(r"https?://[\w.~:/?#@!$&+,;=%-]*[\w/=]", text, re.ASCII)
    return list(dict.fromkeys(found))


def value_of(field: str, value: str, limit: int) -> str:
    """Returns a field's value, redacted and cut. The field's name can mark it as a secret."""
    inside = value[: limit + _REDACTION_MARGIN].replace('"', "'")
    named = redact(f'{field.replace("=", "_")}="{inside}"')
    return excerpt(named.partition("=")[2].strip('"'), limit)


def code(text: str) -> str:
    """A Markdown code span that `text` cannot break out of."""
    return "`" + (one_line(text).replace("`", "'") or " ") + "`"


def plain(text: str) -> str:
    """Escapes `text` for one line of Markdown, so that it cannot format, link or cite."""
    return _MARKUP.sub(r"\\\g<0>", one_line(text))
