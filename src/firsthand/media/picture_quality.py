"""How bright and how sharp a span's picture is, from a few keyframes."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from firsthand.media.playback_clock import Player, open_player

_SIDE = 320
_THUMBNAIL = (32, 18)
_NOISE, _FAINTEST_EDGE = 2, 8  # grey levels; a fogged picture has little but noise


class Glimpse(NamedTuple):
    """One frame. `light` is the grey level, to 255, that a twentieth of it exceeds. `sharpness` is
    how abruptly its edges turn, whatever their contrast. `thumbnail` has a byte a pixel."""

    light: float
    sharpness: float
    thumbnail: bytes


def glimpses(path: Path, start: float, end: float, count: int) -> list[Glimpse]:
    """One in each of `count` equal parts of the span."""
    found, scaler = [], VideoReformatter()
    with open_player(path, threads=False) as player:  # a lone keyframe keeps only one busy
        size = player.geometry.before_turning(player.geometry.fit(_SIDE))
        for frame in player.shown_at(list(_cheap_times(player, start, end, count))):
            grey, small = (
                scaler.reformat(frame, *own, "gray", interpolation="AREA").to_ndarray().copy()
                for own in (size, _THUMBNAIL)
            )
            light = float(np.percentile(grey, 95))
            found.append(Glimpse(light, _sharpness(grey.astype(np.float32)), small.tobytes()))
    return found


def _cheap_times(player: Player, start: float, end: float, count: int) -> Iterator[float]:
    """A part's last keyframe, which decodes alone. For a part that has none, its middle."""
    for first, last in pairwise(np.linspace(start, end, count + 1).tolist()):
        next(player.rewind(last - 0.1))
        packets = player.container.demux(player.video)
        stamp = next((packet.pts for packet in packets if packet.is_keyframe), None)
        time = -1.0 if stamp is None else stamp * float(player.video.time_base or 1) - player.origin
        yield time if first <= time < last else (first + last) / 2


def _sharpness(grey: NDArray[np.float32]) -> float:
    """The strongest bends in brightness over the strongest slopes, in the better direction: a
    turn of the head smears only one."""
    ratios = []
    for axis in (0, 1):
        slopes, bends = (np.abs(np.diff(grey, order, axis)) for order in (1, 2))
        slope, bend = (np.percentile(own, 99) if own.size else 0.0 for own in (slopes, bends))
        ratios.append(float(max(0.0, bend - _NOISE) / max(slope, _FAINTEST_EDGE)))
    return round(max(ratios), 3)
