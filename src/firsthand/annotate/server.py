"""Run a workspace's Label Studio, on loopback, under our guard, with telemetry off."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from urllib.parse import unquote, urlsplit

from firsthand.annotate.credentials import ADMIN, load_keyring, save_keyring, server_folder
from firsthand.annotate.environment import DATABASE, install, launch
from firsthand.annotate.roster import write_roster
from firsthand.media import CLIPS
from firsthand.media.python_environments import cache_folder, last_words
from firsthand.schemas import FirsthandError, Progress, quiet
from firsthand.workspace import AnnotateSettings, Busy, Workspace

_HOST = "127.0.0.1"
_START_SECONDS = 600


@dataclass(frozen=True)
class Server:
    """A running Label Studio. `email` and `password` are the builder's own login."""

    url: str
    email: str
    password: str = field(repr=False)
    token: str = field(repr=False)
    log: Path
    process: subprocess.Popen[bytes] | None = field(default=None, repr=False)

    def wait(self) -> None:
        """Block until Ctrl-C. Raises if the server ends by itself."""
        if self.process:
            self.process.wait()
            raise FirsthandError(f"Label Studio has stopped: {last_words(self.log)}.")


def describe(workspace: Workspace, process: subprocess.Popen[bytes] | None = None) -> Server:
    keys, log = load_keyring(workspace), server_folder(workspace) / "server.log"
    url = f"http://{_HOST}:{keys.port}"
    return Server(url, ADMIN, keys.passwords[ADMIN], keys.token, log, process)


@contextmanager
def serve(
    workspace: Workspace, port: int | None = None, progress: Progress = quiet
) -> Iterator[Server]:
    """Install and start Label Studio, and stop it on leaving the `with` block.

    Args:
        workspace: The workspace whose clips it serves, and in which it keeps its database.
        port: The port to listen on. The default is the last one used, or 8080, or any free one.
        progress: Receives a line for each step.
    """
    if url := workspace.settings.annotate.url:
        raise FirsthandError(
            f"This workspace uses the Label Studio at {url}, so there is none to start. "
            "Remove annotate.url from firsthand.toml to run one here."
        )
    with workspace.exclusive("annotate serve"), ExitStack() as claims:
        keys, data = load_keyring(workspace), server_folder(workspace)
        ready = data / "ready"
        ready.unlink(missing_ok=True)
        if port is not None and not _claim(port, claims):
            raise FirsthandError(f"Port {port} is in use or not allowed. Give another --port.")
        blank = install(progress)
        if not (workspace.settings.annotate.database or (data / DATABASE).exists()):
            shutil.copyfile(blank, data / "new").replace(data / DATABASE)
        # Given a busy port, Label Studio would silently take the next one.
        keys.port = port or _claim(keys.port, claims) or _claim(0, claims) or 0
        save_keyring(workspace, keys)
        write_roster(workspace)
        (workspace.media / CLIPS).mkdir(parents=True, exist_ok=True)
        settings = {
            "USERNAME": ADMIN,
            "PASSWORD": keys.passwords[ADMIN],
            "USER_TOKEN": keys.token,
            "DISABLE_SIGNUP_WITHOUT_LINK": "true",
            "LOCAL_FILES_SERVING_ENABLED": "true",
            "LOCAL_FILES_DOCUMENT_ROOT": str(workspace.media),
            "TASK_LOCK_TTL": "60",  # a look at someone's queue would lock a task for a day
            **_deployment(workspace.settings.annotate),
        }
        command = ["start", "--no-browser", "--enable-legacy-api-token"]
        command += ["--internal-host", _HOST, "--port", str(keys.port)]
        variables = {f"LABEL_STUDIO_{name}": value for name, value in settings.items()}
        # The pages that need firsthand itself run it as this process does, plug-ins included.
        paths = [str(Path(path).resolve()) for path in sys.path]
        variables["FIRSTHAND_PYTHON"] = json.dumps([sys.executable, str(workspace.root), paths])
        progress("Starting Label Studio")
        with (
            (data / "server.log").open("wb") as log,
            launch(command, data, log, variables) as child,
        ):
            try:
                server = describe(workspace, child)
                _await(lambda: child.poll() is not None or _healthy(keys.port), server.log)
                if child.poll() is not None:
                    raise FirsthandError(f"Label Studio did not start: {last_words(server.log)}.")
                ready.touch()
                yield server
            finally:
                ready.unlink(missing_ok=True)
                child.terminate()


def _deployment(settings: AnnotateSettings) -> dict[str, str]:
    found: dict[str, str] = {}
    if settings.database:
        parts = urlsplit(settings.database)
        found |= {
            "DJANGO_DB": "postgresql",
            "POSTGRE_HOST": str(parts.hostname),
            "POSTGRE_PORT": parts.netloc.partition("@")[2].partition(":")[2] or "5432",
            "POSTGRE_USER": unquote(str(parts.username)),
            "POSTGRE_NAME": unquote(parts.path[1:]),
            "POSTGRE_PASSWORD": os.environ.get("PGPASSWORD", ""),
        }
    if settings.public_url:  # behind a proxy, the log-in form comes from that origin
        found["CSRF_TRUSTED_ORIGINS"] = "://".join(urlsplit(settings.public_url)[:2])
    return found


@contextmanager
def reach(workspace: Workspace, progress: Progress = quiet) -> Iterator[Server]:
    """The server that `annotate serve` is running, or else one started for this block."""
    data = server_folder(workspace)
    with ExitStack() as stack:
        started: list[Server] = []

        def available() -> bool:
            try:
                started.append(stack.enter_context(serve(workspace, progress=progress)))
            except Busy:
                return (data / "ready").exists()
            return True

        _await(available, data / "server.log")
        yield started[0] if started else describe(workspace)


def _await(condition: Callable[[], bool], log: Path) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise FirsthandError(f"Label Studio was not up after {_START_SECONDS} s. See {log}.")
        time.sleep(0.2)


def _claim(port: int, claims: ExitStack) -> int | None:
    """The port, if it is free. Label Studio binds it only seconds later, so a lock keeps another
    workspace's server from choosing it meanwhile."""
    from filelock import FileLock

    try:
        with socket.create_server((_HOST, port)) as listener:
            port = int(listener.getsockname()[1])
            lock = FileLock(cache_folder() / "ports" / str(port), timeout=0, thread_local=False)
            claims.enter_context(lock)
            return port
    except (OSError, OverflowError):
        return None


def _healthy(port: int) -> bool:
    connection = HTTPConnection(_HOST, port, timeout=30)
    try:
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    except (OSError, HTTPException):
        return False
    finally:
        connection.close()
