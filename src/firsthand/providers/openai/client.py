"""Calls to the Chat Completions API."""

import asyncio
import json
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

import httpx2
import openai
from pydantic_core import to_json

from firsthand.models.hosted import key_for_address, retry_after
from firsthand.models.ill_formed import fields_of, reading_reply, token_count
from firsthand.models.model import Model
from firsthand.models.request import CallFailed, Request, TooManyPictures
from firsthand.models.request_media import in_decoder_thread
from firsthand.providers.http_client import Connections, HostedClient
from firsthand.providers.openai.chat_format import (
    chat_failure,
    chat_fields,
    read_completion,
)
from firsthand.providers.openai.server_limits import ContextExceeded, PromptCheck
from firsthand.workspace import Reply, Workspace

# What the SDK reports about this machine and itself. These are half of a request's headers, and
# each header is checked and copied several times on its way out.
_REPORTS = ["Lang", "Package-Version", "OS", "Arch", "Runtime", "Runtime-Version", "Async"]
_REPORTS += ["Retry-Count", "Read-Timeout"]
_NO_REPORTS = openai.RequestOptions(headers={f"X-Stainless-{n}": openai.omit for n in _REPORTS})


class OpenAIClient(HostedClient):
    def __init__(self, model: Model, workspace: Workspace) -> None:
        self._model, self._media, self.calls = model, workspace.media, workspace.settings.calls
        url = model.settings.base_url
        self._key = key_for_address(model, "OPENAI_API_KEY", "OPENAI_BASE_URL")
        self.client = openai.AsyncOpenAI(
            api_key=self._key or "none",
            base_url=url,
            max_retries=0,
            timeout=self.calls.longest_timeout,
            http_client=Connections(follow_redirects=True),
        )
        self._prompt_check = PromptCheck(self._prompt_tokens)
        base = self.client.base_url
        self._chat_url = str(base.copy_with(raw_path=base.raw_path + b"chat/completions"))

    async def close(self) -> None:
        await self.client.close()

    async def prepare(self, request: Request) -> Callable[[], Awaitable[Reply]]:
        return partial(self._ask, request, await self._fields(request))

    async def _ask(self, request: Request, fields: dict[str, Any]) -> Reply:
        body = to_json(fields)  # only now, or each call that waits would hold a copy of its frames
        try:
            completion = await self._within_context(body, request.patience)
        except ContextExceeded as failure:
            raise failure.for_request(request) from None
        except TooManyPictures as failure:
            # If only a history is too long, whoever asked can shorten it.
            frames = [span.frames for _, span in sorted(request.shown.items())]
            if frames and frames[-1] <= failure.most < sum(frames):
                raise TooManyPictures(str(failure), failure.most, "skip") from None
            raise
        reply = self.read_reply(completion)
        fingerprint = fields_of(completion).get("system_fingerprint")
        await self._prompt_check.check(request, body, reply.input_tokens, fingerprint)
        return reply

    async def _within_context(self, body: bytes, patience: int) -> object:
        """vLLM refuses a prompt that leaves less room than the output cap. Asked with no cap, it
        stops at the end of its context, which is then under the cap."""
        try:
            return await self._post(body, patience)
        except ContextExceeded as failure:
            if not failure.counts_the_cap:
                raise
        fields = json.loads(body)
        for cap in ("max_tokens", "max_completion_tokens"):
            fields.pop(cap, None)
        return await self._post(to_json(fields), patience)

    async def _prompt_tokens(self, body: dict[str, Any]) -> int:
        usage = fields_of(await self._post(to_json(body))).get("usage")
        return token_count(usage, "prompt_tokens")

    async def _post(self, body: bytes, patience: int = 1) -> object:
        """The SDK's plain `post`, since `create` walks every part of a body against its types."""
        async with self.call_errors(patience=patience):
            sent = await self.client.post(
                self._chat_url, cast_to=httpx2.Response, content=body, options=_NO_REPORTS
            )
            return sent.json()

    async def body(self, request: Request) -> bytes:
        return to_json(await self._fields(request))

    async def _fields(self, request: Request) -> dict[str, Any]:
        build = partial(chat_fields, request, self._media)
        return await in_decoder_thread(build) if request.footage else build()

    @asynccontextmanager
    async def call_errors(self, timeout: str = "timeout", patience: int = 1) -> AsyncIterator[None]:
        """Turns the SDK's errors into `CallFailed`. `timeout` names a setting of `[calls]`."""
        with reading_reply(self.safe):
            try:
                async with asyncio.timeout(seconds := patience * getattr(self.calls, timeout)):
                    yield
            except openai.APIStatusError as error:
                delay = retry_after(error.response.headers)
                raise self.failure(error.status_code, error.body or error.message, delay) from None
            except (openai.APITimeoutError, TimeoutError):
                message = f"no reply within {seconds:g} s (calls.{timeout})"
                raise CallFailed(message, "retry", maybe_billed=True) from None
            except (openai.APIError, ValueError) as error:
                cause = error.__cause__ or error
                address = self.client.base_url.copy_with(userinfo=b"")
                message = self.safe(f"no usable reply from {address}: {cause}")
                sent = "Connect" not in type(cause).__name__
                raise CallFailed(message, "retry", maybe_billed=sent) from None

    def read_reply(self, completion: object) -> Reply:
        with reading_reply(self.safe):
            return read_completion(completion, self.safe)

    def failure(self, status: int, body: object, delay: float | None) -> CallFailed:
        failure = chat_failure(status, body, delay, self.safe)
        if status == 401 and not self._key:
            hint = "(no key was sent: name its variable in this model's api_key_env)"
            return CallFailed(f"{failure} {hint}", failure.then, status=status)
        return failure
