"""Faults that show in the items themselves."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from firsthand.audit.audited_items import AuditInput
from firsthand.audit.copies import conflicts, near_duplicates
from firsthand.audit.findings import Finding
from firsthand.audit.kind_audit import audit_of
from firsthand.audit.probes import skipped_if_broken
from firsthand.schemas import Fault, Item, form_faults, video_of
from firsthand.schemas.synonyms import in_usual_words
from firsthand.text.languages import english_only
from firsthand.text.option_text import option_key
from firsthand.workspace.wearers import wearer_in

_CAPTION = re.compile(r"\bcaption(s|ed)?\b", re.IGNORECASE)
# A caption that is to be chosen, or that can be read in the video, is part of a fair question.
_CAPTION_AS_SUBJECT = re.compile(
    r"\b(?:(?:which|what|choose|select|write|following|best|suitable|appropriate) (?:\w+ )?|an? )"
    r"(?<!the )captions?\b|\bcaptions?[:,]? ?[\"'\u2018\u201c](?!s )"
    r"|\bcaptions? (?:\w+ ){0,2}(?:appears?|appeared|displayed|shown|on[ -](?:the )?screen)\b"
    r"|\bon-?screen captions?\b",
    re.IGNORECASE,
)
_OVERHANG = 1.0  # benchmarks round their times


def faults(benchmark: AuditInput) -> list[Finding]:
    audits = {kind: audit_of(kind) for kind in {item.kind for item in benchmark.items}}
    items, placed = benchmark.items, []
    # Items with one question mostly share their options too, whose words are then read only once.
    for place, item in sorted(enumerate(items), key=lambda pair: pair[1].question):
        own = list(form_faults(item))
        with skipped_if_broken("kinds", item.kind):
            own += audits[item.kind].faults(item)
        placed += [(place, fault) for fault in (*own, *_common_faults(item, benchmark.durations))]
    found = [(items[place], fault) for place, fault in sorted(placed, key=lambda pair: pair[0])]
    found += [*conflicts(benchmark, audits), *near_duplicates(benchmark, audits)]
    found += _split_leaks(benchmark)
    return benchmark.refused + [
        Finding(item=benchmark.name(item), code=code, detail=detail, scenario=item.scenario)
        for item, (code, detail) in found
    ]


def _common_faults(item: Item, durations: dict[str, float]) -> Iterator[Fault]:
    if item.options and english_only("options-mean-the-same"):
        yield from _same_meaning(item)
    texts = [item.question, item.answer, *(option.text for option in item.options)]
    texts += [turn.text for turn in item.dialogue]
    texts += [text for turn in item.turns for text in (turn.question, *turn.answers)]
    whole = "\n".join(texts)
    speaks_of_one = (
        english_only("mentions-caption") and "capt" in whole.lower() and _CAPTION.search(whole)
    )
    if speaks_of_one and not _CAPTION_AS_SUBJECT.search(item.question):
        yield Fault("mentions-caption", "it speaks of a caption, which a model will not be given")
    for clip in item.clips:
        length = durations.get(clip.video)
        if length and (clip.start >= length or (clip.end or 0) > length + _OVERHANG):
            span = f"{clip.start:g} to {clip.end or length:g} s"
            yield Fault("span-outside-clip", f"{span} is outside a video of {length:g} s")


def _same_meaning(item: Item) -> Iterator[Fault]:
    """Options that are the very same have a fault of their own."""
    meanings: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for option in item.options:
        key = option_key(option.text)
        meanings[in_usual_words(key)].setdefault(key, option.text)
    for texts in meanings.values():
        if len(texts) > 1:
            listed = " and ".join(repr(text[:60]) for text in texts.values())
            yield Fault("options-mean-the-same", f"{listed} mean the same")


def answer_given_away(where: str, answer: str) -> Fault:
    return Fault("answer-given-away", f"the {where} names the answer, {answer[:60]!r}")


def _split_leaks(benchmark: AuditInput) -> Iterator[tuple[Item, Fault]]:
    """The items of a video, or of a wearer, that are outside the split that has most of them."""
    sharing: defaultdict[tuple[str, str], list[Item]] = defaultdict(list)
    for item in benchmark.items:
        if item.id in benchmark.splits:
            sharing["video", video_of(item)].append(item)
            if wearer := wearer_in(item):
                sharing["wearer", wearer.casefold()].append(item)
    for (shared, _), items in sharing.items():
        yield from _strays(items, benchmark.splits, shared)


def _strays(
    items: Sequence[Item], splits: dict[str, str], shared: str
) -> Iterator[tuple[Item, Fault]]:
    ((home, _),) = Counter(splits[item.id].casefold() for item in items).most_common(1)
    for item in items:
        if (split := splits[item.id]).casefold() != home:
            name = item.clip.video if shared == "video" else wearer_in(item)
            detail = f"it is in {split}, and its {shared} {name} is also in {home}"
            yield item, Fault(f"{shared}-in-two-splits", detail)
