"""Parses another bot's Slack message as an alert.

The layouts of Datadog, PagerDuty and Opsgenie come from published samples, and have not been tested
against those services.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from agent.health.severity import is_severity
from agent.incidents.alerts import Alert
from agent.wording import excerpt
from bot.alerts.fields import (
    LONGEST_LABEL,
    NO_DATA,
    digest,
    expression_in,
    read_alert,
)
from bot.alerts.notification import Notification
from bot.alerts.titles import AlertTitle, read_title

LONGEST_TITLE = 1024
LONGEST_SUMMARY = 2000

_URL = re.compile(r"https?://[^\s<>]*[^\s<>).,*]")
_ONLY_MENTIONS = re.compile(r"(?:@\S+|:[\w+-]+:|\W)*+")
_SECTION = re.compile(r"^\*+(Firing|Resolved)\*+$", re.MULTILINE)
# One alert, as Grafana's default message and Alertmanager's `__text_alert_list` write it.
_LISTED = re.compile(
    r"^Labels:\n(?P<labels>(?: +- .*\n)++)Annotations:\n?"
    r"(?P<annotations>(?:(?!Source: |Silence: |Value: |Labels:$).+\n?|\n)*+)"
    r"(?:Source: (?P<source>\S+))?",
    re.MULTILINE,
)
_PAIR = re.compile(r"^ +- (\S+) = (.*(?:\n(?! +- ).+)*)", re.MULTILINE)
_ALERT_FIELD = re.compile(r"^\*?Alert:\*? +(.+)", re.MULTILINE)
_PRIORITY_FIELD = re.compile(r"(?im)^[^\w\n]*+(?:priority|severity)\W++(\w+)")


@dataclass(frozen=True, slots=True)
class BotPost:
    """Another bot's message as plain text. It is not yet redacted."""

    ts: str
    text: str
    # The titles of its attachments.
    titles: Sequence[str] = ()
    # A line for each button and linked title: its label and its address.
    links: Sequence[str] = ()


def notification_in(post: BotPost) -> Notification | None:
    """Returns the message's alerts, or None if it only reports an acknowledgement or such."""
    title = _title_of(post)
    if title.status == "handled":
        return None
    is_over = title.status == "resolved"
    listed = list(_listed_alerts(post, is_over=is_over))
    values = [] if listed else _value_digests(title)
    # Grafana's title starts with the rule's name only if its alerts are grouped by rule.
    has_one_rule = not listed or title.group.startswith(listed[0].labels["alertname"])
    return Notification(
        group=excerpt(title.group, LONGEST_LABEL),
        received_at=float(post.ts),
        alerts=listed or [_titled_alert(post, title)],
        message_ts=post.ts,
        resolves=values if is_over and has_one_rule else None,
    )


def _title_of(post: BotPost) -> AlertTitle:
    """Returns the first title that has a status, or else the attachment's, or the first line.

    In the body only a bracketed status counts, since a line there may start with "OK:".
    """
    lines = [line for line in post.text.splitlines() if not _ONLY_MENTIONS.fullmatch(line)]
    bracketed = [line for line in lines[1:] if line.startswith("[")][:1]
    candidates = [*post.titles[:1], *lines[:1], *bracketed] or [""]
    # Redact before parsing, since a secret may be recognised by the word before it.
    titles = [read_title(excerpt(line, LONGEST_TITLE)) for line in candidates]
    title = next((title for title in titles if title.status), titles[0])
    if title.names_group and (named := _ALERT_FIELD.findall(post.text)):
        # A common template gives every alert one title, and names each alert in the body.
        names = tuple(excerpt(name.strip(" *"), LONGEST_LABEL) for name in named)
        return replace(title, name=", ".join(dict.fromkeys(names)), values=names)
    return title


def _listed_alerts(post: BotPost, *, is_over: bool) -> Iterator[Alert]:
    """Yields the alerts that the message lists with their labels."""
    at = float(post.ts)
    first, *rest = _SECTION.split(post.text)
    for heading, text in [("", first), *zip(rest[::2], rest[1::2], strict=True)]:
        ended_at = at if is_over or heading == "Resolved" else None
        for found in _LISTED.finditer(text):
            labels, notes = (dict(_PAIR.findall(found[part])) for part in ("labels", "annotations"))
            if "alertname" in labels:
                source = found["source"] or ""
                yield read_alert(labels, notes, source, started_at=at, ended_at=ended_at)


def _titled_alert(post: BotPost, title: AlertTitle) -> Alert:
    """Returns the alert of a message that has only a title, some text and perhaps links."""
    at, lines = float(post.ts), [*post.text.splitlines(), *post.links]
    sources = {expression_in(url): url for line in lines for url in _URL.findall(line)}
    sources.pop("", None)
    runbooks = (url for line in lines if "runbook" in line.lower() for url in _URL.findall(line))
    alert = read_alert(
        {**title.labels, "alertname": title.name},
        {"runbook_url": next(runbooks, "")},
        # Several expressions belong to several rules, and the title does not say which is its own.
        next(iter(sources.values())) if len(sources) == 1 else "",
        started_at=at,
        ended_at=at if title.status == "resolved" else None,
    )
    stated = next(filter(is_severity, _PRIORITY_FIELD.findall(post.text)), "")
    # A name guessed from a title must not be stored as the label `alertname`.
    labels = {name: value for name, value in alert.labels.items() if name != "alertname"}
    return alert.model_copy(
        update={
            "fingerprint": " ".join(_value_digests(title)),
            "summary": excerpt(post.text, LONGEST_SUMMARY),
            "labels": labels,
            "severity": stated or title.severity or alert.severity,
            "unevaluated": NO_DATA if title.status == "no_data" else alert.unevaluated,
        }
    )


def _value_digests(title: AlertTitle) -> list[str]:
    """Returns a digest of each of the title's label values, which is enough to compare them."""
    return [digest(value)[:8] for value in title.values]
