"""What every record shares: immutability, content hashes and seeded randomness."""

import hashlib
import json
import random
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

from pydantic import BaseModel, ConfigDict

Progress: TypeAlias = Callable[[str], None]
"""Receives a line that says how far long work has come."""


def quiet(_line: str) -> None:
    """The `Progress` that shows nothing.

    Args:
        _line: Ignored.
    """


def absent(value: object) -> bool:
    """For `exclude_if`: a field that few records use is left out of the others' JSON and hash."""
    return value is None or value == ()


def zero(count: int) -> bool:
    """For `exclude_if`: a count that is rarely above 0 leaves other records' JSON as it was."""
    return count == 0


_FIELDS_GIVEN: dict[frozenset[str], set[str]] = {}
_json = json.JSONEncoder(sort_keys=True).encode


class Record(BaseModel):
    # Validators are built on first use, which keeps the command line quick to start.
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False)

    def model_post_init(self, _context: object, /) -> None:
        """Pydantic gives each record its own set of the field names that it was given, which is
        half of its memory. A record never changes, so those with the same names share one."""
        given = self.__pydantic_fields_set__
        shared = _FIELDS_GIVEN.setdefault(frozenset(given), given)
        object.__setattr__(self, "__pydantic_fields_set__", shared)


def digest(*parts: object, length: int = 16) -> str:
    """A hash of JSON values that is the same on every machine and in every release.

    Args:
        parts: The values. Their order matters, and that of a dict's keys does not.
        length: How many hexadecimal digits to return.
    """
    return hashlib.sha256(_json(parts).encode()).hexdigest()[:length]


def file_digest(path: Path) -> str:
    """The SHA-256 of a file, in hexadecimal.

    Args:
        path: The file. It is read in pieces, so it may be of any size.
    """
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def seeded(*parts: object) -> random.Random:
    """A random generator whose numbers depend only on what it is for, not on earlier draws.

    Args:
        parts: JSON values that say what it is for, such as a seed and an item's id.
    """
    return random.Random(digest(*parts))
