"""Matched sets, from edits through to a release and its scores."""

import json
import shutil
from collections import defaultdict

import pyarrow.parquet as pq
import pytest
from support.narration import narrate
from support.records import cast, row, write_rows
from support.shortcuts import matched

from firsthand.audit import audit, from_files
from firsthand.construct import construct
from firsthand.evaluate import read_benchmark
from firsthand.release import check, diff, export, release
from firsthand.schemas import FirsthandError, seeded, sets_of
from firsthand.sources import add, edit, read_items, withdraw, write_items


@pytest.fixture
def asked(hosted):
    workspace = hosted()
    workspace.set("construct", "screen", value=False)
    narrate(workspace, "abcd", count=50, footage=True)
    construct(workspace, "questions")
    return workspace


def vote_on(workspace, items, rejected=0.0):
    rng = seeded("rejected")
    with workspace.db.transaction():
        for item in items:
            cast(workspace, item, fits=rng.random() >= rejected)


def test_remnants_are_listed_and_every_split_stays_proven(asked, cli):
    asked.set("release", "splits", value={"train": 0.5, "test": 0.5})
    vote_on(asked, asked.items.all(), rejected=0.3)
    result = cli(asked, "release", "1", "--json").json
    accepted = len(asked.items.ids()) - result["left_out"]["rejected"]
    assert result["assurance"] == "proven"
    assert (
        len(result["remnants"]) == result["left_out"]["remnant"] == accepted - result["items"] > 0
    )
    file = read_items(result["path"])
    assert check(result["path"]).ok and not set(result["remnants"]) & set(file.splits)
    assert all(len({file.splits[i.id] for i in own}) == 1 for own in sets_of(file.items).values())
    for split in ("train", "test"):
        write_items(
            path := asked.root / "one.jsonl", read_benchmark(result["path"], split=split).items
        )
        assert audit(from_files([path])).assurance == "proven"
    card = (asked.releases / "1" / "README.md").read_text()
    assert "**Proven. Nothing that reads only the text" in card.partition("## ")[0]
    assert "lost siblings" in cli(asked, "show", result["remnants"][0]).out
    assert result["remnants"][0] in cli(asked, "release", "2").out


def test_withheld_sets_keep_one_order_and_give_no_answer_away(asked):
    construct(asked, scenarios=["contradictory", "on-topic"], limit=60)
    asked.set("release", "withhold", value=["test"])
    vote_on(asked, [item for item in asked.items.all() if item.scenario])
    result = release(asked, "1")
    rows, orders = pq.read_table(result.path / "choice_test.parquet").to_pylist(), defaultdict(set)
    for each in rows:
        orders[each["set"]].add(tuple(each["options"]))
    assert {len(own) for own in orders.values()} == {1}
    assert {(each["answer"], each["answer_span"]) for each in rows} == {(None, None)}
    assert (audit(from_files([result.private])).assurance, result.warnings) == ("proven", [])

    vote_on(asked, [item for item in asked.items.all() if item.is_source_question])
    result = release(asked, "2")
    assert "are the lure of a contradictory set" in " ".join(result.warnings)
    assert "a lure gives away" in (result.path / "README.md").read_text()


def test_an_edit_of_shared_words_reaches_the_siblings_and_no_other(workspace, cli):
    for item in matched(2, "x"):
        workspace.items.put(item)
    before = workspace.items.all()
    changes = "--question", "Where?", "--option", "B=in the shed", "--turn", "A: Hello."
    assert cli(workspace, "edit", "m0x", *changes, "--json").json["siblings_changed"] == [
        *("m1x", "m2x", "m3x")
    ]
    after = workspace.items.all()
    assert after[4:] == before[4:]
    assert len({(i.question, i.options, i.dialogue, i.revision) for i in after[:4]}) == 1
    assert [i.position(i.answer) for i in after] == [i.position(i.answer) for i in before]
    edit(workspace, "m0x", answer=after[1].letter(after[1].answer), end=9)
    assert workspace.items.all()[1:] == after[1:]


@pytest.mark.parametrize("name", ["items.jsonl", "items.json", "items.csv"])
def test_export_reads_back_without_the_rejected_and_with_verified_answers(asked, tmp_path, name):
    first, second, third, fourth, *rest = asked.items.all()
    cast(asked, first, fits=False)
    cast(asked, second, [third.answer] * 3)
    withdraw(asked, [fourth.id])
    corrected = second.model_copy(update={"answer": third.answer, "answer_span": None})
    assert read_items(export(asked, tmp_path / name).path).items == [corrected, third, *rest]
    assert read_items(export(asked, tmp_path / name, verified=True).path).items == [corrected]


@pytest.mark.parametrize(
    ("name", "cause"), [("x.txt", "ends in"), ("x.csv", "formula"), ("no/x.json", "cannot be")]
)
def test_a_bad_export_writes_nothing(workspace, tmp_path, name, cause):
    add(workspace, [write_rows(tmp_path / "in.jsonl", [row(question="=1+1?")])])
    with pytest.raises(FirsthandError, match=cause):
        export(workspace, tmp_path / name)
    assert not (tmp_path / name).exists()


def test_a_column_of_ones_own_that_is_called_set_is_carried_along(tmp_path):
    rows = [row(f"q{n}", set="train", answer_span="first half") for n in range(3)]
    items = read_items(write_rows(tmp_path / "in.jsonl", rows)).items
    assert (items[0].set, items[0].extra) == (None, {"set": "train", "answer_span": "first half"})
    write_items(tmp_path / "out.jsonl", items)
    assert read_items(tmp_path / "out.jsonl").items == items


def test_tables_without_the_set_columns_still_open(asked, tmp_path):
    vote_on(asked, asked.items.all()[:4])
    newer = release(asked, "1").path
    older = shutil.copytree(newer, tmp_path / "older")
    table = pq.read_table(newer / "choice_test.parquet").drop_columns(["set", "answer_span"])
    pq.write_table(table, older / "choice_test.parquet")
    assert [item.set for item in read_items(older).items] == [None] * 4
    assert diff(older, newer).comparable


def test_set_accuracy_and_the_same_reply_throughout(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_items("sets.jsonl", items := matched(4))
    said = {item.id: item.letter(item.answer) for item in items[:8]} | {"m7": "no idea"}
    said |= {item.id: "B" for item in items[8:12]} | {item.id: "no idea" for item in items[12:]}
    (tmp_path / "replies.json").write_text(json.dumps(said))
    command = "evaluate", "sets.jsonl", "--predictions", "replies.json"
    result = cli(*command, "--json").json
    assert (result["sets"], result["accuracy"]["value"]) == (4, 0.5)
    assert (result["set_accuracy"]["value"], result["same_reply"]["value"]) == (0.25, 0.25)
    assert "Every sibling right, %: 25.0" in cli(*command).out


def test_a_sample_is_drawn_in_whole_sets(tmp_path):
    write_items(tmp_path / "sets.jsonl", [*matched(6, "x"), *matched(6, "y")])
    sample = read_benchmark(tmp_path / "sets.jsonl", per_scenario=5).items
    assert [len(own) for own in sets_of(sample).values()] == [4] * 4
