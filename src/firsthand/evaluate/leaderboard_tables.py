"""A leaderboard as rows of text, and as Markdown and LaTeX. Names never become markup."""

import re
from typing import NamedTuple

from firsthand.evaluate.judge import WORDS
from firsthand.evaluate.kinds import KINDS
from firsthand.evaluate.leaderboard import Leaderboard, Standing
from firsthand.schemas import Estimate, scenarios
from firsthand.schemas.tasks import ASSIST_SUBTASKS, SOUND_TASKS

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


def percent(estimate: Estimate, *, signed: bool = False, interval: bool = True) -> str:
    """
    >>> percent(Estimate(value=0.25, low=-0.01, high=0.5), signed=True)
    '+25.0 [-1.0, +50.0]'
    """
    return figure(estimate, "+z.1f" if signed else ".1f", times=100, interval=interval)


def figure(estimate: Estimate, form: str, *, times: float = 1, interval: bool = True) -> str:
    if estimate.value is None:
        return "-"
    value, low, high = (
        format(times * (end or 0), form) for end in (estimate.value, estimate.low, estimate.high)
    )
    return f"{value} [{low}, {high}]" if interval and estimate.low is not None else value


def group_name(name: str) -> str:
    known = name in SOUND_TASKS or name in ASSIST_SUBTASKS or name in _ASSIST_GROUPS
    return _SHORT.get(name, name.replace("_", " ").capitalize() if known else name)


def judge_name(name: str) -> str:
    return "word overlap, with no model" if name == WORDS else name


def grid(board: Leaderboard, *, groups: bool = True) -> Grid:
    shown = list(board.groups) if groups and len(board.groups) > 1 else []
    rows = [
        [
            str(run.rank or "-"),
            run.name,
            percent(run.score),
            "baseline" if is_baseline(board, run) else percent(run.difference, signed=True),
            *(figure(value, ".1f", interval=False) for value in run.beside.values()),
            *(percent(run.groups[group], interval=False) for group in shown),
            f"{run.unanswered:,}",
        ]
        for run in board.rows
    ]
    more = [*board.runs[0].beside, *map(group_name, shown)]
    return Grid(["#", "Run", board.metric, "Difference", *more, "No answer"], rows)


def is_baseline(board: Leaderboard, run: Standing) -> bool:
    return bool(run.rank) and run.name == board.baseline


def caption(board: Leaderboard) -> str:
    which = "the items that all runs share" if board.left_out else "items"
    unit = "out of 100" if board.kind == "episode" else "(%)"
    judged = f" Judged by {' and '.join(map(judge_name, board.judges))}." * bool(board.judges)
    return (
        f"{board.metric} {unit} on {', '.join(board.benchmarks)} ({which}: {board.items:,}, "
        f"videos: {board.videos:,}), with 95% intervals clustered by video. Differences are "
        f"paired, against {board.baseline}. {KINDS[board.kind].caption}{judged}"
    )


def markdown(board: Leaderboard) -> str:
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
    """It needs the packages booktabs and graphicx, and shrinks if it is wider than the page."""
    header, rows = grid(board)

    def line(cells: list[str]) -> str:
        return " & ".join(cells) + r" \\"

    def number(text: str) -> str:
        value, _, interval = text.replace("-", "$-$").partition(" ")
        return value + rf" {{\scriptsize {interval}}}" * bool(interval)

    return "\n".join(
        [
            r"\begin{table*}",
            r"\centering\small\setlength{\tabcolsep}{4pt}",
            rf"\caption{{{_latex(caption(board))}}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{rl{'r' * (len(header) - 2)}}}",
            r"\toprule",
            line(list(map(_latex, header))),
            r"\midrule",
            *(
                line([rank.replace("-", "--"), _latex(name), *map(number, rest)])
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


def _latex(text: str) -> str:
    escaped = "".join(_LATEX.get(sign, sign) for sign in _one_line(text))
    return re.sub(r"-(?=-)", "-{}", escaped)  # two would join into a dash
