"""Every reader refuses a file past the limits in docs/inputs.md, with its name and no trace."""

import json
import os
from functools import partial

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.records import row, write_rows

from firsthand.annotate import import_votes
from firsthand.evaluate.runs import load_run
from firsthand.recipes.assist.episode_plans import read_plan
from firsthand.recipes.decision.seeds import read_seeds
from firsthand.schemas import FirsthandError
from firsthand.sources import add, ego4d_narration, parquet_size, read_items, table
from firsthand.sources.predictions import read_predictions
from firsthand.sources.release_tables import read_manifest, read_rows
from firsthand.sources.vote_files import read_votes
from firsthand.workspace import Workspace

HEADER = "id,video,question,options,answer,reply,scene,event,need,item,annotator,label"
HEADER += ",key,annotation_id\n"
DEEP = "[" * 100_000 + "]" * 100_000
MEGABYTE = "x" * 2**20


def sparse(path, size=2**30 + 1):
    path.touch()
    os.truncate(path, size)


def repeated(count):
    return pa.DictionaryArray.from_arrays(pa.array([0] * count), [MEGABYTE])


def parquet(path, column, **options):
    options = {"compression": "zstd", "store_schema": False} | options
    pq.write_table(pa.table({"question": column}), path, **options)


TABLES = {
    "large.csv": (sparse, "1 GiB"),
    "large.parquet": (sparse, "1 GiB"),
    "deep.json": (lambda p: p.write_text(DEEP), "deeper than the limit of 32"),
    "long.csv": (lambda p: p.write_text(HEADER + "," * 10_000_001), "line 2.*characters a row"),
    "long.tsv": (
        lambda p: p.write_text(HEADER.replace(",", "\t") + "x" * 10_000_001),
        "line 2.*characters a row",
    ),
    "wide.csv": (lambda p: p.write_text("," * 20_000 + HEADER), "20,000 columns"),
    "lines.csv": (lambda p: p.write_text(HEADER + "\n" * 5_000_000), "5,000,000 rows"),
    "lines.jsonl": (lambda p: p.write_text("1\n" * 5_000_001), "5,000,000 rows"),
    "rows.parquet": (lambda p: parquet(p, pa.nulls(5_000_001)), "5,000,000 rows"),
    "repeats.parquet": (lambda p: parquet(p, repeated(2000)), "unpacked"),
    "list.parquet": (
        lambda p: parquet(p, pa.ListArray.from_arrays([0, 2000], repeated(2000))),
        "unpacked",
    ),
}


@pytest.mark.parametrize("name", TABLES)
def test_every_reader_of_tables_refuses(workspace, tmp_path, name):
    write, message = TABLES[name]
    write(path := tmp_path / name)
    of_several = [partial(read_votes, [path]), partial(import_votes, workspace, [path])]
    of_one = [partial(read, path) for read in (read_items, read_predictions, read_seeds)]
    for read in (*of_one, *of_several):
        with pytest.raises(FirsthandError, match=f"{name}.*{message}"):
            read()
    assert "limit" in add(workspace, [path]).refused[0].reason


def test_a_parquet_file_of_deltas_is_measured_too(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet_size, "GIB", 2**23)
    deltas = {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}
    parquet(tmp_path / "few.parquet", [MEGABYTE] * 2, **deltas)
    parquet_size.check_parquet(tmp_path / "few.parquet")
    parquet(tmp_path / "many.parquet", [MEGABYTE] * 20, **deltas)
    with pytest.raises(FirsthandError, match="unpacked"):
        parquet_size.check_parquet(tmp_path / "many.parquet")


@pytest.mark.parametrize(
    ("note", "message"),
    [(["x" * 5_000_001] * 2, "characters a row"), (json.loads("[" * 32 + "]" * 32), "deeper")],
    ids=["long", "deep"],
)
def test_one_long_or_deep_record_is_refused_and_the_others_go_in(tmp_path, note, message):
    file = read_items(write_rows(tmp_path / "a.jsonl", [row("q1"), row("q2", note=note)]))
    assert [item.id for item in file.items] == ["q1"]
    assert message in file.malformed[0].detail


def test_an_object_of_many_replies_is_not_one_row(tmp_path):
    replies = {f"q{n}": "x" * 2000 for n in range(table.MAX_ROW // 1000)}
    (tmp_path / "replies.json").write_text(json.dumps(replies))
    assert len(read_predictions(tmp_path / "replies.json").predictions) == len(replies)


@pytest.mark.parametrize(
    ("entry", "message"), [(DEEP, "deeper"), (f'"{MEGABYTE * 3}"', "MiB")], ids=["deep", "long"]
)
def test_narration_is_refused(workspace, tmp_path, monkeypatch, entry, message):
    monkeypatch.setattr(ego4d_narration, "_MAX_VIDEO", 2**21)
    (path := tmp_path / "narration.json").write_text(f'{{"v": {{"narration_pass_1": {entry}}}}}')
    assert message in add(workspace, [path]).refused[0].reason


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"# {MEGABYTE}", "1 MiB"),
        (f"a = {DEEP}", "not valid TOML"),
        ("\n" + "a." * 200_000 + "a = 1", "line 2: nested deeper"),
        ("b = {" + '"a" . ' * 100_000 + "a = 1}", "nested deeper"),
    ],
    ids=["large", "deep", "dotted", "quoted"],
)
def test_settings_and_plans_are_refused(workspace, text, message):
    (path := workspace.root / "firsthand.toml").write_text(text)
    for read in (read_plan, lambda path: Workspace(path.parent)):
        with pytest.raises(FirsthandError, match=f"firsthand.toml.*{message}"):
            read(path)


@pytest.mark.parametrize("write", [sparse, lambda p: p.write_text(DEEP)], ids=["large", "deep"])
def test_runs_and_manifests_are_refused(tmp_path, write):
    write(path := tmp_path / "manifest.json")
    for read in (load_run, lambda path: read_manifest(path.parent)):
        with pytest.raises(FirsthandError, match=r"manifest\.json.*(limit|not a)"):
            read(path)


def test_a_releases_table_is_measured(tmp_path):
    parquet(path := tmp_path / "choice_test.parquet", repeated(2000))
    with pytest.raises(ValueError, match="unpacked"):
        read_rows(path)
