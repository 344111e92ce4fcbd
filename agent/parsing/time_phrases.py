"""Finds every time that a question names.

All are read as past times, in the asker's time zone unless another is given.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta, tzinfo
from zoneinfo import ZoneInfo

from agent.parsing.clauses import MAX_CHARACTERS, Clause, clauses_of, tidy
from agent.parsing.clocks import ClockTime, clocks_in
from agent.parsing.dates import PARTS, NamedDay, days_in
from agent.parsing.durations import DURATION, parse_duration
from agent.parsing.time_zones import zone_of
from stores.types.telemetry import DAY, HOUR, MINUTE, Window

# The minimum margin that is searched on each side of a named time.
_SLACK = HOUR / 2
# How far the asker's clock may be ahead of ours.
_GRACE = MINUTE
_MOST_READINGS = 3
_NIGHTFALL = 6 * HOUR
# Each phrase's range, as (oldest, newest) seconds ago.
_VAGUE = {
    "just now|(?:a )?moments? ago": (15 * MINUTE, 0),
    "a (?:little |short )?(?:while|bit) (?:ago|back)": (6 * HOUR, 0),
    "hours ago": (DAY, HOUR),
    "the other day|days (?:ago|back)|mid-?week": (7 * DAY, DAY),
    "this week": (7 * DAY, 0),
    "(?<!the )last week": (14 * DAY, 0),
}
_AGO = re.compile(rf"(?<![\w.])({DURATION}) ?(?:or so )?(?:ago|back)\b")
_LAST = re.compile(
    rf"\b(?:last|past) (?P<length>{DURATION}|half (?:an )?hour|(?:minute|hour|day|week)\b)"
    rf"|\bfor (?:about |around |like |~)?(?P<lasted>{DURATION}) ?now\b"
)
_UNTIL = re.compile(r" ?(?:-|–|—|->|→|to|and|until|till) ?(?:about |around |roughly |~)?")
_SINCE = re.compile(
    r"\b(?:since|after|from|(?P<calm>until|till|before))"
    r"(?: (?:about|around|roughly|like|last))? ?~?$"
)
# The time of a recovery also tells which incident is meant.
_ENDED = re.compile(r"\b(?:recovered|resolved|cleared|back to normal)\b")
# After these words, a clock time that cannot be parsed is reported to the asker.
_ANNOUNCED = re.compile(r"\b(?:at|since|around) $")
_UNSUPPORTED = re.compile(
    r"\b(?:last (?:month|quarter|year)|(?:\w+ )?(?:months?|years?) ago|tomorrow at \S+)\b"
)


@dataclass(frozen=True, slots=True)
class TimePhrase:
    # The stated time, and the wider window to search.
    core: Window
    window: Window
    # Its likely error, in seconds.
    precision: float
    # Whether it tells when the trouble began, which leaves the end open.
    is_onset: bool = False
    # Whether it is part of a guess, or the less likely reading of its words.
    is_doubtful: bool = False

    @classmethod
    def of(cls, window: Window) -> "TimePhrase":
        return cls(window, window, max(MINUTE, window.seconds / 20))

    @classmethod
    def since(cls, start: float, now: float, precision: float) -> "TimePhrase":
        return cls(Window(start, start + MINUTE), Window(start, now), precision, is_onset=True)

    @property
    def is_moment(self) -> bool:
        return self.core.seconds <= MINUTE


class TimeReader:
    """Combines a question's clock times, days and relative times into `TimePhrase`s."""

    def __init__(self, question: str, now: float, zone: ZoneInfo) -> None:
        self._text, self._now, self._zone = tidy(question)[:MAX_CHARACTERS], now, zone
        self._clauses = clauses_of(question)
        self._days = list(days_in(self._text, datetime.fromtimestamp(now, zone)))
        spans = [range(*day.match.span()) for day in self._days]
        self.clocks = [
            clock
            for clock in clocks_in(self._text)
            if not any(clock.match.start() in s for s in spans)
        ]

    def phrases(self) -> list[TimePhrase]:
        """Returns the times, the likeliest first. A time at which all was fine is left out."""
        found = [*self._of_clocks(), *self._relative()]
        # Beside an exact time, a whole day is mostly background.
        is_exact = any(self._clause(at).stance == "stated" for at, _ in found)
        found += [(at, replace(day, is_doubtful=is_exact)) for at, day in self._of_days()]
        kept = [
            replace(phrase, is_doubtful=phrase.is_doubtful or clause.stance != "stated")
            for at, phrase in found
            if (clause := self._clause(at)).stance != "dismissed" or _ENDED.search(clause.text)
            if 0 < phrase.window.start < self._now
        ]
        if all(phrase.is_doubtful for phrase in kept):
            kept[:1] = [replace(phrase, is_doubtful=False) for phrase in kept[:1]]
        return sorted(kept, key=lambda phrase: phrase.is_doubtful)

    def unread(self) -> str:
        """Returns the first phrase that is meant as a time and cannot be read, or ""."""
        phrases = [day.match[0] for day in self._days if day.is_unread]
        phrases += [
            clock.match[0]
            for clock in self.clocks
            if clock.match["iso"]
            or (clock.match["hour"] and self._follows(_ANNOUNCED, clock.match))
            if not any(moment <= self._now + _GRACE for moment in self.moments(clock))
        ]
        if not self.phrases():
            phrases += _UNSUPPORTED.findall(self._text)
        return next(iter(phrases), "")

    def moments(self, clock: ClockTime, partner: ClockTime | None = None) -> list[float]:
        """Returns the Unix times that `clock` may mean, the likeliest first.

        `partner` is the other end of its range, which may give the time zone.
        """
        typed = clock.match["zone"] or (partner and partner.match["zone"])
        try:
            zone = zone_of(typed, self._zone, self._now)[0] if typed else self._zone
            if clock.match["iso"]:
                moment = datetime.fromisoformat(clock.match["iso"].upper())
                return [moment.replace(tzinfo=moment.tzinfo or zone).timestamp()]
        except ValueError:
            return []
        return [moment for day in self._days_for(clock) for moment in self._on(day, clock, zone)]

    def _of_clocks(self) -> Iterator[tuple[int, TimePhrase]]:
        clocks = list(self.clocks)
        while clocks:
            clock = clocks.pop(0)
            at = clock.match.start()
            is_range = clocks and _UNTIL.fullmatch(
                self._text, clock.match.end(), clocks[0].match.start()
            )
            last = clocks.pop(0) if is_range else None
            for number, moment in enumerate(self.moments(clock, last)[:_MOST_READINGS]):
                phrase = self._range(moment, clock, last) if last else self._moment(moment, clock)
                yield at, replace(phrase, is_doubtful=number > 0)

    def _range(self, start: float, first: ClockTime, last: ClockTime) -> TimePhrase:
        ends = self.moments(last, first) or [self._now]
        # An end that is still in the future was parsed as yesterday's, so also try a day later.
        end = min((e for each in ends for e in (each, each + DAY) if e > start), default=self._now)
        window = Window(min(start, self._now), min(end, self._now))
        return TimePhrase(window, window, min(first.precision, last.precision))

    def _moment(self, moment: float, clock: ClockTime) -> TimePhrase:
        if self._is_onset(clock.match):
            return TimePhrase.since(min(moment, self._now - 1), self._now, clock.precision)
        if len(clock.match["iso"] or "") == len("2027-01-02"):
            return TimePhrase.of(Window(moment, min(moment + DAY, max(moment, self._now))))
        return self._around(moment, clock.precision, _SLACK)

    def _around(self, moment: float, precision: float, slack: float) -> TimePhrase:
        window = Window(min(moment - slack, self._now), min(moment + slack, self._now))
        return TimePhrase(Window(moment, moment + MINUTE), window, precision)

    def _relative(self) -> Iterator[tuple[int, TimePhrase]]:
        now, exact = self._now, list(_AGO.finditer(self._text))
        for found in exact:
            ago = parse_duration(found[1])
            precision = max(MINUTE, ago / 8)
            if self._follows(_SINCE, found):
                yield found.start(), TimePhrase.since(now - ago, now, precision)
            else:
                # "A few hours" may be two, or six.
                share = 1 if re.match("a few|few|several|a couple|couple", found[1]) else 1 / 4
                slack = max(_SLACK, ago * share)
                yield (
                    found.start(),
                    self._around(now - ago, max(precision, slack / 4 * (share == 1)), slack),
                )
        for found in _LAST.finditer(self._text):
            if found["lasted"]:
                ago = parse_duration(found["lasted"])
                yield found.start(), TimePhrase.since(now - ago, now, max(MINUTE, ago / 4))
            else:
                length = re.sub(
                    r"^(?=[mhdw][a-z]+$)", "1 ", found["length"].replace("half h", "half an h")
                )
                yield found.start(), TimePhrase.of(Window(now - parse_duration(length), now))
        for phrase, (oldest, newest) in _VAGUE.items() if not exact else ():
            if vague := re.search(rf"\b(?:{phrase})\b", self._text):
                yield vague.start(), TimePhrase.of(Window(now - oldest, now - newest))

    def _of_days(self) -> Iterator[tuple[int, TimePhrase]]:
        """Yields the days and parts of days to which no clock time belongs."""
        taken = {id(day) for clock in self.clocks for day in self._near(clock)}
        for day in self._days:
            if id(day) in taken or day.is_unread or (not day.part and self._has_part(day)):
                continue
            hours = day.hours
            dated = day.day or self._date_near(day.match.start())
            start, end = (self._at(dated, timedelta(hours=each), self._zone) for each in hours)
            # "Overnight" means the last night until this one is well under way.
            if start + bool(day.match["overnight"] and not dated) * _NIGHTFALL >= self._now:
                start, end = start - DAY, end - DAY
            since = self._follows(_SINCE, day.match)
            end = self._now if since and since[0].startswith("since") else min(end, self._now)
            yield day.match.start(), TimePhrase.of(Window(start, end))

    def _has_part(self, day: NamedDay) -> bool:
        """Whether a part of the day is named apart from it, as in "on Friday, in the evening"."""
        return any(each.part and not each.day for each in self._in_sentence(day.match.start()))

    def _date_near(self, at: int) -> date | None:
        return next((day.day for day in self._in_sentence(at) if day.day), None)

    def _in_sentence(self, at: int) -> list[NamedDay]:
        """Returns the days named in the same sentence, the nearest first, except dismissed ones."""
        own = self._clause(at)
        days = [
            day
            for day in self._days
            if (clause := self._clause(day.match.start())).sentence == own.sentence
            if clause is own or clause.stance == "stated"
        ]
        return sorted(
            days,
            key=lambda day: (self._clause(day.match.start()) is not own, _apart(day.match, at)),
        )

    def _near(self, clock: ClockTime) -> list[NamedDay]:
        """Returns the phrases that give it its date and its part of the day."""
        days = self._in_sentence(clock.match.start())
        dated = next((day for day in days if day.day or day.is_unread), None)
        parts = (day for day in days if day.part and (day is dated or not day.day))
        return [day for day in (dated, next(parts, None)) if day]

    def _days_for(self, clock: ClockTime) -> list[tuple[date | None, str]]:
        """Returns each date and part of the day on which it may lie. No date means the latest."""
        if near := self._near(clock):
            return [] if near[0].is_unread else [(near[0].day, near[-1].part)]
        others = [
            (day.day, day.part)
            for day in self._days
            if day.day and self._clause(day.match.start()).stance == "stated"
        ][:1]
        # In "We deployed yesterday. It has failed since 14:05", the time is today's.
        return [(None, ""), *others] if self._is_onset(clock.match) else [*others, (None, "")]

    def _on(self, day: tuple[date | None, str], clock: ClockTime, zone: tzinfo) -> list[float]:
        dated, part = day
        readings: Sequence[timedelta] = clock.readings
        if part:
            first, last = (timedelta(hours=each) for each in PARTS[part])
            # The small hours of Friday night are on Saturday.
            every = (each + timedelta(days=more) for more in (0, 1) for each in readings)
            hour = timedelta(hours=1)
            readings = [each for each in every if first - hour <= each <= last + hour][
                :1
            ] or readings
        moments = [self._at(dated, each, zone) for each in readings]
        if dated is None:
            before = datetime.fromtimestamp(self._now, zone).date() - timedelta(days=1)
            moments = [
                moment if moment <= self._now + _GRACE else self._at(before, each, zone)
                for moment, each in zip(moments, readings, strict=True)
            ]
        return sorted(
            (m for m in moments if m <= self._now + DAY), key=lambda m: (m > self._now + _GRACE, -m)
        )

    def _at(self, day: date | None, after_midnight: timedelta, zone: tzinfo) -> float:
        day = day or datetime.fromtimestamp(self._now, zone).date()
        return (datetime.combine(day, time(), zone) + after_midnight).timestamp()

    def _is_onset(self, found: re.Match[str]) -> bool:
        """Whether the time marks the problem's start: it follows "since" or "fine until"."""
        own = [d.match for d in self._days if 0 <= found.start() - d.match.end() <= len(" around ")]
        since = self._follows(_SINCE, found) or (own and self._follows(_SINCE, own[0]))
        if not (since and since["calm"]):
            return bool(since)
        earlier = [each for each in self._clauses if each.end <= since.start()]
        return any(each.stance == "dismissed" for each in earlier[-1:])

    def _follows(self, words: re.Pattern[str], found: re.Match[str]) -> re.Match[str] | None:
        return words.search(self._text, max(found.start() - 40, 0), found.start())

    def _clause(self, at: int) -> Clause:
        return next(clause for clause in self._clauses if at < clause.end)


def _apart(found: re.Match[str], at: int) -> int:
    return min(abs(found.start() - at), abs(found.end() - at))
