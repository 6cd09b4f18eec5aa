"""The paper's folder, which is the user's too: only files that are as we left them are replaced."""

import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from firsthand.schemas import FirsthandError

RECORD = ".firsthand-paper.json"
"""The SHA-256 of each file as it was written."""


class FolderUpdate(NamedTuple):
    current: list[str]
    kept: list[str]
    removed: list[str]


def check_folder(folder: Path, releases: Path) -> None:
    """Before the figures are worked out, which takes a while."""
    if folder.is_relative_to(releases.resolve()):
        raise FirsthandError(f"{folder}: releases are never changed. Name a folder elsewhere.")
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise FirsthandError(f"{nearest}: is not a folder. Name a folder, which may be new.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise FirsthandError(f"{nearest}: cannot be written. Check its permissions.")


def update_folder(folder: Path, files: Mapping[str, bytes]) -> FolderUpdate:
    """Write `files`, and remove our earlier ones that are no longer among them."""
    folder.mkdir(parents=True, exist_ok=True)
    recorded, wanted = _recorded(folder), {name: _hash(data) for name, data in files.items()}
    found = {
        path.name: _hash(path.read_bytes()) if path.is_file() and not path.is_symlink() else "other"
        for path in folder.iterdir()
        if path.name in wanted or path.name in recorded
    }
    kept = sorted(n for n, held in found.items() if held not in (recorded.get(n), wanted.get(n)))
    removed = sorted(found.keys() - wanted.keys() - set(kept))
    current = [name for name in files if name not in kept]
    record = {name: recorded[name] for name in kept if name in recorded}
    record |= {name: wanted[name] for name in current}
    changed = {name: files[name] for name in current if found.get(name) != wanted[name]}
    changed[RECORD] = json.dumps(record, indent=2, sort_keys=True).encode() + b"\n"
    # All are written before any is moved, so that a full disk leaves the folder as it was.
    with TemporaryDirectory(prefix=".partial-", dir=folder) as partial:
        for name, data in changed.items():
            Path(partial, name).write_bytes(data)
        for name in removed:
            (folder / name).unlink()
        for name in changed:
            Path(partial, name).replace(folder / name)
    return FolderUpdate(current, kept, removed)


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _recorded(folder: Path) -> dict[str, str]:
    """Without a sound record, every file that differs is taken for the user's."""
    try:
        record = json.loads((folder / RECORD).read_bytes())
    except (FileNotFoundError, ValueError):
        return {}
    return record if isinstance(record, dict) else {}
