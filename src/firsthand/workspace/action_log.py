"""The builder's actions on items: each is checked against what they saw, and can be taken back."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

from firsthand.schemas import FirsthandError, Item, digest
from firsthand.schemas.item import stored_item
from firsthand.workspace import counts
from firsthand.workspace.database import Database
from firsthand.workspace.edits import EditStore
from firsthand.workspace.items import WITHDRAWN_ITEMS, ItemStore

_ACTIONS, _LATEST = "actions", "latest-action"


class ItemChanged(FirsthandError):
    """Items are no longer as the builder saw them. `items` are their ids."""

    def __init__(self, message: str, items: list[str]) -> None:
        super().__init__(message)
        self.items = items


class BuilderAction(NamedTuple):
    """Something that the builder did, and the ids of the items that it changed."""

    number: int
    kind: str
    at: str
    items: list[str]


class ItemSnapshot(NamedTuple):
    """An item before an action, or None if it is new, with its notes by topic and key."""

    item: Item | None
    notes: dict[tuple[str, str], str | None]


@dataclass
class OpenAction:
    """An action under way. Once it ends, `stored` is what it did, or None if it did nothing."""

    before: dict[str, ItemSnapshot] = field(default_factory=dict)
    stored: BuilderAction | None = None


class _ItemChange(NamedTuple):
    """What an action did to one item.

    Attributes:
        revision: The revision that it left.
        fields: The earlier values of the fields that it changed, or None if it added the item.
        notes: For each note that it changed: the topic, the key, and the values before and after.
    """

    revision: int
    fields: dict[str, Any] | None
    notes: list[list[Any]]


class ActionLog:
    def __init__(self, db: Database, items: ItemStore, edits: EditStore) -> None:
        self._db, self._items, self._edits = db, items, edits
        self._open: OpenAction | None = None

    def stamps(self, item_ids: Iterable[str]) -> dict[str, str]:
        """For each item, a short text that changes whenever what the builder sees of it does."""
        items = self._items.some(item_ids)
        ids = [item.id for item in items]
        states, votes = self._edits.review_states(ids), counts.present_votes(self._db, ids)
        stamps = {}
        for item in items:
            order = digest([option.id for option in item.options], length=6)
            stamps[item.id] = f"{item.revision}.{order}.{states[item.id]}.{votes[item.id]}"
        return stamps

    def check(self, seen: Mapping[str, str] | None, *, votes_matter: bool = True) -> None:
        """Raise `ItemChanged` unless the items still have these stamps."""
        if not seen:
            return
        now = self.stamps(self._items.find(id_).id for id_ in seen)
        changes = {id_: _difference(seen[id_], now[id_], votes_matter) for id_ in now}
        if stale := [id_ for id_, change in changes.items() if change]:
            others = f" So have {len(stale) - 1:,} more." if stale[1:] else ""
            raise ItemChanged(
                f"Nothing was done, as {stale[0]} has changed since you saw it: "
                f"{changes[stale[0]]}.{others} Look at it again.",
                stale,
            )

    @contextmanager
    def record(
        self, kind: str, item_ids: Iterable[str] = (), *, seen: Mapping[str, str] | None = None
    ) -> Iterator[OpenAction]:
        """Make the block one transaction, and one action for `undo`. An inner block joins it.

        Args:
            kind: The action's name, such as "edit".
            item_ids: Every item that the block may change or add. `include` names more.
            seen: Stamps that items must still have.
        """
        with self._db.transaction():
            self.check(seen)
            outer = self._open
            action = self._open = outer or OpenAction()
            try:
                self.include(item_ids)
                yield action
            finally:
                self._open = outer
            if not outer:
                action.stored = self._store(kind, action.before)

    def include(self, item_ids: Iterable[str]) -> None:
        """Name more items that the open action may change, before it changes them."""
        assert self._open
        for id_ in item_ids:
            if id_ not in self._open.before:
                item = self._items.get(id_)
                keys = self._edits.notes_on(id_, item.revision if item else 0)
                notes = {key: self._db.noted(*key) for key in keys}
                self._open.before[id_] = ItemSnapshot(item, notes)

    def _store(self, kind: str, before: Mapping[str, ItemSnapshot]) -> BuilderAction | None:
        changes = {id_: own for id_ in before if (own := self._change(id_, before[id_]))}
        if not changes:
            return None
        number = int(self._db.noted("workspace", _ACTIONS) or 0) + 1
        self._db.note("workspace", _ACTIONS, str(number))
        for id_, change in changes.items():
            change.notes.append([_LATEST, id_, self._db.noted(_LATEST, id_), str(number)])
            self._db.note(_LATEST, id_, str(number))
        at = datetime.now(UTC).isoformat(timespec="seconds")
        self._db.note(_ACTIONS, _key(number), json.dumps([kind, at, changes]))
        return BuilderAction(number, kind, at, list(changes))

    def _change(self, item_id: str, before: ItemSnapshot) -> _ItemChange | None:
        if not (item := self._items.get(item_id)):
            return None
        notes = [
            [*key, was, now]
            for key, was in before.notes.items()
            if (now := self._db.noted(*key)) != was
        ]
        if not before.item:
            return _ItemChange(item.revision, None, notes)
        old, new = before.item.model_dump(mode="json"), item.model_dump(mode="json")
        fields = {name: old.get(name) for name in old | new if old.get(name) != new.get(name)}
        return _ItemChange(item.revision, fields, notes) if fields or notes else None

    def recent(self, limit: int) -> list[BuilderAction]:
        """The actions that have not been taken back, the newest first."""
        sql = "SELECT key, value FROM notes WHERE topic = ? ORDER BY key DESC LIMIT ?"
        return [_parsed(int(key), value) for key, value in self._db.run(sql, _ACTIONS, limit)]

    def get(self, number: int) -> BuilderAction | None:
        value = self._db.noted(_ACTIONS, _key(number))
        return _parsed(number, value) if value else None

    def latest_on(self, item_id: str) -> BuilderAction | None:
        return self.get(int(self._db.noted(_LATEST, item_id) or 0))

    def obstacle(self, action: BuilderAction) -> str | None:
        """Why the action cannot be taken back now, if it cannot."""
        for id_, change in self._changes(action).items():
            if (later := self.latest_on(id_)) and later.number > action.number:
                return f"your {later.kind} (action {later.number}) has changed {id_} since"
            revision = self._items.find(id_).revision
            if revision != change.revision:
                return f"{id_} has gone from revision {change.revision} to {revision} since"
            for topic, key, _, left in change.notes:
                if topic != _LATEST and self._db.noted(topic, key) != left:
                    withdrawal = topic == WITHDRAWN_ITEMS
                    what = "withdrawn or restored" if withdrawal else "marked as out of date"
                    return f"{id_} has been {what} since"
        return None

    def take_back(self, action: BuilderAction) -> None:
        """Put back what an action changed, and nothing else. It must have no `obstacle`."""
        with self._db.transaction():
            for id_, change in self._changes(action).items():
                for topic, key, before, _ in change.notes:
                    self._db.note(topic, key, before)
                detail = f"the builder took back their {action.kind}"
                if change.fields is None:  # nothing is ever deleted
                    self._items.set_withdrawn(id_, f"its {action.kind} was undone")
                elif change.fields:
                    present = self._items.find(id_).model_dump(mode="json")
                    earlier = stored_item(json.dumps(present | change.fields))
                    self._edits.go_back(earlier)
                    detail += f", so it is back at revision {earlier.revision}"
                self._db.log("undone", id_, detail=detail)
            self.forget(action)

    def forget(self, action: BuilderAction) -> None:
        """Leave an action out of those that `undo` walks back through."""
        self._db.note(_ACTIONS, _key(action.number), None)

    def _changes(self, action: BuilderAction) -> dict[str, _ItemChange]:
        _, _, changes = json.loads(self._db.noted(_ACTIONS, _key(action.number)) or "")
        return {id_: _ItemChange(*change) for id_, change in changes.items()}


def _key(number: int) -> str:
    """Keys sort as text."""
    return f"{number:012d}"


def _parsed(number: int, value: str) -> BuilderAction:
    kind, at, changes = json.loads(value)
    return BuilderAction(number, kind, at, list(changes))


def _difference(seen: str, now: str, votes_matter: bool) -> str:
    """What has changed between two stamps, in words."""
    old, new = seen.split("."), now.split(".")
    if len(old) != len(new):
        return "what was given as its stamp is not one"
    revision, order, state, votes = new
    found = []
    if revision != old[0]:
        found.append(f"it is now at revision {revision}")
    elif order != old[1]:
        found.append("its options are in another order")
    if state != old[2]:
        found.append(f"it is now {state}")
    if votes_matter and votes != old[3]:
        found.append(f"it now has {votes} vote{'' if votes == '1' else 's'}")
    return ", and ".join(found)
