"""`run_jobs`. A job is a plain function of its argument, and never opens the store."""

import os
import traceback
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, wait
from contextlib import AbstractContextManager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

from platformdirs import user_log_path

from firsthand.media.workers.pool import Pool, local_pool
from firsthand.schemas import FirsthandError, Progress, digest, quiet

J = TypeVar("J")
R = TypeVar("R")

_POLL_SECONDS = 0.2


class Workers(Protocol):
    """`[workers]` in the settings."""

    @property
    def ray(self) -> str | None: ...
    @property
    def jobs(self) -> int | None: ...


class Interrupted(Exception):
    """`stopped` came true, and the jobs under way were ended."""


class _Failure(NamedTuple):
    """An exception that a job did not expect."""

    message: str
    traceback: str


def never() -> bool:
    return False


def run_jobs(
    function: Callable[[J, Progress], R],
    jobs: Sequence[J],
    workers: Workers,
    shared: Path,
    progress: Progress = quiet,
    stopped: Callable[[], object] = never,
) -> Generator[R | FirsthandError, None, None]:
    """Each job's result, or the error that it ended in, in the order of `jobs`.

    Workers keep a few jobs ahead of the reader, and closing the generator ends them.

    Args:
        function: Does one job. Workers must be able to import it.
        jobs: Its arguments, one for each call.
        workers: Where jobs run, and how many at once.
        shared: A folder that every worker must see.
        progress: Receives the lines of a job that runs in this process.
        stopped: Asked while waiting. Once it gives true, `Interrupted` is raised.
    """
    # Decoders and encoders have threads of their own.
    width = min(len(jobs), workers.jobs or max(1, (os.cpu_count() or 2) // 2))
    if not jobs or (width == 1 and not workers.ray):
        for job in jobs:
            if stopped():
                raise Interrupted
            yield _logged(_attempt(function, job, progress))
        return
    calls = (partial(_attempt, function, job, quiet) for job in jobs)
    with _pool(workers, width, shared, progress) as pool:
        ahead: deque[Future[Any]] = deque(map(pool.submit, islice(calls, pool.ahead)))
        while ahead:
            while not stopped() and not wait([ahead[0]], _POLL_SECONDS).done:
                pass
            if not ahead[0].done():
                raise Interrupted
            ahead.extend(map(pool.submit, islice(calls, 1)))
            yield _logged(ahead.popleft().result())


def _pool(
    workers: Workers, width: int, shared: Path, progress: Progress
) -> AbstractContextManager[Pool]:
    if not workers.ray:
        return local_pool(width)
    from firsthand.media.workers.cluster import ray_pool

    progress("Starting Ray" if workers.ray == "local" else f"Joining Ray at {workers.ray}")
    return ray_pool(workers.ray, width if workers.ray == "local" else workers.jobs, shared)


def _attempt(
    function: Callable[[J, Progress], R], job: J, progress: Progress
) -> R | FirsthandError | _Failure:
    """No exception leaves a worker: its traceback would hold on to decoded frames."""
    try:
        return function(job, progress)
    except FirsthandError as error:
        return type(error)(str(error))
    except Exception as error:
        return _Failure(_explained(error), traceback.format_exc())


def _explained(error: Exception) -> str:
    from av import FFmpegError

    cause = f"{type(error).__name__}: {str(error)[:200]}"
    if isinstance(error, OSError | MemoryError):
        return f"It could not be processed ({cause}). Check permissions, free space and memory."
    if isinstance(error, FFmpegError):
        return f"Its footage could not be decoded ({cause}). Export it again as an MP4 video."
    return f"A bug in firsthand stopped its job ({cause}). Please report it."


def _logged(result: R | FirsthandError | _Failure) -> R | FirsthandError:
    """A failure as an error, with its traceback kept on this machine. Those alike share a file."""
    if not isinstance(result, _Failure):
        return result
    log = user_log_path("firsthand") / f"worker-{digest(result.traceback, length=8)}.log"
    try:
        log.parent.mkdir(parents=True, exist_ok=True)
        log.write_text(result.traceback, "utf-8", errors="replace")
    except OSError:  # as when the job failed because the disk is full
        return FirsthandError(result.message)
    return FirsthandError(f"{result.message} The traceback is in {log}.")
