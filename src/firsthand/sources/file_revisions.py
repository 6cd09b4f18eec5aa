"""Reading a file or a plan again, without undoing what people have changed since it was read."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

from firsthand.schemas import EpisodeTurn, Item, digest, form_faults
from firsthand.workspace import Workspace
from firsthand.workspace.edits import same_clip, same_words

R = TypeVar("R", Item, EpisodeTurn)

_FILES = "revised-from"
_PARTS = "clip", "question", "options", "answer", "lure", "alternatives", "oracle", "dialogue"
_TURN_PARTS = "clip", "question", "answers", "key_points"

OLDER = "an old copy, so the later revision stays (`edit` can go back)"
COMBINED = "edited since the file was last read, and both changes are kept"
REPLACED = "the file changes words that were edited too, and replaces them (`show ID` has both)"


class FileRevision(NamedTuple):
    """What an item in a file does to the stored one.

    Attributes:
        read: The item as the file has it, or None if the file brings nothing new.
        result: The item as it will be.
        warning: What to tell the user of the items that this happens to.
    """

    read: Item | None
    result: Item
    warning: str | None = None


def reconcile(workspace: Workspace, item: Item, path: Path) -> FileRevision:
    """Take only what the file has changed. Raises ValueError if that does not go with an edit."""
    edits = workspace.edits
    if not (history := edits.history(item.id)):
        return FileRevision(item, item)
    present = history[-1]
    if same_words(present, item):
        editor = {"edited_by": present.origin.edited_by or item.origin.edited_by}
        item = item.model_copy(update={"origin": item.origin.model_copy(update=editor)})
        return FileRevision(item, item)
    base = edits.before_edits(item.id)
    if same_words(base, item):
        return FileRevision(None, present)
    # The file that made a change may take it back. Another one is an old copy.
    is_old = any(same_words(earlier, item) for earlier in history)
    if is_old and workspace.db.noted(_FILES, item.id) != _name(path):
        return FileRevision(None, present, OLDER)
    if same_words(base, present) or not edits.stands(item.id):
        return FileRevision(item, item)

    clashes: list[str] = []
    result = _merged(base, present, item, (*_PARTS, "goal"), clashes)
    if item.turns:
        result = _with_turns(result, base, present, clashes)
    if fault := next(form_faults(result), None):
        raise ValueError(
            f"item {item.id} was edited since, and this change does not go with that edit: "
            f"{fault}. Write the edit into the file too"
        )
    origin = item.origin.model_copy(update={"edited_by": present.origin.edited_by})
    result = result.model_copy(update={"origin": origin})
    return FileRevision(item, result, REPLACED if clashes else COMBINED)


def store(
    workspace: Workspace, revision: FileRevision, path: Path
) -> Literal["added", "updated", "unchanged"]:
    """The file's own version becomes a revision too, as the next reading is compared with it."""
    if not (read := revision.read):
        return "unchanged"
    items, db = workspace.items, workspace.db
    if (outcome := items.put(read)) == "updated" and items.find(read.id).revision > 1:
        db.note(_FILES, read.id, _name(path))
    if read is not revision.result and not same_words(read, revision.result):
        items.put(revision.result)
        detail = f"revision {items.find(read.id).revision} carries an edit over to the file's text"
        db.log("edited", read.id, detail=detail)
    return outcome


def _name(path: Path) -> str:
    return digest(str(path.resolve()))


def _merged(base: R, edited: R, read: R, parts: Sequence[str], clashes: list[str]) -> R:
    """`read`, with each part that only the edit has changed. Those that both have are `clashes`."""
    kept = {}
    for part in parts:
        if _same(part, base, edited) or _same(part, edited, read):
            continue
        if _same(part, base, read):
            kept[part] = getattr(edited, part)
        else:
            clashes.append(part)
    return read.model_copy(update=kept)


def _same(part: str, before: R, after: R) -> bool:
    if part == "clip":
        return same_clip(before.clip, after.clip)
    old, new = getattr(before, part), getattr(after, part)
    return set(old) == set(new) if part == "options" else bool(old == new)


def _with_turns(item: Item, base: Item, edited: Item, clashes: list[str]) -> Item:
    """An episode's turns, merged. A turn is known by its place, or by its end if any was added."""
    turns = list(item.turns)
    ends = [turn.clip.end for turn in turns]
    for place, (was, now) in enumerate(zip(base.turns, edited.turns, strict=False)):
        if len(turns) != len(base.turns):
            if was.clip.end not in ends:
                clashes += ["turns"] if was != now else []
                continue
            place = ends.index(was.clip.end)
        turns[place] = _merged(was, now, turns[place], _TURN_PARTS, clashes)
    first = {"clip": turns[0].clip, "question": turns[0].question, "answer": turns[0].answers[0]}
    return item.model_copy(update={"turns": tuple(turns), **first})
