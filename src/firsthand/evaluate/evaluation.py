"""`evaluate`: an exam and a model in, a saved run for each condition out."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path

from pydantic import JsonValue

from firsthand.evaluate.batch_rounds import BatchShift
from firsthand.evaluate.benchmark import Benchmark
from firsthand.evaluate.conditions import RunOptions, Sampling
from firsthand.evaluate.cost_estimate import Understudy
from firsthand.evaluate.episode_history import usual_context
from firsthand.evaluate.evaluator import Evaluator
from firsthand.evaluate.footage_locator import Locator
from firsthand.evaluate.job_runner import JobRunner
from firsthand.evaluate.results import Evaluated, panel_for, run_of
from firsthand.evaluate.runs import check_target, run_file, save_run
from firsthand.models import Model, check_batchable
from firsthand.schemas import FirsthandError, Progress, digest, quiet
from firsthand.sources.predictions import write_predictions
from firsthand.workspace import Workspace


def evaluate(
    workspace: Workspace,
    exam: Benchmark,
    model: str,
    *,
    conditions: Sequence[str] = ("full",),
    sampling: Sampling | None = None,
    circular: bool = False,
    teacher_forced: bool = False,
    context: int | None = None,
    judges: Sequence[str] | None = None,
    videos: Path | None = None,
    name: str | None = None,
    budget: float | None = None,
    batch: bool = False,
    folder: Path | None = None,
    out: Path | None = None,
    progress: Progress = quiet,
) -> list[Evaluated]:
    """Ask `model` the exam under each condition, and save a run of each as `out` or in the `runs/`
    of `folder`, by default the workspace. A rerun pays only for calls that are new.

    `judges` default to the workspace's, and the first gives the scores. `budget` covers them too.
    With `batch`, hosted models are asked through their batch services, and a run that ends before
    its jobs do raises `Waiting`.
    """
    chosen, sampling = Model.named(workspace.settings, model), sampling or Sampling()
    manner, panel = (
        RunOptions(circular, teacher_forced, context),
        panel_for(workspace, exam, judges),
    )
    if not conditions or (len(set(conditions)) > 1 and (name or out)):
        raise FirsthandError("Give one condition with --name or --out, and otherwise one or more.")
    plans, keys = {}, [(item.id, item.content()) for item in exam.items]
    for condition in conditions:
        setup = _setup(workspace, exam, chosen, sampling, manner) | {"condition": condition}
        notes = [condition.replace("-", " ")] * (condition != "full")
        notes += ["teacher-forced"] * teacher_forced + sampling.words()
        usual = chosen.public_name.rpartition("/")[2] + f" ({', '.join(notes)})" * bool(notes)
        tag = digest(model, setup, keys, *panel.names, length=6)
        check_target(target := out or run_file(folder or workspace.root, name or usual, tag))
        plans[condition] = name or usual, setup, target

    job = f"evaluate {digest(model, length=6)}"
    shift = JobRunner(workspace, budget, f"Asking {model}", progress)
    with workspace.exclusive(job):
        sit = partial(
            Evaluator,
            workspace,
            exam,
            chosen,
            conditions,
            sampling=sampling,
            manner=manner,
            panel=panel,
            locate=Locator(workspace, exam, videos, progress),
        )
        if batch:
            check_batchable([chosen, *panel.models.values()])
            shift = BatchShift(workspace, budget, job, progress)
            if circular and exam.kind == "choice":
                noting = Understudy(workspace)
                sit(shift=JobRunner(workspace, None, "Planning", progress, noting)).run()
                shift.ahead = list(noting.noted.values())
        sitting = sit(shift=shift)
        sitting.run()
    results = []
    for condition, (label, setup, target) in plans.items():
        sheet, judged = sitting.results(condition)
        saved = target.with_suffix(".replies.jsonl")
        saved.parent.mkdir(parents=True, exist_ok=True)
        write_predictions(saved, sheet.replies.values())
        run = run_of(
            sitting.exams[condition],
            sheet,
            panel,
            judged,
            name=label,
            model=chosen.public_name,
            setup=setup,
            stopped=shift.stopped,
        )
        if run.scored:
            save_run(target, run)
        path = target if run.scored else None
        results.append(Evaluated(run, path, saved, shift.caller.spent, shift.caller.cached))
    return results


def _setup(
    workspace: Workspace, exam: Benchmark, model: Model, sampling: Sampling, manner: RunOptions
) -> dict[str, JsonValue]:
    settings, as_frames = workspace.settings, sampling.exact or model.sees == "frames"
    usual = {
        "frames": settings.construction.frames if as_frames and not sampling.fps else None,
        "resolution": settings.construction.frame_size if as_frames else None,
        "max_tokens": settings.calls.max_output_tokens,
    }
    setup = {name: value or usual.get(name) for name, value in asdict(sampling).items()}
    setup |= {"sent_as": "frames" if as_frames else "video", "hears": model.hears}
    setup |= {"temperature": model.settings.temperature, "circular": manner.circular}
    if exam.kind == "episode":
        setup |= asdict(manner) | {"context": manner.context or usual_context(model)}
    return setup
