"""How much of the picture changes, a second at a time, from as few decoded frames as will do."""

from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

import numpy as np
from av import Packet, VideoStream
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from firsthand.media.playback_clock import Player

_THUMBNAIL = (64, 36)
_CHANGED_LEVELS = 10
_EVERY_SECONDS = 0.5
# Keyframes decode alone, at a small part of the cost. Further apart than this they say too little.
_KEYFRAME_SECONDS = 3.0

_Picture = tuple[float, NDArray[np.int16]]


def changed_share(before: NDArray[np.int16], after: NDArray[np.int16]) -> float:
    """The share of two small grey pictures that differs."""
    return float((np.abs(after - before) > _CHANGED_LEVELS).mean())


def motion(player: Player, start: int = 0) -> Iterator[float]:
    """For each second from `start`, the largest share of the picture that differs between two
    looks at it. It never ends: after the last look, the last value repeats."""
    second, most, share = start, 0.0, 0.0
    for (_, before), (time, after) in pairwise(_pictures(player, start)):
        share = changed_share(before, after)
        most = max(most, share) if time > start else 0.0
        while second + 1 <= time + 1e-3:
            yield most
            second += 1
            most = share if time > second + 1e-3 else 0.0
    while True:
        yield max(most, share)


def _pictures(player: Player, start: int) -> Iterator[_Picture]:
    decoder, scaler = player.video.codec_context, VideoReformatter()
    decoder.skip_frame = "NONREF"
    due = float("-inf")
    for packet in _worth_decoding(player, start):
        for frame in decoder.decode(packet):
            if frame.pts is not None and (time := _seconds(player, frame.pts)) >= due:
                due = time + _EVERY_SECONDS
                small = scaler.reformat(frame, *_THUMBNAIL, "gray", interpolation="AREA")
                yield time, small.to_ndarray().astype(np.int16)
        if packet is None:
            decoder.flush_buffers()


def _worth_decoding(player: Player, start: int) -> Iterable["Packet[VideoStream] | None"]:
    """Keyframes, all of a long stretch between two, and all after the last. None drains the
    decoder, which then takes the next keyframe as the start of a video."""
    next(player.rewind(start))
    held: list[Packet[VideoStream]] = []
    key_time, due, whole = None, float("-inf"), False
    for packet in player.container.demux(player.video):
        stamp = packet.dts if packet.pts is None else packet.pts
        if stamp is None or not packet.size:
            continue
        packet.pts = stamp  # AVI has none, and a frame takes its time from its packet
        time = _seconds(player, stamp)
        if packet.is_keyframe:
            if whole:
                yield None
            elif key_time is not None and key_time >= due:
                due = key_time + _EVERY_SECONDS
                yield from (held[0], None)
            held, key_time, whole = [], time, False
        if key_time is not None:
            held.append(packet)
            if whole := whole or time - key_time > _KEYFRAME_SECONDS:
                yield from held
                held = []
    yield from chain(held, [None])


def _seconds(player: Player, stamp: int) -> float:
    return stamp * float(player.video.time_base or 1) - player.origin
