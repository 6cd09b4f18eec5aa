"""Frames for a model, by firsthand and by moviepy: 8 of a minute, and one a second.

Run `python benchmarks/frames.py [--video FILE] [--rounds N]`. With no video it makes a minute of
1080p H.264 with a keyframe every 2 s. Both open the file, and give JPEGs 768 pixels wide. moviepy
is installed in an environment of its own and scales in its reader. Imports are not timed.
"""

import argparse
import io
import json
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

import imageio_ffmpeg

MOVIEPY, SIDE = "2.2.1", 768


def timed(function):
    before = os.times()
    function()
    after = os.times()
    return after.elapsed - before.elapsed, sum(after[:4]) - sum(before[:4])


def by_moviepy(source, times):
    from moviepy import VideoFileClip
    from PIL import Image

    def read():
        with VideoFileClip(source, audio=False, target_resolution=(SIDE, None)) as video:
            for time in times:
                Image.fromarray(video.get_frame(time)).save(io.BytesIO(), "JPEG", quality=90)

    print(json.dumps(timed(read)))


def make_source(path):
    picture = "testsrc2=s=1920x1080:r=30:d=60,noise=alls=12:allf=t"
    options = "-c:v libx264 -preset veryfast -b:v 8M -g 60 -sc_threshold 0 -pix_fmt yuv420p"
    ffmpeg = [imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", "-f", "lavfi", "-i", picture]
    subprocess.run([*ffmpeg, *options.split(), path], check=True)
    return path


def main(source, rounds):
    from firsthand.media import frame_times, probe, read_frames
    from firsthand.media.python_environments import own_environment

    needs = [f"moviepy=={MOVIEPY}"]
    python = own_environment(f"moviepy-{MOVIEPY}", needs, "moviepy", "150 MB", print)
    same_ffmpeg = os.environ | {"IMAGEIO_FFMPEG_EXE": imageio_ffmpeg.get_ffmpeg_exe()}

    def both(times):
        command = [python, "-P", __file__, "--moviepy", json.dumps([str(source), times])]
        done = subprocess.run(command, env=same_ffmpeg, stdout=subprocess.PIPE, check=True)
        theirs = json.loads(done.stdout.splitlines()[-1])
        return *timed(lambda: read_frames(source, times, SIDE)), *theirs

    seconds = int(probe(source).duration)
    print(f"{seconds} s of footage, median of {rounds} on {os.cpu_count()} cores")
    for name, count in (("8 frames", 8), ("1 frame a second", seconds)):
        runs = [both(frame_times(0, seconds, count)) for _ in range(rounds)]
        wall, cpu, peer_wall, peer_cpu = map(statistics.median, zip(*runs, strict=True))
        print(
            f"  {name:18}firsthand {wall:5.2f} s ({cpu:.1f} CPU), moviepy {peer_wall:5.2f} s "
            f"({peer_cpu:.1f} CPU): {peer_wall / wall:.1f} times faster"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--video", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--moviepy", type=json.loads, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.moviepy:
        by_moviepy(*options.moviepy)
    else:
        with tempfile.TemporaryDirectory() as scratch:
            main(options.video or make_source(Path(scratch, "source.mp4")), options.rounds)
