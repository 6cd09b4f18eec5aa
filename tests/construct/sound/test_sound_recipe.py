import json
import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.dry_runs import harmless_preview, run_as_previewed
from support.service import Outcome
from support.sounds import LEFT, RIGHT, Track
from support.videos import make_video

from firsthand.construct import construct, preview
from firsthand.contracts import check_recipe
from firsthand.media.sound_and_motion import Signal
from firsthand.recipes.sound import Sound, audio_analysis, claims_in_text
from firsthand.release import withdraw_recording
from firsthand.schemas import SOUND_TASKS, FirsthandError, digest, form_faults
from firsthand.sources import add

KNOCKING = {
    "start": 0.4,
    "end": 2.3,
    "source": "a fist on a door",
    "character": "Dull and hollow.",
    "count": 2,
    "place": "Close by, on the right.",
    "cause": "A visitor wants to come in.",
    "visual_context": "A kettle is being filled.",
    "speech": "",
}
COUNTS = {"a": 2, "b": 2, "c": 3, "d": 2, "e": 4}


@pytest.fixture(scope="module")
def knocking(tmp_path_factory):
    """Knocks on the left and then a tone on the right, in all but d, which has one microphone."""
    folder = tmp_path_factory.mktemp("knocking")
    for number, (name, count) in enumerate(COUNTS.items()):
        track = Track(5).knocks([0.5 + 0.3 * n for n in range(count)], LEFT)
        track.tone(2.4, 3.5 + number / 10, RIGHT)
        if name == "d":
            track.samples[:, 1] = track.samples[:, 0]
        track.video(folder / f"{name}.mkv")
    return folder


@pytest.fixture
def bench(hosted, service, knocking):
    """`reword(question, answer)` stands for the writer. Gemini hears, and the other cannot."""

    def make(provider="gemini", names="a", reword=lambda *pair: pair, verdict="supported"):
        def reply(call):
            fields = sorted(call.schema["properties"])
            if fields == ["sounds"]:
                return Outcome(json.dumps({"sounds": [KNOCKING]}))
            if fields == ["seen", "verdict"]:
                return Outcome(json.dumps({"seen": "a kitchen", "verdict": verdict}))
            if fields == ["answer", "question"]:
                question, answer = reword(*re.findall(r"(?m)^(?:Question|Answer): (.+)", call.text))
                return Outcome(json.dumps({"question": question, "answer": answer}))
            return Outcome()

        service.default = reply
        workspace = hosted(provider)
        workspace.set("construct", "matched", value=False)
        add(workspace, [knocking / f"{name}.mkv" for name in names])
        return workspace

    return make


def answers(workspace, task):
    return {i.clip.video[0]: i.answer for i in workspace.items.all() if i.task == task}


def test_a_listener_that_hears_gives_all_seven_tasks(bench, service):
    workspace = bench()
    workspace.set("models", "writer", value="openai:gpt-6.2-sol")
    for setting, value in {"base_url": f"{service.url}/v1", "api_key_env": "TEST_KEY"}.items():
        workspace.set("model", "openai:gpt-6.2-sol", setting, value=value)
    result = construct(workspace, "sound")
    assert (result.made, result.notes) == (dict.fromkeys(SOUND_TASKS, 1), [])
    for item in workspace.items.all():
        assert (item.kind, item.origin.recipe, list(form_faults(item))) == ("open", "sound", [])
        assert item.extra == {"heard": True, "frames_checked": True, "template": False}
        assert list(item.origin.prompts) == [
            *("captions", "sound_captions", "sound_question", "sound_frames")
        ]
    (captioning,) = (call for call in service.calls if "sounds" in call.schema["properties"])
    assert "The wearer fills a kettle." in captioning.text
    assert re.search(r"0\.[45]\d to 0\.6\d s: .* short and sharp, from the left", captioning.text)
    writing = [call for call in service.calls if "question" in call.schema["properties"]]
    assert {call.body.get("model") for call in writing} == {"gpt-6.2-sol"}
    assert not workspace.footage.captions(next(iter(workspace.footage.all())))


def test_a_listener_that_hears_nothing_declines_and_the_measurements_remain(bench, service):
    workspace, usual = bench(), service.default
    deaf = Outcome(json.dumps({"not_here": "No sound reached me."}))
    service.default = lambda call: deaf if "you yourself" in str(call.body) else usual(call)
    result = construct(workspace, Sound(["source_identification", "spatial_location"]))
    assert (result.made, result.declined) == ({"spatial_location": 1}, 1)
    assert workspace.items.all()[0].extra["heard"] is False


def test_a_question_that_needs_no_sound_is_refused_by_the_judge(bench, service):
    workspace, usual = bench(), service.default
    workspace.set("construct", "tries", value=1)
    ruling = Outcome(json.dumps({"finding": "The picture shows it.", "broken_rule": 1}))
    service.default = lambda call: ruling if "broken_rule" in str(call.schema) else usual(call)
    result = construct(workspace, Sound(["spatial_location"]))
    assert (result.total, set(result.dropped)) == (0, {"needs-no-sound"})
    assert re.search(r"clear .*short and sharp.* from the left", service.calls[-1].text)


def test_a_model_that_cannot_hear_is_not_said_to_and_names_no_source(bench, service):
    workspace = bench("openai", "ad")
    result = construct(workspace, "sound")
    assert set(SOUND_TASKS) - set(result.made) == {"source_identification", "inferential_causality"}
    assert result.skipped == {"cannot-hear": 4, "channels-alike": 1, "count-too-common": 1}
    assert "does not listen" in result.notes[0]
    assert {item.extra["heard"] for item in workspace.items.all()} == {False}
    assert not [call for call in service.calls if "sounds" in call.schema["properties"]]
    assert answers(workspace, "spatial_location") == {"a": "From the left."}
    assert set(answers(workspace, "temporal_attribute").values()) == {
        *("About 0.5 seconds into the clip.", "After them.")
    }
    with pytest.raises(FirsthandError, match=r"models\.listener"):
        construct(workspace, Sound(["source_identification"]))


@pytest.mark.parametrize(("second_look", "kept"), [("holding a cup", 1), ("asleep", 0)])
def test_small_models_only_look_and_templates_ask(bench, service, second_look, kept):
    workspace = bench("openai")
    workspace.set("model", "openai:gpt-6.2-sol", "small", value=True)
    workspace.set("calls", "concurrency", value=1)
    workspace.set("construct", "frames", value=2)
    looks = ["holding a cup", "a spoon", second_look]
    service.script = [Outcome(json.dumps({"the_person_is": look})) for look in looks]
    result = construct(workspace, "sound")
    assert (result.total, len(service.calls)) == (4 + kept, 3)
    assert result.dropped == ({} if kept else {"not-in-frames": 1})
    for item in workspace.items.all():
        looked = item.task == "cross_modal_reasoning"
        assert item.extra == {"heard": False, "frames_checked": looked, "template": True}


def test_two_does_not_win_in_one_run_or_over_several(bench, knocking):
    workspace = bench(names="abc")
    construct(workspace, Sound(["counting"]))
    add(workspace, [knocking])
    result = construct(workspace, Sound(["counting"]))
    assert answers(workspace, "counting") == {"a": "Two.", "c": "Three.", "e": "Four."}
    assert result.skipped == {"count-too-common": 2}


@pytest.mark.parametrize(
    ("task", "names", "question", "answer", "reason"),
    [
        ("counting", "c", None, "Two knocks.", "count-not-measured"),
        ("counting", "c", "How many knocks come in the first 1 s?", "Three.", "other-question"),
        ("counting", "c", None, "3 times.", None),
        ("temporal_attribute", "a", None, "After 0:04.", "time-not-measured"),
        ("temporal_attribute", "a", "Is there a knock?", "Yes, at 0.5 s.", "yes-or-no"),
        ("spatial_location", "a", None, "It could be left or right.", "side-not-measured"),
        ("spatial_location", "a", None, "Off to the left, right by the door.", None),
        ("source_identification", "d", None, "A door, from the left.", "side-not-measured"),
        ("source_identification", "d", None, "The wearer's left hand, on a door.", None),
        ("source_identification", "a", None, "The caption says a door.", "names-the-notes"),
    ],
)
def test_answers_are_held_against_the_signal(bench, task, names, question, answer, reason):
    workspace = bench(names=names, reword=lambda asked, _: (question or asked, answer))
    workspace.set("construct", "tries", value=1)
    result = construct(workspace, Sound([task]))
    assert (result.total, list(result.dropped)) == ((0, [reason]) if reason else (1, []))


def test_a_side_that_the_listener_made_up_is_never_asked(bench):
    workspace = bench(names="ad")  # it puts the knocks on the right
    construct(workspace, Sound(["spatial_location"]))
    assert answers(workspace, "spatial_location") == {"a": "From the left."}


@pytest.mark.parametrize(("verdict", "kept"), [("contradicted", 0), ("not_visible", 4)])
def test_the_frames_must_agree_and_must_show_what_is_said_to_be_seen(bench, verdict, kept):
    workspace = bench(verdict=verdict)
    assert list(construct(workspace, "sound").made) == list(SOUND_TASKS)[:kept]


def test_a_rerun_measures_nothing_and_pays_for_nothing_twice(bench, service, monkeypatch):
    workspace = bench(names="ac")
    estimate = preview(workspace, "sound", limit=9)
    assert (estimate.items, service.calls, list(workspace.media.iterdir())) == (9, [], [])
    first = construct(workspace, "sound", limit=9)
    assert (first.total, max(first.made.values()), len(service.calls)) == (9, 2, estimate.calls)
    monkeypatch.delattr(audio_analysis, "measure")
    monkeypatch.delattr(audio_analysis, "transcribe")
    assert construct(workspace, "sound").total == 14
    assert Counter(item.task for item in workspace.items.all()) == dict.fromkeys(SOUND_TASKS, 2)
    assert len(service.calls) == 2 * 2 + 14 * 3
    assert construct(workspace, "sound").spent.calls == 0


@pytest.mark.parametrize("provider", ["gemini", "openai"])
def test_the_dry_run_changes_nothing_and_counts_the_real_run(bench, service, provider):
    workspace = bench(provider, names="ace")
    for limit in (4, 12):  # the second begins with cached captions and measurements
        assert run_as_previewed(workspace, service, "sound", limit=limit).calls


def test_the_dry_run_counts_a_small_watchers_frames_and_second_looks(bench, service):
    workspace = bench("openai")
    workspace.set("model", "openai:gpt-6.2-sol", "small", value=True)
    workspace.set("calls", "concurrency", value=1)
    workspace.set("construct", "frames", value=2)
    looks = ["holding a cup", "a spoon", "holding a cup"]
    service.script = [Outcome(json.dumps({"the_person_is": look})) for look in looks]
    assert run_as_previewed(workspace, service, "sound").calls == 3


def test_a_dry_run_neither_transcribes_nor_records_what_screening_rejects(
    bench, service, tmp_path, monkeypatch
):
    workspace = bench()
    workspace.set("workers", "jobs", value=1)
    add(workspace, [Track(6, -15).video(tmp_path / "noise.mkv")])
    monkeypatch.delattr(audio_analysis, "transcribe")
    notes = harmless_preview(workspace, service, "sound").notes
    assert "Spans of footage that screening leaves out: 1 noisy." in notes


@pytest.mark.parametrize("matched", [False, True])
def test_it_keeps_the_contract_of_a_recipe(bench, matched):
    check_recipe(Sound(matched=matched), bench(names="ace"), limit=8)


def test_what_was_measured_without_outlines_is_measured_again_but_not_transcribed(
    bench, monkeypatch
):
    workspace = bench("openai")
    construct(workspace, Sound(["counting"]))
    (kept,) = workspace.media.glob("sound/*-signal-*")
    old = json.loads(kept.read_text("utf-8"))
    for onset in old["onsets"]:
        del onset["outline"]
    kept.unlink()
    name = f"{kept.name[:64]}-signal-{digest(1, (12, -55))}.json"
    kept.with_name(name).write_text(json.dumps(old), "utf-8")
    assert [onset.outline for onset in Signal.model_validate(old).onsets] == [None] * 3
    monkeypatch.delattr(audio_analysis, "transcribe")
    workspace.set("workers", "jobs", value=1)
    assert construct(workspace, Sound(["characteristics"])).total == 2


def test_a_withdrawn_recording_leaves_no_transcript(bench):
    workspace = bench(names="ab")
    construct(workspace, "sound")
    gone = withdraw_recording(workspace, "a.mkv").recording
    (other,) = workspace.footage.all().keys() - {gone}
    assert [file.name[:64] for file in workspace.media.glob("sound/*")] == [other, other]


def test_a_budget_stops_the_run_and_the_next_goes_on(bench):
    workspace = bench()
    assert construct(workspace, "sound", budget=0.0001).stopped == "budget"
    assert construct(workspace, "sound").total == 7


def test_every_drop_is_shown_with_its_measurements(bench, cli, tmp_path):
    workspace = bench(names="")
    Track(6, -15).video(tmp_path / "in" / "noise.mkv")
    Track(6, -45).video(tmp_path / "in" / "hiss.mkv")
    make_video(tmp_path / "in" / "brief.mp4", 2)
    make_video(tmp_path / "in" / "mute.mp4", 6, audio=False)
    add(workspace, [tmp_path / "in"])
    ran = cli(workspace, "construct", "sound", "--json")
    assert (ran.code, ran.json["skipped"]) == (1, {"no-sound": 1})
    assert ran.json["dropped"] == {"noisy": 1, "uneventful": 1, "too-short": 1}
    shown = " ".join(cli(workspace, "show", "--dropped").out.split())
    assert re.search(
        r"at -2\d\.\d dB, over sound.noise_db = -30 \(noisy\) noise.mkv, 0 to 6", shown
    )
    assert "it lasts 2.0 s, under sound.min_seconds = 5 (too-short) brief.mp4" in shown


def test_bad_options_and_settings_are_refused(workspace, cli):
    assert "Choose from characteristics" in cli(workspace, "construct", "sound", "--task", "x").err
    assert "on videos with sound" in cli(workspace, "construct", "sound").err
    with pytest.raises(FirsthandError, match="twice min_seconds"):
        workspace.set("sound", "max_seconds", value=6)


@given(st.integers(0, 59), st.integers(0, 599), st.text("abc ,", max_size=5))
def test_times_are_read_in_seconds_or_with_minutes(minutes, tenths, filler):
    text = f"{filler}{tenths / 10}s{filler} to {minutes}:{tenths / 10:04.1f}."
    assert claims_in_text.times_in(text) == pytest.approx([tenths / 10, 60 * minutes + tenths / 10])
