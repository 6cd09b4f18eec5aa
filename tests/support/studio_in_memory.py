"""A Label Studio that keeps its projects in memory, for tests that push many rounds.

`push` and `pull` run as they are. The tests that use the real server show that it acts like this.
"""

from collections import defaultdict
from contextlib import nullcontext
from itertools import count

from support.studio import result

from firsthand.annotate import pull_votes, push_tasks


class StudioInMemory:
    url = "http://studio.invalid"

    def __init__(self, workspace, monkeypatch):
        self._workspace, self._ids = workspace, count(1)
        self._projects, self._tasks = {}, defaultdict(list)
        for module in (push_tasks, pull_votes):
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

    def submit(self, a, skip=False, **controls):
        user = self.users()[self._workspace.ballots.find_annotator(a.annotator).email]
        note = {"id": next(self._ids), "completed_by": user, "created_at": "2026-01-01"}
        note |= {"result": result(**controls), "was_cancelled": skip}
        self._task(a)["annotations"].append(note)

    # What firsthand calls

    def users(self):
        people = self._workspace.ballots.annotators().values()
        return {person.email: number for number, person in enumerate(people, 2)}

    def own_id(self):
        return 1

    def project(self, owner, form):
        return self._projects.get((owner, form))

    def ensure_project(self, owner, layout):
        return self._projects.setdefault((owner, layout.name), next(self._ids))

    def link(self, project):
        return f"{self.url}/projects/{project}"

    def clip_urls(self, clips, progress):
        return {clip.name: f"{self.url}/{clip.name}" for clip in clips}

    def answered(self, project):
        return [task for task in self._tasks[project] if task["annotations"]]

    def unanswered(self, project):
        return [task for task in self._tasks[project] if not task["annotations"]]

    def add_tasks(self, project, tasks):
        for data in tasks:
            self._tasks[project].append({"id": next(self._ids), "data": data, "annotations": []})

    def delete_unanswered(self, project, tasks):
        kept = (t for t in self._tasks[project] if t["annotations"] or t["id"] not in tasks)
        self._tasks[project] = list(kept)
