"""A batched run goes in rounds: requests wait until no more can be asked, then go out together."""

import asyncio
import math
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import AbstractContextManager, ExitStack, asynccontextmanager, nullcontext, suppress
from functools import partial
from typing import cast

from firsthand.models.batch.ignored_schema import schema_was_ignored
from firsthand.models.batch.jobs import LOST, Ended, Jobs
from firsthand.models.batch.pending_jobs import Waiting, WaitingJob
from firsthand.models.batch.service import BatchService
from firsthand.models.caller_state import RunState
from firsthand.models.cost import budget_charge, price_of
from firsthand.models.model import Model
from firsthand.models.request import CallFailed, Request, Stopped
from firsthand.workspace import Busy, Reply, Workspace
from firsthand.workspace.batch_jobs import BatchJob, BatchStore

_SHORT_SLEEP = 0.2
# What is left of a budget would go in ever smaller jobs, each of which may take a day.
_LAST_SHARE = 0.1
_IGNORED = (
    "{}: no reply in the batch job {} fits its schema, so the service may be ignoring that. "
    "A rerun asks for them to be corrected: try it first with a low --limit, or with direct calls."
)


class Rounds:
    """Gathers a run's requests into batch jobs, and hands out the replies.

    In a run without `--batch` it only keeps requests that are in a job from being paid for again.
    """

    def __init__(
        self,
        run: RunState,
        workspace: Workspace,
        wait_until_idle: Callable[[float], Awaitable[None]],
    ) -> None:
        self._run, self._workspace, self._name = run, workspace, run.batch
        self._wait_until_idle = wait_until_idle
        self._store, self._calls = BatchStore(workspace.db), workspace.settings.calls
        self._record = self._store.account(self._name or "")
        self._unchecked = {job.model for job in self._store.jobs()}
        self._keys_out: set[str] = set()
        self._jobs: dict[str, Jobs] = {}
        self._asked: dict[str, tuple[Request, asyncio.Future[Reply | None]]] = {}
        self._held_back: set[str] = set()
        self._tries: Counter[str] = Counter()
        self._task: asyncio.Task[None] | None = None
        self._deadline = time.monotonic() + (self._calls.batch_wait or 0)
        self.collected: set[str] = set()
        self.doing = ""
        self.left: Waiting | None = None
        if run.budget:
            run.budget.spent += self._record.spent

    def takes(self, request: Request) -> bool:
        maybe_out = request.model.name in self._unchecked or request.key in self._keys_out
        return bool(self._name or maybe_out) and request.model.batched

    def expecting(self, requests: Iterable[Request]) -> AbstractContextManager[None]:
        """A batch service charges for every request, so none is asked before it is needed."""
        return nullcontext()

    def charge(self, dollars: float) -> None:
        """Store a cost, which counts against the budget of this run and of its reruns."""
        if self._name:
            self._record = self._record.model_copy(update={"spent": self._record.spent + dollars})
            self._store.set_account(self._name, self._record)

    @property
    def _fatal_stop(self) -> Stopped | None:
        """The stop that ends the waiting, if any. After a spent budget, paid jobs are collected."""
        stop = self._run.stopped
        return stop if stop and stop.reason != "budget" else None

    @property
    def waiting(self) -> int:
        """How many requests wait for a job."""
        return len(self._asked)

    async def reply(self, request: Request) -> Reply | None:
        """None if the request is for the caller to make."""
        if cause := self._record.refused.get(request.key):
            if not request.doublings:
                self._run.failures[f"{request.model.name}: {cause}"] += 1
            raise CallFailed(cause, "skip")
        if (name := request.model.name) not in self._jobs:
            service = cast(BatchService, self._run.provider(request.model))
            with_retries = partial(self._run.with_retries, name)
            self._jobs[name] = Jobs(self._workspace, request.model, service, with_retries)
        return await self._wait_for(request)

    async def _wait_for(self, request: Request) -> Reply | None:
        self._asked[request.key] = request, asyncio.get_running_loop().create_future()
        if not self._task or self._task.done():
            self._task = asyncio.create_task(self._serve())
        return await self._asked[request.key][1]

    async def close(self, *, finished: bool) -> None:
        if self._task:
            await self._task
        if self._name and finished:
            self._store.set_account(self._name, None)

    async def _serve(self) -> None:
        try:
            await self._rounds()
        except Stopped as stop:
            self._end(stop)
        except Exception as error:
            self._run.stop("set-up", str(error))
            self._run.abandon(error)
            self._fail_all(error)
        self.doing = ""

    async def _rounds(self) -> None:
        pause = min(1.0, self._calls.batch_poll)
        while self._asked:
            if self._name:
                await self._wait_until_idle(min(_SHORT_SLEEP, self._calls.batch_poll))
            async with self._locked():
                if await self._collect():
                    continue
                if not self._name:
                    return self._return_to_caller()
                if await self._submit():
                    pause = min(1.0, self._calls.batch_poll)
            if not self._asked:
                break
            jobs = self._waiting_jobs()
            if any(job.state == LOST for job in jobs):
                raise self._run.stop("set-up", "Use the key that submitted it.")
            if jobs and self._calls.batch_wait is not None and time.monotonic() > self._deadline:
                raise self._run.stop("batch", "")
            self._say(f"Waiting for {Waiting.brief(jobs)}. Ctrl-C leaves the jobs running")
            await self._pause(pause)
            pause = min(1.5 * pause, self._calls.batch_poll)
        return None

    async def _pause(self, seconds: float) -> None:
        """Sleep in short steps, so that Ctrl-C is not kept waiting."""
        end = time.monotonic() + seconds
        while not self._fatal_stop and (left := end - time.monotonic()) > 0:
            await asyncio.sleep(min(left, _SHORT_SLEEP))

    @asynccontextmanager
    async def _locked(self) -> AsyncIterator[None]:
        """Another command in this workspace may be submitting or collecting the same jobs."""
        with ExitStack() as stack:
            while not self._fatal_stop:
                with suppress(Busy):
                    stack.enter_context(self._workspace.exclusive("batch"))
                    break
                await asyncio.sleep(_SHORT_SLEEP)
            if stop := self._fatal_stop:
                raise stop
            yield

    async def _collect(self) -> bool:
        """Whether any request got its answer."""
        before, stop = set(self._asked), None
        for jobs in list(self._jobs.values()):
            for job in jobs.pending():
                try:
                    ended = await jobs.check(job)
                except CallFailed as failure:
                    raise self._run.give_up(job.model, failure) from None
                if ended:
                    stop = self._store_results(jobs, ended) or stop
                    await jobs.delete_input(job)
        # Read from the store, as another command may have collected them.
        for key, (request, _) in list(self._asked.items()):
            if reply := self._workspace.replies.usable(key, request.limit):
                self._asked.pop(key)[1].set_result(reply)
        if stop:
            await self._wait_until_idle(_SHORT_SLEEP)  # what was answered is put to use first
            raise stop()
        self._reserve_budget()
        return not before <= self._asked.keys()

    def _store_results(self, jobs: Jobs, ended: Ended) -> Callable[[], Stopped] | None:
        """Store the job's replies and remove the job. Returns the stop that is due, if any."""
        (job, state, results), run = ended, self._run
        replies = {key: one for key, one in results.items() if isinstance(one, Reply)}
        costs = {key: price_of(jobs.model, one, batch=True) for key, one in replies.items()}
        billed = sum(
            self._billed(key, jobs.model, one, job.worst / len(job.limits))
            for key, one in results.items()
        )
        unanswered = [key for key in job.limits if key not in replies]
        stop = self._handle_unanswered(ended, unanswered) if self._name else None
        with self._workspace.db.transaction():
            for key, reply in replies.items():
                self._workspace.replies.put(key, job.model, reply, costs[key])
            for failure in results.values():
                if isinstance(failure, CallFailed):
                    run.account_failure(jobs.model, failure, batch=True)
            self._store.remove(job)
            self.charge(billed)
        for key, reply in replies.items():
            run.account(reply, costs[key])
        self.collected |= replies.keys()
        if run.budget:
            run.budget.charge(job.worst or billed, billed)
        self._say(f"Collected {len(replies):,} of {len(job.limits):,} replies ({state.status})")
        asked = ((self._asked[key][0], one) for key, one in replies.items() if key in self._asked)
        if not stop and self._name and schema_was_ignored(asked):
            return partial(run.stop, "failing", _IGNORED.format(job.model, job.id or job.tag))
        return stop

    def _billed(self, key: str, model: Model, result: Reply | CallFailed, worst: float) -> float:
        request = self._asked[key][0] if key in self._asked else None
        return budget_charge(model, result, worst, request, batch=True)

    def _handle_unanswered(
        self, ended: Ended, unanswered: list[str]
    ) -> Callable[[], Stopped] | None:
        """Decide what becomes of the requests that a job did not answer."""
        (job, state, results), stop = ended, self._run.stop
        about = f"{job.model}: the batch job {job.id or job.tag}"
        if state.ending == "full":
            out = sum(len(other.limits) for other in self._jobs[job.model].pending())
            self._record.at_once[job.model] = max(1, out // 2)
            if out == 1:
                return partial(
                    stop, "quota", f"{about} found no room in the queue ({state.status})."
                )
            return None
        if state.ending in ("failed", "cancelled") and self._asked.keys() & set(unanswered):
            said = state.status if state.ending == "failed" else "was cancelled"
            again = f"A rerun sends its {len(unanswered):,} unanswered requests again."
            return partial(stop, "failing", f"{about} {said.rstrip('.')}. {again}")
        unanswered_by_job = CallFailed(f"the batch job gave no reply ({state.status})", "retry")
        for key in unanswered:
            failure = results.get(key, unanswered_by_job)
            assert isinstance(failure, CallFailed)
            if failure.then == "quota":
                return partial(self._run.give_up, job.model, failure)
            self._tries[key] += 1
            if failure.then != "retry" or self._tries[key] > self._calls.retries:
                self._record.refused[key] = failure.advice
                if key in self._asked and not self._asked[key][0].doublings:
                    self._run.failures[f"{job.model}: {failure.advice}"] += 1
                self._refuse(key, failure)
        # A service may turn down every request for more room, and those have replies already.
        all_failed = len(job.limits) >= 8 and self._record.refused.keys() >= job.limits.keys()
        if all_failed and not all(map(self._workspace.replies.get, job.limits)):
            return partial(stop, "failing", f"{about} failed in every request.")
        return None

    def _refuse(self, key: str, failure: Exception) -> None:
        if key in self._asked:
            self._asked.pop(key)[1].set_exception(failure)

    def _reserve_budget(self) -> None:
        if self._run.budget:
            self._run.budget.committed = sum(job.worst for job in self._pending())

    def _pending(self) -> list[BatchJob]:
        return [job for job in self._store.jobs() if job.model in self._jobs]

    async def _submit(self) -> bool:
        """Send what the budget and the services' queues have room for. Whether there was any."""
        out = self._pending()
        sent = {key for job in out for key in job.limits}
        # Next steps go before what was held back, so that a tight budget finishes what it began.
        due = sorted(
            (key for key in self._asked if key not in sent), key=self._held_back.__contains__
        )
        if stop := self._run.stopped:
            for key in due:
                self._refuse(key, stop)
            return False
        room = {name: self._record.at_once.get(name, math.inf) for name in self._jobs}
        for job in out:
            room[job.model] -= len(job.limits)
        budget, worst, short = self._run.budget, dict[str, float](), False
        dollars = budget.room if budget else math.inf
        for request in (self._asked[key][0] for key in due):
            cost = self._run.worst(request)
            short |= cost > dollars
            if cost <= dollars and room[request.model.name] > 0:
                worst[request.key] = cost
                dollars -= cost
                room[request.model.name] -= 1
        if budget and short and (not worst or budget.room < _LAST_SHARE * budget.dollars):
            if not out:
                raise self._run.over_budget(f"{len(due):,} more requests do not fit in the rest")
            worst = {}
        self._held_back = set(due) - worst.keys()
        for name, jobs in list(self._jobs.items()):
            asked = (self._asked[key][0] for key in worst if key in self._asked)
            if requests := [request for request in asked if request.model.name == name]:
                self._say(f"Submitting {len(requests):,} requests to {name}")
                try:
                    turned_away = await jobs.submit(requests, worst, self._refuse)
                except CallFailed as failure:
                    raise self._run.give_up(name, failure) from None
                finally:
                    self._reserve_budget()
                if turned_away:
                    due_stop = self._store_results(jobs, turned_away)
                    await jobs.delete_input(turned_away.job)
                    if due_stop:
                        raise due_stop()
        return bool(worst)

    def _return_to_caller(self) -> None:
        """With no --batch: the caller makes the requests, unless one of them is in a job."""
        if self._waiting_jobs():
            raise self._run.stop("batch", "")
        self._unchecked -= self._jobs.keys()
        self._keys_out = {key for job in self._pending() for key in job.limits}
        while self._asked:
            self._asked.pop(next(iter(self._asked)))[1].set_result(None)

    def _waiting_jobs(self) -> list[WaitingJob]:
        """The jobs that this run needs."""
        return [
            WaitingJob(
                job.id or job.tag, job.model, len(job.limits), jobs.statuses.get(job.tag, "out")
            )
            for jobs in self._jobs.values()
            for job in jobs.pending()
            if not self._asked.keys().isdisjoint(job.limits)
        ]

    def _end(self, stop: Stopped) -> None:
        """Cancel the work that waits for a job. If it went on and stored half of its items, a
        rerun would plan differently, and would not ask what the job answers."""
        if jobs := self._waiting_jobs():
            self.left = Waiting(jobs, stop, self._run.spent)
            self._run.abandon(self.left)
        self._fail_all(stop)

    def _fail_all(self, error: Exception) -> None:
        while self._asked:
            self._asked.popitem()[1][1].set_exception(error)

    def _say(self, doing: str) -> None:
        self.doing = doing
        self._run.report()
