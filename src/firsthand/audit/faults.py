"""Faults that show in the items themselves."""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from firsthand.audit.episodes import spoken_turns
from firsthand.audit.features import heard
from firsthand.audit.findings import Finding
from firsthand.audit.inputs import AuditInput
from firsthand.schemas import Fault, Item, form_faults, scenarios, video_of
from firsthand.schemas.ceiling import footage_key
from firsthand.schemas.footage import overlap
from firsthand.schemas.rules import names_option
from firsthand.schemas.synonyms import meaning_key
from firsthand.schemas.text import mentions, plain, stems, words

_CAPTION = re.compile(r"\bcaption(s|ed)?\b", re.IGNORECASE)
_OVERHANG = 1.0  # benchmarks round their times
_ALIKE = 0.8
_LONG_DIALOGUE = 12


def faults(benchmark: AuditInput) -> list[Finding]:
    items = benchmark.items
    found = [
        (item, fault)
        for item in items
        for fault in (*form_faults(item), *_own_faults(item, benchmark.durations))
    ]
    found += [*_conflicts(benchmark), *_near_duplicates(benchmark), *_split_leaks(benchmark)]
    return benchmark.refused + [
        Finding(item=benchmark.name(item), code=code, detail=detail, scenario=item.scenario)
        for item, (code, detail) in found
    ]


def answer_text(item: Item) -> str:
    return item.text_of(item.answer) if item.kind == "choice" else item.answer


def _own_faults(item: Item, durations: dict[str, float]) -> Iterator[Fault]:
    for asked in spoken_turns([item]) if item.turns else [item]:
        if where := _gives_away(asked):
            named = asked.oracle.issue if asked.oracle else answer_text(asked)
            yield Fault("answer-given-away", f"the {where} names the answer, {named[:60]!r}")
    yield from _same_meaning(item)
    texts = [item.question, item.answer, *(option.text for option in item.options)]
    texts += [turn.text for turn in item.dialogue]
    texts += [text for turn in item.turns for text in (turn.question, *turn.answers)]
    if any(map(_CAPTION.search, texts)):
        yield Fault("mentions-caption", "it speaks of a caption, which a model will not be given")
    for clip in item.clips:
        length = durations.get(clip.video)
        if length and (clip.start >= length or (clip.end or 0) > length + _OVERHANG):
            span = f"{clip.start:g} to {clip.end or length:g} s"
            yield Fault("span-outside-clip", f"{span} is outside a video of {length:g} s")


def _same_meaning(item: Item) -> Iterator[Fault]:
    meanings = defaultdict(list)
    for option in item.options:
        meanings[meaning_key(option.text)].append(repr(option.text[:60]))
    for texts in (texts for texts in meanings.values() if len(texts) > 1):
        yield Fault("options-mean-the-same", f"{' and '.join(texts)} mean the same")


def _gives_away(item: Item) -> str | None:
    """Where the answer is named, and no rival with it."""
    said = "\n".join(heard(item))
    if item.oracle:  # its answer is a bare word, and what must not be told is the issue
        issue = stems(item.oracle.issue)
        return (
            "dialogue"
            if len(issue) > 1 and any(issue <= stems(line) for line in _claims(item))
            else None
        )
    if item.kind != "choice":
        own = stems(item.answer)
        either = "or" in words(item.question)
        if len(own) > 1 and own <= stems(item.question) and not either:
            return "question"
        return "dialogue" if own and own <= stems(said) else None
    rivals = [option for option in item.options if option.id not in (item.answer, item.lure)]
    if item.scenario == scenarios.TEXT_GROUNDED:  # all but its last line, which is the evidence
        said = "\n".join(turn.text for turn in item.dialogue[:-1])
    if said and names_option(said, item, item.answer):
        return None if any(names_option(said, item, o.id) for o in rivals) else "dialogue"
    texts = [option.text for option in item.options]
    asked, own = stems(item.question), stems(answer_text(item))
    if own and own <= asked:
        named = [t for t in texts if mentions(item.question, t, (o for o in texts if o != t))]
        return "question" if named == [answer_text(item)] else None
    return None


def _claims(item: Item) -> list[str]:
    """A contradictory dialogue is meant to name the issue, and deny it."""
    return [] if item.scenario == scenarios.CONTRADICTORY else heard(item)


def _conflicts(benchmark: AuditInput) -> Iterator[tuple[Item, Fault]]:
    """Copies of an item with other answers would lower the ceiling, and no one can answer them."""
    first: dict[object, Item] = {}
    for item in (item for item in benchmark.items if item.kind in ("choice", "decision")):
        options = frozenset(option.id for option in item.options)
        other = first.setdefault((footage_key(item), item.dialogue, item.question, options), item)
        if other.answer != item.answer:
            detail = f"{benchmark.name(other)} has the same clip and words, and another answer"
            yield item, Fault("conflicting-answers", detail)


def _near_duplicates(benchmark: AuditInput) -> Iterator[tuple[Item, Fault]]:
    """Items of one scenario and answer that share most of their words, and either footage or a
    long dialogue. Min-hashes find the pairs, so the time is linear."""
    first: dict[object, tuple[Item, set[str]]] = {}
    for item in benchmark.items:
        talk = [word for turn in item.dialogue for word in words(turn.text)]
        # Every decision item asks the same, and every episode has more than its first turn.
        texts = [item.oracle.issue] if item.oracle else [item.question]
        texts += [option.text for option in item.options] + [turn.question for turn in item.turns]
        own = {*talk, *(word for text in texts for word in words(text))}
        lowest = sorted(zlib.crc32(word.encode()) for word in own)[:6] or [0]
        where = None if len(talk) >= _LONG_DIALOGUE else video_of(item)
        # Sets are worded by templates, so their words are alike even where their moments differ.
        moment = item.set and (item.question, item.answer_span)
        kind = item.kind, item.scenario, where, plain(answer_text(item)), moment
        like = None
        for key in zip(lowest, [*lowest[1:], 0], strict=False):
            other, theirs = first.get((kind, key), (item, own))
            alike = other is not item and len(own & theirs) >= _ALIKE * len(own | theirs)
            like = like or (
                other if alike and (not where or overlap(item.clip, other.clip)) else None
            )
            if not alike:
                first.setdefault((kind, key), (item, own))
        if like:
            yield item, Fault("near-duplicate", f"it is almost the same as {benchmark.name(like)}")


def _split_leaks(benchmark: AuditInput) -> Iterator[tuple[Item, Fault]]:
    """The items of a video that are outside the split that has most of them."""
    sharing: defaultdict[str, list[Item]] = defaultdict(list)
    for item in benchmark.items:
        if item.id in benchmark.splits:
            sharing[video_of(item)].append(item)
    for items in sharing.values():
        yield from _strays(items, benchmark.splits)


def _strays(items: Sequence[Item], splits: dict[str, str]) -> Iterator[tuple[Item, Fault]]:
    ((home, _),) = Counter(splits[item.id].casefold() for item in items).most_common(1)
    for item in (item for item in items if splits[item.id].casefold() != home):
        detail = f"it is in {splits[item.id]}, and its video {item.clip.video} is also in {home}"
        yield item, Fault("video-in-two-splits", detail)
