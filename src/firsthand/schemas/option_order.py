"""Answer positions. Order is presentation, so moving an option changes no vote."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from firsthand.schemas.base import digest, seeded
from firsthand.schemas.item import Item, Option
from firsthand.schemas.kind_rules import rules_or_defaults
from firsthand.schemas.sets import set_key, set_keys

AnswerPlace = tuple[str, int, int]
"""A scenario, a number of options, and a position among them."""


def answer_positions(items: Iterable[Item]) -> Counter[AnswerPlace]:
    """How many of the items have their answer in each place."""
    placed = ((item, _position(item)) for item in items if item.options)
    return Counter((i.group, len(i.options), at) for i, at in placed if at is not None)


def _position(item: Item) -> int | None:
    return rules_or_defaults(item.kind).answer_position(item)


def blind_order(item: Item) -> Item:
    """The item with its options in an order that does not depend on its answer, and that its
    siblings share. Balancing moves the answer and no other option, which a reader could notice."""
    whose = set_key(item) or item.id
    options = sorted(item.options, key=lambda option: digest("order", whose, option.id))
    return item.model_copy(update={"options": tuple(options)})


def balance_positions(
    items: Iterable[Item], seed: int, among: Mapping[AnswerPlace, int] | None = None
) -> list[Item]:
    """The items, with answers spread evenly over the positions within each scenario.

    An answer moves only if its position is over-full, so most letters hold from one release to the
    next. Items without options come back as they are, and those whose answer is not one option come
    back in their `blind_order`.

    Siblings all take the order of the first of them, and no answer of theirs is moved: a set has
    each answer in another place already, and the order must not tell its siblings apart.

    Args:
        items: The items to balance.
        seed: Decides which answers move.
        among: The `answer_positions` of items that stay as they are but count toward the balance.
    """
    items = [blind_order(i) if i.options and _position(i) is None else i for i in items]
    moved = _in_one_order(items)
    groups: defaultdict[tuple[str, int], list[tuple[Item, int]]] = defaultdict(list)
    used: defaultdict[tuple[str, int], Counter[int]] = defaultdict(Counter)
    for item in items:
        if item.options and item.id not in moved and (at := _position(item)) is not None:
            groups[item.group, len(item.options)].append((item, at))
    fixed = Counter(among or {}) + answer_positions(moved.values())
    for (name, width, position), count in fixed.items():
        used[name, width][position] = count

    for (name, width), group in groups.items():
        taken = used[name, width]
        wanted = Counter(at for _, at in group)
        room: Counter[int] = Counter()
        rng = seeded(seed, "positions", name, taken.total())
        order = rng.sample(range(width), width)
        for _ in group:
            room[min(order, key=lambda p: (taken[p] + room[p], room[p] >= wanted[p]))] += 1
        surplus = []
        for item, at in sorted(group, key=lambda placed: digest(seed, placed[0].id)):
            if room[at]:
                room[at] -= 1
            else:
                surplus.append((item, at))
        for (item, at), position in zip(surplus, room.elements(), strict=True):
            options = list(item.options)
            options.insert(position, options.pop(at))
            moved[item.id] = item.model_copy(update={"options": tuple(options)})
    return [moved.get(item.id, item) for item in items]


def _in_one_order(items: list[Item]) -> dict[str, Item]:
    """The items that are in sets, by id."""
    keys, siblings = set_keys(item for item in items if item.options), {}
    orders: dict[str, tuple[Option, ...]] = {}
    for item in sorted((item for item in items if item.id in keys), key=lambda item: item.id):
        order = orders.setdefault(keys[item.id], item.options)
        same = order == item.options
        siblings[item.id] = item if same else item.model_copy(update={"options": order})
    return siblings
