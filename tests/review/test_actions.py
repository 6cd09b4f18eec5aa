"""The builder keeps, drops, edits and undoes, and is told what that costs."""

import subprocess
import sys
from random import Random

import pytest
from support.campaign_in_memory import Campaign
from support.published import verified
from support.records import cast, decision_item, episode_item, item, open_item, row, write_rows
from support.shortcuts import matched

from firsthand import review
from firsthand.construct import construct
from firsthand.release import release
from firsthand.review import ItemChanged, NeedsConfirmation
from firsthand.schemas import FirsthandError, Origin, sets_of
from firsthand.sources import add, withdraw
from firsthand.verify import judge, out_of_date
from firsthand.workspace import Workspace

SET = ["m0x", "m1x", "m2x", "m3x"]
DRAFTED = Origin(recipe="dialogue", seed=0)


@pytest.fixture
def drafts(workspace):
    """Two sets and one item of each kind. Two siblings and the lone choice item have votes."""
    others = [item(scenario="x", lines=["A pan, not a panel."]), open_item()]
    with workspace.db.transaction():
        for made in [*matched(2, "x"), *others, decision_item(), episode_item()]:
            workspace.items.put(made.model_copy(update={"origin": DRAFTED}))
        for voted in workspace.items.some(["m0x", "m1x", "i1"]):
            cast(workspace, voted)
    return workspace


def everything(workspace):
    edits = workspace.edits
    return (
        workspace.items.all(),
        review.review_states(workspace),
        workspace.items.withdrawn(),
        judge(workspace),
        edits.standing(),
        [edits.history(id_) for id_ in workspace.items.ids()],
    )


def state(workspace, id_):
    return review.review_states(workspace, [id_])[id_]


def reword(workspace, id_, question):
    """As a recipe would."""
    return workspace.edits.put_draft(
        workspace.items.find(id_).model_copy(update={"question": question})
    )


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(n, marks=pytest.mark.long) for n in range(1, 6))]
)
def test_as_many_undos_as_actions_restore_everything(drafts, seed):
    rng, ids, earlier = Random(seed), drafts.items.ids(), []
    drafts.db.run("PRAGMA synchronous = OFF")

    def new_draft(chosen):
        with drafts.actions.record("redraft", chosen):
            for old in drafts.items.some(chosen):
                drafts.edits.replace_draft(old.model_copy(update={"lure": None, "task": "new"}))

    actions = [
        lambda chosen: review.keep(drafts, chosen),
        lambda chosen: review.drop(drafts, chosen, reason=rng.choice("ab")),
        lambda chosen: withdraw(drafts, chosen, undo=True),
        lambda chosen: review.edit(drafts, chosen, question=f"Which {rng.randrange(3)}?"),
        lambda chosen: review.edit(drafts, chosen, answer=rng.choice("ABC")),
        lambda chosen: review.edit(drafts, chosen, replace=("the", "the other")),
        lambda chosen: review.redraft(drafts, chosen),
        new_draft,
    ]
    for _ in range(50):
        before, last = everything(drafts), review.recent_actions(drafts, 1)
        if len(earlier) > 6 and rng.random() < 0.2:
            review.undo(drafts)
            assert everything(drafts) == earlier.pop()
            continue
        try:
            rng.choice(actions)(rng.sample(ids, rng.choice([1, 1, 3])))
        except FirsthandError:
            assert review.recent_actions(drafts, 1) == last
        if review.recent_actions(drafts, 1) == last:
            assert everything(drafts) == before
        else:
            earlier.append(before)
    assert len(earlier) > 5
    with Workspace(drafts.root) as reopened:
        while earlier:
            review.undo(reopened)
            assert everything(reopened) == earlier.pop()
        with pytest.raises(FirsthandError, match="nothing to undo"):
            review.undo(reopened)


def test_a_keep_is_of_the_revision_that_was_seen(drafts):
    review.drop(drafts, ["m0x"])
    assert review.keep(drafts, ["m0x"]).states["m0x"] == "kept"
    assert review.keep(drafts, ["m0x"]).action is None
    assert not reword(drafts, "m1x", "By a machine?")
    review.edit(drafts, ["m1x"], question="Mine?")
    assert [state(drafts, id_) for id_ in SET[:2]] == ["kept", "unreviewed"]
    review.redraft(drafts, ["m0x"])
    assert state(drafts, "m0x") == "unreviewed"
    review.keep(drafts, ["m0x"])
    assert review.drop(drafts, ["m0x"]).states == {"m0x": "dropped"}
    assert len(drafts.ballots.history()) == 9


def test_only_a_file_that_changes_a_kept_item_makes_it_unreviewed(workspace, footage):
    add(workspace, [footage / "a.mp4", write_rows(footage / "own.jsonl", [row()])])
    review.keep(workspace, ["q1"])
    add(workspace, [footage / "own.jsonl"])
    assert state(workspace, "q1") == "kept"
    add(workspace, [write_rows(footage / "own.jsonl", [row(answer="B")])])
    assert state(workspace, "q1") == "unreviewed"


def test_words_are_replaced_once_in_every_kind(drafts):
    review.edit(drafts, SET, replace=("on", "right on"))
    (members,) = sets_of(drafts.items.some(SET)).values()
    assert {(own.revision, own.options[0].text.count("right")) for own in members} == {(2, 1)}
    assert len({own.answer for own in members}) == 4

    assert review.edit(drafts, ["i1", "d1", "s1"], replace=("pan", "pot")).items == ["i1", "d1"]
    choice, decision = drafts.items.some(["i1", "d1"])
    assert (choice.dialogue[0].text, choice.options[2].text) == ("A pot, not a panel.", "a pot")
    assert decision.oracle.issue == "The pot is boiling over."
    review.edit(drafts, ["e1"], replace=("kettle", "urn"))
    turn = drafts.items.find("e1").turns[0]
    assert (turn.answers, turn.key_points) == (("Fill the urn.",), ("urn",))
    review.edit(drafts, ["s1"], answer="敲了三下", alternatives=["Three."])
    review.edit(drafts, ["s1"], replace=("三", "四"))
    assert (
        review.editable_values(drafts.items.find("s1")).items()
        >= {
            "answer": "敲了四下",
            "alternatives": ["Three."],
        }.items()
    )


@pytest.mark.parametrize("id_", ["i1", "s1", "d1", "e1"])
def test_an_item_s_editable_values_are_what_edit_takes(drafts, id_):
    values = review.editable_values(drafts.items.find(id_))
    if turns := values.pop("turns", None):
        values |= turns[1] | {"in_turn": 2}
    with pytest.raises(FirsthandError, match="give a new value"):
        review.edit(drafts, [id_], **values)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"lure": "B"}, "not for open items"),
        ({"options": {"A": "an urn"}}, "one item at a time"),
        ({"replace": ("zebra", "horse")}, "not found"),
        ({"replace": (" ", "horse")}, "Give the words"),
        ({"colour": "red"}, "not for choice items"),
    ],
)
def test_an_edit_of_a_selection_is_all_or_nothing(drafts, values, cause):
    before = everything(drafts)
    with pytest.raises(FirsthandError, match=cause):
        review.edit(drafts, ["i1", "s1"], **values)
    assert everything(drafts) == before


@pytest.mark.parametrize(
    ("kind", "ids", "values", "expected"),
    [
        ("edit", ["m2x"], {"question": "Where?"}, (6, 3, [])),
        ("edit", ["m2x"], {"options": {"E": "in a box"}}, (6, 3, ["s0"])),
        ("edit", ["m0x"], {"end": 7}, (3, 0, [])),
        ("drop", ["m2x"], {}, (0, 0, ["s0"])),
        ("drop", SET, {}, (6, 0, [])),
        ("redraft-with-note", ["m2x"], {}, (6, 3, [])),
    ],
)
def test_consequences_are_told_and_nothing_changes(drafts, kind, ids, values, expected):
    before = everything(drafts), drafts.db.events(item=ids[0])
    told = review.consequences(drafts, kind, ids, **values)
    assert (told.votes_voided, len(told.siblings), told.broken_sets) == expected
    assert (everything(drafts), drafts.db.events(item=ids[0])) == before
    assert told.warnings and not review.recent_actions(drafts)


def test_only_a_costly_action_needs_confirming(drafts):
    assert review.edit(drafts, ["m4x"], question="Where?", confirmed=False).action == 1
    taken = drafts.items.find("m3x")
    answer = taken.text_of(taken.answer)
    with pytest.raises(NeedsConfirmation, match="same answer") as stop:
        review.edit(drafts, ["m2x"], answer=answer, confirmed=False)
    assert drafts.items.find("m2x").revision == 1
    done = review.edit(drafts, ["m2x"], answer=answer, seen=stop.value.outcome.seen)
    assert done.broken_sets == ["s0"]
    cast(drafts, drafts.items.find("m2x"))
    with pytest.raises(NeedsConfirmation, match="voids 3 votes on m2x"):
        review.undo(drafts, confirmed=False)


def test_a_stale_view_is_refused_with_what_has_changed(drafts):
    seen = review.stamps(drafts, drafts.items.ids())
    with Workspace(drafts.root) as other:
        review.edit(other, ["s1"], answer="Four.")
        review.drop(other, ["d1"])
        cast(other, other.items.find("m2x"), [None])
        turned = other.items.find("i1")
        other.edits.put_draft(turned.model_copy(update={"options": turned.options[::-1]}))
    causes = {"s1": "revision 2", "d1": "now dropped", "m2x": "1 vote", "i1": "another order"}
    for id_, cause in causes.items():
        with pytest.raises(ItemChanged, match=cause) as conflict:
            review.drop(drafts, ["e1", id_], seen={own: seen[own] for own in ("e1", id_)})
        assert (conflict.value.items, state(drafts, "e1")) == ([id_], "unreviewed")
    assert review.keep(drafts, ["m2x"], seen={"m2x": seen["m2x"]}).action


def test_undo_refuses_what_has_changed_since_and_then_goes_on(drafts):
    first = review.edit(drafts, ["s1"], answer="Four.").action
    review.keep(drafts, ["s1"])
    review.drop(drafts, ["i1"])
    reword(drafts, "i1", "By a machine?")
    with pytest.raises(FirsthandError, match=r"your keep \(action 2\) has changed s1"):
        review.undo(drafts, action=first)
    with pytest.raises(FirsthandError, match="i1 has gone from revision 1 to 2"):
        review.undo(drafts)
    assert review.undo(drafts).undone.kind == "keep"
    assert review.undo(drafts, item="s1").undone.number == first
    assert (drafts.items.find("s1").answer, state(drafts, "i1")) == ("Three.", "dropped")


def test_an_undone_draft_or_rescue_does_not_come_back(drafts):
    first = drafts.items.find("i1")
    with drafts.actions.record("rescue", ["i1", "new"]):
        drafts.edits.replace_draft(first.model_copy(update={"question": "Unwanted?"}))
        drafts.items.put(item("new"))
    review.undo(drafts)
    review.edit(drafts, ["i1"], question="Mine?")
    review.redraft(drafts, ["i1"])
    assert (drafts.items.find("i1").question, state(drafts, "new")) == (first.question, "dropped")


@pytest.mark.long
def test_actions_outlast_a_kill_and_another_writer(drafts):
    script = """
import sys
from firsthand import review
from firsthand.workspace import Workspace
workspace = Workspace(sys.argv[1])
for number in range(10_000):
    review.edit(workspace, ["m0x"], question=f"Which {number}?")
    print(flush=True)
"""
    before = everything(drafts)
    with subprocess.Popen(
        [sys.executable, "-c", script, drafts.root], stdout=subprocess.PIPE
    ) as child:
        for number in range(10):
            child.stdout.readline()
            review.edit(drafts, ["s1"], answer=f"{number} knocks.")
        child.kill()
    assert len({own.revision for own in drafts.items.some(SET)}) == 1
    actions = review.recent_actions(drafts, 20_000)
    assert len(actions) >= 20
    for _ in actions:
        review.undo(drafts)
    assert everything(drafts) == before


@pytest.mark.parametrize("action", [review.keep, review.drop, review.edit])
@pytest.mark.long
def test_a_running_construct_does_not_undo_an_action(hosted, footage, monkeypatch, action):
    workspace, id_, done = hosted(), "q1.contradictory", []
    add(workspace, [write_rows(footage / "asked.jsonl", [row()])])
    construct(workspace, scenarios=["contradictory"])
    review.edit(workspace, ["q1"], question="What did I rinse?")
    store_reply = workspace.replies.put

    def meanwhile(*reply, **named):
        store_reply(*reply, **named)
        if not done:
            values = {"question": "Mine?"} if action is review.edit else {}
            done.append(action(workspace, [id_], **values))

    monkeypatch.setattr(workspace.replies, "put", meanwhile)
    construct(workspace, scenarios=["contradictory"])
    assert review.review_states(workspace, [id_]) == done[0].states
    assert action is review.drop or review.stamps(workspace, [id_]) == done[0].seen


def test_a_machine_leaves_the_builder_s_reason(drafts):
    review.drop(drafts, ["i1"], reason="mine")
    drafts.edits.withdraw_draft("i1", "pruned")
    assert drafts.items.withdrawn() == {"i1": "mine"}


def test_asking_of_some_items_finds_the_same_ones_out_of_date(workspace):
    workspace.items.put(source := item("q"))
    built = DRAFTED.model_copy(update={"parent": source.content()})
    for id_ in ("q.x", "elsewhere"):
        workspace.items.put(item(id_, scenario="x", origin=built))
    for id_, twin in ("t.a", "t.b"), ("t.b", "t.a"):
        workspace.items.put(item(id_, scenario="x", twin=twin, origin=DRAFTED))
    review.edit(workspace, ["q", "t.a"], question="What did I rinse?")
    found = out_of_date(workspace)
    assert [stale.item for stale in found] == ["q.x", "elsewhere", "t.b"]
    assert [own for id_ in workspace.items.ids() for own in out_of_date(workspace, [id_])] == found


def test_no_action_reads_a_whole_table(drafts):
    drafts.footage.set_withdrawn("another recording", "")
    statements = []
    drafts.db._connection.set_trace_callback(statements.append)
    review.keep(drafts, ["m0x"], seen=review.stamps(drafts, ["m0x"]))
    review.edit(drafts, ["m0x"], question="Where?")
    review.keep(drafts, ["m1x"])
    review.drop(drafts, ["m0x"])
    review.undo(drafts)
    drafts.db._connection.set_trace_callback(None)
    queries = {sql for sql in statements if sql.lstrip().startswith("SELECT")}
    steps = {step[3] for sql in queries for step in drafts.db.run(f"EXPLAIN QUERY PLAN {sql}")}
    scanned = {step.split()[1] for step in steps if step.startswith("SCAN")}
    assert "json_each" in scanned and scanned <= {"json_each", "annotators"}


def test_a_store_without_the_indexes_gains_them_and_keeps_its_format(drafts):
    before = everything(drafts), drafts.db.value("PRAGMA user_version")
    drafts.db.run("DROP INDEX items_by_set")
    with Workspace(drafts.root) as reopened:
        assert (everything(reopened), reopened.db.value("PRAGMA user_version")) == before
        assert reopened.db.value("SELECT 1 FROM sqlite_master WHERE name = 'items_by_set'")


def test_the_commands_tell_consequences_and_can_be_undone(drafts, cli):
    before = everything(drafts)
    assert "voids 6 votes" in cli(drafts, "edit", "m2x", "--question", "Eh?", "--dry-run").out
    assert "breaks the matched set s0" in cli(drafts, "withdraw", "m2x", "--dry-run").out
    assert "voids 6 votes" in cli(drafts, "edit", "m2x", "m4x", "--replace", "is", "was").err
    cli(drafts, "withdraw", "s1")
    cli(drafts, "keep", "i1")
    counted = cli(drafts, "status", "--json").json["review"]
    assert counted == {"unreviewed": 10, "kept": 1, "dropped": 1}
    listed = cli(drafts, "undo", "--list", "--json").json["actions"]
    assert [action["kind"] for action in listed] == ["keep", "drop", "edit"]
    assert [cli(drafts, "undo").code for _ in range(4)] == [0, 0, 0, 2]
    assert everything(drafts) == before
    assert "took back their edit, so it is back at revision 1" in cli(drafts, "show", "m0x").out


def test_a_reviewed_push_sends_kept_items_and_whole_sets(workspace, footage, monkeypatch, cli):
    campaign = Campaign(workspace, footage, monkeypatch)
    clip = campaign._clip
    for made in [*matched(1, "x"), item("i0", scenario="x"), item("i1", scenario="x")]:
        workspace.items.put(made.model_copy(update={"clip": clip}))
    assert cli(workspace, "status", "--json").json["next"].endswith(" review")
    campaign.stock(0)
    assert cli(workspace, "annotate", "push", "--reviewed").out.endswith(" review\n")
    review.keep(workspace, ["i0", *SET[:3]])
    assert cli(workspace, "status", "--json").json["next"].endswith("push --reviewed")
    assert {task.item for task in campaign.push(reviewed=True)} == {"i0"}
    assert (campaign.pushed.unreviewed, campaign.pushed.waiting_for_siblings) == (2, 3)
    review.drop(workspace, SET[3:])
    assert {task.item for task in campaign.push(reviewed=True)} == set(SET[:3])
    workspace.edits.replace_draft(item("i0", scenario="x", question="Unseen?", clip=clip))
    said = cli(workspace, "annotate", "push", "--reviewed")
    assert (said.code, "Sent 0 tasks" in said.out, "Held back 2 items" in said.out) == (0, 1, 1)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda other: review.drop(other, ["a1"]), "a1 was withdrawn"),
        (lambda other: review.edit(other, ["a1"], answer="B"), "a1 was revised"),
    ],
)
def test_a_release_refuses_an_item_that_changes_while_it_runs(workspace, footage, change, cause):
    def meanwhile(line):
        if line.startswith("Writing the splits"):
            with Workspace(workspace.root) as other:
                change(other)

    with pytest.raises(FirsthandError, match=cause):
        release(verified(workspace, footage, ["a1", "b1"]), "1", meanwhile)
    assert not (workspace.releases / "1").exists()
    assert not workspace.db.events(kind="released")


def test_the_keep_command_leaves_a_withdrawn_item_out(drafts, cli):
    withdraw(drafts, ["i1"], reason="a face is in view")
    assert "Still withdrawn" in cli(drafts, "keep", "i1").out
    assert drafts.items.withdrawn() == {"i1": "a face is in view"}


def test_a_redraft_warns_of_votes_on_a_sibling_that_shares_only_its_question(drafts):
    own = drafts.items.find("m3x")
    drafts.items.put(own.model_copy(update={"dialogue": drafts.items.find("i1").dialogue}))
    assert review.consequences(drafts, "redraft-with-note", ["m3x"]).votes_voided == 6


def test_a_redraft_of_a_selection_says_how_many_calls_it_takes(drafts):
    drafts.set("construct", "tries", value=3)
    told = review.consequences(drafts, "redraft-with-note", [*SET, "m4x", "i1"])
    assert "3 redrafts: 3 to 9 calls" in told.warnings[-1]


def test_restoring_says_if_it_leaves_a_set_broken(drafts, cli):
    def warnings_on_restoring(*ids):
        return cli(drafts, "withdraw", *ids, "--undo", "--json").json["warnings"]

    review.drop(drafts, SET)
    with pytest.raises(NeedsConfirmation, match="leaves 1 of its 4 items"):
        review.keep(drafts, SET[:1], confirmed=False)
    assert "s0 is broken: that leaves 1 of its 4 items" in warnings_on_restoring(SET[0])[0]
    assert "leaves 2 of its 4" in warnings_on_restoring(SET[1])[0]
    assert not warnings_on_restoring(*SET)

    review.drop(drafts, ["m2x"])
    drafts.items.put(drafts.items.find("m2x").model_copy(update={"id": "top-up"}))
    assert "two of its items have the same answer" in warnings_on_restoring("m2x")[0]


def test_bringing_back_a_sibling_beside_its_top_up_breaks_the_set(drafts):
    review.drop(drafts, ["m2x"])
    assert not review.undo(drafts, dry_run=True).warnings
    drafts.items.put(drafts.items.find("m2x").model_copy(update={"id": "top-up"}))
    assert review.undo(drafts, dry_run=True).broken_sets == ["s0"]
    with pytest.raises(NeedsConfirmation, match="same answer"):
        review.keep(drafts, ["m2x"], confirmed=False)


def test_moving_one_clip_breaks_a_set_that_shares_it(workspace):
    for letter in "ABCD":
        own = item(scenario="text_grounded", lines=["Hello.", f"Case {letter}."])
        answer = own.options["ABCD".index(letter)].id
        workspace.items.put(own.model_copy(update={"id": letter, "set": "s", "answer": answer}))
    assert review.consequences(workspace, "edit", ["A"], end=3).broken_sets == ["s"]
    assert not review.consequences(workspace, "edit", list("ABCD"), end=3).broken_sets


def test_a_budget_without_a_note_gives_up_no_edit(drafts, cli):
    review.edit(drafts, ["i1"], question="Mine?")
    assert "needs --note" in cli(drafts, "redraft", "i1", "--budget", "1").err
    assert drafts.items.find("i1").question == "Mine?"


def test_a_reason_in_another_encoding_is_refused(drafts, cli):
    assert "not valid text" in cli(drafts, "withdraw", "i1", "--reason", "caf\udce9").err
    assert not drafts.items.withdrawn()
