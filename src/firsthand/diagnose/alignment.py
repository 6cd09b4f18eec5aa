"""`diagnose align`: does training against modality bias on other data help? (EgoArgus, 4.3.2)"""

import gc
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from firsthand.diagnose.diagnosed_model import Subject
from firsthand.diagnose.preference_files import Preference, read_preferences
from firsthand.diagnose.results import Alignment, Diagnosed, Shifted, Step, Training
from firsthand.evaluate import Benchmark, Run, Sampling, evaluate
from firsthand.evaluate.leaderboard import leaderboard
from firsthand.models.checkpoints import is_adapter, source_of
from firsthand.schemas import FirsthandError, Progress, quiet
from firsthand.workspace import Workspace

ADAPTERS = "adapters"
_BIASED_TOKENS = 256


def align(
    workspace: Workspace,
    exam: Benchmark,
    model: str,
    preferences: Sequence[Path],
    *,
    training: Training | None = None,
    sampling: Sampling | None = None,
    videos: Path | None = None,
    folder: Path | None = None,
    progress: Progress = quiet,
) -> Diagnosed[Alignment]:
    """Train an adapter with NaPO, and `evaluate` the model without it and with it. The adapter,
    both runs and the result are saved under `folder`, by default the workspace."""
    training = training or Training()
    subject = Subject(workspace, exam, model, sampling, videos, folder, progress)
    subject.needs_answers()
    if is_adapter(source_of(subject.model)):
        raise FirsthandError(f"{model} is already an adapter. Name the model that it changes.")
    progress("Reading the preferences")
    rows, warnings = read_preferences(preferences, training.limit, training.seed)

    def scored(name: str) -> Run:
        (result,) = evaluate(
            workspace,
            exam,
            name,
            sampling=sampling,
            videos=videos,
            folder=folder,
            progress=progress,
        )
        if result.run.stopped:
            raise FirsthandError(f"{name} could not be scored: {result.run.stopped}")
        return result.run

    before = scored(model)
    with subject.working():
        path, steps = _train(subject, rows, training)
    gc.collect()  # so that two copies of the model need not fit in memory
    after = scored(adapter := f"local:{path}")

    board = leaderboard({"before": before, "after": after}, baseline="before", by="scenario")
    old, new = sorted(board.runs, key=lambda run: run.name != "before")
    subject.exam.warnings += warnings + board.warnings
    subject.exam.warnings += [
        f"Replies with no letter, counted as wrong: {old.unanswered:,} before, and "
        f"{new.unanswered:,} after."
    ] * bool(old.unanswered or new.unanswered)
    if subject.model.settings.temperature is not None:
        subject.exam.warnings.append("The temperature set for the model is not the adapter's.")
    return subject.save(
        Alignment,
        subject.exam.items,
        path.name,
        adapter=adapter,
        rows=len(rows),
        training=training,
        steps=steps,
        overall=Shifted(before=old.score, after=new.score, difference=new.difference),
        by_scenario={
            name: Shifted(before=old.groups[name], after=score, difference=new.differences[name])
            for name, score in new.groups.items()
        },
    )


def _train(
    subject: Subject, rows: Sequence[Preference], training: Training
) -> tuple[Path, list[Step]]:
    from firsthand.diagnose.lora_trainer import Trainer
    from firsthand.diagnose.preference_pairs import Pairs, make_pairs

    network, sampling, pairs = subject.load(trainable=True), subject.sampling, []
    size = sampling.resolution or subject.workspace.settings.construction.frame_size
    limit = sampling.max_tokens or _BIASED_TOKENS
    setup = source_of(subject.model), network.module.device.type, size, limit
    for done, row in enumerate(rows):
        subject.progress(f"Making biased replies: {done:,} of {len(rows):,} rows done")
        make = partial(make_pairs, network, row, size, limit)
        made = subject.kept.arrays(("pairs", setup, row.key), make)
        pairs.append(Pairs(row, made["replies"].tolist(), made["reference"].tolist()))
    key = "training", setup, [row.key for row in rows], training.model_dump(exclude={"limit"})
    trainer = Trainer(network, training, size, subject.kept.path(key, ".pt"))
    trainer.train(pairs, subject.progress)
    # The model's name is kept in the adapter's, since its size decides which prompts it gets.
    name = re.split(r"[:/]", subject.model.public_name)[-1]
    return trainer.save(subject.folder / ADAPTERS, f"{name}-napo"), trainer.steps
