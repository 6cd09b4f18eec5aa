"""The one way to a model: cache, pace, budget, retries and accounting, for every provider."""

import asyncio
import math
import random
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future
from functools import partial
from importlib import import_module
from threading import Thread
from typing import Any, TypeVar

from firsthand.models.batch.rounds import Rounds
from firsthand.models.cost import input_tokens, price, price_of
from firsthand.models.hosted import Hosted
from firsthand.models.limits import Budget, Gate, Pace
from firsthand.models.reply_writer import ReplyWriter
from firsthand.models.request import CallFailed, Model, Provider, Request, Stopped, StopReason
from firsthand.schemas import FirsthandError
from firsthand.workspace import Reply, Spending, Workspace

T = TypeVar("T")

_PROVIDERS = {"gemini": "GeminiProvider", "openai": "OpenAIProvider", "local": "LocalProvider"}
_FAILURES_IN_A_ROW = 8


class Caller:
    """Serves one run. `failures` counts the requests that got no reply, by cause.

    With `batch`, a name that the run shares with its reruns, hosted models are asked through
    their batch services.
    """

    def __init__(
        self,
        workspace: Workspace,
        budget: float | None = None,
        on_reply: Callable[[], None] = lambda: None,
        batch: str | None = None,
    ) -> None:
        if budget is not None and not 0 <= budget < float("inf"):
            raise FirsthandError("--budget must be an amount in US dollars, such as 2.50.")
        self._workspace, self._settings = workspace, workspace.settings.calls
        self.budget = None if budget is None else Budget(budget)
        self.report, self.batch = on_reply, batch
        most = self._settings.concurrency
        # Footage is decoded ahead of its turn, and calls with none do not queue behind it.
        # With one call at a time nothing is ahead, so calls keep their order.
        self._admitted = {False: asyncio.Semaphore(most), True: asyncio.Semaphore(2 * most - 1)}
        self._gates: defaultdict[str, Gate] = defaultdict(lambda: Gate(most))
        self._paces: defaultdict[str, Pace] = defaultdict(lambda: Pace(self._settings))
        self._reply_writer = ReplyWriter(workspace)
        self._providers: dict[str, Provider] = {}
        self._under_way: dict[str, asyncio.Task[Reply]] = {}
        self._stopping = asyncio.Event()
        self._work: asyncio.Task[Any] | None = None
        self._abandoned: Exception | None = None
        self._in_a_row = 0
        self._server_failing = False
        self.stopped: Stopped | None = None
        self.asked = self.made = self.cached = 0
        self.spent = Spending()
        self.failures: Counter[str] = Counter()
        self.rounds = Rounds(self, workspace, batch)

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        """Run work that makes calls. Ctrl-C lets paid calls land first; a second one does not.

        The event loop has its own thread, so this also works where one is running, as in Jupyter.
        Raises `Waiting` if the run ends while it needs a batch job.
        """
        outcome: Future[T] = Future()

        def thread() -> None:
            try:
                outcome.set_result(asyncio.run(self._main(work)))
            except BaseException as error:
                outcome.set_exception(error)

        Thread(target=thread, daemon=True).start()
        try:
            return outcome.result()
        except KeyboardInterrupt:
            self.stop("interrupted", "Interrupted.")
            self.report()
            outcome.exception()
            raise

    async def _main(self, work: Coroutine[Any, Any, T]) -> T:
        self._work, finished = asyncio.create_task(work), False
        try:
            result: T = await self._work
            finished = not self.stopped or self.stopped.reason != "interrupted"
            return result
        except asyncio.CancelledError as cancelled:
            raise self._abandoned or cancelled from None
        finally:
            await asyncio.gather(*self._under_way.values(), return_exceptions=True)
            await self.rounds.close(finished=finished)
            for provider in self._providers.values():
                await provider.close()

    def abandon(self, error: Exception) -> None:
        """Drop the work where it stands, and have `run` raise `error` once paid calls land."""
        if self._work and not self._abandoned:
            self._abandoned = error
            self._work.cancel()

    async def wait_until_idle(self, seconds: float) -> None:
        """Wait until nothing new has been asked for `seconds`, and all that is asked waits for a
        batch job."""
        seen = -1
        while not self.stopped and (
            seen != self.asked or len(self._under_way) > self.rounds.parked
        ):
            seen = self.asked
            await asyncio.sleep(seconds)

    def stop(self, reason: StopReason, message: str) -> Stopped:
        self.stopped = self.stopped or Stopped(reason, message)
        self._stopping.set()
        return self.stopped

    def raise_cause(self) -> None:
        """For a run that achieved nothing: raise why, unless a budget or quota ended it."""
        stop = self.stopped
        if stop and stop.reason in ("budget", "quota"):
            return
        if stop and stop.reason == "set-up":
            raise FirsthandError(str(stop))
        for cause, _ in self.failures.most_common(1):
            raise FirsthandError(f"Every model call failed. {cause}")

    async def reply(self, request: Request) -> Reply:
        """The cached reply, or a new one, stored before it is returned."""
        self.asked += 1
        if known := self._workspace.replies.usable(request.key, request.limit):
            self.cached += request.key not in self.rounds.collected
            # A rerun meets the few requests that always fail with no new call between them.
            if not self._server_failing:
                self._in_a_row = 0
            return known
        if request.key not in self._under_way:
            task = self._under_way[request.key] = asyncio.create_task(self._fetch(request))
            task.add_done_callback(partial(self._landed, request.key))
        return await asyncio.shield(self._under_way[request.key])

    def _landed(self, key: str, task: asyncio.Task[Reply]) -> None:
        del self._under_way[key]
        if not task.cancelled():
            task.exception()  # or asyncio would log it, if the work that asked was abandoned

    async def _fetch(self, request: Request) -> Reply:
        if self.rounds.takes(request) and (reply := await self.rounds.reply(request)):
            return reply
        async with self._admitted[bool(request.footage)]:
            return await self.with_retries(request.model.name, partial(self._call, request))

    @property
    def left(self) -> float:
        """The dollars of the budget that are not yet spent."""
        return self.budget.dollars - self.budget.spent if self.budget else math.inf

    async def buy(
        self, key: str, name: str, cost: float | None, send: Callable[[], Awaitable[Reply]]
    ) -> Reply:
        """Like `reply`, for a call with a fixed price, such as the order for a video."""
        if known := self._workspace.replies.get(key):
            return known
        pay = partial(self._pay, key, name, send, tokens=0, worst=cost, priced=lambda _: cost)
        return await self.with_retries(name, pay)

    async def with_retries(self, name: str, call: Callable[[], Awaitable[T]]) -> T:
        """Make a call to the model `name`, with retries."""
        tries = 0
        while not self.stopped:
            gate = self._gates[name]
            cuts = gate.cuts
            try:
                return await call()
            except CallFailed as failure:
                # A 429 that brought concurrency down is no fault of this request's.
                tries += failure.status != 429 or gate.cuts == cuts
                wait = failure.delay or 0
                if failure.then in ("quota", "set-up") or wait > self._settings.longest_wait:
                    raise self.give_up(name, failure) from None
                if failure.then == "skip" or tries > self._settings.retries:
                    self._server_failing = failure.then != "skip"
                    self._count(f"{name}: {failure}")
                    raise
                if failure.delay is None:
                    await asyncio.sleep(min(30, 2 ** (tries - 2)) * random.uniform(1, 1.5))
                else:
                    self._paces[name].hold(failure.delay)
                    await self._paces[name].clear(self._stopping)
        raise self.stopped

    def give_up(self, name: str, failure: CallFailed) -> Stopped:
        if failure.then == "quota":
            return self.stop("quota", f"{name}: the quota is used up ({failure}).")
        if failure.then == "set-up":
            lacking = " It may have no batch service." * bool(self.batch and failure.status == 404)
            advice = f"Check the key, model name and address.{lacking}"
            return self.stop("set-up", f"{name}: {failure}. {advice}")
        if failure.delay:
            wait = f"a wait of {failure.delay:.0f} s"
            return self.stop("quota", f"{name} asks for {wait} ({failure}).")
        return self.stop("failing", f"{name}: {failure}.")

    def over_budget(self, why: str) -> Stopped:
        assert self.budget
        dollars, spent = self.budget.dollars, self.budget.spent
        message = f"Stopped at the budget of ${dollars:g}: ${spent:.4f} is spent, and {why}."
        return self.stop("budget", message)

    def _count(self, cause: str) -> None:
        self.failures[cause] += 1
        self._in_a_row += 1
        if self._in_a_row >= _FAILURES_IN_A_ROW:
            self.stop("failing", f"{self._in_a_row} calls in a row failed. The last: {cause}.")

    async def _call(self, request: Request) -> Reply:
        model, provider = request.model, self.provider(request.model)
        tokens, worst = input_tokens(request), self.worst(request) if self.budget else 0.0
        if self.budget and worst > self.left:  # before any footage is uploaded for it
            raise self.over_budget(f"the next call could cost ${worst:.4f}")
        call: Callable[[], Awaitable[Reply]] = partial(provider.send, request)
        if isinstance(provider, Hosted):
            call = await provider.prepare(request)

        async def send() -> Reply:
            return (await call()).model_copy(update={"limit": request.limit})

        priced = partial(price_of, model)
        return await self._pay(request.key, model.name, send, tokens, worst, priced)

    async def _pay(
        self,
        key: str,
        name: str,
        send: Callable[[], Awaitable[Reply]],
        tokens: int,
        worst: float | None,
        priced: Callable[[Reply], float | None],
    ) -> Reply:
        """One try, within the limits and the budget. `worst` is the most that it could cost."""
        async with self._gates[name].place():
            worst, billed = await self._reserve(name, worst), 0.0
            try:
                await self._paces[name].turn(tokens, self._stopping)
                if self.stopped:
                    raise self.stopped
                reply = await send()
                cost = priced(reply)
                billed = worst if cost is None else cost
                await self._store(key, name, reply, cost)
            except CallFailed as failure:
                billed = worst if failure.maybe_billed else 0.0
                raise
            finally:
                if self.budget:
                    await self.budget.settle(worst, billed)
                if billed:
                    self.rounds.charge(billed)
        self.account(reply, cost)
        self.report()
        return reply

    async def _store(self, key: str, name: str, reply: Reply, cost: float | None) -> None:
        try:
            await self._reply_writer.store(key, name, reply, cost)
        except sqlite3.Error as error:
            # At once, or the calls that wait for this one's place would be paid for and lost too.
            self.stop("set-up", f"A reply could not be stored: {error}. Check the free space.")
            raise

    def account(self, reply: Reply, cost: float | None) -> None:
        """Kept here, since the store's account also holds what other runs spend meanwhile."""
        self.made += 1
        self._in_a_row = 0
        self.spent = Spending(
            calls=self.spent.calls + 1,
            input_tokens=self.spent.input_tokens + reply.input_tokens,
            output_tokens=self.spent.output_tokens + reply.output_tokens,
            cost=self.spent.cost + (cost or 0.0),
            unpriced=self.spent.unpriced + (cost is None),
        )

    def worst(self, request: Request) -> float:
        """The most that a call can cost. With no budget, an unknown price counts as nothing."""
        size = input_tokens(request, at_most=True)
        worst = price(request.model, size, request.limit, batch=bool(self.batch))
        if worst is None and self.budget:
            raise FirsthandError(
                f"--budget needs the price of {request.model.name}, which is not known. Set "
                f'input_price and output_price under [model."{request.model.name}"].'
            )
        return worst or 0.0

    async def _reserve(self, name: str, worst: float | None) -> float:
        if not self.budget:
            return 0.0
        if worst is None:
            raise FirsthandError(f"--budget needs the price of {name}, which is not known.")
        if not await self.budget.reserve(worst):
            raise self.over_budget(f"the next call could cost ${worst:.4f}")
        return worst

    def provider(self, model: Model) -> Provider:
        if model.name not in self._providers:
            module = import_module(f"firsthand.models.{model.provider}")  # each SDK is slow to load
            make = getattr(module, _PROVIDERS[model.provider])
            self._providers[model.name] = make(model, self._workspace)
        return self._providers[model.name]
