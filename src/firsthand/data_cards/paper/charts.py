"""A paper's charts, drawn at the width of one column. Importing this loads matplotlib."""

import io
import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from firsthand.data_cards.bar_charts import Bar
from firsthand.data_cards.item_statistics import Distribution
from firsthand.data_cards.paper.latex import file_stem
from firsthand.data_cards.paper.names import PrintedNames
from firsthand.data_cards.paper.tables import funnel_caption, items_note, sentences
from firsthand.data_cards.report_figures import ReportFigures

_WIDTH, _HEIGHT = 3.2, 1.8  # inches
_MOST_BARS, _LABEL_WIDTH = 20, 26
_BLUE = "#0072b2"
# Okabe and Ito's colours. Lightness and hatching tell the parts apart in grey too.
_FILLS = {
    "items": ("#bbbbbb", ""),
    "accepted": (_BLUE, ""),
    "corrected": ("#56b4e9", "\\\\\\\\\\"),
    "disputed": ("#f0e442", "....."),
    "rejected": ("#d55e00", "xxxxx"),
    "pending": ("#ffffff", ""),
}
_STYLE = {
    "font.size": 7.5,
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "svg.hashsalt": "firsthand",  # or its ids are random
    "text.parse_math": False,  # a dollar in a name is a dollar
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "hatch.linewidth": 0.4,
}


class PaperChart(NamedTuple):
    name: str
    caption: str
    pdf: bytes
    svg: bytes


def charts(figures: ReportFigures, names: PrintedNames) -> list[PaperChart]:
    """In matplotlib's default style, whatever the user's own settings are."""
    with matplotlib.style.context(["default", _STYLE]):
        return [_saved(*drawn) for drawn in _drawn(figures, names)]


def _drawn(figures: ReportFigures, names: PrintedNames) -> Iterator[tuple[str, str, Figure]]:
    if figures.stages[0].total:
        caption = funnel_caption(figures)
        yield "funnel", caption, _funnel([stage for stage in figures.stages if stage.parts])
    if figures.drops:
        drops = {bar.label: bar.total for bar in figures.drops}
        figure, note = _bars(Distribution("drops", "Reason", "Refused tries", drops), names)
        caption = "Why drafts were dropped. Every refused try counts, at any step."
        yield "drops", sentences(caption, note), figure
    for found in figures.statistics.distributions:
        subject = found.title[:1].lower() + found.title[1:]
        if found.scale:
            title, figure, note = f"Distribution of the {subject}.", _columns(found), ""
        else:
            title, (figure, note) = f"{found.unit} by {subject}.", _bars(found, names)
        if found.name == "answer-position" and not figures.statistics.version:
            note = "A release may order the options anew."
        yield file_stem(found.name), sentences(title, note, items_note(figures)), figure


def _saved(name: str, caption: str, figure: Figure) -> PaperChart:
    """Without dates or versions, so that the same figures give the same bytes."""
    pdf, svg = io.BytesIO(), io.BytesIO()
    figure.savefig(
        pdf, format="pdf", metadata=dict.fromkeys(["CreationDate", "Creator", "Producer"])
    )
    figure.set_layout_engine("none")  # it is laid out by now
    figure.savefig(svg, format="svg", metadata=dict.fromkeys(["Date", "Creator"]))
    return PaperChart(name, caption, pdf.getvalue(), svg.getvalue())


def _canvas(height: float) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(_WIDTH, height), layout="constrained")
    return figure, figure.add_subplot()


def _count_along(axis: Axis, label: str) -> None:
    axis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 5, 10]))
    axis.set_major_formatter("{x:,.0f}")
    axis.set_label_text(label)


def _label_rows(axes: Axes, labels: Sequence[str], totals: Sequence[int], unit: str) -> None:
    axes.set_yticks(range(len(labels)), labels, linespacing=0.95)
    axes.tick_params(axis="y", length=0)
    axes.set(ylim=(len(labels) - 0.4, -0.6), xlim=(0, 1.25 * max(1, *totals)))
    for row, total in enumerate(totals):
        axes.annotate(f"{total:,}", (total, row), (2, 0), textcoords="offset points", va="center")
    _count_along(axes.xaxis, unit)


def _funnel(stages: Sequence[Bar]) -> Figure:
    figure, axes = _canvas(2.0)
    rows, starts = range(len(stages)), [0] * len(stages)
    for part, (colour, hatch) in _FILLS.items():
        counts = [stage.parts.get(part, 0) for stage in stages]
        if any(counts):
            bars = axes.barh(rows, counts, 0.7, starts, color=colour, hatch=hatch, ec="k", lw=0.4)
            bars.set_label(None if part == "items" else part)
            starts = [start + count for start, count in zip(starts, counts, strict=True)]
    _label_rows(axes, [stage.label for stage in stages], starts, "Items")
    if axes.get_legend_handles_labels()[1]:
        figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return figure


def _bars(found: Distribution, names: PrintedNames) -> tuple[Figure, str]:
    """The chart, and a sentence on what it leaves out."""
    rows, note = list(found.counts.items()), ""
    if len(rows) > _MOST_BARS:
        note = f"The {_MOST_BARS} largest of {len(rows):,} are shown."
        rows = sorted(rows, key=lambda row: -row[1])[:_MOST_BARS]
    labels = [textwrap.fill(names(name), _LABEL_WIDTH) for name, _ in rows]
    totals = [total for _, total in rows]
    lines = 1 + max(label.count("\n") for label in labels)
    figure, axes = _canvas(0.55 + len(rows) * (0.06 + 0.1 * lines))
    axes.barh(range(len(rows)), totals, 0.7, color=_BLUE)
    _label_rows(axes, labels, totals, found.unit)
    return figure, note


def _columns(found: Distribution) -> Figure:
    """Bins that hold a range stand between their edges, and single values over their label."""
    figure, axes = _canvas(_HEIGHT)
    labels, totals = list(found.counts), list(found.counts.values())
    places, ticks = range(len(labels)), labels
    if found.edges:
        axes.bar(places, totals, 1, align="edge", color=_BLUE, ec="white", lw=0.6)
        ticks = [f"{edge:,}" for edge in found.edges]
        if len(ticks) == len(labels):
            ticks[-1] = labels[-1]
    else:
        axes.bar(places, totals, 0.75, color=_BLUE)
    step = 1 + len(ticks) * (1 + len(ticks[-1])) // 54  # as many as fit side by side
    first = (len(ticks) - 1) % step
    axes.set_xticks(range(first, len(ticks), step), ticks[first::step])
    axes.set_xlabel(found.title)
    _count_along(axes.yaxis, found.unit)
    return figure
