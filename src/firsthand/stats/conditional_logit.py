"""Choosing one of an item's options by their scores, and learning those scores."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import minimize

from firsthand.stats.codes import Floats, Ints, Mask


class Choices:
    """The options of all items as consecutive rows. `answers` are positions within each item."""

    def __init__(self, widths: Ints, answers: Ints) -> None:
        self.widths, self.answers = widths, answers
        self.starts = np.cumsum(widths) - widths
        self.owner = np.repeat(np.arange(len(widths)), widths)
        self.position = np.arange(len(self.owner)) - self.starts[self.owner]
        self.right = self.starts + answers

    def total(self, values: Floats | Mask) -> Floats:
        return np.bincount(self.owner, values, len(self.widths)).astype(float)

    def top(self, scores: Floats) -> Mask:
        return np.asarray(scores >= np.maximum.reduceat(scores, self.starts)[self.owner] - 1e-9)

    def centred(self, values: Floats | Mask) -> Floats:
        return np.asarray(values - (self.total(values) / self.widths)[self.owner])

    def credit(self, scores: Floats) -> Floats:
        """For each item, the chance of being right by picking the top score. Ties share it."""
        top = self.top(scores)
        return np.asarray(top[self.right] / self.total(top))

    def probabilities(self, scores: Floats) -> Floats:
        odds = np.exp(scores - np.maximum.reduceat(scores, self.starts)[self.owner])
        return np.asarray(odds / self.total(odds)[self.owner])

    def fit(self, features: Any, train: Mask, penalty: float = 1.0) -> Floats:
        """Weights of a conditional logit with an L2 penalty, from the items in `train`."""
        part = Choices(self.widths[train], self.answers[train])
        rows = features[np.flatnonzero(train[self.owner])]
        basis = _basis(rows)
        rows = rows @ basis
        columns = rows.T

        def loss(weights: Floats) -> tuple[float, Floats]:
            errors = part.probabilities(rows @ weights)
            value = -np.log(errors[part.right] + 1e-300).sum() + penalty / 2 * weights @ weights
            errors[part.right] -= 1
            return float(value), columns @ errors + penalty * weights

        start, options = np.zeros(rows.shape[1]), {"maxiter": 60, "ftol": 1e-6, "maxcor": 5}
        found = minimize(loss, start, jac=True, method="L-BFGS-B", options=options)
        return np.asarray(basis @ found.x)


def _basis(rows: Any) -> Any:
    """Orthonormal directions that hold every weight a fit to these rows can reach.

    Most words and word pairs occur in one row or in none. A row's own ones only ever move
    together, so one direction does for them all, and the fit is the same in far fewer.
    """
    count = np.bincount(rows.indices, minlength=rows.shape[1])
    shared = np.flatnonzero(count > 1)
    lone = np.flatnonzero((count == 1)[rows.indices])
    lone = lone[rows.data[lone] != 0]
    owners, row = np.unique(np.searchsorted(rows.indptr, lone, side="right"), return_inverse=True)
    values = rows.data[lone] / np.sqrt(np.bincount(row, rows.data[lone] ** 2))[row]
    places = np.r_[shared, rows.indices[lone]], np.r_[np.arange(len(shared)), len(shared) + row]
    shape = rows.shape[1], len(shared) + len(owners)
    return sparse.csr_matrix((np.r_[np.ones(len(shared)), values], places), shape=shape)
