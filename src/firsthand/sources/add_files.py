"""`add`: bring footage, items, utterances and narration into a workspace."""

from collections.abc import Iterable
from pathlib import Path

from firsthand.schemas import FirsthandError, Progress, quiet
from firsthand.sources import mintrec, narration
from firsthand.sources.add_footage import FootageAdder
from firsthand.sources.add_items import add_items
from firsthand.sources.add_narration import add_ego4d_narration, add_narration_table
from firsthand.sources.add_result import Added, Intake
from firsthand.sources.formats import MINTREC, NARRATION, recognise
from firsthand.sources.item_file import ITEM_FORMATS
from firsthand.sources.table import TABLE_SUFFIXES, WORKBOOK_SUFFIXES, Table
from firsthand.workspace import Workspace

FORMATS = ("video", *ITEM_FORMATS, MINTREC.name, NARRATION.name, narration.FORMAT)


def add(
    workspace: Workspace,
    paths: Iterable[Path | str],
    *,
    format: str | None = None,
    videos: Path | str | None = None,
    source: str | None = None,
    local_only: bool = False,
    progress: Progress = quiet,
) -> Added:
    """Add video files, folders of them, and files of items, utterances or narration.

    A file or row that cannot be used is refused, and the rest go in. `videos` is where to look
    for the footage that items name. `local_only` keeps all of it from hosted models.
    """
    if (format := format and format.casefold()) and format not in FORMATS:
        raise FirsthandError(f"No format {format!r}. Choose one of {', '.join(FORMATS)}.")
    if videos is not None and not Path(videos).is_dir():
        raise FirsthandError(f"{videos}: no such folder. --videos names the footage's folder.")
    intake = Intake(workspace, source or ("private" if local_only else None), local_only, progress)
    with workspace.exclusive("add"):
        footage = FootageAdder(intake, Path(videos) if videos else None)
        files = []
        for path in map(Path, paths):
            is_text = path.suffix.lower() in TABLE_SUFFIXES | WORKBOOK_SUFFIXES
            if path.is_dir():
                if not (found := list(footage.under(path))):
                    intake.refuse(
                        path, "no video files in this folder. Name item files one by one."
                    )
                for video in found:
                    footage.add(video)
            elif not path.is_file():
                intake.refuse(path, "no such file or folder. Check the path.")
            elif format != "video" and (format or is_text):
                files.append(path)
            else:
                footage.add(path)
        for path in files:  # after all the footage, which their items may name
            with intake.refusing(path):
                _add_file(intake, footage, path, format or None)
        footage.link_waiting_items()
    return intake.result


def _add_file(intake: Intake, footage: FootageAdder, path: Path, format: str | None) -> None:
    if format == narration.FORMAT or (format is None and narration.is_narration(path)):
        intake.result.formats[str(path)] = narration.FORMAT
        add_ego4d_narration(intake, path)
        return
    found, table = recognise(path, format)
    intake.result.formats[str(path)] = found.name
    intake.progress(f"Reading {len(table.rows):,} rows of {path.name}")
    if found is MINTREC:
        _add_utterances(intake, path, table)
    elif found is NARRATION:
        add_narration_table(intake, path, table)
    else:
        add_items(intake, footage, path, found, table)


def _add_utterances(intake: Intake, path: Path, table: Table) -> None:
    with intake.workspace.db.transaction():
        for place, fields, fault in table.rows:
            with intake.refusing(path, place):
                if fault:
                    raise ValueError(fault)
                utterance = mintrec.read_utterance(fields, intake.source or mintrec.SOURCE)
                intake.protect(utterance.source)
                new = intake.workspace.items.put_utterance(utterance)
                intake.count("added" if new else "unchanged", "utterances")
