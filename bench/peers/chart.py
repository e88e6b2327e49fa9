"""The chart: a bar for each row and tier, on a logarithmic scale from the fastest peer."""

import math
from collections.abc import Iterator
from html import escape

from bench.peers.record import Record, Row

COLOURS = {"precise": "#1f5fa8", "fast": "#e8912d"}
PANEL, LABELS, TOP, PLOT = 310, 95, 84, 450


def chart(record: Record) -> str:
    panels = {
        "f32 functions": [row for row in record.functions if row.name.endswith("f32")],
        "f64 functions": [row for row in record.functions if row.name.endswith("f64")],
        "Workloads": record.workloads,
    }
    rows = record.functions + record.workloads
    doublings = [math.log2(row.speedup(tier)) for row in rows for tier in COLOURS]
    ticks = range(math.floor(min(0, *doublings)), math.ceil(max(1, *doublings)) + 1)
    width, height = PANEL * len(panels), TOP + PLOT + 30
    title = f"estrin's speed over its fastest peer's, on {record.machine}"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}"'
        f' width="{width}" height="{height}" font-family="sans-serif" font-size="11">',
        _box(0, 0, width, height, "white"),
        _text(16, 24, title, 'font-size="15" font-weight="bold"'),
    ]
    for index, (tier, colour) in enumerate(COLOURS.items()):
        parts += [_box(16 + 80 * index, 37, 14, 9, colour), _text(35 + 80 * index, 45, tier)]
    for index, (name, members) in enumerate(panels.items()):
        parts += _panel(PANEL * index + LABELS, name, members, ticks)
    return "\n".join([*parts, "</svg>\n"])


def _panel(left: float, title: str, rows: list[Row], ticks: range) -> Iterator[str]:
    def x(doublings: float) -> float:
        return left + (doublings - ticks[0]) / (len(ticks) - 1) * (PANEL - LABELS - 20)

    yield _text(left, TOP - 10, title, 'font-size="13" font-weight="bold"')
    every = math.ceil(len(ticks) / 7)
    for tick in (it for it in ticks if it % every == 0):
        yield _box(x(tick) - 0.5, TOP, 1, PLOT, "#ddd" if tick else "#333")
        yield _text(x(tick), TOP + PLOT + 16, f"{2.0**tick:g}×", 'text-anchor="middle"')
    for index, row in enumerate(rows):
        pitch = PLOT / len(rows)
        middle, thickness = TOP + (index + 0.5) * pitch, min(pitch / 2 - 2, 11)
        name = row.name.removesuffix("_f32").removesuffix("_f64")
        yield _text(left - 6, middle + 4, name, 'text-anchor="end"')
        for top, (tier, colour) in zip((middle - thickness, middle), COLOURS.items()):
            start, end = sorted((x(0), x(math.log2(row.speedup(tier)))))
            yield _box(start, top, end - start, thickness, colour)


def _box(x: float, y: float, width: float, height: float, fill: str) -> str:
    size = f'width="{width:.1f}" height="{height:.1f}"'
    return f'<rect x="{x:.1f}" y="{y:.1f}" {size} fill="{fill}"/>'


def _text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(words)}</text>'
