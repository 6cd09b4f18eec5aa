"""Clips for annotators and for models that take video."""

import math
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from firsthand.media.encoder import SOUND_RATE, write_video
from firsthand.media.playback_clock import open_player
from firsthand.media.sound import read_pcm
from firsthand.media.viewer import Viewer
from firsthand.schemas import FirsthandError
from firsthand.schemas.treatment import Treatment

CLIP_FPS = 30
LONGEST_SIDE = 1280
# Keeps the last sample clear of a frame at `end` whose timestamp was rounded down.
_MARGIN_SECONDS = 0.002

Locate = Callable[[str], Path]
"""Gives the file of a recording, by its id."""


def cut_clip(
    path: Path,
    start: float,
    end: float,
    out: Path,
    longest_side: int = LONGEST_SIDE,
    *,
    muted: bool = False,
    treatment: Treatment | None = None,
) -> None:
    """Writes the span as an upright, browser-safe MP4 that shows nothing from `end` on.

    Frame `n` is what `read_frames` gives at `start + n / CLIP_FPS`. The encoder gets only pixels
    and samples, so none of the source's metadata can reach the clip.

    Args:
        path: The video file.
        start: Where the span starts, in seconds from the video's first frame.
        end: Where it ends.
        out: The MP4 file to write.
        longest_side: The most pixels that the picture's longer side may have.
        muted: Leave the sound out.
        treatment: What to blur, mask and crop, such as a recording's `treatment`.
    """
    with open_player(path) as player:
        if out.exists() and out.samefile(path):
            raise FirsthandError(f"{path.name}: the clip would replace it. Choose another name.")
        start, end = player.span(start, end)
        count = frame_count(start, end)
        if count < 1:
            raise FirsthandError(
                f"{path.name}: {start:g} s to {end:g} s is too short to cut. Give a longer span."
            )
        viewer = Viewer(player, treatment)
        size = viewer.geometry.fit(longest_side, multiple=2)
        pictures = pictures_at(viewer, (start + n / CLIP_FPS for n in range(count)), size)
        audible = player.audio and not muted
        sound = read_pcm(player, start, end, SOUND_RATE, channels=2) if audible else None
        write_video(out, pictures, size, CLIP_FPS, sound, pixel_format="yuv420p")


def frame_count(start: float, end: float) -> int:
    return math.ceil((end - start - _MARGIN_SECONDS) * CLIP_FPS)


def pictures_at(viewer: Viewer, times: Iterable[float], size: tuple[int, int]) -> Iterator[bytes]:
    """The upright picture at each of the ascending `times`, as `write_video` takes `yuv420p`."""
    width, height = viewer.geometry.before_turning(size)
    scaler = VideoReformatter()
    previous, picture = None, b""
    for frame in viewer.shown_at(times, size):
        if frame is not previous:
            scaled = scaler.reformat(
                frame,
                width,
                height,
                "yuv420p",
                dst_colorspace=Colorspace.ITU709,
                dst_color_range=ColorRange.MPEG,
                interpolation="BICUBIC",
            )
            luma, chroma = np.split(scaled.to_ndarray(), [height])
            planes = luma, *chroma.reshape(2, height // 2, width // 2)
            previous = frame
            picture = b"".join(viewer.geometry.turn(plane).tobytes() for plane in planes)
        yield picture
