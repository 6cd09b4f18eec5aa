"""`construct`: run a recipe until there are enough good items or nothing is left."""

from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from firsthand.construct.drafter import Drafter
from firsthand.construct.footage_choice import chosen_footage
from firsthand.construct.item_costs import per_item
from firsthand.construct.recipe import Constructed, Recipe
from firsthand.construct.registry import chosen_recipe
from firsthand.construct.replays import run_start
from firsthand.construct.scheduler import RecipeRun
from firsthand.construct.trial_runner import TrialCaller, trial_run
from firsthand.construct.trial_scheduler import TRIAL_ITEMS
from firsthand.models import Caller
from firsthand.models.cut_offs import CUT_OFF_REMEDY
from firsthand.models.declining import NOT_HERE
from firsthand.schemas import ASSIST_SUBTASKS, DECISION_SCENARIOS, SOUND_TASKS, Progress, quiet
from firsthand.verify import out_of_date
from firsthand.workspace import Spending, Workspace

# The papers' order. Other scenarios and tasks follow in the order in which they were made.
_ORDER = (*DECISION_SCENARIOS, *SOUND_TASKS, *ASSIST_SUBTASKS)


def construct(
    workspace: Workspace,
    recipe: str | Recipe = "dialogue",
    *,
    limit: int | None = None,
    budget: float | None = None,
    scenarios: Sequence[str] = (),
    twins: bool = False,
    batch: bool = False,
    batch_dir: Path | str | None = None,
    progress: Progress = quiet,
    trial: str | None = None,
    videos: str | Sequence[str] = (),
    start: float | str | None = None,
    end: float | str | None = None,
) -> Constructed:
    """Draft items. A rerun goes on where the last one stopped, and pays only for new calls.

    Args:
        workspace: Holds the footage and narration, and receives the items.
        recipe: The name of an installed recipe, or a recipe with its options, such as
            `Dialogue(twins=True)`.
        limit: Stop when the workspace holds this many of the recipe's items. Matched sets are never
            parted, so it is rounded up to whole sets.
        budget: The most US dollars to spend.
        scenarios: With the name "dialogue", make only these scenarios.
        twins: With the name "dialogue", give unmatched multimodal items twins.
        batch: Ask hosted models through their batch services.
        batch_dir: Make no call: write the requests to this folder, and take in its results.
        progress: Is called with each line of progress.
        trial: Draft a sample apart from the benchmark, and keep it under this name. Every trial of
            a recipe tries the same `limit` items or so, 30 by default, and replaces no drop.
        videos: Draft only from the videos whose names or paths match one of these globs.
        start: Draft only from this time of each video on, in seconds or as "h:mm:ss".
        end: Draft only up to this time.

    Raises:
        FirsthandError: The options are wrong, there is nothing to build from, or every call failed.
        Waiting: With `batch`, the run ended before its jobs did.
        WaitingForResults: With `batch_dir`, replies are missing. Call again once they are there.
    """

    def report() -> None:
        of = f" of {limit}" if limit else ""
        state = "Finishing the calls under way" if caller.stopped else "Drafting"
        progress(
            caller.rounds.doing or f"{state}: {run.total}{of} items, model calls: {caller.made}"
        )

    chosen = chosen_recipe(recipe, limit, scenarios, twins)
    choice = chosen_footage(workspace, videos, start, end)
    with workspace.exclusive("construct"), ExitStack() as stack:
        name, mark = f"construct {chosen.name}", workspace.replies.mark()
        if trial is None:
            caller = Caller(workspace, budget, report, name if batch else None, batch_dir)
            drafter = Drafter(workspace, caller, chosen.name, chosen.roles)
            drafter.choice = choice
            run = chosen.start(drafter, limit, progress)
            drafter.run_start = run_start(run, chosen).model_dump_json()
        else:
            name, limit = f"{name} --trial {trial}", limit or TRIAL_ITEMS
            caller = TrialCaller(workspace, budget, report, name if batch else None, batch_dir)
            tried = trial_run(workspace, trial, chosen, caller, limit, progress, choice)
            run = stack.enter_context(tried)
        run.execute()
        if not caller.made and not run.made_counts:
            caller.raise_cause()
        return _result(run, workspace.replies.spending_on(caller.from_cache, mark))


def _result(run: RecipeRun, earlier: Spending) -> Constructed:
    """`earlier` is what other runs paid for the cached replies that this one used."""
    drafter, caller = run.drafter, run.drafter.caller
    stopped = message = None
    if caller.stopped:
        stopped, message = str(caller.stopped.reason), str(caller.stopped)
    elif run.gave_up:
        stopped = "attempts"
        spent_on = f"{drafter.new_drops} dropped drafts"
        if drafter.new_declines:
            spent_on += f" and {drafter.new_declines} declined steps"
        message = f"Gave up after {spent_on} (construct.drops_per_item)."
    notes = list(run.notes)
    if caller.cut_off:
        notes.append(
            f"Replies that were cut off at the output limit: {len(caller.cut_off):,}. A run with "
            f"more room takes up their drafts. {CUT_OFF_REMEDY}"
        )
    counts = run.made_counts
    dropped = Counter(drafter.drops.values())
    declined = dropped.pop(NOT_HERE, 0)
    return Constructed(
        made={name: counts[name] for name in (*_ORDER, *counts) if counts[name]},
        total=counts.total() if drafter.in_trial else run.total,
        dropped=dict(dropped.most_common()),
        skipped=dict(+run.skipped),
        failed=dict(caller.failures),
        cached=caller.cached,
        spent=caller.spent,
        stopped=stopped,
        message=message,
        notes=notes,
        waiting=run.waiting,
        checks_not_run=sorted(drafter.checks_not_run),
        declined=declined,
        out_of_date=out_of_date(run.workspace),
        per_item=per_item(counts.total(), caller.spent),
        per_item_with_cache=per_item(counts.total(), caller.spent, earlier)
        if earlier.calls
        else None,
    )
