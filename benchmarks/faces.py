"""How many faces `blur = "faces"` finds, how much else it blurs, and how fast clips are cut.

Run `python benchmarks/faces.py [--data DIR] [--portraits DIR] [--tries N] [--seconds N]`.

- Filmed faces need `--data`, a folder with the files in `FILMED` and `NO_FACES`. A frame counts if
  the middle of its face is blurred. The labels are model-labelled.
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
FILMED = {  # a time, and the middle of the face in hundredths of the picture
    "footage/laboratory.mp4": [
        (2.5, 92, 36), (2.75, 71, 36), (3, 69, 40), (4.75, 69, 40), (5, 92, 39),
        (6.5, 88, 54), (6.75, 91, 48),
    ],
    "clips/00001_5_8.mp4": [
        (0, 98, 15), (0.25, 92, 16), (0.5, 78, 16), (0.75, 82, 11), (1, 79, 11),
        (1.25, 72, 11), (1.5, 52, 12), (2, 53, 7), (2.25, 56, 20), (2.5, 56, 24),
        (2.75, 56, 24),
    ],
    "clips/00003_22_26.mp4": [
        (0, 82, 33), (0.35, 83, 33), (0.7, 84, 34), (1.05, 86, 34), (2.45, 86, 33),
        (2.8, 86, 35), (3.15, 86, 35), (3.5, 86, 38), (3.85, 87, 45),
    ],
    "clips/00004_43_48.mp4": [
        (0.0, 18, 47), (0.45, 14, 38), (0.9, 18, 40), (1.35, 16, 41), (1.8, 13, 38),
        (2.25, 14, 36), (2.7, 12, 30), (3.15, 11, 37), (3.6, 10, 35), (4.05, 14, 44),
        (4.5, 13, 31), (4.95, 9, 31),
    ],
}  # fmt: skip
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


def covers(heads, x, y):
    return any(left <= x <= right and top <= y <= bottom for left, top, right, bottom in heads)


def report_filmed(data):
    detector = FaceDetector()
    for name, labels in FILMED.items():
        alone = held = 0
        with open_player(data / name) as player:
            shown = Viewer(player, BLUR).with_heads(time for time, _, _ in labels)
            for (frame, heads), (_, x, y) in zip(shown, labels, strict=True):
                alone += covers(detector.heads(np.asarray(frame.to_image())), x / 100, y / 100)
                held += covers(heads, x / 100, y / 100)
        print(f"{name}: blurred in {held} of {len(labels)} frames ({alone} without holding)")
    blurred = []
    for name in NO_FACES:
        with open_player(data / name) as player:
            times = frame_times(0, player.duration, round(player.duration))
            blurred += [bool(heads) for _, heads in Viewer(player, BLUR).with_heads(times)]
    print(f"With no face: something is blurred in {sum(blurred)} of {len(blurred)} frames")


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
