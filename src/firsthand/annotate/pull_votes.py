"""`annotate pull`: read every project of the workspace."""

from collections import defaultdict
from typing import NamedTuple

from firsthand.annotate.api_client import Studio, connect
from firsthand.annotate.form import form_for, installed_forms
from firsthand.annotate.vote_recorder import Problem, Pulled, VoteRecorder
from firsthand.schemas import BUILDER, FirsthandError, Progress, quiet
from firsthand.workspace import Workspace


class QueuedTask(NamedTuple):
    """One of our tasks as it stands in a project. It is `started` if it has a draft."""

    id: int
    key: str
    answered: bool
    started: bool


def pull(workspace: Workspace, progress: Progress = quiet) -> Pulled:
    """Store new votes, edits and rulings. What cannot count is reported once, and kept.

    The votes on a kind whose plug-in is missing stay in Label Studio until it is installed.

    Args:
        workspace: The workspace whose projects are read.
        progress: Receives a line for each step.
    """
    if not workspace.ballots.assigned_items():
        raise FirsthandError("Nothing has been pushed. Run `firsthand annotate push` first.")
    with workspace.exclusive("annotate"), connect(workspace, progress) as studio:
        return read_projects(workspace, studio, progress)[0]


def read_projects(
    workspace: Workspace, studio: Studio, progress: Progress, *, queues: bool = False
) -> tuple[Pulled, dict[tuple[str, str], list[QueuedTask]]]:
    """What was new, and with `queues` the tasks of each project, by annotator and form.

    An export is slow, so with `queues` a project whose open tasks are all still unanswered gets
    none. An edit made there waits for the next pull.
    """
    _refresh_user_ids(workspace, studio)
    recorder, queued, due = VoteRecorder(workspace), {}, defaultdict(set)
    kinds, forms = workspace.items.kinds(), installed_forms()
    for a in workspace.ballots.open_assignments():
        if a.item not in recorder.on_hold:
            due[a.annotator, form_for(kinds[a.item], a.purpose).name].add(a.key)
    for name in [*workspace.ballots.annotators(), BUILDER]:
        for form in forms:
            if (project := studio.project(name, form.name)) is not None:
                progress(f"Reading the work of {name}")
                # In this order, a task that is answered meanwhile is in both lists, not in neither.
                tasks = {t["id"]: t for t in studio.unanswered(project)} if queues else {}
                waiting = {str(task["data"].get("key")) for task in tasks.values()}
                if not (queues and due[name, form.name] <= waiting):
                    done = list(filter(recorder.assignment, studio.answered(project)))
                    recorder.record(done)
                    tasks |= {task["id"]: task for task in done}
                queued[name, form.name] = [
                    QueuedTask(
                        id_, t["data"]["key"], bool(t.get("annotations")), bool(t.get("drafts"))
                    )
                    for id_, t in tasks.items()
                    if recorder.assignment(t)
                ]
            elif due[name, form.name]:
                lost = "their project is gone; pulled votes are kept, and `push` makes a new one"
                recorder.result.problems.append(Problem(name, None, "no-project", lost))
    return recorder.finish(), queued


def _refresh_user_ids(workspace: Workspace, studio: Studio) -> None:
    """Ids belong to one server's database, and say whose an annotation is."""
    users = studio.users()
    workspace.db.note("workspace", "builder-id", str(studio.own_id()))
    for person in workspace.ballots.annotators().values():
        if person.email not in users and person.state in ("active", "practising"):
            raise FirsthandError(
                f"{person.name} has no account on the Label Studio at {studio.url}. Run "
                "`firsthand annotate invite` for them again, or `annotate leave` if they have left."
            )
        if users.get(person.email, person.user_id) != person.user_id:
            workspace.ballots.put_annotator(
                person.model_copy(update={"user_id": users[person.email]})
            )
