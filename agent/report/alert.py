"""Writes what an alert's rule shows, and lists the other alerts that are firing."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from agent.health.alerts import ALERTS
from agent.report.facts import joined
from agent.report.result import Fact
from agent.scope import Scope
from agent.signals.rules.conditions import Term
from agent.signals.rules.objects import AlertObject
from agent.signals.rules.reading import (
    AlertReading,
    ConditionValues,
    Evaluation,
    KnownAlert,
    TermValues,
)
from agent.wording import clock, code, duration, excerpt, lapse, listing, plain, quantity
from stores.types.evidence import Reading
from stores.types.telemetry import DAY, HOUR, MINUTE, Query, Window

_LONGEST_NAME = 160
_RULES_SHOWN = 5
_OBJECTS_SHOWN = 2
_DETAILS_SHOWN = 3
# An operand has moved if it changed by `_MOVED`, and by at least `_MINOR` of the largest change
# among the operands.
_MOVED = 0.02
_MINOR = 0.2
_RELATIONS = {
    ">": "above",
    ">=": "at or above",
    "<": "below",
    "<=": "at or below",
    "==": "equal to",
    "!=": "not equal to",
}


def alert_lead(alert: AlertReading, scope: Scope) -> Fact:
    """Returns the opening sentences for an alert: its value, threshold and how long it has held."""
    name = code(excerpt(alert.name, 100)) if alert.name else "the alert"
    why = plain(excerpt(alert.reason, 160))
    if (evaluation := alert.evaluation) is None:
        if alert.state == "not_found":
            return Fact(f"I found no rule for {name} to check{f' ({why})' if why else ''}.")
        return Fact(f"I could not evaluate the rule of {name}: {why}.")
    about, main = _titled(alert.about), evaluation.main
    whose = f" for {about}" if about else ""
    term = _name(main.measured.term)
    if alert.holds:
        state = f"{about}: {_against(main)}" if about else _against(main)
        text = f"**{state}.** {_standing(alert, evaluation, name, scope)}{_time_left(evaluation)}"
    elif alert.state == "no_data":
        last = _last_seen(evaluation, scope)
        unknown = f"I can't tell whether the condition of {name} is met{whose}"
        text = f"**{unknown}:** {term} has no data{last}."
    elif evaluation.held:
        span = f"from {clock(evaluation.held.start, scope)} to {clock(evaluation.held.end, scope)}"
        ended = f"The condition of {name} is no longer met{whose}"
        text = f"**{ended}.** It was met {span}.{_now(main)}"
    else:
        seen = evaluation.grid.times[np.isfinite(main.measured.values)]
        start = clock(float(min(seen, default=evaluation.grid.window.start)), scope)
        verb = "has not been met in my data" if alert.is_reported else "has not been met"
        text = f"**The condition of {name} {verb}{whose} since {start}.**{_now(main)}"
    return _fact(text, evaluation, main.measured.term)


def alert_facts(alert: AlertReading, scope: Scope) -> list[Fact]:
    """Returns the lines about what moved, and about the rest of the rule."""
    if not (alert.holds and (evaluation := alert.evaluation)):
        return []
    moved = list(_courses(evaluation))
    also = [
        _fact(_against(each), evaluation, each.measured.term)
        for each in evaluation.also
        if math.isfinite(each.measured.values[-1])
    ]
    lines = (("What moved: ", moved), ("The rule also requires this: ", also))
    found = [joined(lead, facts, "; ") for lead, facts in lines if facts]
    found += _scrape_note(alert.about, evaluation)
    return found if moved else [*_earlier(evaluation, scope), *found]


def _scrape_note(about: AlertObject, evaluation: Evaluation) -> Iterator[Fact]:
    """Yields a warning if the rule is on `up` of a component, which is usually its exporter's."""
    is_component = about.entity and about.entity.kind not in ("service", "proxy")
    if is_component and {*evaluation.main.condition.metrics} == {"up"}:
        yield Fact(
            "This shows only that Prometheus cannot scrape it. "
            "If just its exporter is down, it may still be running"
        )


def other_alerts(
    alerts: Sequence[KnownAlert], led: AlertReading | None, window: Window
) -> list[Fact]:
    """Returns one line for the firing alerts and one for the pending, without the alert `led`."""
    lines, query = [], Query("prometheus", ALERTS, window)
    for is_pending, state in ((False, "firing"), (True, "pending")):
        objects: dict[str, dict[str, None]] = {}
        for each in alerts:
            is_led = led and (each.alert.name, each.about.title) == (led.name, led.about.title)
            if each.alert.is_pending == is_pending and not is_led:
                objects.setdefault(each.alert.name, {})[plain(excerpt(each.about.title, 80))] = None
        phrases = [
            f"{code(excerpt(name, 80))} ({listing(named, _OBJECTS_SHOWN)})"
            if (named := list(filter(None, titles)))
            else code(excerpt(name, 80))
            for name, titles in objects.items()
        ]
        if phrases:
            text = (
                f"{'Other alerts' if led else 'Alerts'} {state}: {listing(phrases, _RULES_SHOWN)}"
            )
            lines.append(Fact(text, (Reading(query, "observed", "metrics", text),)))
    return lines


def _titled(about: AlertObject) -> str:
    title = plain(excerpt(about.title, 120))
    # Redact name and value together, since the name may be what marks the value as a secret.
    pairs = about.details[:_DETAILS_SHOWN]
    details = ", ".join(code(excerpt(f"{name}={value}", 90)) for name, value in pairs)
    return f"{title} ({details})" if title and details else title or details


def _name(term: Term) -> str:
    return code(excerpt(term.name, _LONGEST_NAME))


def _against(read: ConditionValues) -> str:
    """Returns a clause with the newest value of the measured side, and the threshold."""
    condition, term = read.condition, read.measured.term
    name, value = _name(term), float(read.measured.values[-1])
    if condition.kind == "absence":
        return f"nothing matches {name}"
    if condition.forecast:
        series, ahead = condition.forecast
        name = f"the forecast of {_name(series)} for {duration(ahead)} from now"
    if not math.isfinite(value):
        return f"{name} meets the rule's condition"
    said = f"{name} is {_figure(value, term)}"
    if read.threshold is None or not math.isfinite(read.threshold[-1]):
        return said
    limit, relation = _figure(read.threshold[-1], term), _RELATIONS[condition.sign]
    if isinstance(condition.threshold, Term):
        return f"{said}, {relation} {_name(condition.threshold)} ({limit})"
    if condition.sign in ("==", "!="):
        return said if condition.sign == "==" else f"{said}, and should be {limit}"
    return f"{said}, {relation} the threshold of {limit}"


def _now(read: ConditionValues) -> str:
    term, value = read.measured.term, float(read.measured.values[-1])
    if not math.isfinite(value):
        return ""
    said = f" {_name(term)} is now {_figure(value, term)}"
    if read.threshold is None or not math.isfinite(read.threshold[-1]):
        return f"{said}."
    limit = _figure(read.threshold[-1], term)
    return f"{said}; the rule fires when it is {_RELATIONS[read.condition.sign]} {limit}."


def _standing(alert: AlertReading, evaluation: Evaluation, name: str, scope: Scope) -> str:
    assert evaluation.held is not None
    start, end = evaluation.held.start, evaluation.held.end
    since, lasted = clock(start, scope), lapse(end - start)
    if evaluation.is_open_ended:
        since, lasted = f"{since} or earlier", f"at least {lasted}"
    if end < scope.now - MINUTE:
        return f"The condition of {name} was met from {since} until at least {clock(end, scope)}."
    if not alert.is_reported:
        return f"The condition of {name} has been met since {since}, for {lasted} now."
    state = "is pending" if alert.is_pending else "is still firing"
    return f"{name[0].upper()}{name[1:]} {state}. This began at {since}, {lasted} ago."


def _time_left(evaluation: Evaluation) -> str:
    if (left := evaluation.seconds_left) is None:
        return ""
    step = DAY if left > 2 * DAY else HOUR / 2 if left > 1.5 * HOUR else 1
    return f" At this rate it runs out in about {lapse(step * round(left / step))}."


def _last_seen(evaluation: Evaluation, scope: Scope) -> str:
    times = evaluation.grid.times[np.isfinite(evaluation.main.measured.values)]
    return f" since {clock(float(times[-1]), scope)}" if len(times) else ""


def _earlier(evaluation: Evaluation, scope: Scope) -> Iterator[Fact]:
    """Yields the measured value from before the alert, unless it is only a flag that was 0."""
    main, term = evaluation.main, evaluation.main.measured.term
    if main.condition.kind == "absence":
        if last := _last_seen(evaluation, scope):
            yield _fact(f"It has been missing{last}", evaluation, term)
    elif evaluation.held and not evaluation.is_open_ended and "time()" not in term.name:
        was, now = _ends(main.measured, evaluation)
        if math.isfinite(was) and was != now and {was, now} != {0, 1}:
            text = f"Before {clock(evaluation.held.start, scope)} it was {_figure(was, term)}"
            yield _fact(text, evaluation, term)


def _courses(evaluation: Evaluation) -> Iterator[Fact]:
    """Yields how each operand changed, the largest change first. Yields nothing if none did."""
    main, parts = evaluation.main, [*evaluation.operands]
    parts = parts or ([evaluation.projected] if evaluation.projected else [])
    if isinstance(limit := main.condition.threshold, Term) and main.threshold is not None:
        values = main.threshold / main.measured.term.scale * limit.scale
        parts = [*(parts or [main.measured]), TermValues(limit, values)]
    ends = [(part, *_ends(part, evaluation)) for part in parts if math.isfinite(part.values[-1])]
    most = max((_change(was, now) for _, was, now in ends), default=0)
    if most < _MOVED:
        return
    for part, was, now in sorted(ends, key=lambda each: -_change(*each[1:])):
        before, after = _figure(was, part.term), _figure(now, part.term)
        if math.isnan(was):
            course = f"appeared, and is {after}"
        elif _change(was, now) >= max(_MOVED, _MINOR * most):
            course = f"{'rose' if now > was else 'fell'} from {before} to {after}"
        else:
            course = f"stayed {'at' if before == after else 'near'} {after}"
        yield _fact(f"{_name(part.term)} {course}", evaluation, part.term)


def _change(was: float, now: float) -> float:
    return 1 if math.isnan(was) else abs(now - was) / (max(abs(was), abs(now)) or 1)


def _ends(part: TermValues, evaluation: Evaluation) -> tuple[float, float]:
    """Returns a term's value before the condition held, and its last value.

    The former is a median, or the first value if the condition held from the start of the data.
    """
    known, start = np.isfinite(part.values), (evaluation.held or evaluation.grid.window).start
    earlier = part.values[known & (evaluation.grid.times < start)]
    if evaluation.is_open_ended or not len(earlier):
        earlier = part.values[known][: int(evaluation.is_open_ended)]
    return float(np.median(earlier)) if len(earlier) else math.nan, float(part.values[-1])


def _figure(value: float, term: Term) -> str:
    return quantity(float(value), term.unit) if value or term.unit == "ratio" else "0"


def _fact(text: str, evaluation: Evaluation, term: Term) -> Fact:
    said = text.replace("**", "").replace("\\", "")
    return Fact(text, (Reading(evaluation.query_of(term), "observed", evaluation.origin, said),))
