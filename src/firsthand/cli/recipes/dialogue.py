"""`construct dialogue`."""

from typing import Annotated

import typer

from firsthand.cli.construct import Batch, Budget, DryRun, Limit, Matched, matched_flag, run_recipe
from firsthand.cli.output import Json


def dialogue(
    limit: Limit = None,
    dry_run: DryRun = False,
    budget: Budget = None,
    batch: Batch = False,
    scenario: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this scenario. Repeatable.")
    ] = None,
    twins: Annotated[
        bool,
        typer.Option(
            "--twins",
            help="Pair each unmatched multimodal item with one that has another dialogue and "
            "answer. Small models cannot write these. Matched ones are always paired.",
        ),
    ] = False,
    matched: Matched = None,
    json: Json = False,
) -> None:
    """Four-option questions, with talk that helps or misleads."""
    from firsthand.recipes.dialogue import Dialogue

    flags = [word for name in scenario or () for word in ("--scenario", name)] + ["--twins"] * twins
    flags += matched_flag(matched)
    run_recipe(Dialogue(scenario or (), twins, matched), flags, limit, dry_run, budget, batch)
