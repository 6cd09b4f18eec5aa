"""What the review server remembers of each item, so as not to read them all for each page."""

import secrets
import threading
from collections.abc import Collection
from typing import NamedTuple

from firsthand.schemas import Verdict
from firsthand.verify import judge
from firsthand.verify.item_verdicts import kinds_left_out
from firsthand.workspace import Workspace
from firsthand.workspace.ballots import RevisionKey

_BRIEFS = """
    SELECT rowid, id, kind, counted_as, source, is_source_question,
        json_extract(body, '$.origin.recipe'),
        CASE WHEN json_extract(body, '$.set') IS NOT NULL
            THEN json_extract(body, '$.set', '$.question') END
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
    kind: str
    scenario: str
    source: str
    is_source_question: bool
    recipe: str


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
        self._weighing = threading.Lock()
        self._weighed: tuple[object, dict[RevisionKey, Verdict]] = None, {}

    def version(self) -> str:
        """Changes whenever anyone writes to the store."""
        with self._lock:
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

    def positions(self, ids: Collection[str]) -> set[int]:
        """Where the rows of these items lie. Unknown ids are passed over."""
        with self._lock:
            self.briefs()
            return {self._briefs[id_].position for id_ in ids if id_ in self._briefs}

    def _read(self, where: str, *values: int) -> None:
        ends = self._db.run(_ENDS).fetchone()
        changed = not where
        rows = self._db.run(f"{_BRIEFS}{where} ORDER BY rowid", *values).fetchall()
        for number, id_, kind, scenario, source, is_question, recipe, shared in rows:
            position = self._positions.setdefault(shared, number) if shared else number
            brief = ItemBrief(
                position, number, id_, kind, scenario, source, is_question, recipe or "imported"
            )
            if kind not in self._left_out and brief != self._briefs.get(id_):
                self._briefs[id_], changed = brief, True
        if changed:
            self._ordered = sorted(self._briefs.values())
        self._ends = ends

    def weighed_verdicts(self, workspace: Workspace) -> dict[RevisionKey, Verdict]:
        """The verdicts by the annotator-quality model. It reads every vote, so it is fitted again
        only when there are new ones.

        Args:
            workspace: The caller's own, so that other requests need not wait.
        """
        ballots = workspace.db.run(
            "SELECT (SELECT max(rowid) FROM votes), (SELECT max(rowid) FROM rulings), "
            "(SELECT group_concat(body) FROM annotators)"
        ).fetchone()
        basis = ballots, workspace.settings.annotate
        with self._weighing:
            if self._weighed[0] != basis:
                judged = judge(workspace, "model")
                self._weighed = basis, {(i.id, i.revision): verdict for i, _, verdict in judged}
            return self._weighed[1]
