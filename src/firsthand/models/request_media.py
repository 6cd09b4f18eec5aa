"""Footage in the forms that providers send: pictures, a clip, or sound."""

import asyncio
import base64
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from firsthand.media import cached_clip, frame_times, read_wav
from firsthand.media.frame_cache import FrameCache
from firsthand.media.python_environments import NotSetUp
from firsthand.models.request import CallFailed, Footage, Request
from firsthand.schemas import FirsthandError, seeded

T = TypeVar("T")

FRAMES = FrameCache()
_FRAMES_KEPT, _LARGEST_KEPT = 512, 250_000
_DECODERS = ThreadPoolExecutor(min(16, os.cpu_count() or 1), "decoder")


async def read_pictures(request: Request) -> list[tuple[str, bytes]]:
    """The pictures to send with a request, in order. There are none if it has no footage.

    Each is a label, such as "Frame at 1.5 s:", and a JPEG file. Raises `CallFailed` if the footage
    cannot be decoded. `request.shown` says which message carries which span.
    """
    spans = [await in_decoder_thread(timed_frames, span) for span in request.shown.values()]
    return [picture for pictures in spans for picture in pictures]


async def read_sounds(request: Request) -> list[bytes]:
    """The sound of each span of a request, as a 16 kHz WAV file. There is none if the model does
    not hear, the request is muted, or the recording is silent."""
    audible = [s for s in request.shown.values() if request.hears and s.recording.info.has_audio]
    return [await in_decoder_thread(sound_file, span) for span in audible]


async def in_decoder_thread(function: Callable[..., T], *arguments: object) -> T:
    """Decode on threads of our own. On the loop's, looking up a host would queue behind it."""
    return await asyncio.get_running_loop().run_in_executor(_DECODERS, function, *arguments)


@contextmanager
def _reading() -> Iterator[None]:
    """One damaged recording fails the calls about it, and not the run."""
    try:
        yield
    except NotSetUp as error:  # the face detector, which every other call would lack too
        raise CallFailed(str(error), "set-up") from None
    except FirsthandError as error:
        raise CallFailed(str(error), "skip") from None


def timed_frames(footage: Footage) -> list[tuple[str, bytes]]:
    """Each frame as a JPEG, after a label that gives its time within the span.

    Shuffled frames all have one label, and are never left in their true order.
    """
    if not footage.frames:
        return []
    times = frame_times(footage.start, footage.end, footage.frames)
    if footage.shuffle is not None:
        rng, true_order = seeded("frames", footage.key), times.copy()
        while times == true_order and len(set(times)) > 1:
            rng.shuffle(times)
    with _reading():
        frames = FRAMES.read(
            footage.recording.id, footage.path, times, footage.size, footage.recording.treatment
        )
    if footage.shuffle is not None:
        return [("Frame:", frame.jpeg) for frame in frames]
    return [(f"Frame at {frame.time - footage.start:.1f} s:", frame.jpeg) for frame in frames]


def as_base64(data: bytes) -> str:
    """A frame is encoded once for the many requests that show it. Larger files are not kept."""
    return (_kept_base64 if len(data) <= _LARGEST_KEPT else _base64)(data)


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


_kept_base64 = lru_cache(_FRAMES_KEPT)(_base64)


def clip_file(media: Path, footage: Footage) -> Path:
    """The span as an MP4 file, cut once and kept in `media`, which is `Workspace.media`."""
    span = footage.recording.id, footage.path, footage.start, footage.end
    with _reading():
        return cached_clip(media, *span, muted=footage.muted, treatment=footage.recording.treatment)


def sound_file(footage: Footage) -> bytes:
    """A WAV file, in stereo unless the recording is mono: a question may ask left or right."""
    with _reading():
        return read_wav(footage.path, footage.start, footage.end, channels=2)
