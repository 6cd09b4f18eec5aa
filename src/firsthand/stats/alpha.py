"""Krippendorff's alpha, with no table of values by values.

    alpha = 1 - (n - 1) * observed / expected

`expected` sums the distance over all ordered pairs of the n votes on items that have two or more.
`observed` sums it over the pairs within each item, divided by the item's votes less one.
"""

from collections.abc import Callable
from typing import Literal

import numpy as np

from firsthand.stats.codes import Floats
from firsthand.stats.ratio_distance import ratio_between, ratio_within
from firsthand.stats.vote_patterns import Patterns

Level = Literal["nominal", "ordinal", "interval", "ratio"]


def alpha(patterns: Patterns, values: Floats, level: Level) -> Callable[[Floats], Floats]:
    """Alpha as a function of rows of pattern weights. `values` are the labels, ascending."""
    paired_votes = patterns.count * patterns.paired[patterns.pattern]
    share = patterns.paired / np.maximum(patterns.size - 1, 1)
    # Scaling by a power of two is exact, and keeps squares from overflowing.
    values = np.ldexp(values, -np.frexp(np.abs(values).max())[1])
    if level == "interval":
        values = values - np.median(values[patterns.label[paired_votes > 0]])
        within = _squares_within(patterns, values)
    elif level == "ratio":
        within = ratio_within(patterns, values)
    else:
        within = patterns.size**2 - patterns.sum_by_pattern(
            np.square(patterns.count, dtype=np.float64)
        )

    def statistic(weights: Floats) -> Floats:
        totals = patterns.sum_by_label(weights, paired_votes)
        votes, distances = totals.sum(axis=1), within
        if level == "nominal":
            expected = votes**2 - (totals**2).sum(axis=1)
        elif level == "interval":
            expected = _squares_between(totals, values)
        elif level == "ratio":
            expected = ratio_between(totals, values)
        else:  # the ordinal distance is the interval distance between mid-ranks
            ranks = totals.cumsum(axis=1) - totals / 2
            distances, expected = _squares_within(patterns, ranks), _squares_between(totals, ranks)
        observed = (weights * (distances * share)).sum(axis=1)
        varied = np.count_nonzero(totals, axis=1) > 1
        return np.where(varied, 1 - (votes - 1) * observed / expected, np.nan)

    return statistic


def _squares_within(patterns: Patterns, values: Floats) -> Floats:
    cells = values[..., patterns.label]
    mean = patterns.sum_by_pattern(cells * patterns.count) / patterns.size
    squares = patterns.count * (cells - mean[..., patterns.pattern]) ** 2
    return 2.0 * patterns.size * patterns.sum_by_pattern(squares)


def _squares_between(totals: Floats, values: Floats) -> Floats:
    votes = totals.sum(axis=1)
    mean = (totals * values).sum(axis=1) / votes
    return np.asarray(2 * votes * (totals * (values - mean[:, None]) ** 2).sum(axis=1))
