"""Image-text preference files with RLAIF-V's columns."""

import hashlib
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from firsthand.schemas import FirsthandError, digest
from firsthand.sources.table import Row, read_table

if TYPE_CHECKING:
    from PIL.Image import Image

LEAST_ROWS, MAX_CHARACTERS = 2, 20_000
_TEXTS, _BIASED = ("question", "chosen", "rejected"), ("question_only", "image_only")


class Preference(NamedTuple):
    """`question_only` and `image_only` are biased replies, where the file brings its own.
    `key` is a hash of the content."""

    place: str
    key: str
    image: bytes | Path
    question: str
    chosen: str
    rejected: str
    question_only: str | None
    image_only: str | None

    def picture(self, size: int) -> "Image":
        from PIL.ImageOps import exif_transpose

        try:
            with _opened(self.image) as stored:
                picture = exif_transpose(stored).convert("RGB")
        except FirsthandError as error:
            raise FirsthandError(f"{self.place}: {error}. Mend or remove that row.") from None
        picture.thumbnail((size, size))
        return picture


def read_preferences(
    paths: Sequence[Path], limit: int | None = None, seed: int = 0
) -> tuple[list[Preference], list[str]]:
    """The usable rows, or a sample of `limit` of them, and a warning if there were others."""
    found, faults = dict[str, Preference](), []
    for path in paths:
        for row in _rows(path):
            place = f"{path}, {row.place}"
            try:
                preference = _preference(place, row, path.parent)
                found.setdefault(preference.key, preference)
            except FirsthandError as error:
                faults.append(f"{place}: {error}")
        # A larger limit keeps the rows of a smaller one, and so their replies.
        found = {key: found[key] for key in sorted(found, key=lambda k: digest(seed, k))[:limit]}
    unusable = [f"Unusable rows: {len(faults):,}. The first is {fault}." for fault in faults[:1]]
    if len(found) < LEAST_ROWS:
        raise FirsthandError(
            f"{', '.join(map(str, paths))}: too few preferences to train on ({len(found)}). "
            + " ".join([*unusable, f"Give {LEAST_ROWS} or more different rows."])
        )
    return list(found.values()), unusable


def _fits(names: set[str]) -> bool:
    return names.issuperset(_TEXTS) and not names.isdisjoint(("image", "image_path"))


def _rows(path: Path) -> list[Row]:
    try:
        table = read_table(path, _fits)
    except FirsthandError as error:
        raise FirsthandError(f"{path}: {error}") from None
    except OSError as error:
        raise FirsthandError(f"{path}: {error.strerror}. Check --preferences.") from None
    if not _fits(set(table.columns)):
        has = ", ".join(name[:40] for name in list(table.columns.values())[:12]) or "none"
        raise FirsthandError(
            f"{path}: a preference file needs the columns image, question, chosen and rejected, "
            f"and this has: {has}. Rename them."
        )
    return table.rows


def _preference(place: str, row: Row, folder: Path) -> Preference:
    if row.fault:
        raise FirsthandError(row.fault)
    texts: dict[str, Any] = dict.fromkeys(_BIASED)
    for name in (*_TEXTS, *(name for name in _BIASED if name in row.fields)):
        if not isinstance(value := row.fields.get(name), str | int | float):
            raise FirsthandError(f"{name} has no text")
        texts[name] = "\n".join(str(value).splitlines())
        if len(texts[name]) > MAX_CHARACTERS:
            raise FirsthandError(f"{name} is over the limit of {MAX_CHARACTERS:,} characters")
    if texts["chosen"] == texts["rejected"]:
        raise FirsthandError("chosen and rejected are the same")
    image = row.fields.get("image") or row.fields.get("image_path")
    if isinstance(image, dict):  # as the datasets library stores a picture
        image = image.get("bytes") or image.get("path")
    if isinstance(image, str):
        image = folder / image
    if not isinstance(image, bytes | Path):
        raise FirsthandError("image is neither a picture nor a path")
    with _opened(image):
        content = hashlib.sha256(image if isinstance(image, bytes) else image.read_bytes())
    return Preference(place, digest(content.hexdigest(), texts, length=32), image, **texts)


@contextmanager
def _opened(image: bytes | Path) -> Iterator["Image"]:
    from PIL import Image

    try:
        source = io.BytesIO(image) if isinstance(image, bytes) else image
        with Image.open(source, formats=("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF")) as picture:
            yield picture
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        cause = getattr(error, "strerror", None) or "damaged, too large or not a picture"
        name = f" {image.name[:80]}" if isinstance(image, Path) else ""
        raise FirsthandError(f"the image{name} cannot be read ({cause})") from None
