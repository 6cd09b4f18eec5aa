"""Which recordings and moments a run may ask about, and in what order it takes them."""

from collections.abc import Sequence
from typing import TypeVar

from firsthand.construct.drafter import Drafter
from firsthand.construct.matched.moments import Moment
from firsthand.construct.matched.siblings import FreeMoment
from firsthand.construct.matched.timelines import Timeline
from firsthand.construct.spreading import Spread, SpreadVideo

T = TypeVar("T")


class Scope:
    """Applies `--video`, `--from` and `--to`, and the spread of a limit, to timelines."""

    def __init__(self, drafter: Drafter) -> None:
        workspace = drafter.workspace
        self._choice, self._spread = drafter.choice, Spread(workspace)
        self._narrated_until = workspace.footage.narrated_until()
        self._every_span = self._choice.has_span(0, None)

    def in_order(self, timelines: Sequence[Timeline]) -> list[Timeline]:
        """The chosen ones, with their wearers in turn."""
        chosen = (own for own in timelines if self._choice.has_video(own.name, own.recording))
        return self._spread.over((self._video(own), [own]) for own in chosen)

    def along(self, timeline: Timeline, parts: Sequence[T]) -> list[T]:
        """A recording's parts, in an order whose first few are not all from its start."""
        return self._spread.along(self._video(timeline), parts)

    def has(self, moment: Moment) -> bool:
        return self._every_span or self._choice.has_span(moment.start, moment.end)

    def within(self, free: list[FreeMoment]) -> list[FreeMoment]:
        return free if self._every_span else [own for own in free if self.has(own[1])]

    def _video(self, timeline: Timeline) -> SpreadVideo:
        if timeline.recording:
            return SpreadVideo.of(timeline.recording)
        return SpreadVideo(timeline.name, None, self._narrated_until[timeline.key])
