import json
import shutil

import pytest
from support.published import all_text, rows_of, verified
from support.records import row, write_rows

from firsthand.construct.split_pools import SplitPools
from firsthand.release import check, release
from firsthand.sources import add
from firsthand.workspace.wearers import Wearers

IDS = ["a1", "b1", "c1", "d1"]


@pytest.fixture
def halved(workspace):
    workspace.set("release", "splits", value={"train": 0.5, "test": 0.5})
    return workspace


def splits_of(made):
    return {id_: found["split"] for id_, found in rows_of(made.path).items()}


def table(folder, text):
    (folder / "people.csv").write_text(text)
    return folder / "people.csv"


def test_every_way_to_name_a_wearer(workspace, footage, tmp_path, cli):
    named = table(tmp_path, f"Video,Wearer\n{footage.name}/B,Bea\nelsewhere/c.mp4,Cem\nd.mp4,\n")
    added = add(workspace, [named, footage / "b.mp4", footage / "c.mp4"])
    assert added.kinds == {"videos": 2, "video_wearers": 2}
    assert [refusal.reason for refusal in added.refused] == [
        "line 4: no wearer; fill it in or remove the row"
    ]
    assert cli(workspace, "add", footage / "a.mp4", "--wearer", "bea").code == 0
    epic = "participant_id,video_id,start_timestamp,stop_timestamp,narration\n"
    add(workspace, [table(tmp_path, epic + "P07,P07_01,00:00:01.00,00:00:02.00,open door\n")])
    rows = [row(f"q{n}", video="later.mp4", Wearer=name) for n, name in enumerate(["Dov", "Eli"])]
    doubts = add(workspace, [write_rows(tmp_path / "own.jsonl", rows)]).warnings
    assert "own.jsonl: a video has two wearers, and keeps the first: later.mp4" in doubts

    wearers = Wearers(workspace.db)
    found = {r.name: wearers.of(r.name, r.id) for r in workspace.footage.all().values()}
    assert found == {"a.mp4": "Bea", "b.mp4": "Bea", "c.mp4": None}
    assert [wearers.of(name) for name in ("P07_01.MP4", "later.mp4")] == ["P07", "Dov"]


@pytest.mark.long
@pytest.mark.parametrize("partner", "bcd")
def test_a_wearer_is_in_one_split_under_a_pseudonym(halved, footage, partner):
    def name(id_):
        return "Maria" if id_[0] in ("a", partner) else "Noor"

    made = release(verified(halved, footage, IDS, wearer=name, shot_by=name), "1")
    placed = splits_of(made)
    assert len({(name(id_), split) for id_, split in placed.items()}) == len(made.splits) == 2
    assert len({json.loads(r["extra"])["wearer"] for r in rows_of(made.path).values()}) == 2
    assert "Maria" not in all_text(made.path) and not check(made.path).warnings
    assert made.warnings == ["The column shot_by is left out, as it may hold a wearer's name."]

    later = release(verified(halved, footage, ["e1"], wearer="maria"), "2")
    assert splits_of(later) == placed | {"e1": placed["a1"]}


def test_a_wearer_whom_an_earlier_version_divided_is_reported(halved, footage, tmp_path, cli):
    before = splits_of(release(verified(halved, footage, IDS), "1"))
    add(halved, [table(tmp_path, "video,wearer\n" + "".join(f"{v},Maria\n" for v in "abcd"))])
    made = release(halved, "2")
    assert splits_of(made) == before
    assert made.warnings[0].startswith("Wearers in more than one split: Maria (test and train).")
    assert "Wearers in more than one split: 1." in (made.path / "README.md").read_text()
    checked = check(made.path)
    assert checked.ok and [found.code for found in checked.warnings] == ["wearer-in-two-splits"]
    faults = cli("audit", made.path, "--json").json["faults"]
    assert "wearer-in-two-splits" in {fault["code"] for fault in faults}


def test_a_file_that_is_named_after_its_wearer_is_warned_of(workspace, footage, tmp_path):
    video = shutil.copyfile(footage / "a.mp4", tmp_path / "maria_01.mp4")
    made = release(verified(workspace, footage, ["a1"], video=str(video), wearer="Maria"), "1")
    assert "hold a wearer's name" in made.warnings[0] and "maria_01.mp4" in made.warnings[0]


def test_sets_are_matched_within_a_wearers_videos(halved, tmp_path):
    add(halved, [table(tmp_path, "video,wearer\nv1,P1\nv2,P2\nv3,P1\nv4,P2\nv5,P3\n")])
    pools = SplitPools(halved)
    videos = [f"v{n}" for n in range(1, 7)]
    assert pools.of(videos, lambda video: (video,)) == [["v1", "v3"], ["v2", "v4"], ["v5", "v6"]]
    assert pools.costs_nothing("v1", "v3") and not pools.costs_nothing("v1", "v2")
