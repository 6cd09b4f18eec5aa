"""Pieces of a task, as HTML in which people's and models' text stays text."""

from collections.abc import Iterable, Sequence
from html import escape

from firsthand.annotate.form import Json, Task
from firsthand.verify.vote_text import vote_in_words

REWRITE, REJECT = "rewrite", "reject"


def paragraphs(lines: Iterable[tuple[str, str]]) -> str:
    """Lines of a bold lead and a text. One with no text is left out."""
    parts = (f"<p><b>{escape(lead)}:</b> {escape(text)}</p>" for lead, text in lines if text)
    return f"<div>{''.join(parts)}</div>"


def references(answers: Sequence[str]) -> list[tuple[str, str]]:
    return [("Also accepted" if n else "Answer", answer) for n, answer in enumerate(answers)]


def option(value: str, text: str) -> Json:
    """As `html`, because a plain value would have its $ expanded."""
    return {"value": value, "html": escape(text)}


def numbered(options: Sequence[Json]) -> list[Json]:
    return [o | {"hotkey": str(n)} if n < 10 else o for n, o in enumerate(options, 1)]


def rulings(picks: Sequence[Json]) -> list[Json]:
    """What an adjudicator can choose from."""
    return [
        *numbered(picks),
        {"value": REWRITE, "html": "<i>Rewrite it</i>", "hotkey": "w"},
        {"value": REJECT, "html": "<i>Reject it</i>", "hotkey": "x"},
    ]


def voters(task: Task) -> str:
    """The votes and comments, without names."""
    return paragraphs(
        (f"Voter {n}", vote_in_words(task.item, v) + f". \u201c{v.comment}\u201d" * bool(v.comment))
        for n, v in enumerate(task.votes, 1)
    )
