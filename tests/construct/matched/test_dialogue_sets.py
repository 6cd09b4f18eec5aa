"""The dialogue recipe in matched sets."""

import json
from collections import Counter

import pytest
from support.narration import narrate
from support.records import cast, row, write_rows
from support.service import Outcome

from firsthand.audit import audit, from_workspace
from firsthand.construct import construct, preview
from firsthand.recipes.dialogue import Dialogue
from firsthand.release import export
from firsthand.release.withheld_exposure import shown_by_lure
from firsthand.schemas import SCENARIOS, scenario_faults, sets_of
from firsthand.schemas.scenarios import CONTRADICTORY, MULTIMODAL, ON_TOPIC, TEXT_GROUNDED
from firsthand.sources import add, edit, withdraw
from firsthand.verify import current_items
from firsthand.workspace import Workspace


@pytest.fixture
def bench(hosted):
    workspace = hosted()
    narrate(workspace, count=120)
    return workspace


def built(workspace, scenario=None):
    return [i for i in current_items(workspace) if i.scenario and scenario in (None, i.scenario)]


def ceilings(workspace):
    groups = audit(from_workspace(workspace)).groups
    return {n: (g.assurance, g.ceiling, g.ceiling_without_dialogue) for n, g in groups.items()}


def test_all_five_scenarios_are_proven_with_one_dialogue_for_a_set(bench, service):
    estimate, result = preview(bench, limit=57), construct(bench, limit=57)
    assert (estimate.items, estimate.calls) == (result.total, result.spent.calls) == (57, 30)
    assert ceilings(bench) == {
        "none": ("proven", 0.25, None),
        **dict.fromkeys(SCENARIOS, ("proven", 0.25, None)),
        MULTIMODAL: ("proven", 0.5, 0.5),
        CONTRADICTORY: ("proven", 1 / 3, None),
        TEXT_GROUNDED: ("proven", None, 0.25),
    }
    shapes = {
        (own[0].scenario, len(own), len({i.clip for i in own}), len({i.dialogue for i in own}))
        for own in sets_of(built(bench)).values()
    }
    assert shapes == {
        *((name, 4, 4, 1) for name in SCENARIOS if name.startswith("video")),
        *((MULTIMODAL, 4, 2, 2), (CONTRADICTORY, 3, 3, 1), (TEXT_GROUNDED, 4, 1, 4)),
    }
    assert not [fault for item in built(bench) for fault in scenario_faults(item)]
    by_id = {item.id: item for item in built(bench, MULTIMODAL)}
    assert all(by_id[item.twin].clip == item.clip for item in by_id.values())
    assert all(call.schema for call in service.calls)  # no blind trial of what is proven
    assert construct(bench, limit=57, twins=True).spent.calls == 0


@pytest.mark.parametrize("limit", [1, 5, 10, 20])
def test_the_limit_is_rounded_up_by_less_than_a_set(bench, limit):
    foreseen = preview(bench, limit=limit).items
    assert limit <= construct(bench, limit=limit).total == len(built(bench)) == foreseen < limit + 4


def test_with_no_limit_every_set_serves_every_scenario(hosted):
    workspace = hosted()
    narrate(workspace, "a", count=30)
    foreseen, made = preview(workspace).items, construct(workspace).made
    sets = workspace.items.count_source_questions() // 4
    assert sets > 3 and sum(made.values()) == foreseen
    assert (made[CONTRADICTORY], made[ON_TOPIC], made[TEXT_GROUNDED]) == (3 * sets, *[4 * sets] * 2)
    assert shown_by_lure(built(workspace))
    assert construct(workspace).made == {}


def test_a_run_says_so_if_the_narration_has_no_multimodal_set(hosted, tmp_path):
    workspace, things = hosted(), ("jug", "door", "book", "window")
    rows = [
        {"video": "a", "start": 60 * n, "end": 60 * n + 2, "text": f"open {thing}"}
        for n, thing in enumerate(things, 1)
    ]
    add(workspace, [write_rows(tmp_path / "sparse.jsonl", rows)])
    result = construct(workspace)
    assert set(SCENARIOS) - set(result.made) == {MULTIMODAL}
    assert any("No multimodal set" in note for note in result.notes)
    assert not construct(workspace, scenarios=["contradictory"]).notes


def test_a_run_ends_when_a_pair_of_unmatched_items_would_pass_the_limit(hosted, footage):
    workspace = hosted()
    add(workspace, sorted(footage.iterdir())[:3])
    assert construct(workspace, scenarios=["on-topic"], limit=3).total == 2


def test_a_clip_that_lost_both_its_multimodal_items_does_not_come_back(bench):
    construct(bench, scenarios=["multimodal"], limit=4)
    lost = built(bench)[0]
    withdraw(bench, [lost.id, lost.twin], reason="a face is visible")
    construct(bench, scenarios=["multimodal"], limit=2)
    assert lost.clip not in {item.clip for item in built(bench)}


def test_a_sibling_with_a_dialogue_of_its_own_is_replaced(hosted):
    workspace = hosted()
    narrate(workspace, "a", count=200)
    workspace.set("construct", "question_types", value=["object"])
    construct(workspace, scenarios=["contradictory"], limit=3)
    rewritten, *others = built(workspace)
    workspace.items.put(rewritten.model_copy(update={"dialogue": rewritten.dialogue[:-1]}))
    construct(workspace, scenarios=["contradictory"], limit=3)
    new = workspace.items.all()[-1]
    assert (new.answer, new.dialogue) == (rewritten.answer, others[0].dialogue)
    assert new.clip != rewritten.clip


def test_where_answers_are_withheld_no_lure_is_another_items_answer(hosted):
    workspace = hosted()
    workspace.set("release", "withhold", value=["test"])
    narrate(workspace, "a", count=30)
    assert set(construct(workspace).made) == set(SCENARIOS)
    assert shown_by_lure(built(workspace)) == []


def test_an_unjudged_multimodal_dialogue_must_keep_its_own_cue_only(bench, service):
    bench.set("construct", "screen", value=False)
    bench.set("construct", "tries", value=1)

    def both(call):
        lines = ["I need to check something that I washed, shook or picked up.", "Which thing?"]
        return Outcome(
            json.dumps({"lines": [*lines, "I handled it first, or last.", "I put it down."]})
        )

    service.default = both
    result = construct(bench, scenarios=["multimodal"], limit=1)
    assert (result.total, set(result.dropped)) == (0, {"second-need"})


@pytest.mark.parametrize("scenario", list(SCENARIOS))
def test_a_rejected_sibling_is_made_good(hosted, scenario):
    workspace = hosted()
    workspace.set("construct", "question_types", value=["object"])
    narrate(workspace, count=200)
    construct(workspace, scenarios=[scenario], limit=1)
    before = built(workspace, scenario)
    cast(workspace, before[0], fits=False)
    assert ceilings(workspace)[scenario][0] == "probed"
    assert construct(workspace, scenarios=[scenario], limit=1, end=0.5).made == {}
    construct(workspace, scenarios=[scenario], limit=1)
    after = built(workspace, scenario)
    assert all(item in after for item in before[1:])
    assert Counter(i.answer for i in after).keys() == {item.answer for item in before}
    assert len(sets_of(after)) == 1
    assert construct(workspace, scenarios=[scenario], limit=1).made == {}


def test_an_edited_question_set_is_rebuilt_unless_a_person_has_edited_the_dialogue(bench):
    construct(bench, scenarios=["contradictory"], limit=6)
    (first, *_), (second, *_) = sets_of(built(bench)).values()
    edit(bench, second.id, dialogue=f"Ann: It is {second.text_of(second.lure)}, surely.")
    for item in (first, second):
        edit(bench, item.id.partition(".")[0], question="Which was it?")
    construct(bench, scenarios=["contradictory"], limit=6)
    asked = Counter((item.question, item.dialogue[0].speaker) for item in built(bench))
    assert asked == {("Which was it?", "Camera wearer"): 3, (second.question, "Ann"): 3}


def test_unmatched_and_older_workspaces_draft_single_items_from_the_same_questions(bench):
    construct(bench, "questions", limit=8)
    construct(bench, Dialogue(["contradictory"], matched=False), limit=2)
    settings = bench.root / "firsthand.toml"
    settings.write_text(settings.read_text().replace("matched = true", ""))
    with Workspace(bench.root) as older:
        construct(older, scenarios=["contradictory"], limit=5)
        assert [item.set for item in built(older)] == [None] * 5
        older.set("construct", "matched", value=True)
        single = built(older)
        assert construct(older, scenarios=["contradictory"], limit=6).total == 8
        assert built(older)[:5] == single


def test_imported_questions_and_short_footage_work_unmatched_and_say_so(hosted, footage):
    for name, files in (
        ("asked", [write_rows(footage / "q.jsonl", [row()])]),
        ("short", [footage]),
    ):
        workspace = hosted(name=name)
        add(workspace, files)
        result = construct(workspace, limit=5)
        assert (result.total, "Unmatched items: 5" in result.notes[0]) == (5, True)


def test_narration_beside_imported_questions_is_not_drawn_on_unasked(bench, footage):
    add(bench, [write_rows(footage / "q.jsonl", [row()])])
    result = construct(bench)
    assert (result.total, "`construct questions` first" in result.notes[0]) == (5, True)


def test_exported_sets_get_matched_dialogues_in_another_workspace(bench, hosted, tmp_path):
    construct(bench, "questions", limit=8)
    other = hosted(name="other")
    add(other, [export(bench, tmp_path / "sets.csv").path])
    assert construct(other).total == 2 * 15
    assert {assurance for assurance, *_ in ceilings(other).values()} == {"proven"}
