"""What a fault says about the code: the frames of its stack trace, its routes and its words."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from agent.detect.log_fields import fields_of
from agent.detect.stack_traces import PYTHON_START, is_library
from agent.wording import admitted
from stores.types.telemetry import Entity

_MOST_FRAMES = 20
_MOST_TERMS = 100
_MAX_CHARACTERS = 50_000
_LONGEST_LINE = 1000

_FILE = (
    r"(?<![\w./\\@+~$-])(?P<file>[\w./\\@+~$-]+\."
    r"(?:py|go|[cm]?js|[jt]sx?|java|kt|scala|groovy|clj|cs|fs|rb|php|rs|exs?|erl|cc?|cpp|swift))"
)
# As in `a.py", line 3`, `a.cs:line 3`, `a.php(3)`, `a.php on line 3` and `a.go:3`.
_PLACE = re.compile(rf'{_FILE}(?:", line |:line |\(| on line |:)(?P<line>\d{{1,6}})\b')
_JVM_CALL = re.compile(r"(?P<name>(?P<package>(?:[a-z_]\w*\.)*)[\w$]+\.[\w$<>-]+)\($")
# Python, Ruby, PHP and Elixir write a function after its place. Others write it before.
_NAME_AFTER = re.compile(r"(?:, in |:in [`'](?:block .*?in )?|: (?=[A-Z][\w.]+/))([\w.#:?!]+)")
_NAME_BEFORE = re.compile(r"\s*(?:at |\d+: )?(?:async |new )?(\S+?)(?: ?\(.*)?$")
_CAUSE = re.compile(r"(?m)^\s*(?:Caused by|\[cause\]): ")
_IDENTIFIER = re.compile(r"[A-Za-z_]\w{2,60}", re.ASCII)


@dataclass(frozen=True, slots=True)
class Frame:
    # As the program printed it. For the JVM, the package's folders and the file.
    file: str
    line: int
    function: str = ""


@dataclass(frozen=True, slots=True)
class FaultClues:
    # Of the service's own code, innermost first.
    frames: tuple[Frame, ...] = ()
    routes: tuple[str, ...] = ()
    # The names of the settings that the rollout changed.
    settings: tuple[str, ...] = ()
    # The words of the error's message. They order commits that are tied, and tie none.
    terms: tuple[str, ...] = ()

    @property
    def can_tie(self) -> bool:
        return bool(self.frames or self.routes or self.settings)


@dataclass(frozen=True, slots=True)
class SuspectRelease:
    """A release that came with a fault. It is a workload's revision, or a pair of versions."""

    service: Entity
    time: float
    revision: int | None = None
    # The versions before and after, where only metrics show the release.
    versions: tuple[str, str] | None = None
    clues: FaultClues = FaultClues()

    @property
    def key(self) -> str:
        """Tells it from the other releases in a thread."""
        parts = (self.service.name, *self.service.place, *(self.versions or [self.revision]))
        return ":".join(map(str, parts))


def clues_in(errors: Iterable[str], routes: Iterable[str] = ()) -> FaultClues:
    """Reads error messages, each a whole log record. What it returns is redacted."""
    texts = [admitted(_unpacked(error[:_MAX_CHARACTERS])) for error in errors]
    frames = dict.fromkeys(frame for text in texts for frame in _frames(text))
    said = (line for text in texts for line in text.splitlines() if not _PLACE.search(line))
    terms = dict.fromkeys(term for line in said for term in terms_in(line))
    return FaultClues(
        frames=tuple(frames)[:_MOST_FRAMES],
        routes=tuple(dict.fromkeys(map(admitted, routes))),
        terms=tuple(terms)[:_MOST_TERMS],
    )


def terms_in(text: str) -> list[str]:
    """Returns the identifiers, spelled so that `tax_rate`, `taxRate` and `TAX_RATE` are equal."""
    return [word.replace("_", "").lower() for word in _IDENTIFIER.findall(text)]


def _unpacked(record: str) -> str:
    """Returns the record with each structured line's values, which may hold a stack trace."""
    # A stack trace that follows a structured line is not one of its fields.
    return "\n".join("\n".join(fields_of(line).values()) or line for line in record.split("\n"))


def _frames(text: str) -> list[Frame]:
    """Returns the frames innermost first, starting with those of the deepest cause."""
    if PYTHON_START in text:
        return [f for part in text.split(PYTHON_START) for f in reversed([*_printed(part)])]
    return [frame for part in reversed(_CAUSE.split(text)) for frame in _printed(part)]


def _printed(text: str) -> Iterator[Frame]:
    above = ""
    for line in (each[:_LONGEST_LINE] for each in text.splitlines()):
        if place := _PLACE.search(line):
            file, before = place["file"].replace("\\", "/"), line[: place.start()]
            if call := _JVM_CALL.search(before) if "/" not in file else None:
                file, name = call["package"].replace(".", "/") + file, call["name"]
            elif after := _NAME_AFTER.match(line, place.end()):
                name = after[1]
            else:
                # Go and Rust write the function on a line of its own.
                named = _NAME_BEFORE.match(above if before.strip() in ("", "at") else before)
                name = named[1] if named else ""
            if not is_library(file, name):
                yield Frame(file, int(place["line"]), "".join(re.findall(r"\w+", name)[-1:]))
        above = re.sub(r"\(\*(\w+)\)", r"\1", line)
