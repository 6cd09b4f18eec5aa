"""What the review server remembers of each item, so as not to read them all for each page."""

import json
import secrets
import threading
from bisect import bisect_left
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

from firsthand.schemas import FirsthandError, Verdict
from firsthand.verify import judge
from firsthand.verify.item_verdicts import kinds_left_out
from firsthand.workspace import Workspace
from firsthand.workspace.ballots import RevisionKey

Kept = TypeVar("Kept")

# One row for all the items, as SQLite then works without waiting for Python's other threads.
_BRIEFS = """
    SELECT json_group_array(json_array(
        rowid, id, revision, kind, counted_as, source, is_source_question,
        coalesce(json_extract(body, '$.origin.recipe'), 'imported'),
        CASE WHEN json_extract(body, '$.set') IS NOT NULL
            THEN '' || json_extract(body, '$.set', '$.question') END))
    FROM items"""
_ENDS = """SELECT (SELECT coalesce(max(rowid), 0) FROM items),
    (SELECT coalesce(max(rowid), 0) FROM revisions), (SELECT coalesce(max(rowid), 0) FROM events)"""
_TOUCHED = """ WHERE rowid IN (
    SELECT rowid FROM items WHERE rowid > ?
    UNION SELECT rowid FROM items WHERE id IN (
        SELECT item FROM revisions WHERE rowid > ?
        UNION SELECT item FROM events WHERE rowid > ?))"""


class ItemBrief(NamedTuple):
    """`number` is the item's place in the store. `position` is the lowest in its matched set, so
    siblings lie together, and a set stays where it is when it is topped up."""

    position: int
    number: int
    id: str
    revision: int
    kind: str
    scenario: str
    source: str
    is_source_question: bool
    recipe: str


def start_of(briefs: Sequence[ItemBrief], position: int) -> int:
    """The place of the first of these, which are in order, that lies at a position or after it."""
    return bisect_left(briefs, position, key=attrgetter("position"))


def ballots_basis(workspace: Workspace) -> object:
    """Changes whenever the verdict on some revision may have."""
    sql = """SELECT (SELECT max(rowid) FROM votes), (SELECT max(rowid) FROM rulings),
        (SELECT group_concat(body) FROM annotators)"""
    return workspace.db.run(sql).fetchone(), workspace.settings.annotate


class ItemIndex:
    """Shared by the server's threads. It only reads, through a connection of its own."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._db = workspace, workspace.db
        self._lock = threading.RLock()
        self._run = secrets.token_hex(4)  # SQLite's versions start again with each connection
        self._briefs: dict[str, ItemBrief] = {}
        self._ordered: list[ItemBrief] = []
        self._positions: dict[str, int] = {}
        self._left_out: Collection[str] = ()
        self._ends = (0, 0, 0)
        self._read_at = self._read_whole_at = ""
        self._turns: dict[str, threading.Lock] = {}
        self._results: dict[str, tuple[object, Any]] = {}
        self._closed = False

    def close(self) -> None:
        """Wait for any reading and refuse more, as a slow request may outlast the connection."""
        with self._lock:
            self._closed = True

    def read_ahead(self) -> None:
        with suppress(FirsthandError):  # the server has stopped already, or a request will say it
            self.briefs()

    def version(self) -> str:
        """Changes whenever anyone writes to the store."""
        with self._lock:
            if self._closed:
                raise FirsthandError("The server has stopped.")
            return f"{self._run}-{self._db.value('PRAGMA data_version')}"

    def briefs(self, *, thorough: bool = False) -> list[ItemBrief]:
        """Every item, in the order of the rows. The list is never changed afterwards.

        Args:
            thorough: Also look for changes that leave neither a revision nor an event, as when a
                file is added again with other tasks.
        """
        with self._lock:
            version = self.version()
            if not self._read_at or (thorough and version != self._read_whole_at):
                self._briefs, self._positions = {}, {}
                self._left_out = kinds_left_out(self._workspace)
                self._read("")
                self._read_whole_at = version
            elif version != self._read_at:
                self._read(_TOUCHED, *self._ends)
            self._read_at = version
            return self._ordered

    def with_siblings(self, ids: Collection[str]) -> list[ItemBrief]:
        """These items, and the others at their positions. Unknown ids are passed over."""
        with self._lock:
            ordered = self.briefs()
            positions = {self._briefs[id_].position for id_ in ids if id_ in self._briefs}
        spans = ((start_of(ordered, at), start_of(ordered, at + 1)) for at in sorted(positions))
        return [brief for start, end in spans for brief in ordered[start:end]]

    def remembered(self, name: str, basis: object, work_out: Callable[[], Kept]) -> Kept:
        """What `work_out` gives. It is called again only once `basis` is another."""
        with self._turns.setdefault(name, threading.Lock()):
            if name not in self._results or self._results[name][0] != basis:
                self._results[name] = basis, work_out()
            result: Kept = self._results[name][1]
            return result

    def _read(self, where: str, *values: int) -> None:
        ends = self._db.run(_ENDS).fetchone()
        changed = not where
        rows = sorted(json.loads(self._db.value(_BRIEFS + where, *values)))
        for number, *fields, shared in rows:
            position = self._positions.setdefault(shared, number) if shared else number
            brief = ItemBrief(position, number, *fields)
            if brief.kind not in self._left_out and brief != self._briefs.get(brief.id):
                self._briefs[brief.id], changed = brief, True
        if changed:
            self._ordered = sorted(self._briefs.values())
        self._ends = ends

    def weighed_verdicts(self, workspace: Workspace) -> dict[RevisionKey, Verdict]:
        """The verdicts by the annotator-quality model. It reads every vote, so it is fitted again
        only when there are new ones.

        Args:
            workspace: The caller's own, so that other requests need not wait.
        """

        def weigh() -> dict[RevisionKey, Verdict]:
            return {(i.id, i.revision): verdict for i, _, verdict in judge(workspace, "model")}

        return self.remembered("weighed", ballots_basis(workspace), weigh)
