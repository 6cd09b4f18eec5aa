"""Rounds through a folder. Each command takes in the results that lie there, goes on as far as it
can, writes the requests that it then waits for, and ends."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol, cast

from firsthand.models.batch.folder import BatchFolder, results_for
from firsthand.models.batch.pending_jobs import RequestFile, WaitingForResults
from firsthand.models.batch.rounds import Rounds
from firsthand.models.caller_state import RunState
from firsthand.models.cost import price_of
from firsthand.models.model import Model
from firsthand.models.request import CallFailed, Request, Stopped
from firsthand.schemas import FirsthandError
from firsthand.workspace import ModelSettings, Reply, Workspace
from firsthand.workspace.batch_folders import WrittenRequest
from firsthand.workspace.model_names import load_provider

_MOST_RETRIES = 2  # each is a wait in a queue
_FAILURES_TO_STOP = 8
_QUIET_SECONDS = 0.2


class BatchFormat(Protocol):
    """OpenAI's batch files, which the provider `openai` writes and reads for every model."""

    async def line(self, request: Request, custom_id: str) -> bytes:
        """One line of a request file, with its line break."""

    def result(self, row: dict[str, Any]) -> Reply | CallFailed:
        """What one line of a result file says."""


class FolderRounds(Rounds):
    """Takes every request of a run, whatever its provider, and makes no call."""

    def __init__(
        self,
        run: RunState,
        workspace: Workspace,
        wait_until_idle: Callable[[float], Awaitable[None]],
        folder: Path,
    ) -> None:
        super().__init__(run, workspace, wait_until_idle)
        self._folder = BatchFolder(folder, workspace)
        self._expected: dict[object, Iterable[Request]] = {}
        self._given_up: defaultdict[str, set[str]] = defaultdict(set)
        self._in_jobs = {key for job in self._store.jobs() for key in job.limits}

    @cached_property
    def _format(self) -> BatchFormat:
        provider: Any = load_provider("openai", None)
        return cast(BatchFormat, provider.batch_format(self._workspace))

    def takes(self, request: Request) -> bool:
        return True

    @contextmanager
    def expecting(self, requests: Iterable[Request]) -> Iterator[None]:
        self._expected[token := object()] = requests
        try:
            yield
        finally:
            del self._expected[token]

    async def reply(self, request: Request) -> Reply | None:
        if request.key in self._in_jobs:
            raise FirsthandError(
                "This run needs requests that are in a batch job, and will not pay for them twice. "
                "Collect them first, with --batch in place of --batch-dir."
            )
        return await self._wait_for(request)

    async def close(self, *, finished: bool) -> None:
        """The account is the folder's and not the run's, so it is never closed.

        A run that found all its replies stored has not looked at the folder. The run that stored
        them may have been killed before it took their requests out of the files.
        """
        await super().close(finished=False)
        if finished and not self._task and self._folder.is_untidy():
            with suppress(Stopped):
                async with self._locked():
                    self._take_in()

    async def _rounds(self) -> None:
        async with self._locked():
            self._take_in()
        while self._asked:
            self._answer()
            await self._wait_until_idle(min(_QUIET_SECONDS, self._calls.batch_poll))
            async with self._locked():
                if self._answer():
                    continue
                if not await self._write_due():
                    continue
                # Results that were here before their requests, as after restoring a backup.
                self._take_in()
                if not self._answer() and self._needed_files():
                    raise self._run.stop("batch", "")

    def _take_in(self) -> None:
        self._say(f"Reading the results in {self._folder.path}")
        self._folder.take_in(self._format.result, self._keep)

    def _keep(self, written: WrittenRequest, result: Reply | CallFailed) -> None:
        settings = self._workspace.settings.model.get(written.model) or ModelSettings()
        model = Model(written.model, settings)
        if isinstance(result, CallFailed):
            self._run.account_failure(model, result, batch=True)
        else:
            cost = price_of(model, result, batch=True)
            self._workspace.replies.put(written.key, written.model, result, cost)
            self.collected.add(written.key)
            self._run.account(result, cost)
        if billed := self._billed(written.key, model, result, written.worst):
            self.charge(billed)
            if self._run.budget:
                self._run.budget.charge(written.worst or billed, billed)

    def _answer(self) -> bool:
        """Hand out the replies that are in, and the failures that are final. Whether any were."""
        before = len(self._asked)
        for key, (request, _) in list(self._asked.items()):
            if reply := self._workspace.replies.usable(key, request.limit):
                self._asked.pop(key)[1].set_result(reply)
            elif failure := self._final_failure(request):
                self._given_up[request.model.name].add(key)
                self._fail(request, failure)
        self._stop_if_nothing_works()
        return len(self._asked) < before

    def _final_failure(self, request: Request) -> CallFailed | None:
        """Even a request that was turned down is asked again, since the next job may be started
        with other options. One for more room after a cut-off is not worth that wait."""
        if not (written := self._folder.earlier(request)):
            return None
        optional = request.doublings > 0 and written.turned_down
        tries = self._folder.times_failed(written)
        if tries <= (0 if optional else min(self._calls.retries, _MOST_RETRIES)):
            return None
        return CallFailed(f"{written.cause} (tries: {tries}; a new --batch-dir asks again)", "skip")

    def _fail(self, request: Request, failure: CallFailed) -> None:
        if request.key in self._asked and not request.doublings:  # or it counts as a cut-off
            self._run.failures[f"{request.model.name}: {failure}"] += 1
        self._refuse(request.key, failure)

    def _stop_if_nothing_works(self) -> None:
        """Or a recipe would work through all its material, with a round for each failure."""
        hopeless = [name for name, keys in self._given_up.items() if len(keys) >= _FAILURES_TO_STOP]
        answered = self._workspace.replies.spending_by_model() if hopeless else {}
        for name in hopeless:
            if name not in answered or not answered[name].calls:
                self._run.stop("failing", f"{name}: every request failed.")

    async def _write_due(self) -> bool:
        """Write one file for each model. Whether the run still waits for all that it did before:
        a request that cannot be written fails, and its work goes on to something else."""
        before, by_model = len(self._asked), defaultdict(list)
        for request in self._due():
            by_model[request.model.name].append(request)
        for name, requests in by_model.items():
            self._say(f"Writing {len(requests):,} requests for {name}")
            await self._write(name, requests)
        return len(self._asked) == before

    def _due(self) -> list[Request]:
        """The requests that are in no file, as far as the budget has room for them."""
        out = {one.key: one for held in self._folder.waiting().values() for one in held}
        due = [request for key, (request, _) in self._asked.items() if key not in out]
        if budget := self._run.budget:
            budget.committed = sum(written.worst for written in out.values())
            room, fitting = budget.room, []
            for request in due:
                if (worst := self._run.worst(request)) <= room or not worst:
                    fitting.append(request)
                    room -= worst
            if not fitting and self._asked.keys().isdisjoint(out):
                raise self._run.over_budget(f"{len(due):,} more requests do not fit in the rest")
            due = fitting
        return [*due, *self._ahead(but={*out, *self._asked})] if due else []

    def _ahead(self, but: set[str]) -> list[Request]:
        """The expected requests that have no price. Not all of them will be needed."""
        expected = {one.key: one for requests in self._expected.values() for one in requests}
        return [
            request
            for key, request in expected.items()
            if not (key in but or key in self._in_jobs or self._final_failure(request))
            and not self._workspace.replies.usable(key, request.limit)
            and not self._run.worst(request)
        ]

    async def _write(self, model: str, requests: Sequence[Request]) -> None:
        """Several are decoded at once, but never all: they may hold gigabytes."""
        step = self._calls.concurrency
        with self._folder.writing(self._folder.new_name(model)) as (file, held):
            for start in range(0, len(requests), step):
                if stop := self._fatal_stop:
                    raise stop
                some = requests[start : start + step]
                records = [self._record_of(request) for request in some]
                calls = map(self._format.line, some, (record.custom_id for record in records))
                lines = await asyncio.gather(*calls, return_exceptions=True)
                for request, record, line in zip(some, records, lines, strict=True):
                    if isinstance(line, CallFailed):
                        self._fail(request, line)
                    elif isinstance(line, BaseException):
                        raise line
                    else:
                        file.write(line)
                        held.append(record)

    def _record_of(self, request: Request) -> WrittenRequest:
        earlier = self._folder.earlier(request)
        return WrittenRequest(
            key=request.key,
            model=request.model.name,
            limit=request.limit,
            worst=self._run.worst(request),
            set_aside=self._workspace.replies.times_set_aside(request.key),
            failed_in=earlier.failed_in if earlier else (),
        )

    def _needed_files(self) -> list[RequestFile]:
        """The request files that this run waits for."""
        files = []
        for name, held in self._folder.waiting().items():
            if any(written.key in self._asked for written in held):
                path, model = self._folder.path / name, held[0].model.partition(":")[2]
                files.append(RequestFile(path, results_for(path), model, len(held)))
        return files

    def _end(self, stop: Stopped) -> None:
        folder, spent = self._folder, self._run.spent
        if (files := self._needed_files()) or stop.reason == "interrupted":
            self.left = WaitingForResults(files, stop, spent, folder.failures, folder.ignored)
            self._run.abandon(self.left)
        self._fail_all(stop)
