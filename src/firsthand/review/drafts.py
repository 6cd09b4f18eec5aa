"""Look behind a draft, have it written again with a note, or rescue one that was dropped."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from firsthand.construct.call_history import CallHistory, ModelCall, prompts_of, prompts_of_drop
from firsthand.construct.dropped_drafts import (
    RESCUED,
    DropPage,
    DroppedDraft,
    corrected,
    described,
    dropped_drafts,
    rescue_mark,
)
from firsthand.construct.redrafts import write_again
from firsthand.construct.rescues import Overruled, RescuedWork, replay_with_draft
from firsthand.review.outcomes import Aftermath
from firsthand.review.redraft_scope import redrafted_together
from firsthand.schemas import FirsthandError
from firsthand.schemas.item import MAX_TEXT
from firsthand.workspace import Spending, Workspace, counts, write_whole
from firsthand.workspace.calls import SentCall
from firsthand.workspace.items import StoredDrop

__all__ = [
    "CallHistory",
    "DropPage",
    "DroppedDraft",
    "ModelCall",
    "Redrafted",
    "Rescued",
    "dropped_drafts",
    "prompts_of",
    "prompts_of_drop",
    "redraft_with_note",
    "rescue",
]

_WAITING = "rescues-waiting"


@dataclass(frozen=True)
class Redrafted:
    """The result of `redraft_with_note`.

    Args:
        item: The id of the item that the note was for.
        changed: The ids of the items that have a new revision. Empty if no good draft came.
        message: What happened, or why nothing did.
        spent: The new calls, their tokens and their cost.
        action: The number to give `undo`, if anything changed.
    """

    item: str
    changed: list[str]
    message: str
    spent: Spending
    action: int | None = None


@dataclass(frozen=True)
class Rescued:
    """The result of `rescue`.

    Args:
        drop: The id of the dropped draft.
        items: The ids of the items that it became. Empty if it became none.
        message: What happened, or why nothing did.
        spent: The new calls, their tokens and their cost.
        action: The number to give `undo`, if anything changed.
    """

    drop: str
    items: list[str]
    message: str
    spent: Spending
    action: int | None = None


def redraft_with_note(
    workspace: Workspace,
    item_id: str,
    note: str,
    *,
    budget: float | None = None,
    seen: Mapping[str, str] | None = None,
) -> Redrafted:
    """Pay for a new draft of an item. Words that it shares with its siblings change in them too.

    The new draft must pass its recipe's checks. If none does, nothing changes.

    Args:
        workspace: The workspace that holds the item.
        item_id: The item, as `show` lists it.
        note: What the writer should change.
        budget: The most US dollars to spend.
        seen: The `stamps` of items as the caller saw them.

    Raises:
        ItemChanged: The item or a sibling has changed since `seen`, or while the model wrote.
        FirsthandError: The note is empty, the item is withdrawn, or its source is `local_only`.
    """
    if not 0 < len(note := note.strip()) <= MAX_TEXT:
        raise FirsthandError(
            f"Say in the note what should change, in up to {MAX_TEXT:,} characters."
        )
    with workspace.db.transaction():  # so that the stamps are those of these very revisions
        workspace.actions.check(seen)
        items = redrafted_together(workspace, workspace.items.find(item_id))
        stamps = workspace.actions.stamps(item.id for item in items)
    if workspace.items.withdrawn(among=[item_id]):
        raise FirsthandError(f"{item_id} is withdrawn. Bring it back before you redraft it.")

    draft = write_again(workspace, items, note, budget)
    if not draft.items:
        return Redrafted(item_id, [], f"{item_id} is unchanged. {draft.obstacle}", draft.spent)

    pairs = zip(items, draft.items, strict=True)
    changed = [after for before, after in pairs if after.content() != before.content()]
    ids = [item.id for item in changed]
    with workspace.actions.record("redraft-with-note", ids, seen=stamps) as action:
        aftermath = Aftermath(workspace, items)
        for item in changed:
            workspace.edits.replace_draft(item)
            workspace.calls.link(item.id, draft.calls)
            workspace.db.log("redrafted", item.id, detail=f"by the builder's note: {note}")
        warnings = aftermath.outcome("redraft-with-note", [item_id], ids).warnings
    message = f"{item_id} has a new draft."
    if ids[1:]:
        message += f" Its siblings have changed too: {', '.join(ids[1:])}."
    message = " ".join([message, *warnings])
    return Redrafted(item_id, ids, message, draft.spent, action.stored and action.stored.number)


def rescue(
    workspace: Workspace,
    drop_id: str,
    *,
    fields: Mapping[str, str] | None = None,
    budget: float | None = None,
) -> Rescued:
    """Overrule the check that dropped a draft, and make it an item or a set.

    Only the steps that were still to come are paid for, and their checks apply as usual. If the
    item needs another draft that was dropped too, it is made once both have been rescued.

    Args:
        workspace: The workspace that holds it.
        drop_id: As `dropped_drafts` lists it, such as `drop-12`.
        fields: Corrections, by the names in the drop's `fields`.
        budget: The most US dollars to spend.

    Raises:
        FirsthandError: The drop has an `obstacle`, has no such field, or would replace an item
            that people have edited, kept or voted on.
    """
    drop = workspace.items.find_drop(drop_id)
    listed = described(workspace, drop)
    if listed.obstacle:
        raise FirsthandError(f"{drop.id} cannot be rescued. {listed.obstacle}")
    fields = {
        name: text for name, text in (fields or {}).items() if text != listed.fields.get(name)
    }
    if fields and not listed.correctable:
        raise FirsthandError(f"{drop.id} takes no corrections. Rescue it, then `edit` its item.")
    _require_untouched(workspace, drop, listed.replaces)

    waiting = json.loads(workspace.db.noted(_WAITING, drop.key) or "{}")
    overruled = {key: Overruled(*own) for key, own in waiting.items()}
    overruled[drop.key] = Overruled(drop.reason, corrected(drop, fields), bool(fields))
    run = workspace.calls.run_of(drop.id) or ""
    work = replay_with_draft(workspace, run, overruled, budget)
    if not work.items:
        why = work.obstacle or _wait_for_others(workspace, work, run, overruled)
        return Rescued(drop.id, [], f"{drop.id} is not an item yet. {why}", work.spent)

    ids = [item.id for item in work.items]
    groups = {item.group for item in work.items}
    earlier = workspace.items.some(set(listed.replaces) - set(ids))
    superseded = [item.id for item in earlier if item.group in groups]
    with workspace.actions.record("rescue", [*ids, *superseded]) as action:
        _require_untouched(workspace, drop, [*ids, *superseded])
        _store(workspace, work, overruled)
        for id_ in superseded:
            workspace.items.set_withdrawn(id_, f"the rescue of {drop.id} took its place")
            workspace.db.log("withdrawn", id_, detail=f"the rescue of {drop.id} took its place")
    for name, text in work.files.items():
        if not (path := workspace.root / name).exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            write_whole(path, text)
    message = f"Rescued {drop.id} as {', '.join(ids)}."
    if listed.replaces:
        message += " It takes the place of a later try."
    return Rescued(drop.id, ids, message, work.spent, action.stored and action.stored.number)


def _wait_for_others(
    workspace: Workspace, work: RescuedWork, run: str, overruled: Mapping[str, Overruled]
) -> str:
    """Record the other drops that its item needs, so that their rescue takes this one along."""
    named = []
    with workspace.db.transaction():
        for key, drop, calls, may_be_rescued in work.others:
            workspace.items.drop(key, drop)
            stored = workspace.items.drop_with_key(key)
            assert stored
            _link(workspace, stored.id, calls)
            if may_be_rescued:
                workspace.calls.put_run(stored.id, run)
                workspace.db.note(_WAITING, key, json.dumps(overruled))
            named.append(f"{stored.id} ({drop.step}: {drop.detail.rstrip('.')})")
    if not named:
        return "It passed, but the recipe made no item of it."
    remedy = " Rescue that too." if any(other.may_be_rescued for other in work.others) else ""
    return f"It needs another draft, which was dropped: {', '.join(named)}.{remedy}"


def _link(workspace: Workspace, made: str, calls: Sequence[SentCall]) -> None:
    for call in calls:
        workspace.calls.put(call)
    workspace.calls.link(made, (call.key for call in calls))


def _require_untouched(workspace: Workspace, drop: StoredDrop, item_ids: Sequence[str]) -> None:
    withdrawn = workspace.items.withdrawn(among=item_ids)
    ids = [item.id for item in workspace.items.some(item_ids) if item.id not in withdrawn]
    votes = counts.present_votes(workspace.db, ids)
    if held := next((id_ for id_ in ids if votes[id_] or workspace.edits.stands(id_)), None):
        raise FirsthandError(
            f"{drop.id} would replace {held}, which people have edited, kept or voted on. To give "
            "that item these words, `edit` it."
        )


def _store(workspace: Workspace, work: RescuedWork, overruled: Mapping[str, Overruled]) -> None:
    """Words that the builder corrected are a person's, so that no machine replaces them."""
    drops = list(filter(None, map(workspace.items.drop_with_key, overruled)))
    mark = {RESCUED: ", ".join(map(rescue_mark, drops))}
    for item in work.items:
        item = item.model_copy(update={"extra": item.extra | mark})
        if any(own.corrected for own in overruled.values()):
            origin = item.origin.model_copy(update={"edited_by": "builder"})
            workspace.items.put(item.model_copy(update={"origin": origin}))
        else:
            workspace.edits.replace_draft(item)
        workspace.items.set_withdrawn(item.id, None)
        _link(workspace, item.id, work.calls[item.id])
        for drop in drops:
            _link(workspace, item.id, workspace.calls.behind([drop.id]))
            how = "corrected" if overruled[drop.key].corrected else "overruled the check of"
            detail = f"the builder {how} {drop.id}: {drop.detail} ({drop.reason})"
            workspace.db.log("rescued", item.id, detail=detail)
