"""`report`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from firsthand.cli.output import Json, finish, open_workspace, plural, progress, say, some


def report(
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The page.  [default: report.html in the workspace]"),
    ] = None,
    clip_mb: Annotated[
        float, typer.Option(metavar="MB", help="The most that clips may add to it. 0 for none.")
    ] = 25,
    paper: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write a paper's LaTeX tables and charts there instead."),
    ] = None,
    json: Json = False,
) -> None:
    """Write one HTML page: funnel, cost, agreement and items."""
    if paper is not None:
        _write_paper(paper, out)
        return
    from firsthand.data_cards import report
    from firsthand.data_cards.embedded_clips import ABSENCES, MEGABYTE

    with open_workspace() as workspace, progress() as show:
        result = report(workspace, out, clip_mb=clip_mb, progress=show)
    listed = plural(result.items + result.questions, "item")
    contents = f"{listed}, {plural(result.clips, 'clip')}"
    say(f"Wrote {result.path}: {contents}, {result.bytes / MEGABYTE:,.2f} MB.")
    for reason, count in result.without_clip.items():
        say(f"No clip for {plural(count, 'item')}: {ABSENCES[reason]}.")
    say("It names annotators, so it is for the team and not for publishing.")
    some(result.warnings)
    finish(result, f"open {result.path.as_uri()} in a browser")


def _write_paper(folder: Path, out: Path | None) -> None:
    from firsthand.data_cards import write_paper
    from firsthand.schemas import FirsthandError

    if out is not None:
        raise FirsthandError("--out names the HTML page, which --paper does not write. Give one.")
    with open_workspace() as workspace, progress() as show:
        result = write_paper(workspace, folder, progress=show)
    say(f"Wrote {plural(len(result.files), 'file')} in {result.path}.")
    say(f"The statistics count {plural(result.items, 'item')}: {result.counted}.")
    if result.removed:
        say(f"Removed, as they no longer apply: {', '.join(result.removed)}.")
    some(result.warnings)
    compile_all = f"cd {shlex.quote(str(result.path))} && pdflatex main.tex"
    finish(result, compile_all if "main.tex" in result.files else None)
