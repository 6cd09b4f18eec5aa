"""The flags of `firsthand construct dialogue`."""

from typing import TYPE_CHECKING, Annotated

import typer

from firsthand.recipes.flags import Matched

if TYPE_CHECKING:
    from firsthand.construct.recipe import Recipe


def command(
    scenarios: Annotated[
        list[str] | None,
        typer.Option("--scenario", metavar="NAME", help="Only this scenario. Repeatable."),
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
) -> "Recipe":
    """Four-option questions, with talk that helps or misleads."""
    from firsthand.recipes.dialogue import Dialogue

    return Dialogue(scenarios or (), twins, matched)
