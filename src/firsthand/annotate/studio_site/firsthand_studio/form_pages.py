"""What the forms' scripts ask for: whether an answer can be counted, and which task comes next."""

import json
from typing import Any

from django.http import JsonResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_GET, require_POST
from projects.models import Project
from tasks.models import Task

from firsthand_studio import roster
from firsthand_studio.child_process import ChildProcess

_CHECKER = ChildProcess("firsthand.annotate.answer_check")
_PATIENCE_SECONDS = 20


def _own_task(request: Any, id_: int) -> Any:
    tasks = Task.objects.filter(pk=id_)
    if not request.user.is_superuser:
        member = roster.member_of(request.user)
        tasks = tasks.filter(project_id__in=member.projects() if member else [])
    return tasks.first()


def _not_yours() -> Any:
    return JsonResponse({"detail": "That is not one of your tasks."}, status=403)


@csrf_exempt  # type: ignore[untyped-decorator]  # it changes nothing
@require_POST  # type: ignore[untyped-decorator]
def check(request: Any, task: int) -> Any:
    """The `problem` with a form's `result`, or null. If firsthand cannot say, it is null too, as
    `pull` reads the answer in any case."""
    if not (found := _own_task(request, task)):
        return _not_yours()
    try:
        result = json.loads(request.body)["result"]
    except (ValueError, KeyError, TypeError, RecursionError):
        return JsonResponse({"detail": "Send a JSON object with a result."}, status=400)
    question = {"key": str(found.data.get("key")), "result": result}
    return JsonResponse({"problem": _CHECKER.ask(question, _PATIENCE_SECONDS)})


@require_GET  # type: ignore[untyped-decorator]
def upcoming(request: Any, task: int) -> Any:
    """The `id` and `video` of a task to follow this one, picked as the project would pick it.
    Label Studio picks only once an answer is in, which is too late to load the clip ahead."""
    if not (found := _own_task(request, task)):
        return _not_yours()
    others = Task.objects.filter(project=found.project, annotations=None).exclude(pk=task)
    others = others.exclude(drafts__was_postponed=True)
    order = "id" if found.project.sampling == Project.SEQUENCE else "?"
    chosen = others.exclude(drafts=None).first() or others.order_by(order).first()
    return JsonResponse({"id": chosen.id, "video": chosen.data.get("video")} if chosen else {})
