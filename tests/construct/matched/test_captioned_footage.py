"""Source questions from a large watcher's captions, and the check of each on its clip."""

import json
import re
from base64 import b64decode
from collections import Counter

import pytest
from support.narration import narrate
from support.service import Outcome, refused_with
from support.videos import frame_number, make_video

from firsthand.construct import construct, preview
from firsthand.construct.captions import scenes_in
from firsthand.construct.clip_checks import seen_in
from firsthand.recipes.dialogue import Dialogue
from firsthand.recipes.questions import Questions
from firsthand.schemas import Caption, FirsthandError
from firsthand.sources import add

EVERY = 5
SCENE = "A shed, with a workbench and a red toolbox."
DEEDS = ["sand the plank", "paint the plank", "open the jar", "shake the bottle", "fold the ladder"]


def seconds_shown(call):
    pictures = re.findall(r"base64,([^\"]+)", json.dumps(call.body))
    return [frame_number(b64decode(picture)) for picture in pictures]


def model(deeds=DEEDS, unsure=(), flaws=None, unusable=None):
    """One deed every five seconds. The check finds `flaws`, and the writer one `unusable` deed."""

    def caption(n, deed):
        verb, thing = deed.split(" ", 1)
        when = {"start": EVERY * n + 2, "end": EVERY * n + 3, "clear": deed not in unsure}
        return when | {"kind": "human-object", "text": f"The wearer {verb}s {thing}."}

    def fields(call):
        names = call.schema["properties"]
        if "interactions" in names:
            return {"scene": SCENE, "interactions": [caption(*own) for own in enumerate(deeds)]}
        if "unusable" in names:
            options = re.findall(r"(?m)^\d\. (.+) \(from", call.text)
            vague = [n for n, text in enumerate(options, 1) if text.lower() == unusable]
            return {"question": "What did I do?", "options": options, "unusable": vague}
        if "wrong" in names:
            wrong = ["oil the hinge", "wipe the saw", "coil the rope"]
            return {"question": "What comes after that?", "answer": deeds[1], "wrong": wrong}
        options = {text.lower(): own for own, text in re.findall(r"(?m)^(\w)\. (.+)", call.text)}
        if "coil the rope" in options:
            deed = deeds[1]
        elif shown := seconds_shown(call):
            deed = deeds[shown[len(shown) // 2] // EVERY]
        else:
            deed = re.search(r"I saw them (.+)\.", call.text)[1]
        found = {"seen": f"I saw them {deed}.", "best": options[deed], "also_right": []}
        return found | ({"flaw": (flaws or {}).get(deed, "none")} if "flaw" in names else {})

    return lambda call: Outcome(json.dumps(fields(call)) if call.schema else "No idea.")


@pytest.fixture
def shed(hosted, tmp_path):
    workspace = hosted()
    add(workspace, [make_video(tmp_path / "shed.mp4", EVERY * len(DEEDS), audio=False, fps=1)])
    return workspace


def answers(workspace):
    return {item.text_of(item.answer).lower() for item in workspace.items.all()}


def watched(service):
    return [call for call in service.calls if "flaw" in (call.schema or {}).get("properties", ())]


ACTIONS = Questions(types=["action"])


def test_clips_may_share_a_thing_and_what_is_sure_is_asked_first(shed, service):
    service.default = model(unsure=["open the jar"])
    construct(shed, ACTIONS)
    assert answers(shed) == set(DEEDS) - {"open the jar"}
    for item in shed.items.all():
        start, end = item.answer_span
        assert item.clip.start <= start - 0.5 and end + 0.5 <= item.clip.end == item.clip.start + 4
        assert seen_in(shed, item.clip) == f"I saw them {item.text_of(item.answer).lower()}."
        assert scenes_in(shed, item.clip.recording, item.clip.start, item.clip.end) == [SCENE]


def videos(workspace):
    return Counter(item.clip.video for item in workspace.items.all())


def test_a_limit_goes_to_footage_before_narration_that_has_none(shed, service):
    service.default = model()
    narrate(shed, videos=["attic"])
    construct(shed, ACTIONS, limit=4)
    assert videos(shed) == {"shed.mp4": 4}
    construct(shed, Questions(), limit=40)
    assert videos(shed)["attic"] == 40 - videos(shed)["shed.mp4"] > 0


def test_room_is_kept_for_footage_whose_calls_failed(shed, service):
    service.default = lambda _: refused_with(400, "Not today")
    narrate(shed, videos=["attic"])
    with pytest.raises(FirsthandError, match="Every model call failed"):
        construct(shed, ACTIONS, limit=4)
    service.default = model()
    construct(shed, ACTIONS, limit=4)
    assert videos(shed) == {"shed.mp4": 4}


@pytest.mark.parametrize(("chosen", "left_out"), [([], 1), (["attic"], 0)])
def test_no_dialogue_is_bought_for_narration_while_there_is_footage(shed, chosen, left_out):
    narrate(shed, videos=["attic"])
    estimate = preview(shed, Dialogue(), limit=4, videos=chosen)
    assert estimate.skipped.get("narration-without-footage", 0) == left_out


def test_without_the_check_neither_is_risked(shed, service):
    shed.set("construct", "screen", value=False)
    service.default = model(unsure=["open the jar"])
    assert construct(shed, ACTIONS).total == 0


def test_a_clip_that_passed_is_not_watched_again_when_its_set_is_made_anew(shed, service):
    service.default = model(unsure=["fold the ladder"], flaws={"open the jar": "hard-to-see"})
    assert construct(shed, ACTIONS).dropped == {"hard-to-see": 1}
    assert answers(shed) == set(DEEDS) - {"open the jar"}
    assert len(watched(service)) == len(DEEDS)
    assert construct(shed, ACTIONS).spent.calls == 0


def test_an_option_that_the_writer_finds_vague_costs_no_frames(shed, service):
    service.default = model(unusable="open the jar")
    assert construct(shed, ACTIONS).dropped == {"vague-option": 1}
    assert answers(shed) == set(DEEDS) - {"open the jar"}
    assert len(watched(service)) == 4


@pytest.mark.parametrize(
    ("flaw", "reason"), [("begun", "already-visible"), ("guess", "not-foreseeable")]
)
def test_a_next_action_is_checked_on_its_clip_up_to_the_cut(shed, service, flaw, reason):
    service.default = model(["sand the plank", "open the jar"], flaws={"open the jar": flaw})
    result = construct(shed, Questions(matched=False))
    assert result.dropped[reason] == 2 and not result.total
    (check,) = (call for call in watched(service) if "at the very end" in json.dumps(call.body))
    assert seconds_shown(check)[-1] == 6  # the cut is at 6.5 s


def test_only_the_windows_that_touch_a_span_are_read(workspace):
    for start in range(0, 64, 16):
        seen = Caption(start=start, end=start + 16, kind="human-object", text=f"From {start}.")
        workspace.footage.put_captions("shed", start, start + 16, [seen])

    def starts(*span):
        return [seen.start for seen in workspace.footage.captions("shed", *span)]

    assert (starts(), starts(20, 32), starts(40)) == ([0, 16, 32, 48], [16, 32], [32, 48])
