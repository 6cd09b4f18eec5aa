import os
import shutil
import signal
import subprocess
import sys

import pytest
from support.published import files_of, verified

from firsthand.release import check, release
from firsthand.schemas import FirsthandError
from firsthand.schemas.manifest import seal_holds

# Imports are paid once. Each child is then killed as it opens, or renames a folder to, one path.
KILLER = """
import os, signal, sys
from pathlib import Path
from firsthand.release import release
from firsthand.workspace import Workspace

root = Path(sys.argv[1])
for moment in sys.argv[2:]:
    if not (child := os.fork()):
        def watch(event, arguments):
            path = str(arguments[event == "os.rename"]) if event in ("open", "os.rename") else ""
            if path.endswith(moment):
                os.kill(os.getpid(), signal.SIGKILL)
        with Workspace(root) as workspace:
            sys.addaudithook(watch)
            release(workspace, "1")
        os._exit(0)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    print(status, *((root / "releases" / name).exists() for name in ("1", "private/1")), flush=True)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork and SIGKILL")
def test_a_kill_leaves_no_half_release(workspace, footage):
    workspace.set("release", "withhold", value=["test"])
    verified(workspace, footage, ["a1"])
    moments = ["public/README.md", "releases/1"]
    command = [sys.executable, "-c", KILLER, workspace.root, *moments]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    killed = -signal.SIGKILL
    assert lines == [f"{killed} False False", f"{killed} False True"]
    assert check(workspace.releases / "private" / "1").ok

    made = release(workspace, "1")
    assert check(made.path).ok and check(made.private).ok
    assert sorted(path.name for path in workspace.releases.iterdir()) == ["1", "private"]


def test_a_twin_is_kept_when_its_release_was_moved_away(workspace, footage):
    workspace.set("release", "withhold", value=["test"])
    made = release(verified(workspace, footage, ["a1"]), "1")
    made.path.rename(workspace.root / "published")
    before = files_of(made.private)
    for version, cause in (("1", "exists"), ("Private", "cannot name")):
        with pytest.raises(FirsthandError, match=cause):
            release(workspace, version)
    assert files_of(made.private) == before


def flipped(data, place):
    return data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :] if data else b" "


def test_check_catches_one_changed_byte_in_any_file(workspace, footage):
    workspace.set("sources", "footage", "redistribute", value=True)
    folder = release(verified(workspace, footage, ["a1"], end=1), "1").path
    files = files_of(folder)
    assert any(name.startswith("videos/") for name in files)
    for name, data in files.items():
        place = data.index(b'"seed": 0') + 8 if name == "manifest.json" else len(data) // 2
        (folder / name).write_bytes(flipped(data, place))
        assert (name, "changed-file") in [(f.place, f.code) for f in check(folder).faults]
        (folder / name).write_bytes(data)
    assert check(folder).ok
    manifest = files["manifest.json"]
    assert not any(seal_holds(flipped(manifest, place)) for place in range(len(manifest)))


@pytest.mark.parametrize("place", ["logs/twin", pytest.param(".twin", marks=pytest.mark.long)])
@pytest.mark.parametrize("put", [shutil.copytree, os.symlink])
def test_a_private_twin_inside_a_release_is_found(workspace, footage, place, put):
    workspace.set("release", "withhold", value=["test"])
    made = release(verified(workspace, footage, ["a1"]), "1")
    (made.path / "logs").mkdir()
    (made.path / "logs" / "run.json").write_text("{}")
    assert check(made.path).ok
    put(made.private, made.path / place)
    assert {fault.code for fault in check(made.path).faults} == {"unlisted-file"}


@pytest.mark.parametrize("name", ["votes.jsonl", "choice_test.parquet"])
def test_a_file_that_has_grown_is_not_read(workspace, footage, name):
    folder = release(verified(workspace, footage, ["a1"]), "1").path
    os.truncate(folder / name, 2**40)  # sparse, and more than any memory
    assert [(fault.place, fault.code) for fault in check(folder).faults] == [(name, "changed-file")]
