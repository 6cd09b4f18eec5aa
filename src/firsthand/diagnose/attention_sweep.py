"""`diagnose attention`: accuracy as visual tokens get more attention, or less (EgoArgus, 4.3.1)."""

from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from firsthand.diagnose.diagnosed_model import Subject, by_scenario
from firsthand.diagnose.result_cache import Arrays
from firsthand.diagnose.results import Change, Diagnosed, Reweighted, Sweep
from firsthand.evaluate import Benchmark, Sampling
from firsthand.schemas import Estimate, FirsthandError, Item, Progress, quiet, video_of
from firsthand.stats import clustered_mean, paired_difference
from firsthand.workspace import Workspace

EPSILONS = (-2.0, -1.0, 1.0, 2.0)
_MOST_EPSILONS, _LARGEST = 40, 100


def sweep_attention(
    workspace: Workspace,
    exam: Benchmark,
    model: str,
    *,
    epsilons: Sequence[float] = EPSILONS,
    sampling: Sampling | None = None,
    videos: Path | None = None,
    folder: Path | None = None,
    progress: Progress = quiet,
) -> Diagnosed[Sweep]:
    """Score the model's likeliest letter with each epsilon, and with 0, added to the attention
    logits of its visual tokens. The result is saved as `probe_layers` saves its own."""
    if len(epsilons) > _MOST_EPSILONS or not all(abs(e) <= _LARGEST for e in epsilons):
        raise FirsthandError(
            f"--epsilon takes up to {_MOST_EPSILONS} numbers from -{_LARGEST} to {_LARGEST}."
        )
    swept = sorted({0.0, *map(float, epsilons)})
    subject = Subject(workspace, exam, model, sampling, videos, folder, progress)
    subject.needs_answers()
    with subject.working():
        read = subject.each("Reweighting", subject.exam.items, partial(_read, subject, swept))
    items = [item for item in subject.exam.items if item.id in read]
    readings = {epsilon: [read[item.id][epsilon] for item in items] for epsilon in swept}
    subject.check_letters(readings[0])
    answers = np.array([item.position(item.answer) for item in items])
    right = {e: answers == [r["choice"].argmax() for r in own] for e, own in readings.items()}

    def change(epsilon: float, rows: Sequence[int]) -> Change:
        own, plain = right[epsilon][rows], right[0][rows]
        clusters = [video_of(items[row]) for row in rows]
        itself = Estimate(reason="this is the untouched model")
        difference = paired_difference(own, plain, clusters) if epsilon else itself
        return Change(accuracy=clustered_mean(own, clusters), difference=difference)

    found = [
        Reweighted(
            **dict(change(epsilon, range(len(items)))),
            epsilon=epsilon,
            visual_attention=float(np.mean([r["attention"].mean() for r in readings[epsilon]])),
            scenarios={name: change(epsilon, rows) for name, rows in by_scenario(items).items()},
        )
        for epsilon in swept
    ]
    return subject.save(Sweep, items, None, epsilons=found)


def _read(subject: Subject, epsilons: Sequence[float], item: Item) -> dict[float, Arrays]:
    request = subject.request(item)
    inputs = cache(lambda: subject.network.encode([request]))

    def compute(epsilon: float) -> dict[str, Any]:
        from firsthand.diagnose.forward_pass import choose, reweighted

        with reweighted(subject.network, inputs(), epsilon) as shares:
            return choose(subject.network, inputs(), len(item.options)) | {"attention": shares}

    keep = subject.kept.arrays
    return {e: keep(("attention", request.key, e), partial(compute, e)) for e in epsilons}
