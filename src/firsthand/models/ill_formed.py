"""Nothing that a server sends is trusted to have the right types, size or characters."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from firsthand.models.provider import TokenUsage
from firsthand.models.request import CallFailed, storable
from firsthand.workspace import Reply

LONGEST_BODY = 64 * 2**20
_MOST_TOKENS = 10_000_000  # more than any model reads or writes in one call
_LONGEST_TEXT, _LONGEST_QUOTED, _LONGEST_TOKEN = 2**20, 20_000, 16  # in characters

# What parsing and reading raise, here or in an SDK, when JSON is not of the shape that is due.
MISSHAPEN = (ValueError, TypeError, AttributeError, LookupError, OverflowError, RecursionError)
_LINE_ID = re.compile(rb'"(custom_id|key)": ?"([\w-]{1,200})"')
_UNREADABLE = "firsthand: unreadable"


def fields_of(value: object) -> dict[str, Any]:
    """Servers put null, or a bare message, where an object is due."""
    return value if isinstance(value, dict) else {}


def objects_in(value: object) -> list[dict[str, Any]]:
    """As `fields_of`, where a list of objects is due."""
    return [fields_of(one) for one in value] if isinstance(value, list) else []


def token_count(usage: object, name: str) -> int:
    """One count in a reply's usage. It is 0, as if it were missing, unless it could be true."""
    count = fields_of(usage).get(name)
    if isinstance(count, str) and re.fullmatch("[0-9]{1,9}", count):
        count = int(count)
    is_number = isinstance(count, int | float) and not isinstance(count, bool)
    return int(count) if count and is_number and 0 < count <= _MOST_TOKENS else 0


def up_to_total(read: int, written: int, total: int) -> tuple[int, int]:
    """A reply's input and output tokens. What only the total counts is output, as thinking is on
    some servers, unless it is the input's count that is missing."""
    if written and not read:
        return max(0, total - written), written
    return read, max(written, total - read)


@contextmanager
def reading_reply(safe: Callable[[object], str] = str) -> Iterator[None]:
    """A reply that cannot be read fails its own call. `safe` takes the key out of the cause."""
    try:
        yield
    except MISSHAPEN as error:
        cause = f"the reply cannot be read ({type(error).__name__}: {safe(error)[:200]})"
        raise CallFailed(cause, "retry", maybe_billed=True) from None


def result_row(line: bytes) -> dict[str, Any]:
    """One line of a batch's results. Of one that cannot be parsed, only the id is kept."""
    try:
        return fields_of(json.loads(line))
    except (ValueError, RecursionError):
        named = _LINE_ID.search(line)
        return {named[1].decode(): named[2].decode(), "error": _UNREADABLE} if named else {}


def is_unreadable(row: dict[str, Any]) -> bool:
    return bool(row.get("error") == _UNREADABLE)


def result_of(
    row: dict[str, Any],
    read: Callable[[dict[str, Any]], Reply | CallFailed],
    safe: Callable[[object], str] = str,
) -> Reply | CallFailed:
    """What `read` makes of a `result_row`. It never raises, so the other lines are still read."""
    if is_unreadable(row):
        return CallFailed("its line in the results cannot be read", "retry", maybe_billed=True)
    try:
        with reading_reply(safe):
            return read(row)
    except CallFailed as failure:
        return failure


def checked(result: Reply | CallFailed, limit: int) -> Reply | CallFailed:
    """Any provider's result as it may be stored and priced. `limit` was its request's cap."""
    if isinstance(result, CallFailed):
        result.used = result.used and _with_possible_counts(result.used, text="")
        return result
    if len(result.text) > max(_LONGEST_TEXT, _LONGEST_TOKEN * limit):
        cause = f"the reply has {len(result.text):,} characters, far more than its cap allows"
        used = _with_possible_counts(result, text="")
        return CallFailed(cause, "skip", maybe_billed=True, used=used)
    return _with_possible_counts(result, text=storable(result.text), limit=limit)


def too_long_to_quote(reply: Reply) -> bool:
    """A prompt that held it might fit no context or budget, on this run or on any rerun."""
    return len(reply.text) > max(_LONGEST_QUOTED, _LONGEST_TOKEN * reply.limit)


def _with_possible_counts(reply: Reply, **changes: object) -> Reply:
    impossible = (n for n in TokenUsage._fields if not 0 <= getattr(reply, n) <= _MOST_TOKENS)
    return reply.model_copy(update=dict.fromkeys(impossible, 0) | changes)
