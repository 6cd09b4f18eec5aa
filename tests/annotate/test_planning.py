"""Who is asked to do what, by what `push` reports and what it leaves in each project."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.campaign_in_memory import Campaign
from support.records import TEAM, cast, enrol, item

from firsthand.annotate import pull, set_state, vouch
from firsthand.annotate.assignments import RoundPlan, spread
from firsthand.schemas import BUILDER, Annotator, Verdict
from firsthand.verify import Judged, judge, status
from firsthand.workspace import Settings

SETTINGS = Settings(name="x", models={"writer": "local:a", "watcher": "local:a"})


def first_round(items, team, earlier=()):
    people = {name: Annotator(name=name, email=name, user_id=0) for name in team}
    judged = [Judged(i, [], Verdict(name="pending")) for i in items]
    return RoundPlan(SETTINGS, people, judged, earlier, earlier)


@pytest.fixture
def c(workspace, footage, monkeypatch):
    return Campaign(workspace, footage, monkeypatch)


@given(st.integers(3, 16), st.lists(st.integers(1, 4), min_size=1, max_size=20))
def test_three_different_people_balanced_and_no_needless_repeat(people, variants):
    items = {
        f"{q}.{v}": item(f"{q}.{v}", question_id=str(q))
        for q, count in enumerate(variants)
        for v in range(count)
    }
    team = [f"p{n}" for n in range(people)]
    plan = first_round(items.values(), team)
    assert plan.ask_for_votes(items.values()) == []
    given_out = plan.changed.values()
    assert len({(a.item, a.annotator) for a in given_out}) == len(given_out)
    assert Counter(a.item for a in given_out) == dict.fromkeys(items, 3)
    each = Counter(a.annotator for a in given_out)
    assert max(each[name] for name in team) - min(each[name] for name in team) <= 1
    met = Counter((a.annotator, items[a.item].question_id) for a in given_out)
    for (_, question), times in met.items():
        assert times <= -(-3 * variants[int(question)] // people)


def test_a_later_round_remembers_who_met_a_question():
    items, team = [item(name, question_id="same") for name in "ab"], list("uvwxyz")
    first = first_round(items, team)
    first.ask_for_votes(items[:1])
    second = first_round(items, team, list(first.changed.values()))
    second.ask_for_votes(items)
    assert {a.annotator for a in (first.changed | second.changed).values()} == set(team)


def test_a_pilot_takes_from_every_scenario():
    items = [item(f"i{n}", scenario="x" if n < 50 else "yz"[n % 2]) for n in range(60)]
    assert Counter(i.scenario for i in spread(items, 6, 0)) == {"x": 2, "y": 2, "z": 2}


@pytest.mark.parametrize(("team", "stuck"), [(TEAM, ["i0"]), ([*TEAM, "di"], [])])
def test_a_skip_goes_to_someone_else_or_is_named_as_stuck(c, team, stuck):
    c.stock(1, team)
    first = c.push()
    c.studio.submit(first[0], skip=True)
    assert {a.annotator for a in c.push()} == set(team) - {a.annotator for a in first}
    assert (list(c.pushed.held_back), c.pushed.pulled.skips) == (stuck, 1)


def test_a_leavers_votes_count_and_their_open_tasks_move(c):
    c.stock(20, [*TEAM, "di", "ed"])
    hers = [a for a in c.push() if a.annotator == "ann"]
    c.answer(hers[:5])
    set_state(c.workspace, ["ANN"], "left")
    assert sorted(a.item for a in c.push()) == sorted(a.item for a in hers[5:])
    assert c.pushed.recalled == len(hers) - 5
    assert "ann" not in {a.annotator for a in c.studio.waiting()}
    c.answer(c.studio.waiting())
    assert [len({v.annotator for v in e.votes}) for e in c.judged()] == [3] * 20


def test_a_newcomer_takes_an_even_share_but_no_started_task(c):
    c.stock(40)
    started = c.push()[::4]
    for a in started:
        c.studio.begin(a)
    enrol(c.workspace, [*TEAM, "di"])
    c.push()
    waiting = c.studio.waiting()
    assert Counter(a.annotator for a in waiting) == dict.fromkeys([*TEAM, "di"], 30)
    assert all(a in waiting for a in started)
    assert len({(a.item, a.annotator) for a in waiting}) == 120
    assert c.push() == []


def test_queues_are_evened_only_on_request(c):
    c.stock(40, list("abcdef"))
    c.answer([a for a in c.push() if a.annotator == "a"])
    assert c.push() == []
    assert {a.annotator for a in c.push(rebalance=True)} == {"a"}
    assert c.pushed.recalled == c.pushed.tasks


def test_a_limit_counts_the_items_of_earlier_pushes(c):
    c.stock(10)
    assert (len(c.push(limit=4)), c.pushed.items) == (12, 4)
    assert c.push(limit=4) == []
    assert (len(c.push(limit=6)), c.pushed.round) == (6, 2)


def test_the_third_person_is_asked_only_where_two_differ(c):
    c.workspace.set("annotate", "third_vote", value="on-disagreement")
    c.workspace.set("annotate", "check_share", value=0)
    c.stock(4)
    tasks = sorted(c.push(), key=lambda a: a.item)
    assert len(tasks) == 8
    c.answer([tasks[0]], option=1)
    c.answer([tasks[2]], fits="no")
    c.answer([tasks[1], *tasks[3:]])
    third = c.push()
    assert sorted(a.item for a in third) == ["i0", "i1"]
    c.answer(third)
    pull(c.workspace)
    now = status(c.workspace)
    assert (now.scenarios["x"]["accepted"], now.votes, now.votes_saved) == (4, 10, 2)


@pytest.mark.parametrize(("team", "judge_"), [(TEAM, BUILDER), ([*TEAM, "di"], "di")])
def test_a_dispute_goes_to_someone_who_did_not_vote(c, team, judge_):
    (on,) = c.stock(1, team)
    cast(c.workspace, on, [option.id for option in on.options[:3]])
    assert [(a.annotator, a.purpose) for a in c.push()] == [(judge_, "adjudicate")]
    assert c.push() == []


def test_excluding_someone_reopens_their_items_and_can_be_undone(c):
    (on,) = c.stock(1, [*TEAM, "di"])
    cast(c.workspace, on)
    set_state(c.workspace, ["ben"], "excluded")
    assert judge(c.workspace)[0].verdict.name == "pending"
    assert [a.annotator for a in c.push()] == ["di"]
    assert len(c.workspace.ballots.history()) == 3
    set_state(c.workspace, ["ben"], "active")
    assert judge(c.workspace)[0].verdict.name == "accepted"


def test_checks_are_known_items_that_the_person_has_not_met(c):
    c.workspace.set("annotate", "check_share", value=0.2)
    items = c.stock(40, [*TEAM, "di", "ed", "flo"])
    for unanimous in items[:4]:
        cast(c.workspace, unanimous)
    cast(c.workspace, items[4], [None, None, items[4].options[1].id])
    checks = [a for a in c.push() if a.purpose == "check"]
    assert Counter(a.annotator for a in checks) == {"di": 3, "ed": 3, "flo": 3}
    assert {a.item for a in checks} <= {"i0", "i1", "i2", "i3"}
    c.answer(checks, option=2)
    assert [e.verdict.name for e in c.judged()[:4]] == ["accepted"] * 4
    assert len(c.workspace.ballots.history()) == 15 + len(checks)


@pytest.mark.parametrize(("option", "state"), [(1, "active"), (0, "practising")])
def test_a_newcomer_gets_real_items_only_after_passing_practice(c, option, state):
    c.stock(12)
    for known in ("i0", "i1", "i2"):
        vouch(c.workspace, [known], answer="B")
    c.push()
    enrol(c.workspace, ["new"], state="practising")
    practice = c.push()
    assert [(a.annotator, a.purpose) for a in practice] == [("new", "practice")] * 3
    c.answer(practice, option)
    real = c.push()
    assert c.workspace.ballots.annotators()["new"].state == state
    assert f"new got {3 * option} of 3 practice items right" in c.pushed.notes[0]
    assert bool(real) == (state == "active")
    assert not {a.item for a in real} & {"i0", "i1", "i2"}
