"""A kind that only the example package knows goes through every stage, by the command line."""

import json
import re
from pathlib import Path

import pytest
from support.narration import narrate
from support.service import Outcome

from firsthand.annotate import invite, serve
from firsthand.demo.simulated_annotators import simulate
from firsthand.sources import read_items

ITEMS = 8
TAU = "Kendall's tau"


def watcher(lines, reverse=False):
    """A model that knows the narration, and so orders any steps that follow each other in it."""

    def reply(call):
        letters = {text: letter for letter, text in re.findall(r"(?m)^([A-Z])\. (.+)$", call.text)}
        said = [line["text"] for line in lines]
        stretches = (said[n : n + len(letters)] for n in range(0, len(said), len(letters)))
        steps = next(stretch for stretch in stretches if set(stretch) == set(letters))
        return Outcome(", ".join(letters[step] for step in (steps[::-1] if reverse else steps)))

    return reply


@pytest.mark.slow
def test_from_construct_through_label_studio_and_a_release_to_scores(
    example_plugins, hosted, service, cli
):
    workspace = hosted()
    lines = narrate(workspace, count=18, footage=True, source="kitchen")
    workspace.set("sources", "kitchen", "redistribute", value=True)

    def run(*words):
        done = cli(workspace, *words, "--json")
        assert done.code == 0, f"{words}\n{done.out}{done.err}"
        return done.json

    service.default = lambda _: Outcome(json.dumps({"question": "In what order did I do these?"}))
    assert run("construct", "example", "--steps", 3, "--limit", ITEMS)["total"] == ITEMS
    assert run("status")["kinds"] == {"ranking": ITEMS}

    with serve(workspace):
        logins = invite(workspace, ["ann", "ben", "cy"], cast_by="simulation")
        pushed = run("annotate", "push")
        assert pushed["assigned"] == {"vote": 3 * ITEMS}
        assert {queue["form"] for queue in pushed["queues"]} == {"ranking"}
        simulate(workspace, logins)
        assert run("annotate", "pull")["votes"] == 3 * ITEMS

    verified = run("verify")
    accepted = verified["verdicts"]["accepted"]
    assert accepted >= ITEMS - 2, "simulated annotators seldom err"
    assert verified["kinds"]["ranking"]["answer"]["alpha"]["value"] > 0.5
    assert [person["votes"] for person in run("annotate", "quality")["annotators"]] == [ITEMS] * 3
    assert len(run("show", workspace.items.ids()[0])["votes"]) == 3

    folder = Path(run("release", "1.0.0")["path"])
    assert run("check", folder)["faults"] == []
    released = read_items(folder).items
    assert [item.kind for item in released] == ["ranking"] * accepted
    for item in released:
        clip = item.clip
        shown = (
            r for r in lines if r["video"] in clip.video and clip.start <= r["start"] < clip.end
        )
        assert list(map(item.text_of, item.answer.split())) == [line["text"] for line in shown]

    for model, reverse, expected in (("right", False, (1, 1)), ("reversed", True, (0, -1))):
        service.default, name = watcher(lines, reverse), f"openai:{model}"
        workspace.set("model", name, "base_url", value=f"{service.url}/v1")
        scores = run("evaluate", folder, "--model", name)
        assert (scores["accuracy"]["value"], scores["measures"][TAU]["value"]) == expected
    scores = run("evaluate", folder, "--model", "example:overlap")
    assert (scores["kind"], scores["items"], scores["unparsed"]) == ("ranking", accepted, 0)
