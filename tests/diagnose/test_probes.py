import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.records import item

from firsthand.diagnose.forward_pass import added_tokens
from firsthand.diagnose.layer_probes import findings, jump_of, project, split
from firsthand.diagnose.linear_probes import fit_probes


def test_a_planted_signal_is_found_at_its_layer_and_shuffled_targets_score_chance():
    random, count = np.random.default_rng(0), 400
    items = [item(f"q{n}", scenario="xy"[n % 2]) for n in range(count)]
    picks = random.integers(4, size=count)
    states = random.normal(size=(count, 6, 64))
    states[:, 3:] += random.normal(size=(4, 64))[picks, None]  # a direction for each letter
    states *= random.lognormal(0, 3, size=(count, 1, 1))  # which normalising takes out again
    readings = [
        {"last": own, "visual": own, "choice": 0.05 + 0.8 * np.eye(4)[pick]}
        for own, pick in zip(states, picks, strict=True)
    ]
    found = findings(items, readings, seed=0)
    assert found["split"] == {"train": 240, "validation": 80, "test": 80}
    assert (found["jump"].layer, found["jump"].depth) == (4, 4 / 6)
    for layer in found["layers"]:
        scores = [layer.accuracy.value, *layer.scenarios.values()]
        assert min(scores) > 0.95 if layer.layer >= 4 else max(scores) < 0.45
    assert np.mean([layer.shuffled for layer in found["layers"]]) == pytest.approx(0.25, abs=0.08)


def test_the_best_epoch_on_validation_is_kept_and_a_lacking_letter_is_never_picked():
    states = np.ones((4, 1, 1))
    targets = np.array([[0, 0, 1], [0, 0, 1], [1, 0, 0], [1, 0, np.nan]])
    fitted = fit_probes(states, targets, train=[0, 1], validation=[2])
    # Training only harms the validation item, so the first step of Adam is the best.
    np.testing.assert_allclose(fitted.weights[0, :, 0], [-1e-3, -1e-3, 1e-3], rtol=1e-3)
    assert fitted.picks[0, 0] == 2 and fitted.picks[0, 3] != 2


def test_each_scenario_is_split_alike_whatever_the_order():
    items = [item(f"q{n}", scenario="x" if n < 10 else "y") for n in range(30)]
    parts = split(items, 0)
    assert sorted(row for part in parts for row in part) == list(range(30))
    assert [(sum(row < 10 for row in p), len(p)) for p in parts] == [(6, 18), (2, 6), (2, 6)]
    assert [[29 - row for row in part] for part in split(items[::-1], 0)] == list(parts)


def test_a_curve_that_never_rises_has_no_jump():
    assert jump_of([0.5, 0.5, 0.4]) is None and jump_of([1.0]) is None


def test_tokens_are_projected_on_the_two_strongest_directions():
    reading = {"visual": np.array([[0, 0, 0], [5.0, 6.0, 7.0]])}
    found = project(np.diag([1.0, 3.0, 2.0]), [reading], layer=2)
    assert np.abs(found.visual).tolist() == [[6, 7]] and found.dialogue == []


@given(*[st.lists(st.integers(0, 2), max_size=6)] * 3)
def test_removing_the_added_tokens_gives_the_shorter_prompt(before, added, after):
    whole = before + added + after
    del whole[added_tokens(whole, before + after)]
    assert whole == before + after
