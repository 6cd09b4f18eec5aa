"""Adding a file's items, each under an id that is unique. Malformed rows are stored apart."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from firsthand.schemas import Item, digest, scenario_faults
from firsthand.schemas.task_names import with_one_spelling
from firsthand.sources import file_revisions
from firsthand.sources.add_footage import FootageAdder
from firsthand.sources.add_result import Intake, some
from firsthand.sources.add_wearers import note_item_wearers
from firsthand.sources.cells import BadRow
from firsthand.sources.formats import Format
from firsthand.sources.item_file import ItemFile, Malformed
from firsthand.sources.kind_columns import columns_of
from firsthand.sources.release_treatments import carry_treatments, manifest_of
from firsthand.text.words import plain
from firsthand.workspace import MalformedRow, Workspace


def add_items(
    intake: Intake, footage: FootageAdder, path: Path, format: Format, file: ItemFile
) -> None:
    workspace, warnings = intake.workspace, intake.result.warnings
    manifest = manifest_of(path)
    intake.result.reading += [file.reading] if file.reading else []
    malformed = list(file.malformed)
    ready = []
    # The file's own items have no say, so that adding it again can correct a task's spelling.
    own_ids = {item.id for item in file.items}
    tasks = [task for id_, task in workspace.items.tasks().items() if id_ not in own_ids]
    for read in with_one_spelling(file.items, tasks):
        place, recurs = file.places[read.id], read.id in file.prefixed
        own = read.id.removeprefix(f"{read.scenario or 'none'}:") if recurs else read.id
        item = read.model_copy(update={"id": own}) if recurs else read
        with intake.refusing(path, place):
            try:
                ready.append((place, recurs, item, footage.link(item, path.parent)))
            except BadRow as fault:
                about = {"video": item.clip.video, "question": item.question}
                why = fault.code, fault.detail
                malformed.append(Malformed(own, item.scenario, place, *why, about, **about))
    for row in malformed:
        intake.refuse(path, f"{row.place}: {row.detail} ({row.code})")

    if manifest:
        carry_treatments(intake, path, manifest, (item for *_, item in ready))
    stored, linked = [], []
    doubted: defaultdict[str, list[str]] = defaultdict(list)
    with workspace.db.transaction():
        for place, recurs, read, item in ready:
            with intake.refusing(path, place):
                item = _named(intake, item, recurs=recurs)
                intake.protect(item.source)
                revision = file_revisions.reconcile(workspace, item, path)
                intake.count(file_revisions.store(workspace, revision, path), _counted_as(item))
                if revision.warning:
                    doubted[revision.warning].append(item.id)
                stored.append(read)
                linked.append(item)
                with format.blamed():
                    doubts = list(format.doubts(item))
                for doubt in (*scenario_faults(item), *doubts):
                    doubted[str(doubt)].append(item.id)
        _keep_apart(workspace, path, malformed, stored)
        note_item_wearers(intake, path, linked)
    warnings += [f"{path.name}: {doubt}: {some(ids)}" for doubt, ids in doubted.items()]


def _counted_as(item: Item) -> str:
    if item.is_source_question:
        return "questions"
    return columns_of(item.kind).counted_as or f"{item.kind}_items"


def _named(intake: Intake, item: Item, *, recurs: bool) -> Item:
    """The item under an id that is unique here: with its scenario first, if the id recurs."""
    items = intake.workspace.items
    prefixed = f"{item.scenario or 'none'}:{item.id}"
    known = items.get(item.id)
    mine = known is not None and known.scenario == item.scenario
    if not mine and (recurs or known):
        item, known = item.model_copy(update={"id": prefixed}), items.get(prefixed)
    elif not mine and (earlier := items.get(prefixed)):
        item, known = item.model_copy(update={"id": prefixed}), earlier
    if known and known.kind != item.kind:
        raise ValueError(f"id {item.id!r} is taken by an item of kind {known.kind}; give another")
    if known and known.source != item.source:
        if (known.clip, plain(known.question)) != (item.clip, plain(item.question)):
            raise ValueError(
                f"id {item.id!r} is taken by an item of {known.source!r}; give it another, "
                f"or revise that item with --source {known.source}"
            )
        # A copy of a file under a new name must not slip out from under its source's settings.
        item = item if intake.source else item.model_copy(update={"source": known.source})
    return item


def _keep_apart(
    workspace: Workspace, path: Path, malformed: Sequence[Malformed], stored: Sequence[Item]
) -> None:
    """Store the malformed rows, and forget earlier ones that the `stored` items correct.

    A row's key does not depend on its file's name, so a copy of the file does not count twice.
    """
    rows = {}
    seen: Counter[str] = Counter()
    for row in malformed:
        what = digest(row.item, row.code, repr(row.fields or (path.name, row.place)))
        seen[what] += 1
        about = row.item, row.scenario, row.place, row.code, row.detail, path.name
        rows[f"{what}-{seen[what]}"] = MalformedRow(*about), _corrections(row)
    marks = {
        _mark(item.scenario, *facts)
        for item in (stored if workspace.items.malformed() else ())
        for facts in (
            (item.id, None, None),
            (item.id, item.clip.video, None),
            (item.id, None, item.question),
            (None, item.clip.video, item.question),
        )
    }
    workspace.items.put_malformed(digest(str(path.resolve())), rows, marks)


def _corrections(row: Malformed) -> list[str]:
    """The hashes by which an item in another file is recognised as this row, corrected.

    The id alone is not enough, as many files count from 1. It is no help at all for a duplicate id,
    which is corrected by changing it.
    """
    if row.item is None or row.code == "duplicate-id":
        return [_mark(row.scenario, None, row.video, row.question)]
    by_question = [_mark(row.scenario, row.item, None, row.question)] if row.question else []
    return [_mark(row.scenario, row.item, row.video, None), *by_question]


def _mark(scenario: str | None, id_: str | None, video: str | None, question: str | None) -> str:
    return digest(scenario, id_, video, question)
