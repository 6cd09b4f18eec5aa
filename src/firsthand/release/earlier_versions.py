"""The versions before the one that is being released, read only as far as they are needed."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from firsthand.release.version_diff import VersionRows, compare, contents_of
from firsthand.release.versions import complete, versions
from firsthand.schemas import FirsthandError
from firsthand.schemas.manifest import Split
from firsthand.schemas.release_changes import Changes
from firsthand.sources.cells import Fields
from firsthand.sources.release_tables import read_manifest
from firsthand.workspace import Workspace


class EarlierVersions:
    """`bearing_on_answers` are all of them, with their answers, if any answer is or was withheld.
    One that cannot be read is left out, and gets a line in `warnings`."""

    def __init__(self, workspace: Workspace, version: str) -> None:
        self._releases, self._version = workspace.releases, version
        self._names = versions(workspace, before=version)
        self._read: dict[str, VersionRows | None] = {}
        self.warnings: list[str] = []
        matter = workspace.settings.release.withhold or any(map(self._withholds, self._names))
        found = map(self._rows, self._names) if matter else ()
        self.bearing_on_answers = [rows for rows in found if rows]

    def _withholds(self, name: str) -> bool:
        with suppress(FirsthandError):
            return read_manifest(complete(self._releases, name)).canary is not None
        return True  # it may

    def _rows(self, name: str) -> VersionRows | None:
        if name not in self._read:
            self._read[name] = self._try_to_read(name)
        return self._read[name]

    def _try_to_read(self, name: str) -> VersionRows | None:
        try:
            return contents_of(complete(self._releases, name))
        except FirsthandError as error:
            self.warnings.append(f"An earlier version was not compared with this one. {error}")
            return None

    def changes(
        self, rows: Mapping[str, Sequence[Fields]], tables: Mapping[str, Split]
    ) -> Changes | None:
        """How these splits differ from the previous version, if there is one."""
        if not self._names:
            return None
        last = self._names[-1]
        if not (previous := self._read[last] if last in self._read else self._try_to_read(last)):
            return None
        now = {row["id"]: row | {"split": name} for name, held in rows.items() for row in held}
        return compare(previous, VersionRows(self._version, now, tables))
