import io
import wave

import numpy as np
import pytest
from support.drawn import pixels_of

from firsthand.demo.scenes import SCENES, draw_scenes
from firsthand.media import frame_times, probe, read_frames, read_wav

pytestmark = pytest.mark.xdist_group("scenes")  # so that they are drawn once
every_scene = pytest.mark.parametrize("scene", SCENES, ids=lambda scene: scene.name)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo") / "footage"
    assert draw_scenes(folder) == [folder / scene.name for scene in SCENES]
    return folder


def loudness(path, start: float, end: float) -> float:
    with wave.open(io.BytesIO(read_wav(path, start, end))) as wav:
        return np.frombuffer(wav.readframes(wav.getnframes()), np.int16).std()


@every_scene
def test_a_clip_is_as_long_as_its_events(folder, scene):
    info = probe(folder / scene.name)
    assert (info.width, info.height, info.has_audio) == (640, 360, True)
    assert info.duration == scene.events[-1].end == 6


@every_scene
def test_each_object_is_in_view_in_its_own_half_only(folder, scene):
    first, second = read_frames(folder / scene.name, frame_times(0, 6, 2))
    for event, during, other in zip(scene.events, (first, second), (second, first), strict=True):
        assert event.start < during.time < event.end
        assert pixels_of(event.text, during.jpeg) > 500
        assert pixels_of(event.text, other.jpeg) < pixels_of(event.text, during.jpeg) / 5


@every_scene
def test_the_line_ends_in_the_first_half_and_a_knock_opens_the_second(folder, scene):
    path, half = folder / scene.name, scene.events[1].start
    assert loudness(path, scene.line.time, scene.line.time + 1) > 1000
    assert loudness(path, half, half + 0.08) < 20
    assert loudness(path, half + 0.1, half + 0.2) > 300


def test_only_missing_clips_are_drawn_and_they_come_out_the_same(folder, tmp_path):
    *present, missing = (scene.name for scene in SCENES)
    for name in present:
        (tmp_path / name).write_bytes(b"kept")
    draw_scenes(tmp_path)
    expected = dict.fromkeys(present, b"kept") | {missing: (folder / missing).read_bytes()}
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == expected
