"""Votes, rulings and verdicts of every kind in plain words, for `show` and for adjudicators."""

from firsthand.schemas import NONE_OF_THESE, SPEAK, Item, Oracle, Ruling, Verdict, Vote

_NEEDS = {"safety": "yes, for safety", "non-safety": "yes, but not for safety", "none": "no"}


def seconds_shown(item: Item) -> float:
    """How much footage it takes to watch an item."""
    cut = sum(end - start for clip in item.clips if clip.edit for start, end in clip.edit.cuts)
    return sum((clip.end or 0) - clip.start for clip in item.clips) - cut


def gist(item: Item) -> str:
    """What tells an item from others in a list. Decision items all ask the same."""
    if item.kind == "decision" and item.dialogue:
        return f'After "{item.dialogue[-1].text}"'
    return item.goal or item.question


def _decision(answer: str, time: float | None) -> str:
    at = "" if time is None else f" at {time:.2f} s"
    return f"speak up{at}" if answer == SPEAK else "stay quiet"


def vote_in_words(item: Item, vote: Vote) -> str:
    if vote.purpose == "baseline":
        return f"answered blind: {vote.typed}"
    said = f"{vote.answer} ({vote.typed})" if vote.typed else vote.answer
    if item.kind == "choice":
        none = vote.answer == NONE_OF_THESE
        said = f"none of these ({vote.typed})" if none else item.text_of(vote.answer)
    elif item.kind == "decision":
        said = _decision(vote.answer, vote.time)
    elif item.kind == "episode":
        wrong = [str(n) for n, turn in enumerate(vote.turns, 1) if not turn.right]
        said = f"wrong in turn {', '.join(wrong)}" if wrong else "every turn right"
    tags = f" ({', '.join(tag.replace('_', ' ') for tag in vote.tags)})" if vote.tags else ""
    return f"{said}; {'fits' if vote.fits else 'does not fit'}{tags}"


def ruling_in_words(item: Item, ruling: Ruling) -> str:
    if not ruling.answer:
        return ruling.action
    if item.kind == "choice":
        return f"pick {item.text_of(ruling.answer)}"
    return f"keep: {_decision(ruling.answer, ruling.time)}" if item.kind == "decision" else "keep"


def verdict_in_words(item: Item, verdict: Verdict) -> str:
    if verdict.name in ("pending", "disputed"):
        return verdict.name
    said = f"{verdict.name} by the {verdict.by}"
    if verdict.answer and item.kind == "choice":
        return f"{said}, with the answer {item.letter(verdict.answer)}"
    if verdict.answer and item.kind == "decision":
        return f"{said}: {_decision(verdict.answer, verdict.time)}"
    if verdict.answer and (proposed := sum(len(turn.proposed) for turn in item.turns)):
        return f"{said}, with {sum(map(len, verdict.approved))} of {proposed} proposed replies"
    return said


def oracle_in_words(oracle: Oracle) -> list[tuple[str, str]]:
    """Leads and texts. The time is left out, as reviewers must not see it."""
    lines = [
        ("Help is needed", _NEEDS[oracle.need]),
        ("Issue", oracle.issue),
        ("Evidence", oracle.evidence),
        *((f"Step {n}", step) for n, step in enumerate(oracle.steps, 1)),
    ]
    return [(lead, text) for lead, text in lines if text]
