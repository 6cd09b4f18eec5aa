"""`trials`: list the prompt trials, pick between two blind, and give the result."""

from typing import TYPE_CHECKING, Annotated

import typer

from firsthand.cli.item_history import show_item
from firsthand.cli.output import (
    Json,
    command,
    counted,
    finish,
    open_workspace,
    plural,
    say,
    table,
    warn,
)

if TYPE_CHECKING:
    from firsthand.construct import PromptTrial
    from firsthand.review.trial_picks import Picking
    from firsthand.workspace import Workspace

_FIRST_TRIAL = "construct dialogue --trial before"
_DIFF_STYLES = {"+": "green", "-": "red", "@": "dim"}


def trials(
    first: Annotated[
        str | None, typer.Argument(metavar="A", help="Default: list the trials.")
    ] = None,
    second: Annotated[
        str | None, typer.Argument(metavar="B", help="The trial to compare it with.")
    ] = None,
    show_next: Annotated[
        bool, typer.Option("--next", help="Show the next pair of drafts, unlabelled.")
    ] = False,
    pick: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="PAIR SIDE", help="The better draft: left, right, tie or both-bad."),
    ] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take back the last pick or --end.")] = False,
    end: Annotated[bool, typer.Option("--end", help="Stop picking, and show the wins.")] = False,
    new_sample: Annotated[
        bool, typer.Option("--new-sample", help="Let later trials use what was added since.")
    ] = False,
    json: Json = False,
) -> None:
    """List the trials of `construct --trial`, show one, or compare two."""
    from firsthand.construct import new_trial_sample
    from firsthand.review import end_picking, next_pair, pick_draft, undo_pick
    from firsthand.schemas import FirsthandError

    steps = sum(map(bool, [show_next, pick, undo, end]))
    if steps > 1 or (steps and not second):
        raise FirsthandError("Name two trials, with one of --next, --pick, --undo and --end.")
    if new_sample and first:
        raise FirsthandError("--new-sample takes no trial's name.")
    with open_workspace() as workspace:
        if new_sample:
            new_trial_sample(workspace)
            say("The next trial of each recipe draws a new sample. Earlier trials are kept.")
            finish({"new_sample": True}, command("construct RECIPE --trial NAME"))
        elif first is None:
            _list(workspace)
        elif second is None:
            _show_drafts(workspace, first)
        elif pick:
            _show_pair(pick_draft(workspace, first, second, *pick), first, second)
        elif undo or show_next:
            _show_pair((undo_pick if undo else next_pair)(workspace, first, second), first, second)
        else:
            if end:
                end_picking(workspace, first, second)
            _show_result(workspace, first, second)


def _list(workspace: "Workspace") -> None:
    from firsthand.construct import list_trials
    from firsthand.review.trial_results import dollars

    found = list_trials(workspace)
    rows = (
        (
            trial.name if trial.finished else f"{trial.name} (stopped)",
            trial.recipe,
            trial.items,
            f"{trial.passed} of {trial.subjects}",
            dollars(None if trial.spent.unpriced else trial.spent.cost),
            ", ".join(trial.models),
            trial.at[:10],
        )
        for trial in found
    )
    if found:
        table(["Trial", "Recipe", "Items", "Passed", "Cost", "Models", "Run on"], rows)
    else:
        say("There is no trial yet.")
    listed = [trial.model_dump(exclude={"prompts"}) for trial in found]
    finish({"trials": listed}, _after(workspace, found[-1]) if found else command(_FIRST_TRIAL))


def _after(workspace: "Workspace", trial: "PromptTrial") -> str:
    from firsthand.construct import list_trials

    alike = (other for other in list_trials(workspace) if other.recipe == trial.recipe)
    if others := [other.name for other in alike if other.finished and other.name != trial.name]:
        result = command(f"trials {others[-1]} {trial.name}")
        return f"{command('review')} to pick under Trials, then {result}"
    return "change a prompt or a model, and run the same `construct` with another --trial NAME"


def show_trial(workspace: "Workspace", name: str) -> tuple[dict[str, object] | None, str]:
    """Say how a trial went. Returns its record for --json, and what to do next."""
    from firsthand.construct.trial_records import stored_trial
    from firsthand.review.trial_results import dollars

    if not (trial := stored_trial(workspace, name)):
        say(f"Nothing was drafted, so the trial {name} was not kept.")
        return None, command("status")
    stopped = "" if trial.finished else ", and was stopped before its end"
    say(f"The trial {name} has {plural(trial.items, 'item')}, apart from the benchmark{stopped}.")
    if trial.subjects:
        say(
            f"Items or sets tried: {trial.subjects}. Passed: {trial.passed}, of which "
            f"{trial.first_try} at the first try."
        )
    if trial.dropped:
        say(f"Dropped drafts: {counted(trial.dropped)}.")
    cost = dollars(None if trial.spent.unpriced else trial.spent.cost)
    say(f"The cost of its {plural(trial.spent.calls, 'call')}, cached or not: {cost}.")
    then = _after(workspace, trial) if trial.items else command(f"trials {name}")
    return trial.model_dump(exclude={"prompts"}), then


def _show_drafts(workspace: "Workspace", name: str) -> None:
    from firsthand.construct import trial_items
    from firsthand.construct.trial_records import find_trial

    for item in (items := trial_items(workspace, name)):
        say(f"{item.id}: {item.group}", style="bold")
        show_item(item)
        say()
    if details := (trial := find_trial(workspace, name)).drop_details:
        table(["Why drafts were dropped", "Drafts"], details.items())
    record, _ = show_trial(workspace, name)
    finish({"trial": record, "items": items}, _after(workspace, trial))


def _show_pair(picking: "Picking", first: str, second: str) -> None:
    from firsthand.schemas.footage import clip_in_words

    then = f"trials {first} {second}"
    if pair := picking.pair:
        for item in (*pair.left, *pair.right):
            say(f"{item.id.capitalize()}: {clip_in_words(item.clip)}", style="bold")
            show_item(item)
            say()
        then += f" --pick {pair.key} SIDE, where SIDE is left, right, tie or both-bad"
    say(f"Picked: {picking.picked} of {plural(picking.pairs, 'pair')}.")
    finish(picking, command(then))


def _show_result(workspace: "Workspace", first: str, second: str) -> None:
    from firsthand.review import compare_trials
    from firsthand.review.trial_results import figure_rows, pair_counts

    result = compare_trials(workspace, first, second)
    say(result.sentence, style="bold")
    say(pair_counts(result))
    table(["", first, second], figure_rows(result))
    for key, values in result.setting_changes.items():
        say(f"{key}: {values[0] or 'not set'} in {first}, {values[1] or 'not set'} in {second}")
    for file, diff in result.prompt_changes.items():
        say(file, style="bold")
        for line in diff.splitlines():
            say(line, style=_DIFF_STYLES.get(line[:1]))
    for caution in result.cautions:
        warn(caution)
    by_command = command(f"trials {first} {second} --next")
    finish(result, None if result.done else f"{command('review')} to pick, or {by_command}")
