"""`add`: bring footage, items, utterances and narration into a workspace."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from firsthand.schemas import FirsthandError, Progress, quiet
from firsthand.sources import mintrec
from firsthand.sources.add_footage import FootageAdder
from firsthand.sources.add_items import add_items
from firsthand.sources.add_narration import add_narrated_videos, add_narration_table
from firsthand.sources.add_result import Added, Intake
from firsthand.sources.add_wearers import add_wearer_table, is_wearer_table
from firsthand.sources.formats import GENERAL, Format, format_named, own_reader, recognise
from firsthand.sources.general_reader import ReadingChoices
from firsthand.sources.item_file import items_of
from firsthand.sources.reading import Answers
from firsthand.sources.table import TABLE_SUFFIXES, Table
from firsthand.workspace import Workspace


def add(
    workspace: Workspace,
    paths: Iterable[Path | str],
    *,
    format: str | None = None,
    videos: Path | str | None = None,
    source: str | None = None,
    local_only: bool = False,
    progress: Progress = quiet,
    columns: Mapping[str, str] | None = None,
    answers: Answers | None = None,
    answer_file: Path | str | None = None,
    wearer: str | None = None,
) -> Added:
    """Add video files, folders of them, and files of items, utterances, narration or wearers.

    A folder gives its videos, or if it has none, the tables that are directly in it.
    A file or row that cannot be used is refused, and the rest go in. The result lists both.

    Args:
        workspace: The workspace to add to.
        paths: The files and folders.
        format: The format of the files, if it is not to be recognised from their columns.
        videos: A folder in which to look for the footage that items name.
        source: The name under which the data card credits all this, and the settings license it.
        local_only: Mark that source so that none of it is ever sent to a hosted model.
        progress: Told of each file.
        columns: The item files' column for each role that is not found, such as {"answer": "gt"}.
        answers: How they name the right option: "letter", "text", "from-0" or "from-1".
        answer_file: The file that has the answers, if they have only the questions.
        wearer: Who wore the camera in all of these videos. Their recordings share a split.
    """
    choices = ReadingChoices.checked(columns, answers, answer_file)
    named = format_named(format.casefold()) if format else None
    if videos is not None and not Path(videos).is_dir():
        raise FirsthandError(f"{videos}: no such folder. --videos names the footage's folder.")
    if wearer is not None and not wearer.strip():
        raise FirsthandError("--wearer is empty. Give a name or a code, or leave it out.")
    source = source or ("private" if local_only else None)
    intake = Intake(workspace, source, local_only, progress, wearer=wearer and wearer.strip())
    with workspace.exclusive("add"):
        footage = FootageAdder(intake, Path(videos) if videos else None)
        files = []
        for path in map(Path, paths):
            if path.is_dir():
                found = list(footage.under(path))
                for video in found:
                    footage.add(video)
                tables = [] if found else _tables_in(path)
                files += tables
                if not (found or tables):
                    intake.refuse(path, "no video files or tables in this folder. Check the path.")
            elif not path.is_file():
                intake.refuse(path, "no such file or folder. Check the path.")
            elif _is_footage(path, named):
                footage.add(path)
            else:
                files.append(path)
        for path in files:  # after all the footage, which their items may name
            with intake.refusing(path):
                _add_file(intake, footage, path, named.name if named else None, choices)
        footage.link_waiting_items()
        if intake.result.kinds.keys() & {"videos", "narrated_videos"}:
            footage.warn_of_narration_without_footage()
    return intake.result


def _tables_in(folder: Path) -> list[Path]:
    """Those directly in it. A name that starts with `.` or `~` is a hidden or a lock file."""
    named = (path for path in folder.glob("[!.~]*") if path.suffix.lower() in TABLE_SUFFIXES)
    return sorted(path for path in named if path.is_file())


def _is_footage(path: Path, named: Format | None) -> bool:
    if named:
        return named.holds == "footage"
    if path.suffix.lower() in TABLE_SUFFIXES:
        return False
    from firsthand.media import VIDEO_SUFFIXES  # adding items must not load PyAV

    return path.suffix.lower() in VIDEO_SUFFIXES or not own_reader(path)


def _add_file(
    intake: Intake, footage: FootageAdder, path: Path, format: str | None, choices: ReadingChoices
) -> None:
    found, table = recognise(path, format, choices.columns)
    if found.name == GENERAL and not format and is_wearer_table(table):
        intake.result.formats[str(path)] = "wearers"
        add_wearer_table(intake, path)
        return
    intake.result.formats[str(path)] = found.name
    if found.holds == "narration" and found.read:
        add_narrated_videos(intake, path, found)
        return
    intake.progress(f"Reading {len(table.rows):,} rows of {path.name}")
    if found.holds == "utterances":
        _add_utterances(intake, path, table, intake.source or found.source or path.stem)
    elif found.holds == "narration":
        add_narration_table(intake, path, table)
    else:
        file = items_of(found, table, path, intake.source, choices)
        del table  # the rows take more memory than their items
        file.rows.clear()
        add_items(intake, footage, path, found, file)


def _add_utterances(intake: Intake, path: Path, table: Table, source: str) -> None:
    with intake.workspace.db.transaction():
        for place, fields, fault in table.rows:
            with intake.refusing(path, place):
                if fault:
                    raise ValueError(fault)
                utterance = mintrec.read_utterance(fields, source)
                intake.protect(utterance.source)
                new = intake.workspace.items.put_utterance(utterance)
                intake.count("added" if new else "unchanged", "utterances")
