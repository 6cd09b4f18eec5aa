"""F1 and balanced accuracy of yes-or-no decisions that come in clusters."""

import math
from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from firsthand.schemas import Estimate
from firsthand.stats.clustered_means import cluster_spread, clustered_mean
from firsthand.stats.codes import Floats

_NO_POSITIVES = Estimate(reason="no case is positive, and none was called so")


def f1(truth: ArrayLike, called: ArrayLike, clusters: Sequence[Hashable]) -> Estimate:
    """The F1 score of yes-or-no decisions, with a 95% interval.

    F1 is 2J / (1 + J), where J is the share of hits among hits, misses and false alarms. J is a
    proportion, so its interval carries over, and stays sound when every call is right.

    Args:
        truth: For each case, whether the right answer is yes.
        called: For each case, whether the model said yes.
        clusters: For each case, the cluster that it comes from, such as its video.

    >>> f1([1, 1, 1, 0, 0], [1, 1, 0, 1, 0], range(5)).value
    0.6666666666666666
    """
    real, said = np.asarray(truth, dtype=bool), np.asarray(called, dtype=bool)
    counted = np.flatnonzero(real | said).tolist()
    if not counted:
        return _NO_POSITIVES
    share = clustered_mean((real & said)[counted], [clusters[n] for n in counted])
    ends = share.model_dump(exclude={"reason"}, exclude_none=True)
    return share.model_copy(update={end: 2 * j / (1 + j) for end, j in ends.items()})


def f1_difference(
    truth: ArrayLike, first: ArrayLike, second: ArrayLike, clusters: Sequence[Hashable]
) -> Estimate:
    """The F1 of `first` less that of `second`, with an interval by the delta method.

    As in `paired_difference`, each side is given one more case that it alone gets right, so that
    runs which never differ do not get a width of zero.

    Args:
        truth: For each case, whether the right answer is yes.
        first: For each case, whether the first model said yes.
        second: The same for the second model.
        clusters: For each case, the cluster that it comes from, such as its video.
    """
    real = np.asarray(truth, dtype=float)
    values, pulls, added = [], list[Floats](), 0.0
    for said in (np.asarray(side, dtype=float) for side in (first, second)):
        if not (total := float((real + said).sum())):
            return _NO_POSITIVES
        values.append(2 * float(real @ said) / total)
        pulls.append((2 * real * said - values[-1] * (real + said)) / total)
        added += ((2 - values[-1]) / (total + 1)) ** 2
    gap = values[0] - values[1]
    if not (found := cluster_spread(pulls[0] - pulls[1], clusters)):
        return Estimate(value=gap, reason="one cluster gives no interval")
    half = found.quantile * math.sqrt(found.squares + added)
    return Estimate(value=gap, low=max(-1, gap - half), high=min(1, gap + half))


def balanced_accuracy(
    truth: ArrayLike, called: ArrayLike, clusters: Sequence[Hashable], inflation: float = 1.0
) -> Estimate:
    """The mean of the accuracy on the yes cases and the accuracy on the no cases.

    The two accuracies' intervals are combined as the root of the sum of their squared widths.

    Args:
        truth: For each case, whether the right answer is yes.
        called: For each case, whether the model said yes.
        clusters: For each case, the cluster that it comes from, such as its video.
        inflation: Multiplies the variance.

    >>> balanced_accuracy([1, 1, 1, 0], [1, 1, 1, 1], range(4)).value
    0.5
    """
    real, said = np.asarray(truth, dtype=bool), np.asarray(called, dtype=bool)
    sides = [np.flatnonzero(real == side).tolist() for side in (True, False)]
    if not all(sides):
        return Estimate(reason="every case has the same answer")
    shares = [
        clustered_mean((real == said)[own], [clusters[n] for n in own], inflation) for own in sides
    ]
    value = sum(share.value or 0 for share in shares) / 2
    if any(share.low is None for share in shares):
        return Estimate(value=value, reason="one cluster gives no interval")
    below = math.hypot(*((s.value or 0) - (s.low or 0) for s in shares)) / 2
    above = math.hypot(*((s.high or 0) - (s.value or 0) for s in shares)) / 2
    return Estimate(value=value, low=value - below, high=value + above)
