"""What a format is: the columns that tell it, and the way from its rows to the plain fields."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from firsthand.schemas import Fault, Item
from firsthand.sources.table import Row

Fields = dict[str, Any]


@dataclass(frozen=True)
class Format:
    """A row passes through `regroup`, `renames` and `adapt`, and is then read as a plain one.

    Only `adapt` may refuse a row, so that a refused row is known by its id and scenario.
    `doubts` are what to warn of in a well-formed item. `source` is None for the file's name.
    `other_names` are what else a column may be called.
    """

    name: str
    columns: tuple[str, ...]
    source: str | None = None
    regroup: Callable[[list[Row]], Iterable[Row]] = iter
    renames: Mapping[str, str] = field(default_factory=dict)
    adapt: Callable[[Fields], Fields] = dict
    doubts: Callable[[Item], Iterable[Fault]] = lambda _: ()
    other_names: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    def missing(self, names: Collection[str]) -> list[str]:
        """Its columns that a file with these names lacks."""
        called = ((column, *self.other_names.get(column, ())) for column in self.columns)
        return [own[0] for own in called if not any(name in names for name in own)]

    def renamed(self, fields: Fields) -> Fields:
        """A column whose name another takes is carried along, with the format's name first."""
        displaced = {name: f"{self.name}_{name}" for name in self.renames.values()}
        names = displaced | dict(self.renames)
        return {names.get(name, name): value for name, value in fields.items()}
