"""Every recipe can be tried, before or after the benchmark holds its items."""

import json

import pytest
from pins import recipes
from pins.lab import lab_in
from support.narration import narrate
from support.service import Outcome

from firsthand.construct import construct, list_trials, trial_items
from firsthand.recipes.assist import Assist
from firsthand.recipes.decision import Decision
from firsthand.recipes.dialogue import Dialogue
from firsthand.recipes.sound import Sound

pytestmark = pytest.mark.long

TRIED = {
    "questions-from-captions": "questions",
    "dialogue-unmatched": Dialogue(matched=False),
    "dialogue-twins": Dialogue(["multimodal"], twins=True, matched=False),
    "sound-unmatched": Sound(matched=False),
    "sound-matched": "sound",
    "decision-from-footage-matched": "decision",
    "decision-from-seeds": Decision(matched=False),
    "decision-from-seeds-matched": "decision",
    "assist": Assist(["step"]),
}


@pytest.mark.parametrize("pin", TRIED)
def test_a_trial_drafts_what_the_benchmark_holds_and_leaves_it_alone(pin, tmp_path):
    with lab_in(tmp_path) as lab:
        recipes.PINS[pin](lab)
        with lab.open() as workspace:

            def benchmark():
                files = {path: path.read_bytes() for path in lab.root.glob("[ps]*/*")}
                return workspace.items.all(), workspace.items.drops(), files

            before = benchmark()
            for name in ("one", "two"):
                again = construct(workspace, TRIED[pin], limit=12, trial=name)
            one, two = list_trials(workspace)
            assert trial_items(workspace, "one") == trial_items(workspace, "two") != []
            assert (one.spent, again.spent.calls, one.finished) == (two.spent, 0, True)
            assert one.subjects >= one.passed >= one.first_try
            assert benchmark() == before
            twins = [item for item in trial_items(workspace, "one") if item.twin]
            assert bool(twins) == (pin == "dialogue-twins")


def test_a_plug_in_is_tried_on_the_same_subjects_when_all_its_drafts_fail(
    example_plugins, hosted, service
):
    narrate(workspace := hosted())
    service.default = lambda _: Outcome(text=json.dumps({"question": "In what order was it?"}))
    construct(workspace, "example", limit=5, trial="good")
    (workspace.prompts / "firsthand_example").mkdir()
    (workspace.prompts / "firsthand_example" / "order.jinja").write_text("Order {{ steps }}.")
    service.default = lambda _: Outcome(text=json.dumps({"question": "Put them in order."}))
    construct(workspace, "example", limit=5, trial="bad")
    good, bad = list_trials(workspace)
    assert (good.subjects, good.passed, bad.subjects, bad.passed) == (5, 5, 5, 0)
    assert bad.prompts["firsthand_example/order.jinja"] == "Order {{ steps }}."
