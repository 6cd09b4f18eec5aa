"""What the direct calls and the batch jobs of one run share: its budget, its account, its
clients, its retries, and whether it has stopped."""

import asyncio
import math
import random
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from firsthand.models.call_limits import Budget, ConcurrencyLimit, RateLimit
from firsthand.models.cost import lacks_a_count, price_of, worst_price
from firsthand.models.model import Model
from firsthand.models.provider import Client, provider_of
from firsthand.models.request import CallFailed, Request, Stopped, StopReason, TooManyPictures
from firsthand.plugins import warn_once
from firsthand.schemas import FirsthandError
from firsthand.workspace import Reply, Spending, Workspace

T = TypeVar("T")

_FAILURES_IN_A_ROW = 8


class RunState:
    """The base of `Caller`.

    `asked` counts requests, `made` new replies and `cached` stored ones. `failures` counts the
    requests that got no reply, by cause. `cut_off` has the keys of those that still lack room.
    """

    def __init__(
        self,
        workspace: Workspace,
        budget: float | None,
        on_reply: Callable[[], None],
        batch: str | None,
    ) -> None:
        if budget is not None and not 0 <= budget < float("inf"):
            raise FirsthandError("--budget must be an amount in US dollars, such as 2.50.")
        self._workspace, self._settings = workspace, workspace.settings.calls
        self.budget = None if budget is None else Budget(budget)
        self.report, self.batch = on_reply, batch
        most = self._settings.concurrency
        self._concurrency = defaultdict[str, ConcurrencyLimit](lambda: ConcurrencyLimit(most))
        self._rates = defaultdict[str, RateLimit](lambda: RateLimit(self._settings))
        self._clients: dict[str, Client] = {}
        self._stopping = asyncio.Event()
        self._work: asyncio.Task[Any] | None = None
        self._abandoned: Exception | None = None
        self._in_a_row = 0
        self._server_failing = False
        self.stopped: Stopped | None = None
        self.asked = self.made = self.cached = 0
        self.spent = Spending()
        self.failures: Counter[str] = Counter()
        self.cut_off: set[str] = set()
        self.from_cache: set[str] = set()

    def provider(self, model: Model) -> Client:
        """This run's client for `model`, which is made at its first call."""
        if model.name not in self._clients:
            self._refuse_dry_run(model.name)
            self._clients[model.name] = provider_of(model).connect(model, self._workspace)
        return self._clients[model.name]

    def _refuse_dry_run(self, name: str) -> None:
        """The call would be paid for, and its reply thrown away with the copy of the store."""
        if self._workspace.is_scratch:
            raise FirsthandError(
                f"This dry run would have called {name}. Its recipe must make calls through "
                "`run.drafter`, or leave them out when `run.dry` is set."
            )

    @property
    def left(self) -> float:
        """The dollars of the budget that are not yet spent."""
        return self.budget.dollars - self.budget.spent if self.budget else math.inf

    def abandon(self, error: Exception) -> None:
        """Cancel the work, and have `run` raise `error` once the calls under way are stored."""
        if self._work and not self._abandoned:
            self._abandoned = error
            self._work.cancel()

    def stop(self, reason: StopReason, message: str) -> Stopped:
        """Make no further call. Only the first reason is kept, and returned."""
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
        if self.failures:
            cause, _ = self.failures.most_common(1)[0]
            raise FirsthandError(f"Every model call failed. {cause}")

    async def with_retries(
        self, name: str, call: Callable[[], Awaitable[T]], *, optional: bool = False
    ) -> T:
        """Make a call to the model `name`, with retries. If the server turns down an `optional`
        call, that does not count among the run's failures."""
        tries = 0
        while not self.stopped:
            limit = self._concurrency[name]
            cuts = limit.cuts
            try:
                return await call()
            except CallFailed as failure:
                # A 429 that brought concurrency down is no fault of this request's.
                if failure.status != 429 or limit.cuts == cuts:
                    tries += 1
                wait = failure.delay or 0
                if failure.then in ("quota", "set-up") or wait > self._settings.longest_wait:
                    raise self.give_up(name, failure) from None
                if failure.then == "skip" and (optional or isinstance(failure, TooManyPictures)):
                    raise
                if failure.then == "skip" or tries > self._settings.retries:
                    self._server_failing = failure.then != "skip"
                    self._count(f"{name}: {failure}")
                    raise
                if failure.delay is None:
                    await asyncio.sleep(min(30, 2 ** (tries - 2)) * random.uniform(1, 1.5))
                else:
                    self._rates[name].hold(failure.delay)
                    await self._rates[name].wait(self._stopping)
        raise self.stopped

    def give_up(self, name: str, failure: CallFailed) -> Stopped:
        """Stop the run because of a failure that no retry will cure."""
        if failure.remedy and failure.then in ("quota", "set-up"):
            reason: StopReason = "quota" if failure.then == "quota" else "set-up"
            return self.stop(reason, f"{name}: {failure.advice}")
        if failure.then == "quota":
            return self.stop("quota", f"{name}: the quota is used up ({failure}).")
        if failure.then == "set-up":
            advice = "Check the key, model name and address."
            if self.batch and failure.status == 404:
                advice += " It may have no batch service."
            return self.stop("set-up", f"{name}: {failure}. {advice}")
        if failure.delay:
            wait = f"a wait of {failure.delay:.0f} s"
            return self.stop("quota", f"{name} asks for {wait} ({failure}).")
        return self.stop("failing", f"{name}: {failure}.")

    def over_budget(self, why: str) -> Stopped:
        """Stop the run because the budget does not cover what comes next."""
        assert self.budget
        dollars, spent = self.budget.dollars, self.budget.spent
        message = f"Stopped at the budget of ${dollars:g}: ${spent:.4f} is spent, and {why}."
        return self.stop("budget", message)

    def _count(self, cause: str) -> None:
        self.failures[cause] += 1
        self._in_a_row += 1
        if self._in_a_row >= _FAILURES_IN_A_ROW:
            self.stop("failing", f"{self._in_a_row} calls in a row failed. The last: {cause}.")

    def account(self, reply: Reply, cost: float | None) -> None:
        """Add a reply to this run's account. The store's account also holds other runs' replies."""
        if cost and reply.text and lacks_a_count(reply):
            warn_once("A server left out a count of tokens, so the cost shown is too low.")
        self.made += 1
        self._in_a_row = 0
        self._add_spending(1, reply, cost)

    def account_failure(self, model: Model, failure: CallFailed, *, batch: bool = False) -> None:
        """Put what a failed call was billed into both accounts."""
        cost = failure.used and price_of(model, failure.used, batch=batch)
        if failure.used and cost:
            self._workspace.replies.put_failure(model.name, failure.used, cost)
            self._add_spending(0, failure.used, cost)

    def _add_spending(self, calls: int, reply: Reply, cost: float | None) -> None:
        self.spent = Spending(
            calls=self.spent.calls + calls,
            input_tokens=self.spent.input_tokens + reply.input_tokens,
            output_tokens=self.spent.output_tokens + reply.output_tokens,
            cost=self.spent.cost + (cost or 0.0),
            unpriced=self.spent.unpriced + (cost is None),
        )

    def worst(self, request: Request) -> float:
        """The most that a call can cost. With no budget, an unknown price counts as nothing."""
        worst = worst_price(request, batch=bool(self.batch))
        if worst is None and self.budget:
            raise FirsthandError(
                f"--budget needs the price of {request.model.name}, which is not known. Set "
                f'input_price and output_price under [model."{request.model.name}"], or '
                "on_this_machine = true if the server is your own."
            )
        return worst or 0.0
