"""`show`, `edit`, `keep`, `redraft` and `withdraw`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from firsthand.cli import drafts
from firsthand.cli.item_history import show_item, show_out_of_date, tell
from firsthand.cli.output import Json, command, finish, open_workspace, plural, say, some, table
from firsthand.cli.undo import ActionDryRun, named, show_dry_run

if TYPE_CHECKING:
    from firsthand.workspace import Workspace

_OPEN, _DECISION = "Open items and episodes", "Decision items"


def show(
    item_id: Annotated[
        str | None,
        typer.Argument(metavar="ID", help="An item, or a drop. Default: list all items."),
    ] = None,
    dropped: Annotated[bool, typer.Option("--dropped", help="List the dropped drafts.")] = False,
    malformed: Annotated[
        bool, typer.Option("--malformed", help="List the rows that `add` kept apart.")
    ] = False,
    json: Json = False,
    reason: Annotated[
        str | None, typer.Option(metavar="CODE", help="List the drafts dropped for this reason.")
    ] = None,
    prompts: Annotated[
        bool, typer.Option("--prompts", help="Show the prompts and replies that made it.")
    ] = False,
) -> None:
    """Tell one item's story, or list the items."""
    from firsthand.schemas import FirsthandError
    from firsthand.verify import show

    if prompts and item_id is None:
        raise FirsthandError("Say whose prompts to show: `firsthand show ID --prompts`.")
    with open_workspace() as workspace:
        if item_id and prompts:
            drafts.show_prompts(workspace, item_id)
        elif item_id and drafts.is_drop(workspace, item_id):
            drafts.show_drop(workspace, item_id)
        elif dropped or reason:
            drafts.show_dropped(workspace, reason)
        elif malformed:
            _list_malformed(workspace)
        elif item_id is None:
            _list_items(workspace)
        else:
            story = show(workspace, item_id)
            tell(story)
            events, drops = ([r._asdict() for r in rows] for rows in (story.events, story.drops))
            finish(story, command("status"), events=events, drops=drops)


def _list_malformed(workspace: "Workspace") -> None:
    rows = workspace.items.malformed()
    for row in rows:
        where = ", ".join(filter(None, [row.file, row.place, row.item and f"id {row.item}"]))
        say(f"{where}: {row.detail} ({row.code})")
    say(f"{plural(len(rows), 'malformed row')}.")
    finish({"malformed": [row._asdict() for row in rows]}, command("status"))


def _list_items(workspace: "Workspace") -> None:
    from firsthand.schemas.kind_rules import rules_or_defaults
    from firsthand.schemas.scenarios import NO_GROUP, group_label
    from firsthand.verify import judge, out_of_date
    from firsthand.workspace.counts import unsent_questions

    verdicts: dict[str, str] = {entry.item.id: entry.verdict.name for entry in judge(workspace)}
    verdicts |= dict.fromkeys(workspace.items.withdrawn(), "withdrawn")
    header = ["id", "verdict", "group", "question"]
    missing, rows, shown = workspace.items.missing_kinds(), [], []
    unsent = unsent_questions(workspace.db, workspace.items.withdrawn())
    found = out_of_date(workspace)
    stale = {own.item for own in found}
    for item in sorted(workspace.items.all(), key=lambda item: item.id not in verdicts):
        unjudged = "needs its plug-in" if item.kind in missing else "source question"
        verdict, gist = verdicts.get(item.id, unjudged), rules_or_defaults(item.kind).gist(item)
        rows.append((item.id, verdict, item.group, gist))
        if item.id in unsent:
            verdict = "pending" if unsent[item.id] else "needs its footage"
        if item.id in stale:
            verdict += ", out of date"
        group = item.task if item.group == NO_GROUP and item.task else group_label(item.group)
        shown.append((item.id, verdict, group, gist))
    table(["Id", "Verdict", "Scenario or task", "Question"], shown)
    listed = [dict(zip(header, row, strict=True)) for row in rows]
    finish({"items": listed, "out_of_date": found}, command("show ID"))


def _for(panel: str, text: str, metavar: str = "TEXT") -> Any:
    return typer.Option(help=text, metavar=metavar, rich_help_panel=panel)


def edit(
    item_id: Annotated[str, typer.Argument(metavar="ID", help="An item, as `show` lists it.")],
    more_ids: Annotated[
        list[str] | None, typer.Argument(metavar="MORE_IDS", help="More items for the same edit.")
    ] = None,
    question: Annotated[str | None, typer.Option(metavar="TEXT", help="The new question.")] = None,
    option: Annotated[
        list[str] | None, typer.Option(metavar="LETTER=TEXT", help="Reword or add one. Repeatable.")
    ] = None,
    answer: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="A letter or an option's text, or the reference answer."),
    ] = None,
    lure: Annotated[
        str | None, typer.Option(metavar="TEXT", help="A letter or an option's text.")
    ] = None,
    turn: Annotated[
        list[str] | None,
        typer.Option(
            metavar='"SPEAKER: TEXT"',
            help='Replace the dialogue. One for each turn, timed as "[1.5] User: Hi".',
        ),
    ] = None,
    start: Annotated[str | None, typer.Option(metavar="SECONDS", help="In the recording.")] = None,
    end: Annotated[str | None, typer.Option(metavar="SECONDS", help="In the recording.")] = None,
    also: Annotated[list[str] | None, _for(_OPEN, "Another right answer. Repeatable.")] = None,
    in_turn: Annotated[int | None, _for(_OPEN, "The turn to change, from 1.", "N")] = None,
    key_point: Annotated[list[str] | None, _for(_OPEN, "Replace them. One for each.")] = None,
    goal: Annotated[str | None, _for(_OPEN, "The user's goal.")] = None,
    need: Annotated[str | None, _for(_DECISION, "safety, non-safety or none.")] = None,
    time: Annotated[str | None, _for(_DECISION, "From the clip's start.", "SECONDS")] = None,
    issue: Annotated[str | None, _for(_DECISION, "What is wrong.")] = None,
    evidence: Annotated[str | None, _for(_DECISION, "What shows it.")] = None,
    step: Annotated[list[str] | None, _for(_DECISION, "Replace the steps. One for each.")] = None,
    replace: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="OLD NEW", help="Replace these words in all of each item's text."),
    ] = None,
    dry_run: ActionDryRun = False,
    json: Json = False,
) -> None:
    """Make a new revision of an item. It is voted on afresh."""
    from firsthand.review import edit
    from firsthand.schemas import FirsthandError, scenario_faults
    from firsthand.verify import out_of_date

    pairs = [given.partition("=") for given in option or ()]
    if not all(sign for _, sign, _ in pairs):
        raise FirsthandError('Write --option as a letter and its text: --option B="a red mug".')
    with open_workspace() as workspace:
        before = out_of_date(workspace)
        outcome = edit(
            workspace,
            [item_id, *(more_ids or ())],
            replace=replace,
            dry_run=dry_run,
            question=question,
            options={letter.strip(): text for letter, _, text in pairs},
            answer=answer,
            lure=lure,
            dialogue="\n".join(turn) if turn else None,
            start=start,
            end=end,
            alternatives=also or None,
            in_turn=in_turn,
            key_points=key_point or None,
            goal=goal,
            need=need,
            time=time,
            issue=issue,
            evidence=evidence,
            steps=step or None,
        )
        if dry_run:
            show_dry_run(outcome)
            return
        item, followed = workspace.items.find(outcome.items[0]), outcome.siblings
        siblings = workspace.items.siblings(item)
        edited = [id_ for id_ in outcome.items if id_ not in followed]
        stale = [own for own in out_of_date(workspace) if own not in before or own.item in edited]
    say(f"{item.id} is now at revision {item.revision}. Earlier votes are kept, and do not count.")
    if edited[1:]:
        say(f"The same edit has changed {named(edited[1:])}.")
    if followed:
        say(f"Its siblings share those words, and have changed too: {named(followed)}.")
    show_item(item)
    some(outcome.warnings)
    lengths = {round((i.clip.end or 0) - i.clip.start, 2) for i in (item, *siblings)}
    if (start or end) and len(lengths) > 1:
        some(["Note: its clip is no longer as long as its siblings', which sets it apart."])
    some([f"Note: {fault}" for fault in scenario_faults(item)])
    show_out_of_date(stale)
    result = {"item": item, "siblings_changed": followed, "out_of_date": stale, "outcome": outcome}
    finish(result, command("status" if stale else "annotate push"))


Ids = Annotated[list[str], typer.Argument(metavar="ID", help="Items, as `show` lists them.")]


def keep(item_ids: Ids, json: Json = False) -> None:
    """Say that items are right as they are, even if what they were made from has changed."""
    from firsthand.verify import keep

    with open_workspace() as workspace:
        ids = keep(workspace, item_ids)
        withdrawn = list(workspace.items.withdrawn(among=item_ids))
    asked = list(dict.fromkeys(item_ids))
    say(f"Kept {plural(len(asked), 'item')}, which no machine will change: {named(asked)}.")
    if held := ids[len(asked) :]:
        say(f"Nor will it change those that are written together with them: {named(held)}.")
    if withdrawn:
        say(f"Still withdrawn, until you run `withdraw --undo`: {named(withdrawn)}.")
    finish({"items": ids}, command("status"))


def redraft(
    item_ids: Ids,
    dry_run: ActionDryRun = False,
    json: Json = False,
    note: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="Pay for a new draft now, and tell the writer this."),
    ] = None,
    budget: drafts.DraftBudgetFlag = None,
) -> None:
    """Have items written again by a note, or go back to their last drafts."""
    from firsthand.review import redraft
    from firsthand.schemas import FirsthandError
    from firsthand.verify import out_of_date

    if note is not None:
        drafts.redraft_by_note(item_ids, note, budget, dry_run)
        return
    if budget is not None:
        raise FirsthandError("--budget needs --note. Without one, no model is called.")
    with open_workspace() as workspace:
        outcome = redraft(workspace, item_ids, dry_run=dry_run)
        if dry_run:
            show_dry_run(outcome)
            return
        ids = outcome.items
        stale = out_of_date(workspace, ids)
        recipe = workspace.items.find(ids[0]).origin.recipe
    say(f"Back at the last draft: {', '.join(ids)}. `show ID` still has every revision.")
    some(outcome.warnings)
    show_out_of_date(stale)
    then = f"construct {recipe}" if any(not own.held_by for own in stale) else "status"
    finish({"items": ids, "out_of_date": stale, "outcome": outcome}, command(then))


def withdraw(
    item_ids: Annotated[
        list[str] | None, typer.Argument(metavar="ID", help="Items, as `show` lists them.")
    ] = None,
    recording: Annotated[
        str | None,
        typer.Option(
            metavar="NAME_OR_HASH", help="A recording, with all its items. Its clips are deleted."
        ),
    ] = None,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Kept in the item's story.")] = "",
    undo: Annotated[
        bool, typer.Option("--undo", help="Bring them back, with their votes.")
    ] = False,
    dry_run: ActionDryRun = False,
    json: Json = False,
) -> None:
    """Take items, or a whole recording, out of the benchmark."""
    from firsthand.review import drop
    from firsthand.review.outcomes import broken_set_warnings
    from firsthand.schemas import FirsthandError
    from firsthand.sources import withdraw

    if bool(item_ids) == (recording is not None):
        raise FirsthandError("Give either the ids of items or --recording NAME_OR_HASH.")
    if dry_run and (undo or recording is not None):
        raise FirsthandError("--dry-run is for withdrawing items, not for --undo or --recording.")
    if recording is not None:
        _withdraw_recording(recording, reason, undo)
        return
    ids = item_ids or []
    with open_workspace() as workspace:
        if undo:
            withdraw(workspace, ids, reason=reason, undo=True)
            say(f"Restored {plural(len(ids), 'item')}.")
            some(warnings := broken_set_warnings(workspace, ids))
            finish({"items": ids, "warnings": warnings}, command("annotate push"))
            return
        outcome = drop(workspace, ids, reason=reason, dry_run=dry_run)
    if dry_run:
        show_dry_run(outcome)
        return
    say(f"Withdrew {plural(len(ids), 'item')}.")
    some(outcome.warnings)
    finish({"items": ids, "outcome": outcome}, command("annotate push"))


def _withdraw_recording(given: str, reason: str, undo: bool) -> None:
    from firsthand.release import withdraw_recording
    from firsthand.review.outcomes import broken_set_warnings

    with open_workspace() as workspace:
        done = withdraw_recording(workspace, given, reason=reason, undo=undo)
        done.warnings.extend(broken_set_warnings(workspace, done.items))
    about = f"{done.name} ({done.recording[:12]}), with {plural(len(done.items), 'item')}"
    if undo:
        say(f"Restored {about}.")
    else:
        say(f"Withdrew {about}. Deleted {plural(done.clips_deleted, 'cut clip')} from media/.")
        if done.versions:
            say("These versions hold it, and are unchanged. Take down any that you published.")
            rows = [
                (v.version, v.items, "bundled" if v.footage else "listed") for v in done.versions
            ]
            table(["Version", "Items", "Footage"], rows)
        else:
            say("No version in releases/ holds it.")
    some(done.warnings)
    finish(done, command("annotate push"))
