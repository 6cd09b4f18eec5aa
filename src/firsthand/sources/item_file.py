"""`read_items`: the items of a file or a release, with no workspace and no footage."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from firsthand.schemas import FirsthandError, Item, explain, form_faults, scenario_name, sets_of
from firsthand.schemas.item_rules import MISSING_PLUGIN, REPEATED_OPTION
from firsthand.schemas.task_names import with_one_spelling
from firsthand.sources import cells, plain_rows
from firsthand.sources.cells import BadRow
from firsthand.sources.formats import GENERAL, PLAIN, Format, format_named, recognise
from firsthand.sources.general_reader import ReadingChoices, plain_table
from firsthand.sources.item_ids import ids_by_place
from firsthand.sources.item_roles import FEW_ROWS, ItemRow
from firsthand.sources.item_summary import example, why_mostly_unread
from firsthand.sources.reading import Answers, Reading
from firsthand.sources.table import Row, Table

_LARGEST_SET = 64
_NO_ITEMS = (
    "this is narration, and holds no items. Give an item file, or `add` this to a workspace and "
    "run `construct questions`."
)


@dataclass(frozen=True)
class Malformed:
    """A row that is no item. `item` is the file's own id for it, and `fields` the row."""

    item: str | None
    scenario: str | None
    place: str
    code: str
    detail: str
    fields: dict[str, Any]
    video: str | None = None
    question: str | None = None


@dataclass
class ItemFile:
    """`splits` and `places` go by the items' ids, and `durations` by their clips' `video`.

    `prefixed` are the ids that got their scenario first, because they recur in another.
    `withheld` are the ids of items that can be posed but not scored: their `answer` is a stand-in.
    `repeating` are the items of the `malformed` rows whose one fault is a repeated option, by id.

    `reading` says how the file was read, and `answers` how it names the right option. By the items'
    ids, `rows` has each one's row and `other_ids` what else it may be called, by the kind of id.
    `letters` has the file's letter for each option of an item that lacks one, as in "ACD".
    `left_out` are all the ids of the questions that have no answer or several.
    """

    format: str
    items: list[Item] = field(default_factory=list)
    malformed: list[Malformed] = field(default_factory=list)
    splits: dict[str, str] = field(default_factory=dict)
    durations: dict[str, float] = field(default_factory=dict)
    places: dict[str, str] = field(default_factory=dict)
    prefixed: set[str] = field(default_factory=set)
    withheld: set[str] = field(default_factory=set)
    repeating: dict[str, Item] = field(default_factory=dict)
    reading: Reading | None = None
    answers: Answers | None = None
    rows: dict[str, Row] = field(default_factory=dict, repr=False)
    other_ids: dict[str, dict[str, str]] = field(default_factory=dict, repr=False)
    letters: dict[str, str] = field(default_factory=dict)
    left_out: set[str] = field(default_factory=set)

    def with_repeats(self) -> "ItemFile":
        """The file with its `repeating` rows among the items, as published scores count them."""
        items = {item.id: item for item in self.items} | self.repeating
        malformed = [row for row in self.malformed if row.code != REPEATED_OPTION]
        in_order = [items[id_] for id_ in self.places]
        return replace(self, items=in_order, malformed=malformed) if self.repeating else self


class _Read(NamedTuple):
    """One row: `raw` as the file has it, `fields` under the plain names, and the item or the error
    that it gave.
    """

    place: str
    raw: dict[str, Any]
    fields: dict[str, Any]
    outcome: Item | ValueError
    origin: ItemRow | None = None

    def text(self, column: str) -> str | None:
        with suppress(ValueError):
            # Escaped, so that a row can be reported even when its fault is its text.
            given = cells.text(self.fields.get(column), column)
            return given.encode(errors="backslashreplace").decode() or None
        return None

    @property
    def scenario(self) -> str | None:
        return scenario_name(self.text("scenario") or "") or None

    def malformed(self, error: ValueError) -> Malformed:
        cause = explain(error) if isinstance(error, ValidationError) else str(error)
        fault = error if isinstance(error, BadRow) else BadRow("malformed-row", cause)
        code, detail = fault.code, fault.detail
        about = self.text("video"), self.text("question")
        return Malformed(self.text("id"), self.scenario, self.place, code, detail, self.raw, *about)


def read_items(
    path: Path | str,
    *,
    format: str | None = None,
    source: str | None = None,
    allow_withheld: bool = False,
    columns: Mapping[str, str] | None = None,
    answers: Answers | None = None,
    answer_file: Path | str | None = None,
) -> ItemFile:
    """Read any item file that `add` reads, or a release folder.

    Args:
        path: The file or folder.
        format: The file's format, if it is not to be recognised from its columns.
        source: The source of items that name none. The default is the benchmark's name, or the
            file's.
        allow_withheld: Read a release that withholds answers, which is otherwise refused. The items
            in `ItemFile.withheld` then have stand-in answers, and must not be scored.
        columns: The file's column for each role that is not found, such as {"answer": "gt"}.
        answers: How the file names the right option: "letter", "text", "from-0" or "from-1".
        answer_file: The file that has the answers, if this one has only the questions.
    """
    path, format = Path(path), format and format.casefold()
    choices = ReadingChoices.checked(columns, answers, answer_file)
    if format:
        format_named(format, holds="items")
    if path.is_dir():
        return _read_release(path, allow_withheld)
    try:
        found, table = recognise(path, format, choices.columns)
        if found.holds == "narration":
            raise FirsthandError(_NO_ITEMS)
        if found.holds == "utterances":
            raise FirsthandError("these are utterances, and no items. Give an item file.")
        return items_of(found, table, path, source, choices)
    except FirsthandError as error:
        raise FirsthandError(f"{path}: {error}") from None
    except OSError as error:
        raise FirsthandError(f"{path}: {error.strerror}. Check the path.") from None


def items_in(
    table: Table,
    path: Path,
    *,
    columns: Mapping[str, str] | None = None,
    answers: Answers | None = None,
    source: str | None = None,
) -> ItemFile:
    """The items that the general reader finds in a table, which was read from `path`."""
    choices = ReadingChoices.checked(columns, answers, None)._replace(has_replies=True)
    try:
        return items_of(format_named(GENERAL), table, path, source, choices)
    except FirsthandError as error:
        raise FirsthandError(f"{path}: {error}") from None


def items_of(
    format: Format, table: Table, path: Path, source: str | None, choices: ReadingChoices
) -> ItemFile:
    source = source or format.source or path.stem
    roles, notes, answers = {}, list(table.notes), None
    own_reader = format.name not in (GENERAL, PLAIN)
    rows = list(_adapted(format, table)) if own_reader else []
    if not own_reader or any(choices):
        given = _as_table(table, rows) if own_reader else table
        layout, rows, answers = plain_table(given, path, choices, plain=format.name != GENERAL)
        roles, notes = layout.roles(), layout.notes
    for number, row in enumerate(rows):
        row.other_ids |= ids_by_place(number, row.row)
    reads = [_read(row, table, source) for row in rows if not row.left_out]
    found = _gathered(format.name, reads)
    found.left_out = {str(id_) for row in rows if row.left_out for id_ in row.ids()}
    if problem := why_mostly_unread(rows, [read.outcome for read in reads], roles):
        # A file whose columns are known is read rightly, and its good rows can still be added.
        if format.name == GENERAL:
            raise FirsthandError(problem)
        notes += [problem[0].upper() + problem[1:]] if len(reads) >= FEW_ROWS else []
    found.reading = Reading(path, roles, notes, example(found.with_repeats().items))
    found.answers = answers
    if _is_own_column(found.items):
        column = table.columns.get("set", "set")
        found.items = [
            i.model_copy(update={"set": None, "extra": i.extra | {column: i.set}}) if i.set else i
            for i in found.items
        ]
    return found


def _is_own_column(items: Sequence[Item]) -> bool:
    """Whether the file's `set` means something else, as it does where it holds train and test.
    Rows that name the same matched set are few, and show the same words."""
    named, siblings = Counter(item.set for item in items if item.set), sets_of(items).values()
    if any(len(own) > _LARGEST_SET for own in siblings):
        return True
    matching = sum(len(own) for own in siblings if len(own) > 1)
    return 2 * matching < sum(count for count in named.values() if count > 1)


def _adapted(format: Format, table: Table) -> Iterator[ItemRow]:
    """The rows of a format that has its own way to the plain fields."""
    with format.blamed():
        rows = list(format.regroup(table.rows))
    for row in rows:
        place, raw, fault = row
        found = ItemRow(Row(place, raw, fault, getattr(row, "keys", ())), format.renamed(raw))
        try:
            if fault:
                raise ValueError(fault)
            with format.blamed():
                adapted = format.adapt(dict(found.fields))
            found.fields = {name: value for name, value in adapted.items() if value is not None}
        except ValueError as error:
            found.fault = error
        yield found


def _as_table(table: Table, rows: Sequence[ItemRow]) -> Table:
    """Adapted rows as a plain item file, so that the user's choices can apply to them."""
    names = {name: table.columns.get(name, name) for row in rows for name in row.fields}
    plain = [r.row._replace(fields=r.fields, fault=r.fault and str(r.fault)) for r in rows]
    return table._replace(columns=names, rows=plain)


def _read(row: ItemRow, table: Table, source: str) -> _Read:
    try:
        outcome = row.fault or plain_rows.read_item(row.fields, table.columns, source)
    except ValueError as error:
        outcome = error
    return _Read(row.row.place, row.row.fields, row.fields, outcome, row)


def _read_release(folder: Path, allow_withheld: bool) -> ItemFile:
    from firsthand.sources.release_tables import withheld_splits  # pyarrow is slow to import

    withheld = withheld_splits(folder)
    if withheld and not allow_withheld:
        raise FirsthandError(
            f"{folder}: the answers of {' and '.join(withheld)} are withheld. Its maintainer has "
            "them in the workspace, under releases/private/. Name that folder instead."
        )
    found = _gathered("release", _release(folder, withheld))
    found.withheld = {id_ for id_, split in found.splits.items() if split in withheld}
    return found


def _release(folder: Path, withheld: list[str]) -> Iterator[_Read]:
    from firsthand.sources.release_tables import (
        from_row,
        missing_kinds,
        read_manifest,
        release_rows,
    )

    missing = missing_kinds(read_manifest(folder))
    for split, place, row in release_rows(folder):
        fields = row | {"split": split}
        try:
            if row["kind"] in missing:
                raise BadRow(MISSING_PLUGIN, missing[row["kind"]].removesuffix("."))
            item = from_row(row, withheld=split in withheld)
            if fault := next(form_faults(item), None):
                raise BadRow(*fault)
        except (ValueError, TypeError) as error:
            cause = error if isinstance(error, ValueError) else ValueError(str(error))
            yield _Read(place, row, fields, cause)
        else:
            origin = item.origin.model_copy(update={"original_id": item.id})
            yield _Read(place, row, fields, item.model_copy(update={"origin": origin}))


def _gathered(format: str, reads: Iterable[_Read]) -> ItemFile:
    rows, found = list(reads), ItemFile(format)
    # Malformed rows count here too, so that correcting one changes no other item's id.
    scenarios = defaultdict(set)
    for row in rows:
        scenarios[row.text("id")].add(row.scenario)
    first: dict[str, str] = {}
    for row in rows:
        own, outcome = row.text("id"), row.outcome
        name = f"{row.scenario or 'none'}:{own}" if len(scenarios[own]) > 1 else str(own)
        if own and name in first:
            outcome = BadRow(
                "duplicate-id", f"id {own!r} is also on {first[name]}; give it its own"
            )
        elif own:
            first[name] = row.place
        if isinstance(outcome, ValueError):
            found.malformed.append(row.malformed(outcome))
            continue
        item = outcome if outcome.id == name else outcome.model_copy(update={"id": name})
        if repeat := next(form_faults(item), None):
            found.malformed.append(row.malformed(BadRow(*repeat)))
            found.repeating[name] = item
        else:
            found.items.append(item)
        found.places[name] = row.place
        if row.origin:
            found.rows[name], found.other_ids[name] = row.origin.row, row.origin.other_ids
            row.origin.other_ids.setdefault("id", str(own))
            if None in row.origin.options:
                found.letters[name] = "".join(row.fields["options"])
        if name != own:
            found.prefixed.add(name)
        if split := row.text("split"):
            found.splits[name] = split
        with suppress(ValueError):  # the column is optional, and is carried along whatever it holds
            if seconds := cells.seconds(row.fields.get("video_duration"), "video_duration"):
                found.durations[outcome.clip.video] = seconds
    spelled = with_one_spelling([*found.items, *found.repeating.values()])
    found.items = [item for item in spelled if item.id not in found.repeating]
    found.repeating = {item.id: item for item in spelled if item.id in found.repeating}
    return found
