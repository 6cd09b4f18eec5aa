"""`diagnose align`: does training against modality bias on other data help? (EgoArgus, 4.3.2)"""

import gc
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from firsthand.deprecated import accepts_old_arguments
from firsthand.diagnose.diagnosed_model import DiagnosedModel
from firsthand.diagnose.preference_files import Preference, read_preferences
from firsthand.diagnose.results import Alignment, BeforeAndAfter, Diagnosed, Training, TrainingStep
from firsthand.evaluate import Benchmark, Run, Sampling, evaluate
from firsthand.evaluate.leaderboard import leaderboard
from firsthand.models.checkpoints import is_adapter, source_of
from firsthand.schemas import FirsthandError, Progress, quiet
from firsthand.workspace import Workspace

ADAPTERS = "adapters"
_BIASED_TOKENS = 256


@accepts_old_arguments
def align(
    workspace: Workspace,
    benchmark: Benchmark,
    model: str,
    preferences: Sequence[Path],
    *,
    training: Training | None = None,
    sampling: Sampling | None = None,
    videos: Path | None = None,
    folder: Path | None = None,
    progress: Progress = quiet,
) -> Diagnosed[Alignment]:
    """Train an adapter with NaPO, and `evaluate` the model without it and with it.

    Args:
        workspace: Gives the settings, and caches replies.
        benchmark: Multiple-choice items, from `read_benchmark`.
        model: A `local:NAME` vision model.
        preferences: Image-text preference files with RLAIF-V's columns.
        training: The epochs, batch size and so on.
        sampling: The frames. By default they come from the settings.
        videos: A folder of the original recordings, for footage that is not bundled.
        folder: Gets the adapter, both runs and the result. By default it is the workspace.
        progress: Is given lines that say how far the work has come.
    """
    training = training or Training()
    diagnosed = DiagnosedModel(workspace, benchmark, model, sampling, videos, folder, progress)
    diagnosed.require_answers()
    if is_adapter(source_of(diagnosed.model)):
        raise FirsthandError(f"{model} is already an adapter. Name the model that it changes.")
    progress("Reading the preferences")
    rows, warnings = read_preferences(preferences, training.limit, training.seed)

    def scored(name: str) -> Run:
        (result,) = evaluate(
            workspace,
            benchmark,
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
    with diagnosed.using_torch():
        path, steps = _train(diagnosed, rows, training)
    gc.collect()  # so that two copies of the model need not fit in memory
    after = scored(adapter := f"local:{path}")

    board = leaderboard({"before": before, "after": after}, baseline="before", by="scenario")
    old, new = sorted(board.runs, key=lambda run: run.name != "before")
    diagnosed.benchmark.warnings += warnings + board.warnings
    if old.unanswered or new.unanswered:
        diagnosed.benchmark.warnings.append(
            f"Replies with no letter, counted as wrong: {old.unanswered:,} before, and "
            f"{new.unanswered:,} after."
        )
    if diagnosed.model.settings.temperature is not None:
        diagnosed.benchmark.warnings.append(
            "The temperature set for the model is not the adapter's."
        )
    return diagnosed.save(
        Alignment,
        diagnosed.benchmark.items,
        path.name,
        adapter=adapter,
        rows=len(rows),
        training=training,
        steps=steps,
        overall=BeforeAndAfter(before=old.score, after=new.score, difference=new.difference),
        by_scenario={
            name: BeforeAndAfter(
                before=old.groups[name], after=score, difference=new.differences[name]
            )
            for name, score in new.groups.items()
        },
    )


def _train(
    diagnosed: DiagnosedModel, rows: Sequence[Preference], training: Training
) -> tuple[Path, list[TrainingStep]]:
    from firsthand.diagnose.lora_trainer import Trainer
    from firsthand.diagnose.preference_pairs import PreferencePairs, make_pairs

    network, sampling, pairs = diagnosed.load(), diagnosed.sampling, []
    size = sampling.resolution or diagnosed.workspace.settings.construction.frame_size
    limit = sampling.max_tokens or _BIASED_TOKENS
    setup = source_of(diagnosed.model), network.module.device.type, size, limit
    for done, row in enumerate(rows):
        diagnosed.progress(f"Making biased replies: {done:,} of {len(rows):,} rows done")
        make = partial(make_pairs, network, row, size, limit)
        made = diagnosed.cache.arrays(("pairs", setup, row.key), make)
        pairs.append(PreferencePairs(row, made["replies"].tolist(), made["reference"].tolist()))
    key = "training", setup, [row.key for row in rows], training.model_dump(exclude={"limit"})
    trainer = Trainer(network, training, size, diagnosed.cache.path(key, ".pt"))
    trainer.train(pairs, diagnosed.progress)
    # The model's name is kept in the adapter's, since its size decides which prompts it gets.
    name = re.split(r"[:/]", diagnosed.model.public_name)[-1]
    return trainer.save(diagnosed.folder / ADAPTERS, f"{name}-napo"), trainer.steps
