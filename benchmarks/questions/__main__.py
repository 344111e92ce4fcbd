"""Whether the first post is about the incident that was meant, and names its cause.

    python -m benchmarks.questions [SET...] [--repeat] [--day NAME] [-v]

There is no model, no oncall.toml and no alert rule. Logs are read only if Loki is on PATH.
`--repeat` asks everything twice more, once with 300 ms added to every request to a store.
"""

import argparse
import asyncio
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from agent.parsing.inquiry import Inquiry
from agent.report.result import Report
from agent.sweeper import Sweeper
from benchmarks.questions.days import DAYS, Day
from benchmarks.questions.loading import delayed, loaded
from benchmarks.real_stack import mentions
from lab.servers.stores import Stores
from lab.sweeping import PATIENT, clients, findings_text, scope_at
from stores.types.telemetry import MINUTE

SETS = Path(__file__).parent / "sets"

Mark = Literal["right", "one of two", "WRONG CAUSE", "NO CAUSE"]

_TWO_FIT = "**Two incidents fit"
_WITHOUT_A_CAUSE = ("**I found no", "**I cannot", _TWO_FIT, "**Something is off")
_DIFFERENT_PROBLEM = "The rest is about a different problem."
_DELAY_SECONDS = 0.3
_ONSET_SECONDS = 10 * MINUTE


class Asked(BaseModel):
    day: str
    incident: str
    text: str


def incident_in(report: Report, day: Day) -> str:
    """Returns the incident that began nearest to the report's onset, if that is near at all."""
    if (onset := report.onset) is None:
        return ""
    gap, name = min((abs(each.window.start - onset), name) for name, each in day.incidents.items())
    return name if gap <= _ONSET_SECONDS else ""


def mark(report: Report, asked: Asked) -> Mark:
    """A cause leads if the post opens with it. It is right only for the incident that was meant."""
    day, first_line = DAYS[asked.day], report.conclusion.text
    cause = day.incidents[asked.incident].cause
    if first_line.startswith(_TWO_FIT) and mentions(first_line.split("**")[1], cause.names):
        return "one of two"
    if (
        not report.suspects
        or first_line.startswith(_WITHOUT_A_CAUSE)
        or _DIFFERENT_PROBLEM in first_line
    ):
        return "NO CAUSE"
    suspected = mentions(report.suspects[0].service, cause.names + cause.holders)
    is_named = suspected and mentions(first_line, cause.names)
    return "right" if is_named and incident_in(report, day) == asked.incident else "WRONG CAUSE"


async def answers(stores: Stores, questions: Sequence[Asked]) -> list[Report]:
    """The deadlines are long, so that a busy machine changes no result."""
    async with clients(stores) as sources:
        sweeper, reports = Sweeper(sources, {}, PATIENT), []
        for each in questions:
            scope = scope_at(DAYS[each.day].now, zone=DAYS[each.day].zone)
            reports.append(await sweeper.sweep(Inquiry(each.text, scope)))
        return reports


async def score(
    stores: Stores, questions: Sequence[Asked], given: argparse.Namespace
) -> Counter[str]:
    runs = [await answers(stores, questions)]
    if given.repeat:
        runs.append(await answers(stores, questions))
        async with delayed(stores, _DELAY_SECONDS) as slowed:
            runs.append(await answers(slowed, questions))
    counts: Counter[str] = Counter()
    for asked, *reports in zip(questions, *runs, strict=True):
        causes = [_cause(report, DAYS[asked.day]) for report in reports]
        result, varies = mark(reports[0], asked), len(set(causes)) > 1
        counts.update([result, *["varies"] * varies])
        shown = f"VARIES {causes}" if varies else causes[0]
        print(f"{asked.day:15}{asked.incident:22}{result:12}{shown}", flush=True)
        if given.verbose and result != "right":
            print(f"\n> {asked.text}\n\n{findings_text(reports[0])}\n")
    return counts


def _cause(report: Report, day: Day) -> str:
    first = report.suspects[0].service if report.suspects else report.verdict
    return f"{first} in {incident_in(report, day) or 'no incident'}"


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sets", nargs="*", type=Path, default=sorted(SETS.iterdir()))
    parser.add_argument("--day", action="append", choices=DAYS)
    parser.add_argument("--repeat", action="store_true")
    parser.add_argument("-v", "--verbose", action="store_true", help="print the findings that miss")
    given = parser.parse_args()
    lines = (line for path in given.sets for line in path.read_text().splitlines())
    questions = list(map(Asked.model_validate_json, lines))
    counts: Counter[str] = Counter()
    for name in given.day or DAYS:
        async with loaded(DAYS[name]) as stores:
            counts += await score(stores, [each for each in questions if each.day == name], given)
    total = counts.total() - counts["varies"]
    print(f"Right: {counts['right']} of {total}. A wrong cause leads: {counts['WRONG CAUSE']}.")
    print(f"The cause is one of two that open the answer: {counts['one of two']}.")
    if given.repeat:
        print(f"The same cause in all three runs: {total - counts['varies']} of {total}.")


if __name__ == "__main__":
    asyncio.run(main())
