"""Finds the figures in an answer that state a measurement, and the values that each allows."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from http import HTTPStatus
from typing import Literal

from guards.answers.draft import Draft
from guards.answers.literals import quotations
from guards.answers.quantities import ABOUT, Figure, Written, figures_in
from guards.answers.units import PLAIN, Unit
from guards.answers.values import EvidenceValue
from guards.answers.vocabulary import NEGATION

_EMPHASIS = r"[ *_`]*$"
_ARTICLE = r"(?: (?:the|its|les?|el|los|os?|de[mnr]|das|die))?"
_OVER = re.compile(
    r"(?:(?<![-=\n])(?<!^)>=?|[≥]|超过|超出|高于|大于|多于"
    r"|\b(?:over|above|(?:more|slower|longer) than|at least|past"
    r"|(?:higher|greater) than|beyond|exceed\w*|über|oberhalb(?: von)?|(?:mehr|höher|länger) als"
    r"|plus de|au-dessus de|dépass\w*(?: pas| jamais)?|super[aóo]\w*|superior(?:es)? al?"
    r"|pas+(?:[aóo]\w*) d[eo]l?s?|ultrapass\w+|выше|свыше|превы[шс]\w*|más del?|encima del?"
    r"|(?:mais|acima) d[eo]s?|более|больше))"
    rf"{_ARTICLE}{_EMPHASIS}",
    re.IGNORECASE,
)
_UNDER = re.compile(
    r"(?:<=?|[≤]|低于|小于|少于|不到|不足"
    r"|\b(?:under|below|within|(?:less|fewer|faster) than|at most|unter|weniger als"
    r"|lower than|unterhalb(?: von)?|höchstens|moins de|sous|dessous de|inférieure?s? à"
    r"|inferior(?:es)? al?|ниже|menos d[eo]l?s?|debajo del?|abaixo d[eo]s?|менее|меньше))"
    rf"{_ARTICLE}{_EMPHASIS}",
    re.IGNORECASE,
)
_AND = re.compile(r" (?:and|with|und|mit|et|avec|y|con|e|com|и) ")
_LIST_NUMBER = re.compile(r"[ \t>#*_(-]*\d{1,2}[.)、]\D")
# Japanese puts these after the figure.
_OVER_AFTER, _UNDER_AFTER = (
    re.compile(r" ?(?:以上|を?超|を上回)"),
    re.compile(r" ?(?:未満|以[下内]|を下回)"),
)
# What something is not, as in "exit code 1, not 137", is no measurement.
_RULED_OUT = re.compile(
    r"(?:\b(?:not|rather than|nicht|pas|non|não|не|(?<=, )no|y no)(?: \w{1,4}){0,2} "
    r"|[不并]是 ?|[而并]非 ?)$",
    re.IGNORECASE,
)
_CODE = re.compile(rf"\bcode[ :=]*{_EMPHASIS}", re.IGNORECASE)
_NAMES_A_NUMBER = re.compile(
    rf"(?:\b(?:http|status(?:[ -]?code)?|grpc(?: code)?|step|option|top|ports?|porta|puerto)"
    r"|端口|ポート|状态码)"
    rf"[ :=]*{_EMPHASIS}|[a-z\d\]]:$",
    re.IGNORECASE,
)
# nginx adds 499.
_HTTP_STATUSES = {499, *(status.value for status in HTTPStatus if status >= 400)}
_USUAL_STATUS = re.compile(r"200|40[0134]|429|50[0234]")
_STATUS_NOUNS = ("", "error", "errors", "response", "responses", "status", "codes", "timeouts")
_FRACTIONS = {"half": 1 / 2, "third": 1 / 3, "quarter": 1 / 4, "fifth": 1 / 5, "tenth": 1 / 10}
_TIMES = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "nine": 9}
_FRACTION = re.compile(
    rf"\b(?:(?P<times>{'|'.join(_TIMES)})[ -]|(?<!first )(?<!second )(?<!last )(?=half))"
    rf"(?P<part>{'|'.join(_FRACTIONS)})s?(?= of\b)",
    re.IGNORECASE,
)
_ANSWERS_WITH = re.compile(rf"\b(?:return\w*|respond\w*|with|as|an?){_EMPHASIS}")

# Tolerances, as fractions of the written value. `_BOUND` is how many times larger a value may be
# than the figure in "over 2 s".
_COARSEST = 0.4
_ROUND, _ROUND_AND_HEDGED, _HEDGED, _BOUND = 0.05, 0.12, 0.05, 1.5


@dataclass(frozen=True, slots=True)
class Claim:
    figure: Figure
    # For each way to parse the number, the range that rounds to it, in the unit as written.
    ranges: tuple[tuple[float, float], ...]
    # "over 2 s", "under 1%".
    bound: Literal["over", "under"] | None
    # The first two significant digits are both given, so it is unlikely to match by chance.
    is_precise: bool

    def allows(self, value: EvidenceValue) -> bool:
        """Whether the value is in range, and has the same kind of unit."""
        return any(
            unit.kind == value.kind and self.covers(value.value / unit.size)
            for unit in self.figure.units
        )

    def in_own_unit(self, value: EvidenceValue) -> EvidenceValue:
        """Returns the value, with this claim's kind of unit if the store stated none."""
        return (
            value
            if value.kind != "plain"
            else EvidenceValue(value.value, self.figure.units[0].kind)
        )

    def covers(self, number: float) -> bool:
        return any(low <= number <= high for low, high in self.ranges)


def claims_in(draft: Draft) -> Iterator[Claim]:
    """Yields the draft's figures that state a measurement, and so need evidence."""
    quoted = list(quotations(draft))
    figures = [*figures_in(draft.text), *_fractions(draft.text)]
    for figure in sorted(figures, key=lambda each: each.start):
        lead_in = draft.lead_in(figure.start, 24)
        in_quotation = any(start <= figure.start < end for start, end in quoted)
        if in_quotation or _only_names_something(draft, figure, lead_in):
            continue
        first, bound = figure.numbers[0], _bound(draft, figure, lead_in)
        if not bound and _RULED_OUT.search(lead_in):
            continue
        ranges = tuple(_range(number, lead_in, bound) for number in figure.numbers)
        yield Claim(figure, ranges, bound, is_precise=first.value >= 10 * first.step)


def _fractions(text: str) -> Iterator[Figure]:
    """The shares that are written in words, such as "two thirds of"."""
    for found in _FRACTION.finditer(text):
        share = _TIMES[(found["times"] or "a").lower()] * _FRACTIONS[found["part"].lower()]
        yield Figure(
            *found.span(), (Written(share, min(share, 1 - share) / 2),), (Unit("share", 1),)
        )


def _bound(draft: Draft, figure: Figure, lead_in: str) -> Literal["over", "under"] | None:
    """Returns "over" or "under" if the figure is a bound. "Never above 1%" gives "under"."""
    text = draft.text
    is_under = _UNDER.search(lead_in) or _UNDER_AFTER.match(text, figure.end)
    is_over = _OVER.search(lead_in) or _OVER_AFTER.match(text, figure.end)
    if not (is_under or is_over or "多" in text[figure.start : figure.end + 1]):
        return None
    clause = text[draft.clause_at(figure.start)[0] : figure.start]
    is_denied = NEGATION.search(_UNDER.sub("", _AND.split(clause)[-1]))
    return "under" if bool(is_under) != bool(is_denied) else "over"


def _only_names_something(draft: Draft, figure: Figure, lead_in: str) -> bool:
    """Whether the figure is code, a list number, a name, a status or advice."""
    text, start = draft.text, figure.start
    code = draft.code_at(start)
    list_number = _LIST_NUMBER.match(text, text.rfind("\n", 0, start) + 1)
    return bool(
        (code and code.text.strip() != text[start : figure.end])
        or (list_number and start < list_number.end() - 1)
        or _NAMES_A_NUMBER.search(lead_in)
        or _is_http_status(text[start : figure.end], figure, lead_in)
        or draft.is_advice(start)
    )


def _is_http_status(written: str, figure: Figure, lead_in: str) -> bool:
    """Whether the figure is an HTTP status.

    503 nearly always is one. A round number may well be a count, as in "500 errors".
    """
    if not re.fullmatch(r"\d{3}(?:'?s)?", written):
        return False
    if _CODE.search(lead_in):
        return int(written[:3]) in {*HTTPStatus, *_HTTP_STATUSES}
    if _USUAL_STATUS.match(written):
        # Chinese and Japanese put a counter, and never the word for error, right after a count.
        is_bare = figure.noun in ("", "エ", "错")
        return not written.endswith("00") or is_bare or bool(_ANSWERS_WITH.search(lead_in))
    is_bare = figure.units == (PLAIN,) or written.endswith("s")
    return is_bare and int(written[:3]) in _HTTP_STATUSES and figure.noun in _STATUS_NOUNS


def _range(number: Written, lead_in: str, bound: str | None) -> tuple[float, float]:
    """The least and the greatest value that the number may stand for, as it is worded."""
    # Cap the rounding, so that "1 GiB" does not match 512 MiB.
    value = number.value
    slack = min(number.step / 2, value * _COARSEST or math.inf)
    hedged = ABOUT.search(lead_in)
    if number.step == 1 and value >= 10:
        zeros = len(f"{value:.0f}") - len(f"{value:.0f}".rstrip("0"))
        slack = max(slack, min(10**zeros / 2, value * (_ROUND_AND_HEDGED if hedged else _ROUND)))
    if hedged:
        slack = max(slack, value * _HEDGED)
    # Floating point must not decide whether 0.445 rounds to 45%.
    slack += math.ulp(value) * 1000
    if bound == "over":
        return value - slack, max(value * _BOUND, value + number.step)
    if bound == "under":
        return 0, value + slack
    return value - slack, value + slack
