import asyncio
import math
import subprocess
import sys
from zoneinfo import ZoneInfo

import pytest

from agent.events import Chart, Line
from bot.charts import drawn, png, with_gaps
from stores.telemetry import Query, Window

UTC = ZoneInfo("UTC")
TIMES = [1_800_000_000.0 + 60 * minute for minute in range(4)]


def chart(values, label="cart", unit="bytes", count=1):
    return Chart(
        title=label,
        unit=unit,
        lines=[Line(label=label, times=TIMES[: len(values)], values=values)] * count,
        marks={label: TIMES[1], "long ago": 0},
        query=Query("prometheus", "up", Window(TIMES[0], TIMES[-1])),
    )


@pytest.mark.parametrize(
    "awkward",
    [
        chart([1, 2, 3, 4], label=r"_$\frac{$ is not maths", count=9),
        chart([None, math.inf, math.nan, None]),
        chart([-5e9]),
        chart([]),
        chart([], count=0),
    ],
)
def test_any_data_and_any_label_can_be_drawn(awkward):
    assert png(awkward, UTC).startswith(b"\x89PNG")


def test_missing_values_and_missing_samples_break_the_line():
    line = Line(label="cart", times=[0, 60, 120, 180, 600], values=[1, None, 3, 4, 5])
    _, values = with_gaps(line)
    assert [None if math.isnan(value) else value for value in values] == [1, None, 3, 4, None, 5]


async def test_turns_draw_the_same_picture_and_zones_a_different_one():
    zones = [UTC, UTC, ZoneInfo("Asia/Kolkata")]
    first, second, third = await asyncio.gather(*(drawn(chart([1, 2, 3, 4]), z) for z in zones))
    assert first == second != third


def test_matplotlib_is_not_imported_until_a_chart_is_drawn():
    script = "import sys, bot.charts; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
