"""A check's results, and how a check is run so that its failure stops no other."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Literal

from bot.config.errors import ConfigError
from stores.clock import LATEST_DATA
from stores.errors import StoreError
from stores.fanout.gaps import with_gaps

# Longer than any store's own timeout, whose message is more specific.
CHECK_SECONDS = 30.0

Status = Literal["ok", "off", "warning", "failed"]
Check = AsyncIterator[tuple[Status, str]]


@dataclass(frozen=True, slots=True)
class CheckResult:
    subject: str
    status: Status
    text: str


async def run(
    subject: str, check: Check, *, if_late: str = "Check its address, and any firewall."
) -> list[CheckResult]:
    """The check's results, followed by the error that stopped it, if there was one."""
    lines = []

    async def collect() -> None:
        async for status, text in check:
            lines.append(CheckResult(subject, status, text))

    try:
        async with asyncio.timeout(CHECK_SECONDS):
            failure, gaps = await with_gaps(collect, CHECK_SECONDS)
        if failure:
            raise failure
        skewed = sorted({gap.reason for gap in gaps if gap.part == LATEST_DATA})
        fix = "The bot cannot confirm that anything is healthy until the clocks agree."
        return lines + [
            CheckResult(subject, "failed", f"{why.capitalize()}. {fix}") for why in skewed
        ]
    except TimeoutError:
        reason = f"No answer within {CHECK_SECONDS:g} s. {if_late}"
    except StoreError as error:
        reason = error_text(error)
    except ConfigError as error:
        reason = str(error)
    except Exception as error:  # noqa: BLE001 - A fault in one check must not hide the others.
        reason = f"The check itself failed, which is a bug ({type(error).__name__}: {error})."
    return [*lines, CheckResult(subject, "failed", reason)]


def error_text(error: StoreError) -> str:
    """The error's reason and fix, as sentences."""
    return f"{error.reason[:1].upper()}{error.reason[1:]}. {error.fix}".strip()
