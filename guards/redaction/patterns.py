"""Redacts text: finds secrets by their format, and applies the other modules' finders.

A secret is recognised by its format or by the name before it. It is never recognised by looking
random, because trace IDs and digests look random too. Nearly every pattern starts with a literal,
which `re` scans for quickly, and none can backtrack without bound.
"""

import re
from collections.abc import Callable, Iterable, Iterator

from guards.redaction.escapes import also_unescaped
from guards.redaction.logins import login_passwords
from guards.redaction.masks import MASK, Secret, masked
from guards.redaction.personal import personal_data
from guards.redaction.secret_names import named_secrets

_BASE64 = r"[A-Za-z0-9+/=]"
_TOKEN = r"[A-Za-z0-9_-]"
# Skips a password that is already masked. Otherwise each pass would mask more of a long line.
_UNMASKED = rf"(?!{re.escape(MASK)}@)"
# Between two arguments, on a command line or in a list.
_GAP = r"(?: |\\?[\"'], ?\\?[\"'])"
_LATER = rf"{_GAP}(?:[^\n]{{0,200}}?{_GAP})?"
_ARGUMENT = r"(?:\\?[\"'])?(?P<secret>(?:[^\s\"'`\\]|\\(?![\"']))+)"

# A literal prefix, and what follows it.
_PROVIDER_TOKENS = {
    "xox": r"[a-z][.-][\w.-]{10,}",  # Slack
    "xapp-": rf"{_TOKEN}{{10,}}",
    "gh": r"[pousr]_[A-Za-z0-9]{20,}",  # GitHub
    "github_pat_": r"\w{20,}",
    "gl": r"(?:pat-|ptt-|rt-|dt-|sa_|c_)[\w+/=-]{20,}",  # GitLab, Grafana
    # OpenAI and Anthropic. The run without a hyphen tells a key from a pod called sk-something.
    "sk-": rf"(?=[\w-]{{0,60}}(?:[A-Z]|[a-z0-9]{{20}})){_TOKEN}{{20,}}",
    "sk_": r"(?:live|test)_[A-Za-z0-9]{10,}",  # Stripe
    "rk_": r"(?:live|test)_[A-Za-z0-9]{10,}",
    "whsec_": rf"{_BASE64}{{20,}}",
    "AKIA": r"[A-Z0-9]{16,}",  # AWS
    "ASIA": r"[A-Z0-9]{16,}",
    "AIza": rf"{_TOKEN}{{30,}}",  # Google
    "ya29.": r"[\w.-]{20,}",
    "GOCSPX-": rf"{_TOKEN}{{20,}}",
    "SG.": rf"{_TOKEN}{{16,64}}\.{_TOKEN}{{16,}}",  # SendGrid
    "npm_": r"[A-Za-z0-9]{30,}",
    "pypi-": rf"Ag{_TOKEN}{{30,}}",
    "hf_": r"[A-Za-z0-9]{30,}",  # Hugging Face
    "gsk_": r"[A-Za-z0-9]{30,}",  # Groq
    "hv": rf"[sbr]\.{_TOKEN}{{24,}}",  # Vault
    "dckr_pat_": rf"{_TOKEN}{{20,}}",  # Docker Hub
    "dop_v1_": r"[a-f0-9]{40,}",  # DigitalOcean
    "shp": r"(?:at|ss|ca|pa)_[a-fA-F0-9]{32,}",  # Shopify
    "AGE-SECRET-KEY-": r"[A-Z0-9]{40,}",
    "LS0tLS1CRUdJTi": rf"{_BASE64}{{20,}}",  # A PEM file in Base64, as in a kubeconfig
    # A JWT, whole or cut short, or Base64 of some other JSON, as Grafana's older keys are.
    "eyJ": r"[\w+/=-]{10,}(?:\.[\w=-]+){0,4}",
}

# A token may follow an escape such as \n or %20, but does not begin inside a word.
_SHAPES = [
    re.compile(
        rf"(?P<secret>{start}"
        rf"(?:(?<![A-Za-z0-9]{start})|(?<=\\[nrt]{start})|(?<=%[0-9A-F]{{2}}{start})){rest})",
        re.ASCII,
    )
    for start, rest in ((re.escape(prefix), rest) for prefix, rest in _PROVIDER_TOKENS.items())
] + [
    re.compile(pattern)
    for pattern in (
        # A private key whose end was cut off goes as far as it looks like one.
        r"(?P<secret>-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:(?:[^-]|-(?!----))*+-----END [A-Z ]{0,40}-----"
        rf"|(?:(?:\s|\\+[nr])*+(?:{_BASE64}{{16,}}+|[\w-]{{1,20}}: [\w,-]++))*+))",
        # The password of a URL may itself hold an @, or a slash if it does not begin like a port.
        r":(?://|\\/\\/)(?!USER:PASSWORD@)[^\s/:\"'<>\[]{0,128}+:"
        rf"{_UNMASKED}(?P<secret>(?!\d{{1,5}}\\?[/?,|])[^\s\"'<>]{{1,256}})@(?=[\w\[])",
        r"://(?P<secret>[A-Za-z0-9_-]{20,256}+)@",
        rf":(?<=\w:){_UNMASKED}(?P<secret>[^\s:\"']{{1,128}})@(?:tcp|unix)\(",  # Go's MySQL driver
        r"hooks\.slack(?:-gov)?\.com/(?:services|workflows|triggers)/(?P<secret>[\w/]{16,})",
        r"webhook\.office\.com/webhookb2/(?P<secret>[\w@/-]{16,})",
        r"discord(?:app)?\.com/api/webhooks/(?P<secret>[\w/-]{16,})",
        r"pagerduty\.com/(?:integration|x-ere)/(?P<secret>[A-Za-z0-9]{32})",
        r"api\.telegram\.org/bot(?P<secret>\d{5,12}:[\w-]{20,})",
        rf"curl{_LATER}(?:-u{_GAP}?|--user(?:=|{_GAP}))[\"']?[^\s:]{{0,64}}:{_ARGUMENT}",
        rf"mysql\w{{0,5}}{_LATER}-p(?!\\?[\"'][,\]]){_ARGUMENT}",
        rf"redis-cli{_LATER}-a{_GAP}{_ARGUMENT}",
        r"(?:IDENTIFIED|identified) (?:\w{1,30} ){0,2}(?:BY|by) '(?P<secret>[^'\n]{1,256})'",
        rf"sshpass{_GAP}-p{_GAP}?{_ARGUMENT}",
        rf"docker{_GAP}login{_LATER}-p{_GAP}{_ARGUMENT}",
    )
]


def redact(text: str) -> str:
    """Returns the text without secrets or personal data. Safe to apply twice."""
    # Masking one thing can make the one beside it recognisable.
    while (clean := _mask(_personal_data, text := redact_secrets(text))) != text:
        text = clean
    return text


def redact_secrets(text: str) -> str:
    """Returns the text with each secret replaced by `[redacted]`, and personal data kept."""
    while (clean := _mask(_secrets, text)) != text:
        text = clean
    return text


def redact_known(text: str, secrets: Iterable[str]) -> str:
    """Redacts the text, and also these exact secrets.

    A server may echo a secret that we gave it, with no shape or name to recognise it by.
    """
    for secret in sorted(secrets, key=len, reverse=True):
        text = re.sub(rf"(?i)(?<!\w){re.escape(secret)}(?!\w)", MASK, text)
    return redact(text)


def _mask(find: Callable[[str], Iterable[Secret]], text: str) -> str:
    return masked(text, also_unescaped(find, text))


def _secrets(text: str) -> Iterator[Secret]:
    shaped = (found.span("secret") for shape in _SHAPES for found in shape.finditer(text))
    spans = (*shaped, *named_secrets(text, _lowered(text)), *login_passwords(text))
    return (Secret(*span) for span in spans)


def _personal_data(text: str) -> Iterator[Secret]:
    return personal_data(text, _lowered(text))


def _lowered(text: str) -> str:
    # İ is the one letter that grows when lowered, which would shift every position after it.
    return text.replace("İ", "i").lower()
