"""How one version of a release differs from another."""

from firsthand.schemas.base import Record


class SplitChange(Record):
    """`old` and `new` count its items. `comparable` is None where withheld answers hide it."""

    old: int
    new: int
    unchanged: int
    comparable: bool | None
    reason: str


class Changes(Record):
    """Items by id. `details` says what changed in each item that both versions hold.

    `reordered` items have their options in another order, and `relabelled` ones another scenario,
    task, source, lure or twin. Neither changes what is asked or what is right.
    """

    old: str
    new: str
    added: list[str]
    removed: list[str]
    reworded: list[str]
    reanswered: list[str]
    moved: list[str]
    reordered: list[str]
    relabelled: list[str]
    details: dict[str, dict[str, str]]
    splits: dict[str, SplitChange]
    comparable: bool | None
