"""`annotate invite --crowd` and `annotate crowd`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from firsthand.cli.output import (
    Json,
    command,
    counted,
    finish,
    open_workspace,
    plural,
    progress,
    say,
    table,
    warn,
)


def show_link() -> None:
    from firsthand.annotate import invite_crowd

    with open_workspace() as workspace, progress() as report:
        crowd, public = (
            invite_crowd(workspace, progress=report),
            workspace.settings.annotate.public_url,
        )
    say("The link for your study:", style="bold")
    say(f"  {crowd.link}")
    say(f"Its completion code: {crowd.completion_code}")
    say(f"There are {plural(crowd.places, 'place')}, each with {plural(crowd.share, 'item')}.")
    if not public:
        warn("The link works only on this machine until you set annotate.public_url.")
    finish({"crowd": crowd}, command("annotate push"))


def crowd(
    csv: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the table there.")
    ] = None,
    close: Annotated[
        bool, typer.Option("--close", help="Deal no more shares. `invite --crowd` undoes it.")
    ] = False,
    json: Json = False,
) -> None:
    """List crowd workers' ids, work and time, for paying them."""
    from firsthand.annotate import close_crowd, crowd_work
    from firsthand.annotate.crowd import write_work

    with open_workspace() as workspace, progress() as report:
        if close:
            close_crowd(workspace)
        workers = crowd_work(workspace, report)
        if csv:
            write_work(workspace, workers, csv)
    rows = [
        (
            w.worker_id,
            w.name,
            w.status + (", excluded" if w.excluded else ""),
            f"{w.practice_right}/{w.practice}",
            f"{w.answered}/{w.dealt}",
            w.skipped,
            f"{w.checks_right}/{w.checks}",
            w.task_minutes,
        )
        for w in workers
    ]
    if rows:
        header = ["Worker id", "Name", "Status", "Practice", "Done", "Skips", "Checks", "Minutes"]
        table(header, rows)
        say("Practice and Checks: right answers. Minutes: on tasks, as their browser timed it.")
        say(f"{plural(len(rows), 'worker')}: {counted(Counter(w.status for w in workers))}.")
    else:
        say("No worker has come yet.")
    if csv:
        say(f"Wrote {csv}. It holds workers' ids, so keep it private.")
    if close:
        say("The crowd is closed. The next push gives missing votes to invited people.")
    finish({"workers": workers}, command("annotate push" if close else "verify"))
