"""Replaces people's names in text with "someone", for a blameless postmortem."""

import re
from collections.abc import Collection, Iterable

# Mentions, e-mail addresses, masked or not, and Slack's ids. `@sha256` is part of an image's name.
_ADDRESS = re.compile(r"[\w.+-]*@(?!sha256)[\w.-]*\w|\[email:\w+\]|\b[UW]0[A-Z0-9]{6,}\b")
_WORD = re.compile(r"\w+(?:[.-]\w+)*")
# Scripts that put no space around a name.
_UNSPACED = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]{2,}")
# Given names that are also English words. They count as names only when capitalised.
_ALSO_WORD = re.compile(
    "an|art|bill|can|chip|dawn|do|drew|frank|grant|guy|he|hope|jack|long|mark|max|may|min|miles|"
    "page|pat|ping|ram|ray|rich|rob|so|the|will"
)
_SOMEONE = "someone"
_REPEATED = re.compile(rf"\b{_SOMEONE}(?: {_SOMEONE}\b)+")


class People:
    """The handles and the full names of people."""

    def __init__(
        self, handles: Iterable[str], names: Iterable[str], terms: Collection[str]
    ) -> None:
        """`terms` are technical words, such as service names, that are never replaced."""
        parts = [_WORD.findall(name.casefold()) for name in names]
        kept = {term.casefold() for term in terms}
        given = {*(each.casefold() for each in handles), *(each[0] for each in parts if each)}
        self._given = given - kept
        self._other = {word for each in parts for word in each[1:]} - kept
        unspaced = {*self._given, *self._other, *map("".join, parts)}
        self._unspaced = sorted(filter(_UNSPACED.fullmatch, unspaced), key=len, reverse=True)

    def removed_from(self, text: str) -> str:
        """Returns the text with "someone" for each person."""
        text = _ADDRESS.sub(_SOMEONE, text)
        for name in self._unspaced:
            text = text.replace(name, _SOMEONE)
        last_name_end = None

        def replaced(word: re.Match[str]) -> str:
            nonlocal last_name_end
            if not self._is_name(word[0], follows_name=last_name_end == word.start() - 1):
                return word[0]
            last_name_end = word.end()
            return _SOMEONE

        return _REPEATED.sub(_SOMEONE, _WORD.sub(replaced, text))

    def _is_name(self, word: str, *, follows_name: bool) -> bool:
        """Whether the word is a person's name.

        Given names also match in lower case. Surnames are often ordinary words (Long, Page, Read),
        so they must be capitalised or follow a name.
        """
        folded = word.casefold()
        if len(word) < 2:
            return False
        if folded in self._given and not _ALSO_WORD.fullmatch(folded):
            return True
        return (folded in self._given or folded in self._other) and (word.istitle() or follows_name)
