"""The questions recipe: matched sets from narration, or from the watcher's captions of footage."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from firsthand.construct.matched.set_builder import SetBuilder
from firsthand.construct.matched.set_items import RECIPE
from firsthand.construct.matched.top_up import TopUps
from firsthand.construct.recipe import Recipe, TrialInputs
from firsthand.construct.scheduler import RecipeRun, top_up_notes
from firsthand.construct.window_questions import single_questions
from firsthand.recipes.questions import checks, steps


@dataclass(frozen=True)
class Questions(Recipe):
    """Matched sets of questions. Our types need no model where there is narration.

    Args:
        matched: If False, a model drafts single questions from footage instead.
        types: The types of question to ask, ours or the workspace's own. The limit then counts
            their items alone. By default they are those of `construct.question_types`.
    """

    matched: bool = True
    types: Sequence[str] = ()
    name: ClassVar[str] = RECIPE
    trial_inputs = TrialInputs(drafted_questions=False)  # it drafts its own
    next_step: ClassVar[str] = "`audit`, then `review`, or `construct dialogue --dry-run`"

    async def method(self, run: RecipeRun) -> None:
        types = checks.wanted_types(run.workspace.settings, self.types, self.matched)
        if not self.matched:
            await single_questions(run)
            return
        builder = SetBuilder(run.drafter, run.skipped, counting_untouched=True)
        checks.require_timelines(builder, run.skipped)
        counted = types if self.types else None
        run.total = steps.count_items(builder, counted)

        # Sets that have lost a sibling come first, whatever the limit.
        topped_up = counted or builder.types
        top_ups = TopUps(builder, lambda item: item.is_source_question and item.task in topped_up)
        run.keep(new_siblings := await top_ups.checked())
        run.notes += top_up_notes(len(new_siblings), top_ups.short)

        for timelines in builder.timelines.watchable_first():
            # A workspace's own types get their shares of a limit first, or ours would fill it.
            draft_sets = partial(steps.draft_sets, run, builder, timelines, new_siblings)
            for own in builder.own_types:
                if run.limit and own in types:
                    await draft_sets([own], most=math.ceil(run.limit / len(types)))

            ran_out = await draft_sets(types)
            if run.limit and run.drafter.caller.failures:
                ran_out = False  # the next run makes those calls again, and needs room for them
            if not ran_out:
                break
        checks.explain(run, builder, types, ran_out)
