"""Worker processes on this machine, run by loky. One that crashes takes only its job with it.

Unlike `multiprocessing`, loky does not import the user's script again in each worker.
"""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, Pipe
from typing import Any, NamedTuple

from firsthand.schemas import FirsthandError

TRIES = 3
GRACE_SECONDS = 5
_AHEAD_OF_EACH = 4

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
def local_pool(width: int) -> Iterator[Pool]:
    """Each of `width` threads has an executor of one process, since a crash breaks every job of
    its executor. The workers end when `lifeline` closes, as it also does if we are killed."""
    from loky import ProcessPoolExecutor

    watched, lifeline = Pipe(duplex=False)
    executors: dict[int, ProcessPoolExecutor] = {}

    def run(call: Call) -> Any:
        thread = threading.get_ident()
        for _ in range(TRIES):
            if lifeline.closed:
                break
            if thread not in executors:
                executors[thread] = ProcessPoolExecutor(1, initializer=_start, initargs=[watched])
            try:
                return executors[thread].submit(_run_job, call).result()
            except BrokenExecutor:
                executors.pop(thread).shutdown()
        return died()

    threads = ThreadPoolExecutor(width)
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
