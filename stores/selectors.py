"""Quotes and escapes values for PromQL, LogQL and TraceQL, so that they stay values."""

import json
import re
from collections.abc import Iterable, Mapping

from stores.errors import BadQuery

_LABEL_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_METRIC_NAME = re.compile(r"[A-Za-z_:][A-Za-z0-9_:]*")
# Not `re.escape`: it also escapes spaces and line breaks, which some RE2 ports refuse.
_SPECIAL = re.compile(r"[\\.+*?()|\[\]{}^$]")


def quote(value: str) -> str:
    """A string literal, quotes included. All three languages read JSON's escapes."""
    return json.dumps(value.encode(errors="replace").decode(), ensure_ascii=False)


def escape(value: str) -> str:
    """A regular expression that matches just this text. It still has to be quoted."""
    return _SPECIAL.sub(r"\\\g<0>", value)


def any_of(values: Iterable[str]) -> str:
    """A quoted regular expression for the right side of `=~`."""
    return quote("|".join(escape(value) for value in sorted(set(values))))


def written(label: str) -> str:
    """Returns a label's name for a query, quoted if needed. Only Prometheus 3 has such names."""
    return label if _LABEL_NAME.fullmatch(label) else quote(label)


def matcher(label: str, value: str, sign: str = "=") -> str:
    return f"{written(label)}{sign}{quote(value)}"


def series_of(metric: str, *matchers: str) -> str:
    """A metric's selector: `up{job="a"}`, or `{"a.b",job="a"}` for a name that needs quotes."""
    if metric and not _METRIC_NAME.fullmatch(metric):
        metric, matchers = "", (quote(metric), *matchers)
    inside = ",".join(filter(None, matchers))
    return f"{metric}{{{inside}}}" if inside else metric


def selector(labels: Mapping[str, str]) -> str:
    """A selector for exactly these labels, such as `{a="1", b="2"}`."""
    return "{" + ", ".join(matcher(name, value) for name, value in labels.items()) + "}"


def path_name(label: str) -> str:
    """A label's name in a path of Prometheus's API, which has an escape of its own for it."""
    if _LABEL_NAME.fullmatch(label):
        return label
    return "U__" + re.sub("[^A-Za-z0-9]", lambda found: f"_{ord(found[0]):x}_", label)


def label_name(source: str, name: str) -> str:
    """Returns the name if it is safe in a URL's path, and raises `BadQuery` if not."""
    if not _LABEL_NAME.fullmatch(name):
        raise BadQuery(source, "a label name has only letters, digits and underscores")
    return name
