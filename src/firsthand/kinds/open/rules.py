"""The rules of an open question."""

from firsthand.schemas import Item
from firsthand.schemas.kind_rules import KindRules
from firsthand.schemas.short_answers import short_answer


class OpenRules(KindRules):
    """`answer` is the reference text, and `alternatives` are right too."""

    order = 2

    def right_guesses(self, item: Item) -> frozenset[int | str]:
        """Only a count, a side, or yes or no is one of few enough answers to be listed."""
        found = [short_answer(item, text) for text in (item.answer, *item.alternatives)]
        return frozenset(filter(None, found)) if all(found) else frozenset()


RULES = OpenRules()
