"""Time zones as people type them after a clock time. The text is in lower case."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from stores.types.telemetry import DAY

# People write EST and CET all year and mean the local time there, so each maps to a region.
_REGIONS = {
    "America/Los_Angeles": "pst pdt pt pacific",
    "America/Denver": "mst mdt mountain",
    "America/Chicago": "cst cdt ct central",
    "America/New_York": "est edt et eastern",
    "America/Anchorage": "akst akdt",
    "America/Halifax": "ast adt",
    "America/Sao_Paulo": "brt",
    "Pacific/Honolulu": "hst",
    "Pacific/Auckland": "nzst nzdt nzt",
    "Europe/London": "bst",
    "Europe/Berlin": "cet cest",
    "Europe/Athens": "eet eest",
    "Europe/Moscow": "msk",
    "Africa/Johannesburg": "sast",
    "Africa/Lagos": "wat",
    "Asia/Karachi": "pkt",
    "Asia/Kolkata": "ist",
    "Asia/Jerusalem": "idt",
    "Asia/Jakarta": "wib",
    "Asia/Singapore": "sgt",
    "Asia/Hong_Kong": "hkt",
    "Asia/Seoul": "kst",
    "Asia/Tokyo": "jst",
    "Australia/Perth": "awst",
    "Australia/Adelaide": "acst acdt",
    "Australia/Sydney": "aest aedt aet",
}
_NAMES = {name: region for region, names in _REGIONS.items() for name in names.split()}
_AMBIGUOUS = ("ist", "cst", "ast", "central")
_AREAS = "africa|america|antarctica|asia|atlantic|australia|europe|indian|pacific|us|canada|etc"
# A bare "-13:30" is the end of a range, so only "-0500" counts as an offset.
ZONE = (
    r"(?:utc|gmt) ?[+−-] ?\d\d?(?::?\d\d)?(?! ?(?:utc|gmt))|\+\d\d:?\d\d|(?<= )-[01]\d[03]0"
    rf"|(?:{_AREAS})(?:/[a-z_]+(?:-[a-z]+)*){{1,2}}|utc|gmt|z|{'|'.join(_NAMES)}"
)
_OFFSET = re.compile(r"([+−-]) ?(\d\d??):?(\d\d)?$")


def zone_of(typed: str, own: ZoneInfo, now: float) -> tuple[tzinfo, bool]:
    """The zone that a match of `ZONE` stands for, and whether that is a guess."""
    if offset := _OFFSET.search(typed):
        ahead = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(ahead if offset[1] == "+" else -ahead), False
    if "/" in typed:
        key = _keys().get(typed)
        return ZoneInfo(key) if key else own, key is None
    if typed not in _NAMES:
        return UTC, False
    if typed in _abbreviations(own, now):
        return own, False
    region = ZoneInfo(_NAMES[typed])
    current = _abbreviation(region, now)
    out_of_season = typed != current and typed in _abbreviations(region, now)
    return region, typed in _AMBIGUOUS or out_of_season


def _abbreviations(zone: ZoneInfo, now: float) -> set[str]:
    """Returns the zone's abbreviations in summer and in winter."""
    return {_abbreviation(zone, now - days * DAY) for days in (0, 91, 182, 273)}


def _abbreviation(zone: ZoneInfo, time: float) -> str:
    return datetime.fromtimestamp(time, zone).strftime("%Z").lower()


@cache
def _keys() -> dict[str, str]:
    return {key.lower(): key for key in available_timezones()}
