"""Tables, figures and macros as LaTeX that needs only booktabs and graphicx."""

import math
import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from firsthand.data_cards.paper.names import PRINTABLE
from firsthand.evaluate.leaderboard_tables import latex_text
from firsthand.schemas import Estimate

_LINES_IN_A_FLOAT, _LABEL_WIDTH = 36, 28
_SHRUNK_TO_FIT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"


class EstimateCell(NamedTuple):
    """A cell with a value and its interval."""

    estimate: Estimate
    percent: bool = False


TableCell = str | EstimateCell


class TableSection(NamedTuple):
    """Rows between two rules, under a heading if there is one."""

    rows: Sequence[Sequence[TableCell]]
    heading: str = ""


_PlacedRow = tuple[TableSection, Sequence[TableCell]]


class PaperTable(NamedTuple):
    """`align` has a letter for each column: l, r, or p for text that wraps. A `wide` table spans
    both columns of a paper that has two. A heading breaks at a newline."""

    name: str
    caption: str
    header: Sequence[str]
    align: str
    sections: Sequence[TableSection]
    wide: bool = False


def text(words: str) -> str:
    """Names have been through `PrintedNames`. Any other words must not stop TeX either."""
    escaped = latex_text("".join(sign if sign in PRINTABLE else "?" for sign in words))
    # At the start of a row, either would be read as an argument of the command before it.
    return "{}" + escaped if escaped.startswith(("[", "*")) else escaped


def number(value: float | None, *, percent: bool = False) -> str:
    if value is None:
        return "--"
    return (f"{100 * value:z.1f}" if percent else f"{value:z.2f}").replace("-", r"\ensuremath{-}")


def interval(estimate: Estimate, *, percent: bool = False) -> str:
    if estimate.low is None:
        return ""
    return f"[{number(estimate.low, percent=percent)}, {number(estimate.high, percent=percent)}]"


def table(content: PaperTable) -> str:
    """A float cannot break across pages, so a long table becomes several."""
    environment = "table*" if content.wide else "table"
    label, lines = f"tab:bench-{content.name}", []
    for part, rows in enumerate(_in_floats(content.sections)):
        caption = rf"\caption{{{text(content.caption)}}}\label{{{label}}}"
        lines += [
            rf"\begin{{{environment}}}[tp]",
            r"\centering",
            rf"\caption{{Table~\ref{{{label}}}, continued.}}" if part else caption,
            r"\smallskip\small\setlength{\tabcolsep}{4pt}",
            _SHRUNK_TO_FIT + "{%",
            rf"\begin{{tabular}}{{{content.align.replace('p', 'l')}}}",
            r"\toprule",
            _row(map(_stacked, content.header, content.align)),
            *_body(rows, content.align),
            r"\bottomrule",
            r"\end{tabular}}",
            rf"\end{{{environment}}}",
        ]
    return "\n".join(lines) + "\n"


def _in_floats(sections: Sequence[TableSection]) -> list[list[_PlacedRow]]:
    """The rows in as few parts as will fit, of about equal height, with long labels wrapped."""
    rows: list[_PlacedRow] = [
        (section, [textwrap.fill(str(label), _LABEL_WIDTH), *cells])
        for section in sections
        for label, *cells in section.rows
    ]
    ends = list(accumulate(1 + str(row[0]).count("\n") for _, row in rows))
    parts: list[list[_PlacedRow]] = [[] for _ in range(math.ceil(ends[-1] / _LINES_IN_A_FLOAT))]
    for row, end in zip(rows, ends, strict=True):
        parts[(end - 1) * len(parts) // ends[-1]].append(row)
    return parts


def _body(rows: Iterable[_PlacedRow], align: str) -> list[str]:
    lines, previous = [], None
    for section, row in rows:
        if section is not previous:
            lines.append(r"\midrule")
            if section.heading:
                heading = rf"\textit{{{text(section.heading)}}}"
                lines.append(_row([rf"\multicolumn{{{len(align)}}}{{l}}{{{heading}}}"]))
        lines.append(_row(map(_cell, row, align)))
        previous = section
    return lines


def _row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _stacked(words: str, align: str, anchor: str = "b") -> str:
    """A cell of several lines, whose bottom or top one is level with the row."""
    if "\n" not in words:
        return text(words)
    lines = r"\\".join(map(text, words.split("\n")))
    return rf"\begin{{tabular}}[{anchor}]{{@{{}}{align}@{{}}}}{lines}\end{{tabular}}"


def _cell(cell: TableCell, align: str) -> str:
    if isinstance(cell, EstimateCell):
        value = number(cell.estimate.value, percent=cell.percent)
        bounds = interval(cell.estimate, percent=cell.percent)
        return rf"{value} {{\scriptsize {bounds}}}" if bounds else value
    if align == "p":
        return rf"\parbox[t]{{13em}}{{\raggedright\strut {text(cell)}\strut}}"
    return _stacked(cell, align, "t")


def file_stem(name: str) -> str:
    """A plug-in's name for a chart, as part of a file's name and of a label."""
    return re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")


def figure(name: str, caption: str) -> str:
    """The chart keeps the size at which it was drawn, unless the column is narrower."""
    lines = [
        r"\begin{figure}[tp]",
        r"\centering",
        rf"{_SHRUNK_TO_FIT}{{\includegraphics{{chart-{name}.pdf}}}}",
        rf"\caption{{{text(caption)}}}\label{{fig:bench-{name}}}",
        r"\end{figure}",
    ]
    return "\n".join(lines) + "\n"


def macros(values: Mapping[str, str]) -> str:
    """`values` are LaTeX already."""
    return "".join(f"\\newcommand{{\\bench{name}}}{{{value}}}\n" for name, value in values.items())


def main(fragments: Iterable[str], macro_names: Iterable[str]) -> str:
    """A document that shows every fragment and macro."""
    lines = [
        r"\documentclass[twocolumn]{article}",
        r"\usepackage[margin=2cm]{geometry}",
        r"\usepackage{booktabs,graphicx}",
        r"\input{macros}",
        r"\begin{document}",
        r"\section*{\raggedright\benchName}",
        r"\begin{flushleft}",
        *(rf"\verb|\bench{name}|: \bench{name}\par" for name in macro_names),
        r"\end{flushleft}",
        r"\clearpage",
    ]
    for count, name in enumerate(fragments, 1):
        lines.append(rf"\input{{{name}}}")
        if count % 12 == 0:  # TeX can hold back only so many floats
            lines.append(r"\clearpage")
    return "\n".join([*lines, r"\end{document}"]) + "\n"
