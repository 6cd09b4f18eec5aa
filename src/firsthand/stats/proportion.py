"""A share with its Wilson interval, which stays sound for few trials and shares near 0 or 1."""

import math

from firsthand.schemas import Estimate

_Z = 1.959963984540054


def proportion(hits: float, trials: float, z: float = _Z) -> Estimate:
    """A share with its Wilson interval.

    Args:
        hits: How many trials succeeded.
        trials: How many there were.
        z: The normal quantile. The default gives a 95% interval.

    >>> str(proportion(8, 10))
    '0.80 [0.49, 0.94]'
    """
    if not trials:
        return Estimate(reason="there is nothing to count")
    share, pull = hits / trials, z * z / trials
    centre = (share + pull / 2) / (1 + pull)
    half = z * math.sqrt(share * (1 - share) / trials + pull / (4 * trials)) / (1 + pull)
    return Estimate(value=share, low=max(0, centre - half), high=min(1, centre + half))
