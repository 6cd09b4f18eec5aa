"""`construct decision`."""

from pathlib import Path
from typing import Annotated

import typer

from firsthand.cli.construct import Batch, Budget, DryRun, Limit, Matched, matched_flag, run_recipe
from firsthand.cli.output import Json


def decision(
    limit: Limit = None,
    dry_run: DryRun = False,
    budget: Budget = None,
    batch: Batch = False,
    seeds: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A table with the columns scene, event and need."),
    ] = None,
    propose: Annotated[
        int, typer.Option(metavar="N", help="Have the writer propose seeds until it has made N.")
    ] = 0,
    own_footage: Annotated[
        bool,
        typer.Option("--own-footage", help="Use footage with no script even if there are seeds."),
    ] = False,
    matched: Matched = None,
    json: Json = False,
) -> None:
    """Whether and when an assistant should speak up."""
    from firsthand.recipes.decision import Decision

    flags = ["--seeds", str(seeds)] * bool(seeds) + ["--propose", str(propose)] * bool(propose)
    flags += ["--own-footage"] * own_footage
    flags += matched_flag(matched)
    run_recipe(Decision(seeds, propose, own_footage, matched), flags, limit, dry_run, budget, batch)
