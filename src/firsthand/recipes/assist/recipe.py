"""The assist recipe's options and method (OmniAssistBench, section 2)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from firsthand.construct.drafter import Drafter, together
from firsthand.construct.meaning_checks import MeaningCheck
from firsthand.construct.recipe import Recipe
from firsthand.construct.scheduler import Phase, RecipeRun
from firsthand.recipes.assist import redraft_checks
from firsthand.recipes.assist.episode_clips import EpisodeSaver
from firsthand.recipes.assist.episode_outlines import Route
from firsthand.recipes.assist.episode_plans import PLANS, RECIPE, episode, subtask_named
from firsthand.recipes.assist.footage_spans import FootageSpan, gesture_named, spans_of
from firsthand.recipes.assist.languages import check_language
from firsthand.recipes.assist.steps import infer_route, uses_templates, write_turns
from firsthand.recipes.assist.subtask_balance import SubtaskBalance
from firsthand.recipes.assist.turn_templates import TEMPLATES
from firsthand.schemas import ASSIST_SUBTASKS, Fault, FirsthandError, Item, Origin
from firsthand.workspace import Role

_GESTURE = "gesture_based"


@dataclass(frozen=True)
class Assist(Recipe):
    """Episodes that guide a user over many turns.

    Args:
        subtasks: Some of `ASSIST_SUBTASKS`. With none given, all that the models can write.
        gesture: The name of a short video, already added, that gesture_based episodes show.
    """

    subtasks: Sequence[str] = ()
    gesture: str | None = None
    name: ClassVar[str] = RECIPE
    roles: ClassVar[tuple[Role, ...]] = ("writer", "watcher")

    async def method(self, run: RecipeRun) -> None:
        drafter, gesture, subtasks = run.drafter, self.gesture, self._chosen(run.drafter)
        check_language(drafter, subtasks)
        gestures = {gesture: gesture_named(run.workspace, gesture)} if gesture else {}

        # 1. Cut the footage into spans. Each takes its turn, for one episode at a time.
        spans = spans_of(drafter, {shown.id for shown in gestures.values()}, run.skipped)
        balance, saver = SubtaskBalance(run, spans, subtasks, gesture), EpisodeSaver(run)
        run.total = balance.total
        routes: dict[FootageSpan, tuple[Route, Origin] | None] = {}

        # 2. Log what happens in a span, and infer the user's goal and the steps that were taken.
        async def find_route(span: FootageSpan) -> None:
            if span not in routes:
                routes[span] = await infer_route(drafter, span)

        async def write_episodes(wave: Sequence[FootageSpan], _: object) -> None:
            # 3. Give each span the sub-task with the fewest episodes, of those that it suits.
            outlines = balance.outlines({span: found for span in wave if (found := routes[span])})

            # 4. Write the turns along its route.
            plans = await together(write_turns(drafter, outline) for outline in outlines)

            # 5. Render a clip for each turn, and save the plan for an expert to edit.
            episodes = [
                (written[0], episode(written[0], outline.recording, gestures, written[1]))
                for outline, written in zip(outlines, plans, strict=True)
                if written
            ]
            balance.count(saver.save(episodes))

        await run.in_waves(Phase(balance.take, find_route, write_episodes))

        if run.made and not drafter.in_trial:
            folder = run.workspace.root / PLANS
            run.notes.append(f"The plans are in {folder}. Edit one, and load it with --plan.")
            if run.limit and run.room > 0 and balance.used_up:
                run.notes.append(f"There is too little footage for {run.limit} episodes.")

    def redraft_fault(self, drafter: Drafter, before: Item, after: Item) -> Fault | None:
        return redraft_checks.fault(drafter, after)

    def redraft_meanings(self, drafter: Drafter, items: Sequence[Item]) -> list[MeaningCheck]:
        return [redraft_checks.meaning_check(drafter, item) for item in items]

    def _chosen(self, drafter: Drafter) -> list[str]:
        """The sub-tasks to draft."""
        able = list(TEMPLATES if uses_templates(drafter) else ASSIST_SUBTASKS)
        chosen = list(dict.fromkeys(map(subtask_named, self.subtasks)))
        if beyond := [name for name in chosen if name not in able]:
            raise FirsthandError(
                f"Small models cannot write {', '.join(beyond)}. Name a larger writer under "
                f"[models], write a plan for --plan, or choose from {', '.join(able)}."
            )
        if _GESTURE in chosen and not self.gesture:
            raise FirsthandError(f"{_GESTURE} needs a clip of the gesture. Name it with --gesture.")
        if self.gesture and chosen and _GESTURE not in chosen:
            raise FirsthandError(f"--gesture is for {_GESTURE}. Add --subtask {_GESTURE}.")
        if self.gesture:  # whoever names a gesture wants it used, however low the limit
            able.sort(key=lambda name: name != _GESTURE)
        return chosen or [name for name in able if name != _GESTURE or self.gesture]
