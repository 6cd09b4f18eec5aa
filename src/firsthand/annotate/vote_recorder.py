"""From Label Studio's annotations to stored votes and rulings, which are only appended."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cache
from typing import Any, Literal

from firsthand.annotate.crowd_records import CrowdStore, without_own_id
from firsthand.annotate.form import FormTask, TaskForm, form_for, items_on_hold
from firsthand.annotate.form_values import FormValues, JsonObject
from firsthand.annotate.pull_counts import Problem, Pulled, count_stored
from firsthand.annotate.rewrites import as_rewritten, edited_since, follow_ruling
from firsthand.annotate.roster import GUARD_MARK
from firsthand.schemas import BUILDER, Annotator, Assignment, Item, Ruling, Vote, digest
from firsthand.workspace import Workspace
from firsthand.workspace.ballots import duty

__all__ = ["Problem", "Pulled", "VoteRecorder"]

_SAID = {"answer", "fits", "typed", "time", "tags", "turns", "action", "comment", "retracted"}


class VoteRecorder:
    """Stores the annotations that are new, and gathers in `result` what it stored or refused."""

    def __init__(self, workspace: Workspace, *, from_files: bool = False) -> None:
        self._workspace, self._ballots = workspace, workspace.ballots
        # Anyone can write the guard's mark into a file, or on a server that is not ours.
        self._trusts_mark = not (from_files or workspace.settings.annotate.url)
        self._revision = cache(workspace.items.revision)
        self._assignments = {a.key: a for a in self._ballots.assignments()}
        builder = int(workspace.db.notes("workspace").get("builder-id", 0))
        self._people = self._ballots.annotators()
        self._people[BUILDER] = Annotator(name=BUILDER, email="", user_id=builder)
        # For each duty, the last stored state of each of its annotations, oldest first.
        self._acts: defaultdict[tuple[str, int, str, str], dict[str, Vote | Ruling]]
        self._acts = defaultdict(dict)
        self._met: defaultdict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
        for acts in (self._ballots.history(), self._ballots.ruling_history()):
            for act in acts:
                self._remember(act)
        self._answered_before = {key for key, acts in self._acts.items() if _standing(acts)}
        self._changed: dict[str, Assignment] = {}
        self._skipped: set[str] = set()
        self._workers = CrowdStore(workspace).workers()
        self.on_hold = items_on_hold(workspace)
        self.result = Pulled()

    def assignment(self, task: JsonObject) -> Assignment | None:
        return self._assignments.get(str(task["data"].get("key")))

    def assignments(self) -> Iterable[Assignment]:
        return self._assignments.values()

    def user_id(self, name: str) -> int:
        return self._people[name].user_id

    def form(self, a: Assignment) -> TaskForm:
        return form_for(self._revision(a.item, a.revision).kind, a.purpose)

    def answer_to(self, a: Assignment) -> Vote | Ruling | None:
        """The stored answer that stands for the assignment's duty, if there is one."""
        return _standing(self._acts.get(duty(a), {}))

    def annotations_of(self, a: Assignment) -> list[str]:
        """The annotations on the assignment's own task that are stored, and not retracted."""
        acts = self._acts.get(duty(a), {}).values()
        return [act.annotation for act in acts if act.task == a.key and not act.retracted]

    def record(self, tasks: Iterable[JsonObject], deleted: Collection[str] = ()) -> None:
        """Store what is new in these tasks, all of it or none.

        Args:
            tasks: Tasks of ours, each with its annotations.
            deleted: Stored annotations that the server no longer has. Their annotator's next
                answer or skip replaces them.
        """
        done = [(note, task["data"]["key"]) for task in tasks for note in task["annotations"]]
        with self._workspace.db.transaction():
            for note, key in sorted(done, key=lambda pair: pair[0]["id"]):
                self._take(note, self._assignments[key], deleted)
                if (a := self._assignments[key]).purpose == "adjudicate":
                    self._follow(note, a)

    def reopen(self, a: Assignment) -> None:
        """The task is the person's again, as they have answered it or cancelled their skip."""
        if self._assignments[a.key].closed:
            self._set_closed(a, None)

    def take_back(self, task: JsonObject, deleted: Collection[str]) -> None:
        """Retract the task's stored answer, which its annotator has turned back into a draft."""
        a = self._assignments[task["data"]["key"]]
        note = {"id": f"draft {task['updated_at']}", "created_at": task["updated_at"], "result": []}
        if lost := self._retract_deleted(note, a, deleted):
            self._report_if_stale(note, a, lost)
            self._follow(note, a)

    def finish(self) -> Pulled:
        changed = {duty(a): self.answer_to(a) for a in self._changed.values()}
        acts = [act for act in changed.values() if act]
        edits = {act.annotation for act in acts if duty(act) in self._answered_before}
        self.result.skips = sum(self._assignments[k].closed == "skipped" for k in self._skipped)
        count_stored(self._workspace, self.result, acts, edits)
        return self.result

    def _remember(self, act: Vote | Ruling) -> None:
        self._acts[duty(act)][act.annotation] = act
        question = self._revision(act.item, act.revision).question_id
        self._met[act.annotator, question].append((act.cast_at, act.task))

    def _append(self, act: Vote | Ruling, a: Assignment) -> None:
        before = self.answer_to(a)
        self._ballots.append(act)
        self._remember(act)
        if self.answer_to(a) is not before:
            self._changed[a.key] = a

    def _log(self, kind: str, detail: str, note: JsonObject, a: Assignment) -> bool:
        """Keep the annotation itself in an event. False if that was done before."""
        once = digest(kind, a.key, note["id"], _values(note["result"]))
        details = {"annotator": a.annotator, "detail": detail, "annotation": note}
        return self._workspace.db.log(kind, a.item, once=once, **details)

    def _set_closed(self, a: Assignment, why: Literal["skipped", "spoiled"] | None) -> None:
        self._assignments[a.key] = a.model_copy(update={"closed": why})
        self._ballots.assign([self._assignments[a.key]])

    def _report(self, code: str, detail: str, note: JsonObject, a: Assignment) -> None:
        # Label Studio will not show the task again, so the next push must ask someone anew.
        if not self._assignments[a.key].closed and not self.answer_to(a):
            self._set_closed(a, "spoiled")
        if self._log(code, detail, note, a):
            self.result.problems.append(Problem(a.annotator, a.item, code, detail))

    def _take(self, note: JsonObject, a: Assignment, deleted: Collection[str]) -> None:
        note = without_own_id(note, self._workers.get(a.annotator))
        person, item = self._people[a.annotator], self._revision(a.item, a.revision)
        own = person.user_id, person.email
        before = self._acts.get(duty(a), {}).get(f"{a.key}:{note['id']}")
        if note["completed_by"] not in own:
            self._report("wrong-annotator", "someone else answered; it does not count", note, a)
        elif note.get("updated_by") not in (None, *own):
            detail = "someone else changed the answer; the change does not count"
            self._report("edited-by-another", detail, note, a)
        elif before and _updated_at(note) < before.updated_at:
            return  # an export from before the edit
        elif note["was_cancelled"]:
            self._met[a.annotator, item.question_id].append((note["created_at"], a.key))
            self._skip(note, a, before, deleted)
        else:
            try:
                act = self._read(note, a, item, before)
            except ValueError as error:
                effect = "the earlier answer stands" if self.answer_to(a) else "it does not count"
                self._report("invalid-vote", f"{error}; {effect}", note, a)
            else:
                self._store(act, before, note, a, deleted)

    def _retract(self, act: Vote | Ruling, note: JsonObject, a: Assignment) -> None:
        changes = {"retracted": True, "updated_at": _updated_at(note)}
        self._append(act.model_copy(update=changes), a)

    def _retract_deleted(
        self, note: JsonObject, a: Assignment, deleted: Collection[str]
    ) -> Vote | Ruling | None:
        """Retract the stored answer if it is among the `deleted`, and return it."""
        lost = None
        while (act := self.answer_to(a)) and act.annotation in deleted:
            self._retract(lost := act, note, a)
        return lost

    def _skip(
        self,
        note: JsonObject,
        a: Assignment,
        before: Vote | Ruling | None,
        deleted: Collection[str],
    ) -> None:
        is_new = self._log("skipped", "the task was skipped", note, a)
        if before and not before.retracted:
            self._retract(before, note, a)
            self._report_if_stale(note, a, before)
        # An older skip beside a deleted answer is not the person's last word.
        elif is_new:
            self._report_if_stale(note, a, self._retract_deleted(note, a, deleted))
        if a.closed != "skipped" and not self.answer_to(a):
            self._set_closed(a, "skipped")
            self._skipped.add(a.key)

    def _read(
        self, note: JsonObject, a: Assignment, item: Item, before: Vote | Ruling | None
    ) -> Vote | Ruling:
        seconds, at = note.get("lead_time"), str(note["created_at"])
        if before and not before.retracted:
            at = before.cast_at
        elif before or a.closed:  # the annotation may have begun as a skip
            at = _updated_at(note)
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
            "updated_at": _updated_at(note),
            "seconds": seconds if timed else None,
            "guarded": self._trusts_mark and note.get("import_id") == GUARD_MARK,
        }
        form, values = self.form(a), FormValues(note["result"])
        if a.purpose == "adjudicate":
            cast = [vote for vote in self._ballots.history(a.item) if vote.revision == a.revision]
            fields, rewritten = form.read(values, FormTask(item, a, cast))
            return Ruling(**common, **fields, rewritten=rewritten)
        met = any(t < at and key != a.key for t, key in self._met[a.annotator, item.question_id])
        fields = form.read(values, FormTask(item, a)).fields
        return Vote(**common, **fields, seen_before=met, round=a.round)

    def _said(self, act: Vote | Ruling) -> object:
        rewritten = isinstance(act, Ruling) and as_rewritten(self._workspace, act)
        return act.model_dump(include=_SAID), rewritten and rewritten.content()

    def _store(
        self,
        act: Vote | Ruling,
        before: Vote | Ruling | None,
        note: JsonObject,
        a: Assignment,
        deleted: Collection[str],
    ) -> None:
        if before and self._said(before) == self._said(act):
            self.reopen(a)
            return
        # A flat export does not say who made a change, so it cannot overrule what is stored.
        if before and "updated_by" not in note:
            detail = "it differs from the stored answer; import the JSON export to apply the edit"
            self._report("unattributed-edit", detail, note, a)
            return
        replaced = self.answer_to(a)
        if lost := self._retract_deleted(note, a, deleted):
            act = act.model_copy(update={"cast_at": min(lost.cast_at, act.cast_at)})
        self._append(act, a)
        self.reopen(a)
        if self.answer_to(a) is act:
            self._report_if_stale(note, a, act, replaced)
        else:
            self._report("double-vote", "they answered twice; the first answer counts", note, a)

    def _report_if_stale(
        self, note: JsonObject, a: Assignment, *acts: Vote | Ruling | None
    ) -> None:
        """A rewrite is neither applied nor undone over someone else's later edit."""
        rewrites = any(isinstance(act, Ruling) and act.action == "rewrite" for act in acts)
        if rewrites and edited_since(self._workspace, a.item, a.revision):
            detail = "the item has been edited since; the ruling is kept, but is not applied"
            self._report("stale-rewrite", detail, note, a)

    def _follow(self, note: JsonObject, a: Assignment) -> None:
        was = self._workspace.items.find(a.item).revision
        if not (now := follow_ruling(self._workspace, a.item, a.revision)):
            return
        detail = f"the adjudicator made revision {now.revision}"
        if was != a.revision:
            detail = f"the ruling was changed, so revision {now.revision} replaces revision {was}"
            aside = len(self._ballots.votes(a.item)[a.item, was])
            kept = f" Votes on revision {was} that are kept, but no longer count: {aside}."
            self.result.notes.append(f"Item {a.item}: {detail}.{kept if aside else ''}")
        details = {"annotator": a.annotator, "detail": detail, "annotation": note}
        self._workspace.db.log("rewritten", a.item, once=None, **details)


def _standing(acts: dict[str, Vote | Ruling]) -> Vote | Ruling | None:
    return next((act for act in acts.values() if not act.retracted), None)


def _updated_at(note: JsonObject) -> str:
    return str(note.get("updated_at") or note["created_at"])


def _values(result: Any) -> Any:
    """A result without its ids and order, which differ from one kind of export to another."""
    try:
        return sorted(str((part["from_name"], part["value"])) for part in result)
    except (KeyError, TypeError):
        return result
