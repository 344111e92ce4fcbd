"""Reads the title of another bot's alert.

Alertmanager, Grafana   [FIRING:2] values of the group's labels (values that its alerts share)
Datadog                 [P2] [Triggered on {host:a}] name, or Triggered: name
PagerDuty               :red_circle: *title (link to the incident)*
Opsgenie                #42: title, and later: somebody closed alert #42 (link) "title"

The title of a PagerDuty incident or an Opsgenie alert is often in one of the first two forms.
"""

import re
from dataclasses import dataclass, field, replace
from typing import Literal

from agent.health.severity import is_severity

# "handled" is a person's action on an alert, such as acknowledging it.
AlertStatus = Literal["firing", "no_data", "resolved", "handled"]

_STATUSES: dict[AlertStatus, str] = {
    "resolved": "resolved|(?:warn )?recovered|ok|closed",
    "no_data": "(?:re-)?no data",
    "firing": "firing|alerting|(?:re-)?triggered|re-warn|re-?notify",
    "handled": "acknowledged",
}
_ANY_STATUS = "|".join(f"(?P<{name}>{words})" for name, words in _STATUSES.items())
_STATUS = re.compile(
    rf"(?:{_ANY_STATUS})(?::(?P<count>\d+))?(?:, ?resolved:\d+)?"
    r"(?: on \{(?P<scope>[^{}]*)\})?",
    re.IGNORECASE,
)
_SEVERITY = re.compile(r"(?P<word>\w+)(?: on \{(?P<scope>[^{}]*)\})?")
_DECORATION = re.compile(r"(?::[\w+-]+:|@\S+|[^\w\[(#])*+")
_TAG = re.compile(r"\[(?P<bracketed>(?:\{[^{}]*\}|[^\]])*+)\]:?|(?P<word>[\w -]{1,20}):(?!\S)")
_LINK = re.compile(r" ?\(https?://\S+\)")
_SHARED_VALUES = re.compile(r"(?P<group>.*?) ?\((?P<shared>(?:[^()]|\([^()]*\))*+)\)")
# A rule's name has an inner capital or an underscore, and a Kubernetes name has neither.
_RULE_NAME = re.compile(r"(?=\w*[a-z])[A-Z][a-z\d]*[A-Z]\w*|[A-Za-z]\w*_\w+|Watchdog", re.ASCII)

_PAGERDUTY = re.compile(r"https://[\w.-]+\.pagerduty\.com/incidents/(\w+)")
_OPSGENIE_ALERT = re.compile(r"#(?P<number>\d+): (?P<title>.+)")
_OPSGENIE_ACTION = re.compile(
    r"(?P<action>.{1,200}?) alert #(?P<number>\d+)(?: \(https://\S+\))? \"(?P<title>.*)\""
)


@dataclass(frozen=True, slots=True)
class AlertTitle:
    name: str
    # The key that all messages about this alert share, from the first to the resolution.
    group: str
    # None if the title does not say.
    status: AlertStatus | None = None
    severity: str = ""
    labels: dict[str, str] = field(default_factory=dict)
    # The label values that tell it from other alerts, where a group may hold several rules.
    values: tuple[str, ...] = ()
    # True if `name` is only the title of a group, which different rules may share.
    names_group: bool = False


def read_title(line: str) -> AlertTitle:
    if action := _OPSGENIE_ACTION.match(line):
        status: AlertStatus = "resolved" if action["action"].endswith(" closed") else "handled"
        return _paged(action["title"], f"Opsgenie {action['number']}", status)
    if incident := _PAGERDUTY.search(line):
        is_green = line.startswith(":large_green_circle:")
        return _paged(line, f"PagerDuty {incident[1]}", "resolved" if is_green else None)
    if alert := _OPSGENIE_ALERT.match(_undecorated(line)):
        return _paged(alert["title"], f"Opsgenie {alert['number']}", None)
    return _tagged(line)


def _paged(text: str, group: str, status: AlertStatus | None) -> AlertTitle:
    """Parses a title that PagerDuty or Opsgenie forwards under its own ID."""
    inner = _tagged(text)
    return replace(inner, group=group, status=status or inner.status or "firing", values=())


def _tagged(line: str) -> AlertTitle:
    """Takes the status and the severity off the start of a title. Other tags stay in its name."""
    rest, kept = _undecorated(_LINK.sub("", line)), []
    status: AlertStatus | None = None
    severity = scope = count = ""
    while not count and (tag := _TAG.match(rest)):
        text = tag["bracketed"] or tag["word"] or ""
        if not status and (found := _STATUS.fullmatch(text)):
            status = next(name for name in _STATUSES if found[name])
            scope, count = found["scope"] or scope, found["count"] or ""
            # Alertmanager writes no count in a resolution.
            count = count or "1" * (text in ("FIRING", "RESOLVED") and not tag["word"])
        elif (found := _SEVERITY.fullmatch(text)) and is_severity(found["word"]):
            severity, scope = severity or found["word"], found["scope"] or scope
        elif tag["word"]:
            break
        else:
            kept.append(tag[0])
        rest = rest[tag.end() :].lstrip(" *")
    rest = rest.strip(" *")
    if count:
        return _of_group(rest, count, status, severity)
    name = " ".join([*kept, rest]).strip()
    labels = {key: value for key, _, value in (t.partition(":") for t in scope.split(",")) if value}
    return AlertTitle(name, f"{name} {scope}".strip(), status, severity, labels)


def _of_group(text: str, count: str, status: AlertStatus | None, severity: str) -> AlertTitle:
    """Parses Alertmanager's default title: "GROUP VALUES (OTHER COMMON VALUES)".

    The title has label values without their names. The value of `alertname` sorts first: before the
    brackets if alerts are grouped by it, or else inside them.
    """
    parts = _SHARED_VALUES.fullmatch(text)
    group, shared = (parts["group"], parts["shared"].split()) if parts else (text, [])
    words = group.split()
    severity = severity or next(filter(is_severity, reversed([*words, *shared])), "")
    if words and _RULE_NAME.fullmatch(words[0]):
        return AlertTitle(words[0], group, status, severity)
    if shared and _RULE_NAME.fullmatch(shared[0]):
        return AlertTitle(shared[0], group, status, severity, values=tuple(shared))
    # A different count may mean a different rule, so the count is part of the name. Several words
    # with no brackets after them are a sentence from a custom template.
    name = f"{count} alerts: {text}" if count != "1" and (shared or len(words) < 2) else text
    return AlertTitle(name, group, status, severity, values=tuple(shared), names_group=True)


def _undecorated(line: str) -> str:
    """Returns the line without the emoji, mentions and punctuation that it starts with."""
    return _DECORATION.sub("", line, count=1)
