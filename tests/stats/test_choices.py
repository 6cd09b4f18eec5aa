import numpy as np
import pytest
from scipy import optimize, sparse

from firsthand.stats import conditional_logit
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


@pytest.mark.parametrize("scale", [0.001, 0.1, 1, 30])
def test_a_fit_ends_where_scipys_optimizer_ends(scale, monkeypatch):
    """The scales make the first step too long or too short, so the line search has work to do."""

    def by_scipy(loss, size):
        options = {"maxiter": 60, "ftol": 1e-6, "maxcor": 5}
        return optimize.minimize(
            loss, np.zeros(size), jac=True, method="L-BFGS-B", options=options
        ).x

    random = np.random.default_rng(0)
    for items in (2, 5, 20, 60, 400):
        widths = random.integers(2, 6, size=items)
        choices, train = Choices(widths, random.integers(widths)), np.ones(items, dtype=bool)
        words = sparse.csr_matrix(random.random((widths.sum(), 200)) < 0.02, dtype=float)
        features = Features(words, scale * random.normal(size=(3, widths.sum())))
        ours = choices.fit(features, train)
        with monkeypatch.context() as patch:
            patch.setattr(conditional_logit, "minimize", by_scipy)
            assert ours == pytest.approx(choices.fit(features, train), abs=1e-5)


def test_huge_scores_still_give_probabilities():
    choices = Choices(np.array([2, 2]), np.array([0, 0]))
    found = choices.probabilities(np.array([5000.0, 0, -5000, -5000]))
    assert found.tolist() == [1, 0, 0.5, 0.5]
