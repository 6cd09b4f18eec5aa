"""Which packets must be decoded to show a few pictures. Reading one costs next to nothing."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from av import Packet, VideoStream

_MOST_HELD = 1500


class PacketToDecode(NamedTuple):
    """A packet to decode. A `spare` one is shown at none of the times, though others may be built
    on it. With no packet, the decoder is to be drained, and then starts afresh."""

    packet: "Packet[VideoStream] | None"
    spare: bool = False


def needed(
    packets: Iterable["Packet[VideoStream]"], limits: Iterable[float], margin: float
) -> Iterator[PacketToDecode]:
    """What leads to the last picture at or before each of the ascending `limits`.

    Packets come in decoding order, so a limit's picture is known once their decoding times have
    passed it, by a `margin` where those are guessed. Both are in the stream's ticks.
    """
    waiting, held = deque(limits), list["Packet[VideoStream]"]()
    for packet in (packet for packet in packets if packet.size):
        while waiting and packet.dts is not None and packet.dts > waiting[0] + margin:
            yield from _up_to(held, waiting.popleft())
        if not waiting:
            break
        held.append(packet)
        if len(held) > _MOST_HELD:
            yield PacketToDecode(held.pop(0))
    for limit in waiting:
        yield from _up_to(held, limit)
    yield PacketToDecode(None)


def _up_to(held: list["Packet[VideoStream]"], limit: float) -> Iterator[PacketToDecode]:
    """Takes from `held` all up to the limit's picture, and gives those from its keyframe on."""
    begun = [(p.pts, n) for n, p in enumerate(held) if p.pts is not None and p.pts <= limit]
    if not (shown := [(pts, n) for pts, n in begun if not held[n].is_discard]):
        return
    time, last = max(shown)
    first = max((n for pts, n in begun if n <= last and held[n].is_keyframe), default=0)
    if first:
        yield PacketToDecode(None)
    for packet in held[first : last + 1]:
        yield PacketToDecode(packet, spare=packet.pts is not None and packet.pts < time)
    del held[: last + 1]
