"""`edit` and `withdraw`: change an item without going back to its file."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from pydantic import ValidationError

from firsthand.schemas import (
    LETTERS,
    Clip,
    FirsthandError,
    Item,
    Option,
    Turn,
    explain,
    form_faults,
)
from firsthand.schemas.footage import overlap
from firsthand.schemas.kind_rules import why_unusable
from firsthand.sources import cells
from firsthand.sources.cells import Fields
from firsthand.sources.kind_columns import columns_of
from firsthand.sources.video_lookup import linked
from firsthand.workspace import Workspace

_ANY_KIND = {"question", "dialogue", "start", "end"}
FLAGS = {"options": "option", "alternatives": "also", "steps": "step", "key_points": "key_point"}
"""The arguments of `edit` whose flags have other names."""


def revised(item: Item, by: Literal["builder", "adjudicator"], **changes: object) -> Item:
    """The item with these fields changed. Raises ValueError if that makes it malformed."""
    origin = item.origin.model_copy(update={"edited_by": by})
    try:
        changed = Item.model_validate(dict(item) | changes | {"origin": origin})
    except ValidationError as error:
        raise ValueError(explain(error)) from None
    if fault := next(form_faults(changed), None):
        raise ValueError(str(fault))
    return changed


def carried_over(option_id: str | None, old: Sequence[Option], new: Sequence[Option]) -> str | None:
    """An option's id after the options are reworded: the same if its text is still there, and
    otherwise that of the new option in its place. None if options were added, removed or moved too.
    """
    if option_id is None or option_id in (option.id for option in new):
        return option_id
    place = [option.id for option in old].index(option_id)
    places = {option.id: number for number, option in enumerate(old)}
    moved = any(places.get(option.id, number) != number for number, option in enumerate(new))
    return None if moved or len(new) != len(old) else new[place].id


def timed_line(turn: Turn) -> str:
    """A line as `cells.dialogue` reads it."""
    return ("" if turn.time is None else f"[{turn.time:g} s] ") + f"{turn.speaker}: {turn.text}"


def edit(
    workspace: Workspace,
    item_id: str,
    *,
    question: str | None = None,
    options: Mapping[str, str] | None = None,
    answer: str | None = None,
    lure: str | None = None,
    dialogue: str | None = None,
    start: str | float | None = None,
    end: str | float | None = None,
    alternatives: Sequence[str] | None = None,
    need: str | None = None,
    time: str | float | None = None,
    issue: str | None = None,
    evidence: str | None = None,
    steps: Sequence[str] | None = None,
    in_turn: int | None = None,
    key_points: Sequence[str] | None = None,
    goal: str | None = None,
) -> Item:
    """Make a new revision of an item, which is voted on afresh, and return it.

    Words that an item shares with its siblings change in them too, so that the set holds. Each of
    those is then a new revision as well. Values are written as in an item file.

    Args:
        workspace: The workspace that holds the item.
        item_id: The item, as `show` lists it.
        question: The new question.
        options: New texts, by the letters that `show` prints. A new letter adds an option.
        answer: A letter or an option's text, or the reference answer.
        lure: A letter or an option's text.
        dialogue: The whole dialogue, with a line "Speaker: text" for each turn.
        start: Where the clip starts, in seconds of the recording.
        end: Where it ends.
        alternatives: The other right answers.
        need: Of an oracle: safety, non-safety or none.
        time: Of an oracle: when help is first useful, in seconds from the clip's start.
        issue: Of an oracle: what is wrong.
        evidence: Of an oracle: what shows it.
        steps: Of an oracle: what to do.
        in_turn: Which turn of an episode is meant, from 1.
        key_points: What a reply in that turn must say.
        goal: The user's goal in an episode.

    Raises:
        FirsthandError: Nothing would change, the item would be malformed, or its kind takes no such
            argument.
    """
    values: Fields = {"question": question, "dialogue": dialogue, "start": start, "end": end}
    values |= {"options": options, "answer": answer, "lure": lure, "alternatives": alternatives}
    values |= {"need": need, "time": time, "issue": issue, "evidence": evidence, "steps": steps}
    values |= {"in_turn": in_turn, "key_points": key_points, "goal": goal}
    with workspace.actions.record("edit"):
        item = workspace.items.find(item_id)
        if not store_edit(workspace, item, edited(workspace, item, flags_of(values))):
            raise FirsthandError(
                f"Item {item.id} is unchanged: give a new value, such as --question."
            )
        return workspace.items.find(item.id)


def flags_of(values: Mapping[str, Any]) -> Fields:
    """Those of `edit`'s arguments that are given, by the names of the command's flags."""
    return {
        FLAGS.get(name, name): value for name, value in values.items() if value not in (None, {})
    }


def edited(workspace: Workspace, item: Item, given: Fields) -> Item:
    """The item as these flags of `edit` would make it. Nothing is stored."""
    if why_unusable(item.kind, None, ("rules", "verdict", "columns")):
        remedy = workspace.items.missing_kinds("columns")[item.kind]
        raise FirsthandError(f"Item {item.id} is unchanged. {remedy}")
    columns = columns_of(item.kind)
    try:
        allowed = {*_ANY_KIND, *columns.editable, *(["option"] if item.options else [])}
        if stray := sorted(given.keys() - allowed):
            raise ValueError(f"--{stray[0].replace('_', '-')} is not for {item.kind} items")
        changes = {"question": given.get("question", item.question)}
        changes |= {"clip": respanned(item.clip, given)}
        if "dialogue" in given:
            changes["dialogue"] = cells.dialogue(given["dialogue"], timed=columns.timed_dialogue)
        texts = dict(zip(LETTERS, (option.text for option in item.options), strict=False))
        lettered = cells.options(texts | {k.upper(): v for k, v in given.get("option", {}).items()})
        changes["options"] = list(lettered.values())
        changed = revised(item, "builder", **changes | columns.edit(item, given, lettered))
        recordings = [workspace.footage.get(clip.recording or "") for clip in item.clips]
        return linked(changed, *recordings) if all(recordings) else changed
    except ValueError as error:
        cause = explain(error) if isinstance(error, ValidationError) else error
        raise FirsthandError(f"Item {item.id} is unchanged: {cause}.") from None


def store_edit(workspace: Workspace, item: Item, changed: Item) -> bool:
    """Store what `edited` gave, and carry it to the siblings. False if it is no change."""
    if changed.content() == item.content():
        return False
    moved = not overlap(item.clip, changed.clip)
    if moved or changed.answer != _same_place(item.answer, item, changed):
        changed = changed.model_copy(update={"answer_span": None})
    siblings = [(other, _likewise(other, item, changed)) for other in followers(workspace, item)]
    with workspace.actions.record("edit"):
        made = _store_revision(workspace, item, changed)
        workspace.db.log("edited", item.id, detail=f"the builder made revision {made}")
        for before, after in siblings:
            if after.content() != before.content():
                made = _store_revision(workspace, before, after)
                detail = f"revision {made} follows the builder's edit of {item.id}"
                workspace.db.log("edited", before.id, detail=detail)
    return True


def _store_revision(workspace: Workspace, before: Item, after: Item) -> int:
    """Give its number. What the builder had kept stays kept, as they wrote the change."""
    workspace.actions.include([before.id])
    workspace.items.put(after)
    if workspace.edits.is_reviewed(before):
        workspace.edits.note_reviewed(before.id)
    return workspace.items.find(before.id).revision


def followers(workspace: Workspace, item: Item) -> list[Item]:
    """The siblings that an edit of the item changes too.

    A sibling that was rejected and then replaced by a top-up is left alone, as a new revision would
    undo the votes against it.
    """
    members = workspace.items.some([item.id, *(own.id for own in workspace.items.siblings(item))])
    founders = max(2, len(item.options) - bool(item.lure))
    newest = {own.answer: own.id for own in members[founders:]}
    return [
        own for own in members if own.id != item.id and newest.get(own.answer, own.id) == own.id
    ]


def _same_place(answer: str, old: Item, new: Item) -> str:
    """An answer or lure after an edit, which keeps letters but may change options' ids."""
    ids = {was.id: now.id for was, now in zip(old.options, new.options, strict=False)}
    return " ".join(ids.get(word, word) for word in answer.split(" "))


def _likewise(sibling: Item, old: Item, new: Item) -> Item:
    """The sibling, with the same changes to the words that it shares. Its answer and clip stay."""
    changes: Fields = {"question": new.question}
    if sibling.dialogue == old.dialogue:
        changes["dialogue"] = new.dialogue
    if old.options:
        lure = sibling.lure and _same_place(sibling.lure, old, new)
        changes |= {"options": new.options, "answer": _same_place(sibling.answer, old, new)}
        changes["lure"] = new.lure if sibling.lure == old.lure else lure
    try:
        return revised(sibling, "builder", **changes)
    except ValueError as error:
        raise FirsthandError(
            f"Item {old.id} is unchanged, as its sibling {sibling.id} cannot follow: {error}."
        ) from None


def respanned(clip: Clip, given: Fields) -> Clip:
    """The clip with the start and end that `edit` was given, if any."""
    span = {name: cells.seconds(given[name], name) for name in ("start", "end") if name in given}
    return Clip(**dict(clip) | span)


def withdraw(
    workspace: Workspace, item_ids: Sequence[str], *, reason: str = "", undo: bool = False
) -> list[str]:
    """Take items out of annotation and of later releases, and return their ids. Nothing is deleted.

    Args:
        workspace: The workspace that holds them.
        item_ids: The items, as `show` lists them.
        reason: Kept in each item's history.
        undo: Bring them back instead, with their votes.
    """
    items, gone = list(map(workspace.items.find, item_ids)), workspace.footage.withdrawn()
    for item in items if undo else ():
        shown = (id_ for clip in item.clips for id_ in clip.recordings)
        if recording := next((id_ for id_ in shown if id_ in gone), None):
            raise FirsthandError(
                f"Item {item.id}: its recording is withdrawn. If consent is given again, run "
                f"`firsthand withdraw --undo --recording {recording[:12]}`."
            )
    ids = [item.id for item in items]
    with workspace.actions.record("restore" if undo else "drop", ids):
        standing = workspace.items.withdrawn(by_recording=False, among=ids)
        for item_id in dict.fromkeys(ids):
            if standing.get(item_id) == (None if undo else reason):
                continue  # as after a kill: its story should not tell it twice
            workspace.items.set_withdrawn(item_id, None if undo else reason)
            kind = "restored" if undo else "withdrawn"
            workspace.db.log(kind, item_id, detail=reason or "by the builder")
    return ids
