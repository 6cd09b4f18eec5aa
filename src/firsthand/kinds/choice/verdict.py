"""Annotators pick an option blind, so a majority for another option corrects the draft."""

from firsthand.schemas import LETTERS, NONE_OF_THESE, Item, Verdict, Vote
from firsthand.verify.verdicts import VerdictRules


class ChoiceVerdict(VerdictRules):
    def count_answers(self, item: Item) -> int:
        return len(item.options) + 1  # with "none of these"

    def parse_answer(self, item: Item, text: str) -> str:
        from firsthand.sources import cells  # it loads every reader, and `status` needs none

        return cells.choice(text, dict(zip(LETTERS, item.options, strict=False)), "answer")

    def labels(self, item: Item, vote: Vote) -> dict[str, int]:
        """An option's label is its rank among the item's ids, which are hashes. So it is the same
        for every annotator, and no one can favour it by position or by knowing the draft."""
        ids = sorted([option.id for option in item.options])
        return {item.id: -1 if vote.answer == NONE_OF_THESE else ids.index(vote.answer)}

    def answer_in_words(self, item: Item, answer: str) -> str:
        return "none of these" if answer == NONE_OF_THESE else item.text_of(answer)

    def vote_in_words(self, item: Item, vote: Vote) -> str:
        said = self.answer_in_words(item, vote.answer)
        return f"{said} ({vote.typed})" if vote.answer == NONE_OF_THESE else said

    def finding_in_words(self, item: Item, verdict: Verdict) -> str:
        return f", with the answer {item.letter(verdict.answer)}" if verdict.answer else ""


VERDICT = ChoiceVerdict()
