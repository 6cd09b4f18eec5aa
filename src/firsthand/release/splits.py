"""Which split each item goes to."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from firsthand.schemas import FirsthandError, Item, digest, set_key


def ties(item: Item) -> list[str]:
    """Keys for the item's recordings, question, set and twin. Items with a key in common must be in
    the same split.
    """
    shown = dict.fromkeys(recording for clip in item.clips for recording in clip.recordings)
    keys = [*(f"recording:{recording}" for recording in shown), f"question:{item.question_id}"]
    if key := set_key(item):
        keys.append(f"set:{key}")
    if item.twin:
        keys.append(f"item:{item.twin}")
    return [*keys, f"item:{item.origin.original_id or item.id}"] if item.twin else keys


def _groups(items: Sequence[Item]) -> list[list[Item]]:
    """Items that are tied together, directly or through others."""
    parent: dict[str, str] = {}

    def root(key: str) -> str:
        while parent.setdefault(key, key) != key:
            parent[key] = parent[parent[key]]
            key = parent[key]
        return key

    named = {f"item:{item.twin}" for item in items if item.twin}
    for item in items:
        own = f"item:{item.origin.original_id or item.id}"
        first, *others = ties(item)
        if own in named:
            others.append(own)
        for key in others:
            parent[root(key)] = root(first)
    groups = defaultdict(list)
    for item in items:
        groups[root(ties(item)[0])].append(item)
    return list(groups.values())


def _stratum(item: Item) -> tuple[str, str]:
    return item.kind, item.group


def assign_splits(
    items: Sequence[Item], shares: Mapping[str, float], stored: Mapping[str, str], seed: int
) -> dict[str, str]:
    """Each item's split. A group that `stored` has placed stays; the others, largest first, go
    where their scenarios or tasks are furthest below their share."""
    totals = Counter(map(_stratum, items))
    filled: Counter[tuple[str, tuple[str, str]]] = Counter()
    placed: dict[str, str] = {}

    def earlier(group: list[Item]) -> set[str]:
        return {stored[key] for item in group for key in ties(item) if key in stored}

    def want(split: str, group: list[Item]) -> float:
        return sum(shares[split] * totals[s] - filled[split, s] for s in map(_stratum, group))

    def order(group: list[Item]) -> tuple[bool, int, str]:
        return not earlier(group), -len(group), digest(seed, min(item.id for item in group))

    for group in sorted(_groups(items), key=order):
        before = earlier(group)
        if len(before) > 1:
            fresh = [i.id for i in group if len(earlier([i])) > 1 or i.twin or i.set]
            fresh = fresh or [group[0].id]
            raise FirsthandError(
                f"Item {fresh[0]} ties together recordings that earlier versions put in "
                f"{' and '.join(sorted(before))}. Take it from its twin or set, or give it another "
                "question."
            )
        split = before.pop() if before else max(sorted(shares), key=lambda s: want(s, group))
        for item in group:
            placed[item.id] = split
            filled[split, _stratum(item)] += 1
    return placed
