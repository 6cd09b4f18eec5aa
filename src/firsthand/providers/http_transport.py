"""Carry httpx's requests over aiohttp, which the SDKs advise for many calls at once.

The SDKs have such transports, but they report a connection that broke after the request was sent
as one that was never made. Only the second is certain to be unbilled, so the budget needs both.
"""

import asyncio
import ssl
from base64 import b64encode
from collections.abc import AsyncIterable, AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property

import aiohttp
import httpx2
from yarl import URL

_IDLE_SECONDS = 4  # vLLM closes an idle connection after 5, and a call sent just then would fail
_LONGEST_HEADER, _MOST_HEADERS = 2**16, 1000
_AT_ONCE = 2**16  # aiohttp takes this much without waiting for the network
_PIECE = 2**20


class AiohttpTransport(httpx2.AsyncBaseTransport):
    """Only moves bytes. Redirects, cookies, decompression and the choice of proxy stay httpx's."""

    def __init__(self, verify: ssl.SSLContext, proxy: httpx2.Proxy | None = None) -> None:
        self._verify, self._proxy = verify, str(proxy.url) if proxy else None
        self._proxy_login: list[tuple[str, str]] = []
        if proxy and proxy.raw_auth:
            login = b64encode(b":".join(proxy.raw_auth)).decode()
            self._proxy_login = [("Proxy-Authorization", f"Basic {login}")]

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
            max_headers=_MOST_HEADERS,
            proxy=self._proxy,
        )

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        if request.url.scheme not in ("http", "https"):
            raise httpx2.ConnectError("the address must start with http:// or https://")
        limits, tunnelled = request.extensions.get("timeout", {}), request.url.scheme == "https"
        request.headers.pop("transfer-encoding", None)  # aiohttp sets its own
        headers = [(name.decode(), value.decode()) for name, value in request.headers.raw]
        with _httpx_errors():
            async with asyncio.timeout(None) as deadline:
                response = await self._session.request(
                    request.method,
                    # httpx has made a header of any password in the address.
                    URL(str(request.url), encoded=True).with_user(None),
                    headers=headers if tunnelled else headers + self._proxy_login,
                    proxy_headers=self._proxy_login if tunnelled else None,
                    data=_body_of(request, deadline, limits.get("write")),
                    allow_redirects=False,
                    timeout=aiohttp.ClientTimeout(
                        connect=limits.get("connect"), sock_read=limits.get("read")
                    ),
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


def _body_of(request: httpx2.Request, deadline: asyncio.Timeout, seconds: float | None) -> object:
    if isinstance(request.stream, httpx2.ByteStream) and len(request.read()) <= _AT_ONCE:
        return request.content or None
    assert isinstance(request.stream, AsyncIterable)
    return _in_pieces(request.stream, deadline, seconds)


async def _in_pieces(
    body: AsyncIterable[bytes], deadline: asyncio.Timeout, seconds: float | None
) -> AsyncIterator[memoryview]:
    """Whatever aiohttp has been handed is still sent after the call is given up, and a whole
    request would be billed. It also times no write, so each piece here has `seconds`."""

    def allow(seconds: float | None) -> None:
        with suppress(RuntimeError):  # the server has answered without waiting for the rest
            deadline.reschedule(seconds and asyncio.get_running_loop().time() + seconds)

    async for chunk in body:
        for start in range(0, len(chunk), _PIECE):
            allow(seconds)
            yield memoryview(chunk)[start : start + _PIECE]
    allow(None)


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
    """The SDKs and our clients know only httpx's errors. aiohttp's are not kept as causes, and most
    of their words are not passed on, because they hold headers and so keys."""
    try:
        yield
    except aiohttp.ConnectionTimeoutError:
        raise httpx2.ConnectTimeout("no connection in time") from None
    except TimeoutError:
        raise httpx2.ReadTimeout("no reply in time") from None
    except aiohttp.ClientConnectorError as error:
        raise httpx2.ConnectError(str(error.os_error)) from None
    except aiohttp.ClientHttpProxyError as error:
        raise httpx2.ConnectError(f"the proxy said {error.status} {error.message}") from None
    except aiohttp.InvalidURL:
        raise httpx2.ConnectError("the address is not valid") from None
    except (aiohttp.ClientResponseError, aiohttp.http.HttpProcessingError):
        raise httpx2.ReadError("the reply is not valid HTTP") from None
    except (aiohttp.ClientError, OSError):
        raise httpx2.ReadError("the connection broke before the reply was whole") from None
