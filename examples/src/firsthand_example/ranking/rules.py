"""What makes a ranking item well-formed."""

from collections.abc import Iterator

from firsthand.extend import KindRules
from firsthand.schemas import Fault, Item


class RankingRules(KindRules):
    """The options are steps. The answer is their ids in the true order, with spaces between."""

    has_options = True

    def faults(self, item: Item) -> Iterator[Fault]:
        if sorted(item.answer.split(" ")) != sorted(option.id for option in item.options):
            yield Fault("not-an-order", "the answer must name each step once")


RULES = RankingRules()
