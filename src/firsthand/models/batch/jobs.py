"""One model's jobs: packing and submitting them, and taking in their results.

A job is stored before it is created, and its replies are stored as it is removed. So whenever
the process dies, each request is unsent, in a job that a rerun finds, or answered.
"""

import asyncio
import secrets
import time
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from tempfile import TemporaryFile
from typing import IO, Any, NamedTuple

from firsthand.models.batch.service import BatchService, BatchState, Results
from firsthand.models.ill_formed import checked
from firsthand.models.model import Model
from firsthand.models.request import CallFailed, Request
from firsthand.workspace import Workspace
from firsthand.workspace.batch_jobs import BatchJob, BatchStore

_LISTED_WITHIN = 60  # seconds after which a job that the service does not list was never made
_REFRESH_SECONDS = 10
_CLOCK_ERROR = 86_400
_LIFETIME = 3 * 86_400  # no job runs longer

LOST = "unknown to the service; was it sent under another key or address?"
WithRetries = Callable[[Callable[[], Awaitable[Any]]], Awaitable[Any]]


class Ended(NamedTuple):
    job: BatchJob
    state: BatchState
    results: Results


class Jobs:
    """`with_retries` makes a call with the caller's retries. `statuses` are by a job's tag."""

    def __init__(
        self, workspace: Workspace, model: Model, service: BatchService, with_retries: WithRetries
    ) -> None:
        self.model, self._service, self._with_retries = model, service, with_retries
        self._workspace, self._store = workspace, BatchStore(workspace.db)
        self.statuses: dict[str, str] = {}

    def pending(self) -> list[BatchJob]:
        return [job for job in self._store.jobs() if job.model == self.model.name]

    async def submit(
        self,
        requests: Sequence[Request],
        worst: dict[str, float],
        refuse: Callable[[str, CallFailed], None],
    ) -> Ended | None:
        """Send the requests in as few jobs as the limits allow, up to one that is turned away."""
        service = self._service
        with TemporaryFile(dir=self._workspace.root) as file:
            packed: list[Request] = []
            async for request, line in self._lines(requests, refuse):
                if len(packed) == service.most_requests or (
                    file.tell() + len(line) > service.most_bytes
                ):
                    if turned_away := await self._send(file, packed, worst):
                        return turned_away
                    packed.clear()
                    file.seek(0)
                    file.truncate()
                packed.append(request)
                file.write(line)
            return await self._send(file, packed, worst) if packed else None

    async def _lines(
        self, requests: Sequence[Request], refuse: Callable[[str, CallFailed], None]
    ) -> AsyncIterator[tuple[Request, bytes]]:
        """Several are decoded or uploaded at once, but never all: they may hold gigabytes."""
        queue, step = deque(requests), self._workspace.settings.calls.concurrency
        while some := [queue.popleft() for _ in range(min(step, len(queue)))]:
            calls = (self._with_retries(partial(self._line, request)) for request in some)
            lines = await asyncio.gather(*calls, return_exceptions=True)
            for request, line in zip(some, lines, strict=True):
                if isinstance(line, CallFailed):
                    refuse(request.key, line)
                elif isinstance(line, BaseException):
                    raise line
                else:
                    yield request, line

    async def _line(self, request: Request) -> bytes:
        line, most = await self._service.line(request), self._service.most_bytes
        if len(line) > most:
            raise CallFailed(f"a request is larger than a whole job may be, {most:,} bytes", "skip")
        return line

    async def _send(
        self, file: IO[bytes], requests: Sequence[Request], worst: dict[str, float]
    ) -> Ended | None:
        tag = f"firsthand-{secrets.token_hex(8)}"

        async def upload() -> str:
            file.seek(0)
            return await self._service.upload(file, tag)

        job = BatchJob(
            tag=tag,
            model=self.model.name,
            file=await self._with_retries(upload),
            at=time.time(),
            limits={request.key: request.limit for request in requests},
            worst=sum(worst[request.key] for request in requests),
        )
        self._store.put(job)
        try:
            name = await self._create(job)
        except CallFailed as failure:
            if failure.maybe_billed or (failure.status or 0) >= 500:  # it may have been made
                self._store.put(job.model_copy(update={"at": time.time()}))
                self.statuses[tag] = f"not acknowledged: {failure}"
                return None
            if failure.then == "retry":
                return Ended(
                    job, BatchState(str(failure), "full" if failure.status == 429 else "done"), {}
                )
            self._store.remove(job)
            await self.delete_input(job)
            raise
        self._store.put(job.model_copy(update={"id": name or None}))
        self.statuses[tag] = "submitted"
        return None

    async def _create(self, job: BatchJob) -> str:
        """Where the requests go with this call it may take minutes. The stored time is kept fresh,
        so that a rerun after a kill gives the service its full time to list the job."""
        creating = asyncio.create_task(self._service.create(job.file, job.tag))
        try:
            while not (await asyncio.wait([creating], timeout=_REFRESH_SECONDS))[0]:
                self._store.put(job.model_copy(update={"at": time.time()}))
            return creating.result()
        finally:
            creating.cancel()

    async def check(self, job: BatchJob) -> Ended | None:
        """None while the job runs, or if the service cannot be reached just now."""
        try:
            return await self._check(job)
        except CallFailed as failure:
            lost = failure.status in (403, 404)
            if lost and time.time() > job.at + _LIFETIME:
                return Ended(job, BatchState("no longer known to the service", "expired"), {})
            if failure.then == "set-up" and not lost:
                raise
            self.statuses[job.tag] = LOST if lost else f"not heard from: {failure}"
            return None

    async def _check(self, job: BatchJob) -> Ended | None:
        if not (name := job.id):
            grace = min(_LISTED_WITHIN, self._workspace.settings.calls.timeout)
            overdue = time.time() > job.at + grace
            if not (name := await self._service.find(job.tag, job.at - _CLOCK_ERROR)):
                status = self.statuses.setdefault(job.tag, "not acknowledged")
                return Ended(job, BatchState(status, "done"), {}) if overdue else None
            self._store.put(job := job.model_copy(update={"id": name}))
        state = await self._service.state(name)
        self.statuses[job.tag] = state.status
        if not state.ending:
            return None
        results: Results = {}
        for file in state.files:
            results |= await self._service.results(file)
        ours = (key for key in results if key in job.limits)
        return Ended(job, state, {key: checked(results[key], job.limits[key]) for key in ours})

    async def delete_input(self, job: BatchJob) -> None:
        """The input holds frames, and counts against the account's storage."""
        with suppress(CallFailed):
            await self._service.delete(job.file)
