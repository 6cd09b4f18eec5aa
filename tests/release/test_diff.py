import shutil

from support.published import files_of, rows_of, verified
from support.records import OPTIONS, cast

from firsthand.release import diff, release
from firsthand.release.version_diff import compare, contents_of
from firsthand.sources import edit, withdraw


def test_each_kind_of_change_is_listed_once(workspace, footage, cli, tmp_path):
    ids = ["a-gone", "a-asked", "a-answer", "a-typo", "a-order", "a-same"]
    old = release(verified(workspace, footage, ids), "1.0").path
    withdraw(workspace, ["a-gone"])
    cast(workspace, edit(workspace, "a-asked", question="What did I fill first?"))
    cast(workspace, edit(workspace, "a-answer", answer="a pan"))
    cast(workspace, edit(workspace, "a-typo", options={"A": "the kettle"}))
    verified(workspace, footage, ["a-order"], options=OPTIONS[::-1], answer="a kettle")
    verified(workspace, footage, ["b-new"])
    assert cli(workspace, "release", "1.1", "--note", "- Fixes <b>one</b> key.").code == 0

    found = cli(workspace, "diff", "1.0", "1.1", "--json").json
    assert (found["added"], found["removed"]) == (["b-new"], ["a-gone"])
    assert (found["reworded"], found["reanswered"]) == (["a-asked", "a-typo"], ["a-answer"])
    assert "a-order" in found["reordered"]
    assert (found["comparable"], found["splits"]["test"]["unchanged"]) == (False, 2)

    copies = [shutil.copytree(old.with_name(v), tmp_path / v) for v in ("1.0", "1.1")]
    assert "a-answer: from 'a kettle' to 'a pan'" in cli("diff", *copies).out
    card = (copies[1] / "README.md").read_text()
    assert "## Changes since 1.0\n\n\\- Fixes \\<b\\>one\\</b\\> key." in card
    assert "| test | 6 | 6 | no | 1 added, 1 removed, 2 reworded, 1 re-answered |" in card

    missing = cli(workspace, "diff", "1.0", "2")
    assert (missing.code, "The versions are 1.0, 1.1" in missing.err) == (2, True)


def test_scores_are_judged_split_by_split(workspace, footage):
    workspace.set("release", "splits", value={"train": 0.5, "test": 0.5})
    old = release(verified(workspace, footage), "1").path
    trained = next(id_ for id_, row in rows_of(old).items() if row["split"] == "train")
    withdraw(workspace, [trained])
    found = diff(old, release(workspace, "2").path)
    assert {name: s.comparable for name, s in found.splits.items()} == {
        "test": True,
        "train": False,
    }
    before = contents_of(old)
    after = before._replace(rows=before.rows | {trained: before.rows[trained] | {"split": "test"}})
    moved = compare(before, after)
    assert (moved.moved, moved.added, moved.splits["test"].comparable) == ([trained], [], False)


def test_a_version_made_again_has_the_same_bytes_whatever_came_after(workspace, footage):
    workspace.set("release", "withhold", value=["test"])
    verified(workspace, footage, ["a1"])
    *_, second, third = (release(workspace, name) for name in ("z", "y", "x"))
    assert (third.changes.old, third.changes.comparable) == ("y", True)
    before = files_of(workspace.releases)
    shutil.rmtree(second.path)
    shutil.rmtree(second.private)
    release(workspace, "y")
    assert files_of(workspace.releases) == before
