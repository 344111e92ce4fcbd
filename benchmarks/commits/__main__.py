"""Builds each release as a git repository, serves it as GitHub and as GitLab, and ranks it.

    python -m benchmarks.commits [-v] [FILE...]

The error is given as one log record, so this does not measure how the sweep finds it.
"""

import argparse
import asyncio
import time
from collections import Counter
from contextlib import aclosing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from agent.commits.clues import clues_in
from agent.commits.lookup import ServiceRelease, look_up
from agent.commits.origins import Build, Repository
from agent.report.commits import commits_event
from benchmarks.commits.releases import AFTER, BEFORE, build
from lab.code.github import GitHubStandIn
from lab.code.gitlab import GitLabStandIn
from lab.programs import program
from stores.types.telemetry import Window

SETS = Path(__file__).with_name("sets")
NAME = "acme/code"


async def score(file: Path, *, verbose: bool) -> None:
    right, total = Counter(), Counter()
    for case in yaml.safe_load(await asyncio.to_thread(file.read_text)):
        group = "points into the code" if case["points_into_code"] else "route or setting"
        group = group if case["guilty"] else "none accused"
        with TemporaryDirectory() as folder:
            built = build(case, await program("git"), Path(folder, "code"), time.time())
            for kind in (GitHubStandIn, GitLabStandIn):
                total[kind.source, group] += 1
                right[kind.source, group] += await is_right(case, kind, *built, verbose=verbose)
    for (source, group), count in sorted(total.items()):
        print(f"{file.name}, {source}, {group}: {right[source, group]} of {count}")


async def is_right(case, kind, git, guilty, *, verbose):
    clues = clues_in([case["error"]], filter(None, [case.get("route")]))
    clues = replace(clues, settings=tuple(case.get("settings") or ()))
    folders = tuple(filter(None, [case.get("path")]))
    async with kind({NAME: git}).serving() as server, aclosing(server.client()) as host:
        repository = Repository(host, NAME, folders)
        release = ServiceRelease(case["service"], repository, Build(BEFORE), Build(AFTER))
        began = time.monotonic()
        found = await look_up(release, clues)
        seconds = time.monotonic() - began
    order = [each.step.commit.sha for each in found.range.tied]
    is_first = order[:1] == ([guilty] if guilty else [])
    place = f"guilty is {order.index(guilty) + 1}" if guilty in order else "guilty is not tied"
    print(
        f"{'ok  ' if is_first else 'MISS'} {case['name']} on {kind.source}: "
        f"{len(found.range.added.comparison.commits.items)} commits, {len(order)} tied, "
        f"{place if guilty else 'none is guilty'}, {len(server.requests)} requests, "
        f"{seconds:.2f} s"
    )
    if verbose:
        print(commits_event(found, Window(0, 0), lambda _: "e1").text, end="\n\n")
    return is_first


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=sorted(SETS.glob("*.yaml")))
    parser.add_argument("-v", "--verbose", action="store_true")
    given = parser.parse_args()
    for file in given.files:
        asyncio.run(score(file, verbose=given.verbose))


if __name__ == "__main__":
    main()
