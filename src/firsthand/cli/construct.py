"""What the `construct` commands share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from shlex import join
from typing import TYPE_CHECKING, Annotated

import typer

from firsthand.cli.output import (
    command,
    counted,
    finish,
    open_workspace,
    plural,
    progress,
    say,
    some,
    table,
    warn,
)

if TYPE_CHECKING:
    from firsthand.construct import Constructed, Preview
    from firsthand.construct.work import Recipe
    from firsthand.workspace import Spending


Limit = Annotated[
    int | None, typer.Option(metavar="N", help="Stop at N good items. Matched sets are made whole.")
]
Matched = Annotated[
    bool | None,
    typer.Option(
        "--matched/--unmatched",
        show_default=False,
        help="Sets that no wording can give away, or single items. Default: construct.matched.",
    ),
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show a prompt and estimate the cost.")]
Budget = Annotated[
    float | None, typer.Option(metavar="USD", help="The most that this run may spend.")
]
Batch = Annotated[
    bool,
    typer.Option("--batch", help="Use the batch service: half the price, up to a day a step."),
]


@contextmanager
def leaving_jobs(batch: bool) -> Iterator[None]:
    """Ends the command if its run ends while it needs a batch job."""
    from firsthand.models import Waiting

    try:
        yield
    except Waiting as waiting:
        reason = waiting.stop.reason
        say(f"{spending(waiting.spent)}.")
        rows = ((job.id, job.model, job.requests, job.state) for job in waiting.jobs)
        table(["Waiting for the batch job", "Model", "Requests", "State"], rows)
        if reason != "batch":
            warn(str(waiting.stop))
        then = "the same command again collects the replies and goes on"
        if not batch:
            warn(
                "This run needs requests that are in a batch job, and will not pay for them twice."
            )
            then = "the same command with --batch waits for them, or cancel the job at the service"
        message = str(waiting)
        left = {"stopped": reason, "message": message, "jobs": waiting.jobs, "spent": waiting.spent}
        finish(left, then)
        raise typer.Exit(int(not batch or reason not in ("batch", "budget"))) from None


def matched_flag(matched: bool | None) -> list[str]:
    return [] if matched is None else ["--matched" if matched else "--unmatched"]


def run_recipe(
    recipe: "Recipe",
    flags: Sequence[str],
    limit: int | None,
    dry_run: bool,
    budget: float | None,
    batch: bool,
) -> None:
    """`flags` are the recipe's own, as typed, for the command that a dry run suggests."""
    from firsthand.construct import construct, preview

    with open_workspace() as workspace:
        if dry_run:
            with progress() as report:
                estimate = preview(workspace, recipe, limit=limit, batch=batch, progress=report)
            _show_preview(estimate)
            words = [recipe.name, *(["--limit", str(limit)] if limit else []), *flags]
            words += ["--batch"] * batch
            words += ["--budget", f"{2 * estimate.cost + 0.25:.2f}"] if estimate.cost else []
            finish(estimate, command(f"construct {join(words)}"))
            return
        with leaving_jobs(batch), progress() as report:
            result = construct(
                workspace, recipe, limit=limit, budget=budget, batch=batch, progress=report
            )
    show_constructed(result)
    short = limit is not None and result.total < limit
    if short and not (result.stopped or result.failed or result.notes or result.waiting):
        warn(f"There is too little footage for {limit} items. Add more with `firsthand add`.")
    then = f"{command('show')} to read them, then {command('annotate serve')}"
    if recipe.name == "questions":
        onward = f"{command('annotate serve')}, or {command('construct dialogue --dry-run')}"
        then = f"{command('audit')}, then {onward}"
    if result.failed or result.stopped not in (None, "attempts"):
        then = "the same command again goes on from here"
    elif result.waiting and not result.stopped:
        then = result.waiting
    elif result.stopped or (result.dropped and not result.total):
        then = command("show --dropped")
    elif not result.total:
        then = command("status")
    fruitless = not (result.total or result.waiting)
    troubled = result.failed or result.stopped not in (None, "budget") or fruitless
    finish(result, then, code=int(bool(troubled) and result.stopped != "budget"))


def spending(spent: "Spending") -> str:
    cost = f"${spent.cost:.4f}" if spent.cost else "no cost"
    if spent.unpriced:
        cost = f"{spent.unpriced:,} of unknown price" + (f", others {cost}" if spent.cost else "")
    return (
        f"{plural(spent.calls, 'model call')}, {spent.input_tokens:,} tokens in and "
        f"{spent.output_tokens:,} out, {cost}"
    )


def show_constructed(result: "Constructed") -> None:
    made = sum(result.made.values())
    say(f"Drafted {plural(made, 'item')}; the workspace has {result.total:,} of this recipe.")
    if made:
        table(["Scenario or task", "New items"], result.made.items())
    if result.dropped:
        say(f"Dropped drafts: {counted(result.dropped)}.")
    if result.skipped:
        warn(f"Left out: {counted(result.skipped)}.")
    cached = f"; {result.cached:,} more came from the cache" if result.cached else ""
    say(f"{spending(result.spent)}{cached}.")
    some([f"{plural(count, 'call')} failed: {cause}" for cause, count in result.failed.items()], 5)
    some(result.notes)
    if result.message:
        warn(result.message)


def _show_preview(estimate: "Preview") -> None:
    if estimate.model:
        shown = f", with {estimate.footage}" if estimate.footage else ""
        say(f"The first prompt, for {estimate.model}{shown}:", style="bold")
    for message in estimate.prompt:
        say(f"\n[{message['role']}]", style="dim")
        say(message["text"])
    cost = "an unknown price (set input_price and output_price)"
    if estimate.cost is not None:
        cost = f"about ${estimate.cost:.2f}" if estimate.cost >= 0.005 else "under $0.01"
    trials = f" ({estimate.trial_calls:,} for screening)" if estimate.trial_calls else ""
    say(
        f"\n{plural(estimate.items, 'new item')} would take about "
        f"{plural(estimate.calls, 'call')}{trials}, "
        f"{estimate.input_tokens:,} tokens in and {estimate.output_tokens:,} out, at "
        f"{'no cost' if estimate.cost == 0 else cost}. Retries add to that. Nothing was sent."
    )
    some(estimate.notes)
