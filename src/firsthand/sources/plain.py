"""The plain fields, which every format is turned into: `id, video, question, options, answer`."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from firsthand.schemas import (
    Item,
    Option,
    Origin,
    Record,
    form_faults,
    question_id,
    scenario_name,
)
from firsthand.schemas.text import plain
from firsthand.sources import cells, parts
from firsthand.sources.cells import BadRow

REQUIRED = ("id", "video", "question", "options", "answer")
PROVENANCE = "firsthand"
DECISION_QUESTION = "Should the assistant speak up?"
"""What a decision item asks if its row does not say."""
_OPTIONAL = ("kind", "scenario", "task", "source", "dialogue", "start", "end", "edit")
OF_SETS = ("set", "answer_span")
_OF_KIND = {
    "choice": (),
    "open": ("alternatives",),
    "decision": ("oracle", *parts.ORACLE),
    "episode": ("goal", "turns"),
}
_NEEDED = {"decision": ("id", "video"), "episode": ("id", "turns")}


class Provenance(Record):
    """What a file that we wrote keeps of an item beyond the plain fields, in one column."""

    revision: int = 1
    recording: str | None = None
    question_id: str | None = None
    origin: Origin | None = None


def columns_of(kind: str) -> tuple[str, ...]:
    """The columns that mean something in a row of this kind. The others are carried along."""
    return (*REQUIRED, *_OPTIONAL, "lure", "twin", *OF_SETS, *_OF_KIND[kind], PROVENANCE)


def read_item(fields: dict[str, Any], spelled: Mapping[str, str], source: str) -> Item:
    """One row as an item whose footage is not linked yet. Raises ValueError."""

    def text(column: str) -> str | None:
        return cells.text(fields[column], column) if column in fields else None

    if (kind := (text("kind") or _kind(fields, spelled)).casefold()) not in _OF_KIND:
        raise ValueError(f"kind {kind[:40]!r} is not supported; give one of {', '.join(_OF_KIND)}")
    cells.require(fields, *_NEEDED.get(kind, ("id", "video", "question", "answer")))
    if kind != "choice" and (cells.structure(fields.get("options"), "options") or "lure" in fields):
        raise ValueError(f"{kind} items have no options or lure; remove them or change its kind")
    kept = Provenance.model_validate(cells.structure(fields.get(PROVENANCE, {}), PROVENANCE))
    asked = _READERS[kind](fields)
    clip = asked.pop("clip", None) or parts.clip(fields, kept.recording)
    extra = {spelled.get(k, k): v for k, v in fields.items() if k not in columns_of(kind)}
    named_set, answer_span = _set(fields.get("set")), _span(fields.get("answer_span"))
    for column, value in zip(OF_SETS, (named_set, answer_span), strict=True):
        if column in fields and value is None:  # a column of the user's own, by the same name
            extra[spelled.get(column, column)] = fields[column]
    item = Item(
        **{"options": ()} | asked,
        kind=kind,
        id=cells.text(fields["id"], "id"),
        revision=kept.revision,
        clip=clip,
        question_id=kept.question_id or question_id(clip, asked["question"]),
        dialogue=cells.dialogue(fields.get("dialogue", []), timed=kind == "decision"),
        scenario=scenario_name(text("scenario") or "") or None,
        task=text("task"),
        twin=text("twin"),
        set=named_set,
        answer_span=answer_span,
        source=text("source") or source,
        extra=json.loads(json.dumps(extra, default=str), parse_constant=lambda _: None),
        origin=kept.origin or Origin(original_id=text("id")),
    )
    for fault in form_faults(item):
        raise BadRow(*fault)
    item.model_dump_json()  # text that cannot be stored, such as half a surrogate pair, ends here
    return item


def _set(value: Any) -> str | None:
    return None if value is None or isinstance(value, dict | list) else cells.text(value, "set")


def _span(value: Any) -> tuple[float, float] | None:
    with suppress(ValueError):
        if isinstance(ends := cells.structure(value, "answer_span"), list):
            start, end = (cells.seconds(time, "answer_span") for time in ends)
            return start, end
    return None


def _kind(fields: dict[str, Any], columns: Mapping[str, str]) -> str:
    """Of a row that names none. One with an answer alone may have lost its options."""
    for names in fields, columns:  # the file's columns tell what an unfinished row is
        if "options" in names:
            break
        if "oracle" in names or "need" in names:
            return "decision"
        if "turns" in names:
            return "episode"
    return "choice"


def _choice(fields: dict[str, Any]) -> dict[str, Any]:
    if "options" not in fields:
        raise ValueError("no options; fill them in, or give the kind as open")
    options = cells.options(fields["options"])
    return {
        "question": without_options(cells.text(fields["question"], "question"), options),
        "options": tuple(options.values()),
        "answer": cells.choice(fields["answer"], options, "answer"),
        "lure": cells.choice(fields["lure"], options, "lure") if "lure" in fields else None,
    }


def _open(fields: dict[str, Any]) -> dict[str, Any]:
    answer = cells.text(fields["answer"], "answer")
    others = cells.texts(fields.get("alternatives", []), "alternatives")
    return {
        "question": cells.text(fields["question"], "question"),
        "answer": answer,
        "alternatives": tuple(dict.fromkeys([answer, *others]))[1:],
    }


def _decision(fields: dict[str, Any]) -> dict[str, Any]:
    oracle = parts.oracle(fields)
    if cells.text(fields.get("answer", oracle.answer), "answer").casefold() != oracle.answer:
        raise ValueError(f"with the need {oracle.need} the answer is {oracle.answer}; correct one")
    question = cells.text(fields.get("question", DECISION_QUESTION), "question")
    return {"question": question, "answer": oracle.answer, "oracle": oracle}


def _episode(fields: dict[str, Any]) -> dict[str, Any]:
    """The row need not repeat its first turn. What it does repeat must be the same."""
    if not (turns := parts.turns(fields["turns"], fields.get("video"))):
        raise ValueError("turns is empty; fill it in or remove the row")
    if "edit" in fields:
        raise ValueError("an episode has no edit of its own; give one to each turn")
    first = turns[0]
    span: dict[str, float] = {
        k: cells.seconds(fields[k], k) for k in ("start", "end") if k in fields
    }
    return {
        "clip": first.clip.model_copy(update=span),
        "question": cells.text(fields.get("question", first.question), "question"),
        "answer": cells.reply(cells.text(fields.get("answer", first.answers[0]), "answer")),
        "goal": cells.text(fields["goal"], "goal") if "goal" in fields else None,
        "turns": turns,
    }


_READERS = {"choice": _choice, "open": _open, "decision": _decision, "episode": _episode}


def without_options(question: str, options: Mapping[str, Option]) -> str:
    """The question without a lettered list of its options, which a shuffle would make wrong."""
    rest = question
    listed: list[str] = []
    for letter in reversed(list(options)):
        marks = list(re.finditer(rf"(?<![^\s?:])\(?{letter}[).:]", rest, re.IGNORECASE))
        if not marks:
            return question
        # An option may itself end in a letter, as "vitamin B." does.
        wanted = plain(options[letter].text)
        mark = next((m for m in marks[-3:] if plain(rest[m.end() :]) == wanted), marks[-1])
        rest, listed = rest[: mark.start()], [plain(rest[mark.end() :]), *listed]
    texts = [plain(option.text) for option in options.values()]
    if listed != texts and sorted(listed) == sorted(texts):
        raise ValueError("the question lists the options under other letters; remove that list")
    stem = re.sub(r"(?i)(?<=[?.\n]) ?(?:options|choices):$", "", rest.rstrip()).rstrip()
    return stem if listed == texts and stem else question
