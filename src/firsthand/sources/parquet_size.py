"""How large a Parquet file becomes when it is read. A few kilobytes can hold terabytes."""

from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from firsthand.schemas import FirsthandError
from firsthand.workspace.file_limits import GIB, MAX_ROWS, TooLarge

MAX_VALUES = 100_000_000
_BATCH = 65_536


def check_parquet(path: Path) -> None:
    """Refuses a file that is past the limits, without unpacking more than they allow."""
    footer = pq.read_metadata(path) if path.stat().st_size <= GIB else None
    if footer is None:
        problem = str(TooLarge(GIB))
    elif footer.num_rows > MAX_ROWS:
        problem = f"over the limit of {MAX_ROWS:,} rows"
    elif sum(chunk.num_values for chunk in _chunks(footer)) > MAX_VALUES:
        problem = f"over the limit of {MAX_VALUES:,} values"
    elif _inflates(path, footer):
        problem = f"{TooLarge(GIB)} once it is unpacked"
    else:
        return
    raise FirsthandError(f"{problem}. Split it into smaller files.")


def _chunks(footer: Any) -> list[Any]:
    groups = map(footer.row_group, range(footer.num_row_groups))
    return [group.column(n) for group in groups for n in range(group.num_columns)]


def _inflates(path: Path, footer: Any) -> bool:
    """The footer tells what compression hides, but not how often a stored text is repeated."""
    chunks = _chunks(footer)
    widths = {column.path: max(column.length, 0) for column in footer.schema}
    size = sum(c.num_values * widths[c.path_in_schema] for c in chunks)
    if size + sum(chunk.total_uncompressed_size for chunk in chunks) > GIB:
        return True
    texts = [chunk for chunk in chunks if chunk.physical_type == "BYTE_ARRAY"]
    deltas = {c.path_in_schema for c in texts if any("DELTA" in name for name in c.encodings)}
    file = pq.ParquetFile(path, read_dictionary=list({c.path_in_schema for c in texts} - deltas))
    for number in range(footer.num_row_groups):
        # Deltas cannot be read as a dictionary. No one text is longer than its whole group.
        longest = footer.row_group(number).total_byte_size if deltas else 0
        rows = min(_BATCH, max(1, GIB // 8 // max(longest, 1)))
        for batch in file.iter_batches(rows, row_groups=[number], use_threads=False):
            if (size := size + sum(map(_bytes, batch.columns))) > GIB:
                return True
    return False


def _bytes(array: Any) -> int:
    if isinstance(array, pa.ExtensionArray):
        return _bytes(array.storage)
    if pa.types.is_dictionary(array.type):
        lengths = pc.binary_length(array.dictionary).take(array.indices)
        return int(pc.sum(lengths).as_py() or 0)
    if pa.types.is_struct(array.type):
        return sum(map(_bytes, array.flatten()))
    return _bytes(array.values) if pa.types.is_nested(array.type) else int(array.nbytes)
