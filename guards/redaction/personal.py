"""Finds personal data, and gives each value a token by which it can be recognised again."""

import hmac
import re
import secrets
import string
from collections.abc import Iterator

from guards.redaction.masks import MASK, Secret

# Short enough that thousands of values share each token, so a token cannot be reversed.
_TOKEN_LETTERS = 4
# Without it, a guess at the value cannot be checked against its token.
_key = bytearray(secrets.token_bytes(32))

_DOMAIN = re.compile(
    r"@(?:[\wÀ-ɏ-]{1,63}+\.){1,8}[A-Za-z]{2,24}+(?![\w@-]|:\d{2,5}\b|\.\w)", re.ASCII
)
_MAILBOX = re.compile(r"(?:\\[nrt])?(?P<name>[\wÀ-ɏ][\wÀ-ɏ.+'-]{0,63})\Z", re.ASCII)
# Units, sockets, hosts, files and machines' accounts are written name@this too.
_NO_MAIL_DOMAIN = re.compile(
    r"\.(?:service|sock(?:et)?|timer|slice|local(?:domain|host)?|internal|svc|png|jpe?g|svg|webp"
    r"|gif|json|ya?ml|toml|txt|log|lock|t?gz|gserviceaccount\.com)\Z"
)

_CARD = re.compile(
    r"[2-6](?<![\w.-].)[0-9]{3}"
    r"(?:[0-9]{10,12}|([ \u00a0-])(?:[0-9]{4}\1[0-9]{4}\1[0-9]{4}|[0-9]{6}\1[0-9]{4,5}))"
    r"(?!\w|[.-][0-9])"
)
# Visa, Mastercard, Discover, UnionPay, JCB; then American Express; then Diners Club.
_ISSUED = re.compile(
    r"(?=\d{16}$)(?:4|5[1-5]|2[2-7]|6011|6[245]|35)|(?=\d{15}$)3[47]|(?=\d{14}$)3[068]"
)
_ID_NAME = re.compile(r"(?<!card)(?<!card_)(?:id|span|trace|offset|bytes)\W{1,6}$", re.IGNORECASE)

_IBAN = re.compile(
    r"[A-Z](?<![\w-].)[A-Z]\d\d(?:[A-Z\d]{11,30}|(?: [A-Z\d]{4}){2,7}(?: [A-Z\d]{1,3})?)\b", re.A
)
_NATIONAL_NUMBER = re.compile(
    r"\d(?<![\w.-].)(?:\d\d-\d\d-\d{4}"  # United States
    r"|\d\d\.\d{3}\.\d{3}-\d\d"  # Brazil
    r"|\d{5}(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d{4}[\dX])(?![\w-]|\.\d)",  # China
    re.ASCII,
)
# In the international form. A signed size or count has a unit or a name that says so.
_PHONE = re.compile(
    r"\+(?<![\w+.:)-]\+)(?:1(?=[ (-]{0,2}[2-9])|[2-9])(?:[ ()-]{0,2}\d){9,12}+"
    r"(?![\w%:]|[.,-]\d| ?(?:[KMGT]?i?B|bytes|[nuµm]?s)\b)"
)
_NAMES = {
    "id": (
        *("ssn", "nino", "cpf", "aadhaar", "bsn", "pesel", "personnummer", "passport"),
        *(r"social[ _-]?security", r"national[ _-]?(?:id|insurance)", r"tax[ _-]?id"),
    ),
    "account": (
        *("iban", r"bank[ _-]?account", r"sort[ _-]?code", "kontonummer"),
        *(rf"{kind}[ _-]?(?:number|no)" for kind in ("account", "routing")),
    ),
    "phone": ("phone", "msisdn"),
}
_SEPARATOR = (
    r"(?:[ _-]?(?:number|num|no))?[\\\"'\]]{0,8}(?: is| ?[:=]>?|>)? ?[\\\"']{0,8}(?P<value>"
)
_NUMBER = r"(?=[a-z]{0,2}(?:[ .()+-]{0,2}\d){6})(?:[a-z]{2}\d\d[a-z]{4}|[a-z]{0,2}|\+?\(?)"
_DIGITS = r"\d(?:\)?[ .-]?\d){5,30}[a-z]?"
_NAMED = [
    (kind, re.compile(rf"{name}{_SEPARATOR}{_NUMBER}{_DIGITS})(?![\w:])", re.ASCII))
    for kind, names in _NAMES.items()
    for name in names
]
_CARD_CODE = re.compile(rf"cv[vc]2?{_SEPARATOR}\d{{3,4}})(?![\w%]|\.\d)", re.ASCII)


def use_token_key(key: bytes) -> None:
    """Replaces this process's random key, so that tokens agree across restarts and replicas."""
    _key[:] = key


def personal_data(text: str, lowered: str) -> Iterator[Secret]:
    yield from _addresses(text)
    yield from _cards(text)
    yield from (Secret(*found.span("value"), MASK) for found in _CARD_CODE.finditer(lowered))
    yield from (_tokenised("id", text, *found.span()) for found in _NATIONAL_NUMBER.finditer(text))
    for found in _PHONE.finditer(text):
        if not _follows_id_name(found):
            yield _tokenised("phone", text, *found.span())
    for found in _IBAN.finditer(text):
        # A short word in capitals after it looks like one more group.
        candidates = (found[0], found[0].rpartition(" ")[0])
        if iban := next(filter(_is_iban, candidates), None):
            yield _tokenised("account", text, found.start(), found.start() + len(iban))
    for kind, pattern in _NAMED:
        yield from (_tokenised(kind, text, *f.span("value")) for f in pattern.finditer(lowered))


def _tokenised(kind: str, text: str, start: int, end: int) -> Secret:
    """Returns the value with its token, which is the same however it is spaced or capitalised."""
    value = text[start:end].lower()
    plain = value if kind == "email" else re.sub(r"\W", "", value)
    digest = hmac.digest(_key, plain.encode(), "sha256")
    letters = (string.ascii_lowercase[byte % 26] for byte in digest[:_TOKEN_LETTERS])
    return Secret(start, end, f"[{kind}:{''.join(letters)}]")


def _addresses(text: str) -> Iterator[Secret]:
    for domain in _DOMAIN.finditer(text):
        mailbox = _MAILBOX.search(text, max(0, domain.start() - 66), domain.start())
        if not mailbox or mailbox["name"] == "git" or _NO_MAIL_DOMAIN.search(domain[0]):
            continue
        start = mailbox.start("name")
        is_principal = text[start - 1 : start] == "/" and domain[0].isupper()
        if not is_principal and not text.endswith("://", 0, start):
            yield _tokenised("email", text, start, domain.end())


def _is_iban(written: str) -> bool:
    compact = written.replace(" ", "")
    digits = "".join(str(int(each, 36)) for each in compact[4:] + compact[:4])
    return len(compact) >= 15 and int(digits) % 97 == 1


def _cards(text: str) -> Iterator[Secret]:
    for found in _CARD.finditer(text):
        digits = re.sub(r"\D", "", found[0])
        if _ISSUED.match(digits) and _passes_luhn(digits) and not _follows_id_name(found):
            yield Secret(*found.span(), MASK)


def _follows_id_name(found: re.Match[str]) -> bool:
    return bool(_ID_NAME.search(found.string[max(0, found.start() - 20) : found.start()]))


def _passes_luhn(digits: str) -> bool:
    doubled = sum(sum(divmod(2 * int(digit), 10)) for digit in digits[-2::-2])
    return (doubled + sum(map(int, digits[::-2]))) % 10 == 0
