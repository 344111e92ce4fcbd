"""Puts a fault's sentence in the past tense, for a fault that has ended."""

import re

# Every verb in the checks' sentences. A test verifies that none is missing.
_PAST = {
    "are": "were",
    "blocks": "blocked",
    "counts": "counted",
    "does": "did",
    "evicts": "evicted",
    "expires": "was to expire",
    "fails": "failed",
    "has": "had",
    "is": "was",
    "misses": "missed",
    "reads": "read",
    "refuses": "refused",
    "take": "took",
    "takes": "took",
    "wait": "waited",
    "will": "would",
}
# After "of" comes a noun, as in "30% of reads".
_VERB = re.compile(rf"(?<!\bof )\b(?:{'|'.join(_PAST)})\b")


def past_tense(sentence: str) -> str:
    """Returns "was down" for "is down"."""
    return _VERB.sub(lambda verb: _PAST[verb[0]], sentence)
