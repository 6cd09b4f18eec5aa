"""Runs of every recipe. Each is pinned by its cache keys, its items, its drops and its files."""

from functools import partial

from pins import model
from pins.lab import HEARING, LARGE, SMALL, Lab
from support.decisions import SEEDS
from support.narration import write_table

OPTIONS = ["a kettle", "a jug", "a pan", "a vase"]
QUESTIONS = [
    {"id": f"q{video}", "video": f"{video}.mp4", "question": "What did I fill?"}
    | {"options": OPTIONS, "answer": "A"}
    for video in "ab"
]
UTTERANCES = "text\tlabel\nWonderful job, that.\tPraise\nSee you.\tLeave\n"


def from_footage(lab: Lab, *command: object) -> None:
    lab.add_videos("a", "b")
    lab.run("construct", *command)


def decision_in_windows(lab: Lab) -> None:
    lab.set("construct", "window_seconds", value=2)
    lab.set("construct", "frames", value=2)
    from_footage(lab, "decision")


def from_questions(lab: Lab, *flags: object) -> None:
    lab.add_videos("a", "b")
    lab.run("add", lab.write("own.jsonl", QUESTIONS), lab.write("intents.tsv", UTTERANCES))
    lab.run("construct", "dialogue", "--unmatched", *flags)


def with_retries(lab: Lab) -> None:
    lab.service.default = model.careless
    from_footage(lab, "dialogue", "--unmatched")


def from_narration(lab: Lab, *command: object, lines: int = 60, footage: bool = False) -> None:
    if footage:
        lab.add_videos("kitchen")
        lab.set("construct", "question_types", value=["object"])
    lab.run("add", write_table(lab.inputs / "notes.csv", model.NARRATION[:lines]))
    lab.run("construct", *command)


def from_captions(lab: Lab) -> None:
    lab.watch("kitchen")
    lab.add_videos("kitchen")
    lab.set("construct", "question_types", value=["object"])
    lab.run("construct", "questions", "--limit", 8)


def sound(lab: Lab, *flags: object, video: str = "door", listener: str | None = None) -> None:
    if listener:
        lab.set("models", "listener", value=listener)
    lab.add_videos(video)
    lab.run("construct", "sound", *flags)


def decision_from_seeds(lab: Lab, *flags: object, videos: str = "abcd") -> None:
    lab.set("decision", "seconds", value=4)
    seeds = "\n".join(SEEDS.splitlines()[: 1 + len(videos)])
    lab.run("construct", "decision", "--seeds", lab.write("seeds.csv", seeds), *flags)
    scripts = sorted((lab.root / "scripts").glob("*.txt"))
    lab.run("add", *(lab.video(v, s.stem) for v, s in zip(videos, scripts, strict=True)))
    lab.run("construct", "decision", *flags)


def assist(lab: Lab, *flags: object) -> None:
    lab.watch("breakfast")
    lab.set("assist", value={"mode": "subtitle", "episodes_per_span": 16})
    lab.add_videos("breakfast", "wave")
    lab.run("construct", "assist", *flags)


def assist_with_references(lab: Lab) -> None:
    assist(lab, "--subtask", "step")
    (episode,) = (item.id for item in lab.stored_items())
    replies = ["Take a long knife and cut even pieces off the loaf.", "Make some toast instead."]
    rows = [{"id": episode, "turn": n, "reply": reply} for n, reply in enumerate(replies, 1)]
    lab.run("construct", "assist", "--references", lab.write("replies.jsonl", rows))


def only(lab: Lab, *command: object) -> None:
    lab.run("construct", *command)


def _run(steps, *arguments, **options):
    return lambda lab: steps(lab, *arguments, **options)


# These are run with a large model and again with a small one.
EITHER_SIZE = {
    "questions-unmatched": _run(from_footage, "questions", "--unmatched"),
    "questions-from-captions": from_captions,
    "dialogue-unmatched": _run(from_footage, "dialogue", "--unmatched"),
    "dialogue-with-retries": with_retries,
    "dialogue-from-questions": from_questions,
    "dialogue-matched": _run(from_narration, "dialogue", "--limit", 19),
    "sound-unmatched": _run(sound, "--unmatched"),
    "decision-from-footage": _run(from_footage, "decision", "--unmatched"),
    "decision-from-footage-matched": decision_in_windows,
    "decision-from-seeds": _run(decision_from_seeds, "--unmatched", videos="ab"),
    "decision-from-seeds-matched": decision_from_seeds,
    "decision-proposed": _run(only, "decision", "--propose", 2),
    "assist": _run(assist, "--gesture", "wave.mp4"),
    "assist-plots": _run(only, "assist", "--brainstorm", "--limit", 2),
}
LARGE_ONLY = {
    "questions-from-narration": _run(from_narration, "questions"),
    "questions-checked-on-clips": _run(from_narration, "questions", lines=30, footage=True),
    "dialogue-limited": _run(from_footage, "dialogue", "--unmatched", "--limit", 3),
    "dialogue-twins": _run(from_questions, "--twins", "--scenario", "multimodal"),
    "dialogue-matched-unlimited": _run(from_narration, "dialogue", lines=14),
    "sound-with-listener": _run(sound, "--unmatched", listener=HEARING),
    "sound-matched": _run(sound, video="knocks"),
    "assist-references": assist_with_references,
}


def observe(steps, name: str, lab: Lab) -> dict[str, object]:
    lab.start(name)
    steps(lab)
    written = [p for name in ("scripts", "plans", "plots") for p in lab.root.glob(f"{name}/*")]
    found = dict(
        lab.hashed(f"file {p.parent.name}/{p.name}", p.read_text("utf-8")) for p in written
    )
    return lab.replies() | lab.items() | found | {"dropped": lab.run("status")["dropped"]}


PINS = {
    **{name: partial(observe, steps, LARGE) for name, steps in (EITHER_SIZE | LARGE_ONLY).items()},
    **{f"{name}-small": partial(observe, steps, SMALL) for name, steps in EITHER_SIZE.items()},
}
