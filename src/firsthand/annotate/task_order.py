"""The order of an annotator's tasks. One sibling rules out an option of the next, and that is
easiest to remember when the next comes at once."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise

from firsthand.schemas import digest


def apart(sets: Mapping[str, str | None], after: str | None = None) -> list[str]:
    """The tasks' keys, with each set's spread evenly over the queue.

    `sets` gives each task's set, if it has one, and `after` is that of the task before them all.
    Two siblings follow each other only where no order could prevent it.
    """
    members = defaultdict(list)
    for key in sorted(sets):
        members[sets[key] or key].append(key)
    place: dict[str, float] = {}
    for name, keys in members.items():
        lot = int(digest(name, keys[0], length=8), 16) / 16**8
        place |= {key: (number + lot) / len(keys) for number, key in enumerate(keys)}
    left, order = sorted(place, key=place.__getitem__, reverse=True), list[str]()
    sizes = Counter(name for name in sets.values() if name)
    largest = max(sizes.values(), default=0)
    while left:
        # Near the end, a set that holds more than half of what is left must take every other place.
        crowded = (
            [n for n, size in sizes.items() if 2 * size > len(left)]
            if len(left) < 2 * largest
            else []
        )
        able = [
            n
            for n in range(len(left) - 1, max(-1, len(left) - 2 * largest - 2), -1)
            if after is None or sets[left[n]] != after
        ]
        first = [n for n in able if sets[left[n]] in crowded]
        order.append(key := left.pop((first or able or [-1])[0]))
        if after := sets[key]:
            sizes[after] -= 1
    return order


def in_a_row(sets: Sequence[str | None]) -> int:
    """How many tasks come straight after a sibling."""
    return sum(first is not None and first == second for first, second in pairwise(sets))
