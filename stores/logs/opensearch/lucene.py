"""Writes a log search in Lucene's syntax, which people open in Grafana."""

import re
from collections.abc import Iterable, Sequence

from stores.logs.opensearch.mapping import LEVELS, TRACE_IDS, IndexFields
from stores.logs.opensearch.matching import literals, longest_piece, trace_id_forms, whole_words
from stores.logs.store import LabelMatch, LogSearch

_USUAL_LEVELS = ("error", "ERROR", "Error", "fatal", "FATAL")
_USUAL_SIGNS = ("*err*", "fail*", "fatal", "*exception*", "panic*", "refused", "time*out", "50?")


def shown(search: LogSearch, index: IndexFields) -> str:
    """Returns a query for a link. It may match extra lines, since an index holds only words."""
    parts = [f"({search.native})"] if search.native else []
    parts += [_test(each, index) for each in (*search.streams, *search.fields)]
    texts = (word for text in search.texts for word in [" AND ".join(_words([text]))] if word)
    parts.append(_either(_in(index.messages, [f"({each})" for each in texts])))
    words = _words([text for pattern in search.patterns for text in literals(pattern)])
    parts.append(_either(_in(index.messages, [f"({' AND '.join(words)})"] if words else [])))
    id_fields = [*index.messages, *index.strings(TRACE_IDS)]
    parts.append(_either(_in(id_fields, [*map(_quoted, trace_id_forms(search.trace_ids))])))
    if search.errors:
        by_level = _in(index.strings(LEVELS), _USUAL_LEVELS)
        parts.append(_either([*by_level, *_in(index.messages, _USUAL_SIGNS)]))
    return " AND ".join(filter(None, parts)) or "*"


def _test(match: LabelMatch, index: IndexFields) -> str:
    fields = index.fields_of(match.name) or [match.name]
    present = _either(_in(fields, ["*"]))
    if not match.values:
        return present
    values = [_quoted(value) for value in match.values if value]
    return _either([*_in(fields, values), *[f"(NOT {present})"] * ("" in match.values)])


def _words(texts: Sequence[str]) -> list[str]:
    words = [word.lower() for text in texts for word in whole_words(text)]
    pieces = [f"*{piece}*" for text in texts if (piece := longest_piece(text))]
    return [*dict.fromkeys(words or pieces)][:8]


def _in(fields: Iterable[str], values: Sequence[str]) -> list[str]:
    escaped = (re.sub(r"[^\w.@]", r"\\\g<0>", name) for name in fields)
    return [f"{name}:{_either(values)}" for name in escaped if values]


def _either(choices: Sequence[str]) -> str:
    return f"({' OR '.join(choices)})" if len(choices) > 1 else "".join(choices)


def _quoted(value: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", value) + '"'
