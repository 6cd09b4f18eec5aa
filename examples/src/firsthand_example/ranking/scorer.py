"""How a model's order of the steps is asked for, read and scored."""

import re
from itertools import combinations

from firsthand.extend import Scorer
from firsthand.schemas import Item


class RankingScorer(Scorer):
    instruction = "Reply with all of the letters, in the order in which the steps happen."
    metric = "Exact order"

    def read(self, item: Item, reply: str) -> str | None:
        """The last list of letters, such as "C, A, B", if it has each step once."""
        ids = {item.letter(option.id): option.id for option in item.options}
        letter = rf"\b[{''.join(ids)}]\b"
        lists = re.findall(rf"{letter}(?:(?:\W|then|and)+{letter})+", reply)
        letters = re.findall(letter, lists[-1]) if lists else []
        return " ".join(map(ids.__getitem__, letters)) if sorted(letters) == sorted(ids) else None

    def measures(self, item: Item, answer: str | None) -> dict[str, float]:
        """Kendall's tau is 1 for the true order and -1 for its reverse. No answer gets 0."""
        if answer is None:
            return {"Kendall's tau": 0}
        given, pairs = answer.split(), list(combinations(item.answer.split(), 2))
        in_order = sum(given.index(first) < given.index(second) for first, second in pairs)
        return {"Kendall's tau": 2 * in_order / len(pairs) - 1}


SCORER = RankingScorer()
