"""The demo's own footage: short first-person clips whose contents are known."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from firsthand.demo import painter
from firsthand.demo.painter import Canvas
from firsthand.media import SOUND_RATE, write_video

SECONDS = 6.0
_SIZE = (640, 360)
_FPS = 20
_SWAY = 10
_ENTRY_SECONDS = 0.45

Painter = Callable[[Canvas], None]


class DrawnEvent(NamedTuple):
    """An action. `held` paints what the wearer lifts into view; without it, a friend waves."""

    start: float
    end: float
    text: str
    held: Painter | None


class SpokenLine(NamedTuple):
    """What is said, and when it begins."""

    time: float
    text: str
    pan: float = 0.0


class Knocks(NamedTuple):
    """Each is `growth` times as strong as the last. `pan` runs from -1, the left, to 1."""

    times: tuple[float, ...]
    pitch: float
    pan: float
    growth: float = 1.0


class Tone(NamedTuple):
    start: float
    end: float
    pitch: float
    pan: float


class DrawnScene(NamedTuple):
    name: str
    events: tuple[DrawnEvent, ...]
    line: SpokenLine
    setting: Painter
    knocks: Knocks
    tone: Tone

    @property
    def voice(self) -> str:
        """The file in `voices/` that holds the line."""
        return f"{Path(self.name).stem}.opus"


def _room(c: Canvas, wall: str, table: str) -> None:
    c.box("-20,-20 660,230", wall)
    c.oval("40,-80 600,200", "#ffffff38", blur=20)
    c.box("-40,205 680,420", table, 5)
    for x in range(-60, 760, 110):
        c.stroke(f"{x},207,0.5 {320 + (x - 320) * 1.7},380,1", "#00000020")


def _window(c: Canvas, x: int) -> None:
    c.box(f"{x},16 {x + 140},150", "#ffffff", 2)
    for left in (x + 8, x + 73):
        c.box(f"{left},24 {left + 59},142", "#b5dff7", 2)
        c.oval(f"{left + 8},{left % 40 + 40} {left + 50},{left % 40 + 56}", "#ffffff", blur=2)


def kitchen(c: Canvas) -> None:
    _room(c, "#d5e6df", "#dcb585")
    for n in range(17):
        c.stroke(f"{n * 40},70,0.6 {n * 40},204,0.6", "#ffffffa0")
    for y in (100, 135, 170):
        c.stroke(f"-10,{y},0.6 650,{y},0.6", "#ffffffa0")
    for x in (-20, 90, 440, 550):
        c.box(f"{x},-30 {x + 108},72", "#6f9c8f", 3)
        c.stroke(f"{x + 40},56,2.5 {x + 68},56,2.5", "#f0ead8", 1)
    c.polygon("-20,224 150,224 124,306 -20,306", "#d0d7dd", 2)
    c.polygon("-20,243 133,243 115,298 -20,298", "#8d99a3", 6)
    c.oval("40,272 68,283", "#4b525a")
    c.stroke("40,232,7 40,160,6 62,134,6 88,146,6 92,168,6", "#d0d7dd", 3)
    c.oval("496,226 622,250", "#00000040", blur=4)
    c.box("506,168 608,240", "#9aa5af", 9, radius=14)
    c.stroke("500,168,4 614,168,4; 557,158,7", "#4b525a", 2)


def study(c: Canvas) -> None:
    _room(c, "#ead9c0", "#a8713f")
    _window(c, 14)
    c.oval("540,216 616,236", "#39424e", 3)
    c.stroke("578,222,4 606,140,4 566,84,4", "#39424e", 2)
    c.oval("512,96 560,134", "#fff2b0", blur=6)
    c.blob("500,100 524,70 562,62 578,92 566,132 534,114", "#e9b23c", 6)
    for tip in ("30,150", "56,132", "86,140", "104,166"):
        c.stroke(f"66,210,2 {tip},9", "#4c9450", 3)
    c.polygon("40,200 92,200 84,248 48,248", "#c8643c", 5)


def workshop(c: Canvas) -> None:
    _room(c, "#52708a", "#c79a62")
    holes = (f"{x},{y},1.6" for x in range(0, 650, 28) for y in range(8, 196, 28))
    c.stroke(";".join(holes), "#00000048")
    c.box("-20,96 150,106", "#8a5c30", 2)
    for x, colour in ((14, "#e3c04a"), (78, "#5aa86c")):
        c.box(f"{x},40 {x + 50},96", "#c9ced3", 5)
        c.box(f"{x},54 {x + 50},84", colour, 3)
    c.oval("486,228 650,254", "#00000048", blur=4)
    c.stroke("540,176,4 546,156,4 590,156,4 596,176,4", "#2e3338", 1)
    c.box("496,172 640,244", "#b8352e", 6, radius=7)
    c.stroke("498,196,1 638,196,1; 568,198,5", "#3a1a18")


def park(c: Canvas) -> None:
    c.box("-20,-20 660,230", "#8fcdf4")
    c.oval("-100,110 740,300", "#ffffffa0", blur=20)
    c.stroke("150,54,12 178,44,22 214,54,13; 440,36,10 466,28,17 494,36,10", "#ffffff", blur=2)
    c.blob("-60,220 110,160 330,196 540,168 720,220 330,270", "#8cc474", 6)
    c.box("-60,204 700,440", "#68b052", 6)
    c.polygon("300,205 350,205 560,380 120,380", "#e0d0ac", 2)
    for x in (52, 586):
        c.oval(f"{x - 56},238 {x + 56},260", "#00000038", blur=4)
        c.stroke(f"{x},240,12 {x},130,8", "#7a5232", 4)
        c.stroke(f"{x},74,46; {x - 38},118,38; {x + 38},116,40", "#3f9148", 12)


SCENES = (
    DrawnScene(
        "kitchen.mp4",
        (
            DrawnEvent(0.0, 3.0, "The wearer holds up a red apple.", painter.apple),
            DrawnEvent(3.0, 6.0, "The wearer holds up a banana.", painter.banana),
        ),
        SpokenLine(0.3, "I could do with a snack before we leave."),
        kitchen,
        Knocks((3.1, 3.5, 3.9), 260, -0.7, growth=0.6),
        Tone(4.6, 5.8, 2100, 0.7),
    ),
    DrawnScene(
        "study.mp4",
        (
            DrawnEvent(0.0, 3.0, "The wearer lifts a mug of coffee.", painter.mug),
            DrawnEvent(3.0, 6.0, "The wearer reads an open book.", painter.book),
        ),
        SpokenLine(0.3, "At last, a quiet hour to myself."),
        study,
        Knocks((3.1, 3.5), 1900, 0.7),
        Tone(4.0, 5.9, 220, 0.0),
    ),
    DrawnScene(
        "workshop.mp4",
        (
            DrawnEvent(0.0, 3.0, "The wearer picks up a hammer.", painter.hammer),
            DrawnEvent(3.0, 6.0, "The wearer picks up a pair of scissors.", painter.scissors),
        ),
        SpokenLine(0.3, "This should only take a minute to fix."),
        workshop,
        Knocks((3.1, 3.4, 3.7, 4.0, 4.3), 230, 0.7, growth=1.3),
        Tone(4.9, 5.8, 300, -0.7),
    ),
    DrawnScene(
        "park.mp4",
        (
            DrawnEvent(0.0, 3.0, "A woman waves at the wearer.", None),
            DrawnEvent(3.0, 6.0, "The wearer holds a basketball in both hands.", painter.ball),
        ),
        SpokenLine(0.3, "There you are! Ready to start?", pan=-0.6),
        park,
        Knocks((3.1, 3.8, 4.5, 5.2), 170, 0.0),
        Tone(2.3, 2.9, 2600, 0.7),
    ),
)


def draw_scenes(folder: Path) -> list[Path]:
    """Writes the clips that `folder` lacks, and returns the paths of all of them."""
    paths = [folder / scene.name for scene in SCENES]
    for scene, path in zip(SCENES, paths, strict=True):
        draw(path, scene.setting, scene.events, map(_sound, [scene]))
    return paths


def draw(
    path: Path, setting: Painter, events: Sequence[DrawnEvent], sound: Iterable[bytes] | None = None
) -> None:
    """Write the clip, unless it is there already."""
    if not path.exists():
        write_video(path, _pictures(setting, events), _SIZE, _FPS, sound)


class _Sprite:
    """Painted once, and turned about `pivot` once for each angle."""

    def __init__(self, paint: Painter, pivot: tuple[int, int] = (0, 0)) -> None:
        canvas = Canvas(-320, -160, 320, 240)
        paint(canvas)
        self._image, self._corner = canvas.finish(), canvas.corner
        self._pivot = (pivot[0] - canvas.corner[0], pivot[1] - canvas.corner[1])
        self._turned = cache(self._turn)

    def _turn(self, degrees: float) -> Image.Image:
        return self._image.rotate(degrees, Image.Resampling.BILINEAR, center=self._pivot)

    def paste(self, picture: Image.Image, x: float, y: float, degrees: float = 0) -> None:
        image = self._turned(round(degrees * 2) / 2)
        picture.paste(image, (round(x + self._corner[0]), round(y + self._corner[1])), image)


def _pictures(paint_setting: Painter, events: Sequence[DrawnEvent]) -> Iterator[bytes]:
    canvas = Canvas(-_SWAY, -_SWAY, _SIZE[0] + _SWAY, _SIZE[1] + _SWAY)
    paint_setting(canvas)
    setting = canvas.finish().convert("RGB")
    for event in events:
        figure = _Sprite(event.held, pivot=(60, 220)) if event.held else _Sprite(painter.friend)
        arm = None if event.held else _Sprite(painter.waving_arm)
        for number in range(round(event.start * _FPS), round(event.end * _FPS)):
            time = number / _FPS
            x = round(_SWAY * (1 + 0.8 * math.sin(1.3 * time)))
            y = round(_SWAY * (1 + 0.4 * math.sin(2.1 * time)))
            picture = setting.crop((x, y, x + _SIZE[0], y + _SIZE[1]))
            to_edge = min(time - event.start, event.end - time)
            away = max(0.0, 1 - to_edge / _ENTRY_SECONDS) ** 2
            if arm:
                # She is there from the start, and steps out of view before the next action.
                left = 250 - x + 520 * away * (event.end - time < _ENTRY_SECONDS)
                figure.paste(picture, left, 180 - y)
                arm.paste(picture, left, 180 - y, round(8 * math.sin(8 * time)) * 2)
            else:
                lift = 158 + 340 * away + 4 * math.sin(2.6 * time)
                figure.paste(picture, 320, lift, 3 * math.sin(2 * time))
            yield picture.tobytes()


def _sound(scene: DrawnScene) -> bytes:
    """The spoken line, knocks as the second action begins, and a tone."""
    line, knocks, tone = scene.line, scene.knocks, scene.tone
    time = np.arange(SOUND_RATE // 4) / SOUND_RATE
    phase = 2 * np.pi * knocks.pitch * time
    knock = (np.sin(phase) + 0.4 * np.sin(2.7 * phase)) * np.exp(-35 * time)
    time = np.arange(round((tone.end - tone.start) * SOUND_RATE)) / SOUND_RATE
    fade = np.minimum(np.minimum(time, time[::-1]) / 0.03, 1)
    sounds = [
        (line.time, line.pan, 0.7 * _voice(scene)),
        (tone.start, tone.pan, 0.05 * fade * np.sin(2 * np.pi * tone.pitch * time)),
        *((at, knocks.pan, 0.22 * knocks.growth**n * knock) for n, at in enumerate(knocks.times)),
    ]
    track = np.zeros((round(SECONDS * SOUND_RATE), 2))
    for start, pan, sound in sounds:
        gains = min(1, 1 - pan), min(1, 1 + pan)
        track[round(start * SOUND_RATE) :][: len(sound)] += np.outer(sound, gains)
    return bytes((track.clip(-1, 1) * 32767).astype("<i2").data)


def _voice(scene: DrawnScene) -> NDArray[np.float64]:
    resampler = av.AudioResampler("dbl", "mono", SOUND_RATE)
    voice = files("firsthand.demo") / "voices" / scene.voice
    with voice.open("rb") as file, av.open(file, "r") as container:
        frames = [out for frame in container.decode(audio=0) for out in resampler.resample(frame)]
    return np.hstack([frame.to_ndarray()[0] for frame in frames], dtype=float)
