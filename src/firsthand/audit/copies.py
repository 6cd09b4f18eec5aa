"""Items that are copies of each other, with the same answer or with another."""

import json
import re
import sys
import zlib
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping
from typing import NamedTuple

from firsthand.audit.audited_items import AuditInput
from firsthand.audit.kind_audit import KindAudit
from firsthand.audit.probes import skipped_if_broken
from firsthand.schemas import Clip, Fault, Item, video_of
from firsthand.schemas.blind_ceiling import footage_key
from firsthand.schemas.footage import overlap
from firsthand.text.option_text import option_key
from firsthand.text.words import stems, words

_ALIKE = 0.8
_LONG_DIALOGUE = 12
_SAME_MOMENT = 1.0  # benchmarks round their times
_TELLS_WHAT_IS_SHOWN = re.compile(
    r"time|frame|start|span|clip|segment|window|moment|image|img|audio|bbox|inputs|hint|context"
    r"|passage|history|subtitle|(?<![a-z])(?:end|secs?|seconds)(?![a-z])",
    re.IGNORECASE,
)


def _also_shown(item: Item) -> str:
    """The carried columns that may set two items apart, such as when a question is asked."""
    columns = {name: cell for name, cell in item.extra.items() if _TELLS_WHAT_IS_SHOWN.search(name)}
    return json.dumps(columns, sort_keys=True)


def conflicts(
    benchmark: AuditInput, audits: Mapping[str, KindAudit]
) -> Iterator[tuple[Item, Fault]]:
    """Copies of an item with other answers would lower the ceiling, and no one can answer them."""
    first: dict[Hashable, Item] = {}
    times_said = Counter(hashes := list(map(_words_hash, benchmark.items)))
    for item, said_hash in zip(benchmark.items, hashes, strict=True):
        if times_said[said_hash] == 1 or not audits[item.kind].one_right_answer:
            continue
        options = frozenset(option_key(option.text) for option in item.options)
        said = item.dialogue, item.question, options
        other = first.setdefault((item.kind, footage_key(item), _also_shown(item), said), item)
        if other is not item and _answer(other) != _answer(item):
            detail = f"{benchmark.name(other)} has the same clip and words, and another answer"
            yield item, Fault("conflicting-answers", detail)


def _words_hash(item: Item) -> int:
    """Copies have the same, and few other items do, so most need no closer look."""
    return hash((item.question, item.clip.start, *(turn.text for turn in item.dialogue)))


def _answer(item: Item) -> list[str]:
    """With texts in place of ids, since the copies of a repeated option differ in theirs."""
    texts = {option.id: option_key(option.text) for option in item.options}
    return [texts.get(word, word) for word in item.answer.split(" ")]


class _Wording(NamedTuple):
    """`words` has each of an item's words once, and `asks` the content words of its question."""

    item: Item
    words: tuple[str, ...]
    asks: frozenset[str]
    has_long_dialogue: bool

    @classmethod
    def of(cls, item: Item, texts: list[str]) -> "_Wording":
        talk = words("\n".join(turn.text for turn in item.dialogue))
        own = tuple(map(sys.intern, {*talk, *words("\n".join(texts))}))
        return cls(item, own, frozenset(stems(item.question)), len(talk) >= _LONG_DIALOGUE)

    def is_like(self, other: "_Wording") -> bool:
        shared = len(set(self.words).intersection(other.words))
        if shared < _ALIKE * (len(self.words) + len(other.words) - shared):
            return False
        if self.has_long_dialogue:
            return True
        # Shared options outweigh a short question, and "first" for "second" makes a new one.
        same_question = self.asks <= other.asks or other.asks <= self.asks
        return same_question and _same_footage(self.item.clip, other.item.clip)


def _same_footage(first: Clip, second: Clip) -> bool:
    """Clips that both run from the start of the video pose their questions where they end."""
    if first.start == second.start == 0 and first.end and second.end:
        return abs(first.end - second.end) <= _SAME_MOMENT
    return overlap(first, second)


def near_duplicates(
    benchmark: AuditInput, audits: Mapping[str, KindAudit]
) -> Iterator[tuple[Item, Fault]]:
    """Items of one scenario and answer that share most of their words, and either a long dialogue
    or their footage and question."""
    buckets: defaultdict[Hashable, dict[int, list[str]]] = defaultdict(dict)
    for place, item in enumerate(benchmark.items):
        with skipped_if_broken("kinds", item.kind):
            texts, answer = audits[item.kind].wording(item), audits[item.kind].answer_text(item)
            # Sets are worded by templates, so their words are alike even where moments differ.
            moment = item.set and (item.question, item.answer_span)
            buckets[item.kind, item.scenario, option_key(answer), moment][place] = texts
    found: dict[int, Item] = {}
    for bucket in buckets.values():
        if len(bucket) > 1:
            found.update(_earlier_alike(benchmark.items, bucket))
    for place in sorted(found):
        detail = f"it is almost the same as {benchmark.name(found[place])}"
        yield benchmark.items[place], Fault("near-duplicate", detail)


def _earlier_alike(items: list[Item], texts: Mapping[int, list[str]]) -> Iterator[tuple[int, Item]]:
    """Of the places in `texts`, each whose item is like an earlier one, with that one.

    Min-hashes find the pairs, so the time is linear.
    """
    first: dict[Hashable, _Wording] = {}
    for place in texts:
        item = items[place]
        own = _Wording.of(item, texts[place])
        where = None if own.has_long_dialogue else (video_of(item), _also_shown(item))
        lowest = sorted(map(zlib.crc32, map(str.encode, own.words)))[:6] or [0]
        keys = *zip(lowest, [*lowest[1:], 0], strict=False), (own.asks, item.clip.end)
        others = [first.setdefault((where, key), own) for key in keys]
        if like := next((o for o in others if o is not own and own.is_like(o)), None):
            yield place, like.item
