"""Slack's mrkdwn as HTML. Whatever is not mrkdwn stays text."""

import re
from collections.abc import Mapping
from html import escape
from itertools import groupby

from lab.slack.message import unescape

_EMOJI = {
    "eyes": "👀",
    "hourglass_flowing_sand": "⏳",
    "large_green_circle": "🟢",
    "large_yellow_circle": "🟡",
    "mag": "🔍",
    "red_circle": "🔴",
    "rotating_light": "🚨",
    "warning": "⚠️",
    "white_check_mark": "✅",
    "x": "❌",
}
_STYLES = {"*": "b", "_": "i", "~": "s"}
_QUOTE = re.compile(r"(?:>|&gt;) ?")
_FENCE = re.compile(r"\n?```\n?(.+?)\n?```\n?", re.DOTALL)
_TOKEN = r"<(?P<target>[^<>|]+)(?:\|(?P<label>[^<>]*))?>"
_IN_CODE = re.compile(_TOKEN)
# A style's marks must sit at the edges of words, and may enclose code and links whole.
_INLINE = re.compile(
    rf"{_TOKEN}|`(?P<code>[^`\n]+)`|(?<!\w):(?P<emoji>[a-z0-9_+-]+):"
    r"|(?<!\w)(?P<mark>[*_~])(?!\s)"
    r"(?P<styled>(?>`[^`\n]+`|<[^<>]+>|(?!(?P=mark)).|(?<=\w).(?=\w))+)"
    r"(?<!\s)(?P=mark)(?!\w)"
)


def mrkdwn(text: str, names: Mapping[str, str]) -> str:
    """`names` gives the name to show for a person's or a channel's id."""
    prose_then_code = _FENCE.split(text)
    return "".join(
        f"<pre>{_inline(part, names, _IN_CODE)}</pre>" if index % 2 else _lines(part, names)
        for index, part in enumerate(prose_then_code)
    )


def emoji(name: str) -> str:
    return _EMOJI.get(name, escape(f":{name}:"))


def link(url: str, label_html: str, css_class: str = "link") -> str:
    if not url.startswith(("http://", "https://")):
        return label_html
    attributes = f'class="{css_class}" href="{escape(url)}" target="_blank" rel="noreferrer"'
    return f"<a {attributes}>{label_html}</a>"


def _lines(text: str, names: Mapping[str, str]) -> str:
    parts = []
    for quoted, lines in groupby(text.split("\n"), lambda line: bool(_QUOTE.match(line))):
        bare = (_QUOTE.sub("", line, count=1) if quoted else line for line in lines)
        html = "\n".join(_inline(line, names, _INLINE) for line in bare)
        parts.append(f"<blockquote>{html}</blockquote>" if quoted else html)
    return "".join(parts)


def _inline(text: str, names: Mapping[str, str], pattern: re.Pattern[str]) -> str:
    parts, position = [], 0
    for match in pattern.finditer(text):
        parts += [_text(text[position : match.start()]), _markup(match, names)]
        position = match.end()
    return "".join([*parts, _text(text[position:])])


def _markup(match: re.Match[str], names: Mapping[str, str]) -> str:
    if match["target"]:
        return _token(match["target"], match["label"], names)
    if match["code"]:
        return f"<code>{_inline(match['code'], names, _IN_CODE)}</code>"
    if match["emoji"]:
        return emoji(match["emoji"])
    tag = _STYLES[match["mark"]]
    return f"<{tag}>{_inline(match['styled'], names, _INLINE)}</{tag}>"


def _token(target: str, label: str | None, names: Mapping[str, str]) -> str:
    if target.startswith("!date"):
        return _text(label or "")
    if target[0] in "@#!":
        name = ("#" if target[0] == "#" else "@") + names.get(target[1:], target[1:])
        return f'<span class="mention">{_text(name)}</span>'
    return link(unescape(target), _inline(label, names, _INLINE) if label else _text(target))


def _text(text: str) -> str:
    return escape(unescape(text))
