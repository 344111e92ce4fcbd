"""Writes a log search as LogQL."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import product

from stores.logs import error_lines as rules
from stores.logs.store import LabelMatch, LogSearch, short_trace_id
from stores.prometheus.promql import STRING
from stores.selectors import any_of, escape, label_name, quote

_SELECTOR = re.compile(rf"\{{(?:{STRING}|[^}}\"`])*\}}")
_COUNTED_REPEAT = re.compile(r"[.\]]\{\d+,\d\d+\}")
# Lines that a parser could not read are still returned, so they are still counted.
_DROP_ERRORS = "| drop __error__, __error_details__"
# The brackets stop Go from merging the alternatives into a regex that Loki cannot run as plain
# text.
_HINTED = "({})|(?i:({}))".format(")|(".join(rules.HINTS), ")|(".join(rules.HINTS_IN_ANY_CASE))


def selector_of(query: str) -> str:
    """The first stream selector of a query, or ""."""
    found = _SELECTOR.search(query)
    return found[0] if found else ""


def stream_selector(streams: Iterable[LabelMatch]) -> str:
    return "{" + ", ".join(_test(label_name("loki", each.name), each) for each in streams) + "}"


def field_label(field: str) -> str:
    """The label that Loki's parsers make of a field."""
    return re.sub(r"^(?=\d|$)|\W", "_", field, flags=re.ASCII)


def pipelines(search: LogSearch, *, parsed: bool = False, for_counting: bool = False) -> list[str]:
    """Log queries that together give the search's lines. No line comes from two of them.

    With `parsed`, the lines' fields become labels.
    """
    head = _head(search)
    errors = error_filters(_levels(search), for_counting=for_counting) if search.errors else [""]
    fields = _field_stages(search, parsed=parsed)
    # The error rules read a line's own labels, so they must come before a parser adds more.
    return [_joined(*head, *each, *fields) for each in product(_trace_filters(search), errors)]


def shown(search: LogSearch) -> str:
    """Returns one short query for a link. It only approximates the rules for errors."""
    stages = _head(search)
    if search.trace_ids:
        ids = _trace_pattern(search)
        stages.append(_in_text_or_label(ids, [f'trace_id=~".*({ids})"']))
    if search.errors:
        by_label = [f"{name}=~`{rules.USUAL_BAD_LABEL}`" for name in _levels(search)]
        stages.append(_in_text_or_label(rules.USUAL_SIGNS, by_label))
    return _joined(*stages, *_field_stages(search, parsed=False))


def summed(
    function: str, search: LogSearch, seconds: float, by: Sequence[str], *, parsed: bool = False
) -> str:
    """A metric query that adds up `function`, such as `rate`, over the search's lines."""
    total = f"sum by ({', '.join(label_name('loki', name) for name in by)}) " if by else "sum"
    may_fail = parsed or search.native or search.fields
    sums = [
        f"{total}({function}({_joined(each, _DROP_ERRORS if may_fail else '')} [{seconds:.0f}s]))"
        for each in pipelines(search, parsed=parsed, for_counting=not (parsed or search.fields))
    ]
    if len(sums) == 1:
        return sums[0]
    # Give each part a distinct label, or `or` would drop series that two parts share.
    apart = (f'label_replace({each}, "part", "{n}", "", "")' for n, each in enumerate(sums))
    return f"{total}({' or '.join(apart)})"


def unwrapped(function: str, lines: str, value: str, seconds: float, by: str) -> str:
    """A metric query over the numbers in a label. `function` includes its opening bracket."""
    numbers = f'{lines} {_DROP_ERRORS} | unwrap {value} | __error__=""'
    return f"{function}{numbers} [{seconds:.0f}s]) by ({by})"


def error_filters(labels: Collection[str], *, for_counting: bool = False) -> list[str]:
    """Pipelines that together keep just the error lines. No line passes two of them.

    `labels` are those that the lines may have, structured metadata included. A level there needs
    a pipeline of its own, because such a line's text may hold no hint of an error.

    `for_counting` empties each line once a rule has decided it, which spares Loki the later rules.
    """
    levels = [name for name in rules.LEVEL_LABELS if name in labels]
    verdict = " and ".join(['c6=""', 'e6!=""', *(f"{n}!~`{rules.CALM_LABEL}`" for n in levels)])
    for rule in reversed(rules.LEVEL_RULES):
        bad = " or ".join(f'{name}!=""' for name in _groups(rule) if name.startswith("e"))
        not_calm = " and ".join(f'{name}=""' for name in _groups(rule) if name.startswith("c"))
        verdict = f"{bad} or ({not_calm} and ({verdict}))"
    in_order = (rules.STATUS_RULE, *rules.LEVEL_RULES, rules.WORDS_RULE)
    status, *by_level, words = (f"| regexp `{rule}`" for rule in in_order)
    stages = [status, *by_level, words]
    if for_counting:
        found = " ".join(f".{name}" for rule in rules.LEVEL_RULES for name in _groups(rule))
        unless_5xx, unless_decided = map(_keep_text_if, ('lt .c6 "5"', f"not (or .c6 {found})"))
        stages = [status, unless_5xx, *by_level, unless_decided, words]
    by_text = " ".join(
        (
            f"!~ `{rules.CONTINUATION}` |~ `{_HINTED}`",
            *(f"| {name}!~`{rules.BAD_LABEL}`" for name in levels),
            *stages,
            f'| c6=~"5.." or {verdict}',
        )
    )
    by_label = " or ".join(f"{name}=~`{rules.BAD_LABEL}`" for name in levels)
    return [by_text, f"| {by_label} !~ `{rules.CONTINUATION}`"] if levels else [by_text]


def _head(search: LogSearch) -> list[str]:
    if search.native:
        # The line break ends a comment.
        stages = [f"{search.native}\n", *(f"| {_test(m.name, m)}" for m in search.streams)]
    else:
        stages = [stream_selector(search.streams)]
    if search.texts:
        texts = [*map(escape, search.texts)]
        stages.append(f"|~ {quote('(?i)' + (texts[0] if len(texts) == 1 else _choices(texts)))}")
    return [*stages, *map(_pattern_filter, search.patterns)]


def _field_stages(search: LogSearch, *, parsed: bool) -> list[str]:
    tests = [f"| {_test(field_label(each.name), each)}" for each in search.fields]
    return ["| json | logfmt", *tests] if tests or parsed else []


def _pattern_filter(pattern: str) -> str:
    if not _COUNTED_REPEAT.search(pattern):
        return f"|~ {quote(pattern)}"
    # As a line filter this costs more than the search itself: Loki prints a filter's expression
    # before compiling it, and Go is slow to print each repeat of a class like [^/].
    return f'| regexp {quote(f"(?P<matched>{pattern})")} | matched!="" | drop matched'


def _trace_filters(search: LogSearch) -> list[str]:
    if not search.trace_ids:
        return [""]
    ids = _trace_pattern(search)
    in_text = f'|~ "{ids}"'
    if search.known_labels is not None and "trace_id" not in search.known_labels:
        return [in_text]
    return [in_text, f'| trace_id=~".*({ids})" !~ "{ids}"']


def _trace_pattern(search: LogSearch) -> str:
    return quote("|".join(sorted(escape(short_trace_id(each)) for each in search.trace_ids)))[1:-1]


def _levels(search: LogSearch) -> list[str]:
    known = search.known_labels
    return [name for name in rules.LEVEL_LABELS if known is None or name in known]


def _in_text_or_label(pattern: str, label_tests: Sequence[str]) -> str:
    if not label_tests:
        return f"|~ `{pattern}`"
    return f'| regexp `(?P<sign>{pattern})` | sign!="" or {" or ".join(label_tests)}'


def _test(label: str, match: LabelMatch) -> str:
    if not match.values:
        return f'{label}=~".+"'
    if match.ignore_case:
        return f"{label}=~{quote('(?i)' + '|'.join(map(escape, match.values)))}"
    if len(match.values) == 1:
        return f"{label}={quote(match.values[0])}"
    return f"{label}=~{any_of(match.values)}"


def _choices(patterns: Iterable[str]) -> str:
    return "|".join(f"({each})" for each in patterns)


def _groups(rule: str) -> list[str]:
    return re.findall(r"\(\?P<(\w+)>", rule)


def _keep_text_if(condition: str) -> str:
    return "| line_format `{{if " + condition + "}}{{__line__}}{{end}}`"


def _joined(*stages: str) -> str:
    return " ".join(filter(None, stages)).strip()
