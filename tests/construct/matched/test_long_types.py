"""Questions across minutes, judged by what the made-up narration knows of itself."""

import pytest
from support.narration import write_table

from firsthand.construct import construct
from firsthand.recipes.questions import Questions
from firsthand.schemas import seeded, sets_of
from firsthand.sources import add

THINGS = (
    "kettle onion lemon fork bread carrot apple whisk grater melon hammer stapler candle wallet "
    "banana helmet pillow battery magnet whistle ladder trumpet camera blanket potato razor"
)
PLACES = ["in the fridge", "on the shelf", "in the sink", "on the stool", "in the oven"]
LONG = "last-place", "which-first"


def narrate(workspace, videos="ab", count=260):
    rows = []
    for video in videos:
        rng = seeded("long", video)
        for n in range(count):
            verb, thing = rng.choice(["take", "shake", "put"]), rng.choice(THINGS.split())
            place = rng.choice(PLACES) if verb == "put" else ""
            row = {"video": video, "start": 6 * n, "end": 6 * n + 2, "wearer": f"w-{video}"}
            text = f"{verb} the {thing} {place}".strip()
            rows.append(row | {"text": text, "thing": thing, "place": place})
    assert not add(workspace, [write_table(workspace.root.parent / "long.csv", rows)]).refused
    return rows


def shown(rows, item):
    clip = item.clip
    own = (row for row in rows if row["video"] == clip.video)
    return [row for row in own if row["end"] > clip.start and row["start"] < clip.end]


def true_options(rows, item):
    """By option, the line that makes it true."""
    lines, options = shown(rows, item), {o.text.lower(): o.id for o in item.options}
    if item.task == "which-first":
        done = [row for row in lines if row["text"] in options]
        assert len({row["text"] for row in done}) > 1, "there is nothing to put in order"
        return {options[done[0]["text"]]: done[0]}
    last = {row["thing"]: row for row in lines}.values()
    forms = [(f"Where did I last leave the {row['thing']}?", row["place"], row) for row in last] + [
        (f"Which of these did I leave {row['place']}?", f"the {row['thing']}", row) for row in last
    ]
    return {
        options[text]: row
        for asked, text, row in forms
        if asked == item.question and text in options
    }


def test_each_option_is_true_of_one_clip_and_lies_well_before_its_end(workspace):
    rows = narrate(workspace, "abcd")
    construct(workspace, Questions(types=LONG))
    items = workspace.items.all()
    assert {item.question[:20] for item in items} == {
        "Where did I last lea",
        "Which of these did I",
    }
    for item in items:
        ((answer, row),) = true_options(rows, item).items()
        assert (answer, (row["start"], row["end"])) == (item.answer, item.answer_span)
        assert item.clip.end - item.clip.start == 120
    for task in LONG:
        places = [i.answer_span[0] - i.clip.start for i in items if i.task == task]
        assert 12 <= min(places) < 25
        assert 55 < max(places) <= 84
    for siblings in sets_of(items).values():
        assert len({item.answer for item in siblings}) == len(siblings) == 4


@pytest.mark.parametrize("after", ["take it", "move the tray", "wash the jug"])
def test_a_thing_that_may_have_moved_is_not_asked_about(workspace, tmp_path, after):
    def lines(video, place, then):
        said = [(40, f"put the jug {place}"), (70, then), (200, "open the door")]
        return [{"video": video, "start": at, "end": at + 2, "text": text} for at, text in said]

    others = [row for n in range(3) for row in lines(f"v{n}", PLACES[n], "open the window")]
    for then, count in ((after, 0), ("open the window", 4)):
        rows = others + lines("last", "on the tray", then)
        add(workspace, [write_table(tmp_path / "jug.csv", rows)])
        assert construct(workspace, Questions(types=["last-place"])).total == count


def test_a_workspace_without_the_setting_gets_none(workspace):
    narrate(workspace, "a", 120)
    file = workspace.root / "firsthand.toml"
    file.write_text(file.read_text().replace("long_clip_seconds", "# long_clip_seconds"))
    with type(workspace)(workspace.root) as earlier:
        made = construct(earlier, "questions").made
        assert made
        assert not made.keys() & LONG
        assert construct(earlier, Questions(types=LONG)).made


def test_recordings_that_are_not_held_give_the_same_items(workspace, monkeypatch):
    narrate(workspace, "abc", 40)
    monkeypatch.setattr("firsthand.construct.matched.matcher._MOST_HELD", 0)
    monkeypatch.setattr("firsthand.construct.scheduler._MOST_HELD", 0)
    result = construct(workspace, "questions")
    assert sum(result.made.values()) == result.total == len(workspace.items.ids()) > 100
    monkeypatch.undo()
    assert not construct(workspace, "questions").made


def test_a_limit_is_spread_over_wearers_and_a_choice_is_kept(workspace, tmp_path):
    rows = narrate(workspace, "abcde", 60)
    write_table(tmp_path / "w.csv", [row | {"wearer": row["video"] == "e"} for row in rows])
    add(workspace, [tmp_path / "w.csv"])
    construct(workspace, "questions", limit=8)
    first = workspace.items.all()
    assert sum(item.clip.video == "e" for item in first) == 4
    construct(workspace, "questions", videos=["b"], start=100, end=200)
    chosen = workspace.items.all()[len(first) :]
    assert {item.clip.video for item in chosen} == {"b"}
    assert all(100 <= item.clip.start < item.clip.end <= 200 for item in chosen)
