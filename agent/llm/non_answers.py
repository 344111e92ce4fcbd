"""Recognises a weak model's replies that are not answers, such as a loop or a copied prompt."""

import re
from collections.abc import Collection, Iterable

# A run of this many identical words must have been copied.
_COPIED_WORDS = 10
_PHRASE_WORDS = 5
# A loop goes on until it is cut off, and by then has said each phrase at least this often.
_LOOP_REPEATS = 4


def why_no_answer(
    text: str, question: str, instructions: Iterable[str], tools: Collection[str], *, was_cut: bool
) -> str:
    """Returns why `text` is not an answer, completing "The model …", or "" if it may be one."""
    words = _words(text)
    copied = set(_phrases(words, _COPIED_WORDS))
    if any(copied.intersection(_phrases(_words(each), _COPIED_WORDS)) for each in instructions):
        return "repeated its instructions"
    if question.rstrip().endswith("?") and words in (
        _words(question),
        _words(f"Question {question}"),
    ):
        return "repeated the question"
    phrases = _phrases(words, _PHRASE_WORDS)
    if was_cut and len(phrases) > _LOOP_REPEATS * len(set(phrases)):
        return "kept repeating itself"
    names = "|".join(map(re.escape, tools))
    # As JSON, as `search_logs(…)` or as `<function=search_logs>`.
    if re.search(rf'"name":\s*"(?:{names})"|\A\W*(?:{names})[({{]|<function=', text):
        return "wrote a tool call that its server did not recognise"
    return ""


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def _phrases(words: list[str], length: int) -> list[tuple[str, ...]]:
    return [tuple(words[start : start + length]) for start in range(len(words) - length + 1)]
