"""Finds the one firing alert that a request means. If several fit, it refuses and lists them."""

import difflib
import re
from collections.abc import Sequence

from agent.actions.action import Impossible, NoSuchTarget, Parameters
from agent.actions.backend import ThreadSubject
from agent.topology.components import Labels
from agent.wording import code, counted, excerpt
from stores.alertmanager import FiringAlert

_LABEL = re.compile(r"""([\w.]+) ?= ?(?:"([^"]*)"|([^\s,{}]+))""")
_FILLER = re.compile(r"^(?:(?:the|this|that|it|alert)(?: |$))+| alert$", re.IGNORECASE)
# The pseudo-label that selects an alert by Alertmanager's ID, when its labels cannot be typed.
_ID = "fingerprint"
_TYPABLE = re.compile(r"[\w.]+=[A-Za-z0-9/](?:[\w.:/@-]*[A-Za-z0-9])?")
_LONGEST_LABEL = 600
_OPTIONS_SHOWN = 6


def find_alert(
    firing: Sequence[FiringAlert], request: Parameters, subject: ThreadSubject
) -> FiringAlert:
    name, labels = _split(request.target)
    places = {"cluster": request.cluster.strip(), "namespace": request.namespace.strip()}
    labels |= {label: value for label, value in places.items() if value}
    named = [alert for alert in firing if not name or alert.name.lower() == name.lower()]
    if name and not named:
        near = difflib.get_close_matches(name, {_shown_name(alert).lower() for alert in firing})
        hint = f" Did you mean {' or '.join(map(code, near))}?" if near else ""
        why = f"Alertmanager has no firing alert named {code(name[:80])}.{hint}"
        raise NoSuchTarget(why, misspelt=bool(near))
    found = [alert for alert in named if all(_has(alert, *pair) for pair in labels.items())]
    own = [each for each in subject.alerts if not name or _is_named(each, name)]
    if not (name or own):
        raise Impossible("Say which alert, as in `silence HighErrorRate for 2h`.")
    in_thread = {alert.fingerprint for each in own for alert in _same_as(each, found)}
    # Stay with the thread's own alerts, unless the request gives a name and other labels.
    if in_thread or not name or any(_lowered(labels) <= _lowered(each) for each in own):
        found = [alert for alert in found if alert.fingerprint in in_thread]
    elif subject.namespace and not labels:
        found = [alert for alert in found if alert.namespace in ("", subject.namespace)]
    if len(found) > 1:
        raise Impossible(
            f"That could be {counted(len(found), 'alert')}, and a silence is for one. "
            f"Say which: {_options(found)}."
        )
    if not found:
        others = f" These are: {_options(named)}." if name else ""
        raise Impossible(f"That alert is not firing in Alertmanager now.{others}")
    return found[0]


def shown_value(label: str, value: str) -> str:
    """Returns a label's value, redacted and shortened. The label's name can mark it as a secret."""
    return excerpt(f"{label.replace('=', '')}={value}", _LONGEST_LABEL).partition("=")[2]


def _split(target: str) -> tuple[str, dict[str, str]]:
    """Reads `NAME label=value …` or `NAME{label="value"}`. The name is "" for "this alert"."""
    labels = {label.lower(): quoted or bare for label, quoted, bare in _LABEL.findall(target)}
    words = " ".join(re.sub(r"[`{},]", " ", _LABEL.sub(" ", target)).split())
    return labels.pop("alertname", "") or _FILLER.sub("", words), labels


def _has(alert: FiringAlert, label: str, value: str) -> bool:
    """Whether the alert has this label. Case is ignored, as an order is read in lower case."""
    known = {_ID: alert.fingerprint} | {name.lower(): each for name, each in alert.labels.items()}
    return (known | {"namespace": alert.namespace}).get(label, "").lower() == value.lower()


def _is_named(thread_alert: Labels, name: str) -> bool:
    """Whether the thread's alert has this name. Another bot's title may hold more words."""
    return f" {name.lower()} " in f" {thread_alert.get('alertname', '').lower()} "


def _same_as(thread_alert: Labels, alerts: Sequence[FiringAlert]) -> list[FiringAlert]:
    """Returns the firing alerts that match the thread's alert, which may have fewer labels."""
    fitting = [alert for alert in alerts if _fits(alert, thread_alert)]
    return [alert for alert in fitting if len(alert.labels) == len(thread_alert)] or fitting


def _lowered(labels: Labels) -> set[tuple[str, str]]:
    return {(label.lower(), value.lower()) for label, value in labels.items()}


def _fits(alert: FiringAlert, thread_alert: Labels) -> bool:
    return _is_named(thread_alert, alert.name) and all(
        value in (own := alert.labels.get(label, ""), shown_value(label, own))
        for label, value in thread_alert.items()
        if label != "alertname"
    )


def _options(alerts: Sequence[FiringAlert]) -> str:
    """Returns, for the first few alerts, the words that select each one."""
    shown = ", ".join(code(_selector(alert, alerts)) for alert in alerts[:_OPTIONS_SHOWN])
    rest = len(alerts) - _OPTIONS_SHOWN
    return f"{shown} and {rest:,} more" if rest > 0 else shown


def _selector(alert: FiringAlert, among: Sequence[FiringAlert]) -> str:
    """Returns the alert's name, with enough labels to tell it from the others of that name."""
    rivals = [other for other in among if other is not alert and other.name == alert.name]
    words = [_shown_name(alert)]
    for label, value in sorted(alert.labels.items(), key=lambda pair: pair[0] == "instance"):
        left = [other for other in rivals if _has(other, label.lower(), value)]
        typable = _TYPABLE.fullmatch(f"{label}={value}") and shown_value(label, value) == value
        if typable and (len(left) < len(rivals) or (len(among) == 1 and label != "alertname")):
            words.append(f"{label}={value}")
            rivals = left
    return " ".join([*words, f"{_ID}={alert.fingerprint}"] if rivals else words)


def _shown_name(alert: FiringAlert) -> str:
    return shown_value("alertname", alert.name)
