"""Which footage a run uses: the builder's choice, the spread of a limit, and what is skipped."""

from collections import Counter

import numpy as np
import pytest
from PIL import Image
from support.sounds import Track
from support.videos import ffmpeg

from firsthand.construct import construct, preview
from firsthand.construct.spreading import Spread, SpreadVideo
from firsthand.media.sound_and_motion import measure
from firsthand.recipes.questions import Questions
from firsthand.schemas import FirsthandError
from firsthand.sources import add
from firsthand.workspace.wearers import put_wearer

SINGLES = Questions(matched=False)


def squares(seed, scaling=Image.Resampling.NEAREST):
    levels = np.random.default_rng(seed).integers(60, 200, (4, 6), np.uint8)
    return np.asarray(Image.fromarray(levels).resize((192, 128), scaling))


@pytest.fixture(scope="module")
def day(tmp_path_factory):
    """Six windows of 30 s: good, dark, still, blurred, the first again, and good."""
    first = [squares(n) for n in range(6)]
    frames = [*first, *(frame // 10 for frame in first), *[squares(9)] * 6]
    frames += [squares(n, Image.Resampling.BICUBIC) for n in range(10, 16)]
    frames += [*first, *map(squares, range(20, 26))]
    path = tmp_path_factory.mktemp("long") / "Day1.mp4"
    source = "-f rawvideo -pixel_format gray -video_size 192x128 -framerate 1/5 -i -"
    ffmpeg(source, "-g 1 -crf 12 -pix_fmt yuv420p", path, stdin=np.array(frames).tobytes())
    return path


def test_poor_windows_are_counted_by_reason_and_never_shown(hosted, day):
    workspace = hosted()
    add(workspace, [day])
    reasons = {"dark": 1, "still": 1, "blurred": 1, "repeat": 1}
    assert preview(workspace, SINGLES).skipped == reasons
    construct(workspace, SINGLES, limit=2)
    construct(workspace, SINGLES)
    (recording,) = workspace.footage.all()
    shown = {start for start, _ in workspace.footage.captioned_spans(recording)}
    assert shown in ({0, 150}, {120, 150})
    again = construct(workspace, SINGLES)
    assert (again.skipped, again.spent.calls) == (reasons, 0)
    workspace.set("construct", "skip", value=[])
    assert preview(workspace, SINGLES).items == 8


def test_a_run_keeps_to_the_chosen_video_and_span(hosted, day, footage, cli):
    workspace = hosted()
    add(workspace, [day, footage / "a.mp4"])
    flags = "--unmatched", "--video", "day*", "--from", "2:20", "--to", 180
    assert "--from 2:20" in cli(workspace, "construct", "questions", *flags, "--dry-run").out
    assert cli(workspace, "construct", "questions", *flags).code == 0
    assert {(i.clip.video, i.clip.start) for i in workspace.items.all()} == {("Day1.mp4", 150)}


@pytest.mark.parametrize(
    ("choice", "said"),
    [
        ({"videos": ["day1", "night*"]}, "'night\\*' matches no video.*Day1.mp4"),
        ({"start": "1:00:00"}, "Day1.mp4 at 0:03:00"),
        ({"start": 60, "end": "1:00"}, "--to 0:01:00 is not after"),
        ({"end": "1:75"}, "is no time"),
        ({"start": 5, "end": 20}, "no whole window"),
    ],
)
def test_an_empty_choice_is_refused(hosted, day, choice, said):
    workspace = hosted()
    add(workspace, [day])
    with pytest.raises(FirsthandError, match=said):
        preview(workspace, SINGLES, **choice)


def test_wearers_take_turns_then_their_recordings_then_each_recordings_quarters(workspace):
    names = ["ann1", "ann2", "ann3", "bob1"]
    for name in names:
        put_wearer(workspace.db, name[:3], name)
    videos = [(SpreadVideo(name, None, 3600), [(name, n) for n in range(120)]) for name in names]
    order = Spread(workspace).over(videos)
    assert sorted(order) == [part for _, parts in videos for part in parts]
    assert Counter(name for name, _ in order[:24]) == {"bob1": 12, "ann1": 4, "ann2": 4, "ann3": 4}
    assert {n // 30 for name, n in order[:24] if name == "ann1"} == {0, 1, 2, 3}
    assert Spread(workspace).over(videos[::-1]) == order


def test_a_stretch_of_sound_is_measured_in_its_own_time(tmp_path):
    path = Track(12).knocks([2, 7, 8.5]).video(tmp_path / "knocks.mp4")
    signal = measure(path, 12, -55, 6, 10)
    assert [round(onset.start, 1) for onset in signal.onsets] == [1, 2.5]
    assert (signal.duration, len(signal.motion)) == (4, 4)
