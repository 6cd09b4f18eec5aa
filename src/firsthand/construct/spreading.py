"""The order in which footage and narration are used, so that any first part of it is varied.

It depends on the seed and the material alone. So a run with a larger limit begins as one with a
smaller limit did, and pays only for what comes after.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import zip_longest
from typing import NamedTuple, TypeVar

from firsthand.schemas import Recording, digest, seeded
from firsthand.workspace import Workspace
from firsthand.workspace.wearers import Wearers

T = TypeVar("T")

STRETCH_SECONDS = 120.0
"""Enough of one recording for matched sets. A video that is no longer is used from its start."""


class SpreadVideo(NamedTuple):
    """What decides a video's place. `recording` is an id, or None if it has only narration."""

    name: str
    recording: str | None
    seconds: float

    @classmethod
    def of(cls, recording: Recording) -> "SpreadVideo":
        return cls(recording.name, recording.id, recording.info.duration)


class Spread:
    """Without `construct.spread`, videos take turns as they are given, each from its start."""

    def __init__(self, workspace: Workspace) -> None:
        self._on, self._seed = workspace.settings.construction.spread, workspace.settings.seed
        self._wearers = Wearers(workspace.db)

    def scatters(self, video: SpreadVideo) -> bool:
        """Whether the video's parts are used in another order than that of time."""
        return self._on and video.seconds > STRETCH_SECONDS

    def over(
        self,
        videos: Iterable[tuple[SpreadVideo, Sequence[T]]],
        wanted: Callable[[T], bool] = lambda _: True,
    ) -> list[T]:
        """All the videos' parts, each video's given in order of time. Wearers take turns, so do
        each wearer's videos, and a video's parts come as `along` has them.

        Videos whose wearer is not known count as one wearer's. Parts that are not `wanted`, such as
        those that an earlier run used, still take their turns, so a rerun goes on in its place.
        """
        if not self._on:
            return in_turn(filter(wanted, parts) for _, parts in videos)
        by_wearer: defaultdict[str | None, list[list[T]]] = defaultdict(list)
        for video, parts in sorted(videos, key=lambda pair: self._lot(pair[0])):
            wearer = self._wearers.of(video.name, video.recording)
            by_wearer[wearer].append(self.along(video, parts))
        return list(filter(wanted, in_turn(map(in_turn, by_wearer.values()))))

    def along(self, video: SpreadVideo, parts: Sequence[T]) -> list[T]:
        """A part drawn by lot, the one half the video away, those a quarter away, and so on."""
        if not (self.scatters(video) and parts):
            return list(parts)
        count, bits = len(parts), len(parts).bit_length()
        first = seeded(self._lot(video)).randrange(count)
        halving = (int(f"{number:0{bits}b}"[::-1], 2) for number in range(2**bits))
        places = dict.fromkeys((first + step * count // 2**bits) % count for step in halving)
        return [parts[place] for place in places]

    def _lot(self, video: SpreadVideo) -> str:
        """Short videos all draw the same, and so keep their order."""
        key = video.recording or video.name.casefold()
        return digest(self._seed, "spread", key) if self.scatters(video) else ""


def in_turn(each: Iterable[Iterable[T]]) -> list[T]:
    """The first of each, then the second of each, so that a run which stops early is varied."""
    return [part for turn in zip_longest(*each) for part in turn if part is not None]
