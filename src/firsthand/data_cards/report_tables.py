"""The rows and cells of the report's sections on cost, agreement and annotators."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from firsthand.data_cards.bar_charts import Axis, Cell
from firsthand.data_cards.kind_card import card_of
from firsthand.data_cards.release_summary import counted
from firsthand.models import Model
from firsthand.schemas import Estimate
from firsthand.schemas.scenarios import group_label
from firsthand.stats import Agreement, PairAgreement
from firsthand.stats.cohen import ITEMS_FOR_INTERVAL
from firsthand.verify import Verified
from firsthand.workspace import ModelSettings, Spending, Workspace

_MEASURES = {
    "raw_agreement": "Raw agreement",
    "alpha": "Krippendorff's alpha",
    "fleiss_kappa": "Fleiss' kappa",
    "gwet_ac1": "Gwet's AC1",
}


class EstimateRow(NamedTuple):
    label: str
    items: int
    estimates: list[Estimate]


class IntervalTable(NamedTuple):
    """Rows under headings, with an estimate for each column. The `intervals` macro draws it."""

    columns: list[str]
    groups: dict[str, list[EstimateRow]]
    axis: Axis

    @property
    def reasons(self) -> list[str]:
        """Why estimates are undefined, each reason once."""
        found = (e.reason for rows in self.groups.values() for r in rows for e in r.estimates)
        return list(dict.fromkeys(filter(None, found)))


def spoken(scenario: str) -> str:
    """A scenario's name with places at which a line can break."""
    return group_label(scenario).replace("_", " ")


def group_noun(kinds: Iterable[str]) -> str:
    """What the groups of these kinds are called: "scenario", "task", or "group" for a mixture."""
    by_scenario = {card_of(kind).grouped_by == "Scenario" for kind in kinds}
    if len(by_scenario) > 1:
        return "group"
    return "scenario" if all(by_scenario) else "task"


def costs(workspace: Workspace) -> list[tuple[str, Spending]]:
    """By each model's public name, since a local model may be named by its path."""
    spent = workspace.replies.spending_by_model()
    return [(Model(name, ModelSettings()).public_name, total) for name, total in spent.items()]


def agreement_table(verified: Verified) -> IntervalTable:
    def row(label: str, found: Agreement) -> EstimateRow:
        return EstimateRow(label, found.items, [getattr(found, measure) for measure in _MEASURES])

    first = verified.first_round
    groups = {
        title: [row("on the answer", found.answer), row("on whether it fits", found.fit)]
        for title, found in (
            ("First round, as cast", first.overall),
            ("Released items only", verified.released.overall),
        )
        if found.items
    }
    for kind, named in {
        "kind": list(first.kinds.items()),
        "scenario" if group_noun(first.kinds) == "scenario" else "group": [
            (spoken(name), group) for name, group in first.scenarios.items()
        ],
        "source": list(first.sources.items()),
        "round": [(f"round {name}", group) for name, group in first.rounds.items()],
    }.items():
        if len(named) > 1:  # a single group would repeat the first row
            groups[f"First round: the answer, by {kind}"] = [
                row(name, group.answer) for name, group in named
            ]
    estimates = (e for rows in groups.values() for row in rows for e in row.estimates)
    return IntervalTable(list(_MEASURES.values()), groups, Axis.around(estimates))


def pair_cells(pairs: Sequence[PairAgreement]) -> dict[tuple[str, str], Cell]:
    """Each pair in both orders, so that one person's agreement reads along one row."""
    cells = {}
    for pair in pairs:
        first, second, kappa = str(pair.first), str(pair.second), pair.kappa
        shared = counted(pair.items, "shared item")
        tooltip = f"{first} and {second}: {kappa} on {shared}"
        tooltip += f", as {kappa.reason}" if kappa.reason else ""
        cell = Cell(kappa.value, tooltip, weak=pair.items < ITEMS_FOR_INTERVAL)
        cells[first, second] = cells[second, first] = cell
    return cells
