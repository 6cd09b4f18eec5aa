"""L-BFGS for a smooth, strictly convex loss, with the line search of Moré and Thuente.

It takes the steps that SciPy's L-BFGS-B takes. That one also keeps account of bounds, which for
100,000 weights takes as long as the loss itself.
"""

import math
from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import daxpy

from firsthand.stats.codes import Floats

Loss = Callable[[Floats], tuple[float, Floats]]
"""Gives the value and the gradient at some weights."""

_MOST_STEPS, _STEPS_REMEMBERED, _MOST_TRIES = 60, 5, 20
_LEAST_GAIN, _LEAST_GRADIENT = 1e-6, 1e-5
_ENOUGH_FALL, _ENOUGH_FLATTENING = 1e-3, 0.9  # the strong Wolfe conditions


class _PastStep(NamedTuple):
    """How the weights and the gradient changed, and the dot product of the two."""

    moved: Floats
    turned: Floats
    curvature: float


class _LinePoint(NamedTuple):
    """The loss and its slope, at some length along a direction."""

    length: float
    value: float
    slope: float

    def above_line(self, slope: float) -> "_LinePoint":
        return _LinePoint(self.length, self.value - slope * self.length, self.slope - slope)


def minimize(loss: Loss, size: int) -> Floats:
    """The `size` weights with the least loss that 60 steps from zero can reach."""
    weights, past = np.zeros(size), deque[_PastStep](maxlen=_STEPS_REMEMBERED)
    value, gradient = loss(weights)
    for _ in range(_MOST_STEPS):
        if np.abs(gradient).max(initial=0) <= _LEAST_GRADIENT:
            break
        direction = _direction(gradient, past)
        start = _LinePoint(0, value, float(gradient @ direction))
        length = 1.0 if past else 1 / math.sqrt(-start.slope)
        moved, value, new_gradient = _line_search(loss, weights, direction, start, length)
        weights += moved
        if start.value - value <= _LEAST_GAIN * max(abs(start.value), abs(value), 1):
            break
        turned, gradient = new_gradient - gradient, new_gradient
        past.append(_PastStep(moved, turned, float(moved @ turned)))
    return weights


def _direction(gradient: Floats, past: Sequence[_PastStep]) -> Floats:
    """Downhill, allowing for the curvature that the past steps met. `daxpy` adds in place."""
    direction, shares = -gradient, []
    for step in reversed(past):
        shares.append(step.moved @ direction / step.curvature)
        direction = daxpy(step.turned, direction, a=-shares[-1])
    if past:
        direction *= past[-1].curvature / (past[-1].turned @ past[-1].turned)
    for step, share in zip(past, reversed(shares), strict=True):
        direction = daxpy(step.moved, direction, a=share - step.turned @ direction / step.curvature)
    return direction


def _line_search(
    loss: Loss, weights: Floats, direction: Floats, start: _LinePoint, length: float
) -> tuple[Floats, float, Floats]:
    """A move that goes far enough and not too far, with the loss and the gradient after it."""
    best, needed = start, _ENOUGH_FALL * start.slope
    beyond: float | None = None  # once known, the minimum lies between this and the best
    for _ in range(_MOST_TRIES):
        moved = length * direction
        value, gradient = loss(weights + moved)
        tried = _LinePoint(length, value, float(gradient @ direction))
        fell = value <= start.value + needed * length
        if fell and abs(tried.slope) <= -_ENOUGH_FLATTENING * start.slope:
            break
        tilt = needed if value <= best.value and not fell else 0
        old, new = best.above_line(tilt), tried.above_line(tilt)
        length = _next_length(old, new, beyond)
        if new.value > old.value:
            beyond = new.length
        else:
            best, beyond = tried, old.length if new.slope * old.slope < 0 else beyond
    return moved, value, gradient


def _next_length(best: _LinePoint, tried: _LinePoint, beyond: float | None) -> float:
    """Where to try next, from the minima of a cubic and a parabola through the two points."""
    span, rise = tried.length - best.length, tried.value - best.value
    bend = best.slope + tried.slope - 3 * rise / span
    root = math.copysign(math.sqrt(max(0, bend**2 - best.slope * tried.slope)), span)
    cubic = best.length + span * (root - best.slope + bend) / (2 * root - best.slope + tried.slope)
    if rise > 0:
        parabola = best.length + span * best.slope / (best.slope - rise / span) / 2
        is_nearer = abs(cubic - best.length) <= abs(parabola - best.length)
        return cubic if is_nearer else (cubic + parabola) / 2

    def distance(length: float) -> float:
        return abs(length - tried.length)

    secant = best.length + span * best.slope / (best.slope - tried.slope)
    if tried.slope * best.slope < 0:
        return max(secant, cubic, key=distance)
    # It is still downhill, so go on.
    if not root or (cubic - tried.length) * span <= 0:
        cubic = math.copysign(math.inf, span)
    if beyond is not None:
        return min(secant, cubic, tried.length + 0.66 * (beyond - tried.length), key=distance)
    least = tried.length + 1.1 * span if best.length else 0
    return min(max(secant, cubic, least), tried.length + 4 * span)
