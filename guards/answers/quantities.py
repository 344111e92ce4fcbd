"""Finds the figures in a text, and skips the digits that are names, times and dates."""

import re
from dataclasses import dataclass, replace

from guards.answers.units import (
    FACTOR,
    MINUTES_OR_MILLICORES,
    PLAIN,
    Kind,
    Unit,
    unit_before,
    units_at,
)

# Each maps to one character, so that positions stay the same.
_SIGNS = str.maketrans("٫٬٪．％：\u00a0\u202f\u2009’*", ".,%.%:   ' ")

CLOCK = re.compile(r"(?<![\d.])(?<!\d:)(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?(?!\d)")
ABOUT = re.compile(
    r"(?:[~≈约約약]|(?<!最)近|大概|差不多|\b(?:about|around|roughly|approx\w*\.?|nearly"
    r"|almost|near|close to|some|ca\."
    r"|etwa|rund|knapp|fast|ungefähr|gegen|environ|près de|presque|un[oa]s|casi|cerca de|aprox\w*"
    r"|circa|gut|nahezu|alrededor del?|en torno al?|quase|uns|umas"
    r"|(?:por volta|em torno|perto) d\w+"
    r"|около|примерно|почти|حوالي|लगभग)|およそ)(?: an?)?[ *_`]*$",
    re.IGNORECASE,
)
_MONTH = r"(?-i:Jan|Feb|M[aä]r|Apr|Ma[yi]|Jun|Jul|Aug|Sep|O[ck]t|Nov|De[cz])[a-z]{0,6}\b"
_NOT_A_FIGURE = re.compile(
    "|".join(
        (
            r"(?<!\d)\d{4}[-/]\d\d[-/]\d\d(?:T[\d:.]+(?:Z|[+-][\d:]+)?)?",
            r"(?<![\d.])\d\d?[./]\d\d?[./]20\d\d",
            CLOCK.pattern,
            rf"(?<![\d.])\d\d?\.? {_MONTH}(?: 20\d\d)?|\b{_MONTH} \d\d?(?![\d:%.])(?:, 20\d\d)?",
            r"(?<![\d.])\d\d?(?:\.\d\d)? ?(?:[ap]\.?m\b|uhr\b|o'clock)",
            r"(?<!\d)(?:\d{1,4}[年月日]|\d\d?[時点时시](?!間|간) ?(?:\d\d?[分분])?)",
            r"(?<![\d.])(?:\d\d? ?h ?[0-5]\d(?! ?m|\d)|24/7|50[/-]50(?![\d%]))",
            r"(?<![a-z])(?:utc|gmt) ?[+−-][\d:]+",
            r"(?<![\d.])\d+(?:st|nd|rd|th|xx)",
            r"(?<=percentil )\d\d",
            r"(?<!\d)\d\d(?=[.e]? ?(?:per[cz]entil|centile|パーセンタイル|分位|-й))",
            r"(?<![\d.])1(?= ?[秒分]間?(?:あたり|に))",
            # Versions and addresses, which thousands such as 1.234.567 are not.
            r"(?<![\d.])(?!\d{1,3}(?:\.\d{3})+(?!\.?\d))\d+(?:\.\d+){2,}",
            # Names: p99, e3, v1.4, pod-7d9f8, and hex that begins with a digit.
            r"(?<![a-z\d_.])(?!x\d+(?:\.\d+)?(?![\w-]))[a-z_][a-z_-]*+\d(?:[a-z\d_]"
            r"|[.-](?=[a-z\d]))*",
            r"(?<![a-z\d.])(?!(?:\d+[dhms]){2,4}(?![a-z\d])|\d+e[+-]?\d\d?(?![a-z\d]))"
            r"\d++[a-z]++\d[a-z\d-]*",
            r"(?<![a-z\d])(?:[\da-f]{8}-[\da-f-]{27}|\d++[a-f]{3,}+(?![g-z])|\d{15,})",
            r"https?://[^\s)]+",
        )
    ),
    re.IGNORECASE,
)
_NUMBER = re.compile(
    r"(?<![\d])(?<!\d[.,])(?P<factor>(?<![a-z\d])(?<!\d )[x×])?"
    r"(?P<digits>[1-9]\d{0,2}(?:[ ']\d{3})+(?![\d]|s\b)(?:[.,]\d+)?|\d+(?:[.,]\d+)*)"
    r"(?:e(?P<exponent>[+-]?\d\d?)(?!\d))?"
)
_RANGE = re.compile(
    r" ?(?:[–—~～〜/→-]|->|to|and|or|of|out of|von|sur|de|из|bis|auf|und|à|a|et|y|до|から|到|至) ?"
)
_NOUN = re.compile(r" (?!throughout|and\b|for\b|over\b|from\b)[^\W\d_]{3,}| ?[ぁ-힣]")


@dataclass(frozen=True, slots=True)
class Written:
    value: float
    # The size of its last digit: 0.1 for 3.6.
    step: float


@dataclass(frozen=True, slots=True)
class Figure:
    start: int
    end: int
    # 1,234 and 1.234 can each be read in two ways. The English reading comes first.
    numbers: tuple[Written, ...]
    units: tuple[Unit, ...]
    # The word after a figure that has no unit, as in "20 restarts".
    noun: str = ""

    def values(self, kind: Kind) -> list[float]:
        """Its values of this kind in seconds, bytes and so on, with the number read as English."""
        return [self.numbers[0].value * unit.size for unit in self.units if unit.kind == kind]


def figures_in(text: str) -> list[Figure]:
    bare = _NOT_A_FIGURE.sub(lambda found: "§" * len(found[0]), text.translate(_SIGNS))
    figures: list[Figure] = []
    for found in _NUMBER.finditer(bare):
        if not (figure := _figure(found)):
            continue
        gap = bare[figures[-1].end : figure.start] if figures else None
        if gap in ("", " ") and (whole := _compound(figures[-1], figure)):
            figures[-1] = whole
            continue
        in_range = gap and figures[-1].units == (PLAIN,) and _RANGE.fullmatch(gap)
        # In "3 to 15 s" both ends are seconds, but in a CPU limit of "1 → 50m" the 1 is a whole
        # core.
        if in_range and figure.units != MINUTES_OR_MILLICORES:
            figures[-1] = replace(figures[-1], units=figure.units, noun=figure.noun)
        figures.append(figure)
    return figures


def _figure(found: re.Match[str]) -> Figure | None:
    scale = 10.0 ** int(found["exponent"] or 0)
    numbers = tuple(Written(n.value * scale, n.step * scale) for n in _readings(found["digits"]))
    if not numbers:
        return None
    if found["factor"]:
        return Figure(*found.span(), numbers, (FACTOR, PLAIN))
    units, end = units_at(found.string, found.end())
    if units == (PLAIN,) and (unit := unit_before(found.string, found.start())):
        return Figure(found.start(), end, numbers, (unit,))
    noun = _NOUN.match(found.string, end) if units[0].kind == "plain" else None
    return Figure(found.start(), end, numbers, units, noun[0].strip().lower() if noun else "")


def _readings(digits: str) -> list[Written]:
    """The numbers that the digits may mean, with a point or a comma as the decimal sign."""
    digits = re.sub("[ ']", "", digits)[:40]
    readings = []
    for point, comma in (".,", ",."):
        whole, _, fraction = digits.partition(point)
        head, *groups = whole.split(comma)
        # Indian grouping puts two digits in all groups but the last.
        grouped = not groups or (len(groups[-1]) == 3 and len(head) <= 3 and int(head) > 0)
        if grouped and (fraction.isdigit() or not fraction):
            value = float(f"{whole.replace(comma, '')}.{fraction}")
            readings.append(Written(value, 10.0 ** -len(fraction)))
    # "6,000" is six thousand, never six with three decimals.
    is_thousands = digits[-4:-3] == "," and int(digits[-1]) == 0
    return list(dict.fromkeys(readings[:1] if is_thousands else readings))


def _compound(first: Figure, second: Figure) -> Figure | None:
    """The two figures as one if they are one duration, such as 2m30s or "1 h 5 min"."""
    large, small = first.units[-1], second.units[-1]
    if not large.kind == small.kind == "time" or not 1 < large.size / small.size <= 60:
        return None
    total = (first.values("time")[0] + second.values("time")[0]) / small.size
    return Figure(first.start, second.end, (Written(total, second.numbers[0].step),), (small,))
