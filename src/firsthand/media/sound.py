"""The sound of a span, on the picture's clock."""

import io
import wave
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import av

from firsthand.media.playback_clock import Player, open_player
from firsthand.schemas import FirsthandError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_WAV_RATE = 16_000
# A decoder needs some sound before the span to settle.
_LEAD_SECONDS = 0.2
# Timestamps jitter, and following every wobble would click. A larger step is a real gap.
_JITTER_SECONDS = 0.02


def read_wav(path: Path, start: float, end: float, channels: int = 1) -> bytes:
    """The span as a 16 kHz WAV file, silent wherever the track has no sound.

    Args:
        path: The video file.
        start: Where the span starts, in seconds from the video's first frame.
        end: Where it ends.
        channels: 1 or 2. The file has no more channels than the track has.
    """
    with open_player(path) as player:
        channels = min(channels, 2, max(1, require_sound(player).channels))
        pcm = b"".join(read_pcm(player, *player.span(start, end), _WAV_RATE, channels))
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as wav:
        wav.setparams((channels, 2, _WAV_RATE, 0, "NONE", ""))
        wav.writeframes(pcm)
    return buffer.getvalue()


def require_sound(player: Player) -> av.AudioStream:
    if player.audio is None:
        raise FirsthandError(f"{player.name}: has no sound. Use a recording with an audio track.")
    return player.audio


def read_samples(
    player: Player, start: float, end: float, rate: int, channels: int
) -> "NDArray[np.float32]":
    """From -1 to 1, with a column for each channel."""
    import numpy as np

    pcm = b"".join(read_pcm(player, start, end, rate, channels))
    samples = np.frombuffer(pcm, "<i2").reshape(-1, channels).astype(np.float32)
    samples /= 32768
    return samples


def read_pcm(player: Player, start: float, end: float, rate: int, channels: int) -> Iterator[bytes]:
    """Exactly `end - start` seconds of interleaved 16-bit samples, in pieces."""
    width = 2 * channels
    total = round((end - start) * rate)
    written = 0
    position: int | None = None
    for frame in _resample(_decode_from(player, start - _LEAD_SECONDS), rate, channels):
        stamped = round((_time(player, frame) - start) * rate)
        if position is None or abs(stamped - position) > _JITTER_SECONDS * rate:
            position = stamped
        if position >= total:
            break
        yield from _silence(position - written, width)
        written = max(written, position)
        piece = frame.to_ndarray().tobytes()
        piece = piece[(written - position) * width : (total - position) * width]
        yield piece
        written += len(piece) // width
        position += frame.samples
    yield from _silence(total - written, width)


def _time(player: Player, frame: av.AudioFrame) -> float:
    return (frame.time or 0.0) - player.origin


def _silence(samples: int, width: int, piece: int = 65_536) -> Iterator[bytes]:
    for done in range(0, samples, piece):
        yield bytes(min(piece, samples - done) * width)


def _decode_from(player: Player, time: float) -> Iterator[av.AudioFrame]:
    """The track from `time` or earlier."""
    for _ in player.rewind(time):
        frames = _decode(player)
        first = next(frames, None)
        if first and _time(player, first) <= time:
            break
    return chain([first] if first else [], frames)


def _decode(player: Player) -> Iterator[av.AudioFrame]:
    assert player.audio is not None
    for packet in player.container.demux(player.audio):
        # A seek in a transport stream can land inside a packet.
        with suppress(av.InvalidDataError):
            yield from (frame for frame in player.audio.decode(packet) if frame.pts is not None)


def _resample(frames: Iterator[av.AudioFrame], rate: int, channels: int) -> Iterator[av.AudioFrame]:
    resampler, current = av.AudioResampler(), None
    for frame in frames:
        # A track can change shape midway, as from stereo to surround; a resampler cannot.
        shape = (frame.format.name, frame.layout.name, frame.sample_rate)
        if shape != current:
            yield from resampler.resample(None)
            layout = "mono" if channels == 1 else "stereo"
            resampler, current = av.AudioResampler("s16", layout, rate), shape
        yield from resampler.resample(frame)
    yield from resampler.resample(None)
