"""The sound of an edited clip."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from firsthand.media.clips import CLIP_FPS
from firsthand.media.edited_clip_layout import ClipLayout
from firsthand.media.encoder import SOUND_RATE
from firsthand.media.playback_clock import Player
from firsthand.media.sound import read_pcm

SAMPLES_A_FRAME = SOUND_RATE // CLIP_FPS
# Without a fade, a cut clicks.
_FADE = SOUND_RATE // 200
# The footage stays audible under the voice. The two add up to 1, so their sum never clips.
_UNDER, _VOICE = 0.3, 0.7
_DUCKING = SOUND_RATE // 10


def mixed(player: Player, timeline: ClipLayout, voice: NDArray[np.int16] | None) -> Iterator[bytes]:
    """16-bit stereo for the whole clip, with `voice` from the prompt's first frame."""
    begins = (timeline.frames - timeline.prompt) * SAMPLES_A_FRAME
    position = 0
    for piece in _footage(player, timeline):
        end = position + len(piece)
        if voice is not None and end > begins - _DUCKING:
            gain = np.interp(np.arange(position, end), [begins - _DUCKING, begins], [1, _UNDER])
            piece *= gain[:, None]
            spoken = voice[max(0, position - begins) : max(0, end - begins)]
            piece[max(0, begins - position) :][: len(spoken)] += _VOICE * spoken[:, None]
        position = end
        yield np.rint(piece).astype("<i2").tobytes()


def _footage(player: Player, timeline: ClipLayout) -> Iterator[NDArray[np.float64]]:
    yield from _silence(timeline.card * SAMPLES_A_FRAME)
    for start, end, frames in timeline.stretches:
        end = min(end, start + frames / CLIP_FPS)
        total, done = round((end - start) * SOUND_RATE), 0
        for pcm in read_pcm(player, start, end, SOUND_RATE, channels=2) if player.audio else ():
            piece = np.frombuffer(pcm, "<i2").reshape(-1, 2).astype(np.float64)
            if done < _FADE or done + len(piece) > total - _FADE:
                places = np.arange(done, done + len(piece))
                piece *= np.minimum(1, np.minimum(places, total - places) / _FADE)[:, None]
            done += len(piece)
            yield piece
        yield from _silence(frames * SAMPLES_A_FRAME - done)
    yield from _silence((timeline.prompt - timeline.footage) * SAMPLES_A_FRAME)


def _silence(samples: int) -> Iterator[NDArray[np.float64]]:
    for done in range(0, samples, SOUND_RATE):
        yield np.zeros((min(SOUND_RATE, samples - done), 2))
