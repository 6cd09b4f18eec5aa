"""Adding wearers: from `--wearer`, a file's own column, or a table of videos and wearers."""

from collections.abc import Iterable
from pathlib import Path

from firsthand.schemas import Item
from firsthand.sources import cells
from firsthand.sources.add_result import Intake, some
from firsthand.sources.cells import Fields
from firsthand.sources.formats.general import has_questions
from firsthand.sources.narration_table import NAMES, WEARER_NAMES
from firsthand.sources.table import Table, read_table
from firsthand.workspace.wearers import put_wearer, wearer_in


def wearer_of_row(fields: Fields) -> str | None:
    """A table with gaps in it often has its whole numbers saved as "2.0". Raises ValueError."""
    column = next((name for name in WEARER_NAMES if name in fields), None)
    return cells.text(fields[column], column).removesuffix(".0") if column else None


def _is_header(names: set[str]) -> bool:
    return not (names.isdisjoint(NAMES["video"]) or names.isdisjoint(WEARER_NAMES))


def is_wearer_table(table: Table) -> bool:
    """`table` is what came of reading the file as one of items, and may lack its rows."""
    return _is_header(set(table.columns)) and not has_questions(table)


def add_wearer_table(intake: Intake, path: Path) -> None:
    table = read_table(path, _is_header)
    column = next(name for name in NAMES["video"] if name in table.columns)
    with intake.workspace.db.transaction():
        for place, fields, fault in table.rows:
            with intake.refusing(path, place):
                if fault:
                    raise ValueError(fault)
                cells.require(fields, column)
                video = cells.text(fields[column], column)
                if not (wearer := wearer_of_row(fields)):
                    raise ValueError("no wearer; fill it in or remove the row")
                before = put_wearer(intake.workspace.db, wearer, video)
                outcome = "unchanged" if before == wearer else "updated" if before else "added"
                intake.count(outcome, "video_wearers")


def note_wearers(intake: Intake, path: Path, named: Iterable[tuple[str, str | None, str]]) -> None:
    """Note the wearer that a file gives each video, which comes with its recording if it has one.
    Where the file gives a video two, the first holds."""
    first: dict[tuple[str, str | None], str] = {}
    doubled: dict[str, None] = {}
    for video, recording, wearer in named:
        if first.setdefault((video, recording), wearer).casefold() != wearer.casefold():
            doubled[video] = None
    for (video, recording), wearer in first.items():
        put_wearer(intake.workspace.db, wearer, video, recording)
    if doubled:
        intake.result.warnings.append(
            f"{path.name}: a video has two wearers, and keeps the first: {some(doubled)}"
        )


def note_item_wearers(intake: Intake, path: Path, items: Iterable[Item]) -> None:
    named = ((item, intake.wearer or wearer_in(item)) for item in items)
    note_wearers(
        intake,
        path,
        ((c.video, c.recording, wearer) for item, wearer in named if wearer for c in item.clips),
    )
