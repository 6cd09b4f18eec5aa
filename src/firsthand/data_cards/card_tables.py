"""The card's tables for each kind of item: what there is of it, and how it was verified."""

from collections import Counter
from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple

from firsthand.data_cards.kind_card import (
    WITHHELD,
    Breakdown,
    KindCard,
    card_of,
    noun_of,
    without_answer,
)
from firsthand.schemas import VIDEO_FAULTS, Item
from firsthand.schemas.kind_rules import in_kind_order
from firsthand.schemas.scenarios import group_label
from firsthand.verify import Judged, Verified, summarise
from firsthand.workspace import Settings
from firsthand.workspace.video_generation_log import Attempt


class CountRow(NamedTuple):
    name: str
    by_split: Counter[str]
    meaning: str


class KindSection(NamedTuple):
    """`tables` count the released items, each table by another of their properties."""

    title: str
    card: KindCard
    released: list[Judged]
    items: list[Item]
    tables: dict[str, list[CountRow]]
    by_split: Counter[str]
    verified: Verified


def sections(
    judged: Sequence[Judged],
    first: Sequence[Judged],
    placed: Mapping[str, str],
    hidden: Container[str],
    settings: Settings,
) -> list[KindSection]:
    """One for each kind that was voted on or is released. `hidden` are the splits whose answers
    are withheld, and `first` is as `first_round` gives it."""
    found = []
    for kind in in_kind_order(entry.item.kind for entry in judged):
        own = [entry for entry in judged if entry.item.kind == kind]
        released = [entry for entry in own if entry.item.id in placed]
        own_first = [entry for entry in first if entry.item.kind == kind]
        if not released and not any(entry.votes for entry in own_first):
            continue
        card = card_of(kind)
        verified = summarise(own, settings, first=own_first, released=placed, pairs=False)
        items = [without_answer(i) if placed[i.id] in hidden else i for i, _, _ in released]
        splits, tables = [placed[item.id] for item in items], {}
        if items:
            meanings = {group_label(group): card.meaning(group) for group in verified.scenarios}
            by_group = Breakdown(meanings, [group_label(item.group) for item in items])
            breakdowns = {card.grouped_by: by_group} | card.breakdowns(items)
            tables = {heading: _counted(table, splits) for heading, table in breakdowns.items()}
        title = f"{noun_of(kind).capitalize()}s"
        found.append(KindSection(title, card, released, items, tables, Counter(splits), verified))
    return found


def _counted(table: Breakdown, splits: Sequence[str]) -> list[CountRow]:
    meanings = dict(table.meanings)
    if WITHHELD in table.rows:
        meanings.setdefault(WITHHELD, "")
    by_name = {name: Counter[str]() for name in meanings}
    for name, split in zip(table.rows, splits, strict=True):
        by_name[name][split] += 1
    return [CountRow(name, counts, meanings[name]) for name, counts in by_name.items()]


class VideoFault(NamedTuple):
    tag: str
    votes: int
    videos: int
    meaning: str


class VideoAttempts(NamedTuple):
    """The attempts at seeds' videos. `remade` counts the seeds that took more than one."""

    seeds: int
    attempts: int
    remade: int
    outcomes: dict[str, int]
    faults: list[VideoFault]


def count_attempts(attempts: Sequence[Attempt], judged: Sequence[Judged]) -> VideoAttempts:
    per_seed = Counter(attempt.seed for attempt in attempts)
    votes = Counter(tag for entry in judged for vote in entry.votes for tag in vote.tags)
    videos = Counter(tag for attempt in attempts for tag in attempt.tags)
    return VideoAttempts(
        seeds=len(per_seed),
        attempts=len(attempts),
        remade=sum(count > 1 for count in per_seed.values()),
        outcomes=dict(sorted(Counter[str](attempt.outcome for attempt in attempts).items())),
        faults=[
            VideoFault(tag, votes[tag], videos[tag], VIDEO_FAULTS.get(tag, ""))
            for tag in sorted(votes | videos)
        ],
    )
