"""Gemini's Batch API."""

import re
from typing import IO, Any

from google.genai import errors, types
from pydantic_core import to_json

from firsthand.models.batch.service import BatchState, Ending, Results
from firsthand.models.ill_formed import result_of, result_row
from firsthand.models.request import CallFailed, Request
from firsthand.providers.gemini.batch_schema import openapi_schema
from firsthand.providers.gemini.client import GeminiClient
from firsthand.workspace import Reply

_GOOD_FOR = 30 * 3600  # a job is meant to take a day at most
_ENDINGS: dict[str, Ending] = {
    "succeeded": "done",
    "partially succeeded": "done",
    "expired": "expired",
    "cancelled": "cancelled",
    "failed": "failed",
}
# A request's error bears a gRPC code. Those not listed are faults of the service.
_HTTP = {3: 400, 5: 404, 7: 403, 8: 429, 9: 400, 11: 400}


class GeminiBatches(GeminiClient):
    """The client, with the methods of a `BatchService`."""

    # The service limits only the bytes. The count keeps a file of results small enough to hold.
    most_requests, most_bytes = 50_000, 2_000_000_000

    async def line(self, request: Request) -> bytes:
        body = await self.body(request, _GOOD_FOR)
        config = body["generationConfig"]
        if schema := config.pop("responseJsonSchema", None):
            config["responseSchema"] = openapi_schema(schema)
        line = to_json({"key": request.key, "request": body}) + b"\n"
        self.uploads.await_job(_clips_named(line))
        return line

    async def upload(self, lines: IO[bytes], tag: str) -> str:
        clips = {name for line in lines for name in _clips_named(line)}
        async with self.call_errors("upload_timeout"):
            return str((await self.uploads.job_input(lines, tag, clips)).name)

    async def create(self, file: str, tag: str) -> str:
        config = types.CreateBatchJobConfig(display_name=tag)
        async with self.call_errors():
            job = await self.client.batches.create(model=self._model.id, src=file, config=config)
        return job.name or ""

    async def find(self, tag: str, since: float) -> str | None:
        async with self.call_errors("upload_timeout"):
            # No order is promised, so every page is read.
            async for job in await self.client.batches.list(config={"page_size": 100}):
                if job.display_name == tag:
                    return job.name
        return None

    async def state(self, job: str) -> BatchState:
        async with self.call_errors():
            found = await self.client.batches.get(name=job)
        name = found.state.name if found.state else "JOB_STATE_UNSPECIFIED"
        words = name.partition("_STATE_")[2].replace("_", " ").lower()
        files = [found.dest.file_name] if found.dest and found.dest.file_name else []
        return BatchState(self.safe(words), _ENDINGS.get(words), files)

    async def results(self, file: str) -> Results:
        async with self.call_errors("upload_timeout"):
            lines = (await self.client.files.download(file=file)).splitlines()
        rows = map(result_row, lines)
        return {str(row.get("key")): result_of(row, self._result, self.safe) for row in rows}

    def _result(self, row: dict[str, Any]) -> Reply | CallFailed:
        if "response" in row:
            return self.read_reply(row["response"])
        error = row.get("error") or row.get("status") or {}
        code = error.get("code") or 500
        status = code if code >= 400 else _HTTP.get(code, 500)
        refusal = self.failure(errors.APIError(status, {"error": error}))
        if status in (403, 404):  # the key was good for the job, so a clip expired in the queue
            self.uploads.forget()
            return CallFailed(str(refusal), "retry")
        return refusal

    async def delete(self, file: str) -> None:
        async with self.call_errors():
            await self.uploads.delete(file)


def _clips_named(line: bytes) -> list[str]:
    """A prompt's text cannot match, as its quotation marks are escaped."""
    addresses = re.findall(rb'"fileUri":"([^"]+)"', line)
    return [f"files/{address.decode().rpartition('/')[2]}" for address in addresses]
