"""The contract of a recipe."""

from collections import Counter
from inspect import getdoc

from firsthand import plugins
from firsthand.construct.dry_run import StandInDrafter
from firsthand.construct.recipe import Recipe
from firsthand.construct.registry import make_recipe
from firsthand.construct.scheduler import RecipeRun
from firsthand.schemas import FirsthandError, quiet
from firsthand.workspace import Workspace


def check_recipe(recipe: str | Recipe, workspace: Workspace, *, limit: int = 2) -> None:
    """Run a recipe against stand-ins for its models, and check what the runner relies on.

    It needs no key and calls no model. The runs are made on scratch copies of the workspace.

    Args:
        recipe: The name of an installed recipe, or a recipe with its options.
        workspace: Holds what the recipe builds from, and none of its items yet.
        limit: How many items to ask for.

    Raises:
        AssertionError: With what the recipe does wrong.
    """
    name = recipe if isinstance(recipe, str) else recipe.name

    def require(holds: object, problem: str) -> None:
        if not holds:
            raise AssertionError(f"The recipe {name!r} {problem}.")

    files = _files(workspace)
    try:
        if isinstance(recipe, str):
            recipe = make_recipe(name)
            described = getdoc(plugins.load("recipes", name)) != getdoc(Recipe)
            require(described, "needs a docstring of its own, which is its command's help")
        with workspace.scratch() as scratch:
            run, drafter = _dry_run(recipe, scratch, limit)
            rerun, _ = _dry_run(recipe, scratch, limit)
        with workspace.scratch() as scratch:
            repeat, repeat_drafter = _dry_run(recipe, scratch, limit)
    except FirsthandError as error:
        raise AssertionError(f"The recipe {name!r} cannot run: {error}") from error

    refused = ", ".join(f"{prompt} ({why})" for prompt, why in drafter.refusals.items())
    require(not refused, f"needs a `stand_in` for each step that refuses made-up text: {refused}")
    require(run.made, "kept no item. Give the workspace something that it can build from")
    require(
        all(item.origin.recipe == name for item in run.made),
        "must put its name in each item's `origin.recipe`, as the origin from `draft` does",
    )
    largest_set = max(Counter(item.set or item.id for item in run.made).values())
    require(
        len(run.made) < limit + largest_set,
        f"made {len(run.made)} items for a limit of {limit}. Set `items_each` in its `Phase`",
    )
    require(
        not rerun.made and rerun.total == run.total,
        "must count its stored items in `run.total` before it drafts, so that a rerun adds none",
    )
    require(
        repeat.made == run.made
        and repeat_drafter.caller.requests.keys() == drafter.caller.requests.keys(),
        "must make the same calls and items each time, or a rerun pays again. Draw lots with "
        "`seeded`, and make ids with `digest`",
    )
    for request in drafter.caller.requests.values():
        require(
            request.about is not None,
            f"must say in `about` what the step {request.prompt.name} is drawn from",
        )
    require(_files(workspace) == files, "wrote in the workspace during a dry run. See `run.dry`")


def _dry_run(recipe: Recipe, scratch: Workspace, limit: int) -> tuple[RecipeRun, StandInDrafter]:
    drafter = StandInDrafter(scratch, recipe.name, recipe.roles, batch=False)
    run = recipe.start(drafter, limit, quiet)
    run.execute()
    return run, drafter


def _files(workspace: Workspace) -> dict[str, tuple[int, int]]:
    """The size and time of each file. Merely reading the store may touch SQLite's index file."""
    files = (path for path in workspace.root.rglob("*") if path.is_file())
    return {
        str(path): (path.stat().st_size, path.stat().st_mtime_ns)
        for path in files
        if not path.name.endswith("-shm")
    }
