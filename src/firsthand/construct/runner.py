"""`construct`: run a recipe in waves until there are enough good items or nothing is left."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from firsthand.construct.recipes import begin
from firsthand.construct.work import Recipe, Work
from firsthand.models import Caller
from firsthand.schemas import ASSIST_SUBTASKS, DECISION_SCENARIOS, SOUND_TASKS, Progress, quiet
from firsthand.workspace import Spending, Workspace

_ORDER = (*DECISION_SCENARIOS, *SOUND_TASKS, *ASSIST_SUBTASKS)


@dataclass(frozen=True)
class Constructed:
    """`made` is this run's items by scenario or task; `total` counts earlier runs' too.

    `stopped` is None, or `budget`, `quota`, `set-up`, `failing` or `attempts`, with a `message`.
    `waiting` is what must be done before another run can go on, if anything.
    """

    made: dict[str, int]
    total: int
    dropped: dict[str, int]
    skipped: dict[str, int]
    failed: dict[str, int]
    cached: int
    spent: Spending
    stopped: str | None
    message: str | None
    notes: list[str]
    waiting: str | None = None


def construct(
    workspace: Workspace,
    recipe: str | Recipe = "dialogue",
    *,
    limit: int | None = None,
    budget: float | None = None,
    scenarios: Sequence[str] = (),
    twins: bool = False,
    batch: bool = False,
    progress: Progress = quiet,
) -> Constructed:
    """Draft items until the workspace holds `limit` of them, spending at most `budget` dollars.

    Matched sets are never parted, so `limit` is rounded up to whole sets.
    `recipe` is a name, or a recipe with its options, such as `Dialogue(twins=True)`.
    A rerun goes on where the last one stopped, and pays only for calls that are new.
    With `batch`, hosted models are asked through their batch services, and a run that ends before
    its jobs do raises `Waiting`.
    """

    def report() -> None:
        of = f" of {limit}" if limit else ""
        state = "Finishing the calls under way" if caller.stopped else "Drafting"
        progress(
            caller.rounds.doing or f"{state}: {work.total}{of} items, model calls: {caller.made}"
        )

    with workspace.exclusive("construct"):
        name = f"construct {recipe if isinstance(recipe, str) else recipe.name}"
        caller = Caller(workspace, budget, report, batch=name if batch else None)
        work = begin(workspace, caller, recipe, limit, scenarios, twins, progress)
        report()
        gave_up = caller.run(_waves(work))

    stop, drafter = caller.stopped, work.drafter
    if not caller.made and not work.made:
        caller.raise_cause()
    message = str(stop) if stop else None
    if gave_up and not stop:
        message = f"Gave up after {drafter.new_drops} dropped drafts (construct.drops_per_item)."
    counts = Counter((item.is_source_question and item.task) or item.group for item in work.made)
    return Constructed(
        made={name: counts[name] for name in (*_ORDER, *counts) if counts[name]},
        total=work.total,
        dropped=dict(Counter(drafter.drops.values()).most_common()),
        skipped=dict(+work.skipped),
        failed=dict(caller.failures),
        cached=caller.cached,
        spent=caller.spent,
        stopped=stop.reason if stop else "attempts" if gave_up else None,
        message=message,
        notes=work.notes,
        waiting=work.waiting,
    )


async def _waves(work: Work) -> bool:
    """Whether the cap on attempts ended the run."""
    drafter = work.drafter
    cap = (work.limit or math.inf) * drafter.settings.construction.drops_per_item
    try:
        await work.prepare()
        while not drafter.caller.stopped and work.room > 0:
            if drafter.new_drops >= cap:
                return True
            if not await work.advance():
                break
        return False
    finally:
        await work.finish()
