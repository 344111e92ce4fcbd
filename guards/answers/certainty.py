"""Finds the cause that an answer names, and softens wording that is surer than the evidence."""

import re
from collections.abc import Iterator

from guards.answers.draft import MARKER, UNVERIFIED, Draft
from guards.answers.review import NAME, CheckContext, Edit
from guards.answers.sufficiency import Support
from stores.types.telemetry import Entity

_CAUSE_LINE = (
    r"(?:^|(?<=[.\]。] ))[ \t>*_`#-]{0,8}(?:root )?cause[*_ ]{0,3}[:：][*_` ]{0,6}"
    r"(?![\w./-]*[0-9a-f]{16})"
    r"(?P<service>%s)[*`]{0,3}(?: ?\((?P<aside>[^()\n]{1,60})\))?"
    r"(?:[ .。*_`]|\[e\d+\]){0,40}$"
)
# A node can have a port in its name, a volume is a path, and a probe is a URL.
_NAME = r"[\w./:@?=&%+~-]"
_CAUSE_NAME = re.compile(_CAUSE_LINE % f"<?{_NAME}{{0,200}}>?", re.IGNORECASE | re.MULTILINE)
# Such as "volume /data on db-1". Prose has this form too, so it counts only for a known entity.
_CAUSE_TITLE = re.compile(
    _CAUSE_LINE % f"{_NAME}{{1,200}}(?: {_NAME}{{1,200}}){{1,6}}", re.IGNORECASE | re.MULTILINE
)
_NO_CAUSE = {
    "",
    "none",
    "unknown",
    "unclear",
    "undetermined",
    "n/a",
    "-",
    "tbd",
    "<service>",
    "<name>",
}

_CAUSE_FOLLOWS = re.compile(
    r"\b(?:(?:cause|culprit)(?: of [\w '’-]{1,40}?)?(?: is| was|\W{0,2}:| (?:appear|seem)s to be)"
    r"|caused by|due to|because(?: of)?|stems? from|originates? (?:in|from)|points? to"
    r"|ursache(?: ist|:)|verursacht durch|causa(?: raíz| raiz)?(?: es| é|:)|causad[oa] por"
    r"|cause(?: racine)? est|causée? par|причина)|原因[はは是:：]",
    re.IGNORECASE,
)
_CAUSE_PRECEDES = re.compile(
    r"\b(?:(?:is|was)(?: \w+){0,4} (?:cause|culprit)\b|is to blame|is responsible|is causing"
    r"|caused(?! by)|ist die ursache|es la causa|est la cause)|が原因",
    re.IGNORECASE,
)
_DOUBT = re.compile(
    r"\b(?:not|no|never|cannot|whether|if|unless|until|once|than|short of|yet to"
    r"|nicht|kein\w*|pas|não|не)\b|n['’]t\b|[未不]",
    re.IGNORECASE,
)
_CERTAIN = re.compile(
    r"\b(?:(?P<adverb>definitely|definitively|certainly|undoubtedly|unquestionably|conclusively"
    r"|clearly|without (?:a |any )?doubt|for (?:sure|certain))"
    r"|(?P<adjective>(?<!i )(?<!we )(?<!ve )(?<!has )(?:confirmed|proven|definite|definitive)"
    r"(?! (?:that|by|the|it|in|this|with)\b))"
    r"|confirm(?:s|ed)|prove[sdn]|(?<=am )certain|(?<=['’]m )certain|(?<=is )certain"
    r"|bestätigt\w*|eindeutig|confirmad[oa]|confirmée?|подтвержд[её]н\w*)\b|已确认|已证实|確定",
    re.IGNORECASE,
)
_ABOUT_THE_CAUSE = re.compile(r"caus|culprit|confiden|ursache|причин|原因", re.IGNORECASE)
_SOFTER = {
    "likely": {"adverb": "probably", "adjective": "likely"},
    "possible": {"adverb": "possibly", "adjective": "possible"},
}


def without_cause_line(text: str, context: CheckContext) -> tuple[str, str]:
    """Returns the text without its closing `Cause: checkout`, and that name or ""."""
    titles = (each for each in _CAUSE_TITLE.finditer(text) if context.meant(_written(each)))
    lines = list(_CAUSE_NAME.finditer(text)) or list(titles)
    if not lines or not lines[-1]["service"]:
        return text, ""
    line = lines[-1]
    # Keep the line if removing it would leave an empty answer.
    rest = (text[: line.start()] + text[line.end() :]).strip() or text
    written = _written(line)
    return rest, "" if written in _NO_CAUSE else written.strip("<>")


def _written(line: re.Match[str]) -> str:
    return line["service"].lower().strip("._ ")


def claimed_cause(draft: Draft, context: CheckContext) -> str:
    """Returns the first known name that the prose blames, or "".

    This is the fallback for an answer without a closing `Cause:` line.
    """
    for pattern in (_CAUSE_PRECEDES, _CAUSE_FOLLOWS):
        for found in pattern.finditer(draft.text):
            _, end = draft.sentence_at(found.start())
            before = re.split(r"[,;—]|: ", draft.lead_in(found.start()))[-1]
            after = re.split(r"[,;—]", draft.text[found.end() : end][:80])[0]
            words = NAME.findall((after if pattern is _CAUSE_FOLLOWS else before).lower())
            names = [word for word in words if word in context.service_names or context.meant(word)]
            doubted = _DOUBT.search(f"{before} {found[0]} {after[:8]}") or after.endswith("?")
            if names and not doubted:
                return str(names[0])
    return ""


def resolved(written: str, context: CheckContext) -> Entity:
    """Returns the entity that a cause's name means, with a namespace only if one is written."""
    blamed = (fault.service for item in context.evidence for fault in item.reading.faults)
    # A tool may have blamed something that no sweep has discovered.
    found = [each for each in blamed if each.name.lower() == written] or context.meant(written)
    if not found:
        return Entity(written)
    entity = found[0]
    is_placed = entity.namespace in re.split(r"[/.]", written)
    return Entity(entity.name, entity.namespace if is_placed else "", kind=entity.kind)


def check_certainty(
    draft: Draft, cause: Entity, support: Support, context: CheckContext
) -> Iterator[Edit]:
    """Yields edits for an unconfirmed cause: softer words, and a note on what to check next.

    The answer goes back to the model if budget remains and an unread source could confirm it.
    """
    if support.confidence == "confirmed":
        return
    yield from _overclaims(draft, cause, support)
    problem = (
        f"{cause.name} is named as the cause on too little. {support.unknown} "
        f"Read its {support.next_check} for that time, then answer again."
    )
    note = (
        f"\n\n`{cause.name}` is a {support.confidence} cause. {support.unknown} "
        f"Best next check: its {support.next_check}."
    )
    goes_back = support.can_improve and context.budget_remains
    yield Edit(len(draft.text), len(draft.text), note, problem if goes_back else "")


def _overclaims(draft: Draft, cause: Entity, support: Support) -> Iterator[Edit]:
    softened: set[int] = set()
    for found in _CERTAIN.finditer(draft.text):
        start, end = draft.sentence_at(found.start())
        sentence = MARKER.sub("", draft.text[start:end]).lower()
        on_topic = cause.name.lower() in sentence or _ABOUT_THE_CAUSE.search(sentence)
        if (
            not (on_topic or len(sentence.split()) <= 3)
            or draft.code_at(found.start())
            or _DOUBT.search(draft.lead_in(found.start(), 24))
        ):
            continue
        problem = (
            f"“{found[0]}” claims too much: {cause.name} is only a {support.confidence} cause. "
            f"{support.unknown}"
        )
        if found.lastgroup == "adverb" and start in softened:
            # One hedge a sentence is enough.
            yield Edit(len(draft.text[: found.start()].rstrip(" ,")), found.end(), "", problem)
        elif found.lastgroup:
            softened.add(start)
            word = _SOFTER[support.confidence][found.lastgroup]
            yield Edit(*found.span(), word.title() if found[0][0].isupper() else word, problem)
        else:
            yield draft.remark(found.end(), UNVERIFIED, problem)
