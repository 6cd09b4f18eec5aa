"""The one way to a model: privacy, cache, rate limits, budget, retries and accounting."""

import asyncio
import sqlite3
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from threading import Thread
from typing import Any, TypeVar

from firsthand.models.batch.folder_rounds import FolderRounds
from firsthand.models.batch.rounds import Rounds
from firsthand.models.caller_state import RunState
from firsthand.models.cost import budget_charge, input_tokens, price_of
from firsthand.models.cut_offs import lacks_room, with_more_room
from firsthand.models.fitting import fitted, fitting_notes
from firsthand.models.ill_formed import checked
from firsthand.models.model import Model
from firsthand.models.privacy import check_may_send, check_treated
from firsthand.models.reply_writer import ReplyWriter
from firsthand.models.request import CallFailed, Material, Request, storable
from firsthand.plugins import warn_once
from firsthand.schemas import FirsthandError
from firsthand.workspace import ModelSettings, Reply, Workspace

T = TypeVar("T")

_UNANSWERED = "unanswered-orders"


class Caller(RunState):
    """Makes the model calls of one run.

    Args:
        workspace: Holds the settings, and the cache of replies.
        budget: The most US dollars to spend.
        on_reply: Called after each new reply, to show progress.
        batch: Use the providers' batch services. It is a name that the run shares with its reruns.
        batch_dir: Make no call: write the requests to this folder, and take in its results.

    Attributes:
        on_request: Is given each request as it is sent, or served from the cache.
    """

    def __init__(
        self,
        workspace: Workspace,
        budget: float | None = None,
        on_reply: Callable[[], None] = lambda: None,
        batch: str | None = None,
        batch_dir: Path | str | None = None,
    ) -> None:
        self.batch_dir = Path(batch_dir) if batch_dir else None
        if self.batch_dir:
            if batch:
                raise FirsthandError("Give --batch or --batch-dir, not both.")
            batch = f"folder {self.batch_dir.resolve()}"
        super().__init__(workspace, budget, on_reply, batch)
        most = self._settings.concurrency
        # Footage is decoded ahead of its turn, and calls with none do not queue behind it.
        # With one call at a time nothing is ahead, so calls keep their order.
        self._admitted = {False: asyncio.Semaphore(most), True: asyncio.Semaphore(2 * most - 1)}
        self.notes: list[str] = []
        self.on_request: Callable[[Request], None] = lambda _: None
        self._reply_writer = ReplyWriter(workspace)
        self._under_way: dict[str, asyncio.Task[Reply]] = {}
        self.rounds = (
            FolderRounds(self, workspace, self.wait_until_idle, self.batch_dir)
            if self.batch_dir
            else Rounds(self, workspace, self.wait_until_idle)
        )

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        """Run work that makes calls. After Ctrl-C, calls under way are stored first.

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
            for client in self._clients.values():
                await client.close()

    async def wait_until_idle(self, seconds: float) -> None:
        """Wait until nothing new has been asked for `seconds`, and all that is asked waits for a
        batch job."""
        seen = -1
        while not self.stopped and (
            seen != self.asked or len(self._under_way) > self.rounds.waiting
        ):
            seen = self.asked
            await asyncio.sleep(seconds)

    async def reply(self, request: Request) -> Reply:
        """The cached reply, or a new one, which is stored before it is returned.

        A reply that was cut off is asked again with more room, and may still come back cut off.

        Raises:
            FirsthandError: The model may not be sent this request, or cannot take its footage.
            CallFailed: This request got no reply.
            Stopped: The run makes no more calls.
        """
        request = self._fitted(request)
        self._check(request)
        self.on_request(request)
        if not lacks_room(request, reply := await self._one_reply(request)):
            return reply
        for larger in with_more_room(request, reply, self._settings.cut_off_retries):
            if larger.limit <= reply.limit:
                continue
            try:
                reply = await self._one_reply(larger)
            except CallFailed as failure:
                if failure.then != "skip":
                    raise
                break  # the server took the same request with less room, so it has no more
            if not lacks_room(request, reply):
                return reply
        self.cut_off.add(request.key)
        return reply

    def stored(self, request: Request) -> Reply | None:
        """The cached reply that would serve the request, if there is one."""
        return self._workspace.replies.usable(fitted(request).key, request.limit)

    async def _one_reply(self, request: Request) -> Reply:
        self.asked += 1
        if known := self.stored(request):
            self.cached += request.key not in self.rounds.collected
            self.from_cache.add(request.key)
            # A rerun meets the few requests that always fail with no new call between them.
            if not self._server_failing:
                self._in_a_row = 0
            return known
        if task := self._under_way.get(request.key):
            reply = await asyncio.shield(task)
            had_less_room = reply.finish == "truncated" and reply.limit < request.limit
            return await self._one_reply(request) if had_less_room else reply
        task = self._under_way[request.key] = asyncio.create_task(self._fetch(request))
        task.add_done_callback(partial(self._finished, request.key))
        return await asyncio.shield(task)

    def expecting(self, requests: Iterable[Request]) -> AbstractContextManager[None]:
        """Marks a block that may ask `requests` one after another. Through a folder, those that
        have no price then go out together, to save rounds. Otherwise they are never read."""

        def as_sent() -> Iterator[Request]:
            for request in map(fitted, requests):
                self._check(request)
                yield request

        return self.rounds.expecting(as_sent())

    def _check(self, request: Request) -> None:
        """It comes before anything is decoded, uploaded or put in a batch job."""
        model = request.model
        if request.footage:
            if not model.capabilities.sees:
                raise FirsthandError(
                    f"{model.name} cannot see. Name a vision model, or evaluate --text-only."
                )
            shown = [footage.recording for footage in request.shown.values()]
            check_may_send(self._workspace, model, shown)
            check_treated(self._workspace, shown)
        check_may_send(self._workspace, model, request.about)

    def _fitted(self, request: Request) -> Request:
        """The request within its model's limits."""
        sent = fitted(request)
        for note in fitting_notes(request, sent):
            self.note(note)
        return sent

    def note(self, change: str) -> None:
        """Say at once that requests were changed to suit their model, and keep that in `notes`."""
        if change not in self.notes:
            self.notes.append(change)
            warn_once(change)

    def _finished(self, key: str, task: asyncio.Task[Reply]) -> None:
        del self._under_way[key]
        if not task.cancelled():
            task.exception()  # or asyncio would log it, if the work that asked was abandoned

    async def _fetch(self, request: Request) -> Reply:
        if self.rounds.takes(request) and (reply := await self.rounds.reply(request)):
            return reply
        async with self._admitted[bool(request.footage)]:
            name, call = request.model.name, partial(self._call, request)
            return await self.with_retries(name, call, optional=request.doublings > 0)

    async def buy(
        self,
        key: str,
        name: str,
        cost: float | None,
        send: Callable[[], Awaitable[Reply]],
        about: Sequence[Material] | None = None,
        *,
        again: bool = False,
    ) -> Reply:
        """Like `reply`, for a call with a fixed price, such as the order for a video.

        Args:
            key: The reply is cached under it, so the call is never paid for twice.
            name: The model, as `provider:model`.
            cost: The price in US dollars, if it is known.
            send: Makes the call once.
            about: What the call's text is drawn from, as in `Request`.
            again: Send it although it is `unanswered`. Otherwise that raises `CallFailed`.
        """
        settings = self._workspace.settings
        model = Model(name, settings.model.get(name) or ModelSettings())
        check_may_send(self._workspace, model, about)
        if known := self._workspace.replies.get(key):
            return known
        if self.unanswered(key) and not again:
            cause = "an earlier order got no answer, and may have been billed"
            raise CallFailed(cause, "skip", maybe_billed=True)
        db = self._workspace.db

        async def note_and_send() -> Reply:
            """The note outlives a kill. It goes only when the outcome is known."""
            db.note(_UNANSWERED, key, name)
            try:
                reply = await send()
                return reply.model_copy(update={"text": storable(reply.text)})
            except CallFailed as failure:
                if not failure.maybe_billed:
                    db.note(_UNANSWERED, key, None)
                raise

        pay = partial(self._pay, key, name, note_and_send, 0, cost, lambda _: cost)
        reply = await self.with_retries(name, pay)
        db.note(_UNANSWERED, key, None)
        return reply

    def unanswered(self, key: str) -> bool:
        """Whether `buy` has sent this call, in any run, and never learned what became of it."""
        return bool(self._workspace.db.noted(_UNANSWERED, key))

    async def _call(self, request: Request) -> Reply:
        model, client = request.model, self.provider(request.model)
        tokens, worst = input_tokens(request), self.worst(request) if self.budget else 0.0
        if self.budget and worst > self.left:  # before any footage is uploaded for it
            raise self.over_budget(f"the next call could cost ${worst:.4f}")
        call = await client.prepare(request)

        async def send() -> Reply:
            try:
                result = checked(await call(), request.limit)
            except CallFailed as failure:
                result = checked(failure, request.limit)
            if isinstance(result, CallFailed):
                self.account_failure(model, result)
                raise result
            return result

        priced = partial(price_of, model)
        return await self._pay(request.key, model.name, send, tokens, worst, priced, request)

    async def _pay(
        self,
        key: str,
        name: str,
        send: Callable[[], Awaitable[Reply]],
        tokens: int,
        worst: float | None,
        priced: Callable[[Reply], float | None],
        request: Request | None = None,
    ) -> Reply:
        """One try, within the limits and the budget. `worst` is the most that it could cost."""
        self._refuse_dry_run(name)
        async with self._concurrency[name].slot():
            worst, billed = await self._reserve(name, worst), 0.0
            try:
                await self._rates[name].turn(tokens, self._stopping)
                if self.stopped:
                    raise self.stopped
                reply = await send()
                cost = priced(reply)
                billed = self._billed(request, reply, worst, worst if cost is None else cost)
                await self._store(key, name, reply, cost)
            except CallFailed as failure:
                billed = self._billed(request, failure, worst, worst if failure.maybe_billed else 0)
                raise
            finally:
                if self.budget:
                    await self.budget.settle(worst, billed)
                if billed:
                    self.rounds.charge(billed)
        self.account(reply, cost)
        self.report()
        return reply

    def _billed(
        self, request: Request | None, result: Reply | CallFailed, worst: float, stated: float
    ) -> float:
        """What a try takes from the budget, or from that of a batched run's reruns."""
        if request and (self.budget or self.batch):
            return budget_charge(request.model, result, worst, request)
        return stated

    async def _store(self, key: str, name: str, reply: Reply, cost: float | None) -> None:
        try:
            await self._reply_writer.store(key, name, reply, cost)
        except sqlite3.Error as error:
            # At once, or the calls that wait for this one's place would be paid for and lost too.
            self.stop("set-up", f"A reply could not be stored: {error}. Check the free space.")
            raise

    async def _reserve(self, name: str, worst: float | None) -> float:
        if not self.budget:
            return 0.0
        if worst is None:
            raise FirsthandError(f"--budget needs the price of {name}, which is not known.")
        if not await self.budget.reserve(worst):
            raise self.over_budget(f"the next call could cost ${worst:.4f}")
        return worst
