"""Releases of open, decision and episode items, alone and beside choice items."""

import json
import shutil

import pytest
from support.kinds import KINDS, ROWS, SECRETS, agree, record, stock_with
from support.published import all_text, files_of, rows_of
from support.records import write_rows
from support.videos import frame_numbers

from firsthand.release import check, cut_clips, diff, release, upload, withdraw_recording
from firsthand.release.clips import clip_path
from firsthand.schemas import BUILDER, FirsthandError, Ruling
from firsthand.sources import add, read_items
from firsthand.sources.release_tables import clips_of, read_rows
from firsthand.sources.release_tables import write_rows as write_table
from firsthand.verify import judge, settled


@pytest.fixture
def mixed(workspace, footage):
    return stock_with(workspace, footage)


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def answer_blind(workspace, name, typed, **fields):
    on = workspace.items.get("knocks")
    record(workspace, on, name, "none", purpose="baseline", typed=typed, **fields)


def revise(workspace, footage, row):
    assert add(workspace, [write_rows(footage / "own.jsonl", [row])]).updated
    agree(workspace, workspace.items.get(row["id"]))


def test_settled_items_of_every_kind_come_back_whole(mixed, tmp_path):
    made = release(mixed, "1")
    assert made.kinds == {"choice": 1, "open": 1, "decision": 2, "episode": 1}
    found = {item.id: item for item in read_items(made.path).items}
    for item, _, verdict in judge(mixed):
        assert found[item.id].content() == settled(item, verdict).content()
    assert found["pan-on-topic"].oracle.time == 1.25
    assert found["tea"].turns[0].answers == ("Rinse the teapot.", "Swill it out.")

    votes = {(v["item"], v["annotator"]): v for v in lines(made.path / "votes.jsonl")}
    assert votes["pan-on-topic", "annotator-2"]["time"] == 1.5
    assert votes["tea", "annotator-2"]["turns"][0] == {"right": True, "approved": ["Swill it out."]}
    assert "Zanzibar" not in all_text(made.path)
    assert [line["id"] for line in lines(made.path / "harness/test.jsonl")] == ["pick"]
    assert '["../choice_test.parquet"]' in (made.path / "lmms_eval/firsthand_test.yaml").read_text()

    first = made.path.rename(tmp_path / "first")
    assert files_of(release(mixed, "1").path) == files_of(first)


def test_check_recounts_each_kind(mixed):
    folder = release(mixed, "1").path

    def turn(**changes):
        return lambda row: row["turns"][0].update(changes)

    longer = ["Rinse the teapot.", "Swill it out.", "Dance."]
    for kind, change in [
        ("open", lambda row: row.update(answer="Two.")),
        ("open", lambda row: row["alternatives"].append("Two.")),
        ("decision", lambda row: row.update(time=1.75)),
        ("decision", lambda row: row.update(need="safety")),
        ("decision", lambda row: row.update(verdict="corrected")),
        ("episode", turn(answers=longer, approved=longer[1:])),
        ("episode", turn(answers=longer[:1], approved=[])),
        ("episode", turn(key_points=[])),
        ("episode", lambda row: row["turns"].pop()),
    ]:
        table = folder / f"{kind}_test.parquet"
        before, rows = table.read_bytes(), read_rows(table)
        change(rows[-1])
        write_table(table, rows)
        assert [fault.code for fault in check(folder).faults] == ["changed-file", "wrong-verdict"]
        table.write_bytes(before)
    assert check(folder).ok


def test_a_ruled_time_and_the_tolerance_are_released(workspace, footage):
    workspace.set("annotate", "time_tolerance", value=0.1)
    stock_with(workspace, footage, ["decision"])
    assert release(workspace, "1").left_out == {"disputed": 1}
    ruling = {"annotator": BUILDER, "action": "pick", "answer": "speak", "time": 0.5}
    workspace.ballots.append(Ruling(item="pan-on-topic", revision=1, **ruling))
    folder = release(workspace, "2").path
    assert (
        rows_of(folder)["pan-on-topic"]["time"] == lines(folder / "rulings.jsonl")[0]["time"] == 0.5
    )
    assert not (folder / "harness").exists()
    assert "firsthand evaluate RELEASE" in (folder / "README.md").read_text()


def test_a_later_turn_and_an_inset_keep_their_recordings_in_one_split(workspace, footage):
    workspace.set("release", "splits", value=dict.fromkeys(["a", "b", "c", "d"], 0.25))
    (knocks,), (tea,) = ROWS["open"], ROWS["episode"]
    rows = [knocks | {"id": video, "video": f"{video}.mp4"} for video in "abf"]
    rows.append(tea | {"turns": [tea["turns"][0], tea["turns"][1] | {"video": "a.mp4"}]})
    add(workspace, [write_rows(footage / "own.jsonl", rows)])
    for item in workspace.items.all():
        agree(workspace, item)
    split = {id_: row["split"] for id_, row in rows_of(release(workspace, "1").path).items()}
    assert split["tea"] == split["a"] == split["f"] != split["b"]


def test_blind_answers_go_out_without_names(workspace, footage):
    stock_with(workspace, footage, ["open"])
    answer_blind(workspace, "dee", "Twelve, says Ben (ben@lab.example) in /home/dee/notes.txt")
    answer_blind(workspace, "eve", "Nine.", cast_by="simulation")
    folder = release(workspace, "1").path
    first, second = lines(folder / "human_answers.jsonl")
    assert first["reply"] == "Twelve, says [removed] [removed] in [removed]"
    assert second == {
        "id": "knocks",
        "annotator": "annotator-5",
        "reply": "Nine.",
        "cast_by": "simulation",
    }
    revise(workspace, footage, ROWS["open"][0] | {"answer": "Twelve."})
    assert release(workspace, "2").human_answers == 2
    revise(workspace, footage, ROWS["open"][0] | {"question": "How many rings?"})
    assert not (release(workspace, "3").path / "human_answers.jsonl").exists()


def test_nothing_public_reveals_a_withheld_answer_of_any_kind(mixed):
    answer_blind(mixed, "dee", "About umpteen.")
    mixed.set("release", "withhold", value=["test"])
    made = release(mixed, "1")
    public, private = all_text(made.path), all_text(made.private)
    for word in (*SECRETS, "umpteen", "'c.mp4", "calm"):
        assert word not in public
        assert word in private
    assert rows_of(made.path).keys() == rows_of(made.private).keys()
    posed = read_items(made.path, allow_withheld=True)
    assert (len(posed.withheld), posed.malformed) == (5, [])

    for name in ["human_answers.jsonl", *(f"{kind}_test.parquet" for kind in KINDS)]:
        copy = shutil.copytree(made.path, mixed.root / name)
        shutil.copy(made.private / name, copy)
        assert "answer-revealed" in {fault.code for fault in check(copy).faults}


def test_diff_names_what_changed_in_each_kind(mixed, footage):
    old = release(mixed, "1").path
    (knocks,), (pan, _), (tea,) = ROWS["open"], ROWS["decision"], ROWS["episode"]
    revise(mixed, footage, knocks | {"answer": "Twelve."})
    revise(mixed, footage, pan | {"oracle": pan["oracle"] | {"need": "safety"}})
    first, second = tea["turns"]
    turns = [first | {"key_points": ["water"]}, second | {"edit": {"prompt": "Now?"}}]
    revise(mixed, footage, tea | {"turns": turns})
    changes = diff(old, release(mixed, "2").path)
    assert changes.comparable is False
    assert changes.details == {
        "knocks": {"reanswered": "from 'Thirteen.' to 'Twelve.'"},
        "pan-on-topic": {"reanswered": "need"},
        "tea": {"reworded": "clip", "reanswered": "key points of turn 1"},
    }


def test_a_changed_time_shows_in_a_withheld_split(workspace, footage):
    workspace.set("release", "withhold", value=["test"])
    old = release(stock_with(workspace, footage, ["decision"]), "1").path
    assert diff(old, release(workspace, "2").path).comparable
    agree(workspace, workspace.items.get("pan-on-topic"), marks=(0.5, 0.5, 0.5))
    changes = diff(old, release(workspace, "3").path)
    assert changes.splits["test"].reason == "a withheld answer changed"


def test_an_edited_clip_is_bundled_or_rendered_from_the_users_copy(workspace, footage, tmp_path):
    add(workspace, [footage / "e.mp4"], source="free")
    workspace.set("sources", "free", "redistribute", value=True)
    partly = release(stock_with(workspace, footage, ["episode"]), "1").path
    (_, bundled), (edited, barred) = clips_of(rows_of(partly)["tea"])
    assert (partly / bundled).is_file()
    assert barred is None  # its inset is from another source

    (footage / "f.mp4").rename(tmp_path / "f.mp4")
    assert [(f.place, f.code) for f in cut_clips(partly, footage).faults] == [
        ("f.mp4", "missing-recording")
    ]
    (tmp_path / "f.mp4").rename(footage / "f.mp4")
    assert (cut_clips(partly, footage).cut, cut_clips(partly, footage).kept) == (1, 1)

    workspace.set("sources", "footage", "redistribute", value=True)
    whole = release(workspace, "2").path
    own, (_, (_, name)) = partly / clip_path(edited, None), clips_of(rows_of(whole)["tea"])
    assert own.read_bytes() == (whole / name).read_bytes()
    assert len(frame_numbers(own)) == 15


def test_withdrawing_an_inset_takes_its_episode_and_its_clip(workspace, footage):
    workspace.set("sources", "footage", "redistribute", value=True)
    old = release(stock_with(workspace, footage, ["open", "episode"]), "1").path
    (_, plain), (_, edited) = clips_of(rows_of(old)["tea"])
    result = withdraw_recording(workspace, "f.mp4")
    assert result.items == ["tea"]
    assert [(held.version, held.footage) for held in result.versions] == [("1", True)]
    left = {f"videos/{path.name}" for path in workspace.media.glob("clips/*")}
    assert plain in left and edited not in left
    assert list(rows_of(release(workspace, "2").path)) == ["knocks"]
    with pytest.raises(FirsthandError, match=r"f\.mp4, which is withdrawn"):
        upload(old, "lab/set", withdrawn=workspace.footage.withdrawn())
