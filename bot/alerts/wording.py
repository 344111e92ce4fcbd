"""The Markdown of an alert thread's first message, and of its updates."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime

from agent.incidents.alerts import Alert, AlertState, GroupedAlert
from agent.scope import Scope
from agent.wording import clock, code, counted, excerpt, listing, plain
from bot.alerts.alert_thread import AlertThread, reported_state
from bot.alerts.notification import Notification

KINDS_SHOWN = 8
INSTANCES_SHOWN = 3

HIDDEN = (
    "⚠️ An alert is firing outside the clusters and namespaces that this channel may read, and no "
    "route sends it elsewhere. Check your alerting system, and add a route in oncall.toml."
)

_NO_PROOF = "That does not show that all is well."
_LEADS: dict[AlertState, str] = {
    "firing": "Now firing",
    "flapping": "Flapping, so not reported again until it settles",
    "resolved": "Resolved",
}


def root(thread: AlertThread, scope: Scope) -> str:
    members = thread.members
    firing = [member for member in members if member.alert.firing]
    shown = firing or members
    # With several rules, the lead alert's summary would seem to describe them all.
    summary = thread.lead.summary if _names(shown) == [thread.lead.name] else ""
    parts = [_headline(members, scope), plain(excerpt(summary, 500)), "\n".join(_kinds(shown))]
    return "\n\n".join(filter(None, [*parts, _left_out(thread)]))


def oversized(notification: Notification) -> str:
    first = "".join(f" The first of them is {code(alert.name)}." for alert in notification.alerts)
    return (
        f"⚠️ **I dropped a group of alerts, because its webhook was over 32 MiB.**{first} "
        "Check your alerting system. Set `max_alerts` on its webhook to make it smaller."
    )


def update(thread: AlertThread, scope: Scope) -> str:
    news = thread.news(scope.now)
    if all(reported_state(member, scope.now) == "resolved" for member in thread.members):
        return f"**{state(thread, scope)}**"
    parts = []
    for wanted, lead in _LEADS.items():
        if members := [member for member in news if reported_state(member, scope.now) == wanted]:
            is_proof = wanted != "resolved" or not _why_unevaluated(members)
            parts.append("\n".join([f"{lead if is_proof else 'Ended'}:", *_kinds(members)]))
    return "\n\n".join([f"**{state(thread, scope)}**", *parts])


def state(thread: AlertThread, scope: Scope) -> str:
    members = thread.members
    left = sum(reported_state(member, scope.now) != "resolved" for member in members)
    if left:
        return f"{left:,} of {counted(len(members), 'alert')} active."
    end = _moment(_end(members), scope)
    if why := _why_unevaluated(members):
        return f"No longer active since {end}, but the rule was not evaluated: {why}. {_NO_PROOF}"
    every = "The alert" if len(members) == 1 else f"All {len(members):,} alerts"
    return f"{every} resolved at {end}. {_left_out(thread)}".strip()


def _left_out(thread: AlertThread) -> str:
    if not thread.unsent:
        return ""
    return f"Left out for size: {counted(thread.unsent, 'more alert')}, which I do not track."


def _headline(members: Sequence[GroupedAlert], scope: Scope) -> str:
    firing = [member for member in members if member.alert.firing]
    names = _names(firing or members)
    title = f"**{plain(names[0])}**"
    if others := len(names) - 1:
        title = f"**Mixed alerts: {plain(names[0])} and {counted(others, 'other rule')}**"
    start = min(member.alert.started_at for member in members)
    if not firing:
        span = f"{clock(start, scope)} to {_moment(_end(members), scope)}"
        if why := _why_unevaluated(members):
            return f"⚪ {title}: active from {span}. The rule was not evaluated: {why}. {_NO_PROOF}"
        return f"✅ {title}: resolved. It fired from {span}"
    since = _moment(start, scope)
    if all(member.alert.unevaluated for member in firing):
        return f"⚠️ {title}: could not be evaluated since {since}: {_why_unevaluated(firing)}"
    part = f"{len(firing):,} of " if len(firing) < len(members) else ""
    return f"🔴 {title}: {part}{counted(len(members), 'alert')} firing since {since}"


def _names(members: Sequence[GroupedAlert]) -> list[str]:
    """Returns the names of their rules, the most severe first."""
    alerts = sorted((member.alert for member in members), key=lambda each: each.rank)
    return list(dict.fromkeys(alert.name for alert in alerts))


def _why_unevaluated(members: Sequence[GroupedAlert]) -> str:
    return next(filter(None, (member.alert.unevaluated for member in members)), "")


def _kinds(members: Sequence[GroupedAlert]) -> Iterator[str]:
    """Yields a line for each rule and object: the most severe first, then the most numerous."""
    kinds = defaultdict(list)
    for alert in (member.alert for member in members):
        kinds[alert.name, alert.severity, bool(alert.unevaluated), alert.about].append(alert)
    ranked = sorted(kinds.values(), key=lambda alike: (alike[0].rank, -len(alike)))
    yield from map(_kind, ranked[:KINDS_SHOWN])
    if rest := sum(map(len, ranked[KINDS_SHOWN:])):
        yield f"- and {rest:,} more. Ask me for `alerts` to see them all."


def _kind(alike: Sequence[Alert]) -> str:
    first = alike[0]
    notes = ", ".join(filter(None, (first.severity, first.unevaluated and "not evaluated")))
    places = (each.part for each in alike)
    shown = [code(excerpt(place, 60)) for place in dict.fromkeys(filter(None, places))]
    parts = (
        f"- {plain(first.name)}",
        f" ({plain(excerpt(notes, 60))})" if notes else "",
        f" on {plain(first.about)}" if first.about else "",
        f" ×{len(alike):,}" if len(alike) > 1 else "",
        f": {listing(shown, INSTANCES_SHOWN)}" if shown else "",
    )
    return "".join(parts)


def _end(members: Sequence[GroupedAlert]) -> float:
    return max(member.alert.ended_at or member.changed_at for member in members)


def _moment(time: float, scope: Scope) -> str:
    return f"{clock(time, scope)} {datetime.fromtimestamp(time, scope.zone).tzname()}"
