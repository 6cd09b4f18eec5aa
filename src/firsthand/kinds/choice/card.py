"""What the data card and the report say of multiple-choice items."""

from collections import Counter
from collections.abc import Sequence

from firsthand.data_cards.kind_card import KindCard, as_text, scenario_meaning
from firsthand.schemas import NONE_OF_THESE, SCENARIOS, Item, scenarios
from firsthand.schemas.task_names import with_one_spelling
from firsthand.verify import Judged
from firsthand.workspace import Settings

_VOTING = """\
The form asks for an answer without showing the draft answer, and then whether the item fits its
scenario. An item is accepted when a majority each say that it fits and pick the draft answer, and
corrected when they agree on another option."""


class ChoiceCard(KindCard):
    noun = "multiple-choice item"
    grouped_by = "Scenario"
    repeats_questions = True
    answer_column = "`answer` is a letter, counted from A along `options`."
    vote_columns = "On a choice item, `answer` is one of its `option_ids`, or `none`."
    also_withheld = "lures"

    def meaning(self, group: str) -> str:
        if group == scenarios.NO_GROUP:
            return "They belong to no scenario."
        return scenario_meaning(SCENARIOS.get(group, ""))

    def after_tables(self, items: Sequence[Item]) -> str:
        named = with_one_spelling([item for item in items if item.task])
        tasks = sorted(Counter(item.task for item in named).items())
        counts = ", ".join(f"{as_text(task)} ({count})" for task, count in tasks)
        return f"Tasks: {counts}." if tasks else ""

    def split_note(self, *, withheld: bool) -> str:
        exception = ", except in withheld splits, where they are random" if withheld else ""
        return f"Answer positions are balanced within each scenario and split{exception}."

    def withheld_note(self, items: Sequence[Item]) -> str:
        if not any(item.scenario == scenarios.CONTRADICTORY for item in items):
            return ""
        return (
            "A contradictory item's dialogue names its lure, which rules that option out for its "
            "variants too."
        )

    def drafting_limit(self, items: Sequence[Item]) -> str:
        if not any(item.origin.recipe and not item.set for item in items):
            return ""
        return (
            "Drafts were screened by their words, which misses an answer that is given away in "
            "other words."
        )

    def voting(self, released: Sequence[Judged], settings: Settings) -> str:
        return _VOTING

    def item_record(self, item: Item, verified: str | None) -> dict[str, object]:
        return {
            "options": [option.text for option in item.options],
            "draft": item.position(item.answer),
            "lure": item.lure and item.position(item.lure),
            "answer": verified and item.position(verified),
        }

    def answer_record(self, item: Item, answer: str) -> dict[str, object]:
        return {} if answer == NONE_OF_THESE else {"pick": item.position(answer)}


CARD = ChoiceCard()
