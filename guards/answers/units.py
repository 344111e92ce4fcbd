"""The units that figures are written in, in the languages that responders commonly use."""

import re
from dataclasses import dataclass
from typing import Literal

# A plain number has no unit that we know; it may be a count, or a store's raw value.
Kind = Literal["plain", "share", "time", "bytes", "rate", "cores", "factor"]


@dataclass(frozen=True, slots=True)
class Unit:
    kind: Kind
    size: float


PLAIN = Unit("plain", 1)
FACTOR = Unit("factor", 1)
MINUTES_OR_MILLICORES = (Unit("cores", 1e-3), Unit("time", 60))

_SECOND = r"s|se[ckg]s?|se[ck][ou]nd\w*|segundos?|с|сек\w*|秒|초|ثانية|ثوان\w*|सेकंड"
_MINUTE = r"mins?|minut\w*|мин\w*|分钟|分鐘|分(?![の之]\d)|분|دقيقة|دقائق|मिनट"
_HOUR = r"h|hrs?|hours?|std|stunden?|heures?|horas?|ч|час\w*|小时|小時|時間|시간|ساعة|ساعات"
_BYTE = r"bytes?|octets?|байт\w*|字节|バイト"
_PER = r"(?:[^\W\d]{1,14} ?){0,4}?(?:/ ?|(?<= )(?:per|a|an|each|every|pro|je|par|por|al|cada|в) )"


def _bytes(power: int) -> tuple[Unit, ...]:
    """The binary and the decimal unit of this power, since people write MB for both."""
    return Unit("bytes", 1024**power), Unit("bytes", 1000**power)


_UNITS: dict[str, tuple[Unit, ...]] = {
    r"%|per ?cent\w*(?: points?)?|pp|points?|prozent\w*|pour ?cent|por ?cie?nto|процент\w*"
    r"|パーセント|퍼센트|个?百分点|ポイント|p[uo]ntos?|p\. ?p|п\. ?п|пункт\w*": (
        Unit("share", 0.01),
    ),
    r"割|成(?!功)": (Unit("share", 0.1),),
    r"ms|msecs?|mill?is\w*|мс|миллисек\w*|毫秒|ミリ秒|밀리초": (Unit("time", 1e-3),),
    r"[µμu]s|mi[ck]ross?e[ckg]\w*|мкс|микросек\w*|微秒|マイクロ秒": (Unit("time", 1e-6),),
    r"ns|nanosec\w*": (Unit("time", 1e-9),),
    _SECOND: (Unit("time", 1),),
    _MINUTE: (Unit("time", 60),),
    _HOUR: (Unit("time", 3600),),
    r"d|days?|tagen?|jours?|d[ií]as?|дн\w*|天": (Unit("time", 86400),),
    f"b|{_BYTE}": _bytes(0),
    # French for MiB, and German for a million.
    r"mio": (*_bytes(2), Unit("plain", 1e6)),
    f"ki?[bo]|ki|ки?б|(?:kilo|kibi|кило|киби|キロ)(?:{_BYTE})": _bytes(1),
    f"mi?[bo]|mi|ми?б|(?:m[eé]ga|m[eé]bi|мега|меби|メガ|兆)(?:{_BYTE})|megas|兆": _bytes(2),
    f"gi?b|gio?|(?-i:Go|G)|ги?б|(?:giga|gibi|гига|гиби|ギガ|吉)(?:{_BYTE})|gigas": _bytes(3),
    f"ti?b|tio?|(?-i:To)|ти?б|(?:t[eé]ra|t[eé]bi|тера|теби|テラ)(?:{_BYTE})": _bytes(4),
    r"millicores?|mcpu": (Unit("cores", 1e-3),),
    r"(?:cpu-)?(?:cores?|kern(?:en?)?)|v?cpus?|c(?:œ|oe)urs?|n[uú]cleos?|яд(?:ер|р\w+)"
    r"|个?核|コア": (Unit("cores", 1),),
    r"(?-i:m)": MINUTES_OR_MILLICORES,
    r"fold|fach\w*|多?倍|배": (FACTOR,),
    r"[x×]|times|mal|fois|veces|vezes|раза?": (FACTOR, PLAIN),
    r"k|thousand|tausend|mil|тыс\w*|千": (Unit("plain", 1e3),),
    r"万|萬|만": (Unit("plain", 1e4),),
    r"(?-i:M)": (Unit("plain", 1e6), *_bytes(2)),
    r"mill[ií]?[oó]n\w*|milh[õã]\w+|млн": (Unit("plain", 1e6),),
    rf"[rqt]ps|{_PER}(?:{_SECOND})": (Unit("rate", 1),),
    rf"rpm|{_PER}(?:{_MINUTE})": (Unit("rate", 1 / 60),),
    rf"{_PER}(?:{_HOUR})": (Unit("rate", 1 / 3600),),
}
# Scripts without spaces run on after a unit, so only an alphabet's letters continue a word.
_UNIT = re.compile(
    "[ -]?(?:" + "|".join(f"({names})" for names in _UNITS) + r")(?![a-zà-öø-ÿа-я])", re.IGNORECASE
)
# If no number precedes "per second" in its clause, the unit belongs to the next number.
_EACH = r"(?i)(?:^|[.,;:] )[^\d,]*\b(?:per|each|every|pro|jede|par|chaque|por|cada|в) "
_BEFORE = {
    rf"{_EACH}(?:{_SECOND})\b[^\d.,;]{{0,48}}$": Unit("rate", 1),
    rf"{_EACH}(?:{_MINUTE})\b[^\d.,;]{{0,48}}$": Unit("rate", 1 / 60),
    r"(?:(?<![\d ])%|(?<!\d) %|百分之 ?|yüzde )$": Unit("share", 0.01),
    r"(?:[每毎]秒|秒間|秒あたり)[^\d，。、]{0,16}$": Unit("rate", 1),
    r"(?:[每毎]分|分間に|分間?あたり)[^\d，。、]{0,16}$": Unit("rate", 1 / 60),
}
_MEANINGS = tuple(_UNITS.values())


def units_at(text: str, position: int) -> tuple[tuple[Unit, ...], int]:
    """What the unit written at `position` may mean, and where it ends."""
    found = _UNIT.match(text, position)
    if found and found.lastindex:
        return _MEANINGS[found.lastindex - 1], found.end()
    return (PLAIN,), position


def unit_before(text: str, position: int) -> Unit | None:
    """The unit that is written before the number at `position`, as in Chinese or German."""
    lead_in = text[max(0, position - 96) : position]
    return next((unit for sign, unit in _BEFORE.items() if re.search(sign, lead_in)), None)
