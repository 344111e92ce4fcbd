"""Reads one time or one window, as people and models write them."""

import re
from zoneinfo import ZoneInfo

from agent.parsing.clauses import tidy
from agent.parsing.clocks import clocks_in
from agent.parsing.durations import DURATION, parse_duration
from agent.parsing.time_phrases import TimeReader
from agent.parsing.time_zones import ZONE, zone_of
from agent.scope import Scope
from stores.types.telemetry import DAY, Window

__all__ = ["find_window", "guessed_zone", "parse_duration", "parse_time", "parse_window"]

# Matched before the question is lower-cased: only capitals tell a zone such as NPT from a word.
_ABBREVIATION = re.compile(r"\d(?::\d\d| ?[AaPp][Mm]) ?\(?(?!GET|PUT|POST)([A-Z]{2,4}T)\b")


def parse_time(text: str, now: float, zone: ZoneInfo) -> float:
    """One moment: `14:05`, `6h` (ago), `now-30m`, ISO 8601 or Unix time. Raises ValueError."""
    text = tidy(text)
    if text == "now":
        return now
    if re.fullmatch(r"\d{10}(\d{3}){0,3}(\.\d+)?", text):
        return float(text) / 10.0 ** (len(text.partition(".")[0]) - 10)
    if ago := re.fullmatch(rf"(?:now ?)?-? ?({DURATION})", text):
        return now - parse_duration(ago[1])
    reader = TimeReader(text, now, zone)
    for moment in (each for clock in reader.clocks for each in reader.moments(clock) if each > 0):
        return moment
    for phrase in reader.phrases():
        return phrase.core.start
    raise ValueError(f"{text[:40]!r} is not a time; write one like 14:05, 30m (ago) or ISO 8601")


def parse_window(start: str, end: str, scope: Scope) -> Window:
    """Returns a tool's window. The scope fills in what is left out. Raises ValueError."""
    if not start and not end:
        return scope.window
    last = min(parse_time(end, scope.now, scope.zone), scope.now) if end else scope.now
    first = parse_time(start, scope.now, scope.zone) if start else last - scope.window.seconds
    if first > last and any(clock.readings for clock in clocks_in(tidy(end))):
        # An end a little ahead of now was read as yesterday's.
        last = min(last + DAY, scope.now) if first - last > DAY / 2 else last
    if first > last:
        raise ValueError("the start is after the end, or in the future")
    return Window(min(first, last - 60), last)


def find_window(question: str, now: float, zone: ZoneInfo) -> Window | None:
    """Returns the time window that a question is about, or None if it names no time.

    "since 14:05" and "the last hour" run until now. "at 14:05" and "six hours ago" are imprecise,
    so they give a window around that moment.
    """
    return next((phrase.window for phrase in TimeReader(question, now, zone).phrases()), None)


def guessed_zone(question: str, now: float, zone: ZoneInfo) -> str:
    """Returns a sentence on how an unknown or ambiguous time zone was read, or ""."""
    for typed in _ABBREVIATION.findall(question):
        if not re.fullmatch(ZONE, typed.lower()):
            return f"I do not know the time zone {typed}, so I took the time to be in {zone}"
    for match in (clock.match for clock in clocks_in(tidy(question))):
        if match["zone"]:
            taken, guessed = zone_of(match["zone"], zone, now)
            if guessed:
                return f"I took {match['zone'].upper()} to mean the time in {taken}"
    return ""
