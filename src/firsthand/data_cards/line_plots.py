"""Line and scatter plots for the report: values in, escaped markup out."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from markupsafe import Markup

_WIDTH, _HEIGHT = 320, 210
_LEFT, _RIGHT, _TOP, _BOTTOM = 44, 308, 10, 174
_MOST_MARKED = 40


class Series(NamedTuple):
    """`colour` is a class of the style sheet. `band` has a low and a high end for each point."""

    label: str
    colour: str
    points: Sequence[tuple[float, float]]
    band: Sequence[tuple[float, float]] = ()


class ChartPlot(NamedTuple):
    """A plot of `shares` runs from 0 to 100%. `rule` is a place on the x axis to mark."""

    title: str
    x_label: str
    series: Sequence[Series]
    shares: bool = False
    scatter: bool = False
    rule: float | None = None
    whole_x: bool = False

    def svg(self) -> Markup:
        return _draw(self)


class _Scale(NamedTuple):
    low: float
    high: float
    start: int
    end: int

    @classmethod
    def around(cls, values: Iterable[float], start: int, end: int) -> "_Scale":
        values = list(values) or [0.0]
        low, high = min(values), max(values)
        room = 0.04 * (high - low) or 1
        return cls(low - room, high + room, start, end)

    def place(self, value: float) -> str:
        share = (value - self.low) / (self.high - self.low)
        return f"{self.start + share * (self.end - self.start):.1f}"

    def ticks(self, least_step: float = 0) -> list[float]:
        """At most seven round values."""
        rough = max((self.high - self.low) / 6, least_step)
        unit = 10 ** math.floor(math.log10(rough))
        step = next(unit * n for n in (1, 2, 5, 10) if unit * n >= rough)
        return [n * step for n in range(math.ceil(self.low / step), int(self.high // step) + 1)]


def _draw(plot: ChartPlot) -> Markup:
    points = [point for series in plot.series for point in series.points]
    across = _Scale.around((x for x, _ in points), _LEFT, _RIGHT)
    up = _Scale.around([0, 1] if plot.shares else (y for _, y in points), _BOTTOM, _TOP)
    row = Markup('<path class="grid" d="M{0} {2}H{1}"/><text class="y" x="{3}" y="{2}">{4}</text>')
    marks = [
        row.format(_LEFT, _RIGHT, up.place(y), _LEFT - 6, format(y, ".0%" if plot.shares else "g"))
        for y in up.ticks()
    ]
    label = Markup('<text x="{}" y="{}">{}</text>')
    marks += [
        label.format(across.place(x), _BOTTOM + 14, f"{x:g}") for x in across.ticks(plot.whole_x)
    ]
    marks.append(label.format((_LEFT + _RIGHT) // 2, _HEIGHT - 5, plot.x_label))
    if plot.rule is not None:
        rule = Markup('<path class="rule" d="M{} {}V{}"/>')
        marks.append(rule.format(across.place(plot.rule), _TOP, _BOTTOM))
    marks += [_series(plot, series, across, up) for series in plot.series]
    return Markup(
        '<svg class="plot" viewBox="0 0 {} {}" role="img" aria-label="{}">{}</svg>'
    ).format(_WIDTH, _HEIGHT, plot.title, Markup().join(marks))


def _series(plot: ChartPlot, series: Series, across: _Scale, up: _Scale) -> Markup:
    def path(points: Iterable[tuple[float, float]]) -> str:
        return " ".join(f"{across.place(x)},{up.place(y)}" for x, y in points)

    marks = []
    if series.band:
        ends = [(x, *band) for (x, _), band in zip(series.points, series.band, strict=True)]
        outline = [(x, low) for x, low, _ in ends] + [(x, high) for x, _, high in ends[::-1]]
        marks.append(Markup('<polygon points="{}"/>').format(path(outline)))
    if not plot.scatter:
        marks.append(Markup('<polyline points="{}"/>').format(path(series.points)))
    if plot.scatter or len(series.points) <= _MOST_MARKED:
        dot = Markup('<circle cx="{}" cy="{}" r="{}"><title>{}, at {:g}: {}</title></circle>')
        form, radius = ".1%" if plot.shares else ".3g", 3 if plot.scatter else 2
        marks += [
            dot.format(across.place(x), up.place(y), radius, series.label, x, format(y, form))
            for x, y in series.points
        ]
    classes = f"{series.colour} scatter" if plot.scatter else series.colour
    return Markup('<g class="{}">{}</g>').format(classes, Markup().join(marks))
