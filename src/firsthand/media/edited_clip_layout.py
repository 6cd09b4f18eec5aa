"""Where each part of an edited clip lies, counted in frames so that cuts add up to no drift."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from firsthand.media.clips import CLIP_FPS, frame_count

_WORDS_A_SECOND = 3.0
_SHORTEST_READ = 1.5


class KeptFootage(NamedTuple):
    """Footage that is kept: its span in the recording, and its number of frames."""

    start: float
    end: float
    frames: int


@dataclass(frozen=True)
class ClipLayout:
    """The card, then the stretches. The prompt ends with the clip and lies over the footage; where
    it needs longer, the last picture is held, so that nothing later is ever shown."""

    card: int
    stretches: tuple[KeptFootage, ...]
    prompt: int

    @property
    def frames(self) -> int:
        return self.card + max(self.footage, self.prompt)

    @property
    def footage(self) -> int:
        return sum(stretch.frames for stretch in self.stretches)

    @property
    def duration(self) -> float:
        return self.frames / CLIP_FPS

    @property
    def prompt_time(self) -> float:
        return (self.frames - self.prompt) / CLIP_FPS

    def at(self, time: float) -> float | None:
        """When a moment of the recording comes in the clip, or None if it is left out."""
        before = self.card
        for start, end, frames in self.stretches:
            if start <= time < end:
                return before / CLIP_FPS + time - start
            before += frames
        return None

    def times(self) -> Iterator[float]:
        """The recording's time behind each frame after the card."""
        for start, _, frames in self.stretches:
            yield from (start + n / CLIP_FPS for n in range(frames))
        start, _, frames = self.stretches[-1]
        yield from [start + (frames - 1) / CLIP_FPS] * (self.prompt - self.footage)


def remainder(
    start: float, end: float, cuts: Iterable[tuple[float, float]]
) -> list[tuple[float, float]]:
    """What is left of a span. Cuts may overlap, come in any order and reach outside it."""
    spans = []
    for cut_start, cut_end in sorted(cut for cut in cuts if cut[0] < cut[1]):
        spans.append((start, min(cut_start, end)))
        start = max(start, cut_end)
    return [span for span in [*spans, (start, end)] if span[0] < span[1]]


def kept(start: float, end: float, cuts: Iterable[tuple[float, float]]) -> tuple[KeptFootage, ...]:
    stretches = (KeptFootage(*span, frame_count(*span)) for span in remainder(start, end, cuts))
    return tuple(stretch for stretch in stretches if stretch.frames > 0)


def reading_frames(text: str | None) -> int:
    """How long a text stays on screen. Letters count too, as some scripts have no spaces."""
    if not text or not text.strip():
        return 0
    words = max(len(text.split()), len(text) / 6)
    return math.ceil(max(_SHORTEST_READ, words / _WORDS_A_SECOND) * CLIP_FPS)
