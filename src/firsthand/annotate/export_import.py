"""`annotate import`: take votes from a Label Studio export, for a server that we cannot reach."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from firsthand.annotate.form import TaskForm
from firsthand.annotate.form_values import JsonObject
from firsthand.annotate.vote_recorder import Problem, Pulled, VoteRecorder
from firsthand.schemas import FirsthandError
from firsthand.sources.table import Row, read_table
from firsthand.workspace import Workspace

_VALUE_KEYS = {"Choices": "choices", "TextArea": "text"}
_FLAT = {"key", "annotator", "annotation_id"}


def import_votes(workspace: Workspace, paths: Iterable[Path | str]) -> Pulled:
    """Store the votes in exports of the workspace's own projects, by the rules of `pull`.

    Args:
        workspace: The workspace that the tasks were pushed from.
        paths: Label Studio exports, as JSON, JSON-MIN or CSV.
    """
    with workspace.exclusive("annotate"):
        recorder, tasks = VoteRecorder(workspace, from_files=True), []
        for path in map(Path, paths):
            found = _tasks(path, recorder)
            ours = [task for task in found if recorder.assignment(task)]
            if not ours:
                raise FirsthandError(
                    f"{path}: none of its tasks was pushed from this workspace. For another "
                    "project's export, `firsthand agreement` gives the statistics."
                )
            if len(ours) < len(found):
                detail = f"{len(found) - len(ours)} of its tasks are not this workspace's"
                recorder.result.problems.append(Problem(path.name, None, "unknown-task", detail))
            ready = [task for task in ours if _form(task, recorder)]
            if len(ready) < len(ours):
                waiting = len(ours) - len(ready)
                detail = f"{waiting} of its tasks need their kind's plug-in; then import it again"
                recorder.result.problems.append(Problem(path.name, None, "no-plug-in", detail))
            tasks += ready
        recorder.record(tasks)
        return recorder.finish()


def _form(task: JsonObject, recorder: VoteRecorder) -> TaskForm | None:
    """The form of one of our tasks, if its kind is installed."""
    a = recorder.assignment(task)
    return recorder.form(a) if a and a.item not in recorder.on_hold else None


def _tasks(path: Path, recorder: VoteRecorder) -> list[JsonObject]:
    try:
        table = read_table(path, _FLAT.__le__)
    except FirsthandError as error:
        raise FirsthandError(f"{path}: {error}") from None
    tasks = []
    for row in table.rows:
        try:
            if row.fault:
                raise ValueError(row.fault)
            tasks.append(_full(row) if "data" in row.fields else _flat(row, recorder))
        except (KeyError, TypeError, ValueError, AttributeError, RecursionError):
            raise FirsthandError(
                f"{path}, {row.place}: not a task as Label Studio exports it. Export it again."
            ) from None
    return tasks


def _user(value: Any) -> Any:
    """An id, or an address where the export gives people by address."""
    value = value["id"] if isinstance(value, dict) else value
    return value.lower() if isinstance(value, str) and "@" in value else value and int(float(value))


def _full(row: Row) -> JsonObject:
    notes = [
        note
        | {name: _user(note.get(name)) for name in ("completed_by", "updated_by")}
        | {"id": int(note["id"]), "created_at": str(note["created_at"]), "result": note["result"]}
        | {"was_cancelled": bool(note.get("was_cancelled"))}
        for note in row.fields["annotations"]
    ]
    return {"data": dict(row.fields["data"]), "annotations": notes}


def _flat(row: Row, recorder: VoteRecorder) -> JsonObject:
    """JSON-MIN and CSV have a row an annotation, and leave out skips and who edited what."""
    fields = row.fields
    task: JsonObject = {"data": {"key": fields.get("key")}, "annotations": []}
    if "annotation_id" in fields and (form := _form(task, recorder)):
        values = [
            (name, value)
            for name, cell in fields.items()
            if (tag := form.control_tag(name))
            for value in _values(cell, tag)
        ]
        seconds = str(fields.get("lead_time", "nan")).replace(",", ".")
        task["annotations"].append(
            {
                "id": int(float(fields["annotation_id"])),
                "completed_by": _user(fields["annotator"]),
                "was_cancelled": False,
                "created_at": str(fields.get("created_at", "")),
                "updated_at": fields.get("updated_at"),
                "lead_time": float(seconds),
                "result": [{"from_name": name, "value": value} for name, value in values],
            }
        )
    return task


def _values(cell: Any, tag: str) -> list[Any]:
    """A control's values, from its cell. One choice or line stands alone there, and several are
    an object. The cell of any other control is a list of its values."""
    if not (key := _VALUE_KEYS.get(tag)):
        return list(json.loads(cell) if isinstance(cell, str) else cell)
    if isinstance(cell, str) and cell.startswith(f'{{"{key}":'):
        cell = json.loads(cell)
    cell = cell[key] if isinstance(cell, dict) else cell
    return [{key: cell if isinstance(cell, list) else [cell]}]
