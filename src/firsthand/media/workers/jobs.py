"""`run_jobs`. A job is a plain function of its argument, and never opens the store."""

import os
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, wait
from contextlib import AbstractContextManager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, Protocol, TypeVar

from firsthand.media.workers.pool import Pool, local_pool
from firsthand.schemas import FirsthandError, Progress, quiet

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

    Workers keep a few jobs ahead of the reader, and closing the generator ends them. `shared` is
    a folder that all of them must see. Only a job that runs in this process reports `progress`.
    """
    # Decoders and encoders have threads of their own.
    width = min(len(jobs), workers.jobs or max(1, (os.cpu_count() or 2) // 2))
    if not jobs or (width == 1 and not workers.ray):
        for job in jobs:
            if stopped():
                raise Interrupted
            yield _attempt(function, job, progress)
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
            yield ahead.popleft().result()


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
) -> R | FirsthandError:
    try:
        return function(job, progress)
    except FirsthandError as error:
        return type(error)(str(error))  # without the traceback, which holds decoded frames
    except Exception as error:  # a damaged file can trip a decoder in any way
        return FirsthandError(
            f"Its footage could not be processed ({type(error).__name__}: {str(error)[:200]}). "
            "Export it again as an MP4 video."
        )
