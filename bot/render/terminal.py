"""A turn's events in the terminal, as prose or as JSON."""

import json
import re
import shlex
from collections.abc import Sequence
from typing import Self, TypeVar

from markdown_it.token import Token
from rich.console import Console
from rich.markdown import Markdown
from rich.status import Status
from rich.text import Text

from agent.events import Answer, Commits, Event, Findings, Progress, Prose, Work
from agent.wording import one_line
from bot.render.document import document
from bot.render.links import Links
from bot.render.markdown import PARSER, linkable
from stores.types.telemetry import source_title

EXIT_NO_DATA = 3

E = TypeVar("E")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class Terminal:
    """Progress goes to standard error, so that the answer can be piped."""

    def __init__(self, links: Links, *, quiet: bool) -> None:
        self._links = links
        self._out = Console(quiet=quiet, highlight=False)
        self._aside = Console(quiet=quiet, stderr=True, highlight=False)
        self._status = Status("Starting", console=self._aside)

    def __enter__(self) -> Self:
        self._status.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._status.stop()

    def show(self, event: Event) -> None:
        if isinstance(event, Progress):
            self._status.update(Text(event.text))
        elif isinstance(event, Findings | Commits | Answer):
            self._status.stop()
            self._print(event)
            self._status.start()

    def finish(self, cards: Sequence[Prose], thread: str) -> None:
        self._status.stop()
        for card in cards:
            self._print(card)
        follow_up = f"Follow up with: oncall ask --thread {shlex.quote(thread)} QUESTION"
        self._aside.print(Text(follow_up, style="dim"))

    def _print(self, prose: Prose) -> None:
        text = _CONTROL.sub("", prose.text)
        if isinstance(prose, Answer) and prose.filename:
            self._out.out(_CONTROL.sub("", document(prose, self._links)))
            return
        if isinstance(prose, Answer) and prose.measured:
            text += f"\n\n_{_CONTROL.sub('', prose.measured)}_"
        urls = self._links.of(prose)
        markdown = Markdown("")
        markdown.parsed = _linked(PARSER.parse(text), urls)
        self._out.print(markdown)
        self._out.print()
        if not self._out.is_terminal:
            # A pipe cannot carry a clickable word.
            for name, url in urls.items():
                self._out.out(f"{name} {url}")
        for name, query in prose.evidence.items():
            if f"[{name}]" not in urls:
                self._out.out(
                    f"[{name}] {source_title(query.source)} {one_line(query.text)}".rstrip()
                )


def _linked(tokens: list[Token], urls: dict[str, str]) -> list[Token]:
    for token in tokens:
        if token.children:
            token.children = [each for child in token.children for each in _with_links(child, urls)]
    return tokens


def _with_links(token: Token, urls: dict[str, str]) -> list[Token]:
    if token.type != "text" and not _holds_a_trace(token, urls):
        return [token]
    tokens = []
    for part in linkable(urls).split(token.content):
        text = Token("text", "", 0, content=part)
        if url := urls.get(part.strip()):
            opening = Token("link_open", "a", 1, attrs={"href": url})
            tokens += [opening, text, Token("link_close", "a", -1)]
        else:
            tokens.append(text)
    return tokens


def _holds_a_trace(token: Token, urls: dict[str, str]) -> bool:
    return token.type == "code_inline" and any(
        name in token.content for name in urls if name.isalnum()
    )


def as_json(thread: str, events: Sequence[Event], cards: Sequence[Prose], links: Links) -> str:
    findings, answer, work = (_last(events, Findings), _last(events, Answer), _last(events, Work))
    said = [each for each in (findings, answer) if each]
    commits = _last(events, Commits)
    linked: list[Prose] = [*said, *filter(None, [commits])]
    return json.dumps(
        {
            "thread": thread,
            "verdict": findings and findings.verdict,
            "suspects": [each.model_dump() for each in findings.suspects] if findings else [],
            "findings": findings and findings.text,
            "answer": (said or cards)[-1].text,
            "measured": answer and answer.measured,
            "cause": answer and answer.cause,
            "confidence": said[-1].confidence if said else None,
            "links": {name: url for each in linked for name, url in links.of(each).items()},
            "commits": commits and commits.model_dump(include={"text", "repository", "commits"}),
            "proposals": [card.text for card in cards],
            "work": work and work.model_dump(exclude={"kind"}),
        },
        ensure_ascii=False,
    )


def exit_code(events: Sequence[Event]) -> int:
    findings = _last(events, Findings)
    return EXIT_NO_DATA if findings and findings.verdict == "no_data" else 0


def _last(events: Sequence[Event], kind: type[E]) -> E | None:
    return next((event for event in reversed(events) if isinstance(event, kind)), None)
