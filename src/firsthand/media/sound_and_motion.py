"""One pass over a recording, measuring its sound and its picture."""

import math
from pathlib import Path

from firsthand.media.motion import motion
from firsthand.media.onsets import Onset, OnsetFinder
from firsthand.media.playback_clock import open_player
from firsthand.media.sound import require_sound
from firsthand.media.sound_levels import decibels, levels
from firsthand.schemas import Record


class Signal(Record):
    """`peak` and `background`, in dBFS, and `motion`, a share of the picture, have a value for
    each whole second. The last also stands for any part of a second after it."""

    duration: float
    peak: tuple[float, ...]
    background: tuple[float, ...]
    motion: tuple[float, ...]
    onsets: tuple[Onset, ...]


def measure(
    path: Path, rise_db: float, silence_db: float, start: int = 0, end: float = math.inf
) -> Signal:
    """Sound and picture are read side by side, so the file comes from the disk once.
    The signal's times count from `start`."""
    finder = OnsetFinder(rise_db, silence_db)
    peak, background, moved, loudest = [], [], [], [0.0, 0.0]
    with open_player(path) as ear, open_player(path) as eye:
        require_sound(ear)
        for second, share in zip(levels(ear, start, end), motion(eye, start), strict=False):
            finder.hear(second)
            peak.append(round(decibels(float(second.power.mean(axis=1).max())), 1))
            background.append(round(decibels(sum(second.background) / 2), 1))
            moved.append(round(share, 4))
            loudest = list(map(max, loudest, second.power.max(axis=0).tolist()))
        duration = min(end, ear.duration) - start
    onsets = finder.finish()
    if decibels(min(loudest)) < silence_db:  # one microphone, recorded on one channel of two
        onsets = [onset.model_copy(update={"balance": None}) for onset in onsets]
    return Signal(
        duration=duration,
        peak=tuple(peak),
        background=tuple(background),
        motion=tuple(moved),
        onsets=tuple(onsets),
    )
