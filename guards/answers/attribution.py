"""Checks that a figure is attributed to the right service, signal and time.

Given payment's error rate at "start 0.1%, peak 38.7%, end 35.8%", these all fail: "frontend is at
35.8%", "payment's CPU is at 35.8%" and "payment is at 38.7% now".
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from guards.answers.claims import Claim
from guards.answers.draft import Draft
from guards.answers.quantities import CLOCK, Figure
from guards.answers.review import CheckContext
from guards.answers.values import EvidenceValue, kind_of
from guards.answers.vocabulary import (
    EARLIER,
    OTHERS,
    SIGNALS,
    SINCE,
    THROUGHOUT,
    resources_in,
    signals_in,
    words,
)
from stores.types.evidence import SeriesLevels

Moment = Literal["now", "peak", "past"]

_MOMENTS: dict[Moment, re.Pattern[str]] = {
    "now": words(
        r"now|current(?:ly)?|still|at (?:present|the moment)|presently|latest|as of"
        r"|im (?:moment|augenblick)|en este momento|en ce moment|на данный момент|jetzt|aktuell\w*"
        r"|derzeit\w*|momentan|zurzeit|gerade|weiterhin|immer noch|inzwischen|actuel\w*|maintenant"
        r"|ahora|actual(?:mente)?|sigue|todavía|aún|agora|atual\w*|ainda|neste (?:momento|instante)"
        r"|сейчас|текущ\w+",
        r"现在|目前|当前|此刻|眼下|仍|現在|現時点|今[はも]|いま|直近",
    ),
    "peak": words(
        r"peak\w*|max(?:imum)?|topped out|its worst|spitze\w*|höchst(?:wert|stand)"
        r"|gipfel\w*|maximal|pic|pico|máximo|пик\w*"
        r"|worst (?:point|moment)|p[ei]or momento|schlimmsten|pire moment|худш\w+",
        r"峰值|高峰|最严重|ピーク",
    ),
    # "past" stands for any time other than now, the future included.
    "past": re.compile(
        EARLIER.pattern
        + "|"
        + words(
            r"from|was|were|had|reached|hit|during|versus|vs|against|war(?:en)?|lag(?:en)?|betrug"
            r"|statt|gegenüber|erreichte|était|desde|era|estaba|llegó|alcanzó|frente|был[аио]?"
            r"|hatten?|avait|fue|tuvo|tenía|hace|foi|teve|tinha|estava|chegou|atingiu|há|contra"
            r"|should|would|will|expect\w*|sollte|devrait|debería|volver\w*|должн\w+",
            r"从|由|曾|から|でした|だった|はず|应该|预计",
        ).pattern,
        re.IGNORECASE,
    ),
}
# Here the peak is only something to compare with, as in "since the peak".
_BESIDE_THE_PEAK = re.compile(
    words(
        r"since|after|below|under|near|from|off|seit|nach|unter|tras|desde|debajo|depuis|après"
        r"|после|ниже"
    ).pattern
    + r"(?: \w+){1,3}|(?:ピーク時?|峰值)(?:から|より|後|后|以来)",
    re.IGNORECASE,
)
# The signals that share a unit. Only those can be mistaken for each other.
_MEASURED_IN = {"share": {"errors", "cpu", "memory"}, "rate": {"errors", "traffic"}}
# "Now" is looked for in this many characters at a sentence's start, and "peak" in this many after a
# figure.
_OPENING, _FOLLOWING = 24, 14
# A figure within this factor of the last sample may still describe the current level.
_ALIKE = 1.5
# The relative tolerance for equal values. The tools write only two or three digits.
_SAME = 0.005


@dataclass(frozen=True, slots=True)
class Attributed:
    """The services, signals and time that a sentence gives for one figure. Empty if not stated."""

    entities: frozenset[str]
    signals: frozenset[str]
    # Which of "cpu" and "memory" the figure's clause names.
    resources: frozenset[str]
    moment: Moment | None
    # The sentence describes a change over time: it has a clock time, a word for the past or a
    # second figure.
    has_history: bool

    def fits(self, value: EvidenceValue) -> bool:
        """Whether the value can be from the resource, service, signal and time that were stated."""
        if self.resources and value.resources and self.resources.isdisjoint(value.resources):
            return False
        return not value.series or any(
            self.is_about(series) and self._is_then(value, series) for series in value.series
        )

    def is_about(self, series: SeriesLevels) -> bool:
        entity = series.entity.lower()
        is_own = not (entity and self.entities) or entity.startswith(tuple(self.entities))
        named = self.signals & _MEASURED_IN.get(kind_of(series), set())
        return is_own and (not named or series.signal in named or series.signal not in SIGNALS)

    def _is_then(self, value: EvidenceValue, series: SeriesLevels) -> bool:
        amount, end = value.value, series.end
        is_start, is_peak, is_end = (
            level is not None and math.isclose(amount, level, rel_tol=_SAME)
            for level in (series.start, series.peak, end)
        )
        if self.moment == "peak":
            return is_peak or (not is_start and not is_end and amount > series.peak / _ALIKE)
        if self.moment == "now" or (value.is_from_message and not self.has_history):
            is_alike = end is not None and end / _ALIKE <= amount <= end * _ALIKE
            return is_end or (is_alike and not is_peak and not is_start)
        # A figure with no time is read as the current value, so an older, better one must not pass.
        return self.has_history or (end is not None and amount >= end / _ALIKE)


def attributed(
    claim: Claim, figures: Sequence[Figure], draft: Draft, context: CheckContext
) -> Attributed:
    """Returns what the words around a figure say about it. `figures` are all of the draft's."""
    text, figure = draft.text, claim.figure
    start, end = draft.sentence_at(figure.start)
    opens, closes = draft.clause_at(figure.start)
    earlier = [each.end for each in figures if start <= each.start < figure.start]
    later = [each.start for each in figures if figure.start < each.start < end]
    since, until = max([start, *earlier]), min([closes, *later])
    before, after = text[max(opens, since) : figure.start], text[figure.end : until]

    entities = _entities(text[start:since], text[since : figure.start], after, context)
    signals = signals_in(text[start:end])
    if "errors" in signals_in(text[figure.start : figure.end] + (after[:6] if figure.noun else "")):
        # "Failed requests" is about errors, not traffic.
        signals -= {"traffic"}
    is_first_of_a_pair = until < closes
    moment = _moment(before, "" if is_first_of_a_pair else after)
    if not moment and not earlier and _MOMENTS["now"].search(text[start:opens][:_OPENING]):
        moment = "now"
    # A word between two figures may belong to either.
    if (moment == "now" and is_first_of_a_pair) or (moment == "peak" and since > opens):
        moment = None
    is_dated = CLOCK.search(text, start, end)
    if claim.bound == "under" and not is_dated and _is_of_the_whole_window(text[start:end]):
        moment = "peak"
    has_history = is_dated or earlier or later or _MOMENTS["past"].search(text, start, end)
    return Attributed(
        entities, signals, resources_in(text[opens:closes]), moment, bool(has_history)
    )


def _is_of_the_whole_window(sentence: str) -> bool:
    parts = (EARLIER, SINCE, _MOMENTS["now"])
    return bool(THROUGHOUT.search(sentence)) and not any(each.search(sentence) for each in parts)


def _entities(opening: str, before: str, after: str, context: CheckContext) -> frozenset[str]:
    """Returns the services named next to the figure, or else earlier in its sentence."""
    if OTHERS.search(before + after):
        return frozenset()
    named = context.services_in(before) or context.services_in(OTHERS.split(opening)[-1])
    return frozenset(named | context.services_in(after))


def _moment(before: str, after: str) -> Moment | None:
    """Returns "now", "peak" or "past" from the nearest time word before the figure, or after it.

    "Peak" wins over a past tense, as in "its peak was".
    """
    for text, sign in ((before, -1), (after, 1)):
        found = [
            (sign * each.start(), moment)
            for moment, pattern in _MOMENTS.items()
            for each in pattern.finditer(text)
            if text is before or moment != "peak" or each.start() < _FOLLOWING
        ]
        moments = [moment for _, moment in sorted(found)]
        if any(_MOMENTS["peak"].search(each[0]) for each in _BESIDE_THE_PEAK.finditer(text)):
            return "past"
        if moments:
            return "peak" if moments[0] == "past" and "peak" in moments else moments[0]
    return None
