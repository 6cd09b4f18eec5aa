"""How large a benchmark is and how its items are distributed, for the report and for a paper."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import count, pairwise
from statistics import fmean, median
from typing import NamedTuple

from firsthand.data_cards.bar_charts import Bar
from firsthand.data_cards.counted_items import CountedItems
from firsthand.data_cards.kind_card import WITHHELD, card_of, noun_of
from firsthand.data_cards.release_summary import Contents
from firsthand.data_cards.report_tables import group_noun, spoken
from firsthand.schemas import Item, sets_of
from firsthand.schemas.item import DECISION_QUESTION, LETTERS, SILENCE, seconds_shown
from firsthand.schemas.option_order import answer_positions
from firsthand.schemas.scenarios import in_order
from firsthand.text.words import word_count

NOT_KNOWN = "\N{EN DASH}"
_MOST_BINS = 12


class ItemMeasures(NamedTuple):
    """Of some items. Each list has one length for each clip, question or the like that they have.
    `seconds` is the footage that the clips span, with overlaps counted once."""

    items: int
    sets: int
    videos: int
    seconds: float
    clip_seconds: list[float]
    question_words: list[int]
    option_words: list[int]
    answer_words: list[int]
    dialogue_lines: list[int]
    episode_turns: list[int]

    def figures(self, whole: "ItemMeasures") -> dict[str, str]:
        """Each figure as it is printed, by its heading, with the decimals that suit the `whole`."""
        clips, hours = self.clip_seconds, self.seconds / 3600
        return {
            "Items": f"{self.items:,}",
            "Matched sets": f"{self.sets:,}" if self.sets else NOT_KNOWN,
            "Videos": f"{self.videos:,}",
            "Hours": f"{hours:,.{3 if whole.seconds < 3600 else 2}f}" if clips else NOT_KNOWN,
            "Mean clip (s)": _summary(fmean, clips),
            "Median clip (s)": _summary(median, clips),
            "Shortest clip (s)": _summary(min, clips),
            "Longest clip (s)": _summary(max, clips),
            "Words per question": _summary(fmean, self.question_words),
            "Words per option": _summary(fmean, self.option_words),
            "Words per reference answer": _summary(fmean, self.answer_words),
            "Lines per dialogue": _summary(fmean, self.dialogue_lines),
            "Turns per episode": _summary(fmean, self.episode_turns),
        }


class Distribution(NamedTuple):
    """`counts` of `unit` by `title`. If they lie on a `scale`, their labels are short and in order.
    Bins that hold ranges have `edges`, of which the last is missing if that bin is open."""

    name: str
    title: str
    unit: str
    counts: dict[str, int]
    scale: bool = False
    edges: Sequence[int] = ()

    @property
    def bars(self) -> list[Bar]:
        return [Bar(label, {"items": number}) for label, number in self.counts.items()]


@dataclass(frozen=True)
class ItemStatistics:
    """`which` and `version` are those of the `CountedItems`, and `withheld` counts their withheld
    answers. `splits` is empty unless there are several. `groups_by_split` counts each group's
    items."""

    which: str
    version: str | None
    withheld: int
    group_noun: str
    overall: ItemMeasures
    splits: dict[str, ItemMeasures]
    groups: dict[str, ItemMeasures]
    sources: dict[str, ItemMeasures]
    groups_by_split: Counter[tuple[str, str]]
    distributions: list[Distribution]

    @cached_property
    def overview(self) -> dict[str, list[str]]:
        """The figures that apply to these items: for each split, and last for all."""
        columns = [part.figures(self.overall) for part in [*self.splits.values(), self.overall]]
        known = (heading for heading, figure in columns[-1].items() if figure != NOT_KNOWN)
        return {heading: [column[heading] for column in columns] for heading in known}

    def in_brief(self, measures: ItemMeasures) -> dict[str, str]:
        """The figures that fit in a row for one group or source."""
        brief = ("Items", "Matched sets", "Videos", "Hours", "Mean clip (s)", "Words per question")
        own = measures.figures(self.overall)
        return {heading: own[heading] for heading in brief if heading in self.overview}


def item_statistics(counted: CountedItems) -> ItemStatistics:
    items, placed = counted.items, counted.placed
    # Each text is measured in the whole, and again in its split, its group and its source.
    measure = partial(_measure, word_count=cache(word_count))
    overall, noun = measure(items), group_noun({item.kind for item in items})

    def measured_by(name_of: Callable[[Item], str]) -> dict[str, ItemMeasures]:
        members = defaultdict(list)
        for item in items:
            members[name_of(item)].append(item)
        return {n: measure(members[n]) if len(members) > 1 else overall for n in in_order(members)}

    splits = measured_by(lambda item: placed[item.id]) if placed else {}
    groups = measured_by(lambda item: item.group)
    by_group = {spoken(name): measures.items for name, measures in groups.items()}
    distributions = [
        Distribution("groups", noun.capitalize(), "Items", by_group),
        *_breakdowns(items),
        _histogram("clip-length", "Clip length (s)", "Items", overall.clip_seconds),
        _histogram(
            "question-length", "Question length (words)", "Questions", overall.question_words
        ),
        _histogram("answer-length", "Reference length (words)", "Answers", overall.answer_words),
        _histogram("dialogue-length", "Dialogue length (lines)", "Items", overall.dialogue_lines),
        _histogram("episode-length", "Episode length (turns)", "Episodes", overall.episode_turns),
        _positions(items),
    ]
    return ItemStatistics(
        which=counted.which,
        version=counted.version,
        withheld=sum(item.answer == WITHHELD for item in items),
        group_noun=noun,
        overall=overall,
        splits=splits if len(splits) > 1 else {},
        groups=groups,
        sources=measured_by(lambda item: item.source),
        groups_by_split=Counter((item.group, placed[item.id]) for item in items if placed),
        distributions=[found for found in distributions if len(found.counts) > 1],
    )


def _summary(summarise: Callable[[Sequence[float]], float], values: Sequence[float]) -> str:
    return f"{summarise(values):,.1f}" if values else NOT_KNOWN


def _measure(items: Sequence[Item], word_count: Callable[[str], int]) -> ItemMeasures:
    timed = [item for item in items if all(clip.end is not None for clip in item.clips)]
    unlinked = {clip.video for item in items for clip in item.clips if not clip.recording}
    questions = (asked.question for item in items for asked in item.turns or [item])
    answers = (answer for item in items for answer in _references(item))
    return ItemMeasures(
        items=len(items),
        sets=len(sets_of(items)),
        videos=len(Contents(items).recordings) + len(unlinked),
        seconds=_seconds_spanned(timed),
        clip_seconds=[seconds_shown(item) for item in timed],
        question_words=[word_count(text) for text in questions if text != DECISION_QUESTION],
        option_words=[word_count(option.text) for item in items for option in item.options],
        answer_words=[word_count(text) for text in answers if text not in (WITHHELD, SILENCE)],
        dialogue_lines=[len(item.dialogue) for item in items if item.dialogue],
        episode_turns=[len(item.turns) for item in items if item.turns],
    )


def _references(item: Item) -> list[str]:
    """The answers that are written out, which an option's id or a decision is not."""
    if item.turns:
        return [turn.answers[0] for turn in item.turns]
    return [] if item.options or item.oracle else [item.answer]


def _seconds_spanned(items: Iterable[Item]) -> float:
    clips = (clip for item in items for clip in item.clips)
    spans = {(clip.recording or clip.video, clip.start, clip.end or 0) for clip in clips}
    total, reached = 0.0, defaultdict[str, float](float)
    for video, start, end in sorted(spans):
        total += max(0, end - max(start, reached[video]))
        reached[video] = max(reached[video], end)
    return total


def _breakdowns(items: Sequence[Item]) -> list[Distribution]:
    """What the data card counts besides the groups, and any tasks within the groups."""
    found, contents = [], Contents(items)
    for kind in contents.kinds:
        for heading, table in card_of(kind).breakdowns(contents.of(kind)).items():
            rows = Counter(table.rows)
            counts = {name: rows[name] for name in [*table.meanings, WITHHELD] if rows[name]}
            unit = f"{noun_of(kind).capitalize()}s"
            found.append(Distribution(f"{kind}-{heading}", heading, unit, counts))
    tasks = Counter(spoken(i.task) for i in items if i.task and i.task != i.group)
    counts = {name: tasks[name] for name in in_order(tasks)}
    return [*found, Distribution("tasks", "Task", "Items", counts)]


def _positions(items: Sequence[Item]) -> Distribution:
    places = answer_positions(item for item in items if item.answer != WITHHELD)
    counts = dict.fromkeys(LETTERS[: max((width for _, width, _ in places), default=0)], 0)
    for (_, _, position), number in places.items():
        counts[LETTERS[position]] += number
    return Distribution("answer-position", "Position of the right answer", "Items", counts, True)


def _histogram(name: str, title: str, unit: str, values: Sequence[float]) -> Distribution:
    """Bins of a round width. The longest 1% may share the last, so as not to squeeze the rest."""
    if not values:
        return Distribution(name, title, unit, {})
    ordered = sorted(round(value, 3) for value in values)
    low, high = ordered[0], ordered[math.ceil(0.99 * (len(ordered) - 1))]
    widths = (step * 10**power for power in count() for step in (1, 2, 5))
    width = next(width for width in widths if high // width - low // width < _MOST_BINS)
    edges = range(int(low // width) * width, int(high) + width + 1, width)
    whole = width == 1 and all(value == int(value) for value in ordered)
    labels = [f"{a:,}" if whole else f"{a:,} to under {b:,}" for a, b in pairwise(edges)]
    if ordered[-1] >= edges[-1]:
        labels.append(f"{edges[-1]:,}+")
    counts = dict.fromkeys(labels, 0)
    for value in ordered:
        counts[labels[min(int(value - edges[0]) // width, len(labels) - 1)]] += 1
    return Distribution(name, title, unit, counts, True, () if whole else edges)
