"""The drafts of two trials, in pairs that have the same subject."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from firsthand.construct.trial_records import trial_items
from firsthand.schemas import Item, digest, set_key, video_of
from firsthand.workspace import Workspace

Draft = tuple[Item, ...]
"""A single item, or a matched set."""


class DraftPair(NamedTuple):
    """`key` follows from the two drafts, and says nothing of their sides."""

    key: str
    left: Draft
    right: Draft
    left_trial: str
    right_trial: str


class PairedTrials(NamedTuple):
    """`pairs` are those that differ, in the order of asking. `alone` counts, for each trial, the
    drafts that have no counterpart."""

    pairs: list[DraftPair]
    identical: int
    alone: dict[str, int]


def paired(workspace: Workspace, first: str, second: str) -> PairedTrials:
    """The same whichever trial is named first."""
    names = sorted([first, second])
    ones, others = (_drafts(trial_items(workspace, name)) for name in names)
    matches: list[tuple[Draft, Draft]] = []
    # An id may depend on the wording, so drafts with other ids are then matched by their footage.
    for subject in (_contents, _ids, _footage):
        matches += _take_matches(ones, others, subject)

    # The workspace's identity is random, and is never sent to the page.
    salt, pairs = workspace.db.identity(), []
    for one, other in matches:
        if _contents(one) != _contents(other):
            drawn = names, _contents(one), _contents(other)
            key = digest(salt, "pair", drawn, length=10)
            if int(digest(salt, "side", drawn, length=8), 16) % 2:
                pairs.append(DraftPair(key, one, other, names[0], names[1]))
            else:
                pairs.append(DraftPair(key, other, one, names[1], names[0]))
    alone = {names[0]: len(ones), names[1]: len(others)}
    return PairedTrials(sorted(pairs, key=lambda pair: pair.key), len(matches) - len(pairs), alone)


def clusters_of(pairs: Sequence[DraftPair]) -> list[int]:
    """A number for each pair. Pairs that show the same clip, as do those that were written over
    one source question, have the same one."""
    clusters: list[set[Hashable]] = []
    for pair in pairs:
        spans = _spans(pair.left) | _spans(pair.right)
        touched = [cluster for cluster in clusters if cluster & spans]
        clusters = [cluster for cluster in clusters if not cluster & spans]
        clusters.append(spans.union(*touched))
    numbers = {span: number for number, cluster in enumerate(clusters) for span in cluster}
    return [numbers[_spans(pair.left).pop()] for pair in pairs]


def _drafts(items: Sequence[Item]) -> list[Draft]:
    """Siblings are ordered by clip and answer, so that both sides show them alike."""
    groups = defaultdict(list)
    for item in sorted(items, key=lambda item: (video_of(item), item.clip.start, item.answer)):
        groups[set_key(item) or item.id].append(item)
    return [tuple(group) for group in groups.values()]


def _take_matches(
    ones: list[Draft], others: list[Draft], subject: Callable[[Draft], Hashable]
) -> list[tuple[Draft, Draft]]:
    """Remove the drafts that have the same subject from both lists, and return them."""
    waiting = defaultdict(list)
    for other in others:
        waiting[subject(other)].append(other)
    matches = [(one, waiting[subject(one)].pop(0)) for one in ones if waiting[subject(one)]]
    for one, other in matches:
        ones.remove(one)
        others.remove(other)
    return matches


def _contents(draft: Draft) -> tuple[str, ...]:
    return tuple(sorted(item.content() for item in draft))


def _ids(draft: Draft) -> Hashable:
    return frozenset(item.id for item in draft)


def _footage(draft: Draft) -> Hashable:
    return draft[0].kind, draft[0].group, draft[0].task, frozenset(_spans(draft))


def _spans(draft: Draft) -> set[Hashable]:
    return {(video_of(item), item.clip.start, item.clip.end) for item in draft}
