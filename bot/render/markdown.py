"""The Markdown parser that all renderers share, and the pattern of what may become a link."""

import re
from collections.abc import Iterable

from markdown_it import MarkdownIt

# With these rules off, a link in the source stays the text that it was written as.
PARSER = (
    MarkdownIt("commonmark", {"html": False})
    .enable(["table", "strikethrough"])
    .disable(["link", "image", "autolink", "reference"])
)
_MARKER = r" ?\[e\d+\]"


def linkable(names: Iterable[str]) -> re.Pattern[str]:
    """Returns a one-group pattern for citations and for these trace IDs and URLs.

    Nothing else ever becomes a link. An ID ends at any character that is not a hex digit, because
    Chinese and Japanese put no space after it.
    """
    exact = sorted((name for name in names if not name.startswith("[")), key=len, reverse=True)
    bounded = (rf"(?<![0-9a-f]){re.escape(name)}(?![0-9a-f])" for name in exact)
    return re.compile(f"({'|'.join([_MARKER, *bounded])})")
