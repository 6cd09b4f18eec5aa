"""`score_predictions` and `score_humans`: score replies that were made elsewhere."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypedDict, Unpack

from pydantic import JsonValue

from firsthand.deprecated import accepts_old_arguments
from firsthand.evaluate.benchmark import Benchmark
from firsthand.evaluate.job_runner import JobRunner
from firsthand.evaluate.run_options import RunOptions
from firsthand.evaluate.runs import ReplyFault, check_target, run_file, save_run
from firsthand.evaluate.scored_runs import Evaluated, judge_cases, panel_for, scored_run
from firsthand.evaluate.scorer import (
    JudgedReplies,
    Replies,
    check_run_options,
    kinds_where,
    scorer_of,
)
from firsthand.schemas import FirsthandError, Item, Progress, digest, quiet
from firsthand.schemas.manifest import HUMAN_ANSWERS
from firsthand.sources.predictions import PredictionFile, read_predictions
from firsthand.workspace import Workspace

_HUMAN_NAMES = {"simulation": "simulated", "model": "model-labelled"}


class ScoringOptions(TypedDict, total=False):
    """The keyword arguments that `score_predictions` and `score_humans` share.

    Attributes:
        workspace: Needed if a model judges. It caches the judgements.
        judges: Models' names, or `WORDS`. By default the workspace's judge, or with none `WORDS`.
        budget: The most that the judges may cost, in dollars.
        folder: The run is saved in its `runs/`. By default it is the current folder.
        out: A .json file to save the run as instead.
        progress: Is given lines that say how far the work has come.
    """

    workspace: Workspace | None
    judges: Sequence[str] | None
    budget: float | None
    folder: Path
    out: Path | None
    progress: Progress


@accepts_old_arguments
def score_predictions(
    benchmark: Benchmark,
    predictions: Path | str,
    *,
    name: str | None = None,
    circular: bool = False,
    **options: Unpack[ScoringOptions],
) -> Evaluated:
    """Score a file of replies, and save the run.

    Args:
        benchmark: What `read_benchmark` returned.
        predictions: A table with the columns `id` and `reply`.
        name: The run's name in a leaderboard. By default the file's.
        circular: Expect a reply to every rotation. It is implied if any row has a rotation.
        **options: `workspace`, `judges`, `budget`, `folder`, `out` and `progress`, as in
            `evaluate`. Only a model as judge needs a workspace.
    """
    path = Path(predictions)
    if benchmark.withheld:
        raise FirsthandError(
            f"{benchmark.path}: its answers are withheld, so it cannot score. Send {path.name} to "
            "its maintainer, or name the private release."
        )
    check_run_options(RunOptions(circular), benchmark.kind)
    replies, faults = _match_rows(benchmark, read_predictions(path))
    if not replies:
        example = f" ({faults[0].item or 'a row'}, {faults[0].detail})" if faults else ""
        raise FirsthandError(
            f"{path}: no reply is to an item of {benchmark.name}{example}. "
            f"Use the ids of its {benchmark.kind} items, such as {benchmark.items[0].id!r}."
        )
    circular = circular or any(reply.rotation for reply in replies.values())
    answers = JudgedReplies(benchmark.items, replies, options=RunOptions(circular))
    setup: dict[str, JsonValue] = {"predictions": path.name, "circular": circular}
    name = name or path.stem.removesuffix(".replies")
    return _judge_and_save(benchmark, answers, name, setup, faults, **options)


@accepts_old_arguments
def score_humans(
    benchmark: Benchmark,
    *,
    name: str | None = None,
    **options: Unpack[ScoringOptions],
) -> Evaluated:
    """Score a release's blind human answers as a run, on the items that have any.

    Args:
        benchmark: What `read_benchmark` returned for a release.
        name: The run's name in a leaderboard. By default "Human baseline".
        **options: `workspace`, `judges`, `budget`, `folder`, `out` and `progress`, as in
            `evaluate`. Only a model as judge needs a workspace.
    """
    path = benchmark.path / HUMAN_ANSWERS
    readable = path.is_file() and path.stat().st_size and not benchmark.withheld
    if not (readable and scorer_of(benchmark.kind).human_baseline):
        suited = kinds_where(lambda scorer: scorer.human_baseline)
        raise FirsthandError(
            f"{benchmark.path}: no human answers to {benchmark.kind} items. --human takes a "
            f"release of {suited} items that has {HUMAN_ANSWERS}: the private one, if answers are "
            "withheld."
        )
    file, asked = read_predictions(path), {item.id for item in benchmark.items}
    counts, replies = Counter[str](), Replies()
    for answer in file.predictions:
        if answer.id in asked:
            replies[answer.id, counts[answer.id]] = answer
            counts[answer.id] += 1
    if not replies:
        raise FirsthandError(f"{path}: answers none of these items. Try --split all, unsampled.")
    unasked = Counter({"no person answered it": len(asked) - len(counts)})
    items = [item for item in benchmark.items if item.id in counts]
    benchmark = replace(benchmark, items=items, skipped=benchmark.skipped + unasked)
    casters = {answer.cast_by for answer in replies.values()}
    words = [word for caster, word in _HUMAN_NAMES.items() if caster in casters]
    name = name or "Human baseline"
    if words:  # No name may pass these answers off as people's.
        name += f" ({'partly ' if 'person' in casters else ''}{' and '.join(words)})"
    faults = [ReplyFault(item=None, code="malformed-row", detail=why) for why in file.malformed]
    answers, setup = JudgedReplies(items, replies), dict[str, JsonValue](human=True)
    return _judge_and_save(benchmark, answers, name, setup, faults, **options)


def _match_rows(benchmark: Benchmark, file: PredictionFile) -> tuple[Replies, list[ReplyFault]]:
    """Match the rows of a prediction file to the items, with a fault for each row that fits none.

    Of several replies to one item the first stands, so that a second guess never helps. A reply to
    an item outside the split or the sample is ignored.
    """
    by_id = {item.id: item for item in benchmark.known}
    by_original = defaultdict[str, list[Item]](list)
    for item in benchmark.known:
        by_original[item.origin.original_id or item.id].append(item)
    asked = {item.id for item in benchmark.items}
    replies: Replies = {}
    faults = [ReplyFault(item=None, code="malformed-row", detail=why) for why in file.malformed]

    for row in file.predictions:
        named = [by_id[row.id]] if row.id in by_id else by_original.get(row.id, [])
        if row.id not in by_id and row.scenario:
            named = [item for item in named if item.scenario == row.scenario]
        code = detail = ""
        if len(named) > 1:
            code, detail = "unknown-id", "it is in several scenarios; add a scenario column"
        elif not named:
            if row.id not in benchmark.refused:
                code, detail = "unknown-id", f"{benchmark.name} has no such item"
        elif named[0].id not in asked:
            continue
        elif isinstance(slot := scorer_of(benchmark.kind).slot(named[0], row), str):
            code, detail = "malformed-row", slot
        elif (first := replies.get(key := (named[0].id, slot))) and not first.error:
            code, detail = "duplicate-id", f"the reply on {first.place} stands"
        else:
            replies[key] = row
        if code:
            faults.append(ReplyFault(item=row.id, code=code, detail=f"{row.place}: {detail}"))
    return replies, faults


def _judge_and_save(
    benchmark: Benchmark,
    answers: JudgedReplies,
    name: str,
    setup: dict[str, JsonValue],
    faults: Sequence[ReplyFault],
    workspace: Workspace | None = None,
    judges: Sequence[str] | None = None,
    budget: float | None = None,
    folder: Path = Path(),
    out: Path | None = None,
    progress: Progress = quiet,
) -> Evaluated:
    panel = panel_for(workspace, benchmark, judges)
    # The tag depends on the replies and not on the scores, so a resumed run replaces its own file.
    said = sorted((key, reply.reply, reply.finish) for key, reply in answers.replies.items())
    keys = [(item.id, item.content(), [o.id for o in item.options]) for item in benchmark.items]
    tag = digest(keys, said, setup.get("circular"), panel.names, length=6)
    check_target(target := out or run_file(folder, name, tag))
    judgements, runner = panel.blank(), None
    cases = judge_cases(scorer_of(benchmark.kind), answers) if panel.names else []
    for case in cases:
        panel.judge_by_words(case, judgements)
    if workspace and panel.models:
        runner = JobRunner(workspace, budget, "Judging", progress)
        runner.run([partial(panel.judge, runner.caller, case, judgements) for case in cases])
    models = {reply.model for reply in answers.replies.values() if reply.model}
    run = scored_run(
        benchmark,
        answers,
        panel,
        judgements,
        name=name,
        model=models.pop() if len(models) == 1 else None,
        setup=setup,
        faults=faults,
        stopped=runner.stopped if runner else None,
    )
    save_run(target, run)
    if not runner:
        return Evaluated(run, target)
    return Evaluated(run, target, spent=runner.caller.spent, cached=runner.caller.cached)
