"""Workspaces and footage that move, change or come from a newer version; and backups."""

import os
import shutil
import sqlite3
from contextlib import closing

import pytest
from faults.harness import contents, stored
from support.records import item

from firsthand.annotate.environment import DATABASE
from firsthand.construct import construct
from firsthand.evaluate.runs import RUNS
from firsthand.recipes.assist.episode_plans import PLANS
from firsthand.recipes.assist.plot_ideas import PLOTS
from firsthand.recipes.decision import video_producer
from firsthand.schemas import FirsthandError, file_digest
from firsthand.sources import add
from firsthand.workspace import Workspace, backup, backups, init


@pytest.fixture
def hashed(monkeypatch):
    """The names of the files that are hashed."""
    names = []
    spy = lambda path: (names.append(path.name), file_digest(path))[1]  # noqa: E731
    monkeypatch.setattr("firsthand.workspace.footage.file_digest", spy)
    return names


def located(root):
    with Workspace(root) as workspace:
        found = {r.name: workspace.footage.locate(r.id) for r in workspace.footage.all().values()}
        assert {r.path for r in workspace.footage.all().values()} == set(map(str, found.values()))
        assert set(workspace.footage.files()) == set(found.values())
        return found


@pytest.mark.parametrize("how", ["moved", "copied", "copied without times"])
def test_footage_inside_beside_and_apart_is_found_after_a_move(tmp_path, footage, hashed, how):
    old, new = tmp_path / "old", tmp_path / "deeper" / "new place"
    with init(old / "bench") as workspace:
        (workspace.root / "generated").mkdir()
        inside = (footage / "a.mp4").rename(workspace.root / "generated" / "a.mp4")
        add(workspace, [inside, (footage / "b.mp4").rename(old / "b.mp4"), footage / "c.mp4"])
    copy = shutil.copyfile if "times" in how else shutil.copy2
    shutil.copytree(old, new, copy_function=copy)
    if how == "moved":
        shutil.rmtree(old)
    hashed.clear()
    for _ in range(2):
        assert located(new / "bench") == {
            "a.mp4": new / "bench" / "generated" / "a.mp4",
            "b.mp4": new / "b.mp4",
            "c.mp4": footage / "c.mp4",
        }
    assert hashed == (["a.mp4", "b.mp4"] if "times" in how else [])


def test_a_moved_workspace_pays_for_nothing_again(hosted, service, footage, tmp_path):
    with hosted() as workspace:
        add(workspace, [(footage / "a.mp4").rename(workspace.root / "a.mp4")])
        construct(workspace, limit=2)
    twin = shutil.copytree(workspace.root, tmp_path / "twin")
    with Workspace(workspace.root) as stayed:
        calls = construct(stayed, limit=4).spent.calls
    shutil.rmtree(workspace.root)
    with Workspace(twin) as moved:
        more = construct(moved, limit=4)
    assert (more.total, more.spent.calls, more.skipped) == (4, calls, {})


@pytest.mark.parametrize("fault", ["moved", "changed"])
def test_lost_footage_is_named_never_used_and_mended_by_add(hosted, service, footage, cli, fault):
    workspace = hosted()
    add(workspace, [footage / "a.mp4"])
    (recording,) = workspace.footage.all()
    (footage / "a.mp4").rename(footage / "elsewhere.mp4")
    if fault == "changed":
        shutil.copyfile(footage / "b.mp4", footage / "a.mp4")
    with pytest.raises(FirsthandError, match=r"a\.mp4: moved or changed.*firsthand add"):
        workspace.footage.locate(recording)
    refused = cli(workspace, "construct", "dialogue")
    assert (refused.code, "moved or changed" in refused.err, service.calls) == (2, True, [])
    assert add(workspace, [footage / "elsewhere.mp4"]).unchanged == 1
    assert construct(workspace, limit=1).total == 1


@pytest.mark.parametrize("newer", ["store", "settings", "store and settings"])
def test_a_newer_workspace_is_refused_and_left_alone(workspace, cli, newer):
    if "store" in newer:
        workspace.db.run("PRAGMA user_version = 999")
    if "settings" in newer:
        with (workspace.root / "firsthand.toml").open("a") as file:
            file.write("\n[holograms]\ndepth = 3\n")
    workspace.close()
    before = contents(workspace.root)
    for command in ("status", "backup", "release 1.0"):
        refused = cli(workspace, *command.split())
        assert (refused.code, "newer firsthand" in refused.err) == (2, True)
        assert ("written by" in refused.err) == ("store" in newer)
    assert contents(workspace.root) == before


def write(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(name)


def test_a_backup_holds_what_cannot_be_made_again_and_names_the_rest(workspace, footage, cli):
    kept = [
        f"{name}/a/b"
        for name in (RUNS, PLANS, PLOTS, video_producer.GENERATED, video_producer._SCRIPTS)
    ]
    kept += ["prompts/p.jinja", "forms/de.toml", "diagnoses/d.json"]
    kept += ["label-studio/credentials.json"]
    kept += ["label-studio/.env", "releases/1/.gitattributes", "releases/private/1/answers"]
    write(workspace.root, *kept, "media/clips/c.mp4", "label-studio/server.log", "notes.txt")
    write(workspace.root, "releases/1/.clips/c.mp4", "runs/.7-7.partial")
    write(workspace.root, "releases/private/2/answers", "releases/.partial/version")
    (workspace.root / "releases/.partial/version").write_text("2")  # as `release` is under way
    add(workspace, [footage / "a.mp4"])
    workspace.set("annotate", "database", value="postgresql://lab@127.0.0.1/studio")

    made = cli(workspace, "backup", "--json").json
    (out,) = workspace.root.glob("backups/*")
    assert made["path"] == str(out)
    files = {path.as_posix() for path in contents(out)} - {".gitignore"}
    assert files == {*kept, "firsthand.toml", "firsthand.sqlite"}
    assert not list(out.rglob(".clips"))
    assert not any(path.stat().st_mode & 0o077 for path in [out, *out.rglob("*")])
    for words in ("1 recording", "clips", "PostgreSQL", "notes.txt"):
        assert words in " ".join(made["left_out"])
    assert backups.STUDIO_DATABASE == DATABASE


def test_a_backup_has_what_is_committed_and_no_more(workspace, tmp_path):
    workspace.items.put(item("in-the-log"))
    with Workspace(workspace.root) as other, other.db.transaction():
        other.items.put(item("uncommitted"))
        made = backup(workspace, tmp_path / "copy")
    assert [id_ for id_, _ in stored(made.path)["items"]] == ["in-the-log"]


def test_a_backup_replaces_nothing(workspace, tmp_path):
    (tmp_path / "disk").mkdir()
    first = backup(workspace, tmp_path / "disk").path
    assert first.parent == tmp_path / "disk"
    for out in (first, workspace.root, first / "firsthand.toml", workspace.releases / "copy"):
        with pytest.raises(FirsthandError, match=r"never replaced|another folder"):
            backup(workspace, out)


def test_a_damaged_store_makes_no_backup(workspace, tmp_path):
    workspace.close()
    with closing(sqlite3.connect(path := workspace.root / "firsthand.sqlite")) as store:
        (page,) = store.execute("SELECT rootpage FROM sqlite_master WHERE name='votes'").fetchone()
        (size,) = store.execute("PRAGMA page_size").fetchone()
    with path.open("r+b") as file:
        os.pwrite(file.fileno(), b"\xff" * size, (page - 1) * size)
    with Workspace(workspace.root) as damaged, pytest.raises(FirsthandError, match="No backup"):
        backup(damaged, tmp_path / "copy")
    assert [path.name for path in tmp_path.iterdir()] == ["bench"]
