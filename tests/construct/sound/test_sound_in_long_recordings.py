"""How much of a long recording the sound recipe decodes, which must follow the items."""

import pytest
from support.sounds import LEFT, MIDDLE, RIGHT, Track
from support.videos import ffmpeg

from firsthand.construct import preview
from firsthand.recipes.sound import Sound, audio_analysis
from firsthand.sources import add

pytestmark = pytest.mark.long
STRETCH = 120
MANY_COUNTS = [0.4] * 5 + [1.5] * 6 + [0.7] * 4 + [1.0] * 5
TWO_COUNTS = [1.43] * 14


def bouts(every):
    """Two to five knocks and a tone, at each side in turn. A long pause ends a clip."""
    track = Track(4 * every, hiss=-50)
    for n, side in enumerate([LEFT, RIGHT] * 2):
        track.knocks([n * every + 2 + 0.3 * k for k in range(2 + n)], side)
        track.tone(n * every + 6, n * every + 7.5, side)
    return track


def endless_knocking(gaps):
    """Its counts differ from span to span, and nothing else can be asked of it."""
    return Track(20).knocks([0.3 + sum(gaps[:n]) for n in range(len(gaps))], MIDDLE)


@pytest.mark.parametrize(
    ("track", "tasks", "limit", "most_stretches"),
    [
        pytest.param(lambda: bouts(20), ["characteristics"], 10, 4, id="short clips"),
        pytest.param(lambda: bouts(10), ["characteristics"], 8, 4, id="long clips"),
        pytest.param(
            lambda: endless_knocking(MANY_COUNTS),
            ["counting", "temporal_attribute"],
            16,
            15,
            id="captions give nothing",
        ),
        pytest.param(lambda: endless_knocking(TWO_COUNTS), ["counting"], 14, 8, id="no full set"),
    ],
)
def test_the_seconds_decoded_follow_the_items(
    hosted, tmp_path, monkeypatch, track, tasks, limit, most_stretches
):
    piece, hour = track().video(tmp_path / "piece.mp4"), tmp_path / "hour.mp4"
    ffmpeg("-stream_loop -1 -i", piece, "-t 3599 -c copy", hour)
    workspace, measure, decoded = hosted(), audio_analysis.measure, []
    workspace.set("workers", "jobs", value=1)
    workspace.set("sound", "max_seconds", value=STRETCH)
    add(workspace, [hour])

    def counted(*arguments):
        decoded.append(signal := measure(*arguments))
        return signal

    monkeypatch.setattr(audio_analysis, "measure", counted)
    assert preview(workspace, Sound(tasks), limit=limit).items >= limit
    assert sum(signal.duration for signal in decoded) <= most_stretches * (STRETCH + 1)
