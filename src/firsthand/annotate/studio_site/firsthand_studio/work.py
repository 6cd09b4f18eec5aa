"""What one person has done and has left, counted in Label Studio's own tables."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Count
from tasks.models import Annotation, Task

from firsthand_studio.roster import Member


@dataclass(frozen=True)
class ProjectWork:
    """The tasks of one project. Those that were skipped are among the `done`."""

    id: int
    title: str
    done: int
    left: int

    @property
    def address(self) -> str:
        return f"/projects/{self.id}/data?labeling=1"


@dataclass(frozen=True)
class PersonalWork:
    """All of a person's projects, in the order to work in."""

    projects: list[ProjectWork]

    @property
    def done(self) -> int:
        return sum(project.done for project in self.projects)

    @property
    def left(self) -> int:
        return sum(project.left for project in self.projects)

    def next_project(self, after: int | None = None) -> ProjectWork | None:
        """The first with a task left. `after` is one that has just had no task to show.

        If that one has tasks left all the same, someone else has them open. Only later projects
        are then tried, so that nobody is sent round in a circle.
        """
        waiting = [project for project in self.projects if project.left]
        ids = [project.id for project in waiting]
        return next(iter(waiting[ids.index(after) + 1 :] if after in ids else waiting), None)


def work_of(member: Member, user: Any) -> PersonalWork:
    forms = member.projects()
    tasks = Task.objects.filter(project__in=list(forms)).order_by()
    own = Annotation.objects.filter(project__in=list(forms), completed_by=user).values("task")
    done = _by_project(tasks.filter(pk__in=own))
    # As in Label Studio's stream, which offers no task that someone else has answered.
    left = _by_project(tasks.filter(is_labeled=False).exclude(pk__in=own))
    return PersonalWork(
        [
            ProjectWork(id_, form["title"] or form["name"], done.get(id_, 0), left.get(id_, 0))
            for id_, form in forms.items()
        ]
    )


def _by_project(tasks: Any) -> dict[int, int]:
    return dict(tasks.values_list("project").annotate(Count("pk")))
