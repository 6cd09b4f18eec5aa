"""`undo`, and how the builder's other actions tell their consequences."""

from typing import TYPE_CHECKING, Annotated

import typer

from firsthand.cli.output import Json, command, finish, open_workspace, plural, say, some, table

if TYPE_CHECKING:
    from firsthand.review import Outcome

ActionDryRun = Annotated[
    bool, typer.Option("--dry-run", help="Only say what it would change, void or break.")
]
_NAMED = 10


def undo(
    item_id: Annotated[
        str | None,
        typer.Argument(
            metavar="ID", help="The last action on this item. Default: the last of all."
        ),
    ] = None,
    action: Annotated[
        int | None, typer.Option(metavar="N", help="The action with this number.")
    ] = None,
    list_: Annotated[
        bool, typer.Option("--list", help="List the last 20 actions that are left to undo.")
    ] = False,
    dry_run: ActionDryRun = False,
    json: Json = False,
) -> None:
    """Take back your last keep, withdrawal, edit, redraft or rescue. Repeat it to go further."""
    from firsthand.review import recent_actions, undo

    with open_workspace() as workspace:
        if list_:
            found = recent_actions(workspace)
            rows = [(own.number, own.at, own.kind, named(own.items)) for own in found]
            if rows:
                table(["Action", "When", "Kind", "Items"], rows)
            else:
                say("There is nothing to undo.")
            finish({"actions": [own._asdict() for own in found]}, command("status"))
            return
        outcome = undo(workspace, action=action, item=item_id, dry_run=dry_run)
    assert outcome.undone
    what = f"your {outcome.undone.kind} (action {outcome.undone.number}) of {named(outcome.items)}"
    say(f"{'Would take' if dry_run else 'Took'} back {what}.")
    some(outcome.warnings)
    finish(outcome, command("status"), undone=outcome.undone._asdict(), dry_run=dry_run)


def named(ids: list[str]) -> str:
    more = f" and {len(ids) - _NAMED:,} more" if len(ids) > _NAMED else ""
    return ", ".join(ids[:_NAMED]) + more


def show_dry_run(outcome: "Outcome") -> None:
    say(f"Dry run: it would change {plural(len(outcome.items), 'item')}. {named(outcome.items)}")
    if outcome.siblings:
        say(f"These are siblings that share the words: {named(outcome.siblings)}")
    for line in outcome.warnings or ["It voids no vote and breaks no set."]:
        say(line)
    finish({"items": outcome.items, "dry_run": True, "outcome": outcome}, None)
