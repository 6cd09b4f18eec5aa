"""Dawid and Skene's confusion matrices, under a prior that makes a few votes a person enough.

A person's matrix is drawn towards the crowd's matrix, sharpened or blurred by that person's skill.
How strongly is chosen by evidence: at one end this is nearly plain Dawid-Skene, at the other each
person has one number. Each vote is judged by counts that leave it out (collapsed variational
Bayes), which is what lets the evidence compare the two ends fairly.
"""

import numpy as np

from firsthand.stats.codes import Floats, Ints
from firsthand.stats.consensus import Ballots, Cells
from firsthand.stats.one_coin import skill_from

# Real items differ in difficulty, which the model can only mistake for a difference of class.
# Stopping early and damping the class prior keep it from drifting that way.
_ROUNDS = 6
_PRIOR_POWER = 0.75
_CROWD_PRIOR = 10  # votes a cell that draw the crowd's matrix towards one coin
_STRENGTHS = (4.0, 16.0, 64.0, 1000.0)  # votes a row that draw a person's towards the crowd's
_FIRST_STRENGTH = 16.0
_CHOOSE_IN_ROUND = 2


def confusion(ballots: Ballots) -> tuple[Cells, Floats]:
    """The posterior of every class for every item, and each person's skill."""
    items, classes = len(ballots.items), len(ballots.classes)
    cell = ballots.label * items + ballots.item
    counts = np.bincount(cell, minlength=classes * items).reshape(classes, items)
    belief, strength = counts / counts.sum(axis=0), _FIRST_STRENGTH
    for round_ in range(_ROUNDS):
        evidence = _Evidence(ballots, belief, belief.take(cell))
        tried = _STRENGTHS if round_ == _CHOOSE_IN_ROUND else (strength,)
        fits = ((*evidence.posterior(candidate), candidate) for candidate in tried)
        belief, _, strength = max(fits, key=lambda fit: fit[1])
    item, label = np.repeat(np.arange(items), classes), np.tile(np.arange(classes), items)
    return Cells(item, label, belief.T.ravel()), skill_from(ballots, belief.take(cell)).by_person


class _Evidence:
    """What the other votes say of each vote. Arrays have a row for each true class."""

    def __init__(self, ballots: Ballots, belief: Floats, right: Floats) -> None:
        classes, people = len(ballots.classes), len(ballots.people)
        self._item = ballots.item
        own = belief.take(ballots.item, axis=1)
        response = ballots.person * classes + ballots.label
        counts = _sum_by(response, own, people * classes)
        matrices = counts.reshape(classes, people, classes)
        self._same = counts.take(response, axis=1) - own
        self._all = matrices.sum(axis=2).take(ballots.person, axis=1) - own
        self._expected = _expected(ballots, matrices.sum(axis=1), right)
        self._prior = _PRIOR_POWER * np.log(belief.sum(axis=1, keepdims=True) + 1)

    def posterior(self, strength: float) -> tuple[Floats, float]:
        """The belief in each class of each item, and the log evidence up to a constant."""
        likelihood = (self._same + strength * self._expected) / (self._all + strength)
        score = _sum_by(self._item, np.log(likelihood)) + self._prior
        best = score.max(axis=0)
        odds = np.exp(score - best)
        total = odds.sum(axis=0)
        return odds / total, float((np.log(total) + best).sum())


def _expected(ballots: Ballots, pooled: Floats, right: Floats) -> Floats:
    """The chance of each vote's label under the crowd's matrix, at its voter's skill."""
    classes, skill = len(pooled), skill_from(ballots, right)
    coin = np.where(np.eye(classes), skill.crowd, (1 - skill.crowd) / (classes - 1))
    crowd = pooled + _CROWD_PRIOR * classes * coin
    crowd /= crowd.sum(axis=1, keepdims=True)
    # The voter's odds of being right, over the crowd's, less one.
    edge = skill.by_vote / (1 - skill.by_vote) * ((1 - skill.crowd) / skill.crowd) - 1
    diagonal = crowd.diagonal()[:, None]
    raised = (diagonal * np.eye(classes)).take(ballots.label, axis=1) * edge
    return np.asarray((crowd.take(ballots.label, axis=1) + raised) / (1 + diagonal * edge))


def _sum_by(index: Ints, rows: Floats, length: int = 0) -> Floats:
    return np.array([np.bincount(index, row, length) for row in rows], np.float64)
