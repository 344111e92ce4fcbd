"""Corrects claims of health or recovery that a fresh measurement does not confirm.

A claim is found by its `[ok: …]` tag, in any language, and by its words if the tag is missing.
Words that are denied or hedged, as in "I cannot say that it is fine", claim nothing.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from guards.answers.draft import UNVERIFIED, Draft
from guards.answers.review import EVERYTHING, CheckContext, Edit
from guards.answers.tags import Tag
from guards.answers.vocabulary import EARLIER, OTHERS, SINCE, THROUGHOUT, signals_in, words

# Each name costs one sweep. A claim about more names is checked as a claim about everything.
_MOST_NAMED = 8

_WELL = r"(?:fine|ok(?:ay)?|normal|stable|well|green|good|clean|calm|quiet)"
_GOOD_NEWS = words(
    r"recovered|healthy|resolved|mitigated|unaffected|all[ -]clear|stabili[sz]ed|normali[sz]ed"
    rf"|(?:is|are|['’]s|looks?|seems?|remains?|runs?|running|works?|working)(?: \w+)? {_WELL}"
    r"(?= ?[^\w ]|$| (?:now|again|and|too|at|in|since|after|with)\b)"
    r"|back (?:to (?:its |their )?(?:normal|usual|baseline|health)|up|online|in service)"
    r"|returned to (?:its |their )?(?:normal|usual|baseline)|(?:\w+s|\w+ing) (?:normally|as usual)"
    r"|(?:incident|outage|trouble|problem|issue|it) is (?:now )?(?:over|fixed|gone|closed)"
    r"|(?:has|have) (?:now )?(?:been fixed|subsided|cleared)|fixed (?:it|the \w+)|stand down"
    r"|normally again|out of (?:danger|the woods)"
    r"|(?:errors|failures) (?:have |are )?(?:stopped|gone|ceased|disappeared)|not affected"
    r"|(?:no longer|stopped) (?:fail|crash|err|leak|slow)\w*|nothing (?:is )?(?:wrong|unusual)"
    r"|no (?:\w+ )?impact|no (?:more|further) (?:errors|failures)"
    r"|erholt|gesund|behoben|entwarnung|normalisiert|stabilisiert|nicht betroffen|unauffällig"
    r"|fehlerfrei|verschwunden|normalniveau|wieder (?:erreichbar|verfügbar)"
    r"|wieder (?:\w+ )?(?:normal|stabil|da|fehlerfrei|einwandfrei|in ordnung)"
    r"|alles (?:ok|gut|im grünen)"
    r"|(?:läuft|laufen|ist|sind) (?:normal|stabil|fehlerfrei|einwandfrei|in ordnung|vorbei|beendet)"
    r"|rétablie?s?|résolue?|saine?s?|(?:revenue?s?|retour) à la normale|fonctionnent? normalement"
    r"|recuper(?:ad[oa]s?|ó|ou|aron)|resuelt[oa]|resolvid[oa]|solucionad[oa]|san[oa]s?|saludables?"
    r"|saudável|restablecid[oa]|normalizad[oa]|(?:a la normalidad|ao normal|con normalidad)"
    r"|(?:está|están|responde|funciona) (?:bien|estables?|en buen estado)|han? desaparecido"
    r"|dej(?:ó|aron) de (?:fallar|caer\w*)|no (?:está|se ha visto|se vio) afectad[oa]"
    r"|todo (?:está )?(?:bien|en orden)|восстанов(?:ился|илась|ились|лен\w?)"
    r"|здоров\w?|устран[её]н\w?"
    r"|в (?:норме|порядке)|работа[ею]т (?:нормально|штатно)",
    r"已经?(?:完全|全部|基本)?(?:恢复|解决|修复|结束|消失)|恢复(?:正常|了)|[一切行都均态作]正常|健康(?!检查)"
    r"|回到(?:平时|正常|基线)|[未不]受影响|没有受到影响|(?:復旧|回復|解消|収束|解決)(?:し|済)|正常(?:に|です)|健全"
    r"|[平正通]常[値時]?に戻|影響[をは]?(?:受けて[いお]|あり)ません|問題ありません",
)
_PODS = words(r"pods?|replicas?|réplicas?|под\w{0,2}", r"ポッド|副本")
# "The last healthy version" and "15 healthy traces" say nothing of how things are now.
_DESCRIBES_A_THING = words(
    r"(?:(?<!in )(?<!to )a|the|last|\d+) healthy"
    r"|(?:vers|revis)\w+ (?:saudável|saludable|san[oa]|saine)"
)
_WAS = words(r"was|were|had been|war(?:en)?|était|estaban?|eran?|был[аио]?")
_SPARED = words(
    r"un(?:affected|touched|harmed)|spared|escaped|unberührt|verschont|épargnée?s?|al margen|ileso"
    r"|(?:not?|\w+n['’]t|nicht|kein\w*|pas|sin|não|sem|не)(?: \w+){0,4}? (?:aff?ec?t|impact|touch"
    r"|hit|betroffen|beeinträchtig|atingid|sufri|sofr|затрон|пострада)\w*",
    r"[未没不][^，。；]{0,12}(?:影响|波及)|影響[をは]?(?:受けて[いお]|あり)ません",
)
# With one of these words, a sentence admits that there was a problem earlier.
_ENDED = words(
    r"recover\w+|back|now|no longer|any ?more|erholt|jetzt|nicht mehr|rétabli\w*|plus|recuper\w+|ya"
    r"|ahora|v[ou]e?l[tv]\w+|agora|já|mais|восстанов\w+|больше",
    r"恢复|不再|现在|目前|回[到落]|復旧|回復|現在",
)
# A fault shorter than this many seconds does not contradict "it was never affected".
_LASTING = 180
# How far a signal may have moved in its window, and still be called normal.
_STEADY = 1.5

_PROBLEM = (
    "“{}” is good news that code's own measurement does not prove for {}. "
    "Give the figures that you read, and claim no health or recovery."
)
_WAS_HIT = "“{}” is false: the evidence shows trouble in {}. Say when, and whether it has ended."


@dataclass(frozen=True, slots=True)
class _GoodNews:
    start: int
    end: int
    names: frozenset[str]


async def check_health_claims(
    draft: Draft, tags: Sequence[Tag], context: CheckContext
) -> list[Edit]:
    """Returns a correction, and a mark on each claim of health that a sweep does not confirm."""
    claims = [*_tagged(draft, tags, context)]
    claims += _worded(draft, {claim.start for claim in claims}, context)
    if not claims:
        return []
    named = frozenset[str]().union(*(claim.names for claim in claims))
    proven = await context.proven_healthy(named if len(named) <= _MOST_NAMED else [EVERYTHING])
    is_all_clear = len(named) > _MOST_NAMED and EVERYTHING in proven
    if is_all_clear or not (unproven := named.difference(proven)):
        return [edit for claim in claims for edit in _denies_past_trouble(claim, draft, context)]
    listed = ", ".join(name if name == EVERYTHING else f"`{name}`" for name in sorted(unproven))
    correction = f"**Correction: the bot's own measurement gives no all-clear for {listed}.**\n\n"
    marks = (
        draft.remark(
            draft.last_word_end(claim.start, claim.end),
            UNVERIFIED,
            _PROBLEM.format(draft.text[claim.start : claim.end].strip()[:120], listed),
        )
        for claim in claims
        if claim.names & unproven
    )
    return [Edit(0, 0, correction), *marks]


def _denies_past_trouble(claim: _GoodNews, draft: Draft, context: CheckContext) -> Iterator[Edit]:
    """Marks "it was never affected" if it was. A fresh sweep proves only the current state."""
    text, span = draft.text, (claim.start, claim.end)
    found = _SPARED.search(text, *span) or THROUGHOUT.search(text, *span)
    if not found or any(each.search(text, *span) for each in (SINCE, _ENDED, OTHERS)):
        return
    faults = (fault for item in context.evidence for fault in item.reading.faults)
    hit = {fault.service.name.lower() for fault in faults if fault.window.seconds >= _LASTING}
    names = context.services_in(text[slice(*draft.clause_at(found.start()))]) or claim.names
    if wrong := hit if EVERYTHING in names else hit & names:
        problem = _WAS_HIT.format(text[slice(*span)].strip()[:120], ", ".join(sorted(wrong)))
        yield draft.remark(draft.last_word_end(*span), UNVERIFIED, problem)


def _tagged(draft: Draft, tags: Sequence[Tag], context: CheckContext) -> Iterator[_GoodNews]:
    for tag in tags:
        if tag.kind == "ok":
            start, end = draft.sentence_at(max(tag.position - 1, 0))
            names = {name for word in tag.words for name in context.names_meant(word)}
            yield _GoodNews(start, end, _or_all(names, draft.text[start:end], draft, context))


def _worded(draft: Draft, tagged: set[int], context: CheckContext) -> Iterator[_GoodNews]:
    for found in _GOOD_NEWS.finditer(draft.text):
        start, end = draft.sentence_at(found.start())
        clause = draft.text[slice(*draft.clause_at(found.start()))]
        around = clause.replace(found[0], "")
        is_past = EARLIER.search(around) and (_WAS.search(around) or not around.isascii())
        things = _DESCRIBES_A_THING.finditer(draft.text, start, end)
        if any(each.end() == found.end() for each in things):
            continue
        if is_past or not draft.asserts(*found.span()):
            continue
        names = context.services_in(clause)
        if not names and not OTHERS.search(clause):
            names = context.services_in(draft.text[start : found.start()])
        is_covered = start in tagged and not context.services_in(clause)
        if not is_covered and not _is_true_of_a_part(clause, names, found.start(), draft, context):
            yield _GoodNews(start, end, _or_all(names, clause, draft, context))


def _or_all(names: set[str], text: str, draft: Draft, context: CheckContext) -> frozenset[str]:
    """Returns the names, or with none, the services meant by "the others", or else `EVERYTHING`."""
    if not names and OTHERS.search(text):
        blamed = {
            fault.service.name.lower() for e in context.evidence for fault in e.reading.faults
        }
        if spoken_of := context.services_in(draft.text) & blamed:
            names = context.service_names - spoken_of
    return frozenset(names if 0 < len(names) <= _MOST_NAMED else [EVERYTHING])


def _is_true_of_a_part(
    clause: str, names: set[str], position: int, draft: Draft, context: CheckContext
) -> bool:
    """Whether the claim is only about pods or one signal other than errors, and is supported."""
    readings = [item.reading for item in draft.evidence_at(position, context)]
    if _PODS.search(clause):
        cluster = [each for each in readings if each.origin == "cluster"]
        return bool(cluster) and all(r.status == "observed" and not r.faults for r in cluster)
    signals = signals_in(re.sub(r"(?i)requests?|calls?", "", clause))
    series = [
        each
        for reading in readings
        for each in reading.levels
        if each.signal in signals and (not names or each.entity.lower() in names)
    ]
    is_steady = all(s.end and s.start / _STEADY <= s.end <= s.start * _STEADY for s in series)
    return bool(series) and is_steady and "errors" not in signals
