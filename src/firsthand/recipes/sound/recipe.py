"""The sound recipe's options and method (EgoSound, section 3)."""

import math
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice, tee
from typing import ClassVar

from firsthand.construct.drafter import Drafter, together
from firsthand.construct.recipe import Recipe
from firsthand.construct.recordings import REMEDIES, nothing_to_build
from firsthand.construct.work import Planned, Work, top_up_notes
from firsthand.models import Model
from firsthand.recipes.sound.answer_balance import AnswerBalance
from firsthand.recipes.sound.clips import ClipSource, SoundClip
from firsthand.recipes.sound.matched_sets import SoundSets
from firsthand.recipes.sound.planning import plan_sound
from firsthand.recipes.sound.question_templates import CAUSE, RECIPE, SOURCE, PlannedQuestion
from firsthand.recipes.sound.steps import asker, caption_clip, listens, write_question
from firsthand.schemas import SOUND_TASKS, FirsthandError, Item, Progress
from firsthand.workspace import Role

_REMEDIES = REMEDIES | {"no-sound": "the footage has no audio track; add videos with sound"}


@dataclass(frozen=True)
class Sound(Recipe):
    """`tasks` are some of `SOUND_TASKS`, or with none given all seven. Counts and sides are asked
    in sets if `matched`, which defaults to the setting `construct.matched`."""

    tasks: Sequence[str] = ()
    matched: bool | None = None
    name: ClassVar[str] = RECIPE
    roles: ClassVar[tuple[Role, ...]] = ("writer", "watcher", "listener")

    def start(self, drafter: Drafter, limit: int | None, progress: Progress) -> Work:
        for task in sorted(set(self.tasks) - set(SOUND_TASKS)):
            raise FirsthandError(f"No task {task!r}. Choose from {', '.join(SOUND_TASKS)}.")
        tasks = [task for task in SOUND_TASKS if task in self.tasks or not self.tasks]
        return _SoundRun(drafter, limit, tasks, drafter.matches(self.matched), progress)


class _SoundRun(Work):
    def __init__(
        self,
        drafter: Drafter,
        limit: int | None,
        tasks: Sequence[str],
        matched: bool,
        progress: Progress,
    ) -> None:
        super().__init__(drafter, limit)
        self._tasks = [t for t in tasks if listens(drafter.listener) or t not in (SOURCE, CAUSE)]
        if not self._tasks:
            raise FirsthandError(_deaf(drafter))
        self._clips = ClipSource(drafter, self.skipped, progress)
        if not self._clips.recordings:
            causes = (_REMEDIES[reason] for reason in self.skipped)
            raise nothing_to_build(causes, "videos with sound")
        self._wanted, self._matched = tasks, matched
        self._source = self._clips.each()
        self._line_up(self._source)
        self._balance = AnswerBalance(self.workspace, tasks)
        self.total = self._balance.total
        self.notes += [_deaf(drafter)] * (len(self._tasks) < len(tasks)) + _on_the_asker(drafter)

    def _line_up(self, clips: Iterator[SoundClip]) -> None:
        """Sets and single questions each go through the clips, which are screened once."""
        for_sets, singly = tee(clips)
        self._single = list(self._tasks)
        self._sets = SoundSets(self.drafter, self._tasks if self._matched else (), for_sets)
        self._waiting = (c for c in singly if any(self._balance.room(c, t) for t in self._single))

    def _first_sets(self) -> list[Item]:
        """Top-ups, and each matched task's share of the limit. A task that has a set is then asked
        in no other way."""
        made, short = self._sets.top_up()
        self.notes += top_up_notes(len(made), short)
        share = math.inf if self.limit is None else self.limit / len(self._tasks)
        for task in self._sets.tasks:
            made += self._sets.take(task, min(share - self._sets.have[task], self.room - len(made)))
        self._single = [task for task in self._tasks if not self._sets.have[task]]
        wanted = [task for task in self._wanted if not self._sets.have[task]]
        self._balance = AnswerBalance(self.workspace, wanted)
        return made

    def _more_sets(self, room: float) -> list[Item]:
        made: list[Item] = []
        for task in (task for task in self._sets.tasks if task not in self._single):
            made += self._sets.take(task, room - len(made))
        return made

    async def prepare(self) -> None:
        if self._sets.tasks:
            self.keep_new(self._first_sets())

    async def advance(self) -> bool:
        size = min(self.wave, self.room)
        count = math.ceil(size / len(self._single)) if self._single else 0
        if jobs := self._balance.take(size):
            await self._ask(jobs)
        elif clips := list(islice(self._waiting, count)):
            for notes in await together(caption_clip(self.drafter, clip) for clip in clips):
                self.skipped.update(self._balance.offer(notes) if notes else ())
        elif sets := self._more_sets(self.room):
            self.keep_new(sets)
        else:
            self._explain()
            return False
        return True

    async def _ask(self, jobs: Sequence[PlannedQuestion]) -> None:
        asked = zip(
            jobs, await together(write_question(self.drafter, job) for job in jobs), strict=True
        )
        with self.workspace.db.transaction():
            self.keep([item for job, item in asked if item and self._balance.admit(job, item)])

    async def finish(self) -> None:
        self._source.close()
        if single := sorted(
            {i.task for i in self.made if i.task in self._sets.tasks and not i.set}
        ):
            self.notes.append(
                f"Unmatched: {', '.join(map(str, single))}. The footage has no two clips that take "
                "the same question with different answers."
            )

    def plan(self) -> Planned:
        with closing(self._clips.each(dry=True)) as clips:
            self._line_up(clips)
            in_sets = len(self._first_sets())
            waiting = self._waiting if self._single else ()
            planned = plan_sound(
                self.drafter, waiting, self._single, self._balance, self.room - in_sets
            )
            in_sets += len(self._more_sets(self.room - in_sets - planned.items))
        self._explain()
        return planned._replace(items=planned.items + in_sets)

    def _explain(self) -> None:
        self.skipped["count-too-common"] = self._balance.blocked
        if self._clips.rejected:
            spans = ", ".join(f"{n:,} {why}" for why, n in self._clips.rejected.most_common())
            short = " (see sound.min_seconds)" * ("too-short" in self._clips.rejected)
            self.notes.append(f"Spans of footage that screening leaves out: {spans}{short}.")
        if self.made and self.room > 0 and self.limit:
            self.notes.append("The footage gives no more. Add some, or raise sound.per_task.")


def _deaf(drafter: Drafter) -> str:
    return (
        f"{drafter.listener.public_name} does not listen, so nothing asks what made a sound or "
        "why. For those two tasks, name a large model that hears as models.listener."
    )


def _on_the_asker(drafter: Drafter) -> list[str]:
    if not (role := asker(drafter)):
        return ["The models are small, so questions are templates filled in from measurements."]
    if Model.for_role(drafter.settings, role).name == drafter.listener.name:
        return ["One model writes both captions and questions. Name another as models.writer."]
    return []
