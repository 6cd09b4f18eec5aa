"""Asks a model a benchmark's items, and has each reply judged as it arrives."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from firsthand.evaluate.benchmark import Benchmark
from firsthand.evaluate.footage_locator import FootageLocator
from firsthand.evaluate.job_runner import JobRunner
from firsthand.evaluate.judge import Judgements, JudgePanel
from firsthand.evaluate.prompter import ItemPrompter, LocatedClip
from firsthand.evaluate.run_options import MAX_FRAMES, RunOptions, Sampling
from firsthand.evaluate.scorer import (
    JudgedReplies,
    Replies,
    case_for_judge,
    check_run_options,
    scorer_of,
)
from firsthand.evaluate.views import WITHOUT_DISTRACTOR, view_for, view_named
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
    """Runs one model on one benchmark under several conditions.

    `benchmarks` has, for each condition, the items that can be asked under it. Conditions that show
    an item in the same view share its replies.
    """

    def __init__(
        self,
        workspace: Workspace,
        benchmark: Benchmark,
        model: Model,
        conditions: Sequence[str],
        *,
        sampling: Sampling,
        options: RunOptions,
        panel: JudgePanel,
        runner: JobRunner,
        locate: FootageLocator,
    ) -> None:
        items = benchmark.items
        check_run_options(options, benchmark.kind)
        if options.teacher_forced and benchmark.withheld:
            raise FirsthandError("--teacher-forced needs the answers, and these are withheld.")
        self._views = {c: {item.id: view_for(item, c) for item in items} for c in conditions}
        if set(self._views.get(WITHOUT_DISTRACTOR, {}).values()) == {"full"}:
            if benchmark.withheld:
                raise FirsthandError(
                    "--without-distractor needs the scenarios, which are withheld with the "
                    "answers. The maintainers can run it on the release's private twin."
                )
            raise FirsthandError(
                f"{benchmark.path}: no item is contradictory, on-topic, off-topic or "
                "text-grounded, so there is no distractor to remove. Try --text-only or "
                "--pictures-only."
            )
        barred_sources(workspace, [model], (name for item in items for name in sources_of(item)))
        self.prompter = ItemPrompter(workspace, runner.caller, model, sampling, locate)
        self._scorer, self._options = scorer_of(benchmark.kind), options
        self._panel, self._runner = panel, runner
        self._replies = defaultdict[str, Replies](dict)
        self._judgements = defaultdict[str, Judgements](panel.blank)
        self._order = {item.id: place for place, item in enumerate(items)}
        self.benchmarks = {c: self._askable(benchmark, views) for c, views in self._views.items()}
        for condition, own in self.benchmarks.items():
            seen = (i for i in own.items if view_named(self._views[condition][i.id]).footage)
            own.warnings += _frame_cap_warning(sampling, (locate(c) for i in seen for c in i.clips))

    def _askable(self, benchmark: Benchmark, views: dict[str, str]) -> Benchmark:
        """Skip the items that cannot be asked, so that they do not count against the model."""
        obstacles = {i.id: self.prompter.obstacle(i, views[i.id]) for i in benchmark.items}
        reasons = Counter(filter(None, obstacles.values()))
        items = [item for item in benchmark.items if not obstacles[item.id]]
        notes = [
            f"Not posed, {count:,}: {why}. {_REMEDIES.get(why, _FOOTAGE_REMEDY)}"
            for why, count in reasons.most_common()
        ]
        if not items:
            raise FirsthandError(f"{benchmark.path}: no item can be posed. {notes[0]}")
        for view in dict.fromkeys(views.values()):
            in_view = [item for item in items if views[item.id] == view]
            notes += self._scorer.notes(self.prompter, in_view, view)
        skipped, warnings = benchmark.skipped + reasons, benchmark.warnings + notes
        return replace(benchmark, items=items, skipped=skipped, warnings=warnings)

    def run(self) -> None:
        jobs = {}
        for condition, benchmark in self.benchmarks.items():
            for item in benchmark.items:
                view = self._views[condition][item.id]
                jobs[self._order[item.id], view] = partial(self._ask_and_judge, item, view)
        # An item's views go together, so that its frames are decoded once.
        self._runner.run([jobs[key] for key in sorted(jobs, key=lambda key: key[0])])
        for benchmark in self.benchmarks.values():
            benchmark.warnings += self._runner.caller.notes

    async def _ask_and_judge(self, item: Item, view: str) -> None:
        """Judging at once means that a run which stops has scores for what it paid for."""
        slot = 0
        async for reply in self._scorer.ask(self.prompter, item, view, self._options):
            self._replies[view][item.id, slot] = reply
            if self._panel.names and (case := case_for_judge(self._scorer, item, slot, reply)):
                await self._panel.judge(self._runner.caller, case, self._judgements[view])
            slot += 1

    def results(self, condition: str) -> tuple[JudgedReplies, Judgements]:
        """The replies and the judgements of one condition, in the order of the items."""
        views, replies, judgements = self._views[condition], Replies(), self._panel.blank()
        for view, own in self._replies.items():
            replies |= {key: reply for key, reply in own.items() if views[key[0]] == view}
            for judge, found in self._judgements[view].items():
                judgements[judge] |= {k: one for k, one in found.items() if views[k[0]] == view}
        order = sorted(replies, key=lambda key: (self._order[key[0]], key[1]))
        items, replies = self.benchmarks[condition].items, {key: replies[key] for key in order}
        return JudgedReplies(items, replies, options=self._options), judgements


def _frame_cap_warning(sampling: Sampling, clips: Iterable[LocatedClip | str]) -> list[str]:
    if not (fps := sampling.fps):
        return []
    seconds = (clip.end - clip.start for clip in clips if isinstance(clip, LocatedClip))
    long = sum(length * fps >= MAX_FRAMES + 0.5 for length in seconds)
    note = f"Clips too long for {fps:g} fps, which got {MAX_FRAMES} frames: {long:,}."
    return [note] if long else []
