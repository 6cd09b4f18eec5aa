import pickle

import pytest
from support.sounds import LEFT, RIGHT, Track

from firsthand.demo.scenes import SCENES, _voice
from firsthand.media import voice_activity
from firsthand.recipes.sound import Transcript, screen, transcribe
from firsthand.recipes.sound.clip_facts import facts_of
from firsthand.recipes.sound.transcript import placed
from firsthand.schemas import FirsthandError
from firsthand.workspace.sound_settings import SoundSettings

LINE = _voice(SCENES[0]) / 2  # "I could do with a snack before we leave."
LINE_SECONDS = 2.45


def test_without_a_voice_whisper_is_not_even_fetched(tmp_path):
    path = Track(6).knocks([1, 2]).tone(3, 5).video(tmp_path / "a.mkv")
    assert transcribe(path, SoundSettings(whisper="no such model")) == Transcript()


def test_a_model_that_does_not_exist_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("FIRSTHAND_CACHE", str(tmp_path))
    path = Track(4).add(1, LINE).video(tmp_path / "a.mkv")
    with pytest.raises(FirsthandError, match=r"sound\.whisper: no such model is no folder"):
        transcribe(path, SoundSettings(whisper="no such model"))


def test_long_sound_is_not_divided_in_the_middle_of_speech(tmp_path, monkeypatch):
    monkeypatch.setattr(voice_activity, "_PASSAGE_SECONDS", 6.0)
    path = Track(10).add(1, LINE).add(5, LINE).video(tmp_path / "a.mkv")
    found = [passage.voiced for passage in voice_activity.voiced_passages(path, [(0, 99)])]
    assert found == [[pytest.approx((at, at + LINE_SECONDS), abs=0.2)] for at in (1, 5)]


def test_words_are_held_to_the_voice_and_those_outside_it_go():
    heard = [(0, 1.3, " Come", 0.9), (1.3, 2.6, " here", 0.9), (4, 5, " Thanks!", 0.9)]
    words = [(w.text, w.start, w.end) for w in placed(heard, 10, [(11, 12), (17, 18)])]
    assert words == [("Come", 11, 11.3), ("here", 11.3, 12)]


@pytest.mark.slow
def test_whisper_counts_and_times_words_among_pauses_and_knocks(tmp_path):
    starts, settings = [1, 7, 12.5], SoundSettings(language="en")
    track = Track(18).knocks([4.5, 5, 5.5, 16.5])
    for at, gains in zip(starts, (LEFT, RIGHT, LEFT), strict=True):
        track.add(at, LINE, gains)
    path = track.video(tmp_path / "a.mp4")
    said = transcribe(path, settings)
    facts = facts_of((0, 18), screen(path, settings).signal, said, settings)
    assert facts.word_counts == {"snack": 3, "before": 3, "leave": 3}
    assert [s.words[0].start for s in facts.speech] == pytest.approx(starts, abs=0.2)
    # The hiss of its "s" begins 0.96 s into the line.
    snacks = [word.start - 0.96 for word in facts.words if word.text == "snack"]
    assert snacks == pytest.approx(starts, abs=0.2)
    assert [facts.side(s.balance) for s in facts.speech] == ["left", "right", "left"]
    assert [sound.start for sound in facts.sounds] == pytest.approx([4.5, 5, 5.5, 16.5], abs=0.03)
    assert pickle.loads(pickle.dumps(said)) == said
