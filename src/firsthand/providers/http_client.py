"""What the hosted clients share: a base class, and an HTTP client."""

from abc import abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing
from typing import Any

import httpx2

from firsthand.models.hosted import redact
from firsthand.models.ill_formed import LONGEST_BODY
from firsthand.models.provider import Client
from firsthand.models.request import Request
from firsthand.providers.http_transport import AiohttpTransport
from firsthand.workspace import Reply

_KEY_HEADERS = ("x-goog-api-key", "x-api-key")


class HostedClient(Client):
    """A client with a key, which prepares each call before it takes a slot."""

    _key: str | None

    def safe(self, text: object) -> str:
        """The text without the key. All that a server says passes through here."""
        return redact(str(text), self._key)

    @abstractmethod
    async def prepare(self, request: Request) -> Callable[[], Awaitable[Reply]]:
        """Decode or upload the footage, and return the call. Both raise `CallFailed`."""

    async def send(self, request: Request) -> Reply:
        call = await self.prepare(request)
        return await call()


class Connections(httpx2.AsyncClient):
    """An HTTP client that stays cheap with hundreds of calls in flight.

    It has no limit of its own, so `concurrency` is ignored: the `Caller` keeps to that.
    """

    def __init__(self, concurrency: int | None = None, **options: Any) -> None:
        options["verify"] = httpx2.create_ssl_context()
        options["limits"] = httpx2.Limits(max_connections=None, max_keepalive_connections=None)
        options["event_hooks"] = {"request": [_keep_key_at_home]}
        super().__init__(**options)

    # Given a `transport`, httpx would ignore the proxies in the environment.
    def _init_transport(self, *_: Any, **options: Any) -> httpx2.AsyncBaseTransport:
        return AiohttpTransport(options["verify"])

    def _init_proxy_transport(
        self, proxy: httpx2.Proxy, *_: Any, **options: Any
    ) -> httpx2.AsyncBaseTransport:
        if proxy.url.scheme.startswith("socks"):  # which aiohttp does not speak
            return super()._init_proxy_transport(proxy, **options)
        return AiohttpTransport(options["verify"], proxy)

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        if request.method != "POST":  # a batch's results may be of any size
            return await super().send(request, **options)
        streamed = options.pop("stream", False)
        response = _bounded(await super().send(request, stream=True, **options))
        if not streamed:
            async with aclosing(response):
                await response.aread()
        return response


def _bounded(response: httpx2.Response) -> httpx2.Response:
    """The response, with a body that raises an error before it can fill the memory."""
    length = response.headers.get("content-length", "")
    packed = "content-encoding" in response.headers or "transfer-encoding" in response.headers
    if not packed and length.isdecimal() and int(length) <= LONGEST_BODY:
        return response
    headers = [
        (name, value) for name, value in response.headers.raw if name.lower() != b"content-encoding"
    ]
    return httpx2.Response(
        response.status_code,
        headers=headers,
        stream=_BoundedBody(response),
        request=response.request,
        extensions=response.extensions,
    )


class _BoundedBody(httpx2.AsyncByteStream):
    def __init__(self, response: httpx2.Response) -> None:
        self._response = response

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for piece in self._response.aiter_bytes():
            if (size := size + len(piece)) > LONGEST_BODY:
                raise httpx2.DecodingError(f"the reply is over {LONGEST_BODY // 2**20} MiB")
            yield piece

    async def aclose(self) -> None:
        await self._response.aclose()


async def _keep_key_at_home(request: httpx2.Request) -> None:
    """Take no key along a redirect to another server. httpx sees to that only for `Authorization`.

    A redirected request inherits `extensions`.
    """
    origin = request.url.scheme, request.url.host, request.url.port
    if request.extensions.setdefault("first_origin", origin) != origin:
        for header in _KEY_HEADERS:
            request.headers.pop(header, None)
