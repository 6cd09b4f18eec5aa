"""Picking between two trials, and what the picks show."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.trials import CARELESS, LURED, TERSE, ask, reword, two_trials

from firsthand.construct import construct
from firsthand.review import (
    PicksChanged,
    compare_trials,
    end_picking,
    next_pair,
    pick_draft,
    undo_pick,
)
from firsthand.review.trial_pairs import clusters_of, paired
from firsthand.review.trial_results import win_share
from firsthand.schemas import FirsthandError
from firsthand.workspace import Workspace

NAMES = "plain", "terse"


@pytest.fixture
def tried(hosted, service, footage):
    ask(workspace := hosted(), footage, "abcdef")
    two_trials(workspace, service)
    return workspace


def terse_side(pair):
    return "left" if pair.left[0].dialogue[-1].text == "Good." else "right"


def test_wins_are_withheld_and_then_go_to_the_trial_that_wrote_the_draft(tried, cli):
    while pair := next_pair(tried, *NAMES).pair:
        early = compare_trials(tried, *NAMES)
        assert (early.win_share, early.ties, early.trials[0].wins) == (None, None, None)
        assert not any(item.origin.prompts for item in (*pair.left, *pair.right))
        pick_draft(tried, *reversed(NAMES), pair.key, terse_side(pair))
    result = cli(tried, "trials", *NAMES, "--json").json
    assert [trial["wins"] for trial in result["trials"]] == [0, 6]
    assert (result["win_share"]["value"], result["cautions"]) == (1, [])
    assert f"+{TERSE}" in result["prompt_changes"].pop("contradictory.jinja").splitlines()
    assert not result["prompt_changes"] and not result["setting_changes"]
    assert not tried.db.value("SELECT count(*) FROM votes")


def test_picks_last_and_cannot_overwrite_each_other(tried, cli):
    seen = next_pair(tried, *NAMES)
    assert (
        cli(tried, "trials", *NAMES, "--pick", seen.pair.key, "tie", "--json").json["picked"] == 1
    )
    with Workspace(tried.root) as other:
        with pytest.raises(PicksChanged):
            pick_draft(other, *NAMES, seen.pair.key, "left")
        with pytest.raises(PicksChanged):
            undo_pick(other, *NAMES, seen=seen.version)
        end_picking(other, *NAMES)
    assert compare_trials(tried, *NAMES).ties == 1
    with pytest.raises(FirsthandError, match="has been ended"):
        pick_draft(tried, *NAMES, seen.pair.key, "left")
    assert undo_pick(tried, *NAMES).picked == 1
    assert undo_pick(tried, *NAMES).pair == seen.pair
    pick_draft(tried, *NAMES, seen.pair.key, "both-bad")
    assert "after the result had been shown" in compare_trials(tried, *NAMES).cautions[0]


@pytest.mark.long
def test_identical_drafts_are_not_asked_and_lone_ones_are_counted(tried):
    reword(tried, CARELESS)
    construct(tried, LURED, limit=6, trial="careless")
    result = compare_trials(tried, "plain", "careless")
    assert (result.pairs, result.identical, result.done) == (0, 5, True)
    assert [(t.alone, t.passed, t.first_try) for t in result.trials] == [(1, 6, 6), (0, 5, 4)]
    assert result.trials[1].per_item.cost > result.trials[0].per_item.cost


@pytest.mark.long
def test_sides_differ_by_workspace_and_pairs_over_one_clip_are_one_cluster(tried):
    lefts = []
    for identity in range(30):
        tried.db.note("workspace", "identity", str(identity))
        pairs = paired(tried, *NAMES).pairs
        lefts += [pair.left_trial for pair in pairs]
    assert 60 < lefts.count("plain") < 120
    one, two, three = pairs[:3]
    bridge = one._replace(left=one.left + two.left)
    assert len(set(clusters_of([one, two, three]))) == 3
    first, second, third, fourth = clusters_of([one, two, three, bridge])
    assert first == second == fourth != third


@given(st.lists(st.tuples(st.sampled_from("ab"), st.integers(0, 12)), min_size=1, max_size=60))
def test_the_order_of_the_names_and_repeats_within_a_cluster_change_no_verdict(picks):
    winners, clusters = map(list, zip(*picks, strict=True))
    share, better = win_share(winners, clusters, "a", "b")
    mirrored, also_better = win_share(winners, clusters, "b", "a")
    assert (mirrored.value, also_better) == (pytest.approx(1 - share.value), better)
    assert better is None or winners.count(better) > len(winners) / 2
    alone = win_share(winners, range(len(winners)), "a", "b")[1]
    assert win_share(winners * 3, list(range(len(winners))) * 3, "a", "b")[1] == alone


def test_equal_prompts_are_seldom_told_apart_and_a_much_better_one_usually_is():
    rng = random.Random(18)

    def shown(chance):
        """Ten source questions with three pairs each, which mostly go the same way."""
        leanings = [rng.betavariate(chance, 1 - chance) for _ in range(10)]
        winners = ["ab"[rng.random() < leaning] for leaning in leanings for _ in range(3)]
        return win_share(winners, [n // 3 for n in range(30)], "a", "b")[1]

    assert sum(shown(0.5) is not None for _ in range(1000)) <= 50
    assert sum(shown(0.9) == "b" for _ in range(200)) >= 120


def test_a_pick_that_is_changed_after_the_last_pair_is_not_blind(tried):
    while pair := next_pair(tried, *NAMES).pair:
        pick_draft(tried, *NAMES, pair.key, "tie")
    pick_draft(tried, *NAMES, undo_pick(tried, *NAMES).pair.key, "left")
    assert "after the result had been shown" in compare_trials(tried, *NAMES).cautions[0]
