"""Reads and writes a recording's CSV tables, accepting the variants that spreadsheets save."""

import csv
import gzip
import io
import json
import math
import zlib
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import TypeVar

Row = dict[str, str]
Parsed = TypeVar("Parsed")

MAX_MEGABYTES = 256
_MISSING = frozenset({"", "na", "n/a", "#n/a", "null", "none"})
# Unix seconds stay below this until the year 5138; milliseconds passed it in 1973.
_LARGEST_SECONDS = 1e11


class BadRecording(Exception):
    """A recording cannot be read. The message names the file, the line and the problem."""


def find_table(folder: Path, name: str) -> Path | None:
    found = [path for end in (".csv", ".csv.gz") if (path := folder / f"{name}{end}").is_file()]
    if len(found) > 1:
        raise BadRecording(f"{folder} holds both {name}.csv and {name}.csv.gz. Remove one.")
    return found[0] if found else None


def read_text(path: Path) -> str:
    limit = MAX_MEGABYTES * 2**20
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            content = file.read(limit + 1)
        if len(content) > limit:
            raise BadRecording(f"{path} holds more than {MAX_MEGABYTES} MB. Record less time.")
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        raise BadRecording(f"{path} is not UTF-8 text. Save it again as UTF-8.") from error
    except (OSError, EOFError, zlib.error) as error:
        raise BadRecording(f"{path} cannot be read: {error}.") from error


def read_table(path: Path, required: Sequence[str], parse: Callable[[Row], Parsed]) -> list[Parsed]:
    """Parses each row of a CSV file. A ValueError from `parse` becomes a `BadRecording`."""
    text = read_text(path)
    delimiter = max(",;\t", key=text.lstrip().partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    try:
        filled = (cells for cells in reader if any(map(str.strip, cells)))
        header = _header(next(filled, []), required)
        return [parse(_row(header, cells)) for cells in filled]
    except (ValueError, csv.Error) as error:
        raise BadRecording(f"{path}, line {max(reader.line_num, 1)}: {error}.") from error


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    opener = gzip.open if path.suffix == ".gz" else open
    with opener(path, "wt", encoding="utf-8", errors="replace", newline="") as file:
        csv.writer(file).writerows([header, *rows])


def number(text: str) -> float:
    """Parses a number. Returns NaN for an empty cell, or for a word such as "n/a"."""
    try:
        return float(text)
    except ValueError:
        if text.lower() in _MISSING:
            return math.nan
        raise ValueError(f"{text[:40]!r} is not a number. Write it like 1234.5") from None


def moment(text: str) -> float:
    """Parses Unix seconds or an ISO 8601 time with a zone. Raises ValueError."""
    try:
        seconds = float(text)
    except ValueError:
        return _iso_moment(text)
    if not abs(seconds) < _LARGEST_SECONDS:
        raise ValueError(f"the time {text[:40]!r} is not in Unix seconds")
    return seconds


def _iso_moment(text: str) -> float:
    advice = f"{text[:40]!r} is not a time. Use Unix seconds, or a form like 2025-06-01T14:05:00Z"
    try:
        parsed = datetime.fromisoformat(text)
    except ValueError:
        raise ValueError(advice) from None
    if parsed.tzinfo is None:
        raise ValueError(f"{advice}, with its zone")
    return parsed.timestamp()


def _header(cells: list[str], required: Sequence[str]) -> list[str]:
    # A `service|metric` column keeps its case, which is part of the service's name.
    header = [cell.strip() if "|" in cell else cell.strip().lower() for cell in cells]
    while header and not header[-1]:
        header.pop()
    if missing := [name for name in required if name not in header]:
        raise ValueError(f"the first line must name the columns, and lacks {', '.join(missing)}")
    if len(set(header)) < len(header):
        twice = next(name for name in header if header.count(name) > 1)
        raise ValueError(f"the column {twice!r} appears twice")
    return header


def _row(header: list[str], cells: list[str]) -> Row:
    if len(cells) < len(header) or any(map(str.strip, cells[len(header) :])):
        raise ValueError(f"{len(cells)} cells, where the first line names {len(header)}")
    return dict(zip(header, map(str.strip, cells), strict=False))
