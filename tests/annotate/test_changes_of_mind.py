"""What a person does in Label Studio is what is stored, however they change their mind."""

import pytest
from support.campaign_in_memory import Campaign
from support.records import TEAM, enrol

from firsthand.annotate import pull, push, set_state, vouch
from firsthand.schemas import BUILDER, Ruling
from firsthand.sources import edit, withdraw
from firsthand.sources.item_edits import revised
from firsthand.verify import judge, status

FOUR = [*TEAM, "di"]


@pytest.fixture
def c(workspace, footage, monkeypatch):
    return Campaign(workspace, footage, monkeypatch)


def ticks(c, option=0):
    return {"answer": c.workspace.items.find("i0").options[option].id, "fits": "yes"}


def voters(c):
    return {vote.annotator for vote in judge(c.workspace)[0].votes}


def codes(pulled):
    return [problem.code for problem in pulled.problems]


def skipped_and_replaced(c):
    """Two have voted. Gives the task that the third skipped, and the one that replaces it."""
    c.stock(1, FOUR)
    skipped, *others = c.push()
    c.answer(others)
    c.studio.submit(skipped, skip=True)
    (replacement,) = c.push()
    return skipped, replacement


def take_up(c, skipped, how):
    if how == "edit":
        c.studio.edit(skipped, **ticks(c))
    else:
        c.studio.unskip(skipped)
        c.answer([skipped])


@pytest.mark.parametrize("how", ["cancel", "edit"])
def test_answering_a_skipped_task_takes_back_its_replacement(c, how):
    skipped, replacement = skipped_and_replaced(c)
    take_up(c, skipped, how)
    assert (c.push(), c.pushed.recalled, c.pushed.pulled.votes) == ([], 1, 1)
    assert (c.studio.waiting(), voters(c)) == ([], set(FOUR) - {replacement.annotator})
    assert status(c.workspace).annotators[skipped.annotator].skipped == 0


@pytest.mark.parametrize("how", ["cancel", "edit"])
@pytest.mark.parametrize("skipper_is_late", [False, True])
def test_of_four_votes_the_first_three_count_and_all_are_kept(c, cli, how, skipper_is_late):
    skipped, replacement = skipped_and_replaced(c)
    c.answer([replacement] if skipper_is_late else [])
    take_up(c, skipped, how)
    c.answer([] if skipper_is_late else [replacement])
    said = cli(c.workspace, "annotate", "pull").out
    assert "Stored 1 vote. Votes that count: 3." in said
    assert "Kept, but not counted: 1 on an item that had its three votes." in said
    late = skipped if skipper_is_late else replacement
    assert voters(c) == set(FOUR) - {late.annotator}
    assert (len(c.workspace.ballots.history()), status(c.workspace).votes) == (4, 3)
    set_state(c.workspace, [min(voters(c))], "excluded")
    assert late.annotator in voters(c)


def test_a_cancelled_skip_is_not_taken_from_under_the_person(c):
    skipped, _ = skipped_and_replaced(c)
    c.studio.unskip(skipped)
    assert (c.push(), codes(c.pushed.pulled)) == ([], [])
    assert [a.key for a in c.studio.waiting()] == [skipped.key]


def test_an_answer_turned_into_a_skip_stops_counting_until_it_is_turned_back(c, cli):
    c.stock(1, FOUR)
    c.answer(tasks := c.push())
    assert c.judged()[0].verdict.name == "accepted"
    c.studio.edit(tasks[0], skip=True)
    assert len(c.push()) == 1
    assert (c.pushed.pulled.skips, c.pushed.pulled.total) == (1, 2)
    assert "taken back" in cli(c.workspace, "show", "i0").out
    c.studio.edit(tasks[0], **ticks(c, 1))
    assert (c.push(), c.pushed.pulled.votes, c.studio.waiting()) == ([], 1, [])
    assert voters(c) == {a.annotator for a in tasks}


def test_no_one_else_can_turn_a_vote_into_a_skip(c):
    c.stock(1)
    c.answer(tasks := c.push())
    pull(c.workspace)
    c.studio.edit(tasks[0], skip=True, by=BUILDER)
    assert (codes(pulled := pull(c.workspace)), pulled.total) == (["edited-by-another"], 3)


def test_a_push_sees_an_edit_that_ends_a_dispute(c):
    c.stock(1)
    for option, a in enumerate(tasks := c.push()):
        c.answer([a], option)
    assert [a.purpose for a in c.push()] == ["adjudicate"]
    c.studio.edit(tasks[1], **ticks(c))
    assert (c.push(), c.pushed.pulled.edits, c.studio.waiting()) == ([], 1, [])
    assert judge(c.workspace)[0].verdict.name == "accepted"


# Deletions


def test_a_vote_deleted_after_a_pull_is_reported_and_stands_until_it_is_cast_again(c):
    c.stock(1)
    c.answer(tasks := c.push())
    pull(c.workspace)
    c.studio.delete_answer(tasks[0])
    assert (codes(pulled := pull(c.workspace)), pulled.total) == (["deleted-vote"], 3)
    assert codes(pull(c.workspace)) == []
    c.answer(tasks[:1], option=2)
    assert (codes(pulled := pull(c.workspace)), pulled.edits, pulled.total) == ([], 1, 3)
    assert ticks(c, 2)["answer"] in {vote.answer for vote in judge(c.workspace)[0].votes}


@pytest.mark.parametrize(
    ("delete", "code", "sent"),
    [("delete_answer", "deleted-vote", 0), ("delete_task", "deleted-task", 1)],
)
def test_a_vote_deleted_before_a_pull_is_reported_once_and_asked_for_again(c, delete, code, sent):
    c.stock(1)
    c.answer(tasks := c.push())
    getattr(c.studio, delete)(tasks[0])
    (problem,) = pull(c.workspace).problems
    assert (problem.code, problem.annotator, problem.item) == (code, tasks[0].annotator, "i0")
    assert codes(pull(c.workspace)) == []
    assert (push(c.workspace).tasks, c.studio.waiting()) == (sent, tasks[:1])


# Rulings


def disputed(c, team=FOUR):
    c.stock(1, team)
    for option, a in enumerate(c.push()):
        c.answer([a], option)
    (dispute,) = c.push()
    return dispute


def rewrite(question):
    return {"ruling": "rewrite", "new_question": [question]}


def rewritten_and_voted_on(c):
    c.studio.submit(dispute := disputed(c), **rewrite("First try?"))
    c.answer(c.push()[:2])
    pull(c.workspace)
    return dispute


def now(c):
    ((item, votes, verdict),) = judge(c.workspace)
    return item.revision, item.question, len(votes), verdict.name


def test_an_edit_of_a_pulled_rewrite_is_applied(c):
    c.studio.edit(rewritten_and_voted_on(c), **rewrite("Second try?"))
    assert {a.revision for a in c.push()} == {3}
    assert (c.pushed.pulled.edits, c.pushed.recalled) == (1, 1)
    assert "no longer count: 2" in c.pushed.pulled.notes[0]
    assert now(c) == (3, "Second try?", 0, "pending")
    assert (pull(c.workspace).edits, len(c.workspace.ballots.history())) == (0, 5)


@pytest.mark.parametrize("verdict", ["rejected", "corrected", "disputed"])
def test_a_rewrite_changed_to_another_ruling_is_undone_and_can_be_redone(c, cli, verdict):
    dispute = rewritten_and_voted_on(c)
    ruling = "reject" if verdict == "rejected" else ticks(c, 1)["answer"]
    c.studio.edit(dispute, skip=verdict == "disputed", ruling=ruling)
    assert [a.annotator for a in c.push()] == ([BUILDER] if verdict == "disputed" else [])
    assert now(c) == (1, "What did I fill?", 3, verdict)
    story = cli(c.workspace, "show", "i0").out
    assert "First try?" in story and "back at revision 1" in story
    c.studio.edit(dispute, **rewrite("First try?"))
    assert [(a.revision, a.purpose) for a in c.push()] == [(2, "vote")]
    assert now(c) == (2, "First try?", 2, "pending")


def test_an_edit_after_an_undone_rewrite_takes_none_of_its_votes(c):
    c.studio.edit(rewritten_and_voted_on(c), ruling="reject")
    pull(c.workspace)
    edit(c.workspace, "i0", question="Mine?")
    assert now(c) == (3, "Mine?", 0, "pending")


@pytest.mark.parametrize("change", [rewrite("Second try?"), {"ruling": "reject"}, {"skip": True}])
def test_a_changed_ruling_does_not_overwrite_the_builders_edit(c, change):
    dispute = rewritten_and_voted_on(c)
    edit(c.workspace, "i0", question="Mine?")
    c.studio.edit(dispute, **change)
    assert (codes(pulled := pull(c.workspace)), pulled.edits) == (["stale-rewrite"], 0)
    assert (codes(pull(c.workspace)), now(c)) == ([], (3, "Mine?", 0, "pending"))


def test_a_rewrite_that_an_earlier_version_stored_can_be_changed(c, monkeypatch):
    c.studio.submit(dispute := disputed(c), **rewrite("First try?"))
    with monkeypatch.context() as patch:
        dump = Ruling.model_dump_json
        patch.setattr(Ruling, "model_dump_json", lambda r, **_: dump(r, exclude={"rewritten"}))
        patch.setattr("firsthand.annotate.vote_recorder.follow_ruling", lambda *_: None)
        pull(c.workspace)
    first = c.workspace.items.find("i0")
    c.workspace.items.put(revised(first, "adjudicator", question="First try?"))
    assert (pull(c.workspace).edits, len(c.workspace.ballots.ruling_history())) == (0, 1)
    c.studio.edit(dispute, ruling="reject")
    assert (pull(c.workspace).edits, now(c)[-1]) == (1, "rejected")


@pytest.mark.parametrize(("begun", "owner"), [(False, "di"), (True, BUILDER)])
def test_the_builders_dispute_moves_to_an_adjudicator_unless_it_is_begun(c, begun, owner):
    dispute = disputed(c, TEAM)
    if begun:
        c.studio.begin(dispute)
    enrol(c.workspace, FOUR)
    c.push()
    assert [a.annotator for a in c.studio.waiting()] == [owner]


def test_a_late_second_ruling_rewrites_nothing(c):
    c.studio.submit(first := disputed(c), skip=True)
    c.studio.submit(*c.push(), ruling="reject")
    c.studio.edit(first, **rewrite("Too late?"))
    pulled = pull(c.workspace)
    assert (pulled.rulings, pulled.rewrites, sum(pulled.uncounted.values())) == (1, 0, 1)
    assert now(c) == (1, "What did I fill?", 3, "rejected")


# What `pull` counts


def test_pull_counts_only_what_counts(c):
    c.workspace.set("annotate", "check_share", value=0)
    c.stock(4)
    c.answer(c.push())
    edit(c.workspace, "i0", question="Mine?")
    withdraw(c.workspace, ["i1"])
    set_state(c.workspace, ["cy"], "excluded")
    pulled = pull(c.workspace)
    assert pulled.votes == pulled.total == status(c.workspace).votes == 4
    assert pulled.uncounted == {
        "from someone who is excluded": 4,
        "on another revision of the item": 2,
        "on a withdrawn item": 2,
    }


def test_practice_is_not_counted_as_votes(c):
    c.stock(2)
    vouch(c.workspace, ["i0"])
    enrol(c.workspace, ["new"], state="practising")
    c.answer(c.push())
    assert ((pulled := pull(c.workspace)).votes, pulled.checks, pulled.total) == (6, 1, 6)
