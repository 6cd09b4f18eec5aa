"""`evaluate --model`, through both real SDKs."""

import base64
import io
import json
import shutil

import pytest
from PIL import Image
from support.published import rows_of
from support.records import cast, item, row, write_rows
from support.service import Outcome, out_of_quota, refused_with
from support.videos import FPS, frame_number

from firsthand.release import release
from firsthand.release.clips import cut_clips
from firsthand.schemas import SCENARIOS, Origin
from firsthand.sources import add, write_items

MODEL = "openai:gpt-6.2-sol"
TALK = [{"speaker": "A", "text": "Tea is ready."}]
both = pytest.mark.parametrize("provider", ["openai", "gemini"])


def sent(call):
    """The pictures of a call, and whether it has sound and a video."""
    body = call.body
    parts = body["contents"][-1]["parts"] if "contents" in body else body["messages"][-1]["content"]
    parts = [] if isinstance(parts, str) else parts
    data = [p["image_url"]["url"].split(",")[1] for p in parts if "image_url" in p]
    data += [p["input_audio"]["data"] for p in parts if "input_audio" in p]
    data += [p["inlineData"]["data"] for p in parts if "inlineData" in p]
    files = list(map(base64.urlsafe_b64decode, data))
    pictures = [file for file in files if not file.startswith(b"RIFF")]
    return pictures, len(files) > len(pictures), any("fileData" in part for part in parts)


@pytest.fixture
def outside(service, tmp_path, monkeypatch):
    """A folder that is no workspace, from which the service is OpenAI."""
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    monkeypatch.setenv("OPENAI_BASE_URL", service.url + "/v1")
    return tmp_path / "elsewhere"


def released(workspace, footage, *, bundled):
    rows = [row(v, video=f"{v}.mp4", dialogue=TALK, start=2, end=3) for v in "ab"]
    add(workspace, [write_rows(footage / "own.jsonl", rows)], source="own")
    workspace.set("sources", "own", "redistribute", value=bundled)
    for made in workspace.items.all():
        cast(workspace, made)
    return release(workspace, "1.0").path


@pytest.mark.parametrize("way", ["bundled", "videos", "cut", "workspace"])
def test_a_release_shows_its_span_wherever_the_footage_is(
    workspace, footage, outside, service, cli, way
):
    folder = released(workspace, footage, bundled=way == "bundled")
    service.default = lambda _: Outcome("a kettle")
    arguments = ["evaluate", folder, "--model", MODEL, "--frames", 2, "--json"]
    if way in ("videos", "cut"):
        assert "--videos DIR" in cli(*arguments).err
        assert not list(outside.iterdir())
    if way == "cut":
        cut_clips(folder, footage)
    arguments = [workspace] * (way == "workspace") + arguments
    arguments += ["--videos", footage] * (way == "videos")
    first, again = cli(*arguments), cli(*arguments)
    assert (first.code, first.json["accuracy"]["value"], again.json["cached"]) == (0, 1, 2)
    assert len(service.calls) == 2
    for call in service.calls:
        times = [frame_number(jpeg) / FPS for jpeg in sent(call)[0]]
        assert times == pytest.approx([2.25, 2.75], abs=0.11)
    home = workspace.root if way == "workspace" else outside / "runs" / "cache"
    assert first.json["cache"] == str(home)


def test_other_footage_of_the_same_name_is_not_shown(workspace, footage, outside, service, cli):
    folder = released(workspace, footage, bundled=False)
    shutil.copy(footage / "c.mp4", footage / "b.mp4")
    result = cli("evaluate", folder, "--model", MODEL, "--videos", footage, "--json")
    assert (result.code, result.json["items"], len(service.calls)) == (1, 1, 1)
    assert result.json["skipped"] == {"footage differs from the original": 1}


def test_local_only_footage_stays_whatever_file_names_it(hosted, footage, service, cli):
    workspace = hosted()
    add(workspace, [footage], source="home")
    workspace.set("sources", "home", "local_only", value=True)
    result = cli(workspace, "evaluate", write_rows(footage / "i.jsonl", [row()]), "--model", MODEL)
    assert (result.code, "local_only" in result.err, service.calls) == (2, True, [])


def test_the_oracle_removes_the_distractor_and_reuses_the_rest(hosted, footage, service, cli):
    rows = [
        row(f"q{n}", scenario=name, dialogue=TALK, task="hush", note="hush")
        for n, name in enumerate(SCENARIOS)
    ]
    arguments = hosted(), "evaluate", write_rows(footage / "i.jsonl", rows), "--model", MODEL
    cli(*arguments)
    assert cli(*arguments, "--without-distractor", "--json").json["cached"] == 1
    calls = sorted(service.calls[5:], key=lambda call: call.text.partition("Question")[2])
    shown = [("Tea is ready." in call.text, bool(sent(call)[0])) for call in calls]
    assert shown == [(False, True)] * 3 + [(True, False)]
    assert not any(word in c.text for c in service.calls for word in ("hush", *SCENARIOS))


@both
def test_each_ablation_sends_what_it_says(hosted, footage, service, cli, provider):
    workspace = hosted(provider)
    model = workspace.settings.models.writer
    workspace.set("model", model, "audio", value=True)
    items = write_rows(footage / "i.jsonl", [row(dialogue=TALK, start=1, end=3)])

    def shown(*flags):
        assert cli(workspace, "evaluate", items, "--model", model, *flags).code == 0
        pictures, sound, video = sent(service.calls[-1])
        return "Tea is ready." in service.calls[-1].text, len(pictures) or video, sound

    assert shown("--text-only") == (True, 0, False)
    assert shown("--audio-only") == (False, 0, True)
    assert shown("--video-only", "--frames", 3) == (False, 3, False)
    assert shown("--fps", 2.5, "--resolution", 32) == (True, 5, True)
    assert max(Image.open(io.BytesIO(sent(service.calls[-1])[0][0])).size) == 32


def test_a_stopped_run_counts_what_it_lacks_and_resumes(hosted, service, cli, tmp_path):
    items = write_rows(tmp_path / "i.jsonl", [row(f"q{n}") for n in range(5)])
    arguments = hosted(concurrency=1), "evaluate", items, "--model", MODEL, "--text-only", "--json"
    service.script = [
        Outcome("A"),
        Outcome("A or B"),
        refused_with(400, "no"),
        out_of_quota("openai"),
    ]
    first = cli(*arguments)
    counts = [first.json[name] for name in ("unparsed", "failed", "missing")]
    assert (first.code, counts, first.json["accuracy"]["value"]) == (1, [1, 1, 2], 0.2)
    rescored = cli(*arguments[:3], "--predictions", first.json["predictions"], "--json").json
    assert [rescored[name] for name in ("unparsed", "failed", "missing")] == counts
    again = cli(*arguments)
    assert (again.code, again.json["accuracy"]["value"], len(service.calls)) == (0, 0.8, 7)
    assert again.json["path"] == first.json["path"]


def test_a_favourite_letter_fails_circular_scoring_and_an_author_is_named(
    hosted, service, cli, tmp_path
):
    write_items(tmp_path / "i.jsonl", [item(origin=Origin(models=(MODEL,)))])
    arguments = "evaluate", tmp_path / "i.jsonl", "--model", MODEL, "--text-only", "--circular"
    result = cli(hosted(), *arguments, "--json").json
    assert (result["accuracy"]["value"], result["circular"]["value"]) == (1, 0)
    assert (len(service.calls), "also wrote" in result["warnings"][0]) == (4, True)


def test_withheld_answers_give_predictions_for_the_private_twin(workspace, footage, outside, cli):
    workspace.set("release", "withhold", value=["test"])
    folder = released(workspace, footage, bundled=False)
    asked = cli("evaluate", folder, "--model", MODEL, "--text-only", "--json").json
    assert (asked["scored"], asked["path"], asked["accuracy"]["value"]) == (False, None, None)
    replies = outside / asked["predictions"]
    assert {json.loads(line)["id"] for line in replies.read_text().splitlines()} == set(
        rows_of(folder)
    )
    assert "withheld" in cli("evaluate", folder, "--predictions", replies).err
    assert "private twin" in cli("evaluate", folder, "--model", MODEL, "--without-distractor").err
    private = workspace.releases / "private" / "1.0"
    scored = cli("evaluate", private, "--predictions", replies, "--json").json
    assert (scored["items"], scored["missing"], scored["scored"]) == (2, 0, True)


def test_nothing_is_written_into_a_release(workspace, footage, cli, monkeypatch):
    monkeypatch.chdir(released(workspace, footage, bundled=False))
    assert "inside a release" in cli("evaluate", ".", "--model", MODEL, "--text-only").err
    assert cli("check", ".").code == 0
