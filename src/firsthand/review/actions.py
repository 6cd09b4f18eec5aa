"""What the builder can do to items: keep, drop, edit, redraft and undo. None of it is a vote.

Each action is all or nothing. To find its consequences, it is carried out, measured, and rolled
back unless it is to stand, so a preview cannot differ from the real thing.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace as with_fields
from typing import Any

from firsthand import sources, verify
from firsthand.review.outcomes import Aftermath, NeedsConfirmation, Outcome
from firsthand.review.redraft_scope import calls_in_words, one_for_each_draft, redrafted_together
from firsthand.schemas import FirsthandError
from firsthand.sources.selection_edits import edit_selection
from firsthand.workspace import BuilderAction, Workspace

Seen = Mapping[str, str] | None
"""The stamps of items as the builder saw them, by their ids."""


def keep(
    workspace: Workspace, item_ids: Sequence[str], *, seen: Seen = None, confirmed: bool = True
) -> Outcome:
    """Say that items are right as they are now. One that was dropped comes back.

    Args:
        workspace: The workspace that holds them.
        item_ids: The items.
        seen: Stamps that items must still have. Votes that have come in since do not matter.
        confirmed: If false, raise `NeedsConfirmation` rather than do what has `warnings`.

    Raises:
        ItemChanged: An item is no longer as it was seen.
    """

    def change() -> None:
        sources.withdraw(workspace, item_ids, undo=True)
        verify.keep(workspace, item_ids)

    with workspace.db.transaction():
        workspace.actions.check(seen, votes_matter=False)
        return _act(workspace, "keep", item_ids, change, confirmed=confirmed)


def drop(
    workspace: Workspace,
    item_ids: Sequence[str],
    *,
    reason: str = "",
    seen: Seen = None,
    confirmed: bool = True,
    dry_run: bool = False,
) -> Outcome:
    """Take items out of annotation and of later releases, as `withdraw` does.

    Args:
        workspace: The workspace that holds them.
        item_ids: The items.
        reason: Kept in each item's history.
        seen: Stamps that items must still have, or else `ItemChanged` is raised.
        confirmed: If false, raise `NeedsConfirmation` rather than do what has `warnings`.
        dry_run: Only say what would happen.
    """

    def change() -> None:
        sources.withdraw(workspace, item_ids, reason=reason)

    return _act(workspace, "drop", item_ids, change, seen, confirmed, dry_run)


def edit(
    workspace: Workspace,
    item_ids: Sequence[str],
    *,
    replace: tuple[str, str] | None = None,
    seen: Seen = None,
    confirmed: bool = True,
    dry_run: bool = False,
    **values: Any,
) -> Outcome:
    """Make a new revision of each item that the values change, and of siblings that share them.

    Args:
        workspace: The workspace that holds them.
        item_ids: The items.
        replace: Words, and what to put in their place in all of each item's text.
        seen: Stamps that items must still have, or else `ItemChanged` is raised.
        confirmed: If false, raise `NeedsConfirmation` rather than do what has `warnings`.
        dry_run: Only say what would happen.
        values: What `firsthand.sources.edit` takes, such as `question`, `answer` and `start`.
    """

    def change() -> None:
        edit_selection(workspace, item_ids, replace, values)

    return _act(workspace, "edit", item_ids, change, seen, confirmed, dry_run)


def redraft(
    workspace: Workspace,
    item_ids: Sequence[str],
    *,
    seen: Seen = None,
    confirmed: bool = True,
    dry_run: bool = False,
) -> Outcome:
    """Give up people's changes to drafted items, which go back to their last drafts.

    Args:
        workspace: The workspace that holds them.
        item_ids: The items.
        seen: Stamps that items must still have, or else `ItemChanged` is raised.
        confirmed: If false, raise `NeedsConfirmation` rather than do what has `warnings`.
        dry_run: Only say what would happen.
    """

    def change() -> None:
        verify.redraft(workspace, item_ids)

    return _act(workspace, "redraft", item_ids, change, seen, confirmed, dry_run)


def undo(
    workspace: Workspace,
    *,
    action: int | None = None,
    item: str | None = None,
    seen: Seen = None,
    confirmed: bool = True,
    dry_run: bool = False,
) -> Outcome:
    """Take back one whole action, by default the last. Earlier revisions have their votes again.

    If something else has changed its items since, the last action is refused once. The next call
    goes on to the action before it.

    Args:
        workspace: The workspace in which it was done.
        action: The number of the action.
        item: An item, whose last action is meant.
        seen: Stamps that items must still have, or else `ItemChanged` is raised.
        confirmed: If false, raise `NeedsConfirmation` rather than do what has `warnings`.
        dry_run: Only say what would happen.
    """
    log = workspace.actions
    with workspace.db.tentative() as roll_back:
        log.check(seen)
        chosen = _action_to_undo(workspace, action, item)
        if not (obstacle := log.obstacle(chosen)):
            aftermath = Aftermath(workspace, workspace.items.some(chosen.items))
            log.take_back(chosen)
            outcome = aftermath.outcome("undo", chosen.items, chosen.items)
            outcome = with_fields(outcome, undone=chosen)
            return _settled(workspace, outcome, roll_back, confirmed, dry_run)
        refusal = f"Your {chosen.kind} (action {chosen.number}) cannot be undone, as {obstacle}."
        if action is None and item is None and not dry_run:
            log.forget(chosen)
            refusal += " Undo again to take back the action before it." if log.recent(1) else ""
    raise FirsthandError(refusal)


def consequences(
    workspace: Workspace, kind: str, item_ids: Sequence[str], **arguments: Any
) -> Outcome:
    """What an action would do: the votes voided, the siblings changed and the sets broken.

    Nothing is changed, and no model is called. For a redraft with a note it is the most that may
    happen, as the writer may leave shared words alone.

    Args:
        workspace: The workspace that holds the items.
        kind: edit, drop, redraft or redraft-with-note.
        item_ids: The items.
        arguments: As for the action's own function.
    """
    if kind == "redraft-with-note":
        named = map(workspace.items.find, item_ids)
        reached = {own.id: own for item in named for own in redrafted_together(workspace, item)}
        aftermath = Aftermath(workspace, list(reached.values()))
        outcome = aftermath.if_reworded(kind, item_ids, list(reached))
        if (redrafts := len(one_for_each_draft(workspace, item_ids))) > 1:
            outcome.warnings.append(calls_in_words(workspace, redrafts))
        return outcome
    actions: dict[str, Callable[..., Outcome]] = {"edit": edit, "drop": drop, "redraft": redraft}
    if kind not in actions:
        raise FirsthandError(f"No action {kind!r}. Give edit, drop, redraft or redraft-with-note.")
    return actions[kind](workspace, item_ids, **arguments | {"dry_run": True})


def stamps(workspace: Workspace, item_ids: Iterable[str]) -> dict[str, str]:
    """What to give an action as `seen`. An item's stamp changes with its revision, the order of
    its options, its review state and its number of votes.

    Args:
        workspace: The workspace that holds the items.
        item_ids: The items.
    """
    return workspace.actions.stamps(item_ids)


def review_states(workspace: Workspace, item_ids: Iterable[str] | None = None) -> dict[str, str]:
    """Whether each item is unreviewed, kept or dropped, by its id.

    Args:
        workspace: The workspace that holds the items.
        item_ids: The items. Default: all, source questions included.
    """
    return workspace.edits.review_states(item_ids)


def recent_actions(workspace: Workspace, limit: int = 20) -> list[BuilderAction]:
    """The actions that `undo` would walk back through, the newest first.

    Args:
        workspace: The workspace in which they were done.
        limit: The most to give.
    """
    return workspace.actions.recent(limit)


def _act(
    workspace: Workspace,
    kind: str,
    item_ids: Sequence[str],
    change: Callable[[], object],
    seen: Seen = None,
    confirmed: bool = True,
    dry_run: bool = False,
) -> Outcome:
    if isinstance(item_ids, str) or not item_ids:
        raise FirsthandError(f"Give a list of the items to {kind}.")
    with workspace.db.tentative() as roll_back:
        items = [workspace.items.find(id_) for id_ in item_ids]
        aftermath = Aftermath(workspace, items)
        with workspace.actions.record(kind, seen=seen) as action:
            change()
        done = action.stored
        outcome = aftermath.outcome(kind, item_ids, done.items if done else [])
        outcome = with_fields(outcome, action=done.number if done else None)
        return _settled(workspace, outcome, roll_back, confirmed, dry_run)


def _settled(
    workspace: Workspace,
    outcome: Outcome,
    roll_back: Callable[[], None],
    confirmed: bool,
    dry_run: bool,
) -> Outcome:
    """Let what was just done stand, or roll it back. The outcome then describes the store."""
    if not dry_run and (confirmed or not outcome.warnings):
        return outcome
    roll_back()
    seen, states = stamps(workspace, outcome.seen), review_states(workspace, outcome.seen)
    outcome = with_fields(outcome, action=None, seen=seen, states=states)
    if not dry_run:
        raise NeedsConfirmation(outcome)
    return outcome


def _action_to_undo(workspace: Workspace, number: int | None, item_id: str | None) -> BuilderAction:
    log = workspace.actions
    if number is not None and item_id is not None:
        raise FirsthandError("Give either an action or an item to undo.")
    if number is not None:
        found, which = log.get(number), f"no action {number}"
    elif item_id is not None:
        found, which = log.latest_on(workspace.items.find(item_id).id), f"no action on {item_id}"
    else:
        found, which = next(iter(log.recent(1)), None), "nothing"
    if not found:
        raise FirsthandError(f"There is {which} to undo.")
    return found
