"""`check_probe`: the contract of a blind guesser."""

from collections.abc import Iterable

import numpy as np

from firsthand import plugins
from firsthand.audit.kind_audit import audit_of
from firsthand.audit.probes import Probe, ProbeInput, ProbeResult, check_result
from firsthand.schemas import DEFAULT_KIND, Clip, Item, options_of, seeded

_ITEMS, _OPTIONS = 200, 4
_MOST_BY_LUCK = 0.45
_THINGS = ("kettle", "jug", "pan", "vase", "cup", "bowl", "knife", "towel", "lid", "spoon")


def check_probe(name: str, items: Iterable[Item] | None = None) -> None:
    """Check that an installed probe runs, gives the same result twice, and cannot see answers.

    Args:
        name: The probe's entry point, such as "example".
        items: Twenty or more items of one kind that it guesses, about several videos. A probe
            for choice items needs none: it is tried on items whose answers are drawn at random.

    Raises:
        AssertionError: It does not. The message says what is wrong.
    """
    try:
        probe = plugins.load("probes", name)
    except plugins.PluginError as error:
        raise AssertionError(str(error)) from error
    if not isinstance(probe, Probe):
        raise AssertionError(f"The entry point {name!r} must name an instance of Probe.")
    if not probe.description:
        raise AssertionError("Give the probe a `description`: the data card says what it picks.")
    if isinstance(probe.kinds, str) or not set(probe.kinds) <= set(plugins.names("kinds")):
        raise AssertionError(f"`kinds` is {probe.kinds!r}. Give a tuple of installed kinds.")
    for_default_kind = not probe.kinds or DEFAULT_KIND in probe.kinds
    if items is not None:
        _repeatable_result(probe, list(items))
    elif not for_default_kind:
        raise AssertionError(f"Give `items` of the kind {' or '.join(probe.kinds)}.")
    if for_default_kind:
        credit = _repeatable_result(probe, _unguessable_items()).credit
        if credit is not None and credit.mean() > _MOST_BY_LUCK:
            raise AssertionError(
                f"It gets {credit.mean():.0%} of random answers right, where chance is 25%, so it "
                "must see the answers of the items that it is tested on."
            )


def _repeatable_result(probe: Probe, items: list[Item]) -> ProbeResult:
    kind = items[0].kind if items else DEFAULT_KIND
    try:
        first, second = (
            probe.run(ProbeInput(kind, items, 0, audit_of(kind).answer_key)) for _ in range(2)
        )
        if first:
            check_result(first, len(items))
    except Exception as error:
        raise AssertionError(f"The probe fails: {error!r}") from error
    if not (first and second):
        raise AssertionError("It tried nothing on these items. Give more, about several videos.")
    if first.score != second.score or not np.array_equal(first.credit, second.credit):  # type: ignore[arg-type]
        raise AssertionError("Two runs differ, so releases could not be reproduced. Seed it.")
    return first


def _unguessable_items() -> list[Item]:
    random, items = seeded("check_probe"), []
    for number in range(_ITEMS):
        options = options_of(f"the {thing}" for thing in random.sample(_THINGS, _OPTIONS))
        items.append(
            Item(
                id=f"item-{number}",
                question_id=f"question-{number}",
                source="contract",
                clip=Clip(video=f"video-{number // 4}.mp4"),
                question="What did I pick up?",
                options=options,
                answer=random.choice(options).id,
            )
        )
    return items
