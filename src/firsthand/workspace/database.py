"""The SQLite file: opening, migrating and transactions, and the log that all stages share."""

import json
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from firsthand.schemas import FirsthandError
from firsthand.workspace.migrations import MIGRATIONS

T = TypeVar("T")
_PATIENCE = 3600
_BUSY = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_BUSY_RECOVERY)
_PARENT = "json_extract(body, '$.origin.parent')"
# These only make look-ups fast, so they are no part of the format.
_INDEXES = (
    "items_by_kind ON items (kind)",
    "items_by_set ON items (json_extract(body, '$.set'))",
    "second_revisions ON revisions (item) WHERE revision = 2",
    f"revisions_by_parent ON revisions ({_PARENT}) WHERE {_PARENT} IS NOT NULL",
    "assignments_by_round ON assignments (round)",
    "assignments_by_annotator ON assignments (annotator)",
    "skipped_assignments ON assignments (annotator) WHERE closed = 'skipped'",
    "fulfilled_by_seconds ON fulfilled (seconds)",
    "fulfilled_by_annotator ON fulfilled (annotator, seconds)",
)


class Event(NamedTuple):
    at: str
    kind: str
    item: str | None
    details: dict[str, Any]


class Database:
    def __init__(self, path: Path) -> None:
        self._path = path
        # Model calls run on a thread of their own while the opening thread waits for them.
        self._connection = sqlite3.connect(
            path, timeout=0.5, isolation_level=None, check_same_thread=False
        )
        try:
            if self.value("PRAGMA user_version") <= len(MIGRATIONS):
                self._migrate()
                return
            problem = "written by a newer firsthand. Upgrade to open it."
        except sqlite3.DatabaseError as error:
            damaged = type(error) is not sqlite3.OperationalError
            remedy = "Restore a backup" if damaged else "Check its permissions and the free space"
            problem = f"cannot be opened: {error}. {remedy}."
        self.close()
        raise FirsthandError(f"{path}: {problem}")

    def _migrate(self) -> None:
        self.run("PRAGMA journal_mode = WAL")
        self.run("PRAGMA synchronous = FULL")
        if self.value("PRAGMA user_version") < len(MIGRATIONS):
            with self.transaction():
                for migration in MIGRATIONS[self.value("PRAGMA user_version") :]:
                    for statement in migration:
                        self.run(statement)
                self.run(f"PRAGMA user_version = {len(MIGRATIONS)}")
        with suppress(sqlite3.OperationalError):  # a store that is read-only, or a full disk
            for index in _INDEXES:
                self.run(f"CREATE INDEX IF NOT EXISTS {index}")

    def expect_many_rows(self, megabytes: int) -> None:
        """Keys are hashes, so each lands anywhere in the indexes. Keep up to this much of them in
        memory, which is taken only as it is needed."""
        self.run(f"PRAGMA cache_size = {-1000 * megabytes}")

    def meanwhile(self, read: Callable[["Database"], T]) -> Future[T]:
        """Start a long query on another connection, and so on another core. Within a transaction
        it runs on this one, as no other could see what has been written."""
        in_transaction = self._connection.in_transaction

        def run() -> T:
            if in_transaction:
                return read(self)
            with closing(Database(self._path)) as other:
                return read(other)

        pool = ThreadPoolExecutor(1)
        started = pool.submit(run)
        pool.shutdown(wait=in_transaction)
        return started

    def close(self) -> None:
        self._connection.close()

    def scratch_copy(self, path: Path) -> "Database":
        """A copy at `path` that will be thrown away, so it is not synced."""
        with closing(sqlite3.connect(path)) as target:
            target.execute("PRAGMA synchronous = OFF")
            self._connection.backup(target)
        return Database(path)

    def run(self, sql: str, *values: object) -> sqlite3.Cursor:
        """Waits out another command's transaction, however large its file: a paid reply may be
        what is to be stored. The wait is in short turns, as SQLite's own is deaf to Ctrl-C."""
        waited = 0
        while True:
            try:
                return self._connection.execute(sql, values)
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode not in _BUSY or (waited := waited + 1) > 2 * _PATIENCE:
                    raise
                time.sleep(0.01)

    def run_each(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        """One statement for many rows of values, all or none."""
        with self.transaction():
            self._connection.executemany(sql, rows)

    def value(self, sql: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        row = self.run(sql, *values).fetchone()
        return row[0] if row else None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All of the block's writes or none. An inner block joins the outer one."""
        if self._connection.in_transaction:
            yield
            return
        with self._connection:
            self.run("BEGIN IMMEDIATE")
            yield

    @contextmanager
    def tentative(self) -> Iterator[Callable[[], None]]:
        """A transaction, with a function that takes back all that the block has written so far."""

        def roll_back() -> None:
            self.run("ROLLBACK TO tentative")

        with self.transaction():
            self.run("SAVEPOINT tentative")
            yield roll_back
            self.run("RELEASE tentative")

    def log(
        self, kind: str, item: str | None = None, *, once: str | None = None, **details: object
    ) -> bool:
        """Append an event. One with a `once` key that is already there is not, and gives False."""
        at = datetime.now(UTC).isoformat(timespec="seconds")
        sql = "INSERT OR IGNORE INTO events VALUES (?, ?, ?, ?, ?)"
        return bool(self.run(sql, once, at, kind, item, json.dumps(details)).rowcount)

    def events(self, *, item: str | None = None, kind: str | None = None) -> list[Event]:
        """One item's events, or those of one kind, oldest first."""
        column, value = ("item", item) if item is not None else ("kind", kind)
        sql = f"SELECT at, kind, item, body FROM events WHERE {column} = ? ORDER BY rowid"
        return [Event(at, k, i, json.loads(body)) for at, k, i, body in self.run(sql, value)]

    def identity(self) -> str:
        """Tells this workspace from others on a shared server. It is in no release."""
        return self.notes("workspace")["identity"]

    def notes(self, topic: str, keys: Iterable[str] | None = None) -> dict[str, str]:
        """Small facts that must outlive a run, such as the split of each recording."""
        if keys is not None:
            sql = "SELECT key, value FROM notes WHERE topic = ? AND key IN "
            listed = "(SELECT value FROM json_each(?))"
            return dict(self.run(sql + listed, topic, json.dumps(list(keys))))
        return dict(self.run("SELECT key, value FROM notes WHERE topic = ? ORDER BY rowid", topic))

    def noted(self, topic: str, key: str) -> str | None:
        found = self.value("SELECT value FROM notes WHERE topic = ? AND key = ?", topic, key)
        return None if found is None else str(found)

    def note(self, topic: str, key: str, value: str | None) -> None:
        """Set a note, or with None remove it."""
        if value is None:
            self.run("DELETE FROM notes WHERE topic = ? AND key = ?", topic, key)
        else:
            self.run("INSERT OR REPLACE INTO notes VALUES (?, ?, ?)", topic, key, value)
