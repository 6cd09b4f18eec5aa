"""Means, with intervals that allow for items coming in clusters."""

import math
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from firsthand.schemas import Estimate
from firsthand.stats.codes import Floats
from firsthand.stats.proportion import proportion


class ClusterSpread(NamedTuple):
    """`squares` is the variance of a sum, and `quantile` Student's for the number of clusters."""

    squares: float
    quantile: float


def cluster_spread(residuals: Floats, clusters: Sequence[Hashable]) -> ClusterSpread | None:
    """The larger of the spreads over items and over clusters. One cluster has none."""
    from scipy.special import stdtrit

    numbers: dict[Hashable, int] = {}
    codes = [numbers.setdefault(cluster, len(numbers)) for cluster in clusters]
    if (count := len(numbers)) < 2:
        return None
    totals = np.bincount(codes, residuals)
    squares = max(count / (count - 1) * float(totals @ totals), float(residuals @ residuals))
    return ClusterSpread(squares, float(stdtrit(count - 1, 0.975)))


def clustered_average(
    measures: ArrayLike, clusters: Sequence[Hashable], floor: float = -math.inf
) -> Estimate:
    """The mean of numbers that are not shares, such as seconds, with a 95% interval.

    Args:
        measures: One number for each case.
        clusters: For each case, the cluster that it comes from, such as its video.
        floor: The least possible value. The interval stops there.

    >>> str(clustered_average([1, 2, 3, 4], range(4)))
    '2.50 [0.45, 4.55]'
    """
    values = np.asarray(measures, dtype=float)
    if not len(values):
        return Estimate(reason="there is nothing to count")
    mean = float(values.mean())
    if not (found := cluster_spread(values - mean, clusters)):
        return Estimate(value=mean, reason="one cluster gives no interval")
    half = found.quantile * math.sqrt(found.squares) / len(values)
    return Estimate(value=mean, low=max(floor, mean - half), high=mean + half)


def clustered_mean(
    scores: ArrayLike, clusters: Sequence[Hashable], inflation: float = 1.0
) -> Estimate:
    """The mean of scores from 0 to 1, with a 95% interval that allows for clusters.

    Cases from one cluster tell less than independent ones, so the spread of the clusters' totals
    gives an effective sample size. The interval is Wilson's at that size, with Student's quantile
    for the number of clusters.

    Args:
        scores: For each case, a score from 0 to 1.
        clusters: For each case, the cluster that it comes from, such as its video.
        inflation: Multiplies the variance.

    >>> str(clustered_mean([1, 1, 0, 0] * 25, [n // 2 for n in range(100)]))
    '0.50 [0.36, 0.64]'
    """
    from scipy.special import stdtrit

    values = np.asarray(scores, dtype=float)
    if not len(values):
        return Estimate(reason="there is nothing to count")
    numbers: dict[Hashable, int] = {}
    codes = [numbers.setdefault(cluster, len(numbers)) for cluster in clusters]
    mean, count, size = float(values.mean()), len(numbers), float(len(values))
    if count < 2:
        return Estimate(value=mean, reason="one cluster gives no interval")
    totals = np.bincount(codes, values - mean)
    variance = count / (count - 1) * float(totals @ totals) / size**2
    if mean in (0, 1):  # nothing shows how alike a cluster's items are, so assume the worst
        size = count
    elif variance > 0:
        size = min(size, mean * (1 - mean) / variance)
    size /= inflation
    found = proportion(mean * size, size, float(stdtrit(count - 1, 0.975)))
    return found.model_copy(update={"value": mean})
