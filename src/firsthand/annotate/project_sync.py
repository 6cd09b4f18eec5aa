"""Bring annotators' projects up to date with their open assignments."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from firsthand.annotate.api_client import Studio
from firsthand.annotate.assignments import RoundPlan
from firsthand.annotate.clips import clips_of, treated_otherwise
from firsthand.annotate.form import FormTask, TaskForm, form_for
from firsthand.annotate.form_wording import FormWording
from firsthand.annotate.pull_votes import QueuedTask, note_sent, note_unmade
from firsthand.annotate.roster import personal_link
from firsthand.annotate.task_order import apart, in_a_row
from firsthand.schemas import BUILDER, Assignment, Progress, set_key
from firsthand.verify import Judged
from firsthand.workspace import Workspace

_ON_SCREEN_SOON = 20


@dataclass(frozen=True)
class Queue:
    """One project: its open tasks, and how many of them were just added.
    `siblings_in_a_row` counts those that had to come straight after a sibling.

    `link` leads to this project. `personal_link` is the person's one link for all their projects,
    which an existing server does not have.
    """

    annotator: str
    form: str
    title: str
    tasks: int
    added: int
    link: str
    siblings_in_a_row: int = 0
    personal_link: str | None = None


@dataclass(frozen=True)
class ProjectSync:
    """Stores a round's assignments, and makes each project hold exactly the tasks that are due."""

    workspace: Workspace
    studio: Studio
    judged: Mapping[str, Judged]
    progress: Progress

    @cached_property
    def _wording(self) -> FormWording:
        return FormWording.of(self.workspace)

    def store(
        self, plan: RoundPlan, queued: Mapping[tuple[str, str], Sequence[QueuedTask]]
    ) -> None:
        """Store the plan's assignments, and which of their projects are still to be made."""
        needed = {
            (a.annotator, form_for(self.judged[a.item].item.kind, a.purpose).name)
            for a in plan.changed.values()
            if not a.closed
        }
        with self.workspace.db.transaction():
            self.workspace.ballots.assign(plan.changed.values())
            for name, form in needed - queued.keys():
                note_unmade(self.workspace, name, form, unmade=True)

    def send(
        self,
        plan: RoundPlan,
        queued: Mapping[tuple[str, str], Sequence[QueuedTask]],
        forms: Sequence[TaskForm],
        only: Sequence[str] | None = None,
    ) -> list[Queue]:
        """`queued` must hold every project of everyone, or of the `only` people to send to."""
        # Stored before anything is sent: a rerun then has only to fill in what is missing.
        self.store(plan, queued)
        queues = []
        for name in [*self.workspace.ballots.annotators(), BUILDER] if only is None else only:
            due = defaultdict(list)
            for a in plan.open[name].values():
                due[form_for(self.judged[a.item].item.kind, a.purpose)].append(a)
            given_up = self._use_first_project(name, [f for f in forms if due[f]], due, queued)
            for form in forms:
                if due[form] or ((name, form.name) in queued and form.name != given_up):
                    self.progress(f"Sending tasks to {name}")
                    there = queued.get((name, form.name), [])
                    queues.append(self._bring_up_to_date(name, form, due[form], there))
        return queues

    def _use_first_project(
        self,
        name: str,
        wanted: Sequence[TaskForm],
        due: Mapping[TaskForm, Sequence[Assignment]],
        queued: Mapping[tuple[str, str], Sequence[QueuedTask]],
    ) -> str | None:
        """On an existing server, the link from `invite` leads to one project, made before anyone
        knew what the person would be asked. If their first tasks are of another form, such as the
        baseline, that project takes it. Gives the name of the form that it had."""
        own = [form for owner, form in queued if owner == name]
        if not (self.workspace.settings.annotate.url and wanted and len(own) == 1):
            return None
        project = self.studio.project(name, own[0])
        needed = any(form.name == own[0] and tasks for form, tasks in due.items())
        if project is None or needed or queued[name, own[0]] or self.studio.answered(project):
            return None
        self.studio.change_form(project, name, wanted[0].layout_in(self._wording))
        return own[0]

    def _bring_up_to_date(
        self, name: str, form: TaskForm, due: Sequence[Assignment], there: Sequence[QueuedTask]
    ) -> Queue:
        """Add the tasks that the project lacks, and take out unanswered ones that are not due:
        those recalled, and any copy that an interrupted push left. One whose clip has since been
        given another treatment is taken out and added again."""
        project = self.studio.ensure_project(name, form.layout_in(self._wording))
        with self.workspace.db.transaction():
            note_unmade(self.workspace, name, form.name, unmade=False)
            note_sent(self.workspace, name, form.name, ())
        keys, present, surplus = {a.key for a in due}, set(), []
        outdated = self._outdated(due, there)
        for task in sorted(there, key=lambda task: (not task.answered, not task.started)):
            if task.id in outdated:
                surplus.append(task.id)
                continue
            if not task.answered and (task.key in present or task.key not in keys):
                surplus.append(task.id)
            present.add(task.key)
        self.studio.delete_unanswered(project, surplus)

        # Keys are hashes, so in their order neither a task's number nor its place marks a check.
        missing = sorted((a for a in due if a.key not in present), key=lambda a: a.key)
        clips = {a.key: clips_of(self.workspace, self.judged[a.item].item) for a in missing}
        missing = [a for a in missing if all(clip.exists() for clip in clips[a.key])]
        added, crowded = len(missing), 0
        if missing and any(self.judged[a.item].item.set for a in due):
            missing, crowded = self._in_order(project, due, missing, there)
            clips = {a.key: clips_of(self.workspace, self.judged[a.item].item) for a in missing}
        files = list(dict.fromkeys(clip for a in missing for clip in clips[a.key]))
        urls, recordings = self.studio.clip_urls(files, self.progress), self.workspace.footage.all()
        tasks = []
        for a in missing:
            item, votes, _ = self.judged[a.item]
            audible = recordings[str(item.clip.recording)].info.has_audio
            videos = [urls[clip.name] for clip in clips[a.key]]
            tasks.append(form.data(FormTask(item, a, votes, videos, audible, self._wording)))
        self.studio.add_tasks(project, tasks)
        note_sent(self.workspace, name, form.name, (keys & present).union(a.key for a in missing))
        link = self.studio.link(project)
        personal = personal_link(self.workspace, self.studio.url, name)
        return Queue(name, form.name, form.title, len(due), added, link, crowded, personal)

    def _outdated(self, due: Sequence[Assignment], there: Sequence[QueuedTask]) -> set[int]:
        items = {a.key: self.judged[a.item].item for a in due}
        return {
            task.id
            for task in there
            if not task.answered
            and task.key in items
            and treated_otherwise(task.clips, clips_of(self.workspace, items[task.key]))
        }

    def _in_order(
        self,
        project: int,
        due: Sequence[Assignment],
        missing: Sequence[Assignment],
        there: Sequence[QueuedTask],
    ) -> tuple[list[Assignment], int]:
        """The tasks to add, with no sibling straight after another, and how many are even so.

        Label Studio's own shuffle would now and then put two together, so the project is told to
        keep our order. New checks would then come last. To hide them, the far end of the queue is
        taken out and added again with them.
        """
        self.studio.keep_order(project)
        by_key = {a.key: a for a in due}
        waiting = (
            [t for t in self.studio.unanswered(project) if t["data"].get("key") in by_key]
            if there
            else []
        )
        moved = []
        if any(a.purpose == "check" for a in missing):
            shown = (
                (t, self.judged[by_key[t["data"]["key"]].item].item)
                for t in waiting[_ON_SCREEN_SOON:]
            )
            moved = [
                t
                for t, item in shown
                if not t["drafts"] and all(map(Path.exists, clips_of(self.workspace, item)))
            ]
            self.studio.delete_unanswered(project, [task["id"] for task in moved])
        gone = {task["id"] for task in moved}
        staying = [by_key[task["data"]["key"]] for task in waiting if task["id"] not in gone]
        tasks = {a.key: a for a in (*missing, *(by_key[task["data"]["key"]] for task in moved))}
        sets = {key: set_key(self.judged[a.item].item) for key, a in by_key.items()}
        last = sets[staying[-1].key] if staying else None
        order = apart({key: sets[key] for key in tasks}, after=last)
        return [tasks[key] for key in order], in_a_row([last, *map(sets.get, order)])
