"""`construct sound`."""

from typing import Annotated

import typer

from firsthand.cli.construct import Batch, Budget, DryRun, Limit, Matched, matched_flag, run_recipe
from firsthand.cli.output import Json


def sound(
    limit: Limit = None,
    dry_run: DryRun = False,
    budget: Budget = None,
    batch: Batch = False,
    task: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Only this task, such as counting. Repeatable."),
    ] = None,
    matched: Matched = None,
    json: Json = False,
) -> None:
    """Open questions about what is heard."""
    from firsthand.recipes.sound import Sound

    flags = [word for name in task or () for word in ("--task", name)]
    flags += matched_flag(matched)
    run_recipe(Sound(task or (), matched), flags, limit, dry_run, budget, batch)
