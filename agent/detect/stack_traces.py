"""Reads a stack trace of Python, Java, Go, Node or .NET: its exception, cause and frame."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

PYTHON_START = "Traceback (most recent call last):"
# A line that names an exception: `KeyError: 'vat'`, `shop.OutOfStock`, or `Error [CODE]: gone`.
EXCEPTION = (
    r'(?:Exception in thread "[^"]*" |Unhandled exception\. |Uncaught )?'
    r"((?:[\w.$+`]*(?:Error|Exception)\w*|(?:[a-z]\w*\.)+[A-Z][\w$]*)(?: [(\[]\w+[)\]])?(?::|$).*)"
)

_MAX_LINES = 5000
_MAX_LINE_CHARACTERS = 2000
_MESSAGE_LINES = 5
_EXCEPTION = re.compile(EXCEPTION)
_EXCEPTION_WITHIN = re.compile(r"(?<![\w.$])[\w.$]*(?:Error|Exception): .*")
# Java's suppressed exceptions have causes too, which a tab indents.
_CAUSE = re.compile(r"(?: *[Cc]aused by: | *---> |\s*\[cause\]: )(.*)")
# The bars and rules that Python draws beside the tracebacks of an exception group.
_GROUP_MARGIN = re.compile(r"^ +(?:[|+] (?:Exception Group )?|[|+][-+ \d]*$)")
_GOROUTINE = re.compile(r"goroutine \d+ .*\]:$")
_PANIC = re.compile(r"(panic|fatal error)(?: serving \S+| recovered)?:(.*)")

_PYTHON_FRAME = re.compile(r'\s+File "(?P<file>.*)", line (?P<line>\d+)(?:, in (?P<name>.*))?')
_GO_FRAME = re.compile(r"(?P<name>\S+)\(.*\)\n\s+(?P<file>\S+\.go):(?P<line>\d+)")
_AT = re.compile(r"\s+at ")
_AT_FRAMES = (
    # Java, .NET and Node. A frame without a line number is not from the service's own source.
    re.compile(r"(?:\S*/)?(?P<name>[\w.$<>]+)\((?P<file>[\w$]+\.\w+):(?P<line>\d+)\)"),
    re.compile(r"(?P<name>[^(]+)\(.*\) in (?P<file>.+):line (?P<line>\d+)"),
    re.compile(r"(?:async |new )?(?:(?P<name>\S+) [^(]*\()?(?P<file>[^(]+):(?P<line>\d+):\d+"),
)
# Where package managers and runtimes keep their code.
_LIBRARY_FILE = re.compile(
    r"(?:site|dist)-packages|[/\\][Ll]ib[/\\](?:python\d|asyncio)|^<|node_modules|^node:|^internal/"
    r"|/pkg/mod/|@v\d|/vendor/|/go[\d.-]*/src/[^./]+/|/_/src/"
    r"|/gems/|/lib/ruby/|\.cargo/|^/rustc/"
)
# A Java frame has no path, and nor has Go's with -trimpath, so these are known by their package.
_LIBRARY_NAME = re.compile(
    r"(?:javax?|jdk|sun|jakarta|kotlinx?|scala|reactor|okhttp3|okio|feign|redis|oracle"
    r"|com\.(?:sun|zaxxer|mysql|mongodb|fasterxml|google|amazonaws|rabbitmq)|software\.amazon"
    r"|org\.(?:springframework|apache|hibernate|postgresql|eclipse|jboss|glassfish|mybatis|jooq)"
    r"|io\.(?:netty|grpc|vertx|quarkus|micronaut|micrometer|opentelemetry|lettuce|undertow)"
    r"|System|Microsoft|runtime|reflect|sync)[./]|(?:net|database|encoding|internal)/|panic$"
)


@dataclass(frozen=True, slots=True)
class StackTrace:
    """The outermost exception of a stack trace, its deepest cause, and where it was raised."""

    # Each is a type and its whole message. They are the same if nothing caused the exception.
    exception: str
    cause: str
    # The innermost frame of the service's own code, as "orders/views.py:12 in total", or "".
    frame: str


@dataclass(frozen=True, slots=True)
class _Raised:
    message: list[str]
    # Innermost first.
    frames: list[re.Match[str]]


def parse_stack_trace(text: str) -> StackTrace | None:
    """The stack trace in this text, or None. Other lines may come before it."""
    if "\n" not in text:
        return None
    lines = [line[:_MAX_LINE_CHARACTERS].rstrip() for line in text.split("\n")[:_MAX_LINES]]
    chain = _python(lines) or _go(lines) or _with_at(lines)
    if not chain:
        return None
    frames = (frame for raised in reversed(chain) for frame in raised.frames)
    return StackTrace(_message(chain[0]), _message(chain[-1]), _own_frame(frames))


def is_library(file: str, function: str) -> bool:
    """Whether a frame is of a runtime or a dependency, and not of the service's own code."""
    return bool(_LIBRARY_FILE.search(file) or _LIBRARY_NAME.match(function))


def _python(lines: Sequence[str]) -> list[_Raised]:
    """Returns a Python traceback's exceptions, outermost first. Python prints the reverse."""
    chain: list[_Raised] = []
    is_open = False
    for line in (_GROUP_MARGIN.sub("", line) for line in lines):
        if line.endswith(PYTHON_START):
            chain.insert(0, _Raised([], []))
            is_open = True
        elif not is_open:
            continue
        elif chain[0].message:
            is_open = bool(line) and not line.startswith(("During handling", "The above exc"))
            chain[0].message.extend([line] if is_open else [])
        elif frame := _PYTHON_FRAME.match(line):
            chain[0].frames.insert(0, frame)
        elif line[:1].strip():
            chain[0].message.append(line)
    whole = [raised for raised in chain if raised.message]
    return [raised for raised in whole if "ExceptionGroup: " not in raised.message[0]] or whole


def _go(lines: Sequence[str]) -> list[_Raised]:
    """The panic, with the frames of the first goroutine, which is the one that panicked."""
    starts = [at for at, line in enumerate(lines) if _GOROUTINE.match(line)]
    panic = next(filter(None, map(_PANIC.search, lines[: starts[0]])), None) if starts else None
    if not panic:
        return []
    stack = lines[starts[0] : starts[1] if len(starts) > 1 else None]
    pairs = map("\n".join, pairwise(stack))
    return [_Raised([f"{panic[1]}:{panic[2]}"], list(filter(None, map(_GO_FRAME.match, pairs))))]


def _with_at(lines: Sequence[str]) -> list[_Raised]:
    """The exceptions, outermost first, of Java, Node and .NET, whose frames begin with "at"."""
    first_frame = next((at for at, line in enumerate(lines) if _AT.match(line)), 0)
    first_cause = next((at for at, line in enumerate(lines) if _CAUSE.match(line)), first_frame)
    start = min(first_frame, first_cause)
    if not (message := _outermost(lines[:start])):
        return []
    chain, in_message = [_Raised(message, [])], False
    for line in lines[start:]:
        if cause := _CAUSE.match(line):
            chain.append(_Raised([cause[1]], []))
            in_message = True
        elif at := _AT.match(line):
            in_message = False
            found = (form.match(line, at.end()) for form in _AT_FRAMES)
            chain[-1].frames.extend(filter(None, found))
        elif in_message and not line.lstrip().startswith(("...", "---")):
            chain[-1].message.append(line)
    return chain


def _outermost(lines: Sequence[str]) -> list[str]:
    """The lines of the exception's message, among those that come before the first frame."""
    for find, group in ((_EXCEPTION.match, 1), (_EXCEPTION_WITHIN.search, 0)):
        for at in reversed(range(len(lines))):
            if found := find(lines[at].strip()):
                return [found[group], *lines[at + 1 :]]
    return [line for line in lines if line][-1:]


def _message(raised: _Raised) -> str:
    return "\n".join(line.strip() for line in raised.message[:_MESSAGE_LINES] if line)


def _own_frame(frames: Iterable[re.Match[str]]) -> str:
    for frame in frames:
        name = frame["name"] or ""
        if not is_library(frame["file"], name):
            place = "/".join(re.split(r"[/\\]", frame["file"])[-2:]) + f":{frame['line']}"
            return f"{place} in {name.rpartition('.')[2]}" if name else place
    return ""
