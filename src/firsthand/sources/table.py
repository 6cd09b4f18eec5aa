"""Rows from a CSV, TSV, JSON, JSONL or Parquet file or a workbook, as people save them."""

import csv
import gzip
import io
import json
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from firsthand.schemas import FirsthandError
from firsthand.sources.json_table import json_table
from firsthand.sources.nested_records import flat_table
from firsthand.sources.rows import (
    HEADER_WITHIN,
    MAX_COLUMNS,
    MAX_ROW,
    NO_HEADER,
    SPLIT_IT,
    TOO_LONG,
    Fits,
    RawRecord,
    Row,
    Table,
    check_rows,
    column_name,
    first_full_row,
    header_by_place,
    is_header,
    is_title,
    named_cells,
    names_by_place,
    table_of_cells,
    table_of_records,
    too_deep,
)
from firsthand.sources.workbook import first_sheet, workbook_table
from firsthand.workspace.file_limits import GIB, TooLarge, read_at_most

__all__ = [
    "MAX_COLUMNS",
    "MAX_ROW",
    "TABLE_SUFFIXES",
    "WORKBOOK_SUFFIXES",
    "Fits",
    "Row",
    "Table",
    "column_name",
    "named_cells",
    "read_table",
    "read_text",
    "read_without_header",
    "table_of_rows",
    "table_suffix",
    "too_deep",
]

_DELIMITERS = ",\t;|"
_JSON_SUFFIXES = frozenset({".json", ".jsonl", ".ndjson"})
WORKBOOK_SUFFIXES = frozenset({".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"})
_NOT_READ = {
    ".numbers": "a Numbers document. Export it as Excel or CSV, and give that.",
    ".arrow": "an Arrow file. Save it with the dataset's `to_parquet`, and give that.",
    ".pkl": "a pickle, which can run code when it is opened. Save it as JSON or CSV.",
}
TABLE_SUFFIXES = frozenset(
    {".csv", ".tsv", ".txt", ".parquet", ".gz", *_JSON_SUFFIXES, *WORKBOOK_SUFFIXES, *_NOT_READ}
)


def table_suffix(path: Path) -> str:
    """The suffix in lower case, without a `.gz` after it."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_table(
    path: Path, fits: Fits, *, allow_repeats: bool = False, any_header: bool = False
) -> Table:
    """`fits` says what a record is. The header is the first row that fits, under whichever
    separator, and in nested JSON the rows are the outermost objects that fit.

    With `allow_repeats`, columns that share a name are told apart as `x`, `x.1` and `x.2`.
    With `any_header`, where no row fits, the header is the first full row.
    """
    suffix = path.suffix.lower()
    if suffix in _NOT_READ:
        raise FirsthandError(_NOT_READ[suffix])
    if suffix == ".parquet":
        return flat_table(_parquet(path), fits)
    if suffix in WORKBOOK_SUFFIXES:
        return workbook_table(path, fits, allow_repeats, any_header)
    text = read_text(path)
    if not text.strip():
        raise FirsthandError("the file is empty.")
    if table_suffix(path) in _JSON_SUFFIXES:
        return json_table(text, fits)
    if text[:100].lstrip().startswith(("[", "{")):  # JSON under another suffix, or a title
        with suppress(FirsthandError):
            if fits(set((table := json_table(text, fits)).columns)):
                return table
    return _delimited(text, fits, allow_repeats, any_header)


def read_without_header(path: Path) -> Table | None:
    """Every row as data, under the names column1, column2 and so on. None if the file is not rows
    of cells: a delimited file, a workbook's first sheet, or a JSON list of lists."""
    if path.suffix.lower() == ".parquet":
        return None
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        body = first_sheet(path)
    elif table_suffix(path) in _JSON_SUFFIXES:
        body = _json_matrix(read_text(path))
    else:
        text = read_text(path)
        tops = {delimiter: _top(text, delimiter) for delimiter in _DELIMITERS}
        delimiter = max(tops, key=lambda each: _evenness(tops[each]))
        header = names_by_place(max(map(len, tops[delimiter])))
        return _below_header(text, delimiter, 0, False, header)
    if not body:
        return None
    header = names_by_place(max(len(cells) for _, cells in body))
    return table_of_cells(header, body, allow_repeats=False)._replace(notes=(NO_HEADER,))


def _json_matrix(text: str) -> list[tuple[str, list[str]]]:
    rows = None
    with suppress(ValueError, RecursionError):
        rows = json.loads(text)
    if not (isinstance(rows, list) and all(isinstance(row, list) for row in rows)):
        return []
    if too_deep(rows, 2):
        return []
    return [
        (f"record {number}", ["" if cell is None else str(cell) for cell in row])
        for number, row in enumerate(rows, 1)
    ]


def table_of_rows(rows: Iterable[Row]) -> Table:
    """Rows from a format's own reader, under the same names and limits as those of a JSON file."""
    table = Table({}, [])
    for row in rows:
        read = table_of_records([RawRecord(row.place, row.fields, row.keys)])
        table.columns.update(read.columns)
        if row.fault:
            fields = read.rows[0].fields if read.rows else {}
            table.rows.append(Row(row.place, fields, row.fault, row.keys))
        else:
            table.rows.extend(read.rows)
        check_rows(len(table.rows))
    return table


def read_text(path: Path) -> str:
    try:
        data = read_at_most(path, GIB)
        if path.suffix.lower() == ".gz":
            data = _unpacked(data)
        return data.decode(json.detect_encoding(data))
    except TooLarge as error:
        raise FirsthandError(f"{error}. {SPLIT_IT}") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise FirsthandError(
            f'line {line} is not UTF-8. Save the file as UTF-8 (in Excel, "CSV UTF-8").'
        ) from None


def _unpacked(data: bytes) -> bytes:
    try:
        unpacked = gzip.GzipFile(fileobj=io.BytesIO(data)).read(GIB + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise FirsthandError(f"not a whole gzip file: {error}. Download it again.") from None
    if len(unpacked) > GIB:
        raise FirsthandError(f"{TooLarge(GIB)} once it is unpacked. {SPLIT_IT}")
    return unpacked


def _parquet(path: Path) -> list[RawRecord]:
    import pyarrow
    import pyarrow.parquet

    from firsthand.sources.parquet_size import check_parquet

    try:
        check_parquet(path)
        records = pyarrow.parquet.ParquetFile(path).read().to_pylist(maps_as_pydicts="strict")
    except (pyarrow.ArrowException, OSError, KeyError, OverflowError) as error:
        raise FirsthandError(f"not a readable Parquet file: {error}") from None
    return [RawRecord(f"row {number}", record) for number, record in enumerate(records, 1)]


def _delimited(text: str, fits: Fits, allow_repeats: bool, any_header: bool) -> Table:
    check_rows(max(text.count("\n"), text.count("\r")))
    csv.field_size_limit(GIB)
    nearest: list[str] = []
    lone = None
    tops = {}
    for delimiter in _DELIMITERS:
        tops[delimiter] = _top(text, delimiter)
        for index, cells in enumerate(tops[delimiter]):
            if is_header(cells, fits):
                if not is_title(cells):
                    return _below_header(text, delimiter, index, allow_repeats)
                lone = lone or (delimiter, index)
            nearest = max(nearest, cells, key=len) if index < 3 else nearest
    if lone:
        return _below_header(text, *lone, allow_repeats)
    delimiter = max(tops, key=lambda each: _evenness(tops[each]))
    if header := header_by_place(tops[delimiter], fits):
        return _below_header(text, delimiter, 0, allow_repeats, header)
    if any_header and (full := first_full_row(tops[delimiter])) is not None:
        return _below_header(text, delimiter, full, allow_repeats)
    return Table({column_name(cell): cell for cell in nearest}, [])


def _top(text: str, delimiter: str) -> list[list[str]]:
    rows = csv.reader(io.StringIO(text[:1_000_000], newline=""), delimiter=delimiter)
    return list(islice(rows, HEADER_WITHIN))


def _evenness(top: list[list[str]]) -> tuple[int, int]:
    """How many rows a separator splits into equally many cells, and into how many."""
    widths = Counter(len(cells) for cells in top if len(cells) > 1)
    return max(((rows, width) for width, rows in widths.items()), default=(0, 0))


def _below_header(
    text: str, delimiter: str, index: int, allow_repeats: bool, made_up: list[str] | None = None
) -> Table:
    """With a header that is `made_up`, the row at `index` is data too."""

    def lines(quoting: Any) -> list[tuple[str, list[str]]]:
        found, start, length = [], 1, 0

        def stream() -> Iterator[str]:
            nonlocal length
            for line in io.StringIO(text, newline=""):
                if (length := length + len(line)) > MAX_ROW:
                    raise csv.Error(TOO_LONG)
                yield line

        reader = csv.reader(stream(), delimiter=delimiter, quoting=quoting, strict=True)
        try:
            for cells in reader:
                found.append((f"line {start}", cells))
                start, length = reader.line_num + 1, 0
        except csv.Error:
            # Tab-separated files are often written with no quoting at all.
            if delimiter == "\t" and quoting != csv.QUOTE_NONE:
                return lines(csv.QUOTE_NONE)
            if length > MAX_ROW:
                raise FirsthandError(f"line {start}: {TOO_LONG}. Is a quote left open?") from None
            raise FirsthandError(
                f'line {start}: a quote is left open or misplaced. Write one inside a cell as "".'
            ) from None
        return found

    body = lines(csv.QUOTE_MINIMAL)[index:]
    header = made_up or body.pop(0)[1]
    overflow = f"more cells than the header has; put quotes around text with {delimiter!r}"
    table = table_of_cells(header, body, allow_repeats=allow_repeats, overflow=overflow)
    return table._replace(notes=(NO_HEADER,)) if made_up else table
