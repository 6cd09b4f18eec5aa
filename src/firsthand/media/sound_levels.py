"""The level of a recording's sound, a hundred times a second, in blocks of bounded size."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from firsthand.media.playback_clock import Player
from firsthand.media.sound import read_samples

RATE = 16_000
TICKS = 100
"""Measurements a second."""
NOTHING_DB = -90.0

_HOP = RATE // TICKS
_WINDOW = np.hanning(2 * _HOP).astype(np.float32)
_HERTZ = np.fft.rfftfreq(2 * _HOP, 1 / RATE).astype(np.float32)
# Wind, and the wearer's own steps, shake a worn microphone below this.
_AUDIBLE = _HERTZ >= 100
_BLOCK_SECONDS = 30
_CONTEXT_SECONDS = 10
_QUIETEST_PERCENT = 10


class Second(NamedTuple):
    """`power` has a row a tick, and columns for left and right. `pitch` is the centre of each
    tick's spectrum in Hz. `background` is each channel's power in the quiet moments around."""

    power: NDArray[np.float32]
    pitch: NDArray[np.float32]
    background: tuple[float, float]


def decibels(power: float) -> float:
    """Relative to full scale."""
    return max(10 * math.log10(power), NOTHING_DB) if power > 0 else NOTHING_DB


def whole_seconds(duration: float) -> int:
    """A last part of a second counts with the second before it."""
    return max(1, math.floor(duration))


def levels(player: Player, start: int = 0, end: float = math.inf) -> Iterator[Second]:
    end = min(end, player.duration)
    count = whole_seconds(end - start)
    blocks = math.ceil(count / _BLOCK_SECONDS)
    for first, last in pairwise(count * n // blocks for n in range(blocks + 1)):
        power, pitch = _ticks(player, start + first, start + last if last < count else end)
        both = power.mean(axis=1)
        # A track that ends early or has holes is filled with zeros, which are no background.
        recorded = both > 0 if (both > 0).mean() > 0.8 else np.ones(len(both), bool)
        for second in range(last - first):
            at = second * TICKS
            near = slice(max(0, at - _CONTEXT_SECONDS * TICKS), at + _CONTEXT_SECONDS * TICKS)
            limit = np.percentile(both[near][recorded[near]], _QUIETEST_PERCENT)
            quiet = power[near][recorded[near] & (both[near] <= limit)]
            left, right = quiet.mean(axis=0).tolist()
            own = slice(at, at + TICKS if first + second + 1 < count else None)
            yield Second(power[own], pitch[own], (left, right))


def _ticks(
    player: Player, start: float, end: float
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Tick `n` hears the 20 ms from `start + n / TICKS`."""
    ticks = max(1, round((end - start) * TICKS))
    sound = read_samples(player, start, start + (ticks + 1) / TICKS, RATE, channels=2)
    windows = np.lib.stride_tricks.sliding_window_view(sound, 2 * _HOP, axis=0)[::_HOP]
    spectrum = np.abs(np.fft.rfft(windows * _WINDOW)[..., _AUDIBLE]) ** 2
    spectrum /= _HOP * (_WINDOW**2).sum()
    power = spectrum.sum(axis=2)
    pitch = (spectrum.sum(axis=1) * _HERTZ[_AUDIBLE]).sum(axis=1) / (power.sum(axis=1) + 1e-20)
    return power, pitch
