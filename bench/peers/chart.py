"""The chart: a line for each group, with a dot for each row, on a logarithmic scale."""

import math
from html import escape

from bench.peers.summary import Group

LABELS, PLOT, TOP, PITCH = 320, 560, 64, 28
WON, LOST = "#1f5fa8", "#d9541e"


def chart(groups: list[Group], machine: str) -> str:
    doublings = [math.log2(it.speed) for group in groups for it in group.contests.values()]
    ticks = range(math.floor(min([-1, *doublings])), math.ceil(max([1, *doublings])) + 1)
    width, bottom = LABELS + PLOT + 30, TOP + PITCH * len(groups)

    def x(speed: float) -> float:
        return LABELS + (math.log2(speed) - ticks[0]) / (len(ticks) - 1) * PLOT

    title = f"estrin's speed over its fastest peer's, on {machine}"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {bottom + 30}"'
        f' width="{width}" height="{bottom + 30}" font-family="sans-serif" font-size="12">',
        _box(0, 0, width, bottom + 30, "white"),
        _text(16, 24, title, 'font-size="15" font-weight="bold"'),
        _text(16, 44, "A dot is a row, and a bar is the geometric mean."),
    ]
    for speed in (2.0**tick for tick in ticks):
        parts.append(_box(x(speed) - 0.5, TOP, 1, bottom - TOP, "#333" if speed == 1 else "#ddd"))
        parts.append(_text(x(speed), bottom + 16, f"{speed:g}×", 'text-anchor="middle"'))
    for index, group in enumerate(groups):
        middle, lost = TOP + (index + 0.5) * PITCH, group.lost
        parts.append(
            _text(LABELS - 10, middle + 4, group.title.replace("`", ""), 'text-anchor="end"')
        )
        # The dots are spread over five heights, so that they hide one another less.
        dots = (
            f'<circle cx="{x(it.speed):.1f}" cy="{middle + 3 * (place % 5 - 2):.0f}" r="3"'
            f' fill="{LOST if name in lost else WON}"/>'
            for place, (name, it) in enumerate(group.contests.items())
        )
        parts.append(f'<g opacity="0.7">{"".join(dots)}</g>')
        parts.append(_box(x(group.mean) - 1.5, middle - 11, 3, 22, "black"))
    return "\n".join([*parts, "</svg>\n"])


def _box(x: float, y: float, width: float, height: float, fill: str) -> str:
    size = f'width="{width:.1f}" height="{height:.1f}"'
    return f'<rect x="{x:.1f}" y="{y:.1f}" {size} fill="{fill}"/>'


def _text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(words)}</text>'
