"""What is done to a recording's pictures before any person or model sees them."""

from collections.abc import Callable, Iterable
from functools import reduce
from typing import Annotated, Literal, TypeAlias

from pydantic import AfterValidator, Field

from firsthand.errors import FirsthandError
from firsthand.schemas.base import Record, absent, digest, zero

_Edges: TypeAlias = tuple[float, float, float, float]
# A smaller crop would have the whole picture scaled to an enormous size before it is cut.
_LEAST_CROP = 0.05


def _inside_picture(edges: _Edges) -> _Edges:
    left, top, right, bottom = edges
    if not (0 <= left < right <= 1 and 0 <= top < bottom <= 1):
        raise ValueError(
            "write [left, top, right, bottom] as fractions of the picture, from 0 to 1, "
            "such as [0, 0.9, 1, 1] for its lowest tenth"
        )
    return edges


def _too_small(crop: _Edges) -> bool:
    return min(crop[2] - crop[0], crop[3] - crop[1]) < _LEAST_CROP


def _large_enough(crop: _Edges) -> _Edges:
    if _too_small(crop):
        raise ValueError(f"keep at least {_LEAST_CROP} of the picture's width and height")
    return crop


Region = Annotated[_Edges, AfterValidator(_inside_picture)]
"""Left, top, right and bottom, as fractions of the whole upright picture."""
Crop = Annotated[Region, AfterValidator(_large_enough)]


class Treatment(Record):
    """Faces to `blur`, regions to `mask`, the region to `crop` to, and HDR to `tone_map`."""

    blur: Literal["faces"] | None = Field(default=None, exclude_if=absent)
    mask: tuple[Region, ...] = Field(default=(), max_length=1000, exclude_if=absent)
    crop: Crop | None = Field(default=None, exclude_if=absent)
    tone_map: bool = Field(default=False, exclude_if=zero)

    @property
    def hides(self) -> bool:
        return bool(self.blur or self.mask or self.crop)


TreatmentOf: TypeAlias = Callable[[str], Treatment | None]
"""Gives a recording's treatment, by its id, as `workspace.footage.treatment` does."""


def untreated(_recording: str) -> None:
    """The `TreatmentOf` that leaves every recording as it is.

    Args:
        _recording: Ignored.
    """


def strictest(*treatments: Treatment | None) -> Treatment | None:
    """One treatment that hides all that any of these hides, or None if none does anything."""
    given = [treatment for treatment in treatments if treatment]
    crops = [treatment.crop for treatment in given if treatment.crop]
    joined = Treatment(
        blur="faces" if any(treatment.blur for treatment in given) else None,
        mask=tuple(sorted({region for treatment in given for region in treatment.mask})),
        crop=reduce(_overlap, crops) if crops else None,
        tone_map=any(treatment.tone_map for treatment in given),
    )
    return joined if joined.hides or joined.tone_map else None


def hides_less(done: Treatment | None, wanted: Treatment | None) -> bool:
    """Whether pictures that had the one treatment may show what the other hides."""
    tone_mapped = Treatment(tone_map=True)  # which hides nothing, and so must make no difference
    return strictest(done, wanted, tone_mapped) != strictest(done, tone_mapped)


def treatment_mark(treatments: Iterable[Treatment | None]) -> str:
    """What treatments add to a file's name or a cache key. It is empty if there are none."""
    fields = [treatment and treatment.model_dump() for treatment in treatments]
    return digest(fields, length=8) if any(fields) else ""


def _overlap(one: _Edges, other: _Edges) -> _Edges:
    left, top = max(one[0], other[0]), max(one[1], other[1])
    shared = left, top, min(one[2], other[2]), min(one[3], other[3])
    if _too_small(shared):
        raise FirsthandError(
            f"Two sources crop one recording, to {list(one)} and {list(other)}, and nothing is "
            "left of it. Change one crop under [sources] in firsthand.toml."
        )
    return shared
