"""How a trial's run differs from a real one: it makes one wave of items, and replaces no drop.

A real run goes on until it has enough, so a prompt that fails often would get other subjects than
one that does not.
"""

from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

from firsthand.construct.drafter import Drafter
from firsthand.construct.recipe import Recipe
from firsthand.construct.scheduler import Phase, RecipeRun
from firsthand.schemas import Item, Progress, set_key

TRIAL_ITEMS = 30
"""The limit of a trial that is given none."""

_dropped_here: ContextVar[set[str]] = ContextVar("dropped_here")


class TrialDrafter(Drafter):
    """Tells the part of a wave that is at work of each draft that it drops."""

    in_trial = True

    def drop(self, key: str, step: str, subject: str, *args: Any, **named: Any) -> None:
        super().drop(key, step, subject, *args, **named)
        _dropped_here.get(set()).add(subject)


class TrialRun(RecipeRun):
    """Ends `in_waves` with the first wave that keeps its items, however few passed.

    Attributes:
        subjects: The parts of such waves.
        passed: How many of them gave items.
        first_try: How many did so with no draft dropped.
        asked_before: How many requests came before the first such wave, or None if none came.
    """

    def __init__(self, recipe: Recipe, drafter: Drafter, limit: int, progress: Progress) -> None:
        super().__init__(recipe.method, drafter, limit, progress, recipe.fixed_phrases)
        self.wave = limit
        self.subjects = self.passed = self.first_try = 0
        self.asked_before: int | None = None
        self._kept = self._ended = False

    def count(self, items: Sequence[Item]) -> None:
        super().count(items)
        self._kept = True

    def grow(self) -> None:
        self._kept = True

    def direct_waves(self) -> Iterator[int]:
        yield self.wave

    async def in_waves(self, *phases: Phase[Any, Any]) -> bool:
        self._kept = self._ended = False
        return await super().in_waves(*phases) and not self._ended

    async def _one_wave(self, phases: Sequence[Phase[Any, Any]]) -> bool:
        total, made, asked = self.total, len(self.made), self.drafter.caller.asked
        wave = _WatchedWave()
        _dropped_here.set(wave.dropped_later)
        if not await super()._one_wave([wave.watching(phase) for phase in phases]):
            return False
        if not (self._kept or len(self.made) > made):
            return True
        passed, first_try = wave.outcome(self.made[made:])
        self.subjects += wave.parts
        self.passed += passed
        self.first_try += first_try
        self.asked_before = asked if self.asked_before is None else self.asked_before
        self.total = total
        await super()._one_wave([phase for phase in phases if phase.completes])
        # What failed takes up room too, in case the recipe has more waves of another sort.
        self.total, self._ended = total + wave.planned, True
        return False


class _WatchedWave:
    """What became of each part of one wave."""

    def __init__(self) -> None:
        self.parts = self.planned = self._with_items = self._without_drops = 0
        self.dropped_later: set[str] = set()

    def watching(self, phase: Phase[Any, Any]) -> Phase[Any, Any]:
        def take(count: int) -> Sequence[Any]:
            parts = phase.take(count)
            self.parts, self.planned = len(parts), len(parts) * phase.items_each
            return parts

        async def work(part: object) -> object:
            assert phase.work
            _dropped_here.set(dropped := set[str]())  # each part is a task, with its own context
            result = await phase.work(part)
            items = result if isinstance(result, list | tuple) else [result]
            if any(isinstance(item, Item) for item in items):
                self._with_items += 1
                self._without_drops += not dropped
            return result

        return replace(phase, parts=take, work=work if phase.work else None)

    def outcome(self, made: Sequence[Item]) -> tuple[int, int]:
        """How many parts passed, and how many of them at the first try."""
        if self._with_items:
            return self._with_items, self._without_drops
        # The recipe writes its items after the parts' own work, so they are only counted.
        passed = min(self.parts, len({set_key(item) or item.id for item in made}))
        return passed, max(0, min(passed, self.parts - len(self.dropped_later)))
