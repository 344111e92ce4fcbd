"""Converts Markdown to Slack's mrkdwn. Only links and mentions that the bot built stay active.

Slack's own Markdown block is not used, since how it treats mentions and links is not documented.
"""

import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from markdown_it.tree import SyntaxTreeNode

from bot.render.markdown import PARSER, linkable
from guards.answers.commands import is_command

SECTION_LIMIT = 3000
# Leaves room in a section for the label and for the word that the link is attached to.
URL_LIMIT = 2500

_WRAPPERS = {"strong": "*", "em": "_", "s": "~"}
_ATOM = re.compile(r"<[^>]*>|&\w+;|[^\s<&]{1,200}|\s")
_FENCE = "```"
# A host that exists only inside the cluster or the machine, where Slack cannot fetch from.
_INNER_HOST = (
    r"(?:[a-z][a-z\d-]*|[a-z\d.-]+\.(?:svc|cluster\.local)|(?:127|10|0)(?:\.\d{1,3}){3})"
    r"(?::\d+)?(?![^/\s\"'])"
)
_OUTER_ADDRESS = re.compile(rf":(?=//(?!{_INNER_HOST}))|(?i:www)(?=\.)")


@dataclass(frozen=True, slots=True)
class Link:
    url: str
    label: str


def escape(text: str) -> str:
    """Escapes the text, and breaks its URLs and channel-wide mentions.

    Slack fetches the links that it shows, so a planted URL could leak data with no click.
    """
    return _inert(re.sub(r"(?i)www\.", "www[.]", text.replace("://", "[:]//")))


def _escape_command(text: str) -> str:
    """Like `escape`, but breaks a URL with a pair of quotes, which a shell drops again."""

    def broken(found: re.Match[str]) -> str:
        opened = re.sub(r"'[^']*'|\"[^\"]*\"|[^'\"]", "", text[: found.start()])
        return found[0] + (opened[:1] or "'") * 2

    return _inert(_OUTER_ADDRESS.sub(broken, text))


def _inert(text: str) -> str:
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"@(?=here|channel|everyone)", "@\N{WORD JOINER}", text)


def link(target: Link) -> str:
    if len(target.url) > URL_LIMIT:
        return escape(target.label)
    label = "" if target.label == target.url else f"|{escape(target.label)}"
    return f"<{target.url.replace('&', '&amp;')}{label}>"


def sections(markdown: str, links: Mapping[str, Link]) -> list[str]:
    """Texts that each fit a section. `links` has the markers, trace IDs and URLs to link."""
    packed: list[str] = []
    for node in SyntaxTreeNode(PARSER.parse(markdown)).children:
        for piece in _pieces(node, links):
            if packed and len(packed[-1]) + len(piece) + 2 <= SECTION_LIMIT:
                packed[-1] += f"\n\n{piece}"
            elif piece.strip():
                packed.append(piece)
    return packed


def _pieces(node: SyntaxTreeNode, links: Mapping[str, Link]) -> list[str]:
    text = _block(node, links)
    if node.type in ("fence", "code_block"):
        code = text.removeprefix(f"{_FENCE}\n").removesuffix(f"\n{_FENCE}")
        return [_fenced(part) for part in _split(code, SECTION_LIMIT - len(_fenced("")))]
    return list(_split(text, SECTION_LIMIT))


def _split(text: str, limit: int) -> Iterator[str]:
    """Splits text to fit `limit`, between lines if it can, and never inside a link or an entity."""
    part = ""
    for line in text.splitlines(keepends=True):
        for atom in [line] if len(line) <= limit else _ATOM.findall(line):
            if len(part) + len(atom) > limit:
                yield part.rstrip()
                part = ""
            part += atom
    yield part.rstrip()


def _block(node: SyntaxTreeNode, links: Mapping[str, Link]) -> str:
    if node.type in ("fence", "code_block"):
        return _fenced(_code(node.content.rstrip("\n"), links))
    if node.type == "inline":
        return _inline(node, links)
    parts = [_block(child, links) for child in node.children]
    match node.type:
        case "heading":
            return f"*{''.join(parts).replace('*', '')}*"
        case "bullet_list" | "ordered_list":
            return _list(node, parts)
        case "blockquote":
            return textwrap.indent("\n".join(parts), "> ")
        case "tr":
            return "  ·  ".join(parts)
        case _:
            return "\n".join(parts)


def _list(node: SyntaxTreeNode, items: Sequence[str]) -> str:
    lines = []
    for number, item in enumerate(items, start=int(node.attrs.get("start", 1))):
        bullet = f"{number}." if node.type == "ordered_list" else "•"
        lines.append(f"{bullet} {textwrap.indent(item, '    ').lstrip()}")
    return "\n".join(lines)


def _inline(node: SyntaxTreeNode, links: Mapping[str, Link]) -> str:
    if node.type == "text":
        return _text(node.content, links)
    if node.type == "code_inline":
        return (
            link(links[node.content])
            if node.content in links
            else f"`{_code(node.content, links)}`"
        )
    if node.type in ("softbreak", "hardbreak"):
        return "\n"
    wrapper = _WRAPPERS.get(node.type, "")
    return wrapper + "".join(_inline(child, links) for child in node.children) + wrapper


def _code(text: str, links: Mapping[str, Link]) -> str:
    # mrkdwn has no way to escape a backtick.
    text = text.replace("`", "\N{MODIFIER LETTER GRAVE ACCENT}")
    # Code quotes a log line or a value, so `[e3]` in it is not a citation. A verified trace ID is
    # still linked.
    escaped = _escape_command if is_command(text) else escape
    return "".join(
        link(links[part]) if part in links and not part.startswith("[") else escaped(part)
        for part in linkable(links).split(text)
    )


def _text(text: str, links: Mapping[str, Link]) -> str:
    parts = linkable(links).split(text)
    return "".join(
        _linkable(part, links) if index % 2 else escape(part) for index, part in enumerate(parts)
    )


def _linkable(part: str, links: Mapping[str, Link]) -> str:
    name = part.strip()
    if name in links:
        return part.replace(name, link(links[name]))
    # Drop a citation that has no link. "Show work" still lists its query.
    return "" if name.startswith("[") else part


def _fenced(code: str) -> str:
    return f"{_FENCE}\n{code}\n{_FENCE}"
