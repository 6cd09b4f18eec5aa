"""How many faces `blur = "faces"` finds, how much else it blurs, and how fast clips are cut.

Run `python benchmarks/faces.py [--data DIR] [--portraits DIR] [--tries N] [--seconds N]`.

- Filmed faces need `--data`, a folder with the files in `FILMED` and `NO_FACES`. A frame counts if
  the centre of a blurred region lies where that face is. The labels are model-labelled.
- Pasted faces: Matplotlib's sample portrait, and scikit-image's two if `--portraits` is its data
  folder. Each is pasted at random into 1280 x 720 frames of `NO_FACES`, or of a test pattern, and
  counts if 90% of the face is blurred. These are single pictures, so holding does not help.
- Speed is in frames a CPU second, encoding included, beside the same cut with no blur.
"""

import argparse
import io
import os
import random
import subprocess
import tempfile
from pathlib import Path

import imageio_ffmpeg
import matplotlib
import numpy as np
from PIL import Image
from scipy.ndimage import uniform_filter1d

from firsthand.media import CLIP_FPS, cut_clip, frame_times, probe, read_frames
from firsthand.media.face_detector import SEARCHED_SIDE, FaceDetector
from firsthand.media.playback_clock import open_player
from firsthand.media.python_environments import NotSetUp
from firsthand.media.viewer import Viewer
from firsthand.schemas.treatment import Treatment

BLUR, FRAME = Treatment(blur="faces"), (1280, 720)
FILMED = {  # from and to when a face is in view, and the region that its centre stays in
    "footage/laboratory.mp4": (2.5, 5.25, (0.6, 0.2, 1, 0.5)),
    "clips/00001_5_8.mp4": (0, 3.1, (0.65, 0, 1, 0.35)),
    "clips/00003_22_26.mp4": (0, 4.0, (0.7, 0, 1, 0.5)),
    "clips/00004_43_48.mp4": (0, 5.1, (0, 0, 0.3, 0.55)),
}
NO_FACES = ["footage/kitchen_carrots.mp4", "footage/kitchen_pasta.mp4", "clips/00002_36_40.mp4"]
PORTRAITS = {  # the face from brow to chin, in pixels
    "grace_hopper.jpg": (175, 125, 345, 330),
    "astronaut.png": (180, 70, 270, 178),
    "camera.png": (205, 115, 262, 195),
}
CONDITIONS = {
    **{f"{height} pixels high": {"height": height} for height in (16, 24, 48, 96, 240, 560)},
    **{f"tilted {tilt} degrees": {"tilt": tilt} for tilt in (30, 60, 90)},
    **{f"smeared over {smear} pixels": {"smear": smear} for smear in (12, 36)},
    "a fifth as bright": {"light": 0.2},
}


def heads_by_frame(path, start, end):
    """For each frame: the regions found in it alone, and those that are blurred in it."""
    fps, detector = probe(path).fps, FaceDetector()
    times = frame_times(start, end, round((end - start) * fps))
    with open_player(path) as player:
        size = player.geometry.fit(SEARCHED_SIDE)
        for frame, held in Viewer(player, BLUR).with_heads(times):
            yield detector.heads(np.asarray(frame.to_image().resize(size))), held


def has_centre_in(heads, region):
    centres = (((left + right) / 2, (top + bottom) / 2) for left, top, right, bottom in heads)
    return any(region[0] <= x <= region[2] and region[1] <= y <= region[3] for x, y in centres)


def report_filmed(data):
    for name, (start, end, region) in FILMED.items():
        frames = list(heads_by_frame(data / name, start, end))
        alone, held = (sum(has_centre_in(frame[n], region) for frame in frames) for n in (0, 1))
        print(f"{name}: blurred in {held} of {len(frames)} frames ({alone} without holding)")
    spans = ((data / name, 0, probe(data / name).duration) for name in NO_FACES)
    frames = [held for span in spans for _, held in heads_by_frame(*span)]
    print(f"With no face: something is blurred in {sum(map(bool, frames))} of {len(frames)} frames")


def pasted(portrait, face, background, rng, height=96, tilt=0, smear=1, light=1.0):
    """A frame with the head and shoulders in it, and which of its pixels are the face."""
    margin = (face[3] - face[1]) * 0.6
    around = [round(edge + side * margin) for edge, side in zip(face, (-1, -1, 1, 1), strict=True)]
    truth = Image.new("L", portrait.size)
    truth.paste(255, face)
    scale, turn = height / (face[3] - face[1]), rng.choice((-tilt, tilt))
    size = round((around[2] - around[0]) * scale), round((around[3] - around[1]) * scale)
    head, truth = (
        image.crop(around).resize(size, Image.Resampling.LANCZOS).rotate(turn, expand=True)
        for image in (portrait.convert("RGBA"), truth)
    )
    x, y = (rng.randint(height // 2, side - height // 2) for side in FRAME)
    corner = x - head.width // 2, y - head.height // 2
    frame, where = background.copy(), Image.new("L", FRAME)
    frame.paste(head, corner, head)
    where.paste(truth, corner)
    pixels = uniform_filter1d(np.asarray(frame), smear, axis=1) * light
    return Image.fromarray(pixels.astype(np.uint8)), np.asarray(where) > 127


def is_hidden(detector, frame, face):
    searched = frame.resize((SEARCHED_SIDE, SEARCHED_SIDE * FRAME[1] // FRAME[0]))
    showing = face.copy()
    for head in detector.heads(np.asarray(searched)):
        left, top, right, bottom = np.rint(np.multiply(head, FRAME * 2)).astype(int)
        showing[top:bottom, left:right] = False
    return showing.sum() <= 0.1 * face.sum()


def report_pasted(folders, videos, tries):
    files = [path for folder in folders for name in PORTRAITS if (path := folder / name).exists()]
    stills = (
        still for v in videos for still in read_frames(v, frame_times(0, probe(v).duration, 6))
    )
    backgrounds = [Image.open(io.BytesIO(still.jpeg)).resize(FRAME) for still in stills]
    detector, rng = FaceDetector(), random.Random(0)
    print(f"Pasted faces of {len(files)} people, 96 pixels high unless said:")
    for name, condition in CONDITIONS.items():
        hidden = 0
        for path in files * tries:
            face, behind = PORTRAITS[path.name], rng.choice(backgrounds)
            hidden += is_hidden(detector, *pasted(Image.open(path), face, behind, rng, **condition))
        print(f"  {name}: {hidden} of {len(files) * tries}")


def report_speed(video, seconds):
    for name, treatment in {"no blur": None, "faces blurred": BLUR}.items():
        before = sum(os.times()[:4])
        cut_clip(video, 0, seconds, video.with_name("cut.mp4"), treatment=treatment)
        between = sum(os.times()[:4])
        read_frames(video, frame_times(0, seconds, 4), treatment=treatment)
        clip, stills = seconds * CLIP_FPS / (between - before), 4 / (sum(os.times()[:4]) - between)
        print(f"1080p, {name}: {clip:.0f} frames of a clip or {stills:.1f} stills a CPU second")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--portraits", type=Path)
    parser.add_argument("--tries", type=int, default=10)
    parser.add_argument("--seconds", type=int, default=4)
    given = parser.parse_args()
    try:
        FaceDetector()
    except NotSetUp as error:
        print(f"Not run. {error}")
        return
    with tempfile.TemporaryDirectory() as folder:
        pattern, drawn = Path(folder, "pattern.mp4"), f"testsrc2=s=1920x1080:r=30:d={given.seconds}"
        ffmpeg = [imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", "-f", "lavfi", "-i", drawn]
        subprocess.run([*ffmpeg, "-preset", "veryfast", pattern], check=True)
        if given.data:
            report_filmed(given.data)
        folders = [Path(matplotlib.get_data_path(), "sample_data"), given.portraits]
        videos = [given.data / name for name in NO_FACES] if given.data else [pattern]
        report_pasted(list(filter(None, folders)), videos, given.tries)
        report_speed(pattern, given.seconds)


if __name__ == "__main__":
    main()
