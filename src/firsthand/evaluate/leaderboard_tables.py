"""A leaderboard as rows of text, and as Markdown and LaTeX. Names never become markup."""

import re
from typing import NamedTuple

from firsthand.evaluate.judge import WORDS
from firsthand.evaluate.leaderboard import Leaderboard, LeaderboardRow
from firsthand.evaluate.number_format import figure, percent
from firsthand.evaluate.scorer import scorer_of
from firsthand.schemas import Estimate, scenarios
from firsthand.schemas.scenarios import group_label
from firsthand.schemas.task_taxonomy import ASSIST_SUBTASKS, SOUND_TASKS

_ASSIST_GROUPS = {name for own in ASSIST_SUBTASKS.values() for name in (own.task, own.tier)}
_SHORT = {
    scenarios.MULTIMODAL: "Multimodal",
    scenarios.CONTRADICTORY: "Contradictory",
    scenarios.ON_TOPIC: "On-topic",
    scenarios.OFF_TOPIC: "Off-topic",
    scenarios.TEXT_GROUNDED: "Text-grounded",
    scenarios.NO_ASSISTANCE: "No assistance",
}
_LATEX = {sign: f"\\{sign}" for sign in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
}


class Grid(NamedTuple):
    """The first two columns are the rank and the name. The rest are figures."""

    header: list[str]
    rows: list[list[str]]


def group_name(name: str) -> str:
    known = name in SOUND_TASKS or name in ASSIST_SUBTASKS or name in _ASSIST_GROUPS
    return _SHORT.get(name, name.replace("_", " ").capitalize() if known else group_label(name))


def judge_name(name: str) -> str:
    return "word overlap, with no model" if name == WORDS else name


def grid(board: Leaderboard, *, groups: bool = True) -> Grid:
    shown = list(board.groups) if groups and len(board.groups) > 1 else []
    extra, form = list(board.runs[0].beside), f".{scorer_of(board.kind).decimals}f"
    rows = [
        [
            str(run.rank or "-"),
            run.name,
            percent(run.score),
            "baseline" if is_baseline(board, run) else percent(run.difference, signed=True),
            *(figure(run.beside.get(name, Estimate()), form, interval=False) for name in extra),
            *(percent(run.groups[group], interval=False) for group in shown),
            f"{run.unanswered:,}",
        ]
        for run in board.rows
    ]
    more = [*extra, *map(group_name, shown)]
    return Grid(["#", "Run", board.metric, "Difference", *more, "No answer"], rows)


def is_baseline(board: Leaderboard, run: LeaderboardRow) -> bool:
    return bool(run.rank) and run.name == board.baseline


def caption(board: Leaderboard) -> str:
    which = "the items that all runs share" if board.left_out else "items"
    scorer, judges = scorer_of(board.kind), " and ".join(map(judge_name, board.judges))
    judged = f" Judged by {judges}." if judges else ""
    cut_off = "; ".join(f"{run.truncated:,} for {run.name}" for run in board.runs if run.truncated)
    cut_off = f" Items with a reply that was cut off: {cut_off}." if cut_off else ""
    return (
        f"{board.metric} {scorer.metric_unit} on {', '.join(board.benchmarks)} ({which}: "
        f"{board.items:,}, videos: {board.videos:,}), with 95% intervals clustered by video. "
        f"Differences are paired, against {board.baseline}. {scorer.caption}{judged}{cut_off}"
    )


def markdown(board: Leaderboard) -> str:
    """A leaderboard as a Markdown table with a caption.

    Args:
        board: What `compare` returned.
    """
    header, rows = grid(board)
    lines = [
        [header[0], *map(_markdown, header[1:])],
        ["--:", ":--", *["--:"] * (len(header) - 2)],
        *([rank, _markdown(name), *figures] for rank, name, *figures in rows),
    ]
    return (
        "".join(f"| {' | '.join(line)} |\n" for line in lines) + f"\n{_markdown(caption(board))}\n"
    )


def latex(board: Leaderboard) -> str:
    """A leaderboard as a LaTeX table, which needs the packages booktabs and graphicx.

    Args:
        board: What `compare` returned.
    """
    header, rows = grid(board)

    def line(cells: list[str]) -> str:
        return " & ".join(cells) + r" \\"

    def number(text: str) -> str:
        value, _, interval = text.replace("-", "$-$").partition(" ")
        return rf"{value} {{\scriptsize {interval}}}" if interval else value

    return "\n".join(
        [
            r"\begin{table*}",
            r"\centering\small\setlength{\tabcolsep}{4pt}",
            rf"\caption{{{latex_text(caption(board))}}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{rl{'r' * (len(header) - 2)}}}",
            r"\toprule",
            line(list(map(latex_text, header))),
            r"\midrule",
            *(
                line([rank.replace("-", "--"), latex_text(name), *map(number, rest)])
                for rank, name, *rest in rows
            ),
            r"\bottomrule",
            r"\end{tabular}}",
            "\\end{table*}\n",
        ]
    )


def _one_line(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def _markdown(text: str) -> str:
    # The last two would make a link of a bare address.
    return re.sub(r"[\\`*_\[\]<>|~&$@]|:(?=//)|(?<=www)\.", r"\\\g<0>", _one_line(text))


def latex_text(text: str) -> str:
    escaped = "".join(_LATEX.get(sign, sign) for sign in _one_line(text))
    return re.sub(r"-(?=-)", "-{}", escaped)  # two would join into a dash
