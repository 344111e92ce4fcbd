"""Finds secrets by the name before them, as in `password=…`, when they have no known format."""

import re
from collections.abc import Iterator

_Span = tuple[int, int]

_CHARACTERS_JUDGED = 64

# Whatever follows one of these is a secret, however short or plain. Each is a literal and a tail.
_PASSWORDS = (
    r"pass(?:words?|wd|wort|phrase|code|(?<![a-z]pass)(?![:=] ?\d{1,3}\b| )|(?<=(?:db|pg)pass))",
    "requirepass",
    r"pw(?:d|(?<![a-z]pw)|(?<=dbpw))",
    "kennwort",
    "contraseña",
    "senha",
    "mot de passe",
    "пароль",
    "密码",
    "パスワード",
)
# These also name services and turn up in errors, so what follows must look like a secret.
_KEYS = (
    r"token(?<!pagetoken)(?<!nexttoken)(?<!(?:page|next)[_-]token)",
    r"secret(?:[_-]?key(?:[_-]?base)?)?",
    r"cred(?:entials?|s)",
    r"psk",
    r"key(?:(?<=apikey)|(?<=api[ _.-]key)|(?<=(?:access|master|client|shared)key)"
    r"|(?<=(?:access|master|client|shared|secret)[ _.-]key)|(?<=(?:private|account|license)key)"
    r"|(?<=(?:private|account|license|signing)[ _.-]key)|(?<=encryption[ _.-]key)"
    r"|(?<=(?:app|ssh|jwt)[_.-]key)|(?<=hmac[_.-]key)|(?<=subscription-key))(?:-data|s)?",
    r"sig(?:(?<=[?&;]sig)|nature(?:(?<=[?&;]signature)|(?<=-signature)|(?<=, signature)))(?==)",
    r"sess(?:ion[ _.-]?(?:id|key|cookie)|_?id)",
    r"auth(?:(?<=_auth)(?==)|(?<=\"auth)(?=\\*\"))",
)

_QUOTE = r"(?:\\{0,7}[\"'`]|[“”‘’«»「」])"
# After "password", these suffixes name something else, as in `password_file`.
_ABOUT_IT = (
    r"(?:file|path|dir|name|ref|id|ur[il]|env|source|type|policy|length|len|min|max|reset|change"
    r"|expir[a-z]{1,5}|required|enabled|set|valid|strength|auth[a-z]{0,10}|enc[a-z]{3,7}|errors?"
    r"|algorithm|attempts|failures|count|total|status|updated|changed|field|prompt|service"
    r"|py|go|js|ts|rb|java|php|txt|html)(?![a-z])"
)
_ANY_SUFFIX = rf"(?:[_.](?!{_ABOUT_IT})[a-z]{{1,20}}+){{0,3}}"
_SEPARATOR = (
    r"(?:[_-]?(?:\d{1,2}|hash|value|b64|confirm(?:ation)?|repeat|again|primary|secondary)"
    r"|_(?:prod(?:uction)?|staging|dev|test|old|new|r[ow]))?"
    # Loggers that write to a terminal colour the name.
    rf"(?:\x1b\[[\d;]{{0,12}}m)?(?:{_QUOTE}|\*{{1,2}})?\]?(?:"
    # The name and the value are fields of their own, as in a pod's env and a span's attributes.
    rf"(?P<paired>,?(?:\s|\\n){{0,40}}{_QUOTE}?value{_QUOTE}?"
    r"(?:: ?(?:\{\s{0,40}\S{11,17}: ?)?|(?<=[\"'] value)=))"
    # They are items of a list, as in a command's arguments and a tuple.
    rf"|(?P<listed>(?<=[\"']),\s{{0,40}}(?=b?{_QUOTE})|\r?\n[ \t]{{0,40}}- )"
    r"|(?P<assigned>[ \t]{0,20}(?:=>|:=|=(?![=~]))(?:(?<!\S=)[ \t]{1,4})?)"
    r"|(?P<spoken>(?: (?:for|of|to|on|in)(?: [\w.@-]{1,40}){1,3}?)?"
    r"(?:(?: (?:is|was|ist|lautet|es|est|é|should be|(?:changed|set|reset) to)|['’]s)"
    r"(?: now| still)?:? |是|は| [-–—] ))"
    r"|(?P<colon>(?: (?:for|of)(?: [\w.@-]{1,40}){1,3}?)?[ \t]?[:：]\*{0,2}[ \t]{0,20})"
    r"|(?P<tagged>>)|(?P<spaced> {1,4}))"
)
_PASSWORD_NAMES = [re.compile(name + _ANY_SUFFIX + _SEPARATOR) for name in _PASSWORDS]
_KEY_NAMES = [re.compile(name + _SEPARATOR) for name in _KEYS]

_FIELD_GOES_ON = rf"(?=(?:{_QUOTE})?(?:=|: |:{_QUOTE}))"
_SESSION = r"(?!0x)(?:(?=[\w%:+/.-]{0,40}?[a-z\d]{16})|(?=[a-f\d-]{36}))[\w%:+/.=-]++"
# These names mostly hold harmless values (an AMQP routing key, an Oracle SID), so the value's
# format must match too.
_NAMES_WITH_A_SHAPE = [
    re.compile(rf"{name}{_SEPARATOR}{_QUOTE}?(?=[a-z%:_-]{{0,31}}\d)(?P<secret>{shape})")
    for name, shape in (
        *(
            (rf"{kind}[ _.-]?key", r"[a-z\d]{32}(?![\w-]|\.\w)")  # PagerDuty
            for kind in ("routing", "integration", "service")
        ),
        (f"session{_FIELD_GOES_ON}", _SESSION),
        (rf"sid(?<!\wsid){_FIELD_GOES_ON}", _SESSION),
    )
]

_HEADER_IS = rf"(?:{_QUOTE}? ?[:=]>? ?|{_QUOTE}, ?)\[?(?:b?{_QUOTE})?"
_COOKIE = r"""[\w.-]{1,64}=(?:\\{0,3}"[^\s"\\;,}\])]++\\{0,3}"|[^\s"'\\;]*+)"""
_HEADERS = [
    re.compile(pattern)
    for pattern in (
        rf"authorization{_HEADER_IS}"
        r"(?:(?:bearer|basic|token|apikey|digest|negotiate|splunk)(?: |%20)"
        r"|[a-z-]{2,20} (?=[a-z_-]{0,20}\d)(?=[\w+/.-]{20})|(?=[\w+/=.~-]{20}))"
        r"(?P<secret>(?!token\b)[\w+/=.~:-]{4,}+)",
        r"bearer(?: |%20)(?P<secret>(?=[a-z_.-]{0,40}\d|[a-z]{16})[\w+/=.~-]{8,}+)",
        r"key(?<=[?&]key)=(?P<secret>(?=[a-z_-]{0,20}\d)[\w-]{20,}+)",
        r"code(?<=[?&]code)=(?P<secret>(?=[a-z_-]{0,20}\d)[\w%./=-]{20,}+)",
        r"basic (?P<secret>[a-z\d+/]{10,}+={1,2})(?![\w\"'])",
        r"value=\"(?P<secret>[^\"\n]{1,256}+)\" (?:key|name)=\"[\w.:-]{0,60}(?:password|secret)\"",
        rf"cookie{_HEADER_IS}(?P<secret>{_COOKIE}(?:; ?{_COOKIE})*+)",
    )
]
# STRIPE_KEY is a secret when its value is long and opaque; CACHE_KEY=cart:42 is not.
_ENV_KEYS = [
    re.compile(
        rf"{word}(?:_(?!FILE|PATH|DIR|NAME|ID|REF|UR[IL]|PREFIX)[A-Z\d]{{1,20}}){{0,3}}{_QUOTE}?"
        rf"(?:=|: ?){_QUOTE}?(?P<secret>(?=[A-Za-z+/_-]{{0,40}}\d)[\w+/=-]{{16,}}+)"
    )
    for word in ("_KEY", "TOKEN", "SECRET", "PASSWORD")
]

# In `|= "token=" |= "x"` the quote after the name closes a string, and opens none.
_QUOTED = re.compile(
    rf"(?!\[?b?{_QUOTE}[ ,)\]}}])\[?b?"
    r"""(?:"(?P<a>(?:[^"\\\n]|\\.)++)|'(?P<b>(?:[^'\\\n]|\\.|'')++)|`(?P<c>[^`\n]++)"""
    r"""|(?P<escape>\\{1,7}")(?P<d>(?:(?!(?<!\\)(?P=escape))[^\n])++)"""
    r"""|[“‘«「](?P<e>[^”’»」\n]++))"""
)
# A comma or an ampersand ends a value only where another field begins.
_BARE = re.compile(r"(?:[^\s\"`,;&<\\]|[,;&](?![\w .-]{1,40}[=:]|\s|$)|\\(?![nrt\"\\])|<(?!/))++")
_REST_OF_LINE = re.compile(r"(?: (?![\w.-]{1,40}[=:]|[-→#(|])[^\s\"`]++)*+")
_BLOCK = re.compile(r"[|>][+-]?\r?\n(?P<indent>[ \t]++)(?P<secret>.++(?:\n(?P=indent).++)*+)")
_CHANGED_TO = re.compile(rf"{_QUOTE}? (?:→|->) ")
_LINE_START = re.compile(r"(?:\A|\n)[ \t-]*(?:export )?[\w.-]*\Z")
_FLAG = re.compile(r"(?:\A|[\s\"'`])--?[\w.-]*\Z")
_OPENS_A_PAIR = re.compile(rf"[(\[] ?b?{_QUOTE}[\w.-]*\Z")
_CLOSES_A_PAIR = re.compile(rf"{_QUOTE} ?[)\]]")
_ROUTE = re.compile(r"(?:\A|[\s=\"'`])/[\w/-]*\Z")
# `api_key:` is a setting whatever follows it, where `token:` may be part of a sentence.
_SETTING = re.compile(r"(?:\w_[a-z]+|\n +[a-z]+)\W*\Z")
_SENTENCE_GOES_ON = re.compile(r" +[^\W\d_]+(?![\w.-]*[=:])")

_NOT_A_VALUE = re.compile(
    r"\[redacted(?:\].*)?|[*x•.…'“”]+|\$[{(]?[A-Z_]+[)}]?|<[\w -]*>?|[{\[(]+(?:'\w+':)?|%[sv]"
    r"|(?i:true|false|null|nil|none|yes|no|not|unset|empty|missing|required|invalid|expired"
    r"|wrong|incorrect|rotated|changed|unchanged|ok|\(?(?:unset|none|from|hidden))"
)
_MEASURE = re.compile(r"v?\d{1,5}(?:[.,]\d+){0,2}(?:[a-zµ%/]{1,4})?$|\d\d:\d\d|e\d+$")
_PLAIN_WORD = re.compile(r"[(\[]?[^\W\d_][^\W\dA-Z_]{0,18}(?:[-'’][^\W\d_]{1,12}){0,2}:?$")
# The words of an error message after a name, as in `credentials: NoCredentialProviders`.
_WORDS = r"(?:[A-Za-z][a-z]{1,14}+|[A-Z]{2,14}(?![a-z]))"
_DIAGNOSIS = re.compile(
    rf"(?:{_WORDS}[._$-]?){{1,12}}+:?(?=\s|\Z|[,;)\"'`\\])|[a-z]{{1,6}}\d{{1,3}}: "
    r"|[a-z\d-]{1,63}/[a-z\d.-]{1,63} [a-z]"
)
_EXCEPTION = re.compile(r"[\w.$]{1,120}(?:Exception|Error)\b")


def named_secrets(text: str, lowered: str) -> Iterator[_Span]:
    for names in (_PASSWORD_NAMES, _KEY_NAMES):
        for pattern in names:
            position = 0
            while name := pattern.search(lowered, position):
                spans = list(_values(text, name, is_password=names is _PASSWORD_NAMES))
                yield from (span for span in spans if not _NOT_A_VALUE.fullmatch(text, *span))
                position = spans[-1][1] if spans else name.end()
    for pattern in (*_HEADERS, *_NAMES_WITH_A_SHAPE):
        yield from (found.span("secret") for found in pattern.finditer(lowered))
    for variable in _ENV_KEYS:
        yield from (found.span("secret") for found in variable.finditer(text))


def _values(text: str, name: re.Match[str], *, is_password: bool) -> Iterator[_Span]:
    """The spans of the value after a name and, where a change is described, of the new value."""
    if block := _BLOCK.match(text, name.end()):
        yield block.span("secret")
        return
    start = name.end()
    while span := _value(text, name, start, is_password=is_password):
        yield span
        if not (arrow := _CHANGED_TO.match(text, span[1])):
            return
        start = arrow.end()


def _value(text: str, name: re.Match[str], start: int, *, is_password: bool) -> _Span | None:
    before = text[max(0, name.start() - 80) : name.start()]
    is_flag = (name["spaced"] or name["listed"]) and _FLAG.search(before)
    form = "assigned" if is_flag else name.lastgroup
    if form == "listed":
        return _second_of_a_pair(text, before, start)
    if form == "spaced" and not is_password and text[start : start + 1] in "\"'`\\“‘«「":
        return None  # In `secret "db" not found`, the quotation is only a name.
    if quoted := _QUOTED.match(text, start):
        span = quoted.span(quoted.lastgroup or 0)
        return None if is_flag and text.startswith("--", span[0]) else span
    return _bare_value(text, name, start, form, is_password=is_password)


def _bare_value(
    text: str, name: re.Match[str], start: int, form: str | None, *, is_password: bool
) -> _Span | None:
    before = text[max(0, name.start() - 80) : name.start()]
    # Look only at the value's start. Otherwise a line of rejected values takes quadratic time.
    if not (head := _BARE.match(text, start, start + _CHARACTERS_JUDGED)):
        return None
    if head[0].startswith("--") or (name[0].startswith("pwd") and head[0].startswith("/")):
        return None
    in_prose = bool(_SENTENCE_GOES_ON.match(text, head.end()))
    if form == "colon" and (_ROUTE.search(before) or _EXCEPTION.match(text, start)):
        return None
    if form == "colon" and not in_prose and _SETTING.search(before + name[0]):
        form = "assigned"
    if form == "colon" and not is_password and _is_diagnosis(text, start):
        return None
    if not _looks_secret(_trimmed(head[0]), form, is_password=is_password, in_prose=in_prose):
        return None
    bare = _BARE.match(text, start) or head
    if is_password and form in ("assigned", "colon") and _LINE_START.search(before):
        rest = _REST_OF_LINE.match(text, bare.end())
        if rest and rest[0] and not _NOT_A_VALUE.fullmatch(_trimmed(bare[0])):
            return start, rest.end()
    return start, start + len(_trimmed(bare[0]))


def _second_of_a_pair(text: str, before: str, start: int) -> _Span | None:
    """The span of the value in `("password", "…")`. A list of fields' names has none."""
    if not (_OPENS_A_PAIR.search(before) and (quoted := _QUOTED.match(text, start))):
        return None
    start, end = quoted.span(quoted.lastgroup or 0)
    is_name = re.fullmatch(r"[a-z_]+", text[start:end])
    return (start, end) if _CLOSES_A_PAIR.match(text, end) and not is_name else None


def _is_diagnosis(text: str, start: int) -> bool:
    """Whether an error message follows, not a secret.

    Random letters split into very short words.
    """
    if not (found := _DIAGNOSIS.match(text, start)):
        return False
    return len(found[0]) >= 4 * len(re.findall(_WORDS, found[0]))


def _trimmed(value: str) -> str:
    """The value without the punctuation of the sentence around it."""
    return value.rstrip(".,?)]}'。") or value


def _looks_secret(value: str, form: str | None, *, is_password: bool, in_prose: bool) -> bool:
    plain, measure = _PLAIN_WORD.match(value), _MEASURE.match(value)
    if form in ("assigned", "paired"):
        return is_password or not measure
    if form == "spaced":
        mixed = re.search(r"\d", value) and re.search(r"[A-Za-z]", value) and "=" not in value[:-2]
        return bool(mixed) and not measure and len(value) >= (6 if is_password else 20)
    if not is_password:
        return not plain and not measure and len(value) >= 6
    # "the password is swordfish", but not "the password is being rotated" or "was rejected".
    return not plain or not (in_prose or (form == "spoken" and value.endswith(("ed", "ing"))))
