"""Remnants: what is left of matched sets that lost a sibling, and which of them a proof can bear.

Three siblings can be guessed a third of the time, and one alone always. Whole sets lie five points
under the limit, so they leave room for some remnants, and the room goes to those that cost least.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from firsthand.audit.assurance import is_proven
from firsthand.audit.audit_run import grouped
from firsthand.audit.kind_audit import audit_of
from firsthand.audit.probes import skipped_if_broken
from firsthand.schemas import Item, digest, sets_of
from firsthand.schemas.blind_ceiling import blind_readers, right_guesses

_MOST_COMBINED = 8  # of a larger set, only single items and the whole are tried
_Cell = tuple[tuple[Hashable, ...], frozenset[int | str]]


class _Cut(NamedTuple):
    """Items to leave out, and how far each of them takes the group toward its limit."""

    gain: float
    items: tuple[Item, ...]


def remnants(items: Sequence[Item], seed: int) -> list[Item]:
    """The fewest siblings to leave out so that each group is proven.

    An item that is in no set is never among them. A group that cannot be proven even so keeps all.

    Args:
        items: All the items of a benchmark.
        seed: Decides between sets that would do equally well.
    """
    left_out: dict[str, Item] = {}
    for group in grouped(items).values() if any(item.set for item in items) else ():
        own = [item for item in group if item.id not in left_out]
        if not any(item.set for item in own):
            continue
        with skipped_if_broken("kinds", kind := own[0].kind):
            if audit_of(kind).band(own) and blind_readers(own[0]) and not is_proven(own):
                left_out |= {item.id: item for item in _Trim(own, seed).fewest()}
    return list(left_out.values())


class _Trim:
    """`excess` is, for each blind reader, its right guesses less those that the limit allows."""

    def __init__(self, items: Sequence[Item], seed: int) -> None:
        self._items, self._seed, readers = items, seed, blind_readers(items[0])
        self._limit = audit_of(items[0].kind).highest_proven_ceiling(items)
        self._cells: dict[str, _Cell] = {
            i.id: (tuple(shown(i) for shown in readers), right_guesses(i)) for i in items
        }
        self._counts = [defaultdict[Hashable, Counter[int | str]](Counter) for _ in readers]
        self._excess = [0.0] * len(readers)
        self._move(items, +1)

    def fewest(self) -> list[Item]:
        sets = sets_of(self._items)
        order = sorted(sets, key=lambda key: digest(self._seed, "remnants", key))
        cuts = [cut for key in order for cut in self._cuts(sets[key])]
        made: list[tuple[Item, ...]] = []
        for cut in sorted(cuts, key=lambda cut: -cut.gain):
            if self._holds:
                break
            self._move(cut.items, -1)
            made.append(cut.items)
        # The last cut may have gone further than was needed, and so have made room for others.
        left_out: list[Item] = []
        for items in sorted(made, key=len, reverse=True):
            self._move(items, +1)
            if not self._holds:
                self._move(items, -1)
                left_out += items
        gone = {item.id for item in left_out}
        return left_out if is_proven([i for i in self._items if i.id not in gone]) else []

    def _cuts(self, siblings: list[Item]) -> Iterator[_Cut]:
        """The cuts that help in one set, each the best once those before it are made."""
        made: list[Item] = []
        while siblings:
            sizes = range(1, len(siblings)) if len(siblings) <= _MOST_COMBINED else [1]
            parts = [*(p for size in sizes for p in combinations(siblings, size)), tuple(siblings)]
            best = max(map(self._cut, parts), key=lambda cut: cut.gain)
            if best.gain <= 0:
                break
            yield best
            self._move(best.items, -1)
            made += best.items
            siblings = [item for item in siblings if item not in best.items]
        self._move(made, +1)

    def _cut(self, items: tuple[Item, ...]) -> _Cut:
        before = sum(self._excess)
        self._move(items, -1)
        gain = round((before - sum(self._excess)) / len(items), 6)
        self._move(items, +1)
        return _Cut(gain, items)

    def _move(self, items: Sequence[Item], step: int) -> None:
        """Put items in, or take them out."""
        for item in items:
            classes, guesses = self._cells[item.id]
            for reader, key in enumerate(classes):
                counts = self._counts[reader][key]
                before = max(counts.values(), default=0)
                for guess in guesses:
                    counts[guess] += step
                gained = max(counts.values()) - before if guesses else step
                self._excess[reader] += gained - step * self._limit

    @property
    def _holds(self) -> bool:
        return max(self._excess) < 1e-6
