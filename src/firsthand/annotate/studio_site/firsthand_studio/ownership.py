"""Whether a request names only the asker's own work."""

import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from data_manager.models import View
from django.db.models import TextField
from django.db.models.functions import Cast
from projects.models import Project
from tasks.models import Annotation, AnnotationDraft, Prediction, Task

from firsthand_studio import routes

# Each kind of record: its model, its field for the project, and for the author if it has one.
_RECORDS = {
    "project": (Project, "id", None),
    "task": (Task, "project_id", None),
    "view": (View, "project_id", None),
    "prediction": (Prediction, "project_id", None),
    "annotation": (Annotation, "task__project_id", "completed_by_id"),
    "draft": (AnnotationDraft, "task__project_id", "user_id"),
}
# The fields of a body that point to a second record. The page sends 0, or a deleted one's id.
_POINTERS = {
    "annotation": "annotation",
    "draft_id": "draft",
    "parent_annotation": "annotation",
    "parent_prediction": "prediction",
}
_COLUMN = re.compile(r"-?(filter:)?(tasks:)?-?(?!.*__)[\w.]+")
_CLIP = re.compile(r"clips/[\w-][\w.-]*")
_NOT_YOURS = "That is not part of your own work."


class Denied(Exception):
    """The page shows the message of a 403. A 401 reloads it, and it takes a 404 quietly."""

    def __init__(self, message: str = _NOT_YOURS, status: int = 403) -> None:
        super().__init__(message)
        self.status = status


def check_request(request: Any, route: str, in_address: dict[str, Any]) -> None:
    """Raise a `Denied` unless all the ids in the address, query and body lead to one project,
    which is the member's. Each view reads only some of them, so none vouches for another."""
    allowance, query, user = routes.OWN_WORK[route], request.GET, request.user
    body = _body(request, allowance.fields)
    own = request.member.projects().keys()
    if route == routes.CLIP:
        _check_clip(query.getlist("d"), list(own))
    if not allowance.needs_project:
        return

    named = [(kind, id_) for kind in ("project", "view") for id_ in query.getlist(kind)]
    if allowance.record:
        named.append((allowance.record, in_address["pk"]))
    elif "project" not in (query if request.method != "POST" or route == routes.ACTIONS else body):
        raise Denied("The request must name one of your projects.")
    if "annotation_id" in in_address:
        named.append(("annotation", in_address["annotation_id"]))
    if "project" in body:
        named.append(("project", body["project"]))
    projects = {_project_of(kind, id_, user) for kind, id_ in named}
    if None in projects:
        raise Denied("That is no longer here.", 404)
    pointed = (_project_of(kind, body[f], user) for f, kind in _POINTERS.items() if body.get(f))
    projects.update(filter(None, pointed))
    if len(projects) != 1 or not projects <= own:
        raise Denied

    _check_columns([_parsed(unquote(text)) for text in query.getlist("query")])
    _check_columns({field: value for field, value in body.items() if field != "result"})
    if (
        route == routes.ACTIONS
        and request.method == "POST"
        and query.getlist("id") != ["next_task"]
    ):
        raise Denied("Only the builder can do that.")
    deletes_annotation = (request.method, allowance.record) == ("DELETE", "annotation")
    if deletes_annotation and Annotation.objects.filter(pk=in_address["pk"], was_cancelled=False):
        raise Denied("An answer can be changed, but not deleted.")


def _project_of(kind: str, id_: object, user: Any) -> int | None:
    """None if there is no such record. One with another author is refused, wherever it lies."""
    if not re.fullmatch(r"[0-9]{1,18}", str(id_)):
        raise Denied(f"The id of a {kind} must be a whole number.")
    model, project, author = _RECORDS[kind]
    row = model.objects.filter(pk=id_).values_list(project, author or "id").first()
    if row and author and row[1] != user.id:
        raise Denied
    return row[0] if row else None


def _body(request: Any, fields: frozenset[str]) -> dict[str, Any]:
    """The views also read forms and other encodings, in which they could find what we did not."""
    if not request.body:
        return {}
    charset = request.content_params.get("charset", "utf-8").lower()
    is_json = (request.content_type, charset) == ("application/json", "utf-8")
    body = _parsed(request.body) if is_json else None
    if not isinstance(body, dict):
        raise Denied("The body must be a JSON object, in UTF-8.")
    if unknown := sorted(body.keys() - fields):
        raise Denied(f"Only the builder can set {unknown[0][:50]!r}.")
    return body


def _parsed(text: str | bytes) -> object:
    try:
        return json.loads(text if isinstance(text, str) else text.decode())
    except (ValueError, RecursionError):
        raise Denied("The request is not valid JSON.") from None


def _check_columns(selection: object) -> None:
    """A filter's or an ordering's column goes to the ORM as it is. With `__` in it, it could follow
    relations to anyone's answer, and the count of matches would give that away."""
    if not all(map(_COLUMN.fullmatch, _columns(selection))):
        raise Denied("Tasks can be filtered and ordered only by their own columns.")


def _columns(value: object, is_column: bool = False) -> Iterator[str]:
    if isinstance(value, dict):
        for key, part in value.items():
            yield from _columns(part, is_column or key in ("filter", "ordering"))
    elif isinstance(value, list):
        for part in value:
            yield from _columns(part, is_column)
    elif is_column and isinstance(value, str):
        yield value


def _check_clip(paths: list[str], projects: list[int]) -> None:
    """A clip is theirs if its address is anywhere in the data of one of their tasks."""
    tasks = Task.objects.filter(project_id__in=projects).annotate(text=Cast("data", TextField()))
    if len(paths) != 1 or not _CLIP.fullmatch(paths[0]):
        raise Denied
    if not tasks.filter(text__contains=f"?d={paths[0]}").exists():
        raise Denied
