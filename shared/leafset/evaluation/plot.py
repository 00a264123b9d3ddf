"""A pair of axes to draw on, in plain SVG. The browser draws the text, so any script shows."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape

Point = tuple[float, float]

GREY = "#667066"
_MOST_STEPS = 6


@dataclass(frozen=True)
class Axis:
    """`start` is the value at the left or the bottom. `ticks` are labels by value."""

    title: str
    start: float
    end: float
    ticks: Mapping[float, str]

    def share(self, value: float) -> float:
        return (value - self.start) / (self.end - self.start)


def ruled(title: str, start: float, end: float, spec: str = "g", least_step: float = 0) -> Axis:
    """An axis with ticks at round values, which the format `spec` writes."""
    low, high = sorted((start, end))
    rough = max((high - low) / _MOST_STEPS, least_step)
    power = 10 ** math.floor(math.log10(rough))
    step = next(each * power for each in (1, 2, 5, 10) if each * power >= rough)
    counts = range(math.ceil(low / step), math.floor(high / step) + 1)
    return Axis(title, start, end, {count * step: format(count * step, spec) for count in counts})


class Plot:
    """Points are in the axes' units. `size` is that of the area between the axes, in pixels."""

    def __init__(
        self, across: Axis, up: Axis, size: Point = (390, 260), margins: Point = (60, 15)
    ) -> None:
        self._across, self._up = across, up
        self._width, self._height = size
        self._margins = margins
        self._parts: list[str] = []
        self._draw_axes()

    def line(self, points: Iterable[Point], colour: str, dashes: str = "none") -> None:
        self._parts.append(f'<polyline points="{self._path(points)}" {_stroke(colour, dashes)}/>')

    def dots(self, points: Iterable[Point], colour: str, radius: float = 4) -> None:
        for x, y in map(self._place, points):
            self._parts.append(f'<circle cx="{x}" cy="{y}" r="{radius}" fill="{colour}"/>')

    def area(self, corners: Iterable[Point], colour: str, opacity: float = 1) -> None:
        self._parts.append(
            f'<polygon points="{self._path(corners)}" fill="{colour}" opacity="{opacity}"/>'
        )

    def label(self, point: Point, text: str) -> None:
        """Above the point."""
        x, y = self._place(point)
        self._write(x + 4, y - 14, text, f'fill="{GREY}"')

    def name(self, point: Point, text: str) -> None:
        """Beside the point, as a species is written."""
        x, y = self._place(point)
        self._write(x + 6, y, text, 'font-style="italic"')

    def legend(self, entries: Sequence[tuple[str, str, str]], *, at_top: bool = False) -> None:
        """Each line's name, colour and dashes, in the lower right corner or the upper left."""
        x, top = (10, 10) if at_top else (self._width - 120, self._height - 20 * len(entries))
        for row, (name, colour, dashes) in enumerate(entries):
            self._rule(x, top + 20 * row, 28, _stroke(colour, dashes))
            self._write(x + 36, top + 20 * row, name)

    def svg(self) -> bytes:
        left, right = self._margins
        width, height = left + self._width + right, self._height + 60
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="{-left} -10 {width} {height}" font-family="sans-serif" font-size="13">'
            f"{''.join(self._parts)}</svg>"
        ).encode()

    def _draw_axes(self) -> None:
        across, up, centred = self._across, self._up, 'text-anchor="middle"'
        for value, text in up.ticks.items():
            _, y = self._place((across.start, value))
            self._rule(0, y, self._width, 'stroke="#e4e8e1"')
            self._write(-6, y, text, 'text-anchor="end"')
        for value, text in across.ticks.items():
            self._write(*self._place((value, up.start)), text, f'dy="14" {centred}')
        self._rule(0, self._height, self._width, f'stroke="{GREY}"')
        self._write(self._width / 2, self._height + 36, across.title, centred)
        self._write(-self._height / 2, -50, up.title, f'transform="rotate(-90)" {centred}')

    def _place(self, point: Point) -> Point:
        x, y = self._across.share(point[0]), 1 - self._up.share(point[1])
        return round(x * self._width, 1), round(y * self._height, 1)

    def _path(self, points: Iterable[Point]) -> str:
        return " ".join(f"{x},{y}" for x, y in map(self._place, points))

    def _rule(self, x: float, y: float, length: float, style: str) -> None:
        self._parts.append(f'<path d="M{x} {y}h{length}" {style}/>')

    def _write(self, x: float, y: float, text: str, style: str = "") -> None:
        self._parts.append(
            f'<text x="{x}" y="{y}" dominant-baseline="central" {style}>{escape(text)}</text>'
        )


def _stroke(colour: str, dashes: str) -> str:
    return f'fill="none" stroke="{colour}" stroke-width="2" stroke-dasharray="{dashes}"'
