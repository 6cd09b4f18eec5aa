"""Writing `manifest.json`, the last file of a release."""

from collections.abc import Iterable
from pathlib import Path

from firsthand import __version__
from firsthand.data_cards import Edition
from firsthand.schemas import Item, file_digest
from firsthand.schemas.kind_rules import in_kind_order, outside_packages
from firsthand.schemas.manifest import MANIFEST, RELEASE_FORMAT, FileEntry, Manifest, Split
from firsthand.workspace import Workspace


def write_manifest(
    workspace: Workspace,
    folder: Path,
    version: str,
    tables: dict[str, Split],
    edition: Edition,
    items: Iterable[Item],
) -> None:
    """List the folder's files, and how the footage of its `items` is treated."""
    kinds = in_kind_order(kind for split in tables.values() for kind in split.kinds)
    shown = sorted({id_ for item in items for clip in item.clips for id_ in clip.recordings})
    manifest = Manifest(
        format=RELEASE_FORMAT,
        name=workspace.settings.name,
        version=version,
        made_with=f"firsthand {__version__}",
        seed=None if edition.blanked else workspace.settings.seed,
        third_vote=workspace.settings.annotate.third_vote,
        time_tolerance=workspace.settings.annotate.time_tolerance,
        canary=edition.canary,
        private=edition.private,
        plugins=outside_packages(kinds),
        treatments={id_: own for id_ in shown if (own := workspace.footage.treatment(id_))},
        splits=tables,
        files={
            path.relative_to(folder).as_posix(): FileEntry(
                sha256=file_digest(path), bytes=path.stat().st_size
            )
            for path in sorted(folder.rglob("*"))
            if path.is_file()
        },
    )
    (folder / MANIFEST).write_bytes(manifest.sealed())
