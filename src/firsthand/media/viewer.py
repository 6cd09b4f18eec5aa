"""The one way from a file to pictures that are shown: tone-mapped, blurred, masked and cropped.

Stills, clips and insets all come from a `Viewer`. A bare `Player` is only for measuring.
"""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from typing import cast

import numpy as np
from av import VideoFrame
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray
from PIL import Image

from firsthand.media import face_detector
from firsthand.media.playback_clock import Player
from firsthand.media.tone_mapping import is_hdr, tone_mapped
from firsthand.schemas.treatment import Region, Treatment

HOLD_SECONDS = 0.25
"""A face is also blurred this long before and after it is seen, in case a frame misses it."""
_LOOKS_A_SECOND = 10
_CELLS = 3  # a head is reduced to this many colours across and down
_WHOLE = (0.0, 0.0, 1.0, 1.0)


class Viewer:
    """A player's pictures after their treatment. `geometry` is that of the frames it gives."""

    def __init__(self, player: Player, treatment: Treatment | None) -> None:
        self._player, self._treatment = player, treatment or Treatment()
        self._detector = face_detector.FaceDetector() if self._treatment.blur else None
        self._as_stored = not (self._treatment.hides or is_hdr(player.first_frame))
        self.geometry = player.geometry
        if not self._as_stored:
            self.geometry = player.geometry.cropped(self._treatment.crop or _WHOLE)

    def shown_at(self, times: Iterable[float], size: tuple[int, int]) -> Iterator[VideoFrame]:
        """The frame at each of the ascending `times`. Treated frames come in the upright `size`."""
        if self._as_stored:
            yield from self._player.shown_at(times)
            return
        scaler, previous = VideoReformatter(), None
        for found in self.with_heads(times):
            if found != previous:
                previous, treated = found, self._treated(*found, size, scaler)
            yield treated

    def with_heads(self, times: Iterable[float]) -> Iterator[tuple[VideoFrame, list[Region]]]:
        """Each frame with its own heads, and those at fixed moments around it. What is blurred
        so depends on the time alone, and is the same in a still as in any clip."""
        if not self._detector:
            yield from ((frame, []) for frame in self._player.shown_at(times))
            return
        due = deque(times)
        wanted = set(due)
        moments = sorted(wanted.union(*map(_moments_around, wanted)))
        frames: dict[float, VideoFrame] = {}
        heads: dict[float, list[Region]] = {}
        scaler, previous = VideoReformatter(), None
        searched = self._player.geometry.fit(face_detector.SEARCHED_SIDE)
        for moment, frame in zip(moments, self._player.shown_at(moments), strict=True):
            if frame is not previous:
                previous = frame
                found = self._detector.heads(self._upright(frame, searched, scaler))
            heads[moment] = found
            if moment in wanted:
                frames[moment] = frame
            while due and moment >= max(around := [*_moments_around(due[0]), due[0]]):
                time = due.popleft()
                yield frames[time], [head for near in around for head in heads[near]]
                if not due or due[0] != time:
                    del frames[time]

    def _treated(
        self,
        frame: VideoFrame,
        heads: list[Region],
        size: tuple[int, int],
        scaler: VideoReformatter,
    ) -> VideoFrame:
        left, top, right, bottom = self._treatment.crop or _WHOLE
        width, height = round(size[0] / (right - left)), round(size[1] / (bottom - top))
        picture = self._upright(frame, (width, height), scaler).copy()
        for region in self._treatment.mask:
            _part(picture, region)[:] = 0
        for region in heads:
            _smear(_part(picture, region))
        x, y = min(round(left * width), width - size[0]), min(round(top * height), height - size[1])
        kept = picture[y : y + size[1], x : x + size[0]]
        return VideoFrame.from_ndarray(np.ascontiguousarray(kept), "rgb24")

    def _upright(
        self, frame: VideoFrame, size: tuple[int, int], scaler: VideoReformatter
    ) -> NDArray[np.uint8]:
        geometry = self._player.geometry
        depth = "rgb48le" if is_hdr(frame) else "rgb24"
        scaled = scaler.reformat(
            frame, *geometry.before_turning(size), depth, interpolation="BICUBIC"
        )
        pixels = geometry.turn(scaled.to_ndarray())
        if is_hdr(frame):
            return tone_mapped(cast(NDArray[np.uint16], pixels), frame.color_trc)
        return cast(NDArray[np.uint8], pixels)


def _moments_around(time: float) -> list[float]:
    first = max(0, math.ceil((time - HOLD_SECONDS) * _LOOKS_A_SECOND))
    last = math.floor((time + HOLD_SECONDS) * _LOOKS_A_SECOND)
    return [look / _LOOKS_A_SECOND for look in range(first, last + 1)]


def _part(picture: NDArray[np.uint8], region: Region) -> NDArray[np.uint8]:
    """Every pixel that the region touches."""
    (height, width), (left, top, right, bottom) = picture.shape[:2], region
    rows = slice(math.floor(top * height), max(0, math.ceil(bottom * height)))
    return picture[rows, math.floor(left * width) : max(0, math.ceil(right * width))]


def _smear(part: NDArray[np.uint8]) -> None:
    """Unlike a Gaussian blur, which can be undone, this keeps nothing but a few mean colours."""
    if part.size:
        image = Image.fromarray(part)
        cells = image.resize((_CELLS, _CELLS), Image.Resampling.BOX)
        part[:] = np.asarray(cells.resize(image.size, Image.Resampling.BILINEAR))
