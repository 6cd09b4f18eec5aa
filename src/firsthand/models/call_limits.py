"""What holds calls back: concurrency, the rate limits and the budget."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from firsthand.models.request import CallFailed
from firsthand.workspace import CallSettings


class ConcurrencyLimit:
    """Limits one model's calls in flight.

    A 429 halves the limit, which `cuts` counts. It then grows by one for each full round of
    replies, up to `most`.
    """

    def __init__(self, most: int) -> None:
        self.limit, self._most = float(most), most
        self._inside = self.cuts = 0
        self._queue: deque[asyncio.Future[None]] = deque()

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[None]:
        self._queue.append(turn := asyncio.get_running_loop().create_future())
        self._admit()
        try:
            await turn
            cuts = self.cuts
            yield
            self.limit = min(self._most, self.limit + 1 / self.limit)
        except CallFailed as failure:
            # Calls that set out before the last cut say nothing about the present limit.
            if failure.status == 429 and cuts == self.cuts and self.limit >= 2:
                self.limit, self.cuts = max(1, min(self.limit, self._inside) / 2), cuts + 1
            raise
        finally:
            if not turn.cancelled():
                self._inside -= 1
            self._admit()

    def _admit(self) -> None:
        while self._queue and self._inside < int(self.limit):
            if not (turn := self._queue.popleft()).cancelled():
                self._inside += 1
                turn.set_result(None)


class RateLimit:
    """Spaces calls evenly under the limits, and holds all of them when a server says to wait."""

    def __init__(self, settings: CallSettings) -> None:
        self._settings = settings
        self._next = 0.0
        self._queue = asyncio.Lock()

    def hold(self, seconds: float) -> None:
        self._next = max(self._next, time.monotonic() + seconds)

    async def wait(self, stopping: asyncio.Event) -> None:
        while (left := self._next - time.monotonic()) > 0 and not stopping.is_set():
            await asyncio.sleep(min(left, 0.25))

    async def turn(self, tokens: int, stopping: asyncio.Event) -> None:
        async with self._queue:
            await self.wait(stopping)
            by_count = 1 / (self._settings.requests_per_minute or float("inf"))
            by_size = tokens / (self._settings.tokens_per_minute or float("inf"))
            self.hold(60 * max(by_count, by_size))
            # One call sets out in each turn of the loop. Hundreds that set out together would
            # share the CPU, so all would be sent late, and would come back together again.
            await asyncio.sleep(0)


class Budget:
    """A cap that holds because a call starts only if its worst case is still covered.

    `committed` is the worst case of the batch jobs that are out.
    """

    def __init__(self, dollars: float) -> None:
        self.dollars = dollars
        self.spent = self.committed = 0.0
        self._held: list[float] = []
        self._changed = asyncio.Condition()
        # How far a bill has passed our worst case. Until one is seen, calls go one at a time.
        self._overrun: float | None = None

    @property
    def room(self) -> float:
        """The dollars that the worst case of one more call may come to."""
        return (self.dollars - self.spent) / (self._overrun or 1) - self.committed - sum(self._held)

    async def reserve(self, worst: float) -> bool:
        """Wait for room. False when there is none even with no other call under way."""
        async with self._changed:
            while True:
                if (not worst or worst <= self.room) and (self._overrun or not self._held):
                    self._held.append(worst)
                    return True
                if not self._held:
                    return False
                await self._changed.wait()

    async def settle(self, worst: float, cost: float) -> None:
        async with self._changed:
            self._held.remove(worst)
            self.charge(worst, cost)
            self._changed.notify_all()

    def charge(self, worst: float, cost: float) -> None:
        self.spent += cost
        if cost or not worst:
            self._overrun = max(self._overrun or 1, cost / worst if worst else 1)
