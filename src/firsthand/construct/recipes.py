"""The recipes by name."""

from collections.abc import Sequence

from firsthand import plugins
from firsthand.construct.drafter import Drafter
from firsthand.construct.work import Recipe, Work
from firsthand.models import Caller
from firsthand.schemas import FirsthandError, Progress
from firsthand.workspace import Workspace

RECIPES = ("dialogue", "sound", "decision", "assist", "questions")


def begin(
    workspace: Workspace,
    caller: Caller,
    recipe: str | Recipe,
    limit: int | None,
    scenarios: Sequence[str],
    twins: bool,
    progress: Progress,
) -> Work:
    """A name stands for its recipe with the default options."""
    if isinstance(recipe, str) and recipe not in RECIPES:
        raise FirsthandError(f"No recipe {recipe!r}. Choose from: {', '.join(RECIPES)}.")
    if limit is not None and limit < 1:
        raise FirsthandError("--limit must be 1 or more.")
    chosen: Recipe
    if recipe == "dialogue":
        chosen = plugins.load("recipes", recipe)(scenarios, twins)
    elif scenarios or twins:
        raise FirsthandError("`scenarios` and `twins` go with the name 'dialogue' alone.")
    elif isinstance(recipe, str):
        chosen = plugins.load("recipes", recipe)()
    else:
        chosen = recipe
    return chosen.start(Drafter(workspace, caller, chosen.name, chosen.roles), limit, progress)
