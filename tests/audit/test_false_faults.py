"""Fair items, as published benchmarks have them, beside the faulty ones that they resemble."""

import pytest
from support.records import row, write_rows

from firsthand.audit import audit, from_files
from firsthand.audit.faults import faults
from firsthand.audit.folds import clusters_of
from firsthand.evaluate import read_benchmark
from firsthand.schemas import seeded
from firsthand.sources import add, read_items
from firsthand.text.words import mentions

OPEN = {"kind": "open", "options": None}


@pytest.fixture
def read(tmp_path):
    return lambda rows: from_files([write_rows(tmp_path / "items.jsonl", rows)])


@pytest.fixture
def codes(read):
    def found(*rows):
        numbered = [row(f"q{number}", **fields) for number, fields in enumerate(rows)]
        return [fault.code for fault in faults(read(numbered))]

    return found


def asking(question, answer, *wrong):
    return {"question": question, "options": [answer, *wrong], "answer": "A"}


@pytest.mark.parametrize(
    "fields",
    [
        asking("Which is set?", "5 mW", "5 MW", "-5 mW"),
        asking("In which order?", "a b c", "b a c", "b c a"),
        asking("In which order?", "A then B", "B then A", "A > B", "B > A"),
        asking("Is the hatch open?", "The hatch is open.", "The hatch is shut."),
        asking("Is there tea in the pot?", "No, there is no tea in the pot.", "Yes, it is full."),
        asking("Is the lamp on or off?", "The lamp is off.", "The lamp is on."),
        asking("How many nails are there?", "so many", "one", "none"),
        asking("What happens to the light?", "lights up", "breaks"),
        asking("What does the child do after the man waves?", "waves", "sits"),
        asking("Is the cup on the shelf?", "on the shelf", "under the shelf"),
        asking("What do I write after 5?", "-5", "7", "9"),
        asking("Which caption fits the video?", "a dog runs", "a cat sleeps"),
        asking("What is lifted when the caption 'heave' appears?", "a crate", "a rope"),
        OPEN | {"question": "Is the oven door open?", "answer": "Yes, the oven door is open."},
    ],
)
def test_a_fair_item_has_no_fault(codes, fields):
    assert codes(fields) == []


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        (asking("Where?", "Open the door.", "open the door", "sit"), "duplicate-options"),
        (asking("Where?", "In a fridge.", "inside the refrigerator"), "options-mean-the-same"),
        (
            asking("Where is it after I shut the drawers?", "in the drawer", "up"),
            "answer-given-away",
        ),
        (asking("What does the caption say I hold?", "a fork", "a pen"), "mentions-caption"),
        (asking("What is it, by the video's caption?", "a fork", "a pen"), "mentions-caption"),
        (OPEN | {"question": "What is the red van?", "answer": "A red van"}, "answer-given-away"),
    ],
)
def test_a_faulty_item_has_one(codes, fields, code):
    assert codes(fields) == [code]


@pytest.mark.parametrize(("task", "expected"), [("rule", []), ("need", ["answer-given-away"])])
def test_a_rule_may_name_an_option_for_each_case(codes, task, expected):
    rule = "If you have the jar, label the lid. If you have the other one, give it a rub."
    asked = asking("What should I do?", "Label the lid", "Wipe the tray", "Oil the tray")
    asked |= {"scenario": "multimodal_grounded", "set": "s", "task": task}
    asked |= {"dialogue": ["Ann: Any jobs?", f"Bo: {rule}", "Ann: Will do.", "Bo: Lovely."]}
    sibling = asked | {"answer": "B", "start": 5, "end": 9}
    assert codes(asked, sibling) == expected


def test_a_dialogue_names_a_number_only_with_its_sign():
    said = ["It shows 5.", "It shows -5.", "It shows 5.5."]
    assert [mentions(text, "5", ["-5"]) for text in said] == [True, False, False]
    assert [mentions(text, "-5", ["5"]) for text in said] == [False, True, False]


@pytest.mark.parametrize("column", ["end", "realtime", "time_stamp", "hint"])
def test_the_same_question_at_another_moment_is_no_copy(codes, column):
    now = asking("How many cups are out?", "a few", "lots") | {"start": 0, "end": 900, column: 20}
    assert codes(now, now | {column: 80}, now | {column: 300, "answer": "B"}) == []
    assert codes(now, now | {"note": "again"}) == ["near-duplicate"]
    assert codes(now, now | {"answer": "B"}) == ["conflicting-answers"]


def test_files_that_name_no_videos_share_none(tmp_path):
    def files(**more):
        rows = [{"id": 1} | asking("What is held?", "a fork", "a pen") | more]
        return from_files([write_rows(tmp_path / f"{n}.jsonl", rows) for n in ("train", "test")])

    assert "video-in-two-splits" not in [fault.code for fault in faults(files())]
    assert "video-in-two-splits" in [fault.code for fault in faults(files(video="a.mp4"))]


def test_shared_options_do_not_make_two_questions_one(codes):
    options = "both at the same moment", "a gull lands on the mast", "the ferry leaves its berth"
    first = asking("Which event is first?", *options)
    assert codes(first, asking("Which event is second?", *options)) == []
    assert codes(first, asking("Which is the first event?", *options)) == ["near-duplicate"]


def test_an_item_with_a_repeated_option_is_a_fault_but_counts(workspace, tmp_path):
    rows = [row("q1"), row("q2", options=["red", "blue", "red"], answer="C"), row("q3")]
    path = write_rows(tmp_path / "items.jsonl", [r | {"video": r["id"]} for r in rows])
    result = audit(from_files([path]))
    assert [(fault.item, fault.code) for fault in result.faults] == [("q2", "duplicate-options")]
    assert (result.items, result.probed) == (3, 3)
    scored = read_benchmark(path)
    assert ([item.id for item in scored.items], scored.skipped) == (["q1", "q2", "q3"], {})
    assert scored.items[1].letter(scored.items[1].answer) == "C"
    assert [item.id for item in read_items(path).items] == ["q1", "q3"]
    assert len(add(workspace, [path]).refused) == 1


def test_an_answer_in_words_is_the_option_with_its_spelling(read):
    rows = [
        row(f"q{n}", options=["5 mW", "5 MW"], answer=a) for n, a in enumerate(["5 MW.", "5 mw"])
    ]
    found = read(rows)
    assert [item.letter(item.answer) for item in found.items] == ["B"]
    assert [fault.item for fault in found.refused] == ["q1"]


def test_tasks_that_differ_in_case_are_one_across_files(workspace, tmp_path):
    first = write_rows(tmp_path / "first.jsonl", [row("q1", task="Object State")])
    second = write_rows(tmp_path / "second.jsonl", [row("q2", task="object  state")])
    assert {item.task for item in from_files([first, second]).items} == {"Object State"}
    add(workspace, [first])
    add(workspace, [second])
    assert set(workspace.items.tasks().values()) == {"Object State"}
    add(workspace, [write_rows(first, [row("q1", task="state"), row("q2", task="State")])])
    add(workspace, [write_rows(first, [row("q1", task="STATE"), row("q2", task="STATE")])])
    assert set(workspace.items.tasks().values()) == {"STATE"}


def test_a_word_is_measured_against_the_chance_of_its_own_items(read):
    rng, things = seeded("mixed"), [f"thing{n}" for n in range(50)]
    options = [["yes", "no"] if n < 100 else rng.sample(things, 8) for n in range(300)]
    rows = [
        row(f"q{n}", video=f"v{n}", options=own, answer=own[n % len(own)])
        for n, own in enumerate(options)
    ]
    group = audit(read(rows)).groups["all"]
    assert (group.chance, group.giveaways) == (pytest.approx(0.25), [])


def test_many_small_scenarios_do_not_hide_a_shortcut(read):
    rows = [row(f"q{n}", video=f"v{n}", scenario=f"room {n % 8}", answer="A") for n in range(80)]
    result = audit(read(rows))
    assert (result.result, result.failed) == ("fail", ["small scenarios together"])
    fair = [own | {"answer": "ABC"[n // 8 % 3]} for n, own in enumerate(rows)]
    assert "small scenarios together" not in audit(read(fair)).groups


def test_videos_with_the_same_rare_wording_share_a_fold(read):
    pair = asking("Which way does the tram go?", "left", "right", "nowhere")
    rows = [row("q0", video="tram", **pair), row("q1", video="tram", question="What colour?")]
    rows += [row("q2", video="tram-reversed", **pair | {"options": ["right", "left", "nowhere"]})]
    rows += [row(f"t{n}", video=f"v{n}", question="What did I fill?") for n in range(80)]
    clusters = clusters_of(read(rows).items)
    assert (len(set(clusters[:3])), len(set(clusters))) == (1, 81)
