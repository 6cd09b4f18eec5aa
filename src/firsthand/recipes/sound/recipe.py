"""The sound recipe's options and method (EgoSound, section 3)."""

import math
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import groupby, tee
from typing import ClassVar

from firsthand.construct.drafter import Drafter, together
from firsthand.construct.meaning_checks import MeaningCheck
from firsthand.construct.recipe import Recipe
from firsthand.construct.scheduler import Phase, RecipeRun, items_in
from firsthand.construct.translation import in_language
from firsthand.models import Model
from firsthand.recipes.sound import checks
from firsthand.recipes.sound.answer_balance import AnswerBalance
from firsthand.recipes.sound.clips import CaptionedClip, ClipSource, SoundClip, long_clips_to_search
from firsthand.recipes.sound.matched_sets import SoundSets
from firsthand.recipes.sound.question_templates import CAUSE, RECIPE, SOURCE, PlannedQuestion
from firsthand.recipes.sound.steps import caption_clip, listens, question_writer, write_question
from firsthand.schemas import SOUND_TASKS, Fault, FirsthandError, Item
from firsthand.text.languages import ENGLISH, checking_in
from firsthand.workspace import Role

_NOT_TRANSCRIBED = (
    "Footage was screened for this estimate, but not transcribed. Not every clip fits every task."
)
_MOST_MINUTES_A_QUESTION = 5


@dataclass(frozen=True)
class Sound(Recipe):
    """Open questions about what is heard in the workspace's footage.

    Args:
        tasks: Some of `SOUND_TASKS`. With none given, all seven are asked.
        matched: Ask counts and sides in matched sets. None means the setting `construct.matched`.
    """

    tasks: Sequence[str] = ()
    matched: bool | None = None
    name: ClassVar[str] = RECIPE
    roles: ClassVar[tuple[Role, ...]] = ("writer", "watcher", "listener")

    async def method(self, run: RecipeRun) -> None:
        # Only English can be checked against the measurements, so items are translated last.
        with checking_in(ENGLISH):
            await self._in_english(run)

    def redraft_fault(self, drafter: Drafter, before: Item, after: Item) -> Fault | None:
        return checks.redraft_fault(before, after)

    def redraft_meanings(self, drafter: Drafter, items: Sequence[Item]) -> list[MeaningCheck]:
        return [checks.redraft_meaning(drafter, items[0])]

    async def _in_english(self, run: RecipeRun) -> None:
        drafter, wanted = run.drafter, self._wanted()
        tasks = _possible(run, wanted)
        run.total = AnswerBalance(run.workspace, wanted).total

        # 1. Screen, transcribe and trim the footage into clips, only as far as they are needed.
        source = ClipSource(run)
        with closing(source.clips()) as clips:
            for_sets, for_singles = tee(clips)

            # 2. Counts and sides are measured, so they are asked in matched sets, with no model.
            sets = SoundSets(run, tasks if drafter.matches(self.matched) else (), for_sets)
            if sets.tasks:
                await _keep_sets(run, sets.first_sets(share=(run.limit or math.inf) / len(tasks)))

            # 3. For the tasks with no set: caption what is done in a clip and what is heard, then
            #    word the questions that keep the answers balanced, and check each on the frames.
            single = [task for task in tasks if not sets.have[task]]
            balance = AnswerBalance(run.workspace, [task for task in wanted if not sets.have[task]])
            captioner = _Captioner(run, balance, single, for_singles)
            ran_out = await run.in_waves(
                _ask(run, balance),
                captioner.phase(only_while_it_pays=True),
                # 4. Fill what room is left with more sets.
                Phase(lambda _: sets.more_sets(), then=lambda items, _: _keep_sets(run, items)),
                captioner.phase(only_while_it_pays=False),
            )

        if ran_out:
            run.skipped["count-too-common"] = balance.blocked
        _add_notes(run, source, sets, ran_out)

    def _wanted(self) -> list[str]:
        if unknown := set(self.tasks) - set(SOUND_TASKS):
            raise FirsthandError(f"No task {min(unknown)!r}. Choose from {', '.join(SOUND_TASKS)}.")
        return [task for task in SOUND_TASKS if task in self.tasks or not self.tasks]


async def _keep_sets(run: RecipeRun, items: Sequence[Item]) -> None:
    sets = (list(siblings) for _, siblings in groupby(items, lambda item: item.set))
    run.keep(items_in(await together(in_language(run.drafter, siblings) for siblings in sets)))


class _Captioner:
    """Captions enough clips for a wave of questions, and offers their questions to `balance`."""

    def __init__(
        self,
        run: RecipeRun,
        balance: AnswerBalance,
        tasks: Sequence[str],
        clips: Iterator[SoundClip],
    ) -> None:
        self._run, self._balance, self._tasks = run, balance, tasks
        self._clips = (clip for clip in clips if any(balance.room(clip, task) for task in tasks))
        self._long_minutes = 0

    def phase(self, *, only_while_it_pays: bool) -> Phase[SoundClip, CaptionedClip | None]:
        def take(questions: int) -> list[SoundClip]:
            if not self._tasks or (only_while_it_pays and not self._pays()):
                return []
            return self._take(minutes=questions / len(self._tasks))

        return Phase(take, partial(caption_clip, self._run.drafter), self._offer)

    def _pays(self) -> bool:
        """False once long recordings have given hardly a question for the minutes captioned."""
        allowed = sum(map(self._balance.asked, self._tasks)) + long_clips_to_search(self._run)
        return self._long_minutes < allowed * _MOST_MINUTES_A_QUESTION

    def _take(self, minutes: float) -> list[SoundClip]:
        taken = []
        while minutes > 0 and (clip := next(self._clips, None)):
            taken.append(clip)
            minutes -= clip.minutes
        self._long_minutes += sum(clip.minutes for clip in taken if clip.of_long_recording)
        return taken

    def _offer(self, _: object, results: list[CaptionedClip | None]) -> None:
        for captioned in filter(None, results):
            self._run.skipped.update(self._balance.offer(captioned))


def _ask(run: RecipeRun, balance: AnswerBalance) -> Phase[PlannedQuestion, Item | None]:
    """Writes the questions that `balance` picks, and keeps those that it still has room for."""

    async def keep(planned: Sequence[PlannedQuestion], items: list[Item | None]) -> None:
        written = zip(planned, items, strict=True)
        with run.workspace.db.transaction():
            admitted = [item for job, item in written if item and balance.admit(job, item)]
        run.keep(items_in(await together(in_language(run.drafter, [item]) for item in admitted)))

    return Phase(balance.take, partial(write_question, run.drafter), keep)


def _possible(run: RecipeRun, wanted: list[str]) -> list[str]:
    """The tasks that the workspace's models can ground. The user is told how they fall short."""
    drafter = run.drafter
    tasks = [task for task in wanted if listens(drafter.listener) or task not in (SOURCE, CAUSE)]
    deaf = (
        f"{drafter.listener.public_name} does not listen, so nothing asks what made a sound or "
        "why. For those two tasks, name a large model that hears as models.listener."
    )
    if not tasks:
        raise FirsthandError(deaf)
    if tasks != wanted:
        run.advise(deaf)
    if not (role := question_writer(drafter)):
        run.advise("The models are small, so questions are templates filled in from measurements.")
    elif listens(listener := drafter.listener) and (
        Model.for_role(drafter.settings, role).name == listener.name
    ):
        run.advise("One model writes both captions and questions. Name another as models.writer.")
    return tasks


def _add_notes(run: RecipeRun, source: ClipSource, sets: SoundSets, ran_out: bool) -> None:
    if source.rejected and (ran_out or run.dry):
        spans = ", ".join(f"{count:,} {why}" for why, count in source.rejected.most_common())
        hint = " (see sound.min_seconds)" if "too-short" in source.rejected else ""
        run.advise(f"Spans of footage that screening leaves out: {spans}{hint}.")
    if ran_out and run.made and run.limit:
        run.notes.append("The footage gives no more. Add some, or raise sound.per_task.")
    if unmatched := {str(i.task) for i in run.made if i.task in sets.tasks and not i.set}:
        run.notes.append(
            f"Unmatched: {', '.join(sorted(unmatched))}. The footage has no two clips that take "
            "the same question with different answers."
        )
    run.estimate_notes.append(_NOT_TRANSCRIBED)
