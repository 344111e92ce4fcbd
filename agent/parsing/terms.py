"""Reduces text to terms, so that a question and an episode can be compared word by word."""

import re

# Each term, and the words that people and programs use for it. The first five are symptoms.
_MEANINGS = {
    "errors": r"error\w*|errs?|fail\w*|5xx|50[0-4]s?|exceptions?|broke\w*|break\w*|refus\w+|flaky"
    r"|(?<!\bi )(?<!\bwe )(?:(?:ca|could)n'?t|can ?not|could not|unable)|n[o']t work\w*",
    "latency": r"slow\w*|latenc\w+|sluggish\w*|laggy|p\d\d|hang\w*|hung|tim\w+ ?outs?|spinn\w+"
    r"|dragg\w+"
    r"|crawl\w*|forever|ages|response times?|t(?:ook|ak\w+) (?:\S+ ){0,3}(?:seconds?|long\w*)",
    "rejections": r"4xx|40[13]s?|429s?|unauthori[sz]ed|forbidden|reject\w*|rate.?limit\w*"
    r"|too many requests",
    "backlog": r"queue\w*|lag|lagg(?:ed|ing)|backlog\w*|consumers?|delay\w*|pil\w+ up"
    r"|back(?:ed|ing) up|stuck|(?:fell|fall\w*) behind"
    r"|(?:never|not|n't) (?:\w+ )?(?:arriv|receiv)\w+"
    r"|(?:arriv\w+|c[ao]m\w+|sent|out|were|are|was|is|running) (?:\w+ )?late(?! (?:on|in|last))",
    "traffic": r"traffic|rps|throughput|request (?:rate|volume)|no (?:requests|visitors)|quiet"
    r"|flatlin\w+",
    "down": r"(?<!slow )(?<!slowed )down|dead|died|killed|unreachable|unavailable|outages?"
    r"|shutdown|offline|crash\w*",
    "volume": r"disks?|volumes?|storage|space|file ?systems?|enospc",
    "full": r"full|fill\w*|exhaust\w*|r[au]n(?:ning)? out|out of|maxed",
    "memory": r"(?:max)?memory|oom\w*|ram",
    "certificate": r"cert\w*(?<!certain)(?<!certainly)|tls|ssl",
    "database": r"databases?|dbs?|sql",
    "rollback": r"roll\w* (?:\w+ )?back|rollbacks?|revert\w*",
    "deploy": r"deploy\w*|releas\w+|rollouts?|hotfix\w*",
    "node": r"nodes?|hosts?|machines?|box",
}
SYMPTOMS = frozenset(list(_MEANINGS)[:5])
# Groups of related words that are not synonyms. The word itself is also kept as a term.
_TOPICS = {
    "401": r"401s?|unauthori[sz]ed|tokens?|(?:logged|kicked|signed|locked) out",
    "429": r"429s?|rate.?limit\w*|too many requests|throttl\w+",
    "~login": r"auth\w*|(?:log|sign)\w*[ -]?ins?|accounts?|sessions?|identity|sso",
    "~message": r"e?-?mail\w*|notif\w+|inbox\w*|messages?|sms|texts?|confirmations?|reminders?",
    "~payment": r"pay\w*|paid|charg\w+|cards?|bill\w*|invoic\w+",
    "~cart": r"carts?|baskets?",
    "~order": r"order\w*|check ?outs?|purchas\w+|book\w*",
    "~catalog": r"catalog\w*|products?|listings?|brows\w+|search\w*",
}
# The weight of a match by topic. An exact match has weight 1.
_LOOSE = 0.5
_PATTERNS = {term: re.compile(rf"\b(?:{p})\b") for term, p in (_MEANINGS | _TOPICS).items()}
_WORD = re.compile(r"[a-z]{3,}|(?<![\d.])\d+(?:\.\d+){2}|\b[45]\d\d(?=s?\b)")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|_")
_SUFFIX = re.compile(r"(?<=...)(?:ication|ation|ment|ing|ier|er|or|ed|al|[sey]|(?<=(.))\1)$")
_EVERYDAY = re.compile(
    "ago|last|min(?:ute)?s?|hours?|"
    "about|after|all|also|and|any|api|app|are|been|before|but|can|could|did|does|for|from|get|had"
    "|has|have|how|http|into|its|more|not|now|off|one|only|our|out|over|post|put|requests?|server"
    "|services?|since|some|svc|than|that|the|their|them|then|there|they|this|time|too|total|used?"
    "|usually|was|were|what|when|which|while|who|why|will|with|you"
)


def terms_in(text: str) -> set[str]:
    """Returns the text's terms: a known meaning or topic for a word, or else its stem."""
    text = _HUMP.sub(" ", text).casefold().replace("’", "'")
    meant = {term for term, pattern in _PATTERNS.items() if pattern.search(text)}
    for term in meant & _MEANINGS.keys():
        text = _PATTERNS[term].sub(lambda found: " ".join(re.findall(r"\d{3}", found[0])), text)
    return meant | {_stem(word) for word in _WORD.findall(text) if not _EVERYDAY.fullmatch(word)}


def weight_of(term: str) -> float:
    return _LOOSE if term.startswith("~") else 1


def _stem(word: str) -> str:
    """Strips suffixes until none is left, so that "paying" and "payments" both give "pay"."""
    while word.isalpha() and (shorter := _SUFFIX.sub("", word)) != word:
        word = shorter
    return word
