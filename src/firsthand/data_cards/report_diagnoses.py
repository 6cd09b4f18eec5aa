"""The report's section on diagnoses: each saved result as rows of plots."""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from firsthand.data_cards.bar_charts import Axis
from firsthand.data_cards.line_plots import ChartPlot, Series
from firsthand.data_cards.report_tables import EstimateRow, IntervalTable, spoken
from firsthand.diagnose import Alignment, Diagnosis, Probes, Sweep, saved_diagnoses
from firsthand.diagnose.results import PAIR_KINDS
from firsthand.schemas import Estimate
from firsthand.workspace import Workspace

_MOST_SCENARIOS, _MOST_STEPS = 11, 200
_COLOURS = ("first", "second", "third")


class Card(NamedTuple):
    """The plots of one row share a legend."""

    found: Diagnosis
    rows: list[list[ChartPlot]]
    scores: IntervalTable | None = None


def diagnosis_cards(workspace: Workspace) -> tuple[list[Card], list[str]]:
    """Also gives a warning for each result that cannot be read."""
    saved, warnings = saved_diagnoses(workspace.root)
    cards = [_probes(found) for found in saved if isinstance(found, Probes)]
    cards += [_sweep(found) for found in saved if isinstance(found, Sweep)]
    cards += [_alignment(found) for found in saved if isinstance(found, Alignment)]
    return cards, [f"Left out of the report: {warning}" for warning in warnings]


def _scenarios(found: Diagnosis) -> list[str]:
    """A single one would repeat the plot of all items."""
    return list(found.scenarios) if 1 < len(found.scenarios) <= _MOST_SCENARIOS else []


def _banded(label: str, places: Sequence[float], estimates: Sequence[Estimate]) -> Series:
    points = [(x, estimate.value or 0) for x, estimate in zip(places, estimates, strict=True)]
    band = [(e.low, e.high) for e in estimates if e.low is not None and e.high is not None]
    return Series(label, "first", points, band if len(band) == len(points) else ())


def _probes(found: Probes) -> Card:
    layers, jump = found.layers, found.jump.layer if found.jump else None
    overall = _banded("all items", [n.layer for n in layers], [n.accuracy for n in layers])
    control = Series("shuffled targets", "control", [(n.layer, n.shuffled) for n in layers])
    curves = {"All items": [control, overall]}
    for name in _scenarios(found):
        points = [(n.layer, n.scenarios.get(name, 0)) for n in layers]
        curves[spoken(name)] = [Series("one scenario", "second", points)]
    accuracy = [
        ChartPlot(title, "Layer", series, shares=True, rule=jump, whole_x=True)
        for title, series in curves.items()
    ]
    tokens = [
        ChartPlot(
            f"Layer {own.layer}" + (", the jump" if own.layer == jump else ""),
            "First singular direction",
            [Series("visual", "first", own.visual), Series("dialogue", "second", own.dialogue)],
            scatter=True,
        )
        for own in found.projections
    ]
    return Card(found, [accuracy, tokens])


def _sweep(found: Sweep) -> Card:
    swept, places = found.epsilons, [own.epsilon for own in found.epsilons]
    scores = {f"All items ({found.items:,})": [own.accuracy for own in swept]}
    for name in _scenarios(found):
        title = f"{spoken(name)} ({found.scenarios[name]:,})"
        scores[title] = [own.scenarios[name].accuracy for own in swept]
    curves = {title: [_banded("accuracy", places, own)] for title, own in scores.items()}
    shares = [(own.epsilon, own.visual_attention) for own in swept]
    curves[next(iter(curves))].append(Series("attention on visual tokens", "second", shares))
    plots = [ChartPlot(title, "Epsilon", own, shares=True, rule=0) for title, own in curves.items()]
    return Card(found, [plots])


def _alignment(found: Alignment) -> Card:
    def curve(values: list[float]) -> list[tuple[float, float]]:
        """A long run is averaged over stretches of steps."""
        width = math.ceil(len(values) / _MOST_STEPS)
        return [(n + 1, fmean(values[n : n + width])) for n in range(0, len(values), width)]

    loss = [Series("loss", "control", curve([step.loss for step in found.steps]))]
    margins = [
        Series(f"{kind} pairs", _COLOURS[n], curve([step.margins[n] for step in found.steps]))
        for n, kind in enumerate(PAIR_KINDS)
    ]
    scores = [("all items", found.items, found.overall)]
    scores += [(spoken(n), found.scenarios[n], found.by_scenario[n]) for n in _scenarios(found)]
    rows = [
        EstimateRow(label, items, [s.before, s.after, s.difference]) for label, items, s in scores
    ]
    axis = Axis.around(estimate for row in rows for estimate in row.estimates)
    plots = [
        ChartPlot("Loss", "Step", loss, whole_x=True),
        ChartPlot("Reward margin", "Step", margins, whole_x=True),
    ]
    table = IntervalTable(["Before", "After", "Difference"], {"Accuracy": rows}, axis)
    return Card(found, [plots], table)
