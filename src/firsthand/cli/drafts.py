"""`rescue`, and the parts of `show` and `redraft` that are about drafting."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from firsthand.cli.item_history import show_item, show_out_of_date
from firsthand.cli.output import Json, command, counted, finish, open_workspace, plural, say, warn
from firsthand.cli.undo import show_dry_run

if TYPE_CHECKING:
    from firsthand.review.drafts import DroppedDraft, ModelCall
    from firsthand.workspace import Spending, Workspace

DraftBudgetFlag = Annotated[
    float | None, typer.Option(metavar="DOLLARS", help="The most to spend on new calls.")
]


def is_drop(workspace: "Workspace", id_: str) -> bool:
    return id_.startswith("drop-") and not workspace.items.get(id_)


def show_prompts(workspace: "Workspace", id_: str) -> None:
    from firsthand.review.drafts import prompts_of, prompts_of_drop

    history = (prompts_of_drop if is_drop(workspace, id_) else prompts_of)(workspace, id_)
    first_sent: dict[str, int] = {}
    for number, call in enumerate(history.calls, 1):
        say(f"Call {number}: {call.step}, to {call.model}{_price(call)}", style="bold")
        if call.footage:
            say(f"Footage: {call.footage}")
        for message in call.messages:
            earlier = first_sent.setdefault(message["text"], number)
            say(f"[{message['role']}]", style="dim")
            say(message["text"] if earlier == number else f"(as in call {earlier})")
        say("[reply]" if call.finish in (None, "complete") else f"[reply, {call.finish}]", "dim")
        say("(none came)" if call.reply is None else call.reply)
        if call.dropped:
            say(f"Dropped: {call.dropped}", style="yellow")
        say()
    if history.note:
        say(history.note)
    finish(history, None)


def _price(call: "ModelCall") -> str:
    if call.reply is None:
        return ""
    cost = "" if call.cost is None else f", ${call.cost:.4f}"
    return f" ({call.input_tokens:,} tokens in, {call.output_tokens:,} out{cost})"


def show_dropped(workspace: "Workspace", reason: str | None) -> None:
    from firsthand.review.drafts import dropped_drafts

    page = dropped_drafts(workspace, reason, limit=None)
    place = {code: number for number, code in enumerate(page.counts)}
    for drop in sorted(page.drops, key=lambda drop: place[drop.reason]):
        _show_drop(drop, most=400)
    say(f"{plural(page.total, 'dropped draft')}.")
    if page.counts:
        say(f"By reason: {counted(page.counts)}.")
    stored = {drop.id: drop for drop in workspace.items.some_drops(reason, 0, None)}
    listed = sorted(page.drops, key=lambda drop: (drop.step, drop.subject, stored[drop.id].key))
    records = [vars(drop) | {"draft": stored[drop.id].draft} for drop in listed]
    then = "rescue DROP_ID" if any(not drop.obstacle for drop in page.drops) else "status"
    finish({"dropped": records, "counts": page.counts}, command(then))


def show_drop(workspace: "Workspace", drop_id: str) -> None:
    from firsthand.construct.dropped_drafts import described

    _show_drop(drop := described(workspace, workspace.items.find_drop(drop_id)), most=None)
    finish(drop, command(f"show {drop.id} --prompts" if drop.obstacle else f"rescue {drop.id}"))


def _show_drop(drop: "DroppedDraft", most: int | None) -> None:
    say(f"{drop.id} {drop.subject}, {drop.step}: {drop.detail} ({drop.reason})", style="bold")
    for name, text in drop.fields.items():
        label = f"  {name}: " if drop.correctable or len(drop.fields) > 1 else "  "
        say(label + text[:most].replace("\n", "\n" + " " * len(label)))
    if drop.obstacle:
        say(f"  {drop.obstacle}", style="dim")
    elif drop.replaces:
        say(f"  A rescue would replace the later try: {', '.join(drop.replaces)}.", style="dim")


def redraft_by_note(
    item_ids: Sequence[str], note: str, budget: float | None, dry_run: bool
) -> None:
    """A sibling that an earlier id has changed is passed over, as the note has reached it."""
    from firsthand.review import consequences
    from firsthand.review.drafts import Redrafted, redraft_with_note
    from firsthand.review.redraft_scope import one_for_each_draft
    from firsthand.verify import out_of_date

    results: list[Redrafted] = []
    changed: list[str] = []
    with open_workspace() as workspace:
        if dry_run:
            show_dry_run(consequences(workspace, "redraft-with-note", item_ids))
            return
        before = out_of_date(workspace)
        for id_ in one_for_each_draft(workspace, item_ids):
            if id_ in changed:
                continue
            spent = sum(result.spent.cost for result in results)
            left = max(0.0, budget - spent) if budget and spent else budget
            results.append(result := redraft_with_note(workspace, id_, note, budget=left))
            changed += result.changed
            (say if result.changed else warn)(result.message + _spent(result.spent))
            if result.changed:
                show_item(workspace.items.find(id_))
        stale = [own for own in out_of_date(workspace) if own not in before]
    show_out_of_date(stale)
    failed = [result.item for result in results if not result.changed]
    record = {"items": changed, "redrafts": results, "out_of_date": stale}
    then = "show --dropped" if failed else f"keep {changed[0]}"
    finish(record, command(then), code=1 if failed else 0)


def rescue(
    drop_id: Annotated[
        str, typer.Argument(metavar="DROP_ID", help="As `show --dropped` lists it.")
    ],
    field: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=TEXT",
            help="Correct a field first. For a list, give its name once for each line.",
        ),
    ] = None,
    budget: DraftBudgetFlag = None,
    json: Json = False,
) -> None:
    """Overrule the check that dropped a draft, and make it an item."""
    from firsthand.review.drafts import rescue
    from firsthand.schemas import FirsthandError

    lines: dict[str, list[str]] = {}
    for name, sign, text in (given.partition("=") for given in field or ()):
        if not sign:
            raise FirsthandError('Write --field as a name and its text: --field answer="a mug".')
        lines.setdefault(name.strip(), []).append(text)
    with open_workspace() as workspace:
        fields = {name: "\n".join(own) for name, own in lines.items()}
        result = rescue(workspace, drop_id, fields=fields, budget=budget)
        (say if result.items else warn)(result.message + _spent(result.spent))
        for item in workspace.items.some(result.items[:1]):
            show_item(item)
    then = f"show {result.items[0] if result.items else result.drop}"
    finish(result, command(then), code=0 if result.items else 1)


def _spent(spent: "Spending") -> str:
    if not spent.calls:
        return ""
    cost = "" if spent.unpriced else f", for ${spent.cost:.4f}"
    return f" That took {plural(spent.calls, 'new call')}{cost}."
