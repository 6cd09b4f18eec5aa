"""The difference between two sets of scores on the same items, which come in clusters."""

import math
from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from firsthand.schemas import Estimate
from firsthand.stats.clustered_means import cluster_spread


def paired_difference(
    first: ArrayLike, second: ArrayLike, clusters: Sequence[Hashable]
) -> Estimate:
    """The mean of `first - second`, for scores from 0 to 1.

    The interval is Bonett and Price's, which adds one item won by each side, so that runs which
    never differ do not get a width of zero. Its variance is the larger of those over items and over
    clusters, and its quantile is Student's for the number of clusters.

    Args:
        first: For each case, the first run's score.
        second: The second run's scores, in the same order.
        clusters: For each case, the cluster that it comes from, such as its video.

    >>> str(paired_difference([1, 1, 1, 0] * 25, [1, 1, 0, 0] * 25, range(100)))
    '0.25 [0.16, 0.33]'
    """
    gaps = np.asarray(first, dtype=float) - np.asarray(second, dtype=float)
    if not len(gaps):
        return Estimate(reason="there is nothing to count")
    mean, size = float(gaps.mean()), len(gaps) + 2
    centre = float(gaps.sum()) / size
    if not (found := cluster_spread(gaps - centre, clusters)):
        return Estimate(value=mean, reason="one cluster gives no interval")
    added = (1 - centre) ** 2 + (1 + centre) ** 2
    half = found.quantile * math.sqrt(found.squares + added) / size
    low, high = min(mean, centre - half), max(mean, centre + half)
    return Estimate(value=mean, low=max(-1, low), high=min(1, high))
