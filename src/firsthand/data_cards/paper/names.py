"""Users' names for things, as a paper prints them."""

import string
import tomllib
import unicodedata
from collections.abc import Mapping
from pathlib import Path

from firsthand.data_cards.report_tables import spoken
from firsthand.schemas import FirsthandError

NAMES_FILE = "names.toml"
_ACCENTED = "àáâãäåæçèéêëìíîïñòóôõöøùúûüýÿāăćčďēėěğīłńňōőœřśşšťūůűźżž"
PRINTABLE = frozenset(
    f"{string.ascii_letters}{string.digits}{string.punctuation} {_ACCENTED}{_ACCENTED.upper()}"
    "ß\u0130\u0131\u2013\u2014\u2018\u2019\u201c\u201d"
)
"""What pdflatex sets with no package, and the charts' font has too."""
_LONGEST = 48


class PrintedNames:
    """Gives each name as it is printed. One that cannot be gets a numbered stand-in, which is the
    same in every table and chart. `chosen` has the user's own replacements."""

    def __init__(self, chosen: Mapping[str, str]) -> None:
        self._chosen = {spoken(name): printed for name, printed in chosen.items()}
        self.stand_ins: dict[str, str] = {}

    @classmethod
    def read(cls, folder: Path) -> "PrintedNames":
        path = folder / NAMES_FILE
        remedy = 'Give one line for each name, as in "my_task" = "My task".'
        try:
            chosen = tomllib.loads(path.read_text("utf-8-sig")) if path.is_file() else {}
        except (ValueError, RecursionError) as error:
            raise FirsthandError(f"{path}: {error}. {remedy}") from None
        if wrong := [name for name, printed in chosen.items() if not isinstance(printed, str)]:
            raise FirsthandError(f"{path}: the value of {wrong[0]!r} is not text. {remedy}")
        return cls(chosen)

    def __call__(self, name: str) -> str:
        key = spoken(name)
        text = " ".join(unicodedata.normalize("NFKC", self._chosen.get(key, name)).split())
        printable = PRINTABLE.issuperset(text)
        if printable and len(text) <= _LONGEST:
            return text
        number = len(self.stand_ins) + 1
        stand_in = f"{text[: _LONGEST - 8]}... [{number}]" if printable else f"[name {number}]"
        return self.stand_ins.setdefault(key, stand_in)
