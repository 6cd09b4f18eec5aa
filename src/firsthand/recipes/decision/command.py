"""The flags of `firsthand construct decision`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from firsthand.recipes.flags import Matched

if TYPE_CHECKING:
    from firsthand.construct.recipe import Recipe


def command(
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
) -> "Recipe":
    """Whether and when an assistant should speak up."""
    from firsthand.recipes.decision import Decision

    return Decision(seeds, propose, own_footage, matched)
