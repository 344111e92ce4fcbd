"""python -m benchmarks.timeline [--runs 20] [--steps 12] [--seed 1] [--broken WAY]

Exits with 1 if anything contradicts the lab, and prints the steps that led there. `--broken`
breaks the timeline on purpose, to show that the check can fail.
"""

import argparse
import asyncio
import sys
from contextlib import nullcontext
from unittest import mock

from agent.actions import Status
from agent.actions.credit import Credit
from benchmarks.timeline.play import staged
from lab.cluster.control_plane import control_plane

_BREAKS = {
    "unmeasured": (
        "agent.incidents.episodes.SymptomHistory.new_crossings",
        mock.AsyncMock(return_value=[]),
    ),
    "credit-all": ("agent.actions.effect.credit", lambda *_: Credit(Status.RECOVERED, "", True)),
    "no-verdicts": ("agent.incidents.record.standing", lambda _: []),
}


async def main(seeds: range, steps: int, *, verbose: bool) -> int:
    checks = failed = 0
    async with control_plane() as plane:
        for seed in seeds:
            async with staged(seed, steps, plane) as play:
                await play.run(steps)
            checks, failed = checks + play.checks, failed + len(play.problems)
            print(f"Seed {seed}: {len(play.problems)} contradictions", flush=True)
            print(*play.problems[:1] or play.steps * verbose, sep="\n", flush=True)
    print(f"{len(seeds)} runs, {checks} summaries and postmortems, {failed} with a contradiction")
    return int(failed > 0)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--steps", type=int, default=12)
    parser.add_argument("--seed", type=int, default=1, help="of the first run")
    parser.add_argument("--broken", choices=_BREAKS)
    parser.add_argument("-v", "--verbose", action="store_true", help="print each run's steps")
    given = parser.parse_args()
    with mock.patch(*_BREAKS[given.broken]) if given.broken else nullcontext():
        seeds = range(given.seed, given.seed + given.runs)
        sys.exit(asyncio.run(main(seeds, given.steps, verbose=given.verbose)))
