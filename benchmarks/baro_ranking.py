"""BARO's ranking of recordings, a line of JSON each. benchmarks.accuracy runs it.

It needs an environment with fse-baro, and imports nothing of ours.
"""

import json
import sys
from pathlib import Path

import pandas
from baro.root_cause_analysis import robust_scorer


def suspects(folder: Path) -> list[str]:
    metrics = pandas.read_csv(folder / "metrics.csv.gz").drop(columns="window", errors="ignore")
    start = json.loads((folder / "incident.json").read_text(encoding="utf-8"))["started_at"]
    # It cannot score missing samples.
    ranks = robust_scorer(metrics.ffill().fillna(0), inject_time=start)["ranks"]
    return list(dict.fromkeys(column.partition("|")[0] for column in ranks))


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        print(json.dumps(suspects(Path(argument))))
