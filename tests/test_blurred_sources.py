"""Each way by which pictures leave the machine or are shown, before and after `blur` is set."""

import base64
import json
import re
from dataclasses import replace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.batches import BatchService
from support.campaign_in_memory import Campaign
from support.faces import LOWER_HALF, bare, detector  # noqa: F401
from support.gemini import about_clips, send_all
from support.records import item, row, write_rows
from support.releases import stocked
from support.reviewing import reviewing
from support.videos import ffmpeg

from firsthand.annotate import push
from firsthand.data_cards import report
from firsthand.evaluate import evaluate, read_benchmark
from firsthand.media import cached_clip, face_detector, shown_name
from firsthand.models.batch.pending_jobs import WaitingForResults
from firsthand.release import cut_clips, release
from firsthand.schemas import Clip, FirsthandError
from firsthand.schemas.treatment import Treatment
from firsthand.sources import add
from firsthand.workspace.backups import backup
from firsthand.workspace.worker_settings import WorkerSettings

pytestmark = pytest.mark.usefixtures("detector")


@pytest.fixture
def service():
    server = BatchService()
    yield server
    server.stop()


def blur(workspace, source="footage"):
    workspace.set("workers", "jobs", value=1)  # the stand-in detector is in this process only
    workspace.set("sources", source, "blur", value="faces")


def embedded(text):
    """The JPEG and MP4 files that a text holds in base64."""
    found = re.findall(r"(?:/9j/|AAAAIGZ0eXB)[\w+/=]+", text)
    return [base64.b64decode(data) for data in found]


def sent(service):
    """What the service has been sent since this was last asked."""
    files = [*embedded(json.dumps([call.body for call in service.calls])), *service.uploads]
    service.calls.clear()
    service.uploads.clear()
    return files


def in_folder(folder):
    return bare(*(path.read_bytes() for path in folder.rglob("*.mp4")))


@pytest.mark.parametrize(
    ("provider", "media"), [("openai", "frames"), ("openai", "video_url"), ("gemini", None)]
)
def test_no_earlier_frame_clip_upload_or_reply_is_reused(hosted, service, footage, provider, media):
    workspace = hosted(provider)
    if media:
        workspace.set("model", workspace.settings.models.watcher, "media", value=media)
    add(workspace, [footage / "a.mp4"])
    send_all(workspace, earlier := about_clips(workspace))
    assert bare(*sent(service)) == {True}
    blur(workspace)
    send_all(workspace, about_clips(workspace))
    assert bare(*sent(service)) == {False}
    _, (refused,) = send_all(workspace, [replace(earlier[0], seed=1)])
    assert "without its source's blur" in str(refused)
    assert not sent(service)


def test_a_batch_folder_holds_blurred_frames(hosted, footage, tmp_path):
    add(workspace := hosted(), [footage / "a.mp4"])
    blur(workspace)
    with pytest.raises(WaitingForResults):
        send_all(workspace, about_clips(workspace), batch_dir=tmp_path / "out")
    lines = "".join(path.read_text() for path in (tmp_path / "out").rglob("*.jsonl"))
    assert bare(*embedded(lines)) == {False}


def test_a_missing_detector_stops_the_run(hosted, service, footage, monkeypatch):
    monkeypatch.undo()
    monkeypatch.setenv(face_detector.OWN_COPY, "missing.onnx")
    add(workspace := hosted(), [footage / "a.mp4"])
    blur(workspace)
    caller, _ = send_all(workspace, about_clips(workspace, 3))
    assert "Faces cannot be blurred" in str(caller.stopped)
    assert not service.calls


@pytest.mark.long
@pytest.mark.parametrize("recipe", ["questions", "dialogue"])
def test_construct_sends_blurred_frames(hosted, service, footage, cli, recipe):
    add(workspace := hosted(), [footage / "a.mp4"])
    blur(workspace)
    cli("-C", workspace.root, "construct", recipe, "--limit", "4")
    assert bare(*sent(service)) == {False}


@pytest.mark.parametrize("source", ["homes", "homes + shops"])  # as a withheld row has them
def test_an_item_files_source_blurs_footage_that_was_never_added(hosted, service, footage, source):
    blur(workspace := hosted(), "homes")
    file = write_rows(footage / "own.jsonl", [row(source=source, start=0, end=1)])
    evaluate(workspace, read_benchmark(file), workspace.settings.models.watcher)
    assert bare(*sent(service)) == {False}


def test_open_tasks_get_blurred_clips_and_votes_are_kept(workspace, footage, monkeypatch, cli):
    campaign = Campaign(workspace, footage, monkeypatch)
    campaign.stock(2)
    first, *others = campaign.push()
    campaign.answer([first])
    recording = workspace.items.all()[0].clip.recording
    for muted in (False, True):  # as models are shown them
        cached_clip(workspace.media, recording, footage / "a.mp4", 2, 2.2, muted=muted)
    blur(workspace)
    assert not list(backup(workspace).path.rglob("*.mp4"))
    assert "Annotators still get clips" in cli("-C", workspace.root, "status").err
    assert "cut before blur" in " ".join(push(workspace).notes)
    (clip,) = (workspace.media / "clips").glob("*.mp4")
    assert bare(clip.read_bytes()) == {False}
    assert {a.key for a in campaign.studio.waiting()} == {a.key for a in others}
    assert all(campaign.studio._task(a)["data"]["video"].endswith(clip.name) for a in others)
    assert sum(len(entry.votes) for entry in campaign.judged()) == 1
    assert push(workspace).tasks == 0
    assert "Annotators" not in cli("-C", workspace.root, "status").err


def test_review_and_the_report_show_no_earlier_clip(workspace, footage):
    add(workspace, [write_rows(footage / "own.jsonl", [row(start=0, end=0.3)])])
    with reviewing(workspace) as tab:
        before = tab.item("q1")["clip"]
        assert bare(tab.get(before).content) == {True}
        blur(workspace, workspace.items.get("q1").source)
        assert tab.item("q1")["clip"] != before
        assert bare(tab.get(before).content, tab.get(f"{before}&end=0.5").content) == {False}
    assert bare(*embedded(report(workspace).path.read_text())) == {False}


@pytest.mark.long
def test_releases_bundle_record_and_name_what_is_blurred(hosted, service, footage, tmp_path):
    workspace = stocked(hosted(), footage, "a")
    source, model = workspace.items.get("a0").source, workspace.settings.models.watcher
    workspace.set("sources", "footage", "redistribute", value=True)
    first = release(workspace, "1")
    assert in_folder(first.path) == {True}
    assert "blurred" not in (first.path / "README.md").read_text()

    blur(workspace, source)
    second = release(workspace, "2")
    assert in_folder(second.path) == {False}
    assert "Version 1 holds clips without the blur" in " ".join(second.warnings)
    assert "Detection misses some faces" in (second.path / "README.md").read_text()
    evaluate(workspace, read_benchmark(first.path), model)
    assert bare(*sent(service)) == {False}

    workspace.set("sources", "footage", "redistribute", value=False)
    third, stranger = release(workspace, "3"), hosted(name="stranger")
    assert "Version 2" not in " ".join(third.warnings)
    evaluate(stranger, read_benchmark(third.path), model, videos=footage)
    assert bare(*sent(service)) == {False}
    assert cut_clips(third.path, footage, workers=WorkerSettings(jobs=1)).cut == 3
    assert in_folder(third.path / ".clips") == {False}
    for line in (third.path / "harness/test.jsonl").read_text().splitlines():
        name = json.loads(line)["clip"]
        twin = second.path / name.replace(".clips", "videos")
        assert (third.path / name).read_bytes() == twin.read_bytes()


@pytest.mark.long
def test_adding_a_releases_table_hides_what_the_release_hid(hosted, footage):
    workspace = stocked(hosted(), footage)
    a, b = workspace.footage.all()
    workspace.set("sources", "footage", value={"blur": "faces", "mask": [LOWER_HALF]})
    table = release(workspace, "1").path / "choice_test.parquet"
    settings = workspace.settings
    add(workspace, [table])
    assert workspace.settings == settings

    stranger = hosted(name="stranger")
    assert 'now sets blur = "faces", mask' in " ".join(add(stranger, [table]).warnings)
    add(stranger, [footage / "a.mp4"])  # the footage comes later
    assert stranger.footage.treatment(a) == Treatment(blur="faces", mask=[LOWER_HALF])

    add(workspace, [footage / "b.mp4"], source="street")
    table = release(workspace, "2").path / "choice_test.parquet"
    other = hosted(name="other")
    warned = " ".join(add(other, [table], videos=footage).warnings)
    assert f'{a[:12]} (blur = "faces", mask = [[0.0, 0.5, 1.0, 1.0]])' in warned
    assert other.footage.treatment(a) == other.footage.treatment(b) == Treatment(blur="faces")


@pytest.mark.long
@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:100],
        lambda text: "{}",
        lambda text: text.replace('"blur": "faces"', '"tone_map": true'),
    ],
)
def test_a_releases_table_is_refused_if_its_manifest_is_damaged(hosted, footage, damage):
    blur(workspace := stocked(hosted(), footage, "a"))
    manifest = release(workspace, "1").path / "manifest.json"
    manifest.chmod(0o600)
    manifest.write_text(damage(manifest.read_text()))
    stranger = hosted(name="stranger")
    (refused,) = add(stranger, [manifest.with_name("choice_test.parquet")], videos=footage).refused
    assert "manifest.json: damaged" in refused.reason
    assert not (stranger.items.ids() or stranger.footage.all())


def test_another_data_sets_manifest_is_not_read(workspace, tmp_path):
    pq.write_table(pa.Table.from_pylist([row()]), table := tmp_path / "test.parquet")
    (tmp_path / "manifest.json").write_text("[]")
    assert add(workspace, [table]).added == 1


@pytest.mark.long
def test_a_withheld_rows_footage_is_found_without_its_name_and_blurred(hosted, service, footage):
    blur(workspace := stocked(hosted(), footage))
    workspace.set("release", "withhold", value=["test"])
    public = read_benchmark(release(workspace, "1").path)
    assert {item.clip.video for item in public.known}.isdisjoint({"a.mp4", "b.mp4"})
    evaluate(hosted(name="stranger"), public, workspace.settings.models.watcher, videos=footage)
    assert len(service.calls) >= 6
    assert bare(*sent(service)) == {False}


def test_the_strictest_source_of_a_recording_wins(workspace, footage):
    add(workspace, [footage / "a.mp4", footage / "b.mp4"])
    a, b = workspace.footage.all()
    workspace.set("sources", "footage", "crop", value=[0, 0, 1, 0.8])
    workspace.set("sources", "homes", value={"mask": [LOWER_HALF], "crop": [0.1, 0, 1, 1]})
    workspace.set("sources", "told", "blur", value="faces")
    with workspace.db.tentative() as roll_back:
        workspace.items.put(item("undone", source="homes"))
        assert workspace.footage.treatment(a) == Treatment(crop=(0, 0, 1, 0.8))
        roll_back()
    workspace.items.put(item(clip=Clip(video="a.mp4", recording=a, end=1), source="homes"))
    workspace.footage.put_narration("b", "told", [(0.0, "#C C stirs")])
    assert workspace.footage.treatment(a) == Treatment(mask=[LOWER_HALF], crop=(0.1, 0, 1, 0.8))
    assert workspace.footage.treatment(b) == Treatment(blur="faces", crop=(0, 0, 1, 0.8))


@pytest.mark.long
def test_a_misspelt_source_stops_all_that_shows_pictures(hosted, service, footage, cli):
    workspace = stocked(hosted(), footage, "a")
    blur(workspace, "fotage")
    for command in ("construct questions", "report", "release 1", "status"):
        result = cli("-C", workspace.root, *command.split())
        assert "'fotage', but no source has that name" in " ".join(result.err.split()), command
    assert not service.calls
    assert not in_folder(workspace.root)


@pytest.mark.parametrize(
    "table",
    [
        {"blur": True},
        {"mask": [0, 0, 1, 1]},
        {"mask": [[0, 0, 384, 20]]},
        {"crop": [0, 0, 1, 0.01]},
    ],
)
def test_a_setting_that_would_hide_the_wrong_thing_is_refused(workspace, table):
    with pytest.raises(FirsthandError, match=f"sources.footage.{min(table)}"):
        workspace.set("sources", "footage", value=table)


def test_hdr_that_was_added_before_tone_mapping_gets_new_clips_when_added_again(workspace, footage):
    tags = "-vf setparams=color_trc=arib-std-b67:color_primaries=bt2020 -t 0.3"
    ffmpeg("-i", footage / "a.mp4", tags, hdr := footage / "hdr.mp4")
    add(workspace, [hdr])
    (recording,) = workspace.footage.all().values()
    clip = Clip(video=hdr.name, recording=recording.id, end=0.2)
    earlier = recording.info.model_copy(update={"hdr": False})
    workspace.footage.put(recording.model_copy(update={"info": earlier}))
    assert shown_name(clip, workspace.footage.treatment) == shown_name(clip)
    add(workspace, [hdr])
    assert shown_name(clip, workspace.footage.treatment) != shown_name(clip)
