"""Who is asked to do what, worked out from the store alone."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.records import TEAM, cast, enrol, item, vote

from firsthand.annotate import set_state, vouch
from firsthand.annotate.assignments import Round, spread
from firsthand.annotate.team import end_practice, known_answers
from firsthand.schemas import BUILDER, Annotator, Verdict
from firsthand.verify import Judged, judge, status
from firsthand.workspace import Settings

SETTINGS = Settings(name="x", models={"writer": "local:a", "watcher": "local:a"})


def first_round(items, team, earlier=()):
    people = {name: Annotator(name=name, email=name, user_id=0) for name in team}
    judged = [Judged(i, [], Verdict(name="pending")) for i in items]
    return Round(SETTINGS, people, judged, earlier, earlier)


def stock(workspace, count, team=TEAM):
    enrol(workspace, team)
    items = [item(f"i{n}", scenario="x") for n in range(count)]
    with workspace.db.transaction():
        for made in items:
            workspace.items.put(made)
    return items


def next_round(workspace, *, everyone=False, started=()):
    """The steps of a push, without the server. Gives the new assignments and the stuck items."""
    ballots, judged = workspace.ballots, judge(workspace)
    end_practice(workspace)
    plan = Round(
        workspace.settings,
        ballots.annotators(),
        judged,
        ballots.assignments(),
        ballots.open_assignments(),
    )
    stuck = plan.ask_for_votes(e.item for e in judged if e.verdict.name == "pending")
    stuck += plan.ask_for_rulings(e.item for e in judged if e.verdict.name == "disputed")
    plan.share_out(started, everyone=everyone)
    plan.mix_in_known(known_answers(workspace, judged))
    ballots.assign(plan.changed.values())
    return [a for a in plan.changed.values() if not a.closed], stuck


def answer(workspace, tasks, option=0):
    with workspace.db.transaction():
        for a in tasks:
            on = workspace.items.find(a.item)
            fields = {"task": a.key, "annotation": a.key, "purpose": a.purpose, "round": a.round}
            workspace.ballots.append(vote(on, a.annotator, on.options[option].id, **fields))


def loads(workspace):
    return Counter(a.annotator for a in workspace.ballots.open_assignments())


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


@pytest.mark.parametrize(("team", "stuck"), [(TEAM, 1), ([*TEAM, "di"], 0)])
def test_a_skip_goes_to_someone_else_or_is_named_as_stuck(workspace, team, stuck):
    stock(workspace, 1, team)
    (skipped, *others), _ = next_round(workspace)
    workspace.ballots.assign([skipped.model_copy(update={"closed": "skipped"})])
    new, held = next_round(workspace)
    asked = {a.annotator for a in [skipped, *others]}
    assert ({a.annotator for a in new}, len(held)) == (set(team) - asked, stuck)


def test_a_leavers_votes_count_and_their_open_tasks_move(workspace):
    stock(workspace, 20, [*TEAM, "di", "ed"])
    hers = [a for a in next_round(workspace)[0] if a.annotator == "ann"]
    answer(workspace, hers[:5])
    set_state(workspace, ["ANN"], "left")
    new, _ = next_round(workspace)
    assert sorted(a.item for a in new) == sorted(a.item for a in hers[5:])
    answer(workspace, workspace.ballots.open_assignments())
    assert [len({v.annotator for v in e.votes}) for e in judge(workspace)] == [3] * 20


def test_a_newcomer_takes_an_even_share_but_no_started_task(workspace):
    stock(workspace, 40)
    started = {a.key for a in next_round(workspace)[0][:30]}
    enrol(workspace, [*TEAM, "di"])
    next_round(workspace, started=started)
    assert list(loads(workspace).values()) == [30] * 4
    waiting = workspace.ballots.open_assignments()
    assert started <= {a.key for a in waiting}
    assert len({(a.item, a.annotator) for a in waiting}) == 120
    assert next_round(workspace)[0] == []


def test_queues_are_evened_only_on_request(workspace):
    stock(workspace, 40, list("abcdef"))
    answer(workspace, [a for a in next_round(workspace)[0] if a.annotator == "a"])
    assert next_round(workspace)[0] == []
    assert {a.annotator for a in next_round(workspace, everyone=True)[0]} == {"a"}


def test_the_third_person_is_asked_only_where_two_differ(workspace):
    workspace.set("annotate", "third_vote", value="on-disagreement")
    workspace.set("annotate", "check_share", value=0)
    items = stock(workspace, 4)
    tasks = sorted(next_round(workspace)[0], key=lambda a: a.item)
    assert len(tasks) == 8
    answer(workspace, tasks[:1], option=1)
    unfit = tasks[2]
    workspace.ballots.append(vote(items[1], unfit.annotator, fits=False, task=unfit.key))
    answer(workspace, [tasks[1], *tasks[3:]])
    third, _ = next_round(workspace)
    assert sorted(a.item for a in third) == ["i0", "i1"]
    answer(workspace, third)
    now = status(workspace)
    assert (now.scenarios["x"]["accepted"], now.votes, now.votes_saved) == (4, 10, 2)


@pytest.mark.parametrize(("team", "judge_"), [(TEAM, BUILDER), ([*TEAM, "di"], "di")])
def test_a_dispute_goes_to_someone_who_did_not_vote(workspace, team, judge_):
    (on,) = stock(workspace, 1, team)
    cast(workspace, on, [option.id for option in on.options[:3]])
    assert [(a.annotator, a.purpose) for a in next_round(workspace)[0]] == [(judge_, "adjudicate")]
    assert next_round(workspace)[0] == []


def test_excluding_someone_reopens_their_items_and_can_be_undone(workspace):
    (on,) = stock(workspace, 1, [*TEAM, "di"])
    cast(workspace, on)
    set_state(workspace, ["ben"], "excluded")
    assert judge(workspace)[0].verdict.name == "pending"
    assert [a.annotator for a in next_round(workspace)[0]] == ["di"]
    assert len(workspace.ballots.history()) == 3
    set_state(workspace, ["ben"], "active")
    assert judge(workspace)[0].verdict.name == "accepted"


def test_checks_are_known_items_that_the_person_has_not_met(workspace):
    workspace.set("annotate", "check_share", value=0.2)
    items = stock(workspace, 40, [*TEAM, "di", "ed", "flo"])
    for unanimous in items[:4]:
        cast(workspace, unanimous)
    cast(workspace, items[4], [None, None, items[4].options[1].id])
    checks = [a for a in next_round(workspace)[0] if a.purpose == "check"]
    assert Counter(a.annotator for a in checks) == {"di": 3, "ed": 3, "flo": 3}
    assert {a.item for a in checks} <= {"i0", "i1", "i2", "i3"}
    answer(workspace, checks, option=2)
    assert [e.verdict.name for e in judge(workspace)[:4]] == ["accepted"] * 4


@pytest.mark.parametrize(("option", "state"), [(1, "active"), (0, "practising")])
def test_a_newcomer_gets_real_items_only_after_passing_practice(workspace, option, state):
    stock(workspace, 12)
    for known in ("i0", "i1", "i2"):
        vouch(workspace, [known], answer="B")
    next_round(workspace)
    enrol(workspace, ["new"], state="practising")
    practice, _ = next_round(workspace)
    assert [(a.annotator, a.purpose) for a in practice] == [("new", "practice")] * 3
    answer(workspace, practice, option)
    real, _ = next_round(workspace)
    assert workspace.ballots.annotators()["new"].state == state
    assert bool(real) == (state == "active")
    assert not {a.item for a in real} & {"i0", "i1", "i2"}
