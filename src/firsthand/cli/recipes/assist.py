"""`construct assist`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from firsthand.cli.construct import Batch, Budget, DryRun, Limit, run_recipe, spending
from firsthand.cli.output import (
    Json,
    command,
    finish,
    open_workspace,
    plural,
    progress,
    say,
    some,
    table,
)

if TYPE_CHECKING:
    from firsthand.construct.work import Recipe


def assist(
    limit: Limit = None,
    dry_run: DryRun = False,
    budget: Budget = None,
    batch: Batch = False,
    subtask: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this sub-task. Repeatable.")
    ] = None,
    gesture: Annotated[
        str | None,
        typer.Option(metavar="VIDEO", help="A short video, already added, of a prompting gesture."),
    ] = None,
    brainstorm: Annotated[
        bool, typer.Option("--brainstorm", help="Write plots and search terms, to find footage by.")
    ] = False,
    plan: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="Load an edited plan, or a folder of them. Repeatable."),
    ] = None,
    references: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE",
            help="Propose further references from a prediction file or a run. Repeatable.",
        ),
    ] = None,
    unmatched: Annotated[
        bool, typer.Option("--unmatched", help="Changes nothing: episodes are never matched.")
    ] = False,
    json: Json = False,
) -> None:
    """Episodes that guide a user over many turns."""
    from firsthand.recipes.assist import Assist, EditedPlans, FurtherReferences
    from firsthand.recipes.assist.plot_ideas import Brainstorm
    from firsthand.schemas import FirsthandError

    jobs = {"--brainstorm": brainstorm, "--plan": plan, "--references": references}
    given = [flag for flag, value in (jobs | {"--gesture": gesture}).items() if value]
    given += ["--subtask"] * bool(subtask and (plan or references))
    if len(given) > 1:
        raise FirsthandError(f"{given[0]} does not go with {given[1]}. Run one, then the other.")
    if brainstorm and batch:
        raise FirsthandError("--brainstorm makes only a few calls. Leave out --batch.")
    if brainstorm and not dry_run:
        return _brainstorm(subtask or [], limit, budget)

    recipe: Recipe = Assist(subtask or (), gesture)
    if brainstorm:
        recipe = Brainstorm(subtask or ())
    elif plan or references:
        recipe = EditedPlans(plan) if plan else FurtherReferences(references or ())
    valued = {"--subtask": subtask, "--plan": plan, "--references": references}
    flags = [
        str(word) for flag, values in valued.items() for v in values or () for word in (flag, v)
    ]
    flags += ["--brainstorm"] * brainstorm + (["--gesture", gesture] if gesture else [])
    return run_recipe(recipe, flags, limit, dry_run, budget, batch)


def _brainstorm(subtasks: list[str], limit: int | None, budget: float | None) -> None:
    from firsthand.recipes.assist import brainstorm

    with open_workspace() as workspace, progress() as report:
        result = brainstorm(workspace, subtasks, limit=limit, budget=budget, progress=report)
    run = result.run
    if result.plots:
        rows = ((plot.subtask, plot.plot, "; ".join(plot.search_terms)) for plot in result.plots)
        table(["Sub-task", "Plot", "Search terms"], rows)
        say(f"Saved {plural(len(result.plots), 'plot')} in {result.files[0].parent}.")
    say(f"{spending(run.spent)}.")
    failures = [f"{plural(count, 'call')} failed: {cause}" for cause, count in run.failed.items()]
    some([*failures, *run.notes, *filter(None, [run.message])])
    then = f"find or film such videos, then {command('add VIDEO')}"
    troubled = run.stopped != "budget" and (run.failed or run.stopped or not result.plots)
    finish(result, then if result.plots else command("show --dropped"), code=int(bool(troubled)))
