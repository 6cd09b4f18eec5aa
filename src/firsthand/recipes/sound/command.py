"""The flags of `firsthand construct sound`."""

from typing import TYPE_CHECKING, Annotated

import typer

from firsthand.recipes.flags import Matched

if TYPE_CHECKING:
    from firsthand.construct.recipe import Recipe


def command(
    task: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Only this task, such as counting. Repeatable."),
    ] = None,
    matched: Matched = None,
) -> "Recipe":
    """Open questions about what is heard."""
    from firsthand.recipes.sound import Sound

    return Sound(task or (), matched)
