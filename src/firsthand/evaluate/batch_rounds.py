"""An exam through the batch services, in as few rounds as its calls allow."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from firsthand.evaluate.job_runner import Job, JobRunner
from firsthand.models import Caller, CallFailed, Request
from firsthand.schemas import Progress
from firsthand.workspace import Workspace


class BatchShift(JobRunner):
    """Starts every job at once. `ahead` are requests that jobs will ask one after another,
    though none depends on the last, so they go in the first round."""

    def __init__(
        self, workspace: Workspace, budget: float | None, name: str, progress: Progress
    ) -> None:
        caller = Caller(workspace, budget, self._report, batch=name)
        super().__init__(workspace, budget, "Preparing requests", progress, caller)
        self.ahead: Sequence[Request] = ()

    def run(self, jobs: Sequence[Job]) -> None:
        jobs = [*jobs, *(partial(self._ask, request) for request in self.ahead)]
        self._workers = len(jobs)
        super().run(jobs)

    async def _ask(self, request: Request) -> None:
        with suppress(CallFailed):  # the job that needs it is told
            await self.caller.reply(request)

    def _report(self) -> None:
        if doing := self.caller.rounds.doing:
            self._progress(doing)
        else:
            super()._report()
