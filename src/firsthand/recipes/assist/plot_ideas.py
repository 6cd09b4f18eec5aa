"""`--brainstorm`: plots for a sub-task, with search terms that would find footage of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, count
from pathlib import Path
from typing import ClassVar

import tomlkit

from firsthand.construct.editable_files import write_unless_edited
from firsthand.construct.recipe import Constructed, Recipe, RecipeSummary
from firsthand.construct.runner import construct
from firsthand.construct.scheduler import Phase, RecipeRun
from firsthand.recipes.assist.episode_plans import subtask_named
from firsthand.recipes.assist.steps import Plot, plot_step
from firsthand.schemas import ASSIST_SUBTASKS, Origin, Progress, quiet, seeded
from firsthand.text.words import overlap
from firsthand.workspace import Role, Workspace

PLOTS = "plots"
_EACH = 3
_ALIKE = 0.6
# Each plot is asked for in a place of its own, or a model would set them all in a kitchen.
_PLACES = (
    "a kitchen, a workshop, a garden, an office, a supermarket, a classroom, a garage, a gym, "
    "a laboratory, a campsite, a sewing room, a railway station, a living room, a restaurant, "
    "an art studio, a farm, a building site, a library, a street market, a music room"
)


@dataclass(frozen=True)
class Brainstormed:
    """The result of `brainstorm`: the plots, the files that hold them, and what it spent."""

    plots: list[Plot]
    files: list[Path]
    run: Constructed


@dataclass(frozen=True)
class Brainstorm(Recipe):
    """The limit counts plots, which are shared evenly among the sub-tasks and put in `found`."""

    subtasks: Sequence[str] = ()
    found: list[Plot] = field(default_factory=list)
    name: ClassVar[str] = "assist"
    trial_inputs = None
    roles: ClassVar[tuple[Role, ...]] = ("writer",)
    next_step: ClassVar[str] = "find or film such videos, then `add VIDEO`"

    async def method(self, run: RecipeRun) -> None:
        subtasks = list(dict.fromkeys(map(subtask_named, self.subtasks)) or ASSIST_SUBTASKS)
        run.limit = run.limit or _EACH * len(subtasks)
        places = _PLACES.split(", ")
        orders = [
            seeded(run.drafter.settings.seed, s).sample(places, len(places)) for s in subtasks
        ]
        steps = [
            plot_step(subtask, order[turn])
            for turn in range(len(places))
            for subtask, order in zip(subtasks, orders, strict=True)
        ]
        if run.limit > len(steps):
            run.advise(f"A sub-task gets at most {len(places)} plots.")
        found = [] if run.dry else self.found

        def keep_unlike(_: object, drafts: list[tuple[Plot, Origin] | None]) -> None:
            for plot, _origin in filter(None, drafts):
                if any(overlap(plot.plot, other.plot) >= _ALIKE for other in found):
                    run.skipped["repeated"] += 1
                else:
                    found.append(plot)
            run.total = run.estimated_items = len(found)
            run.grow()

        await run.in_waves(Phase(steps, run.drafter.draft, keep_unlike))

    def save(self, workspace: Workspace, result: Constructed) -> Brainstormed:
        """Write the plots that a run has found, in a file for each sub-task.

        If a person has changed that file, they go in a numbered one beside it.
        """
        files = []
        for subtask in dict.fromkeys(plot.subtask for plot in self.found):
            own = [p.model_dump(mode="json") for p in self.found if p.subtask == subtask]
            text, names = tomlkit.dumps({"plots": own}), (f"{subtask}-{n}" for n in count(2))
            paths = (workspace.root / PLOTS / f"{name}.toml" for name in chain([subtask], names))
            files.append(next(path for path in paths if write_unless_edited(workspace, path, text)))
        return Brainstormed(self.found, files, result)

    def summary(self, workspace: Workspace, result: Constructed) -> RecipeSummary:
        rows = [(plot.subtask, plot.plot, "; ".join(plot.search_terms)) for plot in self.found]
        saved = (
            f"Saved {len(rows):,} plot{'' if len(rows) == 1 else 's'} in {workspace.root / PLOTS}."
        )
        header = "Sub-task", "Plot", "Search terms"
        return RecipeSummary(self.save(workspace, result), header, rows, saved)


def brainstorm(
    workspace: Workspace,
    subtasks: Sequence[str] = (),
    *,
    limit: int | None = None,
    budget: float | None = None,
    progress: Progress = quiet,
) -> Brainstormed:
    """Have the writer invent plots to look for footage of, and save them in `plots/SUBTASK.toml`.

    Args:
        workspace: Names the writer, and receives the files. It needs no footage.
        subtasks: Some of `ASSIST_SUBTASKS`. With none given, all of them.
        limit: How many plots to write in all. By default, three for each sub-task.
        budget: The most US dollars to spend.
        progress: Is called with each line of progress.
    """
    recipe = Brainstorm(subtasks)
    run = construct(workspace, recipe, limit=limit, budget=budget, progress=progress)
    return recipe.save(workspace, run)
