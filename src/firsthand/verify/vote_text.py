"""Votes, rulings and verdicts of every kind in plain words, for `show` and for adjudicators."""

from firsthand.plugins import PluginError
from firsthand.schemas import Item, Oracle, Ruling, Verdict, Vote
from firsthand.verify.verdicts import VerdictRules, verdict_rules

_NEEDS = {"safety": "yes, for safety", "non-safety": "yes, but not for safety", "none": "no"}


def seconds_shown(item: Item) -> float:
    """How much footage it takes to watch an item."""
    cut = sum(end - start for clip in item.clips if clip.edit for start, end in clip.edit.cuts)
    return sum((clip.end or 0) - clip.start for clip in item.clips) - cut


def _rules(item: Item) -> VerdictRules:
    """Without a kind's plug-in, its votes are still shown, as they are stored."""
    try:
        return verdict_rules(item.kind)
    except PluginError:
        return VerdictRules()


def vote_in_words(item: Item, vote: Vote) -> str:
    if vote.purpose == "baseline":
        return f"answered blind: {vote.typed}"
    fits = "fits" if vote.fits else "does not fit"
    tags = f" ({', '.join(tag.replace('_', ' ') for tag in vote.tags)})" if vote.tags else ""
    return f"{_rules(item).vote_in_words(item, vote)}; {fits}{tags}"


def ruling_in_words(item: Item, ruling: Ruling) -> str:
    if not ruling.answer:
        return ruling.action
    return _rules(item).pick_in_words(item, ruling.answer, ruling.time)


def verdict_in_words(item: Item, verdict: Verdict) -> str:
    if verdict.name in ("pending", "disputed"):
        return verdict.name
    return f"{verdict.name} by the {verdict.by}{_rules(item).finding_in_words(item, verdict)}"


def oracle_in_words(oracle: Oracle) -> list[tuple[str, str]]:
    """Leads and texts. The time is left out, as reviewers must not see it."""
    lines = [
        ("Help is needed", _NEEDS[oracle.need]),
        ("Issue", oracle.issue),
        ("Evidence", oracle.evidence),
        *((f"Step {n}", step) for n, step in enumerate(oracle.steps, 1)),
    ]
    return [(lead, text) for lead, text in lines if text]
