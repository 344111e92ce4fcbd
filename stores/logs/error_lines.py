r"""What counts as an error line, in every log store alike.

The first of these rules that applies to a line decides:

1. A line that continues a stack trace is not an error.
2. A 5xx status, a crash, or an error level in a label is one.
3. The level that the line states decides: the one before its message, or else the one in a field.
4. A line with another status, or with another level in a label, is not an error.
5. A line with none of these is an error if it has a word such as "failed".

Loki runs the same expressions with RE2, and so does this module: Python's own engine backtracks,
and can take hours on a short line.
"""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import re2  # type: ignore[import-untyped]

from stores.types.telemetry import LogLine

# Where a shipper or OpenTelemetry puts the level. Loki's `detected_level` is left out, because it
# is often a guess from any word in the line.
LEVEL_LABELS = ("level", "severity", "severity_text")
METHOD = "(?:GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS)"
# The start of a line that names an exception or a panic.
CRASH = r"[\w.$]*(?:Error|Exception)\b|Traceback \(|panic: "
CONTINUATION = r"^(?:\t|  +(?:[^\s\d\[]|\[c)|Caused by: | ---> |During handling|The above exc)"

# Loki reads whole lines, but a level or a status is hardly ever further in than this.
_SEARCHED_CHARACTERS = 20_000

_BAD = "err(?:or?)?|eror|fatal?|ftl|crit(?:ical)?|severe|d?panic|pnc|alert|emerg(?:ency)?"
_CALM = "inf(?:o|ormation)?|warn(?:ing)?|wrn|notice|debug?|dbu?g|trace?|trc"
# Syslog's critical and error, then pino's and bunyan's error and fatal. Syslog's 0 and 1 are left
# out: Go's loggers write those numbers for info and debug.
BAD_NUMBERS = (2, 3, 50, 60)
_BAD_NUMBER, _CALM_NUMBER = "[23]|[56]0", "[4-7]|[1-4]0"
# A syslog priority is eight times the facility, plus the severity. These are the error severities
# of the kernel, user, daemon and local facilities.
_BAD_PRIORITY = "[0-389]|1[01]|2[4-7]|1(?:[26][89]|[37][016-9]|[48][4-7]|5[2-5]|6[0-3])"
# Not within a word or a URL's query.
_KEY = r"(?:^|[^\w?&])"
_IS = r'\\?"?[=:] ?\\?"?'

# In each rule, a group named e… captures a sign of an error, and one named c… a sign of a normal
# line. This rule matches a crash, a syslog priority, or the one-letter level of klog and Ruby.
_START = (
    rf"^(?:(?P<e1>{CRASH}|[EF](?:\d{{4}} |, \[)|<(?:{_BAD_PRIORITY})>)"
    r"|(?P<c1>[IWD](?:\d{4} |, \[)))"
)
# A level before any quoted text, Docker's wrapper aside. It is in capitals, or else its place
# shows it to be one: first, after the time, or in brackets. `\dm` ends a colour code.
_PREFIX = (
    r'^(?:\{"log":")?[^"\n]*?(?:(?:^|\[(?:\w+:)?|\t|\dm|:\d\d\S* [ |-]*)'
    rf"(?i:(?P<e2>{_BAD}|fail) *[\]:|\t\x1b]|(?P<c2>{_CALM}|note)[\]:|\s\x1b])"
    r'|(?:^(?:\{"log":")?|[^\w"/=]|\dm)'
    rf"(?:(?P<e3>{_BAD.upper()})|(?P<c3>{_CALM.upper()}|LOG))\b)"
)
_FIELD = (
    rf"{_KEY}(?:(?i:(?:log_?)?level(?:_?name)?|lvl|severity(?:_?text)?|@l|s){_IS}"
    rf"(?i:(?P<e4>{_BAD}|[ef])|(?P<c4>{_CALM}|[iw]))"
    rf'|(?:level|severity|PRIORITY)(?:": ?"?|=)(?:(?P<e5>{_BAD_NUMBER})|(?P<c5>{_CALM_NUMBER})))\b'
)
# What stands before the status in the common log format, HAProxy's, a field, the short formats
# of morgan, ASP.NET and Rails, and Gin's table.
BEFORE_STATUS = (
    r"(?:HTTP/[\d.]+\S* |/-?\d+/-?\d+/-?\d+/\+?\d+ "
    rf"|{_KEY}(?i:(?:http_?|response_?|downstream)?status(?:_?code)?|response_?code){_IS}"
    rf"|{METHOD} \S+ (?:\W+ |responded |\S+m)*|Completed |:\d\d \|\S* )"
)
# Not a duration or a size.
AFTER_STATUS = r"(?:$|[^\w. ]| [^mb]| m[^s]| b[^y])"
STATUS_RULE = rf"{BEFORE_STATUS}(?P<c6>[1-5]\d\d){AFTER_STATUS}"
# The first two alternatives consume mentions that report no error, such as "0 failed" or
# "error=nil".
WORDS_RULE = (
    r"(?i)\b(?:0|no|without) (?:err|fail)"
    r'|(?:^|\W)(?:err|fail)\w*"?[=:] ?(?:0\b|null|<?nil|none|false|"")'
    r"|(?P<e6>(?:^|[^\w/.-])(?:errors?|exception|fatal|panic(?:ked)?|traceback|fail(?:ed|ure)?"
    r"|refused|timed out|segmentation fault|out of memory)(?:$|[^\w/.(-]|\.\s|\.$)"
    r'|\btimeout(?:$|[^\w=:" ]| \D)|(?-i:[a-z](?:Error|Exception))(?:$|:))'
)
# Every error line contains one of these. Loki finds plain text many times faster than it runs a
# regex, so most lines are dropped here.
HINTS_IN_ANY_CASE = (
    *("err", "fail", "fata", "exception", "crit", "severe", "panic", "alert", "emerg", "eror"),
    *("refused", "timed out", "timeout", "traceback", "n fault", "of memory"),
)
HINTS = (
    *(
        " 50",
        '"50',
        "=50",
        '":50',
        "m50",
        " 52",
        "FTL",
        "PNC",
        "E0",
        "E1",
        "F0",
        "F1",
        "E, ",
        "F, ",
    ),
    *('"E"', '"F"', "<", 'l":6', "l=6", 'l":2', 'l":3,', 'l":3}', 'l": 3', 'l": 6', "l=2", "l=3"),
    *('y":2', 'y":3', 'y": 3', "y=2", "y=3", 'Y":"2', 'Y":"3'),
)
BAD_LABEL = f"(?i){_BAD}|{_BAD_NUMBER}"
CALM_LABEL = f"(?i){_CALM}|{_CALM_NUMBER}"

# A short approximation of the rules, for links. It matches most errors, and some other lines.
USUAL_SIGNS = (
    r'(?i:err|fail|fatal|exception|panic|traceback|refused|time.?.?out)|\b5\d\d\b|":[56]0\b'
)
USUAL_BAD_LABEL = "(?i)(err|fatal|crit).*"

LEVEL_RULES = (_START, _PREFIX, _FIELD)


def is_error(text: str, labels: Mapping[str, str] | None = None) -> bool:
    """Whether a line with this text and these labels is an error, by the rules above."""
    levels = [labels[name] for name in LEVEL_LABELS if name in labels] if labels else []
    if _search(CONTINUATION, text):
        return False
    if any(_search(f"^(?:{BAD_LABEL})$", level) for level in levels):
        return True
    if not _has_hint(text):
        return False
    status = status_of(text)
    if status.startswith("5"):
        return True
    for rule in LEVEL_RULES:
        if found := _search(rule, text):
            return bool(found.lastgroup.startswith("e"))
    if status or any(_search(f"^(?:{CALM_LABEL})$", level) for level in levels):
        return False
    return has_failure_word(text)


def has_failure_word(text: str) -> bool:
    """Whether the line has a word such as "failed" or "refused", whatever its level."""
    return bool((found := _search(WORDS_RULE, text)) and found.lastgroup)


def is_error_line(line: LogLine) -> bool:
    return is_error(line.text, {**line.fields, **line.labels})


def states_level(text: str) -> bool:
    """Whether the line holds a level, as the first line of a log record usually does."""
    return any(_search(rule, text) for rule in (_PREFIX, _FIELD))


def status_of(text: str) -> str:
    """The HTTP status that the line reports, or ""."""
    found = _search(STATUS_RULE, text)
    return found["c6"].decode() if found else ""


def _has_hint(text: str) -> bool:
    text = text[:_SEARCHED_CHARACTERS]
    lowered = text.lower()
    return any(map(lowered.__contains__, HINTS_IN_ANY_CASE)) or any(map(text.__contains__, HINTS))


def _search(pattern: str, text: str) -> Any:
    line = text[:_SEARCHED_CHARACTERS].removesuffix("\n")
    return _compiled(pattern).search(line.encode(errors="replace"))


@lru_cache
def _compiled(pattern: str) -> Any:
    return re2.compile(pattern)
