"""A view's name means the same in every command."""

import re
from pathlib import Path

import pytest
from support.records import item

from firsthand.evaluate import CONDITIONS, VIEWS, dry_run, evaluate, read_benchmark
from firsthand.evaluate.views import ALL_VIEWS, view_for
from firsthand.media import probe
from firsthand.schemas import Clip
from firsthand.sources import write_items

MODEL = "gemini:gemini-4-hydrogen"


@pytest.fixture
def items(footage):
    asked = item(clip=Clip(video="a.mp4", start=1, end=3), lines=["Tea is ready."])
    write_items(footage / "items.jsonl", [asked])
    return footage / "items.jsonl"


def test_no_name_stands_for_two_views():
    shared = set(CONDITIONS) & set(ALL_VIEWS)
    assert {"full", "no-sound", "pictures-only"} <= shared
    assert all(view_for(item(), name) == name for name in shared)
    assert len({view._replace(description="") for view in ALL_VIEWS.values()}) == len(ALL_VIEWS)


def test_the_manual_lists_every_view_and_whether_the_audit_takes_it():
    manual = (Path(__file__).parents[2] / "docs" / "models.md").read_text()
    table = manual.partition("| View |")[2].partition("\n\n")[0]
    rows = dict(re.findall(r"^\| `([\w-]+)` \|[^|]+\| ?(\w*)", table, re.MULTILINE))
    assert rows == {name: "Yes" if name in VIEWS else "" for name in ALL_VIEWS}


def test_video_only_has_sound_and_the_old_flag_that_mutes_says_so(hosted, service, cli, items):
    workspace = hosted("gemini", concurrency=1)

    def has_sound():
        (sent := items.with_name("sent.mp4")).write_bytes(service.uploads[-1])
        return probe(sent).has_audio

    audited = cli(workspace, "audit", items, "--model", MODEL, "--view", "video-only", "--json")
    assert ("video-only" in audited.json["ran"], has_sound()) == (True, True)

    muted = cli(workspace, "evaluate", items, "--model", MODEL, "--pictures-only", "--json")
    assert (muted.json["setup"]["condition"], has_sound()) == ("pictures-only", False)
    assert "deprecated" not in muted.err
    assert not any("Tea is ready" in call.text for call in service.calls)

    calls = len(service.calls)
    old = cli(workspace, "evaluate", items, "--model", MODEL, "--video-only", "--json")
    assert (old.json["setup"]["condition"], len(service.calls)) == ("video-only", calls)
    assert "use `pictures-only`" in old.err


def test_python_takes_the_old_condition_and_the_views_own_names(hosted, items):
    workspace, benchmark = hosted("gemini"), read_benchmark(items)
    with pytest.warns(DeprecationWarning, match="pictures-only") as warned:
        results = evaluate(workspace, benchmark, MODEL, conditions=["video-only", "dialogue-only"])
    assert [result.run.setup["condition"] for result in results] == ["video-only", "text-only"]
    assert __file__ in [warning.filename for warning in warned]
    assert dry_run(workspace, benchmark, MODEL, condition="pictures-only").calls == 0
