"""Draws a chart as a PNG that can be read on a phone."""

import asyncio
import io
import math
import statistics
from bisect import bisect_right
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache, lru_cache
from itertools import pairwise
from zoneinfo import ZoneInfo

from anyascii import anyascii
from PIL import Image, ImageDraw, ImageFont

from agent.events import Chart, Line
from agent.wording import one_line, quantity
from stores.types.telemetry import DAY, HOUR, MINUTE, Window

# Okabe and Ito's colours, which stay apart under colour blindness. The first line stands out.
_COLOURS = ("#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
_INK, _GREY, _FAINT = "#222222", "#555555", "#DDDDDD"
# All in pixels.
_WIDTH, _PLOT_HEIGHT, _MARGIN, _ROW, _SWATCH = 1024, 400, 24, 36, 52
_TITLE, _TEXT, _SMALL = 34, 27, 23
# Pillow smooths text but not lines, so those are drawn this much larger and scaled down.
_SUPERSAMPLING = 3
_MAX_MARKS = 5
# Past these, the arithmetic of an axis would overflow.
_LARGEST, _SMALLEST = 1e300, 1e-300
_TICK_STEPS = (
    *(n * MINUTE for n in (1, 2, 5, 10, 15, 30)),
    *(n * HOUR for n in (1, 2, 3, 6, 12)),
    *(n * DAY for n in (1, 2, 7, 14, 30, 90)),
)
# Pillow's own font has ASCII and these few.
_EXTRA_GLYPHS = "©«°±·»‘’“”…‹›⁄™"
_SPELLINGS = str.maketrans({"→": "->", "←": "<-", "×": "x"})

# Charts are drawn in one dedicated thread: fonts are not thread-safe, and a queue of charts must
# not use up the threads that turns need.
_DRAWING = ThreadPoolExecutor(1, "charts")

Point = tuple[float, float]


@dataclass(frozen=True, slots=True)
class Axis:
    low: float
    high: float
    ticks: dict[float, str]

    def share(self, value: float) -> float:
        return (value - self.low) / (self.high - self.low)


@dataclass(frozen=True, slots=True)
class _Plot:
    left: int
    top: int
    times: Axis
    values: Axis
    right: int = _WIDTH - 2 * _MARGIN

    @property
    def bottom(self) -> int:
        return self.top + _PLOT_HEIGHT

    def x(self, time: float) -> float:
        return self.left + self.times.share(time) * (self.right - self.left)

    def y(self, value: float) -> float:
        return self.bottom - self.values.share(value) * _PLOT_HEIGHT


async def drawn(chart: Chart, zone: ZoneInfo) -> bytes:
    loop = asyncio.get_running_loop()
    return await loop.run_in_executor(_DRAWING, _cached_png, chart.model_dump_json(), zone)


@lru_cache(maxsize=4)
def _cached_png(chart: str, zone: ZoneInfo) -> bytes:
    """The chart as a PNG. It is cached, because threads that shared a sweep share its chart."""
    return png(Chart.model_validate_json(chart), zone)


def png(chart: Chart, zone: ZoneInfo) -> bytes:
    lines = [stretches(line) for line in chart.lines[: len(_COLOURS)]]
    values = [value for line in lines for stretch in line for _, value in stretch]
    limits = [] if chart.threshold is None else [max(-_LARGEST, min(chart.threshold, _LARGEST))]
    across, up = time_axis(_span(chart), zone), value_axis([*values, *limits], chart.unit)
    marks = [each for each in chart.marks.items() if across.low <= each[1] <= across.high]
    marks = marks[:_MAX_MARKS]
    title = _title_rows(chart.title)
    left = _MARGIN + 12 + round(max(_length(label, _TEXT) for label in up.ticks.values()))
    plot = _Plot(left, _MARGIN + len(title) * (_ROW + 6) + len(marks) * _ROW + 16, across, up)

    # Taller than any chart, and cut to length once the legend is drawn.
    image = Image.new("RGB", (_WIDTH, plot.bottom + 12 * _ROW), "white")
    draw = ImageDraw.Draw(image)
    for row, text in enumerate(title):
        place = (_MARGIN, _MARGIN // 2 + row * (_ROW + 6))
        draw.text(place, text, _INK, _font(_TITLE), "la", stroke_width=0.6)
    _draw_value_axis(draw, plot)
    below = _draw_time_axis(draw, plot, zone)
    _draw_marks(draw, plot, dict(marks))
    for limit in limits:
        _draw_threshold(draw, plot, limit, chart.unit)
    for index, line in reversed(list(enumerate(lines))):
        _draw_line(image, plot, line, index)
    if not values:
        middle = ((plot.left + plot.right) / 2, plot.top + _PLOT_HEIGHT / 2)
        draw.text(middle, "No data", _INK, _font(_TITLE), "mm")
    below = _draw_legend(draw, below, chart.lines)
    file = io.BytesIO()
    image.crop((0, 0, _WIDTH, below + _MARGIN // 2)).save(file, "png")
    return file.getvalue()


def stretches(line: Line) -> list[list[Point]]:
    """The unbroken parts of a line. A missing value breaks it, and so does a missing sample."""
    step = statistics.median([b - a for a, b in pairwise(line.times)] or [0])
    found: list[list[Point]] = []
    last = -math.inf
    for time, value in zip(line.times, line.values, strict=True):
        if value is None or not math.isfinite(value):
            last = -math.inf
            continue
        if time - last > 1.5 * step:
            found.append([])
        found[-1].append((time, max(-_LARGEST, min(value, _LARGEST))))
        last = time
    return found


def value_axis(values: list[float], unit: str) -> Axis:
    """The vertical axis.

    It includes zero, so that a small change does not look like a large one.
    """
    low, high = min([0.0, *values]), max([0.0, *values])
    if high - low < _SMALLEST:
        high = 1
    scale = _unit_size(max(high, -low), unit)
    least = (high - low) / scale / 5
    power = 10.0 ** math.floor(math.log10(least))
    step = scale * power * next(n for n in (1, 2, 5, 10) if n * power >= least * 0.999)
    low, high = low - (high - low) * 0.03, high + (high - low) * 0.08
    ticks = [n * step for n in range(math.ceil(low / step), math.floor(high / step) + 1)]
    return Axis(low, high, {tick: legible(quantity(tick, unit)) if tick else "0" for tick in ticks})


def _unit_size(value: float, unit: str) -> int:
    """The size of the unit that the value is written in, so that ticks are round in that unit."""
    sizes = {"bytes": [1024**n for n in range(1, 5)], "seconds": [MINUTE, HOUR, DAY]}
    return max([1, *(size for size in sizes.get(unit, []) if value >= size)])


def _span(chart: Chart) -> Window:
    """Returns the chart's time range. It covers the whole query, so missing data shows as a gap."""
    times = [time for line in chart.lines for time in line.times]
    start = min([chart.query.window.start, *times])
    return Window(start, max([chart.query.window.end, start + MINUTE, *times]))


def time_axis(span: Window, zone: ZoneInfo) -> Axis:
    start, end = span.start, span.end
    years = math.ceil((end - start) / 6 / (365 * DAY)) * 365 * DAY
    step = next((each for each in _TICK_STEPS if (end - start) / each <= 6), years)
    layout = "%d %b" if step >= DAY else "%a\n%H:%M" if end - start > DAY else "%H:%M"
    offset = (datetime.fromtimestamp(end, zone).utcoffset() or timedelta()).total_seconds()
    first, last = math.floor((start + offset) / step), math.ceil((end + offset) / step)
    ticks = [n * step - offset for n in range(first, last + 1)]
    if step > HOUR:
        # Long steps follow the clock when it is put forward or back.
        midnight = datetime(1970, 1, 1, tzinfo=zone)
        ticks = [(midnight + timedelta(seconds=tick + offset)).timestamp() for tick in ticks]
    labels = {t: datetime.fromtimestamp(t, zone).strftime(layout) for t in ticks}
    return Axis(start, end, {tick: label for tick, label in labels.items() if start <= tick <= end})


def _draw_value_axis(draw: ImageDraw.ImageDraw, plot: _Plot) -> None:
    for value, label in plot.values.ticks.items():
        y = round(plot.y(value))
        draw.line((plot.left, y, plot.right, y), _FAINT, 2)
        draw.text((plot.left - 12, y), label, _INK, _font(_TEXT), "rm")


def _draw_time_axis(draw: ImageDraw.ImageDraw, plot: _Plot, zone: ZoneInfo) -> int:
    """Draws the time axis, and returns the y at which it ends."""
    draw.line((plot.left, plot.bottom, plot.right, plot.bottom), _INK, 2)
    for time, label in plot.times.ticks.items():
        x = round(plot.x(time))
        draw.line((x, plot.bottom, x, plot.bottom + 8), _INK, 2)
        draw.text((x, plot.bottom + 12), label, _INK, _font(_TEXT), "ma", align="center")
    rows = 1 + any("\n" in label for label in plot.times.ticks.values())
    y, last = plot.bottom + 12 + rows * _ROW, datetime.fromtimestamp(plot.times.high, zone)
    draw.text((plot.right, y), f"to {last.day} {last:%b %H:%M %Z}", _GREY, _font(_SMALL), "ra")
    return y + _ROW


def _draw_marks(draw: ImageDraw.ImageDraw, plot: _Plot, marks: Mapping[str, float]) -> None:
    """Draws each mark's line, with its label on a row above the plot that no other line crosses."""
    placed = sorted((round(plot.x(time)), label) for label, time in marks.items())
    if not placed:
        return
    # Labels all run towards the side with more room, the outermost mark's on the lowest row.
    leftwards = placed[0][0] > _WIDTH - placed[-1][0]
    for row, (x, label) in enumerate(placed if leftwards else reversed(placed)):
        y = plot.top - (row + 1) * _ROW
        draw.line((x, y + 4, x, plot.top), _INK, 2)
        for dash in range(plot.top, plot.bottom, 16):
            draw.line((x, dash, x, dash + 9), _INK, 2)
        room = (x if leftwards else _WIDTH - x) - _MARGIN
        place, anchor = ((x - 8, y), "ra") if leftwards else ((x + 9, y), "la")
        draw.text(place, _fitted(label, _TEXT, room), _INK, _font(_TEXT), anchor)


def _draw_threshold(draw: ImageDraw.ImageDraw, plot: _Plot, value: float, unit: str) -> None:
    y = round(plot.y(value))
    for dash in range(plot.left, plot.right - 14, 24):
        draw.line((dash, y, dash + 14, y), _INK, 3)
    label = legible(f"threshold {quantity(value, unit)}")
    draw.text((plot.left + 10, y - 8), label, _INK, _font(_SMALL), "ls")


def _draw_line(image: Image.Image, plot: _Plot, line: list[list[Point]], index: int) -> None:
    mask = Image.new("L", (_WIDTH * _SUPERSAMPLING, _PLOT_HEIGHT * _SUPERSAMPLING))
    draw, width = ImageDraw.Draw(mask), _thickness(index) * _SUPERSAMPLING
    for stretch in line:
        points = [
            (plot.x(time) * _SUPERSAMPLING, (plot.y(value) - plot.top) * _SUPERSAMPLING)
            for time, value in stretch
        ]
        draw.line(points, 255, width)
        # Discs round the joints. A sample between two gaps makes no line, so its disc is larger.
        for point in points:
            draw.circle(point, width * 1.4 if len(points) == 1 else width / 2 - 1, 255)
    image.paste(_COLOURS[index], (0, plot.top), mask.reduce(_SUPERSAMPLING))


def _thickness(index: int) -> int:
    return 4 if index else 6


def _draw_legend(draw: ImageDraw.ImageDraw, top: int, lines: list[Line]) -> int:
    """Draws the legend, and returns the y at which it ends."""
    room = _WIDTH - 2 * _MARGIN
    labels = [_fitted(line.label, _TEXT, room - _SWATCH) for line in lines[: len(_COLOURS)]]
    if len(lines) > len(labels):
        note = f"{len(labels)} of {len(lines):,} series"
        draw.text((_MARGIN, top - _ROW), note, _GREY, _font(_SMALL), "la")
    width = _SWATCH + max((_length(label, _TEXT) for label in labels), default=0) + _ROW
    columns = max(1, int((room + _ROW) / width))
    for index, label in enumerate(labels):
        row, column = divmod(index, columns)
        x, y = _MARGIN + column * width, top + row * _ROW + _ROW // 2
        draw.line((x, y, x + _SWATCH - 12, y), _COLOURS[index], _thickness(index) + 1)
        draw.text((x + _SWATCH, y), label, _INK, _font(_TEXT), "lm")
    return top + math.ceil(len(labels) / columns) * _ROW


def _title_rows(title: str) -> list[str]:
    """The title in one row or two, broken between words where there are any."""
    text, room = legible(title), _WIDTH - 2 * _MARGIN
    if _length(text, _TITLE) <= room:
        return [text]
    head = _fitted(text, _TITLE, room)[:-1]
    head = head.rpartition(" ")[0] or head
    return [head, _fitted(text[len(head) :], _TITLE, room)]


def legible(text: str) -> str:
    """`text` in the characters that the font has. Other scripts are spelt in Latin letters."""
    # No row has room for more.
    spelt = one_line(text)[:300].translate(_SPELLINGS)
    return "".join(each if each in _EXTRA_GLYPHS else anyascii(each) for each in spelt)


def _fitted(text: str, size: int, room: float) -> str:
    text = legible(text)
    if _length(text, size) <= room:
        return text
    fitting = bisect_right(range(1, len(text)), room, key=lambda n: _length(text[:n] + "…", size))
    return text[:fitting] + "…"


def _length(text: str, size: int) -> float:
    return _font(size).getlength(text)


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)
