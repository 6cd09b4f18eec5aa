"""The demo as a user gets it: installed from a wheel, outside the checkout.

Its models are scripted here, since the real ones would take most of the suite's time. They run in
`make demo` and in tests/models/test_local.py.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from support.drawn import pixels_of
from uv import find_uv_bin

from firsthand.media import read_frames
from firsthand.schemas import SCENARIOS

CHECKOUT = Path(__file__).parents[2]


@pytest.mark.slow
def test_the_installed_demo_ends_in_a_release_with_all_five_scenarios(tmp_path, hosted):
    workspace = hosted(name="out")
    workspace.set("construct", "screen", value=False)  # the scripted watcher cannot see
    (workspace.root / ".firsthand-demo").touch()  # the demo goes on in a folder of its own
    site = tmp_path / "site"
    install = [
        "pip",
        "install",
        "--no-deps",
        "--python",
        sys.executable,
        "--target",
        site,
        CHECKOUT,
    ]
    subprocess.run([find_uv_bin(), *install], check=True, capture_output=True)

    def python(*arguments):
        env = os.environ | {"PYTHONPATH": str(site)}
        return subprocess.check_output(
            [sys.executable, *arguments], cwd=tmp_path, env=env, text=True
        )

    assert python("-c", "import firsthand; print(firsthand.__file__)").startswith(str(site))
    ran = json.loads(python("-m", "firsthand", "demo", "out", "--json"))
    folder = Path(ran["release"])
    rows = pq.read_table(folder / "choice_test.parquet").to_pylist()
    assert {row["scenario"] for row in rows} == set(SCENARIOS)
    assert all((folder / row["file_name"]).exists() for row in rows)
    assert ran["verified"]["cast_by"] == {"simulation": 57}
    assert json.loads((folder / "audit.json").read_text())["assurance"] == "proven"
    assert "No person verified this release" in ran["notice"]
    assert "No person verified this release" in (folder / "README.md").read_text()
    scores = ran["evaluated"]
    assert (scores["items"], len(scores["runs"])) == (len(rows), 2)
    assert sum("without distractor" in run["name"] for run in scores["runs"]) == 1
    assert [run["unanswered"] for run in scores["runs"]] == [0, 0]
    assert json.loads(python("-m", "firsthand", "check", str(folder), "--json"))["ok"]


@pytest.mark.slow
@pytest.mark.long
def test_with_no_local_models_the_demo_asks_questions_and_proves_them(tmp_path, cli, monkeypatch):
    monkeypatch.setattr("firsthand.demo.pipeline.find_spec", lambda name: None)
    assert "need the `local` extra" in cli("demo", tmp_path / "out", "--recipe", "sound").err
    ran = cli("demo", tmp_path / "out", "--json").json
    folder = Path(ran["release"])
    assert ran["checked"]["ok"]
    assert json.loads((folder / "audit.json").read_text())["assurance"] == "proven"
    assert {run["accuracy"]["value"] for run in ran["evaluated"]["runs"]} == {0.25}
    rows = pq.read_table(folder / "choice_test.parquet").to_pylist()
    assert len(rows) == 16
    for row in rows:
        (frame,) = read_frames(folder / row["file_name"], [1.5])
        answer = row["options"]["ABCD".index(row["answer"])]
        seen = max(row["options"], key=lambda own: pixels_of(own, frame.jpeg))
        assert pixels_of(answer, frame.jpeg) > 500
        assert seen == answer or {seen, answer} == {"The carrot", "The basketball"}  # one orange


def test_the_demo_keeps_out_of_a_real_workspace(workspace, cli):
    result = cli("demo", workspace.root)
    assert (result.code, "not empty" in result.err) == (2, True)


def test_a_folder_without_videos_is_refused_before_any_work(tmp_path, cli):
    result = cli("demo", tmp_path / "out", "--videos", tmp_path)
    assert (result.code, "no video files" in result.err) == (2, True)
    assert not (tmp_path / "out").exists()
