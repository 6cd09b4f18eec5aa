"""Worker processes on this machine, run by loky. One that crashes takes only its job with it.

Unlike `multiprocessing`, loky does not import the user's script again in each worker.
"""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection, Pipe
from typing import Any, NamedTuple

from firsthand.schemas import FirsthandError

TRIES = 3
GRACE_SECONDS = 5
_AHEAD_OF_EACH = 4
# Python would look in the current folder first, and run a user's own `select.py` or `random.py`.
_SAFE_PATH = {"PYTHONSAFEPATH": "1"}
# loky would take a worker that loads a speech model for one that leaks, and restart it.
_NO_RESTARTS = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"}

_busy = threading.Lock()
"""In a worker, held while a job runs."""

Call = Callable[[], Any]


class Pool(NamedTuple):
    """`ahead` is how many calls may be submitted and not yet read."""

    submit: Callable[[Call], Future[Any]]
    ahead: int


def ahead_of(width: int) -> int:
    """Enough that the others stay busy while the reader waits for one long job."""
    return _AHEAD_OF_EACH * width


def died() -> FirsthandError:
    return FirsthandError(
        f"Its worker died {TRIES} times. Lower workers.jobs if memory ran out, or else export "
        "the footage again as an MP4 video."
    )


@contextmanager
def with_variables(**values: str) -> Iterator[None]:
    """Set environment variables for the processes that are started in this block."""
    before = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


@contextmanager
def local_pool(width: int) -> Iterator[Pool]:
    """Each of `width` threads has an executor of one process, since a crash breaks every job of
    its executor. The workers end when `lifeline` closes, as it also does if we are killed."""
    from loky import ProcessPoolExecutor
    from loky.backend import resource_tracker as loky_tracker

    # loky's two helper processes. They remove the locks that Ctrl-C leaves, and need not say so.
    with with_variables(**_SAFE_PATH, PYTHONWARNINGS="ignore:resource_tracker"):
        resource_tracker.ensure_running()
        loky_tracker.ensure_running()
    watched, lifeline = Pipe(duplex=False)
    executors: dict[int, ProcessPoolExecutor] = {}

    def run(call: Call) -> Any:
        thread = threading.get_ident()
        for _ in range(TRIES):
            if lifeline.closed:
                break
            if thread not in executors:
                executors[thread] = ProcessPoolExecutor(
                    1, initializer=_start, initargs=[watched], env=_SAFE_PATH | _NO_RESTARTS
                )
            try:
                return executors[thread].submit(_run_job, call).result()
            except BrokenExecutor:
                executors.pop(thread).shutdown()
        return died()

    # A worker inherits its thread's mask, so Ctrl-C cannot break into it while it starts.
    threads = ThreadPoolExecutor(
        width, initializer=lambda: signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    )
    try:
        yield Pool(lambda call: threads.submit(run, call), ahead_of(width))
    finally:
        lifeline.close()
        threads.shutdown(cancel_futures=True)
        for executor in executors.values():
            executor.shutdown()
        watched.close()


def _start(lifeline: Connection) -> None:
    os.setsid()  # it misses the terminal's Ctrl-C, and is ended through the lifeline
    os.dup2(2, 1)  # whatever a library prints must not get into a command's JSON
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # discards one that came while it started
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=_end_with, args=[lifeline], daemon=True).start()


def _run_job(call: Call) -> Any:
    with _busy:
        return call()


def _end_with(lifeline: Connection) -> None:
    """A job under way is interrupted first, so that it removes its files and ends its children."""
    with suppress(EOFError):
        lifeline.recv()
    if not _busy.acquire(blocking=False):
        os.kill(os.getpid(), signal.SIGINT)
        _busy.acquire(timeout=GRACE_SECONDS)
    os._exit(0)
