"""What the data card and the report say of open questions."""

from collections.abc import Sequence
from typing import ClassVar

from firsthand.data_cards.kind_card import KindCard
from firsthand.schemas import SOUND_TASKS, Item
from firsthand.verify import Judged
from firsthand.workspace import Settings

FREE_WORDS_LIMITS = (
    "Reviewers are shown a reference answer to judge, which favours agreeing with it.",
    "A model judges replies that are in free words, so scores depend on that judge.",
)
_INTRODUCTION = """\
A model is shown the clip, with its sound, and the question, and answers in its own words."""
_VOTING = """\
The form shows the clip, the question and the reference, and asks whether that is right and whether
the item fits its task. An item is accepted when a majority each say both. A typed correction counts
only as a new revision, which is voted on afresh."""


class OpenCard(KindCard):
    noun = "open question"
    agreement_on = "Right or wrong"
    answer_column = "`answer` is the reference, and `alternatives` are right too."
    limits: ClassVar = {"scoring": FREE_WORDS_LIMITS}

    def introduction(self, items: Sequence[Item], *, blanked: bool) -> str:
        return _INTRODUCTION

    def meaning(self, group: str) -> str:
        return f"Asks {SOUND_TASKS[group]}." if group in SOUND_TASKS else ""

    def withheld_note(self, items: Sequence[Item]) -> str:
        return "Open questions have no references or blind human answers there."

    def voting(self, released: Sequence[Judged], settings: Settings) -> str:
        return _VOTING


CARD = OpenCard()
