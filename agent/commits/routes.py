"""Finds a route such as `POST /api/orders/{id}` in the names and the text of source files."""

import re
from collections.abc import Iterator, Sequence

from agent.commits.data_flow import SourceFile

# The parts of a route or a file's name that say nothing about which route it is.
_GENERIC = re.compile(r"api|v\d+|controller|handler|route|router|view|resource|endpoint")
_PARAMETER = re.compile(r"\{[^/]*\}|<[^/]*>|:\w+|\*+")
_METHOD = re.compile(r"(?i)(?:\b|http|map)(get|post|put|patch|delete)(?:\b|mapping)")
_ANNOTATIONS = ("@", "[", "#[")


def is_named_after(path: str, route: str) -> bool:
    """Whether a file such as `OrdersController.java` has the name of one of the route's parts."""
    stem = _stem(path.rpartition("/")[2].rpartition(".")[0])
    return bool(stem) and stem in map(_stem, _fixed(_parts(route)))


def handler_lines(path: str, source: SourceFile, route: str) -> Iterator[int]:
    """Yields the lines that declare the route, and those of the function that serves it."""
    method = route.rpartition(" ")[0].lower()
    for at in _declarations(path, source, route):
        stated = {each.lower() for each in _METHOD.findall(source.lines[at])}
        if method and stated and method not in stated:
            continue
        last = at
        while source.lines[last].lstrip().startswith(_ANNOTATIONS) and last + 1 < len(source.lines):
            last = min(source.block(last).stop, len(source.lines) - 1)
        yield from range(at, source.block(last).stop)


def _declarations(path: str, source: SourceFile, route: str) -> list[int]:
    """Returns the lines that have the route as a string, or else its end, under a prefix."""
    parts, text = _parts(route), " ".join([path, *source.lines]).lower()
    for skipped in range(len(parts)):
        if not all(part.lower().removesuffix("s") in text for part in _fixed(parts[:skipped])):
            break
        segments = (_segment(part) for part in parts[skipped:])
        before = r"""["'`]/?""" if skipped else r"""(?:/|["'`](?=[^/"'`]+/))"""
        pattern = re.compile(rf"""{before}{"/".join(segments)}/?["'`]""")
        if found := [at for at, line in enumerate(source.lines) if pattern.search(line)]:
            return found
    return []


def _segment(part: str) -> str:
    """A parameter may be in any framework's notation."""
    return r"[{<:*][^/\s\"']*" if _PARAMETER.fullmatch(part) else re.escape(part)


def _parts(route: str) -> list[str]:
    """Returns the route's segments, from the first that tells it from others."""
    parts = [part for part in route.rpartition(" ")[2].split("/") if part]
    while parts and (_GENERIC.fullmatch(parts[0]) or _PARAMETER.fullmatch(parts[0])):
        del parts[0]
    return parts


def _fixed(parts: Sequence[str]) -> list[str]:
    return [part for part in parts if not _PARAMETER.fullmatch(part)]


def _stem(name: str) -> list[str]:
    words = (word.lower().removesuffix("s") for word in re.findall(r"[A-Z]?[a-z\d]+", name))
    return [word for word in words if not _GENERIC.fullmatch(word)]
