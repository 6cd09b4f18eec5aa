"""A run of the dialogue recipe in matched sets.

Questions that came without sets are built first, one at a time, and then the sets. Last comes
footage that was too short to match, one question at a time again.
"""

import math
from collections import Counter, deque
from collections.abc import Sequence
from typing import NamedTuple

from firsthand.construct.drafter import Drafter, together
from firsthand.construct.matched.matcher import OPTIONS, Match
from firsthand.construct.matched.steps import check_step
from firsthand.construct.matched.supply import GUESSED, Supply
from firsthand.construct.matched.timelines import Timeline
from firsthand.construct.matched.top_up import TopUps
from firsthand.construct.scheduler import RecipeRun
from firsthand.construct.work import Plan, Planned, top_up_notes
from firsthand.recipes.dialogue.material import TWINNED, Material, Unit
from firsthand.recipes.dialogue.set_jobs import SIZES, Job, SourceSets, rewrites
from firsthand.recipes.dialogue.unmatched import UnmatchedRun
from firsthand.schemas import Item, video_of
from firsthand.schemas.scenarios import MULTIMODAL

_UNMATCHED = (
    "Unmatched items: {count:,}. Their questions were imported without sets, or their footage "
    "gave no set: it is too short to match, or the watcher refused its clips. The audit cannot "
    "prove that they need the video."
)
_NO_MULTIMODAL = (
    "No multimodal set was found. One needs two clips of a recording that each show two different "
    "things being handled. Longer recordings have more of them."
)
_NARRATION_UNUSED = (
    "The narration serves as notes on the imported questions. For matched sets from it, run "
    "`construct questions` first."
)


class MatchedRun(UnmatchedRun):
    def __init__(self, drafter: Drafter, material: Material) -> None:
        super().__init__(drafter, material)
        self._supply = supply = Supply(drafter, Counter())
        own = [i for i in supply.live.values() if i.scenario and i.origin.recipe == "dialogue"]
        self._have = Counter(item.scenario for item in own)
        self._foreseen = 0
        self._count()
        self._footage_only = False
        timelines = self._usable_timelines()
        self._sources = SourceSets(supply, material.units, self._usable)
        self._cells: deque[list[Item]] = deque()
        self._none_multimodal = False
        self._matchers = {
            False: supply.matcher(timelines),
            True: supply.matcher(timelines, multimodal=True),
        }

    def _usable_timelines(self) -> list[Timeline]:
        """Calls cost money, and an item without footage cannot be annotated. So where any narration
        has footage the rest waits for its own, and narration that came with imported questions is
        not drawn on unasked."""
        supply = self._supply
        timelines = [t for t in supply.timelines.all if self.drafter.barred.isdisjoint(t.sources)]
        if (
            self._material.questions
            and not supply.live
            and not all(timeline.raw for timeline in timelines)
        ):
            self.notes.append(_NARRATION_UNUSED)
            return [timeline for timeline in timelines if timeline.raw]
        self._footage_only = any(timeline.recording and not timeline.raw for timeline in timelines)
        usable = [
            timeline for timeline in timelines if timeline.recording or not self._footage_only
        ]
        self.skipped["narration-without-footage"] += len(timelines) - len(usable)
        return usable

    def _usable(self, question: Item) -> bool:
        recording = self.workspace.footage.get(question.clip.recording or "")
        sources = {question.source, recording.source if recording else question.source}
        return self.drafter.barred.isdisjoint(sources) and bool(recording or not self._footage_only)

    def _count(self) -> None:
        self._material.others = self._have.total() + self._foreseen
        self.total = self._material.total

    def _top_ups(self) -> TopUps:
        scenarios = {None, *(name for unit in self._material.units for name in unit)}
        return TopUps(self._supply, lambda item: item.scenario in scenarios)

    async def prepare(self) -> None:
        """Mend the sets that there are, whatever the limit."""
        top_ups, said = self._top_ups(), list(rewrites(self._supply, self._material.units))
        items = await top_ups.checked()
        self._matchers[False].count_as_used(items)
        for written in await together(write(self._context) for write, _ in said):
            items += written
        self.notes += top_up_notes(self._store(items), top_ups.short)
        await self._write(self._sources.stale, replace=True)

    async def advance(self) -> bool:
        """Write for the sets at hand. For more, match the timelines, and then caption footage."""
        if await super().advance():
            return True
        match self._next():
            case _Unfinished(crossed, matches):
                sets = await self._supply.finished(self._matchers[crossed], matches)
                sets = [own for own in sets if own[0].id not in self._supply.stored]
                self._store([item for items in sets for item in items if not crossed])
                self._offer(sets, crossed)
            case []:
                answering = self._supply.answering(self._matchers[False], lambda: self._sets_wanted)
                if await RecipeRun._one_wave(self, [answering]):
                    return True
                return await self._supply.caption(self._sets_wanted) or self._release_held()
            case jobs:
                await self._write(jobs)
                self.grow()
        return True

    async def finish(self) -> None:
        if count := sum(not item.set for item in self.made):
            self.notes.append(_UNMATCHED.format(count=count))
        elif self._none_multimodal and self.made and not self._have[MULTIMODAL]:
            self.notes.append(_NO_MULTIMODAL)

    def plan(self) -> Planned:
        """As `prepare` and `advance` go, with every check passed and every draft kept."""
        drafter, supply, top_ups = self.drafter, self._supply, self._top_ups().found
        steps: Plan = [step for item, _ in top_ups if (step := check_step(drafter, item))]
        self._matchers[False].count_as_used([item for item, _ in top_ups])
        mended = [job for _, job in rewrites(supply, self._material.units)]
        before, free = self.total, self._context.utterances.free
        steps += [
            step for job in (*mended, *self._sources.stale) for step in job.plan(drafter, True)
        ]
        self._have.update(item.scenario for item, _ in top_ups if item.scenario)
        self._have.update(item.scenario for job in mended for item in job.siblings)
        self._count()
        steps += self._plan_unmatched()
        while self.room > 0:
            match self._next():
                case _Unfinished(crossed, matches):
                    planned = [supply.plan_finish(match) for match in matches]
                    steps += [step for _, own in planned for step in own]
                    supply.add([item for items, _ in planned for item in items])
                    self._offer([items for items, _ in planned], crossed)
                case []:
                    if not (captions := supply.plan_captions(self._sets_wanted)):
                        break
                    steps += captions
                case jobs:
                    for job in jobs:
                        steps += job.plan(drafter, imported=free > 0)
                        free -= job.utterances
                        _add(self._have, job.unit)
                    self._count()
                    self.grow()
        if self.room > 0 and self._release_held():
            steps += self._plan_unmatched()
        return Planned(
            self.total - before, steps, notes=[GUESSED] * bool(supply.timelines.captioned)
        )

    def _plan_unmatched(self) -> Plan:
        before, planned = self.total, super().plan() if self.room > 0 else Planned(0, [])
        self._foreseen += before + planned.items - self._material.total
        self._count()
        return planned.steps

    @property
    def _sets_wanted(self) -> float:
        return min(self.wave, self.room / OPTIONS)

    def _next(self) -> "_Unfinished | list[Job]":
        """The next wave of jobs, or the matches that must be finished before it. With no jobs, more
        footage must be captioned.

        Under a limit each job gets a set of its own while there are enough, so a pilot is varied.
        Otherwise every set serves every scenario.
        """
        timelines, varied = self._supply.timelines, self.limit is not None
        may_caption = timelines.pending and timelines.captioned < (self.limit or 0)
        for crossed in (True, False):
            wave = self._wave(most_crossed=math.inf if crossed else len(self._cells))
            plain = len(wave) - wave.count(TWINNED)
            if crossed:
                short = wave.count(TWINNED) - len(self._cells)
            elif varied:
                short = plain - len(self._sources.unused)
            else:
                short = 0 if self._sources.any_open else math.ceil(plain / len(SIZES))
            if matches := self._matchers[crossed].take(short):
                return _Unfinished(crossed, matches)
            if short > 0 and may_caption:
                return []
            self._none_multimodal |= crossed and short > 0 and not self._cells
        jobs, units = list[Job](), list(self._material.units)
        have, room = self._have.copy(), self.room
        while units and room > 0 and len(jobs) < self.wave:
            if job := self._job(unit := _emptiest(units, have, room), varied):
                jobs.append(job)
                room -= _add(have, unit)
            else:
                units.remove(unit)
        return jobs

    def _wave(self, most_crossed: float) -> list[Unit]:
        """What the next wave would write, if there were sets for all of it."""
        wave, have, room = list[Unit](), self._have.copy(), self.room
        units, crossed = self._material.units, 0
        while room > 0 and len(wave) < self.wave:
            if not (units := [u for u in units if u != TWINNED or crossed < most_crossed]):
                break
            wave.append(unit := _emptiest(units, have, room))
            crossed += unit == TWINNED
            room -= _add(have, unit)
        return wave

    def _job(self, unit: Unit, varied: bool) -> Job | None:
        if unit == TWINNED:
            return Job(unit, self._cells.popleft()) if self._cells else None
        fresh = self._sources.take(unit, used=False) if varied else None
        return fresh or self._sources.take(unit, used=True)

    def _offer(self, sets: Sequence[list[Item]], crossed: bool) -> None:
        for items in sets:
            (self._cells.append if crossed else self._sources.offer)(items)

    async def _write(self, jobs: Sequence[Job], *, replace: bool = False) -> None:
        written = await together(job.write(self._context) for job in jobs)
        self._store([item for items in written for item in items], replace=replace)

    def _store(self, items: Sequence[Item], *, replace: bool = False) -> int:
        """Gives the number stored. Without `replace`, known items stay as they are."""
        items = [item for item in items if replace or item.id not in self._supply.stored]
        with self.workspace.db.transaction():
            changed = [item for item in items if self.workspace.items.put(item) != "unchanged"]
        own = [item for item in changed if item.scenario]
        self._have.update(item.scenario for item in own if item.id not in self._supply.live)
        self._supply.add(changed)
        self.made += own
        self._count()
        return len(changed)

    def _release_held(self) -> bool:
        """Open the footage that is in no set to single questions. False if there is none."""
        matched = {video_of(item) for item in self._supply.stored.values() if item.set}
        return self._material.release_held(matched)


class _Unfinished(NamedTuple):
    """`crossed` matches are multimodal."""

    crossed: bool
    matches: list[Match]


def _emptiest(units: Sequence[Unit], have: Counter[str | None], room: float) -> Unit:
    """The on-topic and off-topic pair is two sets, so it waits if that would pass the limit by more
    than the rounding of one."""
    return min(units, key=lambda unit: (SIZES[unit] - room >= OPTIONS, have[unit[0]]))


def _add(have: Counter[str | None], unit: Unit) -> int:
    have.update(dict.fromkeys(unit, SIZES[unit] // len(unit)))
    return SIZES[unit]
