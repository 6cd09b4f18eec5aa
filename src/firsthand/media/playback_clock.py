"""The one clock behind frames, clips and sound: what a player shows at a given time."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import dropwhile
from pathlib import Path

from av import Packet, VideoFrame, VideoStream
from av.container import InputContainer
from av.stream import Disposition

from firsthand.media.container import open_container
from firsthand.media.geometry import Geometry
from firsthand.media.packet_selection import PacketToDecode, needed
from firsthand.schemas import FirsthandError

MAX_HOURS = 48
MAX_SIDE = 16384
# Seconds past which a seek beats decoding all that lies between, or only reading it.
_NEAR_DECODING, _NEAR_READING = 2.0, 10.0


@contextmanager
def open_player(path: Path, *, threads: bool = True) -> Iterator["Player"]:
    with open_container(path) as container:
        yield Player(path.name, container, threads=threads)


class Player:
    """An open video. It has one read position, so finish one iterator before starting another."""

    def __init__(self, name: str, container: InputContainer, *, threads: bool = True) -> None:
        self.name = name
        self.container = container
        self.video = _picture_stream(name, container)
        self.audio = next((s for s in container.streams.audio if s.codec_context), None)
        self._tick = float(self.video.time_base or 1)
        self._period = 1 / float(self.video.guessed_rate or 30)
        # Containers round their timestamps, Matroska to the millisecond.
        self._slack = min(self._tick, 0.001) / 2 + 1e-6
        # MP4 and Matroska give every packet the time at which it is shown.
        self._stamped = container.format.name.startswith(("mov", "matroska"))

        self._require_size(self.video.width, self.video.height)
        self.video.thread_type = "AUTO" if threads else "NONE"
        first = next(self._decode(), None)
        if first is None:
            raise FirsthandError(f"{name}: holds no pictures. Export it again as an MP4 video.")
        self.origin, self.first_frame = first
        self.geometry = Geometry.of(self.first_frame, self.video.sample_aspect_ratio)
        self._require_size(self.geometry.width, self.geometry.height)

    @cached_property
    def duration(self) -> float:
        """To the end of the last picture. Headers often give the length of the sound instead."""
        if self.container.format.name == "avi" and self.video.frames:
            return self.video.frames * self._tick
        declared = (self.container.duration or 0) / 1e6 or MAX_HOURS * 3600
        for _ in self.rewind(declared):
            packets = self._packets()
            shown = ((p.pts, p.duration) for p in packets if p.pts is not None and not p.is_discard)
            if last := max(shown, key=lambda packet: packet[0], default=None):
                length = (last[1] or 0) * self._tick or self._period
                return round(last[0] * self._tick + length - self.origin, 6)
        return self._period

    def span(self, start: float, end: float) -> tuple[float, float]:
        """The span, cut short where the picture ends."""
        if not 0 <= start < min(end, self.duration) or math.isnan(end):
            raise FirsthandError(
                f"{self.name}: there is no footage from {start:g} s to {end:g} s. "
                f"Give a start before the end, between 0 and {self.duration:g} s."
            )
        return start, min(end, self.duration)

    def rewind(self, time: float) -> Iterator[None]:
        """Seeks to `time`, and further back at each step, ending at the start of the file.

        A seek can land too late: MPEG-TS has no index, and MP4 indexes decoding order.
        """
        back = 0.0
        while time - back > 0:
            self.container.seek(round((self.origin + time - back) / self._tick), stream=self.video)
            if self.container.format.name == "mpeg":
                # A program stream resumes inside a frame, and mistimes those that follow it.
                next(self._packets(), None)
            yield
            back = 2 * back or 1.0
        self._seek_start()
        yield

    def shown_at(self, times: Iterable[float]) -> Iterator[VideoFrame]:
        """The frame on screen at each of the ascending `times`: the last that has begun."""
        shown = self.first_frame
        for run in _runs(times, _NEAR_READING if self._stamped else _NEAR_DECODING):
            limits = [self.origin + time + self._slack for time in run]
            for _ in self.rewind(run[0]):
                frames = self._decode(limits)
                upcoming = next(frames, None)
                if upcoming and upcoming[0] <= limits[0]:
                    break
            for limit in limits:
                while upcoming and upcoming[0] <= limit:
                    shown, upcoming = upcoming[1], next(frames, None)
                yield shown

    def _seek_start(self) -> None:
        if self.container.format.name in ("mpegts", "mpeg"):
            self.container.seek(0, unsupported_byte_offset=True)
        else:
            self.container.seek(self.video.start_time or 0, stream=self.video)

    def _packets(self) -> Iterator["Packet[VideoStream]"]:
        return dropwhile(lambda packet: not packet.is_keyframe, self.container.demux(self.video))

    def _decode(self, limits: Sequence[float] = ()) -> Iterator[tuple[float, VideoFrame]]:
        """Frames from the next keyframe on, with their times on the file's own clock. Given
        `limits` on that clock, it may leave out those that are on screen at none of them."""
        steps: Iterator[PacketToDecode] = map(PacketToDecode, self._packets())
        if limits and self._stamped:
            steps = needed(self._packets(), (at / self._tick for at in limits), 1 / self._tick)
        decoder = self.video.codec_context
        # In HEVC, a picture that is marked as unreferenced may still serve a higher layer, and
        # an interlaced one may come as two packets.
        skips = bool(limits) and decoder.name == "h264" and not self.first_frame.interlaced_frame
        # AVI stores no display times, and those that FFmpeg guesses can be out of order.
        by_arrival = self.container.format.name == "avi"
        time = -self._period
        for packet, spare in steps:
            decoder.skip_frame = "NONREF" if spare and skips else "DEFAULT"
            for frame in self.video.decode(packet):
                stamp = frame.dts if by_arrival else frame.pts
                time = time + self._period if stamp is None else stamp * self._tick
                yield time, frame
            if packet is None:
                decoder.flush_buffers()

    def _require_size(self, width: int, height: int) -> None:
        if max(width, height) > MAX_SIDE:
            raise FirsthandError(
                f"{self.name}: {width}x{height} is over the limit of {MAX_SIDE} pixels a side. "
                "Scale it down."
            )


def _runs(times: Iterable[float], gap: float) -> Iterator[list[float]]:
    run: list[float] = []
    for time in times:
        if run and time - run[-1] > gap:
            yield run
            run = []
        run.append(time)
    if run:
        yield run


def _picture_stream(name: str, container: InputContainer) -> VideoStream:
    pictures = [s for s in container.streams.video if Disposition.attached_pic not in s.disposition]
    if not pictures:
        cause = "audio only, with no video" if container.streams.audio else "holds no video"
        raise FirsthandError(f"{name}: {cause}. Use the recording that has the picture.")
    stream = next((s for s in pictures if s.codec_context), None)
    if stream is None:
        raise FirsthandError(f"{name}: its video codec is not supported. Convert it to H.264.")
    return stream
