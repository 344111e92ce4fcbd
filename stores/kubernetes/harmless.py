"""Hides each free-text value in a pod template unless it is clearly harmless.

A password can have any name, so a list of secret names would not be enough. Instead a value is
shown only if its form is safe: a switch, an amount, an address, or a short word under a name such
as `LOG_LEVEL`.
"""

import re
import shlex
from collections.abc import Sequence

HIDDEN = "(hidden)"

_NUMBER = r"-?\d{1,12}(?:\.\d{1,6})?"
_PATH = r"(?:/(?:[a-z][a-z_.-]{0,23}|v?\d{1,2}))*/?"
_HARMLESS = re.compile(
    r"(?i:true|false|yes|no|on|off|enabled|disabled|none|null)|-?\d{1,3}(?:\.\d{1,3})?|\w{0,3}"
    r"|\d{1,6}(?:\.\d{1,3})?(?:[nuµm]?s|[mhd%]|[kKMGT]i?B?)|v?\d{1,4}(?:\.\d{1,4}){2,3}"
    rf"|(?:jdbc:)?[a-z][a-z\d+]{{1,15}}://[a-z\d.-]{{1,100}}(?::\d{{1,5}})?{_PATH}|{_PATH}"
)
# A number is shown if the name contains one of these words.
_AMOUNTS = re.compile(
    r"\b(?:max\w*|min|size|limit|count|timeout|ttl|interval|delay|port|ms|millis|seconds|secs?"
    r"|bytes|[kmg]b|retries|workers|threads|connections|concurrency|rate|ratio|percent|threshold"
    r"|capacity|batch|pool|length|age|period|memory)\b"
)
# Words are shown if the name ends in one of these.
_KINDS = re.compile(
    r"\b(?:host(?:name)?s?|addr(?:ess)?|endpoints?|servers?|brokers|url|upstream|backend|provider"
    r"|level|mode|env|environment|stage|profiles?|active|region|zone|tz|timezone|locale|lang|format"
    r"|version|release|tag|name|namespace|service|cluster|database|db|schema|table|queue|topic"
    r"|keyspace|bucket|driver|protocol|scheme|strategy|policy|type|features?|flags?|file|dir|path"
    r"|config)$"
)
_WORDS = re.compile(
    r"(?:(?:[A-Z]?[a-z]{1,20}\d{0,3}|[A-Z]{1,12}|\d{1,5}[a-z]?)(?:[._,/-]|:(?=\d)|$))+"
)
_FLAG = re.compile(r"--[a-z][a-z\d.-]*|-[A-Za-z]|-D[a-z][\w.-]*|-X(?:m[sx]|ss)\d+\w?|-XX:[+-]?\w+")
_COMMAND_WORD = re.compile(r"[a-z.][a-z_./-]{0,40}\d?")


def shown_setting(name: str, value: str) -> str:
    """Returns the value of a variable, an annotation or a flag, or "(hidden)"."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).lower().strip()
    if words.endswith(("opts", "options", "args")) and value.startswith("-"):
        return shown_arguments(value.split())
    is_amount = re.fullmatch(_NUMBER, value) and _AMOUNTS.search(words)
    is_word = _KINDS.search(words) and _WORDS.fullmatch(value)
    return value if is_amount or is_word or _HARMLESS.fullmatch(value) else HIDDEN


def shown_arguments(arguments: Sequence[str]) -> str:
    """Returns a command line with its flags, and those of its values that are harmless."""
    shown, flag = [], ""
    for argument in arguments:
        name, equals, value = argument.partition("=")
        if _FLAG.fullmatch(name):
            shown.append(name + equals + shown_setting(name, value))
            flag = "" if equals else name
        else:
            is_word = not flag and _COMMAND_WORD.fullmatch(argument)
            shown.append(argument if is_word else shown_setting(flag, argument))
            flag = ""
    return " ".join(each if HIDDEN in each else shlex.quote(each) for each in shown)
