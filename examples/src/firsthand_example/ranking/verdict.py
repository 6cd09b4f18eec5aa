"""Annotators order the steps blind, and the order that a majority gives is the answer."""

from math import factorial

from firsthand.extend import VerdictRules
from firsthand.schemas import Item, Vote


class RankingVerdict(VerdictRules):
    def answers(self, item: Item) -> list[str]:
        """There are too many orders to list: these are the draft's and its nearest mistakes."""
        ids = item.answer.split()
        swaps = ([*ids[:n], ids[n + 1], ids[n], *ids[n + 2 :]] for n in range(len(ids) - 1))
        return [item.answer, *map(" ".join, swaps)]

    def count_answers(self, item: Item) -> int:
        return factorial(len(item.options))

    def parse_answer(self, item: Item, text: str) -> str:
        ids = {item.letter(option.id): option.id for option in item.options}
        letters = text.upper().replace(",", " ").split()
        if sorted(letters) != sorted(ids):
            raise ValueError(f"--answer must give each of the letters {', '.join(ids)} once")
        return " ".join(ids[letter] for letter in letters)

    def labels(self, item: Item, vote: Vote) -> dict[str, str]:
        """By each id's rank, so that all items share their labels, as chance agreement assumes."""
        ids = vote.answer.split()
        return {item.id: " ".join(str(sorted(ids).index(id_)) for id_ in ids)}

    def answer_in_words(self, item: Item, answer: str) -> str:
        return " \u2192 ".join(item.text_of(id_) for id_ in answer.split())


VERDICT = RankingVerdict()
