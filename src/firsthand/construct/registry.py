"""The installed recipes, by name."""

from collections.abc import Sequence
from inspect import signature

from firsthand import plugins
from firsthand.construct.recipe import Recipe
from firsthand.schemas import FirsthandError

RECIPES = plugins.names("recipes")
"""The names of the installed recipes."""


def make_recipe(name: str, **options: object) -> Recipe:
    """The recipe that the entry point `name` gives for these options."""
    recipe = plugins.load("recipes", name)(**options)
    if not isinstance(recipe, Recipe) or getattr(recipe, "name", None) != name:
        cause = f"its entry point must give a firsthand.extend.Recipe whose `name` is {name!r}"
        raise plugins.find("recipes", name).broken(cause)
    return recipe


def chosen_recipe(
    recipe: str | Recipe, limit: int | None, scenarios: Sequence[str], twins: bool
) -> Recipe:
    """The recipe that the arguments of `construct` or `preview` ask for."""
    takes = signature(plugins.load("recipes", recipe)).parameters if isinstance(recipe, str) else ()
    if limit is not None and limit < 1:
        raise FirsthandError("--limit must be 1 or more.")
    options = {name: value for name, value in [("scenarios", scenarios), ("twins", twins)] if value}
    if any(name not in takes for name in options):
        raise FirsthandError("`scenarios` and `twins` go with the name 'dialogue' alone.")
    return make_recipe(recipe, **options) if isinstance(recipe, str) else recipe
