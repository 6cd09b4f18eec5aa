"""Screening 1080p footage, beside ffmpeg's silencedetect and freezedetect.

Run `python benchmarks/screening.py`. It makes its footage, which takes a minute or two. Each
figure is one fresh process, start-up included.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import imageio_ffmpeg

FFMPEG = [imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", "-nostdin"]
PIECE_SECONDS = 10
# Seconds between keyframes, minutes, and whether the peer runs too.
CASES = [(2, 1, True), (10, 1, True), (2, 10, False), (2, 30, False)]
SCREEN = """
import sys
from pathlib import Path
from firsthand.recipes.sound import screen
from firsthand.workspace.sound_settings import SoundSettings
found = screen(Path(sys.argv[1]), SoundSettings())
assert abs(len(found.signal.onsets) - found.signal.duration) <= 1 and not found.rejected
"""


def footage(folder: Path, keyframe_seconds: int, minutes: int) -> Path:
    """H.264 at 30 frames a second and 8 Mbit/s: a grainy moving pattern, and a knock a second."""
    piece, out = folder / f"{keyframe_seconds}.mkv", folder / "footage.mp4"
    if not piece.exists():
        picture = f"testsrc2=s=1920x1080:r=30:d={PIECE_SECONDS},noise=alls=12:allf=t"
        knocks = f"aevalsrc='0.3*sin(3000*t)*exp(-35*mod(t,1))':c=stereo:d={PIECE_SECONDS}"
        options = f"-c:v libx264 -preset veryfast -b:v 8M -g {30 * keyframe_seconds} -c:a flac"
        options += " -sc_threshold 0"  # or the grain would add keyframes of its own
        inputs = ["-f", "lavfi", "-i", picture, "-f", "lavfi", "-i", knocks]
        subprocess.run([*FFMPEG, *inputs, *options.split(), piece], check=True)
    loop = ["-y", "-stream_loop", str(60 * minutes // PIECE_SECONDS - 1), "-i", piece]
    options = "-c:v copy -c:a aac -aac_coder fast"
    subprocess.run([*FFMPEG, *loop, *options.split(), out], check=True)
    return out


def report(name: str, command: list[str | Path], seconds: float) -> None:
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
    wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    assert status == 0, f"{name} failed"
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    print(
        f"  {name:10}{wall:6.1f} s, {seconds / wall:5.1f} times real time, "
        f"{cpu:6.1f} s of CPU, peak {peak:.0f} MB",
        flush=True,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for keyframe_seconds, minutes, with_peer in CASES:
            path = footage(Path(scratch), keyframe_seconds, minutes)
            print(f"{minutes} min, a keyframe every {keyframe_seconds} s")
            report("firsthand", [sys.executable, "-c", SCREEN, path], 60 * minutes)
            if with_peer:
                filters = ["-af", "silencedetect", "-vf", "freezedetect", "-f", "null", "-"]
                report("ffmpeg", [*FFMPEG, "-i", path, *filters], 60 * minutes)
