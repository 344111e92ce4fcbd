"""Finds words in a question that are used as service names but match no known service."""

import difflib
import re
from dataclasses import dataclass

from agent.parsing.kinds import of_kind
from agent.topology.labels import stem
from agent.topology.names import Topology
from agent.wording import code, excerpt, listing, plain
from stores.types.environments import ENVIRONMENTS

_MOST = 2
_LISTED = 8
_LIKENESS = 0.8
# Longer text is a pasted log or stack trace, and is not searched.
_QUESTION_CHARACTERS = 300

_NAME = r"(?:the |our )?(?P<name>[a-z][\w-]{2,62})(?![\w-])"
_STATE = (
    r"(?:still )?(?:down|up|ok|okay|fine|alright|healthy|unhealthy|alive|dead|broken|slow|failing"
    r"|working|crashing|erroring|degraded|timing out)\b"
)
_MEASURED = r"errors?|latency|p\d\d|5xx|logs|pods|cpu|memory|traffic"
_START = r"(?:^|[.?!,:] )"
# Positions in a sentence where the word is almost certainly a service's name.
_SURE = (
    rf"(?:{_START}|\bwhy )(?:is|are|was) {_NAME}(?: service| svc)? {_STATE}",
    # Not "jobs are piling up".
    rf"\b(?:is|are|was) (?!\w+ing (?:up|down)){_NAME}(?: service| svc)? {_STATE}",
    rf"{_START}{_NAME}(?: service| svc)? (?:is|are|seems|looks) {_STATE}",
    rf"\b(?:wrong with|up with|status of|health of|how is|how's) {_NAME}(?: service| doing)?"
    r"(?: ?[?.!]|$| in | now)",
    rf"\b(?:about|check|and) {_NAME} (?:service|svc)\b",
)
# Positions where any word can stand, so only a near miss of a known name counts.
_POSSIBLE = (
    rf"{_START}{_NAME}(?: ?\?|$| (?:last|since|at|in|today|yesterday|{_STATE})\b)",
    rf"\b{_NAME}(?:'s)? (?:{_MEASURED}|service)\b",
    rf"\b(?:{_MEASURED}|rate) (?:of|for) {_NAME}",
    rf"\b(?:about|and|check|graph|chart|plot|watch|restart|roll ?back|scale) {_NAME}",
)
_ORDINARY = re.compile(
    r"(?:every|any|some|no)(?:thing|one|body)|all|this|that|these|those|they|them|there|things?"
    r"|you|what|which|who|else|still|now|not|back|also|really|very|too|just|more|both|stuff|the"
    r"|(?:web)?site|app|system|platform|stack|service|cluster|network|infra|node|pod|container"
    r"|latency|traffic|load|memory|cpu|disk|error|rate|p\d\d|request|response|call|quer(?:y|ie)"
    r"|metric|log|trace|alert|data|number|graph|chart|dashboard|page|user|customer|performance"
    r"|rollout|rollback|deploy(?:ment)?|release|restart|fix|change|build|test|incident|outage"
    r"|\w+ly|getting|going|being|looking|running|coming|holding|acting|today|yesterday"
    r"|check|plot|watch|scale|show"
)


@dataclass(frozen=True, slots=True)
class UnknownName:
    name: str
    # The known names that it may be a misspelling of, the nearest first.
    near: tuple[str, ...]

    @property
    def is_loose(self) -> bool:
        """Whether it is a loose form of a known name: its plural, or its first words."""
        return any(self.name == f"{n}s" or n.startswith(f"{self.name}-") for n in self.near)


def unknown_names_in(text: str, topology: Topology) -> tuple[UnknownName, ...]:
    text = " ".join(re.sub(r"[`*\"“”]", "", text[:_QUESTION_CHARACTERS]).casefold().split())
    text = text.replace("’", "'")
    names = {stem(service.name): service.name for service in topology.services}
    places = {p.casefold() for s in topology.services for p in s.place}
    found: dict[str, UnknownName] = {}
    for pattern in (*_SURE, *_POSSIBLE) if names else ():
        for match in re.finditer(pattern, text):
            word = match["name"]
            known = topology.meant(word) or of_kind(word, topology)
            if known or word in places or word in ENVIRONMENTS or _is_ordinary(word):
                continue
            near = difflib.get_close_matches(stem(word), names, _MOST, _LIKENESS)
            if pattern in _SURE and not near:
                near = [name for name in names if name.startswith(stem(word))][:_MOST]
            if near or pattern in _SURE:
                found[word] = UnknownName(word, tuple(names[each] for each in near))
    return tuple(found.values())[:_MOST]


def unknown_name(name: str, topology: Topology) -> UnknownName:
    """Returns `name` with the known names that are spelled most like it."""
    names = {stem(service.name): service.name for service in topology.services}
    near = difflib.get_close_matches(stem(name), names, _MOST, _LIKENESS)
    return UnknownName(name, tuple(names[each] for each in near))


def describe_unknown(unknown_names: tuple[UnknownName, ...], topology: Topology) -> str:
    """Returns Markdown that says which names are unknown, and suggests known ones."""
    if not unknown_names:
        return ""
    unknown = " or ".join(code(excerpt(unknown.name, 80)) for unknown in unknown_names)
    if near := dict.fromkeys(name for unknown in unknown_names for name in unknown.near):
        hint = f"Did you mean {' or '.join(map(plain, near))}?"
    else:
        hint = f"I know {plain(listing(sorted({s.name for s in topology.services}), _LISTED))}."
    return f"**I know no service called {unknown}.** {hint}"


def _is_ordinary(word: str) -> bool:
    return any(_ORDINARY.fullmatch(form) for form in (word, word.removesuffix("s")))
