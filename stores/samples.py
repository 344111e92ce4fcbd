"""The numeric results that Prometheus and Loki write in the same way."""

import re
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

import numpy as np
from pydantic_core import from_json

from stores.errors import BadQuery
from stores.http import without_addresses
from stores.types.telemetry import Series, Source

_POINTS = re.compile(rb'"values":\[(\[[][\w".,+-]*\])\]')


@dataclass(frozen=True, slots=True)
class Samples:
    """The series of a query.

    Values may be NaN or infinite. An instant query gives one point each.
    """

    series: list[Series]
    # The byte limit was reached, and the series after these were not read.
    truncated: bool = False
    # The server's own, such as that part of its storage did not answer.
    warnings: tuple[str, ...] = ()
    # Some points are native histograms. They have no single number, so their values are NaN.
    histograms: bool = False
    # The values were scaled up from a random sample.
    estimated: bool = False

    @property
    def whole(self) -> bool:
        """Whether no data was lost. A warning that begins with "PromQL" is only about the query."""
        return not self.truncated and all(text.startswith("PromQL ") for text in self.warnings)


def pack_points(data: bytearray) -> bytes:
    """Rewrites each series' points as one string, so that parsing builds no list per point."""
    return _POINTS.sub(lambda found: b'"values":"%b"' % found[1].translate(None, b'[]"'), data)


def parse_samples(source: Source, document: Any, cut: bool) -> Samples:
    if document["data"]["resultType"] in ("string", "streams"):
        raise BadQuery(source, "this query does not give numbers")
    rows = document["data"]["result"] or []
    if document["data"]["resultType"] == "scalar":
        rows = [{"metric": {}, "value": rows}]
    warnings = tuple(without_addresses(text) for text in document.get("warnings") or ())
    if document.get("isPartial"):
        # A VictoriaMetrics cluster says so in this way, and gives no warning.
        warnings = (*warnings, "some of its storage nodes did not answer")
    rows = rows[:-1] if cut else rows
    histograms = any(_points(row, "histogram") for row in rows)
    return Samples([_series(row) for row in rows], cut, warnings, histograms)


def parse_names(document: Any, cut: bool) -> list[str]:
    """The sorted names in a response. Loki leaves `data` out when the list is empty."""
    names = document["data"] if document["status"] != "success" else document.get("data") or []
    return sorted(names[:-1] if cut else names)


def _series(row: Any) -> Series:
    if isinstance(packed := row.get("values"), str):
        # JSON's parser reads numbers three times as fast as `float` does.
        text = packed.replace("+Inf", "Inf").replace("Inf", "Infinity")
        numbers = np.fromiter(from_json(f"[{text}]"), np.float64)
        return Series(row["metric"], *numbers.reshape(-1, 2).T)
    points = _points(row, "value") or [(time, "NaN") for time, _ in _points(row, "histogram")]
    times = np.fromiter(map(itemgetter(0), points), np.float64)
    values = np.fromiter(map(float, map(itemgetter(1), points)), np.float64)
    return Series(row["metric"], times, values)


def _points(row: Any, kind: str) -> Any:
    return [row[kind]] if kind in row else row.get(f"{kind}s", ())
