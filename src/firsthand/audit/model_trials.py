"""`audit --model`: what a model can answer when part of an item is withheld."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from firsthand.audit.findings import ONE_OF_TWO, Band, Trial
from firsthand.audit.inputs import TRIALS, AuditInput
from firsthand.evaluate import VIEWS, Benchmark, pose_items, read_benchmark
from firsthand.evaluate.footage_locator import Locator
from firsthand.evaluate.prompter import Locate, Span
from firsthand.models import Model
from firsthand.schemas import Clip, FirsthandError, Item, Progress, digest, quiet, scenarios
from firsthand.schemas.ceiling import matched_classes
from firsthand.schemas.sets import first_of_each_group
from firsthand.stats import clustered_mean
from firsthand.workspace import Spending, Workspace

BLIND_VIEWS = tuple(view for view in VIEWS if view != "full")


@dataclass(frozen=True)
class Tried:
    """`skipped` counts items by view and reason. `unfinished` ones lack a reply."""

    answers: int
    unfinished: int
    skipped: dict[str, dict[str, int]]
    stopped: str | None
    spent: Spending


def footage_of(workspace: Workspace, sources: Sequence[Path], videos: Path | None = None) -> Locate:
    """Finds the clips of item files and releases: under `videos`, beside a file, bundled in a
    release, or in the workspace."""
    exams = (
        read_benchmark(s, split="all") if s.is_dir() else Benchmark(s.name, s, []) for s in sources
    )
    locators = [Locator(workspace, exam, videos) for exam in exams]

    def locate(clip: Clip) -> Span | str:
        found = [locator(clip) for locator in locators]
        return next((span for span in found if isinstance(span, Span)), found[0])

    return locate


def try_model(
    workspace: Workspace,
    benchmark: AuditInput,
    model: str,
    *,
    views: Sequence[str] = (),
    limit: int | None = None,
    budget: float | None = None,
    locate: Locate | None = None,
    progress: Progress = quiet,
) -> Tried:
    """Pose `limit` items of each scenario, in whole sets and every rotation of their options.
    Footage is the workspace's, unless `locate` finds it.

    The scores go into `benchmark`, for `audit`. They are also stored by each item's content, so a
    workspace's later audits and releases include them until the item changes.
    """
    if limit is not None and limit < 1:
        raise FirsthandError("--limit must be 1 or more.")
    seed, choices = workspace.settings.seed, (i for i in benchmark.items if i.kind == "choice")
    order = sorted(choices, key=lambda item: digest(seed, "try", item.id))
    sample = {item.id: item for item in first_of_each_group(order, limit or len(order))}
    if not sample:
        raise FirsthandError("--model poses choice items, and there are none. Leave it out.")
    posed = pose_items(
        workspace,
        sample.values(),
        model,
        views=views or list(VIEWS),
        budget=budget,
        locate=locate,
        progress=progress,
    )
    replies = defaultdict(list)
    for answer in posed.answers:
        replies[answer.item, answer.view].append(answer)
    chosen = Model.named(workspace.settings, model)
    name, unfinished = chosen.public_name, 0
    if chosen.small:
        benchmark.small_models.add(name)
    with workspace.db.transaction():
        for (item_id, view), answers in replies.items():
            item, count = sample[item_id], len(sample[item_id].options)
            if sum(answer.outcome != "failed" for answer in answers) < count:
                unfinished += 1
                continue
            right = sum(answer.picked == item.answer for answer in answers) / count
            shares = right, sum(answer.outcome == "unparsed" for answer in answers) / count
            benchmark.credits.setdefault((name, view), {})[item.content()] = shares
            workspace.db.note(TRIALS, json.dumps([name, view, item.content()]), json.dumps(shares))
    return Tried(len(posed.answers), unfinished, posed.skipped, posed.stopped, posed.spent)


def trials_of(benchmark: AuditInput, items: Sequence[Item], clusters: Sequence[str]) -> list[Trial]:
    credits = benchmark.credits
    contents, trials = [item.content() for item in items] if credits else [], []
    for model, view in sorted(credits, key=lambda key: (key[0], list(VIEWS).index(key[1]))):
        known = credits[model, view]
        if not (posed := [n for n, content in enumerate(contents) if content in known]):
            continue
        right, unparsed = zip(*(known[contents[n]] for n in posed), strict=True)
        accuracy = clustered_mean(right, [clusters[n] for n in posed])
        allowed = _allowed(items, view)
        # No floor: a model that follows a lure, or gives no answer, has found no shortcut.
        band = None if allowed is None else Band(0.0, allowed)
        trials.append(
            Trial(
                model=model,
                view=view,
                items=len(posed),
                accuracy=accuracy,
                unparsed=sum(unparsed) / len(posed),
                limit=band and band.high,
                result=band and band.grade(accuracy, len(posed))[0],
                small=model in benchmark.small_models,
            )
        )
    return trials


def _allowed(items: Sequence[Item], view: str) -> float | None:
    """What a fair item allows in this view, or None if the view may well be enough."""
    band, scenario = Band.of(items), items[0].scenario
    if view == "options-only":  # a contradictory set's options are three answers and the lure
        matched = scenario == scenarios.CONTRADICTORY and matched_classes(items)
        return band.expected if matched else band.chance
    if view == "dialogue-only" and scenario != scenarios.TEXT_GROUNDED:
        return band.expected
    if view == "video-only" and scenario == scenarios.TEXT_GROUNDED:
        return band.chance
    if view == "video-only" and scenario == scenarios.MULTIMODAL:
        # Of crossed options, the video leaves one for each need.
        return max(band.chance, ONE_OF_TWO)
    return None
