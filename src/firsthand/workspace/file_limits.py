"""Reading a file no further than its limit. docs/inputs.md states the limits."""

import re
from pathlib import Path

from firsthand.schemas import FirsthandError

MIB, GIB = 2**20, 2**30
MAX_DEPTH = 32
MAX_ROWS = 5_000_000
TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH}"

# tomllib takes quadratic time over the parts of a dotted key.
_PART = r"""\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
_LONG_KEY = re.compile(f"(?:{_PART}){{{MAX_DEPTH}}}")


class TooLarge(FirsthandError):
    """Its message names no file, as the reader knows the place and the remedy."""

    def __init__(self, most: int) -> None:
        size = f"{most // GIB} GiB" if most >= GIB else f"{most // MIB} MiB"
        super().__init__(f"over the limit of {size}")


def read_at_most(path: Path, most: int) -> bytes:
    """A pipe has no size to ask for, so it is read until it is past the limit."""
    if path.stat().st_size > most:
        raise TooLarge(most)
    with path.open("rb") as file:
        data = file.read(-1 if path.is_file() else most + 1)
    if len(data) > most:
        raise TooLarge(most)
    return data


def toml_text(path: Path) -> str:
    """The text of a settings or plan file, once it is known to be quick to parse."""
    try:
        text = read_at_most(path, MIB).decode("utf-8-sig")
    except TooLarge as error:
        raise FirsthandError(f"{path}: {error}. Check that it is the right file.") from None
    except UnicodeDecodeError:
        raise FirsthandError(f"{path}: not UTF-8 text. Save it as UTF-8.") from None
    if key := _LONG_KEY.search(text):
        line = text.count("\n", 0, key.start()) + 1
        raise FirsthandError(f"{path}, line {line}: {TOO_DEEP}. Correct that line.")
    return text.replace("\r\n", "\n")
