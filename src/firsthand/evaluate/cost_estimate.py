"""`evaluate --dry-run`: the first prompt as it would be sent, and what the run would cost."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from firsthand.evaluate.benchmark import Benchmark
from firsthand.evaluate.conditions import RunOptions, Sampling
from firsthand.evaluate.evaluator import Evaluator
from firsthand.evaluate.footage_locator import Locator
from firsthand.evaluate.job_runner import JobRunner
from firsthand.evaluate.judge import Form
from firsthand.evaluate.kinds import KINDS
from firsthand.evaluate.results import panel_for
from firsthand.models import Caller, CallFailed, Model, Request, input_tokens, price
from firsthand.schemas import Progress, quiet
from firsthand.workspace import Reply, Workspace

# A large model is billed for its thinking as well.
_REPLY, _REPLY_WITH_THINKING = 50, 800


@dataclass(frozen=True)
class DryRun:
    """The calls that are not cached yet, of which `judge_calls` are the judges', if every reply
    that may need one does. `cost` is None if a price is unknown."""

    kind: str
    items: int
    calls: int
    judge_calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    prompt: list[dict[str, str]]
    skipped: dict[str, int]
    warnings: list[str]


class Understudy(Caller):
    """Serves what is cached, and notes the rest instead of calling."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.noted: dict[str, Request] = {}

    async def reply(self, request: Request) -> Reply:
        if known := self._workspace.replies.get(request.key):
            return known
        self.noted[request.key] = request
        if _is_judging(request):
            raise CallFailed("this is a dry run", "skip")
        # The key keeps replies apart, as real ones would be.
        return Reply(text=f"Decision: speak\n{request.key} " + "word " * 30)


def dry_run(
    workspace: Workspace,
    exam: Benchmark,
    model: str,
    *,
    condition: str = "full",
    sampling: Sampling | None = None,
    circular: bool = False,
    teacher_forced: bool = False,
    context: int | None = None,
    judges: Sequence[str] | None = None,
    videos: Path | None = None,
    batch: bool = False,
    progress: Progress = quiet,
) -> DryRun:
    """Estimate `evaluate`. It needs no key, calls no model, renders no clip and saves no run."""
    caller = Understudy(workspace)
    sitting = Evaluator(
        workspace,
        exam,
        Model.named(workspace.settings, model),
        [condition],
        sampling=sampling or Sampling(),
        manner=RunOptions(circular, teacher_forced, context),
        panel=panel_for(workspace, exam, judges),
        shift=JobRunner(workspace, None, "Planning", progress, caller),
        locate=Locator(workspace, exam, videos, progress, render=False),
    )
    sitting.run()
    requests, asked = list(caller.noted.values()), sitting.exams[condition]
    sizes = [
        (input_tokens(r), min(r.limit, _REPLY if r.model.small else _REPLY_WITH_THINKING))
        for r in requests
    ]
    costs = [price(r.model, *size, batch=batch) for r, size in zip(requests, sizes, strict=True)]
    return DryRun(
        kind=exam.kind,
        items=len(asked.items),
        calls=len(requests),
        judge_calls=sum(map(_is_judging, requests)),
        input_tokens=sum(size for size, _ in sizes),
        output_tokens=sum(size for _, size in sizes),
        cost=None if None in costs else sum(cost or 0.0 for cost in costs),
        prompt=[message._asdict() for first in requests[:1] for message in first.prompt.messages],
        skipped=dict(asked.skipped),
        warnings=asked.warnings + KINDS[exam.kind].warnings(sitting.results(condition)[0]),
    )


def _is_judging(request: Request) -> bool:
    return bool(request.schema and issubclass(request.schema, Form))
