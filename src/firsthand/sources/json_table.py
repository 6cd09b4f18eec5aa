"""The records of JSON text: one value, a value a line, or values one after another."""

import json
import re
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any

from firsthand.schemas import FirsthandError
from firsthand.sources.nested_records import flat_table, nested_table
from firsthand.sources.parallel_lists import records_of_frame
from firsthand.sources.rows import (
    Fits,
    RawRecord,
    Table,
    check_rows,
    column_name,
    some_names,
    table_of_records,
)
from firsthand.workspace.file_limits import TOO_DEEP

_BETWEEN_VALUES = re.compile(r"[\s,]*")
_SPANS_LINES = re.compile(r"\s*+(\[|\{[^\S\n]*+\n)")
_MAY_BE_SHARED = (re.compile("(?i)video"), re.compile("(?i)option|choice|candidate"))
_FIRST_LINE = re.compile(r"\s*+([^\r\n]*)")


def json_table(text: str, fits: Fits) -> Table:
    """The layout is told from the text, whatever the file's suffix says."""
    repeated: list[str] = []

    def noting_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        value = dict(pairs)
        if len(value) < len(pairs):
            repeated.extend(key for key, count in Counter(k for k, _ in pairs).items() if count > 1)
        return value

    try:
        whole = json.loads(text, object_pairs_hook=noting_repeats)
    except RecursionError:
        raise FirsthandError(f"{TOO_DEEP}.") from None
    except ValueError as error:
        records = _several_values(text, error)
        return flat_table(_under_first_line(records, fits) or records, fits)
    table = _of_one_value(whole, fits)
    if not repeated:
        return table
    names = some_names(dict.fromkeys(repeated))
    note = f"An object has the same key more than once, and only its last value is read: {names}."
    return table._replace(notes=(*table.notes, note))


def _of_one_value(whole: Any, fits: Fits) -> Table:
    if records := records_of_frame(whole, fits):
        return flat_table(records, fits)
    if not isinstance(whole, dict):
        return flat_table(_numbered(whole if isinstance(whole, list) else [whole]), fits)
    listed = _only_list(whole, fits)
    if listed is not None and (table := _list_alone(listed, whole, fits)):
        return table
    nested = nested_table([RawRecord("", whole)], fits)
    return nested or table_of_records(_numbered([whole] if listed is None else listed))


def _numbered(values: list[Any]) -> list[RawRecord]:
    check_rows(len(values))
    return [RawRecord(f"record {number}", value) for number, value in enumerate(values, 1)]


def _only_list(whole: dict[str, Any], fits: Fits) -> list[dict[str, Any]] | None:
    """The list of objects that an object is wrapped around, unless it is a record itself."""
    lists = [value for value in whole.values() if isinstance(value, list)]
    names = set(map(column_name, whole))
    if len(lists) != 1 or "question" in names or fits(names):
        return None
    return lists[0] if all(isinstance(value, dict) for value in lists[0]) else None


def _list_alone(listed: list[dict[str, Any]], whole: dict[str, Any], fits: Fits) -> Table | None:
    """The list's own rows, if what is beside it only describes the file and no record needs it."""
    names = {column_name(name) for record in listed for name in record}
    beside = {name: value for name, value in whole.items() if value is not listed}
    if not fits(names):
        return None
    for needed in _MAY_BE_SHARED:
        if any(map(needed.search, beside)) and not any(map(needed.search, names)):
            return None
    others = nested_table([RawRecord("", beside)], fits)
    if others and len(others.rows) > 1:
        return None
    table = flat_table(_numbered(listed), fits)
    notes = [f"Not read as a record: {row.place}." for row in others.rows] if others else []
    return table._replace(notes=(*table.notes, *notes))


def _under_first_line(lines: list[RawRecord], fits: Fits) -> list[RawRecord] | None:
    """The records of a file with a list of values on each line, and their names on the first."""
    if not (lines and isinstance(header := lines[0].value, list)):
        return None
    # A line that is no list stands as an empty one, which is a fault like any of the wrong length.
    values = [line.value if isinstance(line.value, list) else [] for line in lines[1:]]
    if not (records := records_of_frame([header, *values], fits)):
        return None
    pairs = zip(records, lines[1:], strict=True)
    return [own._replace(place=line.place, fault=line.fault or own.fault) for own, line in pairs]


def _several_values(text: str, error: ValueError) -> list[RawRecord]:
    check_rows(max(text.count("\n"), text.count("\r")))
    first_line = _FIRST_LINE.match(text)
    if first_line and not _of_line("", first_line[1]).fault:
        return list(_lines(text))
    if getattr(error, "msg", None) == "Extra data":
        try:
            return list(_one_after_another(text))
        except RecursionError:
            raise FirsthandError(f"{TOO_DEEP}.") from None
        except ValueError as later:
            error = later
    if _SPANS_LINES.match(text):
        raise FirsthandError(f"not valid JSON: {error}. Correct it there.")
    return list(_lines(text))


def _lines(text: str) -> Iterator[RawRecord]:
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        if line.strip():
            yield _of_line(f"line {number}", line)


def _of_line(place: str, line: str) -> RawRecord:
    try:
        return RawRecord(place, json.loads(line, object_hook=_with_shared_names))
    except (ValueError, RecursionError) as problem:
        cause = getattr(problem, "msg", "too deep or too long")
        return RawRecord(place, None, fault=f"not valid JSON: {cause}")


def _with_shared_names(record: dict[str, Any]) -> dict[str, Any]:
    """Or each line would hold its own copy of every name."""
    return {sys.intern(name): value for name, value in record.items()}


def _one_after_another(text: str) -> Iterator[RawRecord]:
    decoder, line, counted, end, count = json.JSONDecoder(), 1, 0, 0, 0
    while (gap := _BETWEEN_VALUES.match(text, end)) and (start := gap.end()) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        value, end = decoder.raw_decode(text, start)
        check_rows(count := count + 1)
        yield RawRecord(f"line {line}", value)
