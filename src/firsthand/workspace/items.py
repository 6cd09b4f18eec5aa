"""Stored items with their revisions, dropped drafts, malformed rows, and utterances."""

import json
import re
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from difflib import get_close_matches
from typing import Any, Literal, NamedTuple

from firsthand import plugins
from firsthand.schemas import FirsthandError, Item, Utterance, form_faults, set_key
from firsthand.schemas.compact import compact_items
from firsthand.schemas.item import stored_item
from firsthand.schemas.kind_rules import outside_packages, why_unusable
from firsthand.workspace.database import Database
from firsthand.workspace.footage import WITHDRAWN

NOT_HERE = "not-here"
"""The reason of a drop that records a declined step."""
WITHDRAWN_ITEMS = "withdrawn"
_PACKAGES = "kind-packages"
_INSERT = "INSERT INTO items VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)"
_RECORDING = re.compile(r'"recording":"([^"]*)"')


class Drop(NamedTuple):
    step: str
    subject: str
    reason: str
    detail: str
    draft: str


class StoredDrop(NamedTuple):
    """A `Drop` with its key, and the id that users know it by. Drops are only appended, so the
    number in that id never changes."""

    id: str
    key: str
    step: str
    subject: str
    reason: str
    detail: str
    draft: str


class MalformedRow(NamedTuple):
    """A row that `add` kept apart. `item` is its own id, and `file` a name without its folder."""

    item: str | None
    scenario: str | None
    place: str
    code: str
    detail: str
    file: str


def _refuse_malformed(item: Item) -> None:
    if fault := next(form_faults(item), None):
        raise FirsthandError(f"{item.id}: {fault}")


def _row(item: Item, body: str) -> tuple[object, ...]:
    start = item.id, item.revision, item.scenario, item.source, item.is_source_question
    return *start, body, item.kind, item.group, item.answer


class ItemStore:
    def __init__(self, db: Database) -> None:
        self._db = db

    def all(self, kind: str | None = None) -> list[Item]:
        """The current revision of every item, or of those of one kind, in the order added."""
        sql = "SELECT body FROM items WHERE kind = coalesce(?, kind) ORDER BY rowid"
        return compact_items(stored_item(body) for (body,) in self._db.run(sql, kind))

    def some(self, ids: Iterable[str]) -> list[Item]:
        """Like `all`, for the items that have these ids."""
        sql = "SELECT body FROM items WHERE id IN (SELECT value FROM json_each(?)) ORDER BY rowid"
        rows = self._db.run(sql, json.dumps(list(ids)))
        return compact_items(stored_item(body) for (body,) in rows)

    def siblings(self, item: Item) -> list[Item]:
        """The other items of its matched set, oldest first, whatever has become of them."""
        sql = "SELECT body FROM items WHERE json_extract(body, '$.set') = ? ORDER BY rowid"
        rows = self._db.run(sql, item.set) if item.set else ()
        named = (stored_item(body) for (body,) in rows)
        return [other for other in named if other.id != item.id and set_key(other) == set_key(item)]

    def named_after(self, name: str) -> list[str]:
        """The ids of the items whose id or set is `name`, alone or followed by a dot and more."""
        sql = " UNION ".join(
            f"SELECT id FROM items WHERE {column} = ?1 "
            f"UNION SELECT id FROM items WHERE {column} >= ?1 || '.' AND {column} < ?1 || '/'"
            for column in ("id", "json_extract(body, '$.set')")
        )
        return [id_ for (id_,) in self._db.run(sql, name)]

    def count_kinds(self) -> dict[str, int]:
        return dict(self._db.run("SELECT kind, count(*) FROM items GROUP BY kind ORDER BY kind"))

    def missing_kinds(self, *parts: str) -> dict[str, str]:
        """The kinds that have items here but whose plug-in is missing or broken. Their items are
        kept and can be read, and a stage leaves them alone.

        Args:
            parts: What the caller needs of a kind besides its rules and verdict, such as "forms".

        Returns:
            For each such kind, a message that says what to install.
        """
        missing, packages = {}, self._db.notes(_PACKAGES)
        for kind, count in self.count_kinds().items():
            if remedy := why_unusable(kind, packages.get(kind), ("rules", "verdict", *parts)):
                kept = "1 item is" if count == 1 else f"{count:,} items are"
                missing[kind] = f"{remedy} Until then, {kept} kept but not used."
        return missing

    def require_kinds(self, refusal: str, *parts: str) -> None:
        """Raise `PluginError` if an item that is not withdrawn is of one of the `missing_kinds`.

        Args:
            refusal: The first words of the message, such as "Not released".
            parts: As for `missing_kinds`.
        """
        if missing := self.missing_kinds(*parts):
            withdrawn = self.withdrawn()
            needed = {kind for id_, kind in self.kinds().items() if id_ not in withdrawn}
            if remedies := [remedy for kind, remedy in missing.items() if kind in needed]:
                raise plugins.PluginError(f"{refusal}, as items would be missing. {remedies[0]}")

    def kinds(self, *, source_questions: bool = True) -> dict[str, str]:
        """Each item's kind, by its id. That is the same in every revision."""
        sql = "SELECT id, kind FROM items WHERE ? OR NOT is_source_question ORDER BY rowid"
        return dict(self._db.run(sql, source_questions))

    def ids(self) -> list[str]:
        return [id_ for (id_,) in self._db.run("SELECT id FROM items ORDER BY rowid")]

    def tasks(self) -> dict[str, str]:
        """The task of each item that has one, by the item's id."""
        sql = "SELECT id, json_extract(body, '$.task') FROM items ORDER BY id"
        return {id_: task for id_, task in self._db.run(sql) if task}

    def count_source_questions(self) -> int:
        return int(self._db.value("SELECT count(*) FROM items WHERE is_source_question"))

    def get(self, item_id: str) -> Item | None:
        body = self._db.value("SELECT body FROM items WHERE id = ?", item_id)
        return stored_item(body) if body else None

    def find(self, item_id: str) -> Item:
        """Like `get`, for an id that a user typed."""
        if item := self.get(item_id):
            return item
        ids = self.ids()
        near = [id_ for id_ in ids if item_id in id_][:5] or get_close_matches(item_id, ids[:5000])
        hint = f"Did you mean {', '.join(near)}?" if near else "`firsthand show` lists them."
        raise FirsthandError(f"No item {item_id!r}. {hint}")

    def revision(self, item_id: str, number: int) -> Item:
        sql = "SELECT body FROM revisions WHERE item = ? AND revision = ?"
        return stored_item(self._db.value(sql, item_id, number))

    def revisions(self, item_id: str) -> list[Item]:
        sql = "SELECT body FROM revisions WHERE item = ? ORDER BY revision"
        return [stored_item(body) for (body,) in self._db.run(sql, item_id)]

    def revised(self) -> list[str]:
        """The ids of the items that have more than one revision."""
        return [id_ for (id_,) in self._db.run("SELECT item FROM revisions WHERE revision = 2")]

    def built_from(self, contents: Iterable[str]) -> list[str]:
        """The ids of the items of which any revision has one of these as its `origin.parent`."""
        sql = (
            "SELECT DISTINCT item FROM revisions "
            "WHERE json_extract(body, '$.origin.parent') IN (SELECT value FROM json_each(?))"
        )
        return [id_ for (id_,) in self._db.run(sql, json.dumps(list(contents)))]

    def put(self, item: Item) -> Literal["added", "updated", "unchanged"]:
        """Store an item. New content under a known id is a new revision; a new task, source,
        option order or extra column is not, so the item keeps its votes.

        This is for people's changes. A machine's go through `EditStore.put_draft`.
        """
        _refuse_malformed(item)
        with self._db.transaction():
            current = self.get(item.id)
            revised = current is None or current.content() != item.content()
            number = current.revision if current and not revised else self._next_revision(item.id)
            item = item.model_copy(update={"revision": number})
            if item == current:
                return "unchanged"
            body = item.model_dump_json()
            self._note_packages([item.kind])
            if revised:
                self._db.run("INSERT INTO revisions VALUES (?, ?, ?)", item.id, item.revision, body)
            self._make_present(item, body)
        return "updated" if current else "added"

    def put_new(self, items: Sequence[Item]) -> list[Item]:
        """Store, all or none, the items whose ids are not taken, and return those.

        It is `put` for many items, and faster. It replaces nothing, so a machine may use it.
        """
        stored, rows = [], []
        with self._db.transaction():
            taken = {id_ for id_, _ in self.column("revision", (item.id for item in items))}
            for item in items:
                if item.id in taken:
                    continue
                _refuse_malformed(item)
                first = item if item.revision == 1 else item.model_copy(update={"revision": 1})
                rows.append(_row(first, first.model_dump_json()))
                taken.add(item.id)
                stored.append(item)
            last = self._db.value("SELECT coalesce(max(rowid), 0) FROM items")
            self._db.run_each(_INSERT, rows)
            self._db.run(
                "INSERT INTO revisions SELECT id, 1, body FROM items WHERE rowid > ?", last
            )
            self._note_packages({item.kind for item in stored})
        return stored

    def _note_packages(self, kinds: Iterable[str]) -> None:
        for kind, package in outside_packages(kinds).items():
            self._db.note(_PACKAGES, kind, package)

    def restore(self, item: Item) -> None:
        """Make a stored revision the present one again, so that its votes count again.

        The revisions that came after it are kept, and their numbers are not used again.
        """
        assert self.revision(item.id, item.revision).content() == item.content()
        self._make_present(item, item.model_dump_json())

    def _next_revision(self, item_id: str) -> int:
        sql = "SELECT coalesce(max(revision), 0) + 1 FROM revisions WHERE item = ?"
        return int(self._db.value(sql, item_id))

    def _make_present(self, item: Item, body: str) -> None:
        self._db.run(
            f"{_INSERT} ON CONFLICT DO UPDATE SET revision = ?2, scenario = ?3, source = ?4, "
            "is_source_question = ?5, body = ?6, kind = ?7, counted_as = ?8, answer = ?9",
            *_row(item, body),
        )

    def withdrawn(
        self, *, by_recording: bool = True, among: Collection[str] | None = None
    ) -> dict[str, str]:
        """The ids of withdrawn items, with the reasons. With `among`, no other items are read.

        Those of a withdrawn recording are looked up each time, so later ones are among them.
        """
        found: dict[str, str] = {}
        reasons = self._db.notes(WITHDRAWN) if by_recording else {}
        for recording, ids in self._showing(reasons, among).items():
            found |= dict.fromkeys(ids, reasons[recording] or "its recording is withdrawn")
        return self._db.notes(WITHDRAWN_ITEMS, among) | found

    def without_footage(self) -> list[str]:
        """The ids of the items in which a clip or an inset may have no recording."""
        sql = "SELECT id FROM items WHERE instr(body, ?) ORDER BY rowid"
        return [id_ for (id_,) in self._db.run(sql, '"recording":null')]

    def showing(self, recording_id: str) -> list[str]:
        """The ids of the items that show a recording, in any of their turns."""
        return self._showing([recording_id])[recording_id]

    def _showing(
        self, recording_ids: Iterable[str], among: Collection[str] | None = None
    ) -> dict[str, list[str]]:
        """One pass over the items, however many recordings there are."""
        found: dict[str, list[str]] = {recording: [] for recording in recording_ids}
        for id_, body in self.column("body", among) if found else ():
            for recording in found.keys() & _RECORDING.findall(body):
                found[recording].append(id_)
        return found

    def column(self, name: str, among: Iterable[str] | None = None) -> Iterable[tuple[str, Any]]:
        """The id and one more column of every item, or of some, with no record parsed."""
        if among is None:
            return self._db.run(f"SELECT id, {name} FROM items ORDER BY rowid")
        sql = f"SELECT id, {name} FROM items WHERE id IN (SELECT value FROM json_each(?))"
        return self._db.run(f"{sql} ORDER BY rowid", json.dumps(list(among)))

    def set_withdrawn(self, item_id: str, reason: str | None) -> None:
        self._db.note(WITHDRAWN_ITEMS, item_id, reason)

    def drop(self, key: str, drop: Drop) -> bool:
        """Record a draft that was not used. Returns False if an earlier run has recorded it."""
        sql = "INSERT OR IGNORE INTO drops VALUES (?, ?, ?, ?, ?, ?)"
        return bool(self._db.run(sql, key, *drop).rowcount)

    def drops(self) -> list[Drop]:
        sql = "SELECT step, subject, reason, detail, draft FROM drops ORDER BY step, subject, key"
        return [Drop(*row) for row in self._db.run(sql)]

    def some_drops(self, reason: str | None, offset: int, limit: int | None) -> list[StoredDrop]:
        """Those with one reason, or all, oldest first."""
        page = "ORDER BY rowid LIMIT ? OFFSET ?", -1 if limit is None else limit, offset
        if reason is None:
            return self._stored_drops(*page)
        return self._stored_drops(f"WHERE reason = ? {page[0]}", reason, *page[1:])

    def drop_with_key(self, key: str) -> StoredDrop | None:
        return next(iter(self._stored_drops("WHERE key = ?", key)), None)

    def find_drop(self, drop_id: str) -> StoredDrop:
        if found := self._stored_drops("WHERE rowid = ?", drop_id.removeprefix("drop-")):
            return found[0]
        raise FirsthandError(
            f"No dropped draft {drop_id!r}. `firsthand show --dropped` lists them."
        )

    def _stored_drops(self, clauses: str, *values: object) -> list[StoredDrop]:
        columns = "'drop-' || rowid, key, step, subject, reason, detail, draft"
        rows = self._db.run(f"SELECT {columns} FROM drops {clauses}", *values)
        return list(map(StoredDrop._make, rows))

    def drop_counts(self) -> dict[str, int]:
        sql = "SELECT reason, count(*) AS n FROM drops GROUP BY reason ORDER BY n DESC, reason"
        return dict(self._db.run(sql))

    def dropped_drafts(self) -> int:
        """Declined steps, and footage that screening turned away, were never drafts."""
        sql = "SELECT count(*) FROM drops WHERE step != 'screening' AND reason != ?"
        return int(self._db.value(sql, NOT_HERE))

    def put_malformed(
        self, file: str, rows: Mapping[str, tuple[MalformedRow, Sequence[str]]], marks: Set[str]
    ) -> None:
        """Replace the malformed rows of one file.

        Args:
            file: A hash of the file's path.
            rows: By key, each row with the hashes that its correction would have.
            marks: The hashes of the items that were just stored. A row of another file that one of
                them corrects is forgotten.
        """
        with self._db.transaction():
            earlier = self._db.run("SELECT key, file, corrections FROM malformed").fetchall()
            for key, held_in, corrections in earlier:
                corrected = held_in == file or not marks.isdisjoint(json.loads(corrections))
                if corrected and key not in rows:
                    self._db.run("DELETE FROM malformed WHERE key = ?", key)
            for key, (row, corrections) in rows.items():
                self._db.run(
                    "INSERT INTO malformed VALUES (?1, ?2, ?3, ?4) "
                    "ON CONFLICT DO UPDATE SET file = ?2, body = ?4",
                    *(key, file, json.dumps(corrections), json.dumps(row)),
                )

    def malformed(self) -> list[MalformedRow]:
        """The rows that were refused as items and have not been corrected, in the order met."""
        rows = self._db.run("SELECT body FROM malformed ORDER BY rowid")
        return [MalformedRow(*json.loads(body)) for (body,) in rows]

    def put_utterance(self, utterance: Utterance) -> bool:
        sql = "INSERT OR IGNORE INTO utterances VALUES (?, ?, NULL)"
        return bool(self._db.run(sql, utterance.id, utterance.model_dump_json()).rowcount)

    def utterances(self) -> list[tuple[Utterance, str | None]]:
        """Each utterance, with the question that it is reserved for, if any."""
        rows = self._db.run("SELECT body, question FROM utterances ORDER BY id")
        return [(Utterance.model_validate_json(body), question) for body, question in rows]

    def count_utterances(self) -> int:
        return int(self._db.value("SELECT count(*) FROM utterances"))

    def reserve_utterance(self, utterance_id: str, question: str) -> None:
        self._db.run("UPDATE utterances SET question = ? WHERE id = ?", question, utterance_id)

    def sources(self) -> set[str]:
        """The name of every source in the workspace: of items, footage, utterances, narration."""
        rows = self._db.run(
            "SELECT source FROM items UNION SELECT source FROM recordings "
            "UNION SELECT json_extract(body, '$.source') FROM utterances "
            "UNION SELECT source FROM narration"
        )
        return {source for (source,) in rows}
