"""Finds passwords that can be recognised only by their place in an Oracle or Redis login."""

import re
from collections.abc import Iterator

_Span = tuple[int, int]

_LOOK_BACK = 200

_ORACLE_USER = r"[A-Za-z][\w$#]{0,127}+(?:\[\w{1,128}\])?"
_QUOTED_PASSWORD = r"\\?\"[^\"\n]{1,128}+\""
# After one of these, user/password is a login whatever follows it.
_ORACLE_LOGINS = [
    re.compile(
        rf"{client}{_ORACLE_USER}/"
        rf"(?P<secret>{_QUOTED_PASSWORD}|[^\s\"'`\\]+(?=@)|[^\s\"'`\\]++)"
    )
    for client in (
        r"jdbc:oracle:\w{3,4}:",
        *(
            rf"{tool}(?: -\w{{1,12}}| target){{0,4}} (?:userid=)?[\"']?"
            for tool in ("sqlplus", "sqlldr", "expdp", "impdp", "rman")
        ),
    )
]
# Images, modules, commits, mailboxes and Kerberos principals are written owner/name@this too.
_NOT_A_HOST = (
    r"sha\d{1,3}\b|v\d|(?!\d{1,3}(?:\.\d{1,3}){3})\d|[0-9a-f]{7,64}(?![\w:-]|\.\w)"
    r"|(?:main|master|HEAD|latest|next|stable|develop|beta|canary)(?![\w:-]|\.\w)"
    r"|(?:refs|feature|fix|release)[/-]"
    r"|(?:[\w-]{1,64}\.(?:com|org|net|io|dev|service)|[A-Z\d-]{1,64}(?:\.(?!WORLD)[A-Z\d-]{1,64})++)"
    r"(?![\w/-]|[.:]\w)"
)
_AT_A_HOST = re.compile(
    rf"/(?!v\d{{1,2}}@)(?P<secret>{_QUOTED_PASSWORD}|[^\s/\"'`,;:=()<>|]+)"
    rf"@(?=//|\((?i:description)|(?!{_NOT_A_HOST})\w)"
)
# An image, a repository or a file: a lower-case name, and then no port, service or address.
_REFERENCE = re.compile(r"/[a-z][a-z0-9._-]*@(?!//|\(|[\w.-]+:|\d{1,3}\.\d)")
_FILE = re.compile(
    r"[\w.@/-]*\.(?:png|jpe?g|svg|webp|gif|json|ya?ml|toml|lock|log|txt|tgz|gz|zip|js|ts|go|py)"
    r"(?![\w/]|\.\w)"
)
# A whole key whose value is an image or a repository. A bare word proves nothing: it may be a
# service's name, or part of a sentence.
_NAMES_A_REFERENCE = re.compile(
    r"(?i)(?<![\w.=-])(?:image(?:_?(?:id|name|ref))?|repo|uses)"
    r"(?:[\"'\\]{0,4}[:=] ?[\"'`\\]{0,4}|(?<=image) \\{0,3}\")[\w-]+\Z"
)
_ABOUT_A_LOGIN = re.compile(
    r"(?i:ora-\d|oracle|tns|orcl|log[io]n|passw|credential|connect|database|dsn|(?<![a-z])db)"
)
# An Oracle user is a whole word, whereas the owner of a module or file may end a longer path.
_ENDS_IN_USER = re.compile(rf"(?:(?<![\w./@\\-])|(?<=\\[nt])){_ORACLE_USER}\Z")

_Q = r"\\{0,7}+[\"']"
_IN_QUOTES = r"(?:[^\"'\\\n]|\\(?!\\{0,6}[\"'](?:[\s,\])\"\\]|$))|[\"'](?![\s,\])\"\\]|$))++"
_CRLF = r"(?:\r\n|\\{1,2}r\\{1,2}n)"
_BULK = rf"{_CRLF}\$\d{{1,3}}{_CRLF}"
# In each, the password is the last argument: a user's name may come before it.
_REDIS_LOGINS = [
    re.compile(pattern)
    for pattern in (
        # As MONITOR prints it. In lower case, only after the client's address or HELLO's version.
        rf"\"(?:AUTH|auth(?:(?<=\] \"auth)|(?<=\] \\\"auth)|(?<=\" \"auth)|(?<=\" \\\"auth)))"
        rf"{_Q}(?: {_Q}{_IN_QUOTES}{_Q})? {_Q}(?P<secret>{_IN_QUOTES})",
        # As ioredis puts it in its errors.
        rf"auth{_Q},\s{{0,20}}(?:{_Q})?args(?:{_Q})?: ?\[ ?(?:{_Q}{_IN_QUOTES}{_Q}, ?)?"
        rf"{_Q}(?P<secret>{_IN_QUOTES})",
        # On the wire.
        *(
            rf"{auth}(?:{_BULK}[^\s\\]{{1,512}}+)?{_BULK}(?P<secret>[^\s\\]++)"
            for auth in ("AUTH", "auth")
        ),
    )
]
_FIELD = r"[\w.-]{1,40}+=(?:[^\s=\"'\\]|\\?[\"']\w)"
_WORD = r"[^\s\"'`\\]++"
_AUTH_COMMANDS = [
    re.compile(
        rf"{auth}(?<![\w./-]{auth})(?= (?:{_Q})?(?P<first>{_WORD})"
        rf"(?: (?!{_FIELD})(?:{_Q})?(?P<second>{_WORD}))?"
        rf"(?P<ends>[\"'`\\\r\n]|\Z| {_FIELD})?)"
    )
    for auth in ("AUTH", "auth")
]
_SURELY_A_COMMAND = re.compile(
    r"(?:db[._](?:statement|query[._]text)\W{1,8}(?:(?:value|stringValue)\W{1,8}){0,2}"
    r"|redis-cli(?: -\S{1,20}(?: [^\s-]\S{0,80})?){0,6} "
    r"|:\d{4,5}(?:\[\d{1,2}\])?> |(?i:hello) [23] )\Z"
)
_OPENS_A_VALUE = re.compile(r"(?:\A|[\n\"'`=]|[:>] )\Z")
_SENT = re.compile(r"\b(?i:sen[dt]|sending) \Z")
_PROSE = re.compile(
    r"(?i:[a-z]+(?:ed|ing|ion|able|ly)|errors?|fail(?:s|ures?)?|ok|success(?:ful)?|time(?:out)?s?"
    r"|command|request|response|retry|attempt|invalid|missing|mismatch|unknown|sent|done|complete"
    r"|start|check|service|server|token|password|user|down|up|on|off|is|was|for|to|from|with|not"
    r"|plain|login|tls|ssl|gssapi|xoauth2|cram-md5|scram-sha-\d+)\W*|[A-Z]+(?:_[A-Z]+)+"
)
_NO_PASSWORD = re.compile(rf"[<(\[{{/]|\$[{{(A-Z]|\W+$|{_FIELD}|[\d.:]+\w{{0,2}}\W*$|.+[.:]\w+\W*$")
_OPAQUE = re.compile(r"(?=.*[A-Za-z])(?=.*[\d!#$%&*+^]).{6}")


def login_passwords(text: str) -> Iterator[_Span]:
    for login in (*_ORACLE_LOGINS, *_REDIS_LOGINS):
        yield from (found.span("secret") for found in login.finditer(text))
    for found in _AT_A_HOST.finditer(text):
        if _follows(_ENDS_IN_USER, found) and not _is_reference(found):
            yield found.span("secret")
    for command in _AUTH_COMMANDS:
        for found in command.finditer(text):
            yield from map(found.span, _secret_arguments(found))


def _is_reference(found: re.Match[str]) -> bool:
    """Whether `a/b@c` is shown to be no login. One that could be either is masked."""
    text, start, end = found.string, found.start(), found.end()
    around = text[max(0, start - _LOOK_BACK) : end + _LOOK_BACK]
    return bool(
        _REFERENCE.match(text, start, end + _LOOK_BACK)
        and (_follows(_NAMES_A_REFERENCE, found) or _FILE.match(text, end, end + _LOOK_BACK))
        and not _ABOUT_A_LOGIN.search(around)
    )


def _secret_arguments(command: re.Match[str]) -> Iterator[str]:
    """The names of the groups that hold a password in `AUTH [user] password`.

    A sentence such as "AUTH failed" has none.
    """
    first, second, ends = command["first"], command["second"], command["ends"] is not None
    last = "second" if second and ends else "first"
    if _follows(_SURELY_A_COMMAND, command):
        if command[last] != "?":
            yield last
    elif command[0] != "AUTH":
        return
    elif last == "second" and _may_be_password(second) and not _PROSE.fullmatch(first):
        if first == "default" or _OPAQUE.match(second):
            yield "second"
    elif not second and ends and _may_be_password(first) and _follows(_OPENS_A_VALUE, command):
        yield "first"
    is_sent = _follows(_SENT, command) and not _OPAQUE.match(second or "")
    if command[0] == "AUTH" and _may_be_password(first) and (is_sent or _OPAQUE.match(first)):
        yield "first"


def _may_be_password(word: str) -> bool:
    head = word[:64]
    return not (_PROSE.fullmatch(head) or _NO_PASSWORD.match(head))


def _follows(ending: re.Pattern[str], found: re.Match[str]) -> bool:
    return bool(ending.search(found.string, max(0, found.start() - _LOOK_BACK), found.start()))
