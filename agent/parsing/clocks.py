"""Finds the times of day in a question: `14:05`, "2pm", "around 3", "half past two"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

from agent.parsing.time_zones import ZONE
from stores.types.telemetry import HOUR, MINUTE

_HOURS = (
    *("one", "two", "three", "four", "five", "six"),
    *("seven", "eight", "nine", "ten", "eleven", "twelve"),
)
_MINUTES = {"five": 5, "ten": 10, "quarter": 15, "twenty five": 25, "twenty": 20, "half": 30}
_NAMED = {"noon": 12, "midday": 12, "midnight": 0}

_HOUR = rf"(?:\d\d?|{'|'.join(_HOURS)})"
_OFFSET = "|".join(_MINUTES).replace(" ", "[ -]")
_HALF = r"[ap]\.?m\b"
_LEADS = (
    *("at ", "around ", "about ", "roughly ", "approx ", "~"),
    *("since ", "from ", "between ", "until ", "till ", "after ", "before "),
    *(r"\d and ", r"\d to ", r"\d[-–]"),
)
_BEFORE = "|".join(rf"(?<=(?<![a-z]){lead})" for lead in _LEADS)
# A bare number is a time only if the words on both sides allow no other reading.
_AFTER = (
    r"(?= ?(?:$|[,?!;)]|\.(?!\d))| (?:this|today|yesterday|last|in the|on|or so|we|i|the|when|but"
    rf"|it|there|(?:and|to|until|till) (?:{_HOUR}\b(?! ?%)|[a-z]+))\b|[-–]\d)"
)
_CLOCK = re.compile(
    r"(?<![\w:./])(?:"
    r"(?P<iso>\d{4}-\d\d-\d\d(?:[t ]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?:[+-]\d\d:?\d\d)?)?)"
    r"|(?P<hour>\d\d?)(?::|h(?=\d\d\b))(?P<minute>\d\d)(?::(?P<second>\d\d))?"
    rf"|(?:{_BEFORE})(?P<digits>(?:[01]\d|2[0-3])\.?[0-5]\d)(?:{_AFTER}|(?= ?(?:ish|utc|z)\b))"
    rf"|(?P<dotted>\d\d?\.[0-5]\d)(?= ?{_HALF})"
    rf"|(?<!from )(?P<offset>{_OFFSET}) (?:(?P<way>past|to) |(?<=half ))(?P<base>{_HOUR})\b"
    r"(?! ?(?:%|of|min|hour|sec|day|time|[:.]\d))"
    rf"|(?P<past>{_OFFSET}) past\b|(?:{_BEFORE}):(?P<minutes>[0-5]\d)"
    rf"|(?P<named>{'|'.join(_NAMED)})"
    rf"|(?P<whole>{_HOUR})(?= ?-?(?:{_HALF}|o'?clock|ish\b)|(?:-|–| to )\d\d? ?{_HALF})"
    rf"|(?:{_BEFORE})(?P<bare>{_HOUR}){_AFTER}"
    rf")(?: ?(?P<half>{_HALF}))?(?: o'?clock)?(?P<ish> ?-?ish)?"
    rf"(?:(?: in)? ?\(?(?P<zone>{ZONE})\b\)?(?: time\b)?)?(?(iso)|(?!\w|:\d))"
)


@dataclass(frozen=True, slots=True)
class ClockTime:
    match: re.Match[str]
    # The offsets from midnight that it may mean, the literal one first. Empty if it is not a valid
    # time.
    readings: tuple[timedelta, ...]
    # Its likely error, in seconds.
    precision: float


def clocks_in(text: str) -> Iterator[ClockTime]:
    """Yields the clock times in lower-case `text`. An ISO 8601 time has no `readings`."""
    for found in _CLOCK.finditer(text):
        if found["iso"]:
            yield ClockTime(found, (), MINUTE)
            continue
        hour, minute, is_padded = _digits(found)
        hours = [hour]
        if found["past"] or found["minutes"]:
            hours = list(range(24))
        elif found["half"] and hour <= 12:
            hours = [hour % 12 + (12 if found["half"][0] == "p" else 0)]
        elif 0 < hour <= 12 and not is_padded:
            hours.append((hour + 12) % 24 if minute >= 0 else hour + 12)
        second = int(found["second"] or 0)
        is_time = hour < 24 and max(minute, second) < 60
        readings = (timedelta(hours=h, minutes=minute, seconds=second) for h in hours if is_time)
        # People round times, so a rounder time is less precise.
        rounding = next(each for each in (60, 15, 5, 1) if not minute % each)
        precision = {60: HOUR / 6, 15: 3 * MINUTE, 5: 2 * MINUTE}.get(rounding, MINUTE)
        yield ClockTime(found, tuple(readings), precision)


def _digits(found: re.Match[str]) -> tuple[int, int, bool]:
    """Returns the hour, the minute, and whether the hour is certainly on the 24-hour clock."""
    if typed := found["hour"]:
        return int(typed), int(found["minute"]), len(typed) == 2
    if typed := (found["digits"] or found["dotted"] or "").replace(".", ""):
        return int(typed[:-2]), int(typed[-2:]), True
    if typed := found["named"]:
        return _NAMED[typed], 0, True
    minute = _MINUTES.get((found["offset"] or found["past"] or "").replace("-", " "), 0)
    if found["past"] or found["minutes"]:
        return 0, int(found["minutes"] or minute), True
    typed = found["base"] or found["whole"] or found["bare"]
    hour = int(typed) if typed.isdigit() else _HOURS.index(typed) + 1
    return hour, -minute if found["way"] == "to" else minute, False
