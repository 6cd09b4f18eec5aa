"""Anthropic's Message Batches.

A job has no input file and takes no label. So the lines are kept here until it is created, and our
tag goes in each request's `custom_id`, where it shows once the job has ended.
"""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import IO, Any
from urllib.parse import quote

import httpx2
from anthropic.types.messages import MessageBatch

from firsthand.models.batch.service import BatchState, Ending, Results
from firsthand.models.ill_formed import fields_of, reading_reply, result_of, result_row
from firsthand.models.model import Model
from firsthand.models.request import CallFailed, Request
from firsthand.providers.anthropic.client import AnthropicClient
from firsthand.providers.anthropic.messages import read_error
from firsthand.workspace import Reply, Workspace
from firsthand.workspace.batch_jobs import BatchStore

_JOBS = "/v1/messages/batches"
_LINE_START = b'{"custom_id":"'


class AnthropicBatches(AnthropicClient):
    """The client, with the methods of a `BatchService`."""

    most_requests, most_bytes = 100_000, 250_000_000  # of 256 MB, which leaves room for the tags

    def __init__(self, model: Model, workspace: Workspace) -> None:
        super().__init__(model, workspace)
        self._unsent: dict[str, bytes] = {}
        self._tags: dict[str, str] = {}  # of the ended jobs that were looked into, by id

    async def line(self, request: Request) -> bytes:
        params = await self.body(request, stream=False)
        return b'%s%s","params":%s}\n' % (_LINE_START, request.key.encode(), params)

    async def upload(self, lines: IO[bytes], tag: str) -> str:
        start = b"%s%s_" % (_LINE_START, tag.encode())
        tagged = (start + line.removeprefix(_LINE_START) for line in lines)
        self._unsent[tag] = b'{"requests":[%s]}' % b",".join(tagged)
        return tag

    async def create(self, file: str, tag: str) -> str:
        async with self.call_errors("upload_timeout"):
            job = await self.client.post(
                _JOBS,
                cast_to=httpx2.Response,
                content=self._unsent.pop(file),
                options={"timeout": self.calls.upload_timeout},
            )
            return str(fields_of(job.json()).get("id") or "")

    async def find(self, tag: str, since: float) -> str | None:
        """Raises `CallFailed` while a running job may be ours, so that it is not sent twice."""
        stored = BatchStore(self.workspace.db).jobs()
        ours, known = next(job for job in stored if job.tag == tag), {job.id for job in stored}
        until = ours.at + (ours.at - since)  # the clocks may differ either way
        undecided = None
        async with self.call_errors():
            async for job in self.client.messages.batches.list(limit=100):  # newest first
                made = job.created_at.timestamp()
                if made < since:
                    break
                if made > until or job.id in known or _size(job) != len(ours.limits):
                    continue
                if job.processing_status != "ended":
                    undecided = job.id
                elif job.results_url and await self._tag_of(job.id) == tag:
                    return job.id
        if undecided:
            raise CallFailed(f"it may be {undecided}, which will show when that ends", "retry")
        return None

    async def _tag_of(self, job: str) -> str:
        """Only the first result is read, since the job may be someone else's."""
        if job not in self._tags:
            async with aclosing(self._rows(job)) as rows:
                first: dict[str, Any] = await anext(rows, {})
            self._tags[job] = str(first.get("custom_id")).partition("_")[0]
        return self._tags[job]

    async def state(self, job: str) -> BatchState:
        async with self.call_errors():
            found = await self.client.messages.batches.retrieve(job)
        with reading_reply(self.safe):
            if found.processing_status != "ended":
                return BatchState(self.safe(found.processing_status).replace("_", " ")[:400])
            if not found.results_url:
                return BatchState("its results are no longer kept", "expired")
            counts = found.request_counts
            ending: Ending = (
                "cancelled" if counts.canceled else "expired" if counts.expired else "done"
            )
            return BatchState("ended" if ending == "done" else ending, ending, [job])

    async def results(self, file: str) -> Results:
        async with self.call_errors():
            return {
                str(row.get("custom_id")).partition("_")[2]: result_of(row, self._result, self.safe)
                async for row in self._rows(file)
            }

    async def _rows(self, job: str) -> AsyncGenerator[dict[str, Any]]:
        """From our own address, not the job's `results_url`: a proxy's key must stay with it."""
        path = f"{_JOBS}/{quote(job, safe='')}/results"
        response = await self.client.get(path, cast_to=httpx2.Response, stream=True)
        async with aclosing(response):
            # Not `aiter_lines`, which also splits at separators that a reply's text may hold.
            begun: list[bytes] = []
            async for chunk in response.aiter_bytes():
                *ends, rest = chunk.split(b"\n")
                for end in ends:
                    if (line := b"".join([*begun, end])).strip():
                        yield result_row(line)
                    begun.clear()
                begun.append(rest)
            if (line := b"".join(begun)).strip():
                yield result_row(line)

    def _result(self, row: dict[str, Any]) -> Reply | CallFailed:
        result = fields_of(row.get("result"))
        if result.get("type") == "errored":
            return read_error(result.get("error"), self._key)
        if result.get("type") != "succeeded":
            return CallFailed("the job ended before this request's turn", "retry")
        return self.read_reply(fields_of(result.get("message")))

    async def delete(self, file: str) -> None:
        self._unsent.pop(file, None)


def _size(job: MessageBatch) -> int:
    counts = job.request_counts
    return counts.processing + counts.succeeded + counts.errored + counts.canceled + counts.expired
