"""`--brainstorm`: plots for a sub-task, with search terms that would find footage of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

import tomlkit

from firsthand.construct.drafter import Drafter, together
from firsthand.construct.runner import Constructed, construct
from firsthand.construct.work import Planned, Work
from firsthand.recipes.assist.episode_plans import subtask_named
from firsthand.recipes.assist.steps import Plot, plot_step
from firsthand.schemas import ASSIST_SUBTASKS, Progress, quiet, seeded
from firsthand.schemas.text import overlap
from firsthand.workspace import Role, Workspace, write_whole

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
    plots: list[Plot]
    files: list[Path]
    run: Constructed


@dataclass(frozen=True)
class Brainstorm:
    """The limit counts plots, which are shared evenly among the sub-tasks and put in `found`."""

    subtasks: Sequence[str] = ()
    found: list[Plot] = field(default_factory=list)
    name: ClassVar[str] = "assist"
    roles: ClassVar[tuple[Role, ...]] = ("writer",)

    def start(self, drafter: Drafter, limit: int | None, progress: Progress) -> Work:
        subtasks = list(dict.fromkeys(map(subtask_named, self.subtasks)) or ASSIST_SUBTASKS)
        return _BrainstormRun(drafter, limit or _EACH * len(subtasks), subtasks, self.found)


def brainstorm(
    workspace: Workspace,
    subtasks: Sequence[str] = (),
    *,
    limit: int | None = None,
    budget: float | None = None,
    progress: Progress = quiet,
) -> Brainstormed:
    """Write `plots/SUBTASK.toml`, with three plots for each sub-task or `limit` in all."""
    recipe = Brainstorm(subtasks)
    run = construct(workspace, recipe, limit=limit, budget=budget, progress=progress)
    files = []
    for subtask in dict.fromkeys(plot.subtask for plot in recipe.found):
        own = [p.model_dump(mode="json") for p in recipe.found if p.subtask == subtask]
        files.append(workspace.root / PLOTS / f"{subtask}.toml")
        files[-1].parent.mkdir(exist_ok=True)
        write_whole(files[-1], tomlkit.dumps({"plots": own}))
    return Brainstormed(recipe.found, files, run)


class _BrainstormRun(Work):
    def __init__(
        self, drafter: Drafter, limit: int, subtasks: list[str], found: list[Plot]
    ) -> None:
        super().__init__(drafter, limit)
        self._found = found
        places = _PLACES.split(", ")
        orders = [seeded(drafter.settings.seed, s).sample(places, len(places)) for s in subtasks]
        self._steps = [
            plot_step(subtask, order[turn])
            for turn in range(len(places))
            for subtask, order in zip(subtasks, orders, strict=True)
        ]
        if limit > len(self._steps):
            self.notes.append(f"A sub-task gets at most {len(places)} plots.")

    def plan(self) -> Planned:
        steps = self._steps[: self.limit]
        return Planned(len(steps), list(steps))

    async def advance(self) -> bool:
        count = int(min(self.wave, self.room))
        steps, self._steps = self._steps[:count], self._steps[count:]
        for plot, _ in filter(None, await together(map(self.drafter.draft, steps))):
            alike = any(overlap(plot.plot, other.plot) >= _ALIKE for other in self._found)
            self.skipped["repeated"] += alike
            self._found += [] if alike else [plot]
        self.total = len(self._found)
        self.grow()
        return bool(self._steps)
