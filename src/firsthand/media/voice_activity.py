"""Where in a recording someone speaks, by Silero's voice detector."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from firsthand.media.playback_clock import open_player
from firsthand.media.sound import read_samples, require_sound
from firsthand.media.sound_levels import RATE
from firsthand.media.spans import Span

_PASSAGE_SECONDS = 300.0
_DETECTION = {"min_speech_duration_ms": 100, "min_silence_duration_ms": 200, "speech_pad_ms": 30}


class Passage(NamedTuple):
    """Mono sound from `start`. `voiced` is timed from the start of the recording."""

    start: float
    samples: NDArray[np.float32]
    voiced: list[Span]


def voiced_passages(path: Path, spans: Iterable[Span]) -> Iterator[Passage]:
    """The spans in pieces of a few minutes, less those in which no one speaks."""
    from faster_whisper.vad import VadOptions, get_speech_timestamps

    with open_player(path) as player:
        require_sound(player)
        for start, end in spans:
            end = min(end, player.duration)
            while end - start > 0.1:
                stop = min(start + _PASSAGE_SECONDS, end)
                samples = read_samples(player, start, stop, RATE, channels=1)[:, 0]
                found = get_speech_timestamps(samples, VadOptions(**_DETECTION))
                voiced = [(start + v["start"] / RATE, start + v["end"] / RATE) for v in found]
                # Speech that runs on past the piece opens the next one instead.
                if stop < end and voiced and voiced[-1][1] > stop - 1 and voiced[-1][0] > start + 1:
                    stop = voiced.pop()[0]
                if voiced:
                    voiced = [(round(first, 2), round(last, 2)) for first, last in voiced]
                    yield Passage(start, samples[: round((stop - start) * RATE)], voiced)
                start = stop
