"""Fixed items of every kind, and the hashes by which stored votes and replies know them."""

from pathlib import Path
from tempfile import TemporaryDirectory

from firsthand.prompts import BUILT_IN, Prompts
from firsthand.schemas import Clip, Item, Option, digest, options_of, question_id, seeded

RECORDING = "ab" * 32
UNLINKED = {"video": "kitchen.mp4"}
LINKED = {"video": "kitchen.mp4", "recording": RECORDING, "start": 1.5, "end": 9}
INSET = {"video": "wave.mp4", "recording": "cd" * 32, "start": 0.5, "end": 1}
EDIT = {"cuts": [[2, 3.5]], "card": "Make tea.", "prompt": "And now?", "mode": "picture"}
SPOKEN = {"prompt": "¿Y ahora?", "mode": "speech", "voice": "es_ES-x-low", "font": "Noto.ttf"}
TEXTS = ["a kettle", "A jug.", "  the café's   pan ", "花瓶", "3.5 cups"]
OPTIONS = [option.model_dump() for option in options_of(TEXTS[:4])]
TALK = [{"speaker": "A", "text": "Nice\nday."}, {"speaker": "B", "text": '{{ "Sí" }}'}]
NOT_VOTED_ON = {
    "revision": 3,
    "task": "counting",
    "twin": "other",
    "extra": {"note": [1, None]},
    "origin": {"recipe": "dialogue", "models": ["openai:x"], "prompts": {"choice": "0"}, "seed": 4},
}

CHOICE = {"kind": "choice", "options": OPTIONS, "answer": OPTIONS[0]["id"]}
OPEN = {"kind": "open", "answer": "Three."}
DECISION = {"kind": "decision", "answer": "quiet", "oracle": {"need": "none"}}
FIRST_TURN = {"clip": UNLINKED, "question": "What did I fill?", "answers": ["The kettle."]}
EPISODE = {"kind": "episode", "answer": "The kettle.", "turns": [FIRST_TURN]}
FULL = {"clip": LINKED} | NOT_VOTED_ON

ITEMS = {
    "choice, bare": CHOICE,
    "choice, options reversed": CHOICE | {"options": OPTIONS[::-1]},
    "choice, linked": CHOICE | {"clip": LINKED},
    "choice, linked, with all that is not voted on": CHOICE | FULL,
    "choice, full": CHOICE
    | FULL
    | {"scenario": "contradictory", "dialogue": TALK, "lure": OPTIONS[2]["id"]},
    "choice, in a set": CHOICE | FULL | {"set": "set-1", "answer_span": [9, 11.5]},
    "open, bare": OPEN,
    "open, full": OPEN | FULL | {"alternatives": ["Thrice.", "3"], "dialogue": TALK},
    "decision, bare": DECISION,
    "decision, full": DECISION
    | FULL
    | {
        "answer": "speak",
        "scenario": "video_grounded_off_topic",
        "dialogue": [{"speaker": "User", "text": "Did the post come?", "time": 0.5}],
        "oracle": {
            "need": "safety",
            "time": 2,
            "issue": "The pan boils over.",
            "evidence": "Foam climbs the rim.",
            "steps": ["Lower the heat.", "Lift the lid."],
        },
    },
    "episode, bare": EPISODE,
    "episode, full": EPISODE
    | FULL
    | {
        "goal": "Make tea.",
        "turns": [
            FIRST_TURN | {"clip": LINKED, "key_points": ["kettle"], "proposed": ["A kettle."]},
            FIRST_TURN | {"clip": LINKED | {"edit": EDIT | {"inset": INSET}}},
            FIRST_TURN | {"clip": UNLINKED | {"edit": EDIT | {"inset": {"video": "wave.mp4"}}}},
            {"clip": LINKED | {"edit": SPOKEN}, "question": "Now?", "answers": ["[KEEP QUIET]"]},
        ],
    },
}


def identities() -> dict[str, object]:
    found: dict[str, object] = {}
    for name, fields in ITEMS.items():
        if not fields.keys() <= Item.model_fields.keys():
            continue  # An earlier version is being recorded.
        common = {"id": "i1", "clip": UNLINKED, "question": "What did I fill?", "options": []}
        item = Item.model_validate(common | {"question_id": "q-1", "source": "own"} | fields)
        found[f"content: {name}"] = item.content()
        found[f"stored JSON: {name}"] = item.model_dump_json(exclude_defaults=True)
    for text in TEXTS:
        found[f"option id: {text}"] = Option.of(text).id
    for name, clip in {"unlinked": UNLINKED, "linked": LINKED}.items():
        for question in ("What did I fill?", " what did i FILL ", "¿Qué llené?"):
            found[f"question id: {name}, {question}"] = question_id(Clip(**clip), question)
    found["digest"] = digest("é", 1, 2.0, None, {"b": [True], "a": ()})
    found["seeded"] = seeded("subject", 3).random()
    return found


def prompt_hashes() -> dict[str, str]:
    """Each built-in prompt's hash, as an item's origin records it.

    Rendering a prompt needs its values, so the hash is worked out from the file here.
    `hash_of_override` shows that firsthand works it out in the same way.
    """
    files = sorted(BUILT_IN.rglob("*.jinja"))
    return {file.stem: digest(file.read_text(encoding="utf-8"), length=12) for file in files}


def hash_of_override(name: str, text: str) -> str:
    """The hash that firsthand gives a workspace's own wording of a prompt."""
    with TemporaryDirectory() as folder:
        (Path(folder) / f"{name}.jinja").write_text(text, encoding="utf-8")
        return Prompts(Path(folder)).render(name).hash
