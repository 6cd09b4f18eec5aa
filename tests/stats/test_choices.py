import numpy as np
from scipy import sparse

from firsthand.stats.conditional_logit import Choices, Features


def test_a_fit_in_fewer_directions_is_the_optimum_over_all_features():
    random = np.random.default_rng(0)
    rare = random.random((240, 900)) * (random.random((240, 900)) < 0.005)
    features = Features(sparse.csr_matrix(rare), random.normal(size=(240, 3)).T)
    choices, train = Choices(np.full(60, 4), random.integers(4, size=60)), np.arange(60) < 45
    weights = choices.fit(features, train)
    errors = choices.probabilities(features @ weights)
    errors[choices.right] -= 1
    gradient = np.r_[rare.T, features.measures] @ (errors * train[choices.owner]) + weights
    lone = (rare[train[choices.owner]] > 0).sum(axis=0) == 1
    assert np.abs(weights[:900][lone]).max() > 0.2
    assert np.abs(gradient).max() < 0.02


def test_huge_scores_still_give_probabilities():
    choices = Choices(np.array([2, 2]), np.array([0, 0]))
    found = choices.probabilities(np.array([5000.0, 0, -5000, -5000]))
    assert found.tolist() == [1, 0, 0.5, 0.5]
