"""The flags of `firsthand construct questions`."""

from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from firsthand.construct.recipe import Recipe


def command(
    types: Annotated[
        list[str] | None,
        typer.Option(
            "--type",
            metavar="NAME",
            help="Only this type of question, ours or your own. Repeatable.",
        ),
    ] = None,
    unmatched: Annotated[
        bool, typer.Option("--unmatched", help="Have a model draft single questions from footage.")
    ] = False,
) -> "Recipe":
    """Matched sets of four-option questions. From narration, it needs no model."""
    from firsthand.recipes.questions import Questions

    return Questions(matched=not unmatched, types=tuple(types or ()))
