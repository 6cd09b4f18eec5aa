"""The files of `--batch-dir`: requests are written there, and results are taken in from there.

Result files are only ever read. A request file is recorded in the store before it gets its name,
and a request whose file is missing is written again. So the process may die at any moment.
"""

import os
import re
import secrets
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

from firsthand.models.ill_formed import LONGEST_BODY, checked, is_unreadable, result_of, result_row
from firsthand.models.request import CallFailed, Request
from firsthand.schemas import FirsthandError
from firsthand.workspace import Reply, Workspace
from firsthand.workspace.batch_folders import WrittenRequest, WrittenRequests

_CUSTOM_ID = re.compile(r"(?P<key>[0-9a-f]{32})-(?P<limit>\d{1,9})-(?P<set_aside>\d{1,9})-\d+")
_LINE_START = re.compile(rb'\{"custom_id":"([^"]+)"')

KeepResult = Callable[[WrittenRequest, Reply | CallFailed], None]
ReadResult = Callable[[dict[str, Any]], Reply | CallFailed]


def results_for(requests: Path) -> Path:
    """The name under which a request file's results mean that its job is over."""
    return requests.with_name("results" + requests.name.removeprefix("requests"))


class BatchFolder:
    """One workspace's view of a folder, which other commands and workspaces may use too.

    `unanswered` has the written requests by key. `failures` counts the new failed lines by cause,
    and `ignored` the lines of the latest reading that were of no use, by what is wrong and where.
    """

    def __init__(self, path: Path, workspace: Workspace) -> None:
        if path.exists() and not path.is_dir():
            raise FirsthandError(f"{path}: --batch-dir takes a folder, and this is a file.")
        self.path, self._workspace, self._store = path, workspace, WrittenRequests(workspace.db)
        self._place = str(path.resolve())
        self.unanswered: dict[str, WrittenRequest] = {}
        self.failures: Counter[str] = Counter()
        self.ignored: Counter[str] = Counter()

    def earlier(self, request: Request) -> WrittenRequest | None:
        """The request as it was last written. With another cap it starts afresh."""
        written = self.unanswered.get(request.key)
        return written if written and written.limit == request.limit else None

    def times_failed(self, written: WrittenRequest) -> int:
        return written.failed_in.count(self._place)

    def waiting(self) -> dict[str, list[WrittenRequest]]:
        """The unanswered requests of each request file that is still in the folder."""
        files = defaultdict(list)
        for written in self.unanswered.values():
            if written.file:
                files[written.file].append(written)
        return {name: held for name, held in sorted(files.items()) if (self.path / name).is_file()}

    def is_untidy(self) -> bool:
        """Whether one of this workspace's request files holds a request that is not to be run."""
        there = {name: n for name, n in self._store.files().items() if (self.path / name).is_file()}
        usable = self._workspace.replies.usable
        held = (one for one in self._store.unanswered().values() if one.file in there)
        to_run = Counter(one.file for one in held if not usable(one.key, one.limit))
        return any(to_run[name] < lines for name, lines in there.items())

    def take_in(self, read: ReadResult, keep: KeepResult) -> None:
        """Read every result file, and hand each new result to `keep`, which stores it."""
        self.unanswered, self.ignored = self._store.unanswered(), Counter()
        for file in sorted(self.path.glob("results*.jsonl")):
            if file.is_file():
                with self._workspace.db.transaction():
                    for row in self._rows(file):
                        self._take(row, file, read, keep)
        with self._workspace.db.transaction():
            for key, written in list(self.unanswered.items()):
                if self._workspace.replies.usable(key, written.limit):
                    self._store.remove(key)
                    del self.unanswered[key]
        self._tidy()

    def _rows(self, file: Path) -> Iterator[dict[str, Any]]:
        with file.open("rb") as lines:
            for line in iter(partial(lines.readline, LONGEST_BODY), b""):
                if not line.strip():
                    continue
                row = result_row(line)
                # The job may still be writing a last line that cannot be read.
                ended = line.endswith(b"\n") or len(line) == LONGEST_BODY
                if ("response" in row or "error" in row) and (ended or not is_unreadable(row)):
                    yield row
                else:
                    self.ignored[f"{file.name}: cut short, or not a result"] += 1

    def _take(self, row: dict[str, Any], file: Path, read: ReadResult, keep: KeepResult) -> None:
        named = _CUSTOM_ID.fullmatch(str(row.get("custom_id")))
        written = self.unanswered.get(named["key"]) if named else None
        replies = self._workspace.replies
        if not (named and written):
            if not (named and (replies.get(named["key"]) or replies.times_set_aside(named["key"]))):
                self.ignored[f"{file.name}: for no request of this workspace"] += 1
            return
        if int(named["set_aside"]) != written.set_aside:
            return
        # The line may answer an earlier request, which had another cap.
        if replies.usable(written.key, limit := int(named["limit"])):
            return
        result = checked(result_of(row, read), limit)
        if isinstance(result, Reply):
            keep(written, result)
        elif named[0] == written.custom_id:
            keep(written, result)
            failed = {
                "file": None,
                "failed_in": (*written.failed_in, self._place),
                "cause": result.advice,
                "turned_down": result.then == "skip",
            }
            self._put(written.model_copy(update=failed))
            self.failures[f"{written.model}: {result.advice}"] += 1

    def _put(self, written: WrittenRequest) -> None:
        self._store.put(written)
        self.unanswered[written.key] = written

    def _tidy(self) -> None:
        """Leave in this workspace's request files only what is still to be run.

        What a finished job left unanswered moves to a file with a new name, which has no results.
        Otherwise a file keeps its name, as the rest of its results may only be late.
        """
        waiting = self.waiting()
        for name, lines in self._store.files().items():
            file, left = self.path / name, waiting.get(name, [])
            results = results_for(file)
            if not left:
                file.unlink(missing_ok=True)
            elif results.is_file() and results.stat().st_size:
                self._copy(file, left, self.new_name(left[0].model))
                file.unlink()
            elif len(left) < lines:
                self._copy(file, left, name)

    def _copy(self, file: Path, wanted: Sequence[WrittenRequest], name: str) -> None:
        by_id = {written.custom_id.encode(): written for written in wanted}
        with self.writing(name) as (target, held), file.open("rb") as lines:
            for line in lines:
                start = _LINE_START.match(line)
                if start and line.endswith(b"}\n") and start[1] in by_id:
                    target.write(line)
                    held.append(by_id.pop(start[1]))
            # Someone has edited the file. What it has lost is written again.
            for written in by_id.values():
                self._put(written.model_copy(update={"file": None}))

    def new_name(self, model: str) -> str:
        """The random part keeps apart the files of workspaces that share the folder."""
        label = re.sub(r"[^A-Za-z0-9.]+", "-", re.split(r"[:/]", model, maxsplit=1)[1])[-60:]
        number = len(self._store.files()) + 1
        return f"requests-{number:03}-{label.strip('-')}-{secrets.token_hex(2)}.jsonl"

    @contextmanager
    def writing(self, name: str) -> Iterator[tuple[IO[bytes], list[WrittenRequest]]]:
        """Write a request file, whole or not at all. Add each request that it holds to the list."""
        self.path.mkdir(parents=True, exist_ok=True)
        draft = self.path / f".{self._workspace.db.identity()}.partial"
        held: list[WrittenRequest] = []
        try:
            with draft.open("wb") as file:
                yield file, held
                file.flush()
                os.fsync(file.fileno())
            if held:
                with self._workspace.db.transaction():
                    self._store.put_file(name, len(held))
                    for written in held:
                        self._put(written.model_copy(update={"file": name}))
                draft.replace(self.path / name)
        finally:
            draft.unlink(missing_ok=True)
