"""Which recordings may share a matched set.

Siblings must land in one split, so a set ties its recordings together. If any could be matched with
any other, the ties would soon join them all, and there would be no way to split them. A wearer's
recordings share a split anyway, so they are matched with each other.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import TypeVar

from firsthand.workspace import Workspace
from firsthand.workspace.wearers import Wearers

T = TypeVar("T")

_POOL, _POOL_AMONG_SPLITS = 16, 4


class SplitPools:
    def __init__(self, workspace: Workspace) -> None:
        self._placed = workspace.db.notes("splits")
        self._one_split = len(workspace.settings.release.splits) == 1
        self._wearers = Wearers(workspace.db)

    def _wearer(self, recording: str | None) -> str | None:
        """Narration without footage has its video's name in place of a recording."""
        return self._wearers.of(recording, recording) if recording and not self._one_split else None

    def _split(self, recording: str | None) -> str | None:
        return self._placed.get(f"recording:{recording}")

    def of(
        self, things: Iterable[T], about: Callable[[T], tuple[str, ...]], most: int = _POOL
    ) -> list[list[T]]:
        """Small pools of neighbours. `about` gives a thing's recording, and then whatever else must
        be the same throughout a pool. Recordings that are in different splits are never mixed.
        A pool has up to `most` recordings if there is one split."""
        alike: defaultdict[object, dict[str, list[T]]] = defaultdict(dict)
        described = [(thing, about(thing)) for thing in things]
        worn = Counter(map(self._wearer, {facts[0] for _, facts in described}))
        for thing, (recording, *rest) in described:
            # A wearer's only recording ties no others, and would have no pool of its own.
            wearer = self._wearer(recording) if worn[self._wearer(recording)] > 1 else None
            alike[self._split(recording), wearer, *rest].setdefault(recording, []).append(thing)
        size = most if self._one_split else _POOL_AMONG_SPLITS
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
        one_wearer = self._wearer(first) is not None and self._wearer(first) == self._wearer(second)
        return (self._one_split or one_wearer) and self.may_join(first, second)
