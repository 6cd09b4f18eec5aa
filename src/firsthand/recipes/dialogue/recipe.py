"""The dialogue recipe: five relations between what is said and what is seen (EgoArgus, A.1-A.3)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from firsthand.construct.blind_trials import BlindTrial
from firsthand.construct.dialogue_lines import SPEAKER_SENSES
from firsthand.construct.drafter import Drafter
from firsthand.construct.meaning_checks import MeaningCheck
from firsthand.construct.recipe import Recipe, TrialInputs
from firsthand.construct.recordings import nothing_to_build
from firsthand.construct.scheduler import RecipeRun
from firsthand.recipes.dialogue import redraft_checks
from firsthand.recipes.dialogue.scenario_items import TWINNED, units_of
from firsthand.recipes.dialogue.steps import INTENT_QUESTION
from firsthand.recipes.dialogue.unmatched_items import UnmatchedItems
from firsthand.schemas import INTENTS, Fault, FirsthandError, Item


@dataclass(frozen=True)
class Dialogue(Recipe):
    """Four-option questions, with talk that helps or misleads.

    Args:
        scenarios: Make only these. By default it makes all five.
        twins: Pair each unmatched multimodal item with one that has another dialogue and answer,
            wherever a second answer is grounded. Matched items are always paired.
        matched: Whether to make matched sets. It defaults to the setting `construct.matched`.
    """

    scenarios: Sequence[str] = ()
    twins: bool = False
    matched: bool | None = None
    name: ClassVar[str] = "dialogue"
    trial_inputs = TrialInputs(drafted_questions=False)  # it drafts its own
    fixed_phrases: ClassVar[Mapping[str, str]] = {
        **SPEAKER_SENSES,
        INTENT_QUESTION: "",
        **{intent: f"an option, clear if read alone: to {aim}" for intent, aim in INTENTS.items()},
    }

    async def method(self, run: RecipeRun) -> None:
        """Get source questions, and write a dialogue over each for each scenario."""
        matched = run.drafter.matches(self.matched)
        twins = self.twins and run.drafter.writer.can.plan
        singles = UnmatchedItems(run, units_of(self.scenarios), twins, hold_back=matched)
        self._check(run, singles, matched)

        # Question by question: give a multimodal item its twin, draft more questions from footage
        # when too few are left, and write for the scenario that has the fewest items.
        one_by_one = singles.add_twins, singles.draft_questions, singles.write_dialogues
        if not matched:
            await run.in_waves(*one_by_one)
            return

        from firsthand.recipes.dialogue.matched_sets import (
            MatchedSets,  # its word lists load slowly
        )

        # Sets that lost a sibling are made whole first, whatever the limit.
        sets = MatchedSets(run, singles)
        await sets.top_up()

        # Imported questions that are in no set come next. Then match clips into sets, write one
        # dialogue for each set, and read more of the recordings when the sets are used up.
        in_sets = sets.plan_sets, sets.match_clips, sets.write_dialogues, *sets.read_recordings
        phases = *one_by_one, *in_sets
        used_up = await run.in_waves(*phases)

        # Footage that gave no set is then used question by question.
        if used_up and singles.release_held(sets.recordings):
            await run.in_waves(*phases)
        sets.add_notes()

    def redraft_fault(self, drafter: Drafter, before: Item, after: Item) -> Fault | None:
        return redraft_checks.fault(drafter, after)

    def redraft_meanings(self, drafter: Drafter, items: Sequence[Item]) -> list[MeaningCheck]:
        return redraft_checks.meaning_checks(drafter, items)

    def redraft_trials(self, drafter: Drafter, item: Item) -> list[BlindTrial]:
        return redraft_checks.trials(drafter, item)

    def _check(self, run: RecipeRun, singles: UnmatchedItems, matched: bool) -> None:
        """Refuse a run that could not do what was asked."""
        drafter = run.drafter
        narrators = run.workspace.footage.narrated().values()
        matchable = matched and (singles.has_sets or not drafter.barred.issuperset(narrators))
        if self.twins and not drafter.writer.can.plan and not matchable:
            raise FirsthandError(
                f"--twins needs a large writer: {drafter.writer.name} is small, and cannot cross "
                "two needs with what the video shows. Name another under [models], or leave "
                "--twins out."
            )
        if self.twins and TWINNED not in singles.units:
            raise FirsthandError("Only multimodal items have twins. Add --scenario multimodal.")
        if not (matchable or singles.has_material):
            barred = ["local-only"] if matched and narrators else []
            causes = dict.fromkeys([*+run.skipped, *barred])
            raise nothing_to_build(causes, "footage, narration or source questions")
