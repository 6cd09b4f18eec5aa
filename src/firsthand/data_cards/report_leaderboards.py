"""The report's section on models: the workspace's runs, as leaderboards."""

import math
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from firsthand.data_cards.bar_charts import Axis
from firsthand.data_cards.report_links import ItemLink, ItemLists
from firsthand.data_cards.report_marks import PageMarks
from firsthand.data_cards.report_tables import EstimateRow, spoken
from firsthand.evaluate.leaderboard import Leaderboard, compared_marks, leaderboard, named
from firsthand.evaluate.marks import grouped
from firsthand.evaluate.runs import RUNS, Run, load_run, runs_in
from firsthand.evaluate.scorer import scorer_of
from firsthand.schemas import FirsthandError
from firsthand.workspace import Workspace

_MOST_GROUPS = 12
_NEARLY_ALL = 0.9
_ALL = "All items"
_Keys = frozenset[tuple[str, str]]


class Board(NamedTuple):
    """`rows` are by heading: each a name, its items, its score and its difference.

    Attributes:
        items: By heading, the link to the items that are counted there.
        marks: By run, the links to its items that are right and wrong.
        pairs: By run, the links to the items on which it differs from the best, and the like.
    """

    leaderboard: Leaderboard
    rows: dict[str, list[EstimateRow]]
    differences: Axis
    items: dict[str, ItemLink]
    marks: dict[str, dict[str, ItemLink]]
    pairs: dict[str, dict[str, ItemLink]]


def saved_runs(workspace: Workspace) -> tuple[dict[Path, Run], list[str]]:
    """The runs, and a warning for each that cannot be read."""
    runs, warnings = {}, []
    for path in runs_in(workspace.root / RUNS):
        try:
            run = load_run(path)
            scorer_of(run.kind)  # its plug-in may be missing
        except FirsthandError as error:
            warnings.append(f"Left out of the report: {error}")
        else:
            runs[path] = run
    return runs, warnings


def boards(runs: Mapping[Path, Run], marks: PageMarks, lists: ItemLists) -> list[Board]:
    """A leaderboard for each family of runs, the one on the most items first."""
    in_page = dict(zip(runs, named(runs), strict=True))
    found = []
    for number, paths in enumerate(families(runs), 1):
        own = named({path: runs[path] for path in paths})
        board = leaderboard(own)
        rows, differences = _rows(board)
        names = {name: in_page[path] for name, path in zip(own, paths, strict=True)}
        ranked = {row.name: names[row.name] for row in board.runs if marks.by_run[names[row.name]]}
        best = names[board.baseline]
        found.append(
            Board(
                board,
                rows,
                differences,
                _item_links(board, own, f"leaderboard {number}", marks, lists),
                {name: marks.links(run, run) for name, run in ranked.items()},
                {name: marks.links(run, best) for name, run in ranked.items() if run != best},
            )
        )
    return sorted(found, key=lambda board: -board.leaderboard.items)


def families(runs: Mapping[Path, Run]) -> list[list[Path]]:
    """The runs that are compared: those that have most of their items in common.

    So an edit between two runs does not part them, and a small trial does not narrow the table of
    a full run. Where joining costs many items, the fullest runs also keep a table of their own.
    People answer only a sample, so their table also has the runs that cover most of it.
    """
    alike = defaultdict[_Keys, list[Path]](list)
    for path, run in runs.items():
        alike[frozenset(mark.key for mark in run.marks)].append(path)
    waiting, found = sorted(alike, key=len, reverse=True), []
    while waiting:
        shared = fullest = waiting.pop(0)
        paths = list(alike[fullest])
        for keys in list(waiting):
            if 2 * len(shared & keys) > len(fullest):
                waiting.remove(keys)
                shared, paths = shared & keys, paths + alike[keys]
        if len(shared) < _NEARLY_ALL * len(fullest):
            found.append(alike[fullest])
        if any(runs[path].setup.get("human") for path in paths):
            for keys, others in alike.items():
                if others[0] not in paths and 2 * len(shared & keys) > len(fullest):
                    shared, paths = shared & keys, paths + others
        found.append(paths)
    return found


def _item_links(
    board: Leaderboard, runs: Mapping[str, Run], name: str, marks: PageMarks, lists: ItemLists
) -> dict[str, ItemLink]:
    compared = [mark for mark in compared_marks(runs) if marks.holds(mark)]
    links = {_ALL: lists.add(name, name.capitalize(), (mark.id for mark in compared))}
    if 1 < len(board.groups) <= _MOST_GROUPS:
        for group, among in grouped(compared, board.by).items():
            title = f"{name.capitalize()}: {spoken(group)}"
            links[spoken(group)] = lists.add(f"{name}:{group}", title, (m.id for m in among))
    return links


def _rows(board: Leaderboard) -> tuple[dict[str, list[EstimateRow]], Axis]:
    every = [EstimateRow(r.name, board.items, [r.score, r.difference]) for r in board.rows]
    rows = {_ALL: every}
    if 1 < len(board.groups) <= _MOST_GROUPS:
        for group, count in board.groups.items():
            rows[spoken(group)] = [
                EstimateRow(r.name, count, [r.groups[group], r.differences[group]])
                for r in board.rows
            ]
    gaps = [row.estimates[1] for among in rows.values() for row in among]
    widest = max(abs(end or 0) for gap in gaps for end in (gap.value, gap.low, gap.high))
    reach = max(1, math.ceil(round(widest * 10, 6))) / 10
    return rows, Axis(-reach, reach, reach)
