"""`review`: the server behind the page, on loopback only."""

import errno
import json
import logging
import os
import secrets
import socket
import threading
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self

from waitress import wasyncore
from waitress.server import create_server

from firsthand.review.server_guard import guarded
from firsthand.review.server_index import ItemIndex
from firsthand.schemas import FirsthandError
from firsthand.workspace import Workspace
from firsthand.workspace.folder import Busy, write_whole

DEFAULT_PORT = 8642
LINK_FILE = Path(".locks", "review-link")
"""Holds the last port and token. Backups and releases leave its folder out."""
_HOST = "127.0.0.1"
_THREADS = 24  # players wait for their clips, and redrafts for a model, a thread each


class ReviewServer:
    """Serves the review page from a thread, until it is closed. Use it as a context manager.

    Args:
        workspace: The workspace, or its folder. Other commands may go on using it.
        port: The port on 127.0.0.1, or 0 for any. By default it is the last one used here, or 8642,
            or else a free one.

    Attributes:
        url: The link. Whoever has it, and an account on this machine, can read and change items.
        port: The port that it listens on.

    Raises:
        FirsthandError: The port is taken, or the workspace is being reviewed already.
    """

    def __init__(self, workspace: Workspace | Path | str = ".", port: int | None = None) -> None:
        root = workspace.root if isinstance(workspace, Workspace) else workspace
        with ExitStack() as stack:
            own = stack.enter_context(Workspace(root))
            last_port, last_token = _last_link(own.root)
            try:
                stack.enter_context(own.exclusive("review"))
            except Busy:
                running = _url(last_port, last_token)
                raise Busy(f"{own.root}: `review` is running already, at {running}") from None
            listener = stack.enter_context(_listen(port, last_port or DEFAULT_PORT))
            self.port: int = listener.getsockname()[1]
            # Open tabs carry on after a restart. But if another program has the old port, they have
            # been sending it the old token.
            token = last_token if self.port == last_port else secrets.token_urlsafe(24)
            write_whole(own.root / LINK_FILE, json.dumps([self.port, token]), mode=0o600)
            self.url = _url(self.port, token)

            index = ItemIndex(own)
            stack.callback(index.close)
            threading.Thread(target=index.read_ahead, daemon=True).start()
            # Flask and the video libraries take as long to import as a large store takes to read.
            from firsthand.review.server_app import MOST_BODY_BYTES, create_app
            from firsthand.review.server_clips import ClipCutter

            cutter = ClipCutter(own.root)
            app = guarded(create_app(own.root, index, cutter), token)
            self._serve(app, listener, MOST_BODY_BYTES)
            stack.callback(self._stop)
            stack.callback(cutter.close)
            self._cleanup = stack.pop_all()

    def _serve(self, app: Any, listener: socket.socket, most_bytes: int) -> None:
        for name in ("waitress", "waitress.queue"):  # they would log paths, which hold the token
            logging.getLogger(name).disabled = True
        self._channels: dict[int, Any] = {}
        self._server: Any = create_server(
            app,
            self._channels,
            sockets=[listener],
            threads=_THREADS,
            max_request_body_size=2 * most_bytes,  # below this, the refusal is in JSON
            channel_request_lookahead=1,  # to notice a player that has gone
            ident="firsthand",
        )
        # Not `Thread.join`: after Ctrl-C in that, Python takes a running thread to have ended.
        self._stopping, self._stopped = threading.Event(), threading.Event()
        threading.Thread(target=self._loop, daemon=True).start()

    def _loop(self) -> None:
        try:
            while not self._stopping.is_set():
                wasyncore.loop(timeout=0.1, map=self._channels, count=1)
            wasyncore.close_all(self._channels)
        finally:
            self._stopped.set()

    def _stop(self) -> None:
        """The listener may be closed only once the loop has let go of it."""
        self._server.task_dispatcher.shutdown(timeout=2)
        self._stopping.set()
        self._stopped.wait()

    def wait(self) -> None:
        """Block until Ctrl-C, or until another thread closes the server."""
        while not self._stopped.wait(0.5):  # on Windows, one long wait is deaf to Ctrl-C
            pass

    def close(self) -> None:
        self._cleanup.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _url(port: int | None, token: str) -> str:
    return f"http://{_HOST}:{port}/{token}/"


def _last_link(root: Path) -> tuple[int | None, str]:
    """A token that others could read, as in a copy of the workspace, is not used again."""
    path = root / LINK_FILE
    with suppress(OSError, ValueError, TypeError):
        port, token = json.loads(path.read_text())
        if os.name != "posix" or not path.stat().st_mode & 0o077:
            return int(port), str(token)
    return None, ""


def _listen(port: int | None, usual: int) -> socket.socket:
    try:
        return socket.create_server((_HOST, usual if port is None else port))
    except (OSError, OverflowError) as error:
        if port is None:
            return socket.create_server((_HOST, 0))
        taken = getattr(error, "errno", None) == errno.EADDRINUSE
        raise FirsthandError(
            f"Port {port} {'is taken' if taken else 'cannot be used'}. "
            "Give another with --port, or leave that out to get a free one."
        ) from None
