"""Choosing one of an item's options by their scores, and learning those scores."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import minimize

from firsthand.stats.codes import Floats, Ints, Mask

_SAFE_EXPONENT = 300


@dataclass
class Features:
    """What is known of each option, in two blocks. The second is quicker as a plain array.

    Attributes:
        words: A sparse matrix, with a row for each option.
        measures: Numbers that every option has, with a row for each measure.
    """

    words: Any
    measures: Floats

    def __matmul__(self, weights: Floats) -> Floats:
        """Each option's score. Equal rows score exactly the same, which BLAS does not promise."""
        of_words, of_measures = np.split(weights, [self.words.shape[1]])
        return np.asarray(self.words @ of_words + np.einsum("ji,j->i", self.measures, of_measures))


class Choices:
    """The options of all items as consecutive rows. `answers` are positions within each item."""

    def __init__(self, widths: Ints, answers: Ints) -> None:
        self.widths, self.answers = widths, answers
        self.starts = np.cumsum(widths) - widths
        self.owner = np.repeat(np.arange(len(widths)), widths)
        self.position = np.arange(len(self.owner)) - self.starts[self.owner]
        self.right = self.starts + answers

    def total(self, values: Floats | Mask) -> Floats:
        return np.bincount(self.owner, values, len(self.widths)).astype(float, copy=False)

    def top(self, scores: Floats) -> Mask:
        return np.asarray(scores >= np.maximum.reduceat(scores, self.starts)[self.owner] - 1e-9)

    def centred(self, values: Floats | Mask) -> Floats:
        return np.asarray(values - (self.total(values) / self.widths)[self.owner])

    def credit(self, scores: Floats) -> Floats:
        """For each item, the chance of being right by picking the top score. Ties share it."""
        top = self.top(scores)
        return np.asarray(top[self.right] / self.total(top))

    def probabilities(self, scores: Floats) -> Floats:
        if np.abs(scores).max() > _SAFE_EXPONENT:
            scores = scores - np.maximum.reduceat(scores, self.starts)[self.owner]
        odds = np.exp(scores)
        odds /= self.total(odds).take(self.owner)
        return odds

    def fit(self, features: Features, train: Mask, penalty: float = 1.0) -> Floats:
        """Weights of a conditional logit with an L2 penalty, from the items in `train`."""
        part = Choices(self.widths[train], self.answers[train])
        rows = np.flatnonzero(train[self.owner])
        words, measures = features.words[rows], features.measures.take(rows, axis=1)
        basis = _basis(words)
        words = words @ basis
        by_word, size = words.T, words.shape[1]
        word_steps, measure_steps = _steps(words, measures, part.widths.mean(), penalty)

        def weights_at(point: Floats) -> Floats:
            return np.concatenate([word_steps * point[:size], point[size:] @ measure_steps])

        def loss(point: Floats) -> tuple[float, Floats]:
            weights = weights_at(point)
            errors = part.probabilities(words @ weights[:size] + weights[size:] @ measures)
            value = -np.log(errors[part.right] + 1e-300).sum() + penalty / 2 * weights @ weights
            errors[part.right] -= 1
            of_words = word_steps * (by_word @ errors + penalty * weights[:size])
            of_measures = measure_steps @ (measures @ errors + penalty * weights[size:])
            return float(value), np.concatenate([of_words, of_measures])

        start, options = np.zeros(size + len(measures)), {"maxiter": 60, "ftol": 1e-7, "maxcor": 3}
        found = weights_at(minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x)
        return np.concatenate([basis @ found[:size], found[size:]])


def _steps(words: Any, measures: Floats, width: float, penalty: float) -> tuple[Floats, Floats]:
    """A preconditioner: units in which the loss curves about equally in every direction.

    A measure is in every row and a rare word in one, so the loss is thousands of times steeper in
    the first. Without this, a large group needs hundreds of steps. The optimum is the same.

    Returns:
        A length for each word, and a matrix whose rows are directions among the measures.
    """
    variance = (1 - 1 / width) / width
    of_words = variance * np.bincount(words.indices, words.data**2, words.shape[1]) + penalty
    of_measures = variance * (measures @ measures.T) + penalty * np.eye(len(measures))
    return 1 / np.sqrt(of_words), np.linalg.inv(np.linalg.cholesky(of_measures))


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
