"""Items and votes in half the memory, for the commands that hold a whole workspace."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from firsthand.schemas.base import Record
from firsthand.schemas.item import Item

R = TypeVar("R", bound=Record)


@cache
def _blank_fields(record_type: type[Record]) -> dict[str, Any]:
    """CPython keeps one table of names for the attributes of a plain object and for every copy of
    their dict. Pydantic's dicts each have their own, which is 500 bytes for an item or a vote."""
    plain = type("Plain", (), {})()
    for name in record_type.model_fields:
        setattr(plain, name, None)
    fields: dict[str, Any] = vars(plain)
    return fields


def compact(record: R) -> R:
    """The same record, in less memory. It gains nothing on one with few fields."""
    fields = _blank_fields(type(record)).copy()
    fields.update(vars(record))
    object.__setattr__(record, "__dict__", fields)
    return record


def compact_items(items: Iterable[Item]) -> list[Item]:
    """The items, with one copy of each clip, option and table of prompts among them.

    The items built on one question have these in common. Give it items as they are read, so that
    each spare copy is freed at once.
    """
    clips: dict[object, object] = {}
    options: dict[object, object] = {}
    prompts: dict[object, object] = {}
    found = []
    for item in items:
        fields, origin = vars(compact(item)), vars(item.origin)
        clip, offered, used = item.clip, item.options, item.origin.prompts
        fields["clip"] = clips.setdefault(tuple(vars(clip).values()), clip)
        fields["options"] = tuple([options.setdefault((o.id, o.text), o) for o in offered])
        origin["prompts"] = prompts.setdefault(tuple(used.items()), used)
        found.append(item)
    return found


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """For work that makes millions of records and no cycles: the collector would find nothing."""
    usual = gc.get_threshold()
    gc.set_threshold(10_000_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
