"""`construct questions`: matched sets from narration, and from captions."""

import base64
import csv
import json
import re
from collections import Counter, defaultdict

import pytest
from scipy.stats import chisquare
from support.benchmarks import narrated, save
from support.narration import EVERY, lines_of, narrate, write_table
from support.records import cast
from support.service import Outcome
from support.videos import frame_number, make_video

from firsthand.audit import audit, from_workspace
from firsthand.construct import construct, preview
from firsthand.construct.matched.untouched_sets import UntouchedSets
from firsthand.recipes.questions import Questions
from firsthand.schemas import FirsthandError, sets_of
from firsthand.sources import add, edit, withdraw
from firsthand.verify import current_items, judge, status
from firsthand.workspace import init
from firsthand.workspace import items as item_store


def assert_whole(items):
    for siblings in sets_of(items).values():
        assert len({(item.question, item.options) for item in siblings}) == 1
        assert sorted(item.position(item.answer) for item in siblings) == [0, 1, 2, 3]
        assert len({item.clip.end - item.clip.start for item in siblings}) == 1


def assert_one_right_answer(items, lines):
    """By the columns of the narration that firsthand does not read."""
    by_video = defaultdict(list)
    for line in lines:
        by_video[line["video"]].append(line)
    for item in items:
        own = by_video[item.clip.video.removesuffix(".mp4")]
        (true,) = (line for line in own if (line["start"], line["end"]) == item.answer_span)
        until = max(item.clip.end, true["end"])
        seen = [line for line in own if line["start"] < until and line["end"] > item.clip.start]
        key = "place" if item.task == "place" else "thing"
        fits = [
            o.id for o in item.options if any(s[key] and s[key] in o.text.lower() for s in seen)
        ]
        assert fits == [item.answer]
        if item.task == "next-action":
            assert true is next(line for line in own if line["start"] >= item.clip.end)
        else:
            assert item.clip.start <= true["start"] < true["end"] <= item.clip.end


@pytest.mark.parametrize("seed", range(3))
def test_narration_gives_proven_sets_with_no_model_key_or_footage(tmp_path, seed):
    with init(tmp_path / "bench", provider="gemini") as workspace:
        lines = narrate(workspace, count=150, seed=seed)
        foreseen, result = preview(workspace, "questions"), construct(workspace, "questions")
        items = workspace.items.all()
        assert (foreseen.items, foreseen.calls, result.spent.calls) == (len(items), 0, 0)
        assert len(items) > len(lines)
        assert {"next-action", "object", "place"} <= set(result.made)
        assert_whole(items)
        assert_one_right_answer(items, lines)
        assert all(len({i.clip.video for i in own}) == 1 for own in sets_of(items).values())
        found = audit(from_workspace(workspace))
        assert (found.assurance, found.groups["all"].ceiling, found.faults) == ("proven", 0.25, [])
        assert construct(workspace, "questions").made == {}


def test_ids_row_order_and_times_say_nothing_about_the_answer(workspace):
    narrate(workspace, "abcdef", count=200)
    construct(workspace, "questions")
    sets = sets_of(workspace.items.all()).values()
    assert len(sets) > 300
    for order in (lambda item: 0, lambda item: item.id, lambda item: item.clip.start):
        cells = Counter(
            (place, item.position(item.answer))
            for siblings in sets
            for place, item in enumerate(sorted(siblings, key=order))
        )
        assert chisquare([cells[p, a] for p in range(4) for a in range(4)], ddof=6).pvalue > 0.001


def test_what_came_before_and_after_names_its_anchor(workspace, tmp_path):
    things = ["lemon", "whisk", "knife", "melon"]
    said = [text for thing in things for text in (f"wash {thing}", "open drawer", f"cut {thing}")]
    rows = [
        {"video": "a", "start": 2 * n + 20 * (n // 3), "end": 2 * n + 20 * (n // 3) + 1, "text": t}
        for n, t in enumerate(said)
    ]
    add(workspace, [write_table(tmp_path / "notes.csv", rows)])
    workspace.set("construct", "question_types", value=["before", "after"])
    construct(workspace, "questions")
    assert {(i.question, i.text_of(i.answer)) for i in workspace.items.all()} == {
        (f"What did I do just {when} opening the drawer?", f"{verb} the {thing}")
        for when, verb in (("before", "Wash"), ("after", "Cut"))
        for thing in things
    }


def test_ego4d_has_moments_and_two_narrators(workspace, tmp_path):
    lines = lines_of("a", 80)
    passes = {
        f"narration_pass_{n}": narrated(
            *((own["start"] + n / 4, f"#C C moves the {own['thing']}") for own in lines)
        )
        for n in (1, 2)
    }
    add(workspace, [save(tmp_path / "narration.json", {"Uid-1": passes})])
    assert construct(workspace, "questions").total >= 60
    assert_whole(items := workspace.items.all())
    asked = [(item.task, item.answer_span) for item in items]
    firsts = {round(line["start"] + 0.25, 3) for line in lines}
    assert len(set(asked)) == len(asked) and {span[0] for _, span in asked} <= firsts
    assert {item.clip.video for item in items} == {"Uid-1"}


def test_the_limit_rounds_up_to_whole_sets_and_spreads_over_recordings(workspace):
    narrate(workspace, "abc")
    assert [construct(workspace, "questions", limit=n).total for n in (9, 12, 13)] == [12, 12, 16]
    assert {item.clip.video for item in workspace.items.all()} == set("abc")


def test_short_recordings_share_sets_but_never_across_splits(workspace, footage):
    things = dict(
        zip("abcdef", ["lemon", "whisk", "knife", "melon", "towel", "bread"], strict=True)
    )
    rows = [{"video": v, "start": 1, "end": 2, "text": f"take {t}"} for v, t in things.items()]
    add(workspace, [footage, write_table(footage / "notes.csv", rows)])
    placed = dict(zip(workspace.footage.all(), ["train", "test", *["train"] * 4], strict=True))
    for recording, split in placed.items():
        workspace.db.note("splits", f"recording:{recording}", split)
    assert construct(workspace, "questions").total == 4
    assert {placed[item.clip.recording] for item in workspace.items.all()} == {"train"}


def test_too_little_to_ask_says_what_a_set_needs(workspace, cli, tmp_path):
    assert "narration" in cli(workspace, "construct", "questions").err
    rows = [{"video": "a", "start": n, "end": n + 1, "text": "take lemon"} for n in range(30)]
    add(workspace, [write_table(tmp_path / "notes.csv", rows)])
    result = cli(workspace, "construct", "questions")
    assert (result.code, "four different actions" in result.err) == (1, True)


@pytest.mark.parametrize("fate", ["rejected", "corrected", "withdrawn"])
def test_a_set_that_lost_a_sibling_is_topped_up_and_the_rest_keep_their_votes(workspace, fate):
    lines = narrate(workspace, count=200)
    workspace.set("construct", "question_types", value=["object"])
    construct(workspace, "questions", limit=4)
    lost, *others = workspace.items.all()
    edit(workspace, lost.id, question="Which one was it?")
    lost, *others = workspace.items.all()
    for other in others:
        cast(workspace, other)
    if fate == "withdrawn":
        withdraw(workspace, [lost.id])
    else:
        cast(workspace, lost, [others[0].answer] * 3, fits=fate == "corrected")
    assert preview(workspace, "questions", limit=4).items == 1
    assert "Topped up" in construct(workspace, "questions", limit=4).notes[0]
    *same, new = workspace.items.all()
    assert same == [lost, *others]
    assert (new.answer, new.clip != lost.clip) == (lost.answer, True)
    assert_whole([new, *others])
    assert_one_right_answer([new], lines)
    assert construct(workspace, "questions", limit=4).made == {}


def test_a_top_up_keeps_to_the_chosen_video_and_span(workspace):
    narrate(workspace, "ab", count=200)
    workspace.set("construct", "question_types", value=["object"])
    construct(workspace, "questions", limit=4, videos="a")
    lost, kept, *_ = workspace.items.all()
    withdraw(workspace, [lost.id])
    assert preview(workspace, "questions", limit=3).items == 1
    assert construct(workspace, "questions", limit=3, videos="b").made == {}
    narrow = {"start": kept.clip.start, "end": kept.clip.end}
    result = construct(workspace, "questions", limit=3, videos="a", **narrow)
    assert (result.made, "no other clip: 1" in result.notes[0]) == ({}, True)
    assert construct(workspace, "questions", limit=3, videos="a").made == {"object": 1}


def test_a_rerun_reads_only_sets_that_were_touched_and_makes_the_same(workspace, monkeypatch):
    narrate(workspace, "abc", count=60)
    construct(workspace, "questions", limit=24)
    lost = workspace.items.all()[0]
    withdraw(workspace, [lost.id], reason="unclear")

    def rerun():
        with workspace.scratch() as copy:
            total = construct(copy, "questions", limit=60).total
            return total, copy.items.ids()

    read, parse = [], item_store.stored_item
    monkeypatch.setattr(item_store, "stored_item", lambda body: read.append(body) or parse(body))
    found = rerun()
    assert {json.loads(body)["set"] for body in read} == {lost.set}
    assert found[0] >= 60
    all_held = UntouchedSets(other_ids=set(workspace.items.ids()))
    monkeypatch.setattr(UntouchedSets, "of", lambda *_: all_held)
    assert rerun() == found


def test_a_top_up_never_undoes_an_edit(workspace):
    narrate(workspace)
    construct(workspace, "questions")
    for item in workspace.items.all()[:40:4]:
        edit(workspace, item.id, answer="AB"[item.position(item.answer) == 0])
    before = workspace.items.all()
    made = construct(workspace, "questions").made
    assert workspace.items.all()[: len(before)] == before
    assert len(workspace.items.all()) == len(before) + sum(made.values()) > len(before)


def test_narration_with_other_times_overwrites_no_item(hosted, tmp_path):
    workspace = hosted()
    rows = narrate(workspace, "a")
    workspace.set("construct", "question_types", value=["next-action"])
    construct(workspace, "questions")
    edit(workspace, workspace.items.ids()[0], question="What comes next?")
    before = workspace.items.all()
    add(workspace, [write_table(tmp_path / "b.csv", [r | {"end": r["end"] + 0.05} for r in rows])])
    for recipe in ("dialogue", "questions"):
        construct(workspace, recipe, limit=len(before) + 8)
        assert workspace.items.all()[: len(before)] == before


def test_an_edit_leaves_out_the_siblings_that_were_replaced(workspace):
    narrate(workspace, "a", count=200)
    workspace.set("construct", "question_types", value=["object"])
    construct(workspace, "questions", limit=4)
    rejected, corrected, third, fourth = workspace.items.all()
    cast(workspace, rejected, fits=False)
    cast(workspace, corrected, [third.answer] * 3)
    construct(workspace, "questions", limit=4)
    edit(workspace, fourth.id, question="Which was it?")
    assert workspace.items.all()[:2] == [rejected, corrected]
    assert_whole(reworded := workspace.items.all()[2:])
    assert [item.question for item in reworded] == ["Which was it?"] * 4
    assert construct(workspace, "questions", limit=4).made == {}


def test_a_new_sibling_of_a_set_in_annotation_is_pending(workspace, cli):
    narrate(workspace, count=200)
    construct(workspace, "questions", limit=12)
    withdraw(workspace, workspace.items.ids()[4:6])  # of a set that is not in annotation
    first = workspace.items.all()[0]
    for item in workspace.items.siblings(first):
        cast(workspace, item, [item.answer] * 3)
    withdraw(workspace, [first.id])
    assert "matched sets have lost siblings" in cli("-C", workspace.root, "audit").out
    construct(workspace, "questions", limit=4)
    now = status(workspace)
    assert (now.items, now.scenarios["none"]["pending"], now.unassigned) == (4, 1, 3)
    assert [entry.verdict.name for entry in judge(workspace)] == [*["accepted"] * 3, "pending"]


def test_adding_corrected_narration_names_the_items_that_rest_on_the_old(workspace, tmp_path):
    rows = narrate(workspace)
    construct(workspace, "questions")
    item = workspace.items.all()[0]
    (line,) = (
        r for r in rows if (r["video"], r["start"]) == (item.clip.video, item.answer_span[0])
    )
    usual = add(workspace, [write_table(tmp_path / "again.csv", rows)]).warnings
    assert not any("changed" in warning for warning in usual)
    line["text"] = "wash the car"
    (warning,) = {*add(workspace, [write_table(tmp_path / "again.csv", rows)]).warnings} - {*usual}
    alike = (i for i in workspace.items.all() if i.clip.video == item.clip.video)
    named = warning.rpartition(": ")[2].split()
    assert named == [own.id for own in alike if own.answer_span == item.answer_span]


def test_a_sibling_with_no_other_clip_is_counted(workspace, tmp_path):
    things = enumerate(["lemon", "whisk", "knife", "melon"])
    rows = [
        {"video": "a", "start": 20 * n, "end": 20 * n + 9, "text": f"wash {t}"} for n, t in things
    ]
    add(workspace, [write_table(tmp_path / "notes.csv", rows)])
    workspace.set("construct", "question_types", value=["object"])
    construct(workspace, "questions")
    withdraw(workspace, workspace.items.ids()[:1])
    result = construct(workspace, "questions")
    assert (result.total, "no other clip: 1" in result.notes[0]) == (3, True)


def watcher(lines, blind_to=None):
    """Tells the clip's span from the numbers in its frames, and answers from the true lines."""

    def reply(call):
        images = re.findall(r"base64,([^\"]+)", json.dumps(call.body))
        seconds = [frame_number(base64.b64decode(image)) for image in images]
        span = (min(seconds) - 1, max(seconds) + 1) if seconds else (0, 0)
        near = [own for own in lines if span[0] <= own["end"] and own["start"] <= span[1] + 1]
        match sorted(call.schema["properties"]):
            case ["interactions", *_]:
                first = span[0] // 30 * 30 if span[0] > 0 else 0
                inside = [own for own in lines if first <= own["start"] < first + 30]
                found = [
                    {"start": own["start"] - first, "end": own["end"] - first}
                    | {"kind": "human-object", "text": f"The wearer moves a shiny {own['thing']}."}
                    for own in inside
                ]
                return Outcome(json.dumps({"interactions": found}))
            case ["options", "question", *_]:
                options = re.findall(r"(?m)^\d\. .*?(\w+) \(from", call.text)
                return Outcome(json.dumps({"question": "What did I shift?", "options": options}))
        options = re.findall(r"(?m)^([A-D])\. (.+)", call.text)
        near.sort(key=lambda own: max(own["start"], span[0] + 1) - min(own["end"], span[1]))
        things = [own["thing"] for own in near if own["thing"] != blind_to]  # longest seen first
        right = [at for own in things for at, text in options if text.lower().split()[-1] == own]
        return Outcome(json.dumps({"seen": "hands", "best": [*right, "none"][0], "also_right": []}))

    return reply


def test_a_large_watcher_checks_each_item_on_its_cut_clip(hosted, service):
    workspace = hosted()
    workspace.set("construct", "question_types", value=["object"])
    service.default = watcher(narrate(workspace, "a", footage=True), blind_to="lemon")
    result = construct(workspace, "questions")
    items = workspace.items.all()
    assert result.dropped["not-seen-in-clip"] and items
    assert_whole(items)
    assert not any("lemon" in option.text for item in items for option in item.options)
    assert {tuple(item.origin.prompts) for item in items} == {("clip_check",)}
    assert construct(workspace, "questions").spent.calls == 0


def test_local_only_narration_makes_sets_and_reaches_no_hosted_model(hosted, service):
    workspace = hosted()
    narrate(workspace, "a", footage=True, local_only=True)
    assert (construct(workspace, "questions").total > 0, service.calls) == (True, [])
    assert (construct(workspace, "dialogue").total, service.calls) == (0, [])


def test_raw_footage_is_captioned_and_each_set_is_worded_once(hosted, service, tmp_path):
    workspace, lines = hosted(), lines_of("a", 40)
    workspace.set("construct", "question_types", value=["object"])
    service.default = watcher(lines)
    add(workspace, [make_video(tmp_path / "a.mp4", EVERY * 40, audio=False, fps=1)])
    assert "is a guess" in preview(workspace, "questions").notes[0]
    assert (service.calls, workspace.items.ids()) == ([], [])
    construct(workspace, "questions")
    assert_whole(items := workspace.items.all())
    assert {item.question for item in items} == {"What did I shift?"}
    assert_one_right_answer(
        [
            i.model_copy(update={"answer_span": tuple(round(t, 2) for t in i.answer_span)})
            for i in items
        ],
        lines,
    )
    assert sum("A template made" in call.text for call in service.calls) == len(items) / 4
    assert list(items[0].origin.prompts) == ["captions", "set_wording", "clip_check"]


@pytest.mark.parametrize(("withhold", "sets"), [([], 1), (["test"], 2)])
def test_scenarios_share_a_set_whose_clips_had_to_be_watched(
    hosted, service, tmp_path, withhold, sets
):
    workspace, watching = hosted(), watcher(lines_of("a", 20))
    workspace.set("construct", "question_types", value=["object"])
    workspace.set("release", "withhold", value=withhold)
    writes = {"lines", "on_topic", "talks", "broken_rule"}
    service.default = lambda call: (
        Outcome() if writes & set(call.schema["properties"]) else watching(call)
    )
    add(workspace, [make_video(tmp_path / "a.mp4", EVERY * 20, audio=False, fps=1)])
    scenarios = ["contradictory", "on-topic", "text-grounded"]
    assert construct(workspace, scenarios=scenarios, limit=15).total == 15
    assert workspace.items.count_source_questions() == 4 * sets


def test_unmatched_questions_are_drafted_singly(hosted, footage):
    workspace = hosted()
    with pytest.raises(FirsthandError, match="on footage"):
        construct(workspace, Questions(matched=False))
    add(workspace, [footage])
    assert preview(workspace, Questions(matched=False), limit=4).items == 4
    assert construct(workspace, Questions(matched=False), limit=4).total == 4
    assert [item.set for item in current_items(workspace)] == [None] * 4


@pytest.mark.long
def test_epic_kitchens_has_no_second_right_answer_by_its_classes(workspace, shared):
    path = shared / "narration" / "epic100_p01_p12.csv"
    add(workspace, [path])
    result, lines = construct(workspace, "questions"), defaultdict(dict)
    assert result.total >= 3500 and len(result.made) >= 3
    assert preview(workspace, scenarios=["multimodal"]).items >= 800

    def seconds(clock):
        return round(sum(60**n * float(part) for n, part in enumerate(clock.split(":")[::-1])), 3)

    for row in csv.DictReader(path.read_text().splitlines()):
        span = seconds(row["start_timestamp"]), seconds(row["stop_timestamp"])
        lines[row["video_id"]][span] = row["verb_class"], row["noun_class"]
    assert_whole(items := workspace.items.all())
    for siblings in sets_of(items).values():
        true = {item.id: lines[item.clip.video][item.answer_span] for item in siblings}
        if siblings[0].task == "last-place":  # other things are handled, but never its own again
            for item in siblings:
                own, since = lines[item.clip.video].items(), item.answer_span[1]
                later = {n for (a, _), (_, n) in own if since <= a < item.clip.end}
                assert true[item.id][1] not in later
            continue
        assert len({noun for _, noun in true.values()}) == 4
        for item in siblings:
            first, last = item.clip.start, max(item.clip.end, item.answer_span[1])
            if item.task == "which-first":  # the others may come, but only afterwards
                last = item.answer_span[1]
            seen = {
                n for (a, b), (_, n) in lines[item.clip.video].items() if a < last and b > first
            }
            assert [id_ for id_, (_, noun) in true.items() if noun in seen] == [item.id]
