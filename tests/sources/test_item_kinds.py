"""Plain files of open, decision and episode items."""

import json
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.kinds import GESTURE, ROWS
from support.records import decision_item, episode_item, open_item, write_rows

from firsthand.schemas import SILENCE, Clip, Edit, Inset, Oracle, Origin, Turn
from firsthand.schemas.task_taxonomy import SOUND_TASKS
from firsthand.sources import add, read_items, write_items
from firsthand.verify import judge

EVERY = [row for rows in ROWS.values() for row in rows]
PAN, CALM = ROWS["decision"]
(TEA,) = ROWS["episode"]


@pytest.fixture
def read(tmp_path):
    return lambda *rows: read_items(write_rows(tmp_path / "rows.jsonl", rows))


def test_each_kind_reads_whole(read):
    pick, knocks, pan, calm, tea = read(*EVERY).items
    assert (pick.kind, knocks.kind, knocks.alternatives) == (
        "choice",
        "open",
        ("A baker's dozen.",),
    )
    assert (pan.kind, pan.answer, pan.oracle) == ("decision", "speak", Oracle(**PAN["oracle"]))
    assert (pan.scenario, pan.dialogue[0].time) == ("video_grounded_on_topic", 0.25)
    assert (calm.answer, calm.scenario) == ("quiet", "no_assistance")
    assert (tea.kind, tea.goal, tea.answer) == ("episode", "Make tea.", "Rinse the teapot.")
    assert tea.turns[0].proposed == ("Swill it out.", "Dance.")
    assert tea.turns[1].answers == (SILENCE,)
    edit = Edit(cuts=((1.2, 2.7),), mode="picture", inset=Inset(video="f.mp4", end=0.3))
    assert tea.turns[1].clip == Clip(video="e.mp4", start=1, end=3, edit=edit)


def test_json_and_parquet_give_the_same_items(read, tmp_path):
    (tmp_path / "rows.json").write_text(json.dumps(EVERY, indent=1))
    columns = {name: [row.get(name) for row in EVERY] for row in EVERY for name in row}
    pq.write_table(pa.table(columns), tmp_path / "rows.parquet")
    for name in ("rows.json", "rows.parquet"):
        assert read_items(tmp_path / name).items == read(*EVERY).items


def test_decision_items_in_a_flat_csv(read, tmp_path):
    (path := tmp_path / "rows.csv").write_text(
        "ID;Video;End;Scenario;Dialogue;Need;Time;Issue;Evidence;Steps;seed;generated_by\n"
        "pan-on-topic;c.mp4;2;On topic;[0:00.25] User: Nearly done.;Non safety;1,75;"
        'The pan boils over.;Foam climbs the rim.;"Lower the heat.\r\nLift the lid.";'
        "A kitchen, where milk spills.;veo-test\n"
        "calm;d.mp4;0,5;no_assistance;;None;;;;;;\n"
    )
    assert read_items(path).items == read(PAN, CALM).items


def test_a_row_with_an_empty_need_is_told_so(tmp_path):
    (path := tmp_path / "rows.csv").write_text("id,video,need\nd1,a.mp4,\n")
    assert read_items(path).malformed[0].detail.startswith("no need")


def edited(**edit):
    return TEA | {"turns": [TEA["turns"][0] | {"edit": edit}]}


@pytest.mark.parametrize(
    ("row", "code", "cause"),
    [
        (CALM | {"need": "urgent"}, "malformed-row", "safety, non-safety, none"),
        (CALM | {"need": None, "kind": "decision", "answer": "speak"}, "no-answer", "no need"),
        (CALM | {"answer": "speak"}, "malformed-row", "the answer is quiet"),
        (CALM | {"time": 0.2}, "malformed-row", "no time"),
        (CALM | {"need": "safety"}, "malformed-row", "no_assistance"),
        (PAN | {"end": 1}, "time-outside-clip", "clip's start"),
        (PAN | {"time": 1}, "malformed-row", "both a column"),
        (PAN | {"oracle": {"need": "safety", "when": 1}}, "malformed-row", "no 'when'"),
        (TEA | {"turns": []}, "malformed-row", "turns is empty"),
        (TEA | {"answer": "Another."}, "malformed-row", "of the first"),
        (TEA | {"video": None}, "malformed-row", "turn 1 needs a video"),
        (edited(cuts=[1, 2]), "malformed-row", "[start, end]"),
        (edited(cuts=[[2, 1]]), "empty-span", "a cut"),
        (edited(mode="sung"), "malformed-row", "mode"),
        (edited(inset={"end": 1}), "malformed-row", "inset needs a video"),
    ],
)
def test_a_bad_row_says_why(read, row, code, cause):
    (found,) = read(row, ROWS["choice"][0]).malformed
    assert found.code == code
    assert cause in found.detail


TEXT = st.text(st.characters(categories=["L", "N", "P", "Zs"]), max_size=9).map(str.strip)
WORDS = TEXT.filter(bool) | st.sampled_from(['["a"]', "[1]", "{x", "a\nb"])
TIME = st.integers(0, 4000).map(lambda millis: millis / 1000)


@given(WORDS, WORDS, TIME, st.booleans())
def test_items_of_any_kind_read_back_equal(tmp_path_factory, first, second, time, plain):
    inset = Inset(video="g.mp4", recording="g" * 64, start=time)
    edit = Edit() if plain else Edit(cuts=((time, 5),), card=first, prompt=second, inset=inset)
    clip = Clip(video="a.mp4", recording="r" * 64, end=4, edit=edit)
    shared = {"clip": clip, "origin": Origin(recipe="any"), "extra": {"heard": plain}}
    oracle = Oracle(need="safety", time=time, issue=first, steps=(first, second))
    decision = decision_item(dialogue=(Turn(speaker=first, text=second, time=time),), **shared)
    items = [
        open_item(answer=first, alternatives=tuple({second} - {first}), **shared),
        decision.model_copy(update={"oracle": oracle}),
        episode_item(goal=first, proposed=(second,), **shared),
    ]
    write_items(path := tmp_path_factory.getbasetemp() / "kinds.jsonl", items)
    assert read_items(path).items == items


def test_they_link_to_footage_and_wait_for_votes(workspace, footage, tmp_path, cli):
    gesture = (footage / "f.mp4").rename(tmp_path / "f.mp4")
    result = cli(workspace, "add", write_rows(footage / "own.jsonl", EVERY[1:]), "--json").json
    assert result["kinds"] == {"videos": 4, "open_items": 1, "decision_items": 2, "episodes": 1}
    assert "No footage for 1 of the items: f.mp4" in result["warnings"][0]
    assert result["next"].endswith("annotate serve")

    assert add(workspace, [gesture]).updated == 1
    assert len(workspace.items.get("tea").turns[1].clip.recordings) == 2
    assert [entry.verdict.name for entry in judge(workspace)] == ["pending"] * 4
    write_items(tmp_path / "out.jsonl", workspace.items.all())
    assert add(workspace, [tmp_path / "out.jsonl"]).unchanged == 4


def test_a_time_or_an_inset_beyond_its_footage_is_kept_apart(workspace, footage):
    late = PAN | {"end": None, "oracle": {"need": "safety", "time": 9}}
    long = edited(**GESTURE | {"inset": {"video": "f.mp4", "start": 7}})
    assert len(add(workspace, [write_rows(footage / "own.jsonl", [late, long])]).refused) == 2
    codes = [row.code for row in workspace.items.malformed()]
    assert codes == ["time-outside-clip", "span-outside-video"]


def test_egosound_imports_whole_as_the_seven_tasks(shared, workspace):
    result = add(workspace, [shared / "benchmarks" / "egosound_egoblind.json"])
    items = workspace.items.all()
    assert (result.refused, result.kinds) == ([], {"open_items": 4969})
    assert {item.task for item in items} == set(SOUND_TASKS)
    # All but "Entire video" and the like give ranges, in order.
    ranges = Counter(len(item.extra.get("evidence", ())) for item in items)
    assert ranges[1] > 4900 and ranges[2]
    assert all(":" not in item.extra["timestamp"] for item in items if "evidence" not in item.extra)
