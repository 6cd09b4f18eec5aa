import shutil

import pytest
from support.releases import stocked
from support.videos import ffmpeg, frame_numbers

from firsthand.media import cut_clip, item_clips
from firsthand.release import check, clips, cut_clips, release
from firsthand.sources import add
from firsthand.sources.release_tables import clips_of, read_rows
from firsthand.workspace.worker_settings import WorkerSettings


@pytest.fixture
def folder(workspace, footage):
    return release(stocked(workspace, footage), "1").path


def codes(result):
    return [(fault["place"], fault["code"]) for fault in result.json["faults"]]


def test_recordings_are_found_by_content_and_only_damage_is_cut_again(folder, footage, cli):
    (footage / "deep").mkdir()
    (footage / "a.mp4").rename(footage / "deep/renamed.MOV")
    (footage / "c.mp4").rename(footage / "a.mp4")
    result = cli("clips", folder, "--videos", footage, "--json")
    assert (result.code, result.json["cut"], result.json["clips"]) == (0, 6, 6)
    assert cli("check", folder).code == 0

    row = next(r for r in read_rows(folder / "choice_test.parquet") if r["id"] == "a1")
    clip = folder / clips.clip_path(*clips_of(row)[0])
    clip.write_bytes(clip.read_bytes()[:-1])
    again = cut_clips(folder, footage)
    assert (again.cut, again.kept, again.ok) == (1, 5, True)
    assert set(frame_numbers(clip)) == set(range(10, 25))


def test_a_missing_or_re_encoded_recording_is_named(folder, footage, tmp_path, cli):
    (tmp_path / "copy").mkdir()
    ffmpeg("-i", footage / "a.mp4", tmp_path / "copy/a.mp4")
    result = cli("clips", folder, "--videos", tmp_path / "copy", "--json")
    assert result.code == 1
    assert codes(result) == [("a.mp4", "different-recording"), ("b.mp4", "missing-recording")]
    assert not (folder / ".clips").exists()
    shutil.copy(footage / "b.mp4", tmp_path / "copy")
    assert "Ready: 3 of 6 clips" in cli("clips", folder, "--videos", tmp_path / "copy").out


def test_a_clip_of_the_wrong_length_is_not_kept(folder, footage, monkeypatch):
    monkeypatch.setattr(
        item_clips, "cut_clip", lambda path, a, b, out, **_: cut_clip(path, a, b - 0.5, out)
    )
    result = cut_clips(folder, footage, workers=WorkerSettings(jobs=1))
    assert [fault.code for fault in result.faults] == ["bad-clip"] * 6
    assert list(folder.rglob("*.mp4")) == []


def test_only_what_is_not_bundled_is_cut(workspace, footage, tmp_path):
    (tmp_path / "open").mkdir()
    add(workspace, [shutil.copy(footage / "a.mp4", tmp_path / "open")], source="open")
    workspace.set("sources", "open", "redistribute", value=True)
    folder = release(stocked(workspace, footage), "1").path
    result = cut_clips(folder, footage)
    assert (result.bundled, result.cut, result.ok, check(folder).ok) == (3, 3, True, True)


def test_bad_input_changes_nothing(folder, footage, cli):
    for arguments, message in [
        ((folder, "--videos", footage / "a.mp4"), "not a folder"),
        ((footage, "--videos", footage), "not a release"),
        ((folder, "--videos", footage), "README.md: the file differs"),
    ]:
        (folder / "README.md").write_text("edited")
        result = cli("clips", *arguments)
        assert (result.code, message in result.err) == (2, True)
    assert not (folder / ".clips").exists()
