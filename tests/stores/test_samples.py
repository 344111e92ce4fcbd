"""Packing a range query's points changes nothing that is read from it."""

import json

import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from stores.samples import pack_points, parse_samples

VALUES = st.floats(allow_nan=False, allow_infinity=False).map(repr) | st.sampled_from(
    ["+Inf", "-Inf", "NaN", "-0", "1" + "0" * 20]
)
POINTS = st.lists(st.tuples(st.floats(0, 2e9), VALUES), max_size=4)
ROWS = st.fixed_dictionaries({"metric": st.dictionaries(st.text(), st.text()), "values": POINTS})


@given(st.lists(ROWS, max_size=3))
@example([{"metric": {"values": '"values":[[1,2]]'}, "values": [[1, "NaN"], [2.5, "1e-07"]]}])
def test_packed_points_give_the_same_series(rows):
    sent = json.dumps({"data": {"resultType": "matrix", "result": rows}}, separators=(",", ":"))
    document = json.loads(pack_points(bytearray(sent.encode())))
    assert all(
        isinstance(row["values"], str) for row in document["data"]["result"] if row["values"]
    )
    for series, row in zip(parse_samples("prometheus", document, False).series, rows, strict=True):
        assert series.labels == row["metric"]
        np.testing.assert_equal(series.times, [time for time, _ in row["values"]])
        np.testing.assert_equal(series.values, [float(value) for _, value in row["values"]])
