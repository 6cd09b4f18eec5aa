"""Siblings go to different people, and never one after another."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.records import TEAM, cast, row
from support.shortcuts import matched
from support.studio import project_of, session_of, submit, tasks_of

from firsthand.annotate import push, set_state, vouch
from firsthand.annotate.assignments import RoundPlan, spread
from firsthand.annotate.task_order import apart, in_a_row
from firsthand.schemas import Annotator, Verdict, set_key, sets_of
from firsthand.verify import Judged
from firsthand.workspace import Settings

SETTINGS = Settings(name="x", models={"writer": "local:a", "watcher": "local:a"})


@pytest.mark.parametrize(("people", "most"), [(3, 4), (4, 3), (6, 2), (12, 1), (16, 1)])
@pytest.mark.parametrize("scenarios", ["x", "xy"])
def test_each_person_gets_as_few_of_a_set_as_the_team_allows(people, most, scenarios):
    items = {
        each.id: each.model_copy(update={"question_id": f"q{n}"})
        for scenario in scenarios
        for n, each in enumerate(matched(10, scenario))
    }
    team = {str(n): Annotator(name=str(n), email=str(n), user_id=0) for n in range(people)}
    plan = RoundPlan(
        SETTINGS, team, [Judged(i, [], Verdict(name="pending")) for i in items.values()], (), ()
    )
    assert plan.ask_for_votes(items.values()) == []
    met = Counter((a.annotator, set_key(items[a.item])) for a in plan.changed.values())
    assert max(met.values()) == most
    assert plan.repeats == 0 or people < 3 * len(scenarios)
    loads = Counter(a.annotator for a in plan.changed.values()).values()
    assert max(loads) - min(loads) <= len(scenarios)


@given(st.lists(st.sampled_from([None, *"abcd"]), max_size=30), st.sampled_from([None, "a"]))
def test_siblings_follow_each_other_only_where_no_order_could_prevent_it(names, after):
    sets = {f"task {n}": name for n, name in enumerate(names)}
    order = apart(sets, after)
    sizes = Counter(filter(None, names))
    fewest = max([0, *(2 * n - len(names) - (name != after) for name, n in sizes.items())])
    assert (sorted(order), in_a_row([after, *map(sets.get, order)])) == (sorted(sets), fewest)


def test_a_pilot_takes_whole_sets_and_the_top_ups_of_those_begun():
    items = matched(5)
    assert [len(own) for own in sets_of(spread(items, 5, 0)).values()] == [4, 4]
    assert spread(items[3:], 0, 0, beside=items[:3]) == [items[3]]


@pytest.mark.slow
def test_label_studio_serves_siblings_apart_and_hides_later_checks(campaign):
    rows = [
        row(f"q{s}-{n}", question=f"Set {s}?", set=f"s{s}", answer="ABCD"[n], start=n, end=n + 1)
        for s in range(8)
        for n in range(4)
    ]
    c = campaign(rows)
    assert (push(c.workspace).notes, len(tasks_of(c.server, c.team[0]))) == ([], 32)
    known = c.workspace.items.find("q0-0")
    known = known.model_copy(
        update={"id": "k", "question": "Known?", "question_id": "k", "set": None}
    )
    c.workspace.items.put(known)
    cast(c.workspace, known)  # by others, so that it is given as a check
    set_state(c.workspace, TEAM, "left")
    vouch(c.workspace, ["k"])
    assert push(c.workspace).assigned == {"check": 3}
    served = []
    with session_of(c.server, c.team[0]) as session:
        while (reply := session.get(f"/api/projects/{project_of(c.team[0])}/next")).is_success:
            served.append((task := reply.json())["data"]["question"])
            submit(session, task, answer=task["data"]["options"][0]["value"], fits="yes")
    assert Counter(served) == {f"Set {s}?": 4 for s in range(8)} | {"Known?": 1}
    assert in_a_row(served) == 0
    assert served[-1] != "Known?"
