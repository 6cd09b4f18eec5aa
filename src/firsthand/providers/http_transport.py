"""Carry httpx's requests over aiohttp, which the SDKs advise for many calls at once.

The SDKs have such transports, but they report a connection that broke after the request was sent
as one that was never made. Only the second is certain to be unbilled, so the budget needs both.
"""

import asyncio
import ssl
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from functools import cached_property

import aiohttp
import httpx2
from yarl import URL

_IDLE_SECONDS = 5  # servers close idle connections, and a call sent just then would fail
_LONGEST_HEADER = 2**16
_LARGEST_WRITE = 2**20  # aiohttp warns of more, in one piece
_NEVER_SENT = (
    aiohttp.ClientConnectorError,
    aiohttp.ClientHttpProxyError,
    aiohttp.InvalidURL,
    aiohttp.NonHttpUrlClientError,
)


class AiohttpTransport(httpx2.AsyncBaseTransport):
    """Only moves bytes. Redirects, cookies, decompression and the choice of proxy stay httpx's."""

    def __init__(self, verify: ssl.SSLContext, proxy: httpx2.Proxy | None = None) -> None:
        self._verify, self._proxy = verify, None
        if proxy:
            user, password = proxy.auth or (None, None)
            self._proxy = URL(str(proxy.url)).with_user(user).with_password(password)

    @cached_property
    def _session(self) -> aiohttp.ClientSession:
        """Made at the first request, since it belongs to the running loop."""
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                limit=0, ssl=self._verify, keepalive_timeout=_IDLE_SECONDS
            ),
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            skip_auto_headers=["Content-Type"],
            max_field_size=_LONGEST_HEADER,
            proxy=self._proxy,
        )

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        limits = request.extensions.get("timeout", {})
        read, write = limits.get("read"), limits.get("write")
        with _httpx_errors():
            async with asyncio.timeout(read and write and read + write):  # aiohttp times no write
                response = await self._session.request(
                    request.method,
                    URL(str(request.url), encoded=True),
                    headers=request.headers.multi_items(),
                    data=_body_of(request),
                    allow_redirects=False,
                    timeout=aiohttp.ClientTimeout(connect=limits.get("connect"), sock_read=read),
                )
        return httpx2.Response(
            response.status,
            headers=response.raw_headers,
            stream=_ResponseBody(response),
            extensions={"reason_phrase": (response.reason or "").encode(errors="replace")},
        )

    async def aclose(self) -> None:
        if session := self.__dict__.pop("_session", None):
            await session.close()


def _body_of(request: httpx2.Request) -> object:
    if isinstance(request.stream, httpx2.ByteStream) and len(request.read()) <= _LARGEST_WRITE:
        return request.content or None
    return request.stream


class _ResponseBody(httpx2.AsyncByteStream):
    def __init__(self, response: aiohttp.ClientResponse) -> None:
        self._response = response

    async def __aiter__(self) -> AsyncIterator[bytes]:
        with _httpx_errors():
            async for piece in self._response.content.iter_any():
                yield piece

    async def aclose(self) -> None:
        self._response.release()


@contextmanager
def _httpx_errors() -> Iterator[None]:
    """The SDKs and our clients know only httpx's errors. aiohttp's are not kept as causes, because
    they hold the request's headers, and so its key."""
    try:
        yield
    except aiohttp.ConnectionTimeoutError:
        raise httpx2.ConnectTimeout("no connection in time") from None
    except TimeoutError:
        raise httpx2.ReadTimeout("no reply in time") from None
    except aiohttp.ClientHttpProxyError as error:  # its own text shows the proxy's password
        raise httpx2.ConnectError(f"the proxy said {error.status} {error.message}") from None
    except _NEVER_SENT as error:
        raise httpx2.ConnectError(_reason(error)) from None
    except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError) as error:
        raise httpx2.ReadError(_reason(error)) from None


def _reason(error: Exception) -> str:
    if isinstance(error, aiohttp.ClientConnectorError):
        return str(error.os_error)
    if isinstance(error, aiohttp.ClientResponseError):
        return "the reply is not valid HTTP"
    return str(error)
