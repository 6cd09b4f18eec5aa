"""What code refuses in a model's captions, questions and lines."""

import json

import pytest
from support.service import Outcome

from firsthand.construct import construct
from firsthand.construct.dialogue_lines import turns
from firsthand.sources import add

GOOD = {"question": "What did I fill?", "answer": "a kettle", "wrong": ["a jug", "a pan", "a vase"]}


def seen(*spans):
    text = {"kind": "human-object", "text": "The wearer fills a kettle."}
    return {"interactions": [{"start": start, "end": end} | text for start, end in spans]}


def dropped_after(hosted, service, footage, *replies):
    workspace = hosted(concurrency=1)
    add(workspace, [footage / "a.mp4"])
    service.script = [Outcome(text=reply and json.dumps(reply)) for reply in replies]
    return construct(workspace, limit=1).dropped


@pytest.mark.parametrize(
    ("captions", "reason"),
    [
        (seen((0, 60)), "time-outside-clip"),
        (seen((3, 1)), "time-outside-clip"),
        (seen(), "nothing-happens"),
        (seen((0, 1), (3, 4)), "no-next-action"),
    ],
)
def test_captions(hosted, service, footage, captions, reason):
    assert dropped_after(hosted, service, footage, captions) == {reason: 1}


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"question": "Name the thing."}, "not-a-question"),
        ({"question": "Which kettle did I fill?"}, "answer-in-question"),
        ({"question": "What does the caption say I filled?"}, "mentions-caption"),
        ({"wrong": ["A Kettle.", "a pan", "a vase"]}, "duplicate-options"),
        ({"wrong": ["a steel kettle", "a pan", "a vase"]}, "overlapping-options"),
        ({"answer": "the old steel kettle by the window"}, "answer-stands-out"),
        ({"wrong": ["a jug", "a pan"]}, "wrong-schema"),
        ({"answer": " "}, "malformed"),
    ],
)
def test_questions(hosted, service, footage, changes, reason):
    assert dropped_after(hosted, service, footage, None, GOOD | changes) == {reason: 1}


@pytest.mark.parametrize(
    ("lines", "reason"),
    [
        (["Hello.", "..."], "bad-line"),
        (["Hello there.", "hello there"], "repeated-line"),
        (["Hello.", "The correct answer is unclear."], "out-of-character"),
    ],
)
def test_lines(lines, reason):
    assert turns(lines).code == reason


def test_speakers_alternate_and_lose_their_labels():
    spoken = [(turn.speaker, turn.text) for turn in turns(["A: Ready?", "Companion: Note: yes."])]
    assert spoken == [("Camera wearer", "Ready?"), ("Companion", "Note: yes.")]
