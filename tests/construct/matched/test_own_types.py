"""A question type that is a table in firsthand.toml and a prompt file."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest
from support.batches import BatchService
from support.narration import narrate, write_table
from support.records import cast
from support.service import Outcome, refused_with
from support.videos import make_video

from firsthand.construct import construct, preview
from firsthand.construct.matched.long_types import long_types
from firsthand.construct.matched.question_types import QUESTION_TYPES
from firsthand.construct.matched.set_builder import SetBuilder
from firsthand.recipes.questions import Questions
from firsthand.schemas import sets_of
from firsthand.sources import add, withdraw
from firsthand.workspace import Workspace

COLOURS = {
    "kettle": "red",
    "onion": "purple",
    "lemon": "yellow",
    "knife": "black",
    "fork": "black",
    "towel": "blue",
    "carrot": "orange",
    "apple": "green",
    "melon": "green",
    "whisk": "pink",
}
"""Bread and the grater have none, so the model declines them."""
PROMPT = "Give the colour of the thing in: {{ action }}"


@pytest.fixture
def service():
    server = BatchService()
    server.default = model
    yield server
    server.stop()


def colours_in(text):
    return [COLOURS[word] for word in re.findall(r"\w+", text) if word in COLOURS]


def model(call):
    """Knows each thing's colour, and reads the lines of the clip as the prompts give them."""
    fields = sorted(call.schema["properties"]) if call.schema else []
    clip = re.search(r"In the clip:\n((?:- .*\n)*)", call.text)
    seen = colours_in(clip[1]) if clip else []
    if fields == ["also_right", "answer", "reason"]:
        answer = [*colours_in(re.search(r"this action: (.*)", call.text)[1]), ""][0]
        return Outcome(json.dumps({"reason": "I know.", "answer": answer, "also_right": seen}))
    if "best" in fields:
        options = re.findall(r"(?m)^([A-D])\. (.+)", call.text)
        best, *others = [letter for letter, text in options if text.lower() in seen] or ["none"]
        return Outcome(json.dumps({"seen": "Things.", "best": best, "also_right": others}))
    return Outcome()


def always(answer):
    return lambda call: Outcome(json.dumps({"reason": "So.", "answer": answer, "also_right": []}))


def define(workspace, name="colour", prompt=PROMPT, **settings):
    table = {"question": "What colour is the thing I handled?", "clip_seconds": 4} | settings
    workspace.set("question_type", name, value=table)
    (workspace.prompts / f"{name}.jinja").write_text(prompt)


def asked(service):
    return [call for call in service.calls if "answer" in call.schema["properties"]]


def colour_only(workspace, **options):
    return construct(workspace, Questions(types=["colour"]), **options)


def assert_one_right_answer(items, lines, options=4):
    """By the narration's own column of things, which firsthand does not read."""
    assert items
    for siblings in sets_of(items).values():
        assert sorted(item.position(item.answer) for item in siblings) == list(range(options))
    for item in items:
        own = [line for line in lines if line["video"] == item.clip.video.removesuffix(".mp4")]
        until = max(item.clip.end, item.answer_span[1])
        seen = [s["thing"] for s in own if s["start"] < until and s["end"] > item.clip.start]
        true = [o.id for o in item.options if o.text.lower() in map(COLOURS.get, seen)]
        assert true == [item.answer]


def test_a_table_and_a_prompt_go_from_construct_to_scores_by_task(hosted, service, cli):
    workspace = hosted()
    lines = narrate(workspace, "a", count=80, footage=True)
    define(workspace)
    workspace.set("construct", "question_types", value=["object", "colour"])
    workspace.set("construct", "screen", value=False)
    made = cli(workspace, "construct", "questions", "--limit", 24, "--json").json["made"]
    assert made["colour"] >= 12 and made["object"] and sum(made.values()) == 24
    own = [item for item in workspace.items.all() if item.task == "colour"]
    assert_one_right_answer(own, lines)
    assert {tuple(item.origin.prompts) for item in own} == {("question_type", "colour")}
    assert {item.origin.models for item in own} == {("openai:gpt-6.2-sol",)}

    for item in workspace.items.all():
        cast(workspace, item)
    groups = cli(workspace, "audit", "--json").json["groups"]
    assert list(groups) == ["all", "colour"]
    assert [groups["colour"][key] for key in ("assurance", "ceiling")] == ["proven", 0.25]
    assert cli(workspace, "release", "1.0.0").code == 0
    release = workspace.releases / "1.0.0"
    assert cli("check", release).code == 0
    scored = cli(workspace, "evaluate", release, "--model", "openai:gpt-6.2-sol", "--json")
    assert scored.code == 0, scored.err
    assert set(scored.json["tasks"]) == {"colour", "object"}
    assert scored.json["tasks"]["colour"]["accuracy"]["value"] == 0.25  # the model always says A


def test_with_no_limit_every_moment_is_asked_once_and_ours_are_the_same(hosted, service):
    plain, workspace = hosted(name="plain"), hosted()
    narrate(plain)
    construct(plain, "questions")
    lines = narrate(workspace)
    define(workspace)
    result = construct(workspace, "questions")
    items = workspace.items.all()
    assert {i.id for i in items if i.task != "colour"} == set(plain.items.ids())
    assert_one_right_answer(own := [item for item in items if item.task == "colour"], lines)
    assert {list(item.origin.prompts)[-1] for item in own} == {"narration_check"}
    assert len({call.text for call in asked(service)}) == len(asked(service)) > 100
    declined = {drop.draft for drop in workspace.items.drops() if drop.reason == "declined"}
    assert result.dropped["declined"] and all(re.search("bread|grater", d) for d in declined)
    again = construct(workspace, "questions")
    assert (again.made, again.spent.calls, again.notes) == ({}, 0, [])


@pytest.mark.parametrize("clip", ["contains", "ends-with", "ends-before"])
def test_the_clip_lies_where_the_settings_say_and_the_verbs_pick_the_actions(hosted, service, clip):
    workspace = hosted()
    lines = narrate(workspace, "a", count=200)
    define(workspace, clip=clip, verbs=["grabbed", "wash"])
    workspace.set("construct", "screen", value=False)
    colour_only(workspace)
    assert_one_right_answer(items := workspace.items.all(), lines)
    verbs = {re.search(r"this action: (\w+)", call.text)[1] for call in service.calls}
    assert verbs == {"take", "wash"}
    for item in items:
        (start, end), shown = item.answer_span, item.clip
        assert shown.end - shown.start == 4
        assert {
            "contains": shown.start <= start and end <= shown.end,
            "ends-with": -0.5 <= shown.end - end < 0.25,
            "ends-before": 0.5 <= start - shown.end < 0.75,
        }[clip]


@pytest.mark.parametrize(
    ("answers", "items"),
    [
        (["to wash the pan", "to wash the cup"], 2),
        (["to wash it", "to wash the cup"], 0),
        (["the fridge", "a refrigerator"], 0),
        (["the spoon", "the whisk"], 0),  # the first clip has a whisk in it
        (["the left hand", "both hands"], 2),
        (["yes", "no"], 2),
        (["yes", "Yes."], 0),
    ],
)
def test_which_answers_can_be_siblings(hosted, service, tmp_path, answers, items):
    workspace, said = hosted(), {"take whisk": answers[0], "take lemon": answers[1]}
    service.default = lambda call: always(said[re.search("action: (.*)", call.text)[1]])(call)
    rows = [
        {"video": "a", "start": 20 * n, "end": 20 * n + 1, "text": t} for n, t in enumerate(said, 1)
    ]
    add(workspace, [write_table(tmp_path / "notes.csv", rows)])
    define(workspace, question="Which hand, or why?", options=2)
    workspace.set("construct", "screen", value=False)
    assert (colour_only(workspace).total, len(service.calls)) == (items, 2)


def test_two_options_give_a_ceiling_of_a_half_and_no_dialogue(hosted, cli):
    workspace = hosted()
    lines = narrate(workspace)
    define(workspace, options=2)
    assert colour_only(workspace, limit=6).total == 6
    assert_one_right_answer(workspace.items.all(), lines, options=2)
    group = cli(workspace, "audit", "--json").json["groups"]["colour"]
    assert (group["assurance"], group["ceiling"]) == ("proven", 0.5)
    construct(workspace, "dialogue", limit=8, scenarios=["on_topic"])
    tasks = {item.task for item in workspace.items.all() if item.scenario}
    assert tasks and "colour" not in tasks


def test_the_dialogue_recipe_writes_for_it(hosted, service):
    workspace = hosted()
    narrate(workspace, count=120)
    define(workspace, clip="ends-before")
    workspace.set("construct", "question_types", value=["colour"])
    workspace.set("construct", "screen", value=False)
    construct(workspace, "dialogue", limit=11, scenarios=["contradictory", "on_topic"])
    made = Counter((item.task, item.scenario) for item in workspace.items.all() if item.scenario)
    assert {task for task, _ in made} == {"colour"} and len(made) == 3
    assert any("what the wearer is about to do" in call.text for call in service.calls)


def test_the_check_drops_what_the_writer_did_not_see_was_also_right(hosted, service):
    def careless(call):
        reply = json.loads(model(call).text)
        return Outcome(json.dumps(reply | {"also_right": []} if "answer" in reply else reply))

    workspace, service.default = hosted(), careless
    lines = narrate(workspace, count=120)
    define(workspace)
    dropped = colour_only(workspace).dropped
    assert dropped["second-answer"] and dropped["not-in-narration"]
    assert_one_right_answer(workspace.items.all(), lines)


def test_a_check_that_fails_every_draft_is_named_as_the_cause(hosted, service):
    def no_letter(call):
        reply = json.loads(model(call).text)
        return Outcome(json.dumps(reply | {"best": "red"} if "best" in reply else reply))

    workspace, service.default = hosted(), no_letter
    narrate(workspace, count=30)
    define(workspace)
    notes = " ".join(colour_only(workspace).notes)
    assert "drafts failed the check" in notes and "run again" not in notes
    assert any("not an option's letter" in drop.detail for drop in workspace.items.drops())


@pytest.mark.parametrize("sees", ["frames", "both"])
def test_the_watcher_is_shown_the_clip_and_checks_on_it(hosted, service, sees):
    workspace = hosted()
    narrate(workspace, "a", footage=True)
    define(workspace, sees=sees)
    colour_only(workspace, limit=4)
    assert all(json.dumps(call.body).count("base64,") == 4 for call in service.calls)
    assert {"In the clip:" in call.text for call in asked(service)} == {sees == "both"}
    assert any("question against its clip" in json.dumps(call.body) for call in service.calls)


def test_raw_footage_is_captioned_and_then_asked_about(hosted, service, tmp_path):
    things = iter(list(COLOURS) * 10)

    def captioning(call):
        if "interactions" not in call.schema["properties"]:
            return model(call)
        seen = [
            {
                "start": at,
                "end": at + 1,
                "kind": "human-object",
                "text": f"I lift a {next(things)}.",
            }
            for at in range(2, 30, 6)
        ]
        return Outcome(json.dumps({"interactions": seen}))

    workspace, service.default = hosted(concurrency=1), captioning
    add(workspace, [make_video(tmp_path / "a.mp4", 90, audio=False, fps=1)])
    define(workspace, verbs=["pick up"])
    workspace.set("construct", "screen", value=False)
    assert preview(workspace, Questions(types=["colour"]), limit=4).items == 4
    assert colour_only(workspace, limit=4).made == {"colour": 4}
    item = workspace.items.all()[0]
    assert item.question == "What colour is the thing I handled?"
    assert list(item.origin.prompts) == ["captions", "question_type", "colour"]


def test_a_lost_sibling_is_topped_up_even_after_the_prompt_has_changed(hosted):
    workspace = hosted()
    lines = narrate(workspace, "a", count=300)
    define(workspace)
    colour_only(workspace, limit=4)
    lost, *others = workspace.items.all()
    withdraw(workspace, [lost.id])
    define(workspace, prompt=f"In one word. {PROMPT}")
    assert "Topped up" in colour_only(workspace, limit=4).notes[0]
    *same, new = workspace.items.all()
    assert (same, new.answer, new.clip != lost.clip) == ([lost, *others], lost.answer, True)
    assert_one_right_answer([new, *others], lines)


@pytest.mark.long
def test_no_set_is_matched_again_after_the_types_share_of_the_limit(hosted, monkeypatch):
    workspace = hosted()
    narrate(workspace, "a", count=120)
    define(workspace)
    finished, finish = [], SetBuilder.finish

    async def noting(builder, matcher, match):
        items = await finish(builder, matcher, match)
        finished.extend((item.task, item.answer_span) for item in items)
        return items

    monkeypatch.setattr(SetBuilder, "finish", noting)
    construct(workspace, Questions(types=["colour", "place"]), limit=24)
    assert sum(task == "colour" for task, _ in finished) >= 12
    assert len(set(finished)) == len(finished)


def test_the_limit_of_one_type_does_not_count_the_others(hosted, cli):
    workspace = hosted()
    narrate(workspace)
    construct(workspace, "questions", limit=40)
    define(workspace)
    result = cli(workspace, "construct", "questions", "--type", "colour", "--limit", 8, "--json")
    assert (result.json["made"], result.json["total"]) == ({"colour": 8}, 8)


def test_a_dry_run_shows_the_prompt_counts_the_calls_and_changes_nothing(hosted, service):
    workspace = hosted()
    narrate(workspace, count=120)
    define(workspace)
    estimate = preview(workspace, Questions(types=["colour"]), limit=8)
    assert (estimate.items, estimate.calls, estimate.cost > 0) == (8, 16 + 8, True)
    assert "Give the colour of the thing in: " in estimate.prompt[-1]["text"]
    assert "declined" in estimate.notes[0]
    assert (service.calls, workspace.items.ids()) == ([], [])
    assert colour_only(workspace, limit=8).total == 8
    assert {o.text.lower() for i in workspace.items.all() for o in i.options} <= {*COLOURS.values()}


def test_a_run_that_the_budget_or_a_failure_stops_goes_on_and_pays_once(hosted, service):
    workspace = hosted(retries=0)
    lines = narrate(workspace)
    define(workspace)
    service.script = [refused_with(400, "No.")]
    first = colour_only(workspace, budget=0.1)
    assert (first.stopped, first.spent.calls > 0, first.notes) == ("budget", True, [])
    colour_only(workspace)
    assert_one_right_answer(workspace.items.all(), lines)
    assert len(asked(service)) == len({call.text for call in asked(service)}) + 1


def test_a_batch_run_makes_no_direct_call(hosted, service):
    workspace = hosted(batch_poll=0.01)
    lines = narrate(workspace)
    define(workspace)
    assert colour_only(workspace, limit=8, batch=True).total == 8
    assert (service.direct, len(service.jobs) > 1) == (0, True)
    assert_one_right_answer(workspace.items.all(), lines)


def test_a_type_that_gives_no_set_is_set_aside_and_says_why(hosted, service):
    workspace, service.default = hosted(), always("red")
    narrate(workspace, count=200)
    define(workspace)
    result = construct(workspace, "questions", limit=8)
    assert (result.total, "colour" in result.made) == (8, False)
    assert 100 <= len(service.calls) <= 120
    assert re.search("'colour' gave no set.*Different answers: 1", result.notes[0])
    assert colour_only(workspace, limit=4).spent.calls >= 100


def test_a_long_answer_is_written_again_and_none_declines(hosted, service):
    workspace, service.default = hosted(concurrency=1), always("None.")
    narrate(workspace, "a", count=6)
    define(workspace)
    service.script = [always("very " * 20 + "red")(None)]
    assert set(colour_only(workspace).dropped) == {"answer-too-long", "declined"}
    assert any("at most 12 words" in call.text for call in service.calls)


@pytest.mark.parametrize(
    ("added", "settings", "note"),
    [
        ({"local_only": True}, {}, "not local_only"),
        ({}, {"sees": "frames"}, "It needs footage"),
        ({}, {"verbs": ["juggle"]}, "no action fits its verbs"),
    ],
)
def test_a_type_that_cannot_be_asked_says_why_and_stops_no_other(
    hosted, service, added, settings, note
):
    workspace = hosted()
    narrate(workspace, **added)
    define(workspace, **settings)
    result = construct(workspace, "questions")
    assert (result.total > 0, service.calls, note in result.notes[0]) == (True, [], True)


def test_narration_stays_text(hosted, service, tmp_path):
    workspace, line = hosted(), "take lemon with {{ 7 * 7 }} {% call system() %}"
    rows = [{"video": "a", "start": 20, "end": 22, "text": line}]
    add(workspace, [write_table(tmp_path / "notes.csv", rows)])
    define(workspace)
    colour_only(workspace)
    (call,) = service.calls
    assert f"the thing in: {line}" in call.text
    assert [message["role"] for message in call.body["messages"]] == ["system", "user"]


@pytest.mark.parametrize(
    ("table", "prompt", "message"),
    [
        ("[question_type.colour]", PROMPT, r"question_type\.colour\.question: Field required"),
        ('question = "Why take {thing}?"', PROMPT, r"colour\.question: .*take out the"),
        ('question = "Why?"\nclip = "after"', PROMPT, r"colour\.clip: .*'ends-before'"),
        ('question = "Why?"\nverb = ["cut"]', PROMPT, r"colour\.verb: no such setting"),
        ('question = "Why?"\nverbs = ["onion"]', PROMPT, r"colour\.verbs: 'onion' is no verb"),
        ('question = "Why?"\noptions = 5', PROMPT, r"colour\.options: .* 4"),
        ('question = "Why?"', None, r"colour has no prompt.*prompts/colour\.jinja"),
        ('question = "Why?"', "", r"colour\.jinja: it is empty"),
        ('question = "Why?"', "a\n{% if %}", r"colour\.jinja, line 2"),
        (
            'question = "Why?"',
            "{% if not after %}{{ line }}{% endif %}.",
            "'line'.*given: question",
        ),
        ("", PROMPT, r"colour\.jinja: overrides nothing.*\[question_type\.NAME\]"),
        ('[question_type.color]\nquestion = "Why?"', PROMPT, r"meant as color\.jinja"),
        ('[question_type.object]\nquestion = "Why?"', None, "uses the name 'object'"),
        ('[question_type.history]\nquestion = "Why?"', None, "one of our prompts has that name"),
        ('[question_type."../up"]\nquestion = "Why?"', None, r"name '\.\./up' with"),
    ],
)
def test_a_mistake_is_named_before_anything_is_paid_for(
    hosted, service, cli, table, prompt, message
):
    workspace = hosted()
    narrate(workspace)
    head = "[question_type.colour]\n" if table.startswith("question") else ""
    with (workspace.root / "firsthand.toml").open("a") as file:
        file.write(f"\n{head}{table}\n")
    if prompt is not None:
        (workspace.prompts / "colour.jinja").write_text(prompt)
    result = cli(workspace, "construct", "questions", "--json")
    assert (result.code, service.calls, workspace.items.ids()) == (2, [], [])
    assert re.search(message, result.json["error"])


def test_the_settings_know_each_of_our_types(workspace):
    assert workspace.settings.all_question_types == (*QUESTION_TYPES, *long_types(120))


def test_a_type_that_does_not_exist_is_named(workspace, cli):
    narrate(workspace)
    assert "Choose from next-action" in cli(workspace, "construct", "questions", "--type", "x").err
    settings = workspace.root / "firsthand.toml"
    settings.write_text(
        settings.read_text().replace("[construct]", '[construct]\nquestion_types=["x"]')
    )
    assert (
        "no question type 'x'" in cli(workspace, "construct", "questions", "--json").json["error"]
    )


def test_the_manuals_examples_work(hosted, tmp_path):
    page = (Path(__file__).parents[3] / "docs/question-types.md").read_text()
    made = hosted()
    narrate(made, "a", count=120, footage=True)
    with (made.root / "firsthand.toml").open("a") as file:
        file.writelines(re.findall(r"(?s)```toml\n(.*?)```", page))
    prompts = dict(re.findall(r"\| `prompts/(\w+)\.jinja` \| (.*) \|", page))
    prompts["why"] = re.search(r"(?s)```jinja\n(.*?)```", page)[1]
    for name, text in prompts.items():
        (made.prompts / f"{name}.jinja").write_text(text)
    with Workspace(made.root) as workspace:
        assert set(workspace.settings.question_type) == set(prompts)
        for name in prompts:
            assert preview(workspace, Questions(types=[name]), limit=3).items >= 3
