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


def test_a_fit_to_many_items_with_measures_that_are_alike_reaches_the_optimum():
    random, items = np.random.default_rng(0), 4000
    rows, common = 4 * items, np.minimum(random.zipf(1.3, 16 * items), 5000)
    words = sparse.csr_matrix((np.full(4 * rows, 0.75), (np.arange(4 * rows) // 4, common)))
    sizes = np.geomspace(0.01, 1, 30)[:, None]
    measures = random.normal(size=rows) + sizes * random.normal(size=(30, rows))
    features, choices = Features(words, measures), Choices(np.full(items, 4), np.zeros(items, int))
    weights = choices.fit(features, np.ones(items, bool))
    errors = choices.probabilities(features @ weights)
    errors[choices.right] -= 1
    assert np.abs(words.T @ errors + weights[:-30]).max() < 2  # 15 with no preconditioner
