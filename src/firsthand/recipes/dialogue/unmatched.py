"""Runs that draft one question at a time: questions from footage, then scenarios, then twins."""

import math
from functools import cached_property

from firsthand.construct.drafter import Drafter, together
from firsthand.construct.recordings import SKIPPED, nothing_to_build
from firsthand.construct.window_questions import questions_from
from firsthand.construct.work import Planned, Work
from firsthand.recipes.dialogue.material import TWINNED, Material
from firsthand.recipes.dialogue.method import BUILDERS, Context, twin
from firsthand.recipes.dialogue.plan import plan_dialogue, window_steps
from firsthand.recipes.dialogue.twins import store
from firsthand.recipes.dialogue.utterances import UtterancePool
from firsthand.schemas import Item, balance_positions
from firsthand.schemas.positions import answer_positions


class UnmatchedRun(Work):
    def __init__(self, drafter: Drafter, material: Material) -> None:
        super().__init__(drafter, material.limit)
        self._material, self.skipped, self.total = material, material.skipped, material.total
        self._placed = answer_positions(
            i for i in material.items.values() if not i.is_source_question
        )

    @cached_property
    def _context(self) -> Context:
        return Context(self.drafter, UtterancePool(self.drafter, self._material.utterances))

    def plan(self) -> Planned:
        return plan_dialogue(self.drafter, self._material)

    async def advance(self) -> bool:
        material = self._material
        if pairs := material.take_twins(self.wave):
            built = await together(twin(self.drafter, *pair) for pair in pairs)
            self._place(built)
            material.have[TWINNED] += sum(map(len, built))
        elif material.windows and (short := material.questions_short(self.wave)) > 0:
            await self._ask(min(len(material.windows), math.ceil(short / 2)))
        elif work := material.take(self.wave):
            built = await together(BUILDERS[unit](self._context, q) for unit, q in work)
            self._place(built)
            material.have.update(unit for (unit, _), got in zip(work, built, strict=True) if got)
            self.grow()
        else:
            return False
        self.total = material.total
        return True

    async def _ask(self, count: int) -> None:
        batch = [self._material.windows.popleft() for _ in range(count)]
        drafted = await together(questions_from(self.drafter, window) for window in batch)
        with self.workspace.db.transaction():
            for question in (q for questions in drafted for q in questions):
                if question.id not in self._material.items:
                    self.workspace.items.put(question)
                    self._material.offer(question)

    def _place(self, built: list[list[Item]]) -> None:
        fresh = [item for items in built for item in items]
        fresh = balance_positions(fresh, self.drafter.settings.seed, among=self._placed)
        with self.workspace.db.transaction():
            for item in fresh:
                store(self.workspace, item)
                self._material.offer_twin(item)
        self._placed += answer_positions(fresh)
        self.made += fresh


class SingleQuestions(Work):
    """The source questions alone, two for each window of footage."""

    def __init__(self, drafter: Drafter, limit: int | None) -> None:
        super().__init__(drafter, limit)
        material = Material(drafter, (), None, twins=False)
        self._windows, self.skipped = material.windows, material.skipped
        self.total = sum(bool(question.origin.recipe) for question in material.questions)
        if not (self._windows or self.total):
            raise nothing_to_build((SKIPPED[reason] for reason in +self.skipped), "footage")
        if not self._windows:
            self.notes.append("Unmatched questions are drafted from footage, and none is left.")

    async def advance(self) -> bool:
        count = math.ceil(min(self.wave, self.room / 2, len(self._windows)))
        batch = [self._windows.popleft() for _ in range(count)]
        drafted = await together(questions_from(self.drafter, window) for window in batch)
        self.keep_new([question for questions in drafted for question in questions])
        return bool(batch)

    def plan(self) -> Planned:
        windows = list(self._windows)[: math.ceil(min(max(0, self.room) / 2, len(self._windows)))]
        planned = [window_steps(self.drafter, window) for window in windows]
        steps = [step for own, _ in planned for step in own]
        return Planned(sum(len(questions) for _, questions in planned), steps)
