"""Makes a source's labels behave as if its data had them, as Prometheus's external labels do.

Data that has a label of that name keeps its own value.
"""

import ast
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from stores.prometheus.promql import PROMQL_STRING
from stores.selectors import escape, matcher

Labels = Mapping[str, str]

# In PromQL and in LogQL, a brace outside strings and comments opens a selector.
_SELECTOR = re.compile(
    rf"""{PROMQL_STRING} | \#[^\n]* | (?P<braces> \{{ (?:{PROMQL_STRING}|[^}}"'`])*+ \}} )""",
    re.VERBOSE,
)
_MATCHER = re.compile(
    rf"(?P<label>\w++|{PROMQL_STRING})(?:\s*(?P<sign>=~|!~|!=|=)\s*(?P<value>{PROMQL_STRING}))?"
)
# Python's engine can take very long on these, where the stores' own does not.
_COSTLY = re.compile(r"\)[*+{]|(?:[*+{][^*+{]*+){5}")


class _Matcher(NamedTuple):
    label: str
    sign: str
    value: str

    def accepts(self, text: str) -> bool:
        if "~" not in self.sign:
            return (text == self.value) == (self.sign == "=")
        with suppress(re.error):
            if not _COSTLY.search(self.value):
                return bool(re.fullmatch(self.value, text)) == (self.sign == "=~")
        # The matcher is then left as it is, for the store to judge.
        return False

    def given(self, default: str) -> str | None:
        """Returns this matcher rewritten for data in which a missing label means `default`.

        Returns None if it needs no change.
        """
        if self.accepts(default) == self.accepts(""):
            return None
        if self.accepts(""):
            return f"{matcher(self.label, self.value, self.sign)},{matcher(self.label, '', '!=')}"
        pattern = {"=": escape(self.value), "=~": self.value}.get(self.sign, ".*")
        return matcher(self.label, f"{pattern}|", "=~")


def for_source(query: str, labels: Labels) -> str:
    """Returns the query rewritten for a source that is given these labels in oncall.toml."""

    def edit(found: re.Match[str]) -> str:
        each = _parsed(found)
        return (each and each.label in labels and each.given(labels[each.label])) or found[0]

    def edit_selector(token: re.Match[str]) -> str:
        return _MATCHER.sub(edit, token[0]) if token["braces"] else token[0]

    return _SELECTOR.sub(edit_selector, query) if any(name in query for name in labels) else query


def is_for_others(query: str, labels: Labels, others: Collection[Labels]) -> bool:
    """Whether every selector excludes this source by a label that matches another source."""

    def leaves_out(each: _Matcher) -> bool:
        theirs = (other[each.label] for other in others if each.label in other)
        is_refused = each.label in labels and not each.accepts(labels[each.label])
        return is_refused and any(map(each.accepts, theirs))

    selectors = list(_selectors(query))
    return bool(selectors) and all(any(map(leaves_out, each)) for each in selectors)


def _selectors(query: str) -> Iterator[list[_Matcher]]:
    for token in _SELECTOR.finditer(query):
        if token["braces"]:
            yield list(filter(None, map(_parsed, _MATCHER.finditer(token[0]))))


def _parsed(found: re.Match[str]) -> _Matcher | None:
    if not found["sign"]:
        return None
    try:
        return _Matcher(_unquoted(found["label"]), found["sign"], _unquoted(found["value"]))
    except (SyntaxError, ValueError):
        return None


def _unquoted(text: str) -> str:
    if text[0] not in "\"'" or "\\" not in text:
        return text.strip(text[0]) if text[0] in "\"'`" else text
    return str(ast.literal_eval(text))
