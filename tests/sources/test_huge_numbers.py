"""Numbers that are too long or too large for a parser are refused like any other bad value."""

import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from firsthand.schemas import FirsthandError
from firsthand.sources import add
from firsthand.workspace.settings import parse_settings

NUMBERS = ["9" * 70_000, "9" * 5000, "9" * 400, "1e" + "9" * 30, "1e300", "9" * 70_000 + ".5"]
LAYOUTS = [
    ("jsonl", '{"video": "a", "start": NUMBER, "text": "take cup"}'),
    (
        "json",
        '{"a": {"narration_pass_1": {"narrations": '
        '[{"narration_text": "#C C sits", "timestamp_sec": NUMBER}]}}}',
    ),
    ("csv", "video,start,text\na,NUMBER,take cup\n"),
    ("csv", "video,start,text\na,NUMBER:00:00,take cup\n"),
]


def test_every_layout_is_refused_and_the_process_lives(workspace, tmp_path):
    """In a process of its own, since the fault was a crash of the interpreter."""
    paths = []
    for suffix, layout in LAYOUTS:
        for number in NUMBERS:
            paths.append(tmp_path / f"file{len(paths)}.{suffix}")
            paths[-1].write_text(layout.replace("NUMBER", number))
    command = [Path(sys.executable).with_name("firsthand"), "-C", workspace.root, "add", *paths]
    ran = subprocess.run([*command, "--json"], capture_output=True, text=True, check=False)
    assert ran.returncode > 0
    assert "Traceback" not in ran.stderr
    assert all(path.name in ran.stdout for path in paths)
    assert not workspace.footage.narrated()


@pytest.mark.parametrize(("value", "kind"), [(2**62, pa.duration("s")), (2**31 - 1, pa.date32())])
def test_a_parquet_time_beyond_pythons_is_refused(workspace, tmp_path, value, kind):
    table = pa.table({"video": ["a"], "text": ["take cup"], "start": pa.array([value], kind)})
    pq.write_table(table, tmp_path / "notes.parquet")
    (refused,) = add(workspace, [tmp_path / "notes.parquet"]).refused
    assert "not a readable Parquet file" in refused.reason


def test_a_setting_that_is_too_long_is_refused():
    with pytest.raises(FirsthandError, match="not valid TOML"):
        parse_settings(f"seed = {NUMBERS[0]}", "firsthand.toml")
