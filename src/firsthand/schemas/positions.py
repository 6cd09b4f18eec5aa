"""Answer positions. Order is presentation, so moving an option changes no vote."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from firsthand.schemas.base import digest, seeded
from firsthand.schemas.item import Item, Option
from firsthand.schemas.sets import set_keys

Place = tuple[str, int, int]
"""A scenario, a number of options, and a position among them."""


def answer_positions(items: Iterable[Item]) -> Counter[Place]:
    return Counter((i.group, len(i.options), i.position(i.answer)) for i in items if i.options)


def balance_positions(
    items: Iterable[Item], seed: int, among: Mapping[Place, int] | None = None
) -> list[Item]:
    """The items, with answers spread evenly over the positions within each scenario.

    `among` are the `answer_positions` of items that stay as they are but count toward the
    balance. An answer moves only if its position is over-full, so most letters hold from one
    release to the next. Items without options come back as they are.

    Siblings all take the order of the first of them, and no answer of theirs is moved: a set has
    each answer in another place already, and the order must not tell its siblings apart.
    """
    items = list(items)
    moved = _in_one_order(items)
    groups: defaultdict[tuple[str, int], list[Item]] = defaultdict(list)
    used: defaultdict[tuple[str, int], Counter[int]] = defaultdict(Counter)
    for item in (item for item in items if item.options and item.id not in moved):
        groups[item.group, len(item.options)].append(item)
    fixed = Counter(among or {}) + answer_positions(moved.values())
    for (name, width, position), count in fixed.items():
        used[name, width][position] = count

    for (name, width), group in groups.items():
        taken = used[name, width]
        wanted = Counter(item.position(item.answer) for item in group)
        room: Counter[int] = Counter()
        rng = seeded(seed, "positions", name, taken.total())
        order = rng.sample(range(width), width)
        for _ in group:
            room[min(order, key=lambda p: (taken[p] + room[p], room[p] >= wanted[p]))] += 1
        surplus = []
        for item in sorted(group, key=lambda item: digest(seed, item.id)):
            if room[item.position(item.answer)]:
                room[item.position(item.answer)] -= 1
            else:
                surplus.append(item)
        for item, position in zip(surplus, room.elements(), strict=True):
            options = [option for option in item.options if option.id != item.answer]
            options.insert(position, item.options[item.position(item.answer)])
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
