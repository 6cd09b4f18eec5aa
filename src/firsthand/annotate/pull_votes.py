"""`annotate pull`: read every project of the workspace."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from dataclasses import astuple, dataclass
from typing import NamedTuple

from firsthand.annotate.api_client import Studio, connect
from firsthand.annotate.crowd_records import CrowdStore
from firsthand.annotate.form import DisputeForm, form_for, installed_forms
from firsthand.annotate.form_values import JsonObject
from firsthand.annotate.vote_recorder import Problem, Pulled, VoteRecorder
from firsthand.schemas import BUILDER, Assignment, FirsthandError, Progress, digest, quiet
from firsthand.schemas.vote import WORKING_STATES
from firsthand.workspace import Workspace

_SENT, _READ, _UNTOLD = "tasks-sent", "project-read", "untold-problems"
_UNMADE = "project-unmade"
_CLIP_NAME = re.compile(r"[0-9a-f]{20,}\.mp4")
_KEPT = "their answer was deleted in Label Studio; it was pulled before that, and still stands"
_LOST = "an answer was deleted in Label Studio before it was pulled; the task is open again"
_TASK_GONE = "their task was deleted in Label Studio, with any answer to it; `push` sends it again"


class QueuedTask(NamedTuple):
    """One of our tasks as it stands in a project. It is `started` if it has a draft.
    `clips` are the names of the files that it plays."""

    id: int
    key: str
    answered: bool
    started: bool
    clips: tuple[str, ...] = ()


def pull(workspace: Workspace, progress: Progress = quiet) -> Pulled:
    """Store new votes, edits and rulings. What cannot count is reported once, and kept.

    The votes on a kind whose plug-in is missing stay in Label Studio until it is installed.

    Args:
        workspace: The workspace whose projects are read.
        progress: Receives a line for each step.
    """
    if not (workspace.ballots.assigned_items() or CrowdStore(workspace).pool()):
        raise FirsthandError("Nothing has been pushed. Run `firsthand annotate push` first.")
    with workspace.exclusive("annotate"), connect(workspace, progress) as studio:
        return read_projects(workspace, studio, progress)[0]


def read_projects(
    workspace: Workspace,
    studio: Studio,
    progress: Progress,
    *,
    queues: bool = False,
    only: Collection[str] | None = None,
) -> tuple[Pulled, dict[tuple[str, str], list[QueuedTask]]]:
    """What was new, and the tasks of each project, by annotator and form.

    An export is slow, so with `queues` a project of votes in which no answer has changed gets
    none. Its answered tasks are then not listed. With `only`, no one else's projects are read.
    The builder is not there to see its problems, so the next full read gives them too.
    """
    if only is None:
        _refresh_user_ids(workspace, studio)
    recorder, queued, given = VoteRecorder(workspace), {}, defaultdict(list)
    kinds, forms = workspace.items.kinds(), installed_forms()
    for a in recorder.assignments():
        if a.item not in recorder.on_hold:
            given[a.annotator, form_for(kinds[a.item], a.purpose).name].append(a)
    for name in [*workspace.ballots.annotators(), BUILDER] if only is None else only:
        for form in forms:
            reader = _ProjectReader(workspace, recorder, name, form.name, given[name, form.name])
            if (project := studio.project(name, form.name)) is None:
                reader.report_gone()
            else:
                progress(f"Reading the work of {name}")
                lazily = queues and not isinstance(form, DisputeForm)
                queued[name, form.name] = reader.read(studio, project, if_changed=lazily)
    pulled = recorder.finish()
    with workspace.db.transaction():
        if only is None:
            for untold in workspace.db.notes(_UNTOLD):
                pulled.problems.append(Problem(*json.loads(untold)))
                workspace.db.note(_UNTOLD, untold, None)
        else:
            for problem in pulled.problems:
                workspace.db.note(_UNTOLD, json.dumps(astuple(problem)), "")
    return pulled, queued


def note_sent(workspace: Workspace, owner: str, form: str, keys: Iterable[str]) -> None:
    """Note the open tasks that a project holds, so that a pull can tell if one is deleted."""
    workspace.db.note(_SENT, f"{form} {owner}", " ".join(sorted(keys)) or None)


def note_unmade(workspace: Workspace, owner: str, form: str, *, unmade: bool) -> None:
    """Note that a project is still to be made, so that after a kill it is not taken for deleted."""
    workspace.db.note(_UNMADE, f"{form} {owner}", "yes" if unmade else None)


@dataclass(frozen=True)
class _ProjectReader:
    """Reads one person's project for one form. `given` are all the assignments made for it."""

    workspace: Workspace
    recorder: VoteRecorder
    owner: str
    form: str
    given: Sequence[Assignment]

    def read(self, studio: Studio, project: int, *, if_changed: bool) -> list[QueuedTask]:
        recorder, db, name = self.recorder, self.workspace.db, f"{self.form} {self.owner}"
        due, change = self._due(), studio.last_change(project)
        # In this order, a task that is answered meanwhile is in both lists, not in neither.
        tasks = {t["id"]: t for t in filter(recorder.assignment, studio.unanswered(project))}
        waiting = {task["data"]["key"] for task in tasks.values()}
        if not (if_changed and due.keys() <= waiting and db.noted(_READ, name) == change):
            done = list(filter(recorder.assignment, studio.answered(project)))
            there = {f"{t['data']['key']}:{note['id']}" for t in done for note in t["annotations"]}
            deleted = {note: a for note, a in self._pulled().items() if note not in there}
            tasks |= {task["id"]: task for task in done}
            with db.transaction():
                recorder.record(done, deleted)
                for task in filter(self._is_back_in_draft, tasks.values() if deleted else ()):
                    recorder.take_back(task, deleted)
                self._report_deleted_votes(deleted)
                self._report_deleted_tasks(due, {task["data"]["key"] for task in tasks.values()})
                db.note(_READ, name, change)
        answered = {task["data"]["key"] for task in tasks.values() if task.get("annotations")}
        for task in tasks.values():
            if task["data"]["key"] not in answered:
                self._check_unanswered(task)
        return [
            QueuedTask(
                id_,
                t["data"]["key"],
                bool(t.get("annotations")),
                bool(t.get("drafts")),
                tuple(_CLIP_NAME.findall(str(t["data"]))),
            )
            for id_, t in tasks.items()
        ]

    def report_gone(self) -> None:
        """One problem for a whole project, and none later for each of its votes."""
        unmade = self.workspace.db.noted(_UNMADE, f"{self.form} {self.owner}")
        if unmade or not (self._due() or self._pulled()):
            return
        with self.workspace.db.transaction():
            noted = [self._log_deleted(note, a) for note, a in self._pulled().items()]
            note_sent(self.workspace, self.owner, self.form, ())
        if self._due() or any(noted):
            lost = "their project is gone; pulled votes are kept, and `push` makes a new one"
            self._report(None, "no-project", lost)

    def _due(self) -> dict[str, Assignment]:
        return {a.key: a for a in self.given if not (a.closed or self.recorder.answer_to(a))}

    def _pulled(self) -> dict[str, Assignment]:
        stored = ((note, a) for a in self.given for note in self.recorder.annotations_of(a))
        return {note: a for note, a in stored if note}

    def _report(self, item: str | None, code: str, detail: str) -> None:
        self.recorder.result.problems.append(Problem(self.owner, item, code, detail))

    def _log(self, code: str, detail: str, a: Assignment, once: str | None) -> bool:
        return self.workspace.db.log(code, a.item, once=once, annotator=self.owner, detail=detail)

    def _log_deleted(self, annotation: str, a: Assignment) -> bool:
        return self._log("deleted-vote", _KEPT, a, digest("deleted-vote", annotation))

    def _report_deleted_votes(self, deleted: Mapping[str, Assignment]) -> None:
        """Not those that their annotator has since replaced with a new answer."""
        for note, a in deleted.items():
            if note in self.recorder.annotations_of(a) and self._log_deleted(note, a):
                self._report(a.item, "deleted-vote", _KEPT)

    def _report_deleted_tasks(self, due: Mapping[str, Assignment], there: Set[str]) -> None:
        sent = set((self.workspace.db.noted(_SENT, f"{self.form} {self.owner}") or "").split())
        if gone := (sent & due.keys()) - there:
            note_sent(self.workspace, self.owner, self.form, sent - gone)
            for a in (due[key] for key in sorted(gone)):
                self._log("deleted-task", _TASK_GONE, a, None)
                self._report(a.item, "deleted-task", _TASK_GONE)

    def _is_back_in_draft(self, task: JsonObject) -> bool:
        """Cancelling a skip deletes its annotation, and leaves a draft in its place."""
        if task.get("annotations") or not (task.get("drafts") and task.get("updated_by")):
            return False
        return bool(task["updated_by"] == [{"user_id": self.recorder.user_id(self.owner)}])

    def _check_unanswered(self, task: JsonObject) -> None:
        """Notice a skip that was cancelled, or an answer that was deleted before it was pulled."""
        a = self.recorder.assignment(task)
        if not (a and task.get("updated_by")) or self.recorder.answer_to(a):
            return
        once = digest("deleted-unpulled", a.key, task.get("updated_at"))
        with self.workspace.db.transaction():
            if a.closed == "skipped" or self._is_back_in_draft(task):
                self._log("unskipped", "the skip was cancelled", a, once)
                if a.closed == "skipped":
                    self.recorder.reopen(a)
            elif not a.closed and self._log("deleted-vote", _LOST, a, once):
                self._report(a.item, "deleted-vote", _LOST)


def _refresh_user_ids(workspace: Workspace, studio: Studio) -> None:
    """Ids belong to one server's database, and say whose an annotation is."""
    users = studio.users()
    workspace.db.note("workspace", "builder-id", str(studio.own_id()))
    for person in workspace.ballots.annotators().values():
        if person.email not in users and person.state in WORKING_STATES:
            raise FirsthandError(
                f"{person.name} has no account on the Label Studio at {studio.url}. Run "
                "`firsthand annotate invite` for them again, or `annotate leave` if they have left."
            )
        if users.get(person.email, person.user_id) != person.user_id:
            workspace.ballots.put_annotator(
                person.model_copy(update={"user_id": users[person.email]})
            )
