"""A probe that guesses by the alphabet, as a benchmark whose options were sorted would allow."""

from collections.abc import Sequence

from firsthand.extend import Probe
from firsthand.schemas import Item


class AlphabetProbe(Probe):
    description = "the option that comes first, or last, in the alphabet"
    kinds = ("choice",)

    def guess(self, train: Sequence[Item], test: Sequence[Item]) -> list[str]:
        def hits(end: int) -> int:
            return sum(_alphabetical(item)[end] == item.answer for item in train)

        better_end = max((0, -1), key=hits)
        return [_alphabetical(item)[better_end] for item in test]


def _alphabetical(item: Item) -> list[str]:
    return [option.id for option in sorted(item.options, key=lambda o: o.text.casefold())]


PROBE = AlphabetProbe()
