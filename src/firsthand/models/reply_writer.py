"""Stores replies as they arrive. Those that arrive together share one sync of the disk."""

import asyncio

from firsthand.workspace import Reply, Workspace

_LONGEST_WAIT = 0.02
# A reply keeps its slot until it is stored, so with few slots the wait must be short.
_WAIT_PER_SLOT = 0.0001


class ReplyWriter:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._due: list[tuple[str, str, Reply, float | None]] = []
        self._syncing: asyncio.Task[None] | None = None
        self._between = min(_LONGEST_WAIT, _WAIT_PER_SLOT * workspace.settings.calls.concurrency)
        self._next_sync = 0.0

    async def store(self, key: str, model: str, reply: Reply, cost: float | None) -> None:
        """Returns once the reply is on the disk."""
        self._due.append((key, model, reply, cost))
        self._syncing = self._syncing or asyncio.create_task(self._sync())
        await asyncio.shield(self._syncing)

    async def _sync(self) -> None:
        now = asyncio.get_running_loop().time
        try:
            await asyncio.sleep(self._next_sync - now())
        finally:  # they are paid for, even if the loop is being shut down
            due, self._due, self._syncing = self._due, [], None
            with self._workspace.db.transaction():
                for row in due:
                    self._workspace.replies.put(*row)
            self._next_sync = now() + self._between
