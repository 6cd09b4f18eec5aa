"""What the data card and the report say of decision items."""

from collections.abc import Sequence
from typing import ClassVar

from firsthand.data_cards.kind_card import WITHHELD, Breakdown, KindCard, scenario_meaning
from firsthand.schemas import DECISION_SCENARIOS, Item
from firsthand.verify import Judged
from firsthand.workspace import Settings

_NEEDS = {
    "safety": "Someone or something may come to harm.",
    "non-safety": "Help is useful, and no harm is at stake.",
    "none": "The assistant should stay quiet.",
}
_INTRODUCTION = """\
A model is shown the clip and a timed dialogue, and says whether to speak up, when, and with what
help. It never sees the scenario or the oracle: `need`, `time`, `issue`, `evidence` and `steps`."""
_WITHHELD = """\
Decision items have no oracle or scenario there, and neutral ids and video names. How many
dialogues share a video may still hint at whether it shows a problem."""
_VOTING = """\
The form asks whether and when to speak, without showing the oracle, and then whether the item fits.
An item is accepted when a majority each say that it fits and decide as the draft does. Its time is
the median of their marks, and marks more than {tolerance:g} s apart go to an adjudicator."""
_LIMIT = (
    "When help becomes useful is a matter of judgement, and each item has one time. "
    "The share of items that need help was chosen, and is not that of daily life."
)


class DecisionCard(KindCard):
    grouped_by = "Scenario"
    agreement_on = "Whether to speak"
    third_vote_if = "marked a time"
    baseline_metric = "F1"
    audit_note = (
        "For decision items it is balanced accuracy on whether to speak, without the "
        "text-grounded ones."
    )
    answer_column = "`answer` is `speak` or `quiet`. Times count from the clip's start."
    vote_columns = "On a decision item, a vote has its `time` and `tags`."
    limits: ClassVar = {"answers": [_LIMIT]}

    def introduction(self, items: Sequence[Item], *, blanked: bool) -> str:
        return _INTRODUCTION

    def meaning(self, group: str) -> str:
        return scenario_meaning(DECISION_SCENARIOS.get(group, ""))

    def breakdowns(self, items: Sequence[Item]) -> dict[str, Breakdown]:
        needs = [item.oracle.need if item.oracle else WITHHELD for item in items]
        return {} if set(needs) == {WITHHELD} else {"Need": Breakdown(_NEEDS, needs)}

    def withheld_note(self, items: Sequence[Item]) -> str:
        return _WITHHELD

    def voting(self, released: Sequence[Judged], settings: Settings) -> str:
        return _VOTING.format(tolerance=settings.annotate.time_tolerance)

    def item_record(self, item: Item, verified: str | None) -> dict[str, object]:
        return {"oracle": item.oracle and item.oracle.model_dump(exclude_defaults=True)}


CARD = DecisionCard()
