"""Chooses which questions to ask next, so that no task and no answer outweighs the others."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from firsthand.recipes.sound.clips import CaptionedClip, SoundClip
from firsthand.recipes.sound.question_templates import (
    CAUSE,
    COUNTING,
    RECIPE,
    SOURCE,
    SPATIAL,
    PlannedQuestion,
    TemplateQuestion,
    templates_for,
)
from firsthand.schemas import Item
from firsthand.workspace import Workspace

_GISTS = "sound-gists"
_SPARE_TEMPLATES = 2


@dataclass
class _ClipQueue:
    """The room for one task's questions about one clip, and the templates not yet tried for it."""

    room: int
    jobs: list[PlannedQuestion]


class AnswerBalance:
    """Queues the questions of `tasks`, and counts the items of this run and earlier ones by task
    and by answer."""

    def __init__(self, workspace: Workspace, tasks: Sequence[str]) -> None:
        self._workspace, self._settings = workspace, workspace.settings.sound
        self._queues: dict[str, dict[str, _ClipQueue]] = {task: {} for task in tasks}
        self._ids, self._asked = set(workspace.items.ids()), Counter[tuple[object, ...]]()
        self._tasks: Counter[str] = Counter()
        self._gists: Counter[tuple[str, str | None]] = Counter()
        gists, withdrawn = workspace.db.notes(_GISTS), workspace.items.withdrawn()
        for item in workspace.items.all("open"):
            if item.origin.recipe == RECIPE and item.task:
                self._asked[item.clip.recording, item.clip.start, item.clip.end, item.task] += 1
                if item.id not in withdrawn:
                    self._tasks[item.task] += 1
                    self._gists[item.task, gists.get(item.id)] += 1

    @property
    def total(self) -> int:
        return self._tasks.total()

    def asked(self, task: str) -> int:
        return self._tasks[task]

    @property
    def blocked(self) -> int:
        """The clips whose counts are all too common to ask."""
        return sum(
            bool(queue.room and queue.jobs) for queue in self._queues.get(COUNTING, {}).values()
        )

    def room(self, clip: SoundClip, task: str) -> int:
        """How many more questions of this task `sound.per_task` allows the clip."""
        shown = clip.footage
        asked = self._asked[shown.recording.id, shown.start, shown.end, task]
        return max(0, self._allowed(clip) - asked)

    def _allowed(self, clip: SoundClip) -> int:
        return self._settings.per_task * clip.minutes

    def offer(self, captioned: CaptionedClip) -> list[str]:
        """Queue a clip's templates. Returns the reason for each task that has none."""
        by_task: defaultdict[str, dict[str, PlannedQuestion]] = defaultdict(dict)
        for job in (PlannedQuestion(captioned, template) for template in templates_for(captioned)):
            by_task[job.template.task].setdefault(job.id, job)
        reasons = []
        for task, queues in self._queues.items():
            jobs = _varied(by_task[task].values())
            if room := self.room(captioned.clip, task):
                if not jobs:
                    reasons.append(_why_not(captioned, task))
                # The same templates in every run, so a rerun finds its failures in the cache.
                most = (
                    None if task == COUNTING else self._allowed(captioned.clip) + _SPARE_TEMPLATES
                )
                queues[captioned.clip.name] = _ClipQueue(
                    room, [j for j in jobs[:most] if j.id not in self._ids]
                )
        return reasons

    def take(self, most: float) -> list[PlannedQuestion]:
        """From the emptiest task first, the question whose answer has been given least often."""
        tasks, gists = self._tasks.copy(), self._gists.copy()
        free = {task: dict(queues) for task, queues in self._queues.items()}
        taken: list[PlannedQuestion] = []
        while free and len(taken) < most:
            task = min(free, key=tasks.__getitem__)
            open_ = [job for queue in free[task].values() if queue.room for job in queue.jobs]
            job = min(open_, key=lambda job: _uses(gists, job.template), default=None)
            if job is None or (task == COUNTING and self._common(job.template, tasks, gists)):
                del free[task]
                continue
            free[task].pop(job.captioned.clip.name).jobs.remove(job)
            tasks[task] += 1
            gists[task, job.template.gist] += 1
            taken.append(job)
        return taken

    def admit(self, job: PlannedQuestion, item: Item) -> bool:
        """Count an item in. False if its count has become too common, as others were dropped."""
        template, queues = job.template, self._queues[job.template.task]
        queue = queues[job.captioned.clip.name]
        if template.task == COUNTING and self._common(template, self._tasks, self._gists):
            queue.jobs.append(job)
            return False
        self._workspace.db.note(_GISTS, item.id, template.gist)
        self._tasks[template.task] += 1
        self._gists[template.task, template.gist] += 1
        queue.room -= 1
        if not queue.room:
            del queues[job.captioned.clip.name]
        return True

    def _common(
        self,
        template: TemplateQuestion,
        tasks: Counter[str],
        gists: Counter[tuple[str, str | None]],
    ) -> bool:
        return _uses(gists, template) >= self._settings.max_count_share * (tasks[COUNTING] + 1)


def _uses(gists: Counter[tuple[str, str | None]], template: TemplateQuestion) -> int:
    return gists[template.task, template.gist] if template.gist else 0


def _varied(jobs: Iterable[PlannedQuestion]) -> list[PlannedQuestion]:
    """One of each gist before a second of any."""
    met: Counter[str | None] = Counter()
    ranked = []
    for job in jobs:
        ranked.append((met[job.template.gist], job))
        met[job.template.gist] += 1
    return [job for _, job in sorted(ranked, key=lambda pair: pair[0])]


def _why_not(captioned: CaptionedClip, task: str) -> str:
    if task in (SOURCE, CAUSE) and not captioned.heard:
        return "cannot-hear"
    return (
        "channels-alike"
        if task == SPATIAL and not captioned.clip.facts.stereo
        else "nothing-to-ask"
    )
