"""Files on Gemini's service. Each is deleted once nothing needs it, as a project holds 20 GB."""

import asyncio
import secrets
import time
from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, cast

import httpx2
from google.genai import errors, types
from google.genai.client import AsyncClient

from firsthand.models.request import CallFailed, Footage
from firsthand.models.request_media import clip_file, in_decoder_thread
from firsthand.providers.gemini.upload_records import UploadRecords
from firsthand.schemas import digest
from firsthand.workspace import Workspace

_DELETES_AT_ONCE = 16
_DELETE_WITHIN = 10  # seconds, after which the rest is left to a later run


def storage_is_full(error: errors.APIError) -> bool:
    """It comes as a 429, like a rate limit, but waiting does not help."""
    details = str(error.details)
    return error.code == 429 and ("FileStorageBytes" in details or "file_storage_bytes" in details)


def _lasts(file: types.File, seconds: float) -> bool:
    return not file.expiration_time or file.expiration_time.timestamp() > time.time() + seconds


class Uploads:
    """Raises the SDK's errors. `safe` takes the key out of the service's words, and `account`
    tells this key's files from those of the workspace's other keys."""

    def __init__(
        self,
        client: AsyncClient,
        workspace: Workspace,
        safe: Callable[[object], str],
        account: str = "",
    ) -> None:
        self._files, self._workspace, self._safe = client.files, workspace, safe
        self._records = UploadRecords(workspace, account)
        self._tasks: dict[str, asyncio.Task[types.File]] = {}
        # A file is in use until the tasks that asked for it end, or while it waits for its job.
        self._users = defaultdict[str, set[asyncio.Task[Any]]](set)
        self._awaiting_job: set[str] = set()
        self._names: dict[str, str] = {}
        self._making_room, self._deleted = asyncio.Lock(), 0

    async def close(self) -> None:
        """Delete the workspace's files, but not those that a job or another command needs."""
        for task in self._tasks.values():
            task.cancel()
        self._records.close()
        await self._delete_all(self._records.withdraw_unneeded(in_use=()))

    def forget(self) -> None:
        """Have the service confirm each file before it is used again."""
        self._tasks = {key: task for key, task in self._tasks.items() if not task.done()}

    async def clip(self, footage: Footage, good_for: float) -> types.File:
        """The clip as a file, which all calls about it share."""
        key = digest(footage.recording.shown_id, footage.start, footage.end)
        if footage.muted:
            key += "-muted"
        if user := asyncio.current_task():
            self._users[key].add(user)
            user.add_done_callback(self._users[key].discard)
        task = self._tasks.get(key)
        if not task or (task.done() and (task.exception() or not _lasts(task.result(), good_for))):
            task = self._tasks[key] = asyncio.create_task(self._upload(key, footage, good_for))
        return await asyncio.shield(task)

    def await_job(self, names: Collection[str]) -> None:
        """Keep files that a line names, whose job is still being packed."""
        self._awaiting_job.update(names)

    async def job_input(self, lines: IO[bytes], tag: str, clips: Collection[str]) -> types.File:
        """Upload a job's lines. They and the `clips` that they name stay while the job is out."""
        config = types.UploadFileConfig(display_name=tag, mime_type="jsonl")
        file = await self._put(lines, config, None)
        if file.state == types.FileState.PROCESSING:
            await self.processed(file)
        self._records.keep_for_job([str(file.name), *clips], tag)
        self._awaiting_job.difference_update(clips)
        return file

    async def delete(self, name: str) -> None:
        await self._delete(name)
        self._records.remove(name)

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
                    assert clip
                    file = await self._put(clip, types.UploadFileConfig(mime_type="video/mp4"), key)
                file = await self.processed(file)
        except TimeoutError:
            late = f"Gemini had not finished taking {name} after {seconds:g} s"
            raise CallFailed(f"{late} (calls.upload_timeout)", "skip") from None
        if file.state == types.FileState.FAILED:
            cause = self._safe(file.error.message) if file.error else "no reason given"
            raise CallFailed(f"Gemini could not process {name}: {cause}", "skip")
        return file

    async def _put(
        self, content: Path | IO[bytes], config: types.UploadFileConfig, clip: str | None
    ) -> types.File:
        """Upload under a name of our own, which is recorded first. Makes room if there is none."""
        while True:
            config.name = planned = f"files/firsthand-{secrets.token_hex(12)}"
            self._records.add(planned, clip)
            if clip:
                self._names[clip] = planned
            if not isinstance(content, Path):
                content.seek(0)
            deleted = self._deleted
            try:
                file = await self._files.upload(file=cast(Any, content), config=config)
            except errors.APIError as error:
                if not storage_is_full(error):
                    raise
                self._records.remove(planned)
                await self._make_room()
                if self._deleted == deleted:
                    raise
            else:
                self._records.uploaded(planned, name := self._safe(file.name))
                if clip:
                    self._names[clip] = name
                return file

    async def _earlier(self, key: str, good_for: float) -> types.File | None:
        if not (name := self._records.reuse(key)):
            return None
        self._names[key] = name
        try:
            file = await self._files.get(name=name)
        except errors.ClientError as error:
            if error.code in (403, 404):  # expired, or uploaded under another key
                return None
            raise
        return file if _lasts(file, good_for) and file.state != types.FileState.FAILED else None

    async def _make_room(self) -> None:
        async with self._making_room:
            busy = {key for key, users in self._users.items() if not all(u.done() for u in users)}
            in_use = {name for key, name in self._names.items() if key in busy}
            unneeded = set(self._records.withdraw_unneeded(in_use | self._awaiting_job))
            for key in [key for key, name in self._names.items() if name in unneeded]:
                del self._names[key]
                self._tasks.pop(key, None)
            await self._delete_all(unneeded)

    async def _delete_all(self, names: Collection[str]) -> None:
        """Stops at the first failure. What is left stays on record, for a later run."""
        left, deleted = list(names), list[str]()

        async def work() -> None:
            with suppress(errors.APIError, httpx2.HTTPError, TimeoutError, ValueError):
                while left:
                    async with asyncio.timeout(_DELETE_WITHIN):
                        await self._delete(name := left.pop())
                    deleted.append(name)
            left.clear()

        await asyncio.gather(*(work() for _ in range(min(len(left), _DELETES_AT_ONCE))))
        self._records.remove(*deleted)
        self._deleted += len(deleted)

    async def _delete(self, name: str) -> None:
        try:
            await self._files.delete(name=name)
        except errors.ClientError as error:
            if error.code not in (403, 404):  # which is how it speaks of a file that is gone
                raise
