"""One turn of an episode, rendered by firsthand and by moviepy at the same settings.

Run `python benchmarks/rendering.py [--video FILE] [--rounds N]`. With no video it makes 30 s of
1080p. The turn is a card, 15 s of footage with one cut, and a subtitle, as 720p H.264 with sound.

moviepy is installed in an environment of its own, scales in its reader and computes no masks. It
is run twice: with a plain `CompositeVideoClip`, and tuned with `use_bgclip=True`, which spares it a
blend of every frame. Imports are not timed, and CPU seconds include those of ffmpeg.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

import imageio_ffmpeg

MOVIEPY = "2.2.1"
CARD, PROMPT = "I want to make a latte.", "The espresso is done. What should I do next?"
START, CUT, END = 4.0, (12.0, 17.0), 24.0


def timed(function, *arguments):
    before = os.times()
    function(*arguments)
    after = os.times()
    return after.elapsed - before.elapsed, sum(after[:4]) - sum(before[:4])


def by_moviepy(source, out, font, card_seconds, prompt_seconds, size, tuned):
    from moviepy import CompositeVideoClip, TextClip, VideoFileClip, concatenate_videoclips

    def render():
        with VideoFileClip(source, target_resolution=size) as video:
            look = {"font": font, "color": "white"}
            card = TextClip(text=CARD, font_size=48, size=size, bg_color="black", **look)
            panel = {"bg_color": (0, 0, 0, 190), "margin": (18, 18)}
            subtitle = TextClip(text=PROMPT, font_size=36, **panel, **look)
            subtitle = subtitle.with_duration(prompt_seconds).with_position(("center", "bottom"))
            turn = video.subclipped(START, END).with_section_cut_out(*(t - START for t in CUT))
            layers = [turn, subtitle.with_start(turn.duration - prompt_seconds)]
            asked = CompositeVideoClip(layers, use_bgclip=tuned).with_duration(turn.duration)
            card = card.with_duration(card_seconds).without_mask()
            concatenate_videoclips(
                [card, asked.without_mask().with_audio(turn.audio)]
            ).write_videofile(
                out,
                fps=30,
                codec="libx264",
                preset="veryfast",
                threads=4,
                ffmpeg_params=["-crf", "23", "-pix_fmt", "yuv420p", "-movflags", "+faststart"],
                audio_codec="aac",
                audio_bitrate="128k",
                audio_fps=48_000,
                temp_audiofile_path=str(Path(out).parent),
                logger=None,
            )

    print(json.dumps(timed(render)))


def make_source(path):
    inputs = "-f lavfi -i testsrc2=s=1920x1080:r=30:d=30 -f lavfi -i sine=r=48000:d=30"
    codecs = "-c:v libx264 -preset veryfast -g 60 -pix_fmt yuv420p -c:a aac -ac 2"
    codecs += " -vf setparams=colorspace=bt709:range=tv"  # as cameras mark HD footage
    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", *f"{inputs} {codecs}".split(), path]
    subprocess.run(command, check=True)
    return path


def main(folder, video, rounds):
    from firsthand.media import CLIP_FPS, probe, text_images
    from firsthand.media.edited_clip_layout import reading_frames
    from firsthand.media.edited_clips import render
    from firsthand.media.python_environments import own_environment
    from firsthand.schemas import Clip, Edit

    python = own_environment(
        f"moviepy-{MOVIEPY}", [f"moviepy=={MOVIEPY}"], "moviepy", "150 MB", print
    )
    source = video or make_source(folder / "source.mp4")
    edit = Edit(card=CARD, cuts=(CUT,), prompt=PROMPT)
    clip = Clip(video=source.name, recording="source", start=START, end=END, edit=edit)
    outs = {name: folder / f"{name}.mp4" for name in ("firsthand", "moviepy", "moviepy, tuned")}
    font = Path(text_images.__file__).with_name("fonts") / "DejaVuSans.ttf"
    lengths = [reading_frames(text) / CLIP_FPS for text in (CARD, PROMPT)]
    same_ffmpeg = os.environ | {"IMAGEIO_FFMPEG_EXE": imageio_ffmpeg.get_ffmpeg_exe()}

    times = {name: [] for name in outs}
    for _ in range(rounds):
        times["firsthand"].append(timed(render, clip, lambda _: source, outs["firsthand"]))
        ours = probe(outs["firsthand"])
        for name in list(outs)[1:]:
            job = [*map(str, (source, outs[name], font)), *lengths, (ours.width, ours.height)]
            command = [python, "-P", __file__, "--moviepy", json.dumps([*job, "tuned" in name])]
            done = subprocess.run(command, env=same_ffmpeg, stdout=subprocess.PIPE, check=True)
            times[name].append(json.loads(done.stdout.splitlines()[-1]))

    print(f"Median of {rounds} on {os.cpu_count()} cores, with each time as a multiple of ours")
    medians = {name: [*map(statistics.median, zip(*times[name], strict=True))] for name in outs}
    for name, (wall, cpu) in medians.items():
        info, megabytes = probe(outs[name]), outs[name].stat().st_size / 1e6
        ours = medians["firsthand"]
        print(
            f"  {name:15}{wall:6.1f} s ({wall / ours[0]:.1f}x), CPU {cpu:5.1f} s "
            f"({cpu / ours[1]:.1f}x): {info.duration:.1f} s of {info.width}x{info.height}, "
            f"{megabytes:.1f} MB"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--video", type=Path, help=f"a video with sound, of at least {END:g} s")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--moviepy", type=json.loads, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.moviepy:
        by_moviepy(*options.moviepy)
    else:
        with tempfile.TemporaryDirectory() as scratch:
            main(Path(scratch), options.video, options.rounds)
