"""Sums of the ratio distance ((a - b) / (a + b))² over pairs, in time linear in the values.

The distance is the integral over log t of (ta - tb)² exp(-ta) exp(-tb). At each t that is a
weighted squared difference, whose sum over all pairs follows from three moments. The trapezoid rule
on this integrand is exact to rounding error at a step of 1/4, which takes about 100 to 200 steps.
"""

from collections.abc import Iterator

import numpy as np

from firsthand.stats.codes import Floats
from firsthand.stats.vote_patterns import Patterns

_STEP = 0.25
_FADED = 100.0  # exp(-100) adds nothing to a sum
_LARGEST_EXPONENT = 700.0


def ratio_within(patterns: Patterns, values: Floats) -> Floats:
    """The sum over the ordered pairs of votes in each pattern."""
    total = np.zeros(len(patterns.size))
    cells = values[patterns.label]
    # Measured from the pattern's lowest value, so that close values do not cancel.
    above = cells - cells[np.searchsorted(patterns.pattern, patterns.pattern)]
    for t in _nodes(values):
        m0, m1, m2 = patterns.sum_by_pattern(_moments(t, cells, above) * patterns.count)
        total += m0 * m2 - m1**2
    return 2 * _STEP * total


def ratio_between(totals: Floats, values: Floats) -> Floats:
    """The sum over all ordered pairs of votes, for each row of votes per value."""
    total = np.zeros(len(totals))
    above = values - values[totals.any(axis=0).argmax()]
    for t in _nodes(values):
        m0, m1, m2 = _moments(t, values, above) @ totals.T
        total += m0 * m2 - m1**2
    return 2 * _STEP * total


def _nodes(values: Floats) -> Iterator[float]:
    """`values` are scaled to lie below 1."""
    smallest = values[values > 0].min(initial=1.0)
    yield from np.exp(np.arange(-19.0, min(4 - np.log(smallest), _LARGEST_EXPONENT), _STEP))


def _moments(t: float, values: Floats, above: Floats) -> Floats:
    weight = np.exp(-np.minimum(t * values, _FADED))
    offset = np.clip(t * above, -_FADED, _FADED)
    return np.stack([weight, weight * offset, weight * offset**2])
