"""Adding narration. A video's new lines replace its old ones."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from firsthand.schemas import FirsthandError, Item, NarrationLine
from firsthand.sources import narration_table
from firsthand.sources.add_result import Intake
from firsthand.sources.add_wearers import note_wearers, wearer_of_row
from firsthand.sources.formats import Format
from firsthand.sources.table import Table
from firsthand.workspace.edits import StaleMark
from firsthand.workspace.footage import narrated_as
from firsthand.workspace.wearers import put_wearer

_MOST_NAMED = 100


def add_narration_table(intake: Intake, path: Path, table: Table) -> None:
    names, lines = set(table.columns), defaultdict(list)
    columns, spelled = narration_table.columns_in(names), dict[str, str]()
    wearers: dict[tuple[str, None, str], None] = {}
    table.rows.reverse()
    while table.rows:  # each row is let go once it is read, as there may be millions
        place, fields, fault = table.rows.pop()
        with intake.refusing(path, place):
            if fault:
                raise ValueError(fault)
            video, line = narration_table.read_line(fields, columns)
            if not intake.wearer and (wearer := wearer_of_row(fields)):
                wearers[video, None, wearer] = None
            lines[spelled.setdefault(video.casefold(), video)].append(line)
    store = _Store(intake, narration_table.usual_source(names) or path.stem)
    with intake.workspace.db.transaction():
        for video in sorted(lines):
            own = sorted(set(lines[video]), key=lambda line: (line.start, line.text, repr(line)))
            store.put(video, own)
        note_wearers(intake, path, wearers)
    store.report()


def add_narrated_videos(intake: Intake, path: Path, format: Format) -> None:
    """Add narration that a format's own reader gives one video at a time."""
    assert format.read
    store = _Store(intake, format.source or path.stem)
    with intake.workspace.db.transaction(), format.blamed():
        for number, (place, fields, fault) in enumerate(format.read(path), 1):
            intake.progress(f"Reading narration: {number:,} videos")
            with intake.refusing(path, place):
                if fault:
                    raise ValueError(fault)
                if lines := sorted(fields["lines"]):
                    store.put(fields["video"], lines)
    if not store.outcomes:
        raise FirsthandError("no video in it has narration.")
    store.report()


class _Store:
    """Stores one file's narration, and finds the items that were made from lines which it drops."""

    def __init__(self, intake: Intake, usual_source: str) -> None:
        self._intake, self._usual_source = intake, usual_source
        self.outcomes: list[str] = []
        self._outdated: list[str] = []

    def put(self, video: str, lines: Sequence[tuple[float, str] | NarrationLine]) -> None:
        footage = self._intake.workspace.footage
        narrator = footage.narrator(video)
        source = self._intake.source or narrator or self._usual_source
        self._intake.protect(source)
        if self._intake.wearer:
            put_wearer(self._intake.workspace.db, self._intake.wearer, video)
        asked = self._asked.get(video.casefold(), []) if narrator else []
        old = footage.narration_lines(video) if asked else []
        self.outcomes.append(footage.put_narration(video, source, lines))
        if old:
            kept = {(line.span, line.text) for line in footage.narration_lines(video)}
            gone = {line.span for line in old if (line.span, line.text) not in kept}
            self._outdated += [item.id for item in asked if item.answer_span in gone]

    @cached_property
    def _asked(self) -> dict[str, list[Item]]:
        """The items that were made from narration, under each name that their video may go by."""
        items, asked = self._intake.workspace.items, defaultdict(list)
        withdrawn = items.withdrawn()
        for item in items.all():
            if item.answer_span and item.origin.recipe and item.id not in withdrawn:
                for name in set(narrated_as(item.clip.video)):
                    asked[name].append(item)
        return asked

    def report(self) -> None:
        """Call it last, as a file that breaks off is taken back whole."""
        for outcome in self.outcomes:
            self._intake.count(outcome, "narrated_videos")
        for item_id in self._outdated:
            mark = StaleMark("its line of narration changed", wrong=False)
            self._intake.workspace.edits.mark(item_id, mark)
        if self._outdated:
            self._intake.result.warnings.append(
                f"Items whose line of narration has changed or gone: {len(self._outdated):,}. They "
                "stay as they were, and may be wrong. If no one has voted yet, build the sets anew "
                "in a new workspace. Otherwise `edit` or `withdraw` them: "
                + " ".join(self._outdated[:_MOST_NAMED])
            )
