"""Dropped drafts as a builder reads and corrects them."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from firsthand.construct.drafter import MISSHAPEN
from firsthand.schemas import FirsthandError, Item
from firsthand.workspace import Workspace
from firsthand.workspace.edits import REDRAFT
from firsthand.workspace.items import NOT_HERE, StoredDrop

RESCUED = "rescued"
"""The extra column in which an item names the drop that it was rescued from."""
_WHOLE = "draft"
_NO_DRAFT = {
    NOT_HERE: "The model declined the step, so there is no draft.",
    "refused": "The model refused the request, so there is no draft.",
    "partner-dropped": "Nothing was wrong with it. Rescue its partner, and both become items.",
}


@dataclass(frozen=True)
class DroppedDraft:
    """A draft that a check turned away.

    Args:
        id: Such as `drop-12`. It never changes.
        step: The name of the prompt that it came from.
        subject: What the step was about, such as a source question's id.
        reason: The check's code.
        detail: What the check found.
        fields: The draft's words, by name. A list has a line for each entry.
        correctable: Whether `rescue` takes new values for `fields`.
        replaces: The items that a later try of the step became. A rescue takes their place.
        rescued_as: The items that it has become.
        obstacle: Why it cannot be rescued, if it cannot.
    """

    id: str
    step: str
    subject: str
    reason: str
    detail: str
    fields: dict[str, str]
    correctable: bool
    replaces: list[str]
    rescued_as: list[str]
    obstacle: str | None


@dataclass(frozen=True)
class DropPage:
    """Some of the dropped drafts.

    Args:
        counts: All the workspace's drops by reason, the commonest first.
        total: How many have the reason that was asked for.
        drops: Those of this page, oldest first.
    """

    counts: dict[str, int]
    total: int
    drops: list[DroppedDraft]


def dropped_drafts(
    workspace: Workspace, reason: str | None = None, *, offset: int = 0, limit: int | None = 50
) -> DropPage:
    """List the drafts that were dropped. New ones come last, so an offset keeps its place.

    Args:
        workspace: The workspace that holds them.
        reason: List only those with this code.
        offset: How many to pass over.
        limit: The most to list, or None for all.
    """
    if offset < 0 or (limit or 0) < 0:
        raise FirsthandError("The offset and the limit must be 0 or more.")
    counts = workspace.items.drop_counts()
    total = sum(counts.values()) if reason is None else counts.get(reason, 0)
    drops = workspace.items.some_drops(reason, offset, limit)
    return DropPage(counts, total, [described(workspace, drop) for drop in drops])


def described(workspace: Workspace, drop: StoredDrop) -> DroppedDraft:
    behind = workspace.calls.behind([drop.id])
    own = drop.key if any(call.key == drop.key for call in behind) or not behind else behind[-1].key
    made = workspace.items.some(workspace.calls.made_with(own))
    withdrawn = workspace.items.withdrawn(among=[item.id for item in made])
    in_use = [item for item in made if item.id not in withdrawn]
    rescued = [item.id for item in in_use if rescue_mark(drop) in str(item.extra.get(RESCUED))]
    obstacle = _obstacle(workspace, drop, rescued)
    record = _record(drop)
    return DroppedDraft(
        *(drop.id, drop.step, drop.subject, drop.reason, drop.detail),
        fields=_fields(drop) if drop.draft else {},
        correctable=not obstacle and (record is not None or drop.reason in MISSHAPEN),
        replaces=[] if obstacle else [item.id for item in _without_variants(in_use)],
        rescued_as=rescued,
        obstacle=obstacle,
    )


def rescue_mark(drop: StoredDrop) -> str:
    return f"{drop.id} ({drop.reason})"


def _without_variants(items: list[Item]) -> list[Item]:
    """The dialogues over a source question are made from its calls too, but not by its step."""
    return [item for item in items if item.is_source_question] or items


def _obstacle(workspace: Workspace, drop: StoredDrop, rescued: list[str]) -> str | None:
    if rescued:
        return f"It has been rescued, as {', '.join(rescued)}."
    if drop.reason in _NO_DRAFT:
        return _NO_DRAFT[drop.reason]
    if drop.step == "screening":
        return "Screening turned the footage away before anything was drafted."
    if drop.step == REDRAFT:
        return "It was a redraft. Give the item these words with `edit`."
    if workspace.calls.run_of(drop.id):
        return None
    if workspace.calls.behind([drop.id]) or not drop.draft:
        return "The recipe gave up before there was a whole draft, so no item can be made of it."
    return (
        "No record of its run was kept, as by earlier versions. If `construct` meets it again, it "
        "can be rescued then."
    )


def _record(drop: StoredDrop) -> dict[str, Any] | None:
    """The draft, if it is a model's reply that fitted its schema."""
    try:
        record = None if drop.reason in MISSHAPEN else json.loads(drop.draft)
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None


def _fields(drop: StoredDrop) -> dict[str, str]:
    if (record := _record(drop)) is None:
        return {_WHOLE: drop.draft}
    return {name: _as_text(holder[key]) for name, holder, key in _places(record)}


def _places(holder: Any, prefix: str = "") -> Iterator[tuple[str, Any, Any]]:
    """Each value's name, such as `talks.2.lines`, with what holds it and its key there."""
    for key in holder if isinstance(holder, dict) else range(len(holder)):
        name, value = f"{prefix}{key + 1 if isinstance(key, int) else key}", holder[key]
        if isinstance(value, dict | list) and not _is_lines(value):
            yield from _places(value, f"{name}.")
        else:
            yield name, holder, key


def _is_lines(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(line, str) for line in value)


def _as_text(value: Any) -> str:
    if _is_lines(value):
        return "\n".join(value)
    return value if isinstance(value, str) else json.dumps(value)


def corrected(drop: StoredDrop, fields: Mapping[str, str]) -> str:
    """The draft as a reply, with these of its fields changed."""
    known = _fields(drop)
    if unknown := fields.keys() - known.keys():
        raise FirsthandError(
            f"{drop.id} has no field {min(unknown)!r}. Its fields are: {', '.join(known)}."
        )
    if (record := _record(drop)) is None:
        return fields.get(_WHOLE, drop.draft)
    for name, holder, key in list(_places(record)):
        if name in fields:
            holder[key] = _like(holder[key], fields[name])
    return json.dumps(record)


def _like(old: object, text: str) -> object:
    if _is_lines(old):
        return [line.strip() for line in text.splitlines() if line.strip()]
    try:
        return text if isinstance(old, str) else json.loads(text)
    except ValueError:
        return text  # the step's schema will say what is wrong with it
