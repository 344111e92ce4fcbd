"""Finds the part of a folder of Markdown runbooks that fits an alert, a service or some words."""

import math
import re
import string
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path, PurePosixPath

import structlog
from markdown_it import MarkdownIt
from pydantic import BaseModel

from agent.wording import code, excerpt
from guards.redaction import redact
from stores.files import read_text

log = structlog.get_logger()

MOST_FILES = 1000
LARGEST_FILE = 256 * 1024
LONGEST_PART = 3000

_FRONT_MATTER = re.compile(r"\A--- *\n(.*?)\n--- *\n", re.DOTALL)
_OWN_ID = re.compile(r"""(?:\{:? ?#|<a (?:name|id)=["'])([\w.:-]+)""")
# What a heading holds besides its words: the address of a link, a tag, or an id.
_MARKUP = re.compile(r"(?<=\])\([^()]*\)|<[^<>]*>|\{:? ?#[^{}]*\}")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
# Chinese, Japanese and Thai put no spaces between words.
_UNSPACED = re.compile(r"([\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]+)")
_SEPARATORS = (string.punctuation + string.whitespace).encode()
_FILLER = "the and for are was what why how this that with from when does not there wrong going"
# Scores. A name in a title is enough for a match. Words alone need a few rare ones.
_ALERT_IN_TITLE, _SERVICE_IN_TITLE, _ALERT_IN_TEXT, _ENOUGH, _MOST_FOR_WORDS = 6, 4, 3, 3, 5


class Part(BaseModel):
    # Markdown: the file, and the heading within it.
    name: str
    text: str


@dataclass(frozen=True, slots=True)
class Clues:
    text: str
    alerts: Sequence[str] = ()
    services: Sequence[str] = ()
    # A runbook with one of these in its title is about another service, and is skipped.
    other_services: Collection[str] = ()
    # The file name in the alert's `runbook_url`, without its suffix, and the anchor after it.
    page: str = ""
    anchor: str = ""


@dataclass(frozen=True, slots=True)
class _Section:
    file: str
    heading: str
    # With its subsections.
    text: str
    parent: "_Section | None"
    # Both normalised by `_phrase`. `title` is its own heading and all the headings above it.
    own_title: str
    title: str
    body: str
    terms: frozenset[str]
    # The URL anchors that lead to it, normalised by `_letters`.
    anchors: frozenset[str]


class Runbooks:
    """A folder of runbooks, read again when a file changes. It blocks, so call it in a thread."""

    def __init__(self, folder: Path, only: Collection[str] = ()) -> None:
        """If `only` is given, just the files in subfolders of those names are read."""
        self._folder = folder
        self._only = frozenset(only)
        self._read: dict[tuple[Path, int, int], list[_Section]] = {}
        self._unreadable: dict[Path, str] = {}

    def survey(self) -> tuple[int, dict[Path, str]]:
        """Returns the number of files, and the reason for each file that cannot be read."""
        files = self._files()
        for path in files:
            self._text(path)
        return len(files), self._unreadable

    def find(self, clues: Clues) -> Part | None:
        files = self._files()
        if len(files) <= MOST_FILES:
            return self._best(self._sections(files), clues)
        part = self._best(self._sections(self._likeliest(files, clues)), clues)
        searched = f"(the likeliest {MOST_FILES:,} of {len(files):,} files were searched)"
        return Part(name=f"{part.name} {searched}", text=part.text) if part else None

    def _best(self, sections: list[_Section], clues: Clues) -> Part | None:
        alerts, services, others = map(
            _phrases, (clues.alerts, clues.services, clues.other_services)
        )
        page = [each for each in sections if clues.page and _is_page(each.file, clues.page)]
        if linked := next((each for each in page if _letters(clues.anchor) in each.anchors), None):
            return _part(linked, [linked.own_title])
        named = {id(each) for each in page if _names(each.title, alerts)}
        if clues.anchor or named:
            # The page is shared by several alerts, so its other sections are about something else.
            passed_over = {id(each) for each in page} - named
            sections = [each for each in sections if id(each) not in passed_over]
        else:
            alerts += _phrases([clues.page])
        terms = set(_words(clues.text)) - set(_FILLER.split())
        counts = Counter(term for each in sections for term in terms & each.terms)

        def score(section: _Section) -> float:
            ours = _names(section.title, services)
            if services and not ours and _names(section.title, others):
                return 0
            # A word in one section alone counts for 1, and less the more sections have it.
            words = sum(
                (1 + (f" {term} " in section.own_title)) / (1 + math.log(counts[term]))
                for term in terms & section.terms
            )
            alert = _ALERT_IN_TITLE * _names(section.title, alerts)
            alert = alert or _ALERT_IN_TEXT * _names(section.body, alerts)
            return alert + _SERVICE_IN_TITLE * ours + min(words, _MOST_FOR_WORDS + words / 100)

        best = max(sections, key=score, default=None)
        return _part(best, [*alerts, *services]) if best and score(best) >= _ENOUGH else None

    def _files(self) -> list[Path]:
        folders = [self._folder / name for name in self._only] or [self._folder]
        found = sorted(path for folder in folders for path in folder.rglob("*"))
        return list(filter(self._is_runbook, found))

    def _likeliest(self, files: Sequence[Path], clues: Clues) -> list[Path]:
        """Returns the `MOST_FILES` files that mention the alert or a service.

        It does not parse them.
        """
        groups = [*clues.alerts, clues.page], clues.services
        names = [list(filter(None, map(_squeezed, group))) for group in groups]

        def mentions(path: Path) -> list[bool]:
            texts = _squeezed(str(path.relative_to(self._folder))), _squeezed(self._text(path))
            return [_names(text, group) for group in names for text in texts]

        return sorted(sorted(files, key=mentions, reverse=True)[:MOST_FILES])

    def _sections(self, files: Sequence[Path]) -> list[_Section]:
        versions = [
            (path, stat.st_mtime_ns, stat.st_size) for path in files if (stat := path.stat())
        ]
        self._read = {
            version: self._read[version] if version in self._read else self._load(version[0])
            for version in versions
        }
        return [section for sections in self._read.values() for section in sections if section.text]

    def _is_runbook(self, path: Path) -> bool:
        """Whether it is a Markdown file outside hidden folders.

        A mounted ConfigMap keeps a second copy of each file in a hidden folder.
        """
        hidden = any(part.startswith(".") for part in path.relative_to(self._folder).parts)
        return path.suffix.lower() in (".md", ".markdown") and not hidden and path.is_file()

    def _load(self, path: Path) -> list[_Section]:
        return list(_split(path.relative_to(self._folder), redact(self._text(path))))

    def _text(self, path: Path) -> str:
        """Returns the file's text, or "" if it is too large or cannot be read."""
        try:
            if path.stat().st_size <= LARGEST_FILE:
                return unicodedata.normalize("NFC", read_text(path))
            why = f"it is over {LARGEST_FILE // 1024} KiB"
        except UnicodeDecodeError:
            why = "it is not UTF-8"
        except OSError as error:
            why = str(error.strerror)
        if self._unreadable.get(path) != why:
            log.error("a runbook was left out", file=str(path), why=why)
        self._unreadable[path] = why
        return ""


def _split(file: Path, text: str) -> Iterator[_Section]:
    """Yields the whole file as a section, and then the section under each heading."""
    # Text pasted from a wiki has no-break spaces, which would hide a heading and break a command.
    text = text.replace("\N{NO-BREAK SPACE}", " ")
    front = _FRONT_MATTER.match(text)
    text = text[front.end() :] if front else text
    lines = text.split("\n")
    headings = [(0, 0, f"{file.with_suffix('')} {front[1] if front else ''}")]
    headings += [
        (int(token.tag[1]), token.map[0], inline.content)
        for token, inline in pairwise(MarkdownIt().parse(text))
        if token.type == "heading_open" and token.map
    ]
    above: list[tuple[int, _Section]] = []
    repeats: Counter[str] = Counter()
    for index, (level, start, heading) in enumerate(headings):
        later = headings[index + 1 :]
        end = next((line for depth, line, _ in later if depth <= level), len(lines))
        body = _phrase("\n".join(lines[start : later[0][1] if later else end]))
        above = [each for each in above if each[0] < level]
        parent, own_title = above[-1][1] if above else None, _phrase(heading)
        # GitHub, GitLab and Hugo number a heading that is repeated: `fix`, `fix-1`, `fix-2`.
        slug = _letters(_MARKUP.sub("", heading)) if level else ""
        anchors = [f"{slug}{repeats[slug] or ''}", *_own_ids(lines, start)] if level else []
        repeats[slug] += 1
        section = _Section(
            file=file.as_posix(),
            heading=heading if level else "",
            text="\n".join(lines[start:end]).strip(),
            parent=parent,
            own_title=own_title,
            title=f"{parent.title if parent else ''}|{own_title}",
            body=body,
            terms=frozenset(word for word in (own_title + body).split() if _is_term(word)),
            anchors=frozenset(filter(None, anchors)),
        )
        above.append((level, section))
        yield section


def _part(section: _Section, names: Sequence[str]) -> Part:
    """Returns the section to show, or its parent if that is short enough.

    A section on symptoms may be what matched, while the fix is in the section beside it.
    """
    parent, shown = section.parent, section
    if parent and not _names(section.own_title, names) and len(parent.text) <= LONGEST_PART:
        shown = parent
    text = shown.text
    if len(text) > LONGEST_PART:
        text = text[:LONGEST_PART].rsplit("\n", 1)[0] + "\n…"
    place = filter(None, (section.file, section.heading))
    return Part(name=" › ".join(code(excerpt(each, 100)) for each in place), text=text)


def _own_ids(lines: Sequence[str], start: int) -> list[str]:
    """Returns the ids that the heading at `start` is given, in its line or in a tag just above."""
    above = [line for line in lines[max(start - 2, 0) : start] if line.startswith("<a ")]
    return [_letters(found) for found in _OWN_ID.findall("\n".join([*above, lines[start]]))]


def _is_page(file: str, page: str) -> bool:
    """Whether a link to `page` leads to this file. A link to a folder leads to its index."""
    path = PurePosixPath(file)
    is_index = _letters(path.stem) in ("readme", "index")
    return _letters(page) in (_letters(path.stem), _letters(path.parent.name) if is_index else None)


def _letters(text: str) -> str:
    """Returns only the letters and digits. Sites differ in how they write the rest."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))


def _squeezed(text: str) -> str:
    """Returns the text without case, spaces or ASCII punctuation. Far quicker than `_phrase`."""
    return text.casefold().encode(errors="replace").translate(None, _SEPARATORS).decode()


def _phrases(names: Iterable[str]) -> list[str]:
    return [phrase for name in names if (phrase := _phrase(name)).strip()]


def _names(text: str, phrases: Sequence[str]) -> bool:
    return any(phrase in text for phrase in phrases)


def _phrase(text: str) -> str:
    """Returns the words of `text`, so that `HighErrorRate` equals `high-error-rate`."""
    return f" {' '.join(_words(text))} "


def _words(text: str) -> Iterator[str]:
    text = unicodedata.normalize("NFKC", _CAMEL.sub(" ", text)).casefold()
    # `\w` would cut Hindi words at each vowel sign.
    breaks = {ord(each): " " for each in set(text) if unicodedata.category(each)[0] not in "LMN"}
    for word in _UNSPACED.sub(r" \1 ", text.translate(breaks)).split():
        yield from map("".join, pairwise(word)) if _UNSPACED.match(word) else [word]


def _is_term(word: str) -> bool:
    return len(word) > 2 or not word.isascii()
