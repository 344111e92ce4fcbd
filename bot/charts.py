"""Draws a chart as a PNG that can be read on a phone."""

import asyncio
import gc
import io
import math
import statistics
import textwrap
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from agent.events import Chart, Line
from agent.wording import one_line, quantity

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's colours, which stay apart under colour blindness. The first line stands out.
_COLOURS = ("#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
_INK, _FAINT = "#222222", "#DDDDDD"
_MOST_MARKS = 5
_MINUTE, _HOUR, _DAY = 60, 3600, 86400
_TICK_STEPS = (
    *(n * _MINUTE for n in (1, 2, 5, 10, 15, 30)),
    *(n * _HOUR for n in (1, 2, 3, 6, 12)),
    *(n * _DAY for n in (1, 2, 7, 14, 30, 90)),
)

# One thread of its own: Matplotlib's caches are not safe to share, and a queue of charts must not
# take up the threads that turns need.
_DRAWING = ThreadPoolExecutor(1, "charts")


async def drawn(chart: Chart, zone: ZoneInfo) -> bytes:
    loop = asyncio.get_running_loop()
    return await loop.run_in_executor(_DRAWING, _remembered, chart.model_dump_json(), zone)


@lru_cache(maxsize=4)
def _remembered(chart: str, zone: ZoneInfo) -> bytes:
    """Threads that shared a sweep share its chart."""
    return png(Chart.model_validate_json(chart), zone)


def png(chart: Chart, zone: ZoneInfo) -> bytes:
    # Importing Matplotlib takes longer than a whole turn without a chart.
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 4.2), dpi=160, layout="constrained")
    axes = figure.subplots()
    title = textwrap.fill(_label(chart.title, 100), 52)
    figure.suptitle(title, x=0.02, ha="left", size=14, weight="bold", parse_math=False)
    _draw_lines(axes, chart.lines)
    _draw_value_axis(axes, chart.unit)
    _draw_time_axis(axes, chart, zone)
    _draw_marks(axes, chart.marks)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.tick_params(labelsize=12, colors=_INK, left=False)
    image = io.BytesIO()
    figure.savefig(image, format="png")
    # A figure is full of cycles, and would keep its canvas of several megabytes for a long time.
    del figure, axes
    gc.collect()
    return image.getvalue()


def _draw_lines(axes: "Axes", lines: list[Line]) -> None:
    drawn = []
    for index, (line, colour) in enumerate(zip(lines, _COLOURS, strict=False)):
        times, values = with_gaps(line)
        known = [False, *map(math.isfinite, values), False]
        # A sample between two gaps makes no line, so it gets a dot.
        alone = [not known[at] and not known[at + 2] for at in range(len(values))]
        width = 1.6 if index else 2.4
        drawn += axes.plot(
            times, values, color=colour, lw=width, marker=".", markevery=alone, zorder=9 - index
        )
    if not any(value is not None for line in lines for value in line.values):
        axes.text(0.5, 0.5, "No data", transform=axes.transAxes, ha="center", size=14)
    if not drawn:
        return
    labels = [_label(line.label, 56) for line in lines[: len(drawn)]]
    legend = axes.figure.legend(
        drawn,
        labels,
        loc="outside lower left",
        ncols=max(1, min(3, 56 // (max(map(len, labels)) + 5))),
        title=f"{len(drawn)} of {len(lines):,} series" if len(lines) > len(drawn) else None,
        alignment="left",
        frameon=False,
        fontsize=11,
    )
    for text in legend.get_texts():
        text.set_parse_math(False)


def with_gaps(line: Line) -> tuple[list[float], list[float]]:
    """NaN breaks a line. It stands for missing values, and is put where samples are missing."""
    step = statistics.median([b - a for a, b in pairwise(line.times)] or [0])
    times: list[float] = []
    values: list[float] = []
    for time, value in zip(line.times, line.values, strict=True):
        if times and time - times[-1] > 1.5 * step:
            times.append(times[-1] + step)
            values.append(math.nan)
        times.append(time)
        values.append(value if value is not None and math.isfinite(value) else math.nan)
    return times, values


def _draw_value_axis(axes: "Axes", unit: str) -> None:
    lowest, highest = axes.dataLim.intervaly
    low, high = min(0.0, lowest), max(0.0, highest)
    high = high if high > low else low + 1
    # Ticks are round in the unit that they are written in.
    scale = 1024 ** int(math.log(max(high, 1), 1024)) if unit == "bytes" else 1
    axes.locator_params(axis="y", nbins=5, steps=[1, 2, 5, 10])
    spaced = axes.yaxis.get_major_locator().tick_values(low / scale, high / scale)
    ticks = [tick * scale for tick in spaced]
    axes.set_yticks(ticks, [quantity(tick, unit) if tick else "0" for tick in ticks])
    axes.set_ylim(low - (high - low) * 0.02, high + (high - low) * 0.08)
    axes.grid(axis="y", color=_FAINT)


def _draw_time_axis(axes: "Axes", chart: Chart, zone: ZoneInfo) -> None:
    """Spans the whole query, so that data which stops early is seen to stop."""
    times = [time for line in chart.lines for time in line.times]
    start = min([chart.query.window.start, *times])
    end = max([chart.query.window.end, start + _MINUTE, *times])
    step = next((s for s in _TICK_STEPS if (end - start) / s <= 6), _TICK_STEPS[-1])
    last = datetime.fromtimestamp(end, zone)
    offset = int((last.utcoffset() or timedelta()).total_seconds())
    ticks = range(math.ceil((start + offset) / step) * step - offset, int(end) + 1, step)
    layout = "%d %b" if step >= _DAY else "%a\n%H:%M" if end - start > _DAY else "%H:%M"
    axes.set_xticks(ticks, [datetime.fromtimestamp(t, zone).strftime(layout) for t in ticks])
    axes.set_xlim(start, end)
    axes.set_xlabel(f"to {last.day} {last:%b %H:%M %Z}", loc="right", size=10, color="#555555")


def _draw_marks(axes: "Axes", marks: Mapping[str, float]) -> None:
    """Each label has its own row above the plot, and no other mark's rule reaches that row."""
    start, end = axes.get_xlim()
    visible = [(time, label) for label, time in marks.items() if start <= time <= end]
    visible = sorted(visible[:_MOST_MARKS])
    if not visible:
        return
    # Labels all run towards the side with more room, the outermost mark's on the lowest row.
    leftwards = visible[0][0] - start > end - visible[-1][0]
    for row, (time, label) in enumerate(visible if leftwards else reversed(visible)):
        room = (time - start if leftwards else end - time) / (end - start)
        axes.axvline(time, color=_INK, lw=1, ls=(0, (4, 3)))
        axes.annotate(
            _label(label, max(12, int(room * 60))),
            (time, 1),
            xycoords=("data", "axes fraction"),
            xytext=(0, 5 + 15 * row),
            textcoords="offset points",
            ha="right" if leftwards else "left",
            va="bottom",
            size=11,
            parse_math=False,
            arrowprops={"arrowstyle": "-", "relpos": (leftwards, 1), "shrinkA": 0, "shrinkB": 0},
        )


def _label(text: str, limit: int) -> str:
    text = one_line(text)
    return text if len(text) <= limit else text[: limit - 1] + "…"
