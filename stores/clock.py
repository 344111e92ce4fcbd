"""Detects a store whose clock differs from ours.

If our clock is slow, a query for "now" returns old data, which could pass for a recovery.
"""

from contextlib import suppress
from email.utils import parsedate_to_datetime

import httpx

from stores.types.telemetry import Window

TOLERATED_SECONDS = 90
# The `Gap.part` that is reported for such a store.
LATEST_DATA = "the latest data"


def clock_fault(headers: httpx.Headers, exchange: Window) -> str:
    """Says how far a response's Date header is from our clock, or returns "".

    `exchange` is the time from the request to the response, by our clock.
    """
    with suppress(KeyError, ValueError, OverflowError):
        # A cache keeps the first Date, and gives the time since in Age.
        theirs = parsedate_to_datetime(headers["Date"]).timestamp() + int(headers.get("Age", 0))
        for seconds, way in [
            (theirs - exchange.end, "ahead of"),
            (exchange.start - theirs, "behind"),
        ]:
            if seconds > TOLERATED_SECONDS:
                return f"its clock is {seconds / 60:,.0f} min {way} the bot's"
    return ""
