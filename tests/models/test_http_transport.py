"""The hosted clients' connections, against loopback servers that write their own bytes."""

import asyncio
import base64
import gzip
import os
import re
import shutil
import socket
import ssl
import subprocess
import time
import traceback
from contextlib import asynccontextmanager, suppress

import httpx2
import pytest
from support.asking import ask_all

from firsthand.providers.http_client import Connections

pytestmark = pytest.mark.filterwarnings("error")
KEY = {"x-api-key": "sk-secret"}


@pytest.fixture(autouse=True)
def no_proxies(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture
def certificate(tmp_path):
    """A server's context, and the file by which a client trusts it."""
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    command = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -days 1"
    names = ["-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*command.split(), *names], cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")
    return context, str(tmp_path / "cert.pem")


def reply(body=b"ok", status=b"200 OK", headers=b""):
    return b"HTTP/1.1 %s\r\n%sContent-Length: %d\r\n\r\n%s" % (status, headers, len(body), body)


@asynccontextmanager
async def serving(handle, context=None):
    """Gives the address. `handle` takes each request's head, and its connection's two ends."""
    tasks = set()

    async def connection(reader, writer):
        tasks.add(asyncio.current_task())
        try:
            with suppress(asyncio.IncompleteReadError, ConnectionError, asyncio.CancelledError):
                while not writer.is_closing():
                    await handle((await reader.readuntil(b"\r\n\r\n")).decode(), reader, writer)
        finally:
            writer.transport.abort()

    async with await asyncio.start_server(
        connection, "127.0.0.1", 0, ssl=context, backlog=1024
    ) as server:
        port = server.sockets[0].getsockname()[1]
        try:
            yield f"{'https' if context else 'http'}://127.0.0.1:{port}"
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks)


async def body_of(head, reader):
    length = re.search(r"(?i)content-length: (\d+)", head)
    return await reader.readexactly(int(length[1]) if length else 0)


def answering(data, seen=None, close=False):
    async def handle(head, reader, writer):
        body = await body_of(head, reader)
        if seen is not None:
            seen.append((head, body, writer))
        writer.write(data)
        if close:
            writer.close()

    return handle


async def post(url, content=b"{}", timeout=20):
    async with Connections() as http:
        return await http.post(url, content=content, headers=KEY, timeout=timeout)


def post_to(handle, context=None, **options):
    async def work():
        async with serving(handle, context) as url:
            return await post(url, **options)

    return asyncio.run(work())


def told(error):
    """All that a traceback or a debugger's `repr` would show."""
    return "".join(traceback.format_exception(error)) + repr(error.__cause__)


@pytest.mark.parametrize("size", [0, 10, 2**16, 2**16 + 1, 30 * 2**20])
def test_a_body_arrives_whole_with_its_length(size):
    seen, content = [], os.urandom(size)
    assert post_to(answering(reply(), seen), content=content).content == b"ok"
    ((head, body, _),) = seen
    assert body == content and "chunked" not in head and "content-type" not in head.lower()


def test_an_address_is_sent_as_written_and_a_connection_is_used_again():
    seen, path = [], "/files/a%2Fb:download?name=x%3Ay&alt=media"

    async def work():
        async with serving(answering(reply(), seen)) as url, Connections() as http:
            for _ in range(3):
                await http.get(url + path)

    asyncio.run(work())
    assert [head.split("\r\n")[0] for head, *_ in seen] == [f"GET {path} HTTP/1.1"] * 3
    assert len({writer for *_, writer in seen}) == 1


def test_no_call_waits_for_another():
    async def work():
        everyone = asyncio.Barrier(300)

        async def handle(head, reader, writer):
            await everyone.wait()
            writer.write(reply())

        async with serving(handle) as url, Connections(timeout=20) as http:
            return await asyncio.gather(*(http.get(url) for _ in range(everyone.parties)))

    assert [response.content for response in asyncio.run(work())] == [b"ok"] * 300


def test_a_packed_reply_is_unpacked_once_and_a_long_header_is_read():
    headers = b"Content-Encoding: gzip\r\nSet-Cookie: a=%s\r\n" % (b"x" * 20_000)
    headers += b"Via: a\r\n" * 200
    assert post_to(answering(reply(gzip.compress(b"words"), headers=headers))).text == "words"


def test_a_refused_connection_is_known_to_be_unsent():
    with socket.socket() as held:  # bound and not listening
        held.bind(("127.0.0.1", 0))
        with pytest.raises(httpx2.ConnectError):
            asyncio.run(post(f"http://127.0.0.1:{held.getsockname()[1]}"))


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"SSH-2.0-OpenSSH\r\n\r\n",
        b"HTTP/1.1 200 OK\r\nSet-Cookie: sk-secret\r\nContent-",
        reply(b"cut short")[:-3],
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n",
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nnot a size\r\n",
    ],
)
def test_a_connection_that_breaks_after_sending_is_not_called_unsent_or_tried_again(data):
    seen = []
    with pytest.raises(httpx2.TransportError) as raised:
        post_to(answering(data, seen, close=True))
    assert "Connect" not in raised.typename and "Timeout" not in raised.typename
    assert len(seen) == 1 and str(raised.value) and "sk-secret" not in told(raised.value)


@pytest.mark.parametrize(
    ("size", "begun"), [(2, b""), (2, reply(b"slow")[:-1]), (64 * 2**20, b"")], ids=str
)
def test_a_server_that_stalls_is_timed_out(size, begun):
    async def handle(head, reader, writer):
        writer.write(begun)
        await asyncio.sleep(60)

    with pytest.raises(httpx2.TimeoutException) as raised:
        post_to(handle, content=bytes(size), timeout=0.2)
    assert raised.type is not httpx2.ConnectTimeout


def test_an_upload_that_is_given_up_never_arrives_whole():
    """Or the server would run the job, beside the one that is sent again."""

    async def work():
        given_up, arrived = asyncio.Event(), asyncio.Future()

        async def handle(head, reader, writer):
            await given_up.wait()
            size = 0
            with suppress(ConnectionError):
                while piece := await reader.read(2**20):
                    size += len(piece)
            arrived.set_result(size)

        async with serving(handle) as url, Connections() as http:
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(http.post(url, content=bytes(64 * 2**20)), 0.3)
            given_up.set()
            return await arrived

    assert asyncio.run(work()) < 32 * 2**20


def test_a_steady_upload_of_unknown_length_may_outlast_the_timeouts():
    async def body():
        for _ in range(15):
            await asyncio.sleep(0.1)
            yield b"x"

    async def handle(head, reader, writer):
        writer.write(reply(await reader.readuntil(b"0\r\n\r\n")))

    assert post_to(handle, content=body(), timeout=0.6).content.count(b"x") == 15


@pytest.mark.parametrize("size", [2, 2**18])
def test_a_reply_that_came_while_the_loop_was_held_up_is_kept(size):
    """The loop waits for the store whenever another command is writing to it."""

    async def handle(head, reader, writer):
        await body_of(head, reader)
        await asyncio.sleep(0.05)
        writer.write(reply())
        time.sleep(1.1)

    assert post_to(handle, content=bytes(size), timeout=0.5).content == b"ok"


def test_a_password_in_the_address_is_sent_and_a_missing_scheme_is_named():
    async def work():
        async with serving(answering(reply(), seen)) as url:
            await post(url.replace("//", "//lab:pass@"))
            with pytest.raises(httpx2.ConnectError, match="must start with http://"):
                await post(url.removeprefix("http://"))

    seen = []
    asyncio.run(work())
    ((head, *_),) = seen
    assert f"Basic {base64.b64encode(b'lab:pass').decode()}" in head


@pytest.mark.parametrize("name", ["openai:gpt-6.2-sol", "anthropic:claude-opus-5"])
def test_a_failed_call_does_not_show_the_password_in_its_address(name, workspace, monkeypatch):
    workspace.set("models", "writer", value=name)
    workspace.set("calls", "retries", value=0)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{held.getsockname()[1]}"
        variable = name.partition(":")[0].upper() + "_BASE_URL"
        monkeypatch.setenv(variable, f"http://lab:hunter2@{place}")
        _, (failure,) = ask_all(workspace)
    assert f"http://{place}" in str(failure) and "hunter2" not in str(failure)
    assert not failure.maybe_billed


def test_a_refusal_that_comes_before_the_body_is_read_is_heard():
    async def handle(head, reader, writer):
        writer.write(reply(b"too large", b"413 Too Large"))
        await body_of(head, reader)

    assert post_to(handle, content=bytes(64 * 2**20)).status_code == 413


def test_only_a_trusted_certificate_gets_the_key(certificate, monkeypatch):
    seen, (context, file) = [], certificate
    with pytest.raises(httpx2.ConnectError, match="CERTIFICATE_VERIFY_FAILED"):
        post_to(answering(reply(), seen), context)
    assert not seen
    monkeypatch.setenv("SSL_CERT_FILE", file)
    assert post_to(answering(reply()), context).content == b"ok"


async def relay(reader, writer):
    while piece := await reader.read(2**16):
        writer.write(piece)
    writer.close()


@pytest.mark.parametrize("secure", [False, True])
def test_the_environments_proxy_is_used_unless_the_host_is_exempt(secure, certificate, monkeypatch):
    at_proxy, at_server, (context, file) = [], [], certificate
    monkeypatch.setenv("SSL_CERT_FILE", file)

    async def proxy(head, reader, writer):
        at_proxy.append(head)
        if not head.startswith("CONNECT"):
            return await answering(reply())(head, reader, writer)
        port = int(head.split()[1].rpartition(":")[2])
        from_server, to_server = await asyncio.open_connection("127.0.0.1", port)
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        try:
            return await asyncio.gather(relay(reader, to_server), relay(from_server, writer))
        finally:
            to_server.transport.abort()

    async def work():
        server = serving(answering(reply(), at_server), context if secure else None)
        async with server as url, serving(proxy) as proxy_url:
            monkeypatch.setenv("ALL_PROXY", proxy_url.replace("//", "//lab:p%40%D1%8F@"))
            assert (await post(url)).content == b"ok"
            monkeypatch.setenv("NO_PROXY", "127.0.0.1")
            assert (await post(url)).content == b"ok"

    asyncio.run(work())
    (head,) = at_proxy
    assert f"Proxy-Authorization: Basic {base64.b64encode('lab:p@я'.encode()).decode()}" in head
    assert ("sk-secret" in head, len(at_server)) == ((False, 2) if secure else (True, 1))
    assert not any("proxy-authorization" in head.lower() for head, *_ in at_server)


def test_a_proxys_refusal_is_unsent_and_hides_its_password(monkeypatch):
    async def work():
        async with serving(answering(reply(b"", b"407 Who are you"))) as url:
            monkeypatch.setenv("HTTPS_PROXY", url.replace("//", "//lab:hunter2@"))
            await post(url.replace("http", "https"))

    with pytest.raises(httpx2.ConnectError, match="the proxy said 407 Who are you") as raised:
        asyncio.run(work())
    assert "hunter2" not in told(raised.value)
