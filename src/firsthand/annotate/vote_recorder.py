"""From Label Studio's annotations to stored votes and rulings, which are only appended."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal

from firsthand.annotate.form import FormTask, TaskForm, form_for, items_on_hold
from firsthand.annotate.form_values import FormValues, JsonObject
from firsthand.schemas import BUILDER, Annotator, Assignment, Item, Ruling, Vote, digest
from firsthand.workspace import Workspace
from firsthand.workspace.ballots import duty


@dataclass(frozen=True)
class Problem:
    """An annotation, project or file whose votes could not be counted, and why."""

    annotator: str
    item: str | None
    code: str
    detail: str


@dataclass
class Pulled:
    """What was new, and the `total` of votes that now count. Checks are among the `votes`,
    and `answers` are those of the baseline."""

    votes: int = 0
    answers: int = 0
    edits: int = 0
    skips: int = 0
    rulings: int = 0
    rewrites: int = 0
    total: int = 0
    problems: list[Problem] = field(default_factory=list)


class VoteRecorder:
    """Stores the annotations that are new, and gathers in `result` what it stored or refused."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._ballots = workspace, workspace.ballots
        self._revision = cache(workspace.items.revision)
        self._assignments = {a.key: a for a in self._ballots.assignments()}
        builder = int(workspace.db.notes("workspace").get("builder-id", 0))
        self._people = self._ballots.annotators()
        self._people[BUILDER] = Annotator(name=BUILDER, email="", user_id=builder)
        self._first: dict[tuple[str, int, str, str], str] = {}
        self._latest: dict[str, Vote | Ruling] = {}
        self._met: defaultdict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
        for acts in (self._ballots.history(), self._ballots.ruling_history()):
            for act in acts:
                self._remember(act)
        self.on_hold = items_on_hold(workspace)
        self.result = Pulled()

    def assignment(self, task: JsonObject) -> Assignment | None:
        return self._assignments.get(str(task["data"].get("key")))

    def form(self, a: Assignment) -> TaskForm:
        return form_for(self._revision(a.item, a.revision).kind, a.purpose)

    def record(self, tasks: Iterable[JsonObject]) -> None:
        """Store what is new in these tasks, all of it or none."""
        done = [(note, task["data"]["key"]) for task in tasks for note in task["annotations"]]
        with self._workspace.db.transaction():
            for note, key in sorted(done, key=lambda pair: pair[0]["id"]):
                self._take(note, self._assignments[key])

    def finish(self) -> Pulled:
        self.result.total = sum(map(len, self._ballots.votes().values()))
        return self.result

    def _remember(self, act: Vote | Ruling) -> None:
        self._first.setdefault(duty(act), act.annotation)
        self._latest[act.annotation] = act
        question = self._revision(act.item, act.revision).question_id
        self._met[act.annotator, question].append((act.cast_at, act.task))

    def _log(self, kind: str, detail: str, note: JsonObject, a: Assignment) -> bool:
        """Keep the annotation itself in an event. False if that was done before."""
        once = digest(kind, a.key, note["id"], _values(note["result"]))
        details = {"annotator": a.annotator, "detail": detail, "annotation": note}
        return self._workspace.db.log(kind, a.item, once=once, **details)

    def _close(self, a: Assignment, why: Literal["skipped", "spoiled"]) -> None:
        """Label Studio will not show the task again, so the next push must ask someone anew."""
        if not a.closed and duty(a) not in self._first:
            self._assignments[a.key] = a.model_copy(update={"closed": why})
            self._ballots.assign([self._assignments[a.key]])

    def _report(self, code: str, detail: str, note: JsonObject, a: Assignment) -> None:
        self._close(a, "spoiled")
        if self._log(code, detail, note, a):
            self.result.problems.append(Problem(a.annotator, a.item, code, detail))

    def _take(self, note: JsonObject, a: Assignment) -> None:
        person, item = self._people[a.annotator], self._revision(a.item, a.revision)
        own = person.user_id, person.email
        if note["completed_by"] not in own:
            self._report("wrong-annotator", "someone else answered; it does not count", note, a)
        elif note["was_cancelled"]:
            self._met[a.annotator, item.question_id].append((note["created_at"], a.key))
            self.result.skips += self._log("skipped", "the task was skipped", note, a)
            self._close(a, "skipped")
        elif note.get("updated_by") not in (None, *own):
            detail = "someone else changed the answer; the change does not count"
            self._report("edited-by-another", detail, note, a)
        else:
            try:
                act, rewritten = self._read(note, a, item)
            except ValueError as error:
                self._report("invalid-vote", f"{error}; it does not count", note, a)
            else:
                self._store(act, rewritten, note, a)

    def _read(
        self, note: JsonObject, a: Assignment, item: Item
    ) -> tuple[Vote | Ruling, Item | None]:
        seconds, at = note.get("lead_time"), str(note["created_at"])
        timed = isinstance(seconds, int | float) and math.isfinite(seconds) and seconds >= 0
        common: JsonObject = {
            "item": a.item,
            "revision": a.revision,
            "annotator": a.annotator,
            "purpose": a.purpose,
            "cast_by": self._people[a.annotator].cast_by,
            "task": a.key,
            "annotation": f"{a.key}:{note['id']}",
            "cast_at": at,
            "updated_at": str(note.get("updated_at") or at),
            "seconds": seconds if timed else None,
        }
        form, values = self.form(a), FormValues(note["result"])
        if a.purpose == "adjudicate":
            cast = [vote for vote in self._ballots.history(a.item) if vote.revision == a.revision]
            fields, rewritten = form.read(values, FormTask(item, a, cast))
            return Ruling(**common, **fields), rewritten
        met = any(t < at and key != a.key for t, key in self._met[a.annotator, item.question_id])
        fields = form.read(values, FormTask(item, a)).fields
        return Vote(**common, **fields, seen_before=met, round=a.round), None

    def _store(
        self, act: Vote | Ruling, rewritten: Item | None, note: JsonObject, a: Assignment
    ) -> None:
        before = self._latest.get(act.annotation)
        said = {"answer", "fits", "typed", "time", "tags", "turns", "action", "comment"}
        if before and before.model_dump(include=said) == act.model_dump(include=said):
            return
        if before and act.updated_at < before.updated_at:  # an export from before the edit
            return
        # A flat export does not say who made a change, so it cannot overrule what is stored.
        if before and "updated_by" not in note:
            detail = "it differs from the stored answer; import the JSON export to apply the edit"
            self._report("unattributed-edit", detail, note, a)
            return
        self._ballots.append(act)
        self._remember(act)
        if self._first[duty(act)] != act.annotation:
            self._report("double-vote", "they answered twice; the first answer counts", note, a)
        elif rewritten:
            self._rewrite(rewritten, note, a)
        elif before:
            self.result.edits += 1
        elif isinstance(act, Ruling):
            self.result.rulings += 1
        elif act.purpose == "baseline":
            self.result.answers += 1
        else:
            self.result.votes += 1

    def _rewrite(self, rewritten: Item, note: JsonObject, a: Assignment) -> None:
        if self._workspace.items.find(a.item).revision != a.revision:
            self._report("stale-rewrite", "the item has changed since; it is not applied", note, a)
            return
        self._workspace.items.put(rewritten)
        self._log("rewritten", f"the adjudicator made revision {a.revision + 1}", note, a)
        self.result.rewrites += 1


def _values(result: Any) -> Any:
    """A result without its ids and order, which differ from one kind of export to another."""
    try:
        return sorted(str((part["from_name"], part["value"])) for part in result)
    except (KeyError, TypeError):
        return result
