"""How often the ranker names the cause of labelled incidents, beside BARO (FSE 2024).

    python -m benchmarks.accuracy FOLDER

FOLDER holds recordings and a labels.csv with the columns `case` (a path within it) and
`root_cause`. BARO is PyPI's fse-baro, which uv installs into an environment of its own.
"""

import argparse
import json
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from agent.ranking.ranker import rank
from agent.ranking.result import Ranking
from agent.recordings.reader import load
from agent.recordings.tables import read_table

_BARO = "fse-baro==0.2.2"
_ALL = "all"


@dataclass(frozen=True)
class Result:
    cause: str
    stated: Ranking
    hidden: Ranking
    baro: list[str]
    seconds: float


def baro_rankings(folders: Sequence[Path]) -> list[list[str]]:
    script = Path(__file__).with_name("baro_ranking.py")
    command = ["uv", "run", "--quiet", "--isolated", "--no-project", "--with", _BARO]
    run = subprocess.run([*command, script, *folders], stdout=subprocess.PIPE, check=True)
    return [json.loads(line) for line in run.stdout.splitlines()]


def judge(folder: Path, cause: str, baro: list[str]) -> Result:
    recording = load(folder)
    # Totals and machines are never the labelled cause, so BARO's ranking leaves them out too.
    columns = recording.telemetry.metrics
    services = {entity.name for entity, _ in columns if entity not in recording.totals}
    baro = [name for name in baro if name in services]
    began = time.process_time()
    stated = rank(recording)
    seconds = time.process_time() - began
    return Result(cause, stated, rank(replace(recording, started_at=None)), baro, seconds)


def names(ranking: Ranking) -> list[str]:
    return [suspect.entity.name for suspect in ranking.suspects]


def shares(answers: Iterable[tuple[str, list[str]]]) -> tuple[float, float]:
    """The share of cases with the cause first, and among the first three."""
    hits = [(cause in ranked[:1], cause in ranked[:3]) for cause, ranked in answers]
    first, three = (sum(column) / len(hits) for column in zip(*hits, strict=True))
    return first, three


def report(groups: dict[str, list[Result]]) -> None:
    print(
        f"{'top-1 / top-3':16}{'cases':>6}{'ours':>14}{'start hidden':>14}{'BARO':>14}{'ratio':>14}"
    )
    for name, results in groups.items():
        ours = shares((r.cause, names(r.stated)) for r in results)
        hidden = shares((r.cause, names(r.hidden)) for r in results)
        baro = shares((r.cause, r.baro) for r in results)
        cells = [f"{first:.2f} / {three:.2f}" for first, three in (ours, hidden, baro)]
        ratios = (f"{a / b:.1f}×" if b else "-" for a, b in zip(ours, baro, strict=True))
        row = "".join(f"{cell:>14}" for cell in (*cells, " / ".join(ratios)))
        print(f"{name:16}{len(results):6}{row}")

    results = groups[_ALL]
    for lead, decisive in (("decisive", True), ("close", False)):
        alike = [r for r in results if r.stated.suspects and r.stated.decisive == decisive]
        right = sum(names(r.stated)[0] == r.cause for r in alike)
        print(f"Right when the lead is {lead}: {right} of {len(alike)}.")
    missed = (
        sum(not r.stated.suspects for r in results),
        sum(not r.hidden.suspects for r in results),
    )
    print(f"Called nothing unusual: {missed[0]}, and {missed[1]} with the start hidden.")
    print(f"Slowest ranking: {max(r.seconds for r in results):.2f} s of CPU.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    root = parser.parse_args().folder
    labels = read_table(root / "labels.csv", ["case", "root_cause"], dict)
    folders = [root / label["case"] for label in labels]
    groups = defaultdict(list)
    for label, folder, baro in zip(labels, folders, baro_rankings(folders), strict=True):
        groups[folder.parent.name].append(judge(folder, label["root_cause"], baro))
    report({**groups, _ALL: [result for results in groups.values() for result in results]})


if __name__ == "__main__":
    main()
