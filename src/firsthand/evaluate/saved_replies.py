"""`score_predictions` and `score_humans`: replies that were made elsewhere in, a saved run out."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypedDict, Unpack

from pydantic import JsonValue

from firsthand.evaluate.benchmark import Benchmark
from firsthand.evaluate.conditions import RunOptions
from firsthand.evaluate.job_runner import JobRunner
from firsthand.evaluate.kinds import JudgedReplies, Replies
from firsthand.evaluate.prediction_rows import match
from firsthand.evaluate.results import Evaluated, panel_for, run_of
from firsthand.evaluate.runs import ReplyFault, check_target, run_file, save_run
from firsthand.evaluate.scores import cases_of
from firsthand.schemas import FirsthandError, Progress, digest, quiet
from firsthand.schemas.manifest import HUMAN_ANSWERS
from firsthand.sources.predictions import read_predictions
from firsthand.workspace import Workspace

_HUMAN_NAMES = {"simulation": "simulated", "model": "model-labelled"}


class Grading(TypedDict, total=False):
    """A model among the `judges` needs a `workspace`, whose own judge is the default. The run is
    saved as `out`, or in `folder`'s `runs/`."""

    workspace: Workspace | None
    judges: Sequence[str] | None
    budget: float | None
    folder: Path
    out: Path | None
    progress: Progress


def score_predictions(
    exam: Benchmark,
    predictions: Path | str,
    *,
    name: str | None = None,
    circular: bool = False,
    **options: Unpack[Grading],
) -> Evaluated:
    """Score replies made elsewhere. Scoring is circular if asked, or if any is to a rotation."""
    path = Path(predictions)
    if exam.withheld:
        raise FirsthandError(
            f"{exam.path}: its answers are withheld, so it cannot score. Send {path.name} to "
            "its maintainer, or name the private release."
        )
    RunOptions(circular).check(exam.kind)
    replies, faults = match(exam, read_predictions(path))
    if not replies:
        example = f" ({faults[0].item or 'a row'}, {faults[0].detail})" if faults else ""
        raise FirsthandError(
            f"{path}: no reply is to an item of {exam.name}{example}. "
            f"Use the ids of its {exam.kind} items, such as {exam.items[0].id!r}."
        )
    circular = circular or any(reply.rotation for reply in replies.values())
    sheet = JudgedReplies(exam.items, replies, manner=RunOptions(circular))
    setup: dict[str, JsonValue] = {"predictions": path.name, "circular": circular}
    name = name or path.stem.removesuffix(".replies")
    return _grade(exam, sheet, name, setup, faults, **options)


def score_humans(
    exam: Benchmark,
    *,
    name: str | None = None,
    **options: Unpack[Grading],
) -> Evaluated:
    """Score a release's blind human answers, on the items that have any, as a run like another."""
    path = exam.path / HUMAN_ANSWERS
    if exam.kind != "open" or exam.withheld or not (path.is_file() and path.stat().st_size):
        raise FirsthandError(
            f"{exam.path}: no human answers to {exam.kind} items. --human takes a release of open "
            f"items that has {HUMAN_ANSWERS}: the private one, if answers are withheld."
        )
    file, asked = read_predictions(path), {item.id for item in exam.items}
    answers, replies = Counter[str](), Replies()
    for answer in (answer for answer in file.predictions if answer.id in asked):
        replies[answer.id, answers[answer.id]] = answer
        answers[answer.id] += 1
    if not replies:
        raise FirsthandError(f"{path}: answers none of these items. Try --split all, unsampled.")
    unasked = Counter({"no person answered it": len(asked) - len(answers)})
    items = [item for item in exam.items if item.id in answers]
    exam = replace(exam, items=items, skipped=exam.skipped + unasked)
    casters = {answer.cast_by for answer in replies.values()}
    words = [word for caster, word in _HUMAN_NAMES.items() if caster in casters]
    label = "partly " * ("person" in casters) + " and ".join(words)
    # No name may pass them off as people's.
    name = (name or "Human baseline") + f" ({label})" * bool(words)
    faults = [ReplyFault(item=None, code="malformed-row", detail=why) for why in file.malformed]
    sheet, setup = JudgedReplies(items, replies), dict[str, JsonValue](human=True)
    return _grade(exam, sheet, name, setup, faults, **options)


def _grade(
    exam: Benchmark,
    sheet: JudgedReplies,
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
    panel = panel_for(workspace, exam, judges)
    # Of the replies and not the scores, so that a resumed run replaces its earlier self.
    said = sorted((key, reply.reply, reply.finish) for key, reply in sheet.replies.items())
    keys = [(item.id, item.content(), [o.id for o in item.options]) for item in exam.items]
    tag = digest(keys, said, setup.get("circular"), panel.names, length=6)
    check_target(target := out or run_file(folder, name, tag))
    judged, cases, shift = panel.blank(), cases_of(sheet) if panel.names else [], None
    for case in cases:
        panel.judge_by_words(case, judged)
    if workspace and panel.models:
        shift = JobRunner(workspace, budget, "Judging", progress)
        shift.run([partial(panel.judge, shift.caller, case, judged) for case in cases])
    models = {reply.model for reply in sheet.replies.values() if reply.model}
    model, stopped = models.pop() if len(models) == 1 else None, shift.stopped if shift else None
    run = run_of(
        exam,
        sheet,
        panel,
        judged,
        name=name,
        model=model,
        setup=setup,
        faults=faults,
        stopped=stopped,
    )
    save_run(target, run)
    if not shift:
        return Evaluated(run, target)
    return Evaluated(run, target, spent=shift.caller.spent, cached=shift.caller.cached)
