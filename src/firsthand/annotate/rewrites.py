"""Keep an item at the revision that the ruling on its dispute calls for."""

from collections.abc import Sequence

from firsthand.schemas import Item, Ruling
from firsthand.workspace import Workspace

# These are no part of a revision's content, and may have changed since it was stored.
_FILED_UNDER = ("question_id", "source", "task", "twin", "set", "extra")


def follow_ruling(workspace: Workspace, item_id: str, disputed: int) -> Item | None:
    """Apply, change or undo the rewrite of a disputed revision. Safe to repeat.

    A rewrite makes a new revision. Any other ruling, or none, is about the disputed revision, so
    the item goes back to that. A revision that the item returns to has its votes again.

    Returns:
        The item, if it is now at another revision.
    """
    items, history = workspace.items, _rulings_on(workspace, item_id, disputed)
    if not any(ruling.action == "rewrite" for ruling in history):
        return None
    present = items.find(item_id)
    ruling = workspace.ballots.rulings(item_id).get((item_id, disputed))
    if not _is_theirs(present, disputed, history):
        return None
    # Excluding an adjudicator does not undo a rewrite: others have voted on it since.
    if not ruling and not history[-1].retracted:
        return None
    if ruling and ruling.action == "rewrite":
        wanted = as_rewritten(workspace, ruling)
        stored = [r for r in items.revisions(item_id) if r.revision > disputed]
    else:
        stored = [wanted := items.revision(item_id, disputed)]
    if not wanted or wanted.content() == present.content():
        return None
    filed = {name: getattr(present, name) for name in _FILED_UNDER}
    if same := next((r for r in stored if r.content() == wanted.content()), None):
        items.restore(same.model_copy(update=filed))
    else:
        items.put(wanted.model_copy(update=filed))
    now = items.find(item_id)
    # A revision that the item returns to may have been disputed and rewritten in its turn.
    return (now.revision != disputed and follow_ruling(workspace, item_id, now.revision)) or now


def edited_since(workspace: Workspace, item_id: str, disputed: int) -> bool:
    """Whether the item has been changed by anyone but the adjudicator of this revision."""
    history = _rulings_on(workspace, item_id, disputed)
    return not _is_theirs(workspace.items.find(item_id), disputed, history)


def as_rewritten(workspace: Workspace, ruling: Ruling) -> Item | None:
    """What a ruling rewrote its item into. Earlier versions stored that only as a revision."""
    if ruling.rewritten or ruling.action != "rewrite":
        return ruling.rewritten
    return next((r for r in workspace.items.revisions(ruling.item) if _made(ruling, r)), None)


def _rulings_on(workspace: Workspace, item_id: str, revision: int) -> list[Ruling]:
    return [r for r in workspace.ballots.ruling_history(item_id) if r.revision == revision]


def _is_theirs(present: Item, disputed: int, history: Sequence[Ruling]) -> bool:
    return present.revision == disputed or any(_made(ruling, present) for ruling in history)


def _made(ruling: Ruling, revision: Item) -> bool:
    if ruling.action != "rewrite" or revision.origin.edited_by != "adjudicator":
        return False
    if not ruling.rewritten:
        return revision.revision == ruling.revision + 1
    return revision.revision > ruling.revision and revision.content() == ruling.rewritten.content()
