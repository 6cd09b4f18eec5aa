"""A fork server. Each command runs in a process of its own, with its imports already made, and
counts its points: writes to the store, file operations, network sends and receives, and its end.
At the chosen point it sends itself a signal.

It reads one JSON request a line. `{"wait": pid}` is answered with the exit status, and any other
with the new process's id.
"""

import builtins
import io
import json
import os
import pkgutil
import resource
import signal
import socket
import sqlite3
import sys
import threading
import traceback
from contextlib import nullcontext, suppress
from importlib import import_module
from itertools import count
from pathlib import Path

import firsthand
from firsthand.cli import main
from firsthand.workspace.database import Database

_FILE_EVENTS = {"os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.chmod", "subprocess.Popen"}
_WRITES = ("BEGIN", "COMMIT", "INSERT", "UPDATE", "DELETE", "CREATE")
_STAGES = ("annotate", "audit", "construct", "data_cards", "evaluate", "release", "sources")
_LIBRARIES = (
    "firsthand.construct.matched.matcher",
    "firsthand.kinds.choice.rules",
    "firsthand.providers.openai.batches",
    "firsthand.recipes.dialogue.recipe",
    "firsthand.review.drafts",
    "firsthand.review.server",
    "openai.resources.chat",
    "label_studio_sdk.client",
    "label_studio_sdk.projects.client_ext",
    "label_studio_sdk.users.client",
    "label_studio_sdk.import_storage.local.client",
    "genai_prices.data",
    "snowballstemmer",
    "httpcore",
    "filelock",
    "rich.console",
    "rich.table",
)


def preload():
    for module in pkgutil.iter_modules(firsthand.__path__):
        if module.name in _STAGES:
            import_module(f"firsthand.{module.name}")
    for name in _LIBRARIES:
        import_module(name)
    words = import_module("lemminflect")  # which reads its tables on first use
    words.getAllLemmas("took")
    words.getAllInflections("take")
    pending = [firsthand.schemas.Record]
    while pending:
        pending += (record := pending.pop()).__subclasses__()
        record.model_rebuild(raise_errors=False)
    sys.dont_write_bytecode = True


def watch(trace, at, how, surely):
    """Writes each point's kind as a line of `trace`, and sends the signal `how` at number `at`.
    The number of points varies a little, so `surely` sends it at the end if that comes first.
    A server that is running already is given its number N by a file named `trace`.kill-N."""
    numbers, own, lock = count(1), os.getpid(), threading.RLock()
    file = os.open(trace, os.O_WRONLY | os.O_CREAT | os.O_TRUNC)

    def point(kind):
        if os.getpid() == own:
            with lock:
                with suppress(OSError):  # the disk may be full
                    os.write(file, f"{kind}\n".encode())
                number = next(numbers)
                chosen = number == at or Path(f"{trace}.kill-{number}").exists()
                if chosen or (kind == "end" and surely):
                    os.kill(own, how)

    def statement(sql):
        if sql.startswith(_WRITES):
            point("store")

    def run(self, sql, *values, _run=Database.run):
        statement(sql)
        return _run(self, sql, *values)

    def connect(*arguments, _connect=sqlite3.connect, **options):
        connection = _connect(*arguments, **options)
        if how == signal.SIGKILL:
            connection.set_trace_callback(statement)
        return connection

    def opened(path, mode="r", *arguments, _open=io.open, **options):
        result = _open(path, mode, *arguments, **options)
        if set(mode) & set("wax") and not isinstance(path, int):
            point("file")  # it is there, and has nothing in it yet
        return result

    def before(method):
        def call(self, *arguments):
            if self.family != socket.AF_UNIX:
                point("network")
            return method(self, *arguments)

        return call

    sqlite3.connect, io.open, builtins.open = connect, opened, opened
    if how != signal.SIGKILL:  # SQLite's own callback would swallow a KeyboardInterrupt
        Database.run = run
    for name in ("send", "sendall", "sendmsg", "recv"):
        setattr(socket.socket, name, before(getattr(socket.socket, name)))
    sys.addaudithook(lambda event, _: event in _FILE_EVENTS and point("file"))
    return point


def command(
    arguments, out, env, at=0, how=signal.SIGKILL, file_size=None, atomic=True, surely=False
):
    os.setsid()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for stream in (1, 2):
        os.dup2(os.open(f"{out}.{stream}", os.O_WRONLY | os.O_CREAT | os.O_TRUNC), stream)
    os.environ.update(env)
    if not atomic:  # to show that the harness notices
        Database.transaction = lambda self: nullcontext()
        Database.tentative = lambda self: nullcontext(lambda: None)
    if file_size is not None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_size, resource.RLIM_INFINITY))
    point = watch(Path(f"{out}.points"), at, how, surely)
    sys.argv = ["firsthand", *arguments]
    try:
        main()
    except SystemExit as done:
        sys.stdout.flush()
        if how == signal.SIGKILL:
            point("end")
        return done.code


if __name__ == "__main__":
    preload()
    for line in sys.stdin:
        request = json.loads(line)
        if "wait" in request:
            answer = os.waitstatus_to_exitcode(os.waitpid(request["wait"], 0)[1])
        elif not (answer := os.fork()):
            status = 99
            try:
                status = command(**request)
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(status)
        print(answer, flush=True)
