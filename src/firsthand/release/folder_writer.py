"""One folder of a version: the public one, or its private twin."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from firsthand.audit import Audit
from firsthand.data_cards import Edition, render_card
from firsthand.release import withheld_answers
from firsthand.release.audit_files import write_audit
from firsthand.release.clips import bundled_names
from firsthand.release.dataset_loaders import write_loaders
from firsthand.release.manifest_writer import write_manifest
from firsthand.release.released_votes import (
    JsonLine,
    write_agreement,
    write_first_round,
    write_human_answers,
    write_votes,
)
from firsthand.schemas import (
    Clip,
    Item,
)
from firsthand.schemas.manifest import Split
from firsthand.sources.cells import Fields
from firsthand.sources.release_tables import table_name, write_rows
from firsthand.verify import Judged
from firsthand.workspace import Workspace


@dataclass(frozen=True)
class VersionContents:
    """All that a version's public folder and its private twin are written from.

    `placed` gives each item's split, and `aliases` the ids that some are released under.
    """

    name: str
    judged: Sequence[Judged]
    rows: Mapping[str, list[Fields]]
    tables: Mapping[str, Split]
    clips: Mapping[Clip, Path]
    audit: Audit
    placed: Mapping[str, str]
    aliases: Mapping[str, str]
    human: Sequence[JsonLine]
    members: Mapping[str, Sequence[Item]]


def write_folder(
    workspace: Workspace, folder: Path, made: VersionContents, edition: Edition
) -> None:
    """Withheld answers are taken out first, so no later step can let them through."""
    rows, tables, audited, voted = made.rows, dict(made.tables), made.audit, made.judged
    placed, human = made.placed, made.human
    if edition.blanked:
        for name in edition.withheld:
            tables[name] = tables[name].model_copy(update={"withheld": True})
        rows = {
            name: withheld_answers.public_rows(workspace, split, withheld=tables[name].withheld)
            for name, split in rows.items()
        }
        audited = withheld_answers.public_audit(audited)
        # An item that is left out may be a variant of a withheld one, or join its split later.
        shown = {id_ for id_, name in placed.items() if not tables[name].withheld}
        voted = [entry for entry in voted if entry.item.id in shown]
        human = [line for line in human if line["id"] in shown]

    folder.mkdir(parents=True)
    if edition.blanked:
        hidden = (row for name in edition.withheld for row in made.rows[name])
        edition = edition._replace(lists_recordings=withheld_answers.list_footage(folder, hidden))
    clips = bundled_names(made.clips.values())
    for clip, name in clips.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(clip, folder / name)
    for name, split in tables.items():
        for kind in split.kinds:
            write_rows(
                folder / table_name(kind, name), [r for r in rows[name] if r["kind"] == kind]
            )
    write_votes(workspace, folder, voted, made.aliases)
    write_agreement(workspace, folder, made.judged, placed)
    if not edition.blanked:
        write_first_round(workspace, folder, made.judged)
    if human:
        write_human_answers(folder, human, made.aliases)
    write_audit(folder, audited)
    card = render_card(
        workspace, made.name, made.judged, placed, tables, len(clips), audited, edition, made.human
    )
    (folder / "README.md").write_text(card, encoding="utf-8", newline="\n")
    released = [entry for entry in made.judged if entry.item.id in placed]
    write_loaders(
        workspace, folder, made.name, tables, rows, made.members, released, audited, made.human
    )
    write_manifest(workspace, folder, made.name, tables, edition, (e.item for e in released))
