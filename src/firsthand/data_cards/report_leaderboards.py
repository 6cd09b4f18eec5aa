"""The report's section on models: the workspace's runs, as leaderboards."""

import math
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from firsthand.data_cards.bar_charts import Axis
from firsthand.data_cards.report_tables import EstimateRow, spoken
from firsthand.evaluate.leaderboard import Leaderboard, leaderboard, named
from firsthand.evaluate.runs import RUNS, Run, load_run, runs_in
from firsthand.evaluate.scorer import scorer_of
from firsthand.schemas import FirsthandError
from firsthand.workspace import Workspace

_MOST_GROUPS = 12


class Board(NamedTuple):
    """`rows` are by heading: each a name, its items, its score and its difference."""

    leaderboard: Leaderboard
    rows: dict[str, list[EstimateRow]]
    differences: Axis


def boards(workspace: Workspace) -> tuple[list[Board], list[str]]:
    """A leaderboard for each set of items that was evaluated, and a warning for each run that
    cannot be read.

    Runs on different items are kept apart, so that a small trial does not narrow the table of a
    full run. People answer only a sample, so their table also has the runs that cover it.
    """
    alike = defaultdict[frozenset[tuple[str, str]], dict[Path, Run]](dict)
    warnings = []
    for path in runs_in(workspace.root / RUNS):
        try:
            run = load_run(path)
            scorer_of(run.kind)  # its plug-in may be missing
        except FirsthandError as error:
            warnings.append(f"Left out of the report: {error}")
        else:
            alike[frozenset(mark.key for mark in run.marks)][path] = run
    for keys, runs in list(alike.items()):
        if any(run.setup.get("human") for run in runs.values()):
            for others in [own for more, own in alike.items() if more > keys]:
                runs |= others
    found = [_board(leaderboard(named(runs))) for runs in alike.values()]
    return sorted(found, key=lambda board: -board.leaderboard.items), warnings


def _board(board: Leaderboard) -> Board:
    every = [EstimateRow(r.name, board.items, [r.score, r.difference]) for r in board.rows]
    rows = {"All items": every}
    if 1 < len(board.groups) <= _MOST_GROUPS:
        for group, count in board.groups.items():
            rows[spoken(group)] = [
                EstimateRow(r.name, count, [r.groups[group], r.differences[group]])
                for r in board.rows
            ]
    gaps = [row.estimates[1] for among in rows.values() for row in among]
    widest = max(abs(end or 0) for gap in gaps for end in (gap.value, gap.low, gap.high))
    reach = max(1, math.ceil(round(widest * 10, 6))) / 10
    return Board(board, rows, Axis(-reach, reach, reach))
