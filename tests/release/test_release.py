import json
from collections import Counter

import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.published import all_text
from support.records import TEAM, cast, item, row, write_rows

from firsthand.media import probe
from firsthand.release import check, folder_writer, release
from firsthand.release.splits import assign_splits, ties
from firsthand.schemas import Clip, FirsthandError
from firsthand.sources import add, release_tables
from firsthand.sources.release_tables import read_rows
from firsthand.sources.release_tables import write_rows as write_table

TALK = [{"speaker": "A", "text": "Nice day."}]


def voted(workspace, footage, videos="abcdef", each=4, **fields):
    rows = [
        row(f"{video}{n}", video=str(footage / f"{video}.mp4"), scenario="xy"[n % 2], dialogue=TALK)
        for video in videos
        for n in range(each)
    ]
    add(workspace, [write_rows(footage / "own.jsonl", rows)])
    for fresh in rows:
        cast(workspace, workspace.items.get(fresh["id"]), **fields)
    return workspace


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def splits_of(folder):
    tables = {p.stem.removeprefix("choice_"): read_rows(p) for p in folder.glob("*.parquet")}
    return {r["id"]: split for split, rows in tables.items() for r in rows}


def test_only_accepted_and_corrected_items_are_released(workspace, footage):
    rows = [
        row(name, dialogue=TALK) for name in ("kept", "mended", "unfit", "split", "typed", "due")
    ]
    add(workspace, [write_rows(footage / "own.jsonl", rows)])
    kept, mended, unfit, split, typed, due = workspace.items.all()
    a, b, c, _ = (option.id for option in kept.options)
    cast(workspace, kept, [a, a, b])
    cast(workspace, mended, [c, c, a])
    cast(workspace, unfit, fits=False)
    cast(workspace, split, [a, b, c])
    cast(workspace, typed, ["none"] * 3, typed="a bucket")
    cast(workspace, due, [a, a])
    made = release(workspace, "1.0")
    assert made.left_out == {"rejected": 1, "disputed": 2, "pending": 1}
    rows = pq.read_table(made.path / "choice_test.parquet").to_pylist()
    answers = {r["id"]: (r["verdict"], r["options"]["ABCD".index(r["answer"])]) for r in rows}
    assert answers == {"kept": ("accepted", "a kettle"), "mended": ("corrected", "a pan")}
    assert check(made.path).ok


def test_positions_are_balanced_and_nothing_private_is_released(workspace, footage, tmp_path):
    voted(workspace, footage, comment="ask ben about it")
    made = release(workspace, "1", allow_failed_audit=True)  # every answer is the kettle
    rows = read_rows(made.path / "choice_test.parquet")
    assert set(Counter((r["scenario"], r["answer"]) for r in rows).values()) == {3}
    public = all_text(made.path)
    for private in [str(tmp_path), "lab.example", "ask ben", *(f'"{name}"' for name in TEAM)]:
        assert private not in public
    assert not (made.path / "videos").exists()


def test_the_card_and_croissant_state_a_language_that_is_set(workspace, footage):
    workspace.set("construct", "language", value="Brazilian Portuguese")
    made = release(voted(workspace, footage, "a", each=2), "1").path
    assert '\nlanguage:\n  - "pt"\n' in (made / "README.md").read_text()
    assert json.loads((made / "croissant.json").read_text())["inLanguage"] == "pt-BR"


def test_the_same_workspace_gives_the_same_bytes(workspace, footage):
    workspace.set("sources", "footage", "redistribute", value=True)
    first = release(voted(workspace, footage, "ab"), "1").path
    before = contents(first)
    first.rename(workspace.root / "moved")
    for clip in workspace.media.rglob("*.mp4"):
        clip.unlink()
    assert contents(release(workspace, "1").path) == before
    clip = read_rows(first / "choice_test.parquet")[0]["file_name"]
    assert probe(first / clip).duration == pytest.approx(4, abs=0.05)


@pytest.mark.parametrize("version", ["v1", "V1", "../up", ".partial", ""])
def test_an_existing_or_unsafe_version_is_refused(workspace, footage, version):
    release(voted(workspace, footage, "a"), "v1")
    before = contents(workspace.releases)
    with pytest.raises(FirsthandError, match=r"exists|cannot name"):
        release(workspace, version)
    assert contents(workspace.releases) == before


def test_a_malformed_item_is_refused(workspace, footage):
    voted(workspace, footage, "a")
    workspace.db.run("UPDATE items SET body = replace(body, 'a jug', 'A kettle.') WHERE id = 'a1'")
    with pytest.raises(FirsthandError, match=r"item a1.*duplicate-options"):
        release(workspace, "1")
    assert list(workspace.releases.iterdir()) == []


def test_a_failure_midway_leaves_no_release(workspace, footage, monkeypatch):
    voted(workspace, footage, "a")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(folder_writer, "render_card", lambda *_: 1 / 0)
        release(workspace, "1")
    assert list(workspace.releases.iterdir()) == []
    assert release(workspace, "1").items == 4


def test_unvoted_items_go_out_only_when_the_settings_say_so(workspace, footage):
    rows = [row(scenario="off-topic", dialogue=TALK)]
    add(workspace, [write_rows(footage / "own.jsonl", rows)])
    with pytest.raises(FirsthandError, match="1 pending"):
        release(workspace, "1")
    workspace.set("release", "unverified", value=["off-topic"])
    folder = release(workspace, "1").path
    assert read_rows(folder / "choice_test.parquet")[0]["verdict"] == "unverified"
    assert "No person verified" in (folder / "README.md").read_text()


def test_the_card_says_who_voted_and_keeps_names_as_text(workspace, footage):
    workspace.set("name", value='Our "set": <script>|x')
    card = (release(voted(workspace, footage, "a"), "1").path / "README.md").read_text()
    assert "No person verified" not in card
    assert "12 by people" in card
    assert '# Our "set": \\<script\\>\\|x 1' in card
    voted(workspace, footage, "b", cast_by="simulation")
    card = (release(workspace, "2").path / "README.md").read_text()
    assert "Not all votes came from people" in card


def test_a_recording_keeps_its_split_in_later_versions(workspace, footage):
    workspace.set("release", "splits", value={"train": 0.5, "test": 0.5})
    first = splits_of(release(voted(workspace, footage, "abcd"), "1").path)
    assert Counter(first.values()) == {"train": 8, "test": 8}
    workspace.set("release", "splits", value={"train": 0.9, "test": 0.1})
    workspace.set("seed", value=5)
    second = splits_of(release(voted(workspace, footage, "ef"), "2", allow_failed_audit=True).path)
    assert second.items() > first.items()
    assert len({(id_[0], split) for id_, split in second.items()}) == 6


@given(st.lists(st.tuples(st.integers(0, 12), st.integers(0, 30)), min_size=1, max_size=40))
def test_nothing_shared_crosses_a_split(links):
    items = [
        item(f"i{n}", clip=Clip(video="v", recording=str(video), end=1), question_id=str(question))
        for n, (video, question) in enumerate(links)
    ]
    placed = assign_splits(items, {"train": 0.7, "test": 0.3}, {}, 0)
    homes = {(key, placed[i.id]) for i in items for key in ties(i)}
    assert len(homes) == len({key for key, _ in homes})


def test_shares_hold_within_each_scenario():
    items = [
        item(f"i{n}", scenario="xy"[n < 20], clip=Clip(video="v", recording=str(n), end=1))
        for n in range(100)
    ]
    placed = assign_splits(items, {"train": 0.8, "test": 0.2}, {}, 0)
    assert Counter(i.scenario for i in items if placed[i.id] == "test") == {"x": 16, "y": 4}


def edit_first_row(**changes):
    def edit(folder):
        rows = read_rows(folder / "choice_test.parquet")
        other = read_rows(folder / "choice_train.parquet")[0]
        rows[0] |= {k: v(rows[0], other) if callable(v) else v for k, v in changes.items()}
        write_table(folder / "choice_test.parquet", rows)

    return edit


@pytest.mark.parametrize(
    ("damage", "code"),
    [
        (lambda folder: (folder / "README.md").write_text("better"), "changed-file"),
        (lambda folder: (folder / "choice_test.parquet").unlink(), "missing-file"),
        (lambda folder: (folder / "notes.txt").touch(), "unlisted-file"),
        (lambda folder: (folder / "choice_test.parquet").write_text("x"), "unreadable"),
        (lambda folder: (folder / "votes.jsonl").write_text("[]"), "unreadable"),
        (edit_first_row(answer="E"), "answer-not-an-option"),
        (edit_first_row(answer=lambda r, _: "AB"[r["answer"] == "A"]), "wrong-verdict"),
        (edit_first_row(question=None), "malformed-item"),
        (edit_first_row(id=lambda _, other: other["id"]), "duplicate-id"),
        (edit_first_row(recording=lambda _, other: other["recording"]), "split-leak"),
    ],
)
def test_check_finds_damage(workspace, footage, cli, damage, code):
    workspace.set("release", "splits", value={"train": 0.5, "test": 0.5})
    folder = release(voted(workspace, footage, "ab"), "1").path
    (folder / ".DS_Store").touch()
    assert cli("check", folder).code == 0
    damage(folder)
    result = cli("check", folder, "--json")
    assert result.code == 1
    assert code in [fault["code"] for fault in result.json["faults"]]


@pytest.mark.parametrize(
    ("manifest", "message"),
    [(None, "not a release"), ("{", "damaged"), (json.dumps({"format": 99}), "newer firsthand")],
)
def test_check_refuses_what_is_no_release(tmp_path, cli, manifest, message):
    if manifest:
        (tmp_path / "manifest.json").write_text(manifest)
    result = cli("check", tmp_path)
    assert (result.code, message in result.err) == (2, True)


@pytest.mark.parametrize("local_only", [False, True])
def test_footage_that_a_local_only_item_shows_is_not_bundled(workspace, footage, local_only):
    voted(workspace, footage, "a")
    workspace.set("sources", "footage", "redistribute", value=True)
    (source,) = {item.source for item in workspace.items.all()}
    assert source != "footage"
    workspace.set("sources", source, "local_only", value=local_only)
    assert release(workspace, "1").clips == (not local_only)


def test_a_table_of_several_row_groups_reads_back_whole(workspace, footage, monkeypatch):
    monkeypatch.setattr(release_tables, "_ROW_GROUP", 3)
    table = release(voted(workspace, footage, "a"), "1").path / "choice_test.parquet"
    assert pq.read_metadata(table).num_row_groups == 2
    assert len({own["id"] for own in read_rows(table)}) == 4
