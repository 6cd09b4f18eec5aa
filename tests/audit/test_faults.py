import pytest
from support.records import row, write_rows

from firsthand.sources import add

TALK = [{"speaker": "A", "text": "We could walk to the old harbour later and buy some fresh fish."}]
OTHER = [{"speaker": "A", "text": "My sister says that her train was three hours late again."}]
ROWS = [
    row("fine", scenario="off-topic", dialogue=TALK),
    row("same-talk", scenario="x", dialogue=TALK, question="What did I fill?"),
    row("answer-not-an-option", answer="E"),
    row("duplicate-options", options=["A jug", "a jug!", "a pan"]),
    row("duplicate-id"),
    row("duplicate-id", question="And then?"),
    row("empty-dialogue", scenario="contradictory"),
    row("answer-given-away", question="Did I fill the kettle first?"),
    row("offers-a-choice", question="Which was hotter, kettle or jug?"),
    row("mentions-caption", question="What does the caption say I filled?"),
    row("span-outside-clip", video="b.mp4", start=2, end=9, video_duration=4),
    row("near-duplicate", scenario="x", dialogue=TALK, question="What did I fill up?", video="c"),
    row("other-talk", scenario="x", dialogue=OTHER, question="What did I fill?"),
    row("elsewhere", video="d.mp4", question="What did I fill in duplicate-id?", split="train"),
    row("beside-it", video="d.mp4", question="Which one is blue?", split="Train"),
    row("video-in-two-splits", video="d.mp4", question="Which was heaviest?", split="test"),
]


def test_each_fault_is_named_once_and_nothing_else_is(tmp_path, cli):
    result = cli("audit", write_rows(tmp_path / "items.jsonl", ROWS), "--json")
    faults = result.json["faults"]
    assert [fault["item"] for fault in faults] == [fault["code"] for fault in faults]
    assert (result.code, len(faults), result.json["items"]) == (1, 9, len(ROWS))


def test_files_named_for_splits_are_checked_against_each_other(tmp_path, cli):
    files = [
        write_rows(tmp_path / f"{n}.jsonl", [row(question=f"{n}?")]) for n in ("train", "test")
    ]
    result = cli("audit", *files, "--json").json
    assert (result["probed"], [f["code"] for f in result["faults"]]) == (2, ["video-in-two-splits"])


def test_a_workspace_with_no_footage_is_audited_with_its_malformed_rows(workspace, tmp_path, cli):
    rows = [row(), row("made", scenario="x"), row("bad", answer="E")]
    add(workspace, [write_rows(tmp_path / "items.jsonl", rows)])
    result = cli(workspace, "audit", "--json").json
    assert (result["items"], list(result["groups"])) == (3, ["none", "x"])
    assert [(f["item"], f["code"]) for f in result["faults"]] == [("bad", "answer-not-an-option")]
    assert "learned" in result["not_run"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--prune", "items.jsonl"], "being audited"),
        (["--prune", "no/out.jsonl"], "folder that exists"),
        (["--prune", "out.jsonl", "--apply"], "no SOURCE"),
        (["--limit", "3"], "with --model"),
        (["--model", "nowhere:x"], "No model"),
        (["--videos", "."], "--model"),
        (["missing.csv"], "missing.csv"),
    ],
)
def test_bad_arguments_change_nothing(tmp_path, cli, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    before = write_rows(tmp_path / "items.jsonl", [row()]).read_bytes()
    result = cli("audit", "items.jsonl", *arguments)
    assert (result.code, cause in result.err) == (2, True)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]
