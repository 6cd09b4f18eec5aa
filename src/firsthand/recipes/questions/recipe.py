"""The questions recipe: matched sets from narration, or from the watcher's captions of footage."""

import math
from dataclasses import dataclass
from typing import ClassVar

from firsthand.construct.drafter import Drafter
from firsthand.construct.matched.matcher import OPTIONS
from firsthand.construct.matched.set_items import RECIPE
from firsthand.construct.matched.steps import check_step
from firsthand.construct.matched.supply import GUESSED, Supply
from firsthand.construct.matched.top_up import TopUps
from firsthand.construct.recipe import Recipe
from firsthand.construct.recordings import SKIPPED, nothing_to_build
from firsthand.construct.work import Plan, Planned, Work, top_up_notes
from firsthand.recipes.dialogue.unmatched import SingleQuestions
from firsthand.schemas import Progress
from firsthand.workspace import Role

_TOO_LITTLE = (
    "A set needs four different actions, each in a clip that shows none of the others. Narration "
    'must be in English, with a line such as "open the fridge" for each action.'
)


@dataclass(frozen=True)
class Questions(Recipe):
    """It needs no model where there is narration. With `matched` off, a model drafts single
    questions from footage, as the dialogue recipe then does."""

    matched: bool = True
    name: ClassVar[str] = RECIPE
    roles: ClassVar[tuple[Role, ...]] = ("writer", "watcher")
    next_step: ClassVar[str] = "`audit`, then `annotate serve`, or `construct dialogue --dry-run`"

    def start(self, drafter: Drafter, limit: int | None, progress: Progress) -> Work:
        return (_Run if self.matched else SingleQuestions)(drafter, limit)


class _Run(Work):
    def __init__(self, drafter: Drafter, limit: int | None) -> None:
        super().__init__(drafter, limit)
        self._supply = supply = Supply(drafter, self.skipped)
        if not supply.timelines.all:
            causes = (SKIPPED[reason] for reason in self.skipped)
            raise nothing_to_build(causes, "timed narration, or footage")
        self._matcher = supply.matcher(supply.timelines.all)
        self.total = sum(item.origin.recipe == RECIPE for item in supply.live.values())

    def _top_ups(self) -> TopUps:
        return TopUps(self._supply, lambda item: item.is_source_question)

    async def prepare(self) -> None:
        top_ups = self._top_ups()
        self.keep_new(items := await top_ups.checked())
        self._matcher.count_as_used(items)
        self.notes += top_up_notes(len(items), top_ups.short)

    async def advance(self) -> bool:
        """Match what the timelines hold. When that is used up, caption more footage."""
        sets = math.ceil(min(self.wave, self.room / OPTIONS))
        if matches := self._matcher.take(sets):
            finished = await self._supply.finished(self._matcher, matches)
            self.keep_new([item for items in finished for item in items])
        elif not await self._supply.caption(sets):
            self.notes += [f"There is no more to ask. {_TOO_LITTLE}"] * bool(
                self.limit or not self.total
            )
            return False
        return True

    def plan(self) -> Planned:
        top_ups = [top_up.item for top_up in self._top_ups().found]
        steps: Plan = [step for item in top_ups if (step := check_step(self.drafter, item))]
        self._matcher.count_as_used(top_ups)
        items = len(top_ups)
        while items < self.room:
            sets = math.ceil(min(self.wave, (self.room - items) / OPTIONS))
            if matches := self._matcher.take(sets):
                steps += [step for match in matches for step in self._supply.plan_finish(match)[1]]
                items += OPTIONS * len(matches)
            elif captions := self._supply.plan_captions(sets):
                steps += captions
            else:
                break
        return Planned(items, steps, notes=[GUESSED] if self._supply.timelines.captioned else [])
