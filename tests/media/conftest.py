"""One recording in each of the shapes that cameras and editors produce."""

from pathlib import Path
from typing import NamedTuple

import pytest
from support.videos import FPS, H264, make_video

SECONDS = 8.0
EVERY = range(round(SECONDS * FPS))
UNEVEN = [0, 1, 2, 3, 9, 10, 11, 45, 46, 50, 60, 61, 62, 75, 76, 77, 78, 79]
HEVC = "-c:v libx265 -preset ultrafast -x265-params keyint=15:log-level=none:pools=1"
HLG = (
    "format=gbrp,zscale=pin=bt709:tin=bt709:p=bt2020:t=arib-std-b67:m=bt2020nc:r=tv"
    ":npl=203:agamma=0"
)

SHAPES = {
    "plain.mp4": {},
    "silent.mp4": {"audio": False},
    "fragmented.mp4": {"options": "-movflags frag_keyframe+delay_moov"},
    "long-audio.mp4": {"audio_seconds": 12},
    "long-audio.mkv": {"audio_seconds": 12},
    "short-audio.mp4": {"audio_seconds": 3},
    "long-audio.webm": {"codec": "-c:v libvpx -deadline realtime -g 15", "audio_seconds": 12},
    "live.mkv": {"options": "-live 1"},
    "variable.mp4": {"keep": UNEVEN, "options": "-g 4 -bf 0"},
    "variable.mkv": {"keep": UNEVEN, "options": "-g 4"},
    "late.mp4": {"options": "-output_ts_offset 5"},
    "late.mkv": {"options": "-output_ts_offset 100"},
    "camcorder.mts": {"options": "-c:a ac3 -ar 48000 -ac 6 -output_ts_offset 600"},
    "one-keyframe.ts": {"options": "-g 999 -sc_threshold 0"},
    "open-gop.mp4": {"codec": f"{H264} -x264-params open-gop=1:b-adapt=0:scenecut=0"},
    "hevc.mov": {"codec": f"{HEVC} -pix_fmt yuv420p"},
    "hevc-10-bit.mp4": {"codec": f"{HEVC} -vf {HLG},format=yuv420p10le"},
    "full-range.avi": {"codec": "-c:v mjpeg -q:v 2 -c:a pcm_s16le"},
    "reordered.avi": {"audio": False},
    "program.mpg": {"codec": "-c:v mpeg2video -q:v 2 -bf 2", "options": "-ar 48000"},
    "windows.wmv": {"codec": "-c:v wmv2 -q:v 2", "audio": False},
    "flash.flv": {"options": "-c:a aac"},
}


class Sample(NamedTuple):
    path: Path
    seconds: float
    numbers: list[int]
    has_audio: bool

    def shown_at(self, time: float) -> int:
        return max(n for n in self.numbers if n <= time * FPS + 1e-6)


@pytest.fixture(scope="session", params=SHAPES)
def sample(request, tmp_path_factory) -> Sample:
    shape = SHAPES[request.param]
    path = make_video(tmp_path_factory.mktemp("sample") / request.param, SECONDS, **shape)
    return Sample(path, SECONDS, list(shape.get("keep", EVERY)), shape.get("audio", True))


@pytest.fixture(scope="session")
def plain(tmp_path_factory) -> Path:
    return make_video(tmp_path_factory.mktemp("plain") / "plain.mp4")
