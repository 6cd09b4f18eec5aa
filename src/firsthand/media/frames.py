"""Still frames, for models and for reports."""

import io
import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from av.video.reformatter import VideoReformatter
from PIL import Image

from firsthand.media.playback_clock import MAX_HOURS, open_player
from firsthand.media.viewer import Viewer
from firsthand.schemas import FirsthandError
from firsthand.schemas.treatment import Treatment


class Frame(NamedTuple):
    """The picture on screen at `time`."""

    time: float
    jpeg: bytes


def frame_times(start: float, end: float, count: int) -> list[float]:
    """Evenly spread times in a span: the centres of `count` equal parts.

    `frame_times(0, 8, 2)` is `[2.0, 6.0]`.

    Args:
        start: Where the span starts, in seconds from the video's first frame.
        end: Where it ends.
        count: How many times to give.
    """
    return [start + (end - start) * (cell + 0.5) / count for cell in range(count)]


def read_frames(
    path: Path,
    times: Sequence[float],
    longest_side: int = 768,
    treatment: Treatment | None = None,
    *,
    threads: bool = True,
) -> list[Frame]:
    """The upright frame that a player shows at each time, in the order asked.

    As in a player, the last frame stays on screen once the picture has ended.

    Args:
        path: The video file.
        times: Seconds from the video's first frame.
        longest_side: The most pixels that the picture's longer side may have.
        treatment: What to blur, mask and crop, such as a recording's `treatment`.
        threads: Decode on all cores. That takes more CPU time, so it pays only if some are idle.
    """
    for time in times:
        if not (math.isfinite(time) and 0 <= time <= MAX_HOURS * 3600):
            raise FirsthandError(
                f"{path.name}: there is no frame at {time:g} s. Give seconds from its start."
            )
    ascending = sorted(set(times))
    jpegs = {}
    with open_player(path, threads=threads) as player:
        viewer = Viewer(player, treatment)
        size = viewer.geometry.fit(longest_side)
        width, height = viewer.geometry.before_turning(size)
        scaler = VideoReformatter()
        for time, frame in zip(ascending, viewer.shown_at(ascending, size), strict=True):
            scaled = scaler.reformat(frame, width, height, "rgb24", interpolation="BICUBIC")
            buffer = io.BytesIO()
            Image.fromarray(viewer.geometry.turn(scaled.to_ndarray())).save(
                buffer, "JPEG", quality=90
            )
            jpegs[time] = buffer.getvalue()
    return [Frame(time, jpegs[time]) for time in times]
