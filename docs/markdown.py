"""Small pieces of Markdown, for the generated parts of the manual."""

from collections.abc import Iterable, Sequence


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [_row(header), "|---" * len(header) + "|", *map(_row, rows)]
    return "\n".join(lines) + "\n"


def codes(texts: Iterable[str]) -> str:
    """Returns the texts as code, separated by commas and without repeats."""
    return ", ".join(f"`{text}`" for text in dict.fromkeys(texts))


def _row(cells: Sequence[str]) -> str:
    escaped = (cell.replace("|", r"\|") for cell in cells)
    return f"| {' | '.join(escaped)} |"
