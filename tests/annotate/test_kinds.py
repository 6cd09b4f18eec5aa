"""Open items, decisions and episodes, from task data to statistics, with no server."""

from collections import Counter
from contextlib import suppress

import krippendorff
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.records import TEAM, cast, decision_item, enrol, episode_item, item, open_item, vote
from support.studio import result

from firsthand.annotate import set_state, vouch
from firsthand.annotate.assignments import RoundPlan, assignment
from firsthand.annotate.form import FormTask, form_for
from firsthand.annotate.form_values import FormValues
from firsthand.annotate.human_baseline import draw
from firsthand.annotate.team import known_answers
from firsthand.schemas import BUILDER, FirsthandError, TurnVote, digest
from firsthand.sources import edit
from firsthand.verify import judge, quality, status, verify

OPEN, DECISION, EPISODE = open_item(), decision_item(), episode_item(proposed=("Add water.",))
TURNS = {"answer_0": "right", "answer_1": "right", "fits": "yes"}


def task(on, purpose="vote", votes=()):
    return FormTask(on, assignment(on, "ann", purpose=purpose), votes, ["clip"] * len(on.clips))


def read(on, filled, purpose="vote", votes=()):
    return form_for(on.kind, purpose).read(FormValues(filled), task(on, purpose, votes))


def data(on, purpose="vote"):
    return form_for(on.kind, purpose).data(task(on, purpose))


@pytest.mark.parametrize("purpose", ["vote", "adjudicate"])
def test_no_task_depends_on_the_draft_time(purpose):
    assert data(decision_item(time=1.0), purpose) == data(decision_item(time=None), purpose)


def test_a_baseline_task_does_not_depend_on_the_reference():
    other = open_item(answer="Nine.", alternatives=("Many.",))
    assert data(OPEN, "baseline") == data(other, "baseline")
    assert data(OPEN) != data(other)


@pytest.mark.parametrize(
    ("on", "purpose", "controls", "cause"),
    [
        (OPEN, "vote", {"answer": "speak", "fits": "yes"}, "not a choice for answer"),
        (OPEN, "baseline", {"typed": ["  "]}, "lacks an answer"),
        (OPEN, "adjudicate", {"ruling": digest("never typed")}, "not a choice"),
        (OPEN, "adjudicate", {"ruling": "rewrite", "new_answers": ["Three."]}, "changes nothing"),
        (OPEN, "adjudicate", {"ruling": "rewrite", "new_answers": ["x" * 10_001]}, "10000"),
        (DECISION, "vote", {"answer": "speak", "fits": "yes"}, "marks no time"),
        (DECISION, "vote", {"answer": "speak", "fits": "yes", "when": 0}, "not a frame"),
        (DECISION, "vote", {"answer": "speak", "fits": "yes", "when": 123}, "not a frame"),
        (DECISION, "vote", {"answer": "speak", "fits": "yes", "when": 1.5}, "not a frame"),
        (DECISION, "vote", {"answer": "quiet", "fits": "yes", "tags": ("blur",)}, "for tags"),
        (DECISION, "adjudicate", {"ruling": "speak"}, "marks no time"),
        (DECISION, "adjudicate", {"ruling": "rewrite", "new_dialogue": ["[9] A: Hi"]}, "times"),
        (EPISODE, "vote", {"answer_0": "right", "fits": "yes"}, "answer_1"),
        (EPISODE, "vote", TURNS | {"approved_1": digest("Add water.")}, "approved_1"),
        (EPISODE, "adjudicate", {"ruling": "rewrite"}, "changes nothing"),
    ],
)
def test_what_a_form_cannot_make_is_refused(on, purpose, controls, cause):
    with pytest.raises(ValueError, match=cause):
        read(on, result(**controls), purpose)


_VALUES = st.recursive(
    st.none() | st.integers() | st.floats() | st.sampled_from(["speak", "right", "rewrite", ""]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["choices", "text", "ranges", "start"]), inner)
    ),
    max_leaves=6,
)


@given(_VALUES)
def test_any_value_in_any_control_is_read_or_refused(value):
    forms = [
        (OPEN, "vote", {"answer": "wrong", "fits": "yes", "typed": ["Two."]}),
        (DECISION, "vote", {"answer": "speak", "fits": "yes", "when": 3, "tags": ()}),
        (DECISION, "adjudicate", {"ruling": "rewrite", "new_dialogue": ["[1] A: Hi"]}),
        (EPISODE, "vote", TURNS | {"approved_0": ()}),
    ]
    for on, purpose, controls in forms:
        assert read(on, result(**controls), purpose).fields
        for name in controls:
            filled = [
                p | {"value": value} if p["from_name"] == name else p for p in result(**controls)
            ]
            with suppress(ValueError):
                assert "comment" in read(on, filled, purpose).fields


def test_a_mark_left_on_a_decision_to_stay_quiet_is_no_time():
    assert read(DECISION, result(answer="quiet", fits="yes", when=31)).fields["time"] is None


def stored(workspace, *items):
    for made in items:
        workspace.items.put(made)
    return items


def test_verify_measures_the_marks_and_counts_the_tags(workspace, cli):
    marks = [[1.0, 1.2, 0.9], [3.0, 2.5, 3.1], [2.0, 2.1, 2.0], [0.5, 3.9, 0.6]]
    for number, times in enumerate(marks):
        (on,) = stored(workspace, decision_item(f"d{number}"))
        for name, time in zip(TEAM, times, strict=True):
            faults = ("layout_flip",) * (number == 2 and name != "cy")
            cast(workspace, on, [None], [name], time=time, tags=faults, fits=not faults)
    found = verify(workspace)
    alpha = krippendorff.alpha(list(zip(*marks, strict=True)), level_of_measurement="interval")
    assert (found.times.alpha.value, found.times.marks) == (pytest.approx(alpha), 12)
    assert (found.tags, found.disputed) == ({"layout_flip": 2}, ["d3"])
    assert f"interval alpha {alpha:.2f}" in cli(workspace, "verify").out
    assert "accepted by the majority: speak up at 3.00 s" in cli(workspace, "show", "d1").out
    offsets = {person.annotator: person.mark_offset for person in quality(workspace)}
    assert offsets["ben"] == pytest.approx(0.15)


def test_a_mixed_workspace_is_measured_kind_by_kind(workspace, cli):
    stored(workspace, OPEN, EPISODE, item(scenario="x"))
    cast(workspace, OPEN, ["right", "right", "wrong"])
    cast(workspace, workspace.items.find("i1"))
    for name, wrong in zip(TEAM, (0, 1, None), strict=True):
        turns = [TurnVote(right=n != wrong, approved=("Add water.",) * (n == 0)) for n in (0, 1)]
        cast(workspace, EPISODE, ["right" if wrong is None else "wrong"], [name], turns=turns)
    found = verify(workspace)
    raw = {kind: group.answer.raw_agreement.value for kind, group in found.kinds.items()}
    assert raw == pytest.approx({"choice": 1, "open": 1 / 3, "episode": 1 / 3})
    assert {s.item: (s.votes, s.rival) for s in found.suspects}["s1"] == ("2 to 1", "wrong")
    assert status(workspace).kinds == {"open": 1, "episode": 1, "choice": 1}
    assert "Approved for turn 1: Add water." in cli(workspace, "show", "e1").out
    for words in (["status"], ["show"], ["verify", "--method", "model"], ["annotate", "quality"]):
        assert cli(workspace, *words).code == 0
    cli(workspace, "withdraw", "s1", "e1")
    assert status(workspace).kinds == {"choice": 1}


def verified(workspace, counts):
    items = [open_item(f"{t}{n}", task=t) for t, count in counts.items() for n in range(count)]
    for on in stored(workspace, *items):
        cast(workspace, on, ["right"] * 3)


def ask_blind(workspace, size):
    judged = judge(workspace)
    plan, everyone = RoundPlan.of(workspace, judged), set(workspace.ballots.annotators())
    sample, _ = draw(plan, judged, everyone, size, seed=0)
    assert not plan.ask_for_answers(sample, everyone, 1)
    workspace.ballots.assign(plan.changed.values())
    return sample, list(plan.changed.values())


def test_a_baseline_is_balanced_grows_and_goes_to_those_who_did_not_review(workspace):
    verified(workspace, {"a": 9, "b": 4, "c": 1})
    with pytest.raises(FirsthandError, match="No one can answer blind"):
        ask_blind(workspace, 5)
    enrol(workspace, ["dee", "eve"])
    first, asked = ask_blind(workspace, 5)
    assert Counter(on.task for on in first) == {"a": 2, "b": 2, "c": 1}
    assert sorted(Counter(a.annotator for a in asked).values()) == [2, 3]
    assert {a.annotator for a in asked} == {"dee", "eve"}
    assert ask_blind(workspace, 5)[1] == []
    more, asked = ask_blind(workspace, 9)
    assert (Counter(on.task for on in more), len(asked)) == ({"a": 4, "b": 4, "c": 1}, 4)


def test_someone_who_answered_blind_never_reviews_the_item(workspace):
    verified(workspace, {"a": 1})
    enrol(workspace, ["dee"])
    ask_blind(workspace, 1)
    set_state(workspace, ["cy"], "excluded")
    plan = RoundPlan.of(workspace, judged := judge(workspace))
    on = judged[0].item
    assert plan.ask_for_votes([on]) == [on]
    plan.ask_for_rulings([on])
    given = {(a.annotator, a.purpose, a.closed) for a in plan.changed.values()}
    assert given == {("dee", "baseline", "recalled"), (BUILDER, "adjudicate", None)}
    workspace.ballots.assign(plan.changed.values())
    workspace.items.put(on := open_item("a0", question="How many now?"))
    plan = RoundPlan.of(workspace, judge(workspace))
    assert (plan.ask_for_votes([on]), plan.open["dee"]) == ([on], {})


def test_checks_hide_among_tasks_of_their_own_kind_and_can_be_wrong(workspace):
    workspace.set("annotate", "check_share", value=0.5)
    verified(workspace, {"a": 2})
    (known,) = stored(workspace, decision_item("known"))
    cast(workspace, known, time=2.0)
    vouch(workspace, ["a0"], answer="Wrong")
    with pytest.raises(FirsthandError, match="speak or quiet"):
        vouch(workspace, ["known"], answer="right")
    enrol(workspace, ["dee"])
    fresh = stored(workspace, *(open_item(f"new{n}") for n in range(12)))
    plan = RoundPlan.of(workspace, judged := judge(workspace))
    plan.ask_for_votes(fresh)
    plan.mix_in_known(known_answers(workspace, judged))
    checks = {a.item: a for a in plan.open["dee"].values() if a.purpose == "check"}
    assert {id_: a.expected for id_, a in checks.items()} == {"a0": "wrong", "a1": "right"}
    workspace.ballots.assign(checks.values())
    for id_, a in checks.items():
        on = workspace.items.find(id_)
        workspace.ballots.append(vote(on, "dee", "right", purpose="check", task=a.key))
    assert next(p for p in quality(workspace) if p.annotator == "dee").missed == ["a0"]


def test_each_kind_is_edited(workspace):
    stored(workspace, open_item(alternatives=("3",)), DECISION, EPISODE)
    with pytest.raises(FirsthandError, match="--lure is not for open items"):
        edit(workspace, "s1", lure="A")
    changed = edit(workspace, "s1", answer="Two.")
    assert (changed.answer, changed.alternatives, changed.revision) == ("Two.", (), 2)

    with pytest.raises(FirsthandError, match=r"start after the moment at 0\.5 s"):
        edit(workspace, "d1", start=1)
    with pytest.raises(FirsthandError, match="no_assistance is the one"):
        edit(workspace, "d1", need="none")
    changed = edit(workspace, "d1", start=0.25, steps=["Move the pan."])
    assert (changed.oracle.time, changed.dialogue[0].time) == (1.75, 0.25)
    assert (changed.oracle.steps, changed.oracle.issue) == (
        ("Move the pan.",),
        DECISION.oracle.issue,
    )
    assert edit(workspace, "d1", dialogue="[0:01] Ann: Hi.").dialogue[0].time == 1

    with pytest.raises(FirsthandError, match="--in-turn, from 1 to 2"):
        edit(workspace, "e1", in_turn=3, answer="Wait.")
    changed = edit(workspace, "e1", in_turn=2, answer="keep quiet", goal="Make coffee.")
    assert (changed.turns[0], changed.goal) == (EPISODE.turns[0], "Make coffee.")
    assert changed.turns[1].answers == ("[KEEP QUIET]",)
