"""`construct`, with a command for each installed recipe."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import MISSING, fields, is_dataclass
from inspect import Parameter, Signature, getdoc, signature
from pathlib import Path
from shlex import join
from typing import TYPE_CHECKING, Annotated, Any

import typer

from firsthand import plugins
from firsthand.cli.batch_folder import BatchDir, leaving_requests, none_pending
from firsthand.cli.help_pages import PlainHelpGroup
from firsthand.cli.item_history import show_out_of_date
from firsthand.cli.output import (
    Json,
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
from firsthand.cli.trials import show_trial

if TYPE_CHECKING:
    from firsthand.construct import Constructed, Preview
    from firsthand.construct.item_costs import ItemCost
    from firsthand.construct.recipe import Recipe, RecipeSummary
    from firsthand.workspace import Spending, Workspace


Limit = Annotated[
    int | None, typer.Option(metavar="N", help="Stop at N good items. Matched sets are made whole.")
]
DryRunFlag = Annotated[bool, typer.Option("--dry-run", help="Show a prompt and estimate the cost.")]
BudgetFlag = Annotated[
    float | None, typer.Option(metavar="USD", help="The most that this run may spend.")
]
Batch = Annotated[
    bool,
    typer.Option("--batch", help="Use the batch service: half the price, up to a day a step."),
]
TrialName = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Draft a sample apart from the benchmark, to compare."),
]
VideoGlobs = Annotated[
    list[str] | None,
    typer.Option("--video", metavar="GLOB", help="Only the videos that match. Repeatable."),
]
FromTime = Annotated[
    str | None,
    typer.Option("--from", metavar="T", help="Only from this time of each: seconds or h:mm:ss."),
]
ToTime = Annotated[str | None, typer.Option("--to", metavar="T", help="Only up to this time.")]


# Every recipe's command has these flags. A recipe that names one among its options is told it.
_SHARED = {
    "limit": (Limit, None),
    "dry_run": (DryRunFlag, False),
    "budget": (BudgetFlag, None),
    "batch": (Batch, False),
    "batch_dir": (BatchDir, None),
    "trial": (TrialName, None),
}
# So it has these, unless one of its own options has the name of the flag.
_CHOOSING = {"video": VideoGlobs, "from_": FromTime, "to": ToTime}


class _InstalledRecipes(PlainHelpGroup):
    """Makes a recipe's command only when it is asked for, so a broken one stops no other."""

    def list_commands(self, ctx: object) -> list[str]:
        return list(plugins.names("recipes"))

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        installed = self.list_commands(ctx)
        # An unknown name is compared with all the commands, to suggest one.
        for name in [cmd_name] if cmd_name in installed else installed:
            try:
                self.commands[name] = _recipe_command(name)
            except plugins.PluginError as error:
                self.commands[name] = _broken_command(name, error)
            except Exception as error:  # its options are not ones that flags can give
                self.commands[name] = _broken_command(
                    name, plugins.find("recipes", name).broken(error)
                )
        return super().get_command(ctx, cmd_name)


app = typer.Typer(
    cls=_InstalledRecipes,
    no_args_is_help=True,
    help="Draft items from narration, or with models.",
    rich_markup_mode=None,
)


def _recipe_command(name: str) -> Any:
    """The shared flags, then one for each option of what the recipe's entry point names."""
    make = plugins.load("recipes", name)
    options = signature(make).parameters
    if any(isinstance(option.annotation, str) for option in options.values()):
        options = signature(make, eval_str=True).parameters
    own = {key: option for key, option in options.items() if key not in _SHARED}
    for field in fields(make) if is_dataclass(make) else ():
        if field.name in own and field.default_factory is not MISSING:
            own[field.name] = own[field.name].replace(default=field.default_factory())

    choosing = {key: flag for key, flag in _CHOOSING.items() if key not in options}

    def run(**given: Any) -> None:
        from firsthand.construct.registry import make_recipe

        recipe = make_recipe(name, **{key: given[key] for key in options})
        changed = {key: given[key] for key in own if given[key] != own[key].default}
        chosen = {key: given[key] for key in choosing}
        flags = _as_flags(made.params, changed | chosen)
        _run_recipe(recipe, flags, **{key: given[key] for key in _SHARED}, **chosen)

    keyword = Parameter.KEYWORD_ONLY
    parameters = [
        *(Parameter(k, keyword, annotation=a, default=d) for k, (a, d) in _SHARED.items()),
        *(Parameter(k, keyword, annotation=a, default=None) for k, a in choosing.items()),
        *(option.replace(kind=keyword) for option in own.values()),
        Parameter("json", keyword, annotation=Json, default=False),
    ]
    vars(run)["__signature__"] = Signature(parameters)
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    single = typer.Typer(add_completion=False, rich_markup_mode=None)
    single.command(name, help=getdoc(make))(run)
    made = typer.main.get_command(single)
    return made


def _broken_command(name: str, error: plugins.PluginError) -> Any:
    def fail() -> None:
        raise error

    single = typer.Typer(add_completion=False, rich_markup_mode=None)
    anything = {"allow_extra_args": True, "ignore_unknown_options": True}
    about = f"Cannot be loaded.\n\n{error}"
    single.command(name, help=about, context_settings=anything)(fail)
    return typer.main.get_command(single)


def _as_flags(parameters: Iterable[Any], values: Mapping[str, Any]) -> list[str]:
    """The words that would give these values on the command line."""
    words: list[str] = []
    for parameter in parameters:
        if (value := values.get(parameter.name)) is None:
            continue
        if isinstance(value, bool):
            words += (parameter.opts if value else parameter.secondary_opts)[:1]
            continue
        flag = parameter.opts[:1] if parameter.param_type_name == "option" else []
        for one in value if isinstance(value, list) else [value]:
            words += [*flag, str(getattr(one, "value", one))]  # an enum is typed as its value
    return words


@contextmanager
def leaving_jobs(batch: bool) -> Iterator[None]:
    """Ends the command if its run ends while it needs a batch job, or results in a folder."""
    from firsthand.models import Waiting

    try:
        with leaving_requests():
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


def _run_recipe(
    recipe: "Recipe",
    flags: Sequence[str],
    limit: int | None,
    dry_run: bool,
    budget: float | None,
    batch: bool,
    batch_dir: Path | None,
    trial: str | None,
    video: list[str] | None = None,
    from_: str | None = None,
    to: str | None = None,
) -> None:
    """`flags` are the recipe's own and those that choose footage, for a dry run to suggest."""
    from firsthand.construct import construct, preview

    options: dict[str, Any] = {"limit": limit, "batch": batch, "batch_dir": batch_dir}
    options |= {"trial": trial, "videos": video or (), "start": from_, "end": to}
    with open_workspace() as workspace:
        if dry_run:
            with progress() as report:
                estimate = preview(workspace, recipe, progress=report, **options)
            _show_preview(estimate)
            words = [recipe.name, *(["--limit", str(limit)] if limit else []), *flags]
            if trial:
                words += ["--trial", trial]
            if batch:
                words.append("--batch")
            if batch_dir:
                words += ["--batch-dir", str(batch_dir)]
            if estimate.cost:
                words += ["--budget", f"{2 * estimate.cost + 0.25:.2f}"]
            finish(estimate, command(f"construct {join(words)}"))
            return
        with leaving_jobs(batch), progress() as report:
            result = construct(workspace, recipe, budget=budget, progress=report, **options)
        if trial:
            _finish_trial(workspace, trial, result, none_pending(batch_dir))
            return
        summary = recipe.summary(workspace, result)
        footage_warning = None if summary else _footage_warning(workspace)
    then = re.sub(r"`([^`]+)`", lambda words: command(words[1]), recipe.next_step)
    more = none_pending(batch_dir)
    if summary:
        _finish_summary(summary, result, then, more)
    else:
        _finish_items(result, limit, then, more, footage_warning)


def _footage_warning(workspace: "Workspace") -> str | None:
    """Narration without footage is drafted from too, once the footage is used up."""
    from firsthand.workspace.counts import unsent_questions

    unsent = unsent_questions(workspace.db, workspace.items.withdrawn())
    if not (lacking := sum(not has_footage for has_footage in unsent.values())):
        return None
    warning = f"No footage for {plural(lacking, 'item')}, which annotators cannot be sent yet."
    if not workspace.footage.all():
        return warning
    return f"{warning} To draft only from the videos that you added, name them with --video GLOB."


def _finish_items(
    result: "Constructed", limit: int | None, then: str, more: Mapping[str, int], note: str | None
) -> None:
    show_constructed(result)
    some([note] if note else [])
    short = limit is not None and result.total < limit
    if short and not (result.stopped or result.failed or result.notes or result.waiting):
        warn(f"There is too little footage for {limit} items. Add more with `firsthand add`.")
    if result.failed or result.stopped not in (None, "attempts"):
        then = "the same command again goes on from here"
    elif result.waiting and not result.stopped:
        then = result.waiting
    elif result.stopped or ((result.dropped or result.declined) and not any(result.made.values())):
        then = command("show --dropped")
    elif not result.total:
        then = command("status")
    finish(result, then, code=_exit_status(result, bool(result.total or result.waiting)), **more)


def _finish_trial(
    workspace: "Workspace", name: str, result: "Constructed", more: Mapping[str, int]
) -> None:
    trial, then = show_trial(workspace, name)
    if result.skipped:
        warn(f"Left out: {counted(result.skipped)}.")
    cached = f"; {result.cached:,} more came from the cache" if result.cached else ""
    say(f"This run: {spending(result.spent)}{cached}.")
    _show_troubles(result)
    if result.failed or result.stopped not in (None, "attempts"):
        then = "the same command again goes on from here"
    finish(result, then, code=_exit_status(result, bool(result.total)), trial=trial, **more)


def _finish_summary(
    summary: "RecipeSummary", result: "Constructed", then: str, more: Mapping[str, int]
) -> None:
    if summary.rows:
        table(summary.header, summary.rows)
        say(summary.text)
    else:
        then = command("show --dropped")
    _show_declined(result)
    say(f"{spending(result.spent)}.")
    _show_troubles(result)
    finish(summary.record, then, code=_exit_status(result, bool(summary.rows)), **more)


def _exit_status(result: "Constructed", has_results: bool) -> int:
    """A run that spent its budget did as it was told, whatever else happened."""
    if result.stopped == "budget":
        return 0
    return 1 if result.failed or result.stopped or not has_results else 0


def spending(spent: "Spending") -> str:
    cost = f"${spent.cost:.4f}" if spent.cost else "no cost"
    if spent.unpriced:
        cost = f"{spent.unpriced:,} of unknown price" + (f", others {cost}" if spent.cost else "")
    return (
        f"{plural(spent.calls, 'model call')}, {spent.input_tokens:,} tokens in and "
        f"{spent.output_tokens:,} out, {cost}"
    )


def _item_cost(each: "ItemCost") -> str:
    cost = "an unknown price" if each.cost is None else "no cost"
    if each.cost:
        cost = f"${each.cost:.4f}" if each.cost >= 0.00005 else "under $0.0001"
    return (
        f"{each.calls:,.2f} calls, {each.input_tokens:,.0f} tokens in and "
        f"{each.output_tokens:,.0f} out, {cost}"
    )


def show_constructed(result: "Constructed") -> None:
    made = sum(result.made.values())
    say(f"Drafted {plural(made, 'item')}; the workspace has {result.total:,} of this recipe.")
    if made:
        table(["Scenario or task", "New items"], result.made.items())
    if result.dropped:
        say(f"Dropped drafts: {counted(result.dropped)}.")
    _show_declined(result)
    if result.skipped:
        warn(f"Left out: {counted(result.skipped)}.")
    cached = f"; {result.cached:,} more came from the cache" if result.cached else ""
    say(f"{spending(result.spent)}{cached}.")
    if result.per_item and result.spent.calls:
        say(f"For each accepted item: {_item_cost(result.per_item)}.")
    if result.per_item_with_cache:
        each = _item_cost(result.per_item_with_cache)
        say(f"For each accepted item, with what earlier runs paid for the cached replies: {each}.")
    _show_troubles(result)


def _show_declined(result: "Constructed") -> None:
    if result.declined:
        say(f'Steps to which the model said "not here": {result.declined:,}.')


def _show_troubles(result: "Constructed") -> None:
    some([f"{plural(count, 'call')} failed: {cause}" for cause, count in result.failed.items()], 5)
    some(result.notes)
    if result.checks_not_run:
        warn(f"Checks that read only English did not run: {', '.join(result.checks_not_run)}.")
    show_out_of_date(result.out_of_date)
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
    if estimate.per_item and estimate.calls:
        say(f"For each accepted item: {_item_cost(estimate.per_item)}, if {estimate.assumes}.")
    if estimate.cached:
        say(f"Replies from the cache, which are not counted: {estimate.cached:,}.")
    if estimate.skipped:
        warn(f"Left out: {counted(estimate.skipped)}.")
    some(estimate.notes)
    show_out_of_date(estimate.out_of_date)
