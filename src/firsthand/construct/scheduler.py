"""One run of a recipe: its waves, its limit, and the storing of its items."""

import math
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from inspect import isawaitable
from itertools import islice
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ValidationError

from firsthand.construct.call_log import untraced
from firsthand.construct.drafter import Drafter, together
from firsthand.construct.translation import (
    kept_phrases,
    require_large_writer,
    reworded,
    translate_phrases,
)
from firsthand.schemas import FirsthandError, Item, Progress, explain
from firsthand.text.languages import checking_in
from firsthand.text.words import looks_english
from firsthand.workspace import SETTINGS_FILE

P = TypeVar("P")
R = TypeVar("R")
S = TypeVar("S", bound=BaseModel)

# Waves start small, so that a tight budget buys whole items and not captions alone.
_FIRST_WAVE, _LARGEST_WAVE = 8, 2048
# With --batch each step of a wave may take a day, so there are as few as memory allows.
_BATCH_WAVE = 50_000
# "Not here" is a fair answer, and is asked once. But it is paid for, so a pilot must end.
_DECLINES_A_DROP = 4
_MOST_HELD = 5000  # items


@dataclass
class Phase(Generic[P, R]):
    """One sort of work in a recipe, such as "caption a window" or "word a question".

    Args:
        parts: What to work on. Either an iterable, or a function that is given how many parts the
            next wave has room for and returns them. No parts means nothing to do at present.
        work: Does one part. The parts of a wave run at the same time. Without it, each part is its
            own result.
        then: Is given a wave's parts and their results, and may be async. Without it, each result
            must be an item, a list of items or None, and the run keeps the items.
        items_each: How many items a part should give, so that a wave stays within the limit.
        completes: Whether it adds to the items of an earlier wave. A trial makes one wave of items,
            and then one of this phase.
    """

    parts: Iterable[P] | Callable[[int], Iterable[P]]
    work: Callable[[P], Awaitable[R]] | None = None
    then: Callable[[Sequence[P], list[R]], object] | None = None
    items_each: int = 1
    completes: bool = False

    def take(self, count: int) -> Sequence[P]:
        """The parts for the next wave."""
        if callable(self.parts):
            return list(self.parts(count))  # a generator would never count as empty
        self.parts = iter(self.parts)
        return list(islice(self.parts, count))


class RecipeRun:
    """What a recipe's `method` is given. A dry run gets the same, on a scratch copy of the store.

    Attributes:
        drafter: Makes the model calls.
        workspace: The workspace. Write files only under its `root`, which is a temporary folder
            in a dry run.
        limit: How many of the recipe's items the workspace should hold, or None for no limit.
        total: How many it holds. The method sets this first, and `keep` adds to it.
        made: The items that this run has added or revised, unless it has let go of them.
        wave: The most parts that the next wave may have.
        skipped: Counts of what was left out, by reason.
        notes: Shown to the user after a real run.
        estimate_notes: Shown to the user after a dry run.
        estimated_items: What a dry run reports as new items, if that is not those in `made`.
        waiting: What the user must do before a later run can go on, such as film a script. A run
            that ends so has not failed.
        gave_up: Whether it ended because too many drafts were dropped, or steps declined.
        progress: Shows a line of progress.
    """

    def __init__(
        self,
        method: Callable[["RecipeRun"], Awaitable[None]],
        drafter: Drafter,
        limit: int | None,
        progress: Progress,
        fixed_phrases: Mapping[str, str] | None = None,
    ) -> None:
        self._method, self.drafter, self.workspace = method, drafter, drafter.workspace
        self.limit, self.progress = limit, progress
        self.total = 0
        self.made: list[Item] = []
        self._let_go: Counter[str] = Counter()
        self.wave = _BATCH_WAVE if drafter.caller.batch else _FIRST_WAVE
        self.skipped: Counter[str] = Counter()
        self.notes: list[str] = []
        self.estimate_notes: list[str] = []
        self.estimated_items: int | None = None
        self.waiting: str | None = None
        self.gave_up = False
        self._fixed_phrases = {} if drafter.language.is_english else fixed_phrases or {}
        # A top-up stores items before the first wave.
        drafter.phrases = kept_phrases(drafter, self._fixed_phrases)

    @property
    def dry(self) -> bool:
        """Whether this is a dry run, which should skip slow work such as rendering clips."""
        return self.drafter.dry

    @property
    def room(self) -> float:
        """How many more items the limit allows."""
        return math.inf if self.limit is None else self.limit - self.total

    def advise(self, note: str) -> None:
        """Show a note after a real run and after a dry run alike."""
        self.notes.append(note)
        self.estimate_notes.append(note)

    def settings_of(self, schema: type[S]) -> S:
        """The recipe's own table in the settings, `[recipes.NAME]`, read as `schema`."""
        name = self.drafter.recipe
        table = self.workspace.settings.recipes.get(name, {})
        try:
            return schema.model_validate(table, extra="forbid")
        except ValidationError as error:
            problem = explain(error).replace("Extra inputs are not permitted", "no such setting")
            raise FirsthandError(
                f"{SETTINGS_FILE}, [recipes.{name}]: {problem}. "
                f"It takes: {', '.join(schema.model_fields)}."
            ) from None

    def execute(self) -> None:
        """Run the method to its end. Ctrl-C lets the calls under way be stored first."""
        self.workspace.db.expect_many_rows(megabytes=64)
        self.drafter.caller.run(self._main())

    async def _main(self) -> None:
        require_large_writer(self.drafter)
        with checking_in(language := self.drafter.language, self.drafter.checks_not_run):
            try:
                await self._method(self)
            finally:
                self.drafter.calls.write()
            asks_in_english = (looks_english(item.question) for item in self.made)
            if not (language.is_english or self.dry) and (count := sum(asks_in_english)):
                self.notes.append(
                    f"Items whose question is in English and not in {language.name}: {count:,}. "
                    "Questions that were in the workspace already are not translated."
                )

    async def _has_phrases(self) -> bool:
        """Have the recipe's fixed phrases translated, if that is still to do."""
        if not (done := await translate_phrases(self.drafter, self._fixed_phrases)):
            self.notes.append("Nothing was drafted, as the fixed phrases were not translated.")
        return done

    async def in_waves(self, *phases: Phase[Any, Any]) -> bool:
        """Work until the limit is reached, the calls are stopped, or too many drafts are dropped.

        Each wave belongs to the first of `phases` that has parts. So a phase that is listed later,
        such as captioning more footage, is paid for only when those before it have run out.

        Returns:
            True if it ended because no phase had any parts left.
        """
        drafter = self.drafter
        drafter.caller.report()
        most_drops = (self.limit or math.inf) * drafter.settings.construction.drops_per_item
        while not drafter.caller.stopped and self.room > 0 and await self._has_phrases():
            if max(drafter.new_drops, drafter.new_declines / _DECLINES_A_DROP) >= most_drops:
                self.gave_up = True
                break
            if not await self._one_wave(phases):
                return True
        return False

    async def _one_wave(self, phases: Sequence[Phase[Any, Any]]) -> bool:
        for phase in phases:
            if parts := phase.take(math.ceil(min(self.wave, self.room / phase.items_each))):
                work = phase.work and partial(self._work, phase.work)
                results = await together(map(work, parts)) if work else list(parts)
                if phase.then:
                    if isawaitable(rest := phase.then(parts, results)):
                        await rest
                else:
                    self.keep(items_in(results))
                self.drafter.calls.write()
                return True
        return False

    async def _work(self, work: Callable[[P], Awaitable[R]], part: P) -> R:
        return await work(part)

    def keep(self, items: Iterable[Item], *, replace: bool = False) -> list[Item]:
        """`store` the items, `count` them, and `grow` the next wave. Returns those stored."""
        stored = self.store(items, replace=replace)
        self.count(stored)
        self.grow()
        return stored

    def store(self, items: Iterable[Item], *, replace: bool = False) -> list[Item]:
        """Put items in the workspace, all or none, and return those that are new or changed.

        An item that is already there stays as it is unless `replace` is set, because people may
        have voted on it. A person's revision is never replaced, so before paying for a new draft,
        ask `workspace.edits.stands(item_id)`.
        """
        store, calls = self.workspace.items, self.drafter.calls
        traced = [reworded(item, self.drafter.phrases) for item in items]
        items = list(map(_without_calls, traced))
        with self.workspace.db.transaction():
            if replace:
                stored = [item for item in items if self.workspace.edits.put_draft(item)]
            else:
                stored = store.put_new(items)
            new = {item.id for item in stored}
            for item in filter(calls.of_item, traced):
                # An item that was there already gets the calls that have just made it again.
                if item.id in new or store.revision(item.id, 1).content() == item.content():
                    calls.link(item.id, calls.of_item(item))
        return stored

    def count(self, items: Sequence[Item]) -> None:
        """Count stored items as this run's, toward its limit."""
        self.made += items
        self.total += len(items)

    def let_go_of_made(self) -> None:
        """Keep only the counts of `made`, if it has grown large. For a recipe that makes more
        items than memory would hold. A trial reads them all, and so does a translated run."""
        reads_them = self.drafter.in_trial or not self.drafter.language.is_english
        if len(self.made) > _MOST_HELD and not reads_them:
            self._let_go, self.made = self.made_counts, []

    @property
    def made_counts(self) -> Counter[str]:
        """How many items this run has added or revised, by scenario or task."""
        return self._let_go + Counter(map(_counted_as, self.made))

    def direct_waves(self) -> Iterator[int]:
        """The sizes of the waves in which direct calls would do the next wave's work.

        A run through a folder does them all at once, to save rounds. If a choice depends on where
        waves end, make it for each of these in turn, and both runs give the same items.
        """
        size, left = _FIRST_WAVE if self.drafter.caller.batch_dir else self.wave, self.wave
        while left > 0:
            yield min(size, left)
            size, left = min(2 * size, _LARGEST_WAVE), left - size

    def grow(self) -> None:
        """Let the next wave be twice as large."""
        self.wave = max(self.wave, min(2 * self.wave, _LARGEST_WAVE))


def _without_calls(item: Item) -> Item:
    origin = untraced(item.origin)
    return item if origin is item.origin else item.model_copy(update={"origin": origin})


def _counted_as(item: Item) -> str:
    return (item.is_source_question and item.task) or item.group


def items_in(results: Iterable[Item | Iterable[Item] | None]) -> list[Item]:
    """The items in a wave's results, each of which is an item, several, or None."""
    items: list[Item] = []
    for result in results:
        items += [result] if isinstance(result, Item) else result or ()
    return items


def top_up_notes(added: int, short: int) -> list[str]:
    """What to tell the user after `added` lost siblings were replaced and `short` were not."""
    notes = []
    if added:
        notes.append(f"Topped up sets that had lost siblings. New items in them: {added:,}.")
    if short:
        notes.append(
            f"Lost siblings for which there is no other clip: {short:,}. `release` leaves out as "
            "much of their sets as the proof needs."
        )
    return notes
