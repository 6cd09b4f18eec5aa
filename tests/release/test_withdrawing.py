import shutil

import pytest
from support.published import files_of, rows_of, verified
from support.records import row, write_rows

from firsthand.construct import construct
from firsthand.data_cards import report
from firsthand.evaluate import pose_items
from firsthand.media import cached_clip
from firsthand.release import release, withdraw_recording
from firsthand.schemas import FirsthandError
from firsthand.sources import add
from firsthand.verify import judge


def test_later_versions_leave_it_out_and_earlier_ones_are_listed(workspace, footage, cli):
    release(verified(workspace, footage, ["b1"], end=1), "0")
    release(verified(workspace, footage, ["a1", "a2"], end=1), "1")
    workspace.set("sources", "footage", "redistribute", value=True)
    kept = rows_of(release(workspace, "2").path)["b1"]["file_name"]
    recording = workspace.items.get("a1").clip.recording
    cached_clip(workspace.media, recording, footage / "a.mp4", 2, 2.2, muted=True)
    before = files_of(workspace.releases)

    done = cli(
        workspace, "withdraw", "--recording", "A", "--reason", "Quillon asked", "--json"
    ).json
    assert (done["items"], done["clips_deleted"]) == (["a1", "a2"], 2)
    assert done["versions"] == [
        {"version": "1", "items": 2, "footage": False},
        {"version": "2", "items": 2, "footage": True},
    ]
    assert [f"videos/{clip.name}" for clip in workspace.media.rglob("*.mp4")] == [kept]
    assert files_of(workspace.releases) == before

    shutil.copy(footage / "a.mp4", footage / "renamed.mp4")
    verified(workspace, footage, ["later"], video=str(footage / "renamed.mp4"))
    assert [entry.item.id for entry in judge(workspace)] == ["b1"]
    made = release(workspace, "3")
    assert (list(rows_of(made.path)), made.clips) == (["b1"], 1)
    card = (made.path / "README.md").read_text()
    assert "whose items count nowhere here: 1." in card and "Quillon" not in card
    assert report(workspace).clips == 1
    assert "its recording is withdrawn" in cli(workspace, "withdraw", "a1", "--undo").err
    assert "which is withdrawn" in cli(workspace, "upload", "2", "lab/set").err

    assert cli(workspace, "withdraw", "--undo", "--recording", recording[:8]).code == 0
    assert len(judge(workspace)) == 4


def test_it_warns_of_a_set_that_it_breaks_and_not_of_one_that_it_takes_whole(
    workspace, footage, cli
):
    videos = {"across": "abbb", "within": "aaaa"}
    rows = [
        row(f"{name}{n}", video=f"{video}.mp4", start=n / 2, end=n / 2 + 0.5, answer="ABCD"[n])
        | {"set": name, "question": f"What did I fill {name}?"}
        for name, own in videos.items()
        for n, video in enumerate(own)
    ]
    add(workspace, [write_rows(footage / "sets.jsonl", rows)])
    (warning,) = cli(workspace, "withdraw", "--recording", "a.mp4", "--json").json["warnings"]
    assert "set across is broken: that leaves 3 of its 4 items" in warning
    back = cli(workspace, "withdraw", "--undo", "--recording", "a.mp4", "--json")
    assert back.json["warnings"] == []


def test_no_model_is_sent_it(hosted, service, footage):
    workspace = verified(hosted(), footage, ["a1"], dialogue=[])
    add(workspace, [footage / "b.mp4"])
    for name in ("a.mp4", str(footage / "b.mp4")):
        withdraw_recording(workspace, name)
    with pytest.raises(FirsthandError, match="Nothing to build from"):
        construct(workspace)
    model, views = workspace.settings.models.watcher, ["full", "options-only"]
    posed = pose_items(workspace, workspace.items.all(), model, views=views)
    assert (posed.answers, service.calls) == ([], [])
    assert "its recording is withdrawn" in str(posed.skipped)


def test_an_unclear_recording_withdraws_nothing(workspace, footage, cli):
    (footage / "other").mkdir()
    (footage / "b.mp4").rename(footage / "other" / "a.mp4")
    add(workspace, [footage / "a.mp4", footage / "other"])
    for arguments, cause in [
        (["--recording", "a.mp4"], "names 2 recordings"),
        (["--recording", "z"], "No recording 'z'"),
        (["--recording", ""], "No recording ''"),
        (["--recording", "other/a.mp4", "--undo"], "is not withdrawn"),
        (["--recording", "a", "a1"], "either"),
        ([], "either"),
    ]:
        result = cli(workspace, "withdraw", *arguments)
        assert (result.code, cause in result.err) == (2, True), result.err
    assert workspace.footage.withdrawn() == {}
