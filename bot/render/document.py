"""Renders an answer as a Markdown file. Only links that the bot built stay links."""

import re

from agent.events import Prose
from bot.render.links import Links
from bot.render.markdown import linkable

_KEPT = r"(?P<kept>\\[^\w\s]|(?<!`)`[^`\n]+`(?!`))"
_BROKEN = r"(?P<markup>[\[<`\\])|(?P<address>://|(?<=[wW]{3})\.)"


def document(prose: Prose, links: Links) -> str:
    urls = links.of(prose)
    ours = linkable(urls)

    def written(piece: re.Match[str]) -> str:
        if piece["markup"]:
            return f"\\{piece[0]}"
        if piece["address"]:
            # Many viewers turn a bare address into a link.
            return f"\\[{piece[0][0]}\\]{piece[0][1:]}"
        name = piece[0].strip()
        if piece["kept"]:
            # Markdown cannot link inside code, so the trace's link goes after it.
            traces = (each for each in ours.findall(name) if each in prose.traces and each in urls)
            return name + "".join(f" [trace](<{urls[each]}>)" for each in traces)
        if piece["ours"] and name in urls:
            # After `!`, a link would be an image.
            space = " " if piece[0] != name or prose.text[: piece.start()].endswith("!") else ""
            return f"{space}[{name.strip('[]')}](<{urls[name]}>)"
        return "" if piece["ours"] and name.startswith("[") else piece[0]

    return re.sub(f"{_KEPT}|(?P<ours>{ours.pattern})|{_BROKEN}", written, prose.text) + "\n"
