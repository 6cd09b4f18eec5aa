"""Items, votes and files for tests."""

import json

from firsthand.annotate.assignments import assignment
from firsthand.schemas import Annotator, Clip, EpisodeTurn, Item, Oracle, Turn, Vote, options_of

OPTIONS = ["a kettle", "a jug", "a pan", "a vase"]
TEAM = ["ann", "ben", "cy"]


def item(id="i1", options=OPTIONS, answer=0, lure=None, lines=(), **fields):
    made = options_of(options)
    defaults = {
        "clip": Clip(video="a.mp4", recording="r" * 64, start=0, end=2),
        "question": "What did I fill?",
        "question_id": f"q-{id}",
        "source": "own",
    }
    return Item(
        id=id,
        options=made,
        answer=made[answer].id,
        lure=None if lure is None else made[lure].id,
        dialogue=tuple(Turn(speaker="AB"[n % 2], text=text) for n, text in enumerate(lines)),
        **defaults | fields,
    )


def _of_kind(kind, id, **fields):
    clip = Clip(video="a.mp4", recording="r" * 64, start=0, end=4)
    defaults = {"clip": clip, "options": (), "question_id": f"q-{id}", "source": "own"}
    return Item(id=id, kind=kind, **defaults | fields)


def open_item(id="s1", **fields):
    defaults = {"question": "How many knocks are there?", "answer": "Three.", "task": "counting"}
    return _of_kind("open", id, **defaults | fields)


def decision_item(id="d1", need="safety", time=2.0, **fields):
    oracle = Oracle(need="none")
    if need != "none":
        why = {"issue": "The pan is boiling over.", "evidence": "Foam climbs over the rim."}
        oracle = Oracle(need=need, time=time, steps=("Turn the heat down.",), **why)
    defaults = {
        "question": "Should the assistant speak up?",
        "scenario": "no_assistance" if need == "none" else "video_grounded_off_topic",
        "dialogue": (Turn(speaker="User", text="Did the post come?", time=0.5),),
    }
    return _of_kind("decision", id, oracle=oracle, answer=oracle.answer, **defaults | fields)


def episode_item(id="e1", clip=None, proposed=(), **fields):
    clip = clip or Clip(video="a.mp4", recording="r" * 64)
    said = [("What comes first?", "Fill the kettle.", "kettle"), ("And now?", "Boil it.", "boil")]
    turns = tuple(
        EpisodeTurn(
            clip=clip.model_copy(update={"start": 2.0 * n, "end": 2.0 * n + 2}),
            question=question,
            answers=(answer,),
            key_points=(point,),
            proposed=proposed if n == 0 else (),
        )
        for n, (question, answer, point) in enumerate(said)
    )
    first = {"clip": turns[0].clip, "question": turns[0].question, "answer": turns[0].answers[0]}
    defaults = {"goal": "Make tea.", "task": "step", "turns": turns}
    return _of_kind("episode", id, **first | defaults | fields)


def ranking_item(id="r1", steps=("fill", "boil", "pour"), **fields):
    """Of the example package's kind. The steps are given in their true order."""
    options = options_of(steps)
    own = {"options": options, "answer": " ".join(option.id for option in options)}
    return _of_kind("ranking", id, **own | {"question": "In which order did I do these?"} | fields)


def vote(on, annotator, answer=None, fits=True, **fields):
    return Vote(
        item=on.id,
        revision=on.revision,
        annotator=annotator,
        answer=answer or on.answer,
        fits=fits,
        **fields,
    )


def row(id="q1", **fields):
    defaults = {"video": "a.mp4", "question": f"What did I fill in {id}?", "options": OPTIONS}
    return {"id": id, **defaults, "answer": "A", **fields}


def write_rows(path, rows):
    path.write_text("".join(json.dumps(r) + "\n" for r in rows), encoding="utf-8")
    return path


def enrol(workspace, names=TEAM, **fields):
    for number, name in enumerate(names, 2):
        person = Annotator(name=name, email=f"{name}@lab.example", user_id=number, **fields)
        workspace.ballots.put_annotator(person)


def cast(workspace, on, answers=(None, None, None), names=TEAM, **fields):
    """Store one vote for each answer, as a push and a pull would have."""
    enrol(workspace, [name for name in names if name not in workspace.ballots.annotators()])
    with workspace.db.transaction():
        for name, answer in zip(names, answers, strict=False):
            asked = assignment(on, name, round=fields.get("round", 1))
            workspace.ballots.assign([asked])
            workspace.ballots.append(vote(on, name, answer, task=asked.key, **fields))
