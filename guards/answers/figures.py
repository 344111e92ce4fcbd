"""Checks that each figure follows from the evidence that its passage cites.

Unlimited arithmetic on a page of numbers could produce any figure. So the more calculation a match
needs, the fewer numbers it may use:

  - An exact copy may come from any row.
  - A rounded value must come from a row about the services that the passage names.
  - A sum or share must come from one row, one column, or the answer's own checked figures.

A value from a metric series must also match the stated service, signal and time.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations, islice

from guards.answers import values
from guards.answers.attribution import Attributed, attributed
from guards.answers.claims import Claim, claims_in
from guards.answers.draft import UNVERIFIED, Draft
from guards.answers.passage import Passage, as_of_now, brief_on
from guards.answers.quantities import Figure
from guards.answers.review import NAME, CheckContext, Edit
from guards.answers.units import PLAIN
from guards.answers.values import EvidenceValue
from guards.answers.vocabulary import OTHERS, signals_in, words

MAX_FIGURES = 200

# "Two pods" can be counted from a list, so the number need not be written in the evidence.
_COUNTABLE = 5
_MESSAGES_READ = 12
_MAX_OPERANDS = 8
_BESIDE = 24
_LARGE = 0.2
_CHANGE = re.compile(
    r"(?:[+−-]|\b(?:by|up|down|of|um|de|en|em|un|на|grew|rose|fell|add\w*|subi[óu]"
    r"|ca(?:yó|iu)|bajó|creci[óo]|cresceu"
    r"|aument(?:ó|ou))|[升降增涨加少高低慢快多长][了出]?)"
    r"[ *~]*(?:about |roughly |etwa |rund |cerca de |unos |约 ?)?$"
)
_CHANGED = re.compile(
    r"\W{0,3}(?:\w+ )?(?:more|less|fewer|higher|lower|slower|faster|longer|above|below|increase"
    r"|drop|rise|mehr|weniger|höher|niedriger|langsamer|über|unter|más|mais|menos|acima"
    r"|abaixo|plus|[増減]|上昇|低下)"
)
_TOTAL = re.compile(
    r"\b(?:total\w*|together|combined|sum|overall|in all|both|across|between them|account\w*"
    r"|(?:make|add)s? up|(?:ins)?gesamt\w*|zusammen|beide\w*|junt[oa]s|conjunto"
    r"|s[ou]m[am]\w*|amb[oa]s"
    r"|ensemble|всего|вместе|сумм\w+)\b|合計|合计|总计|加起来|合わせ|共",
    re.IGNORECASE,
)
_THE_REST = re.compile(
    r"succe|availab|remain|healthy|erfolg|réussi|éxito|sucesso|sucedid|успе|成功", re.IGNORECASE
)
_RESTARTS = words(r"neustarts|redémarrages|rein[ií]cios|перезапуск\w+", "重启|再起動")
_REVISION = re.compile(r"\brev\w*\W{1,3}$", re.IGNORECASE)
_NEW_SUBJECT = re.compile(r";|\b(?:while|whereas|but|because)\b|" + OTHERS.pattern)
_DENIAL = re.compile(r"\b(?:no|none|not|nothing|never|kein\w*|aucun\w*|ning\w+|нет)\b|n['’]t", re.I)


def check_figures(draft: Draft, context: CheckContext) -> Iterator[Edit]:
    """Yields an edit for each figure that the evidence neither states nor implies."""
    passages: dict[object, Passage] = {}
    checked: list[tuple[Claim, EvidenceValue]] = []
    unmatched: list[tuple[Claim, Passage, Attributed]] = []
    claims = claims_in(draft)
    first = list(islice(claims, MAX_FIGURES))
    figures = [claim.figure for claim in first]
    for claim in first:
        start = claim.figure.start
        cited = draft.citations_at(start)
        subjects = context.services_in(draft.line_at(start)) or context.services_in(draft.text)
        is_pinned = _begins_with_service(draft.lead_in(start, 200), context)
        said = attributed(claim, figures, draft, context)
        readings = [item.reading for item in draft.evidence_at(start, context)]
        passage = passages.setdefault(
            (cited, frozenset(subjects), is_pinned, said.moment == "now"),
            Passage(
                [as_of_now(each, context) for each in readings]
                if said.moment == "now"
                else readings,
                [*context.said[:1], *context.said[1:][-_MESSAGES_READ:]],
                brief_on(cited, context),
                subjects,
                is_pinned,
                context,
            ),
        )
        if fact := _stated(claim, passage, said):
            checked.append((claim, fact))
        else:
            unmatched.append((claim, passage, said))
    for claim, passage, said in unmatched:
        # "Never above X" must match the series' peak. Some sum or share is under any limit.
        is_ceiling = claim.bound == "under" and said.moment == "peak"
        derived = () if is_ceiling else _derived(claim, passage, checked, draft)
        if fact := next(filter(said.fits, derived), None):
            checked.append((claim, fact))
        elif not (
            _needs_no_number(claim, passage, draft)
            or _is_exceeded(claim, passage, said)
            or _gives_odds(claim.figure, figures, passage, said)
        ):
            yield draft.unverified(claim.figure.start, claim.figure.end)
    if excess := next(claims, None):
        problem = f"Only {MAX_FIGURES} figures can be checked. Give the ones that matter."
        yield draft.remark(excess.figure.end, f"{UNVERIFIED} from here on", problem)


def _begins_with_service(lead_in: str, context: CheckContext) -> bool:
    first = NAME.search(_NEW_SUBJECT.split(lead_in.lower())[-1])
    return first is not None and first[0] in context.service_names


def _stated(claim: Claim, passage: Passage, said: Attributed) -> EvidenceValue | None:
    """Returns the evidence value that the figure repeats, perhaps rounded or converted, or None."""
    written = {number.value for number in claim.figure.numbers}
    copied = (f for f in passage.everything if claim.bound or f.written in written)
    kinds = {values.kind_of(each) for series in passage.series for each in series} - {"plain"}
    # Any small number would satisfy "under X", so require a value of a series if there is one.
    needs_series = claim.bound == "under" and claim.figure.units[0].kind in kinds - {"time"}
    for candidates in (passage.near, copied if claim.is_precise or claim.bound else ()):
        for fact in (each for each in candidates if each.series or not needs_series):
            if (claim.allows(fact) or _allows_without_unit(claim, fact, passage)) and said.fits(
                fact
            ):
                return fact
    return None


def _gives_odds(
    figure: Figure, every: Sequence[Figure], passage: Passage, said: Attributed
) -> bool:
    """Whether the figure and a count next to it form a known share, as in "9 out of 10"."""
    counts = [f for f in every if f.units == (PLAIN,) and abs(f.start - figure.start) < _BESIDE]
    shares = [f.value for f in passage.near if f.kind == "share" and f.series and said.fits(f)]
    for pair in (pair for pair in combinations(counts, 2) if figure in pair):
        part, whole = sorted(each.numbers[0].value for each in pair)
        if 0 < whole <= 10 or whole == 100:
            return any(abs(share * whole - part) <= 0.5 for share in shares)
    return False


def _is_exceeded(claim: Claim, passage: Passage, said: Attributed) -> bool:
    """Whether the claim is "over X" and a matching series is above X, by any amount."""
    levels = (
        (values.kind_of(each), each.end if said.moment == "now" else each.peak)
        for series in passage.series
        for each in series
        if said.is_about(each)
    )
    least = claim.figure.values
    return claim.bound == "over" and any(v and v > min(least(k), default=v) for k, v in levels)


def _allows_without_unit(claim: Claim, fact: EvidenceValue, passage: Passage) -> bool:
    """Whether the claim matches when one side has no unit, or a unit that is not recognised."""
    units = claim.figure.units
    if units != (PLAIN,):
        sizes = (unit.size for unit in units if unit.kind != "factor")
        copied = fact.value == claim.figure.numbers[0].value
        is_cpu = fact.kind == "cores" and units[0].kind == "share"
        return (fact.is_raw or is_cpu) and (
            copied or any(claim.covers(fact.value / size) for size in sizes)
        )
    if fact.written is None or claim.figure.noun in passage.words:
        return False
    if claim.figure.numbers[0].step < 1:
        return claim.covers(fact.written) or claim.covers(fact.value)
    number = claim.figure.numbers[0].value
    return (bool(claim.figure.noun) or number >= 100) and fact.written == number


def _derived(
    claim: Claim, passage: Passage, checked: Sequence[tuple[Claim, EvidenceValue]], draft: Draft
) -> Iterator[EvidenceValue]:
    """The values that match the claim and can be calculated from known ones."""
    sources = (
        _from_the_answer(claim, passage, checked, draft),
        _from_the_evidence(claim, passage, draft),
        values.between_series(passage.series, passage.subjects),
        values.tallies(passage.tables if draft.citations_at(claim.figure.start) else ()),
        _against_a_limit(passage),
        _from_the_clock(claim, passage, draft),
    )
    return (fact for source in sources for fact in source if claim.allows(fact))


def _against_a_limit(passage: Passage) -> Iterator[EvidenceValue]:
    """Yields the named services' memory or CPU use as a share of a limit read from the cluster."""
    pairs = zip(passage.readings, passage.relevant, strict=True)
    stated = [f for r, rows in pairs if r.origin == "cluster" for row in rows for f in row.facts]
    for each in (each for series in passage.series for each in series):
        if (
            each.end
            and each.signal in ("memory", "cpu")
            and each.entity.lower() in passage.subjects
        ):
            used = EvidenceValue(each.end, values.kind_of(each))
            yield from (share for limit in stated for share in values.shares([used, limit]))


def _from_the_answer(
    claim: Claim, passage: Passage, checked: Sequence[tuple[Claim, EvidenceValue]], draft: Draft
) -> Iterator[EvidenceValue]:
    """The answer's checked figures, and values calculated from those on the same line.

    This covers a figure that is repeated, and one whose working is shown: "20 of 44, about 45%".
    """
    position = claim.figure.start
    for other, fact in checked:
        if other.figure.units == claim.figure.units:
            named = passage.context.services_in(draft.line_at(other.figure.start))
            if not (passage.is_pinned and named) or named & passage.subjects:
                yield fact
    line = draft.line_at(position)
    beside = [pair for pair in checked if draft.line_at(pair[0].figure.start) == line]
    beside.sort(key=lambda pair: abs(pair[0].figure.start - position))
    beside = beside[:_MAX_OPERANDS]
    exact = [other.in_own_unit(fact) for other, fact in beside]
    rounded = [values.facts_of(other.figure)[0] for other, _ in beside]
    for total in filter(None, map(values.total, passage.tables)):
        yield from (share for fact in exact for share in values.shares([fact, total]))
    for operands in (exact, rounded):
        yield from values.sums(operands)
        yield from values.ratios(operands)
        yield from values.shares(operands)
        if _is_a_change(claim, draft):
            yield from values.changes(operands)
        yield from values.remainders(operands)


def _from_the_evidence(claim: Claim, passage: Passage, draft: Draft) -> Iterator[EvidenceValue]:
    """The ratios, shares, changes and sums within the evidence's rows and columns."""
    position = claim.figure.start
    start, end = draft.sentence_at(position)
    is_a_total = _TOTAL.search(draft.text, start, end)
    is_the_rest = _THE_REST.search(draft.text, start, end)
    # "Only 8% get through" names no failure, so it may be 100% minus a large failure rate.
    may_be_the_rest = "errors" not in signals_in(draft.text[slice(*draft.clause_at(position))])
    for rows, relevant in zip(passage.tables, passage.relevant, strict=True):
        for row in relevant:
            operands = row.facts[:_MAX_OPERANDS]
            yield from values.ratios(operands)
            if is_the_rest:
                yield from values.remainders(operands)
            elif may_be_the_rest:
                yield from values.remainders([each for each in operands if each.value > _LARGE])
            if _is_a_change(claim, draft):
                yield from values.changes(operands)
            elif claim.is_precise:
                levels = [fact for fact in operands if fact.series]
                yield from values.differences(levels)
        if total := values.total(rows):
            counts = (fact for row in rows[1:] for fact in row.facts[:2] if row.is_counted)
            yield from (share for count in counts for share in values.shares([count, total]))
        if is_a_total and not any(fact.series for row in rows for fact in row.facts):
            for column in values.columns(relevant[1:]):
                yield from values.sums(column[:_MAX_OPERANDS])
            yield from (
                EvidenceValue(sum(f.value for f in c), c[0].kind) for c in values.columns(rows[1:])
            )


def _from_the_clock(claim: Claim, passage: Passage, draft: Draft) -> Iterator[EvidenceValue]:
    """Yields the durations between two clock times, one of them the answer's own if it has any."""
    if not any(unit.kind == "time" for unit in claim.figure.units):
        return
    given = values.clock_times(draft.text)
    known = given.union(*(row.times for rows in passage.relevant for row in rows))
    known |= values.clock_times(passage.context.brief)
    in_seconds = claim.figure.units[-1].size < 60
    for a, b in combinations(sorted(given if in_seconds else known)[-60:], 2):
        if not given or a in given or b in given:
            yield EvidenceValue(values.time_between(a, b), "time")


def _is_a_change(claim: Claim, draft: Draft) -> bool:
    before = draft.lead_in(claim.figure.start, 24)
    return bool(_CHANGE.search(before) or _CHANGED.match(draft.text, claim.figure.end))


def _needs_no_number(claim: Claim, passage: Passage, draft: Draft) -> bool:
    """Whether the figure can be true without being written in the evidence.

    That holds for a zero, the previous revision's number, a count of up to five listed things, and
    a threshold from a search that found nothing, as in "no trace took over 2 s".
    """
    figure = claim.figure
    value = figure.numbers[0].value
    if value == 0:
        return any(reading.status == "empty" for reading in passage.readings)
    if _REVISION.search(draft.lead_in(figure.start, 16)):
        return any(fact.written == value + 1 for fact in passage.near)
    if figure.units == (PLAIN,) and figure.numbers[0].step == 1 and value <= _COUNTABLE:
        stated = {fact.noun[:4] for fact in passage.near}
        beside = draft.text[max(0, figure.start - 10) : figure.end + 14]
        nouns = {figure.noun[:4], *(["rest"] if _RESTARTS.search(beside) else [])}
        return value == 1 or nouns.isdisjoint({"", *stated})
    if not _DENIAL.search(draft.lead_in(figure.start)):
        return False
    queries = (reading.query.text for reading in passage.readings if reading.status == "empty")
    asked = (fact for query in queries for row in values.rows_of(query) for fact in row.facts)
    return any(claim.allows(fact) or _allows_without_unit(claim, fact, passage) for fact in asked)
