"""The flags of `firsthand construct assist`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from firsthand.construct.recipe import Recipe


def command(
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
    batch: bool = False,
) -> "Recipe":
    """Episodes that guide a user over many turns."""
    from firsthand.recipes.assist import Assist, EditedPlans, FurtherReferences
    from firsthand.recipes.assist.plot_ideas import Brainstorm
    from firsthand.schemas import FirsthandError

    jobs = {"--brainstorm": brainstorm, "--plan": plan, "--references": references}
    given = [flag for flag, value in (jobs | {"--gesture": gesture}).items() if value]
    if subtask and (plan or references):
        given.append("--subtask")
    if len(given) > 1:
        raise FirsthandError(f"{given[0]} does not go with {given[1]}. Run one, then the other.")
    if brainstorm and batch:
        raise FirsthandError("--brainstorm makes only a few calls. Leave out --batch.")
    if brainstorm:
        return Brainstorm(subtask or ())
    if plan:
        return EditedPlans(plan)
    if references:
        return FurtherReferences(references)
    return Assist(subtask or (), gesture)
