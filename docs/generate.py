"""`python -m docs.generate` rewrites the parts of the manual that come from the code.

Each part stands between `<!-- NAME -->` and `<!-- /NAME -->`.
"""

import re
from pathlib import Path

from agent.graph.builder import build_graph
from docs import recognised, settings

DOCS = Path(__file__).parent


def pages() -> dict[Path, str]:
    """Returns each page that has generated parts, as it should be."""
    parts = {
        "architecture.md": {"graph": _graph()},
        "recognised.md": recognised.parts(),
        "settings.md": settings.parts(),
    }
    return {DOCS / name: _filled(DOCS / name, each) for name, each in parts.items()}


def _filled(page: Path, parts: dict[str, str]) -> str:
    text = page.read_text(encoding="utf-8")
    for name, part in parts.items():
        opening, closing = f"<!-- {name} -->", f"<!-- /{name} -->"
        start, end = text.index(opening) + len(opening), text.index(closing)
        text = f"{text[:start]}\n{part.strip()}\n{text[end:]}"
    return text


def _graph() -> str:
    mermaid = build_graph(None).get_graph().draw_mermaid(with_styles=False)
    plain = re.sub(r"__(start|end)__", lambda name: name[1].upper(), mermaid)
    return f"```mermaid\n{plain.strip().expandtabs(4)}\n```"


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text, encoding="utf-8")
