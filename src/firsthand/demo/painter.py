"""A small painter of shaded shapes, and the hands and objects that it paints for the demo.

Points are written as in SVG, "x,y x,y", with y running down. Objects are drawn around (0, 0).
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageChops, ImageDraw, ImageFilter

SKIN = "#e9b08a"
_SCALE = 2

Points = NDArray[np.float64]
Trace = Callable[[ImageDraw.ImageDraw, Points], None]


class Canvas:
    """Shapes are lit from the top left: `depth` rounds their edges, and `blur` softens them."""

    def __init__(self, left: int, top: int, right: int, bottom: int) -> None:
        self.corner = (left, top)
        self._image = Image.new("RGBA", ((right - left) * _SCALE, (bottom - top) * _SCALE))

    def finish(self) -> Image.Image:
        return self._image.reduce(_SCALE)

    def polygon(self, points: str, colour: str, depth: float = 0) -> None:
        self._paint(_parse(points), lambda pen, p: pen.polygon(_flat(p), 255), colour, depth)

    def blob(self, points: str, colour: str, depth: float = 0) -> None:
        """A smooth closed outline."""
        outline = _smooth(_parse(points), closed=True)
        self._paint(outline, lambda pen, p: pen.polygon(_flat(p), 255), colour, depth)

    def box(self, corners: str, colour: str, depth: float = 0, radius: float = 3) -> None:
        def trace(pen: ImageDraw.ImageDraw, points: Points) -> None:
            pen.rounded_rectangle(_flat(points), radius * _SCALE, 255)

        self._paint(_parse(corners), trace, colour, depth)

    def oval(self, corners: str, colour: str, depth: float = 0, blur: float = 0) -> None:
        self._paint(_parse(corners), _ellipses, colour, depth, blur)

    def stroke(self, paths: str, colour: str, depth: float = 0, blur: float = 0) -> None:
        """Tapering strokes through "x,y,radius" points. Those split by ";" merge into one shape."""
        discs = np.vstack([_smooth(_parse(path), closed=False) for path in paths.split(";")])
        centres, radii = discs[:, :2], discs[:, 2:]
        corners = np.hstack([centres - radii, centres + radii]).reshape(-1, 2)
        self._paint(corners, _ellipses, colour, depth, blur)

    def _paint(
        self, points: Points, trace: Trace, colour: str, depth: float, blur: float = 0
    ) -> None:
        points = (points - self.corner) * _SCALE
        margin = 3 * (depth + blur) * _SCALE + 2
        low = (points.min(axis=0) - margin).astype(int)
        width, height = (points.max(axis=0) + margin).astype(int) - low
        mask = Image.new("L", (width, height))
        trace(ImageDraw.Draw(mask), points - low)
        patch = Image.new("RGBA", mask.size, colour)
        opacity = patch.getchannel("A")
        if depth:
            patch = _shade(patch.convert("RGB"), mask, depth * _SCALE)
        if blur:
            mask = mask.filter(ImageFilter.GaussianBlur(blur * _SCALE))
        patch.putalpha(ImageChops.multiply(mask, opacity))
        self._image.alpha_composite(patch, tuple(low))


def _ellipses(pen: ImageDraw.ImageDraw, corners: Points) -> None:
    for box in corners.reshape(-1, 4):
        pen.ellipse(_flat(box), 255)


def _shade(patch: Image.Image, mask: Image.Image, depth: float) -> Image.Image:
    """Treats the blurred shape as a height map: its edges darken, and slopes catch the light."""
    height = np.asarray(mask.filter(ImageFilter.GaussianBlur(depth)), np.float32) / 255
    step = max(1, round(depth / 2))
    facing = np.roll(height, (-step, -step), (0, 1)) - np.roll(height, (step, step), (0, 1))
    light = 0.52 + 0.5 * height + 0.26 * facing
    pixels = np.asarray(patch, np.float32) * light[..., None]
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def _parse(points: str) -> Points:
    return np.array([point.split(",") for point in points.split()], float)


def _flat(points: Points) -> list[float]:
    return [float(value) for value in points.flat]


def _smooth(points: Points, closed: bool) -> Points:
    """A Catmull-Rom spline through the points, sampled about once a pixel."""
    before, after = (points[-1:], points[:2]) if closed else (points[:1], points[-1:])
    padded = np.vstack([before, points, after])
    pieces = [points[:1]]
    for a, b, c, d in zip(padded, padded[1:], padded[2:], padded[3:], strict=False):
        t = np.linspace(0, 1, 2 + int(np.abs(c - b).max()))[:, None]
        cubic = (2 * a - 5 * b + 4 * c - d) * t**2 + (3 * (b - c) + d - a) * t**3
        pieces.append(b + ((c - a) * t + cubic) / 2)
    return np.vstack(pieces)


def palm(c: Canvas, x: int, y: int, side: int = 1) -> None:
    """The forearm and palm behind an object whose near edge is at (x, y). `side` -1 is the left."""
    at = _placer(x, y, side)
    c.stroke(at("-18,12,38 8,44,33 32,82,25 66,150,33 120,260,42"), SKIN, 9)
    c.stroke(at("78,172,41 128,272,50"), "#3d6a9e", 10)


def thumb(c: Canvas, x: int, y: int, side: int = 1) -> None:
    at = _placer(x, y, side)
    c.stroke(at("15,50,22 13,20,17 0,-2,13 -20,-17,11"), SKIN, 4)
    c.stroke(at("12,58,17 22,72,15"), SKIN, blur=4)  # Hides the seam at the wrist.
    c.stroke(at("-14,-13,6.5 -22,-19,6"), "#f6d2c0", 1)


def fingers(c: Canvas, x: int, y: int, slant: int = 0) -> None:
    """Four fingertips that curl round the far edge of an object, the first at (x, y)."""
    for n in reversed(range(4)):
        at = _placer(x + slant * n, y + 18 * n, 1)
        c.stroke(at(f"-2,5,10.5 10,0,10.5 {28 - 2 * n},-1,9"), SKIN, 3)
        c.stroke(at(f"{24 - 2 * n},-2,5 {29 - 2 * n},-2,5"), "#f6d2c0", 1)


def _placer(x: int, y: int, side: int) -> Callable[[str], str]:
    return lambda path: " ".join(f"{x + side * a},{y + b},{r}" for a, b, r in _parse(path))


def apple(c: Canvas) -> None:
    palm(c, 52, 58)
    c.stroke("-50,40,22 -20,78,22 40,85,25", SKIN, 6)
    outline = "0,-60 36,-74 72,-48 80,0 60,54 28,78 0,72 -28,78 -60,54 -80,0 -72,-48 -36,-74"
    c.blob(outline, "#dc2428", 20)
    c.oval("-20,-62 20,-46", "#6e0f12b0", blur=4)
    c.oval("-56,-46 -28,-6", "#ffffff90", blur=7)
    c.stroke("0,-54,3 2,-78,3 10,-98,4.5", "#6b4423", 2)
    c.blob("5,-80 22,-104 60,-106 42,-82", "#4fa83a", 4)
    fingers(c, -78, 18, slant=11)
    thumb(c, 62, 52)


def banana(c: Canvas) -> None:
    palm(c, 38, 58)
    c.stroke("104,-62,7 114,-84,6 118,-100,7", "#9aa03a", 3)
    c.stroke("-142,-44,6 -116,-6,22 -58,28,31 16,28,32 76,-8,27 104,-60,9", "#ffdc38", 9)
    c.stroke("-138,-38,0.5 -104,2,1 -54,24,1 14,24,1 70,-8,1 102,-58,0.5", "#c99a1490", blur=1)
    c.stroke("-143,-46,5.5; 118,-102,6", "#4a3018", 1)
    thumb(c, 44, 58)


def carrot(c: Canvas) -> None:
    palm(c, 44, 58)
    for tip in ("128,-112", "150,-84", "100,-126"):
        c.stroke(f"70,-34,5 {tip},9", "#3f9a3c", 3)
    c.stroke("-138,62,4 -60,28,19 10,-4,27 58,-28,30", "#f07f13", 9)
    for x, y in ((-84, 38), (-40, 18), (4, -2), (40, -20)):
        c.stroke(f"{x - 6},{y - 12},0.8 {x},{y + 2},1.2", "#a8520a")
    thumb(c, 40, 40)


def mug(c: Canvas) -> None:
    palm(c, -66, 48, side=-1)
    c.stroke("56,-38,10 98,-38,10 112,0,10 94,38,10 54,48,10", "#1f9e9a", 4)
    c.box("-66,-66 66,82", "#1f9e9a", 14, radius=26)
    c.oval("-67,-88 67,-30", "#f7f3ea", 2)
    c.oval("-58,-78 58,-37", "#54301a", 4)
    c.stroke("-38,-14,4 -38,50,4", "#ffffff70", blur=4)
    c.stroke("-18,-66,2 -28,-96,5 -14,-122,4 -22,-146,1", "#ffffff90", blur=3)
    c.stroke("18,-66,2 10,-96,5 24,-118,4 16,-140,1", "#ffffff90", blur=3)
    thumb(c, -62, 42, side=-1)


def book(c: Canvas) -> None:
    for side in (-1, 1):
        palm(c, side * 146, 66, side)
    c.polygon("-142,-84 142,-84 166,98 -166,98", "#9c2a33", 3)
    for s in (-1, 1):
        c.polygon(f"0,-80 {s * 136},-84 {s * 158},91 0,94", "#d9ceb4")
        top = f"0,-80 {s * 24},-93 {s * 66},-98 {s * 130},-92"
        c.polygon(f"{top} {s * 150},82 {s * 76},76 {s * 28},80 0,92", "#fffaeb", 2)
        for n in range(12):
            y, end = 12 * n - 72, (114 + n) * (0.7 if n % 5 == 4 else 1)
            c.stroke(f"{s * 16},{y + 3},1 {s * 56},{y - 3},1 {s * end},{y - 1},1", "#55504a")
        thumb(c, s * 152, 68, s)
    c.stroke("0,-76,4 0,86,4", "#5a462880", blur=4)


def hammer(c: Canvas) -> None:
    palm(c, 26, 66)
    c.stroke("0,-70,10 0,20,11 0,128,14", "#d9954a", 5)
    c.stroke("14,-86,19 52,-80,13 84,-54,3", "#aeb6bf", 5)
    c.box("-60,-99 0,-73", "#aeb6bf", 5)
    c.box("-22,-108 22,-56", "#b9c1ca", 5, radius=6)
    c.box("-84,-109 -54,-63", "#c8cfd6", 5, radius=7)
    fingers(c, -16, 52)
    thumb(c, 22, 48)


def scissors(c: Canvas) -> None:
    palm(c, 68, 76)
    for s in (-1, 1):
        blade = [(-62, -128), (-6, -52), (26, 28), (10, 32), (-38, -52)]
        c.polygon(" ".join(f"{s * x},{y}" for x, y in blade), "#dde3e9", 3)
        ring = [(18, 28), (50, 36), (70, 70), (56, 98), (28, 86), (17, 50), (18, 28)]
        c.stroke(" ".join(f"{s * x},{y},8" for x, y in ring), "#f2661b", 3)
    c.stroke("0,-12,5", "#5a6068", 1)
    thumb(c, 76, 84)


def ball(c: Canvas) -> None:
    for side in (-1, 1):
        palm(c, side * 84, 46, side)
    c.oval("-92,-92 92,92", "#f47a20", 22)
    seams = (
        "-90,0,2 0,14,2 90,0,2; 0,-90,2 8,0,2 0,90,2; "
        "-60,-67,2 -38,-30,2 -36,30,2 -58,69,2; 62,-65,2 48,-30,2 48,30,2 62,65,2"
    )
    c.stroke(seams, "#2b1a12")
    c.oval("-62,-62 -22,-26", "#ffffff50", blur=9)
    for side in (-1, 1):
        thumb(c, side * 86, 40, side)


def friend(c: Canvas) -> None:
    """A woman with her upper arm raised. `waving_arm` turns about her elbow, at (0, 0)."""
    c.stroke("72,110,20 70,230,16; 108,110,20 110,230,16", "#35507a", 6)
    c.blob("90,-142 126,-124 136,-70 130,-30 50,-30 44,-70 54,-124", "#4a2c1c", 8)
    c.stroke("128,-14,14 146,44,11 146,100,9 144,114,11", "#c98d62", 4)
    c.stroke("52,-16,14 0,0,11", "#c98d62", 4)
    c.box("48,-36 132,116", "#c8388c", 12, radius=20)
    c.stroke("56,-19,17 32,-11,16; 124,-19,17 136,10,16", "#c8388c", 5)
    c.stroke("90,-56,11 90,-36,13", "#b87c54", 3)
    c.oval("59,-126 121,-48", "#d49a6e", 7)
    c.blob("56,-92 64,-126 94,-136 120,-120 125,-90 100,-113 78,-108", "#4a2c1c", 3)
    c.stroke("77,-89,3.4; 103,-89,3.4; 71,-97,1 82,-98,1; 98,-98,1 109,-97,1", "#2b1a12")
    c.stroke("90,-85,1 88,-77,1.2 92,-76,1", "#a56c46")
    c.blob("77,-70 90,-68 103,-70 90,-59", "#a83238")
    c.blob("80,-69 90,-67.5 100,-69 90,-64", "#ffffff")


def waving_arm(c: Canvas) -> None:
    hand = "-22,-84,5 -30,-104,4; -15,-90,5 -19,-116,4; -7,-90,5 -7,-119,4; 0,-88,5 5,-113,4"
    c.stroke(f"0,0,11 -8,-58,8 -10,-78,16; {hand}; 0,-72,6 17,-86,4.5", "#d49a6e", 3)
