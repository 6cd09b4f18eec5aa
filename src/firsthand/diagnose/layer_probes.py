"""`diagnose probes`: the layer at which a model's choice can first be read off (EgoArgus, 4.2)."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from firsthand.deprecated import accepts_old_arguments
from firsthand.diagnose.diagnosed_model import DiagnosedModel, by_scenario
from firsthand.diagnose.result_cache import Arrays
from firsthand.diagnose.results import Diagnosed, Jump, Layer, PlanePoint, Probes, Projection
from firsthand.evaluate import Benchmark, Sampling
from firsthand.schemas import FirsthandError, Item, Progress, digest, quiet, video_of
from firsthand.stats import clustered_mean
from firsthand.workspace import Workspace

LEAST_ITEMS, LEAST_IN_A_SCENARIO = 20, 5
_ENOUGH_TO_TEST = 100
_PLOTTED_DEPTHS, _PLOTTED_ITEMS = (0.2, 0.5, 0.75, 1.0), 200


@accepts_old_arguments
def probe_layers(
    workspace: Workspace,
    benchmark: Benchmark,
    model: str,
    *,
    sampling: Sampling | None = None,
    videos: Path | None = None,
    seed: int = 0,
    folder: Path | None = None,
    progress: Progress = quiet,
) -> Diagnosed[Probes]:
    """Find the layer at which a model's choice can first be read off.

    A linear probe learns to predict the model's own choice from each layer's last-token state. The
    right answers play no part.

    Args:
        workspace: Gives the settings, and caches replies.
        benchmark: Multiple-choice items, from `read_benchmark`.
        model: A `local:NAME` vision model.
        sampling: The frames. By default they come from the settings.
        videos: A folder of the original recordings, for footage that is not bundled.
        seed: Splits the items, and orders the training.
        folder: The result is saved in its `diagnoses/`. By default it is the workspace.
        progress: Is given lines that say how far the work has come.
    """
    diagnosed = DiagnosedModel(workspace, benchmark, model, sampling, videos, folder, progress)
    items = _enough(diagnosed.benchmark, diagnosed.benchmark.items)
    with diagnosed.using_torch():
        read = diagnosed.each("Reading states", items, lambda item: _read(diagnosed, item))
        items = _enough(diagnosed.benchmark, [item for item in items if item.id in read])
        readings = [read[item.id] for item in items]
        diagnosed.check_letters(readings)
        progress("Training a probe for each layer")
        found = findings(items, readings, seed)
    diagnosed.benchmark.warnings += _cautions(found)
    return diagnosed.save(Probes, items, seed, **found)


def findings(items: Sequence[Item], readings: Sequence[Arrays], seed: int) -> dict[str, Any]:
    """The fields of `Probes` that come from the states."""
    from firsthand.diagnose.linear_probes import fit_probes
    from firsthand.models.transformers_model import best_device

    train, validation, test = split(items, seed)
    states = np.stack([reading["last"] for reading in readings])
    targets = np.full((len(items), max(len(item.options) for item in items)), np.nan)
    for target, reading in zip(targets, readings, strict=True):
        target[: len(reading["choice"])] = reading["choice"]

    def fit(wanted: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        fitted = fit_probes(states, wanted, train, validation, seed=seed, device=best_device())
        return fitted.weights, (fitted.picks == np.nanargmax(wanted, axis=1))[:, test]

    weights, hits = fit(targets)
    _, control = fit(np.random.default_rng(seed).permutation(targets))
    tested, choices = [items[row] for row in test], np.nanargmax(targets, axis=1)
    layers = [
        Layer(
            layer=index + 1,
            accuracy=clustered_mean(own, list(map(video_of, tested))),
            scenarios={name: own[rows].mean() for name, rows in by_scenario(tested).items()},
            shuffled=control[index].mean(),
        )
        for index, own in enumerate(hits)
    ]
    jump = jump_of(hits.mean(axis=1).tolist())
    plotted = {max(1, round(depth * len(layers))) for depth in _PLOTTED_DEPTHS}
    plotted |= {jump.layer} if jump else set()
    sample = [readings[row] for row in [*test, *validation, *train][:_PLOTTED_ITEMS]]
    return {
        "split": {"train": len(train), "validation": len(validation), "test": len(test)},
        "commonest": np.mean(choices[test] == np.bincount(choices[train]).argmax()),
        "layers": layers,
        "jump": jump,
        "peak": hits.mean(axis=1).max(),
        "projections": [project(weights[n - 1], sample, n) for n in sorted(plotted)],
    }


def split(items: Sequence[Item], seed: int) -> tuple[list[int], list[int], list[int]]:
    """The places of the training, validation and test items: 60/20/20 of each scenario."""
    train, validation, test = list[int](), list[int](), list[int]()
    for rows in by_scenario(items).values():
        rows.sort(key=lambda row: digest(seed, "probe", items[row].id))
        fifth = round(len(rows) / 5)
        test += rows[:fifth]
        validation += rows[fifth : 2 * fifth]
        train += rows[2 * fifth :]
    return train, validation, test


def jump_of(accuracies: Sequence[float]) -> Jump | None:
    """Of equal gains the first counts. Layers are numbered from 1.

    >>> jump_of([0.25, 0.3, 0.9, 1.0])
    Jump(layer=3, depth=0.75, before=0.3, after=0.9)
    """
    gains = [round(after - before, 9) for before, after in pairwise(accuracies)]
    if max(gains, default=0) <= 0:
        return None
    layer = gains.index(max(gains)) + 2
    before, after = accuracies[layer - 2 : layer]
    return Jump(layer=layer, depth=layer / len(accuracies), before=before, after=after)


def project(weights: NDArray[Any], readings: Sequence[Arrays], layer: int) -> Projection:
    """Onto the top two right singular vectors of one probe's weights."""
    directions = np.linalg.svd(weights, full_matrices=False).Vh[:2]

    def points(kind: str) -> list[PlanePoint]:
        places = (directions @ reading[kind][layer - 1] for reading in readings if kind in reading)
        return [(float(f"{x:.5g}"), float(f"{y:.5g}")) for x, y in places]

    return Projection(layer=layer, visual=points("visual"), dialogue=points("dialogue"))


def _read(diagnosed: DiagnosedModel, item: Item) -> Arrays:
    asked, silent = diagnosed.request(item), diagnosed.request(item, "video-only")

    def compute() -> dict[str, Any]:
        from firsthand.diagnose.forward_pass import read_states

        network = diagnosed.network
        inputs = network.encode([asked])
        without = network.encode([silent]) if item.dialogue else inputs
        return read_states(network, inputs, without, len(item.options))

    return diagnosed.cache.arrays(("states", asked.key, silent.key), compute)


def _enough(benchmark: Benchmark, items: Sequence[Item]) -> list[Item]:
    """The items of those scenarios that can be split."""
    sizes = Counter(item.group for item in items)
    kept = [item for item in items if sizes[item.group] >= LEAST_IN_A_SCENARIO]
    if len(kept) < LEAST_ITEMS:
        has = ", ".join(f"{name} {count:,}" for name, count in sizes.items())
        raise FirsthandError(
            f"{benchmark.path}: too few items to probe ({has}). A 60/20/20 split needs "
            f"{LEAST_ITEMS} in all, in scenarios of {LEAST_IN_A_SCENARIO} or more; the paper has "
            "200 in each. Add items, raise --per-scenario, or give --split all."
        )
    if few := [name for name, count in sizes.items() if count < LEAST_IN_A_SCENARIO]:
        benchmark.skipped += Counter({"scenario too small to split": len(items) - len(kept)})
        benchmark.warnings.append(
            f"Left out, with under {LEAST_IN_A_SCENARIO} items: {', '.join(few)}."
        )
    return kept


def _cautions(found: dict[str, Any]) -> list[str]:
    tested, cautions = found["split"]["test"], []
    if tested < _ENOUGH_TO_TEST:
        cautions.append(
            f"With {tested:,} test items, one item moves a layer's accuracy by {100 / tested:.0f} "
            "points, and the jump layer may be noise. The paper tests on 200."
        )
    if found["peak"] <= found["commonest"]:
        cautions.append(
            "No probe beats always giving the model's favourite letter, so these say nothing "
            "about where it decides."
        )
    return cautions
