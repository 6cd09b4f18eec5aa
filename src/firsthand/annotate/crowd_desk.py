"""Takes a crowd worker one step on each time they come to their page: enrols them, stores their
answers, grades their practice, deals their share, or ends their visit.

Each step is worked out afresh from the store, so one that was killed is simply done again.
"""

import math
import re
import time
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count
from typing import Literal, NamedTuple

from firsthand.annotate.api_client import Studio
from firsthand.annotate.clips import clips_of
from firsthand.annotate.crowd_records import Crowd, CrowdStore, CrowdWorker, WorkerEnding
from firsthand.annotate.crowd_shares import Known, SharePlan
from firsthand.annotate.form import installed_forms, items_on_hold
from firsthand.annotate.project_sync import ProjectSync
from firsthand.annotate.pull_votes import QueuedTask, note_sent, read_projects
from firsthand.annotate.roster import write_roster
from firsthand.annotate.team import known_answers
from firsthand.media import CLIPS
from firsthand.schemas import Annotator, quiet
from firsthand.schemas.vote import WORKING_STATES, AnnotatorState
from firsthand.verify import Judged, judge
from firsthand.workspace import Workspace
from firsthand.workspace.ballots import current_acts

# Whatever the setting allows, an id is harmless in a page, a terminal and a spreadsheet.
_SAFE_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")
_Queued = dict[tuple[str, str], list[QueuedTask]]
CrowdPage = WorkerEnding | Literal["practice", "share", "stopped", "no-work", "bad-id"]


@dataclass(frozen=True)
class CrowdStep:
    """The page that a worker is to see. It has an `email` only while they have `tasks` to do, and
    a `code` only when they have finished."""

    page: CrowdPage
    email: str | None = None
    tasks: int = 0
    code: str | None = None


class _PoolState(NamedTuple):
    plan: SharePlan
    judged: dict[str, Judged]
    known: Known


def last_answer_at(workspace: Workspace, name: str) -> float | None:
    stamps = (datetime.fromisoformat(v.cast_at) for v in workspace.ballots.history(annotator=name))
    return max((at.replace(tzinfo=at.tzinfo or UTC).timestamp() for at in stamps), default=None)


def stopped_with_tasks(workspace: Workspace) -> list[str]:
    """The workers whom `leave` or `exclude` stopped, and whose tasks have not been taken back."""
    people, workers = workspace.ballots.annotators(), CrowdStore(workspace).workers().values()
    stopped = {
        w.name for w in workers if not w.ending and people[w.name].state not in WORKING_STATES
    }
    waiting = workspace.ballots.open_assignments() if stopped else []
    return sorted(stopped & {a.annotator for a in waiting})


def crowd_warnings(workspace: Workspace, votes: int, known: int) -> list[str]:
    """What `push` says if the crowd cannot be tested, or is too small for these `votes`."""
    settings, warnings = workspace.settings, []
    if votes and known // 2 < (wanted := settings.annotate.practice_items):
        warnings.append(
            f"Crowd workers get {known // 2} of {wanted} practice items, as practice takes at most "
            f"half of the known ones. `annotate vouch` for {2 * wanted - known} more."
        )
    people = workspace.ballots.annotators().values()
    free = settings.crowd.places - sum(p.crowd and p.state != "practising" for p in people)
    if votes > max(0, free) * settings.crowd.share:
        warnings.append(
            f"{votes:,} votes need at least {math.ceil(votes / settings.crowd.share):,} more "
            f"workers, and there is room for {max(0, free):,}. Raise crowd.places or crowd.share."
        )
    return warnings


class CrowdDesk:
    """The caller holds the workspace's `annotate` lock. Only the projects of the worker who has
    come are read, and once those of each worker whose time has run out."""

    def __init__(self, workspace: Workspace, studio: Studio) -> None:
        self._workspace, self._studio, self._ballots = workspace, studio, workspace.ballots
        self._store, self._settings = CrowdStore(workspace), workspace.settings.crowd

    def visit(self, worker_id: str) -> CrowdStep:
        if not (crowd := self._store.crowd()):
            return CrowdStep("no-work")
        known = self._store.workers().values()
        worker = next((w for w in known if w.worker_id.lower() == worker_id.lower()), None)
        if not (worker or self._is_well_formed(worker_id)):
            return CrowdStep("bad-id")
        self.end_overdue()
        if worker:
            step = self._resume(self._store.workers()[worker.name], crowd)
        else:
            step = self._enrol(worker_id, crowd)
        write_roster(self._workspace)
        return step

    def _is_well_formed(self, worker_id: str) -> bool:
        pattern = re.compile(self._settings.id_pattern, re.IGNORECASE)
        return bool(_SAFE_ID.fullmatch(worker_id) and pattern.fullmatch(worker_id))

    def _enrol(self, worker_id: str, crowd: Crowd) -> CrowdStep:
        """No one is taken on for whom there may be nothing left after their practice."""
        if not crowd.open or len(self._store.workers()) >= self._settings.places:
            return CrowdStep("no-work")
        state = self._pool_state()
        if state.plan.workers_needed(self._settings.share) <= self._practising():
            return CrowdStep("no-work")
        people = self._ballots.annotators()
        number = next(n for n in count(1) if f"crowd:{n}" not in people)
        name, email = f"crowd:{number}", f"{number}@crowd.firsthand.localhost"
        person = Annotator(
            name=name,
            email=email,
            user_id=self._studio.ensure_user(email),
            cast_by=crowd.cast_by,
            state="practising",
            crowd=True,
        )
        now = time.time()
        worker = CrowdWorker(name=name, worker_id=worker_id, arrived_at=now, dealt_at=now)
        with self._workspace.db.transaction():
            self._ballots.put_annotator(person)
            self._store.put_worker(worker)
        return self._advance(worker, person, crowd, state, {})

    def _practising(self) -> int:
        return sum(p.crowd and p.state == "practising" for p in self._ballots.annotators().values())

    def _resume(self, worker: CrowdWorker, crowd: Crowd) -> CrowdStep:
        person = self._ballots.annotators()[worker.name]
        if worker.ending == "failed" and person.state == "active":  # the builder admitted them
            worker = worker.model_copy(update={"ending": None})
        if worker.ending:
            return self._last_page(worker.ending, crowd)
        if person.state not in WORKING_STATES:
            return CrowdStep("stopped")
        queued = self._read([worker.name])
        return self._advance(worker, person, crowd, self._pool_state(), queued)

    def _advance(
        self,
        worker: CrowdWorker,
        person: Annotator,
        crowd: Crowd,
        state: _PoolState,
        queued: _Queued,
    ) -> CrowdStep:
        name, (plan, judged, known) = worker.name, state
        plan.take_back_unshowable(name)
        had_tasks, practising = bool(plan.open[name]), person.state == "practising"
        ending: WorkerEnding | None = None
        if practising and not had_tasks:
            if not (marks := self._practice_marks(name)):
                plan.deal_practice(name, known)
            elif sum(marks) / len(marks) < self._workspace.settings.annotate.practice_pass:
                ending = "failed"
        if not (ending or plan.open[name] or plan.was_dealt_share(name)) and crowd.open:
            to_come = self._settings.places - len(self._store.workers())
            to_come = max(0, to_come) + self._practising() - practising
            plan.deal_share(name, self._settings.share, known, workers_to_come=to_come)
        if not (tasks := list(plan.open[name].values())):
            self._ballots.assign(plan.changed.values())
            if not self._ballots.assignments(annotator=name):
                return CrowdStep("no-work")
            self._end(worker, ending or "finished")
            return self._last_page(ending or "finished", crowd)

        practising = tasks[0].purpose == "practice"
        sync = ProjectSync(self._workspace, self._studio, judged, quiet)
        if not had_tasks:
            with self._workspace.db.transaction():
                self._store.put_worker(worker.model_copy(update={"dealt_at": time.time()}))
                self._set_state(name, "practising" if practising else "active")
                sync.store(plan, queued)
        sync.send(plan, queued, installed_forms(), only=[name])
        return CrowdStep("practice" if practising else "share", person.email, len(tasks))

    def _last_page(self, ending: WorkerEnding, crowd: Crowd) -> CrowdStep:
        return CrowdStep(ending, code=self._store.code(crowd) if ending == "finished" else None)

    def _practice_marks(self, name: str) -> list[bool]:
        """A skip counts as wrong: otherwise one lucky answer would be a pass."""
        given = {v.task: v.answer for v in current_acts(self._ballots.history(annotator=name))}
        own = (a for a in self._ballots.assignments(annotator=name) if a.purpose == "practice")
        return [given.get(a.key) == a.expected for a in own if a.closed != "recalled"]

    def _pool_state(self) -> _PoolState:
        workspace, pool = self._workspace, self._store.pool()
        on_hold = items_on_hold(workspace)
        entries = [e for e in judge(workspace, questions=pool) if e.item.id not in on_hold]
        plan = SharePlan.of(workspace, entries)
        cut = {path.name for path in (workspace.media / CLIPS).glob("*")}
        plan.draw_from(pool, lambda item: cut.issuperset(c.name for c in clips_of(workspace, item)))
        judged = {entry.item.id: entry for entry in entries}
        return _PoolState(plan, judged, known_answers(workspace, entries))

    def _read(self, names: Collection[str]) -> _Queued:
        return read_projects(self._workspace, self._studio, quiet, queues=True, only=names)[1]

    def _at_work(self) -> list[CrowdWorker]:
        people = self._ballots.annotators()
        unended = (worker for worker in self._store.workers().values() if not worker.ending)
        return [worker for worker in unended if people[worker.name].state in WORKING_STATES]

    def _is_overdue(self, worker: CrowdWorker) -> bool:
        since = max(worker.dealt_at, last_answer_at(self._workspace, worker.name) or 0)
        return time.time() - since > 60 * self._settings.idle_minutes

    def catch_up(self) -> None:
        """Store the answers of everyone who is still at work."""
        self._read([worker.name for worker in self._at_work()])
        self.end_overdue()

    def end_overdue(self) -> None:
        """Take back the open tasks of those who have given no answer for too long.

        The answers of those whom the builder stopped are read first, or their tasks would be
        dealt again as if they were unanswered.
        """
        if stopped := stopped_with_tasks(self._workspace):
            self._read(stopped)
        if not (suspects := list(filter(self._is_overdue, self._at_work()))):
            return
        queued = self._read([worker.name for worker in suspects])
        if not (overdue := {w.name: w for w in suspects if self._is_overdue(w)}):
            return
        # The tasks go first and are then read again, so an answer that comes in this very moment
        # is stored, and its item is not given to a fourth person.
        for (name, form), tasks in queued.items():
            if name in overdue and (project := self._studio.project(name, form)) is not None:
                note_sent(self._workspace, name, form, ())  # so they are not reported as lost
                self._studio.delete_unanswered(project, [t.id for t in tasks if not t.answered])
        self._read(overdue)
        waiting = self._ballots.open_assignments()
        for name, worker in overdue.items():
            left = [a for a in waiting if a.annotator == name]
            dealt = any(a.purpose == "vote" for a in self._ballots.assignments(annotator=name))
            with self._workspace.db.transaction():
                self._ballots.assign(a.model_copy(update={"closed": "recalled"}) for a in left)
                self._end(worker, "finished" if dealt and not left else "late")
        write_roster(self._workspace)

    def _end(self, worker: CrowdWorker, ending: WorkerEnding) -> None:
        """Their login ends too, so no one who learns their id can change their answers."""
        with self._workspace.db.transaction():
            self._store.put_worker(worker.model_copy(update={"ending": ending}))
            self._set_state(worker.name, "left")

    def _set_state(self, name: str, state: AnnotatorState) -> None:
        """`leave` and `exclude` take no lock, and what they have just set stands."""
        if (person := self._ballots.annotators()[name]).state in WORKING_STATES:
            self._ballots.put_annotator(person.model_copy(update={"state": state}))
