"""Writes a log search as Query DSL.

An index holds words, so it cannot run an expression over a line. For such conditions the query
finds candidates: every line that matches, and some that do not.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from stores.errors import BadQuery
from stores.logs import error_lines as rules
from stores.logs.opensearch.mapping import LABELS, LEVELS, STACK_TRACES, TRACE_IDS, IndexFields
from stores.logs.opensearch.matching import literals, longest_piece, trace_id_forms, whole_words
from stores.logs.store import LabelMatch, LogSearch

Clause = dict[str, Any]

_ANYTHING: Clause = {"match_all": {}}
_NOTHING: Clause = {"match_none": {}}
_HINTS = "|".join((*map(longest_piece, rules.HINTS_IN_ANY_CASE), "ftl", "pnc"))
# The words into which an index splits `rules.HINTS`: a 5xx status, perhaps after a colour code,
# klog's first word, and a level of one letter. A colon between letters does not end a word.
_ERROR_WORDS = rf".*({_HINTS}).*|([0-9;]*m)?5[0-9]{{2}}([,;'].*)?|[ef][01][0-9]{{3}}|(.*:)?[ef]"
_NUMBERED_LEVELS = [
    f"{key} {number}"
    for key in ("level", "log.level", "severity", "priority")
    for number in rules.BAD_NUMBERS
]
_WORDS_A_TEXT = 8


def candidates(search: LogSearch, index: IndexFields) -> list[Clause]:
    """The conditions that every line of the search meets."""
    clauses = [has(each, index) for each in (*search.streams, *search.fields)]
    if search.native:
        text = {"query": search.native, "fields": index.messages, "default_operator": "AND"}
        clauses.append({"query_string": {**text, "lenient": True}})
    if search.texts:
        clauses.append(_any(_holding([text], index) for text in search.texts))
    if texts := [text for pattern in search.patterns for text in literals(pattern)]:
        clauses.append(_holding(texts, index))
    if search.trace_ids:
        clauses.append(_of_traces(search.trace_ids, index))
    if search.errors:
        clauses.append(_errors(index))
    return clauses


def has(match: LabelMatch, index: IndexFields) -> Clause:
    """Returns a clause: the first of the label's fields that is set has a wanted value."""
    fields = index.fields_of(match.name)
    if not match.values:
        return _any(map(_filled, fields))
    values = [value for value in match.values if value]
    choices = [
        _all([_equals(name, values, index, match.ignore_case)], without=map(_filled, fields[:at]))
        for at, name in enumerate(fields)
    ]
    return _any([*choices, *([_all([], without=map(_filled, fields))] * ("" in match.values))])


def counted_fields(name: str, index: IndexFields) -> list[str]:
    if fields := index.fields_of(name):
        return fields
    fix = "Only a field that the log shipper parsed out of the line can be counted."
    raise BadQuery("opensearch", f"the index has no field `{name}` with whole values", fix)


def within(namespaces: Collection[str], index: IndexFields, *, strict: bool) -> list[Clause]:
    """Leaves out documents that name another namespace, or one that cannot be matched exactly.

    `strict` also leaves out those that name none.
    """
    allowed = sorted({*namespaces, ""})
    outside = (
        _all([_exists(name)], without=({"terms": {f: allowed}} for f in index.exact([name])))
        for name in LABELS["namespace"]
    )
    named = [has(LabelMatch("namespace"), index)] if strict else []
    return [_all(named, without=outside)] if namespaces else []


def between(index: IndexFields, start_ms: int, end_ms: int) -> Clause:
    return {"range": {index.time: {"gte": start_ms, "lt": end_ms, "format": "epoch_millis"}}}


def sampled(shares: Mapping[float, Sequence[str]], label: str, index: IndexFields) -> Clause:
    """Keeps a random share of the documents with each of these values, and all the others."""
    tiers = {
        share: has(LabelMatch(label, tuple(values)), index) if label else _ANYTHING
        for share, values in shares.items()
    }
    # With a seed, the same question gets the same answer.
    random = {"random_score": {"seed": 1, "field": "_seq_no"}, "boost_mode": "replace"}
    thinned = (
        {"function_score": {"query": tier, **random, "min_score": 1 - share}}
        for share, tier in tiers.items()
    )
    return _any([_all([], without=tiers.values()), *thinned])


def _errors(index: IndexFields) -> Clause:
    bad_level = rules.BAD_LABEL.removeprefix("(?i)").replace("(?:", "(")
    by_level = [
        *(_regexp(name, bad_level) for name in index.strings(LEVELS)),
        *({"terms": {name: rules.BAD_NUMBERS}} for name in LEVELS if index.is_number(name)),
    ]
    # An index drops the brackets of a syslog priority, so only a whole value shows one.
    by_priority = ({"prefix": {name: "<"}} for name in index.exact(index.messages))
    by_text = (
        _any(
            [_regexp(name, _ERROR_WORDS), *({"match_phrase": {name: p}} for p in _NUMBERED_LEVELS)]
        )
        if index.is_analysed(name)
        else _exists(name)
        for name in index.messages
    )
    return _any([*by_level, *by_priority, *by_text, *_not_indexed(index)])


def _holding(texts: Sequence[str], index: IndexFields) -> Clause:
    """Lines that may hold all the texts. Whole words are much cheaper to find than pieces."""
    words = [word for text in texts for word in whole_words(text)][:_WORDS_A_TEXT]
    piece = max(map(longest_piece, texts), key=len)
    if not piece:
        return _ANYTHING
    in_message = (
        {"match": {name: {"query": " ".join(words), "operator": "and", "zero_terms_query": "all"}}}
        if words and index.is_analysed(name)
        else {"wildcard": {name: {"value": f"*{piece}*", "case_insensitive": True}}}
        for name in index.messages
    )
    return _any([*in_message, *_not_indexed(index)])


def _of_traces(trace_ids: Sequence[str], index: IndexFields) -> Clause:
    ids = trace_id_forms(trace_ids)
    # A colon between letters does not end a word.
    words = [key + each for key in ("", "trace_id:", "traceid:") for each in ids]
    in_message = (
        {"terms": {name: words}} if index.is_analysed(name) else _exists(name)
        for name in index.messages
    )
    in_field = ({"terms": {name: ids}} for name in index.strings(TRACE_IDS))
    return _any([*in_message, *in_field])


def _not_indexed(index: IndexFields) -> list[Clause]:
    """Documents whose line is not all in a message field."""
    no_message = _all([], without=map(_exists, index.messages))
    return [no_message, *map(_exists, index.strings(STACK_TRACES))]


def _equals(name: str, values: Sequence[str], index: IndexFields, ignore_case: bool) -> Clause:
    if not index.strings([name]):
        # A value of another type matches nothing, and is no error.
        return _any({"match": {name: {"query": value, "lenient": True}}} for value in values)
    if ignore_case:
        return _any({"term": {name: {"value": each, "case_insensitive": True}}} for each in values)
    return {"terms": {name: values}}


def _regexp(name: str, pattern: str) -> Clause:
    return {"regexp": {name: {"value": pattern, "flags": "NONE", "case_insensitive": True}}}


def _exists(name: str) -> Clause:
    return {"exists": {"field": name}}


def _filled(name: str) -> Clause:
    return _all([_exists(name)], without=[{"match": {name: {"query": "", "lenient": True}}}])


def _any(clauses: Iterable[Clause]) -> Clause:
    choices = list(clauses)
    return {"bool": {"should": choices, "minimum_should_match": 1}} if choices else _NOTHING


def _all(clauses: Iterable[Clause], *, without: Iterable[Clause] = ()) -> Clause:
    return {"bool": {"filter": list(clauses), "must_not": list(without)}}
