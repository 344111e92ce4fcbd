"""Extracts clues to the faulty code from an incident: stack frames, routes and error words."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import takewhile

from agent.commits.paths import CODE_SUFFIX
from agent.detect.log_fields import fields_of
from agent.detect.stack_traces import PYTHON_START, is_library
from agent.wording import sanitised
from stores.types.telemetry import Entity

_MOST_FRAMES = 20
_MOST_TERMS = 100
_MAX_CHARACTERS = 50_000
_LONGEST_LINE = 1000

_FILE = rf"(?<![\w./\\@+~$-])(?P<file>[\w./\\@+~$-]+{CODE_SUFFIX})"
# As in `a.py", line 3`, `a.cs:line 3`, `a.php(3)`, `a.php on line 3` and `a.go:3`.
_PLACE = re.compile(rf'{_FILE}(?:", line |:line |\(| on line |:)(?P<line>\d{{1,6}})\b')
_JVM_CALL = re.compile(r"(?P<name>(?P<package>(?:[a-z_]\w*\.)*)[\w$]+\.[\w$<>-]+)\($")
# Python, Ruby, PHP and Elixir write a function after its place. Others write it before.
_NAME_AFTER = re.compile(r"(?:, in |:in [`'](?:block .*?in )?|: (?=[A-Z][\w.]+/))([\w.#:?!]+)")
_NAME_BEFORE = re.compile(r"\s*(?:at |\d+: )?(?:async |new )?(\S+?)(?: ?\(.*)?$")
_CAUSE = re.compile(r"(?m)^\s*(?:Caused by|\[cause\]): ")
_IDENTIFIER = re.compile(r"[A-Za-z_]\w{,60}", re.ASCII)
_QUALIFIER = re.compile(r"\b([A-Za-z]\w+)(?=(?:\.|\\|::)[A-Za-z])", re.ASCII)
_NOT_OF_A_NAME = re.compile(r"[-@]v?\d+\..*|[-_]")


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
    # The words that may name the library in which the error arose.
    libraries: tuple[str, ...] = ()
    # The words of the error's message. They help to order commits that have a tie, but create none.
    terms: tuple[str, ...] = ()

    @property
    def can_tie(self) -> bool:
        return bool(self.frames or self.routes or self.settings)


@dataclass(frozen=True, slots=True)
class SuspectRelease:
    """A release that preceded a fault: a workload's revision, or a pair of versions."""

    service: Entity
    time: float
    revision: int | None = None
    # The versions before and after, where only metrics show the release.
    versions: tuple[str, str] | None = None
    clues: FaultClues = FaultClues()

    @property
    def key(self) -> str:
        """An identifier that is unique among the releases in a thread."""
        parts = (self.service.name, *self.service.place, *(self.versions or [self.revision]))
        return ":".join(map(str, parts))


def clues_in(errors: Iterable[str], routes: Iterable[str] = ()) -> FaultClues:
    """Returns the redacted clues in `errors`, each of which is a whole log record."""
    texts = [sanitised(_unpacked(error[:_MAX_CHARACTERS])) for error in errors]
    traces = [_frames(text) for text in texts]
    frames = dict.fromkeys(frame for trace in traces for frame, is_own in trace if is_own)
    lines = (line[:_LONGEST_LINE] for text in texts for line in text.splitlines())
    said = "\n".join(_PLACE.sub("", line) for line in lines if not _is_frame(line))
    terms = dict.fromkeys(terms_in(said))
    inner = (f.file for trace in traces for f, _ in takewhile(lambda each: not each[1], trace))
    # A package's name is one of a path's folders, or the start of a name such as `redis.Timeout`.
    parts = [*(part for file in inner for part in file.split("/")[:-1]), *_QUALIFIER.findall(said)]
    libraries = dict.fromkeys(_NOT_OF_A_NAME.sub("", part).lower() for part in parts)
    return FaultClues(
        frames=tuple(frames)[:_MOST_FRAMES],
        routes=tuple(dict.fromkeys(map(sanitised, routes))),
        libraries=tuple(libraries)[:_MOST_TERMS] if frames else (),
        terms=tuple(terms)[:_MOST_TERMS],
    )


def terms_in(text: str, *, shortest: int = 3) -> list[str]:
    """Returns the identifiers, normalised so that `tax_rate`, `taxRate` and `TAX_RATE` match."""
    words = (word.replace("_", "").lower() for word in _IDENTIFIER.findall(text))
    return [word for word in words if len(word) >= shortest]


def _is_frame(line: str) -> bool:
    """Whether the line is a stack frame, and not a log message that names its own file."""
    return bool(_PLACE.search(line)) and line.startswith((" ", "\t", "#"))


def _unpacked(record: str) -> str:
    """Replaces each JSON or logfmt line with its values, which may hold a stack trace."""
    # A stack trace that follows a structured line is not one of its fields.
    return "\n".join("\n".join(fields_of(line).values()) or line for line in record.split("\n"))


def _frames(text: str) -> list[tuple[Frame, bool]]:
    """Returns each frame and whether it is the service's own, from the deepest cause outwards."""
    if PYTHON_START in text:
        return [f for part in text.split(PYTHON_START) for f in reversed([*_printed(part)])]
    return [frame for part in reversed(_CAUSE.split(text)) for frame in _printed(part)]


def _printed(text: str) -> Iterator[tuple[Frame, bool]]:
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
            function = "".join(re.findall(r"\w+", name)[-1:])
            yield Frame(file, int(place["line"]), function), not is_library(file, name)
        above = re.sub(r"\(\*(\w+)\)", r"\1", line)
