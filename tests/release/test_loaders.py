"""A release in the real `datasets` and `mlcroissant`, and the files that it has for harnesses."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from support import records as made
from support.kinds import KINDS, stock_with
from support.releases import stocked
from support.videos import frame_numbers

from firsthand.evaluate import ItemPrompter, parse_answer
from firsthand.models import Model
from firsthand.release import check, cut_clips, release
from firsthand.sources import add
from firsthand.sources.release_tables import from_row, read_rows

pytestmark = [
    pytest.mark.xdist_group("loaders"),  # so that one worker pays for the imports
    pytest.mark.filterwarnings("ignore:ConjunctiveGraph", "ignore:The inplace keyword"),
]
AWKWARD = "Our \"set\": {{ x }}\n---\n# é ''' \\"


@pytest.fixture
def load(tmp_path, monkeypatch):
    import datasets
    import huggingface_hub

    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    cache = str(tmp_path / "cache")
    return lambda folder, *kind: datasets.load_dataset(str(folder), *kind, cache_dir=cache)


def records(folder, name):
    import mlcroissant

    def text(value):
        if isinstance(value, dict):
            return {key.rpartition("/")[2]: text(part) for key, part in value.items()}
        if isinstance(value, list):
            return [text(part) for part in value]
        return value.decode() if isinstance(value, bytes) else value

    dataset = mlcroissant.Dataset(folder / "croissant.json")
    assert not dataset.metadata.issues.errors
    return [text(record) for record in dataset.records(name)]


def bundle(workspace, source="footage"):
    workspace.set("sources", source, "redistribute", value=True)


def test_a_release_without_footage_opens_in_both(workspace, footage, load):
    workspace.set("name", value=AWKWARD)
    workspace.set("release", "splits", value={"no": 0.5, "test": 0.5})
    folder = release(stocked(workspace, footage), "1.0-rc1").path
    loaded = load(folder)
    assert set(loaded) == {"no", "test"}
    for split, rows in loaded.items():
        assert list(rows) == read_rows(folder / f"choice_{split}.parquet")
        assert records(folder, f"choice_{split}") == list(rows)
    assert check(folder).ok


@pytest.mark.parametrize("in_a_folder", [10_000, 4])
def test_bundled_clips_open_as_videos(workspace, footage, load, monkeypatch, in_a_folder):
    import datasets

    monkeypatch.setattr("firsthand.release.clips.MOST_CLIPS_IN_A_FOLDER", in_a_folder)
    bundle(workspace)
    workspace.set("release", "splits", value={"train": 0.5, "test": 0.5})
    folder = release(stocked(workspace, footage), "1.0.0").path
    for split, rows in load(folder).items():
        assert isinstance(rows.features["video"], datasets.Video)
        written = read_rows(folder / f"choice_{split}.parquet")
        assert records(folder, f"choice_{split}") == written
        for row, expected in zip(rows, written, strict=True):
            assert Path(row.pop("video")["path"]) == folder / expected.pop("file_name")
            assert row | {"video": expected["video"]} == expected
    assert check(folder).ok


def test_a_release_with_some_footage_and_no_dialogue_opens_in_both(workspace, footage, load):
    add(workspace, [footage / "a.mp4"], source="open")
    bundle(workspace, "open")
    add(
        workspace,
        [made.write_rows(footage / "bare.jsonl", [made.row("bare", options=["1", "2020-01-02"])])],
    )
    made.cast(workspace, workspace.items.get("bare"))
    folder = release(stocked(workspace, footage, "b"), "1").path
    rows = list(load(folder)["test"])
    assert [r["id"] for r in rows if r["file_name"]] == ["bare"]
    assert [r["id"] for r in rows if not r["dialogue"]] == ["bare"]
    assert records(folder, "choice_test") == rows


def test_two_versions_in_a_row_give_different_rows(workspace, footage, load, tmp_path):
    first = release(stocked(workspace, footage, "a"), "1").path
    assert len(load(first)["test"]) == 3
    second = release(stocked(workspace, footage, "b"), "2").path
    assert len(load(second)["test"]) == 6
    # The same version made again, as a draft or a private twin is, has the same folder name.
    second.rename(tmp_path / "discarded")
    assert len(load(release(stocked(workspace, footage, "c"), "2").path)["test"]) == 9


def test_withheld_answers_are_in_no_loader(workspace, footage, load):
    workspace.set("release", "withhold", value=["test"])
    folder = release(stocked(workspace, footage, "a"), "1").path
    posed = map(json.loads, (folder / "harness/test.jsonl").read_text().splitlines())
    for rows in (load(folder)["test"], records(folder, "choice_test"), posed):
        assert [row["answer"] for row in rows] == [None] * 3
    assert "accuracy" not in (folder / "lmms_eval/firsthand_test.yaml").read_text()
    assert all(load(workspace.releases / "private/1")["test"]["answer"])


def test_responsible_ai_fields_are_stated_or_said_not_to_be(workspace, footage):
    stocked(workspace, footage, "a", cast_by="simulation")
    bare = json.loads((release(workspace, "1").path / "croissant.json").read_text())
    assert not {"license", "creator", "url", "citeAs"} & set(bare)
    for field in ("dataUseCases", "dataSocialImpact", "personalSensitiveInformation"):
        assert bare[f"rai:{field}"].endswith("Not stated by the maintainer.")
    assert "No person verified" in bare["rai:dataLimitations"]
    assert "x 2, y 1" in bare["rai:dataBiases"]
    assert bare["rai:hasSyntheticData"] is True
    assert "9 simulated" in bare["prov:wasGeneratedBy"]["description"]

    said = ["intended_use", "limitations", "consent", "sensitive_content", "social_impact"]
    for setting in [*said, "annotators", "citation", "description", "licence"]:
        workspace.set("release", setting, value=f"{setting} {AWKWARD}")
    workspace.set("release", "creators", value=[AWKWARD])
    workspace.set("release", "homepage", value="https://lab.example/set")
    workspace.set("sources", "footage", "licence", value="cc0-1.0")
    folder = release(workspace, "2").path
    full = json.loads((folder / "croissant.json").read_text())
    assert "Not stated" not in json.dumps(full)
    assert full["rai:dataUseCases"] == f"intended_use {AWKWARD}"
    assert ("footage", "cc0-1.0") in [
        (s["name"], s.get("license")) for s in full["prov:wasDerivedFrom"]
    ]
    assert len(records(folder, "choice_test")) == 3


def test_harnesses_get_our_prompt_and_only_the_span(workspace, footage):
    folder = release(stocked(workspace, footage, "a"), "1").path
    cut_clips(folder, footage)
    poser = ItemPrompter(workspace, None, Model.named(workspace.settings, "openai:large"))
    posed = list(map(json.loads, (folder / "harness/test.jsonl").read_text().splitlines()))
    for row, item in zip(read_rows(folder / "choice_test.parquet"), posed, strict=True):
        ours = poser.request(from_row(row), "full", 0).prompt.messages
        assert item["messages"] == [message._asdict() for message in ours]
        shown = set(frame_numbers(folder / item["clip"]))
        assert shown == set(range(round(row["start"] * 10), round(row["end"] * 10)))


# As lmms-eval loads it, in a Python that has nothing but its standard library.
SCORE = """
import importlib.util, json, sys
spec = importlib.util.spec_from_file_location("utils", sys.argv[1])
spec.loader.exec_module(utils := importlib.util.module_from_spec(spec))
doc, replies = json.load(sys.stdin)
print(json.dumps([utils.process_results(doc, [reply]) for reply in replies]))
"""


def score(folder, row, replies):
    command = [sys.executable, "-I", "-S", "-c", SCORE, folder / "lmms_eval/utils.py"]
    return subprocess.run(command, input=json.dumps([row, replies]), capture_output=True, text=True)


def test_the_carried_parser_reads_as_ours_without_firsthand(workspace, footage):
    folder = release(stocked(workspace, footage, "a"), "1").path
    row = read_rows(folder / "choice_test.parquet")[0]
    assert "firsthand clips" in score(folder, row, ["A"]).stderr
    cut_clips(folder, footage)
    replies = ["The correct answer is (B)", "Answer: C", "Based on the video, D", "a jug", ")", ""]
    replies += ["<think>B</think>A", "A is wrong.\n\nB is wrong.\n\nSo the answer is C.", "A or B"]
    failed = "[LMMS_EVAL_REQUEST_FAILED after 5 retries] The answer is A"
    *scores, failure = json.loads(score(folder, row, [*replies, failed]).stdout)
    indexes = [parse_answer(reply, row["options"]) for reply in replies]
    letters = [None if index is None else "ABCD"[index] for index in indexes]
    assert [s["unparsed"]["picked"] for s in scores] == letters
    assert [s["accuracy"]["score"] for s in scores] == [pick == row["answer"] for pick in letters]
    assert failure["unparsed"]["picked"] is None

    (folder / "logs").mkdir()
    (folder / "logs/run.eval").touch()
    assert list(folder.rglob("*.pyc"))
    assert check(folder).ok


@pytest.mark.parametrize("withhold", [[], ["test"]])
def test_every_kind_opens_in_both(workspace, footage, load, withhold):
    workspace.set("release", "withhold", value=withhold)
    folder = release(stock_with(workspace, footage), "1").path
    assert load(folder)["test"]["kind"] == ["choice"]
    for kind in KINDS:
        written = read_rows(folder / f"{kind}_test.parquet")
        assert list(load(folder, kind)["test"]) == written
        assert records(folder, f"{kind}_test") == written


def test_bundled_clips_of_several_kinds_open_as_videos(workspace, footage, load):
    bundle(workspace)
    folder = release(stock_with(workspace, footage, ["open", "decision"]), "1").path
    for kind in ("open", "decision"):
        written = read_rows(folder / f"{kind}_test.parquet")
        for row, expected in zip(load(folder, kind)["test"], written, strict=True):
            assert Path(row.pop("video")["path"]) == folder / expected.pop("file_name")
            assert row | {"video": expected["video"]} == expected
    # An episode has several clips, so with one the rows name their files instead.
    folder = release(stock_with(workspace, footage, ["episode"]), "2").path
    (row,) = load(folder, "episode")["test"]
    assert [(folder / turn["file_name"]).is_file() for turn in row["turns"]] == [True, True]
