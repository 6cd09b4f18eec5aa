"""A model sits an exam: each item is asked in its views, and judged as soon as it is answered."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from firsthand.evaluate.benchmark import Benchmark
from firsthand.evaluate.conditions import (
    MAX_FRAMES,
    WITHOUT_DISTRACTOR,
    RunOptions,
    Sampling,
    view_for,
)
from firsthand.evaluate.footage_locator import Locator
from firsthand.evaluate.job_runner import JobRunner
from firsthand.evaluate.judge import Judged, Panel
from firsthand.evaluate.kinds import KINDS, JudgedReplies, Replies
from firsthand.evaluate.prompter import ItemPrompter, Span
from firsthand.evaluate.views import view_named
from firsthand.models import Model, barred_sources
from firsthand.models.privacy import sources_of
from firsthand.schemas import FirsthandError, Item
from firsthand.workspace import Workspace

_REMEDIES = {
    "local_only": "Its source may not leave this machine: name a local model.",
    "the model does not hear": "Name a Gemini model, or set audio = true for one that hears.",
    "the clip has no sound": "Leave the flag out.",
}
_FOOTAGE_REMEDY = "Give the original videos with --videos DIR, or use --text-only."


class Evaluator:
    """`exams` are by condition, less what cannot be posed. Conditions that show an item alike
    share its replies."""

    def __init__(
        self,
        workspace: Workspace,
        exam: Benchmark,
        model: Model,
        conditions: Sequence[str],
        *,
        sampling: Sampling,
        manner: RunOptions,
        panel: Panel,
        shift: JobRunner,
        locate: Locator,
    ) -> None:
        manner.check(exam.kind)
        if manner.teacher_forced and exam.withheld:
            raise FirsthandError("--teacher-forced needs the answers, and these are withheld.")
        self._views = {c: {item.id: view_for(item, c) for item in exam.items} for c in conditions}
        if set(self._views.get(WITHOUT_DISTRACTOR, {}).values()) == {"full"}:
            raise FirsthandError(
                f"{exam.path}: no item is contradictory, on-topic, off-topic or text-grounded, so "
                "there is no distractor to remove. Try --text-only or --video-only."
            )
        barred_sources(workspace, [model], (name for i in exam.items for name in sources_of(i)))
        self._poser = ItemPrompter(workspace, shift.caller, model, sampling, locate)
        self._scorer, self._manner, self._panel, self._shift = (
            KINDS[exam.kind],
            manner,
            panel,
            shift,
        )
        self._replies = defaultdict[str, Replies](dict)
        self._judged = defaultdict[str, Judged](panel.blank)
        self._order = {item.id: place for place, item in enumerate(exam.items)}
        self.exams = {c: self._posable(exam, views) for c, views in self._views.items()}
        for condition, own in self.exams.items():
            seen = (i for i in own.items if view_named(self._views[condition][i.id]).footage)
            own.warnings += _capped(sampling, (locate(c) for i in seen for c in i.clips))

    def _posable(self, exam: Benchmark, views: dict[str, str]) -> Benchmark:
        """What cannot be posed is no fault of the model's."""
        obstacles = {item.id: self._poser.obstacle(item, views[item.id]) for item in exam.items}
        reasons = Counter(filter(None, obstacles.values()))
        items = [item for item in exam.items if not obstacles[item.id]]
        notes = [
            f"Not posed, {count:,}: {why}. {_REMEDIES.get(why, _FOOTAGE_REMEDY)}"
            for why, count in reasons.most_common()
        ]
        if not items:
            raise FirsthandError(f"{exam.path}: no item can be posed. {notes[0]}")
        for view in dict.fromkeys(views.values()):
            notes += self._scorer.notes(
                self._poser, [i for i in items if views[i.id] == view], view
            )
        return replace(
            exam, items=items, skipped=exam.skipped + reasons, warnings=exam.warnings + notes
        )

    def run(self) -> None:
        jobs = {
            (self._order[item.id], view): partial(self._sit, item, view)
            for condition, exam in self.exams.items()
            for item in exam.items
            for view in [self._views[condition][item.id]]
        }
        # An item's views go together, so that its frames are decoded once.
        self._shift.run([jobs[key] for key in sorted(jobs, key=lambda key: key[0])])

    async def _sit(self, item: Item, view: str) -> None:
        """Judging at once means that a run which stops has scores for what it paid for."""
        slot = 0
        async for reply in self._scorer.ask(self._poser, item, view, self._manner):
            self._replies[view][item.id, slot] = reply
            if self._panel.names and (case := self._scorer.case(item, slot, reply)):
                await self._panel.judge(self._shift.caller, case, self._judged[view])
            slot += 1

    def results(self, condition: str) -> tuple[JudgedReplies, Judged]:
        views, replies, judged = self._views[condition], Replies(), self._panel.blank()
        for view, own in self._replies.items():
            replies |= {key: reply for key, reply in own.items() if views[key[0]] == view}
            for name, found in self._judged[view].items():
                judged[name] |= {key: one for key, one in found.items() if views[key[0]] == view}
        order = sorted(replies, key=lambda key: (self._order[key[0]], key[1]))
        replies = {key: replies[key] for key in order}
        return JudgedReplies(self.exams[condition].items, replies, manner=self._manner), judged


def _capped(sampling: Sampling, spans: Iterable[Span | str]) -> list[str]:
    if not (fps := sampling.fps):
        return []
    long = sum(isinstance(s, Span) and (s.end - s.start) * fps >= MAX_FRAMES + 0.5 for s in spans)
    note = f"Clips too long for {fps:g} fps, which got {MAX_FRAMES} frames: {long:,}."
    return [note] * bool(long)
