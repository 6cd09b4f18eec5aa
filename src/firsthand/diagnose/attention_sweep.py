"""`diagnose attention`: accuracy as visual tokens get more attention, or less (EgoArgus, 4.3.1)."""

from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from firsthand.deprecated import accepts_old_arguments
from firsthand.diagnose.diagnosed_model import DiagnosedModel, by_scenario
from firsthand.diagnose.result_cache import Arrays
from firsthand.diagnose.results import AccuracyChange, Diagnosed, Reweighted, Sweep
from firsthand.evaluate import Benchmark, Sampling
from firsthand.schemas import Estimate, FirsthandError, Item, Progress, quiet, video_of
from firsthand.stats import clustered_mean, paired_difference
from firsthand.workspace import Workspace

EPSILONS = (-2.0, -1.0, 1.0, 2.0)
_MOST_EPSILONS, _LARGEST = 40, 100


@accepts_old_arguments
def sweep_attention(
    workspace: Workspace,
    benchmark: Benchmark,
    model: str,
    *,
    epsilons: Sequence[float] = EPSILONS,
    sampling: Sampling | None = None,
    videos: Path | None = None,
    folder: Path | None = None,
    progress: Progress = quiet,
) -> Diagnosed[Sweep]:
    """Score a model as its visual tokens get more attention, or less.

    Args:
        workspace: Gives the settings, and caches replies.
        benchmark: Multiple-choice items, from `read_benchmark`.
        model: A `local:NAME` vision model.
        epsilons: The amounts to add to the attention logits of visual tokens. 0 is always tried.
        sampling: The frames. By default they come from the settings.
        videos: A folder of the original recordings, for footage that is not bundled.
        folder: The result is saved in its `diagnoses/`. By default it is the workspace.
        progress: Is given lines that say how far the work has come.
    """
    if len(epsilons) > _MOST_EPSILONS or not all(abs(e) <= _LARGEST for e in epsilons):
        raise FirsthandError(
            f"--epsilon takes up to {_MOST_EPSILONS} numbers from -{_LARGEST} to {_LARGEST}."
        )
    swept = sorted({0.0, *map(float, epsilons)})
    diagnosed = DiagnosedModel(workspace, benchmark, model, sampling, videos, folder, progress)
    diagnosed.require_answers()
    with diagnosed.using_torch():
        read = diagnosed.each(
            "Reweighting", diagnosed.benchmark.items, partial(_read, diagnosed, swept)
        )
    items = [item for item in diagnosed.benchmark.items if item.id in read]
    readings = {epsilon: [read[item.id][epsilon] for item in items] for epsilon in swept}
    diagnosed.check_letters(readings[0])
    answers = np.array([item.position(item.answer) for item in items])
    right = {e: answers == [r["choice"].argmax() for r in own] for e, own in readings.items()}

    def change(epsilon: float, rows: Sequence[int]) -> AccuracyChange:
        own, plain = right[epsilon][rows], right[0][rows]
        clusters = [video_of(items[row]) for row in rows]
        itself = Estimate(reason="this is the untouched model")
        difference = paired_difference(own, plain, clusters) if epsilon else itself
        return AccuracyChange(accuracy=clustered_mean(own, clusters), difference=difference)

    found = [
        Reweighted(
            **dict(change(epsilon, range(len(items)))),
            epsilon=epsilon,
            visual_attention=float(np.mean([r["attention"].mean() for r in readings[epsilon]])),
            scenarios={name: change(epsilon, rows) for name, rows in by_scenario(items).items()},
        )
        for epsilon in swept
    ]
    return diagnosed.save(Sweep, items, None, epsilons=found)


def _read(diagnosed: DiagnosedModel, epsilons: Sequence[float], item: Item) -> dict[float, Arrays]:
    request = diagnosed.request(item)
    inputs = cache(lambda: diagnosed.network.encode([request]))

    def compute(epsilon: float) -> dict[str, Any]:
        from firsthand.diagnose.forward_pass import choose, reweighted

        with reweighted(diagnosed.network, inputs(), epsilon) as shares:
            return choose(diagnosed.network, inputs(), len(item.options)) | {"attention": shares}

    keep = diagnosed.cache.arrays
    return {e: keep(("attention", request.key, e), partial(compute, e)) for e in epsilons}
