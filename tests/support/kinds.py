"""A verified workspace with items of every kind, brought in through a plain file."""

from support.records import TEAM, cast, enrol, row, vote, write_rows

from firsthand.annotate.assignments import assignment
from firsthand.schemas import RIGHT
from firsthand.schemas.vote import TurnVote
from firsthand.sources import add

KINDS = ("choice", "open", "decision", "episode")
GESTURE = {"mode": "picture", "inset": {"video": "f.mp4", "end": 0.3}}
ROWS = {
    "choice": [row("pick", end=0.5)],
    "open": [
        {
            "id": "knocks",
            "kind": "open",
            "video": "b.mp4",
            "end": 0.5,
            "task": "counting",
            "question": "How many knocks are there?",
            "answer": "Thirteen.",
            "alternatives": ["A baker's dozen."],
            "context": "Someone raps a lot.",
        }
    ],
    "decision": [
        {
            "id": "pan-on-topic",
            "video": "c.mp4",
            "end": 2,
            "scenario": "on-topic",
            "dialogue": [{"speaker": "User", "text": "Nearly done.", "time": 0.25}],
            "oracle": {
                "need": "non-safety",
                "time": 1.75,
                "issue": "The pan boils over.",
                "evidence": "Foam climbs the rim.",
                "steps": ["Lower the heat.", "Lift the lid."],
            },
            "seed": "A kitchen, where milk spills.",
            "generated_by": "veo-test",
        },
        {"id": "calm", "video": "d.mp4", "end": 0.5, "scenario": "no assistance", "need": "none"},
    ],
    "episode": [
        {
            "id": "tea",
            "video": "e.mp4",
            "task": "step",
            "goal": "Make tea.",
            "turns": [
                {
                    "end": 0.5,
                    "question": "What comes first?",
                    "answer": "Rinse the teapot.",
                    "key_points": ["rinsing"],
                    "proposed": ["Swill it out.", "Dance."],
                },
                {
                    "start": 1,
                    "end": 3,
                    "edit": GESTURE | {"cuts": [[1.2, 2.7]]},
                    "question": "Tell me when it boils.",
                    "answer": "keep quiet",
                },
            ],
        }
    ],
}
MARKS = (1.0, 1.5, 1.25)
SECRETS = ("Thirteen", "dozen", "raps", "boils over", "Foam", "the lid", "milk", "teapot")
SECRETS += ("rinsing", "Swill", "KEEP QUIET", "on_topic", "on-topic", "no_assistance", "non-safety")
"""Words of the answers above, and of what gives them away."""


def record(workspace, on, name, answer=None, purpose="vote", **fields):
    """Store one vote or blind answer, as a push and a pull would have."""
    enrol(workspace, [name] * (name not in workspace.ballots.annotators()))
    asked = assignment(on, name).model_copy(update={"purpose": purpose})
    workspace.ballots.assign([asked])
    workspace.ballots.append(vote(on, name, answer, task=asked.key, purpose=purpose, **fields))


def agree(workspace, on, marks=MARKS, **fields):
    """Three votes for the draft. Two of them approve each turn's first proposed reply."""
    if on.kind == "choice":
        cast(workspace, on, **fields)
        return
    for number, (name, mark) in enumerate(zip(TEAM, marks, strict=True)):
        turns = tuple(
            TurnVote(right=True, approved=turn.proposed[: 1 if number else None], typed="Zanzibar")
            for turn in on.turns
        )
        answer = on.answer if on.kind == "decision" else RIGHT
        time = mark if answer == "speak" else None
        record(workspace, on, name, answer, time=time, turns=turns, **fields)


def stock_with(workspace, footage, kinds=KINDS, **fields):
    rows = [fresh for kind in kinds for fresh in ROWS[kind]]
    added = add(workspace, [write_rows(footage / "own.jsonl", rows)])
    assert not added.refused + added.warnings
    for fresh in rows:
        agree(workspace, workspace.items.get(fresh["id"]), **fields)
    return workspace
