import pickle
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.sounds import LEFT, MIDDLE, RIGHT, Track

from firsthand.media.onsets import Onset
from firsthand.media.sound_and_motion import Signal
from firsthand.recipes.sound import Screening, Transcript, screen
from firsthand.recipes.sound.clip_facts import facts_of
from firsthand.recipes.sound.transcript import Word
from firsthand.recipes.sound.usable_spans import RejectedSpan, trim
from firsthand.workspace.sound_settings import SoundSettings

DEFAULTS = SoundSettings()


def measured(path, settings=DEFAULTS):
    signal = screen(path, settings).signal
    return facts_of((0, signal.duration), signal, Transcript(), settings)


def spans(screening):
    return [(span.reason, span.start, span.end) for span in screening.rejected]


def with_onsets(duration, times):
    sound = {"attack": 0, "level": -20, "rise": 30, "pitch": 600, "balance": 0}
    onsets = [Onset(start=time, end=time + 0.1, **sound) for time in times]
    signal = Signal(duration=duration, peak=(), background=(), motion=(), onsets=onsets)
    return Screening(signal=signal, usable=[(0, duration)], rejected=())


@pytest.mark.parametrize(("hiss", "suffix"), [(None, "mp4"), (-45, "mp4"), (-60, "mkv")])
def test_counts_times_and_sides_are_those_that_were_made(tmp_path, hiss, suffix):
    track = Track(8, hiss).knocks([0.5, 0.7, 0.9], LEFT).knocks([2.2]).tone(3, 4.5, RIGHT)
    facts = measured(track.knocks([6, 7.6], RIGHT).video(tmp_path / f"a.{suffix}"))
    starts = [0.5, 0.7, 0.9, 2.2, 3, 6, 7.6]
    assert [sound.start for sound in facts.sounds] == pytest.approx(starts, abs=0.03)
    sides = ["left"] * 3 + ["middle"] + ["right"] * 3
    assert [facts.side(sound.balance) for sound in facts.sounds] == sides
    tone = facts.sounds[4]
    assert tone.seconds == pytest.approx(1.5, abs=0.05)
    assert tone.pitch == pytest.approx(2400, rel=0.05)
    assert tone.level == pytest.approx(-25.6, abs=1)  # a sine of 0.1 in one ear, 0.03 in the other


def test_knocks_are_told_apart_in_each_others_echo(tmp_path):
    times = [1, 1.4, 1.8, 2.2]
    facts = measured(Track(6).knocks(times, decay=6).video(tmp_path / "a.mkv"))
    assert [sound.start for sound in facts.sounds] == pytest.approx(times, abs=0.03)


@pytest.mark.parametrize("gains", [MIDDLE, (1, 0), (1, 0.5)], ids=["mono", "dead", "unequal"])
def test_one_microphone_gives_no_side_however_it_is_wired(tmp_path, gains):
    track = Track(6, -50).knocks([1, 2, 4])
    track.samples = track.samples[:, :1] * gains
    facts = measured(track.video(tmp_path / "a.mkv"))
    assert [facts.side(sound.balance) for sound in facts.sounds] == [None] * 3


@pytest.mark.parametrize(
    ("reason", "track", "frozen", "setting"),
    [
        ("silent", Track(6, None), None, "silence_db"),
        ("noisy", Track(6, -15).knocks([1, 3]), None, "noise_db"),
        ("static", Track(6).knocks([1, 3]), (0, 6), "min_motion"),
    ],
)
def test_silent_noisy_and_frozen_clips_are_dropped(tmp_path, reason, track, frozen, setting):
    found = screen(track.video(tmp_path / "a.mp4", frozen), DEFAULTS)
    assert (found.usable, spans(found)) == ((), [(reason, 0, 6)])
    assert f"sound.{setting} = " in found.rejected[0].detail
    assert pickle.loads(pickle.dumps(found)) == found


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.mkv", "-c:v libx264 -preset veryfast -g 10 -x264-params open-gop=1"),
        ("a.mov", "-c:v libx264 -preset veryfast -g 1000 -sc_threshold 0"),
        ("a.avi", "-c:v mpeg4 -q:v 3 -g 1"),
    ],
)
def test_long_footage_loses_only_its_bad_stretches(tmp_path, name, codec):
    # It is read in blocks of 21 s, and the tone and a knock lie across their joins.
    knocks = [1, 3, 5, 7, 24, 27, 30, 33, 36, 39, 41.95, 45, 48, 51, 54, 57, 60]
    track = Track(63, -70).knocks(knocks).tone(20.5, 21.5)
    found = screen(track.video(tmp_path / name, frozen=(36, 50), codec=codec), DEFAULTS)
    starts = [onset.start for onset in found.signal.onsets]
    assert starts == pytest.approx(sorted([*knocks, 20.5]), abs=0.03)
    _, (_, still, moving) = spans(found)
    assert (still, moving) == pytest.approx((36, 50), abs=1)
    assert spans(found) == [("silent", 8, 20), ("static", still, moving)]
    assert found.usable == ((0, 8), (20, still), (moving, 63))


def test_clips_are_cut_round_the_events_and_sparse_ones_are_dropped():
    found = with_onsets(120, [20, 22, 25, 50, 70, 79, 88, 97])
    *clips, sparse = trim(found, Transcript(), SoundSettings(min_events_per_minute=10))
    assert clips == [(19, 26.1), (47.55, 52.55)]
    assert (sparse.reason, sparse.start, sparse.end) == ("uneventful", 69, 98.1)


@pytest.mark.parametrize(("confidence", "kept"), [(0.9, True), (0.3, False), (None, False)])
def test_speech_that_cannot_be_made_out_drops_a_clip(confidence, kept):
    words = [Word(start=1, end=4, text="mm", confidence=confidence)] if confidence else []
    said = Transcript(voiced=[(1, 4)], words=words)
    (result,) = trim(with_onsets(6, [1, 2, 4.5]), said, DEFAULTS)
    assert result == (0, 6) if kept else result.reason == "unintelligible"


@given(
    st.lists(st.tuples(st.integers(0, 150), st.integers(5, 120)), min_size=1, max_size=60),
    st.integers(0, 5),
    st.integers(10, 20),
)
def test_no_clip_cuts_a_word_overlaps_another_or_breaks_the_limits(speech, usable_from, longest):
    words, time = [], 0
    for pause, length in speech:
        start, time = time + pause, time + pause + length
        words.append(Word(start=start / 100, end=time / 100, text="a", confidence=1))
    found = with_onsets(time / 100 + 11, [word.start for word in words])
    found = found.model_copy(update={"usable": [(usable_from, max(usable_from + 5, time // 100))]})
    parts = trim(found, Transcript(words=words), SoundSettings(max_seconds=longest))
    clips = [part for part in parts if not isinstance(part, RejectedSpan)]
    assert all(4.98 <= end - start <= longest + 0.01 for start, end in clips)
    assert all(before[1] <= after[0] for before, after in pairwise(clips))
    assert not [w for w in words for clip in clips for edge in clip if w.start < edge < w.end]


def test_unbroken_talk_is_all_kept_in_clips_of_the_longest_length():
    words = [Word(start=n * 0.7, end=(n + 1) * 0.7, text="a", confidence=1) for n in range(1000)]
    found = with_onsets(700, [word.start for word in words])
    clips = list(trim(found, Transcript(words=words), DEFAULTS))
    assert [end for _, end in clips] == pytest.approx([299.6, 599.2, 700])


def test_a_blip_of_the_voice_detector_hides_no_knock():
    signal = with_onsets(6, [1, 2, 3]).signal
    facts = facts_of((0, 6), signal, Transcript(voiced=[(1.95, 2.2)]), DEFAULTS)
    assert (len(facts.sounds), facts.speech) == (3, [])


def test_a_word_begins_where_the_pause_before_it_ends():
    words = [Word(start=a, end=b, text="a", confidence=1) for a, b in [(1, 1.1), (1.1, 1.5)]]
    said = Transcript(voiced=[(1, 1.5)], words=words)
    facts = facts_of((0, 6), with_onsets(6, [1, 1.35]).signal, said, DEFAULTS)
    assert [word.start for word in facts.words] == [1, 1.35]


def test_the_real_clips_have_the_sounds_that_their_spectrograms_show(shared):
    talk, wood, table, cards = map(measured, sorted((shared / "clips").glob("*.mp4")))
    loudest = [max(facts.sounds, key=lambda s: s.level).start for facts in (talk, wood, table)]
    assert loudest == pytest.approx([2.4, 1.7, 0.8], abs=0.1)
    assert not cards.sounds
    assert not any(facts.stereo for facts in (talk, wood, table))
