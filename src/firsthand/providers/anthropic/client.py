"""Calls to Anthropic's Messages API."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing, asynccontextmanager
from functools import partial
from typing import Any

import anthropic
import httpx2

from firsthand.models.hosted import key_for_address, retry_after
from firsthand.models.ill_formed import fields_of, reading_reply
from firsthand.models.model import Model
from firsthand.models.request import CallFailed, Request
from firsthand.models.request_media import in_decoder_thread
from firsthand.providers.anthropic.messages import (
    check_settings,
    read_error,
    read_message,
    read_usage,
    request_body,
)
from firsthand.providers.http_client import Connections, HostedClient
from firsthand.workspace import Reply, Workspace

_LONGEST_CALL = 3600  # seconds; the SDK expects the largest reply to take as long


class AnthropicClient(HostedClient):
    def __init__(self, model: Model, workspace: Workspace) -> None:
        check_settings(model)
        self.workspace, self.calls = workspace, workspace.settings.calls
        url = model.settings.base_url
        self._key = key_for_address(model, "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL")
        self.client = anthropic.AsyncAnthropic(
            api_key=self._key or "none",  # with None, the SDK would look for other credentials
            base_url=url and url.rstrip("/").removesuffix("/v1"),
            max_retries=0,
            timeout=self.calls.timeout,
            open_telemetry=False,
            http_client=Connections(follow_redirects=True),
        )

    async def close(self) -> None:
        await self.client.close()

    async def prepare(self, request: Request) -> Callable[[], Awaitable[Reply]]:
        return partial(self._post, await self.body(request, stream=True))

    async def body(self, request: Request, *, stream: bool) -> bytes:
        build = partial(request_body, request, stream=stream)
        return await in_decoder_thread(build) if request.footage else build()

    async def _post(self, body: bytes) -> Reply:
        """Every call is streamed. Large caps need that, and a long reply is then not given up
        and paid for again while it is still arriving: `calls.timeout` bounds only a silence."""
        async with self.call_errors():
            response = await self.client.post(
                "/v1/messages", cast_to=httpx2.Response, content=body, stream=True
            )
            async with aclosing(response):
                return self.read_reply(await self._whole_message(response))

    async def _whole_message(self, response: httpx2.Response) -> dict[str, Any]:
        """Put a stream's events together as the message that a batch would give."""
        pieces, usage, ending = list[str](), dict[str, Any](), dict[str, Any]()
        async for event in anthropic.AsyncStream.raw_events(response):
            data = fields_of(event.json()) if event.data else {}
            delta = fields_of(data.get("delta"))
            if event.event == "message_start":
                usage = fields_of(fields_of(data.get("message")).get("usage"))
            elif event.event == "content_block_delta" and delta.get("type") == "text_delta":
                pieces.append(delta.get("text") or "")
            elif event.event == "message_delta":
                ending = delta
                totals = fields_of(data.get("usage")).items()
                usage |= {name: count for name, count in totals if count is not None}
            elif event.event == "error":
                failure = read_error(data, self._key)
                failure.maybe_billed, failure.used = bool(usage or pieces), read_usage(usage)
                raise failure
        if not ending:
            raise CallFailed("the reply broke off before its end", "retry", maybe_billed=True)
        return ending | {"content": [{"type": "text", "text": "".join(pieces)}], "usage": usage}

    def read_reply(self, message: dict[str, Any]) -> Reply:
        reply = read_message(message)
        return reply.model_copy(update={"text": self.safe(reply.text)})

    @asynccontextmanager
    async def call_errors(self, timeout: str = "timeout") -> AsyncIterator[None]:
        """Turns the SDK's errors into `CallFailed`. `timeout` is the setting that the call uses."""
        with reading_reply(self.safe):
            try:
                async with asyncio.timeout(_LONGEST_CALL):
                    yield
            except anthropic.APIStatusError as error:
                delay = retry_after(error.response.headers)
                body = error.body or error.message
                raise read_error(body, self._key, error.status_code, delay) from None
            except (anthropic.APITimeoutError, httpx2.TimeoutException):
                message = f"no reply within {getattr(self.calls, timeout):g} s (calls.{timeout})"
                raise CallFailed(message, "retry", maybe_billed=True) from None
            except TimeoutError:
                raise CallFailed(
                    "no whole reply within an hour", "retry", maybe_billed=True
                ) from None
            except (anthropic.APIError, httpx2.HTTPError, ValueError) as error:
                cause = error.__cause__ or error
                address = self.client.base_url.copy_with(userinfo=b"")
                message = self.safe(f"no usable reply from {address}: {cause}")
                sent = not isinstance(cause, httpx2.ConnectError)
                raise CallFailed(message, "retry", maybe_billed=sent) from None
