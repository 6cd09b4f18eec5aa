"""Which split each item goes to."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence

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


def _roots(keys: Sequence[Sequence[str]]) -> list[str]:
    """One key for each list. It is the same for lists that overlap, even through others."""
    parent: dict[str, str] = {}

    def root(key: str) -> str:
        while parent.setdefault(key, key) != key:
            parent[key] = parent[parent[key]]
            key = parent[key]
        return key

    for first, *others in keys:
        for key in others:
            parent[root(key)] = root(first)
    return [root(own[0]) for own in keys]


def _groups(items: Sequence[Item]) -> list[list[Item]]:
    """Items that are tied together, directly or through others."""
    named = {f"item:{item.twin}" for item in items if item.twin}
    keys = [
        [*ties(item), *named.intersection([f"item:{item.origin.original_id or item.id}"])]
        for item in items
    ]
    groups = defaultdict(list)
    for item, root in zip(items, _roots(keys), strict=True):
        groups[root].append(item)
    return list(groups.values())


def _stratum(item: Item) -> tuple[str, str]:
    return item.kind, item.group


def _by_wearer(groups: list[list[Item]], wearers: Mapping[str, str]) -> list[list[Item]]:
    """The groups, with those that have a wearer in common joined."""
    keys = ([f"group:{n}", *_worn_by(group, wearers)] for n, group in enumerate(groups))
    joined: defaultdict[str, list[Item]] = defaultdict(list)
    for group, root in zip(groups, _roots(list(keys)), strict=True):
        joined[root] += group
    return list(joined.values())


def _worn_by(group: list[Item], wearers: Mapping[str, str]) -> list[str]:
    """An inset is not counted, as one gesture may be shown over everyone's footage."""
    shown = (str(clip.recording) for item in group for clip in item.clips)
    return [f"wearer:{name}" for name in sorted({wearers[id_] for id_ in shown if id_ in wearers})]


def _stored_split(group: list[Item], stored: Mapping[str, str]) -> str | None:
    """The split that an earlier version gave the group's recordings, questions or sets."""

    def earlier(items: list[Item]) -> set[str]:
        return {stored[key] for item in items for key in ties(item) if key in stored}

    if len(before := earlier(group)) > 1:
        fresh = [i.id for i in group if len(earlier([i])) > 1 or i.twin or i.set]
        fresh = fresh or [group[0].id]
        raise FirsthandError(
            f"Item {fresh[0]} ties together recordings that earlier versions put in "
            f"{' and '.join(sorted(before))}. Take it from its twin or set, or give it another "
            "question."
        )
    return next(iter(before), None)


def assign_splits(
    items: Sequence[Item],
    shares: Mapping[str, float],
    stored: Mapping[str, str],
    seed: int,
    wearers: Mapping[str, str] | None = None,
    former_split: Callable[[list[Item]], str | None] = lambda _: None,
) -> dict[str, str]:
    """Each item's split.

    A group that `stored` has placed stays, and so does one that has a `former_split` over other
    footage. The rest join their wearer's recordings, or else go, largest first, where their
    scenarios or tasks are furthest below their share. `wearers` go by the recordings' ids.
    """
    totals, wearers = Counter(map(_stratum, items)), wearers or {}
    filled: Counter[tuple[str, tuple[str, str]]] = Counter()
    homes: defaultdict[str, Counter[str]] = defaultdict(Counter)
    placed: dict[str, str] = {}

    def want(split: str, group: list[Item]) -> float:
        return sum(shares[split] * totals[s] - filled[split, s] for s in map(_stratum, group))

    def order(group: list[Item]) -> tuple[int, str]:
        return -len(group), digest(seed, min(item.id for item in group))

    def place(group: list[Item], split: str) -> None:
        for item in group:
            placed[item.id] = split
            filled[split, _stratum(item)] += 1
        for wearer in _worn_by(group, wearers):
            homes[wearer][split] += len(group)

    for recording, name in wearers.items():  # also those whose items have all been withdrawn
        if split := stored.get(f"recording:{recording}"):
            homes[f"wearer:{name}"][split] += 1
    new = []
    for group in sorted(_groups(items), key=order):
        if split := _stored_split(group, stored) or former_split(group):
            place(group, split)
        else:
            new.append(group)

    def home(group: list[Item]) -> str | None:
        found = sum((homes[wearer] for wearer in _worn_by(group, wearers)), Counter[str]())
        return max(sorted(found), key=found.__getitem__, default=None)

    for group in sorted(_by_wearer(new, wearers), key=lambda own: (not home(own), order(own))):
        place(group, home(group) or max(sorted(shares), key=lambda s: want(s, group)))
    return placed
