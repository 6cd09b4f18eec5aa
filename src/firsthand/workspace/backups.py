"""`backup`: copy all that cannot be made again, while other commands run.

A backup is itself a workspace, so there is no restore step.
"""

import os
import shutil
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from firsthand.schemas import FirsthandError, Progress, quiet
from firsthand.workspace.folder import SETTINGS_FILE, STORE_FILE, Workspace

BACKUPS = "backups"
FOLDERS = (
    *("prompts", "forms", "plans", "plots", "scripts"),
    *("generated", "runs", "diagnoses", "adapters"),
)
STUDIO, STUDIO_DATABASE = "label-studio", "label_studio.sqlite3"
_STUDIO_SCRATCH = (f"{STUDIO_DATABASE}*", "export", "server.log", "ready", "new")
_SCRATCH = ("*.partial", ".encoding-*", ".clips")
_MADE_AGAIN = ("media", "report.html")


@dataclass(frozen=True)
class Backup:
    """`held` names what is at the top of it. `left_out` says what is not in it, and why."""

    path: Path
    bytes: int
    held: list[str]
    left_out: list[str]
    same_disk: bool


def backup(
    workspace: Workspace, out: Path | str | None = None, progress: Progress = quiet
) -> Backup:
    """Write a backup, whole or not at all, that only its owner can read.

    Args:
        workspace: The workspace to copy. Other commands may go on using it.
        out: A new folder, or an existing one in which to make a dated folder. The default is
            `backups/` in the workspace.
        progress: Told of each part that is copied.
    """
    target = _target(workspace, out)
    with workspace.exclusive("backup"):
        # Named after the workspace, so that the next backup clears what a killed one left.
        partial = target.with_name(f".{workspace.db.identity()}.partial")
        shutil.rmtree(partial, ignore_errors=True)
        try:
            partial.mkdir(0o700, parents=True)
            _copy_workspace(workspace.root, partial, progress)
            size = _seal(partial)
            partial.rename(target)
        except (OSError, sqlite3.Error) as error:
            cause = getattr(error, "strerror", None) or error
            place = getattr(error, "filename", None) or target
            raise FirsthandError(
                f"{place}: {cause}. No backup was made. Check the permissions and the free space."
            ) from None
        finally:
            shutil.rmtree(partial, ignore_errors=True)
    _sync(target.parent)
    held = sorted(path.name for path in target.glob("[!.]*"))
    same_disk = target.stat().st_dev == workspace.root.stat().st_dev
    return Backup(target, size, held, list(_left_out(workspace, target, held)), same_disk)


def _target(workspace: Workspace, out: Path | str | None) -> Path:
    root = workspace.root
    target = root / BACKUPS if out is None else Path(out).resolve()
    if out is None or (target.is_dir() and not (target / SETTINGS_FILE).exists()):
        target /= f"{root.name}-{datetime.now(UTC):%Y%m%d-%H%M%S}"
    if target.exists():
        raise FirsthandError(f"{target}: exists, and is never replaced. Name a new folder.")
    for name in (*FOLDERS, "releases", "media", STUDIO):
        if target.is_relative_to((root / name).resolve()):
            raise FirsthandError(f"{target}: is in the workspace's {name}/. Name another folder.")
    return target


def _copy_workspace(root: Path, out: Path, progress: Progress) -> None:
    """Each part is copied before those that it refers to, as they are written the other way round:
    tasks and releases rest on the store, and the store on videos, passwords and `local_only`."""
    (out / ".gitignore").write_text("*\n")
    if (root / STUDIO / STUDIO_DATABASE).exists():
        progress("Copying Label Studio's database")
        _snapshot(root / STUDIO / STUDIO_DATABASE, out / STUDIO / STUDIO_DATABASE)
    for path in _releases(root / "releases"):
        progress(f"Copying release {path.name}")
        _copy(path, out / path.relative_to(root))
    progress("Copying the store")
    _snapshot(root / STORE_FILE, out / STORE_FILE)
    for name in FOLDERS:
        progress(f"Copying {name}/")
        _copy(root / name, out / name)
    _copy(root / STUDIO, out / STUDIO, _STUDIO_SCRATCH)
    _copy(root / SETTINGS_FILE, out / SETTINGS_FILE)


def _releases(folder: Path) -> list[Path]:
    """A private twin appears just before its release, and must not be taken without it."""
    twins = set(folder.glob("private/*"))
    with suppress(FileNotFoundError):
        twins.discard(folder / "private" / (folder / ".partial" / "version").read_text())
    public = [path for path in folder.glob("[!.]*") if path.name != "private"]
    return sorted({*public, *twins, *(folder / "private" / path.name for path in public)})


def _snapshot(database: Path, out: Path) -> None:
    """The database as of one moment, whoever is writing to it."""
    out.parent.mkdir(exist_ok=True)
    with closing(sqlite3.connect(database)) as source, closing(sqlite3.connect(out)) as copy:
        source.backup(copy)
        if copy.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
            raise FirsthandError(f"{database}: damaged. No backup was made; keep the earlier ones.")


def _copy(path: Path, out: Path, without: Collection[str] = ()) -> None:
    """Links are followed. What another command removes meanwhile is passed over."""
    if path.is_dir():
        for inner in sorted(path.iterdir()):
            if not any(map(inner.match, (*_SCRATCH, *without))):
                _copy(inner, out / inner.name)
    elif path.is_file():
        out.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError):
            shutil.copyfile(path, out)


def _seal(folder: Path) -> int:
    """Make it private, and put it on the disk. Gives its size."""
    paths = [*folder.rglob("*"), folder]
    for path in paths:
        with suppress(PermissionError):  # a FAT drive has no permissions
            path.chmod(0o700 if path.is_dir() else 0o600)
        _sync(path)
    return sum(path.stat().st_size for path in paths if path.is_file())


def _sync(path: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _left_out(workspace: Workspace, target: Path, held: Collection[str]) -> Iterator[str]:
    root, annotate = workspace.root, workspace.settings.annotate
    if sources := sum(r.source != "generated" for r in workspace.footage.all().values()):
        recordings = "1 recording" if sources == 1 else f"{sources:,} recordings"
        yield f"source footage ({recordings}): keep your own copy"
    yield "cut clips, other caches and report.html: they are made again"
    if annotate.url:
        yield f"the Label Studio at {annotate.url}: `annotate pull` first, to have its votes"
    elif annotate.database:
        yield "Label Studio's PostgreSQL database: `annotate pull` first, or use pg_dump"
    known = {*held, *FOLDERS, *_MADE_AGAIN, "releases", STUDIO, BACKUPS}
    others = [
        path.name
        for path in sorted(root.glob("[!.]*"))
        if not (path.name in known or path.match(f"{STORE_FILE}-*") or target.is_relative_to(path))
    ]
    if others:
        more = f" and {len(others) - 8:,} more" if len(others) > 8 else ""
        yield f"your own files in the workspace: {', '.join(others[:8])}{more}"
