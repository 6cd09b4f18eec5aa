"""Frames that are decoded once, however many calls and threads ask for them."""

import os
import threading
from collections import OrderedDict
from collections.abc import Sequence
from concurrent.futures import Future
from pathlib import Path

from firsthand.media.frames import Frame, read_frames
from firsthand.schemas.treatment import Treatment

MAX_BYTES = 512_000_000

_Key = tuple[str, Path, tuple[float, ...], int, Treatment | None]
_Jpegs = dict[float, bytes]


class FrameCache:
    """Holds `limit` bytes of JPEG, and forgets first the clip that has gone unused the longest."""

    def __init__(self, limit: int = MAX_BYTES) -> None:
        self._limit, self.size = limit, 0
        self._kept: OrderedDict[_Key, _Jpegs] = OrderedDict()
        self._coming: dict[_Key, Future[_Jpegs]] = {}
        self._lock = threading.Lock()
        # An open decoder holds tens of raw pictures, and more of them than cores gain nothing.
        self._cores = os.cpu_count() or 1
        self._decoders = threading.Semaphore(self._cores)

    def read(
        self,
        recording: str,
        path: Path,
        times: Sequence[float],
        side: int,
        treatment: Treatment | None = None,
    ) -> list[Frame]:
        """As `read_frames`. Whoever asks during the decoding waits for it, and shares its error."""
        jpegs = self._jpegs((recording, path, tuple(sorted(times)), side, treatment))
        return [Frame(time, jpegs[time]) for time in times]

    def _jpegs(self, key: _Key) -> _Jpegs:
        own: Future[_Jpegs] = Future()
        with self._lock:
            if key in self._kept:
                self._kept.move_to_end(key)
                return self._kept[key]
            coming = self._coming.setdefault(key, own)
        if coming is own:
            try:
                with self._decoders:
                    has_idle_cores = len(self._coming) < self._cores
                    own.set_result(dict(read_frames(*key[1:], threads=has_idle_cores)))
                self._keep(key, own.result())
            except BaseException as error:
                if not own.done():
                    own.set_exception(error)
                raise
            finally:
                with self._lock:
                    del self._coming[key]
        return coming.result()

    def _keep(self, key: _Key, jpegs: _Jpegs) -> None:
        with self._lock:
            self._kept[key] = jpegs
            self.size += _bytes(jpegs)
            while self.size > self._limit:
                self.size -= _bytes(self._kept.popitem(last=False)[1])


def _bytes(jpegs: _Jpegs) -> int:
    return sum(map(len, jpegs.values()))
