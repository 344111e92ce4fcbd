"""Finds the days that a question names. "Friday" is the most recent Friday, today included."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from dateutil import parser

# Hours after the day's midnight. A night belongs to the day on which it begins.
PARTS = {
    "morning": (0, 12),
    "lunch": (11.5, 14),
    "afternoon": (12, 18),
    "evening": (17, 24),
    "night": (18, 32),
}
_DAYS_AGO = {
    "(?:the )?day before yesterday": 2,
    "yesterday|yday|last(?= night| evening)": 1,
    "today|this(?= morning| afternoon| evening| lunch)": 0,
}
_HOLIDAYS = {
    "new year'?s eve|nye": "dec 31",
    "new year'?s day": "jan 1",
    "christmas eve": "dec 24",
    "christmas day": "dec 25",
}

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
# "sat" and "sun" are ordinary words too, so they need a time or a date after them.
_WEEKDAY = (
    r"(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|mon|tues?|weds?|thu(?:rs?)?|fri"
    r"|(?:sat|sun)(?=,? (?:at )?\d))\b"
)
_NUMBER = r"(?<![:.\d])\d\d?(?:st|nd|rd|th)?\b(?![:.]\d| ?(?:[ap]m\b|%))"
_YEAR = r"(?:,? 20\d\d\b)?"
_DATE = (
    rf"{_MONTH} (?:the )?{_NUMBER}{_YEAR}|{_NUMBER}\.? (?:of )?(?!may (?:be|have)){_MONTH}{_YEAR}"
    r"|(?<![/.\w])\d\d?(?P<mark>[/.])\d\d?(?P=mark)20\d\d\b"
    r"|(?:(?<=\bon )|(?<=\bsince )|(?<=day ))\d\d?/\d\d?(?![/\d])"
    r"|the \d\d?(?:st|nd|rd|th)\b(?! (?!at|around|about|from|between|in|and|or|we|i)[a-z])"
)
_DAY = (
    rf"(?:{_WEEKDAY},? \(?)?(?P<date>{_DATE})|(?P<last>last )?(?P<weekday>{_WEEKDAY})"
    rf"|(?P<holiday>{'|'.join(_HOLIDAYS)})\b|(?P<relative>{'|'.join(_DAYS_AGO)})\b"
)
_PART = rf"(?P<part>{'|'.join(PARTS)})(?:time)?\b"
_OVERNIGHT = r"overnight|(?:in|during|of) the night|asleep|slept|(?:small|early|wee) hours"
_PHRASE = re.compile(
    rf"(?<![\w/-])(?:(?P<shade>early|mid|late|before|after)[ -](?:on |in )?)?"
    rf"(?:(?:{_DAY})(?:'s)?(?:,? (?:in the |at |around |late |early )?{_PART})?"
    rf"|(?P<tonight>tonight)|(?P<overnight>{_OVERNIGHT})\b|(?P<early>first thing)"
    rf"|(?:(?:in|during) the |(?=lunch)|(?<=mid[ -])|(?<=late )|(?<=early ))"
    rf"(?P<alone>{'|'.join(PARTS)})(?:time)?\b)(?!-\w)"
)
# Longer than any gap between two months that have the same day.
_MONTHS_TRIED = 3


@dataclass(frozen=True, slots=True)
class NamedDay:
    """A day or a part of one. `day` is None if the phrase gives no date, or an invalid one."""

    match: re.Match[str]
    day: date | None
    part: str

    @property
    def hours(self) -> tuple[float, float]:
        """Returns its start and its end, in hours after the day's midnight."""
        start, end = PARTS.get(self.part, (0, 24))
        middle = (start + end) / 2
        match self.match["shade"], self.part:
            case "before", "lunch":
                return PARTS["morning"][1] - 3, middle
            case "after", "lunch":
                return middle, PARTS["afternoon"][1] - 2
            case "late", _ if self.part != "night":
                return middle, end
        return start, end

    @property
    def is_unread(self) -> bool:
        return self.day is None and bool(self.match["date"])


def days_in(text: str, now: datetime) -> Iterator[NamedDay]:
    """Yields the days and parts of days that lower-case `text` names."""
    for found in _PHRASE.finditer(text):
        part = found["part"] or found["alone"] or ""
        part = "night" if found["overnight"] else "evening" if found["tonight"] else part
        part = "morning" if found["early"] else part
        yield NamedDay(found, _day(found, now.date()), part)


def _day(found: re.Match[str], today: date) -> date | None:
    if typed := found["relative"]:
        ago = (
            n
            for phrase, n in _DAYS_AGO.items()
            if re.match(phrase, found.string[found.start("relative") :])
        )
        return today - timedelta(days=next(ago))
    if typed := found["weekday"]:
        # The parser gives the first such day on or after its default.
        return _parsed(typed[:3], today - timedelta(days=7 if found["last"] else 6))
    if typed := found["holiday"]:
        return _latest(next(d for name, d in _HOLIDAYS.items() if re.match(name, typed)), today)
    return _latest(found["date"].removeprefix("the "), today) if found["date"] else None


def _latest(text: str, today: date) -> date | None:
    """Returns the latest date up to today that `text` can mean, in any order of day and month."""
    months = [(today.replace(day=1) - timedelta(days=28 * n)) for n in range(_MONTHS_TRIED)]
    defaults = [*months, date(today.year - 1, 1, 1)]
    found = (_parsed(text, each, dayfirst=first) for each in defaults for first in (True, False))
    # dateutil reads an impossible day number as a year, so check the day.
    numbers = set(map(int, re.findall(r"\d+", text)))
    return max((d for d in found if d and d <= today and d.day in numbers), default=None)


def _parsed(text: str, default: date, *, dayfirst: bool = False) -> date | None:
    try:
        start = datetime.combine(default, time())
        return parser.parse(text.replace(" the ", " "), default=start, dayfirst=dayfirst).date()
    except (ValueError, OverflowError):
        return None
