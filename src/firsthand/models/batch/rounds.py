"""A run in rounds: requests wait until no more can be asked, and then go out together."""

import asyncio
import math
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING

from firsthand.models.batch.jobs import LOST, Ended, Jobs
from firsthand.models.batch.pending_jobs import Waiting, WaitingJob
from firsthand.models.cost import price_of
from firsthand.models.hosted import Hosted
from firsthand.models.request import CallFailed, Request, Stopped
from firsthand.workspace import Busy, Reply, Workspace
from firsthand.workspace.batches import BatchStore, Job

if TYPE_CHECKING:
    from firsthand.models.caller import Caller

_NAP = 0.2
# What is left of a budget would go in ever smaller jobs, each of which may take a day.
_LAST_SHARE = 0.1


class Rounds:
    """`name` is the same for a run and the reruns that resume it. With none, the run makes its
    calls as usual, and this only keeps it from paying for requests that are in a job."""

    def __init__(self, caller: "Caller", workspace: Workspace, name: str | None) -> None:
        self._caller, self._workspace, self._name = caller, workspace, name
        self._store, self._calls = BatchStore(workspace.db), workspace.settings.calls
        self._tab = self._store.tab(name or "")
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
        if caller.budget:
            caller.budget.spent += self._tab.spent

    def takes(self, request: Request) -> bool:
        maybe_out = request.model.name in self._unchecked or request.key in self._keys_out
        return request.model.hosted and bool(self._name or maybe_out)

    def charge(self, dollars: float) -> None:
        """Put it on the tab, and store that."""
        if self._name:
            self._tab = self._tab.model_copy(update={"spent": self._tab.spent + dollars})
            self._store.set_tab(self._name, self._tab)

    @property
    def _halt(self) -> Stopped | None:
        """A spent budget is no reason to leave what is paid for."""
        stop = self._caller.stopped
        return stop if stop and stop.reason != "budget" else None

    @property
    def parked(self) -> int:
        return len(self._asked)

    async def reply(self, request: Request) -> Reply | None:
        """None if the request is for the caller to make."""
        if cause := self._tab.refused.get(request.key):
            self._caller.failures[f"{request.model.name}: {cause}"] += 1
            raise CallFailed(cause, "skip")
        if (name := request.model.name) not in self._jobs:
            provider = self._caller.provider(request.model)
            assert isinstance(provider, Hosted)
            with_retries = partial(self._caller.with_retries, name)
            self._jobs[name] = Jobs(
                self._workspace, request.model, provider.batches(), with_retries
            )
        self._asked[request.key] = request, asyncio.get_running_loop().create_future()
        if not self._task or self._task.done():
            self._task = asyncio.create_task(self._serve())
        return await self._asked[request.key][1]

    async def close(self, *, finished: bool) -> None:
        if self._task:
            await self._task
        if self._name and finished:
            self._store.set_tab(self._name, None)

    async def _serve(self) -> None:
        try:
            await self._rounds()
        except Stopped as stop:
            self._end(stop)
        except Exception as error:
            self._caller.stop("set-up", str(error))
            self._caller.abandon(error)
            self._release(error)
        self.doing = ""

    async def _rounds(self) -> None:
        pause = min(1.0, self._calls.batch_poll)
        while self._asked:
            if self._name:
                await self._caller.wait_until_idle(min(_NAP, self._calls.batch_poll))
            async with self._alone():
                if await self._collect():
                    continue
                if not self._name:
                    return self._pass_on()
                if await self._submit():
                    pause = min(1.0, self._calls.batch_poll)
            if not self._asked:
                break
            jobs = self._waiting_jobs()
            if any(job.state == LOST for job in jobs):
                raise self._caller.stop("set-up", "Use the key that submitted it.")
            if jobs and self._calls.batch_wait is not None and time.monotonic() > self._deadline:
                raise self._caller.stop("batch", "")
            self._say(f"Waiting for {Waiting.brief(jobs)}. Ctrl-C leaves the jobs running")
            await self._pause(pause)
            pause = min(1.5 * pause, self._calls.batch_poll)
        return None

    async def _pause(self, seconds: float) -> None:
        """In short naps, so that Ctrl-C is not kept waiting."""
        end = time.monotonic() + seconds
        while not self._halt and (left := end - time.monotonic()) > 0:
            await asyncio.sleep(min(left, _NAP))

    @asynccontextmanager
    async def _alone(self) -> AsyncIterator[None]:
        """Another command in this workspace may be submitting or collecting the same jobs."""
        with ExitStack() as stack:
            while not self._halt:
                with suppress(Busy):
                    stack.enter_context(self._workspace.exclusive("batch"))
                    break
                await asyncio.sleep(_NAP)
            if halt := self._halt:
                raise halt
            yield

    async def _collect(self) -> bool:
        """Whether any request got its answer."""
        before, stop = set(self._asked), None
        for jobs in list(self._jobs.values()):
            for job in jobs.out():
                try:
                    ended = await jobs.check(job)
                except CallFailed as failure:
                    raise self._caller.give_up(job.model, failure) from None
                if ended:
                    stop = self._take_in(jobs, ended) or stop
                    await jobs.tidy(job)
        # Read from the store, as another command may have collected them.
        for key, (request, _) in list(self._asked.items()):
            if reply := self._workspace.replies.usable(key, request.limit):
                self._asked.pop(key)[1].set_result(reply)
        if stop:
            await self._caller.wait_until_idle(_NAP)  # what was answered is put to use first
            raise stop()
        self._commit()
        return not before <= self._asked.keys()

    def _take_in(self, jobs: Jobs, ended: Ended) -> Callable[[], Stopped] | None:
        """Store the job's replies and strike it off. Gives the stop that is due, if any."""
        (job, state, results), caller = ended, self._caller
        replies = {key: one for key, one in results.items() if isinstance(one, Reply)}
        costs = {key: price_of(jobs.model, one, batch=True) for key, one in replies.items()}
        billed = sum(job.worst / len(job.limits) if c is None else c for c in costs.values())
        unanswered = [key for key in job.limits if key not in replies]
        stop = self._judge(ended, unanswered) if self._name else None
        with self._workspace.db.transaction():
            for key, reply in replies.items():
                capped = reply.model_copy(update={"limit": job.limits[key]})
                self._workspace.replies.put(key, job.model, capped, costs[key])
            self._store.remove(job)
            self.charge(billed)
        for key, reply in replies.items():
            caller.account(reply, costs[key])
        self.collected |= replies.keys()
        if caller.budget:
            caller.budget.charge(job.worst or billed, billed)
        self._say(f"Collected {len(replies):,} of {len(job.limits):,} replies ({state.words})")
        return stop

    def _judge(self, ended: Ended, unanswered: list[str]) -> Callable[[], Stopped] | None:
        """Decide what becomes of the requests that a job did not answer."""
        (job, state, results), stop = ended, self._caller.stop
        about = f"{job.model}: the batch job {job.id or job.tag}"
        if state.ending == "full":
            out = sum(len(other.limits) for other in self._jobs[job.model].out())
            self._tab.at_once[job.model] = max(1, out // 2)
            if out == 1:
                return partial(
                    stop, "quota", f"{about} found no room in the queue ({state.words})."
                )
            return None
        if state.ending in ("failed", "cancelled") and self._asked.keys() & set(unanswered):
            said = state.words if state.ending == "failed" else "was cancelled"
            again = f"A rerun sends its {len(unanswered):,} unanswered requests again."
            return partial(stop, "failing", f"{about} {said.rstrip('.')}. {again}")
        unanswered_by_job = CallFailed(f"the batch job gave no reply ({state.words})", "retry")
        for key in unanswered:
            failure = results.get(key, unanswered_by_job)
            assert isinstance(failure, CallFailed)
            if failure.then == "quota":
                return partial(self._caller.give_up, job.model, failure)
            self._tries[key] += 1
            if failure.then != "retry" or self._tries[key] > self._calls.retries:
                self._tab.refused[key] = str(failure)
                self._caller.failures[f"{job.model}: {failure}"] += key in self._asked
                self._refuse(key, failure)
        self._caller.failures = +self._caller.failures
        if len(job.limits) >= 8 and self._tab.refused.keys() >= job.limits.keys():
            return partial(stop, "failing", f"{about} failed in every request.")
        return None

    def _refuse(self, key: str, failure: Exception) -> None:
        if key in self._asked:
            self._asked.pop(key)[1].set_exception(failure)

    def _commit(self) -> None:
        if self._caller.budget:
            self._caller.budget.committed = sum(job.worst for job in self._out())

    def _out(self) -> list[Job]:
        return [job for job in self._store.jobs() if job.model in self._jobs]

    async def _submit(self) -> bool:
        """Send what the budget and the services' queues have room for. Whether there was any."""
        out = self._out()
        sent = {key for job in out for key in job.limits}
        # Next steps go before what was held back, so that a tight budget finishes what it began.
        due = sorted(
            (key for key in self._asked if key not in sent), key=self._held_back.__contains__
        )
        if stop := self._caller.stopped:
            for key in due:
                self._refuse(key, stop)
            return False
        room = {name: self._tab.at_once.get(name, math.inf) for name in self._jobs}
        for job in out:
            room[job.model] -= len(job.limits)
        budget, worst, short = self._caller.budget, dict[str, float](), False
        dollars = budget.room if budget else math.inf
        for request in (self._asked[key][0] for key in due):
            cost = self._caller.worst(request)
            short |= cost > dollars
            if cost <= dollars and room[request.model.name] > 0:
                worst[request.key] = cost
                dollars -= cost
                room[request.model.name] -= 1
        if budget and short and (not worst or budget.room < _LAST_SHARE * budget.dollars):
            if not out:
                raise self._caller.over_budget(f"{len(due):,} more requests do not fit in the rest")
            worst = {}
        self._held_back = set(due) - worst.keys()
        for name, jobs in list(self._jobs.items()):
            asked = (self._asked[key][0] for key in worst if key in self._asked)
            if requests := [request for request in asked if request.model.name == name]:
                self._say(f"Submitting {len(requests):,} requests to {name}")
                try:
                    turned_away = await jobs.submit(requests, worst, self._refuse)
                except CallFailed as failure:
                    raise self._caller.give_up(name, failure) from None
                finally:
                    self._commit()
                if turned_away:
                    due_stop = self._take_in(jobs, turned_away)
                    await jobs.tidy(turned_away.job)
                    if due_stop:
                        raise due_stop()
        return bool(worst)

    def _pass_on(self) -> None:
        """With no --batch: the caller makes the requests, unless one of them is in a job."""
        if self._waiting_jobs():
            raise self._caller.stop("batch", "")
        self._unchecked -= self._jobs.keys()
        self._keys_out = {key for job in self._out() for key in job.limits}
        while self._asked:
            self._asked.pop(next(iter(self._asked)))[1].set_result(None)

    def _waiting_jobs(self) -> list[WaitingJob]:
        """The jobs that this run needs."""
        return [
            WaitingJob(
                job.id or job.tag, job.model, len(job.limits), jobs.words.get(job.tag, "out")
            )
            for jobs in self._jobs.values()
            for job in jobs.out()
            if not self._asked.keys().isdisjoint(job.limits)
        ]

    def _end(self, stop: Stopped) -> None:
        """Work that waits for a job is dropped where it stands. If it stored half a wave, a rerun
        would plan another, and ask other things than the job answers."""
        if jobs := self._waiting_jobs():
            self.left = Waiting(jobs, stop, self._caller.spent)
            self._caller.abandon(self.left)
        self._release(stop)

    def _release(self, error: Exception) -> None:
        while self._asked:
            self._asked.popitem()[1][1].set_exception(error)

    def _say(self, doing: str) -> None:
        self.doing = doing
        self._caller.report()
