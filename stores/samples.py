"""The numeric results that Prometheus and Loki write in the same way."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from stores.errors import BadQuery
from stores.http import without_addresses
from stores.telemetry import Series, Source


@dataclass(frozen=True, slots=True)
class Samples:
    """Values may be NaN or infinite. An instant query gives one point a series."""

    series: list[Series]
    # The byte limit was reached, and the series after these were not read.
    truncated: bool = False
    # The server's own, such as that part of its storage did not answer.
    warnings: tuple[str, ...] = ()

    @property
    def whole(self) -> bool:
        """A warning about the query itself begins with "PromQL", and means no loss of data."""
        return not self.truncated and all(text.startswith("PromQL ") for text in self.warnings)


def parse_samples(source: Source, document: Any, cut: bool) -> Samples:
    if document["data"]["resultType"] in ("string", "streams"):
        raise BadQuery(source, "this query does not give numbers")
    rows = document["data"]["result"] or []
    if document["data"]["resultType"] == "scalar":
        rows = [{"metric": {}, "value": rows}]
    warnings = tuple(without_addresses(text) for text in document.get("warnings") or ())
    return Samples([_series(row) for row in (rows[:-1] if cut else rows)], cut, warnings)


def parse_names(document: Any, cut: bool) -> list[str]:
    """Loki leaves `data` out when the list is empty."""
    names = document["data"] if document["status"] != "success" else document.get("data") or []
    return sorted(names[:-1] if cut else names)


def _series(row: Any) -> Series:
    # A native histogram has neither key, and no single number to show.
    points = [row["value"]] if "value" in row else row.get("values", ())
    times = np.array([point[0] for point in points], dtype=np.float64)
    values = np.array([float(point[1]) for point in points], dtype=np.float64)
    return Series(row["metric"], times, values)
