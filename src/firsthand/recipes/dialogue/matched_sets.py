"""The dialogue recipe in matched sets: which sets to match and to write for in each wave."""

import math
from collections import Counter, deque
from collections.abc import Sequence

from firsthand.construct.drafter import together
from firsthand.construct.matched.matcher import OPTIONS
from firsthand.construct.matched.set_builder import SetBuilder
from firsthand.construct.matched.siblings import Match
from firsthand.construct.matched.timelines import Timeline
from firsthand.construct.matched.top_up import TopUps
from firsthand.construct.recordings import in_turn
from firsthand.construct.scheduler import Phase, RecipeRun, items_in, top_up_notes
from firsthand.recipes.dialogue.planned_sets import PlannedStretch, SetPlanner
from firsthand.recipes.dialogue.scenario_items import TWINNED, Unit
from firsthand.recipes.dialogue.set_jobs import SIZES, SetJob, SourceSets, rewrites
from firsthand.recipes.dialogue.unmatched_items import UnmatchedItems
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


class MatchedSets:
    """The phases that make matched sets: `plan_sets`, `match_clips`, `write_dialogues` and
    `read_recordings`.

    A multimodal set is planned or matched for its scenario alone. The other scenarios are written
    over sets of source questions. Under a limit each gets a set of its own while there are enough,
    so a pilot is varied. With no limit, or where a large watcher must see the clips of every set
    that is made from captions, every set serves every scenario.
    """

    def __init__(self, run: RecipeRun, singles: UnmatchedItems) -> None:
        self._run, self._units, self._context = run, singles.units, singles.context
        self._builder = builder = SetBuilder(run.drafter, Counter())
        builder.timelines.skipped = run.skipped  # `singles` has counted the recordings
        own = [i for i in builder.live.values() if i.scenario and i.origin.recipe == "dialogue"]
        self._have = Counter(item.scenario for item in own)
        run.total = singles.total + len(own)  # unlike `singles`, this leaves out rejected siblings
        self._footage_only = False
        timelines = self._usable_timelines(has_questions=bool(singles.questions))
        self._question_matcher = builder.matcher(timelines)
        self._planner = SetPlanner(builder, timelines)
        planned = set(self._planner.timelines)
        unplanned = [timeline for timeline in timelines if timeline not in planned]
        self._multimodal_matcher = builder.matcher(unplanned, multimodal=True)
        self._source_sets = SourceSets(builder, self._units, self._usable)
        self._multimodal_sets: deque[list[Item]] = deque()
        self._wants_captions = self._found_no_multimodal = False

        self.plan_sets = Phase(self._next_stretches, self._planner.plan, self._queue_planned)
        self.match_clips = Phase(self._next_matches, self._finish, self._offer)
        self.write_dialogues = Phase(self._next_jobs, self._write, self._keep)
        self.read_recordings = (
            builder.answering(self._question_matcher, self._sets_wanted),
            builder.captioning(self._sets_wanted),
        )

    @property
    def recordings(self) -> set[str]:
        """Those that some set shows."""
        return {video_of(item) for item in self._builder.stored.values() if item.set}

    async def top_up(self) -> None:
        """Replace lost siblings, and write again for the sets whose source has been edited."""
        scenarios = {None, *(name for unit in self._units for name in unit)}
        top_ups = TopUps(self._builder, lambda item: item.scenario in scenarios)
        to_write = list(rewrites(self._builder, self._units))
        items = await top_ups.checked()
        self._question_matcher.count_as_used(items)
        items += items_in(await together(write(self._context) for write in to_write))
        self._run.notes += top_up_notes(len(self._store(items)), top_ups.short)
        self._store(
            items_in(await together(map(self._write, self._source_sets.stale))), replace=True
        )

    def add_notes(self) -> None:
        """Tell the user what could not be matched."""
        run = self._run
        if count := sum(not item.set for item in run.made):
            run.notes.append(_UNMATCHED.format(count=count))
        elif self._found_no_multimodal and run.made and not self._have[MULTIMODAL]:
            run.notes.append(_NO_MULTIMODAL)
        run.estimate_notes += self._builder.estimate_notes

    def _usable_timelines(self, has_questions: bool) -> list[Timeline]:
        """The recordings to draw on.

        Calls cost money, and an item without footage cannot be annotated. So if there is footage
        to draw on, the narration that has none waits. Narration that came with imported questions
        is not drawn on until the user asks.
        """
        builder, barred = self._builder, self._run.drafter.barred
        timelines = [t for t in builder.timelines.all if barred.isdisjoint(t.sources)]
        if has_questions and not builder.live and not all(t.raw for t in timelines):
            self._run.advise(_NARRATION_UNUSED)
            return [t for t in timelines if t.raw]
        self._footage_only = any(map(builder.timelines.is_watchable, timelines))
        usable = [t for t in timelines if t.recording or not self._footage_only]
        self._run.skipped["narration-without-footage"] += len(timelines) - len(usable)
        return usable

    def _usable(self, question: Item) -> bool:
        recording = self._run.workspace.footage.get(question.clip.recording or "")
        sources = {question.source, recording.source if recording else question.source}
        allowed = self._run.drafter.barred.isdisjoint(sources)
        chosen = self._run.drafter.choice.has_clip(question.clip, recording)
        return allowed and chosen and bool(recording or not self._footage_only)

    def _sets_wanted(self) -> float:
        return min(self._run.wave, self._run.room / OPTIONS)

    def _multimodal_short(self) -> int:
        """How many multimodal sets the next wave of dialogues lacks."""
        return self._wave(most_multimodal=math.inf).count(TWINNED) - len(self._multimodal_sets)

    def _next_stretches(self, _count: int) -> list[PlannedStretch]:
        return self._planner.next_stretches(self._multimodal_short())

    def _queue_planned(self, _stretches: object, plans: list[list[list[Item]]]) -> None:
        self._multimodal_sets += in_turn(plans)

    def _next_matches(self, _count: int) -> list[Match]:
        """The sets that the next wave of dialogues lacks, multimodal ones first."""
        timelines, limit = self._builder.timelines, self._run.limit
        may_caption = timelines.pending and timelines.captioned < (limit or 0)
        at_hand, self._wants_captions = len(self._multimodal_sets), False

        short = self._multimodal_short()
        if matches := self._multimodal_matcher.take(short):
            return matches
        if short > 0 and may_caption:
            self._wants_captions = True
            return []
        self._found_no_multimodal |= short > 0 and not at_hand

        wave = self._wave(most_multimodal=at_hand)
        others = sum(unit != TWINNED for unit in wave)
        if limit is not None and self._planner.timelines:
            short = self._source_sets.short_of(wave)
        elif limit is not None:
            short = others - len(self._source_sets.unused)
        else:
            short = 0 if self._source_sets.any_open else math.ceil(others / len(SIZES))
        self._wants_captions = short > 0 and may_caption
        return self._question_matcher.take(short)

    def _wave(self, most_multimodal: float) -> list[Unit]:
        """What the next wave would write, if there were sets for all of it."""
        wave, have, room = list[Unit](), self._have.copy(), self._run.room
        units, multimodal = self._units, 0
        while room > 0 and len(wave) < self._run.wave:
            if not (units := [u for u in units if u != TWINNED or multimodal < most_multimodal]):
                break
            wave.append(unit := _emptiest(units, have, room))
            multimodal += unit == TWINNED
            room -= _add(have, unit)
        return wave

    async def _finish(self, match: Match) -> list[Item]:
        matcher = self._multimodal_matcher if match[0].cues else self._question_matcher
        return await self._builder.finish(matcher, match)

    def _offer(self, _matches: Sequence[Match], sets: list[list[Item]]) -> None:
        """Store the sets of source questions. A multimodal set is stored once it has dialogues."""
        sets = [items for items in sets if items and items[0].id not in self._builder.stored]
        self._store([item for item in items_in(sets) if not item.scenario])
        for items in sets:
            if items[0].scenario:
                self._multimodal_sets.append(items)
            else:
                self._source_sets.offer(items)

    def _next_jobs(self, _count: int) -> list[SetJob]:
        """A wave of dialogues, each for the scenario that has the fewest items. There is none
        while captioning more footage could still give each a set of its own."""
        jobs, units = list[SetJob](), [] if self._wants_captions else list(self._units)
        have, room = self._have.copy(), self._run.room
        while units and room > 0 and len(jobs) < self._run.wave:
            if job := self._job(unit := _emptiest(units, have, room)):
                jobs.append(job)
                room -= _add(have, unit)
            else:
                units.remove(unit)
        return jobs

    def _job(self, unit: Unit) -> SetJob | None:
        if unit == TWINNED:
            return SetJob(unit, self._multimodal_sets.popleft()) if self._multimodal_sets else None
        fresh = self._source_sets.take(unit, used=False) if self._run.limit else None
        return fresh or self._source_sets.take(unit, used=True)

    async def _write(self, job: SetJob) -> list[Item]:
        return await job.write(self._context)

    def _keep(self, _jobs: Sequence[SetJob], written: list[list[Item]]) -> None:
        self._store(items_in(written))
        self._run.grow()

    def _store(self, items: Sequence[Item], *, replace: bool = False) -> list[Item]:
        """Source questions are stored too, but only items with a scenario count as this recipe's.
        One that was revised does not count toward the limit again."""
        stored = self._run.store(items, replace=replace)
        own = [item for item in stored if item.scenario]
        new = [item for item in own if item.id not in self._builder.live]
        self._have.update(item.scenario for item in new)
        self._run.made += own
        self._run.total += len(new)
        self._builder.add(stored)
        return stored


def _emptiest(units: Sequence[Unit], have: Counter[str | None], room: float) -> Unit:
    """The unit with the fewest items. The on-topic and off-topic pair is two sets, so it waits if
    it would pass the limit by a whole set."""
    return min(units, key=lambda unit: (SIZES[unit] - room >= OPTIONS, have[unit[0]]))


def _add(have: Counter[str | None], unit: Unit) -> int:
    have.update(dict.fromkeys(unit, SIZES[unit] // len(unit)))
    return SIZES[unit]
