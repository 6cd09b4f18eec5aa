"""`status` counts in SQL and reads few items. It must agree with judging every one of them."""

from collections import Counter
from random import Random
from statistics import median

import pytest
from support.records import decision_item, enrol, item, open_item, vote

from firsthand.annotate.assignments import assignment
from firsthand.schemas import QUIET, RIGHT, SPEAK, WRONG, Ruling
from firsthand.verify import judge, status
from firsthand.verify.verdicts import draft_stance, votes_needed
from firsthand.workspace.ballots import current_acts, duty

NAMES = ["ann", "ben", "cy", "dee", "eve"]
MAKERS = [
    lambda id_: item(id_, scenario="contradictory", lure=1, lines=["It is a jug."]),
    lambda id_: item(id_, scenario="own"),
    item,  # a source question
    open_item,
    decision_item,
    lambda id_: decision_item(id_, need="none"),
]


def campaign(workspace, rng):
    """With edits, repeats, skips, checks, rulings, new revisions and withdrawals."""
    ballots = workspace.ballots
    for number in range(400):
        on = rng.choice(MAKERS)(f"i{number}")
        workspace.items.put(on)
        offered = [o.id for o in on.options] or ([SPEAK, QUIET] if on.oracle else [RIGHT, WRONG])
        for name in rng.sample(NAMES, rng.randrange(6)):
            purpose = rng.choices(["vote", "check"], [9, 1])[0]
            closed = rng.choices([None, "skipped"], [9, 1])[0]
            ballots.assign([assignment(on, name, purpose=purpose, closed=closed)])
            for _ in range(0 if closed else rng.choice([0, 1, 1, 1, 3])):
                answer = draft_stance(on) if rng.random() < 0.5 else rng.choice(offered)
                how = {"annotation": rng.choice("12"), "seconds": rng.choice([None, rng.random()])}
                time = rng.uniform(1, 3) if answer == SPEAK else None
                fits = rng.random() < 0.9
                ballots.append(vote(on, name, answer, fits, purpose=purpose, time=time, **how))
        if rng.random() < 0.3:
            ballots.assign([assignment(on, "ann", 1, purpose="adjudicate")])
            if rng.random() < 0.5:
                ballots.append(Ruling(item=on.id, revision=1, annotator="ann", action="reject"))
        if rng.random() < 0.05:
            workspace.items.put(on.model_copy(update={"question": "And now?"}))
        if rng.random() < 0.05:
            workspace.items.set_withdrawn(on.id, "a reason")


@pytest.mark.parametrize("third_vote", ["always", "on-disagreement"])
def test_status_agrees_with_judging_every_item(workspace, third_vote):
    workspace.set("annotate", "third_vote", value=third_vote)
    with workspace.db.transaction():
        enrol(workspace, NAMES[:4])
        enrol(workspace, NAMES[4:], state="excluded")
        campaign(workspace, Random(third_vote))
    now, judged, ballots = status(workspace), judge(workspace), workspace.ballots

    verdicts = Counter((entry.item.group, entry.verdict.name) for entry in judged)
    assert len({name for _, name in verdicts}) == 5
    shown = {(g, name): n for g, counts in now.scenarios.items() for name, n in counts.items() if n}
    assert shown == verdicts
    assert now.kinds == Counter(entry.item.kind for entry in judged)
    assert now.votes == sum(len(entry.votes) for entry in judged)

    acts = [*current_acts(ballots.history()), *current_acts(ballots.ruling_history())]
    done, current = set(map(duty, acts)), {(e.item.id, e.item.revision) for e in judged}
    unanswered = [a for a in ballots.assignments() if not a.closed and duty(a) not in done]
    assert ballots.open_assignments() == unanswered
    waiting = [a for a in unanswered if (a.item, a.revision) in current and a.annotator != "eve"]
    for name, load in now.annotators.items():
        own = [act.seconds for act in acts if act.annotator == name]
        assert (load.done, load.seconds) == (len(own), median(filter(None, own)))
        assert load.open == sum(a.annotator == name for a in waiting)

    asked, early = Counter((a.item, a.purpose) for a in waiting), third_vote != "always"
    assert now.unassigned == sum(
        max(0, votes_needed(on, votes, early=early) - len(votes) - asked[on.id, "vote"])
        if verdict.name == "pending"
        else verdict.name == "disputed" and not asked[on.id, "adjudicate"]
        for on, votes, verdict in judged
    )


def test_status_counts_what_an_open_transaction_has_stored(workspace):
    with workspace.db.transaction():
        workspace.items.put(open_item())
        assert status(workspace).items == 1
