"""`report`."""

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
    json: Json = False,
) -> None:
    """Write one HTML page: funnel, cost, agreement and items."""
    from firsthand.data_cards import report
    from firsthand.data_cards.embedded_clips import ABSENCES, MEGABYTE

    with open_workspace() as workspace, progress() as show:
        result = report(workspace, out, clip_mb=clip_mb, progress=show)
    contents = f"{plural(result.items, 'item')}, {plural(result.clips, 'clip')}"
    say(f"Wrote {result.path}: {contents}, {result.bytes / MEGABYTE:,.2f} MB.")
    for reason, count in result.without_clip.items():
        say(f"No clip for {plural(count, 'item')}: {ABSENCES[reason]}.")
    say("It names annotators, so it is for the team and not for publishing.")
    some(result.warnings)
    finish(result, f"open {result.path.as_uri()} in a browser")
