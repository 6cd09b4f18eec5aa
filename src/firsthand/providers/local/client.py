"""Models that run in this process. Calls that wait at the same moment form one batch."""

import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING

from firsthand.models.checkpoints import local_extra
from firsthand.models.model import Model
from firsthand.models.provider import Client
from firsthand.models.request import CallFailed, Request
from firsthand.models.request_media import timed_frames
from firsthand.workspace import Reply

if TYPE_CHECKING:
    from firsthand.providers.local.constrained_generation import Decoder

_GATHER_SECONDS = 0.05


class LocalClient(Client):
    def __init__(self, model: Model) -> None:
        self._model = model
        self._decoder: Decoder | None = None
        self._waiting: list[tuple[Request, asyncio.Future[Reply]]] = []
        self._turn = asyncio.Lock()

    async def close(self) -> None:
        self._decoder = None

    async def send(self, request: Request) -> Reply:
        reply: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        self._waiting.append((request, reply))
        async with self._turn:
            if not reply.done():
                await asyncio.sleep(_GATHER_SECONDS)
                await self._run_batch()
        return await reply

    async def _run_batch(self) -> None:
        # A processor takes rows with pictures or rows without, not both.
        visual = self._waiting[0][0].footage is not None
        batch = [call for call in self._waiting if (call[0].footage is not None) == visual]
        self._waiting = [call for call in self._waiting if (call[0].footage is not None) != visual]
        # Footage that cannot be read fails its own call, and not the batch.
        for request, future in batch if visual else []:
            try:
                for footage in request.shown.values():
                    await asyncio.to_thread(timed_frames, footage)
            except Exception as error:
                future.set_exception(error)
        batch = [call for call in batch if not call[1].done()]
        if not batch:
            return
        try:
            replies = await asyncio.to_thread(self._generate, [request for request, _ in batch])
        except Exception as error:
            for _, future in batch:
                future.set_exception(error)
        else:
            for (_, future), reply in zip(batch, replies, strict=True):
                future.set_result(reply)

    def _generate(self, requests: Sequence[Request]) -> list[Reply]:
        with local_extra(self._model):
            from firsthand.providers.local.constrained_generation import Decoder

            self._decoder = self._decoder or Decoder(self._model)
        try:
            return self._decoder.generate(requests)
        except RuntimeError as error:  # above all, a GPU that is out of memory
            message = f"{str(error)[:200]} (if memory ran out, lower calls.concurrency)"
            raise CallFailed(message, "set-up") from None
