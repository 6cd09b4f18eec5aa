"""The report's charts: values in, escaped markup out.

Bars and intervals are drawn in percentages, with their labels in HTML, so they fit any width and
their text wraps where a scaled picture's would shrink. Colours are classes of the style sheet,
since the page's policy forbids inline styles.
"""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from markupsafe import Markup

from firsthand.schemas import Estimate

_NOTHING = Markup()
_LONGEST_NAME = 18
_LETTER_WIDTH = 7.5
_SHADES = 5


class Bar(NamedTuple):
    """`parts` are stacked in order. Each one's name is its colour class and its tooltip.

    `href` is where the total leads. `links` is where a part leads, by its name, or a count in the
    note, by the words that follow it.
    """

    label: str
    parts: Mapping[str, int]
    note: str = ""
    href: str = ""
    links: Mapping[str, str] = {}

    @property
    def total(self) -> int:
        return sum(self.parts.values())


class Axis(NamedTuple):
    low: float = 0.0
    high: float = 1.0
    step: float = 0.5

    @classmethod
    def around(cls, estimates: Iterable[Estimate], step: float = 0.5) -> "Axis":
        """From 0 to 1, and as many steps below 0 as the estimates need."""
        ends = [end for e in estimates for end in (e.value, e.low) if end is not None]
        return cls(step * math.floor(round(min([0.0, *ends]) / step, 6)), 1.0, step)

    @property
    def ticks(self) -> list[float]:
        steps = round((self.high - self.low) / self.step)
        return [self.low + n * self.step for n in range(steps + 1)]

    def place(self, value: float) -> str:
        return f"{min(1, max(0, (value - self.low) / (self.high - self.low))):.2%}"


class Cell(NamedTuple):
    """A value up to 1, or None where undefined. A `weak` one, on little data, is drawn round."""

    value: float | None
    tooltip: str
    weak: bool = False


def bars(rows: Sequence[Bar]) -> Markup:
    """Horizontal stacked bars on one scale, each with its total."""
    longest = max((row.total for row in rows), default=0)
    line = Markup(
        '<div class="bar"><span><bdi>{}</bdi></span><svg height="16" aria-hidden="true">{}</svg>'
        "<b>{}</b><small>{}</small></div>"
    )
    lines = (
        line.format(r.label, _stack(r, longest), _link(f"{r.total:,}", r.href), _note(r))
        for r in rows
    )
    return Markup('<div class="bars">{}</div>').format(_NOTHING.join(lines))


def _link(text: str, href: str | None) -> str:
    return Markup('<a href="{}">{}</a>').format(href, text) if href else text


def _note(bar: Bar) -> Markup:
    pieces = re.split(r"(\b\d[\d,]* [^,]+)", bar.note)
    return _NOTHING.join(_link(piece, bar.links.get(piece.partition(" ")[2])) for piece in pieces)


def _stack(bar: Bar, longest: int) -> Markup:
    block = Markup(
        '<rect class="{0}" x="{1:.2%}" width="{2:.2%}" height="16"><title>{3:,} {0}</title></rect>'
    )
    # The keyboard reaches the same links in the total and the note.
    link = Markup('<a href="{}" tabindex="-1">{}</a>')
    blocks, start = [], 0
    for name, count in bar.parts.items():
        if count:
            drawn = block.format(name, start / longest, count / longest, count)
            href = bar.href if len(bar.parts) == 1 else bar.links.get(name)
            blocks.append(link.format(href, drawn) if href else drawn)
            start += count
    return _NOTHING.join(blocks)


def interval(estimate: Estimate, axis: Axis) -> Markup:
    """One row of an interval chart: a dot on a line. `scale` draws the labels for a column."""
    grid = Markup('<line class="grid" x1="{0}" x2="{0}" y2="16"/>')
    marks = [Markup('<line class="grid" x2="100%" y1="8" y2="8"/>')]
    marks += [grid.format(axis.place(tick)) for tick in axis.ticks]
    if estimate.low is not None and estimate.high is not None:
        whisker = Markup('<line class="whisker" x1="{}" x2="{}" y1="8" y2="8"/>')
        marks.append(whisker.format(axis.place(estimate.low), axis.place(estimate.high)))
    if estimate.value is not None:
        marks.append(Markup('<circle cx="{}" cy="8" r="3.5"/>').format(axis.place(estimate.value)))
    return _strip(marks)


def scale(axis: Axis) -> Markup:
    label = Markup('<text x="{}" y="12" text-anchor="middle">{:g}</text>')
    return _strip(label.format(axis.place(tick), tick) for tick in axis.ticks)


def _strip(marks: Iterable[Markup]) -> Markup:
    frame = Markup('<svg class="interval" height="16" aria-hidden="true">{}</svg>')
    return frame.format(_NOTHING.join(marks))


def heat_map(names: Sequence[str], cells: Mapping[tuple[str, str], Cell], title: str) -> Markup:
    """A square of `cells` by row and column. The more names, the smaller its cells."""
    size = 60 if len(names) <= 5 else 40 if len(names) <= 12 else 34 if len(names) <= 28 else 16
    short = [n if len(n) <= _LONGEST_NAME else n[: _LONGEST_NAME - 1] + "…" for n in names]
    left = round(_LETTER_WIDTH * max(map(len, short), default=0)) + 12
    top = round(0.71 * left) + 8  # the column labels lean at 45 degrees
    labels = Markup(
        '<g><title>{0}</title><text x="{2}" y="{3}" dy="4" text-anchor="end">{1}</text>'
        '<text transform="translate({4} {5}) rotate(-45)">{1}</text></g>'
    )
    marks = []
    for row, name in enumerate(names):
        middle = row * size + size // 2
        marks.append(
            labels.format(name, short[row], left - 8, top + middle, left + middle, top - 6)
        )
        for column, other in enumerate(names):
            if cell := cells.get((name, other)):
                marks.append(_cell(cell, left + column * size, top + row * size, size))
    side = size * len(names)
    return Markup(
        '<svg class="heat" width="{0}" height="{1}" viewBox="0 0 {0} {1}" role="img" '
        'aria-label="{2}"><rect class="ground" x="{3}" y="{4}" width="{side}" height="{side}"/>'
        "{5}</svg>"
    ).format(left + side + top - 20, top + side, title, left, top, _NOTHING.join(marks), side=side)


def _cell(cell: Cell, x: int, y: int, size: int) -> Markup:
    if cell.value is None:
        shade, figure = "undefined", "?"
    else:
        step = min(_SHADES - 1, int(round(cell.value, 2) * _SHADES))
        shade = "negative" if round(cell.value, 2) < 0 else f"shade-{step}"
        figure = f"{cell.value:z.2f}"
    if size < 40:
        figure = figure.replace("0.", ".") if size > 30 else ""
    return Markup(
        '<g class="{0}"><title>{1}</title>'
        '<rect x="{2}" y="{3}" width="{4}" height="{4}" rx="{5}"/>'
        '<text x="{6}" y="{7}" dy="4" text-anchor="middle">{8}</text></g>'
    ).format(
        *(shade, cell.tooltip, x + 1, y + 1, size - 2, size if cell.weak else 2),
        *(x + size // 2, y + size // 2, figure),
    )
