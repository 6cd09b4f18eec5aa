import io
import math

import av
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from support.videos import H264, HEIGHT, WIDTH, ffmpeg, frame_number, make_turned, make_video

from firsthand.media import frame_times, probe, read_frames
from firsthand.media.playback_clock import Player, open_player
from firsthand.schemas import FirsthandError


def numbers(path, times):
    return [frame_number(frame.jpeg) for frame in read_frames(path, times)]


def test_times_are_the_centres_of_equal_cells():
    assert frame_times(2, 10, 4) == [3, 5, 7, 9]
    assert frame_times(0, 6, 0) == []


def test_playing_through_gives_the_frame_on_screen(sample):
    times = [n / 20 for n in range(160)]
    assert numbers(sample.path, times) == [sample.shown_at(time) for time in times]


def test_seeking_gives_the_frame_on_screen(sample):
    for times in ([0], [0.05, 7.99], [1.49, 4.4], [1.5, 5.95], [2.95, 7.5], [3.0, 7.45], [60]):
        assert numbers(sample.path, times) == [sample.shown_at(time) for time in times]


def test_one_thread_gives_the_same_frames(sample):
    times = [0.05, 1.49, 4.4, 7.99]
    assert read_frames(sample.path, times, threads=False) == read_frames(sample.path, times)


def test_frames_come_in_the_order_asked(plain):
    frames = read_frames(plain, [3.05, 0.5, 3.05])
    assert [(f.time, frame_number(f.jpeg)) for f in frames] == [(3.05, 30), (0.5, 5), (3.05, 30)]


def test_only_distant_times_cost_a_seek(plain, monkeypatch):
    seeks, rewind = [], Player.rewind
    monkeypatch.setattr(Player, "rewind", lambda self, t: seeks.append(t) or rewind(self, t))
    read_frames(plain, [0.2, 0.5, 1.0, 3.8, 20, 20.1])
    assert [time for time in seeks if time != 20] == [0.2]
    assert 20 in seeks


def test_an_edit_list_hides_the_frames_before_a_cut(tmp_path, plain):
    ffmpeg("-ss 0.7 -i", plain, "-c copy", tmp_path / "trimmed.mp4")
    assert numbers(tmp_path / "trimmed.mp4", [0, 1]) == [7, 17]
    assert probe(tmp_path / "trimmed.mp4").duration == pytest.approx(3.3)


@pytest.mark.parametrize(
    ("degrees", "mirrored"), [(90, False), (180, False), (270, False), (0, True), (90, True)]
)
def test_frames_are_upright(tmp_path, degrees, mirrored):
    [frame] = read_frames(make_turned(tmp_path / "phone.mp4", degrees, mirrored), [0.55])
    assert Image.open(io.BytesIO(frame.jpeg)).size == (WIDTH, HEIGHT)
    assert frame_number(frame.jpeg) == 5


@pytest.mark.parametrize(("longest", "size"), [(80, (80, 24)), (4000, (2 * WIDTH, HEIGHT))])
def test_frames_have_square_pixels_and_are_never_enlarged(tmp_path, longest, size):
    path = make_video(tmp_path / "wide.mp4", 1, options="-vf setsar=2")
    assert Image.open(io.BytesIO(read_frames(path, [0], longest)[0].jpeg)).size == size


@pytest.mark.parametrize("time", [-1, math.nan, math.inf, 1e30])
def test_refuses_an_impossible_time(plain, time):
    with pytest.raises(FirsthandError, match=r"plain\.mp4: there is no frame"):
        read_frames(plain, [time])


@given(st.lists(st.floats(0, 4.5), min_size=1, max_size=12).map(sorted))
@settings(max_examples=25)
def test_what_is_left_undecoded_changes_no_pixel(plain, times):
    with av.open(f"file:{plain}") as container:
        every = [frame.to_ndarray().tobytes() for frame in container.decode(video=0)]
    with open_player(plain) as player:
        shown = [frame.to_ndarray().tobytes() for frame in player.shown_at(times)]
    assert shown == [every[min(39, int(10 * time + 0.0005))] for time in times]


def test_sparse_frames_cost_a_part_of_the_decoding(tmp_path):
    codec = f"{H264} -x264-params b-adapt=0:scenecut=0"
    with open_player(make_video(tmp_path / "a.mp4", 6, audio=False, codec=codec)) as player:
        next(player.rewind(0))
        times = [round(time, 1) for time, _ in player._decode([0.85, 5.35])]
    assert {0.8, 5.3} <= set(times) and len(times) <= 10
