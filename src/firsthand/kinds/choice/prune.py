"""Drop the items that are easiest to guess, until guessing no longer pays."""

import math
from collections.abc import Sequence
from itertools import count

import numpy as np

from firsthand.audit.findings import FEWEST_ITEMS, NEAR, Band
from firsthand.audit.folds import clusters_of, deal
from firsthand.kinds.choice.option_features import OptionFeatures
from firsthand.kinds.choice.probes import scores_held_out, simple_rules
from firsthand.schemas import Item, Progress
from firsthand.stats.codes import Floats, Mask


def target(band: Band) -> float:
    return max(band.chance + NEAR, band.expected)


def learned_score(
    options: OptionFeatures, keep: Mask, band: Band, *seed: object
) -> tuple[float, Floats]:
    """The learned probe's accuracy on the kept items, and its probability for each one's answer.
    Near the target, one deal of the folds is too noisy to stop by, so it takes three."""
    choices, clusters = options.choices, np.array(clusters_of(options.items))
    folds, right, ease = np.zeros(len(keep), dtype=np.intp), list[float](), []
    while len(right) < 3 and not (right and abs(right[0] - target(band)) > 2 * NEAR):
        folds[keep] = deal(clusters[keep].tolist(), *seed, len(right))
        scores = scores_held_out(options, options.everything, folds, keep)
        right.append(float(choices.credit(scores)[keep].mean()))
        ease.append(choices.probabilities(scores)[choices.right])
    return float(np.mean(right)), np.mean(ease, axis=0)


def prune_choices(
    items: Sequence[Item], band: Band, seed: int, progress: Progress
) -> list[Item] | None:
    """The items that stay, or None if no useful part of them is fair.

    The probe learns anew after each small step, since it turns to the next shortcut.
    """
    options = OptionFeatures(items)
    fixed = [
        c
        for name, family in simple_rules(options).items()
        if name != "position"
        for c in family.values()
    ]
    keep, side = np.ones(len(items), dtype=bool), 0
    for step in count():
        left = int(keep.sum())
        if left < max(FEWEST_ITEMS, len(items) // 10):
            return None
        right, ease = learned_score(options, keep, band, seed, "prune", step)
        progress(f"Pruning {items[0].group}: {left:,} items left, {right:.0%} blind")
        side = side or (-1 if right < band.low else 1)
        excess = right - target(band) if side > 0 else band.chance - NEAR - right
        # A simple rule can still pay while the learned probe's other features hide it.
        rule = max(fixed, key=lambda credit: credit[keep].mean())
        slack = max(NEAR + 0.01, 2 * math.sqrt(band.chance * (1 - band.chance) / left))
        if excess <= 0 and right > band.chance - NEAR:
            excess, ease, side = rule[keep].mean() - band.expected - slack, rule + ease / 10, 1
        if excess <= 0:
            break
        order = np.argsort(np.where(keep, -side * ease, np.inf), kind="stable")
        keep[order[: math.ceil(left * min(0.03, max(0.005, excess / 4)))]] = False
    return [item for item, kept in zip(items, keep, strict=True) if kept]
