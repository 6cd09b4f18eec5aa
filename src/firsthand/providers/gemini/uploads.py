"""Files on Gemini's service, which keeps each for 48 hours."""

import asyncio
import time
from collections.abc import Callable

from google.genai import errors, types
from google.genai.client import AsyncClient

from firsthand.models.request import CallFailed, Footage
from firsthand.models.request_media import clip_file, in_decoder_thread
from firsthand.schemas import digest
from firsthand.workspace import Workspace

_NOTES = "gemini-uploads"


def _lasts(file: types.File, seconds: float) -> bool:
    return not file.expiration_time or file.expiration_time.timestamp() > time.time() + seconds


class Uploads:
    """Raises the SDK's errors. `safe` takes the key out of the service's words."""

    def __init__(
        self, client: AsyncClient, workspace: Workspace, safe: Callable[[object], str]
    ) -> None:
        self._files, self._workspace, self._safe = client.files, workspace, safe
        self._names = workspace.db.notes(_NOTES)
        self._tasks: dict[str, asyncio.Task[types.File]] = {}

    def forget(self) -> None:
        """Have the service confirm each file before it is used again."""
        self._tasks.clear()

    async def clip(self, footage: Footage, good_for: float) -> types.File:
        """The clip as a file, which all calls about it share, in this run and later ones."""
        key = digest(footage.recording.id, footage.start, footage.end)
        if footage.muted:
            key += "-muted"
        task = self._tasks.get(key)
        if not task or (task.done() and (task.exception() or not _lasts(task.result(), good_for))):
            task = self._tasks[key] = asyncio.create_task(self._upload(key, footage, good_for))
        return await asyncio.shield(task)

    async def processed(self, file: types.File) -> types.File:
        """The file once the service has processed it, or failed to."""
        pause = 0.25
        while file.state not in (types.FileState.ACTIVE, types.FileState.FAILED):
            await asyncio.sleep(pause)
            pause = min(5, 2 * pause)
            file = await self._files.get(name=str(file.name))
        return file

    async def _upload(self, key: str, footage: Footage, good_for: float) -> types.File:
        file, name = await self._earlier(key, good_for), footage.recording.name
        clip = None if file else await in_decoder_thread(clip_file, self._workspace.media, footage)
        try:
            async with asyncio.timeout(seconds := self._workspace.settings.calls.upload_timeout):
                if not file:
                    config = types.UploadFileConfig(mime_type="video/mp4")
                    file = await self._files.upload(file=str(clip), config=config)
                    self._names[key] = self._safe(file.name)
                    self._workspace.db.note(_NOTES, key, self._names[key])
                file = await self.processed(file)
        except TimeoutError:
            late = f"Gemini had not finished taking {name} after {seconds:g} s"
            raise CallFailed(f"{late} (calls.upload_timeout)", "skip") from None
        if file.state == types.FileState.FAILED:
            cause = self._safe(file.error.message) if file.error else "no reason given"
            raise CallFailed(f"Gemini could not process {name}: {cause}", "skip")
        return file

    async def _earlier(self, key: str, good_for: float) -> types.File | None:
        if key not in self._names:
            return None
        try:
            file = await self._files.get(name=self._names[key])
        except errors.ClientError as error:
            if error.code in (403, 404):  # expired, or uploaded under another key
                return None
            raise
        return file if _lasts(file, good_for) and file.state != types.FileState.FAILED else None
