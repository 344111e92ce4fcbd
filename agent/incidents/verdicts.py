"""People's verdicts on the bot's conclusions, and which causes remain accepted."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, Self

from pydantic import BaseModel

from stores.db.journal import Entry
from stores.types.telemetry import HOUR, Entity

# For this long after "wrong", that person's next statement is the real cause.
REPLY_SECONDS = HOUR

# Citations and trace IDs differ from turn to turn, and mean nothing in another thread.
_CITATION = re.compile(r"(`[^`]*`)| ?(?:\[e\d+\]|\b[0-9a-f]{32}\b)|\*\*")


@dataclass(frozen=True, slots=True)
class Conclusion:
    """A cause that the bot named."""

    # The key of its journal entry.
    key: str
    at: float
    # If the model named it, only its name is set.
    entity: Entity
    # One line of Markdown.
    cause: str
    by_model: bool = False


class PersonVerdict(BaseModel):
    """One thing that a person said about the cause."""

    ruling: Literal["right", "wrong", "corrected", "unsure", "forgotten"]
    # Markdown: the cause that was confirmed, rejected or given.
    cause: str = ""
    # What the bot had blamed. Version 0.1.0 stored neither this nor what was rejected.
    entity: Entity | None = None
    # `cause` is what a person typed.
    typed: bool = False
    # The person's id in Slack.
    user: str = ""

    # From the journal entry.
    key: str = ""
    author: str = ""
    at: float = 0

    @classmethod
    def of(cls, entry: Entry) -> Self:
        fields = {"typed": entry.data["ruling"] == "corrected"} | entry.data
        return cls.model_validate(
            fields | {"key": entry.key, "author": entry.author, "at": entry.at}
        )

    def entry(self, text: str) -> Entry:
        """Returns the journal entry for this verdict. `text` is what the model is told."""
        data = self.model_dump(mode="json", exclude={"key", "author", "at"})
        return Entry(self.key, "note", text, self.author, data=data, at=self.at)

    def is_about(self, entity: Entity) -> bool:
        return self.entity is None or self.entity.name == entity.name


def uncited(cause: str) -> str:
    """Returns the cause without its citations. Quoted text is left as it is."""
    return _CITATION.sub(lambda found: found[1] or "", cause)


def accepted_causes(verdicts: Iterable[PersonVerdict]) -> list[PersonVerdict]:
    """Returns the causes that people confirmed or gave and have not withdrawn, oldest first."""
    kept: list[PersonVerdict] = []
    for verdict in verdicts:
        kept = [each for each in kept if not _displaces(verdict, each)]
        if verdict.ruling in ("right", "corrected"):
            kept.append(verdict)
    return kept


def _displaces(later: PersonVerdict, earlier: PersonVerdict) -> bool:
    """Whether the later verdict replaces the earlier one.

    A cause that a person typed is replaced only by their own later one, or by a verdict on it.
    """
    is_same = uncited(later.cause) == uncited(earlier.cause)
    match later.ruling:
        case "forgotten":
            return True
        case "unsure":
            return False
        case "corrected":
            return is_same or (earlier.typed and earlier.author == later.author)
    if not later.cause or is_same:
        return True
    return not (later.typed or earlier.typed) and later.is_about(earlier.entity or Entity(""))


def is_rejected(conclusion: Conclusion, verdicts: Sequence[PersonVerdict]) -> bool:
    """Whether the latest verdict on it is "wrong", even if a later sweep repeated it."""
    for verdict in reversed(verdicts):
        is_same = uncited(verdict.cause) == uncited(conclusion.cause)
        if verdict.ruling == "right" and is_same:
            return False
        if verdict.ruling == "wrong" and not verdict.typed:
            is_earlier = conclusion.at <= verdict.at and verdict.is_about(conclusion.entity)
            if is_same or is_earlier:
                return True
    return False


def disputes(verdicts: Iterable[PersonVerdict], now: float) -> list[PersonVerdict]:
    """Returns each "wrong" whose author has yet to say what the cause was."""
    latest: dict[str, PersonVerdict] = {}
    for verdict in verdicts:
        latest = {} if verdict.ruling == "forgotten" else latest | {verdict.author: verdict}
    return [v for v in latest.values() if v.ruling == "wrong" and now < v.at + REPLY_SECONDS]
