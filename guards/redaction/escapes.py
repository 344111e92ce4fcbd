"""Undoes the escapes of URLs, web servers, JSON and HTML, which hide a secret's name and quotes."""

import html
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator

from guards.redaction.masks import Secret

# Only the punctuation around a value: " ' + , / : = @ [ ] { }. An escaped space or & is part of the
# value.
_SIGN = r"(?i:2[27bcf]|3[ad]|40|[57][bd])"
_ESCAPE = re.compile(
    rf"(?:%(?:25){{0,2}}|\\(?<!\\\\)\\{{0,7}}+(?:x|u00)|&#x)(?P<code>{_SIGN})"
    r"(?:(?<=&#x..);|(?<=%3A)(?:%20|\+))?|&(?:quot|apos|#0?3[49]);"
)


def also_unescaped(find: Callable[[str], Iterable[Secret]], text: str) -> Iterator[Secret]:
    """Yields what `find` finds in the text, both as it is and with its escapes undone."""
    yield from find(text)
    # Maps positions back: from `positions[i]` in the unescaped text on, add `shifts[i]`.
    positions, shifts = [0], [0]

    def undone(escape: re.Match[str]) -> str:
        shifts.append(shifts[-1] + len(escape[0]) - 1)
        positions.append(escape.end() - shifts[-1])
        return chr(int(escape["code"], 16)) if escape["code"] else html.unescape(escape[0])

    def original(position: int) -> int:
        return position + shifts[bisect_right(positions, position) - 1]

    if (unescaped := _ESCAPE.sub(undone, text)) != text:
        for start, end, mask in find(unescaped):
            yield Secret(original(start), original(end), mask)
