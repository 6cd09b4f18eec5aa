"""What the store holds about a crowd: its link, its pool of items and its workers.

A worker's id on the platform is kept here and nowhere else. Everywhere else they have a name that
only counts arrivals, such as `crowd:7`.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from firsthand.schemas import Caster, Item, Record
from firsthand.workspace import Workspace

WorkerEnding = Literal["finished", "failed", "late"]


class Crowd(Record):
    """`token` is the secret in the link. A crowd that is not `open` takes no newcomers."""

    token: str
    code: str
    open: bool = True
    cast_by: Caster = "person"


class CrowdWorker(Record):
    """Times are seconds since 1970. `dealt_at` is when they were last given tasks."""

    name: str
    worker_id: str
    arrived_at: float
    dealt_at: float
    ending: WorkerEnding | None = None


class CrowdStore:
    def __init__(self, workspace: Workspace) -> None:
        self._db, self._settings = workspace.db, workspace.settings.crowd

    def crowd(self) -> Crowd | None:
        stored = self._db.notes("crowd").get("crowd")
        return Crowd.model_validate_json(stored) if stored else None

    def put_crowd(self, crowd: Crowd) -> None:
        self._db.note("crowd", "crowd", crowd.model_dump_json())

    def is_open(self) -> bool:
        return bool((crowd := self.crowd()) and crowd.open)

    def code(self, crowd: Crowd) -> str:
        return self._settings.completion_code or crowd.code

    def workers(self) -> dict[str, CrowdWorker]:
        """By name, in order of arrival."""
        found = map(CrowdWorker.model_validate_json, self._db.notes("crowd-workers").values())
        return {worker.name: worker for worker in sorted(found, key=lambda w: w.arrived_at)}

    def put_worker(self, worker: CrowdWorker) -> None:
        self._db.note("crowd-workers", worker.name, worker.model_dump_json())

    def pool(self) -> dict[str, tuple[int, int]]:
        """The items that were pushed for the crowd, each with its revision and round."""
        pairs = {id_: value.split() for id_, value in self._db.notes("crowd-pool").items()}
        return {id_: (int(revision), int(round_)) for id_, (revision, round_) in pairs.items()}

    def add_to_pool(self, items: Iterable[Item], round_: int) -> None:
        pool = self.pool()
        with self._db.transaction():
            for item in items:
                if item.id not in pool or pool[item.id][0] != item.revision:
                    self._db.note("crowd-pool", item.id, f"{item.revision} {round_}")


def without_own_id(note: Mapping[str, Any], worker: CrowdWorker | None) -> dict[str, Any]:
    """An annotation with the worker's id taken out of what they typed.

    Workers often sign a comment with it, and comments and corrections reach the report.
    """
    if not (worker and isinstance(note["result"], list)):
        return dict(note)
    own = re.compile(rf"(?i)(?<![a-z0-9]){re.escape(worker.worker_id)}(?![a-z0-9])")

    def cleaned(part: Any, typed: bool = False) -> Any:
        if isinstance(part, dict):
            return {key: cleaned(value, key == "text") for key, value in part.items()}
        if isinstance(part, list):
            return [cleaned(value, typed) for value in part]
        return own.sub("[worker id]", part) if typed and isinstance(part, str) else part

    return {**note, "result": cleaned(note["result"])}
