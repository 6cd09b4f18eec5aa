"""OpenAI's Batch API."""

from functools import partial
from typing import IO

from firsthand.models.batch.service import BatchState, Ending, Results
from firsthand.models.ill_formed import reading_reply, result_of, result_row
from firsthand.models.request import Request
from firsthand.providers.openai.batch_lines import read_result, request_line
from firsthand.providers.openai.client import OpenAIClient

_ENDINGS: dict[str, Ending] = {
    "completed": "done",
    "expired": "expired",
    "cancelled": "cancelled",
    "failed": "failed",
}


class OpenAIBatches(OpenAIClient):
    """The client, with the methods of a `BatchService`."""

    most_requests, most_bytes = 50_000, 200_000_000

    async def line(self, request: Request) -> bytes:
        return request_line(request.key, await self.body(request))

    async def upload(self, lines: IO[bytes], tag: str) -> str:
        async with self.call_errors("upload_timeout"):
            return (
                await self.client.files.create(file=(f"{tag}.jsonl", lines), purpose="batch")
            ).id

    async def create(self, file: str, tag: str) -> str:
        async with self.call_errors():
            job = await self.client.batches.create(
                input_file_id=file,
                endpoint="/v1/chat/completions",
                completion_window="24h",
                metadata={"firsthand": tag},
            )
        return getattr(job, "id", "")

    async def find(self, tag: str, since: float) -> str | None:
        async with self.call_errors("upload_timeout"):
            async for job in self.client.batches.list(limit=100):  # newest first
                if (job.metadata or {}).get("firsthand") == tag:
                    return job.id
                if job.created_at and job.created_at < since:
                    break
        return None

    async def state(self, job: str) -> BatchState:
        async with self.call_errors():
            found = await self.client.batches.retrieve(job)
        with reading_reply(self.safe):
            words, ending = str(found.status).replace("_", " "), _ENDINGS.get(found.status)
            if (counts := found.request_counts) and counts.total and not ending:
                words += f", {counts.completed:,} answered"
            if errors := found.errors and found.errors.data:
                words += f": {errors[0].message}"
                if ending == "failed" and errors[0].code == "token_limit_exceeded":
                    ending = "full"
            files = [file for file in (found.error_file_id, found.output_file_id) if file]
            return BatchState(self.safe(words)[:400], ending, files)

    async def results(self, file: str) -> Results:
        async with self.call_errors("upload_timeout"):
            lines = (await self.client.files.content(file)).content.splitlines()
        rows, read = map(result_row, lines), partial(read_result, safe=self.safe)
        return {str(row.get("custom_id")): result_of(row, read, self.safe) for row in rows}

    async def delete(self, file: str) -> None:
        async with self.call_errors():
            await self.client.files.delete(file)
