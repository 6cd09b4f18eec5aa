"""A cache for long diagnoses, in files that are named by a hash of what they depend on."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from firsthand.schemas import digest

Arrays = Mapping[str, NDArray[Any]]


class ResultCache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, key: object, suffix: str) -> Path:
        return self.folder / f"{digest(key, length=32)}{suffix}"

    def arrays(self, key: object, compute: Callable[[], Mapping[str, Any]]) -> Arrays:
        """The arrays that are cached under `key`. They are computed if missing or damaged."""
        path = self.path(key, ".npz")
        with suppress(OSError, ValueError, EOFError, BadZipFile), path.open("rb") as file:
            return dict(np.load(file))
        found: dict[str, Any] = {name: np.asarray(value) for name, value in compute().items()}
        with replacing(path) as new:
            np.savez(new, **found)
        return found


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write a file whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
