"""A fixed benchmark with all four kinds: its tasks, votes, releases, scores and audit."""

import json
import re
from functools import partial
from pathlib import Path

import pyarrow
from pins.lab import HEARING, LARGE, SMALL, Lab, rounded
from pins.studio import enrol, studio_for
from pyarrow import parquet

import firsthand
from firsthand.schemas import file_digest

BY_PYARROW = ", as written by pyarrow "
PROGRAMS = ("/inspect_task.py", "/harness/predictions.py", "/lmms_eval/utils.py")
VIEWS = ("options-only", "dialogue-only", "one-frame", "shuffled-frames")
KINDS = ("choice", "open", "decision", "episode")
OPTIONS = ["a kettle", "a jug", "the café's pan", "a <b>vase</b>"]
TALK = [{"speaker": "A", "text": "Nice\nday."}, {"speaker": "B", "text": '{{ "Sí" }} & <no>'}]
LURING = [{"speaker": "A", "text": "I filled a jug."}, {"speaker": "B", "text": "Good."}]
ORACLE = {
    "need": "non-safety",
    "time": 1.75,
    "issue": "The pan boils over.",
    "evidence": "Foam climbs the rim.",
    "steps": ["Lower the heat.", "Lift the lid."],
}
TURNS = [
    {"end": 0.5, "question": "What comes first?", "answer": "Rinse the teapot."}
    | {"key_points": ["rinsing"], "proposed": ["Swill it out.", "Dance."]},
    {"start": 1, "end": 3, "question": "Tell me when it boils.", "answer": "keep quiet"}
    | {
        "edit": {
            "mode": "picture",
            "inset": {"video": "wave.mp4", "end": 0.3},
            "cuts": [[1.2, 2.7]],
        }
    },
]
CHOICE = {"question": "What did I fill?", "options": OPTIONS, "answer": "A", "end": 0.5}
OPEN = {"kind": "open", "question": "How many knocks are there?", "end": 0.5, "task": "counting"}
DECISION = {"end": 2, "dialogue": [{"speaker": "User", "text": "Nearly done.", "time": 0.25}]}
ROWS = [
    CHOICE | {"id": "source", "video": "a.mp4"},
    CHOICE | {"id": "plain", "video": "a.mp4", "scenario": "own", "question": "What is full?"},
    CHOICE | {"id": "talk", "video": "b.mp4", "scenario": "off-topic", "dialogue": TALK},
    CHOICE | {"id": "lured", "video": "c.mp4", "scenario": "contradictory", "lure": "B"}
    | {"dialogue": LURING},
    *(
        CHOICE | {"id": f"set{n}", "video": f"{video}.mp4", "answer": "ABCD"[n], "set": "filled"}
        | {"question": "What did I lift?", "task": "object", "scenario": "lifting"}
        for n, video in enumerate("abcd")
    ),
    OPEN | {"id": "knocks", "video": "b.mp4", "answer": "Thirteen."}
    | {"alternatives": ["A baker's dozen."], "context": "Someone raps a lot."},
    OPEN | {"id": "silent", "video": "a.mp4", "answer": "Two.", "dialogue": TALK},
    DECISION | {"id": "pan", "video": "c.mp4", "scenario": "on-topic", "oracle": ORACLE}
    | {"seed": "A kitchen, where milk spills.", "generated_by": "veo-test"},
    {"id": "calm", "video": "d.mp4", "end": 0.5, "scenario": "no assistance", "need": "none"},
    {"id": "tea", "video": "d.mp4", "task": "step", "goal": "Make tea.", "turns": TURNS},
]  # fmt: skip
DISSENTERS = {
    "plain": ["ann"],
    "talk": ["ann", "ben"],
    "knocks": ["cy"],
    "silent": ["ann", "ben"],
    "pan": ["ben"],
    "tea": ["ben", "cy"],
}
PREDICTIONS = {
    "choice": [
        {"id": "plain", "reply": "a kettle"},
        {"id": "talk", "reply": "The answer is (B)."},
        {"id": "lured", "reply": "It is a jug."},
        {"id": "set0", "reply": "I cannot tell."},
        {"id": "set1", "reply": "B"},
        {"id": "set2", "reply": "Answer: C"},
    ],
    "open": [{"id": "knocks", "reply": "There are 13."}, {"id": "silent", "reply": "Five."}],
    "decision": [
        {"id": "pan", "reply": '{"speak": true, "time": 1.5, "issue": "The pan boils over."}'},
        {"id": "calm", "reply": "No help is needed."},
    ],
    "episode": [
        {"id": "tea", "turn": 1, "reply": "Start by rinsing the teapot."},
        {"id": "tea", "turn": 2, "reply": "It boils!"},
    ],
}
CONDITIONS = {
    "choice": ["--circular", "--text-only", "--video-only", "--without-distractor"],
    "open": ["--text-only"],
    "decision": ["--text-only", "--video-only", "--without-distractor"],
    "episode": ["--teacher-forced", "--text-only"],
}


def stock(lab: Lab) -> Path:
    lab.start()
    lab.add_videos(*"abcd", "wave")
    added = lab.run("add", lab.write("own.jsonl", ROWS))
    assert len(lab.stored_items()) == len(ROWS), added
    return lab.inputs / "own.jsonl"


def annotate(lab: Lab, dissenters: dict[str, list[str]]) -> dict[str, object]:
    """Votes, then rulings, then blind answers. Gives each project's form and each task's data."""
    with studio_for(lab) as studio:
        for _ in range(2):
            lab.run("annotate", "push")
            studio.work(lab, dissenters)
        enrol(lab, "dee")
        lab.run("annotate", "baseline")
        studio.work(lab, dissenters)
        assert not lab.run("annotate", "pull")["problems"]
    found = {}
    for project in studio.projects:
        # The tag that ends a project's title and description is random for each workspace.
        title = re.sub(r" \(\w{8}\)$", "", project["title"])
        form = {k: v for k, v in project.items() if k not in ("id", "title", "description")}
        tasks = [task["data"] for task in studio.tasks if task["project"] == project["id"]]
        found |= [lab.hashed(f"form {title}", form), lab.hashed(f"tasks {title}", tasks)]
    return found


def from_votes_to_release(lab: Lab) -> dict[str, object]:
    stock(lab)
    with lab.open() as workspace:  # The canary and the withheld items' ids follow from this.
        workspace.db.note("workspace", "identity", "pinned")
    found = annotate(lab, DISSENTERS)
    for table in ("votes", "rulings"):
        rows = [json.loads(body) for (body,) in lab.query(f"SELECT body FROM {table}")]
        found |= [lab.hashed(f"stored {table}", sorted(rows, key=lambda row: row["task"]))]
    found |= [lab.hashed("verify", rounded(_result(lab.run("verify"))))]
    for name in ("items.jsonl", "items.csv"):
        lab.run("export", lab.inputs / name)
        found |= [lab.hashed(f"export {name}", (lab.inputs / name).read_text("utf-8"))]

    lab.set("release", "licence", value="cc-by-4.0")
    lab.run("release", "1.0.0")
    first = lab.root / "releases" / "1.0.0"
    found |= release_files(lab, first)
    for kind in KINDS:
        replies = lab.write(f"{kind}.jsonl", PREDICTIONS[kind])
        judge = [] if kind == "choice" else ["--judge", "words"]
        found |= scores(
            lab, f"scores {kind}", first, "--kind", kind, "--predictions", replies, *judge
        )
    found |= scores(lab, "scores human", first, "--kind", "open", "--human", "--judge", "words")

    lab.run("withdraw", "plain", "--reason", "Too easy.")
    lab.set("release", "withhold", value=["test"])
    lab.set("sources", "footage", value={"licence": "CC BY 4.0", "redistribute": True})
    lab.run("release", "2.0.0", "--note", "Answers are now withheld.")
    for folder in ("2.0.0", "private/2.0.0"):
        found |= release_files(lab, lab.root / "releases" / folder)
    return found


def release_files(lab: Lab, folder: Path) -> dict[str, str]:
    """A hash for each file, of its bytes unless they depend on more than the items and votes.

    Clips and the programs that a user runs are pinned by name. The code that they import is not.
    A table is pinned by its schema and rows, and by its bytes for the pyarrow that recorded them.
    """
    assert lab.run("check", folder)["ok"]
    found = {}
    for path in sorted(path for path in folder.rglob("*") if path.is_file()):
        name = path.relative_to(lab.root).as_posix()
        if name.endswith((".mp4", *PROGRAMS)):
            found[name] = "present"
        elif path.suffix == ".parquet":
            table = parquet.read_table(path)
            schema = table.schema.to_string(truncate_metadata=False).splitlines()
            found |= [lab.hashed(name, {"schema": schema, "rows": table.to_pylist()})]
            found[f"{name}{BY_PYARROW}{pyarrow.__version__}"] = file_digest(path)[:12]
        elif path.suffix != ".py" and "/harness/answers/" not in name:
            found |= [lab.hashed(name, _steady_text(path))]
    return found


def _steady_text(path: Path) -> str:
    """Without firsthand's version, or other files' hashes and sizes, which `check` has verified."""
    text = path.read_bytes().decode().replace(f"firsthand {firsthand.__version__}", "firsthand")
    if path.name == "audit.json":
        return re.sub(r"\d\.\d{7,}(e-\d+)?", lambda number: f"{float(number[0]):.6f}", text)
    if path.name == "manifest.json":
        text = re.sub(r' *"([^"]+\.py|harness/answers/[^"]+)": \{[^}]+\},\n', "", text)
    if path.name in ("manifest.json", "croissant.json"):
        text = re.sub(r'"(sha256|seal|bytes)": ("\w+"|\d+)', r'"\1": null', text)
    return text


def scores(lab: Lab, name: str, *arguments: object) -> dict[str, str]:
    """The run file that `evaluate` writes."""
    out = lab.folder / "run.json"
    lab.run("evaluate", *arguments, "--out", out, may_find_faults=True)
    return dict([lab.hashed(name, rounded(json.loads(out.read_text("utf-8"))))])


def evaluation(kind: str, lab: Lab) -> dict[str, object]:
    items, found = stock(lab), {}
    runs = [(LARGE, []), (SMALL, []), *((LARGE, [flag]) for flag in CONDITIONS[kind])]
    if kind == "open":
        runs += [(HEARING, []), (HEARING, ["--audio-only"]), (HEARING, ["--no-sound"])]
    for name, flags in runs:
        judge = [] if kind == "choice" else ["--judge", SMALL if name == SMALL else LARGE]
        asked = [items, "--kind", kind, "--model", name, *flags, *judge]
        found |= scores(lab, " ".join(["run", name, *flags]), *asked)
    return lab.replies() | found


def audit(name: str, views: tuple[str, ...], lab: Lab) -> dict[str, object]:
    stock(lab)
    flags = [word for view in views for word in ("--view", view)]
    audited = lab.run("audit", "--model", name, *flags, may_find_faults=True)
    return lab.replies() | dict([lab.hashed("audit", rounded(_result(audited)))])


def repair(lab: Lab) -> dict[str, object]:
    """Each answer is the only option with a rare word, and a model writes new distractors."""
    lab.start()
    rows = [
        {"id": f"q{n}", "video": f"v{n // 2}.mp4", "question": f"What did I fill on day {n}?"}
        | {"options": ["a steel kettle", *(f"a plain {x}{n}" for x in ("jug", "pan", "vase"))]}
        | {"answer": "A"}
        for n in range(40)
    ]
    repaired = lab.inputs / "repaired.jsonl"
    source = lab.write("own.jsonl", rows)
    lab.run("audit", source, "--repair", repaired, "--writer", LARGE, may_find_faults=True)
    return lab.replies() | dict([lab.hashed("repaired", repaired.read_text("utf-8"))])


def _result(printed: dict) -> dict:
    return {key: value for key, value in printed.items() if key != "next"}


PINS = {
    "release": from_votes_to_release,
    "audit": partial(audit, LARGE, VIEWS),
    "audit-small": partial(audit, SMALL, ("dialogue-only", "one-frame")),
    "audit-video-only": partial(audit, LARGE, ("video-only",)),
    "audit-repair": repair,
    **{f"evaluate-{kind}": partial(evaluation, kind) for kind in KINDS},
}
