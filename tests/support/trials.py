"""A workspace and a scripted writer whose dialogues depend on a mark in the prompt."""

import json

from support.records import row, write_rows
from support.service import Outcome
from support.writer import after

from firsthand.construct import construct
from firsthand.prompts import BUILT_IN
from firsthand.recipes.dialogue import Dialogue
from firsthand.sources import add

LURED = Dialogue(scenarios=["contradictory"])
TERSE, CARELESS = "Be terse.", "Be careless."


def ask(workspace, footage, names, count=1):
    rows = [
        row(f"q{name}{n}", video=f"{name}.mp4", question=f"What did I fill at step {name}{n}?")
        for name in names
        for n in range(count)
    ]
    assert not add(workspace, [write_rows(footage / f"asked-{names}.jsonl", rows)]).refused


def reword(workspace, mark):
    text = (BUILT_IN / "contradictory.jinja").read_text()
    changed = text.replace("Write 3 short spoken", f"{mark}\nWrite 3 short spoken")
    (workspace.prompts / "contradictory.jinja").write_text(changed)


def marked_writer(call):
    """When careless, it repeats a line: always for step a0, and at the first try for b0."""
    if "believe that the answer is:" not in call.text or "lines" not in call.schema["properties"]:
        return Outcome()
    claim = f"Almost. It is {after('the answer is:', call.text)} for me."
    again = "breaks a rule" in call.text
    if CARELESS in call.text and ("step a0" in call.text or ("step b0" in call.text and not again)):
        claim = "Nearly finished?"
    last = "Good." if TERSE in call.text else "Good, I will wait <b>outside</b>."
    return Outcome(text=json.dumps({"lines": ["Nearly finished?", claim, last]}))


def two_trials(workspace, service, limit=6):
    """`plain` and `terse`, whose drafts all differ."""
    service.default = marked_writer
    construct(workspace, LURED, limit=limit, trial="plain")
    reword(workspace, TERSE)
    construct(workspace, LURED, limit=limit, trial="terse")
