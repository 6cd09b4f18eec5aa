"""`pose_items`: many items, in several views and every order of their options."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

from firsthand.evaluate.job_runner import JobRunner
from firsthand.evaluate.prompter import NOT_CHOICE, Answer, ItemPrompter, Locate
from firsthand.evaluate.views import VIEWS, no_view
from firsthand.models import Model, barred_sources
from firsthand.models.privacy import sources_of
from firsthand.schemas import FirsthandError, Item, Progress, quiet
from firsthand.workspace import Spending, Workspace


@dataclass(frozen=True)
class Posed:
    """`answers` are in the order of the items, then the views, then the rotations.

    `skipped` counts items by view and reason. If the run `stopped`, that is the message, and what
    was not asked has no answer, so an item may lack some of its rotations.
    """

    answers: list[Answer]
    skipped: dict[str, dict[str, int]]
    stopped: str | None
    spent: Spending
    cached: int


def pose_items(
    workspace: Workspace,
    items: Iterable[Item],
    model: str,
    *,
    views: Sequence[str],
    rotations: int | None = None,
    budget: float | None = None,
    locate: Locate | None = None,
    progress: Progress = quiet,
) -> Posed:
    """Ask `model` each item in each view, spending at most `budget` dollars.

    Every cyclic rotation of the options is asked, or only the first `rotations` of them. A rerun
    pays only for calls that are new. Footage is the workspace's, unless `locate` finds it.
    """
    if not views:
        raise FirsthandError(f"Name at least one view: {', '.join(VIEWS)}.")
    for name in (name for name in views if name not in VIEWS):
        raise no_view(name)
    if rotations is not None and rotations < 1:
        raise FirsthandError("The number of rotations must be 1 or more.")
    items, chosen = list(items), Model.named(workspace.settings, model)
    barred_sources(workspace, [chosen], (name for item in items for name in sources_of(item)))
    shift = JobRunner(workspace, budget, f"Asking {model}", progress)
    poser = ItemPrompter(workspace, shift.caller, chosen, locate=locate)
    skipped: defaultdict[str, Counter[str]] = defaultdict(Counter)
    work: list[tuple[Item, str, list[Answer]]] = []
    for item, view in product(items, dict.fromkeys(views)):
        if obstacle := poser.obstacle(item, view) if item.kind == "choice" else NOT_CHOICE:
            skipped[view][obstacle] += 1
        else:
            work.append((item, view, []))

    async def pose(item: Item, view: str, answers: list[Answer]) -> None:
        """An item's rotations go one after another, so that its frames are decoded once."""
        for rotation in range(len(item.options))[:rotations]:
            answers.append(await poser.answer(item, view, rotation))

    shift.run([partial(pose, *job) for job in work])
    return Posed(
        answers=[answer for _, _, answers in work for answer in answers],
        skipped={view: dict(reasons) for view, reasons in skipped.items()},
        stopped=shift.stopped,
        spent=shift.caller.spent,
        cached=shift.caller.cached,
    )
