"""A Label Studio that keeps its projects in memory, for tests that push many rounds.

`push` and `pull` run as they are. The tests that use the real server show that it acts like this.
"""

from collections import defaultdict
from contextlib import nullcontext
from copy import deepcopy
from itertools import count

from support.studio import result

from firsthand.annotate import crowd, pull_votes, push_tasks
from firsthand.schemas import BUILDER


class StudioInMemory:
    url = "http://studio.invalid"

    def __init__(self, workspace, monkeypatch):
        self._workspace, self._ids = workspace, count(1)
        self._projects, self._tasks = {}, defaultdict(list)
        for module in (crowd, push_tasks, pull_votes):
            monkeypatch.setattr(module, "connect", lambda *_: nullcontext(self))

    def waiting(self):
        """The assignment of each unanswered task, which must lie in its own annotator's project."""
        assigned, found = {a.key: a for a in self._workspace.ballots.assignments()}, []
        for (owner, _), project in self._projects.items():
            own = [assigned[task["data"]["key"]] for task in self.unanswered(project)]
            assert {a.annotator for a in own} <= {owner}
            found += own
        return found

    def _task(self, a):
        return next(t for own in self._tasks.values() for t in own if t["data"]["key"] == a.key)

    def begin(self, a):
        self._task(a)["drafts"] = True

    def submit(self, a, skip=False, at=None, **controls):
        task = self._touch(a, a.annotator)
        note = {"id": next(self._ids), "completed_by": self._user(a.annotator)}
        task["annotations"].append(note | {"created_at": at or task["updated_at"]})
        self.edit(a, skip, **controls)
        task["drafts"] = False

    def edit(self, a, skip=False, by=None, **controls):
        """Change the task's last annotation in place, as the buttons Update and Skip do."""
        task = self._touch(a, by or a.annotator)
        note = task["annotations"][-1]
        note |= {"result": result(**controls), "was_cancelled": skip}
        note |= {"updated_at": task["updated_at"], "updated_by": self._user(by or a.annotator)}

    def unskip(self, a):
        self.delete_answer(a, by=a.annotator)
        self.begin(a)

    def delete_answer(self, a, by=BUILDER):
        self._touch(a, by)["annotations"].pop()

    def delete_task(self, a):
        for tasks in self._tasks.values():
            tasks[:] = [task for task in tasks if task["data"]["key"] != a.key]

    def holds(self, a):
        return any(t["data"]["key"] == a.key for own in self._tasks.values() for t in own)

    def _user(self, name):
        if name == BUILDER:
            return self.own_id()
        return self.users()[self._workspace.ballots.find_annotator(name).email]

    def _touch(self, a, by):
        task, now = self._task(a), f"2026-01-01T00:00:00.{next(self._ids):06}Z"
        task |= {"updated_at": now, "updated_by": [{"user_id": self._user(by)}]}
        return task

    # What firsthand calls

    def users(self):
        people = self._workspace.ballots.annotators().values()
        return {person.email: number for number, person in enumerate(people, 2)}

    def ensure_user(self, email):
        return len(self.users()) + 2

    def own_id(self):
        return 1

    def project(self, owner, form):
        return self._projects.get((owner, form))

    def ensure_project(self, owner, layout):
        return self._projects.setdefault((owner, layout.name), next(self._ids))

    def keep_order(self, project):
        pass

    def link(self, project):
        return f"{self.url}/projects/{project}"

    def clip_urls(self, clips, progress):
        return {clip.name: f"{self.url}/{clip.name}" for clip in clips}

    def answered(self, project):
        return deepcopy([task for task in self._tasks[project] if task["annotations"]])

    def last_change(self, project):
        times = [task["updated_at"] for task in self._tasks[project] if task["annotations"]]
        return f"{len(times)} {max(times, default='')}"

    def unanswered(self, project):
        return [{"drafts": False} | t for t in self._tasks[project] if not t["annotations"]]

    def add_tasks(self, project, tasks):
        for data in tasks:
            self._tasks[project].append({"id": next(self._ids), "data": data, "annotations": []})

    def delete_unanswered(self, project, tasks):
        kept = (t for t in self._tasks[project] if t["annotations"] or t["id"] not in tasks)
        self._tasks[project] = list(kept)
