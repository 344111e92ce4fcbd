"""Splits a question into clauses, and marks each as stated, guessed or dismissed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

# stated: "checkout fails". guessed: "maybe the deploy?". dismissed: "cart was fine", "no errors".
Stance = Literal["stated", "guessed", "dismissed"]

# Longer text is a pasted log or stack trace, and is not parsed.
MAX_CHARACTERS = 2000

_GUESS = (
    r"maybe|perhaps|probably|presumably|possibly|likely|might|suspect\w*|guess\w*|assum\w+|bet"
    r"|blam\w+|reckons?|theory|hunch|wonder\w*|(?:my )?money is on|pretty sure|convinced|swears?"
    r"|thinks?(?= (?:it|that|this|the)\b)|(?:could|must|may) (?:it |this |that )?(?:be|have)"
    r"|(?<!what )(?<!why )(?:is|was) (?:it|this|that)|related to|to do with|caused by|because of"
    r"|due to|smells? like|same (?:\w+ )?as"
)
# These come after the guess, as in "the deploy, I guess".
_GUESSED = r"(?:i (?:guess|assume|suspect|reckon|think|bet)|maybe|perhaps|probably)"
_SYMPTOM = r"(?:errors?|erroring|errored|fail\w*|5xx|500s|slow\w*|latency|down|broke\w*)"
_DENIAL = (
    rf"(?:no|not|nothing|never|without|zero|\w+n't) (?:(?!sure|know|tell|why)\w+ ){{0,2}}{_SYMPTOM}"
    r"(?: or \w+)?"
)
_ASIDE = r"not (?:the|that|this|today|asking|about|interested)|ignor\w+|unlike|apart from|unrelated"
_CALM = (
    r"(?<!not )(?<!n't )(?:fine|ok(?:ay)?|normal(?:ly)?|healthy|green|recovered|resolved"
    r"|worked|no problems?|cleared(?: up)?)"
)
_CHANGE = re.compile(r"\b(?:deploy|releas|roll(?:ed|ing)? ?out|shipped|pushed|merged)")
_BREAK = re.compile(
    r"(?P<end>[.?!]+(?= |$))|[;,()–—]| - |: |\b(?:but|though|although|while|whereas|so|then)\b"
    r"|\band(?= (?:is|was|it|now|everything|we|i|they|the)\b)"
    rf"|(?=\b(?:{_GUESS}|{_ASIDE}|until|till)\b(?![.?!]|$))"
    rf"|(?P<denial>\b{_DENIAL}\b)"
)
_ASKS = re.compile(r" ?(?:is|are|was|were|has|have|did|does|do)\b")


@dataclass(frozen=True, slots=True)
class Clause:
    text: str
    # Where it ends in the tidied question, and the number of its sentence.
    end: int
    sentence: int
    stance: Stance


def tidy(text: str) -> str:
    return " ".join(text.lower().replace("’", "'").split())


def clauses_of(question: str) -> list[Clause]:
    """Returns the question's clauses. The last one's `end` is the end of the whole question."""
    return list(_clauses(tidy(question)))


def _clauses(text: str) -> Iterator[Clause]:
    start = sentence = 0
    for found in _BREAK.finditer(text, 0, MAX_CHARACTERS):
        words = text[start : found.start()]
        yield Clause(words, found.start(), sentence, _stance(words, found[0]))
        if found["denial"]:
            yield Clause(found[0], found.end(), sentence, "dismissed")
        start, sentence = found.end(), sentence + bool(found["end"])
    words = text[start:MAX_CHARACTERS]
    yield Clause(words, len(text), sentence, _stance(words, ""))


def _stance(words: str, mark: str) -> Stance:
    is_question = "?" in mark or _ASKS.match(words)
    # "It failed and then worked" still reports a failure.
    is_calm = re.search(rf"\b{_CALM}\b", words) and not re.search(rf"{_SYMPTOM}.* and ", words)
    if re.match(rf"(?:{_ASIDE})\b", words) or (is_calm and not is_question):
        return "dismissed"
    # A clause that mentions only a deploy is a guess at the cause.
    is_hint = _CHANGE.search(words) and not re.search(_SYMPTOM, words)
    is_guess = re.match(rf"(?:{_GUESS})\b", words) or re.search(rf"\b{_GUESSED}$", words)
    return "guessed" if is_hint or is_guess else "stated"
