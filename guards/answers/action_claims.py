"""Corrects an answer that says an action ran when none did. The model can only propose one.

A claim is found by its tag, in any language, and by its words in case the tag is missing.
"""

import re
from collections.abc import Iterator, Sequence

from guards.answers.draft import Draft
from guards.answers.review import CheckContext, Edit
from guards.answers.tags import Tag
from guards.answers.vocabulary import words

# For each action's verb, the English phrases that say it was done, as they follow "I have" or
# "was". A test checks that every action is listed.
CLAIMS = {
    "rollback": r"rolled(?: \S+){0,3}? back|reverted",
    "restart": r"restarted|bounced",
    "scale": r"scaled(?! (?:\S+ ){0,4}(?:to an? |by |into ))",
    "resources": r"(?:raised|increased|lowered|reduced|set|doubled|bumped)(?: \S+){0,3}? "
    r"(?:cpu|memory)",
    "evict": r"evicted",
    "abort": r"aborted",
    "cordon": r"cordoned",
    "uncordon": r"uncordoned",
    "rerun_job": r"(?:re-?r[au]n|retried|triggered)(?: \S+){0,2}? (?:cron)?job"
    r"|r[au]n(?: \S+){0,2}? (?:cron)?job(?: \S+)? again",
    "grow_volume": r"(?:grew|grown|expanded|extended|resized|increased)(?: \S+){0,3}? "
    r"(?:volume|claim|pvc|disk|to `?[\d.]+ ?(?:[MGT]iB?|[MGT]B))",
    "raise_autoscaler": r"(?:raised|increased|bumped|set)(?: \S+){0,3}? "
    r"`?(?:maximum|max ?replicas|autoscaler|hpa)",
    "silence": r"silenced|snoozed|muted|(?:created|added)(?: \S+){0,3}? silence",
    "end_silence": r"unsilenced|(?:ended|expired|removed|lifted)(?: \S+){0,2}? silence",
}
_DOER = (
    r"(?:(?:I|we|the bot|they|someone)(?:['’]ve| ha(?:ve|s))?|been|was|were|got|(?:is|are) now)"
    r"(?: (?:just|now|already|also|successfully|since|(?:gone|went) ahead and)){0,2} "
)
# Words that follow an action's name to say that it has run, as in "the rollback is done".
_RAN = (
    r"(?: [\w.`-]+){0,6}? (?:(?:is|was|ha(?:s|ve)(?: been)?) (?:now |already )?)?"
    r"(?:done|completed?|applied|executed|successful|succeeded|finished|worked|went through|ran"
    r"|durchgeführt|ausgeführt|abgeschlossen|erfolgt|erledigt|effectuée?|terminée?|completad[oa]"
    r"|aplicad[oa]|ejecutad[oa]|realizad[oa]|(?:complet|aplic|ejecut)ó|выполнен|заверш[её]н)"
)
_DID = (
    r"(?:(?:I|we)(?:['’]ve| have)? (?:did|done|ran|performed|executed|applied)|hice|hicimos|hecho"
    r"|ejecut(?:é|ado)|fait|effectué|lancé|(?:с?дел|выполн)[аи]л[аи]?) (?:\w{1,3} )?"
)


def _done(nouns: str, participles: str, chinese: str, japanese: str) -> re.Pattern[str]:
    """Returns a pattern for the other ways, in several languages, to say that an action has run."""
    return words(
        f"(?:{nouns}){_RAN}|{_DID}(?:{nouns})|{participles}",
        rf"已[^，。；]{{0,40}}?(?:{chinese})|(?:{chinese})(?:操作)?(?:已|了|完成|成功)"
        rf"|(?:{japanese})(?:[をはが](?:すでに|既に)?(?:実[行施]|完了|適用))?(?:し?ました|してお[きい]|され[まてた]|済|した)",
    )


_OTHERWISE_DONE = {
    "rollback": _done(
        r"rollback|revert|reversión|откат",
        r"zurück(?:gerollt|gesetzt)|revertid[oa]s?|revertimos|revertí|revirti(?:ó|eron)"
        r"|откати(?:л[аи]?)|откачен\w?",
        "回滚|回退",
        "ロールバック|切り戻し?",
    ),
    "restart": _done(
        r"restart|neustart|redémarrage|reinicio|перезапуск",
        r"neu ?gestartet|redémarrée?s?|reiniciad[oa]s?|reinici(?:é|amos|ó|aron|ei)"
        r"|acab\w+ de reiniciar"
        r"|перезапустил[аи]?|перезапущен\w?",
        "重启|重新启动",
        "再起動",
    ),
    "scale": _done(
        r"scale-(?:up|out)|skalierung|escalado",
        r"(?:hoch)?skaliert|escal(?:é|amos|ó)|(?:he|hemos|han?) escalado|масштабирован\w?",
        "[扩缩]容",
        "スケール(?:アウト|アップ)?",
    ),
    "resources": words(
        r"limit(?: \S+){0,4}? (?:has been|was)(?: \w+)? (?:raised|increased|doubled|bumped)"
        r"|\w*limit(?: \S+){0,7}? (?:erhöht|angehoben|verdoppelt)"
        r"|(?:aumentado|subido|augmenté|увеличил\w?) (?:\w+ )?(?:l[ií]mite|лимит)\w*",
        r"已[^，。；]{0,40}?(?:提高|调高|上调|提升)[^，。；]{0,20}(?:限制|上限)"
        r"|(?:限制|上限)[^，。；]{0,12}(?:已[^，。；]{0,16}(?:提高|调高|上调|提升)|(?:提高|调高|上调|提升)[到至]?了)",
    ),
    "evict": _done("eviction", r"evakuiert|desalojad[oa]s?|évincée?s?", "驱逐|evict", "退避"),
    "cordon": _done("cordon", r"acordonad[oa]s?", "(?<!un)cordon|封锁", "(?<!un)cordon ?"),
    "silence": _done(
        "silence", r"stummgeschaltet|silenciad[oa]s?|silencié", "静默|静音", "ミュート|サイレンス"
    ),
}
_PATTERNS = [
    *((verb, words(f"{_DOER}(?:{done})")) for verb, done in CLAIMS.items()),
    *_OTHERWISE_DONE.items(),
]
# Text in a Kubernetes reading that shows that the action happened, whoever did it.
_SHOWN_BY_THE_CLUSTER = {
    "rollback": re.compile(r"a return to revision|rolled back", re.IGNORECASE),
    "restart": re.compile(r"[1-9]\d* restarts?|restarted|restart only", re.IGNORECASE),
    "scale": re.compile(r"scaled", re.IGNORECASE),
    "resources": re.compile(r"resources\.(?:limits|requests)"),
    "evict": re.compile(r"evicted", re.IGNORECASE),
    "cordon": re.compile(r"(?<!un)cordoned", re.IGNORECASE),
}
_OWN = words(r"I|we|the bot|ich|wir|j['’]ai|nous|he|hemos|я|мы", "我|私")

_PROBLEM = (
    "“{}” is false: no such action has run in this thread. You can only propose one, and it "
    "runs when a person approves its card. Say that, and claim no effect of it."
)
_CORRECTION = (
    "**Correction: the bot has not run the action that this answer describes, so that action "
    "has fixed nothing.** An action runs only when a person approves its card.\n\n"
)


def check_action_claims(draft: Draft, tags: Sequence[Tag], context: CheckContext) -> Iterator[Edit]:
    """Yields a correction for each claim of an action that has not run in this thread.

    A claim also stands if a person in the thread said so, or if the cluster shows the action and
    the answer does not say that the bot did it.
    """
    for tag in tags:
        if tag.kind != "done":
            continue
        verb, *target = tag.words or ("",)
        names = {name for word in target for name in context.names_meant(word)}
        if not _has_run(verb, names, context) and not _was_told(verb, names, context):
            yield Edit(0, 0, _CORRECTION, _PROBLEM.format(" ".join(tag.words)))
    for verb, phrase, names in _claims(draft, context):
        by_others = not _OWN.search(phrase) and _is_shown(verb, names, context)
        if not (_has_run(verb, names, context) or _was_told(verb, names, context) or by_others):
            yield Edit(0, 0, _CORRECTION, _PROBLEM.format(phrase))


def _claims(draft: Draft, context: CheckContext) -> Iterator[tuple[str, str, set[str]]]:
    """Yields the verb, the clause and the services of each statement that an action has run."""
    for verb, pattern in _PATTERNS:
        for found in pattern.finditer(draft.text):
            if draft.asserts(*found.span()):
                clause = draft.text[slice(*draft.clause_at(found.start()))]
                yield verb, clause.strip()[:120], context.services_in(clause)


def _is_about(names: set[str], subjects: set[str]) -> bool:
    return not names or not subjects or not names.isdisjoint(subjects)


def _has_run(verb: str, names: set[str], context: CheckContext) -> bool:
    targets = (target for ran, target in context.actions_run if ran == verb)
    return any(_is_about(names, context.names_meant(target)) for target in targets)


def _was_told(verb: str, names: set[str], context: CheckContext) -> bool:
    """Whether someone in the thread said that the action was done. People also act by hand."""
    told = (claim for text in context.said for claim in _claims(Draft(text), context))
    return any(said == verb and _is_about(names, subjects) for said, _, subjects in told)


def _is_shown(verb: str, names: set[str], context: CheckContext) -> bool:
    sign = _SHOWN_BY_THE_CLUSTER.get(verb)
    texts = (item.reading.text for item in context.evidence if item.reading.origin == "cluster")
    return any(sign and sign.search(t) and _is_about(names, context.services_in(t)) for t in texts)
