"""Drop the items that are easiest to guess, until guessing no longer pays."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import count

import numpy as np

from firsthand.audit.features import Options
from firsthand.audit.findings import FEWEST_ITEMS, Band
from firsthand.audit.folds import clusters_of, deal
from firsthand.audit.open_answers import gist, open_band, type_of
from firsthand.audit.probes import rules, scores_held_out
from firsthand.schemas import Item, Progress, digest
from firsthand.stats.choices import Floats, Mask

NEAR = 0.03
"""How far from chance a probe may end. Going all the way would overshoot half of the time."""


def target(band: Band) -> float:
    return max(band.chance + NEAR, band.expected)


def gauge(options: Options, keep: Mask, band: Band, *seed: object) -> tuple[float, Floats]:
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


def prune_choices(items: Sequence[Item], seed: int, progress: Progress) -> list[Item] | None:
    """The items that stay, or None if no useful part of them is fair.

    The probe learns anew after each small step, since it turns to the next shortcut.
    """
    options, band = Options(items), Band.of(items)
    fixed = [
        c for name, family in rules(options).items() if name != "position" for c in family.values()
    ]
    keep, side = np.ones(len(items), dtype=bool), 0
    for step in count():
        left = int(keep.sum())
        if left < max(FEWEST_ITEMS, len(items) // 10):
            return None
        right, ease = gauge(options, keep, band, seed, "prune", step)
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


def prune_open(items: Sequence[Item], seed: int) -> list[Item]:
    """Thin the commonest answers of each type of question, if it has others to leave."""
    types, kept = defaultdict(list), []
    for item in sorted(items, key=lambda item: digest(seed, "prune", item.id)):
        types[type_of(item)].append(item)
    for own in types.values():
        counts, band = Counter(map(gist, own)), open_band(own)
        cap = max(counts.values())
        if len(own) >= FEWEST_ITEMS and cap > band.high * len(own):
            limit = band.expected + NEAR
            fair = (
                c for c in range(cap, 0, -1) if c <= limit * sum(min(c, n) for n in counts.values())
            )
            cap = next(fair, cap)
        taken = Counter[str]()
        for item in own:
            taken[gist(item)] += 1
            kept += [item] * (taken[gist(item)] <= cap)
    return kept
