"""Which recordings may share a matched set.

Siblings must land in one split, so a set ties its recordings together. If any could be matched with
any other, the ties would soon join them all, and there would be no way to split them.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import TypeVar

from firsthand.workspace import Workspace

T = TypeVar("T")

_POOL, _POOL_AMONG_SPLITS = 16, 4


class SplitPools:
    def __init__(self, workspace: Workspace) -> None:
        self._placed = workspace.db.notes("splits")
        self._one_split = len(workspace.settings.release.splits) == 1

    def _split(self, recording: str | None) -> str | None:
        return self._placed.get(f"recording:{recording}")

    def of(self, things: Iterable[T], about: Callable[[T], tuple[str, ...]]) -> list[list[T]]:
        """Small pools of neighbours. `about` gives a thing's recording, and then whatever else must
        be the same throughout a pool. Recordings that are in different splits are never mixed."""
        alike: defaultdict[object, dict[str, list[T]]] = defaultdict(dict)
        for thing in things:
            recording, *rest = about(thing)
            alike[self._split(recording), *rest].setdefault(recording, []).append(thing)
        size = _POOL if self._one_split else _POOL_AMONG_SPLITS
        return [
            [thing for own in list(recordings.values())[first : first + size] for thing in own]
            for recordings in alike.values()
            for first in range(0, len(recordings), size)
        ]

    def may_join(self, first: str | None, second: str | None) -> bool:
        """Whether no release has put these two recordings in different splits."""
        return len({self._split(first), self._split(second)} - {None}) < 2

    def costs_nothing(self, first: str, second: str) -> bool:
        """Whether these two recordings will share a split anyway."""
        placed = self._split(first), self._split(second)
        if first == second or (placed[0] and placed[0] == placed[1]):
            return True
        return self._one_split and self.may_join(first, second)
