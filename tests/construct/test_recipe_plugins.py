"""Recipes from other packages: their commands, the scheduler, and the contract."""

import json
import subprocess
import sys
import uuid
from dataclasses import dataclass, replace
from typing import ClassVar

import pytest
from pydantic import BaseModel
from support.narration import narrate
from support.records import item
from support.service import Outcome

from firsthand.construct import construct, preview
from firsthand.construct.registry import make_recipe
from firsthand.contracts import check_recipe
from firsthand.extend import Phase, Recipe, Step
from firsthand.review import drafts
from firsthand.schemas import Fault

QUESTION = "In what order did I do these in the kitchen?"


@pytest.fixture
def bench(example_plugins, hosted, service):
    workspace = hosted()
    workspace.lines = narrate(workspace)
    service.default = lambda _: Outcome(text=json.dumps({"question": QUESTION}))
    return workspace


def test_the_example_makes_ranking_items_in_their_true_order(bench, service, cli):
    command = "construct", "example", "--limit", 5, "--steps", 3, "--json"
    estimate = cli(bench, *command, "--dry-run").json
    assert (estimate["items"], estimate["calls"], service.calls) == (5, 5, [])
    assert "construct example --limit 5 --steps 3 --budget" in estimate["next"]
    result = cli(bench, *command)
    assert (result.code, result.json["total"], result.json["spent"]["calls"]) == (0, 5, 5)
    for made in bench.items.all():
        clip = made.clip
        said = [
            r["text"]
            for r in bench.lines
            if r["video"] == clip.video and clip.start <= r["start"] < clip.end
        ]
        assert [made.text_of(step) for step in made.answer.split()] == said
        assert (made.kind, made.question, made.origin.recipe) == ("ranking", QUESTION, "example")
        assert list(made.origin.prompts) == ["firsthand_example/order"]
    assert cli(bench, *command).json["made"] == {}
    assert construct(bench, "example", limit=7).spent.calls == 2


def test_prompts_rescues_and_redrafts_come_with_it(bench, service):
    bench.set("construct", "screen", value=False)
    service.default = lambda _: Outcome(text=json.dumps({"question": "Put them in order."}))
    construct(bench, make_recipe("example", steps=3), limit=1)
    (id_,) = drafts.rescue(bench, "drop-1", fields={"question": QUESTION}).items
    rescued = bench.items.find(id_)
    assert (rescued.question, len(rescued.options)) == (QUESTION, 3)

    reply = {"question": "Which came first?", "options": [o.text for o in rescued.options]}
    service.script = [Outcome(text=json.dumps(reply))]
    assert drafts.redraft_with_note(bench, id_, "Shorter.").changed == [id_]
    assert bench.items.find(id_).answer == rescued.answer
    steps = [call.step for call in drafts.prompts_of(bench, id_).calls]
    assert (steps[0], steps[-1]) == ("firsthand_example/order", "redraft")


def test_the_budget_and_the_cap_on_drops_come_with_it(bench, service):
    assert construct(bench, "example", budget=0).stopped == "budget"
    service.default = lambda _: Outcome(text=json.dumps({"question": "Put them in order."}))
    result = construct(bench, "example", limit=1)
    assert (result.stopped, result.total, list(result.dropped)) == (
        "attempts",
        0,
        ["not-a-question"],
    )


def test_its_prompt_and_settings_can_be_changed_in_the_workspace(bench, cli):
    (bench.prompts / "firsthand_example").mkdir()
    (bench.prompts / "firsthand_example" / "order.jinja").write_text("Order {{ steps | length }}.")
    (message,) = preview(bench, "example").prompt
    assert message["text"].startswith("Order 4.\n\n") and "`not_here`" in message["text"]
    every = preview(bench, "example").items
    bench.set("recipes", "example", "longest_clip", value=10.4)
    assert 0 < preview(bench, "example").items < every
    bench.set("recipes", "example", "longest", value=5)
    refused = cli(bench, "construct", "example")
    assert refused.code == 2
    assert "[recipes.example]: longest: no such setting. It takes: longest_clip." in refused.err


def test_without_the_package_its_settings_stop_nothing(bench, cli, on_path, example_plugins):
    bench.set("recipes", "example", "longest_clip", value=30)
    on_path(example_plugins, installed=False)
    assert cli(bench, "construct", "questions", "--limit", 4).code == 0
    assert cli(bench, "construct", "example").code == 2


def test_local_only_narration_is_left_out(bench, service, cli):
    (source,) = set(bench.footage.narrated().values())
    bench.set("sources", source, "local_only", value=True)
    refused = cli(bench, "construct", "example")
    assert (refused.code, service.calls) == (2, [])
    assert "local_only" in refused.err


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import absent_library", "absent_library"),
        ("def Odd(json: bool = False): ...", "duplicate parameter"),
        ("def Odd(): return 3", "must give a firsthand.extend.Recipe"),
    ],
)
def test_a_broken_recipe_is_named_and_stops_no_other(plugin, workspace, cli, source, cause):
    plugin("recipes", "odd", "odd_recipe:Odd", odd_recipe=source)
    narrate(workspace)
    listed = cli("construct", "--help")
    assert listed.code == 0 and "odd" in listed.out and "dialogue" in listed.out
    refused = cli(workspace, "construct", "odd", "--limit", 1)
    assert refused.code == 2 and "lab-tools" in refused.err and cause in refused.err
    assert cli(workspace, "construct", "questions", "--limit", 4).code == 0


def test_a_dry_run_suggests_the_flags_that_were_given(hosted, cli):
    narrate(workspace := hosted())
    flags = "--limit 4 --scenario contradictory --scenario multimodal --twins --matched --batch"
    assert (
        flags
        in cli(workspace, "construct", "dialogue", *flags.split(), "--dry-run", "--json").json[
            "next"
        ]
    )


@pytest.mark.parametrize("words", [[], ["dialogue"], ["assist"]])
def test_help_loads_no_recipe(words):
    script = "import sys; from firsthand.cli import run; run(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", script, "construct", *words, "--help"]
    shown = set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())
    assert "Usage:" in shown
    assert not shown & {"firsthand.schemas", "firsthand.construct", "numpy", "jinja2", "asyncio"}


def test_each_wave_goes_to_the_first_phase_with_parts_and_waves_grow(workspace):
    waves, ready, raw = [], [], iter(range(100))

    class TwoPhases(Recipe):
        name = "two"

        async def method(self, run):
            def take(count):
                taken, ready[:] = ready[:count], ready[count:]
                return taken

            def keep(parts, _):
                waves.append(("keep", len(parts)))
                run.keep(item(f"q{number}") for number in parts)

            def prepare(parts, _):
                waves.append(("prepare", len(parts)))
                ready.extend(parts)

            assert not await run.in_waves(Phase(take, then=keep), Phase(raw, then=prepare))

    assert construct(workspace, TwoPhases(), limit=30).total == 30
    assert waves == [(name, size) for size in (8, 16, 6) for name in ("prepare", "keep")]


def test_a_phase_may_yield_its_parts(workspace):
    numbers, asked = iter(range(3)), []

    def take(count):
        asked.append(count)
        assert len(asked) < 5
        return (item(f"q{number}") for number in numbers)

    class Yielding(Recipe):
        name = "yielding"

        async def method(self, run):
            assert await run.in_waves(Phase(take))

    assert construct(workspace, Yielding()).total == 3


def test_an_option_may_have_a_default_factory(plugin, workspace, cli):
    source = """
from dataclasses import dataclass, field
from firsthand.extend import Recipe

@dataclass(frozen=True)
class Rooms(Recipe):
    room: list[str] = field(default_factory=lambda: ["hall"])
    name = "rooms"

    async def method(self, run):
        run.advise(" and ".join(self.room))
"""
    plugin("recipes", "rooms", "rooms_recipe:Rooms", rooms_recipe=source)
    command = workspace, "construct", "rooms", "--dry-run", "--json"
    usual, given = cli(*command).json, cli(*command, "--room", "a", "--room", "b").json
    assert (usual["notes"], given["notes"]) == (["hall"], ["a and b"])
    assert usual["next"].endswith("rooms") and given["next"].endswith("--room a --room b")


def test_the_example_and_the_choice_recipes_keep_the_contract(bench):
    for name in ("example", "questions", "dialogue"):
        check_recipe(name, bench)


class Line(BaseModel):
    line: str


@dataclass(frozen=True)
class Careless(Recipe):
    """It is right but for its one `mistake`."""

    mistake: str = ""
    name: ClassVar[str] = "careless"

    async def method(self, run):
        mistake = self.mistake
        run.total = 0 if mistake == "uncounted" else len(run.workspace.items.ids())
        if mistake == "writes":
            (run.workspace.media / "clip.mp4").touch()

        async def write(number):
            subject = uuid.uuid4().hex if mistake == "random" else f"q{number}"
            values = {"intent": "Thank", "aim": "thank", "topic": "tea"}
            step = Step("utterance", "writer", subject, Line, values, lambda reply: reply, about=())
            if mistake == "strict":
                step = replace(step, accept=lambda _: Fault("dull", "it is dull"))
            if mistake == "unattributed":
                step = replace(step, about=None)
            if not (drafted := await run.drafter.draft(step)):
                return None
            origin = {} if mistake == "anonymous" else {"origin": drafted[1]}
            copies = range(3 if mistake == "overshoots" else 1)
            return [item(f"q{number}-{n}").model_copy(update=origin) for n in copies]

        await run.in_waves(Phase(range(0 if mistake == "idle" else 9), write))


@pytest.mark.parametrize(
    ("mistake", "advice"),
    [
        ("strict", "needs a `stand_in`"),
        ("idle", "kept no item"),
        ("anonymous", "origin.recipe"),
        ("overshoots", "items_each"),
        ("uncounted", "run.total"),
        ("random", "the same calls"),
        ("unattributed", "`about`"),
        ("writes", "wrote in the workspace"),
    ],
)
def test_the_contract_names_a_recipes_mistake(workspace, mistake, advice):
    check_recipe(Careless(), workspace)
    with pytest.raises(AssertionError, match=advice):
        check_recipe(Careless(mistake), workspace)


def test_a_dry_run_says_when_a_step_refuses_its_stand_in(workspace):
    estimate = preview(workspace, Careless("strict"))
    assert (estimate.items, estimate.calls) == (0, 9)
    assert "too low: the step utterance" in estimate.notes[0]
