"""The card's tables for each kind of item: what there is of it, and how it was verified."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple, get_args

from firsthand.data_cards.contents import GROUPED_BY, NOUNS, WITHHELD
from firsthand.schemas import SCENARIOS, Item
from firsthand.schemas.item import Need
from firsthand.schemas.scenarios import DECISION_SCENARIOS
from firsthand.schemas.tasks import ASSIST_SUBTASKS, SOUND_TASKS, VIDEO_FAULTS
from firsthand.verify import Judged, Verified, summarise
from firsthand.workspace import Settings
from firsthand.workspace.attempts import Attempt

_NEEDS = {
    "safety": "Someone or something may come to harm.",
    "non-safety": "Help is useful, and no harm is at stake.",
    "none": "The assistant should stay quiet.",
}


class Line(NamedTuple):
    name: str
    by_split: Counter[str]
    meaning: str


class Section(NamedTuple):
    """`tables` count the released items, each table by another of their properties."""

    kind: str
    title: str
    grouped_by: str
    tables: dict[str, list[Line]]
    by_split: Counter[str]
    verified: Verified


def sections(
    judged: Sequence[Judged], placed: Mapping[str, str], settings: Settings
) -> list[Section]:
    """One for each kind that was voted on or is released."""
    found = []
    for kind, noun in NOUNS.items():
        own = [entry for entry in judged if entry.item.kind == kind]
        items = [entry.item for entry in own if entry.item.id in placed]
        if items or any(entry.votes for entry in own):
            verified = summarise(own, settings)
            tables = _tables(kind, list(verified.scenarios), items, placed) if items else {}
            by_split = Counter(placed[item.id] for item in items)
            title = f"{noun.capitalize()}s"
            found.append(Section(kind, title, GROUPED_BY[kind], tables, by_split, verified))
    return found


def _tables(
    kind: str, groups: Sequence[str], items: Sequence[Item], placed: Mapping[str, str]
) -> dict[str, list[Line]]:
    def lines(meanings: Mapping[str, str], names: Sequence[str]) -> list[Line]:
        by_name = {name: Counter[str]() for name in meanings}
        for item, name in zip(items, names, strict=True):
            by_name[name][placed[item.id]] += 1
        return [Line(name, counts, meanings[name]) for name, counts in by_name.items()]

    meanings = {group: _meaning(kind, group) for group in groups}
    tables = {GROUPED_BY[kind]: lines(meanings, [item.group for item in items])}
    if kind == "decision":
        needs = [i.oracle.need if i.oracle and i.scenario != WITHHELD else WITHHELD for i in items]
        if set(needs) != {WITHHELD}:
            known = (need for need in (*get_args(Need), WITHHELD) if need in (*_NEEDS, *needs))
            tables["Need"] = lines({need: _NEEDS.get(need, "") for need in known}, needs)
    if kind == "episode" and any(item.task in ASSIST_SUBTASKS for item in items):
        subtasks = [ASSIST_SUBTASKS.get(item.task or "") for item in items]
        tiers = {s.task: f"Tier: {s.tier}." for s in ASSIST_SUBTASKS.values() if s in subtasks}
        names = [subtask.task if subtask else "other" for subtask in subtasks]
        tables["Task"] = lines(tiers | ({"other": ""} if None in subtasks else {}), names)
    return tables


def _meaning(kind: str, group: str) -> str:
    if kind == "open" and group in SOUND_TASKS:
        return f"Asks {SOUND_TASKS[group]}."
    if kind == "episode" and group in ASSIST_SUBTASKS:
        return f"The user asks {ASSIST_SUBTASKS[group].asks}."
    told = {"choice": SCENARIOS, "decision": DECISION_SCENARIOS}.get(kind, {})
    meaning = told.get(group, "").partition(": ")[2]
    return meaning[:1].upper() + meaning[1:]


class Fault(NamedTuple):
    tag: str
    votes: int
    videos: int
    meaning: str


class Trail(NamedTuple):
    """The attempts at seeds' videos. `remade` counts the seeds that took more than one."""

    seeds: int
    attempts: int
    remade: int
    outcomes: dict[str, int]
    faults: list[Fault]


def trail(attempts: Sequence[Attempt], judged: Sequence[Judged]) -> Trail:
    per_seed = Counter(attempt.seed for attempt in attempts)
    votes = Counter(tag for entry in judged for vote in entry.votes for tag in vote.tags)
    videos = Counter(tag for attempt in attempts for tag in attempt.tags)
    return Trail(
        seeds=len(per_seed),
        attempts=len(attempts),
        remade=sum(count > 1 for count in per_seed.values()),
        outcomes=dict(sorted(Counter[str](attempt.outcome for attempt in attempts).items())),
        faults=[
            Fault(tag, votes[tag], videos[tag], VIDEO_FAULTS.get(tag, ""))
            for tag in sorted(votes | videos)
        ],
    )
