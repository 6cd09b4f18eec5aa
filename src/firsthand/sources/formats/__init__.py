"""Other people's item files. Each module adapts one benchmark's rows to the plain fields."""

from pathlib import Path

from firsthand.schemas import FirsthandError
from firsthand.sources import mintrec, narration_table, plain
from firsthand.sources.formats.egoargus import EGOARGUS
from firsthand.sources.formats.egoblind import EGOBLIND
from firsthand.sources.formats.egoplan import EGOPLAN
from firsthand.sources.formats.egosound import EGOSOUND
from firsthand.sources.formats.format import Format
from firsthand.sources.formats.omniassist import OMNIASSIST
from firsthand.sources.formats.qaego4d import GROUNDVQA, QAEGO4D
from firsthand.sources.table import WORKBOOK_SUFFIXES, Table, read_table

__all__ = ["MINTREC", "NARRATION", "TABLES", "Format", "recognise"]

MINTREC = Format("mintrec", mintrec.REQUIRED, mintrec.SOURCE)
NARRATION = Format(
    narration_table.FORMAT, narration_table.REQUIRED, other_names=narration_table.NAMES
)
TABLES = (
    Format("plain", plain.REQUIRED),
    Format("plain", ("id", "video", "question", "answer", "kind")),
    EGOARGUS,
    EGOPLAN,
    QAEGO4D,
    GROUNDVQA,
    EGOSOUND,
    EGOBLIND,
    OMNIASSIST,
    Format("plain", ("id", "video", "need")),
    Format("plain", ("id", "video", "oracle")),
    Format("plain", ("id", "turns")),
    NARRATION,
    MINTREC,
)
"""A file is of the first format whose columns it has."""


def recognise(path: Path, name: str | None = None) -> tuple[Format, Table]:
    """A file's format and rows. `name` leaves one format to consider."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        raise FirsthandError('a workbook. Save the sheet as "CSV UTF-8" and give that.')
    formats = [format for format in TABLES if name in (None, format.name)]
    table = read_table(path, lambda names: any(not f.missing(names) for f in formats))
    if not table.columns:
        first = f"{table.rows[0].place}: {table.rows[0].fault}." if table.rows else None
        raise FirsthandError(first or "there are no rows.")

    def missing(format: Format) -> list[str]:
        return format.missing(table.columns)

    if name is None and "question" in table.columns:  # an item file may carry narration along
        formats.remove(NARRATION)
    found = next((format for format in formats if not missing(format)), None)
    if found is None:
        nearest = max(formats, key=lambda format: len(format.columns) - len(missing(format)))
        raise FirsthandError(
            f"no column {', '.join(missing(nearest))}. The format {nearest.name} has "
            f"{', '.join(nearest.columns)}; this has {', '.join(table.columns)[:200]}. "
            "Add or rename the column; docs/inputs.md lists the formats."
        )
    if not table.rows:
        raise FirsthandError("there are no rows under the header.")
    return found, table
