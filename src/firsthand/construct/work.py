"""A run whose recipe schedules its own waves and plans its own dry run."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from firsthand.construct.blind_trials import Trial
from firsthand.construct.drafter import Drafter, Step
from firsthand.construct.scheduler import Phase, RecipeRun
from firsthand.construct.scheduler import top_up_notes as top_up_notes
from firsthand.schemas import Item, quiet

STAND_IN = "(a sentence of about this length, which an earlier step of the run will have written)"

Plan: TypeAlias = list[Step[Any, Any] | Trial]


class Planned(NamedTuple):
    items: int
    steps: Plan
    other_cost: float | None = 0.0
    notes: Sequence[str] = ()


class Work(RecipeRun):
    def __init__(self, drafter: Drafter, limit: int | None) -> None:
        super().__init__(self._waves, drafter, limit, quiet)

    async def _waves(self, _: RecipeRun) -> None:
        try:
            await self.prepare()
            await self.in_waves()
        finally:
            await self.finish()

    async def _one_wave(self, phases: Sequence[Phase[Any, Any]]) -> bool:
        return await self.advance()

    def keep(self, items: Any, *, replace: bool = True) -> list[Item]:
        return super().keep(items, replace=replace)

    def keep_new(self, items: Sequence[Item]) -> None:
        self.keep(items, replace=False)

    async def prepare(self) -> None:
        """What is due before the first wave, even if the workspace has enough items."""

    async def finish(self) -> None:
        """What is due after the last wave, however the run ends."""

    async def advance(self) -> bool:
        raise NotImplementedError

    def plan(self) -> Planned:
        raise NotImplementedError
