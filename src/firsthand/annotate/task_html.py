"""Pieces of a task, as HTML in which people's and models' text stays text."""

from collections.abc import Iterable, Sequence
from html import escape

from firsthand.annotate.form_values import JsonObject
from firsthand.schemas import Item, Vote
from firsthand.verify.vote_text import vote_in_words

REWRITE, REJECT = "rewrite", "reject"


def paragraphs(lines: Iterable[tuple[str, str]]) -> str:
    """Lines of a bold lead and a text. One with no text is left out."""
    parts = (f"<p><b>{escape(lead)}:</b> {escape(text)}</p>" for lead, text in lines if text)
    return f"<div>{''.join(parts)}</div>"


def references(answers: Sequence[str]) -> list[tuple[str, str]]:
    return [("Also accepted" if n else "Answer", answer) for n, answer in enumerate(answers)]


def option(value: str, text: str) -> JsonObject:
    """One entry of a `Choices`. Its text is sent as HTML, as a plain $ would be expanded."""
    return {"value": value, "html": escape(text)}


def numbered(options: Sequence[JsonObject]) -> list[JsonObject]:
    """The options, with the keys 1 to 9 for the first nine."""
    return [o | {"hotkey": str(n)} if n < 10 else o for n, o in enumerate(options, 1)]


def rulings(picks: Sequence[JsonObject], *, rewrite: bool = True) -> list[JsonObject]:
    """What an adjudicator can choose from: these options, a rewrite, and rejection."""
    offered = numbered(picks)
    if rewrite:
        offered.append({"value": REWRITE, "html": "<i>Rewrite it</i>", "hotkey": "w"})
    return [*offered, {"value": REJECT, "html": "<i>Reject it</i>", "hotkey": "x"}]


def voters(item: Item, votes: Sequence[Vote]) -> str:
    """The votes and comments, without names."""
    lines = []
    for number, vote in enumerate(votes, 1):
        comment = f". \u201c{vote.comment}\u201d" if vote.comment else ""
        lines.append((f"Voter {number}", vote_in_words(item, vote) + comment))
    return paragraphs(lines)
