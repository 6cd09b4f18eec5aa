"""A workspace's versions: where they lie, in which order, and how a new one appears whole."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from firsthand.schemas import FirsthandError
from firsthand.schemas.manifest import MANIFEST
from firsthand.workspace import SETTINGS_FILE, Workspace

PRIVATE = "private"
_VERSION = re.compile(r"[A-Za-z0-9]([A-Za-z0-9._+-]{0,62}[A-Za-z0-9])?")


def versions(workspace: Workspace, before: str | None = None) -> list[str]:
    """Those that are in `releases/`, oldest first, as names are free text and give no order.

    With `before`, only those older than it: a version that is made again comes out the same.
    """
    made = list(dict.fromkeys(e.details["version"] for e in workspace.db.events(kind="released")))
    found = {path.parent.name for path in workspace.releases.glob(f"[!.]*/{MANIFEST}")}
    found |= {path.parent.name for path in workspace.releases.glob(f"{PRIVATE}/*/{MANIFEST}")}
    earlier = made[: made.index(before)] if before in made else made
    return sorted(found.difference(made)) + [name for name in earlier if name in found]


def complete(releases: Path, version: str) -> Path:
    """The folder that has a version's answers: its private twin, if it has one."""
    twin = releases / PRIVATE / version
    return twin if twin.is_dir() else releases / version


def find_release(given: str, root: Path, *, answers: bool = False) -> Path:
    """The folder of a release that a user has named.

    Args:
        given: The name of a version of the workspace, or else a path.
        root: The workspace's folder. It need not be a workspace if `given` is a path.
        answers: Return the version's private twin, if it has one.
    """
    releases = root / "releases"
    inside = (root / SETTINGS_FILE).is_file()
    if inside and _VERSION.fullmatch(given):
        folder = complete(releases, given) if answers else releases / given
        if (folder / MANIFEST).is_file():
            return folder
    if Path(given).is_dir():
        return Path(given)
    known = sorted(path.parent.name for path in releases.glob(f"[!.]*/{MANIFEST}") if inside)
    remedy = f"The versions are {', '.join(known)}." if known else "Name a release's folder."
    raise FirsthandError(f"{given}: no such version or folder. {remedy}")


class Stage(NamedTuple):
    """The hidden folders in which a version is written."""

    public: Path
    private: Path
    releases: Path
    version: str

    def publish(self) -> None:
        """Move the folders into place. The private twin goes first, so that a crash never leaves a
        release whose answers are lost.
        """
        if self.private.exists():
            (self.releases / PRIVATE).mkdir(exist_ok=True)
            (self.public.parent / "version").write_text(self.version)
            self.private.rename(self.releases / PRIVATE / self.version)
        self.public.rename(self.releases / self.version)


@contextmanager
def staging(workspace: Workspace, version: str) -> Iterator[Stage]:
    """Give the folders in which to write a version, and remove what is not published at the end.

    It holds the lock on releasing, and refuses a name that is bad or taken.
    """
    if not _VERSION.fullmatch(version) or version.casefold() == PRIVATE:
        raise FirsthandError(f"{version!r} cannot name a version. Use one such as 1.0.0.")
    releases, partial = workspace.releases, workspace.releases / ".partial"
    with workspace.exclusive("release"):
        _clear(partial)
        for path in [*releases.glob("*"), *releases.glob(f"{PRIVATE}/*")]:
            if path.name.casefold() == version.casefold():
                raise FirsthandError(f"{path}: exists, and is never changed. Give a new version.")
        try:
            yield Stage(partial / "public", partial / PRIVATE, releases, version)
        finally:
            _clear(partial)


def _clear(partial: Path) -> None:
    """Remove an unfinished version. If it was stopped after its twin was published and before it
    was itself, remove that twin too.
    """
    marker, twins = partial / "version", partial.parent / PRIVATE
    if marker.exists() and (partial / "public").exists() and not (partial / PRIVATE).exists():
        with suppress(FileNotFoundError):
            (twins / marker.read_text()).rename(partial / PRIVATE)
    marker.unlink(missing_ok=True)  # first, so that a kill during the rest cannot mislead
    shutil.rmtree(partial, ignore_errors=True)
    with suppress(OSError):
        twins.rmdir()
