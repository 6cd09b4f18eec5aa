"""How stored pixels become the upright picture that a viewer sees."""

import struct
from dataclasses import dataclass
from fractions import Fraction
from typing import Self

import numpy as np
from av import VideoFrame
from numpy.typing import NDArray

from firsthand.schemas.treatment import Region


@dataclass(frozen=True)
class Geometry:
    """The displayed size, and the turn that leads to it: transpose first, then flip."""

    width: int
    height: int
    transposed: bool
    flip_x: bool
    flip_y: bool

    @classmethod
    def of(cls, frame: VideoFrame, pixel_aspect: Fraction | None) -> Self:
        width, height = max(1, round(frame.width * (pixel_aspect or 1))), frame.height
        matrix = frame.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = struct.unpack_from("5i", bytes(matrix)) if matrix else (1, 0, 0, 0, 1)
        if abs(b) > abs(a):
            return cls(height, width, transposed=True, flip_x=c < 0, flip_y=b < 0)
        return cls(width, height, transposed=False, flip_x=a < 0, flip_y=d < 0)

    def fit(self, longest_side: int, multiple: int = 1) -> tuple[int, int]:
        """The upright size within `longest_side`, never enlarged."""
        scale = min(1.0, longest_side / max(self.width, self.height))
        width, height = (
            max(1, round(side * scale) // multiple) * multiple for side in (self.width, self.height)
        )
        return width, height

    def cropped(self, region: Region) -> "Geometry":
        """That of a region of the picture, once it is upright."""
        left, top, right, bottom = region
        width, height = round(self.width * (right - left)), round(self.height * (bottom - top))
        return Geometry(max(1, width), max(1, height), transposed=False, flip_x=False, flip_y=False)

    def before_turning(self, size: tuple[int, int]) -> tuple[int, int]:
        return (size[1], size[0]) if self.transposed else size

    def turn(self, pixels: NDArray[np.generic]) -> NDArray[np.generic]:
        if self.transposed:
            pixels = pixels.swapaxes(0, 1)
        return pixels[:: -1 if self.flip_y else 1, :: -1 if self.flip_x else 1]
