"""`construct questions`."""

from typing import Annotated

import typer

from firsthand.cli.construct import Batch, Budget, DryRun, Limit, run_recipe
from firsthand.cli.output import Json


def questions(
    limit: Limit = None,
    dry_run: DryRun = False,
    budget: Budget = None,
    batch: Batch = False,
    unmatched: Annotated[
        bool, typer.Option("--unmatched", help="Have a model draft single questions from footage.")
    ] = False,
    json: Json = False,
) -> None:
    """Matched sets of four-option questions. From narration, it needs no model."""
    from firsthand.recipes.questions import Questions

    flags = ["--unmatched"] if unmatched else []
    run_recipe(Questions(matched=not unmatched), flags, limit, dry_run, budget, batch)
