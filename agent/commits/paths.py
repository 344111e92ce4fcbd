"""Finds the repository file that a stack frame names, though a build may move or compile it."""

import re
from collections.abc import Collection, Iterable
from itertools import takewhile

CODE_SUFFIX = (
    r"\.(?:py|go|[cm]?js|[jt]sx?|java|kt|scala|groovy|clj|cs|fs|rb|php|rs|exs?|erl|cc?|cpp|swift)"
)

# Folders that hold a whole program, in an image or a repository, so that their names may differ.
_ROOTS = {"", "app", "src", "srv", "code", "lib", "dist", "build", "out", "workspace", "html"}
_ROOTS |= {"java", "kotlin", "scala"}
_SCRIPT = re.compile(r"\.(?:[cm]?[jt]s|[jt]sx)$")
_NOT_SHIPPED = re.compile(
    r"(?:^|/)(?:tests?|__tests__|specs?|testdata|e2e|docs?|\.github)/"
    r"|(?:^|/)(?:_*mock\w*|fixtures|examples?)/"
    r"|(?:^|/)test_[^/]*$|[._](?:test|spec)\.\w+$|[a-z]Tests?\.\w+$"
    r"|\.(?:md|rst|lock|sum|snap)$|-lock\.\w+$"
)


def is_code(path: str) -> bool:
    return bool(re.search(f"{CODE_SUFFIX}$", path))


def is_shipped(path: str) -> bool:
    """Whether the file is part of the program, and not a test, a mock, a doc or a lock file."""
    return not _NOT_SHIPPED.search(path)


def is_within(path: str, folders: Collection[str]) -> bool:
    """Whether the path is in one of `folders`. Always true if there are none."""
    return not folders or any(f"{path}/".startswith(f"{folder}/") for folder in folders)


def is_compiled(printed: str, path: str) -> bool:
    """Whether the frame is JavaScript compiled from `path`, so that line numbers differ."""
    return printed.rpartition(".")[2] != path.rpartition(".")[2]


def file_name(path: str) -> str:
    """Returns the last part of a path, the same for TypeScript as for what it compiles to."""
    return _parts(path)[-1]


def source_of(printed: str, paths: Iterable[str], folders: Collection[str]) -> str | None:
    """Returns the path whose end best matches the frame's `printed` path, or None on a tie.

    `folders` are the service's own, and paths in them are preferred.
    """
    frame = _parts(printed)
    fits = {
        path: fit
        for path in paths
        if file_name(path) == frame[-1] and is_shipped(path)
        if (fit := _fit(frame, path, folders))
    }
    top = max(fits.values(), default=None)
    best = [path for path, fit in fits.items() if fit == top]
    return best[0] if len(best) == 1 else None


def _fit(frame: list[str], path: str, folders: Collection[str]) -> tuple[int, ...] | None:
    """Returns a key that is greater for a better match, or None if it is another file."""
    parts, is_own = _parts(path), is_within(path, folders)
    pairs = zip(reversed(frame), reversed(parts), strict=False)
    shared = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
    printed_rest, rest = frame[:-shared], parts[:-shared]
    is_at_root = "/".join(rest) in folders or not rest or rest[-1] in _ROOTS
    is_printed_whole = not printed_rest or printed_rest[-1] in _ROOTS
    if not is_own:
        # Shared code counts, but every service of a monorepo has a `src/main.py`.
        is_telling = any(part not in _ROOTS for part in parts[-shared:-1])
        return (0, shared) if is_telling else None
    if shared == 1 and not (is_at_root or is_printed_whole):
        return None
    return (
        int(shared > 1 or (is_at_root and is_printed_whole) or not printed_rest),
        shared,
        is_at_root,
    )


def _parts(path: str) -> list[str]:
    return [part for part in _SCRIPT.sub(".js", path).split("/") if part not in (".", "..")]
