"""The same number of items from one hour of 1080p and from ten: time and peak memory of each step.

Run `python benchmarks/long_footage.py [--files 10] [--minutes 60] [--items 200] [--keep DIR]`. It
encodes two minutes of sliding squares in pieces of one keyframe each, and copies pieces at random
into files of an hour. So the files differ, no window repeats another, and every tenth minute is
dark. The picture has far fewer bits than a camera's, so hashing and decoding cost less than they
would. The sound is clean enough for one hour to give all the items. The model is the tests'
scripted one, on loopback. `sha256sum` is the floor for `add`, which must hash each file.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from random import Random

import imageio_ffmpeg
from synthetic.processes import FIRSTHAND, run

PIECE_SECONDS, MODEL = 2, "gpt-6.2-sol"
SQUARES = (
    "color=gray:s=48x28:r=1/2,noise=c0s=100:c0f=t+u,scale=1920:1080:flags=neighbor,"
    "fps=30,scroll=h=0.00105"
)
# Every 20 s, two to five knocks and then a tone. The two channels are loud by turns.
KNOCKS = "0.3*sin(3770*t)*exp(-35*mod(mod(t,20),0.3))*between(mod(t,20),3,3.59+0.3*mod(n,4))"
TONE = "0.1*sin(15080*t)*between(mod(t,20),7,8+0.5*mod(n,3))"
CHANNELS = [
    f"({KNOCKS}+{TONE})*if(eq(mod(floor(n/3),2),{side}),1,0.3)+0.01*(random(0)-0.5)"
    for side in (0, 1)
]
SOUND = re.sub(r"\bn\b", "floor(t/20)", "|".join(CHANNELS))
SERVER = """
import collections, json, re, sys
sys.path.insert(0, sys.argv[1])
from support.service import Outcome, Service

def reply(call):  # a sound question keeps its wording, and passes its check
    fields = sorted(call.schema["properties"]) if call.schema else []
    if fields == ["answer", "question"]:
        question, answer = re.findall("(?m)^(?:Question|Answer): (.+)", call.text)
        return Outcome(json.dumps({"question": question, "answer": answer}))
    if fields == ["seen", "verdict"]:
        return Outcome(json.dumps({"seen": "squares", "verdict": "supported"}))
    return Outcome()

service = Service()
service.default = reply
service.calls = collections.deque(maxlen=1)
print(service.url, flush=True)
sys.stdin.read()
"""


def ffmpeg(*words):
    subprocess.run([imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", *map(str, words)], check=True)


def pieces(folder, name, picture, count):
    options = (
        f"-t {count * PIECE_SECONDS} -c:v libx264 -preset superfast -g 60 -sc_threshold 0 "
        f"-pix_fmt yuv420p -f segment -segment_time {PIECE_SECONDS} -segment_time_delta 0.1 "
        "-reset_timestamps 1"
    )
    ffmpeg("-f", "lavfi", "-i", picture, *options.split(), folder / f"{name}%02d.mp4")
    return sorted(folder.glob(f"{name}*.mp4"))


def footage(folder, files, minutes):
    """The files that an earlier run left in `folder`, or else new ones."""
    folder = folder.absolute() / f"{files}x{minutes}"
    if not (folder / "done").exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        make_footage(folder, files, minutes)
        (folder / "done").touch()
    return [folder / f"day{number}.mp4" for number in range(files)]


def make_footage(folder, files, minutes):
    lit = pieces(folder, "lit", SQUARES, min(60, 10 + minutes))
    dark = pieces(folder, "dark", f"{SQUARES},lutyuv=y=16+val/12", 1)
    ffmpeg("-f", "lavfi", "-i", f"aevalsrc='{SOUND}':s=16000:d=240", folder / "sound.m4a")
    for number in range(files):
        rng, listed = Random(number), folder / "pieces.txt"
        seconds = range(0, 60 * minutes, PIECE_SECONDS)
        chosen = (rng.choice(dark if at // 60 % 10 == 9 else lit) for at in seconds)
        listed.write_text("".join(f"file {piece.name}\n" for piece in chosen))
        inputs = ["-f", "concat", "-i", listed, "-stream_loop", -1, "-i", folder / "sound.m4a"]
        ffmpeg(*inputs, "-t", 60 * minutes, "-c", "copy", folder / f"day{number}.mp4")


@contextmanager
def scripted_model():
    command = [sys.executable, "-c", SERVER, Path(__file__).parents[1] / "tests"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        yield server.stdout.readline().decode().strip() + "/v1"


def steps(root, videos, url, items):
    """Each step's name, its measurements, and what it made."""
    run(FIRSTHAND, "init", root, "--provider", "openai", "--model", MODEL, "--base-url", url)
    yield "sha256sum", run("sha256sum", *videos), ""
    yield "add", run(FIRSTHAND, "-C", root, "add", *videos), ""

    def construct(recipe, limit, *flags):
        ran = run(FIRSTHAND, "-C", root, "construct", recipe, "--limit", limit, *flags, "--json")
        result = json.loads(ran.out)
        made = result["items" if "--dry-run" in flags else "total"]
        name = " ".join([recipe, *flags])
        calls = result["calls"] if "--dry-run" in flags else result["spent"]["calls"]
        return name, ran, f"{made} items, {calls} calls, left out: {result['skipped'] or 'nothing'}"

    for recipe in ("questions", "dialogue", "decision", "sound"):
        yield construct(recipe, items, "--dry-run")
    yield construct("assist", max(1, items // 20), "--dry-run")  # an episode is minutes long
    yield construct("questions", items, "--unmatched", "--dry-run")
    yield construct("questions", items, "--unmatched")
    yield construct("sound", items)


def main(files, minutes, items, keep):
    os.environ["OPENAI_API_KEY"] = "for-the-scripted-model"
    with tempfile.TemporaryDirectory() as name, scripted_model() as url:
        videos = footage(keep or Path(name), files, minutes)
        for used in (videos[:1], videos):
            gigabytes = sum(path.stat().st_size for path in used) / 1e9
            print(f"\n{len(used)} x {minutes} minutes, {gigabytes:.2f} GB")
            for step, ran, made in steps(Path(name) / f"bench{len(used)}", used, url, items):
                figures = f"{ran.seconds:6.1f} s {ran.cpu_seconds:6.1f} CPU s"
                print(f"{step:32}{figures} {ran.megabytes:5.0f} MB  {made}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=10)
    parser.add_argument("--minutes", type=int, default=60)
    parser.add_argument("--items", type=int, default=200)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep and reuse the footage")
    main(**vars(parser.parse_args()))
