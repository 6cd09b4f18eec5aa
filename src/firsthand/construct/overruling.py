"""What `rescue` needs of a run: a description to replay it from, and a way to waive one check."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from pydantic import JsonValue

from firsthand.construct.footage_choice import FootageChoice
from firsthand.schemas import Fault, Record

_waived: ContextVar[str | None] = ContextVar("waived", default=None)


class RunStart(Record):
    """How a run of a recipe began. `rows` has the last row of each table that recipes read."""

    recipe: str
    options: dict[str, JsonValue]
    limit: int | None
    wave: int
    rows: dict[str, int]
    choice: FootageChoice = FootageChoice()


@contextmanager
def waiving(code: str) -> Iterator[None]:
    """Within the block, `first_fault` passes over the faults that have this code."""
    token = _waived.set(code)
    try:
        yield
    finally:
        _waived.reset(token)


def first_fault(faults: Iterable[Fault | None]) -> Fault | None:
    """For the checks that a builder may overrule: those without which the item is still whole."""
    return next((fault for fault in faults if fault and fault.code != _waived.get()), None)
