"""`annotate quality`, `leave`, `exclude`, `admit` and `vouch`."""

from typing import TYPE_CHECKING, Annotated

import typer

from firsthand.cli.output import Json, command, finish, open_workspace, plural, say, table, warn

if TYPE_CHECKING:
    from firsthand.schemas import Estimate
    from firsthand.schemas.vote import AnnotatorState

Names = Annotated[list[str], typer.Argument(metavar="NAME", help="Names or addresses.")]


def _percent(share: "Estimate", of: int | None = None) -> str:
    return "-" if share.value is None else f"{share.value:.0%}" + (f" of {of}" if of else "")


def quality(json: Json = False) -> None:
    """Say how well each annotator works, best first."""
    from firsthand.verify import quality

    with open_workspace() as workspace:
        people = quality(workspace)
    rows = [
        (
            p.annotator + ("" if p.state == "active" else f" ({p.state})"),
            p.votes,
            "-" if p.skill is None else f"{p.skill:.2f}",
            _percent(p.check_accuracy, p.checks),
            _percent(p.agreement),
            "-" if p.time_ratio is None else f"{p.time_ratio:.1f}x",
            f"{p.position}: {_percent(p.position_share)}" if p.position else "-",
            _percent(p.lure),
        )
        for p in people
    ]
    table(["Annotator", "Votes", "Skill", "Checks", "Agrees", "Time", "Position", "Lure"], rows)
    say("Skill: the model's chance that a vote is right. Agrees: with the other voters.")
    say("Time: median, in clip lengths. Position: the place picked most. Lure: how often picked.")
    for p in people:
        if p.practice:
            say(f"{p.annotator} in practice: {_percent(p.practice_accuracy, p.practice)} right.")
        if p.mark_offset is not None:
            side = "after" if p.mark_offset > 0 else "before"
            say(f"{p.annotator} marks times {abs(p.mark_offset):.2f} s {side} the others (median).")
        if p.flags:
            say(f"{p.annotator}: {', '.join(p.flags)}.", style="yellow")
    flagged = any(p.flags and p.state != "excluded" for p in people)
    finish({"annotators": people}, command("annotate exclude NAME" if flagged else "verify"))


def _set_state(names: list[str], state: "AnnotatorState", effect: str) -> None:
    from firsthand.annotate import set_state

    with open_workspace() as workspace:
        people = set_state(workspace, names, state)
        existing_server = workspace.settings.annotate.url
    say(f"{', '.join(person.name for person in people)}: {effect}")
    if not existing_server:
        say("They can log in." if state == "active" else "Their login has ended.")
    elif state != "active":
        warn(
            f"They can still log in to {existing_server}, and read and change everyone's work. "
            "Ask its administrator to remove them."
        )
    finish({"annotators": people}, command("annotate push"))


def leave(names: Names, json: Json = False) -> None:
    """End someone's login, and pass on their open tasks. Their votes still count."""
    _set_state(names, "left", "their votes count, and their open tasks go to the others.")


def exclude(names: Names, json: Json = False) -> None:
    """End someone's login, and stop counting their votes. Nothing is deleted."""
    _set_state(names, "excluded", "their votes are kept but do not count, and their items reopen.")


def admit(names: Names, json: Json = False) -> None:
    """Make someone active: after practice, leaving or exclusion."""
    _set_state(names, "active", "their votes count, and they get tasks.")


def vouch(
    item_ids: Annotated[
        list[str], typer.Argument(metavar="ID", help="Items, as `show` lists them.")
    ],
    answer: Annotated[
        str | None,
        typer.Option(help="If not the draft's: an option, right or wrong, speak or quiet."),
    ] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Stop vouching for them.")] = False,
    json: Json = False,
) -> None:
    """Declare items' answers known, for checks and practice."""
    from firsthand.annotate import vouch

    with open_workspace() as workspace:
        items = vouch(workspace, item_ids, answer=answer, undo=undo)
    say(f"{'No longer vouching' if undo else 'Vouched'} for {plural(len(items), 'item')}.")
    finish({"items": [item.id for item in items]}, command("annotate push"))
