"""Raw agreement, and the two corrections of it that differ only in what they take for chance.

Where items have unequal numbers of votes, each item counts once, as in Gwet's generalisation: raw
agreement averages over the items with two votes or more, and a label's share over all items.
"""

import numpy as np

from firsthand.stats.codes import Floats
from firsthand.stats.vote_patterns import Patterns


def raw_agreement(patterns: Patterns, weights: Floats) -> Floats:
    """The chance that two votes on one item agree."""
    agreeing = (weights * patterns.agreeing).sum(axis=1)
    return np.asarray(agreeing / (weights * patterns.paired).sum(axis=1))


def chance_agreement(patterns: Patterns, weights: Floats) -> Floats:
    """The chance that two votes on any items agree."""
    totals = patterns.sum_by_label(weights, patterns.count / patterns.size[patterns.pattern])
    return np.asarray(((totals / totals.sum(axis=1, keepdims=True)) ** 2).sum(axis=1))


def fleiss_kappa(raw: Floats, chance: Floats) -> Floats:
    return (raw - chance) / (1 - chance)


def gwet_ac1(raw: Floats, chance: Floats, categories: int) -> Floats:
    guessed = (1 - chance) / (categories - 1)
    return (raw - guessed) / (1 - guessed)
